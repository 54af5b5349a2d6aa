"""Whether an author's own words report a claim as falsified. This orders triage and is never a verdict."""

import re

_AGAINST = re.compile(r"\b(?:falsified|refuted|contradicted|disproved|disproven)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|nor|neither|cannot|than|if|unless|would|no|0)|n['’]t)\b(?:\W+\w+){0,3}\W*$",
    re.IGNORECASE,
)


def says_falsified(words: str) -> bool:
    """ "Not verified: falsified" does, and "neither verified nor falsified" does not."""
    return any(
        not _DENIAL.search(clause[: found.start()][-80:])
        for clause in re.split(r"[.,;:—–]|\bbut\b", words)
        for found in _AGAINST.finditer(clause)
    )
