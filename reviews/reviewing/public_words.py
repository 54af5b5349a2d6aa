"""Notice when words that may be released would give away who reviewed."""

import re
from typing import Any

from django.db.models import QuerySet

from reviews.access import REVIEWING_ROLES
from reviews.compiled_queries import compiled_query
from reviews.models import Challenge, Membership, Role

_WORD = re.compile(r"\w+")
_MIN_NAME_LENGTH = 3  # shorter ones are initials, or the names of variables
_MAX_NAMES_LISTED = 5
# An account may be named for its role, and to speak of the role names nobody.
_ROLE_WORDS = {*Role.values, "owner", "site"}


def warning_of_names(challenge: Challenge, *texts: str) -> str:
    """Return a sentence that says which reviewers or organizers these texts name, or "" if they name none.

    All who may review are looked for, so the answer does not tell who has judged a case.
    """
    words = _WORD.findall(" ".join(texts))
    as_typed = set(words)
    folded = f" {' '.join(words).casefold()} "
    named = [
        name or username
        for name, username in _names_of_reviewers(challenge.pk)
        if _has_part_of_name(as_typed, name)
        or _has_whole_name(folded, name)
        or _has_whole_name(folded, username)
    ]
    if not named:
        return ""
    listed = ", ".join(named[:_MAX_NAMES_LISTED])
    return f"Your reasons name {listed}. The submitter and perhaps the public will read them."


@compiled_query
def _names_of_reviewers(challenge_id: int) -> QuerySet[Any]:
    members = Membership.objects.filter(challenge=challenge_id, role__in=REVIEWING_ROLES).order_by("pk")
    return members.values_list("user__name", "user__username")


def _has_part_of_name(words: set[str], name: str) -> bool:
    """Look for a first or last name. Only its capital tells "Will" from "will"."""
    return any(part in words for part in _WORD.findall(name) if _is_telling(part) and not part.islower())


def _has_whole_name(folded_text: str, name: str) -> bool:
    folded_name = " ".join(_WORD.findall(name)).casefold()
    return _is_telling(folded_name) and f" {folded_name} " in folded_text


def _is_telling(name: str) -> bool:
    return len(name) >= _MIN_NAME_LENGTH and name.casefold() not in _ROLE_WORDS
