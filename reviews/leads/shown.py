"""A case's leads as one person may know them. The desk, the API and the report all read them here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from reviews import access, blind
from reviews.cases.citations import Citation
from reviews.models import Case, Lead, LeadFiling, Membership, Revision, Submission


@dataclass(frozen=True)
class Answer:
    """One person's last word on a lead."""

    person: str
    value: str
    given_at: datetime


@dataclass
class ShownLead:
    """A lead on one case, with only the filings and answers that its reader may know of."""

    id: UUID
    filings: list[LeadFiling] = field(default_factory=list)  # the first gives its words
    answers: dict[int, Answer] = field(default_factory=dict)  # by the person's id
    reader_id: int = 0

    @property
    def text(self) -> str:
        return self.filings[0].text

    @property
    def model(self) -> str:
        return self.filings[0].model

    @property
    def carried_from(self) -> int | None:
        return self.filings[0].carried_from

    @property
    def citations(self) -> list[Citation]:
        """What its first filing quotes, which is what confirming it cites."""
        return list(self.filings[0].citations)

    @property
    def locators(self) -> list[str]:
        return list(dict.fromkeys(citation["at"] for citation in self.citations))

    @property
    def repeats(self) -> list[LeadFiling]:
        return self.filings[1:]

    @property
    def repeaters(self) -> list[str]:
        """The models that made the point again."""
        return list(dict.fromkeys(filing.model for filing in self.repeats))

    @property
    def state(self) -> Lead.State:
        return state_after([answer.value for answer in self.answers.values()])

    @property
    def own_answer(self) -> str:
        """What its reader has answered, or `open`."""
        answer = self.answers.get(self.reader_id)
        return answer.value if answer else Lead.State.OPEN.value

    @property
    def others_answers(self) -> list[Answer]:
        return [answer for person_id, answer in self.answers.items() if person_id != self.reader_id]

    @property
    def confirmed_by(self) -> list[str]:
        return [answer.person for answer in self.answers.values() if answer.value == Lead.State.CONFIRMED]


def answer_counts(person_id: int, submission: Submission) -> bool:
    """Say whether a person's answers count. Like their verdicts, they do not while they have a conflict."""
    return person_id not in submission.conflicted_user_ids


def state_after(last_answers: Collection[str]) -> Lead.State:
    """Add up people's last answers. One who confirms a lead outweighs any who dismiss it."""
    if Lead.State.CONFIRMED in last_answers:
        return Lead.State.CONFIRMED
    return Lead.State.DISMISSED if Lead.State.DISMISSED in last_answers else Lead.State.OPEN


def leads_for(member: Membership, case: Case, *, is_open: bool | None = None) -> list[ShownLead]:
    """Return the leads of a case that a member may see, the oldest first.

    A caller that knows whether the case `is_open` to them can say so. This then takes one query at most.
    """
    if not member.challenge.has_leads or not access.member_may_review(member, case.revision.submission):
        return []
    if is_open is None:
        is_open = blind.is_open(member, case)
    filings = case.lead_filings.all()
    if not blind.sees_all_leads(member.challenge, is_open=is_open):
        filings = filings.filter(author=member.user_id)
    leads = _leads_by_case(filings, case.revision.submission)[case.pk]
    for lead in leads:
        lead.reader_id = member.user_id
        if not is_open:
            lead.answers = {pk: answer for pk, answer in lead.answers.items() if pk == member.user_id}
    return leads


def confirmed_leads(revision: Revision) -> defaultdict[int, list[ShownLead]]:
    """Return the leads that somebody confirmed, by case id. Only for a reader to whom the cases are open."""
    filings = LeadFiling.objects.filter(case__revision=revision, lead__state=Lead.State.CONFIRMED)
    by_case: defaultdict[int, list[ShownLead]] = defaultdict(list)
    for case_id, leads in _leads_by_case(filings, revision.submission).items():
        for lead in leads:
            by_case[case_id] += _in_the_words_confirmed(lead)
    return by_case


def _in_the_words_confirmed(lead: ShownLead) -> list[ShownLead]:
    """Return a lead once for each wording that somebody confirmed.

    Someone who filed a wording counts for that one, because blind review may have hidden the others.
    """
    by_filing: dict[LeadFiling, ShownLead] = {}
    for person_id, answer in lead.answers.items():
        if answer.value == Lead.State.CONFIRMED:
            seen = next((filing for filing in lead.filings if filing.author_id == person_id), lead.filings[0])
            by_filing.setdefault(seen, ShownLead(lead.id, [seen])).answers[person_id] = answer
    return list(by_filing.values())


def other_cases_with_leads(member: Membership, case: Case) -> list[Case]:
    """Return the revision's other cases on which a member sees a lead that they do not know as dismissed."""
    if not member.challenge.has_leads or not access.member_may_review(member, case.revision.submission):
        return []
    filings = LeadFiling.objects.filter(case=OuterRef("pk"))
    standing = filings.exclude(lead__state=Lead.State.DISMISSED)
    if not blind.sees_all_leads(member.challenge, is_open=False):
        filings = filings.filter(author=member.user_id)
    is_open = blind.open_cases(member)
    has_lead = (is_open & Q(Exists(standing))) | (~is_open & Q(Exists(filings)))
    return list(case.revision.cases.active().filter(has_lead).exclude(pk=case.pk).order_by("position"))


def locators_confirmed_by_reader(leads: Iterable[ShownLead], since: datetime | None = None) -> list[str]:
    """Return the places that a person has cited by confirming leads, ever or since some moment."""
    confirmed = [lead for lead in leads if lead.own_answer == Lead.State.CONFIRMED]
    if since:
        confirmed = [lead for lead in confirmed if lead.answers[lead.reader_id].given_at > since]
    return list(dict.fromkeys(at for lead in confirmed for at in lead.locators))


def _leads_by_case(
    filings: QuerySet[LeadFiling], submission: Submission
) -> defaultdict[int, list[ShownLead]]:
    """Gather filings and their leads' answers, in one query that has a row for each pair of them."""
    rows = filings.annotate(
        answer=F("lead__answers__value"),
        answerer_id=F("lead__answers__author"),
        answerer_name=F("lead__answers__author__name"),
        answerer_username=F("lead__answers__author__username"),
        answered_at=F("lead__answers__created_at"),
        answer_id=F("lead__answers"),
    )
    leads: dict[tuple[int, UUID], ShownLead] = {}
    for row in rows.order_by("pk", "answer_id"):
        lead = leads.setdefault((row.case_id, row.lead_id), ShownLead(row.lead_id))
        if row not in lead.filings:
            lead.filings.append(row)
        if row.answer == Lead.State.OPEN:
            lead.answers.pop(row.answerer_id, None)
        elif row.answer and answer_counts(row.answerer_id, submission):
            person = row.answerer_name or row.answerer_username
            lead.answers[row.answerer_id] = Answer(person, row.answer, row.answered_at)

    by_case = defaultdict(list)
    for (case_id, _), lead in leads.items():
        by_case[case_id].append(lead)
    return by_case
