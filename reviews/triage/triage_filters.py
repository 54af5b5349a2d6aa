"""The filters, search and orders of the two triage tables. Their names are the parameters of the address.

A filter's `method` is called with the rows, the filter's name and its value, as django-filter has it.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import django_filters as filters
from django import forms
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Lower
from django.db.models.lookups import In
from django.http import QueryDict

from reviews import access
from reviews.cases import holds
from reviews.models import (
    Case,
    CaseState,
    ListedSubmission,
    Membership,
    PaperAlias,
    Reading,
    Submission,
    SubmissionTag,
)
from reviews.query_planner import LookedUpIn
from reviews.triage import claim_search, filter_choices, triage
from reviews.triage.filter_choices import PLAN_SELECTIONS, REASON_SELECTIONS, STATE_SELECTIONS
from reviews.triage.selections import Selections
from workspaces.text.strings import make_storable

_MAX_SEARCH_WORDS = 10
_MAX_ID = 2**63 - 1


class SelectionFilter(filters.ChoiceFilter):  # type: ignore[misc]
    """A filter that offers several named selections."""

    def __init__(self, selections: Selections, label: str, **options: Any) -> None:
        choices = [(name, selection.label) for name, selection in selections.items()]
        super().__init__(choices=choices, label=label, empty_label=f"{label}: all", **options)
        self.selections = selections

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the selections, which never change. django-filter copies every filter for each request."""
        return copy(self)

    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        return rows.filter(self.selections[value].condition) if value else rows


