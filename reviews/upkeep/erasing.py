"""What a purge does to each kind of row that belongs to a submission."""

from typing import Any, NamedTuple

import msgspec
from django.db.models import CharField, Model, QuerySet, Value
from django.db.models.functions import Cast, Concat

from reviews import models
from workspaces import ingest
from workspaces.evidence.model import VERSION, Evidence
from workspaces.files.trees import FileTree
from workspaces.models import Workspace
from workspaces.readers import traces

ERASED_TEXT = "(purged)"
PURGED_TITLE = "Purged submission"
_EMPTY_BASIS: dict[str, Any] = {"claim": "", "targets": {}, "files": {}, "anchors": {}, "workspace": None}
# The actions whose audit entries name or quote the files.
_QUOTING_ACTIONS = (
    "claim.made",
    "claim.reworded",
    "target.added",
    "case.set_aside",
    "submission.write_up",
    "rerun.queued",
)
_VIA_REVISION = "revision__submission"
_VIA_CASE = "case__revision__submission"


class Blanking(NamedTuple):
    """How to empty the rows of a model that a purge keeps."""

    submission_lookup: str
    blanks: dict[str, Any]  # what replaces each column whose text came from the submission's files
    peoples_words: tuple[str, ...] = ()  # the columns that people typed


# Each model that leads to a submission is in one of these three. A test fails for one that is not.
DELETED_MODELS: dict[type[Model], str] = {  # each with the lookup of its submission
    models.AddedTarget: _VIA_REVISION,
    models.Attachment: "submission",
    models.Band: _VIA_REVISION,
    models.Decision: _VIA_CASE,
    models.Finding: _VIA_REVISION,
    models.HiddenText: "submission",
    models.ItemOpinion: _VIA_REVISION,
    models.Lead: _VIA_CASE,
    models.LeadAnswer: f"lead__{_VIA_CASE}",
    models.LeadFiling: _VIA_CASE,
    models.MachineGrading: _VIA_REVISION,
    models.MadeClaim: _VIA_REVISION,
    models.Observation: _VIA_REVISION,
    models.Reading: _VIA_CASE,
    models.ReleasedSheet: "submission",
    models.Rerun: _VIA_REVISION,
    models.SetAside: _VIA_REVISION,
    models.WriteUpChoice: _VIA_REVISION,
}
BLANKED_MODELS: dict[type[Model], Blanking] = {
    models.Assessment: Blanking("submission", {"overall": ""}),
    models.Binding: Blanking(
        _VIA_REVISION, {"at": "", "metric_key": "", "value": "", "file_sha256": "", "kept_paths": []}
    ),
    models.Case: Blanking(_VIA_REVISION, {"suggestions": [], "target_ids": [], "recorded": ""}),
    models.Dismissal: Blanking(_VIA_REVISION, {}, peoples_words=("reason",)),
    models.Exchange: Blanking(
        _VIA_REVISION, {"subject": "", "request_sha256": "", "left_out": [], "reply": "", "detail": ""}
    ),
    models.Grade: Blanking(_VIA_REVISION, {"citations": []}, peoples_words=("note",)),
    models.LinkChoice: Blanking(_VIA_CASE, {"claim_text": "", "target_ids": []}),
    models.Message: Blanking(_VIA_CASE, {}, peoples_words=("text",)),
    models.Opinion: Blanking(
        "assessment__submission", {"claim_text": "", "reasons": "", "citations": [], "misquotations": []}
    ),
    models.Report: Blanking("submission", {"warnings": []}),
    models.Result: Blanking(_VIA_CASE, {"claim_text": ""}),
    models.Revision: Blanking(
        "submission",
        {"trace_account": {}, "extra_targets": [], "signature": b"", "git": {}, "origins_sha256": ""},
    ),
    models.Submission: Blanking(
        "pk", {"title": PURGED_TITLE, "domain": "", "space_id": "", "folder": "", "origin": {}}
    ),
    models.Verdict: Blanking(
        _VIA_CASE,
        {"citations": [], "basis": _EMPTY_BASIS},
        peoples_words=("reasons", "reduced", "private_note"),
    ),
}
# These hold nothing from its files, but for the audit entries that `erase_submission` empties.
UNTOUCHED_MODELS: set[type[Model]] = {
    models.Assignment,
    models.AuditEntry,
    models.Draft,
    models.ListedCase,
    models.ListedSubmission,
    models.Pick,
    models.SubmissionTag,
}


