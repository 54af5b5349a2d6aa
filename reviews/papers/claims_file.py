"""Read official claim lists: the ICML 2026 challenge's JSON shapes, or a table."""

import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from reviews.sheets.files import SheetError, decode_text_file, is_workbook, read_table
from workspaces.text import paper_ids, tables
from workspaces.text.strings import one_line, snake_case, without_terminal_codes
from workspaces.text.typed_numbers import read_claim_position
from workspaces.text.values import as_list, as_object, as_text

MAX_CLAIMS = 200
MAX_CLAIM_LENGTH = 5000
_MAX_QUOTED_KEY_LENGTH = 80

_COLUMN_BY_HEADING = {
    **dict.fromkeys(("paper", "paper_id", "orid", "openreview", "openreview_id"), "paper"),
    **dict.fromkeys(("arxiv", "arxiv_id"), "arxiv"),
    **dict.fromkeys(("title", "paper_title"), "title"),
    **dict.fromkeys(("text", "claim_text", "statement"), "text"),
    **dict.fromkeys(("position", "number", "claim_number", "no"), "position"),
    **dict.fromkeys(("claim", "claims"), "claim"),  # the text or the position, whichever is not there
}
# A "{", or a "[" before a bracket, a brace or a string. It may follow a line with a comment or a code fence,
# so that the error is then about the JSON and not about a table.
_JSON_START = re.compile(r'\s*((//|```).*\s*)?(\{|\[\s*[\[\]{"])')
_ID_FIELDS = ("orid", "openreview_id", "paper", "paper_id", "arxiv", "arxiv_id", "alphaxiv", "pid")


@dataclass(frozen=True)
class PaperClaims:
    """What a file says of one paper."""

    ids: tuple[str, ...]  # the main one first; empty where the file does not say which paper it is about
    title: str
    claims: tuple[str, ...]


def read_claims(data: bytes) -> list[PaperClaims]:
    """Read a JSON, CSV or xlsx file of claims, or raise `SheetError` with all that is wrong."""
    text = "" if is_workbook(data) else decode_text_file(data)
    papers = _papers_in_json(text) if _JSON_START.match(text) else _papers_in_table(data)
    if problems := _problems_in_papers(papers):
        raise SheetError(*problems)
    return _without_shared_ids(papers)


def _problems_in_papers(papers: list[PaperClaims]) -> list[str]:
    problems = []
    main_ids = set[str]()
    for paper in papers:
        name = f"Paper {paper.ids[0]}" if paper.ids else "The list"
        if paper.ids:
            main_id = paper.ids[0].casefold()
            if main_id in main_ids:
                problems.append(f"{name} is listed twice.")
            main_ids.add(main_id)
        problems.extend(f"{name}: {problem}" for problem in problems_in_claims(paper.claims))
    if not any(paper.claims for paper in papers):
        problems.append("The file holds no claims.")
    return problems


def _without_shared_ids(papers: list[PaperClaims]) -> list[PaperClaims]:
    """Leave each id to one paper only.

    A conference lists a talk beside its poster, with one arXiv id and claims of its own for each. They stay
    two papers. The shared id goes to the one whose main id is more than a programme number.
    """
    owners = {paper.ids[0].casefold(): paper for paper in papers if paper.ids}
    programme_numbers_last = sorted(owners.values(), key=lambda paper: paper.ids[0].isdecimal())
    for paper in programme_numbers_last:
        for further_id in paper.ids[1:]:
            owners.setdefault(further_id.casefold(), paper)
    separated = []
    for paper in papers:
        own_ids = tuple(paper_id for paper_id in paper.ids if owners[paper_id.casefold()] is paper)
        separated.append(replace(paper, ids=own_ids))
    return separated


