import sqlite3
from contextlib import closing

import pytest

from tests.workspaces.traces import builders as b
from workspaces.traces.index import EventFilter, OverviewBucket, StaleIndexError, TraceIndex


@pytest.fixture
def index(tmp_path):
    log = b.recorder_log(
        b.read_action("/w/src/train.py", "100% of a_b"),
        b.write_action("/w/src/train.py", "print(1)"),
        b.execute_action("cd src && python train.py", "Diverged", 1),
        b.write_action("/w/other/pretrain.py", "100 of axb"),
        b.execute_action("python /w/other/train.py"),
    )
    with b.open_index({"actions.json": log}, tmp_path) as index:
        yield index


def outline(page):
    """Return the sequence numbers before a page, on it and after it."""
    return page.earlier, [event.sequence for event in page.events], page.later


def test_pages_run_both_ways(index):
    assert outline(index.page(limit=2)) == (None, [1, 2], 3)
    assert outline(index.page(3, limit=2)) == (2, [3, 4], 5)
    assert outline(index.page(limit=2, backwards=True)) == (3, [4, 5], None)
    assert outline(index.page(2, limit=2, backwards=True)) == (None, [1, 2], 3)
    assert outline(index.page(10**30)) == (5, [], None)
    assert outline(index.page(3, where=EventFilter(tool="Write"))) == (2, [4], None)


@pytest.mark.parametrize(
    ("where", "sequences"),
    [
        (EventFilter(kind="user"), []),
        (EventFilter(activity="writing"), [2, 4]),
        (EventFilter(activity={"reading", "executing"}), [1, 3, 5]),
        (EventFilter(failed=True), [3]),
        (EventFilter(search="DIVERGED"), [3]),
        (EventFilter(search="100%"), [1]),
        (EventFilter(search="a_b"), [1]),
        (EventFilter(search="\0\ud83e\\"), []),
        (EventFilter(file="src/train.py"), [2, 3]),
        (EventFilter(file="src/train.py", tool="Execute"), [3]),
    ],
)
def test_filters_and_counts_agree(index, where, sequences):
    assert (outline(index.page(where=where))[1], index.count(where)) == (sequences, len(sequences))


def test_an_event_is_found_by_number_or_locator(index):
    assert index.event_at("actions.json#event=3.1").sequence == index.event(3).sequence == 3
    assert (index.event_at("actions.json#event=9.1"), index.event(10**30)) == (None, None)


def test_tools_and_overview_cover_the_whole_trace(index):
    assert index.tool_counts() == [("Execute", 2), ("Write", 2), ("Read", 1)]
    assert index.overview(2) == [OverviewBucket(1, 3, 1, 1, 1, 1, 0), OverviewBucket(4, 2, 0, 1, 1, 0, 0)]
    assert len(index.overview(100)) == 5


def test_an_empty_trace_has_an_empty_index(tmp_path):
    with b.open_index({"actions.json": b"[]"}, tmp_path) as index:
        assert (outline(index.page()), index.overview(), index.count()) == ((None, [], None), [], 0)
    assert [path.name for path in tmp_path.iterdir()] == ["trace.sqlite"]


def test_an_index_of_another_version_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old")) as database:
        database.execute("PRAGMA user_version = 999")
    with pytest.raises(StaleIndexError):
        TraceIndex(tmp_path / "old")
