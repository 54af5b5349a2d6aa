"""The lists of checks, and running them so that none can stop the others."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from workspaces import outages
from workspaces.checks.agreement import (
    arithmetic,
    exceptions,
    number_differs,
    rankings,
    significance,
    table_unsourced,
)
from workspaces.checks.base import CheckContext, CheckedWorkspace
from workspaces.checks.data import split_overlap
from workspaces.checks.figures import figure_reused
from workspaces.checks.needs import hollow_files, inputs, machine_paths, modules, named_files
from workspaces.checks.paper import paper_differs, single_run, smaller_scale
from workspaces.checks.records import (
    artifact_differs,
    empty_paper_trace,
    failed_runs,
    hash_changed,
    ledger_mismatch,
    report_comment_only,
    rerun,
    rule_broken,
    target_removed,
    typed_run,
)
from workspaces.checks.results import degenerate, flags, identical, no_results, notebook_state
from workspaces.checks.revisions import result_dropped, run_dropped, target_dropped, tolerance_loosened
from workspaces.checks.scripts import (
    chosen_on_test,
    constant_pass,
    criterion_left_out,
    not_computed,
    random_input,
    script_unread,
    seeds,
    self_comparison,
    setting_unused,
    typed_result,
)
from workspaces.checks.write_up import (
    claim_pages,
    fewer_claims,
    hidden_text,
    other_paper,
    path_absent,
    stated_hash,
    template_text,
)
from workspaces.evidence.model import Evidence, Finding, Remark
from workspaces.files.trees import FileTree
from workspaces.readers.base import MAX_FINDINGS_PER_CODE
from workspaces.text.strings import one_line

MAX_MESSAGE_LENGTH = 600

# A name completes the words "The check for …" when a check fails or leaves something out.
WORKSPACE_CHECKS: dict[str, Callable[[CheckedWorkspace], Iterable[Finding]]] = {
    "broken rules": rule_broken.check,
    "changed files": hash_changed.check,
    "ledger hashes": ledger_mismatch.check,
    "removed targets": target_removed.check,
    "report coverage": report_comment_only.check,
    "empty paper traces": empty_paper_trace.check,
    "reused figures": figure_reused.check,
    "reruns": rerun.check,
    "typed runs": typed_run.check,
    "constant passes": constant_pass.check,
    "typed results": typed_result.check,
    "circular comparisons": self_comparison.check,
    "tests left out of a pass": criterion_left_out.check,
    "unused settings": setting_unused.check,
    "choices on test data": chosen_on_test.check,
    "missing seeds": seeds.check_unseeded,
    "single seeds": seeds.check_one_seed,
    "measures that no code computes": not_computed.check,
    "random inputs": random_input.check,
    "unread scripts": script_unread.check,
    "claims with several pages": claim_pages.check,
    "template text": template_text.check,
    "hidden text": hidden_text.check,
    "overlapping splits": split_overlap.check,
    "stated hashes": stated_hash.check,
    "absent paths": path_absent.check,
    "numbers that differ": number_differs.check,
    "tables without a source": table_unsourced.check,
    "significance": significance.check,
    "arithmetic": arithmetic.check,
    "exceptions to a rule": exceptions.check,
    "rankings": rankings.check,
    "values far from the paper's": paper_differs.check,
    "single runs": single_run.check,
    "smaller scale": smaller_scale.check,
    "flags in results": flags.check,
    "identical results": identical.check,
    "zero spreads and NaN": degenerate.check,
    "the state of notebooks": notebook_state.check,
    "absent results": no_results.check,
    "files credited to runs": artifact_differs.check,
    "failed runs": failed_runs.check,
    "other papers": other_paper.check,
    "absent scripts and results": named_files.check,
    "absent modules": modules.check,
    "absent inputs": inputs.check,
    "paths of the author's machine": machine_paths.check,
    "empty results": hollow_files.check,
}
CONTEXT_CHECKS: dict[str, Callable[[CheckedWorkspace, CheckContext], Iterable[Finding]]] = {
    "omitted claims": fewer_claims.check,
    "figures of the paper": figure_reused.check_against_paper,
    "loosened tolerances": tolerance_loosened.check,
    "dropped targets": target_dropped.check,
    "dropped results": result_dropped.check,
    "dropped runs": run_dropped.check,
}
NO_CONTEXT = CheckContext()

logger = logging.getLogger(__name__)


def run_checks(tree: FileTree, evidence: Evidence, context: CheckContext = NO_CONTEXT) -> tuple[Finding, ...]:
    """Run the workspace checks and then the context checks.

    The readers' own findings are not among the results: they stay in `evidence.findings`.
    """
    workspace = CheckedWorkspace(tree, evidence)
    return check_workspace(workspace) + run_context_checks(workspace, context)


def check_workspace(workspace: CheckedWorkspace) -> tuple[Finding, ...]:
    """Run the checks that depend on the files alone, whose findings hold as long as the digest does."""
    findings = []
    for name, check in WORKSPACE_CHECKS.items():
        findings += _run_check(name, partial(check, workspace), workspace)
    return tuple(findings)


def run_context_checks(workspace: CheckedWorkspace, context: CheckContext) -> tuple[Finding, ...]:
    """Run the checks that need the official claims, the paper or the previous revision."""
    findings = []
    for name, check in CONTEXT_CHECKS.items():
        findings += _run_check(name, partial(check, workspace, context), workspace)
    return tuple(findings)


def _run_check(
    name: str, check: Callable[[], Iterable[Finding]], workspace: CheckedWorkspace
) -> list[Finding]:
    """Return what one check found, followed by a notice if it failed or left something out.

    What it found before it failed or reached a limit is kept. Of findings that share a key, the first is.
    """
    findings: dict[tuple[str, str, str], Finding] = {}
    notices = []
    workspace.skipped.clear()
    try:
        for finding in check():
            if len(findings) >= MAX_FINDINGS_PER_CODE:
                workspace.note_skipped(f"It stopped after {MAX_FINDINGS_PER_CODE} findings.")
                break
            message = one_line(finding.message, MAX_MESSAGE_LENGTH)
            findings.setdefault(finding.key, replace(finding, message=message))
    except Exception as error:
        if outages.describe_outage(error):  # no fault of these files, so it must not be kept as their result
            raise
        logger.exception("The check for %s failed", name)
        notices.append(_failure_notice(name, error))
    if workspace.skipped:
        notices.append(_skipped_notice(name, workspace.skipped))
    return [*findings.values(), *notices]


def _failure_notice(check_name: str, error: Exception) -> Finding:
    error_name = type(error).__name__
    message = f"The check for {check_name} could not finish ({error_name}), so it may miss something."
    return Finding("check-failed", "warning", message, subject=check_name)


def _skipped_notice(check_name: str, skipped: list[Remark]) -> Finding:
    """Return a finding that names the first thing that a check left out, and counts the others."""
    first, *others = dict.fromkeys(skipped)
    message = f"The check for {check_name} left something out. {one_line(first.text)}"
    if others:
        message += f" And {len(others):,} more."
    return Finding("check-limit", "info", message, first.at, subject=check_name)
