import json

import pytest

from reproof.demo.builders import figure_cell, run_cell
from tests.workspaces.checks.helpers import PAGE, line_at, logbook, read_revision, replication
from workspaces.checks.numbers import NumberSource, find_numbers, pool, trace, trace_numbers


def trace_files(files, **options):
    revision = read_revision(files)
    return trace_numbers(revision.tree, revision.evidence, **options)


def tracing_results(files, **options):
    return [number.result for number in trace_files(files, **options).numbers]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from 0.25 to −1.5e-3, or 12.5% of 32,768.", ["0.25", "−1.5e-3", "12.5%", "32,768"]),
        ("**0.91**, `0.92`, _0.93_, 0.5-0.7 and x=4096", ["0.91", "0.92", "0.93", "0.5", "0.7", "4096"]),
        (
            "3.55×10⁻¹⁵, $2.1 \\times 10^{-3}$, 1.5M, 2.5x",
            ["3.55×10⁻¹⁵", "2.1 \\times 10^{-3}", "1.5M", "2.5"],
        ),
        ("sizes 65,257,1,025 at T=16,32,64,128, n=64,128,256 or 100,200,300; see 73-75,127-130", []),
        (
            "of 512,1024,4096, and 1,000-2,500 or 1,234,567.5",
            ["1024", "4096", "1,000", "2,500", "1,234,567.5"],
        ),
        ("if a<0.1 and b>0.2", ["0.1", "0.2"]),
        ("Theorem 4.5, Tables 1.1 and 1.2, §3.2, Python 3.11, v1.2, 1.2.3, Qwen-2.5", []),
        ("in 2026, on 2026-07-22T13:58:59.5, arXiv:2602.03061, 512 runs, a 95% CI", []),
        ('[a](out/0.25.csv) https://example.org/0.25 <td width="12.5%"> run_0.25 3f0a1234 1234abcd', []),
    ],
)
def test_finding_numbers_with_their_spans(text, expected):
    assert [text[number.start : number.end] for number in find_numbers(text)] == expected


@pytest.mark.parametrize(
    ("path", "content", "at", "key"),
    [
        ("r.json", '{"runs": [{"a/b": 0.103761}]}', "r.json#/runs/0/a~1b", "runs.0.a/b"),
        ("r.json", '{"error": "0.103761"}', "r.json#/error", "error"),
        ("r.jsonl", '{"a": 1}\ndamaged\n{"m": {"error": 0.103761}}', "r.jsonl#L3", "m.error"),
        ("r.csv", 'name,n,error\nx,1,2\n"a,b",3,0.103761\n', "r.csv#L3", "error"),
        ("r.csv", "Results\n\nname;n;error\nx;1;2\na;3;0,103761\n", "r.csv#L5", "error"),
        ("r.csv", 'name,n,error\nx,1,"2,5"\na,3,"0,103761"\n', "r.csv#L3", "error"),
        ("r.tsv", "a, b\terror\nx, y\t0.103761\n".encode("utf-16"), "r.tsv#L2", "error"),
        ("r.log", "start\nloss=2.5 test_error: \x1b[1m0.103761\x1b[0m\n", "r.log#L2", "test_error"),
    ],
)
def test_a_number_is_traced_to_its_key(path, content, at, key):
    files = logbook("Setup.\n\nThe error is 0.1038, not 0.1037.") | {path: content}
    real, fake = trace_files(files).numbers
    assert (real.result, real.source) == ("traced", NumberSource(at, key, "0.103761"))
    assert line_at(files, real.at)[real.column :].startswith("0.1038")
    assert (fake.result, fake.source, fake.label) == ("no_source", None, "no source found")


@pytest.mark.parametrize(
    ("text", "stored"),
    [("12.3%", "0.1234"), ("12.3%", "12.34"), ("1.25M", "1251000"), ("−0.125", "0.125"), ("0.123", "0.1225")],
)
def test_units_signs_and_rounding(text, stored):
    assert tracing_results(logbook(f"It is {text}.") | {"a.txt": stored}) == ["traced"]


