"""The opinions that one member may see. A blind reviewer is not even told that there are any."""

from dataclasses import dataclass

from reviews.domain import access, opinions
from reviews.models import Assessment, Case, ClaimEntry, Membership, Opinion, Reading, Revision


@dataclass(frozen=True)
class OnCase:
    present: list[Opinion]  # the first is the one that counts
    earlier: list[Opinion]  # on a wording that this same claim had in another version of the list
    has_chosen: bool


@dataclass(frozen=True)
class OnRevision:
    rows: list[tuple[Case, Opinion]]
    record: Assessment | None  # this and the next speak of every claim, so they wait until none is hidden
    unlisted: list[Opinion]
    has_chosen: bool


def on_case(member: Membership, case: Case) -> OnCase | None:
    found = opinions.bearing_on([case.revision]).get(case.revision_id)
    if not found or not access.sees_verdicts(member, case):
        return None
    present = _newest_of_each(opinions.about(case.text, found))
    others = {
        opinions.wording(text)
        for text in case.revision.cases.filter(retired=False).values_list("text", flat=True)
    }
    wordings = ClaimEntry.objects.filter(claim=case.claim_id or 0).values_list("text", flat=True)
    former = set(map(opinions.wording, wordings)) - others - {opinions.wording(case.text)}
    answered = {opinion.assessment_id for opinion in present}
    earlier = [
        o for o in found if opinions.wording(o.claim_text) in former and o.assessment_id not in answered
    ]
    if not present and not earlier:
        return None
    return OnCase(present, _newest_of_each(earlier), case.readings.filter(user=member.user_id).exists())


def _newest_of_each(found: list[Opinion]) -> list[Opinion]:
    first: dict[int, Opinion] = {}
    for opinion in found:
        first.setdefault(opinion.assessment_id, opinion)
    return list(first.values())


def on_revision(member: Membership, revision: Revision) -> OnRevision | None:
    found = opinions.bearing_on([revision]).get(revision.pk)
    if not found or not access.may_review(member.user, revision.submission):
        return None
    present = revision.cases.filter(retired=False)
    cases, seen = list(present), set(present.filter(access.unblinded(member)).values_list("pk", flat=True))
    rows = [
        (case, given[0]) for case in cases if case.pk in seen and (given := opinions.about(case.text, found))
    ]
    sees_all = len(seen) == len(cases) and (bool(cases) or member.organizes)
    listed = {opinions.wording(case.text) for case in cases}
    loaded = [opinion for opinion in found if opinion.assessment.is_loaded] if sees_all else []
    if not rows and not loaded:
        return None
    chosen = Reading.objects.filter(case__in=present, user=member.user_id).count()
    return OnRevision(
        rows,
        loaded[0].assessment if loaded else None,
        [opinion for opinion in loaded if opinions.wording(opinion.claim_text) not in listed],
        has_chosen=bool(cases) and chosen == len(cases),
    )
