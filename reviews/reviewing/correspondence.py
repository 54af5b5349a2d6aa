"""Questions to a submitter, notice of a Falsified, and their answers. No reviewer is ever named to them."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviews import access, blind
from reviews.cases import decisions
from reviews.cases.claim_keys import present_case_id
from reviews.compiled_queries import compiled_query
from reviews.errors import ActionError
from reviews.models import (
    Assignment,
    AuditEntry,
    Case,
    Membership,
    Message,
    Result,
    Submission,
    User,
    Verdict,
)
from reviews.reviewing import notices, work
from workspaces.text.strings import clean_typed_text

MAX_MESSAGE_LENGTH = 10_000


def messages_for(member: Membership) -> QuerySet[Message]:
    """Return the questions and notices that a member may read. Each has its answers as `replies`.

    A notice gives a verdict away, so a reviewer reads it only on a case that is open to them.
    """
    in_challenge = Message.objects.filter(
        answers=None, case__revision__submission__challenge=member.challenge_id
    )
    own_submissions = access.submissions_for(member.user).filter(participant__user=member.user_id)
    on_own_submission = Q(case__revision__submission__in=own_submissions)
    on_reviewable_submission = Q(case__revision__submission__in=access.reviewable_by(member.user))
    on_open_case = Q(case__in=Case.objects.filter(blind.open_cases(member)))
    gives_nothing_away = Q(kind=Message.Kind.QUESTION) | on_open_case
    return in_challenge.filter(on_own_submission | (on_reviewable_submission & gives_nothing_away))


def thread_on_claim(member: Membership, case: Case) -> list[Message]:
    """Return the questions and notices that a member may read on this claim, in any revision.

    Each says whether it `has_ended`, as a notice does that is no longer true.
    """
    if not _id_of_any_message(case.revision.submission_id, case.key):  # as for most cases, and far quicker
        return []
    readable = messages_for(member).filter(decisions.on_same_claim(case))
    thread = _load_thread(readable.select_related("author", "case__revision"))
    for message in thread:
        if message.kind == Message.Kind.NOTICE:
            _compare_with_release(message, case)
    return thread


@compiled_query
def _id_of_any_message(submission_id: int, key: str) -> QuerySet[Any]:
    return Message.objects.filter(decisions.on_claim(submission_id, key)).order_by().values_list("pk")[:1]


def thread_on_submission(member: Membership, submission: Submission) -> list[Message]:
    """Return the questions and notices that a member may read on any claim of a submission, oldest first.

    Each says whether it `has_ended`, and has its claim's `present_case_id`.
    """
    readable = messages_for(member).filter(case__revision__submission=submission)
    with_cases = readable.annotate(present_case_id=present_case_id()).select_related("case__revision")
    return _load_thread(with_cases)


def _load_thread(messages: QuerySet[Message]) -> list[Any]:
    """Return the messages with their replies, and note on each whether it `has_ended`."""
    thread: list[Any] = list(messages.prefetch_related("replies"))
    ended_ids = notices.ended_notice_ids(thread)
    for message in thread:
        message.has_ended = message.pk in ended_ids
    return thread


def _compare_with_release(notice: Any, case: Case) -> None:
    """Note whether a notice `has_released_reasons`, and give each answer its `released_text`, if any."""
    sheet = getattr(case.revision.submission, "released_sheet", None)
    result = sheet.results_by_key.get(case.key) if sheet else None
    texts = {answer.message: answer.text for answer in result.answers} if result else {}
    reasons = [grounds.reasons for grounds in result.grounds] if result else []
    notice.has_released_reasons = bool(reasons) and notices.tells_reasons(notice.text, reasons)
    for answer in notice.replies.all():
        answer.released_text = texts.get(answer.pk, "")


def unanswered_messages(member: Membership) -> list[Message]:
    """Return what waits for this member's answer as a submitter, each with its claim's `present_case_id`.

    A notice waits only until it is due, and while it stands. Nothing waits on a claim that is retired.
    """
    own_submissions = Submission.objects.filter(
        challenge=member.challenge_id, participant__user=member.user_id, withdrawn_at=None
    )
    unanswered = Message.objects.filter(
        case__revision__submission__in=own_submissions, answers=None, replies=None
    )
    in_time = unanswered.exclude(due_at__lte=timezone.now()).annotate(present_case_id=present_case_id())
    on_present_claims = in_time.filter(present_case_id__isnull=False)
    messages = list(on_present_claims.select_related("case__revision__submission"))
    ended_ids = notices.ended_notice_ids(messages)
    return [message for message in messages if message.pk not in ended_ids]


def unreleased_answers(member: Membership) -> QuerySet[Message]:
    """Return the answers that wait to stand beside a released Falsified, if this organizer may read them."""
    # The challenge is asked for in here, or SQLite would start from all its cases and not from the answers.
    released_falsified = Result.objects.filter(
        ended_by=None,
        value=Verdict.Value.FALSIFIED,
        case__claim__isnull=False,
        case__key=OuterRef("case__key"),
        case__revision__submission=OuterRef("case__revision__submission"),
        case__revision__submission__challenge=member.challenge_id,
        case__revision__submission__withdrawn_at=None,
    )
    answers = Message.objects.filter(answers__kind=Message.Kind.NOTICE, release=None)
    return answers.filter(Exists(released_falsified)).exclude(case__revision__submission__in=member.withheld)


@transaction.atomic
def ask_submitter(user: User, case: Case, text: str) -> Message:
    """Put a question to the submitter. If the asker holds the case, it is parked until the answer comes."""
    submission = case.revision.submission
    member = access.require_reviewer(user, submission)
    if submission.participant.user_id not in notices.users_who_can_answer(submission.challenge):
        raise ActionError(f"{submission.participant} has no account here, so nobody would read it.", "text")
    submission.lock()
    text = _clean_message(text, "question")
    question = case.messages.create(author=user, kind=Message.Kind.QUESTION, text=text)
    work.park_hold(member, case)
    AuditEntry.write(user, submission.challenge, "question.asked", question)
    return question


@transaction.atomic
def answer_message(user: User, message: Message, text: str) -> Message:
    """Record the submitter's answer to a question or notice. A case that was parked for it waits no longer.

    A late answer is kept too, and so is a further one.
    """
    case = message.case
    submission = case.revision.submission
    access.require_member(user, submission.challenge)
    if submission.participant.user_id != user.pk or message.answers_id:
        raise PermissionDenied("Only the submitter can answer.")
    submission.lock()
    text = _clean_message(text, "answer")
    reply = message.replies.create(author=user, case=case, kind=Message.Kind.ANSWER, text=text)
    hold = work.hold_on_claim(message.author, case)
    if message.kind == Message.Kind.QUESTION and hold and hold.state == Assignment.State.PARKED:
        hold.state = Assignment.State.ASSIGNED
        hold.save()
    AuditEntry.write(user, submission.challenge, "answer.given", reply)
    return reply


def _clean_message(text: str, noun: str) -> str:
    """Return the text as it is to be stored, or refuse it if it is empty or too long."""
    text = clean_typed_text(text)
    if not text:
        raise ActionError(f"Write your {noun} first.", "text")
    if len(text) > MAX_MESSAGE_LENGTH:
        raise ActionError(
            f"The {noun} is longer than the limit of {MAX_MESSAGE_LENGTH:,} characters.", "text"
        )
    return text
