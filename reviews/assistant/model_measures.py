"""For each model and prompt version, how far it agrees with people, and what it has cost."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Count, Max, Q, QuerySet

from reviews import access
from reviews.assistant import accuracy, model_runs
from reviews.assistant.filed_opinions import FILED_PROMPT_VERSION
from reviews.assistant.llm.model_tasks import GRADES
from reviews.assistant.model_runs import ModelAndPrompt, Spending
from reviews.cases import opinions
from reviews.models import (
    Assessment,
    CaseState,
    Grade,
    MachineGrading,
    Membership,
    Opinion,
    Revision,
    Role,
    Verdict,
)
from reviews.results import coefficients
from reviews.rubrics.scorecards import ModelScorecard, Scorecard
from reviews.scoring.rubrics import ItemResult, score_rubric

_GRADINGS_PER_FETCH = 20  # each holds a whole rubric


@dataclass
class ModelMeasure:
    """How one model and prompt version compares with people, on claims or on rubric items."""

    model: str
    prompt_version: str
    labels: tuple[str, ...]  # the verdicts or the grades
    opinions: int = 0
    unsupported: int = 0
    # In each of these pairs people's comes first, then the model's.
    pairs: list[tuple[str, str]] = field(default_factory=list)  # labels on one claim or item
    totals: list[tuple[float, float]] = field(default_factory=list)  # scores on one whole rubric
    spending: Spending | None = None

    @property
    def is_filed(self) -> bool:
        """Whether members' agents sent these opinions."""
        return self.prompt_version == FILED_PROMPT_VERSION

    @cached_property
    def confusion(self) -> coefficients.ConfusionMatrix:
        return coefficients.confusion_matrix(self.pairs, self.labels)

    @property
    def rows(self) -> list[tuple[str, tuple[int, ...], float | None]]:
        """The confusion table: each label of people's, how often the model then gave each, and its F1."""
        confusion = self.confusion
        return list(zip(confusion.labels, confusion.counts, accuracy.f1_scores(confusion), strict=True))

    @property
    def f1(self) -> float | None:
        return accuracy.macro_f1(self.confusion)

    @cached_property
    def alpha(self) -> float | None:
        return coefficients.krippendorff_alpha(self.pairs)

    @cached_property
    def correlation(self) -> accuracy.Correlation:
        return accuracy.correlate(self.totals)


@dataclass(frozen=True)
class ChallengeMeasures:
    """The measures of every model in one challenge."""

    on_claims: list[ModelMeasure]
    on_rubrics: list[ModelMeasure]
    spending: list[tuple[str, str, Spending]]  # by model and prompt version


def measure_models(member: Membership) -> ChallengeMeasures:
    """Measure every model, over the latest revisions that an organizer may review.

    Decisions count even before they are released.
    """
    access.require_member(member.user, member.challenge, Role.ORGANIZER)
    spending = model_runs.spending_by_model(member.challenge)
    on_claims = _measure_on_claims(member)
    on_rubrics = _measure_on_rubrics(member)
    for key, measure in (*on_claims.items(), *on_rubrics.items()):
        measure.spending = spending.get(key)
    return ChallengeMeasures(
        on_claims=[on_claims[key] for key in sorted(on_claims)],
        on_rubrics=[on_rubrics[key] for key in sorted(on_rubrics)],
        spending=[(model, version, spending[model, version]) for model, version in sorted(spending, key=str)],
    )


def _measure_on_claims(member: Membership) -> dict[ModelAndPrompt, ModelMeasure]:
    present_opinions = _present_opinions(member)
    measures = _count_opinions(present_opinions)

    decided = access.reviewable_cases(member).in_state(CaseState.DECIDED)
    comparable = present_opinions.filter(assessment__submission__in=decided.values("revision__submission"))
    opinions_by_submission = defaultdict(list)
    for opinion in comparable.select_related("assessment").order_by("-pk"):
        opinions_by_submission[opinion.assessment.submission_id].append(opinion)

    decisions = decided.values_list("revision__submission", "text", "decision__value")
    for submission_id, claim_text, decision in decisions:
        on_claim = opinions.opinions_on_wording(claim_text, opinions_by_submission[submission_id])
        for opinion in opinions.first_of_each_assessment(on_claim):
            if opinion.value:
                measure = measures[opinion.assessment.model, opinion.assessment.prompt_version]
                measure.pairs.append((decision, opinion.value))
    return measures


