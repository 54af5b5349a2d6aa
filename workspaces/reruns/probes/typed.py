"""Finding the line at which a flag is typed.

A verdict comes out with its line's tag. A boolean can carry none, so it is matched with the literals under
its key. Where several remain, further runs negate half of them at a time.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from workspaces.reruns.probes.flags import Position, ValueKey, differing_positions, spellings_now
from workspaces.reruns.probes.journals import Entry
from workspaces.reruns.probes.launcher.literals import TAG
from workspaces.reruns.probes.runs import Instructions, ProbeRun, ProbeRunner

_MAX_NARROWING_RUNS = 5
_MAX_LITERALS = 1000

Flags = Mapping[ValueKey, Mapping[Position, str]]
_Suspects = dict[tuple[ValueKey, Position], frozenset[int]]


class TypedSearch:
    """The literals that each position of each flag may come from."""

    def __init__(self, runner: ProbeRunner, flags: Flags) -> None:
        self.unchecked_count = len(flags)  # the flags that the run with altered literals did not write
        self._runner = runner
        self._flags = flags
        keys = tuple(sorted({key.last_name for key in flags}))
        self._instructions = Instructions("typed", keys=keys, without_assertions=True)
        self._literals: dict[int, Entry] = {}
        self._suspects: _Suspects = {}

    def alter_literals(self) -> None:
        """Run once with all literals altered, and see which flags follow."""
        run = self._runner.run(self._instructions, "altering typed verdicts")
        if run is None:
            return
        self._literals = {entry.number: entry for entry in run.journal.entries("literal")[:_MAX_LITERALS]}
        self.unchecked_count = sum(key not in run.values.columns for key in self._flags)
        for key, before in self._flags.items():
            self._suspect_tags(key, run)
            negated = differing_positions(before, spellings_now(key, before, run.values))
            booleans = {value: self._booleans_for(key, value) for value in ("true", "false") if negated}
            for position in negated:
                if numbers := booleans.get(before[position]):
                    self._suspects[key, position] = numbers

    def clear(self, key: ValueKey, positions: set[Position]) -> None:
        """Drop the suspicion of positions that something else changed."""
        for position in positions:
            self._suspects.pop((key, position), None)

    def narrow_down(self) -> None:
        """Tell apart the literals that share a key, while there is time."""
        doubtful = sorted(
            {number for numbers in self._suspects.values() if len(numbers) > 1 for number in numbers}
        )
        for bit in range(min(max(len(doubtful) - 1, 0).bit_length(), _MAX_NARROWING_RUNS)):
            half = frozenset(number for index, number in enumerate(doubtful) if index >> bit & 1)
            instructions = replace(self._instructions, only_literals=tuple(sorted(half)))
            run = self._runner.run(instructions, "telling typed verdicts apart")
            if run is None:
                return
            now = {key: spellings_now(key, before, run.values) for key, before in self._flags.items()}
            for (key, position), numbers in self._suspects.items():
                if position in now[key]:
                    is_negated = now[key][position] != self._flags[key][position]
                    self._suspects[key, position] = (
                        numbers & half if is_negated else numbers - half
                    ) or numbers

    def places(self) -> dict[ValueKey, dict[Position, list[str]]]:
        """Return the locators of the literals behind each position that is typed."""
        places: dict[ValueKey, dict[Position, list[str]]] = defaultdict(dict)
        for (key, position), numbers in sorted(self._suspects.items()):
            literals = [self._literals[number] for number in numbers]
            named = [literal for literal in literals if literal.keys]  # the likelier, if doubt remains
            places[key][position] = sorted(literal.at for literal in named or literals)
        return places

    def _suspect_tags(self, key: ValueKey, run: ProbeRun) -> None:
        column = run.values.columns.get(key, {})
        for position in self._flags[key]:
            tag = TAG.search(str(column.get(position)))
            if tag and int(tag[1]) in self._literals:
                self._suspects[key, position] = frozenset({int(tag[1])})

    def _booleans_for(self, key: ValueKey, value: str) -> frozenset[int]:
        """Return the literals with this value that stand under the flag's key, or under none."""
        siblings = self._runner.baseline.siblings_of(key)
        alike = [one for one in self._literals.values() if one.text == value]
        fitting = [
            one for one in alike if not (one.siblings and siblings) or siblings.intersection(one.siblings)
        ]
        return frozenset(one.number for one in fitting if key.last_name in one.keys or not one.keys)
