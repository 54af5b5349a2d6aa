"""A case's chain of evidence, as the desk, the API and the report give it."""

import posixpath
from dataclasses import replace
from typing import Any, NamedTuple, Self

import msgspec

from reviews.cases import traces
from reviews.models import Case
from workspaces.chains import chain_for
from workspaces.chains.model import Chain, Link, Strand
from workspaces.evidence.locators import Locator, path_of
from workspaces.evidence.model import Evidence, Target
from workspaces.models import Trace
from workspaces.readers.prose import PROSE_ONLY
from workspaces.text.masking import mask
from workspaces.text.strings import format_count, one_line
from workspaces.traces.events import TraceEvent
from workspaces.traces.filters import EventFilter
from workspaces.traces.index import TraceIndex

MAX_TRACES_SEARCHED = 10  # the last ones, since a later run replaces what an earlier one wrote
_MAX_SCRIPTS_SOUGHT = 3  # of a chain that has no result to follow
_MAX_EVENTS_TRIED = 10  # of those that touched one file
_MAX_EVENT_QUOTED = 160


class _Making(NamedTuple):
    """The paths of a result and of the script that writes it. Either may be empty."""

    result: str
    script: str

    @classmethod
    def of_strand(cls, strand: Strand) -> Self:
        return cls(path_of(strand.result.at), path_of(strand.script.at))


def chain_of_case(case: Case, revision_traces: list[Trace] | None = None) -> Chain | None:
    """Return the chain of a case's linked targets, or None until the checks of this release have run.

    Where no run is recorded, the trace's event that wrote a result or ran a script stands in. The traces are
    loaded if they are needed and not given. Likely secrets are masked.
    """
    workspace = case.revision.workspace
    if workspace.analysis is None:
        return None
    chain = chain_for(case.targets, workspace.evidence, workspace.analysis)
    wanted = _files_of_unknown_making(chain, workspace.evidence)
    if wanted:
        searched = traces.traces_of_revision(case.revision) if revision_traces is None else revision_traces
        chain = _with_events(chain, _find_events(wanted, searched), workspace.evidence)
    return msgspec.convert(_with_texts_masked(msgspec.to_builtins(chain)), Chain)


def _with_texts_masked(value: Any, key: str = "") -> Any:
    """Mask the texts in a chain's plain data. Its locators stay as they are."""
    if isinstance(value, dict):
        return {name: _with_texts_masked(part, name) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_with_texts_masked(part) for part in value]
    return mask(value) if value and key in ("text", "note", "label") else value


def describe_evidence(target: Target, chain: Chain | None, evidence: Evidence) -> str:
    """Say what a target rests on. It is not prose only if its chain has a run that is recorded elsewhere."""
    if chain is None or target.evidence_kind != PROSE_ONLY:
        return target.evidence_kind
    runs = [run for run in chain.runs if _is_recorded(run, evidence)]
    return f"Prose, with {format_count(len(runs), 'run')} elsewhere" if runs else PROSE_ONLY


def _is_recorded(run: Link, evidence: Evidence) -> bool:
    """Say whether a link leads to a run or to a trace's event, and not to a command that is documented."""
    return bool(Locator.parse(run.at).event) or any(recorded.at == run.at for recorded in evidence.runs)


def _lacks_a_run(strand: Strand, evidence: Evidence) -> bool:
    """Say whether a strand has a result of unknown making. A notebook's saved output is its own run."""
    has_run = strand.run.at == strand.result.at or _is_recorded(strand.run, evidence)
    return not strand.result.is_missing and not has_run


def _files_of_unknown_making(chain: Chain, evidence: Evidence) -> list[_Making]:
    """Return the results that lack a run or, if the chain has no result and no run, its first scripts."""
    if any(strand.result.at for strand in chain.strands):
        return [_Making.of_strand(strand) for strand in chain.strands if _lacks_a_run(strand, evidence)]
    if any(_is_recorded(run, evidence) for run in chain.runs):
        return []
    return [_Making("", path_of(script.at)) for script in chain.scripts[:_MAX_SCRIPTS_SOUGHT]]


def _with_events(chain: Chain, events: dict[_Making, Link], evidence: Evidence) -> Chain:
    """Put these events first among a chain's runs, and in each strand that lacks one."""
    strands = []
    for strand in chain.strands:
        event = events.get(_Making.of_strand(strand)) if _lacks_a_run(strand, evidence) else None
        strands.append(replace(strand, run=event or strand.run))
    runs = {run.at: run for run in (*events.values(), *chain.runs)}
    return replace(chain, strands=tuple(strands), runs=tuple(runs.values()))


def _find_events(wanted: list[_Making], revision_traces: list[Trace]) -> dict[_Making, Link]:
    """Return a link to the last event of each making, where a trace has one."""
    found: dict[_Making, Link] = {}
    for trace in reversed(revision_traces[-MAX_TRACES_SEARCHED:]):
        waiting = [making for making in dict.fromkeys(wanted) if making not in found]
        index = trace.open_index() if waiting else None
        if index is None:
            continue
        with index:
            found |= {making: link for making in waiting if (link := _link_to_event(index, making))}
    return found


def _link_to_event(index: TraceIndex, making: _Making) -> Link | None:
    """Link to the later of the last event that wrote a result and the last that ran its script."""
    result, script = making
    candidates = [
        (event, f"wrote {posixpath.basename(result)}")
        for event in _last_events(index, result)
        if _has_namesake(event.wrote, result)
    ]
    candidates += [
        (event, f"ran {posixpath.basename(script)}")
        for event in _last_events(index, script, activity="executing")
        if _has_namesake(event.ran, script)
    ]
    if not candidates:
        return None
    event, deed = max(candidates, key=lambda candidate: candidate[0].sequence)
    has_failed = event.outcome == "failed"
    note = f"event {event.sequence} of the trace {deed}" + (", and failed" if has_failed else "")
    words = event.command or f"{event.tool}: {event.title}"
    return Link(one_line(words, _MAX_EVENT_QUOTED), event.at, note, doubtful=has_failed)


def _last_events(index: TraceIndex, path: str, activity: str = "") -> list[TraceEvent]:
    """Return the last few events that wrote or ran a file, less the calls that were refused."""
    if not path:
        return []
    page = index.page(
        backwards=True, limit=_MAX_EVENTS_TRIED, where=EventFilter(file=path, activity=activity)
    )
    return [event for event in page.events if event.outcome != "refused"]


def _has_namesake(paths: tuple[str, ...], path: str) -> bool:
    return posixpath.basename(path) in map(posixpath.basename, paths)
