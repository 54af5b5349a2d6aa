"""Recognise a verdict that is sent again because its author was never told that it was saved."""

from django.db.models import QuerySet

from reviews.cases import decisions
from reviews.compiled_queries import compiled_query
from reviews.models import Case, User, Verdict
from reviews.reviewing import verdicts
from reviews.reviewing.verdicts import Judgement, SeenOnPage
from workspaces.text.strings import clean_typed_text


def give_verdict_once(user: User, case: Case, judgement: Judgement, seen: SeenOnPage) -> Verdict:
    """Give a verdict as `give_verdict` does, or return the one that this very form has saved already."""
    if saved := _saved_from_same_form(user, case, judgement, seen):
        return saved
    return verdicts.give_verdict(user, case, judgement, seen)


def _saved_from_same_form(user: User, case: Case, judgement: Judgement, seen: SeenOnPage) -> Verdict | None:
    """Return the person's only verdict on the claim since the page was drawn, if it says the same."""
    saved = _first_two_verdicts_after(seen.verdict, user.pk, case.revision.submission_id, case.key)
    if len(saved) != 1 or saved[0].case_id != case.pk:
        return None
    if _as_saved(Judgement.from_verdict(saved[0])) != _as_saved(judgement):
        return None
    is_on_same_evidence = verdicts.seen_now(user, case).fingerprint == seen.fingerprint
    return saved[0] if is_on_same_evidence else None


@compiled_query
def _first_two_verdicts_after(
    verdict_id: int, user_id: int, submission_id: int, key: str
) -> QuerySet[Verdict]:
    return Verdict.objects.filter(decisions.on_claim(submission_id, key), author=user_id, pk__gt=verdict_id)[
        :2
    ]


def _as_saved(judgement: Judgement) -> Judgement:
    """Return a judgement with only what a verdict keeps of it, in the form in which it is kept."""
    is_toy = judgement.value == Verdict.Value.TOY
    return Judgement(
        value=judgement.value,
        is_ruling=judgement.is_ruling,
        reasons=clean_typed_text(judgement.reasons),
        reduced=clean_typed_text(judgement.reduced) if is_toy else "",
        private_note=clean_typed_text(judgement.private_note),
        tags=sorted(set(judgement.tags)),
        citations=list(dict.fromkeys(judgement.citations)),
    )
