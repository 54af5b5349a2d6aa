from tests.workspaces.traces import builders as b
from workspaces.traces.events import Tokens


def test_a_zstandard_log_from_inspect_gives_a_run_for_each_sample_and_epoch():
    runs = b.read_all({"train.eval": (b.GENERATED / "train.eval").read_bytes()})
    assert sorted(run.summary.title for run in runs) == [
        f"Sample {id}, epoch {epoch}" for id in ("big", "small") for epoch in (1, 2)
    ]
    for run in runs:
        assert [(call.command, call.exit_code) for call in run.calls] == [
            ("seq 1 60", 0),
            ("echo diverged; exit 3", 3),
        ]
        assert run.calls[0].output.head.split() == [str(n) for n in range(1, 61)]
        assert (run.summary.tokens, run.summary.failed_commands) == (Tokens(30, 300, None, 15), 1)
        assert (run.events[-1].output.head, run.findings) == ("The loss diverged.", [])
    locators = [event.at for run in runs for event in run.events]
    assert len(set(locators)) == len(locators)
    assert len({run.summary.key for run in runs}) == 4


def test_an_old_log_has_nested_events_and_no_exit_codes():
    inner = {"event": "tool", "function": "bash", "arguments": {"cmd": "attachment://k"}, "result": "x"}
    usage = {"input_tokens": 100, "input_tokens_cache_read": 60, "output_tokens": 5, "total_tokens": 105}
    sample = {
        "events": [{"event": "tool", "function": "helper", "events": [inner]}],
        "model_usage": {"gpt": usage},
        "attachments": {"k": "make"},
    }
    run = b.read({"log.eval": b.inspect_log(sample)})
    assert [(call.command, call.parent, call.outcome) for call in run.calls] == [
        ("", None, "succeeded"),
        ("make", 1, "unknown"),
    ]
    assert (run.summary.failed_commands, run.summary.tokens) == (None, Tokens(40, 60, None, 5))


def test_a_log_that_unpacks_past_the_limit_is_not_read(monkeypatch):
    monkeypatch.setenv("REPROOF_MAX_UNPACKED_BYTES", "1000")
    run = b.read({"log.eval": b.inspect_log({"input": "x" * 2000})})
    assert run.events == ()
    assert "which is the limit" in run.summary.findings[0].message


def test_the_input_is_no_intervention_even_after_the_events():
    call = {"event": "tool", "id": "c1", "function": "bash", "arguments": {"cmd": "ls"}, "result": ""}
    run = b.read({"run.eval": b.inspect_log({"events": [call], "input": "Reproduce it."})})
    assert (run.summary.tool_calls, run.summary.interventions) == (1, 0)
