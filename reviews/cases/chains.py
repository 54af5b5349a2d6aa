"""A case's chain of evidence, as the desk, the API and the report give it."""

from dataclasses import replace
from typing import Any

import msgspec

from reviews.cases.origins import origins_of_revision
from reviews.models import Case
from workspaces.chains import chain_for
from workspaces.chains.model import Chain, Link, Strand
from workspaces.evidence.locators import Locator, path_of
from workspaces.evidence.model import Evidence, Target
from workspaces.origins.model import Origin, Origins
from workspaces.readers.prose import PROSE_ONLY
from workspaces.text.masking import mask
from workspaces.text.strings import format_count

_MAX_SCRIPTS_SOUGHT = 3  # of a chain that has no result to follow


def chain_of_case(case: Case) -> Chain | None:
    """Return the chain of a case's linked targets, or None until the checks of this release have run.

    Where no run is recorded, the trace's event that wrote a result or ran a script stands in. Likely
    secrets are masked.
    """
    workspace = case.revision.workspace
    if workspace.analysis is None:
        return None
    chain = chain_for(case.targets, workspace.evidence, workspace.analysis)
    chain = _with_events(chain, origins_of_revision(case.revision), workspace.evidence)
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


def _with_events(chain: Chain, origins: Origins, evidence: Evidence) -> Chain:
    """Put the traces' events first among a chain's runs, and in each strand that lacks one."""
    strands = []
    events = []
    scripts = {path_of(script.at): script for script in chain.scripts}
    for strand in chain.strands:
        origin = _origin_of_strand(strand, origins) if _lacks_a_run(strand, evidence) else None
        if origin is None:
            strands.append(strand)
            continue
        link = _link_to(origin, path_of(strand.result.at))
        script = strand.script
        if script.is_missing and origin.is_recorded and origin.script:
            script = Link(origin.script, origin.script, "run by the command that wrote the result")
            scripts.setdefault(origin.script, script)
        strands.append(replace(strand, script=script, run=link))
        if origin.how != "mentioned":
            events.append(link)
    has_result = any(strand.result.at for strand in chain.strands)
    if not has_result and not any(_is_recorded(run, evidence) for run in chain.runs):
        sought = list(scripts)[:_MAX_SCRIPTS_SOUGHT]
        events = [_link_to(origins.last_runs[path], path) for path in sought if path in origins.last_runs]
    commands_run = {event.text for event in events}
    others = [run for run in chain.runs if run.text not in commands_run or _is_recorded(run, evidence)]
    runs = {run.at: run for run in (*events, *others)}
    return replace(chain, strands=tuple(strands), scripts=tuple(scripts.values()), runs=tuple(runs.values()))


def _origin_of_strand(strand: Strand, origins: Origins) -> Origin | None:
    """Return the best origin of a strand's result. A mention does not replace a documented command."""
    best = next(iter(origins.of_files.get(path_of(strand.result.at), ())), None)
    return None if best and best.how == "mentioned" and strand.run.at else best


def _link_to(origin: Origin, path: str) -> Link:
    return Link(origin.words, origin.at, origin.describe(path), doubtful=origin.failed or origin.is_outdated)