class IdFilter(filters.Filter):  # type: ignore[misc]
    """A filter by an id. It has no control on the page: a link sets it."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str | None = None, **options: Any) -> None:
        super().__init__(field_name, min_value=0, max_value=_MAX_ID, widget=forms.HiddenInput, **options)


class TriageTable(filters.FilterSet):  # type: ignore[misc]
    """What the two tables share: the search, the filters that links set, and the ordering.

    A value that is not on offer matches nothing, so that no bulk action is wider than it looks.
    """

    orders: Mapping[str, str]  # a label for each value of `sort`; that of "" is the default's
    order_within_submission: tuple[str, ...] = ()

    q = filters.CharFilter(method="filter_by_words", label="Search", max_length=300)
    submission = IdFilter(label="Submission")
    paper = IdFilter(label="Paper")
    participant = IdFilter(label="Participant")
    tag = filters.CharFilter(method="filter_by_tag", label="Tag", max_length=60, widget=forms.HiddenInput)

    def __init__(self, member: Membership, query: QueryDict, rows: QuerySet[Any]) -> None:
        super().__init__(query, rows)
        self.member = member
        # It is a filter only so that it is offered and validated as one. `rows` applies it.
        self.filters["sort"] = filters.ChoiceFilter(
            choices=[(order, label) for order, label in self.orders.items() if order],
            empty_label=self.orders[""],
            label="Order",
            method=_keep_all,
        )

    @property
    def rows(self) -> QuerySet[Any]:
        """The matching rows in the chosen order, or none if any filter is invalid."""
        rows: QuerySet[Any] = self.qs
        if not self.is_valid():
            return rows.none()
        return self.sort_rows(rows, self.form.cleaned_data["sort"])

    def sort_rows(self, rows: QuerySet[Any], order: str) -> QuerySet[Any]:
        """Sort by one of `orders`. Ties, and any order that is not known here, go oldest first."""
        return _sort_by_submission(rows, order, *self.order_within_submission)

    def leading_parts(self, wanted: int) -> Sequence[Q]:
        """Return conditions that each select the first so many `rows`, and are quick to meet by an index.

        A page that lies within one is read from it, so that the other rows need not be sorted. `wanted` is
        how many rows would be enough. The filters must be valid.
        """
        return ()

    def filter_by_words(self, rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        """Keep the rows that match every word of the text."""
        words = make_storable(text).split()[:_MAX_SEARCH_WORDS]
        for position, word in enumerate(sorted(words, key=len, reverse=True)):
            # The longest word is likely the rarest, so it finds the rows, and the others only test them.
            is_among = In if position else LookedUpIn
            places = [is_among(F(column), ids) for column, ids in self.ids_with_word(word).items()]
            rows = rows.filter(Q(*places, _connector=Q.OR))
        return rows

    def ids_with_word(self, word: str) -> dict[str, Any]:
        """Return a subquery for each column by which a row can have a word.

        Its submission has those of its title, domain, participant and paper.
        Each text is searched where it is stored, once, and not for every row that shares it.
        """
        challenge = self.member.challenge
        participants = challenge.participants.filter(name_key__contains=word.casefold())
        papers = challenge.papers.filter(title__icontains=word)
        aliases = PaperAlias.objects.filter(challenge=challenge, key__contains=word.casefold()).order_by()
        listed = ListedSubmission.objects.values("pk")
        # The rows that this is put to are of one challenge, so it need not be asked again for each title.
        by_title = Submission.objects.filter(Q(title__icontains=word) | Q(domain__icontains=word))
        by_participant = listed.filter(participant__in=participants)
        by_paper = listed.filter(paper__in=papers.values("pk").union(aliases.values("paper"), all=True))
        return {"submission": by_title.values("pk").union(by_participant, by_paper, all=True)}

    def filter_by_tag(self, rows: QuerySet[Any], name: str, tag: str) -> QuerySet[Any]:
        tags = SubmissionTag.objects.filter(name=tag.casefold())
        return rows.filter(submission__in=tags.values("submission"))


class CaseTable(TriageTable):
    """The table of the cases that a member may review."""

    orders = {
        "": "Most urgent first",
        "paper": "By paper",
        "participant": "By participant",
        "oldest": "Oldest first",
        "newest": "Newest first",
    }
    order_within_submission = ("position",)

    reason = SelectionFilter(REASON_SELECTIONS, "Reason")
    verdict = SelectionFilter(filter_choices.verdict_selections("seen_value"), "Decision")
    judge = SelectionFilter(filter_choices.verdict_selections("seen_judge"), "Model")

    def __init__(self, member: Membership, query: QueryDict) -> None:
        super().__init__(member, query, triage.triaged_cases(member))
        states = dict(STATE_SELECTIONS)
        if member.organizes:
            del states[CaseState.HIDDEN]
        self.filters["state"] = SelectionFilter(states, "State")
        self.filters["mine"] = filters.ChoiceFilter(
            choices=list(filter_choices.OWN_WORK_LABELS.items()),
            label="Work",
            empty_label="Work: all",
            method=self.filter_by_own_work,
        )
        if member.challenge.shows_reruns or query.get("rerun"):
            self.filters["rerun"] = SelectionFilter(filter_choices.RERUN_SELECTIONS, "Rerun")
        if member.organizes:  # why a case was picked may give away the model's opinion
            self.filters["plan"] = SelectionFilter(PLAN_SELECTIONS, "Plan")
            self.filters["held_by"] = IdFilter(label="Now with", method=_filter_by_holder)
            self.filters["judged_by"] = IdFilter(label="Reviewed by", method=_filter_by_reviewer)

    def sort_rows(self, rows: QuerySet[Any], order: str) -> QuerySet[Any]:
        return super().sort_rows(rows, order) if order else triage.most_urgent_first(rows)

    def leading_parts(self, wanted: int) -> Sequence[Q]:
        order = self.form.cleaned_data["sort"]
        if not order:
            return triage.MOST_URGENT_PARTS
        submissions = _sort_by_submission(access.listed_submissions(self.member), order)
        return [Q(submission__in=submissions.values("pk")[:wanted])]

    def filter_by_own_work(self, rows: QuerySet[Any], name: str, choice: str) -> QuerySet[Any]:
        return rows.filter(filter_choices.select_own_work(self.member, choice))

    def ids_with_word(self, word: str) -> dict[str, Any]:
        """Find the cases that have a word in their own text, too."""
        official = claim_search.entries_containing(word)
        self_declared = Case.objects.active().filter(claim=None, text__icontains=word).order_by()
        return {"entry": official, "pk": self_declared.values("pk")} | super().ids_with_word(word)


class SubmissionTable(TriageTable):
    """The table of the submissions that a member may open."""

    orders = {
        "": "Oldest first",
        "newest": "Newest first",
        "urgent": "Most urgent first",
        "paper": "By paper",
        "participant": "By participant",
    }

    def __init__(self, member: Membership, query: QueryDict) -> None:
        self.shows_withdrawn = member.organizes and query.get("show") == "withdrawn"
        super().__init__(member, query, access.listed_submissions(member, withdrawn=self.shows_withdrawn))
        self.cases = triage.triaged_cases(member)
        self.filters["show"] = SelectionFilter(filter_choices.submission_selections(member), "Show")
        if member.reviews:
            reasons = {name: selection for name, selection in REASON_SELECTIONS.items() if name != "none"}
            self.filters["reason"] = SelectionFilter(reasons, "Reason", method=self.filter_by_reason)

    def filter_by_reason(self, rows: QuerySet[Any], name: str, reason: str) -> QuerySet[Any]:
        """Keep the submissions that have a case with this reason."""
        cases_with_reason = self.cases.filter(REASON_SELECTIONS[reason].condition)
        return rows.filter(LookedUpIn(F("pk"), cases_with_reason.values("submission")))

    def sort_rows(self, rows: QuerySet[Any], order: str) -> QuerySet[Any]:
        """Sort by one of `orders`. A submission is as urgent as its most urgent case."""
        if order != "urgent":
            return super().sort_rows(rows, order)
        ranks = self.cases.filter(submission=OuterRef("pk")).order_by("-rank").values("rank")
        return rows.order_by(Subquery(ranks[:1]).desc(nulls_last=True), "submission")

    def leading_parts(self, wanted: int) -> Sequence[Q]:
        if self.form.cleaned_data["sort"] != "urgent":
            return ()
        return [Q(pk__in=self.cases.filter(ranks).values("submission")) for ranks in triage.TOP_RANKS]


def _sort_by_submission(rows: QuerySet[Any], order: str, *last_keys: str) -> QuerySet[Any]:
    leading_keys: dict[str, list[Any]] = {
        "participant": [Lower("participant__name")],
        "paper": [F("paper__public_id").asc(nulls_last=True)],
        "newest": ["-submission"],
    }
    return rows.order_by(*leading_keys.get(order, ()), "submission", *last_keys)


def _keep_all(rows: QuerySet[Any], name: str, value: str) -> QuerySet[Any]:
    return rows


def _filter_by_holder(rows: triage.TriagedCases, name: str, user_id: int) -> triage.TriagedCases:
    return rows.filter(pk__in=holds.current_holds().filter(user=user_id).values("case"))


def _filter_by_reviewer(rows: triage.TriagedCases, name: str, user_id: int) -> triage.TriagedCases:
    return rows.filter(pk__in=Reading.objects.filter(user=user_id).values("case"))
