"""Check one workspace for `reproof check` or `reproof submit`, and describe it as `--json` promises."""

import math
import posixpath
from collections.abc import Sequence
from dataclasses import asdict, replace
from decimal import Decimal

from reproof.cli.check_papers import PaperChooser
from reproof.cli.check_rows import (
    AnchorOutcomeRow,
    ClauseRow,
    CompletionRow,
    ConditionRow,
    ContentGroupRow,
    FindingRow,
    NumberRow,
    OfficialClaimRow,
    OriginRow,
    OwnRuleRow,
    PageRow,
    RemarkRow,
    RunRow,
    TargetRow,
    TraceRow,
    WorkspaceRow,
)
from reviews.papers.anchors_file import AnchorRow
from reviews.papers.claims_file import PaperClaims
from reviews.scoring import anchors
from workspaces import checks
from workspaces.checks.numbers import TracedNumber, tracing_of
from workspaces.evidence.contents import ContentGroup, list_contents
from workspaces.evidence.metrics import MetricIndex
from workspaces.evidence.model import Clause, Condition, Finding, OwnRule, Page, Remark, Run, Target
from workspaces.readers.discovery import FoundWorkspace
from workspaces.text import numbers
from workspaces.text.masking import mask
from workspaces.traces import accounts
from workspaces.traces.discovery import find_traces
from workspaces.traces.events import TraceSummary
from workspaces.traces.sources import TraceSource


def describe_workspace(
    workspace: FoundWorkspace,
    claim_lists: Sequence[PaperClaims],
    anchor_rows: Sequence[AnchorRow],
    paper_id: str,
    context: checks.CheckContext,
) -> WorkspaceRow:
    """Read and check a workspace against its paper's claims and anchors, and return all that was found.

    `paper_id` is what `--paper` gave. Without it, the workspace's own files say which paper it is about.
    """
    return _WorkspaceDescriber(workspace).describe(claim_lists, anchor_rows, paper_id, context)


def has_failure(row: WorkspaceRow) -> bool:
    """Say whether the completion gate, an own rule or an anchor failed, which is what `--strict` asks."""
    return (
        row["completion"]["result"] == "fail"
        or count_broken_rules(row) > 0
        or any(anchor["result"] in ("outside", "invalid") for anchor in row["anchors"])
    )


def has_finding_as_grave_as(row: WorkspaceRow, severity: str) -> bool:
    """Say whether a finding has this severity or a graver one, which is what `--fail-on` asks."""
    return any(finding["severity"] in (severity, "problem") for finding in row["findings"])


def count_broken_rules(row: WorkspaceRow) -> int:
    """Count the targets that fail their own rule."""
    own_rules = [target["own_rule"] for target in row["targets"]]
    return sum(1 for rule in own_rules if rule and rule["result"] == "fail")