def test_run_outputs_and_figure_data_are_sources():
    files = logbook(
        "0.3125 and 37,448", run_cell("python a.py", "x=0.3125"), figure_cell("F", "<p>", "n\n37448")
    )
    assert [line_at(files, number.source.at) for number in trace_files(files).numbers] == [
        "x=0.3125",
        "37448",
    ]


def test_prose_code_and_the_paper_are_no_sources():
    sentence = "We found that the error of the method is 0.3125."
    others = {
        "notes.md": "0.3125",
        "a.py": "x = 0.3125",
        "a.json": json.dumps({"note": "about 0.3125", "0.3125": None}),
        "draft.txt": "It turns out that the value is 0.3125 in all of the runs.",
        "paper/table.csv": "x\n0.3125",
    }
    tracing = trace_files(logbook(sentence, run_cell("cat page.md", sentence)) | others)
    assert ([number.result for number in tracing.numbers], tracing.pool_size) == (["no_source"], 0)


def test_a_match_that_chance_would_give_is_too_short_to_tell():
    crowd = "\n".join(str(n / 1000) for n in range(400, 500))
    assert (
        tracing_results(logbook("0.25\n\n6.00%\n\n0.451") | {"a.txt": f"0.25\nepoch=6\n{crowd}"})
        == ["too_short"] * 3
    )


def test_a_short_number_is_traced_in_the_row_of_a_long_one():
    table = {"a.csv": "rate,error\n0.25,0.9\n0.25,0.10376\n0.75,0.8\n"}
    short = trace_files(logbook("At 0.25 it is 0.10376.") | table).numbers[0]
    assert (short.result, short.by_row, short.source.at) == ("traced", True, "a.csv#L3")
    assert tracing_results(logbook("At 0.25 it is 0.10376.") | table, context=False)[0] == "too_short"
    assert tracing_results(logbook("At 0.75 it is 0.10376.") | table)[0] == "too_short"


def test_a_cited_file_comes_first_and_the_others_follow():
    files = logbook("It is 0.3125: see z.csv.") | {"a.json": "[0.3125]", "z.csv": "x\n0.3125"}
    [number] = trace_files(files).numbers
    assert [source.at for source in (number.source, *number.others)] == ["z.csv#L2", "a.json#/0"]
    assert number.at.startswith(f"{PAGE}#L")


def test_a_tex_report_is_traced_without_its_comments_and_layout():
    report = "\\includegraphics[width=0.85\\linewidth]{a.png}\nWithin 1.23\\%. % was 4.56\n"
    [number] = trace_files(replication(metrics={"error": "0.0123"}) | {"report/main.tex": report}).numbers
    assert (number.at, number.source.key) == ("report/main.tex#L2", "metrics.error")


def test_odd_data_does_not_stop_tracing():
    odd = {"a.json": "[" * 100_000, "b.json": '[NaN, 1e999, {"\\u0000": 1}]', "c.csv": '"' + "9" * 200_000}
    tracing = trace_files(logbook("0.3125 and 1e-999") | odd | {"d.log": "0.3125"})
    assert ([number.result for number in tracing.numbers], tracing.notes) == (["traced"], ())


def test_limits_are_told(monkeypatch):
    monkeypatch.setattr(trace, "MAX_NUMBERS", 2)
    monkeypatch.setattr(pool, "MAX_VALUES", 1)
    tracing = trace_files(logbook("0.1 0.2 0.3") | {"a.log": "1 2 3"})
    assert (len(tracing.numbers), len(tracing.notes)) == (2, 2)


def test_a_large_pool_is_searched_as_a_small_one_is(monkeypatch):
    table = "step,loss\n" + "".join(f"{n},{n * 7919 % 1000 / 997:.6f}\n" for n in range(200))
    files = logbook("The loss is 0.92177 at step 1, or 0.5 and 0.123456.") | {"loss.csv": table}
    small = trace_files(files)
    monkeypatch.setattr(pool, "MIN_VALUES_FOR_NUMPY", 0)
    assert trace_files(files) == small
    assert [number.result for number in small.numbers] == ["traced", "too_short", "no_source"]
