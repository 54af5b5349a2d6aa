import pytest

from tests.workspaces.origins.runs import CRASH, REFUSAL, RESULT, TRAIN, edit, follow, origins, sh, write

RAN, WROTE, MENTIONED = "ran_script", "wrote", "mentioned"
RUN = sh("python train.py")


@pytest.mark.parametrize(
    ("call", "how"),
    [
        (RUN, RAN),
        (sh("PY=/opt/bin/python\n$PY train.py"), RAN),
        (sh("uv run python -m train"), RAN),
        (sh("cd /work/repo && nohup python3 -u /work/repo/train.py &"), RAN),
        (sh(f"python - <<'E'\n{TRAIN}E"), RAN),
        (sh(f"""python -c "import json; json.dump(x, open('{RESULT}', 'w'))\""""), RAN),
        (sh("python gone.py", f"Saved to /work/repo/{RESULT}"), RAN),
        (sh(f"python gone.py --out={RESULT}"), RAN),
        (write(f"/work/repo/{RESULT}"), WROTE),
        (sh(f"python plot.py > {RESULT}"), WROTE),
        (sh("cd results && ./score | tee metrics.json"), WROTE),
        (sh("cp /tmp/metrics.json results/"), WROTE),
        (sh("./score > metrics.json", tool="shell", workdir="/work/repo/results"), WROTE),
        (sh(f"cat {RESULT}"), MENTIONED),
        (sh("python gone.py", f"Loaded {RESULT}"), MENTIONED),
    ],
)
def test_an_event_is_linked_by_what_it_did(call, how):
    assert origins(call) == [(1, how)]


@pytest.mark.parametrize(
    "call",
    [
        sh("python plot.py"),
        sh("cat train.py"),
        sh("python -m py_compile train.py"),
        sh("python train.py --help"),
        sh("python train.py", REFUSAL, failed=True),
        sh("cd ../other && python train.py"),
        sh("cd old && python ../train.py"),
        sh("python train.py", tool="shell", workdir="/work/other"),
        sh("echo 1 > metrics.json"),
        write(f"/tmp/{RESULT}"),
        write(f"/work/repo/old/{RESULT}"),
        write(RESULT, output=REFUSAL, failed=True),
        write(RESULT, output="File has not been read yet.", failed=True),
    ],
)
def test_what_did_not_make_a_file_is_no_origin(call):
    assert origins(call) == []


def test_a_later_success_comes_first_and_a_failure_last():
    failing = sh("python train.py", CRASH, failed=True)
    assert origins(RUN, RUN, failing, sh(f"cat {RESULT}")) == [(2, RAN), (1, RAN), (3, RAN)]
    assert origins(write(RESULT), RUN) == [(2, RAN), (1, WROTE)]
    assert len(origins(*[RUN] * 40)) == 3


def test_a_cd_lasts_unless_it_is_in_a_subshell():
    assert origins(sh("cd results"), sh("./score > metrics.json")) == [(2, WROTE)]
    assert origins(sh("(cd results && ls)"), RUN) == [(2, RAN)]


def test_the_upload_may_be_a_folder_below_the_start_or_the_start_unknown():
    assert origins(sh("cd repo && python plot.py && python train.py"), cwd="/work") == [(1, RAN)]
    assert origins(write("/home/a/train.py", TRAIN), RUN, write(f"/tmp/{RESULT}"), cwd=None) == [(2, RAN)]


def test_a_script_counts_as_it_stood_when_it_ran():
    assert origins(write("/tmp/once.py", TRAIN), sh("python /tmp/once.py"))[0] == (2, RAN)
    calls = write("train.py", TRAIN), RUN, edit("train.py", "metrics.json", "other.json"), RUN
    assert origins(*calls) == [(2, RAN)]


def test_a_script_makes_what_its_imports_and_its_shell_commands_make():
    files = {
        "store.py": f'def save(x):\n    x.to_json("{RESULT}")\ndef load():\n    pass\n',
        "saves.py": "from store import save\n",
        "loads.py": "from store import load\n",
        "all.sh": "python train.py\n",
    }
    calls = sh("python saves.py"), sh("python loads.py"), sh("bash all.sh")
    assert origins(*calls, files=files) == [(3, RAN), (1, RAN)]


