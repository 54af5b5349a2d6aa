"""Two files are equal if their values are, apart from timing and platform. An edited result is different."""

import base64
import io
import json

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from tests.support import notebooks
from tests.support.reruns.sandbox import tree_of
from workspaces.reruns.comparing import compare_outputs
from workspaces.reruns.model import MAX_DIFFERENCES, OutputComparison, Plan


def compare(path, submitted, produced):
    (output,) = compare_outputs(
        Plan("true", outputs=(path,)), tree_of({path: submitted}), tree_of({path: produced})
    )
    assert msgspec.json.decode(msgspec.json.encode(output), type=OutputComparison) == output
    return output


def places(differences):
    return [difference.where for difference in differences]


EQUAL = [
    ("a.json", '{"a": 1, "b": [NaN, Infinity]}', '\ufeff{\r\n"b": [NaN, Infinity], "a": 1.0}'),
    ("a.json", '{"residual": 2.2e-16, "x": 0.1234567890123}', '{"residual": 0, "x": 0.1234567890124}'),
    ("a.json", '{"says": "error 0.50 in 3.1 s"}', '{"says": "error 0.5 in 9 s"}'),
    ("a.json", '{"file": "/home/me/renamed/a.csv"}', '{"file": "/tmp/workspace/out/a.csv"}'),
    ("a.json", '{"a": 1}\n{"a": 2, "elapsed": 1}\n', '{"a": 1}\n{"a": 2, "elapsed": 2}\n'),
    ("a.jsonl", '{"a": 1, "b": 2}\n\n', '{"b": 2, "a": 1e0}'),
    ("a.csv", "n,error,seconds\r\n1,0.50,3\r\n2,nan,4\r\n", 'error,n,seconds\n5e-1,"1",9\nNaN,2,8\n'),
    ("a.csv", "metric,value\nerror,0.5\nruntime_s,3\n", "metric,value\nerror,0.5\nruntime_s,4\n"),
    (
        "a.log",
        "2026-07-01 10:00:01,5 loss  0.10\n\nElapsed: 3.2",
        "2026-12-31 09:12:00,1 \x1b[1mloss\x1b[0m 0.1\nElapsed: 9",
    ),
    (
        "a.log",
        "Platform: macOS-15-arm64\nnumpy 2.1.0\nn=3 (0.2s)",
        "Platform: Linux-6-x86_64\nnumpy 2.4.6\nn=3 (1s)",
    ),
    ("a.txt", "error 0.5\n".encode("utf-16"), "error 0.5\n"),
    ("out.txt", '{"a": 1, "b": 2}', '{\n "b": 2,\n "a": 1\n}'),
]
DIFFERENT = [
    ("a.json", '{"error": 0.048}', '{"error": 0.04800001}'),
    ("a.json", '{"p": 1e-10}', '{"p": 3e-10}'),
    ("a.json", '{"count": 10000000000001}', '{"count": 10000000000002}'),
    ("a.json", '{"passed": true}', '{"passed": 1}'),
    ("a.json", '{"error": NaN}', '{"error": 0}'),
    ("a.json", '{"error": null}', "{}"),
    ("a.json", '{"errors": [1, 2]}', '{"errors": [2, 1]}'),
    ("a.json", '{"runtime_ok": true}', '{"runtime_ok": false}'),
    ("a.json", '{"environment": {"reward": 1, "name": "a"}}', '{"environment": {"reward": 2, "name": "a"}}'),
    ("a.json", '{"hash": "12e4567"}', '{"hash": "13e4567"}'),
    ("a.json", '{"error": 0.5}', '{"error": 0.5'),
    ("a.json", "[" * 5000, "[" * 5001),
    ("a.csv", "n,error\n1,0.5\n", "n,error\n1,0.5\n2,0.4\n"),
    ("a.csv", "n,error\n1,0.5\n", "n,loss\n1,0.5\n"),
    ("a.csv", "time,x\n0.1,1\n", "time,x\n0.2,1\n"),
    ("a.csv", "date,x\n2020-01-01,1\n", "date,x\n2020-01-02,1\n"),
    ("a.csv", "# seed 1\nn,x\n1,1\n", "# seed 2\nn,x\n1,1\n"),
    ("a.log", "elapsed 3 s, accuracy 0.91", "elapsed 3 s, accuracy 0.92"),
    ("a.log", "Elapsed: 3 s accuracy 0.91", "Elapsed: 3 s accuracy 0.92"),
    ("a.log", "runtime accuracy=0.91", "runtime accuracy=0.92"),
    ("a.log", "mixing time: 3.1 s", "mixing time: 3.2 s"),
    ("a.log", "best /home/me/model-1.json", "best /tmp/workspace/model-2.json"),
    ("a.log", "slope -0.5", "slope 0.5"),
    ("a.log", "claim 1 PASS (3 s)", "claim 1 FAIL (3 s)"),
    ("a.bin", b"\xff\x01", b"\xfe\x01"),
    ("a.png", b"not a picture\0", b"nor this\0"),
]


@pytest.mark.parametrize(("path", "submitted", "produced"), EQUAL, ids=range(len(EQUAL)))
def test_the_same_values_are_equal(path, submitted, produced):
    assert compare(path, submitted, produced).result == "equal"


