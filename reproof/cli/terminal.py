"""Output for people. Submitted text must not be able to steer the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from workspaces.progress import Progress, no_progress
from workspaces.text.strings import blank_control_characters, byte_size

EXIT_FAILED = 1  # the command ran, and some of its work failed
EXIT_REFUSED = 2  # its input or its site could not be used
_MAX_WIDTH = 110
_MAX_PROBLEMS_SHOWN = 30


def say(text: str = "", *, colour: str | None = None, bold: bool = False, err: bool = False) -> None:
    """Print a line with spaces for its control characters, and in colour or bold only on a terminal."""
    text = blank_control_characters(text)
    stream = sys.stderr if err else sys.stdout
    if stream.isatty():
        typer.secho(text, fg=colour, bold=bold or None, err=err)
    else:
        print(text, file=stream, flush=True)


def say_wrapped(text: str, indent: str, later_indent: str = "") -> None:
    """Print a paragraph. Its lines after the first start with `later_indent`, if there is one."""
    later_indent = later_indent or indent
    say(
        textwrap.fill(
            text, text_width(), initial_indent=indent, subsequent_indent=later_indent, break_on_hyphens=False
        )
    )


def text_width() -> int:
    """Return the number of columns to fill."""
    return max(60, min(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MAX_WIDTH))


def write_data(text: str) -> None:
    """Write a file's text to standard output: exactly, or to a terminal without its control characters."""
    if sys.stdout.isatty():
        text = blank_control_characters(text.replace("\r\n", "\n"))
    sys.stdout.buffer.write(text.encode())


def say_status(status: str, text: str, *, colour: str | None = None, err: bool = False) -> None:
    """Print a line of a list whose first column says what became of each entry, or is left empty."""
    say(f"{status:<10} {text}", colour=colour, err=err)


def warn(*warnings: str) -> None:
    """Print each warning to standard error."""
    for warning in warnings:
        say(warning, colour="yellow", err=True)


def say_error(problem: str) -> None:
    """Print a problem to standard error, and go on."""
    say(problem, colour="red", err=True)


def fail(*problems: str, code: int = EXIT_REFUSED) -> NoReturn:
    """Print the first problems to standard error, and exit."""
    for problem in problems[:_MAX_PROBLEMS_SHOWN]:
        say_error(problem)
    if len(problems) > _MAX_PROBLEMS_SHOWN:
        say(f"And {len(problems) - _MAX_PROBLEMS_SHOWN} more.", err=True)
    sys.exit(code)


def refuse_file(name: Path | str, problems: Iterable[str]) -> NoReturn:
    """Print each of a file's problems after its name, and exit."""
    fail(*(f"{name}: {problem}" for problem in problems))


def read_file(path: Path, max_bytes: int) -> bytes:
    """Return a file's bytes, or exit with a message if it is too large or cannot be read."""
    try:
        if path.stat().st_size > max_bytes:
            fail(f"{path}: the file is larger than the limit of {byte_size(max_bytes)}.")
        return path.read_bytes()
    except OSError as error:
        fail(f"{path}: {error.strerror}.")


def say_loaded(summary: str, *, dry_run: bool) -> None:
    """Print the last line of `reproof load`."""
    say(f"{summary} Nothing was loaded." if dry_run else summary)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a callback that draws a bar on standard error until the block ends, if that is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import console, progress  # noqa: PLC0415 - slow to load, and only a terminal needs it

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def show_progress(step: str, done: int, total: int) -> None:
            bar.update(task, description=blank_control_characters(step), completed=done, total=total or None)

        yield show_progress
