"""Answer a saved verdict with the next case's page, most of which was drawn while the reviewer typed.

The prepared page stays on the server. It has gaps for the parts that a verdict or the clock changes, and it
is used only if every query behind it still gives the same rows. Otherwise the page is drawn anew.
"""

import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import cast

from django.contrib import messages
from django.core.cache.backends.locmem import LocMemCache
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import resolve
from django.views.decorators.http import require_GET

from reviews.desk.case_review import CaseReview
from reviews.desk.cases import open_case, render_case
from reviews.desk.frame import Desk, DeskAhead
from reviews.desk.recorded_reads import RecordedRead, reads_are_unchanged, record_reads
from reviews.models import Case
from reviews.reviewing import work
from reviews.web.base import Request
from workspaces.rendering.budget import page_budget

WANTS_PAGE_HEADER = "X-Wants-Page"

_prepared_pages = LocMemCache("prepared pages", {"TIMEOUT": 600, "OPTIONS": {"MAX_ENTRIES": 100}})

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _PreparedPage:
    case_id: int
    pieces: list[str]  # HTML and the name of a gap's template, in turn
    reads: list[RecordedRead]


@require_GET
def prepare_next_page(request: Request, pk: int) -> HttpResponse:
    """Draw and keep the page to which a verdict on this case will probably lead. The answer tells nothing."""
    desk, case = open_case(request, pk)
    if not desk.may_review:
        raise PermissionDenied
    if next_id := work.foresee_next_case_id(desk.member, case):
        _prepared_pages.set(_visitors_key(request), _draw_ahead(request, next_id))
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


def send_next_page(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Put a case's page into an answer that leads to it, if the request asks for that.

    This stands outside `OneEffectMiddleware`, which so never keeps a page to give it out again later.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if WANTS_PAGE_HEADER in request.headers and "HX-Redirect" in response:
            response.content = _page_or_nothing(cast("Request", request), response["HX-Redirect"])
        return response

    return middleware


def _page_or_nothing(request: Request, url: str) -> str:
    """Return the page at an address if it is a case's.

    What the request did is stored by now, so no fault here may make it seem to have failed. The browser then
    asks for the page itself.
    """
    try:
        route = resolve(url)
        return _page_of_case(request, route.kwargs["pk"]) if route.url_name == "case" else ""
    except Exception as error:
        if not isinstance(error, Http404):
            logger.exception("The next case's page could not be drawn.")
        vars(messages.get_messages(request))["used"] = False  # which keeps them for the next page
        return ""


def _page_of_case(request: Request, pk: int) -> str:
    prepared: _PreparedPage | None = _prepared_pages.get(_visitors_key(request))
    _prepared_pages.delete(_visitors_key(request))  # each of its forms has a key that counts once
    if prepared and prepared.case_id == pk:
        page = _fill_gaps(prepared, *open_case(request, pk))
        # This comes last, so that the verdict form never vouches for evidence that is newer than the page's.
        if reads_are_unchanged(prepared.reads):
            return page
    with page_budget():
        return render_case(*open_case(request, pk)).text


def _draw_ahead(request: Request, pk: int) -> _PreparedPage:
    gap_mark = secrets.token_hex()  # which no submission can hold
    with record_reads() as reads:
        desk, case = open_case(request, pk)
        page = render_case(DeskAhead(desk.member, request, desk.revision), case, gap_mark=gap_mark)
    return _PreparedPage(pk, page.text.split(gap_mark), reads)


def _fill_gaps(prepared: _PreparedPage, desk: Desk, case: Case) -> str:
    pieces = list(prepared.pieces)
    pieces[1::2] = desk.render_parts(pieces[1::2], case=case, review=CaseReview(desk, case))
    return "".join(pieces)


def _visitors_key(request: Request) -> str:
    """Return a key for all that a page takes from its request: the sign-in, and the name of who made it."""
    return f"{request.session.session_key}:{hash(str(request.user))}"
