"""What a verdict was given on, and whether that still holds.

A verdict records its basis. It counts for the same claim in later revisions until part of that basis
changes, and is stale from then on.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NotRequired, TypedDict

from reviews.cases import traces
from reviews.models import Case, Observation, Revision
from workspaces.evidence.model import Evidence, Target
from workspaces.files import attached
from workspaces.rendering.files import parse_locator


class AnchorBasis(TypedDict):
    """One anchor as a reviewer saw it."""

    version: int
    rule: list[str]  # its measure, reference, comparator and threshold
    value: str  # what it measured


class VerdictBasis(TypedDict):
    """The JSON in `Verdict.basis`. Stored verdicts are compared with it, so its form must not change."""

    claim: str  # the wording
    targets: dict[str, list[str]]  # by id: see `_target_declaration`
    files: dict[str, str | None]  # the hash of each file that is cited, or belongs to a target
    anchors: dict[str, AnchorBasis]  # by key
    workspace: str | None  # its digest, if the case has no target: any change may then address the claim
    given_in: NotRequired[str]  # the workspace's digest, in any case. It is no part of a fingerprint
    # Other links with which it counts, each as sorted ids. Only the migration `0017_verdicts` writes this.
    later_links: NotRequired[list[list[str]]]


def basis_of_case(case: Case, observed: Sequence[Observation], cited: Iterable[str] = ()) -> VerdictBasis:
    """Return what a verdict would be given on now.

    `observed` includes the case's observations, and `cited` holds the locators that the verdict cites.
    """
    revision = case.revision
    workspace = revision.workspace
    targets = case.targets
    paths = [path for target in targets for path in target.files]
    paths += [parse_locator(traces.tree_for_locator(revision, at), at).path for at in cited]
    return {
        "claim": case.text,
        "targets": {target.id: _target_declaration(target, workspace.evidence) for target in targets},
        "files": {path: _file_sha256(revision, path) for path in paths},
        "anchors": _anchor_bases(case, observed),
        "workspace": None if targets else workspace.digest,
    }


def basis_of_verdict(case: Case, observed: Sequence[Observation], cited: Iterable[str]) -> VerdictBasis:
    """Return what to store with a verdict that is given now."""
    basis = basis_of_case(case, observed, cited)
    basis["given_in"] = case.revision.workspace.digest
    return basis


def changes_to_basis(basis: VerdictBasis, case: Case, observed: Sequence[Observation]) -> Iterator[str]:
    """Yield a phrase for each part of a recorded basis that is different in this case."""
    revision = case.revision
    if basis["claim"] != case.text:
        yield "the claim was reworded"
    yield from _changes_to_targets(basis, revision)
    for path, sha256 in basis["files"].items():
        if _file_sha256(revision, path) != sha256:
            yield "it cites a rerun of other files" if attached.rerun_folder_of(path) else f"{path} changed"
    yield from _added_files(basis, case)
    yield from _changes_to_anchors(basis["anchors"], _anchor_bases(case, observed))
    if basis["workspace"] not in (None, revision.workspace.digest):
        yield "the new revision may address the claim"
    elif _has_other_links(basis, case):
        yield "its linked evidence changed"


def _has_other_links(basis: VerdictBasis, case: Case) -> bool:
    """Say whether the case is linked to other targets, where no rewording or dropped target explains that."""
    linkable = case.revision.linkable
    if basis["claim"] != case.text or not all(target_id in linkable for target_id in basis["targets"]):
        return False
    if sorted(case.target_ids) in basis.get("later_links", []):
        return False
    return {target.id for target in case.targets} != basis["targets"].keys()


def _added_files(basis: VerdictBasis, case: Case) -> Iterator[str]:
    """Yield a phrase for each file that a new upload added to the targets that were judged."""
    workspace = case.revision.workspace
    if basis.get("given_in") in (None, workspace.digest):
        return
    paths = {path for target in case.targets if target.id in basis["targets"] for path in target.files}
    for path in paths - basis["files"].keys():
        if path in workspace.tree:
            yield f"{path} was added"


def _changes_to_targets(basis: VerdictBasis, revision: Revision) -> Iterator[str]:
    linkable = revision.linkable
    for target_id, declaration in basis["targets"].items():
        target = linkable.get(target_id)
        if target is None:
            yield f"target {target_id} was dropped"
        elif _target_declaration(target, revision.workspace.evidence) != declaration:
            yield f"target {target_id} changed"
        elif target.excerpts and target.path in target.files and target.path not in basis["files"]:
            yield f"target {target_id} is now read from {target.path}"  # another write-up has the same id


def _changes_to_anchors(before: dict[str, AnchorBasis], now: dict[str, AnchorBasis]) -> Iterator[str]:
    """Compare rules and not versions: a new version that only rewords the label changes nothing."""
    for key in before.keys() | now.keys():
        if key not in before:
            yield f"anchor {key} now applies"
        elif key not in now:
            yield f"anchor {key} no longer applies"
        elif before[key]["rule"] != now[key]["rule"]:
            yield f"anchor {key} changed"
        elif before[key]["value"] != now[key]["value"]:
            yield f"the value for anchor {key} changed"


def _file_sha256(revision: Revision, path: str) -> str | None:
    return traces.tree_for_locator(revision, path).sha256(path)


def _target_declaration(target: Target, evidence: Evidence) -> list[str]:
    """Return a target's own rule, its recorded status and the ids of its accepted runs.

    All targets are declared in the same files, so a file's hash would not tell which of them changed.
    """
    rule = target.own_rule.text if target.own_rule else ""
    status = target.recorded.text if target.recorded and not target.recorded_is_quotation else ""
    accepted = [run.id for run in evidence.runs if run.standing == "accepted" and target.id in run.targets]
    return [rule, status, *accepted]


def _anchor_bases(case: Case, observed: Sequence[Observation]) -> dict[str, AnchorBasis]:
    bases: dict[str, AnchorBasis] = {}
    for observation in observed:
        anchor = observation.anchor
        if anchor.key in case.anchor_keys:
            rule = [anchor.measure, anchor.reference, anchor.comparator, anchor.threshold]
            bases[anchor.key] = {"version": anchor.version, "rule": rule, "value": observation.value}
    return bases
