"""Read AgentActionBench and PaperBench files: a rubric, or a judge's grades with the rubric inside them."""

import json
from dataclasses import dataclass
from typing import Any

from reviews.rubrics.rubric_nodes import MAX_DEPTH, Node, NodeReader, finite_number, scalar_text
from reviews.scoring import rubrics
from reviews.scoring.rubrics import Mark, Rubric, RubricScores
from reviews.sheets.files import SheetError, check_file_size, without_code_fence
from workspaces.text.strings import one_line
from workspaces.text.values import as_object

# The keys under which the benchmarks' results hold a rubric, from the outermost in.
_WRAPPER_KEYS = ("paperbench_result", "judge_output", "graded_task_tree", "rubrics")
_MAX_NAME_LENGTH = 200
_MAX_ROUNDING_ERROR = 1e-4  # in the score that a file states


@dataclass(frozen=True)
class RubricFile:
    """What a file holds. The model, paper and system are empty unless the file names them."""

    rubric: Rubric
    marks: dict[str, Mark]  # by position path; empty if the file is not graded
    model: str  # the judge
    paper_id: str
    system: str  # whose work was graded
    stated_score: float | None
    warnings: list[str]

    @property
    def scores(self) -> RubricScores:
        return rubrics.score_rubric(self.rubric, self.marks)


def read_rubric(data: bytes) -> RubricFile:
    """Read a file of either benchmark, or raise SheetError with all that is wrong with it."""
    content, metadata = _unwrap(_parse_json(data))
    reader = NodeReader()
    if _is_tree(content):
        rubric = reader.read_tree(content)
        metadata = content | metadata  # a graded tree's root states the score
    elif _is_list_of_criteria(content):
        rubric = reader.read_list(content)
    else:
        raise SheetError(_why_not_a_rubric(content))
    if reader.problems:
        raise SheetError(*reader.problems)

    stated_score = finite_number(metadata.get("final_score", metadata.get("score")))
    return RubricFile(
        rubric,
        reader.marks,
        model=_judge_name(metadata),
        paper_id=_short_name(metadata.get("paper_id")),
        system=_short_name(metadata.get("system_name")),
        stated_score=stated_score,
        warnings=reader.warnings + _warnings_about_score(rubric, reader.marks, stated_score),
    )


def _parse_json(data: bytes) -> Any:
    check_file_size(len(data))
    if not data.strip():
        raise SheetError("The file is empty.")
    try:
        return json.loads(without_code_fence(data.decode(json.detect_encoding(data))))
    except json.JSONDecodeError as error:
        raise SheetError(
            f"Line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
        ) from error
    except UnicodeDecodeError as error:
        raise SheetError("The file is not JSON text in UTF-8. Save it as that.") from error
    except RecursionError as error:
        raise SheetError(f"The file is nested deeper than the limit of {MAX_DEPTH} levels.") from error
    except ValueError as error:
        raise SheetError("The file holds a number that is too long to read.") from error


def _unwrap(document: Any) -> tuple[Any, Node]:
    """Return what is inside the benchmarks' wrappers, and all that those wrappers say about it."""
    metadata: Node = {}
    for key in _WRAPPER_KEYS:
        if isinstance(document, dict) and key in document:
            metadata |= document
            document = document[key]
            if document is None:
                raise SheetError(f"The file holds no rubric or grades: its “{key}” is null.")
    return document, metadata


def _is_tree(content: Any) -> bool:
    return isinstance(content, dict) and ("sub_tasks" in content or "requirements" in content)


def _is_list_of_criteria(content: Any) -> bool:
    return isinstance(content, list) and any("criteria" in as_object(row) for row in content)


def _why_not_a_rubric(content: Any) -> str:
    if content == []:
        return "The rubric has no items."
    if _is_about_claims(content):
        return "This file holds claims or verdicts on claims: it is not a rubric grading or a rubric."
    return (
        "This is not a rubric or a rubric grading. An AgentActionBench list has items with “criteria”; "
        "a PaperBench tree has “requirements” and “sub_tasks”."
    )


def _is_about_claims(content: Any) -> bool:
    """Say whether it, or something directly inside it, is an object with a list of claims."""
    if isinstance(content, dict):
        records = [content, *content.values()]
    elif isinstance(content, list):
        records = content
    else:
        return False
    return any(isinstance(as_object(record).get("claims"), list) for record in records)


def _warnings_about_score(rubric: Rubric, marks: dict[str, Mark], stated_score: float | None) -> list[str]:
    total = rubrics.score_rubric(rubric, marks).total
    warnings = []
    if stated_score is not None and marks and abs(stated_score - total.low) > _MAX_ROUNDING_ERROR:
        warnings.append(f"The file states a score of {stated_score:.6g}; its items give {total.low:.6g}.")
    if not total.share:
        warnings.append("No item has any weight, so every score is 0.")
    return warnings


def _judge_name(metadata: Node) -> str:
    """Return the name of the model that graded the file or, failing that, the type of judge."""
    configured_model = as_object(metadata.get("completer_config")).get("model")
    return _short_name(metadata.get("model") or configured_model or metadata.get("judge_type"))


def _short_name(value: Any) -> str:
    return one_line(scalar_text(value), _MAX_NAME_LENGTH)
