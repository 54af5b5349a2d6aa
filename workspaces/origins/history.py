"""What the traces did to each file, and which of it best explains the file."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from workspaces.origins.model import Origin
from workspaces.origins.outputs import Fit, Match

MAX_ORIGINS_OF_A_FILE = 3
_MAX_MAKINGS_KEPT = 30  # of one file
_MAX_MEASUREMENTS_KEPT = 300  # of one making
_MAX_LABEL_LENGTH = 100
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"?')
# A decimal that is no part of a version, a date or a paper's id. It may end a sentence.
_MEASUREMENT = re.compile(r"(?<![\w.-])-?\d{1,3}\.\d+(?:[eE][-+]?\d+)?(?![\w-]|\.\w)")


def measurements_in(text: str, limit: int | None = _MAX_MEASUREMENTS_KEPT) -> frozenset[str]:
    """Return a text's first decimals, less those in quoted prose such as a paper's abstract."""
    data = _QUOTED.sub(lambda quoted: quoted[0] if len(quoted[0]) <= _MAX_LABEL_LENGTH else " ", text)
    return frozenset(match[0] for match in islice(_MEASUREMENT.finditer(data), limit))


class Making(NamedTuple):
    """One event's part in a file."""

    origin: Origin
    match: Match = Match(Fit.STATED)
    invocation: str = ""  # the script with its arguments
    typed: frozenset[str] = frozenset()  # the measurements that the agent itself put into the file
    is_unrecorded_edit: bool = False  # the agent edited the file, and the trace does not say how
    is_output_whole: bool = False  # the trace shows all that the run printed
    is_own_failure: bool = False  # this run failed, and not another part of its command

    @property
    def is_confirmed(self) -> bool:
        return self.origin.is_recorded and not self.origin.is_outdated

    @property
    def is_done(self) -> bool:
        """Whether it got as far as the file, which a run that fails may not have."""
        return not self.origin.failed or self.origin.how == "wrote"


@dataclass
class FileHistory:
    """The makings and the mentions of one file, in the order of the traces."""

    makings: list[Making] = field(default_factory=list)
    mentions: list[Origin] = field(default_factory=list)
    namings: list[Origin] = field(default_factory=list)  # runs whose code may only read it

    def add(self, making: Making) -> None:
        if making.match.fit is Fit.NAMED:
            self.namings = [*self.namings[1 - MAX_ORIGINS_OF_A_FILE :], making.origin]
            return
        self.makings.append(making)
        if len(self.makings) > _MAX_MAKINGS_KEPT:
            self.makings.remove(min(self.makings[:-1], key=lambda kept: (kept.match, kept.is_done)))

    def add_mention(self, origin: Origin) -> None:
        self.mentions = [*self.mentions[1 - MAX_ORIGINS_OF_A_FILE :], origin]

    def likely_makings(self) -> list[Making]:
        """Return the makings in order, less the runs that others explain the file better than."""
        runs = [making for making in self.makings if making.origin.how == "ran_script"]
        best = max((run.match for run in runs), default=None)
        # Where the patterns of two scripts fit equally well, as in a shared cache, either may have made it.
        is_ambiguous = len({run.origin.script for run in runs if run.match == best}) > 1
        stating = {run.invocation for run in runs if run.match.fit is Fit.STATED}
        stating_scripts = {run.origin.script for run in runs if run.match.fit is Fit.STATED}

        def is_likely(making: Making) -> bool:
            if making.match.fit is Fit.STATED or making.invocation in stating:
                return True
            if making.match.fit is Fit.PATTERN:
                return making.match == best and not is_ambiguous
            # The script says when it saves this file. With these arguments it ended well and did not.
            return not (making.origin.script in stating_scripts and making.is_output_whole and making.is_done)

        return list(filter(is_likely, self.makings))

    def origins(self) -> tuple[Origin, ...]:
        """Return the latest makings, those that failed last, or failing any the latest mentions.

        One that a recorder saw leave the file as it was uploaded comes before all others.
        """
        makings = sorted(self.likely_makings(), key=lambda making: (making.is_confirmed, making.is_done))
        ranked = [making.origin for making in makings[::-1]] or [*self.namings[::-1], *self.mentions[::-1]]
        by_event: dict[str, Origin] = {}
        for origin in ranked:
            by_event.setdefault(origin.at, origin)
        return tuple(by_event.values())[:MAX_ORIGINS_OF_A_FILE]
