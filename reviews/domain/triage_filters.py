"""The filters, search and orders of the two triage tables. Their names are the parameters of the address."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import or_
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Lower

from reviews.domain import access, holds, triage
from reviews.models import (
    Case,
    Finding,
    Membership,
    Message,
    PaperAlias,
    Reading,
    Revision,
    SubmissionTag,
    Verdict,
)
from workspaces.text import clean

Selections = Mapping[str, tuple[str, Q]]

_MOST_WORDS = 10
_LARGEST_ID = 2**63 - 1
REASONS = {
    "any": ("Flagged for any reason", triage.FLAGGED),
    **{name: (reason.label.capitalize(), reason.selects) for name, reason in triage.REASONS.items()},
    "missed": ("Missed the anchor otherwise", triage.REASONS["missed"].selects),
    "none": ("Nothing flagged", Q(rank=0)),
}
_UNDECIDED = ~Q(seen_state="decided")
PLANNED = {
    "all": ("In the plan", Q(pick__isnull=False)),
    "open": ("In the plan, undecided", Q(pick__isnull=False) & _UNDECIDED),
    "flagged": ("Picked as flagged", Q(pick__why="flagged")),
    "random": ("Drawn at random", Q(pick__why="random")),
    "chosen": ("Chosen by an organizer", Q(pick__why="chosen")),
    "none": ("Not in the plan", Q(pick=None)),
}
PROBLEMS = Finding.objects.filter(revision=OuterRef("pk"), severity="problem", dismissal=None)
TWINS = Finding.objects.filter(revision=OuterRef("pk"), code="near-identical", dismissal=None)


class Select(filters.ChoiceFilter):  # type: ignore[misc]
    """One of several named selections."""

    def __init__(self, selections: Selections, label: str) -> None:
        choices = [(name, words) for name, (words, _) in selections.items()]
        super().__init__(choices=choices, label=label, empty_label=f"{label}: all")
        self.selections = selections

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(self.selections[value][1]) if value else rows


class Id(filters.Filter):  # type: ignore[misc]
    """Set by a link, not by a control."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str = "", **options: Any) -> None:
        super().__init__(field_name, min_value=0, max_value=_LARGEST_ID, widget=forms.HiddenInput, **options)