def erase_submission(submission: models.Submission, *, peoples_words: bool) -> None:
    """Take all that came from a submission's files out of its rows, and what people typed too if asked.

    Who gave which verdict, and when, stays. The caller holds the submission's lock.
    """
    for model, submission_lookup in DELETED_MODELS.items():
        _rows_of(submission, model, submission_lookup).delete()
    for model, blanking in BLANKED_MODELS.items():
        rows = _rows_of(submission, model, blanking.submission_lookup)
        if blanking.blanks:
            rows.update(**blanking.blanks)
        if peoples_words:
            for column in blanking.peoples_words:
                rows.exclude(**{column: ""}).update(**{column: ERASED_TEXT})

    cases = _rows_of(submission, models.Case, _VIA_REVISION)
    _erase_self_declared_claims(cases)
    submission.challenge.audit_entries.filter(submission=submission, action__in=_QUOTING_ACTIONS).update(
        details={}
    )
    _empty_audit_entries(submission.challenge, "case.linked", cases)
    _empty_audit_entries(
        submission.challenge, "anchor.bound", _rows_of(submission, models.Binding, _VIA_REVISION)
    )
    models.Finding.objects.filter(other=submission).delete()  # other submissions' findings about this one
    _erase_paper_title_from_its_files(submission)
    submission.revisions.update(workspace=_empty_workspace())


def _rows_of(submission: models.Submission, model: type[Model], submission_lookup: str) -> QuerySet[Any]:
    return model._base_manager.filter(**{submission_lookup: submission.pk})


def _erase_self_declared_claims(cases: QuerySet[models.Case]) -> None:
    """Erase the text and the key of each case that has no official claim, since both came from the files."""
    unique_key = Concat(Value("purged:"), Cast("pk", CharField()))
    cases.filter(claim=None).update(text=ERASED_TEXT, key=unique_key)


def _empty_audit_entries(challenge: models.Challenge, action: str, subjects: QuerySet[Any]) -> None:
    """Drop the details of the audit entries that record this action on any of these rows."""
    model_name = subjects.model._meta.model_name
    subject_names = [f"{model_name}:{pk}" for pk in subjects.values_list("pk", flat=True)]
    challenge.audit_entries.filter(action=action, subject__in=subject_names).update(details={})


def _erase_paper_title_from_its_files(submission: models.Submission) -> None:
    """Erase a title that the paper took from this submission, if only purged submissions made it known."""
    paper = submission.paper
    if paper is None or paper.submissions.filter(purged_at=None).exists():
        return
    titles_in_files = {revision.workspace.evidence.paper_title for revision in submission.revisions.all()}
    if paper.title in titles_in_files and not paper.aliases.filter(learned=False).exists():
        models.Paper.objects.filter(pk=paper.pk).update(title="")
        # A submission that has since been moved to another paper may be released under this one.
        models.ReleasedSheet.objects.filter(paper_id=paper.pk).update(paper_title="")


def _empty_workspace() -> Workspace:
    """Return the workspace that takes the place of every purged one, so that a revision always has one."""
    evidence = Evidence(format=traces.FORMAT, format_label="Purged", title=PURGED_TITLE)
    snapshot = ingest.record_snapshot(FileTree.from_contents({}))
    defaults = {
        "format": evidence.format,
        "evidence_json": msgspec.json.encode(evidence).decode(),
        "evidence_version": VERSION,
    }
    workspace, _ = Workspace.objects.get_or_create(snapshot=snapshot, chosen_write_up="", defaults=defaults)
    return workspace
