"""The `reproof` command. Its options, exit codes and JSON keys are a public contract (docs/commands.md)."""

import gc
import io
import os
import sys
from pathlib import Path


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    words = sys.argv[1:]
    match [word for word in words if word not in ("--json", "--strict")]:
        # Agents run this after every step, and Typer takes longer to start than a logbook takes to check.
        case ["check", path] if words[0] == "check" and not path.startswith("-") and Path(path).is_dir():
            _check(Path(path), as_json="--json" in words, strict="--strict" in words)
        case _:
            from reproof.cli.commands import app

            app()


def _check(path: Path, *, as_json: bool, strict: bool) -> None:
    gc.disable()  # loading modules makes no garbage
    from reproof.cli import checking

    gc.freeze()
    gc.enable()
    try:
        checking.run(path, as_json=as_json, strict=strict)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)  # whoever read the output has left, so none of it can be flushed
