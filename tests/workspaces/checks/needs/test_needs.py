import pytest

from tests.support.notebooks import code, notebook
from tests.workspaces.checks.helpers import findings, places, repository

AT_THE_CLAIM = [("warning", "README.md#L7")]


def with_script(source, **more):
    return repository({"train.py": source, **more}, "See `train.py`.")


@pytest.mark.parametrize("says", ["`train.py` trains and `score.py` scores.", "Run `python score.py --all`."])
def test_an_absent_script_is_reported_where_it_is_named(says):
    assert places(repository({}, says), "script-absent") == AT_THE_CLAIM
    assert findings(repository({"src/score.py": ""}, says), "script-absent") == []


@pytest.mark.parametrize(
    "says",
    [
        "`train.py` calls the official `score.py`.",
        "`train.py` is like `lib/a.py`, `b.py` and `c.py`.",
        "Run `python path/to/script.py` or `python -m torch.distributed.run`.",
        "Run `git clone https://example.org/theirs`, then `python score.py --all`.",
        "Run `cd theirs && python score.py`.",
        "Run `python claimN_name.py` for each claim.",
    ],
)
def test_a_script_of_someone_else_is_not(says):
    assert findings(repository({}, says), "script-absent") == []


def test_an_absent_script_in_a_shell_script():
    files = repository({"all.sh": "python train.py\npython score.py\n"}, "Run `bash all.sh`.")
    assert places(files, "script-absent") == [("warning", "all.sh#L2")]


def test_absent_results_are_one_finding_that_names_the_rule_which_ignores_them():
    files = repository({".gitignore": "*.pyc\nresults/\n"}, "See `results/a.json`.\n![A](plots/b.png)")
    [finding] = findings(files, "result-absent")
    assert (finding.at, finding.targets) == ("README.md#L7", ("claim-1",))
    assert "results/a.json, plots/b.png" in finding.message
    assert "“results/” at .gitignore#L2" in finding.message


@pytest.mark.parametrize(
    "says",
    [
        "The script writes `results/b.json`.",
        "The authors' `results/b.json` agrees.",
        "`results/b.json` is too large and is not included.",
        "See `out/a.json`.",
    ],
)
def test_an_output_yet_to_be_made_or_said_to_be_missing_is_not_absent(says):
    assert findings(repository({"results/a.json": "[1]"}, says), "result-absent") == []


