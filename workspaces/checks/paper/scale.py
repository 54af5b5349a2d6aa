"""The size of the author's experiment, and of the paper's, as the author states them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.quotations import is_in_quoted_paragraph
from workspaces.checks.paper.pairs import Pair, pairs_in_tables
from workspaces.checks.statements import Statement, statements_in, statements_of
from workspaces.evidence.fences import MarkdownBlock
from workspaces.evidence.model import Remark
from workspaces.text.patterns import lazy_pattern
from workspaces.text.words import NUMBER_WORDS

MAX_SIZES = 1000
_MAX_SCOPE_ROWS = 40

# What is counted, by the name of the dimension that it measures.
DIMENSIONS = {
    "n": "samples?|examples|prompts|questions|sequences|images|instances|problems|items|generations|"
    "observations|users|pairs|documents|sentences|simulations|graphs|points|texts|articles|queries",
    "Seeds": "seeds?|runs?|trials?|repetitions|repeats|replicates|replications",
    "Steps": "epochs?|steps|iterations|episodes|updates|rounds",
}
_MULTIPLES = {"k": 1000, "K": 1000, "M": 10**6, "B": 10**9, " million": 10**6}
_DIGITS = r"\d{1,3}(?:,\d{3}){1,4}|\d{1,12}(?:\.\d{1,3}(?=[kKMB]| million))?"
# "20,000", "1.5M" or "five", but no part of a longer number, a share or a power.
_COUNT = (
    rf"(?P<count>(?P<digits>{_DIGITS})(?P<multiple>{'|'.join(_MULTIPLES)})?"
    rf"|(?i:a single|single|{'|'.join(NUMBER_WORDS)}))(?![\w%^×]|[.,]\d)"
)
_STARTS_A_NUMBER = r"(?<![\w.,/^=–-])"
_NOUNS = "|".join(f"(?P<{name}>{nouns})" for name, nouns in DIMENSIONS.items())
_NOT_A_QUALIFIER = (
    r"(?!(?:of|and|or|to|in|for|with|per|at|the|more|fewer|extra|is|are|that|which|on|\w+ly)\b)"
)
_COUNTED = lazy_pattern(
    rf"{_STARTS_A_NUMBER}{_COUNT}[ -](?:{_NOT_A_QUALIFIER}[A-Za-z][\w-]* ){{0,2}}?(?i:{_NOUNS})\b"
)
_N_EQUALS = lazy_pattern(rf"(?<![\w/])[nN] ?= ?(?=\d[\d,kKM]){_COUNT}")
_BARE_COUNT = lazy_pattern(rf"{_STARTS_A_NUMBER}{_COUNT}$")
_ENDS_IN_A_LABEL = lazy_pattern(r"(?:table|fig\w*|section|theorem|appendix|eq\w*|§)\.? ?$", re.IGNORECASE)
_MAY_STATE_A_SIZE = lazy_pattern(rf"[ -](?:{'|'.join(DIMENSIONS.values())})\b")
_MAY_STATE_N = lazy_pattern(r"=(?:(?<=\b[nN]=)|(?<=\b[nN] =))")
_CONTRAST = r"instead of|rather than|down from|in place of"
_CLAUSE_BREAK = lazy_pattern(
    rf"[;·—]|(?=[()])|, (?=[a-z])|\b(?=(?:{_CONTRAST}|vs|versus|compared|while|whereas|but|against|we)\b)",
    re.IGNORECASE,
)
_OF_THE_PAPER = lazy_pattern(
    rf"\b(?:paper|original(?:ly)?|authors?|they|published|the real (?:experiment|set-?up))\b"
    rf"|^(?:{_CONTRAST}|(?:vs\.?|versus) (?:an?|the) (?:real|actual|full)\b)",
    re.IGNORECASE,
)
_BARE_SUBJECT = lazy_pattern(r" ?(?:[Ii]n t|[Tt])he(?: [a-z]++){1,3} ?")
_AS_IN_THE_PAPER = lazy_pattern(r"\b(?:we|our|following|as in|same|match\w*|like)\b", re.IGNORECASE)
_SCALE_LABEL = lazy_pattern(
    rf"(?:\w+ ){{0,2}}(?:scope|scale|data(?:sets?)?|models?|hardware|compute(?: time)?|size|n|"
    rf"{'|'.join(DIMENSIONS.values())})",
    re.IGNORECASE,
)
_SET_UP_HEADING = lazy_pattern(
    r"set-?up|setting|method|data|config|scope|protocol|design|limit|deviat", re.IGNORECASE
)
_SCOPE_HEADER = lazy_pattern(r"^\|.*\| *this repro.*\|", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Size:
    """A count that the write-up or a script gives for one dimension of the experiment."""

    dimension: str
    count: int
    words: Remark
    is_the_papers: bool = False
    is_of_the_set_up: bool = False  # it stands where the whole experiment, or the paper's, is described


def is_about_scale(label: str) -> bool:
    """Return whether a table's row is about the size or the setting of an experiment, and not its result."""
    return bool(_SCALE_LABEL.fullmatch(" ".join(re.findall(r"\w+", label))))