def problems_in_claims(claims: tuple[str, ...]) -> list[str]:
    """Return what is wrong with one paper's list of claims, each problem as the end of a sentence."""
    if len(claims) > MAX_CLAIMS:
        return [f"there are more claims than the limit of {MAX_CLAIMS}."]
    problems = []
    for position, claim in enumerate(claims, 1):
        first_position = claims.index(claim) + 1
        if not claim:
            problems.append(f"claim {position} has no text.")
        elif len(claim) > MAX_CLAIM_LENGTH:
            problems.append(f"claim {position} is longer than {MAX_CLAIM_LENGTH:,} characters.")
        elif first_position < position:
            problems.append(f"claim {position} repeats claim {first_position}.")
    return problems


def tidy_claim(claim: str) -> str:
    """Put a claim on one line. One that is too long is cut just past the limit, so it is still refused."""
    return one_line(without_terminal_codes(claim), MAX_CLAIM_LENGTH + 2)


# JSON.


def parse_strict_json(text: str) -> Any:
    """Parse JSON, raising `SheetError` if it is not valid or if an object has the same key twice."""
    try:
        return json.loads(text, object_pairs_hook=_object_with_unique_keys)
    except json.JSONDecodeError as error:
        raise SheetError(f"Line {error.lineno}: this is not valid JSON ({error.msg}).") from error
    except (ValueError, RecursionError) as error:
        raise SheetError("The JSON is nested too deeply or holds too long a number.") from error


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key_counts = Counter(key for key, _ in pairs)
        repeated = next(key for key, count in key_counts.items() if count > 1)
        raise SheetError(
            f"The key “{one_line(repeated, _MAX_QUOTED_KEY_LENGTH)}” occurs twice in one object."
        )
    return fields


def _papers_in_json(text: str) -> list[PaperClaims]:
    """Read a list of papers, a bare list of claims, a single paper, or lists of claims keyed by paper id."""
    document = parse_strict_json(text)
    if isinstance(document, list):
        records = [as_object(item) for item in document]
        if any(_claims_field(record) is not None for record in records):
            return [_paper_from_json(record, _claims_field(record)) for record in records]
        return [_paper_from_json({}, claims=document)]
    if isinstance(_claims_field(document), list):
        return [_paper_from_json(document, _claims_field(document))]
    return _papers_keyed_by_id(document)


def _papers_keyed_by_id(document: dict[str, Any]) -> list[PaperClaims]:
    """Read `{ID: [CLAIM]}`, or `{"claims": {ID: [CLAIM]}}` with a list of "papers" that may describe them."""
    records = [as_object(item) for item in as_list(document.get("papers"))]
    record_by_id = {as_text(record.get("orid")): record for record in records}
    claims_by_id = document["claims"] if isinstance(document.get("claims"), dict) else document
    for key, claims in claims_by_id.items():
        if not isinstance(claims, list):
            quoted = one_line(key, _MAX_QUOTED_KEY_LENGTH)
            raise SheetError(f"This is not a claim list: “{quoted}” should hold a list of claims.")
    papers = []
    for paper_id in record_by_id | claims_by_id:
        record = {**record_by_id.get(paper_id, {}), "orid": paper_id}
        papers.append(_paper_from_json(record, claims_by_id.get(paper_id)))
    return papers


def _claims_field(record: dict[str, Any]) -> object:
    return record.get("claims", record.get("current_claims"))


def _paper_from_json(record: dict[str, Any], claims: object) -> PaperClaims:
    ids = [as_text(record.get(field)) for field in _ID_FIELDS]
    title = as_text(record.get("title") or record.get("paper_title"))
    texts = tuple(_claim_text(claim) for claim in as_list(claims))
    return PaperClaims(paper_ids.unique_paper_ids(ids), one_line(title), texts)


def _claim_text(claim: object) -> str:
    """Return the text of a claim that is a string or an object with one. Anything else has none."""
    fields = as_object(claim)
    text = fields.get("text") or fields.get("claim") or claim
    return tidy_claim(text) if isinstance(text, str) else ""


# Tables, with one claim to a row.


