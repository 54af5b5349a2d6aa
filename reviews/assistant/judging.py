"""The run that asks the model for its opinions on cases and rubric items, and for leads."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from django.db.models import Exists, OuterRef, QuerySet

from reviews import access
from reviews.assistant import asked_leads, asking, checked_opinions, turns
from reviews.assistant.briefing import Briefing
from reviews.assistant.llm import answers, model_tasks
from reviews.assistant.turns import Question
from reviews.errors import ActionError
from reviews.jobs import running
from reviews.jobs.kinds import Cancelling, JobKind, Queue
from reviews.models import (
    Case,
    CaseState,
    Challenge,
    Exchange,
    Grade,
    ItemOpinion,
    Job,
    Membership,
    Opinion,
    Paper,
    Revision,
    Role,
    User,
)
from reviews.papers import papers
from reviews.rubrics import machine_grades, rubrics
from reviews.scoring.rubrics import Item, Rubric
from workspaces import outages
from workspaces.progress import Progress
from workspaces.text import paper_ids
from workspaces.text.strings import format_count

_MAX_SAMPLED_PROMPTS = 12

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class JudgingScope:
    """What a run asks about. It is stored in the job's payload."""

    claims: bool = True
    items: bool = True
    paper: int | None = None
    decided: bool = False  # only what people have decided or graded, to measure the model by
    again: bool = False  # also what has an opinion, which costs only where the evidence has changed
    leads: bool = False  # a second question on each case

    @classmethod
    def from_choices(
        cls, challenge: Challenge, what: Sequence[str], paper_id: str, decided: bool, again: bool
    ) -> "JudgingScope":
        """Return the chosen scope. `what` has any of "claims", "rubrics" and "leads"."""
        paper = papers.find_paper(challenge, [paper_ids.normalise_paper_id(paper_id)]) if paper_id else None
        if paper_id and paper is None:
            raise ActionError(f"The challenge has no paper “{paper_id}”.", "paper")
        return cls(
            claims="claims" in what,
            items="rubrics" in what,
            paper=paper.pk if paper else None,
            decided=decided,
            again=again,
            leads="leads" in what,
        )


class JudgePayload(asking.ModelPayload):
    scope: JudgingScope


# A run goes from revision to revision, and asks about its cases, then its rubric items, then for leads.


@dataclass(frozen=True)
class _CaseSubject:
    revision_id: int
    case_id: int

    @property
    def order(self) -> asking.QuestionOrder:
        return self.revision_id, 0, self.case_id


@dataclass(frozen=True)
class _ItemSubject:
    revision_id: int
    rubric: Rubric
    item: Item
    position: int  # among the rubric's items, the heaviest first

    @property
    def order(self) -> asking.QuestionOrder:
        return self.revision_id, 1, self.position


@dataclass(frozen=True)
class _LeadsSubject:
    revision_id: int
    case_id: int

    @property
    def order(self) -> asking.QuestionOrder:
        return self.revision_id, 2, self.case_id


_Subject = _CaseSubject | _ItemSubject | _LeadsSubject


def estimate_judging(user: User, challenge: Challenge, scope: JudgingScope) -> asking.RunEstimate:
    """Estimate a run from an evenly spaced sample of its very prompts. Nothing is sent."""
    member = access.require_member(user, challenge, Role.ORGANIZER)
    subjects = _subjects_in_scope(member, scope)
    step = max(1, math.ceil(len(subjects) / _MAX_SAMPLED_PROMPTS))
    sample = [question.prompt for question in _questions(member, subjects[::step], asking.RunTally())]
    return asking.RunEstimate.from_sample(asking.require_endpoint(), len(subjects), sample)


def start_judging(
    user: User, challenge: Challenge, scope: JudgingScope, *, budget: int, here: bool = False
) -> Job:
    """Queue a run with a budget of tokens. With `here`, the caller performs the job itself."""
    member = access.require_member(user, challenge, Role.ORGANIZER)
    subjects = _subjects_in_scope(member, scope)
    if not subjects:
        raise ActionError("There is nothing to ask: the model has an opinion on all of this.")
    payload = JudgePayload(
        scope, model=asking.require_endpoint().model, budget=budget, questions=len(subjects)
    )
    return asking.start_run(user, challenge, JUDGE_JOB, _title_of_run(subjects), payload, here=here)


