"""Official claim lists. Every change is a new version with a reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

from django.db import transaction

from reviews import access
from reviews.cases import refresh_jobs
from reviews.errors import ActionError
from reviews.models import AuditEntry, Claim, ClaimEntry, Paper, Role, User
from reviews.outdated import refuse_if_outdated
from reviews.papers.claims_file import problems_in_claims, tidy_claim

TYPED_IN_BROWSER = "Typed in the browser"  # the reason for a first version, where none is given
_MIN_LIKENESS_OF_SAME_CLAIM = 0.6


@dataclass(frozen=True)
class Wording:
    """A claim's text, and which existing claim it is, if any."""

    claim_id: int | None
    text: str


class _PossibleMatch(NamedTuple):
    likeness: float  # from 0 to 1
    text_index: int
    claim_id: int


def identify_claims(current: Sequence[ClaimEntry], texts: Sequence[str]) -> list[Wording]:
    """Say which of the current claims each text is, if any.

    Files give claims no ids, so a claim is recognised by having much the same words as before. The closest
    pairs are matched first, and no claim is matched twice.
    """
    unmatched = {entry.text: entry.claim_id for entry in current}
    # By the index of the text. Those that stay word for word need no comparing with all the others.
    claim_ids = {index: unmatched.pop(text) for index, text in enumerate(texts) if text in unmatched}
    new_texts = [(index, text) for index, text in enumerate(texts) if index not in claim_ids]
    possible_matches = [
        _PossibleMatch(_likeness(earlier_text, text), index, claim_id)
        for index, text in new_texts
        for earlier_text, claim_id in unmatched.items()
    ]
    for match in sorted(possible_matches, key=lambda match: match.likeness, reverse=True):
        if match.likeness < _MIN_LIKENESS_OF_SAME_CLAIM:
            break
        if match.text_index not in claim_ids and match.claim_id not in claim_ids.values():
            claim_ids[match.text_index] = match.claim_id
    return [Wording(claim_ids.get(index), text) for index, text in enumerate(texts)]


def _likeness(earlier: str, later: str) -> float:
    return SequenceMatcher(None, earlier.split(), later.split(), autojunk=False).ratio()


def wordings_of(entries: Sequence[ClaimEntry]) -> list[Wording]:
    return [Wording(entry.claim_id, entry.text) for entry in entries]


def spell_as_stored(current: Sequence[ClaimEntry], texts: Sequence[str]) -> list[str]:
    """Replace each text by the stored one that differs only in how its accents are encoded, if any."""
    stored_texts = {normalize("NFC", entry.text): entry.text for entry in current}
    return [stored_texts.get(normalize("NFC", text), text) for text in texts]


def claims_differ(current: Sequence[ClaimEntry], wordings: Sequence[Wording]) -> bool:
    """Say whether a claim would be added, removed, reworded or moved."""
    return wordings_of(current) != list(wordings)


def publish_claims(user: User, paper: Paper, wordings: Sequence[Wording], reason: str) -> None:
    """Save the next version of a paper's claim list.

    The caller has checked permission, holds the challenge's lock and refreshes the cases.
    """
    version = paper.claim_lists.count() + 1
    if version > 1:
        _pin_anchors_to_claims(paper)
    claim_list = paper.claim_lists.create(version=version, reason=reason, author=user)
    new_claims = iter(
        Claim.objects.bulk_create(Claim(paper=paper) for wording in wordings if not wording.claim_id)
    )
    entries = [
        ClaimEntry(
            claim_list=claim_list,
            claim_id=wording.claim_id or next(new_claims).pk,
            position=position,
            text=wording.text,
            folded=wording.text.casefold(),
        )
        for position, wording in enumerate(wordings, 1)
    ]
    ClaimEntry.objects.bulk_create(entries)
    AuditEntry.write(
        user,
        paper.challenge,
        "claims.published",
        claim_list,
        paper=paper.public_id,
        version=version,
        reason=reason,
    )


def _pin_anchors_to_claims(paper: Paper) -> None:
    """Give each anchor that knows only a position the claim that is there, before positions move."""
    current = paper.current_claims
    for anchor in paper.anchors.filter(claim=None):
        if entry := anchor.claim_in(current):
            paper.anchors.filter(pk=anchor.pk).update(claim=entry.claim_id)


@transaction.atomic
def save_typed_claims(
    user: User, paper: Paper, wordings: Sequence[Wording], *, reason: str, seen_version: int
) -> None:
    """Check and publish a list that an organizer typed, starting from the list's `seen_version`."""
    access.require_member(user, paper.challenge, Role.ORGANIZER)
    access.lock_challenge(paper.challenge)
    latest_list = paper.claim_list
    current = paper.current_claims
    if latest_list:
        message = f"{latest_list.author} saved version {latest_list.version} while you were editing."
        refuse_if_outdated(seen_version, latest_list.version, message)
    wordings = _cleaned_wordings(wordings, current)
    if problems := problems_in_claims(tuple(wording.text for wording in wordings)):
        raise ActionError(f"In this list, {problems[0]}")
    if not claims_differ(current, wordings):
        raise ActionError("Nothing was changed.")
    if latest_list and not reason.strip():
        raise ActionError("Say why the list changes.", "reason")
    publish_claims(user, paper, wordings, reason.strip() or TYPED_IN_BROWSER)
    refresh_jobs.refresh_papers(user, paper.challenge, [paper])


def _cleaned_wordings(typed: Sequence[Wording], current: Sequence[ClaimEntry]) -> list[Wording]:
    """Tidy each text, and take a claim for a new one unless its id is in the current list."""
    current_ids = {entry.claim_id for entry in current}
    cleaned = []
    for wording in typed:
        claim_id = wording.claim_id if wording.claim_id in current_ids else None
        cleaned.append(Wording(claim_id, tidy_claim(wording.text)))
    return cleaned
