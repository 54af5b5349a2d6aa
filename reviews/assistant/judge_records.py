"""Load a judge's records as opinions: a file is checked whole, and then stored a part at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from reviews import access
from reviews.assistant.judge_file import JudgedClaim, JudgeFile, JudgeRecord
from reviews.assistant.llm.model_tasks import VERDICTS
from reviews.cases import changes, opinions
from reviews.cases.refreshing import refresh_derived
from reviews.jobs.write_turns import write_in_turns
from reviews.models import (
    Assessment,
    AuditEntry,
    Case,
    Challenge,
    Opinion,
    Role,
    Submission,
    User,
)
from reviews.query_planner import update_statistics
from workspaces.text.strings import format_count

_RECORDS_PER_INSERT = 400
_UNDATED = datetime.min.replace(tzinfo=UTC)
_LOADED_BEFORE = -1


class RecordStatus(StrEnum):
    """How a record in a file stands to the others of its Space, in the order of the summary."""

    NEW = "new"
    SUPERSEDING = "superseding"
    ALREADY_SUPERSEDED = "already superseded"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class RecordRow:
    """What loading one record would do."""

    record: JudgeRecord
    status: RecordStatus
    submission_id: int | None  # None until its Space is imported
    unlisted: int  # opinions on a text that is none of the submission's claims
    points: int


@dataclass(frozen=True)
class RecordsPlan:
    """What loading a judge's file would do."""

    rows: list[RecordRow]
    warnings: list[str]

    @property
    def additions(self) -> list[RecordRow]:
        """The rows whose records are not loaded yet."""
        return [row for row in self.rows if row.status != RecordStatus.UNCHANGED]

    @property
    def summary(self) -> str:
        counts = Counter(row.status for row in self.rows)
        by_status = ", ".join(f"{counts[status]:,} {status}" for status in RecordStatus if counts[status])
        opinion_count = sum(len(row.record.claims) for row in self.rows)
        records = format_count(len(self.rows), "record")
        return f"{records} with {format_count(opinion_count, 'opinion')}: {by_status}"


class _Recency(NamedTuple):
    """What decides which of a Space's records counts: the last judged, and of equals the last loaded."""

    judged_at: datetime
    index_in_file: int  # or `_LOADED_BEFORE`


def plan_records(challenge: Challenge, file: JudgeFile) -> RecordsPlan:
    """Work out what loading a file would do. The challenge may be unsaved."""
    challenge_id = challenge.pk or 0
    with_space = Submission.objects.filter(challenge=challenge_id).exclude(space_id="")
    submission_ids = dict(with_space.values_list("space_id", "pk"))
    listed_wordings = _claim_wordings_by_submission(challenge_id)
    points_by_verdict = challenge.points
    rows = []
    for record, status in zip(file.records, _statuses_of_records(challenge_id, file.records), strict=True):
        submission_id = submission_ids.get(record.space_id)
        unlisted = _count_unlisted(record, listed_wordings[submission_id]) if submission_id else 0
        points = sum(points_by_verdict.get(claim.word, 0) for claim in record.claims)
        rows.append(RecordRow(record, status, submission_id, unlisted, points))
    return RecordsPlan(rows, file.warnings + _warnings_about(rows))


def _claim_wordings_by_submission(challenge_id: int) -> defaultdict[int, set[str]]:
    cases = Case.objects.present_in(Submission.objects.filter(challenge=challenge_id))
    wordings = defaultdict(set)
    for submission_id, text in cases.values_list("revision__submission", "text"):
        wordings[submission_id].add(opinions.normalise_wording(text))
    return wordings


def _count_unlisted(record: JudgeRecord, listed_wordings: set[str]) -> int:
    return sum(1 for claim in record.claims if opinions.normalise_wording(claim.text) not in listed_wordings)


def _warnings_about(rows: list[RecordRow]) -> list[str]:
    warnings = []
    if waiting := sum(1 for row in rows if row.submission_id is None):
        warnings.append(
            f"No submission has the Space of {format_count(waiting, 'record')}. "
            "Each attaches once its Space is imported."
        )
    if unlisted := sum(row.unlisted for row in rows if row.status != RecordStatus.ALREADY_SUPERSEDED):
        warnings.append(
            f"The present claim lists lack the text of {format_count(unlisted, 'opinion')}. "
            "Such an opinion is kept and labelled, and counts in the judge's points but on no case."
        )
    return warnings


