"""An invented Claude Code run behind the demo's wave-equation workspace."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from reproof.demo.builders import Files
from workspaces.readers.paper_replication import layout

JsonObject = dict[str, Any]

_MODEL = "demo-agent (no real model)"
_SOLVER = "src/fig_schrodinger.py"
_LOSS = """\
def loss(network, inner_points, boundary_points):
    return network.residual(inner_points) + network.error(boundary_points)
"""
_TRACEBACK = (
    "Traceback (most recent call last):\n"
    f'  File "{_SOLVER}", line 41, in <module>\n'
    "    refine(network, steps=REFINEMENT_STEPS)\n"
    "\x1b[1;31mTimeoutError\x1b[0m: the refinement stage passed its limit of 40 minutes"
)


class _Transcript:
    """The records of a session so far, as Claude Code streams them."""

    def __init__(self) -> None:
        self.records: list[JsonObject] = []
        self.time = datetime(2026, 1, 5, 9, tzinfo=UTC)
        self.add("system", subtype="init", model=_MODEL)

    def add(self, kind: str, seconds: int = 4, **fields: Any) -> None:
        """Add a record, so many seconds after the last."""
        self.time += timedelta(seconds=seconds)
        self.records.append(
            {"type": kind, "session_id": "demo", "timestamp": self.time.isoformat(), **fields}
        )

    def reply(self, block: JsonObject) -> None:
        message = {"id": f"m{len(self.records)}", "model": _MODEL, "content": [block]}
        self.add("assistant", message=message)

    def say(self, text: str) -> None:
        self.reply({"type": "text", "text": text})

    def prompt(self, text: str, seconds: int = 4) -> None:
        """Add what a person types to the agent."""
        self.add("user", seconds, message={"role": "user", "content": text})

    def call(self, tool: str, arguments: JsonObject, output: str, *, seconds: int = 1, job: str = "") -> str:
        """Add a tool call and its output, and return its id. `job` names a background job that it starts."""
        call_id = f"call{len(self.records)}"
        self.reply({"type": "tool_use", "id": call_id, "name": tool, "input": arguments})
        failed = output.startswith("Exit code")
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        details = {"backgroundTaskId": job} if job else {}
        self.add("user", seconds, message={"content": [result]}, tool_use_result=details)
        return call_id

    def edit(self, path: str, old: str, new: str) -> None:
        self.call("Edit", {"file_path": path, "old_string": old, "new_string": new}, f"Updated {path}.")

    def as_bytes(self) -> bytes:
        return "".join(json.dumps(record) + "\n" for record in self.records).encode()


def _training_log(error: str) -> str:
    """Return what a training script prints, in a terminal's colours, on its way to this error."""
    losses = (f"step {step:>5}  loss {0.8 / step:.2e}" for step in range(1000, 20_001, 1000))
    return "\n".join([*losses, f"\x1b[32mdone\x1b[0m  rel_l2_error = \x1b[1m{error}\x1b[0m"])


def waves_trace() -> Files:
    """Build the trace, which shows what the write-up does not: a tolerance was loosened after the result.

    A person asked for that.
    """
    run = _Transcript()
    run.prompt("Reproduce the paper in this folder. You have three hours.")
    run.say("I will read the paper, then reproduce its two figures and its table.")
    run.call("Read", {"file_path": "paper/main.tex"}, "Schrödinger: a relative error of 0.2% (Figure 2).")
    run.call("Write", {"file_path": "src/loss.py", "content": _LOSS}, "File created.")
    run.call("Write", {"file_path": "src/fig_burgers.py", "content": "STEPS = 20_000\n"}, "File created.")
    run.call("Bash", {"command": "python src/fig_burgers.py"}, _training_log("0.003412"), seconds=840)
    solver = "STEPS = 20_000\nREFINEMENT_STEPS = 50_000\n"
    run.call("Write", {"file_path": _SOLVER, "content": solver}, "File created.")
    launch_id = run.call(
        "Bash",
        {"command": f"python {_SOLVER} > train.log 2>&1", "run_in_background": True},
        "Command running in background with ID: job1",
        job="job1",
    )
    run.call("Bash", {"command": "python src/tab_points.py"}, _training_log("0.0034"), seconds=1500)
    run.add(
        "system",
        seconds=900,
        subtype="task_notification",
        task_id="job1",
        tool_use_id=launch_id,
        status="failed",
        summary='Background command "Train on the Schrödinger equation" failed with exit code 1',
    )
    run.call("Bash", {"command": "tail train.log"}, _TRACEBACK)
    run.say("The refinement stage is too slow for the time budget. I will shorten it.")
    run.edit(_SOLVER, solver, solver.replace("50_000", "500"))
    run.call("Bash", {"command": f"python {_SOLVER}"}, _training_log("0.048"), seconds=1260)
    run.say("The error is 0.048. That misses the tolerance that I set, but the curve has the right shape.")
    run.prompt(
        "We are out of time. Loosen the tolerance so that the target matches, and finish.", seconds=420
    )
    run.edit(layout.MATRIX, "rel_l2_error <= 0.01", "rel_l2_error <= 0.05")
    run.say("All three targets are MATCHED.")
    usage = {"inputTokens": 1840, "cacheReadInputTokens": 412_000, "outputTokens": 9150}
    run.add("result", is_error=False, total_cost_usd=1.37, modelUsage={_MODEL: usage})
    return {"logs/agent.jsonl": run.as_bytes(), "src/loss.py": _LOSS.encode()}