def _papers_in_table(data: bytes) -> list[PaperClaims]:
    table = read_table(data, _COLUMN_BY_HEADING, example=("paper", "text"))
    if "threshold" in map(snake_case, table.header):
        raise SheetError(f"Row {table.line}: with its thresholds, this is a file of anchors, not of claims.")
    text_column, position_column = _text_and_position_columns(table)
    rows_by_paper = _group_by_paper(table.rows)
    _check_texts_and_papers(table, text_column, rows_by_paper)
    papers = []
    problems: list[str] = []
    for rows in rows_by_paper.values():
        try:
            ordered_rows = _in_order_of_position(rows, position_column)
        except SheetError as error:
            problems.extend(error.problems)
        else:
            papers.append(_paper_from_rows(ordered_rows, text_column))
    if problems:
        raise SheetError(*problems)
    return papers


def _text_and_position_columns(table: tables.Table) -> tuple[str, str]:
    """Say which column has the claims' texts and which their positions. "claim" may stand for either."""
    if "text" in table.columns:
        return "text", "position" if "position" in table.columns else "claim"
    if "claim" in table.columns:
        return "claim", "position"
    raise SheetError(f"Row {table.line}: a claim list needs the columns paper and text.")


def _group_by_paper(rows: list[tables.TableRow]) -> dict[str, list[tables.TableRow]]:
    """Group rows by their paper's id. Those that name no paper are under the empty key."""
    rows_by_paper: dict[str, list[tables.TableRow]] = {}
    for row in rows:
        paper_id = paper_ids.normalise_paper_id(row["paper"] or row["arxiv"])
        rows_by_paper.setdefault(paper_id.casefold(), []).append(row)
    return rows_by_paper


def _check_texts_and_papers(
    table: tables.Table, text_column: str, rows_by_paper: dict[str, list[tables.TableRow]]
) -> None:
    """Raise `SheetError` unless every row has a text, and either all rows name a paper or none does."""
    problems = [f"Row {row.line}: the claim has no text." for row in table.rows if not row[text_column]]
    if len(rows_by_paper) > 1:
        problems.extend(f"Row {row.line}: the paper is not named." for row in rows_by_paper.get("", []))
    if all(row[text_column].isdecimal() for row in table.rows):
        problems.append(f"The column “{text_column}” holds numbers, not texts. Add a column named text.")
    if problems:
        raise SheetError(*problems)


def _in_order_of_position(rows: list[tables.TableRow], column: str) -> list[tables.TableRow]:
    """Sort one paper's rows by position, if they have any. Raise `SheetError` for a gap or a repeat."""
    if not any(row[column] for row in rows):
        return rows
    _check_positions_are_readable(rows, column)
    ordered_rows = sorted(rows, key=lambda row: read_claim_position(row[column]) or 0)
    for expected, row in enumerate(ordered_rows, 1):
        position = read_claim_position(row[column])
        if position != expected:
            problem = "is used twice" if position == expected - 1 else f"is given, but {expected} is not"
            raise SheetError(f"Row {row.line}: position {position} {problem} for this paper.")
    return ordered_rows


def _check_positions_are_readable(rows: list[tables.TableRow], column: str) -> None:
    problems = []
    for row in rows:
        if not row[column]:
            problems.append(
                f"Row {row.line}: the position is empty, though other claims of this paper have one."
            )
        elif read_claim_position(row[column]) is None:
            problems.append(f"Row {row.line}: “{row[column]}” is not a claim's position, such as 2.")
    if problems:
        raise SheetError(*problems)


def _paper_from_rows(rows: list[tables.TableRow], text_column: str) -> PaperClaims:
    ids = [row["paper"] for row in rows] + [row["arxiv"] for row in rows]
    title = next((row["title"] for row in rows if row["title"]), "")
    texts = tuple(tidy_claim(row[text_column]) for row in rows)
    return PaperClaims(paper_ids.unique_paper_ids(ids), one_line(title), texts)
