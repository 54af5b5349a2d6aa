"""A challenge's tables as CSV and JSON files."""

from collections.abc import Iterable

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from reviews.domain import access, bulk_reports, exports, reports, summaries
from reviews.models import Role
from reviews.sheets import writing
from reviews.views.base import Request, challenge_of, page


def index(request: Request, slug: str) -> HttpResponse:
    challenge = challenge_of(request, slug, Role.ORGANIZER)
    withheld = {kind: exports.withheld(request.user, challenge, kind) for kind in exports.TABLES}
    issued = summaries.readable_by(access.require(request.user, challenge))
    return page(
        request,
        challenge,
        "results/exports.html",
        withheld=withheld,
        summaries=issued,
        standing=reports.standing(issued[0]) if issued else None,
        reportable=access.reviewable_by(request.user).filter(challenge=challenge).count(),
        reported=bulk_reports.newest(request.user, challenge).count(),
        running=bulk_reports.unfinished(request.user, challenge),
    )


def download(request: Request, slug: str, kind: str, file_format: str) -> HttpResponse:
    challenge, table = challenge_of(request, slug, Role.ORGANIZER), exports.TABLES[kind]
    withheld = exports.withheld(request.user, challenge, kind)
    # The name says it too, because it stays with the file.
    name = f"{slug}-{kind}" + (f"-{withheld.rows}-withheld" if withheld else "")
    response = as_file(table.rows(request.user, challenge), table.columns, name, file_format)
    response["Reproof-Withheld-Rows"] = withheld.rows
    return response


def as_file(
    rows: Iterable[exports.Row], columns: tuple[str, ...], name: str, file_format: str
) -> HttpResponse:
    is_csv = file_format == "csv"
    return HttpResponse(
        # Without the byte-order mark, Excel would not take the file for UTF-8.
        writing.render(rows, columns, file_format).encode("utf-8-sig" if is_csv else "utf-8"),
        content_type="text/csv; charset=utf-8" if is_csv else "application/json",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.{file_format}")},
    )
