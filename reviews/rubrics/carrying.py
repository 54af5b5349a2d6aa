"""Which revisions a grade counts for.

A grade is never copied. It counts for the next revision too if every file that it cites is unchanged there.
One that cites nothing was given on the whole revision, and stays behind.

The caller holds the submission's lock.
"""

from collections.abc import Collection
from functools import partial
from itertools import pairwise

from reviews.models import Grade, Revision, Submission
from reviews.rubrics import scorecards
from workspaces.files import attached
from workspaces.rendering.files import parse_locator

_GRADES_PER_UPDATE = 500


def carry_grades_to(new_revision: Revision) -> None:
    """Extend to a new revision those grades of the one before it that still hold."""
    if new_revision.number > 1:
        previous = new_revision.submission.revisions.get(number=new_revision.number - 1)
        _carry(list(Grade.objects.on_revision(previous)), previous, new_revision)


def carry_again_from(revision: Revision, item_keys: Collection[str]) -> None:
    """Work out again what later revisions inherit on some items, after these were graded on this one."""
    revisions = revision.with_later_ones()  # asked under the lock: `is_latest` may be out of date
    if len(revisions) == 1:
        return
    carried_beyond = Grade.objects.filter(item_key__in=item_keys, carried_to__in=revisions[1:])
    carried_beyond.filter(revision__number__lt=revision.number).update(carried_to=revision)
    carried_beyond.update(carried_to=None)
    for earlier, later in pairwise(revisions):
        _carry(list(Grade.objects.on_revision(earlier).filter(item_key__in=item_keys)), earlier, later)


def void_grades_citing(submission: Submission, folder: str) -> None:
    """Stop counting the grades that cite a file in the folder of a removed attachment."""
    grades = Grade.objects.filter(revision__submission=submission)
    citing_ids = [
        pk
        for pk, citations in grades.values_list("pk", "citations")
        if any(citation["at"].startswith(f"{folder}/") for citation in citations)
    ]
    _update_grades(citing_ids, is_void=True)


def _carry(grades: list[Grade], earlier: Revision, later: Revision) -> None:
    holds = partial(_cites_only_unchanged_files, earlier=earlier, later=later)
    carried_ids = []
    for current in scorecards.current_grades_by_item(grades).values():
        carried_ids += [grade.pk for grade in scorecards.grades_that_remain(current, holds)]
    _update_grades(carried_ids, carried_to=later)


def _cites_only_unchanged_files(grade: Grade, *, earlier: Revision, later: Revision) -> bool:
    """Say whether a grade cites something, and all of it is the same in both revisions."""
    for citation in grade.citations:
        if attached.rerun_folder_of(citation["at"]) and earlier.workspace.digest != later.workspace.digest:
            return False
        if attached.is_attached(citation["at"]):  # a trace belongs to every revision
            continue
        path = parse_locator(earlier.workspace.tree, citation["at"]).path
        if earlier.workspace.tree.sha256(path) != later.workspace.tree.sha256(path):
            return False
    return bool(grade.citations)


def _update_grades(ids: list[int], **columns: object) -> None:
    for start in range(0, len(ids), _GRADES_PER_UPDATE):
        Grade.objects.filter(pk__in=ids[start : start + _GRADES_PER_UPDATE]).update(**columns)