class Table(filters.FilterSet):  # type: ignore[misc]
    """A value that is not on offer matches nothing, so that no bulk action is wider than it looks."""

    to_submission: str
    then_by = "pk"
    orders: Mapping[str, str]

    q = filters.CharFilter(method="search", label="Search", max_length=300)
    tag = filters.CharFilter(method="tagged", label="Tag", max_length=60, widget=forms.HiddenInput)

    def __init__(self, member: Membership, data: Any, rows: QuerySet[Any]) -> None:
        super().__init__(data, rows)
        self.member = member
        self.filters["submission"] = Id(self.to_submission, label="Submission")
        self.filters["paper"] = Id(f"{self.to_submission}__paper", label="Paper")
        self.filters["participant"] = Id(f"{self.to_submission}__participant", label="Participant")
        self.filters["sort"] = filters.ChoiceFilter(
            choices=list(self.orders.items())[1:],
            empty_label=self.orders[""],
            label="Order",
            method=_unchanged,
        )

    @property
    def rows(self) -> QuerySet[Any]:
        return self.ordered(self.qs, self.form.cleaned_data["sort"]) if self.is_valid() else self.qs.none()

    def ordered(self, rows: QuerySet[Any], order: str) -> QuerySet[Any]:
        by: dict[str, list[Any]] = {
            "participant": [Lower(f"{self.to_submission}__participant__name")],
            "paper": [F(f"{self.to_submission}__paper__public_id").asc(nulls_last=True)],
            "newest": [F(self.to_submission).desc()],
        }
        return rows.order_by(*by.get(order, ()), self.to_submission, self.then_by)

    def search(self, rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        for word in clean(text).split()[:_MOST_WORDS]:
            rows = rows.filter(reduce(or_, self.holding(word)))
        return rows

    def holding(self, word: str) -> Iterable[Q]:
        for field in ("title", "participant__name", "paper__title", "domain"):
            yield Q(**{f"{self.to_submission}__{field}__icontains": word})
        aliases = PaperAlias.objects.filter(challenge=self.member.challenge_id, text__icontains=word)
        yield Q(**{f"{self.to_submission}__paper__in": aliases.values("paper")})

    def tagged(self, rows: QuerySet[Any], name: str, tag: str) -> QuerySet[Any]:
        tags = SubmissionTag.objects.filter(name=tag.casefold())
        return rows.filter(**{f"{self.to_submission}__in": tags.values("submission")})


def _unchanged(rows: QuerySet[Any], name: str, value: str) -> QuerySet[Any]:
    return rows


def _by_verdict(field: str) -> Selections:
    return {value: (label, Q(**{field: value})) for value, label in Verdict.Value.choices}


class CaseTable(Table):
    to_submission, then_by = "revision__submission", "position"
    orders = {
        "": "Most urgent first",
        "paper": "By paper",
        "participant": "By participant",
        "oldest": "Oldest first",
        "newest": "Newest first",
    }

    reason = Select(REASONS, "Reason")
    verdict = Select(_by_verdict("seen_value"), "Decision")
    judge = Select(_by_verdict("seen_judge"), "Model")

    def __init__(self, member: Membership, data: Any) -> None:
        super().__init__(member, data, triage.cases(member))
        states = {
            name: state for name, state in triage.STATES.items() if name != "hidden" or not member.organizes
        }
        self.filters["state"] = Select(states, "State")
        self.filters["mine"] = Select(mine(member), "Work")
        if member.organizes:  # why a case was picked may give away the model's opinion
            self.filters["plan"] = Select(PLANNED, "Plan")
            self.filters["held_by"] = Id(label="Held by", method=_held_by)
            self.filters["judged_by"] = Id("readings__user", label="Judged by")

    def ordered(self, rows: QuerySet[Any], order: str) -> QuerySet[Any]:
        return super().ordered(rows, order) if order else triage.most_urgent_first(rows)

    def holding(self, word: str) -> Iterable[Q]:
        return [Q(text__icontains=word), *super().holding(word)]


def _held_by(rows: QuerySet[Case], name: str, user_id: int) -> QuerySet[Case]:
    return rows.filter(pk__in=holds.live().filter(user=user_id).values("case"))


def mine(member: Membership) -> Selections:
    held, read = holds.live().filter(user=member.user_id), Reading.objects.filter(user=member.user_id)
    last = Verdict.objects.filter(
        author=member.user_id,
        case__key=OuterRef("case__key"),
        case__revision__submission=OuterRef("case__revision__submission"),
    ).order_by("-case__revision__number", "-pk")
    overruled = read.filter(stands=True, case__decision__state="decided").exclude(
        case__decision__value=Subquery(last.values("value")[:1])
    )
    answered = Message.objects.filter(answers__author=member.user_id, answers__kind=Message.Kind.QUESTION)
    judged_since = answered.filter(
        case__verdicts__author=member.user_id, case__verdicts__created_at__gt=F("created_at")
    ).values("case")
    return {
        "waiting": ("Waiting for me", Q(pk__in=held.exclude(state="parked").values("case"))),
        "parked": ("Parked by me", Q(pk__in=held.filter(state="parked").values("case"))),
        "answered": ("My question is answered", Q(pk__in=answered.values("case")) & ~Q(pk__in=judged_since)),
        "judged": ("Judged by me", Q(pk__in=read.values("case"))),
        "overruled": ("Where I was overruled", Q(pk__in=overruled.values("case"))),
    }


def submission_selections(member: Membership) -> Selections:
    selections = {
        "missed": ("Missed an anchor", Q(anchor_counts__has_key="outside")),
        "unfinished": ("Gate fails", Q(gate_result="fail")),
        "paper": ("Paper needed", Q(submission__paper=None)),
    }
    if member.reviews:
        undecided = triage.cases(member).filter(
            Q(seen_state="unreviewed") if member.is_blind else ~Q(decision__state="decided")
        )
        selections |= {
            "problem": ("Problem found", Q(Exists(PROBLEMS))),
            "twin": ("Near-identical", Q(Exists(TWINS))),
            "open": (
                "With claims not reviewed" if member.is_blind else "With claims undecided",
                Q(pk__in=undecided.values("revision")),
            ),
        }
    if member.organizes:
        selections["withdrawn"] = ("Withdrawn", Q())  # it chooses the rows to start from
    return selections


class SubmissionTable(Table):
    """Its rows are latest revisions."""

    to_submission = "submission"
    orders = {
        "": "Oldest first",
        "newest": "Newest first",
        "urgent": "Most urgent first",
        "paper": "By paper",
        "participant": "By participant",
    }

    def __init__(self, member: Membership, data: Any) -> None:
        self.shows_withdrawn = member.organizes and data.get("show") == "withdrawn"
        submissions = (
            access.withdrawn_for(member.user) if self.shows_withdrawn else access.submissions_for(member.user)
        )
        latest = Revision.objects.filter(
            submission__in=submissions.filter(challenge=member.challenge_id), is_latest=True
        )
        super().__init__(member, data, latest)
        self.filters["show"] = Select(submission_selections(member), "Show")
        if member.reviews:
            cases = triage.cases(member)
            reasons = {
                name: (label, Q(pk__in=cases.filter(selects).values("revision")))
                for name, (label, selects) in REASONS.items()
                if name != "none"
            }
            self.filters["reason"] = Select(reasons, "Reason")

    def ordered(self, rows: QuerySet[Any], order: str) -> QuerySet[Any]:
        if order != "urgent":
            return super().ordered(rows, order)
        worst = triage.cases(self.member).filter(revision=OuterRef("pk")).order_by("-rank").values("rank")
        return rows.order_by(Subquery(worst[:1]).desc(nulls_last=True), "submission")
