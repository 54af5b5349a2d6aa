"""The filters and tags of rubrics, for pages and reports."""

from typing import Any

from django import template
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString

from reviews.compiled_queries import compiled_query
from reviews.models import Membership, Paper, Revision, RubricVersion
from reviews.rubrics import rubrics
from reviews.rubrics.own_scorecards import OwnScorecard
from reviews.rubrics.scorecards import Scorecard
from reviews.scoring.rubrics import RubricScores, score_rubric
from reviews.web.signs import Sign

register = template.Library()

_RESULT_SIGNS = {
    "pass": Sign("good", "✓", "Pass"),
    "fail": Sign("bad", "✕", "Fail"),
    "partial": Sign("unsure", "≈", "Partly passed"),
    "error": Sign("unsure", "?", "Judge error"),
    "unsupported": Sign("unsure", "?", "Unsupported"),
    "disputed": Sign("unsure", "?", "Graders disagree"),
}
_RESULTS_WITHOUT_SIGN = {"unreviewed": "Not graded", "hidden": "Graded by someone else", "": "Withdrawn"}

_ROUNDING_ERROR = 1e-12  # shares that should add up to 1 may fall short by this much

ScoreData = dict[str, Any]  # a total's or a stage's score, as `Scores.as_data` and `review.json` give it


@register.filter("graded")
def show_item_result(result: str) -> SafeString:
    """Return a grade's value, or what an item's grades add up to, with its mark."""
    if result in _RESULTS_WITHOUT_SIGN:
        return format_html('<span class="muted">{}</span>', _RESULTS_WITHOUT_SIGN[result])
    sign = _RESULT_SIGNS[result]
    return sign.html(sign.label)


@register.filter("share")
def format_share(fraction: float) -> str:
    """Return a percentage that never rounds to nothing or to all when it is not."""
    if 0 < fraction < 0.00001:
        return "under 0.001%"
    if 0 < fraction < 0.001:
        return f"{fraction:.3%}"
    if 0.9995 <= fraction < 1 - _ROUNDING_ERROR:
        return "over 99.9%"
    return f"{fraction:.1%}".replace(".0%", "%")


@register.filter("score_figure")
def format_score(score_data: ScoreData) -> str:
    """Return a score as one percentage or, while items are open, as a range."""
    if score_data["score"] is None:
        return "Not graded"
    low, high = map(format_share, score_data["range"])
    return low if low == high else f"{low} to {high}"


@register.filter("as_data")
def scores_as_data(scores: RubricScores) -> dict[str, object]:
    return scores.as_data()


@register.inclusion_tag("rubrics/range.html", name="score_range")
def draw_score_range(score_data: ScoreData) -> dict[str, str]:
    """Draw a bar from the lowest to the highest that a score can still be."""
    low, high = score_data["range"]
    return {"low": f"{low * 100:.2f}", "high": f"{high * 100:.2f}"}


@register.simple_tag(name="scorecard")
def own_scorecard_of_revision(revision: Revision, member: Membership) -> OwnScorecard | None:
    card = Scorecard.for_revision(revision)
    return OwnScorecard(card, member) if card else None


@register.simple_tag(name="rubric_size")
def count_rubric_items(revision: Revision) -> int | None:
    """Return how many items the paper's current rubric has, without loading it. None if there is none."""
    return next(iter(_item_count_of_current_rubric(revision.submission.paper_id or 0)), None)


@compiled_query
def _item_count_of_current_rubric(paper_id: int) -> QuerySet[Any]:
    return RubricVersion.objects.filter(paper=paper_id).values_list("item_count", flat=True)[:1]


@register.inclusion_tag("rubrics/on_paper.html", takes_context=True, name="paper_rubric")
def show_paper_rubric(context: dict[str, Any], paper: Paper) -> dict[str, Any]:
    """Show a paper's current rubric, with the weight of each stage, and the list of its versions."""
    version = rubrics.current_rubric_version(paper)
    return {
        "paper": paper,
        "member": context["member"],
        "version": version,
        "scores": score_rubric(version.rubric, {}) if version else None,
        "versions": paper.rubric_versions.select_related("author").defer("tree"),
    }
