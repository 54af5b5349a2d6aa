"""What one reviewer sees of a case's verdicts, and what their form holds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from reviews import blind
from reviews.cases import decisions, observations
from reviews.compiled_queries import compiled_query
from reviews.desk.frame import Desk
from reviews.errors import ActionError
from reviews.leads import shown
from reviews.leads.shown import ShownLead
from reviews.models import Assignment, Case, CaseState, Lead, Membership, Tag, Verdict
from reviews.reviewing import verdicts, work
from reviews.reviewing.need import Need, need_for
from reviews.reviewing.verdicts import Judgement, SeenOnPage
from reviews.scoring.reasons import reasons_in_rank
from reviews.triage import triage


@dataclass(frozen=True)
class RefusedVerdict:
    """What a reviewer sent, and why it was not saved."""

    judgement: Judgement
    seen: SeenOnPage
    error: ActionError
    page_fingerprint: str  # of the case on their screen. A draft may have been written on an earlier one


@dataclass(frozen=True)
class VerdictHistoryRow:
    verdict: Verdict
    is_latest: bool  # of its author's
    changes: list[str]  # to the case since it was given, which make it stale


class CaseReview:
    """One reviewer's view of a case's verdicts. After a refusal, their form keeps all that was typed."""

    definitions = [
        (Verdict.Value.VERIFIED, "Real evidence at full scale supports the claim."),
        (Verdict.Value.FALSIFIED, "Real evidence at full scale contradicts the claim."),
        (Verdict.Value.TOY, "It was tested only in a reduced setting, whichever way that came out."),
        (Verdict.Value.INCONCLUSIVE, "It was not tried, or crashed, or the evidence is absent or too thin."),
    ]
    tags = list(Tag)

    def __init__(self, desk: Desk, case: Case, refusal: RefusedVerdict | None = None) -> None:
        self.desk = desk
        self.case = case
        self.refusal = refusal
        self.error = refusal.error if refusal else None
        self._observations = observations.observations_for_case(case)
        self._all_verdicts = decisions.verdict_history(desk.revision, [case.key])[case.key]
        self.latest_verdicts = decisions.latest_verdict_of_each_person(self._all_verdicts)

    # The visitor's own verdict, and their form.

    @cached_property
    def own_last_record(self) -> Verdict | None:
        """The last verdict that the visitor saved on this case, which may be a withdrawal."""
        user_id = self.desk.request.user.pk
        own_verdicts = [verdict for verdict in self._all_verdicts if verdict.author_id == user_id]
        return own_verdicts[-1] if own_verdicts else None

    @property
    def own_verdict(self) -> Verdict | None:
        """The visitor's verdict, unless they withdrew it."""
        last = self.own_last_record
        return last if last and last.value else None

    @cached_property
    def judgement(self) -> Judgement | None:
        """What the form is filled with: what was just refused, or else the visitor's verdict.

        It also cites the leads that they have confirmed since that verdict.
        """
        if self.refusal:
            return self.refusal.judgement
        if self.own_verdict is None:
            confirmed = shown.locators_confirmed_by_reader(self.leads)
            return Judgement("", "", citations=confirmed) if confirmed else None
        given = Judgement.from_verdict(self.own_verdict)
        cited = [(self.own_verdict.case.revision, at) for at in given.citations]
        confirmed = shown.locators_confirmed_by_reader(self.leads, since=self.own_verdict.created_at)
        return replace(given, citations=confirmed).citing_also(cited, self.desk.revision)

    @cached_property
    def seen_now(self) -> SeenOnPage:
        """The visitor's last verdict, the case's fingerprint and what a ruling would override, as of now."""
        last_id = self.own_last_record.pk if self.own_last_record else 0
        fingerprint = decisions.case_fingerprint(self.case, self._observations)
        if not self.desk.member.organizes:
            return SeenOnPage(last_id, fingerprint)
        sides = decisions.verdicts_that_count(self._all_verdicts, self.case, self._observations)
        return SeenOnPage(last_id, fingerprint, verdicts.ids_of_sides(sides))

    @property
    def seen_by_form(self) -> SeenOnPage:
        """What the form says that the visitor has seen.

        A refusal shows them the verdict that they saved elsewhere, so they may then replace it. It does not
        show a changed case or others' new verdicts, so the page's values for those stay until they reload.
        """
        if self.refusal:
            return SeenOnPage(self.seen_now.verdict, self.refusal.page_fingerprint, self.refusal.seen.sides)
        return self.seen_now

    @property
    def must_reload(self) -> bool:
        """Whether the case, or what a ruling would override, has changed since the page was loaded."""
        seen = self.seen_by_form
        is_ruling = bool(self.judgement and self.judgement.is_ruling)
        has_other_sides = is_ruling and seen.sides not in (None, self.seen_now.sides)
        return seen.fingerprint != self.seen_now.fingerprint or has_other_sides

    @property
    def was_drafted_earlier(self) -> bool:
        """Whether what was refused is a draft from before the case became what the page shows."""
        return self.refusal is not None and self.refusal.seen.fingerprint != self.refusal.page_fingerprint

    @cached_property
    def later_verdict(self) -> Verdict | None:
        """The visitor's verdict in a later revision, if that is why theirs was refused here."""
        return (
            verdicts.own_verdict_in_later_revision(self.desk.request.user, self.case)
            if self.refusal
            else None
        )

    @property
    def saved_elsewhere(self) -> Verdict | None:
        """What the visitor saved in another tab, if the refused form had not seen it."""
        if self.refusal and self.refusal.seen.verdict != self.seen_now.verdict:
            return self.own_last_record
        return None

    @property
    def may_rule(self) -> bool:
        """Whether the form offers a ruling: to an organizer, on an unsettled case or to change their own."""
        is_unsettled = self.case.state in (CaseState.DISPUTED, CaseState.AWAITING)
        has_ruled = bool(self.own_verdict and self.own_verdict.is_ruling)
        return self.desk.member.organizes and (is_unsettled or has_ruled)

    # Other people's verdicts.

    @property
    def shown_state(self) -> CaseState:
        """The case's state, as far as blind review lets the visitor know it."""
        return blind.state_on_desk(self.desk.member, self.case, has_judged=self.desk.has_judged(self.case))

    @property
    def history(self) -> list[VerdictHistoryRow]:
        """Everyone's verdicts, newest first. It is empty until the case is open to the visitor."""
        if not blind.is_open(self.desk.member, self.case, has_judged=self.desk.has_judged(self.case)):
            return []
        return [self._history_row(verdict) for verdict in reversed(self._all_verdicts)]

    def _history_row(self, verdict: Verdict) -> VerdictHistoryRow:
        changes = (
            decisions.changes_since_verdict(verdict, self.case, self._observations) if verdict.value else []
        )
        return VerdictHistoryRow(verdict, is_latest=verdict in self.latest_verdicts, changes=changes)

    @property
    def others_have_verdicts(self) -> bool:
        return any(verdict.author_id != self.desk.request.user.pk for verdict in self.latest_verdicts)

    @property
    def verdict_to_confirm(self) -> Verdict | None:
        """Someone else's Falsified that awaits a second person.

        Unless review is strictly blind, that person sees it before they give their own verdict.
        """
        if blind.hides_hints(self.desk.member.challenge):
            return None
        decision = self.case.decision_or_none
        if decision is None or decision.state != CaseState.AWAITING:
            return None
        if decision.value != Verdict.Value.FALSIFIED:
            return None
        for verdict in self.latest_verdicts:
            if verdict.author_id in decision.decided_by and verdict is not self.own_verdict:
                return verdict
        return None

    # A model's leads.

    @cached_property
    def leads(self) -> list[ShownLead]:
        member = self.desk.member
        if not member.challenge.has_leads:
            return []
        is_open = blind.is_open(member, self.case, has_judged=self.desk.has_judged(self.case))
        return shown.leads_for(member, self.case, is_open=is_open)

    @cached_property
    def other_cases_with_leads(self) -> list[Case]:
        return shown.other_cases_with_leads(self.desk.member, self.case)

    @property
    def first_lead(self) -> ShownLead | None:
        """The lead that is in view when the page opens: the one just answered, or the first unanswered."""
        named = [lead for lead in self.leads if str(lead.id) == self.desk.request.GET.get("lead")]
        unanswered = [lead for lead in self.leads if lead.own_answer == Lead.State.OPEN]
        return next(iter([*named, *unanswered, *self.leads]), None)

    # The visitor's hold on the case.

    @cached_property
    def need(self) -> Need:
        return need_for(self.desk.member, self.case)

    @cached_property
    def assignment(self) -> Assignment | None:
        return work.hold_on_claim(self.desk.request.user, self.case)

    @property
    def reasons_for_review(self) -> str:
        """Why the case deserves a look, in the words that triage has for someone yet to judge it."""
        rank = next(iter(_rank_of_case(self.desk.member, self.case.pk)), 0)
        return "; ".join(reason.label for reason in reasons_in_rank(rank).values())


@compiled_query
def _rank_of_case(member: Membership, case_id: int) -> QuerySet[Any]:
    return triage.ranked_cases_to_judge(member).filter(pk=case_id).values_list("rank", flat=True)
