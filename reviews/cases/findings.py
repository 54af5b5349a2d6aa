"""A revision's stored findings: their order, who sees which, and which cases they mark."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from reviews.cases import observations
from reviews.compiled_queries import compiled_query
from reviews.models import Case, Dismissal, Finding, Observation, Revision
from workspaces import checks
from workspaces.chains.model import Chain
from workspaces.evidence.locators import path_of

FINDINGS_SHOWN_FIRST = 3  # the rest are folded away
# The codes of the findings that come from comparing a revision with an earlier one.
REVISION_FINDING_CODES = ("tolerance-loosened", "target-dropped", "result-dropped")


def most_useful_first(findings: Iterable[Finding], target_ids: Iterable[str] | None = None) -> list[Finding]:
    """Sort findings, the most useful first. Given a case's targets, keep what bears on that case."""
    stored = {finding.as_evidence: finding for finding in findings}
    ordered = [stored[as_evidence] for as_evidence in checks.sort_by_usefulness(stored, target_ids)]
    if target_ids is None:
        return ordered
    # What concerns the whole submission would repeat on every case; only the gravest is worth that.
    return [finding for finding in ordered if finding.targets or finding.severity == "problem"]


@dataclass(frozen=True)
class CaseFindings:
    """The findings that bear on one case, by how near the front they are shown."""

    first: list[Finding]  # warnings and problems
    later: list[Finding]  # the rest of those
    facts: list[Finding]
    dismissed: list[Finding]
    of_whole_work: frozenset[str]  # the keys of those that are not the case's own

    @property
    def standing(self) -> list[Finding]:
        return [*self.first, *self.later, *self.facts]


def _own_and_general(
    findings: Sequence[Finding],
    case: Case,
    chain: Chain,
    observed: Iterable[Observation],
    on_any_case: set[str],
) -> tuple[list[Finding], list[Finding]]:
    """Return a case's own findings, and those about the whole work.

    Its own are about its targets, about a value that its anchors measured or the whole file that holds one,
    or about the whole work but in a file of its chain. One about targets that are not among `on_any_case`,
    such as a page of methods, counts as being about the whole work.
    Of those, one that only repeats another's words is left to the list of all findings.
    """
    chain_paths = set(map(path_of, chain.places))
    measured = _measured_places(observed)
    own = []
    general: dict[tuple[str, bool], Finding] = {}
    for finding in findings:
        is_general = on_any_case.isdisjoint(finding.targets)
        is_in_chain = is_general and path_of(finding.at) in chain_paths
        if is_in_chain or _is_about_targets_or_values(finding, case, measured):
            own.append(finding)
        elif is_general:
            general.setdefault((finding.message, finding.dismissal is None), finding)
    return own, list(general.values())


def _measured_places(observed: Iterable[Observation]) -> set[str]:
    """Return the locators of the values that anchors measured, and the paths of their files."""
    return {place for each in observed if each.at for place in (each.at, path_of(each.at))}


def _is_about_targets_or_values(finding: Finding, case: Case, measured: set[str]) -> bool:
    is_about_target = not set(case.target_ids).isdisjoint(finding.targets)
    return is_about_target or finding.at in measured or finding.subject in measured


def sort_for_case(
    findings: Sequence[Finding],
    case: Case,
    chain: Chain,
    observed: Iterable[Observation],
    on_any_case: set[str],
) -> CaseFindings:
    """Share out the findings that bear on a case, given what its anchors `observed`.

    Within a severity, its own come first.
    """
    own, general = _own_and_general(findings, case, chain, observed, on_any_case)
    ordered = [*most_useful_first(own), *most_useful_first(general)]
    standing = [finding for finding in ordered if finding.dismissal is None]
    warnings = [finding for finding in standing if finding.severity != "info"]
    warnings.sort(key=lambda finding: finding.severity != "problem")
    # What went wrong in reading a trace says nothing of the claim.
    first = [finding for finding in warnings if not finding.code.startswith("trace-")][:FINDINGS_SHOWN_FIRST]
    return CaseFindings(
        first=first,
        later=[finding for finding in warnings if finding not in first],
        facts=[finding for finding in standing if finding.severity == "info"],
        dismissed=[finding for finding in ordered if finding.dismissal is not None],
        of_whole_work=frozenset(finding.key for finding in general),
    )


def visible_findings(revision: Revision, *, to_reviewer: bool) -> list[Finding]:
    """Return a revision's findings, as a reviewer or as its submitter may see them.

    A submitter learns nothing of other submissions, or of what reviewers made of a finding.
    """
    findings = _findings_with_dismissals(revision.pk)
    for finding in findings:
        finding.revision = revision
    if to_reviewer:
        return findings
    about_own_work = [finding for finding in findings if finding.other_id is None]
    for finding in about_own_work:
        finding.dismissal = None
    return about_own_work


@compiled_query
def _findings_with_dismissals(revision_id: int) -> QuerySet[Finding]:
    return Finding.objects.filter(revision=revision_id).select_related("dismissal__author")


def digest_of_parts(parts: Sequence[str | None]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def dismissal_basis(finding: Finding, revision: Revision) -> str:
    """Return a digest of what a finding says and of the file that it is about."""
    return digest_of_parts([finding.message, revision.workspace.tree.sha256(path_of(finding.at))])


def apply_dismissals(revision: Revision) -> bool:
    """Mark the dismissed findings and the cases that still have a problem. Return whether a case changed.

    A dismissal holds in later revisions while the finding says the same about the same file.
    """
    up_to_revision = revision.submission_id, revision.number
    latest = {dismissal.key: dismissal for dismissal in _read_dismissals(*up_to_revision)}
    findings = []
    if latest:
        findings = list(revision.findings.filter(key__in=_dismissals_up_to(*up_to_revision).values("key")))
    for finding in findings:
        dismissal = latest[finding.key]
        still_holds = dismissal.reason and dismissal.basis == dismissal_basis(finding, revision)
        finding.dismissal = dismissal if still_holds else None
    Finding.objects.bulk_update(findings, ["dismissal"])
    cases = list(revision.cases.only("revision", "target_ids", "anchor_keys", "has_problem").order_by())
    changed = mark_problems(revision, cases)
    Case.objects.bulk_update(changed, ["has_problem"], batch_size=100)
    return bool(changed)


def _dismissals_up_to(submission_id: int, number: int) -> QuerySet[Dismissal]:
    return Dismissal.objects.filter(revision__submission=submission_id, revision__number__lte=number)


@compiled_query
def _read_dismissals(submission_id: int, number: int) -> QuerySet[Dismissal]:
    return _dismissals_up_to(submission_id, number).order_by("revision__number", "pk")


def mark_problems(revision: Revision, cases: Sequence[Case]) -> list[Case]:
    """Set `has_problem` for the caller to save, and return the cases that this changes.

    A problem bears on a case if it is about its targets, about what its anchors measured, or about no target.
    """
    problems = list(revision.findings.filter(severity="problem", dismissal=None).defer("message"))
    needs_anchors = problems and any(case.anchor_keys for case in cases)
    observed = observations.observations_of_revision(revision) if needs_anchors else []
    changed = []
    for case in cases:
        measured = _measured_places(observations.worst_first_on_case(observed, case))
        has_problem = any(
            not problem.targets or _is_about_targets_or_values(problem, case, measured)
            for problem in problems
        )
        if case.has_problem != has_problem:
            case.has_problem = has_problem
            changed.append(case)
    return changed
