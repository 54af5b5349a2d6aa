"""A challenge's cases as rows, for scripts and spreadsheets."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from reviews.domain import access
from reviews.models import Challenge, Role, User
from workspaces import numbers

FORMATS = ("csv", "json")
CASE_COLUMNS = (
    *("submission", "revision", "participant", "paper", "claim", "claim_text", "self_declared", "targets"),
    *("targets_suggested", "recorded", "completion_recorded", "completion", "own_rule", "anchor"),
    *("state", "decision", "decided_by", "judge_verdict", "reasons"),
)


def case_rows(user: User, challenge: Challenge) -> Iterator[dict[str, Any]]:
    """The present cases of each submission's latest revision."""
    access.require(user, challenge, Role.ORGANIZER)
    names = {person.pk: str(person) for person in User.objects.all()}
    cases = (
        access.cases_for(user)
        .filter(revision__submission__challenge=challenge, revision__is_latest=True, retired=False)
        .select_related("decision", "revision__submission__participant", "revision__submission__paper")
        .order_by("revision__submission", "position")
    )
    for case in cases.iterator(chunk_size=1000):
        revision, submission = case.revision, case.revision.submission
        withheld = submission.participant.user_id == user.pk  # nobody reads the verdicts on their own work
        decision = None if withheld else case.standing
        final = decision.final if decision else None
        yield {
            "submission": submission.pk,
            "revision": revision.number,
            "participant": submission.participant.name,
            "paper": submission.paper.public_id if submission.paper else None,
            "claim": case.position,
            "claim_text": case.text,
            "self_declared": case.self_declared,
            "targets": case.target_ids,
            "targets_suggested": case.is_suggested,
            "recorded": case.recorded or None,
            "completion_recorded": revision.gate_recorded,
            "completion": revision.gate_result or None,
            "own_rule": case.rule_result or None,
            "anchor": case.anchor_outcome or None,
            "state": "withheld" if withheld else decision.state if decision else "unreviewed",
            "decision": final,
            "decided_by": "; ".join(names[pk] for pk in decision.decided_by) if decision and final else None,
            "judge_verdict": None,
            "reasons": case.flags if submission.paper else [*case.flags, "paper needed"],
        }


def render(rows: Iterator[dict[str, Any]], columns: tuple[str, ...], file_format: str) -> str:
    if file_format == "json":
        return json.dumps(list(rows), ensure_ascii=False, indent=2) + "\n"
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> str:
    """A spreadsheet must not take someone's text for a formula."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    text = "; ".join(value) if isinstance(value, list) else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and numbers.finite(text) is None
    return f"'{text}" if is_formula else text
