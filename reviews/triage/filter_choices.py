"""What each filter of the triage tables offers. The dashboard and "Waiting for you" count the same rows."""

from django.db.models import Exists, F, OuterRef, Q, Subquery

from reviews import blind
from reviews.cases import holds, unreleased
from reviews.cases.claim_keys import present_case_id
from reviews.models import Assignment, CaseState, Finding, Membership, Message, Pick, Reading, Rerun, Verdict
from reviews.reruns.visibility import has_rerun_in, last_rerun_had
from reviews.scoring.reasons import REASONS
from reviews.triage import triage
from reviews.triage.selections import Selection, Selections


def _state_selection(state: CaseState) -> Selection:
    # The stored column has an index, so it is used where it cannot differ from what the member is shown.
    column = "state" if state in blind.STATES_SHOWN_TO_ALL else "seen_state"
    return Selection(state.label, state.selects(column))


def _picked_because(why: Pick.Why) -> Q:
    return Q(pk__in=Pick.objects.filter(why=why).values("case"))


_FILTERED_STATES = (
    CaseState.UNREVIEWED,
    CaseState.HIDDEN,
    CaseState.AWAITING,
    CaseState.DISPUTED,
    CaseState.STALE,
    CaseState.PENDING,
    CaseState.RELEASED,
)
STATE_SELECTIONS: Selections = {state.value: _state_selection(state) for state in _FILTERED_STATES}

REASON_SELECTIONS: Selections = {
    "any": Selection("Flagged for any reason", triage.IS_FLAGGED),
    **{
        name: Selection(reason.label.capitalize(), triage.has_reason(name))
        for name, reason in REASONS.items()
    },
    # This only changes a label, to tell it from "passed its own rule but missed the anchor" above it.
    "missed": Selection("Missed the anchor otherwise", triage.has_reason("missed")),
    "none": Selection("Nothing flagged", Q(rank=0)),
}

_IS_PICKED = Q(pk__in=Pick.objects.values("case"))
IS_UNDECIDED = ~Q(state=CaseState.DECIDED)
PLAN_SELECTIONS: Selections = {
    "all": Selection("In the plan", _IS_PICKED),
    "open": Selection("In the plan, undecided", _IS_PICKED & IS_UNDECIDED),
    "flagged": Selection("Picked as flagged", _picked_because(Pick.Why.FLAGGED)),
    "random": Selection("Drawn at random", _picked_because(Pick.Why.RANDOM)),
    "chosen": Selection("Chosen by an organizer", _picked_because(Pick.Why.CHOSEN)),
    "none": Selection("Not in the plan", ~_IS_PICKED),
}

_UNFINISHED_STATES = (Rerun.State.QUEUED, Rerun.State.RUNNING)
RERUN_SELECTIONS: Selections = {
    **{
        outcome.value: Selection(f"Rerun: {outcome.label.lower()}", last_rerun_had(outcome))
        for outcome in Rerun.Outcome
    },
    "waiting": Selection("Rerun: queued or running", has_rerun_in(*_UNFINISHED_STATES)),
    "none": Selection("Not rerun", ~has_rerun_in(*_UNFINISHED_STATES, Rerun.State.FINISHED)),
}

# The findings that mark a submission, in its row and in the filters.
OPEN_PROBLEMS = Finding.objects.filter(severity="problem", dismissal=None)
OPEN_WARNINGS = Finding.objects.filter(severity="warning", dismissal=None)
OPEN_LIKENESSES = Finding.objects.filter(other__isnull=False, dismissal=None)


def verdict_selections(column: str) -> Selections:
    """Return a selection for each verdict that this column can hold."""
    return {value: Selection(label, Q((column, value))) for value, label in Verdict.Value.choices}


OWN_WORK_LABELS = {
    "waiting": "Waiting for me",
    "parked": "Parked by me",
    "answered": "My question is answered",
    "judged": "Reviewed by me",
    "overruled": "Where I was overruled",
}


def select_own_work(member: Membership, name: str) -> Q:
    """Select the cases that a member holds, asked about or judged. `name` is a key of `OWN_WORK_LABELS`."""
    match name:
        case "answered":
            return _answered_and_not_judged_since(member)
        case "judged":
            return Q(pk__in=Reading.objects.filter(user=member.user_id).values("case"))
        case "overruled":
            return _decided_against(member)
    is_parked = Q(state=Assignment.State.PARKED)
    held = holds.current_holds().filter(is_parked if name == "parked" else ~is_parked, user=member.user_id)
    return Q(pk__in=held.values("case"))


def _answered_and_not_judged_since(member: Membership) -> Q:
    answers = Message.objects.filter(answers__author=member.user_id, answers__kind=Message.Kind.QUESTION)
    judged_since = Verdict.objects.filter(
        author=member.user_id,
        created_at__gt=OuterRef("created_at"),
        case__key=OuterRef("case__key"),
        case__revision__submission=OuterRef("case__revision__submission"),
    )
    return Q(pk__in=answers.filter(~Exists(judged_since)).order_by().values_list(present_case_id()))


def _decided_against(member: Membership) -> Q:
    """Select the decided cases on which the member's verdict still counts, but has another value."""
    own_verdicts = Verdict.objects.filter(
        author=member.user_id,
        case__key=OuterRef("case__key"),
        case__revision__submission=OuterRef("case__revision__submission"),
    )
    last_value = Subquery(own_verdicts.order_by("-case__revision__number", "-pk").values("value")[:1])
    counting = Reading.objects.filter(user=member.user_id, stands=True)
    decided = counting.filter(case__decision__state=CaseState.DECIDED)
    return Q(pk__in=decided.exclude(case__decision__value=last_value).values("case"))


def cases_done_column(member: Membership) -> str:
    """Return the column of `ListedSubmission` that tells this member how far its review is.

    That a case is decided may tell a blind reviewer too much, so they learn only that it was reviewed.
    """
    return "cases_reviewed" if blind.is_strictly_blind(member) else "cases_decided"


def submission_selections(member: Membership) -> Selections:
    """Return the selections of listed submissions that are offered to a member."""
    selections = {
        "missed": Selection("Missed an anchor", unreleased.missed_an_anchor(member)),
        "unfinished": Selection("Completion gate fails", Q(gate_fails=True)),
        "paper": Selection("With no paper", Q(paper=None)),
    }
    if member.reviews:
        open_label = (
            "With claims not reviewed" if blind.is_strictly_blind(member) else "With claims undecided"
        )
        has_cases_to_do = Q(cases__gt=F(cases_done_column(member))) & ~Q(pk__in=member.withheld)
        selections |= {
            "problem": Selection("Problem found", Q(revision__in=OPEN_PROBLEMS.values("revision"))),
            "twin": Selection("Near-identical", Q(revision__in=OPEN_LIKENESSES.values("revision"))),
            "open": Selection(open_label, has_cases_to_do),
        }
    if member.organizes:
        # It needs no condition: `SubmissionTable` then starts from the withdrawn rows.
        selections["withdrawn"] = Selection("Withdrawn", Q())
    return selections
