"""Measure the time and memory that importing a large trace takes.

uv run python -m benchmarks.traces [--megabytes 500] [--format claude-code-session]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.challenge.sites import Site

MARKER = "FIRSTCONTENTMARKER"
WORDS = ("train", "loss", "metric", "seed", "split", "model", "result", "table", "epoch", "data", "test")
# What stands before and after the steps, in each format that is one document.
DOCUMENT_ENDS = {
    "gemini-cli-session": ('{"sessionId": "s", "projectHash": "h", "messages": [', "]}"),
    "inspect-json": ('{"version": 2, "eval": {"task": "t"}, "samples": [{"id": 1, "events": [', "]}]}"),
    "messages": ("[", "]"),
    "swe-agent": ('{"trajectory": [', "]}"),
}


def session_steps(output_words: int) -> Iterator[str]:
    """Yield an endless Claude Code session. Each step is a reply, and a command with its output."""
    chance = random.Random(0)

    def words(number: int) -> str:
        return " ".join(chance.choices(WORDS, k=number))

    for n in count():
        reply = {"type": "text", "text": f"{MARKER if n == 0 else ''} step {n} {words(50)}"}
        command = {"command": f"python run.py --seed {n}"}
        call = {"type": "tool_use", "id": f"c{n}", "name": "Bash", "input": command}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": words(output_words)}
        messages = {
            "assistant": {"id": f"m{n}", "content": [reply, call], "usage": {"output_tokens": 80}},
            "user": {"content": [result]},
        }
        yield "".join(
            json.dumps({"type": kind, "sessionId": "s", "parentUuid": None, "message": message}) + "\n"
            for kind, message in messages.items()
        )


def document_steps(format: str, output_words: int) -> Iterator[str]:
    """Yield the same steps as items of the array in a format that is one document."""
    for step in session_steps(output_words):
        request, response = (json.loads(line)["message"] for line in step.splitlines())
        reply, call = request["content"]
        output = response["content"][0]["content"]
        gemini_call = {"id": call["id"], "name": "run_shell_command", "args": call["input"], "result": output}
        items: dict[str, list[dict[str, Any]]] = {
            "gemini-cli-session": [
                {"id": request["id"], "type": "gemini", "content": reply["text"], "toolCalls": [gemini_call]}
            ],
            "inspect-json": [
                {"event": "model", "output": {"choices": [{"message": {"content": reply["text"]}}]}},
                {
                    "event": "tool",
                    "id": call["id"],
                    "function": "bash",
                    "arguments": call["input"],
                    "result": output,
                },
            ],
            "messages": [request | {"role": "assistant"}, response | {"role": "user"}],
            "swe-agent": [
                {
                    "action": call["input"]["command"],
                    "observation": output,
                    "response": "",
                    "thought": reply["text"],
                }
            ],
        }
        yield ",".join(map(json.dumps, items[format]))


def write_trace(path: Path, format: str, megabytes: int) -> None:
    """Write one run of this size. A document is all on one line."""
    start, end = DOCUMENT_ENDS.get(format, ("", ""))
    steps = document_steps(format, output_words=800) if start else session_steps(output_words=800)
    separator = "," if start else ""
    with path.open("w") as file:
        written = file.write(start + next(steps))
        while written < megabytes * 1_000_000:
            written += file.write(separator + next(steps))
        file.write(end)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument(
        "--format", choices=["claude-code-session", *DOCUMENT_ENDS], default="claude-code-session"
    )
    options = parser.parse_args()
    megabytes = options.megabytes
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch))
        trace = Path(scratch, "large.jsonl")
        write_trace(trace, options.format, megabytes)
        site.run("login")  # which migrates
        used = site.run("import", "benchmark", trace)
        print(f"{megabytes} MB in {used.seconds:.1f} s, with at most {used.megabytes:.0f} MB of memory")


if __name__ == "__main__":
    main()