def run_judging(job: Job, progress: Progress, turn: float | None = None) -> asking.RunTally:
    """Ask about what is left of the job's scope for one turn, then score the rubrics that are complete.

    `turn` is in seconds.
    """
    member = Membership.objects.filter(user=job.author, challenge=job.challenge, role=Role.ORGANIZER).first()
    if member is None:
        raise ActionError("Whoever started it no longer organizes this challenge.")
    tally = asking.tally_of_run(job)
    scope = JUDGE_JOB.payload_of(job).scope
    remaining = [subject for subject in _subjects_in_scope(member, scope) if subject.order > tally.reached]
    questions = _questions(member, remaining, tally)
    paused_revision_id = 0
    try:
        return turns.take_turn(job, tally, progress, questions, turn or asking.TURN_SECONDS)
    except running.TurnOverError:
        paused_revision_id, _, _ = tally.reached
        raise
    finally:
        machine_grades.gather_item_opinions(job.author, job.challenge, except_revision_id=paused_revision_id)


def _title_of_run(subjects: Sequence[_Subject]) -> str:
    counts = Counter[type](type(subject) for subject in subjects)
    nouns = {_CaseSubject: "case", _ItemSubject: "rubric item"}
    judged = [format_count(counts[kind], noun) for kind, noun in nouns.items() if counts[kind]]
    parts = [f"opinions on {' and '.join(judged)}"] if judged else []
    if counts[_LeadsSubject]:
        parts.append(f"leads on {format_count(counts[_LeadsSubject], 'case')}")
    return ", and ".join(parts).capitalize()


def _latest_revisions(member: Membership) -> QuerySet[Revision]:
    return Revision.objects.filter(submission__in=access.reviewable_by_member(member), is_latest=True)


def _subjects_in_scope(member: Membership, scope: JudgingScope) -> list[_Subject]:
    """Return the cases and items to ask about, in the order of asking."""
    revisions = _latest_revisions(member)
    if scope.paper:
        revisions = revisions.filter(submission__paper=scope.paper)
    model = asking.require_endpoint().model
    subjects: list[_Subject] = []
    if scope.claims:
        subjects += _case_subjects(revisions, scope, model)
    if scope.items:
        subjects += _item_subjects(revisions, scope, model)
    if scope.leads:
        subjects += _leads_subjects(revisions, scope, model)
    return sorted(subjects, key=lambda subject: subject.order)


def _cases_in_scope(revisions: QuerySet[Revision], scope: JudgingScope) -> QuerySet[Case]:
    cases = Case.objects.active().filter(revision__in=revisions)
    return cases.in_state(CaseState.DECIDED) if scope.decided else cases


def _case_subjects(revisions: QuerySet[Revision], scope: JudgingScope, model: str) -> list[_CaseSubject]:
    cases = _cases_in_scope(revisions, scope)
    if not scope.again:
        opinions_on_case = Opinion.objects.filter(
            assessment__model=model,
            assessment__prompt_version=model_tasks.JUDGE_CLAIM.version,
            assessment__revision=OuterRef("revision"),
            claim_text=OuterRef("text"),
        )
        cases = cases.exclude(Exists(opinions_on_case))
    return [_CaseSubject(revision_id, pk) for revision_id, pk in cases.values_list("revision", "pk")]


def _leads_subjects(revisions: QuerySet[Revision], scope: JudgingScope, model: str) -> list[_LeadsSubject]:
    cases = _cases_in_scope(revisions, scope)
    if not scope.again:
        answers_on_case = Exchange.objects.filter(  # an answer may hold no lead
            model=model,
            prompt_version=model_tasks.FIND_LEADS.version,
            revision=OuterRef("revision"),
            subject=OuterRef("key"),
            outcome=Exchange.Outcome.ANSWERED,
        )
        cases = cases.exclude(Exists(answers_on_case))
    return [_LeadsSubject(revision_id, pk) for revision_id, pk in cases.values_list("revision", "pk")]


def _item_subjects(revisions: QuerySet[Revision], scope: JudgingScope, model: str) -> Iterator[_ItemSubject]:
    with_rubric = Paper.objects.filter(rubric_versions__isnull=False, submissions__revisions__in=revisions)
    for paper in with_rubric.distinct():
        if version := rubrics.current_rubric_version(paper):
            revisions_of_paper = revisions.filter(submission__paper=paper)
            yield from _item_subjects_of_rubric(version.rubric, revisions_of_paper, scope, model)


