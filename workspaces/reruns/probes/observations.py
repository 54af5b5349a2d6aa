"""What a run with nothing broken read, started and drew, and which of its comparisons had identical sides."""

from collections.abc import Iterable

from workspaces.files.trees import FileTree, suffix
from workspaces.reruns.probes.journals import Entry, Journal, shown
from workspaces.reruns.probes.model import MAX_LISTED, CountedLine, Observation

MIN_IDENTICAL_CALLS = 5
MIN_UNROUND_VALUES = 5

_CODE_SUFFIXES = (".py", ".pyc", ".ipynb")


def observation_from(journal: Journal, produced: FileTree) -> Observation:
    """Gather what the processes of the watched run said. What the run itself wrote is no input."""
    opened = {entry.at for entry in journal.entries("read")}
    inputs = sorted(path for path in opened if suffix(path) not in _CODE_SUFFIXES and path not in produced)
    processes = _counted(journal.by_place("process").values())
    draws = sorted(_counted(journal.by_place("draw").values()), key=lambda line: -line.calls)
    return Observation(
        files_read=tuple(inputs[:MAX_LISTED]),
        files_read_count=len(inputs),
        processes=tuple(processes[:MAX_LISTED]),
        process_count=sum(line.calls for line in processes),
        draws=tuple(draws[:MAX_LISTED]),
        draw_count=sum(line.calls for line in draws),
    )


def identical_sides(journal: Journal) -> tuple[CountedLine, ...]:
    """Return the comparisons whose sides were always exactly equal, over several unround values."""
    identical = []
    for entries in journal.by_place("sides").values():
        values = {value for entry in entries for value in entry.values}
        if len(values) >= MIN_UNROUND_VALUES and not any(entry.differed for entry in entries):
            identical.append(entries)
    return tuple(line for line in _counted(identical) if line.calls >= MIN_IDENTICAL_CALLS)[:MAX_LISTED]


def _counted(places: Iterable[list[Entry]]) -> list[CountedLine]:
    return [
        CountedLine(shown(entries[0].text), entries[0].at, sum(entry.calls for entry in entries))
        for entries in places
    ]
