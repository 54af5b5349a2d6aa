"""Import a model's grades on a submission. They are opinions, and never enter people's score."""

import hashlib
from dataclasses import dataclass

import msgspec
from django.db import transaction

from reviews.domain import access, rubrics
from reviews.domain.errors import ActionError
from reviews.models import AuditEntry, MachineGrading, Paper, Revision, Role, User
from reviews.scoring import rubric_keys
from workspaces import store
from workspaces.text import count


@dataclass(frozen=True)
class Plan:
    paper: Paper
    status: str  # new, changed or unchanged
    gives_rubric: bool
    warnings: list[str]


def plan(revision: Revision, upload: rubrics.Upload) -> Plan:
    content, submission = upload.content, revision.submission
    if not content.marks:
        raise ActionError("This is a rubric with no grades in it. Load it as the paper's rubric.", "file")
    if (paper := submission.paper) is None:
        raise ActionError("Say which paper this submission is about first.")
    version, warnings = rubrics.current(paper), []
    if content.system and content.system.casefold() != submission.participant.name.casefold():
        warnings.append(
            f"The file grades “{content.system}”; this submission is by {submission.participant}."
        )
    if content.paper_id and not paper.aliases.filter(key=content.paper_id.casefold()).exists():
        warnings.append(f"The file names paper “{content.paper_id}”; this is paper {paper.public_id}.")
    if version and (
        others := len(content.rubric.items) - len(rubric_keys.matches(content.rubric, version.rubric))
    ):
        if others == len(content.rubric.items):
            raise ActionError(f"No item of this file is in the rubric of paper {paper.public_id}.", "file")
        warnings.append(
            f"The paper's rubric lacks {count(others, 'item')} of this file. "
            "The model's score is worked out on the file's own rubric."
        )
    last = revision.machine_gradings.filter(model=content.model).values_list("sha256", flat=True).last()
    status = "unchanged" if last == hashlib.sha256(upload.data).hexdigest() else "changed" if last else "new"
    return Plan(paper, status, version is None, warnings)


@transaction.atomic
def load(user: User, revision: Revision, upload: rubrics.Upload) -> Plan:
    """It supersedes the same model's earlier grades. A paper with no rubric takes the one in the file."""
    submission, content = revision.submission, upload.content
    access.require(user, submission.challenge, Role.ORGANIZER)
    access.require_reviewer(user, submission)
    access.lock(submission.challenge)
    submission.lock()
    planned = plan(revision, upload)
    if planned.gives_rubric:
        rubrics.load(user, planned.paper, upload, reason=f"The rubric inside {upload.name}")
    if planned.status != "unchanged":
        grading = MachineGrading.objects.create(
            author=user,
            revision=revision,
            file_name=upload.name,
            sha256=store.put_bytes(upload.data).sha256,
            model=content.model,
            system=content.system,
            tree=msgspec.to_builtins(content.rubric),
            grades=msgspec.to_builtins(content.marks),
        )
        AuditEntry.write(user, submission.challenge, "grading.imported", grading, sha256=grading.sha256)
    return planned
