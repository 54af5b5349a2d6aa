"""What a report says of the reruns of its revision."""

from collections.abc import Sequence

from reviews.models import Observation, Rerun, Revision
from reviews.reports.review_json.encoding import format_moment
from reviews.reports.review_json.reruns import RerunAnchorData, RerunData
from reviews.reruns import new_values, outcomes, rerun_files
from reviews.reruns.new_values import NewValue
from workspaces.text.masking import mask


def describe_reruns(revision: Revision, observed: Sequence[Observation]) -> list[RerunData]:
    """Describe every finished rerun of a revision, oldest first, so that none can be left out by choice."""
    finished = revision.reruns.finished().select_related("author", "runner", "snapshot").order_by("pk")
    return [_describe_rerun(rerun, observed) for rerun in finished.prefetch_related("cases")]


def _describe_rerun(rerun: Rerun, observed: Sequence[Observation]) -> RerunData:
    assert rerun.ended_at is not None
    report = rerun_files.masked_report(rerun)
    files = rerun_files.files_of(rerun).files
    return RerunData(
        id=rerun.pk,
        cases=[case.position for case in rerun.cases.all() if not case.retired],
        queued_by=str(rerun.author),
        ended_at=format_moment(rerun.ended_at),
        runner=str(rerun.runner),
        plan=report.plan,
        command=report.command,
        adaptations=list(report.adaptations),
        result=report.result,
        exit_code=report.exit_code,
        seconds=report.seconds,
        outcome=rerun.outcome,
        summary=mask(rerun.summary),
        outputs=outcomes.most_telling_first(report),
        compared_by="runner" if rerun.compared_by_runner else "site",
        anchors=[_describe_anchor(new_value) for new_value in new_values.apply_anchors(rerun, observed)],
        probes=report.probes,
        limits=report.limits,
        versions=report.versions,
        workspace_digest=report.workspace_digest,
        folder=rerun.folder,
        report_sha256=files[rerun_files.REPORT_FILE].sha256,
        log_sha256=files[rerun_files.LOG_FILE].sha256,
    )


def _describe_anchor(new_value: NewValue) -> RerunAnchorData:
    anchor = new_value.submitted.anchor
    measurement = new_value.rerun
    return RerunAnchorData(
        id=anchor.key,
        label=anchor.label,
        result=measurement.outcome.value,
        value=mask(measurement.value) or None,
        summary=measurement.summary,
        why=mask(measurement.why),
        at=measurement.at,
    )