def _present_opinions(member: Membership) -> QuerySet[Opinion]:
    """Return the opinions in each Space's newest record, and those asked for on the latest revisions."""
    submissions = access.reviewable_by_member(member)
    records = opinions.newest_records().filter(submission__in=submissions).values("pk")
    assessments = Assessment.objects.filter(
        Q(pk__in=records) | Q(submission__in=submissions, revision__is_latest=True)
    )
    return Opinion.objects.filter(assessment__in=assessments.values("pk")).order_by()


def _count_opinions(claim_opinions: QuerySet[Opinion]) -> dict[ModelAndPrompt, ModelMeasure]:
    """Start a measure for each model and prompt version, with its numbers of opinions."""
    groups = claim_opinions.values_list("assessment__model", "assessment__prompt_version")
    counts = groups.annotate(total=Count("pk"), unsupported_total=Count("pk", filter=Q(unsupported=True)))
    verdicts = tuple(Verdict.Value.values)
    return {
        (model, version): ModelMeasure(model, version, verdicts, opinions=total, unsupported=unsupported)
        for model, version, total, unsupported in counts
    }


def _measure_on_rubrics(member: Membership) -> dict[ModelAndPrompt, ModelMeasure]:
    revisions = Revision.objects.filter(submission__in=access.reviewable_by_member(member), is_latest=True)
    grades = Grade.objects.on_latest_revisions().filter(latest_id__in=revisions).order_by()
    graded_revision_ids = set(grades.values_list("latest_id", flat=True).distinct())
    measures: dict[ModelAndPrompt, ModelMeasure] = {}
    for grading in _newest_gradings(revisions).iterator(_GRADINGS_PER_FETCH):
        key = (grading.model, grading.prompt_version)
        measure = measures.setdefault(key, ModelMeasure(grading.model, grading.prompt_version, GRADES))
        measure.opinions += len(grading.grades)
        measure.unsupported += sum(
            1 for mark in grading.grades.values() if mark["result"] == ItemResult.ERROR
        )
        if grading.revision_id not in graded_revision_ids:
            continue
        if scorecard := Scorecard.for_revision(grading.revision):
            _add_comparison(measure, scorecard, grading)
    return measures


def _newest_gradings(revisions: QuerySet[Revision]) -> QuerySet[MachineGrading]:
    """Return each revision's newest grading by each model and prompt version."""
    gradings = MachineGrading.objects.filter(revision__in=revisions).order_by()
    newest_ids = (
        gradings.values("revision", "model", "prompt_version").annotate(last=Max("pk")).values("last")
    )
    return MachineGrading.objects.filter(pk__in=newest_ids).select_related("revision__submission__paper")


def _add_comparison(measure: ModelMeasure, scorecard: Scorecard, grading: MachineGrading) -> None:
    """Add a pair for each item that people and the model both graded, and their totals if that is all.

    As in the benchmarks, an item that the model could not grade counts as its Fail.
    """
    model_scorecard = ModelScorecard(grading, scorecard.rubric)
    model_marks = {item.path: model_scorecard.mark(item) for item in scorecard.rubric.items}
    for path, model_mark in model_marks.items():
        peoples_result = scorecard.marks[path].result
        if peoples_result in GRADES and model_mark.result not in (ItemResult.UNREVIEWED, ItemResult.PARTIAL):
            model_grade = "pass" if model_mark.result == ItemResult.PASS else "fail"
            measure.pairs.append((peoples_result.value, model_grade))

    peoples_total = scorecard.scores.total
    model_total = score_rubric(scorecard.rubric, model_marks).total
    if peoples_total.finished and model_total.graded == model_total.leaves:
        measure.totals.append((peoples_total.low, model_total.low))