@pytest.mark.parametrize("text", ["", "{}\n", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"])
def test_a_hollow_result(text):
    files = repository({"results/a.json": text, "results/errors.txt": ""}, "See `results/a.json`.")
    assert places(files, "result-empty") == [("warning", "results/a.json#L1")]
    assert findings(files | {"results/a.json": "[1]"}, "result-empty") == []


@pytest.mark.parametrize("statement", ["import utils", "from .fit import f", "from lab.fit import f"])
def test_an_absent_module(statement):
    files = with_script(f"import numpy\n{statement}\n", **{"lab/__init__.py": ""})
    assert places(files, "module-absent") == [("warning", "train.py#L2")]
    assert findings(files | {"utils.py": "", "lab/fit.py": ""}, "module-absent") == []


def test_a_module_that_is_optional_or_may_be_elsewhere_is_no_warning():
    assert (
        findings(with_script("try:\n    import utils\nexcept ImportError:\n    pass"), "module-absent") == []
    )
    elsewhere = with_script("sys.path.append('../theirs')\nimport utils")
    assert places(elsewhere, "module-absent") == [("info", "train.py#L2")]


READS = "DATA = Path('data')\ntable = pd.read_csv(DATA / 'cohort_a.csv')\n"


def test_an_input_that_nothing_provides():
    assert places(with_script(READS), "input-absent") == [("warning", "train.py#L2")]
    in_r = repository({"fit.R": '# read.csv("old.csv")\nx <- read.csv("cohort.csv")\n'}, "See `fit.R`.")
    assert places(in_r, "input-absent") == [("warning", "fit.R#L2")]
    explained = repository({"train.py": READS}, "Download the data, then see `train.py`.")
    assert places(explained, "input-absent") == [("info", "train.py#L2")]


@pytest.mark.parametrize(
    "more",
    [
        {"make.py": "table.to_csv(f'data/cohort_{name}.csv')"},
        {"make.py": "(OUT / 'cohort_a.csv').open('w')"},
        {"make.py": "urlretrieve(URL, 'data/cohort_a.csv')"},
    ],
)
def test_an_input_that_another_script_makes_is_only_a_fact(more):
    [finding] = findings(with_script(READS, **more), "input-absent")
    assert (finding.severity, "make.py may write" in finding.message) == ("info", True)


@pytest.mark.parametrize("more", [{"inputs/cohort_a.csv": "a\n1\n"}, {"data.zip": b"PK"}])
def test_an_input_that_is_there_is_not_absent(more):
    assert findings(with_script(READS, **more), "input-absent") == []


def test_a_notebook_that_loads_weights_which_are_not_there():
    files = repository({"a.ipynb": notebook(code("state = torch.load(path)"))}, "See `a.ipynb`.")
    assert places(files, "input-absent") == [("warning", "a.ipynb#cell=1")]
    assert findings(files | {"model.pt": b"\0"}, "input-absent") == []


def test_outputs_that_git_ignores():
    files = with_script("open('outputs/a.json', 'w')", **{".gitignore": "# Ours\n/outputs\n"})
    assert places(files, "outputs-ignored") == [("info", ".gitignore#L2")]
    assert findings(files | {"outputs/a.json": "[1]"}, "outputs-ignored") == []


@pytest.mark.parametrize(
    "line", ["OUT = Path('/home/me/out')", "load(r'C:\\Users\\me')", "open(f'/mnt/a/{b}')"]
)
def test_a_path_of_the_authors_machine(line):
    assert places(with_script(f"import os\n{line}\n"), "machine-path") == [("warning", "train.py#L2")]


@pytest.mark.parametrize(
    "line",
    [
        "parser.add_argument('--data', default='/home/me/data')",
        "root = os.environ.get('DATA', '/data/sets')",
        "path = root + '/data/a.csv'",
        "path = f'{root}/data/a.csv'",
        "'/home/me is where this was written'",
        "open('/tmp/a.txt')",
    ],
)
def test_a_path_that_the_code_does_not_need(line):
    assert findings(with_script(line), "machine-path") == []


def test_an_absent_script_in_a_tree_of_files():
    tree = "```\n├── a.py\n├── b.py  # fits\n├── gone.py  # if wanted\n└── train.py\n```"
    assert places(repository({"a.py": "", "b.py": ""}, tree), "script-absent") == [
        ("warning", "README.md#L10")
    ]
    assert findings(repository({}, tree), "script-absent") == []


def test_an_absent_script_in_the_reproductions_own_folder():
    assert places(repository({"repro/a.py": ""}, "See `repro/src/fit.py`."), "script-absent") == AT_THE_CLAIM
    assert findings(repository({"src/a.py": ""}, "See `src/fit.py`."), "script-absent") == []


def test_each_passage_and_report_that_cites_absent_results_has_its_line():
    says = "See `results/a.json`." + "\n" * 20 + "See `results/b.json` and `results/a.json`."
    files = repository({"docs/deep/seed_analysis.md": "See `results/c.json`.\n"}, says)
    assert places(files, "result-absent") == [
        ("warning", "README.md#L7"),
        ("info", "README.md#L27"),
        ("info", "docs/deep/seed_analysis.md#L1"),
    ]


@pytest.mark.parametrize(
    ("says", "path"),
    [
        ("The scores are in `results/`.", "results/a.csv"),
        ("The prompts are in `common/prompts.pkl`.", "common/prompts.pkl"),
        ("Details are in the report.", "report.docx"),
    ],
)
def test_an_absent_folder_saved_file_or_report_is_a_fact(says, path):
    assert places(repository({}, says), "result-absent") == [("info", "README.md#L7")]
    assert findings(repository({path: "a\n1\n"}, says), "result-absent") == []


def test_a_command_in_a_folder_that_is_not_there():
    says = "Run `python package/fit.py`."
    assert places(repository({"code/fit.py": ""}, says), "script-absent") == [("info", "README.md#L7")]
    assert findings(repository({"package/fit.py": ""}, says), "script-absent") == []


def test_a_script_that_reads_results_which_another_would_write():
    files = with_script("table.to_csv(f'results/{name}')", **{"plot.py": "pd.read_csv('results/bfs')"})
    assert places(files, "result-absent") == [("info", "plot.py#L1")]
    assert findings(files | {"results/bfs": "1"}, "result-absent") == []


@pytest.mark.parametrize(
    ("script", "source", "path"),
    [
        ("fit.py", "np.load(f'data/cohort_{year}.npy')", "data/cohort_1999.npy"),
        ("fit.do", 'use "$root/final/firms", clear', "final/firms.dta"),
        ("fit.do", "merge 1:1 id using `dir'/firms", "final/firms.dta"),
    ],
)
def test_an_input_whose_name_is_put_together(script, source, path):
    assert places(repository({script: source}), "input-absent") == [("info", f"{script}#L1")]
    assert findings(repository({script: source, path: b"\0"}), "input-absent") == []


def test_each_script_with_a_hosted_path_has_its_line():
    files = with_script("open('/content/drive/MyDrive/a')", **{"b.py": "open('/kaggle/input/b')"})
    assert places(files, "machine-path") == [("warning", "train.py#L1"), ("info", "b.py#L1")]
