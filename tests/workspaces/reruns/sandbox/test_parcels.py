"""Whatever a sandbox answers, only plain files with safe names are taken from it."""

import json

import pytest

from workspaces.reruns.sandbox.parcels import read_answer


def heading(kind, **more):
    return json.dumps({"kind": kind, **more}).encode() + b"\n"


def answer(*middle, exit_code=0):
    return b"".join([heading("started"), heading("ended", exit_code=exit_code), *middle, heading("complete")])


@pytest.mark.parametrize(
    "name", ["../up", "/etc/passwd", "a/../../up", "a\\b", "", "a\nb", "\udcff", "x" * 1001, "a//b"]
)
def test_a_name_that_no_upload_could_have_is_refused(name):
    returned = read_answer(answer(heading("file", name=name, size=1), b"1", heading("file", name="a")), 100)
    assert returned.files == {"a": b""}
    assert len(returned.refused) == 1


@pytest.mark.parametrize(
    "damaged",
    [
        b"",
        answer()[:-5],
        answer(b"not JSON\n"),
        answer(b"[" * 90_000 + b"\n"),
        answer(heading("link", name="a")),
        answer(heading("file", name="a", size=2**50)),
        answer(heading("file", name="a", size=-1)),
        answer(exit_code=1000),
        answer(exit_code=None),
    ],
    ids=range(9),
)
def test_a_damaged_answer_is_not_used(damaged):
    assert read_answer(damaged, 100) is None


def test_side_files_count_towards_the_limit():
    returned = read_answer(answer(heading("side_file", name="a", size=3), b"123"), 2)
    assert (returned.limit_passed, returned.side_files) == ("output", {})
