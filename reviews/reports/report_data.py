"""Gather everything that a report says. The PDF is typeset from it, and carries it as `review.json`."""

from django.db.models import Model, QuerySet
from msgspec import UNSET, convert
from msgspec.structs import replace

from reviews.cases import decisions, extra_targets, findings, observations, traces
from reviews.models import Finding, Observation, Opinion, Revision, Verdict, WriteUpChoice
from reviews.reports import report_cases, report_evidence, report_gaps, report_reruns, report_rubric
from reviews.reports.review_json.common import ChallengeData
from reviews.reports.review_json.encoding import json_digest
from reviews.reports.review_json.evidence import GitData
from reviews.reports.review_json.report import (
    AnchorData,
    DismissalData,
    FindingData,
    PaperData,
    ReportData,
    SubmissionData,
)
from workspaces.text.masking import mask


def build_report_data(revision: Revision) -> ReportData:
    """Return the data of a report on a revision, without its imprint.

    The caller holds the submission's lock, so that the data is of one moment.
    """
    submission = revision.submission
    paper = submission.paper
    evidence = revision.workspace.evidence
    observed = observations.observations_of_revision(revision)
    revision_traces = traces.traces_of_revision(revision)
    active_cases, retired_cases = report_cases.describe_cases(revision, observed)
    data = ReportData(
        challenge=ChallengeData(name=submission.challenge.name, synthetic=submission.challenge.synthetic),
        paper=PaperData(id=paper.public_id, title=paper.title) if paper else None,
        submission=SubmissionData(
            id=submission.pk,
            title=submission.title,
            participant=submission.participant.name,
            revision=revision.number,
        ),
        workspace=report_evidence.describe_workspace(revision.workspace),
        claims_version=revision.claim_list.version if revision.claim_list else None,
        completion=report_evidence.describe_completion(evidence.completion) if evidence.completion else None,
        hashes=evidence.hash_counts if evidence.completion else None,
        runs=evidence.run_counts,
        anchor_counts=revision.anchor_counts,
        anchors=[_describe_anchor(observation) for observation in observed],
        cases=active_cases,
        retired_cases=retired_cases,
        findings=_describe_findings(revision),
        rubric=report_rubric.describe_rubric(revision),
        all_released=decisions.all_decisions_released(revision),
        gaps=[],  # they are worked out from the rest
        trace=report_evidence.describe_traces(revision, revision_traces),
        attachments=report_evidence.describe_attachments(submission),
        repository=report_evidence.describe_repository(revision) or UNSET,
        git=convert(revision.git, GitData) if revision.git else UNSET,
        reruns=report_reruns.describe_reruns(revision, observed) or UNSET,
        personal=submission.challenge.is_personal() or UNSET,
    )
    return replace(data, gaps=report_gaps.find_gaps(data, evidence, revision_traces))


def _describe_anchor(observation: Observation) -> AnchorData:
    anchor = observation.anchor
    return AnchorData(
        id=anchor.key,
        version=anchor.version,
        label=anchor.label,
        rule=anchor.spec.rule,
        measure=anchor.measure,
        reference=anchor.reference,
        comparator=anchor.comparator,
        threshold=anchor.threshold,
        source=anchor.source,
        drafted_by=anchor.drafted_by or None,
        fixed_by=str(anchor.author),
        fixed_at=anchor.created_at.date().isoformat(),
        fixed_before_upload=anchor.created_at <= observation.revision.created_at,
        result=observation.outcome,
        value=observation.value or None,
        discrepancy=observation.discrepancy or None,
        headroom=observation.headroom,
        summary=observation.summary,
        why=observation.why,
        at=observation.at,
        how=observation.how,
    )


def _describe_findings(revision: Revision) -> list[FindingData]:
    """Return the findings that a reviewer sees, each once, with likely secrets masked."""
    visible = findings.most_useful_first(findings.visible_findings(revision, to_reviewer=True))
    distinct = dict.fromkeys(_describe_finding(finding) for finding in visible)
    return [replace(finding, message=mask(finding.message)) for finding in distinct]


def _describe_finding(finding: Finding) -> FindingData:
    # A report may be published, so it does not name the other participant.
    message = "Much of its text is also in another submission." if finding.other_id else finding.message
    dismissal = finding.dismissal
    return FindingData(
        code=finding.code,
        severity=finding.severity,
        message=message,
        at=finding.at,
        dismissed=DismissalData(by=str(dismissal.author), reason=dismissal.reason) if dismissal else None,
    )


def revision_review_digest(revision: Revision) -> str:
    """Return a hash that changes with the revision and with all that people and models said of it.

    It does not change with Reproof's wording. Reports store it, so what goes into it must stay as it is.
    """
    active_cases = revision.cases.active()
    parts: list[object] = [
        revision.pk,
        _ids_of(Verdict.objects.filter(decisions.on_cases_up_to(revision))),
        list(active_cases.values_list("key", "position", "text", "link", "decision__state")),
        list(revision.observations.order_by("anchor").values_list("anchor", "outcome", "value")),
        *report_rubric.rubric_digest_parts(revision),
        *_ids_of(revision.submission.attachments.all()),
    ]
    optional_parts = {
        "results": _ids_of(report_cases.results_in_force(revision)),
        "answers": _ids_of(report_cases.answers_to_notices(revision)),
        "write-ups": _ids_of(WriteUpChoice.objects.filter(extra_targets.on_revisions_up_to(revision))),
        "reruns": _ids_of(revision.reruns.finished()),
        "opinions": _ids_of(Opinion.objects.filter(pk__in=active_cases.values("opinion"))),
    }
    # Each is left out while it is empty, so that a report from before they existed is still current.
    parts += [[name, ids] for name, ids in optional_parts.items() if ids]
    return json_digest(parts)


def _ids_of(rows: QuerySet[Model]) -> list[int]:
    return list(rows.order_by("pk").values_list("pk", flat=True))
