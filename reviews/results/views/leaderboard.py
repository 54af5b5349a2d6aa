"""The organizers' leaderboard, with what is still pending."""

from typing import Any

from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from reviews import access
from reviews.models import Role
from reviews.results import leaderboard, leaderboard_claims
from reviews.results.leaderboard import Ranking
from reviews.results.participant_sums import SummedLeaderboard
from reviews.results.views.searching import requested_page, search_text
from reviews.web.base import Request, get_member_or_404, render_page

ROWS_PER_PAGE = 50
SHEETS_PER_PAGE = 20


def leaderboard_page(request: Request, slug: str) -> HttpResponse:
    """Show an organizer the leaderboard. Any other member is sent to the released results."""
    member = get_member_or_404(request, slug)
    if not member.organizes:
        return redirect("results", slug)
    return render_page(
        request,
        member.challenge,
        "results/leaderboard.html",
        **ranking_context(request, SummedLeaderboard(member), leaderboard.RANKING_MEASURES),
        without_paper=access.listed_submissions(member).filter(paper=None).count(),
    )


def ranking_context(request: HttpRequest, board: Ranking, measures: tuple[str, ...]) -> dict[str, Any]:
    """Return the context for one page of a board, in the order and with the search that the address asks for.

    `measures` are the figures by which it may be ranked. The first is the default.
    """
    measure = request.GET.get("by", "")
    if measure not in measures:
        measure = measures[0]
    query = search_text(request)
    if query:
        matching = [row for row in board.ranked(measure) if query.casefold() in row.participant.casefold()]
        page = requested_page(request, matching, ROWS_PER_PAGE)
    else:
        page = _page_of_leaders(request, board, measure)
    return {
        "rows": page,
        "by": measure,
        "query": query,
        "total": board.total,
        "participants": board.size,
    }


def _page_of_leaders(request: HttpRequest, board: Ranking, measure: str) -> "Page[Any]":
    """Return the page that the address asks for, and rank nobody who comes after it."""
    places: Page[Any] = requested_page(request, range(board.size), ROWS_PER_PAGE)
    start = (places.number - 1) * ROWS_PER_PAGE
    places.object_list = board.leaders(measure, start + ROWS_PER_PAGE)[start:]
    return places


def participant_sheets_page(request: Request, slug: str, pk: int) -> HttpResponse:
    """Show an organizer the score sheets behind one participant's points."""
    member = get_member_or_404(request, slug, Role.ORGANIZER)
    challenge = member.challenge
    entrant = get_object_or_404(challenge.participants, pk=pk)
    entered = leaderboard.entered_submissions(challenge, entrant)
    submissions = entered.select_related("paper").order_by("paper", "pk")
    submission_page = requested_page(request, submissions, SHEETS_PER_PAGE)
    sheets = leaderboard_claims.organizer_sheets(member, list(submission_page))
    their_board = leaderboard.organizer_leaderboard(member, [entrant.pk])
    return render_page(
        request,
        challenge,
        "results/leaderboard_participant.html",
        participant=entrant,
        total=their_board.total,
        rows=submission_page,
        sheets=[(sheet, their_board.by_submission[sheet.submission.pk]) for sheet in sheets],
    )
