"""Comparing notebooks by what their cells showed."""

import base64
from itertools import zip_longest

from workspaces.reruns.comparing.lines import compare_text
from workspaces.reruns.comparing.pictures import compare_pictures
from workspaces.reruns.comparing.tally import NotComparableError, Tally
from workspaces.text.notebooks import NotebookCell, NotebookError, read_notebook

_PICTURE_TYPES = ("image/png", "image/jpeg")
_MAX_PICTURES_DECODED = 100


def compare_notebooks(submitted: str, produced: str, tally: Tally) -> None:
    """Compare the text and pictures under each code cell. Warnings are listed, and do not count."""
    try:
        ours, theirs = _code_cells(submitted), _code_cells(produced)
    except NotebookError as error:
        raise NotComparableError from error
    pictures: list[tuple[str, str | None, str | None]] = []
    for one, other in zip_longest(ours, theirs):
        place = f"cell {(one or other).number}, "
        compare_text(_results_of(one), _results_of(other), tally, place=place)
        if _warnings_of(one) != _warnings_of(other):
            tally.record(f"{place}standard error", _warnings_of(one), _warnings_of(other), ignore=True)
        pairs = enumerate(zip_longest(_pictures_of(one), _pictures_of(other)), start=1)
        pictures += [(f"{place}picture {number}", *pair) for number, pair in pairs]
    for position, (where, our_picture, their_picture) in enumerate(pictures):
        _compare_picture(
            our_picture, their_picture, where, tally, may_decode=position < _MAX_PICTURES_DECODED
        )
    if tally.difference_count and not any(cell.outputs for cell in ours):
        tally.summary = "The submitted notebook was saved without its outputs."


def _compare_picture(
    submitted: str | None, produced: str | None, where: str, tally: Tally, *, may_decode: bool
) -> None:
    if submitted and produced and submitted != produced and may_decode:
        try:
            compare_pictures(
                base64.b64decode(submitted), base64.b64decode(produced), tally, place=f"{where}, "
            )
        except (NotComparableError, ValueError):
            pass
        else:
            return
    tally.compared += 1
    if submitted != produced:
        tally.record(
            where, submitted and "a picture", produced and ("another picture" if submitted else "a picture")
        )


def _code_cells(text: str) -> list[NotebookCell]:
    return [cell for cell in read_notebook(text).cells if cell.kind == "code"]


def _results_of(cell: NotebookCell | None) -> str:
    return "\n".join(output.text for output in cell.outputs if output.stream != "stderr") if cell else ""


def _warnings_of(cell: NotebookCell | None) -> str | None:
    texts = [output.text for output in cell.outputs if output.stream == "stderr"] if cell else []
    return "\n".join(texts) or None


def _pictures_of(cell: NotebookCell | None) -> list[str]:
    pictures = []
    for output in cell.outputs if cell else ():
        if output.has_picture:
            kinds = [*_PICTURE_TYPES, *(kind for kind in output.data if kind.startswith("image/"))]
            pictures.append(next(output.data[kind].strip() for kind in kinds if kind in output.data))
    return pictures