class _WorkspaceDescriber:
    """Turns one workspace into rows, and gathers the findings that come up on the way."""

    def __init__(self, workspace: FoundWorkspace) -> None:
        self.workspace = workspace
        self.tree = workspace.tree
        self.evidence = workspace.read()
        self.checked = checks.CheckedWorkspace(self.tree, self.evidence)
        self.findings = list(self.evidence.findings)

    def describe(
        self,
        claim_lists: Sequence[PaperClaims],
        anchor_rows: Sequence[AnchorRow],
        paper_id: str,
        context: checks.CheckContext,
    ) -> WorkspaceRow:
        evidence = self.evidence
        own_paper_ids = self.workspace.paper_ids(evidence)
        chooser = PaperChooser(own_paper_ids, paper_id)
        claims = chooser.choose_claims(claim_lists)
        its_anchors = chooser.choose_anchors(anchor_rows)
        self.findings += chooser.findings
        self.findings += checks.check_workspace(self.checked)
        self.findings += checks.run_context_checks(self.checked, replace(context, claims=claims))
        number_rows = self._trace_numbers()
        trace_sources = find_traces(self.tree)
        trace_rows, origin_rows = self._read_traces(trace_sources)
        metrics = MetricIndex(self.tree, evidence)
        return {
            "format": evidence.format,
            "name": self.workspace.name,
            "title": self.workspace.title(evidence),
            "digest": self.tree.digest,
            "files": len(self.tree),
            "paper_ids": own_paper_ids,
            "domain": self._domain(),
            "space_id": evidence.space_id or None,
            "pages": [self._page_row(page) for page in evidence.pages],
            "targets": [self._target_row(target) for target in evidence.targets],
            "runs": [_run_row(run) for run in evidence.runs],
            "completion": self._completion_row(),
            "hashes": self._hash_counts(),
            "claims": self._claim_rows(claims),
            "anchors": [self._anchor_row(anchor.spec, metrics) for anchor in its_anchors],
            "numbers": number_rows,
            "trace_presence": accounts.trace_presence(evidence, len(trace_sources)),
            "unread_traces": [self._in_upload(path) for path in evidence.unread_traces],
            "traces": trace_rows,
            "origins": origin_rows,
            "findings": [self._finding_row(finding) for finding in checks.sort_by_usefulness(self.findings)],
            "write_up": self._in_upload(evidence.write_up) if evidence.write_up else None,
            "guesses": [self._remark_row(guess) for guess in evidence.guesses],
            "contents": [self._group_row(group) for group in list_contents(evidence)],
        }

    def _trace_numbers(self) -> list[NumberRow]:
        """Look for the source of each number in the write-up. A limit that was met becomes a finding."""
        tracing = tracing_of(self.checked)
        for note in tracing.notes:
            self.findings.append(Finding("check-limit", "info", note, subject="numbers"))
        return [self._number_row(number) for number in tracing.numbers]

    def _read_traces(self, sources: Sequence[TraceSource]) -> tuple[list[TraceRow], list[OriginRow]]:
        """Summarise the traces, and find the origins of the results in them."""
        if not sources:
            return [], []
        from reproof.cli.check_traces import read_traces  # noqa: PLC0415 - the trace readers load slowly

        read = read_traces(self.checked, sources)
        self.findings += read.findings
        origin_rows: list[OriginRow] = [
            {"path": self._in_upload(path), "at": self._in_upload(origin.at), "how": origin.how}
            for path, origins in read.origins.of_files.items()
            for origin in origins
        ]
        return [self._trace_row(source, summary) for source, summary in read.summaries], origin_rows

    def _in_upload(self, locator: str) -> str:
        """Put the workspace's folder before a locator, since an upload may hold several workspaces."""
        folder = self.workspace.folder
        return posixpath.join(folder, locator) if locator else folder

    def _domain(self) -> str | None:
        filing = self.workspace.filing
        return filing.domain if filing and filing.domain else None

    def _hash_counts(self) -> dict[str, int | None]:
        if self.evidence.completion is None:
            return dict.fromkeys(self.evidence.hash_counts, None)
        return dict(self.evidence.hash_counts)

    def _page_row(self, page: Page) -> PageRow:
        return {"path": self._in_upload(page.path), "listed": page.listed, "cells": page.cell_count}

    def _target_row(self, target: Target) -> TargetRow:
        return {
            "id": target.id,
            "title": target.title,
            "path": self._in_upload(target.path),
            "recorded": mask(target.recorded.text) if target.recorded else None,
            "own_rule": self._own_rule_row(target.own_rule) if target.own_rule else None,
            "at": self._in_upload(target.at),
            "excerpts": [self._in_upload(at) for at in target.excerpts],
        }

    def _remark_row(self, remark: Remark) -> RemarkRow:
        return {"text": mask(remark.text), "at": self._in_upload(remark.at) if remark.at else None}

    def _group_row(self, group: ContentGroup) -> ContentGroupRow:
        return {
            "key": group.key,
            "label": group.label,
            "items": [self._remark_row(item) for item in group.items],
        }

    def _own_rule_row(self, rule: OwnRule) -> OwnRuleRow:
        clause_rows = [self._clause_row(clause) for clause in rule.clauses]
        return {"text": rule.text, "result": rule.result, "clauses": clause_rows}

    def _clause_row(self, clause: Clause) -> ClauseRow:
        metrics = [reading.metric for reading in clause.readings]
        return {
            "text": clause.text,
            "result": clause.result,
            "why": clause.why or clause.summary,
            "values": [
                {"key": metric.key, "value": metric.value, "at": self._in_upload(metric.at)}
                for metric in metrics
            ],
        }

    def _completion_row(self) -> CompletionRow:
        completion = self.evidence.completion
        if completion is None:
            return {"recorded": None, "result": "unknown", "conditions": [], "absent": []}
        return {
            "recorded": completion.recorded,
            "result": completion.result,
            "conditions": [_condition_row(condition) for condition in completion.conditions],
            "absent": [self._in_upload(path) for path in completion.absent],
        }

    def _claim_rows(self, claims: Sequence[str]) -> list[OfficialClaimRow]:
        """Pair each official claim with the targets that seem to address it."""
        if not claims:
            return []
        from reviews.cases import alignment  # noqa: PLC0415 - only a check with --claims should wait for it

        index = alignment.TargetWordIndex(self.tree, self.evidence)
        suggestions_by_claim = alignment.suggest_targets(claims, self.evidence, index)
        return [
            {
                "text": claim,
                "pages": [self._in_upload(suggestion.target.path) for suggestion in suggestions],
                "targets": [suggestion.target.id for suggestion in suggestions],
            }
            for claim, suggestions in zip(claims, suggestions_by_claim, strict=True)
        ]

    def _anchor_row(self, spec: anchors.AnchorSpec, metrics: MetricIndex) -> AnchorOutcomeRow:
        measurement = anchors.observe_anchor(spec, metrics)[0]
        return {
            "id": spec.key,
            "value": _json_number(numbers.parse_finite(measurement.value)),
            "discrepancy": _json_number(measurement.discrepancy),
            "headroom": measurement.headroom,
            "result": measurement.outcome,
            "why": measurement.why or measurement.summary,
            "at": self._in_upload(measurement.at) if measurement.at else None,
        }

    def _number_row(self, number: TracedNumber) -> NumberRow:
        source = number.source
        return {
            "text": number.text,
            "at": self._in_upload(number.at),
            "result": number.result,
            "source": self._in_upload(source.at) if source else None,
            "key": mask(source.key) if source else None,
            "others": [self._in_upload(other.at) for other in number.others],
        }

    def _trace_row(self, source: TraceSource, summary: TraceSummary) -> TraceRow:
        return {
            "format": summary.format,
            "path": self._in_upload(source.path),
            "member": source.member or None,
            "models": summary.models,
            "started": summary.started.isoformat() if summary.started else None,
            "seconds": summary.seconds,
            "events": summary.events,
            "tool_calls": summary.tool_calls,
            "commands": summary.commands,
            "failed_commands": summary.failed_commands,
            "background_jobs": summary.background_jobs,
            "failed_background_jobs": summary.failed_background_jobs,
            "cost_usd": summary.cost_usd,
            "tokens": asdict(summary.tokens),
            "tokens_uncertain": summary.tokens_uncertain,
            "bad_lines": summary.bad_lines,
            "interventions": summary.interventions,
            "records": summary.records,
            "left_out": {str(reason): count for reason, count in summary.left_out.items()},
        }

    def _finding_row(self, finding: Finding) -> FindingRow:
        return {
            "code": finding.code,
            "severity": finding.severity,
            "message": mask(finding.message),
            "at": self._in_upload(finding.at),
        }


def _run_row(run: Run) -> RunRow:
    return {"id": run.id, "exit_code": run.exit_code, "standing": run.standing}


def _condition_row(condition: Condition) -> ConditionRow:
    return {
        "code": condition.code,
        "text": condition.label,
        "result": condition.result,
        "why": [remark.text for remark in condition.remarks],
    }


def _json_number(value: Decimal | None) -> float | None:
    """Return the value as a float, or None if it is too large for one: JSON has no infinity."""
    if value is None:
        return None
    as_float = float(value)
    return as_float if math.isfinite(as_float) else None
