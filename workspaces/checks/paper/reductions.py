"""The sentences and comments in which the author says by how much, or why, the experiment was cut down."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.paper.omissions import OMISSION_CUES, may_state_an_omission, states_an_omission
from workspaces.checks.scripts.other_languages import other_code
from workspaces.checks.statements import statements_with
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Remark
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at, one_line

MAX_REDUCTIONS = 12
_MAX_QUOTED = 260

_WHOLE = r"(?<![\w.])\d{1,3}(?:,?\d{3}){0,3}(?![\d%]|[.,]\d)"
_A_FEW_WORDS = r"[^\d.;|·]{0,40}?"
_IN_PLACE_OF = (
    r"instead of|rather than|down from|of the (?:paper's|original|full)|"
    r"(?:vs\.?|versus) (?:the )?(?:paper|original)|paper(?::| uses| used)"
)
# "10 instead of 100" or "5 nodes (paper: 20)".
_SMALLER_THEN_LARGER = lazy_pattern(
    rf"(?P<ours>{_WHOLE}){_A_FEW_WORDS}\b(?:{_IN_PLACE_OF}){_A_FEW_WORDS}(?P<paper>{_WHOLE})"
)
# "Reduced the width from 500 to 50".
_LARGER_THEN_SMALLER = lazy_pattern(
    rf"(?i:reduced|decreased|cut|lowered|scaled down){_A_FEW_WORDS}"
    rf"from (?P<paper>{_WHOLE}){_A_FEW_WORDS}to (?P<ours>{_WHOLE})"
)
_FOR_WANT_OF_MEANS = lazy_pattern(
    r"(?:due to|because of|owing to|given|to save|to fit|for lack of) (?:\w+ ){0,3}?"
    r"(?:comput\w+|time|budget|resources?|memory|hardware|gpu|cost)",
    re.IGNORECASE,
)
_LESS = lazy_pattern(
    r"\b(?:only|subsets?|subsampl\w+|fewer|smaller|shorter|reduc\w+|limit(?:ed)? (?:\w+ ){0,4}to|"
    r"scal\w+ down|single)\b",
    re.IGNORECASE,
)
# Every such sentence has one of these, which are much quicker to look for.
_CUES = (
    *(
        "instead of",
        "rather than",
        "down from",
        "of the paper",
        "of the full",
        "original",
        "paper:",
        "paper use",
    ),
    *(
        "vs. the paper",
        "vs the paper",
        "vs. paper",
        "vs paper",
        "versus",
        "reduced",
        "decreased",
        "lowered",
        "cut ",
    ),
    *("scaled down", "due to", "because of", "owing to", "given ", "to save", "to fit", "lack of"),
)
_COMMENT = lazy_pattern(r"#[ A-Za-z][^\n]{15,300}")


def stated_reductions(workspace: CheckedWorkspace) -> list[Remark]:
    """Return the first such sentences of the write-up, and then such comments of the scripts.

    A word such as "toy" or "reduced" is never enough: there must be a size, a reason or a part left out.
    """
    return workspace.shared(_find_reductions)


def _find_reductions(workspace: CheckedWorkspace) -> list[Remark]:
    sentences = (
        Remark(one_line(statement.words, _MAX_QUOTED), statement.at)
        for statement in statements_with(workspace, *_CUES)
        if _states_a_reduction(statement.words)
    )
    omissions = (
        Remark(one_line(statement.words, _MAX_QUOTED), statement.at)
        for statement in statements_with(workspace, *OMISSION_CUES)
        if may_state_an_omission(statement.text) and states_an_omission(statement.words)
    )
    in_write_up = list(dict.fromkeys(islice(chain(sentences, omissions), MAX_REDUCTIONS)))
    return [*in_write_up, *islice(_in_comments(workspace), MAX_REDUCTIONS - len(in_write_up))]


def _in_comments(workspace: CheckedWorkspace) -> Iterator[Remark]:
    scripts = [program for program in workspace.programs if not program.cell_starts and not program.title]
    sources = [(program.path, program.source) for program in scripts if not program.is_unit_test]
    for path, source in [*sources, *other_code(workspace).items()]:
        for comment in _COMMENT.finditer(source or ""):
            if any(map(comment[0].lower().__contains__, _CUES)) and _states_a_reduction(comment[0]):
                words = one_line(comment[0].lstrip("# "), _MAX_QUOTED)
                yield Remark(words, at_lines(path, line_at(comment.string, comment.start())))
                break


def _states_a_reduction(words: str) -> bool:
    for sizes in (_SMALLER_THEN_LARGER.search(words), _LARGER_THEN_SMALLER.search(words)):
        if sizes and 0 < int(sizes["ours"].replace(",", "")) < int(sizes["paper"].replace(",", "")):
            return True
    return bool(_FOR_WANT_OF_MEANS.search(words) and _LESS.search(words))
