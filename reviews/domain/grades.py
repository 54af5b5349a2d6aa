"""A person grades a rubric item, withdraws the grade, or undoes what they did last."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.db import transaction

from reviews.domain import access, citations, rubrics
from reviews.domain.errors import ActionError, OutdatedError
from reviews.domain.verdicts import MAX_CITATIONS
from reviews.models import AuditEntry, Grade, Revision, RubricVersion, User
from workspaces.text import clean

MAX_NOTE = 10_000


@dataclass(frozen=True)
class Answer:
    value: str  # empty to withdraw
    note: str = ""
    citations: list[str] = field(default_factory=list)
    is_ruling: bool = False


def last_by(user: User, revision: Revision, item_key: str) -> Grade | None:
    return revision.grades.filter(author=user, item_key=item_key).last()


def undoable(user: User, revision: Revision, item_keys: Collection[str]) -> Grade | None:
    """Their last step that is not an undo and was not undone, unless its item has left the rubric."""
    last = revision.grades.filter(author=user, undoes=None, undone_by=None).last()
    return last if last and last.item_key in item_keys else None


@transaction.atomic
def give(user: User, revision: Revision, item_key: str, answer: Answer, *, seen: int) -> Grade:
    """`seen` is the id of their own last grade on this item as their page showed it, or 0."""
    membership = access.require_reviewer(user, revision.submission)
    version = _lock(revision)
    if all(item.key != item_key for item in version.rubric.items):
        raise OutdatedError("The rubric changed since this tab was opened, and no longer has this item.")
    last = last_by(user, revision, item_key)
    if (last.pk if last else 0) != seen:
        raise OutdatedError("You graded this item in another tab since this one was opened.", "seen")
    _validate(answer, last)
    if answer.is_ruling and not membership.organizes:
        raise ActionError("Only an organizer can settle a disagreement.")
    grade = Grade(item_key=item_key, value=answer.value)
    if answer.value:
        grade.note, grade.is_ruling = clean(answer.note).replace("\r\n", "\n").strip(), answer.is_ruling
        grade.citations = [citations.cite(revision, at) for at in dict.fromkeys(answer.citations)]
    return _record(user, revision, version, grade)


@transaction.atomic
def undo(user: User, revision: Revision, *, seen: int) -> Grade:
    """Puts back what they held before grade `seen`, by adding a record: nothing is erased."""
    access.require_reviewer(user, revision.submission)
    version = _lock(revision)
    step = undoable(user, revision, {item.key for item in version.rubric.items})
    if step is None:
        raise ActionError("There is nothing to undo.")
    if step.pk != seen:
        raise OutdatedError("You have graded in another tab since. Reload to see what would be undone.")
    before = revision.grades.filter(author=user, item_key=step.item_key, pk__lt=step.pk).last() or Grade()
    restored = {name: getattr(before, name) for name in ("value", "note", "citations", "is_ruling")}
    return _record(user, revision, version, Grade(item_key=step.item_key, undoes=step, **restored))


def _lock(revision: Revision) -> RubricVersion:
    revision.submission.lock()
    if version := rubrics.current(revision.submission.paper):
        return version
    raise OutdatedError("This submission's paper has no rubric.")


def _validate(answer: Answer, last: Grade | None) -> None:
    if answer.value not in (*Grade.Value.values, ""):
        raise ActionError("Choose Pass or Fail.", "value")
    if not answer.value and not (last and last.value):
        raise ActionError("You have no grade here to withdraw.", "value")
    if len(answer.note) > MAX_NOTE:
        raise ActionError(f"The note is longer than the limit of {MAX_NOTE:,} characters.", "note")
    if len(answer.citations) > MAX_CITATIONS:
        raise ActionError(f"Cite at most {MAX_CITATIONS} places.", "citations")


def _record(user: User, revision: Revision, version: RubricVersion, grade: Grade) -> Grade:
    grade.author, grade.revision, grade.rubric_version = user, revision, version
    grade.save()
    action = "grade.undone" if grade.undoes_id else "grade.given"
    AuditEntry.write(
        user, revision.submission.challenge, action, grade, item=grade.item_key, value=grade.value
    )
    return grade