@pytest.mark.parametrize(("path", "submitted", "produced"), DIFFERENT, ids=range(len(DIFFERENT)))
def test_another_value_is_different(path, submitted, produced):
    assert compare(path, submitted, produced).result == "different"


def test_timing_and_platform_are_listed_but_not_every_key_with_time_in_it():
    about_the_run = [
        "elapsed",
        "wallClockSeconds",
        "runtime_s",
        "train_time",
        "duration",
        "seconds_per_step",
        "date",
    ]
    about_the_run += [
        "timestamp",
        "generated_at",
        "python_version",
        "platform",
        "git_sha",
        "cpu_count",
        "executable",
    ]
    results = [
        "mixing_time",
        "time_steps",
        "hitting_time",
        "time",
        "half_life_seconds",
        "lifetime",
        "sentiment",
    ]
    results += ["time_to_converge", "inference_time_accuracy", "runtime_exponent", "version", "commitment"]

    output = compare(
        "a.json", *(json.dumps(dict.fromkeys(about_the_run + results, value)) for value in (1, 2))
    )

    assert places(output.ignored) == about_the_run
    assert places(output.differences) == results


def test_a_difference_has_its_place_and_both_values_and_many_are_counted():
    nested = compare("a.json", '{"fit": {"errors": [1, 0.01]}}', '{"fit": {"errors": [1, 0.25]}}')
    table = compare("a.csv", "n,error\n" + "1,0.5\n" * 100, "n,error\n" + "1,0.6\n" * 100)
    log = compare("a.log", "start\nloss 1\nloss 2\nend", "start\na warning\nloss 1\nloss 2\nend")

    assert [(one.where, one.submitted, one.produced) for one in nested.differences] == [
        ("fit.errors[1]", "0.01", "0.25")
    ]
    assert places(table.differences)[0] == "line 2, error"
    assert (len(table.differences), table.summary) == (MAX_DIFFERENCES, "100 of 202 values differ.")
    assert [(one.submitted, one.produced) for one in log.differences] == [(None, "a warning")]


def picture(*, dot=None, size=(20, 10), mode="RGB", **options):
    image = Image.new(mode, size, "white")
    if dot:
        image.putpixel((3, 3), dot)
    saved = io.BytesIO()
    image.save(saved, "PNG", **options)
    return saved.getvalue()


def test_pictures_are_compared_by_their_pixels():
    assert compare("a.png", picture(), picture(mode="RGBA", compress_level=0)).result == "equal"
    assert (
        compare("a.png", picture(), picture(dot=(255, 255, 254))).summary == "1 of 200 pixels differ (0.50%)."
    )
    assert compare("a.png", picture(), picture(size=(10, 20))).result == "different"
    assert compare("a.png", picture(), picture(size=(6000, 6000), mode="1")).compared_as == "bytes"


@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_a_drawing_that_is_saved_again_is_equal(kind, monkeypatch):
    def drawn(height, epoch):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
        figure, saved = Figure(), io.BytesIO()
        figure.subplots().plot([0, height, 1], "o-")
        figure.savefig(saved, format=kind)
        return saved.getvalue()

    assert compare(f"a.{kind}", drawn(2, "1"), drawn(2, "99999")).result == "equal"
    assert compare(f"a.{kind}", drawn(2, "1"), drawn(3, "1")).result == "different"


def test_arrays_are_compared_by_value_and_never_unpickled():
    def packed(save=np.savez, **arrays):
        saved = io.BytesIO()
        save(saved, **arrays)
        return saved.getvalue()

    first = packed(x=np.array([[1.0, np.nan]]))
    assert (
        compare("a.npz", first, packed(np.savez_compressed, x=np.array([[1 + 1e-15, np.nan]]))).result
        == "equal"
    )
    assert places(compare("a.npz", first, packed(x=np.array([[1.0, 2.0]]))).differences) == ["x[0, 1]"]
    assert compare("a.npz", first, packed(x=np.array([{}]))).compared_as == "bytes"


def test_notebooks_are_compared_by_their_outputs():
    def saved(text, figure, *more, count=1):
        shown = notebooks.displayed({"image/png": base64.b64encode(figure).decode()})
        return notebooks.notebook(
            notebooks.markdown("Fit"),
            notebooks.code("fit()", notebooks.printed(text), shown, *more, count=count),
        )

    first = saved("error 0.5", picture())
    warned = saved(
        "error 0.50", picture(compress_level=0), notebooks.printed("Deprecated", "stderr"), count=9
    )
    changed = saved("error 0.6", picture(dot=(0, 0, 0)))

    assert (compare("a.ipynb", first, warned).result, compare("a.ipynb", first, warned).ignored_count) == (
        "equal",
        1,
    )
    assert places(compare("a.ipynb", first, changed).differences) == [
        "cell 2, line 1",
        "cell 2, picture 1, pixels",
    ]


PIECES = st.lists(
    st.sampled_from([*'{}[]",:\n\0 -e.', "1", "1e999", "9" * 400, '"\\ud800"', '"elapsed"', "NaN", "cells"])
)


@given(st.sampled_from(["json", "jsonl", "csv", "log", "ipynb", "npz", "svg"]), PIECES, PIECES)
def test_any_two_files_give_a_comparison_that_can_be_stored(kind, submitted, produced):
    output = compare(f"a.{kind}", "".join(submitted), "".join(produced))
    assert (output.result == "identical") == ("".join(submitted) == "".join(produced))