def scope_rows(workspace: CheckedWorkspace) -> list[Pair]:
    """Return the rows in which the author sets the experiment's scale beside the paper's."""
    return workspace.shared(_find_scope_rows)


def _find_scope_rows(workspace: CheckedWorkspace) -> list[Pair]:
    rows = _rows_about_scale(statements_of(workspace))
    if rows:
        return rows
    for program in workspace.programs:  # an agent often writes its pages from a script
        if not program.cell_starts and _SCOPE_HEADER.search(program.source):
            block = MarkdownBlock(program.source, program.first_line)
            return _rows_about_scale(statements_in(program.path, [block]))
    return []


def _rows_about_scale(statements: Iterable[Statement]) -> list[Pair]:
    about_scale = (pair for pair in pairs_in_tables(statements) if is_about_scale(pair.label))
    return list(islice(about_scale, _MAX_SCOPE_ROWS))


def stated_sizes(workspace: CheckedWorkspace) -> list[Size]:
    """Return the counts of samples, seeds and steps in the write-up, in reading order."""
    return workspace.shared(_find_sizes)


def _find_sizes(workspace: CheckedWorkspace) -> list[Size]:
    in_scope_rows = {pair.ours.at for pair in scope_rows(workspace)}
    sizes: list[Size] = []
    for statement in statements_of(workspace):
        if len(sizes) >= MAX_SIZES:
            break
        text = statement.text
        if (
            _MAY_STATE_N.search(text) or _MAY_STATE_A_SIZE.search(text)
        ) and statement.at not in in_scope_rows:
            sizes += _sizes_of_statement(statement)
    return sizes[:MAX_SIZES]


def _sizes_of_statement(statement: Statement) -> list[Size]:
    sizes = list(sizes_in(statement.words, statement.at))
    if not sizes:
        return []
    if is_in_quoted_paragraph(statement, (statement.start + statement.end) // 2):
        sizes = [replace(size, is_the_papers=True) for size in sizes]
    is_under_set_up = any(map(_SET_UP_HEADING.search, statement.section.headings))
    is_of_the_set_up = is_under_set_up or any(size.is_the_papers for size in sizes)
    return [replace(size, is_of_the_set_up=is_of_the_set_up) for size in sizes]


def sizes_in(sentence: str, at: str) -> Iterator[Size]:
    """Yield the sizes in a sentence. In "5 seeds instead of 20", the 20 is the paper's number of seeds."""
    previous: Size | None = None
    for clause, is_the_papers in _clauses_of(sentence):
        matches = [*_COUNTED.finditer(clause), *(_N_EQUALS.finditer(clause) if "=" in clause else ())]
        for match in matches:
            dimension = next((name for name in DIMENSIONS if match.groupdict().get(name)), "n")
            count = _parse_count(match)
            agrees_in_number = count == 1 or match[0].endswith("s") or "=" in match[0]
            if agrees_in_number and (match["digits"] or dimension == "Seeds"):
                previous = Size(dimension, count, Remark(match[0], at), is_the_papers)
                yield previous
        if not matches and previous and previous.is_the_papers != is_the_papers:
            bare = _BARE_COUNT.search(clause.rstrip(" .,"))
            if bare and bare["digits"] and not _ENDS_IN_A_LABEL.search(clause[: bare.start()]):
                yield Size(previous.dimension, _parse_count(bare), Remark(bare[0], at), is_the_papers)


def _clauses_of(sentence: str) -> Iterator[tuple[str, bool]]:
    """Yield each clause, and whether it is about the paper. A subject outlasts an aside in brackets."""
    subject = previous = ""
    for piece in _CLAUSE_BREAK.split(sentence):
        clause = piece.lstrip("()")
        if piece.startswith("("):
            subject = previous if _BARE_SUBJECT.fullmatch(previous) else ""
        previous = f"{subject}{clause}" if piece.startswith(")") else clause
        yield clause, bool(_OF_THE_PAPER.search(previous)) and not _AS_IN_THE_PAPER.search(previous)


def _parse_count(match: re.Match[str]) -> int:
    if match["digits"]:
        return int(Decimal(match["digits"].replace(",", "")) * _MULTIPLES.get(match["multiple"], 1))
    word = match["count"].lower()
    return NUMBER_WORDS.get(word, 1)
