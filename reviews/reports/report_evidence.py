"""What a report says of the submitted files: the workspace, its gate, its targets and its traces."""

from collections import Counter

from msgspec import UNSET

from reviews.cases import chains, traces
from reviews.models import AddedTarget, Attachment, Revision, Submission
from reviews.reports.pdf import figures
from reviews.reports.review_json.common import CitationData
from reviews.reports.review_json.encoding import format_moment
from reviews.reports.review_json.evidence import (
    AttachmentData,
    ClauseData,
    CompletionData,
    ConditionData,
    ContentGroupData,
    MetricData,
    MetricReadingData,
    OwnRuleData,
    RemarkData,
    RepositoryData,
    TargetData,
    TraceData,
    WorkspaceData,
)
from reviews.submissions import write_ups
from workspaces.chains.model import Chain
from workspaces.evidence.contents import ContentGroup, list_contents
from workspaces.evidence.model import Clause, Completion, Condition, MetricReading, OwnRule, Target
from workspaces.models import Trace, Workspace
from workspaces.text.masking import mask

_MAX_ITEMS_LISTED = 50


def describe_workspace(workspace: Workspace) -> WorkspaceData:
    return WorkspaceData(
        digest=workspace.digest,
        format=workspace.format,
        format_label=workspace.evidence.format_label,
        files=workspace.snapshot.file_count,
        size=workspace.snapshot.size,
    )


def describe_repository(revision: Revision) -> RepositoryData | None:
    evidence = revision.workspace.evidence
    groups = list_contents(evidence)
    if not groups:
        return None
    choice = write_ups.choice_in_force(revision)
    return RepositoryData(
        write_up=evidence.write_up or None,
        write_up_chosen_by=str(choice.author) if choice else None,
        guesses=[RemarkData(text=mask(guess.text), at=guess.at) for guess in evidence.guesses],
        contents=[_describe_group(group) for group in groups],
    )


def _describe_group(group: ContentGroup) -> ContentGroupData:
    first = [mask(item.text) for item in group.items[:_MAX_ITEMS_LISTED]]
    return ContentGroupData(key=group.key, label=group.label, count=len(group.items), first=first)


def describe_completion(completion: Completion) -> CompletionData:
    return CompletionData(
        recorded=completion.recorded,
        recorded_at=completion.recorded_at,
        recorded_errors=list(completion.recorded_errors),
        result=completion.result.value,
        conditions=[_describe_condition(condition) for condition in completion.conditions],
        absent=list(completion.absent),
    )


def _describe_condition(condition: Condition) -> ConditionData:
    return ConditionData(
        code=condition.code,
        group=condition.group,
        label=condition.label,
        result=condition.result.value,
        remarks=[RemarkData(text=remark.text, at=remark.at) for remark in condition.remarks],
    )


def describe_target(
    workspace: Workspace, target: Target, addition: AddedTarget | None, chain: Chain | None
) -> TargetData:
    run_counts = Counter[str](run.standing for run in workspace.evidence.runs if target.id in run.targets)
    return TargetData(
        id=target.id,
        title=target.title,
        path=target.path,
        recorded=mask(target.recorded.text) if target.recorded else None,
        recorded_is_quotation=target.recorded_is_quotation,
        evidence=chains.describe_evidence(target, chain, workspace.evidence),
        seed=next((fact.value for fact in target.facts if fact.label == "Seed"), None),
        runs=dict(run_counts),
        own_rule=_describe_own_rule(target.own_rule) if target.own_rule else None,
        figures=figures.list_figures(workspace.tree, workspace.evidence, target),
        excerpts=list(target.excerpts) or UNSET,
        added_by=str(addition.author) if addition else UNSET,
        quotation=addition.quotation if addition else UNSET,
    )


def _describe_own_rule(rule: OwnRule) -> OwnRuleData:
    clauses = [_describe_clause(clause) for clause in rule.clauses]
    return OwnRuleData(text=rule.text, result=rule.result.value, clauses=clauses, at=rule.at)


def _describe_clause(clause: Clause) -> ClauseData:
    return ClauseData(
        text=clause.text,
        result=clause.result.value,
        why=clause.why,
        readings=[_describe_reading(reading) for reading in clause.readings],
        summary=clause.summary,
        share_used=clause.share_used,
    )


def _describe_reading(reading: MetricReading) -> MetricReadingData:
    metric = MetricData(key=reading.metric.key, value=reading.metric.value, at=reading.metric.at)
    return MetricReadingData(metric=metric, result=reading.result.value)


def describe_citations(stored_citations: list[dict[str, str]]) -> list[CitationData]:
    """Describe the `citations` of a verdict or a grade."""
    return [CitationData(at=citation["at"], text=citation["text"]) for citation in stored_citations]


def describe_traces(revision: Revision, revision_traces: list[Trace]) -> TraceData:
    account = traces.add_up_traces(revision, revision_traces)
    elsewhere = revision.workspace.evidence.traces_elsewhere
    return TraceData(
        presence=account.presence,
        runs=account.runs,
        unreadable=account.unreadable,
        models=list(account.models),
        seconds=account.seconds,
        tokens=account.tokens,
        tokens_uncertain=account.tokens_uncertain,
        cost_usd=account.cost_usd,
        tool_calls=account.tool_calls,
        failed_commands=account.failed_commands,
        failed_background_jobs=account.failed_background_jobs,
        partial=list(account.partial),
        unread=list(account.unread) or UNSET,
        interventions=account.interventions or UNSET,
        held_in=mask(elsewhere.text) if elsewhere else None,
    )


def describe_attachments(submission: Submission) -> list[AttachmentData]:
    """Describe the traces that were added to a submission later, the oldest first."""
    attachments = submission.attachments.select_related("author", "snapshot").order_by("pk")
    return [_describe_attachment(attachment) for attachment in attachments]


def _describe_attachment(attachment: Attachment) -> AttachmentData:
    tree = attachment.snapshot.tree
    any_path = next(iter(tree))  # they all begin with "@attached/ID/"
    return AttachmentData(
        name=attachment.name,
        by=str(attachment.author),
        at=format_moment(attachment.created_at),
        files={path: blob.sha256 for path, blob in tree.files.items()},
        folder="/".join(any_path.split("/")[:2]),
        digest=attachment.snapshot.digest,
    )