def _item_subjects_of_rubric(
    rubric: Rubric, revisions: QuerySet[Revision], scope: JudgingScope, model: str
) -> Iterator[_ItemSubject]:
    opinions = ItemOpinion.objects.filter(
        revision__in=revisions, model=model, prompt_version=model_tasks.GRADE_ITEM.version
    )
    answered = set() if scope.again else set(opinions.values_list("revision", "item_key"))
    grades = Grade.objects.on_latest_revisions().filter(latest_id__in=revisions)
    graded = set(grades.values_list("latest_id", "item_key"))
    items = rubric.heaviest_first
    for revision_id in revisions.values_list("pk", flat=True):
        for position, item in enumerate(items):
            if (revision_id, item.key) in answered:
                continue
            if scope.decided and (revision_id, item.key) not in graded:
                continue
            yield _ItemSubject(revision_id, rubric, item, position)


def _questions(
    member: Membership, subjects: Sequence[_Subject], tally: asking.RunTally
) -> Iterator[Question]:
    """Yield the question for each subject, putting it together only when it is due.

    A submission that is withdrawn or revised by then is skipped. So is one whose files cannot be read, since
    it must not hold up all that come after it; its id is added to the tally's `unread`.
    """
    revisions = _latest_revisions(member).select_related("submission", "workspace__snapshot")
    for revision_id, its_subjects in groupby(subjects, key=lambda subject: subject.revision_id):
        revision = revisions.filter(pk=revision_id).first()
        if revision is None:
            continue
        try:
            yield from _questions_on_revision(member.user, revision, its_subjects, tally)
        except Exception as error:
            if outages.describe_outage(error):
                raise
            logger.exception("The evidence of revision %s could not be put together.", revision_id)
            tally.unread.append(revision.submission_id)


def _questions_on_revision(
    user: User, revision: Revision, subjects: Iterable[_Subject], tally: asking.RunTally
) -> Iterator[Question]:
    briefing = Briefing(revision, asking.require_endpoint())
    for subject in subjects:
        if isinstance(subject, _ItemSubject):
            yield _question_on_item(briefing, subject)
        elif case := revision.cases.active().filter(pk=subject.case_id).first():
            if isinstance(subject, _LeadsSubject):
                yield _question_for_leads(briefing, subject, case, user, tally)
            else:
                yield _question_on_case(briefing, subject, case)


def _question_on_case(briefing: Briefing, subject: _CaseSubject, case: Case) -> Question:
    prompt = briefing.prompt_for_case(case)
    return Question(
        order=subject.order,
        title=str(case),
        prompt=prompt,
        answer_type=answers.ClaimJudgement,
        save_answer=partial(checked_opinions.save_case_opinion, case, prompt),
        subject=case.key,
        revision=briefing.revision,
    )


def _question_for_leads(
    briefing: Briefing, subject: _LeadsSubject, case: Case, user: User, tally: asking.RunTally
) -> Question:
    prompt = briefing.prompt_for_case(case, model_tasks.FIND_LEADS)
    return Question(
        order=subject.order,
        title=f"Leads on {str(case).lower()}",
        prompt=prompt,
        answer_type=answers.ProposedLeads,
        save_answer=partial(asked_leads.file_proposed_leads, user, case, prompt, tally),
        subject=case.key,
        revision=briefing.revision,
    )


def _question_on_item(briefing: Briefing, subject: _ItemSubject) -> Question:
    item = subject.item
    prompt = briefing.prompt_for_item(subject.rubric, item)
    return Question(
        order=subject.order,
        title=f"Item {item.path}",
        prompt=prompt,
        answer_type=answers.ItemJudgement,
        save_answer=partial(checked_opinions.save_item_opinion, briefing.revision, item, prompt),
        subject=item.key,
        revision=briefing.revision,
    )


JUDGE_JOB: JobKind[JudgePayload, asking.RunTally] = JobKind(
    name=asking.JUDGE_KIND,
    payload=JudgePayload,
    result=asking.RunTally,
    handler=run_judging,
    queue=Queue.IMPORTS,
    time_limit=asking.TIME_LIMIT,
    page="reviews.assistant.views.runs.judge_job_page",
    retry_obstacle=asking.refuse_plain_retry,
    cancelling=Cancelling.BY_HANDLER,
)
