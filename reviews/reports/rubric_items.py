"""Choose the graded items that a PDF prints. Its attached data has them all."""

from typing import Any

MOST_PLAIN = 120


def printed(rubric: dict[str, Any] | None) -> dict[str, Any]:
    """Every item that has a note, a citation or a disagreement, and the heaviest of the rest."""
    explained, plain = [], []
    for item in rubric["items"] if rubric else ():
        if any(g["note"] or g["citations"] or g["value"] != item["result"] for g in item["grades"]):
            explained.append(item)
        else:
            plain.append(item)
    return {"explained": explained, "plain": plain[:MOST_PLAIN], "left_out": len(plain[MOST_PLAIN:])}
