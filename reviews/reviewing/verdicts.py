"""A person gives, changes or withdraws a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import QuerySet

from reviews import access, blind
from reviews.cases import changes, citations, decisions, following, observations, verdict_basis
from reviews.cases.citations import MAX_CITATIONS
from reviews.cases.refreshing import refresh_derived
from reviews.compiled_queries import compiled_query
from reviews.errors import ActionError, OutdatedError
from reviews.models import AuditEntry, Case, Challenge, Revision, Tag, User, Verdict
from reviews.outdated import refuse_if_outdated
from reviews.reviewing import need, work
from workspaces.text.strings import clean_typed_text

MAX_REASONS_LENGTH = 50_000  # characters


@dataclass(frozen=True)
class Judgement:
    """What a reviewer enters to give a verdict, before it is checked."""

    value: str
    reasons: str
    reduced: str = ""  # for Toy: what was scaled down
    tags: list[str] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)  # locators
    is_ruling: bool = False
    private_note: str = ""  # for reviewers and organizers only; all the rest may be released
    unchecked_citations: list[str] = field(default_factory=list)  # whose text was not found in this revision
    only_if_needed: bool = False  # refuse it if other people hold or have given the case's reviews

    @classmethod
    def from_verdict(cls, verdict: Verdict) -> "Judgement":
        """Return what would be entered to give this verdict again, where the cited files are the same."""
        cited = [citation["at"] for citation in verdict.citations]
        return cls(
            value=verdict.value,
            reasons=verdict.reasons,
            reduced=verdict.reduced,
            tags=verdict.tags,
            citations=cited,
            is_ruling=verdict.is_ruling,
            private_note=verdict.private_note,
        )

    def citing_also(self, cited: Sequence[tuple[Revision | None, str]], revision: Revision) -> "Judgement":
        """Add citations from other revisions, each followed to this one or left to be checked."""
        followed, unchecked = following.carry_citations(cited, revision)
        return replace(
            self,
            citations=list(dict.fromkeys([*self.citations, *followed])),
            unchecked_citations=[*self.unchecked_citations, *unchecked],
        )


@dataclass(frozen=True)
class SeenOnPage:
    """What the reviewer's page showed. A verdict is refused if any part has changed since."""

    verdict: int  # the id of their own last verdict, or 0
    fingerprint: str  # of what a verdict would be given on
    sides: str | None = None  # `ids_of_sides`, if the page showed them. Only a ruling is held to this


def ids_of_sides(sides: Sequence[Verdict]) -> str:
    """Spell the verdicts that count on a case, which a ruling overrides. The text is never empty."""
    return " ".join(str(side.pk) for side in sides) or "none"


def refuse_if_sides_changed(seen: SeenOnPage, sides: Sequence[Verdict]) -> None:
    """Refuse a ruling that would override a verdict which the organizer has not read."""
    message = "The verdicts changed while this page was open. Read them again, then rule."
    refuse_if_outdated(seen.sides, ids_of_sides(sides), message)


def own_verdict_in_later_revision(user: User, case: Case) -> Verdict | None:
    """Return a person's last verdict on this claim in a later revision, which outranks any given here."""
    later = _verdicts_in_later_revisions(user.pk, case.revision.submission_id, case.key, case.revision.number)
    return later[-1] if later else None


@compiled_query
def _verdicts_in_later_revisions(
    user_id: int, submission_id: int, key: str, number: int
) -> QuerySet[Verdict]:
    own = Verdict.objects.filter(decisions.on_claim(submission_id, key), author=user_id)
    later = own.filter(case__revision__number__gt=number)
    return later.select_related("case__revision").order_by("case__revision__number", "pk")


def seen_now(user: User, case: Case) -> SeenOnPage:
    """Return what a page of this case would show this person if it were opened now."""
    own_verdicts = [verdict for verdict in decisions.verdicts_on_case(case) if verdict.author_id == user.pk]
    last_verdict_id = own_verdicts[-1].pk if own_verdicts else 0
    return SeenOnPage(
        last_verdict_id, decisions.case_fingerprint(case, observations.observations_for_case(case))
    )


@transaction.atomic
def give_verdict(user: User, case: Case, judgement: Judgement, seen: SeenOnPage) -> Verdict:
    """Record a person's verdict, which supersedes any earlier one of theirs.

    It also confirms the links that it was given on, and ends their hold on the case.
    """
    member = access.require_reviewer(user, case.revision.submission)
    _lock_and_refuse_if_outdated(user, case, seen)
    if case.set_aside_id:
        raise OutdatedError(f"{case} is set aside, so this would not count. Bring it back first.")
    _validate_wording(judgement)
    _validate_grounds(judgement, case)
    if judgement.is_ruling and not member.organizes:
        raise ActionError("Only an organizer can settle a disagreement.")
    if judgement.is_ruling:
        observed = observations.observations_for_case(case)
        sides = decisions.verdicts_that_count(decisions.verdicts_on_case(case), case, observed)
        refuse_if_sides_changed(seen, sides)
    elif judgement.only_if_needed:
        need.refuse_if_needless(member, case)
    verdict = _make_verdict(case, judgement)
    _confirm_links(user, case, judgement, member.challenge)
    work.end_hold(user, case)
    return _record_verdict(user, case, verdict)


