"""What `reproof check` prints for a person."""

from collections import Counter
from typing import NamedTuple

from reproof.cli.check_rows import (
    AnchorOutcomeRow,
    ConditionRow,
    FindingRow,
    NumberRow,
    OfficialClaimRow,
    RunRow,
    TargetRow,
    TraceRow,
    WorkspaceRow,
)
from reproof.cli.terminal import say
from workspaces.checks.numbers.results import TRACING_LABELS
from workspaces.evidence.outcomes import OUTCOME_WORDS
from workspaces.text.strings import format_count, format_times, one_line
from workspaces.traces.unread import ADVICE


class _OutcomeMark(NamedTuple):
    sign: str
    colour: str


_MET = _OutcomeMark("✓", "green")
_MISSED = _OutcomeMark("✕", "red")
_UNSURE = _OutcomeMark("?", "yellow")
_OUTCOME_MARKS = {"pass": _MET, "within": _MET, "fail": _MISSED, "outside": _MISSED}
_RECORDED_GATE_WORDS = {True: "pass", False: "fail", None: "nothing"}
_TRACE_PRESENCE_WORDS = {
    "none": "none",
    "included": "included",
    "unread": "not read",
    "missing": "listed but missing",
    "elsewhere": "held elsewhere",
}
_MAX_QUOTED_LENGTH = 100
_MAX_ITEMS_SHOWN = 3


def show_workspace(row: WorkspaceRow) -> None:
    """Print all that was found in a workspace, section by section."""
    say(row["title"], bold=True)
    say(f"{row['format']} in {row['name']}, {format_count(row['files'], 'file')}, digest {row['digest']}")
    say(f"Paper: {', '.join(row['paper_ids']) or 'not named in the files'}")
    if row["runs"]:
        _show_runs(row["runs"])
    if row["contents"]:
        _show_repository(row)
    else:
        _show_gate(row)
    if row["trace_presence"] != "none" or not row["contents"]:
        _show_heading(f"What did the agent do? Trace: {_TRACE_PRESENCE_WORDS[row['trace_presence']]}")
    for trace in row["traces"]:
        _show_trace(trace)
    for path in row["unread_traces"]:
        say(f"  {path} looks like a trace, and was not read.")
    if row["unread_traces"]:
        say(f"  {ADVICE}")
    _show_targets(row["targets"])
    if row["claims"]:
        _show_claims(row["claims"])
    if row["anchors"]:
        _show_anchors(row["anchors"])
    if row["numbers"]:
        _show_numbers(row["numbers"])
    if row["findings"]:
        _show_findings(row["findings"])
    say()


def _show_runs(runs: list[RunRow]) -> None:
    standings = Counter(run["standing"] for run in runs)
    counts = [f"{count} {standing}" for standing, count in standings.items()]
    say(", ".join([format_count(len(runs), "run"), *counts]))


def _show_repository(row: WorkspaceRow) -> None:
    """Print what was guessed about an ordinary repository, and the first few things of each kind in it."""
    _show_heading("What was guessed")
    for guess in row["guesses"]:
        say(f"  {guess['text']}")
    _show_heading("What it holds")
    for group in row["contents"]:
        items = group["items"]
        say(f"  {group['label']}: {f'{len(items):,}' if items else 'none found'}")
        for item in items[:_MAX_ITEMS_SHOWN]:
            say(f"    {one_line(item['text'], _MAX_QUOTED_LENGTH)}")
        if len(items) > _MAX_ITEMS_SHOWN:
            say("    …")


def _show_gate(row: WorkspaceRow) -> None:
    gate = row["completion"]
    _show_heading("Did the agent finish? Completion gate")
    if not gate["conditions"]:
        say("  This format has no completion gate and no own rules.")
        return
    recorded = _RECORDED_GATE_WORDS[gate["recorded"]]
    say(f"  Recorded: {recorded}. Checked again: {_describe_outcome(gate['result'])}.")
    hash_counts = [f"{count} {state.replace('_', ' ')}" for state, count in row["hashes"].items()]
    say(f"  Hashes: {', '.join(hash_counts)}")
    for condition in gate["conditions"]:
        if condition["result"] != "pass":
            _show_condition(condition)
    if gate["absent"]:
        say(f"  {format_count(len(gate['absent']), 'absent file')}:")
        for path in gate["absent"]:
            say(f"    {path}")


def _show_condition(condition: ConditionRow) -> None:
    """Print a condition with its first remark, and how many more it has."""
    first_remark, *other_remarks = condition["why"] or [""]
    more = f" (+{len(other_remarks)})" if other_remarks else ""
    _show_outcome(condition["result"], f"{condition['text']}: {first_remark}{more}")


