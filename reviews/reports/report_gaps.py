"""A report's gaps: what a reader must know before trusting the rest."""

from collections.abc import Callable

from reviews.models import CaseState, Rerun
from reviews.reports.report_cases import is_falsified_by_one
from reviews.reports.review_json.report import ActiveCaseData, AnchorData, CaseData, GapData, ReportData
from reviews.reports.review_json.reruns import RerunData
from reviews.reports.review_json.rubric import RubricData
from reviews.scoring.anchors import AnchorOutcome
from reviews.scoring.rubrics import ItemResult
from workspaces.evidence.model import CheckOutcome, Evidence
from workspaces.models import Trace
from workspaces.text.masking import mask
from workspaces.text.strings import format_count
from workspaces.traces import accounts

_Gaps = dict[str, list[str]]  # each gap's text, and the things to which it applies, which may be none


def find_gaps(data: ReportData, evidence: Evidence, revision_traces: list[Trace]) -> list[GapData]:
    """Return the gaps that apply to something, in the order in which the report prints them."""
    gaps = {
        **_gaps_in_cases(data.cases),
        "Set aside by a reviewer, and listed below": [
            case.name.lower() for case in data.retired_cases if case.set_aside
        ],
        **_gaps_in_anchors(data.anchors),
        **_gaps_in_reruns(data.reruns or []),
        **_gaps_in_files(data, evidence),
        **_gaps_in_rubric(data.rubric),
        **_gaps_in_traces(evidence, revision_traces),
    }
    return [GapData(text=text, about=about) for text, about in gaps.items() if about]


def _gaps_in_reruns(reruns: list[RerunData]) -> _Gaps:
    missed = []
    for rerun in reruns:
        outside = [anchor for anchor in rerun.anchors if anchor.result == AnchorOutcome.OUTSIDE]
        missed += [f"{anchor.label} in rerun {rerun.id}" for anchor in outside]
    return {
        "Run again, the code wrote other values than were submitted": [
            f"rerun {rerun.id}" for rerun in reruns if rerun.outcome == Rerun.Outcome.DIFFERENT
        ],
        "Run again, the code missed an anchor": missed,
    }


def _awaits_second_person(case: CaseData) -> bool:
    return is_falsified_by_one(case.proposed, case.decided_by)


def _awaits_another_review(case: CaseData) -> bool:
    """Say whether a case waits only because the policy asks for more reviews."""
    return case.state == CaseState.AWAITING and not _awaits_second_person(case)


def _is_confirmed_unaddressed(case: CaseData) -> bool:
    return not case.targets and bool(case.links_confirmed_by)


def _has_no_known_evidence(case: CaseData) -> bool:
    """Say whether a case has no target, and nobody has confirmed that or cited other evidence."""
    return not (case.targets or case.links_confirmed_by or case.rests_on_citations)


_CASE_GAPS: dict[str, Callable[[CaseData], bool]] = {
    "Nobody reviewed": lambda case: case.state == CaseState.UNREVIEWED,
    "Falsified, but still awaiting a second person": _awaits_second_person,
    "Awaiting another review": _awaits_another_review,
    "Falsified by one person; nobody confirmed it": lambda case: case.unconfirmed,
    "Reviewers disagree": lambda case: case.state == CaseState.DISPUTED,
    "Changed since it was reviewed": lambda case: case.state == CaseState.STALE,
    "Not addressed by the submission": _is_confirmed_unaddressed,
    "No target was found": _has_no_known_evidence,
    "Breaks its own rule": lambda case: case.own_rule == CheckOutcome.FAIL,
    "Own rule could not be evaluated": lambda case: case.own_rule == CheckOutcome.UNKNOWN,
}


def _gaps_in_cases(cases: list[ActiveCaseData]) -> _Gaps:
    return {
        text: [case.name.lower() for case in cases if applies_to(case)]
        for text, applies_to in _CASE_GAPS.items()
    }


def _gaps_in_anchors(anchors: list[AnchorData]) -> _Gaps:
    return {
        "Anchor not observed": [
            anchor.label for anchor in anchors if anchor.result == AnchorOutcome.UNOBSERVED
        ],
        "Anchor cannot be checked": [
            anchor.label for anchor in anchors if anchor.result == AnchorOutcome.INVALID
        ],
        "Anchor value typed or overridden by a reviewer": [
            f"{anchor.label} ({anchor.how})" for anchor in anchors if _has_reviewers_value(anchor)
        ],
    }


def _has_reviewers_value(anchor: AnchorData) -> bool:
    is_typed = anchor.how.startswith("typed")
    # A value that could be measured has a remark only if it differs from the one found automatically.
    is_overridden = bool(anchor.summary and anchor.why)
    return is_typed or is_overridden


def _gaps_in_files(data: ReportData, evidence: Evidence) -> _Gaps:
    changed_paths = [check.path for check in evidence.hashes if check.state == "changed"]
    problem_codes = [
        finding.code for finding in data.findings if finding.severity == "problem" and not finding.dismissed
    ]
    return {
        "Changed since the agent recorded it": list(dict.fromkeys(changed_paths)),
        "Problems that the checks found, listed at the end": list(dict.fromkeys(problem_codes)),
        "Files absent from the upload": data.completion.absent if data.completion else [],
        "Submodules that were not fetched": data.git.submodules if data.git else [],
        "Git LFS files that were not fetched": data.git.lfs_pointers if data.git else [],
    }


def _gaps_in_rubric(rubric: RubricData | None) -> _Gaps:
    if rubric is None:
        return {}
    ungraded = rubric.counts[ItemResult.UNREVIEWED]
    all_items = format_count(rubric.leaves, "rubric item")
    return {
        "Nobody graded": [f"{ungraded:,} of {all_items}"] if ungraded else [],
        "Graders disagree": [
            f"item {item.item}" for item in rubric.items if item.result == ItemResult.DISPUTED
        ],
    }


def _gaps_in_traces(evidence: Evidence, revision_traces: list[Trace]) -> _Gaps:
    missing = accounts.find_missing_traces(evidence, [trace.source for trace in revision_traces])
    return {
        "Trace listed but missing": [mask(listed.title) for listed in missing],
        "Trace not read": list(evidence.unread_traces),
    }
