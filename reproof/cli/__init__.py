"""The `reproof` command. Its options, exit codes and JSON keys are a public contract (docs/commands.md).

`commands/` declares each command with its options and help. The work is done by the module here that is named
after the command, which is imported only when that command runs.
"""

import io
import sys

from workspaces.garbage import collect_garbage_seldom


def main() -> None:
    """Run the command that the arguments name, printing UTF-8 whatever the terminal's locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    collect_garbage_seldom()
    from reproof.cli.commands import app  # noqa: PLC0415 - every command's module imports this package

    app()
