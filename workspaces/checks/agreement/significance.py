"""A result that is called significant, where the p-values beside it or in the files are above 0.05."""

import re
from collections.abc import Iterator

from workspaces.checks.agreement.readings import assertions_with, finding_at, place_in_words, quote
from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.numbers import NumberSource
from workspaces.checks.numbers.pool import pool_of
from workspaces.checks.numbers.words import word_set
from workspaces.checks.statements import Statement, statements_of
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count

ALPHA = 0.05
CODE = "not-significant"

_SIGNIFICANT = lazy_pattern(r"\bsignificant(?:ly)?\b(?![ -](?:digit|figure|bit|\?))", re.IGNORECASE)
_DENIED = lazy_pattern(
    r"\b(?:no|not|non|nor|neither|none|never|without|lack\w*+|fail\w*+|marginal\w*+|borderline|nearly|almost|approach\w*+"
    r"|only|practical\w*+)\b|n['’]t\b|[✗❌]",
    re.IGNORECASE,
)
_OF_A_RESULT = lazy_pattern(
    r"statistically significant|significant(?:ly)?\W{1,4}(?:\w++ )?(?:improv|outperform|better"
    r"|worse|higher|lower|differ"
    r"|increas|decreas|reduc|gain|effect|degrad|correlat|boost|drop)"
    r"|\b(?:differ|improv|increas|decreas|reduc|outperform)\w*+ (?:(?:is|was|are|were) )?significant",
    re.IGNORECASE,
)
_P_VALUE = lazy_pattern(
    r"(?<![\w\\])p(?:[-_ ]?val(?:ue)?s?)?[\s$*`}]*+(?P<sign>[=≈:<>≤]|\\(?:approx|leq?)|&lt;|of)[\s$*`{]*+"
    r"(?P<value>[01]?\.\d++(?:e-?\d++)?+|\de-\d++)(?P<power> ?(?:[×x]|\\times))?",
    re.IGNORECASE,
)
_OTHER_ALPHA = lazy_pattern(r"(?:α|alpha)\W{1,4}0?\.1|10 ?\\?% level", re.IGNORECASE)
_P_KEY = lazy_pattern(r"(?<![a-z])p(?:[-_ ]?val(?:ue)?s?(?![a-z])|(?:\.\d+)?$)", re.IGNORECASE)
_SPELLED_OUT = lazy_pattern(r"p[-_ ]?val", re.IGNORECASE)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each sentence that its own p-value contradicts, and once all that the files' p-values do."""
    without_p_value = []
    for statement in assertions_with(workspace, _SIGNIFICANT, "significant"):
        if _DENIED.search(_clause_with_claim(statement.plain_text)) or _OTHER_ALPHA.search(statement.text):
            continue
        stated = list(_P_VALUE.finditer(statement.text))
        if stated and not any(map(_is_small, stated)) and not _DENIED.search(statement.text):
            message = (
                f"This calls a result significant, and gives p = {stated[0]['value']}, which is "
                f"above {ALPHA}."
            )
            yield finding_at(
                workspace, CODE, f"{message} Another level or test may be meant.", statement.at, "beside"
            )
        elif not stated and _OF_A_RESULT.search(statement.plain_text):
            without_p_value.append(statement)
    if without_p_value and (recorded := _p_values_if_all_large(workspace)):
        yield _finding_against_files(workspace, without_p_value, recorded)


def _clause_with_claim(sentence: str) -> str:
    return next(filter(_SIGNIFICANT.search, re.split(r"[,;] |\bbut\b", sentence)), sentence)


def _is_small(p_value: re.Match[str]) -> bool:
    is_upper_bound = p_value["sign"] in ("<", "≤", "&lt;", "\\le", "\\leq")
    return (
        is_upper_bound
        or bool(p_value["power"])
        or (float(p_value["value"]) <= ALPHA and p_value["sign"] != ">")
    )


def _p_values_if_all_large(workspace: CheckedWorkspace) -> list[NumberSource]:
    """Return the p-values of the result files, or none if any there or in the write-up is small."""
    pool = pool_of(workspace)
    entries = [entry for _, named in pool.summary_names_with(word_set("p")) for entry in named]
    sources = [
        source
        for source in map(pool.source, sorted(entries))
        if _P_KEY.search(source.key.strip()) and source.size <= 1
    ]
    if not any(_SPELLED_OUT.search(source.key) for source in sources):  # a bare "p" may be any probability
        return []
    if any(source.size <= ALPHA for source in sources):
        return []
    stated = (
        p_value for statement in statements_of(workspace) for p_value in _P_VALUE.finditer(statement.text)
    )
    is_any_small = any(_is_small(p_value) and p_value["value"].lstrip("0") != ".05" for p_value in stated)
    return [] if is_any_small else sources


def _finding_against_files(
    workspace: CheckedWorkspace, statements: list[Statement], recorded: list[NumberSource]
) -> Finding:
    first = max(statements, key=_plainness)
    least = min(recorded, key=lambda source: source.size)
    claim = _OF_A_RESULT.search(first.plain_text)
    words = " ".join(first.plain_text[claim.start() if claim else 0 :].split()[:4]).rstrip(".,;:")
    message = (
        f"This says {quote(words)}, and no p-value in the result files is below {ALPHA}: the least of "
        f"{len(recorded)} is {least.size:.3g} ({place_in_words(least.at)})."
    )
    if others := [place_in_words(statement.at) for statement in statements if statement is not first]:
        sentences = format_count(len(others), "more sentence says", "more sentences say")
        message += f" {sentences} the like ({first_few(others, 2)})."
    return finding_at(
        workspace, CODE, f"{message} The word may be meant loosely, or of another test.", first.at, "files"
    )


def _plainness(statement: Statement) -> tuple[bool, bool, bool]:
    """Rank a sentence by how plainly it claims a test's result."""
    text = statement.text.lower()
    is_in_results = "result" in f"{statement.path} {statement.section.heading}".lower()
    return "statistically" in text, "significant " in text, is_in_results
