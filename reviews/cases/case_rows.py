"""Derive a revision's cases from its paper's claims, and their signals from the evidence and people's links.

Only `refreshing` calls this.
"""

import hashlib
from collections import Counter
from dataclasses import asdict

from reviews.cases import alignment, decisions, findings, observations, opinions, signals, traces
from reviews.cases.extra_targets import on_revisions_up_to
from reviews.models import (
    Assignment,
    Case,
    ClaimEntry,
    LinkChoice,
    MadeClaim,
    Observation,
    Pick,
    Revision,
    SetAside,
    Verdict,
)
from workspaces.evidence.model import Target

_MAX_KEY_BYTES = 1100  # it fits the column, and PostgreSQL's index, which takes about 2,700
_SHORTENED_KEY_LENGTH = 200
_PAPER_AND_GATE_FIELDS = ["claim_list", "gate_recorded", "gate_result", "checked"]
_SIGNAL_FIELDS = [
    "link",
    "target_ids",
    "anchor_keys",
    "recorded",
    "rule_result",
    "anchor_outcome",
    "says_falsified",
    "has_problem",
    "opinion",
    "judge_verdict",
]


def take_paper_and_gate(revision: Revision) -> None:
    """Copy the paper's present claim list and the workspace's completion gate to the revision."""
    _set_paper_and_gate(revision)
    revision.save(update_fields=_PAPER_AND_GATE_FIELDS)


def _set_paper_and_gate(revision: Revision) -> None:
    paper = revision.submission.paper
    completion = revision.workspace.evidence.completion
    revision.claim_list = paper.claim_list if paper else None
    revision.gate_recorded = completion.recorded if completion else None
    revision.gate_result = completion.result.value if completion else ""
    revision.checked = False  # until the checks have seen it with these claims


def make_first_cases(revision: Revision, words: alignment.TargetWordIndex) -> None:
    """Save all that a new submission's cases rest on, and then the cases with their signals.

    It has no attached traces, chosen links or findings yet.
    """
    _set_paper_and_gate(revision)
    own_traces = list(revision.workspace.snapshot.traces.order_by("position"))
    revision.trace_account = asdict(traces.add_up_traces(revision, own_traces))
    observed = observations.make_first_observations(revision)
    revision.anchor_counts = _count_outcomes(observed)
    revision.save(update_fields=[*_PAPER_AND_GATE_FIELDS, "trace_account", "anchor_counts"])
    cases = _wanted_cases(revision, words)
    signals.set_signals(revision, cases, {}, observed)
    opinions.set_case_opinions(revision, cases)
    Case.objects.bulk_create(cases)


def match_cases_to_claims(revision: Revision, words: alignment.TargetWordIndex | None) -> None:
    """Give the revision a case for each official claim or, with none, each target and made claim.

    Any other case that it has is retired.
    """
    wanted = _wanted_cases(revision, words)
    revision.cases.exclude(key__in=[case.key for case in wanted]).update(retired=True, set_aside=None)
    Case.objects.bulk_create(
        wanted,
        update_conflicts=True,
        unique_fields=["revision", "key"],
        update_fields=["position", "text", "retired", "suggestions", "made_claim", "set_aside"],
    )
    if revision.number > 1 and revision.is_latest:
        _move_picks_and_holds(revision)


def update_links_and_signals(revision: Revision) -> list[Case]:
    """Work out and save each case's targets, what they record, its anchors, problems and opinion."""
    cases = list(revision.cases.all())
    observed = observations.observations_of_revision(revision)
    signals.set_signals(revision, cases, _latest_link_choices(revision), observed)
    opinions.set_case_opinions(revision, cases)
    findings.mark_problems(revision, cases)
    # They all exist. This is many times as fast as bulk_update.
    Case.objects.bulk_create(cases, update_conflicts=True, unique_fields=["pk"], update_fields=_SIGNAL_FIELDS)
    revision.anchor_counts = _count_outcomes(observed)
    revision.save(update_fields=["anchor_counts"])
    return cases


def _count_outcomes(observed: list[Observation]) -> dict[str, int]:
    return dict(Counter(observation.outcome for observation in observed))


def _wanted_cases(revision: Revision, words: alignment.TargetWordIndex | None) -> list[Case]:
    entries = signals.claim_entries(revision)
    return _cases_for_claims(revision, entries, words) if entries else _self_declared_cases(revision)


