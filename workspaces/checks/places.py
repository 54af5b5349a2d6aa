"""How many lines a fault gets when it occurs in many places."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from workspaces.evidence.model import Finding

MAX_LISTED = 8


def each_in_its_place(findings: Iterable[Finding], max_warnings: int = 1) -> Iterator[Finding]:
    """Yield findings of one kind, the warnings first. Those past `max_warnings` become facts.

    The last that is listed counts the ones left out, and the last warning bears on the targets of all
    the later ones, so that no case loses its warning.
    """
    distinct: dict[tuple[str, str, str], Finding] = {}
    for finding in findings:
        distinct.setdefault(finding.key, finding)
    ordered = sorted(distinct.values(), key=lambda finding: finding.severity == "info")
    for position, finding in enumerate(ordered[:MAX_LISTED], 1):
        if position > max_warnings:
            finding = replace(finding, severity="info")
        elif position == max_warnings and finding.targets:
            warned = (later for later in ordered[position - 1 :] if later.severity != "info")
            targets = (*finding.targets, *(target for later in warned for target in later.targets))
            finding = replace(finding, targets=tuple(dict.fromkeys(targets)))
        if position == MAX_LISTED < len(ordered):
            left_out = len(ordered) - MAX_LISTED
            finding = replace(finding, message=f"{finding.message} Not listed: {left_out:,} more like it.")
        yield finding
