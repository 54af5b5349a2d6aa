"""The author's value and the paper's, paired by the headings of a table."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Literal

from workspaces.checks.statements import Statement
from workspaces.evidence.model import Remark
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import one_line

MAX_CELL_QUOTED = 260
_MAX_LABEL_LENGTH = 80

Side = Literal["ours", "paper"]

_OURS = lazy_pattern(
    r"\b(?:ours?|mine|my|measured|obtained|observed|(?:this )?(?:repro(?:duced|duction)?|replicat(?:ed|ion)|"
    r"re-?implement(?:ed|ation)|re-?run)|this (?:work|study|run|repo\w*))\b",
    re.IGNORECASE,
)
_PAPERS = lazy_pattern(
    r"\b(?:paper(?:'s|’s)?|orig(?:inal)?|reported|published|claimed|authors?(?:'s|')?|\w+ et al|"
    r"full(?:[ -]\w+)? (?:replication|reproduction|scale))\b",
    re.IGNORECASE,
)
# A heading that speaks of a side, but is over a difference, a verdict or a claim's wording.
_NEITHER = lazy_pattern(
    r"\b(?:gap|diff\w*|delta|vs|minus|match\w*|verdict|status|claim|assertion|reference|section|anchor)\b|[Δ?]",
    re.IGNORECASE,
)
_FILLER = lazy_pattern(r"\b(?:results?|values?|target|in|the|from|real|run|executed)\b|[\W_]+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Pair:
    """One quantity or setting, as each side has it."""

    label: str
    ours: Remark
    paper: Remark
    context: str  # the rest of its row or sentence, where an author says whether they agree
    group: str  # the locator of its table's first row, or of its sentence


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    at: str


def pairs_in_tables(statements: Iterable[Statement]) -> Iterator[Pair]:
    """Yield the pairs of each table that has the two sides as columns or as rows."""
    for table, grouped in groupby(statements, key=attrgetter("table")):
        if table is None:
            continue
        whole_rows = [statement for statement in grouped if len(statement.row) == len(table.headings)]
        names = [*table.headings, *(cell.text for statement in whole_rows for cell in statement.row[:2])]
        if whole_rows and _PAPERS.search(" ".join(names)):
            rows = [_Row([html.unescape(cell.text) for cell in row.row], row.at) for row in whole_rows]
            header = _Row(table.headings, rows[0].at)
            yield from list(_pairs_of_columns(header, rows)) or _pairs_of_rows(header, rows)


@lru_cache(maxsize=2000)
def _side_of(heading: str) -> Side | None:
    if _NEITHER.search(heading) and not heading.lower().startswith("our "):
        return None
    papers = _PAPERS.search(heading)
    if _OURS.search(_PAPERS.sub("", heading)):
        return "ours"
    return "paper" if papers else None


@lru_cache(maxsize=2000)
def _without_side(heading: str) -> str:
    """Return what a heading says beside whose it is: "mae" for "MAE (ours)"."""
    return _FILLER.sub(" ", _OURS.sub("", _PAPERS.sub("", heading))).strip().casefold()


def _match_sides(headings: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the positions of each heading of ours and of the paper's that goes with it."""
    sides = [_side_of(heading) for heading in headings]
    if "paper" not in sides:
        return
    topics = [" ".join(_without_side(heading).split()) for heading in headings]
    papers = {topics[index]: index for index, side in enumerate(sides) if side == "paper"}
    ours = [index for index, side in enumerate(sides) if side == "ours"]
    if len(papers) == 1 and len(ours) == 1:
        yield ours[0], sides.index("paper")
        return
    unmarked = [index for index, side in enumerate(sides) if side is None and topics[index]]
    for index in ours or unmarked:
        if topics[index] in papers:
            yield index, papers[topics[index]]
        elif ours and list(papers) == [""]:
            yield index, papers[""]
        elif ours and papers.get("") == index + 1:
            yield index, index + 1


def _pairs_of_columns(header: _Row, rows: list[_Row]) -> Iterator[Pair]:
    matches = list(_match_sides(header.cells))
    first_paired = min((min(match) for match in matches), default=0)
    for row in rows:
        for ours, paper in matches:
            topic = _topic_of(header.cells[ours]) if len(matches) > 1 else ""
            label = _label(*row.cells[:first_paired][-2:], topic) or _label(header.cells[ours])
            context = " ".join(row.cells[max(ours, paper) + 1 :])
            yield from _pair(label, (row.cells[ours], row.at), (row.cells[paper], row.at), context, header.at)


def _pairs_of_rows(header: _Row, rows: list[_Row]) -> Iterator[Pair]:
    names = [" ".join(cell for cell in row.cells[:2] if any(map(str.isalpha, cell))) for row in rows]
    if any(len(name) > _MAX_LABEL_LENGTH for name in names):
        return
    for ours, paper in _match_sides(names):
        ours_row, paper_row = rows[ours], rows[paper]
        for heading, own, quoted in zip(header.cells, ours_row.cells, paper_row.cells, strict=True):
            if not _side_of(own) and not _side_of(quoted) and any(map(str.isdigit, own)):
                label = _label(_topic_of(names[ours]), heading)
                yield from _pair(label, (own, ours_row.at), (quoted, paper_row.at), "", header.at)


def _topic_of(heading: str) -> str:
    return _OURS.sub("", heading).replace("()", "").strip(" -–—:,()")


def _label(*parts: str) -> str:
    return one_line(" · ".join(filter(None, parts)), _MAX_LABEL_LENGTH)


def _pair(label: str, ours: tuple[str, str], paper: tuple[str, str], context: str, group: str) -> list[Pair]:
    """Return the pair of two cells, each given with its place, unless one is empty or a dash."""
    if not all(any(map(str.isalnum, text)) for text, _ in (ours, paper)):
        return []
    own, quoted = (Remark(one_line(text, MAX_CELL_QUOTED), at) for text, at in (ours, paper))
    return [Pair(label, own, quoted, context, group)]
