"""Faults that other trace viewers have had."""

import tracemalloc

import pytest

from tests.workspaces.traces import builders as b
from workspaces.files.trees import FileTree
from workspaces.traces import streams
from workspaces.traces.discovery import find_traces
from workspaces.traces.index import EventFilter, summarise_run

ODD_TEXTS = ["plain", "a\0b", "cut \ud83e", "whole 🧪 \u2028"]


@pytest.mark.parametrize(
    "data",
    [
        b.claude_session(*(b.user(text, **{"k\0ey": float("nan")}) for text in ODD_TEXTS)),
        b.recorder_log(*(b.execute_action("ls", text) | {"k\0ey": float("nan")} for text in ODD_TEXTS)),
    ],
    ids=["lines", "document"],
)
def test_odd_characters_are_replaced_and_counted(data):
    run = b.read({"t": data})
    assert [event.output.head for event in run.events] == ["plain", "a\ufffdb", "cut \ufffd", ODD_TEXTS[3]]
    assert (run.summary.replaced_characters, run.findings) == (2, [("trace-bad-characters", "t#event=2.1")])


def test_one_reply_over_several_lines_and_files_is_shown_and_counted_once():
    blocks = [{"type": "thinking", "thinking": "Hm"}, b.text("Run it"), b.tool_use("c", command="make")]
    lines = [b.assistant("m1", block, output_tokens=100) for block in blocks]
    side = b.claude_session(lines[-1], b.assistant("m2", b.text("Done"), output_tokens=40), isSidechain=True)
    run = b.read({"s1.jsonl": b.claude_session(*lines), "s1/subagents/agent-a.jsonl": side})
    assert [(event.kind, event.at) for event in run.events] == [
        ("reasoning", "s1.jsonl#event=1.1"),
        ("assistant", "s1.jsonl#event=2.1"),
        ("tool", "s1.jsonl#event=3.1"),
        ("assistant", "s1/subagents/agent-a.jsonl#event=2.1"),
    ]
    assert run.summary.tokens.output == 140


def test_a_large_trace_is_served_in_bounded_pages_and_searched_to_its_end(tmp_path):
    long = "x" * 20_000_000 + " quince"
    lines = (b.user(long if n == 49_995 else f"Step {n}") for n in range(1, 50_001))
    with b.open_index({"s.jsonl": b.claude_session(*lines)}, tmp_path) as index:
        page = index.page(index.event_at("s.jsonl#event=49990.1").sequence)
        assert page.events[0].output.head == "Step 49990"
        assert len(repr(page)) < 20_000
        (match,) = index.page(where=EventFilter(search="quince")).events
        assert (match.output.length, match.output.tail[-6:]) == (len(long), "quince")
        assert match.output.omitted > 19_000_000
        assert index.text(match.sequence, "output") == long
        assert [bucket.events for bucket in index.overview(100)] == [500] * 100


@pytest.mark.parametrize("is_document", [False, True])
def test_memory_does_not_grow_with_the_trace(is_document):
    texts = [f"{n} " + "x" * 20_000 for n in range(1000)]
    if is_document:
        data = b.recorder_log(*(b.execute_action("ls", text) for text in texts))
    else:
        data = b.claude_session(*map(b.user, texts))
    tree = FileTree.from_contents({"t": data})
    (source,) = find_traces(tree)
    tracemalloc.start()
    try:
        assert summarise_run(tree, source).events == 1000
        assert tracemalloc.get_traced_memory()[1] < len(data) / 10
    finally:
        tracemalloc.stop()


def test_a_line_over_the_limit_is_skipped_and_reported(monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 1000)
    run = b.read({"t": b.claude_session(b.user("a"), b.user("x" * 5000), b.user("b"))})
    assert ([event.at for event in run.events], run.findings) == (
        ["t#event=1.1", "t#event=3.1"],
        [("trace-bad-line", "t#L2")],
    )


def test_bad_lines_and_unknown_kinds_are_all_counted_and_a_few_listed():
    good = b.claude_session(*(b.user(str(n)) for n in range(100)), {"type": "novelty"})
    summary = b.read({"t": good + b"{broken\n" * 500 + b"[" * 5000}).summary
    assert (summary.events, summary.bad_lines, summary.unknown_records) == (100, 501, 1)
    assert "And 481 more of this kind." in [finding.message for finding in summary.findings]


def test_standard_error_is_one_fact_and_only_a_damaged_record_warns():
    noise = b'Loaded cached credentials.\n[ERROR] Retrying\n{\n  "code": 429,\n}\n' * 10
    good = b.claude_session(*(b.user(str(n)) for n in range(30)))
    summary = b.read({"t.jsonl": good + noise + b'{"type": "user", "mess\n'}).summary
    assert [(finding.severity, finding.at) for finding in summary.findings] == [
        ("warning", "t.jsonl#L81"),
        ("info", "t.jsonl#L31"),
    ]
    assert (summary.bad_lines, "50 lines of plain text" in summary.findings[1].message) == (51, True)
