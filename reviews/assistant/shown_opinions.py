"""The opinions that one member may see. A blind reviewer is not even told that there are any."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import QuerySet, Subquery

from reviews import access, blind
from reviews.cases import opinions
from reviews.compiled_queries import compiled_query
from reviews.models import (
    Assessment,
    Case,
    ClaimEntry,
    Exchange,
    Grade,
    ItemOpinion,
    Membership,
    Opinion,
    Reading,
    Revision,
)
from reviews.scoring.rubrics import Item


@dataclass(frozen=True)
class CaseOpinions:
    """What the desk shows of models' opinions on one case."""

    present: list[Opinion]  # in order of precedence, so what agents filed is last
    earlier: list[Opinion]  # on a wording that this same claim had in another version of the list
    failure: Exchange | None  # the last question about it, if that got no answer
    has_judged: bool  # the member has; until then the opinions are folded away


@dataclass(frozen=True)
class RevisionOpinions:
    """What a revision's overview shows of models' opinions."""

    rows: list[tuple[Case, Opinion]]  # each open case that has an opinion, with the one that counts
    # These two come from a loaded record. They speak of every claim, so they wait until none is hidden.
    record: Assessment | None
    unlisted: list[Opinion]  # on a text that is none of the present claims
    has_judged: bool  # the member has judged every case


def opinions_on_case(member: Membership, case: Case) -> CaseOpinions | None:
    """Return the opinions on a case, or None if there is nothing that the member may be shown."""
    if not blind.is_open(member, case):
        return None
    revision_opinions = opinions.opinions_of_revisions([case.revision]).get(case.revision_id, [])
    failure = _last_exchange_if_failed(case)
    if not (revision_opinions or failure):
        return None
    present = opinions.first_of_each_assessment(opinions.opinions_on_wording(case.text, revision_opinions))
    earlier = _opinions_on_former_wordings(case, revision_opinions, present)
    if not (present or earlier or failure):
        return None
    return CaseOpinions(present, earlier, failure, blind.has_reading(member, case))


def _last_exchange_if_failed(case: Case) -> Exchange | None:
    if not settings.MODEL_ENDPOINT:
        return None
    exchange = case.revision.exchanges.filter(subject=case.key).last()
    return exchange if exchange and exchange.outcome != Exchange.Outcome.ANSWERED else None


def _opinions_on_former_wordings(
    case: Case, revision_opinions: list[Opinion], present: list[Opinion]
) -> list[Opinion]:
    """Return an opinion on a former wording from each assessment that has none on the present one."""
    former_wordings = _former_wordings(case)
    up_to_date_ids = {opinion.assessment_id for opinion in present}
    return opinions.first_of_each_assessment(
        opinion
        for opinion in revision_opinions
        if opinions.normalise_wording(opinion.claim_text) in former_wordings
        and opinion.assessment_id not in up_to_date_ids
    )


def _former_wordings(case: Case) -> set[str]:
    """Return the wordings that a case's claim has had, less any that it or an active case has at present."""
    present_texts = [case.text, *_texts_of_active_cases(case.revision_id)]
    all_texts = _texts_of_claim(case.claim_id or 0)
    return {opinions.normalise_wording(text) for text in all_texts} - {
        opinions.normalise_wording(text) for text in present_texts
    }


@compiled_query
def _texts_of_active_cases(revision_id: int) -> QuerySet[Any]:
    return Case.objects.active().filter(revision=revision_id).values_list("text", flat=True)


@compiled_query
def _texts_of_claim(claim_id: int) -> QuerySet[Any]:
    return ClaimEntry.objects.filter(claim=claim_id).values_list("text", flat=True)


def opinions_on_item(member: Membership, revision: Revision, item: Item) -> list[ItemOpinion]:
    """Return the newest opinion on an item by each model and prompt version.

    There are none for someone who has not graded the item themselves, or has withdrawn their grade.
    """
    own_grades = Grade.objects.on_revision(revision).filter(author=member.user_id, item_key=item.key)
    own_last_value = Subquery(own_grades.reverse().values("value")[:1])
    shown = revision.item_opinions.alias(own_value=own_last_value).filter(item_key=item.key, own_value__gt="")
    newest = {
        (opinion.model, opinion.prompt_version): opinion for opinion in shown.select_related("exchange")
    }
    return list(newest.values())


def opinions_on_revision(member: Membership, revision: Revision) -> RevisionOpinions | None:
    """Return the opinions on a revision's cases, or None if there is nothing that the member may be shown."""
    revision_opinions = opinions.opinions_of_revisions([revision]).get(revision.pk)
    if not revision_opinions or not access.user_may_review(member.user, revision.submission):
        return None
    active_cases = revision.cases.active()
    cases = list(active_cases)
    open_ids = set(active_cases.filter(blind.open_cases(member)).values_list("pk", flat=True))
    rows = _pair_with_counting_opinions([case for case in cases if case.pk in open_ids], revision_opinions)

    sees_every_case = len(open_ids) == len(cases) if cases else member.organizes
    loaded = _loaded_opinions(revision_opinions) if sees_every_case else []
    if not rows and not loaded:
        return None
    judged_count = Reading.objects.filter(case__in=active_cases, user=member.user_id).count()
    return RevisionOpinions(
        rows,
        record=loaded[0].assessment if loaded else None,
        unlisted=_opinions_on_no_case(loaded, cases),
        has_judged=bool(cases) and judged_count == len(cases),
    )


def _pair_with_counting_opinions(
    cases: list[Case], revision_opinions: list[Opinion]
) -> list[tuple[Case, Opinion]]:
    rows = []
    for case in cases:
        if case_opinions := opinions.opinions_on_wording(case.text, revision_opinions):
            rows.append((case, case_opinions[0]))
    return rows


def _loaded_opinions(candidates: list[Opinion]) -> list[Opinion]:
    return [opinion for opinion in candidates if opinion.assessment.is_loaded]


def _opinions_on_no_case(candidates: list[Opinion], cases: list[Case]) -> list[Opinion]:
    listed_wordings = {opinions.normalise_wording(case.text) for case in cases}
    return [
        opinion
        for opinion in candidates
        if opinions.normalise_wording(opinion.claim_text) not in listed_wordings
    ]