def _statuses_of_records(challenge_id: int, records: list[JudgeRecord]) -> list[RecordStatus]:
    """Compare each record with those of its Space that are loaded already, and with the rest of the file."""
    loaded = Assessment.objects.filter(challenge=challenge_id, revision=None)
    loaded_fingerprints = set()
    recencies_by_space = defaultdict(list)
    for fingerprint, space_id, judged_at in loaded.values_list("fingerprint", "space_id", "judged_at"):
        loaded_fingerprints.add(fingerprint)
        recencies_by_space[space_id].append(_Recency(judged_at or _UNDATED, _LOADED_BEFORE))
    spaces_judged_before = set(recencies_by_space)
    for index, record in enumerate(records):
        if record.fingerprint not in loaded_fingerprints:
            recencies_by_space[record.space_id].append(_Recency(record.judged_at or _UNDATED, index))
    newest_by_space = {space_id: max(recencies) for space_id, recencies in recencies_by_space.items()}

    statuses = []
    for index, record in enumerate(records):
        if record.fingerprint in loaded_fingerprints:
            statuses.append(RecordStatus.UNCHANGED)
        elif newest_by_space[record.space_id].index_in_file != index:
            statuses.append(RecordStatus.ALREADY_SUPERSEDED)
        elif record.space_id in spaces_judged_before:
            statuses.append(RecordStatus.SUPERSEDING)
        else:
            statuses.append(RecordStatus.NEW)
    return statuses


def load_records(user: User, challenge: Challenge, file: JudgeFile, *, name: str) -> RecordsPlan:
    """Load the records that are not loaded yet, in turns with others. `name` is for the audit log.

    A superseded record is kept too, so the order in which files are loaded makes no difference, and a load
    that was stopped is finished by running it again.
    """
    access.require_member(user, challenge, Role.ORGANIZER)
    planned = plan_records(challenge, file)
    additions = planned.additions

    def load_batch(rows: Sequence[RecordRow]) -> None:
        _load_rows(user, challenge, rows)
        if rows[0] is additions[0]:
            AuditEntry.write(user, challenge, "opinions.loaded", challenge, file=name, records=len(additions))

    write_in_turns(challenge, additions, load_batch, batch_size=_RECORDS_PER_INSERT)
    return planned


def _load_rows(user: User, challenge: Challenge, planned_rows: Sequence[RecordRow]) -> None:
    """Store these records and refresh their submissions. Others may have added either since the plan."""
    loaded = Assessment.objects.filter(challenge=challenge, revision=None)
    are_first = not loaded.exists()
    space_ids = {row.record.space_id for row in planned_rows}
    fingerprints = set(loaded.filter(space_id__in=space_ids).values_list("fingerprint", flat=True))
    submission_ids = dict(challenge.submissions.filter(space_id__in=space_ids).values_list("space_id", "pk"))
    rows = [
        replace(row, submission_id=submission_ids.get(row.record.space_id))
        for row in planned_rows
        if row.record.fingerprint not in fingerprints
    ]
    _insert_records(user, challenge, rows)
    update_statistics(Assessment, Opinion)
    refresh_derived(changes.JudgeRecordsLoaded(challenge, set(submission_ids.values()), are_first))


def _insert_records(user: User, challenge: Challenge, rows: list[RecordRow]) -> None:
    assessments = Assessment.objects.bulk_create(
        Assessment(
            author=user,
            challenge=challenge,
            submission_id=row.submission_id,
            space_id=row.record.space_id,
            model=row.record.model,
            judged_at=row.record.judged_at,
            commit=row.record.commit,
            overall=row.record.overall,
            quality=row.record.quality,
            fingerprint=row.record.fingerprint,
        )
        for row in rows
    )
    Opinion.objects.bulk_create(
        _unsaved_opinion(assessment, position, claim)
        for assessment, row in zip(assessments, rows, strict=True)
        for position, claim in enumerate(row.record.claims, 1)
    )


def _unsaved_opinion(assessment: Assessment, position: int, claim: JudgedClaim) -> Opinion:
    is_verdict = claim.word in VERDICTS
    return Opinion(
        assessment_id=assessment.pk,
        position=position,
        claim_text=claim.text,
        value=claim.word if is_verdict else "",
        said="" if is_verdict else claim.word,
        reasons=claim.reasons,
    )