def _self_declared_cases(revision: Revision) -> list[Case]:
    """Return a case for each target, then for each made claim. One that is set aside is retired."""
    targets = [*revision.workspace.evidence.targets, *_judged_former_targets(revision)]
    cases = [_case_for_target(revision, target) for target in targets] + _cases_for_made_claims(revision)
    set_asides = SetAside.objects.filter(on_revisions_up_to(revision)).order_by("pk")
    last_words = {set_aside.key: set_aside for set_aside in set_asides}
    for position, case in enumerate(cases, 1):
        case.position = position
        last_word = last_words.get(case.key)
        if last_word and last_word.reason:
            case.set_aside = last_word
            case.retired = True
    return cases


def _case_key_of(revision: Revision, target: Target) -> str:
    """Return the key of a target's case. A long one ends in a digest, unless it is stored whole already."""
    key = f"target:{target.id}"
    if len(key.encode()) <= _MAX_KEY_BYTES:
        return key
    if Case.objects.filter(revision__submission=revision.submission_id, key=key).exists():
        return key
    return f"{key[:_SHORTENED_KEY_LENGTH]}…{hashlib.sha256(key.encode()).hexdigest()}"


def _case_for_target(revision: Revision, target: Target) -> Case:
    suggestions = [{"id": target.id, "why": ""}]
    return Case(
        revision=revision, key=_case_key_of(revision, target), text=target.title, suggestions=suggestions
    )


def _judged_former_targets(revision: Revision) -> list[Target]:
    """Return what is no longer among the reader's targets, but is still there and has a case with a verdict.

    So neither another write-up nor a better reader takes a verdict's case away.
    """
    target_ids = {target.id for target in revision.workspace.evidence.targets}
    others = [target for target in revision.linkable.values() if target.id not in target_ids]
    if not others:
        return []
    verdicts = Verdict.objects.filter(decisions.on_cases_up_to(revision))
    judged_keys = set(verdicts.values_list("case__key", flat=True))
    return [target for target in others if _case_key_of(revision, target) in judged_keys]


def _cases_for_made_claims(revision: Revision) -> list[Case]:
    """Return a case for each claim that a reviewer made. It has no target where its lines are gone."""
    wordings = MadeClaim.objects.filter(on_revisions_up_to(revision)).select_related("source").order_by("pk")
    last_wordings = {made.key: made for made in wordings}
    linkable = revision.linkable
    cases = []
    for made in last_wordings.values():
        target_id = made.source.target_id
        suggestions = [{"id": target_id, "why": ""}] if target_id in linkable else []
        cases.append(
            Case(revision=revision, key=made.key, text=made.text, made_claim=made, suggestions=suggestions)
        )
    return cases


def _cases_for_claims(
    revision: Revision, entries: list[ClaimEntry], words: alignment.TargetWordIndex | None
) -> list[Case]:
    workspace = revision.workspace
    words = words or alignment.TargetWordIndex(workspace.tree, workspace.evidence)
    suggested = alignment.suggest_targets([entry.text for entry in entries], workspace.evidence, words)
    return [
        Case(
            revision=revision,
            key=f"claim:{entry.claim_id}",
            claim_id=entry.claim_id,
            position=entry.position,
            text=entry.text,
            drafted_by=entry.claim.drafted_by,
            suggestions=[{"id": suggestion.target.id, "why": suggestion.why} for suggestion in suggestions],
        )
        for entry, suggestions in zip(entries, suggested, strict=True)
    ]


def _move_picks_and_holds(revision: Revision) -> None:
    """Move what was picked or assigned in earlier revisions to the same claims of this one."""
    case_ids = dict(revision.cases.values_list("key", "pk"))
    for model in (Pick, Assignment):
        earlier = model.objects.filter(decisions.on_cases_up_to(revision), case__key__in=case_ids)
        for pk, key in earlier.exclude(case__revision=revision).values_list("pk", "case__key"):
            model.objects.filter(pk=pk).update(case=case_ids[key])


def _latest_link_choices(revision: Revision) -> dict[tuple[str, str], LinkChoice]:
    """Return the last choice made so far for each case key and wording of its claim."""
    choices = LinkChoice.objects.filter(decisions.on_cases_up_to(revision)).select_related("case")
    oldest_first = choices.order_by("case__revision__number", "pk")
    return {(choice.case.key, choice.claim_text): choice for choice in oldest_first}
