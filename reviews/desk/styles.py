"""The desk's stylesheets as one. Each would hold up the first paint, and there is no build to join them."""

from functools import cache

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control

_STYLESHEETS = ("base", "parts", "desk", "evidence", "where-to-look", "trace", "rubrics")


@cache
def _joined_stylesheets() -> bytes:
    folder = settings.ASSETS_DIR / "static" / "css"
    return b"\n".join((folder / f"{name}.css").read_bytes() for name in _STYLESHEETS)


@login_not_required
@cache_control(public=True, max_age=60)  # as the static files are
def serve_desk_styles(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_joined_stylesheets(), content_type="text/css; charset=utf-8")