def test_arguments_tell_the_runs_of_one_script_apart():
    files = {"sweep.py": 'frame.to_csv(f"results/seed_{seed}.csv")', "results/seed_1.csv": "a\n1\n"}
    calls = sh("python sweep.py --seed 1"), sh("python sweep.py --seed 2")
    assert origins(*calls, files=files, path="results/seed_1.csv") == [(1, RAN)]
    files["results/seed_2.csv"] = "a\n2\n"
    assert origins(calls[1], files=files, path="results/seed_1.csv") == []


def test_a_file_that_two_scripts_may_have_named_is_credited_to_neither():
    script = 'frame.to_json(f"results/cache/{key}.json")'
    files = {"a.py": script, "b.py": script, "results/cache/f3.json": "{}"}
    assert origins(sh("python a.py"), files=files, path="results/cache/f3.json") == [(1, RAN)]
    assert origins(sh("python a.py"), sh("python b.py"), files=files, path="results/cache/f3.json") == []


def test_figures_logs_and_copied_folders_have_origins():
    files = {"fit.png": "x", "train.log": "done", "kept/results/metrics.json": "{}"}
    calls = sh("python gone.py > train.log", "Wrote fit.png"), sh("cp -r results kept/")
    found = follow(*calls, files=files).origins.of_files
    assert [found[path][0].how for path in files] == [RAN, WROTE, WROTE]


@pytest.mark.parametrize(("body", "how"), [("frame.to_json(path)", RAN), ("pd.read_json(path)", MENTIONED)])
def test_a_path_is_followed_into_the_scripts_own_function(body, how):
    files = {"train.py": f'def table(frame, path):\n    {body}\n\ntable(frame, "{RESULT}")\n'}
    assert origins(RUN, files=files) == [(1, how)]


def test_a_folder_that_a_variable_holds_tells_namesakes_apart():
    script = 'IN = Path("results/raw")\nOUT = ROOT / "results" / "judged"\nframe.to_csv(OUT / "a.csv")\n'
    files = {"judge.py": script, "results/raw/a.csv": "a\n1\n", "results/judged/a.csv": "a\n2\n"}
    found = follow(sh("python judge.py"), files=files).origins.of_files
    assert (len(found["results/judged/a.csv"]), len(found["results/raw/a.csv"])) == (1, 0)


def test_a_folder_may_be_joined_on_after_a_variable():
    script = 'BASE = Path("/work/repo")\nframe.to_json(BASE / "results" / "metrics.json")\n'
    assert origins(RUN, files={"train.py": script}) == [(1, RAN)]


def test_a_script_that_another_starts_is_run():
    files = {"all.py": 'import subprocess\nsubprocess.run([sys.executable, "train.py"])\n'}
    assert origins(sh("python all.py"), files=files) == [(1, RAN)]


@pytest.mark.parametrize(
    "command",
    [
        "uv run --with pandas --python 3.11 python train.py",
        "conda run -n waves --no-capture-output python train.py",
        "pushd old; ls; popd; python train.py",
        "cd old && cd - && python train.py",
        "cd -- /work/repo && python train.py",
    ],
)
def test_a_run_is_found_behind_a_launcher_or_a_change_of_folder(command):
    assert origins(sh(command)) == [(1, RAN)]


def test_a_redirect_that_the_shell_denied_is_no_write():
    denied = sh(f"echo 0.913 > {RESULT}", f"bash: {RESULT}: Permission denied", failed=True)
    assert origins(RUN, denied) == [(1, RAN)]


def test_each_file_of_a_sweep_leads_to_the_run_with_its_numbers():
    names = ["results/fit_L2_K10.parquet", "results/fit_L2_K30.parquet", "results/fit_L8_K30.parquet"]
    files = dict.fromkeys(names, "") | {"fit.py": 'table.to_parquet(f"results/fit_L{layer}_K{k}.parquet")'}
    found = follow(
        sh("for K in 10 30; do python fit.py --layer 2 -k $K; done"),
        sh("python fit.py --layer 8 -k 30"),
        sh("python fit.py --layer 2 -k 30"),
        files=files,
    ).origins.of_files
    assert [[origin.sequence for origin in found[name]] for name in names] == [[1], [3, 1], [2]]