def _show_trace(trace: TraceRow) -> None:
    place = f"  {trace['path']} {trace['member'] or ''}".rstrip()
    say(f"{place} ({trace['format']})")
    say(f"    {_trace_counts(trace)}")
    models = ", ".join(trace["models"]) or "unknown"
    elapsed = "unknown" if trace["seconds"] is None else f"{trace['seconds']:,.0f} s"
    cost = "unknown" if trace["cost_usd"] is None else f"${trace['cost_usd']:,.2f}"
    say(f"    Model: {models}. Elapsed: {elapsed}. Recorded cost: {cost}.")
    say(f"    Tokens: {_token_counts(trace)}")
    if trace["interventions"]:
        say(f"    A person stepped in {format_times(trace['interventions'])}.")
    if left_out := trace["left_out"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        say(f"    Of {format_count(trace['records'], 'record')}, these are not shown: {reasons}.")


def _trace_counts(trace: TraceRow) -> str:
    counts = [format_count(trace["events"], "event"), format_count(trace["tool_calls"], "tool call")]
    if trace["failed_commands"] is None:
        counts.append("failed commands unknown")
    else:
        counts.append(format_count(trace["failed_commands"], "failed command"))
    if trace["background_jobs"]:
        counts.append(format_count(trace["failed_background_jobs"], "failed background job"))
    return ", ".join(counts)


def _token_counts(trace: TraceRow) -> str:
    known_counts = [
        f"{count:,} {kind.replace('_', ' ')}" for kind, count in trace["tokens"].items() if count is not None
    ]
    text = ", ".join(known_counts) or "unknown"
    return f"{text} (uncertain)" if trace["tokens_uncertain"] else text


def _show_targets(targets: list[TargetRow]) -> None:
    _show_heading(format_count(len(targets), "target"))
    for target in targets:
        if target["excerpts"]:
            _show_stated_target(target)
            continue
        recorded = target["recorded"] or "states no result"
        say(f"  {target['id']}: {one_line(recorded, _MAX_QUOTED_LENGTH)}")
        if target["own_rule"] is None:
            continue
        for clause in target["own_rule"]["clauses"]:
            why = f"  → {clause['why']}" if clause["why"] else ""
            _show_outcome(clause["result"], f"{clause['text']}{why}", indent=4)


def _show_stated_target(target: TargetRow) -> None:
    """Print a target that was cut from a write-up: its words, its place and the author's verdict."""
    say(f"  {one_line(target['title'], _MAX_QUOTED_LENGTH)}  {target['at']}")
    if target["recorded"]:
        say(f"    The author: “{one_line(target['recorded'], _MAX_QUOTED_LENGTH)}”")


def _show_claims(claims: list[OfficialClaimRow]) -> None:
    _show_heading("Official claims, and what seems to address them")
    for position, claim in enumerate(claims, 1):
        say(f"  {position}. {one_line(claim['text'], _MAX_QUOTED_LENGTH)}")
        say(f"     → {', '.join(claim['targets']) or 'nothing found'}")


def _show_anchors(anchors: list[AnchorOutcomeRow]) -> None:
    _show_heading("Is the result faithful? Anchors")
    for anchor in anchors:
        _show_outcome(anchor["result"], f"{anchor['id']}: {anchor['why']}")


def _show_numbers(numbers: list[NumberRow]) -> None:
    _show_heading(f"{format_count(len(numbers), 'number')} in the write-up")
    outcomes = Counter(number["result"] for number in numbers)
    counts = [f"{label}: {outcomes[outcome]}" for outcome, label in TRACING_LABELS.items()]
    say(f"  {', '.join(counts)}")


def _show_findings(findings: list[FindingRow]) -> None:
    _show_heading(format_count(len(findings), "finding"))
    for finding in findings:
        say(f"  {finding['severity']} [{finding['code']}] {finding['message']} {finding['at']}".rstrip())


def _show_heading(text: str) -> None:
    say(f"\n{text}", bold=True)


def _show_outcome(outcome: str, text: str, *, indent: int = 2) -> None:
    words = _describe_outcome(outcome)
    say(f"{' ' * indent}{words:<14} {text}".rstrip(), colour=_OUTCOME_MARKS.get(outcome, _UNSURE).colour)


def _describe_outcome(outcome: str) -> str:
    return f"{_OUTCOME_MARKS.get(outcome, _UNSURE).sign} {OUTCOME_WORDS[outcome]}"