@transaction.atomic
def withdraw_verdict(user: User, case: Case, seen: SeenOnPage) -> Verdict:
    """Withdraw a person's verdict, by recording one that has no value."""
    access.require_reviewer(user, case.revision.submission)
    _lock_and_refuse_if_outdated(user, case, seen)
    if not seen.verdict:
        raise ActionError("You have no verdict here to withdraw.")
    return _record_verdict(user, case, Verdict(basis={}))


def _lock_and_refuse_if_outdated(user: User, case: Case, seen: SeenOnPage) -> None:
    """Lock the submission and read the case again. Refuse if it is no longer what the person saw."""
    revision = case.revision
    revision.submission.lock()
    case.refresh_from_db(from_queryset=Case.objects.select_related("revision"))
    revision.catch_up_with(case.revision)
    case.revision = revision  # keep the evidence that is already loaded
    if later := own_verdict_in_later_revision(user, case):
        raise OutdatedError(
            f"You have reviewed this claim in {later.case.revision}, so this would not count."
        )
    now = seen_now(user, case)
    refuse_if_outdated(
        seen.verdict, now.verdict, "You saved another verdict on this claim since you opened it."
    )
    changed = "The claim, its links or its anchors changed since you opened it."
    refuse_if_outdated(seen.fingerprint, now.fingerprint, changed)


def _validate_wording(judgement: Judgement) -> None:
    """Refuse a judgement without a value, or whose texts are missing or too long."""
    if judgement.value not in Verdict.Value.values:
        raise ActionError("Choose a verdict.", "value")
    if judgement.value == Verdict.Value.TOY and not judgement.reduced.strip():
        raise ActionError("Say what was reduced.", "reduced")
    if not judgement.reasons.strip():
        raise ActionError("Give your reasons.", "reasons")
    if max(len(judgement.reasons), len(judgement.reduced), len(judgement.private_note)) > MAX_REASONS_LENGTH:
        raise ActionError(
            f"The text is longer than the limit of {MAX_REASONS_LENGTH:,} characters.", "reasons"
        )


def _validate_grounds(judgement: Judgement, case: Case) -> None:
    """Refuse a judgement whose citations, tags or evidence do not go with its value."""
    if len(judgement.citations) > MAX_CITATIONS:
        raise ActionError(f"Cite at most {MAX_CITATIONS} places.", "citations")
    if judgement.unchecked_citations:
        message = (
            "What you cited has changed. Open each citation that is marked “Check”, then keep or remove it."
        )
        raise ActionError(message, "citations")
    if not set(judgement.tags) <= set(Tag.values):
        raise ActionError("There is no such tag.", "tags")
    if judgement.value == Verdict.Value.VERIFIED and any(Tag(tag).explains_failure for tag in judgement.tags):
        raise ActionError("A verified claim has no cause of failure. Untick it.", "tags")
    has_evidence = case.target_ids or judgement.citations
    if judgement.value != Verdict.Value.INCONCLUSIVE and not has_evidence:
        raise ActionError(
            "With no evidence a claim is Inconclusive. Link a target or cite a file first.", "value"
        )


def _make_verdict(case: Case, judgement: Judgement) -> Verdict:
    """Return an unsaved verdict, with its citations quoted and its basis noted."""
    revision = case.revision
    cited = list(dict.fromkeys(judgement.citations))
    is_toy = judgement.value == Verdict.Value.TOY
    is_falsified = judgement.value == Verdict.Value.FALSIFIED
    return Verdict(
        value=judgement.value,
        reasons=clean_typed_text(judgement.reasons),
        reduced=clean_typed_text(judgement.reduced) if is_toy else "",
        private_note=clean_typed_text(judgement.private_note),
        tags=[tag for tag in Tag.values if tag in judgement.tags],
        citations=[citations.quote_citation(revision, at) for at in cited],
        basis=verdict_basis.basis_of_verdict(case, observations.observations_for_case(case), cited),
        needs_confirmation=is_falsified and decisions.confirmation_required(revision),
        is_ruling=judgement.is_ruling,
    )


def _confirm_links(user: User, case: Case, judgement: Judgement, challenge: Challenge) -> None:
    """Record the suggested targets as this person's choice, unless someone has chosen already.

    With nothing suggested or cited, the choice is "not addressed". Such a verdict can only be Inconclusive,
    which that choice would give away, so none is recorded in a strictly blind challenge.
    """
    if case.link_id is not None:
        return
    may_say_not_addressed = not judgement.citations and not blind.hides_hints(challenge)
    if case.target_ids or may_say_not_addressed:
        case.link = case.link_choices.create(author=user, claim_text=case.text, target_ids=case.target_ids)
        case.save(update_fields=["link"])


def _record_verdict(user: User, case: Case, verdict: Verdict) -> Verdict:
    """Save and log a verdict, and work out the case's decision again."""
    verdict.author = user
    verdict.case = case
    verdict.save()
    AuditEntry.write(
        user,
        case.revision.submission.challenge,
        "verdict.given",
        verdict,
        case=case.pk,
        value=verdict.value,
        given_as="a ruling" if verdict.is_ruling else "",
    )
    refresh_derived(changes.VerdictRecorded(case))
    return verdict
