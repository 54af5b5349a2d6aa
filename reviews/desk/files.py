"""Submitted bytes, served so that nothing in them runs with the site's rights."""

import posixpath
from contextlib import suppress
from typing import IO

from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.templatetags.static import static
from django.views.decorators.clickjacking import xframe_options_sameorigin

from reviews.cases import traces
from reviews.desk import paper_places
from reviews.desk.frame import open_desk
from reviews.jobs.visibility import visible_jobs
from reviews.web.base import Request, int_or_zero
from reviews.web.lookups import get_paper_or_404
from workspaces.evidence.locators import Locator
from workspaces.files import documents, pdfs
from workspaces.files.trees import FileTree, suffix
from workspaces.rendering import figures, notebook_media, paper_pages
from workspaces.rendering.files import parse_locator
from workspaces.storage import store

# Nothing runs, and nothing is loaded from elsewhere.
_INERT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
# Scripts run, but in an origin of their own and with no way to load or send anything.
_FIGURE_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data: blob: "
    "{scripts}; style-src 'unsafe-inline'; img-src data: blob:; font-src data:; media-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def serve_raw_file(request: Request, pk: int) -> HttpResponseBase:
    """Send the file at the locator `at`, an image of a PDF's page, or the `picture` of a notebook's cell."""
    revision = open_desk(request, pk).revision
    tree = traces.tree_for_locator(revision, request.GET.get("at", ""))
    locator = _requested_locator(request, tree)
    if locator.page:
        return _pdf_page_response(tree.open(locator.path), locator.page)
    if "picture" in request.GET:
        return _notebook_picture_response(tree, locator, int_or_zero(request.GET["picture"]))
    return _file_response(tree, locator.path, download="download" in request.GET)


def download_leftover(request: Request, pk: int) -> HttpResponseBase:
    """Send one of the files of an import's upload that belonged to no workspace."""
    job = get_object_or_404(visible_jobs(request.user), pk=pk)
    if job.leftovers is None:
        raise Http404
    tree = job.leftovers.tree
    return _file_response(tree, _requested_locator(request, tree).path, download=True)


def serve_paper_page(request: Request, pk: int, number: int) -> HttpResponse:
    """Send an image of one page of a paper."""
    sha256 = get_paper_or_404(request, pk).pdf_sha256
    if not sha256:
        raise Http404
    return _pdf_page_response(store.open_blob(sha256), number)


def serve_paper_figure(request: Request, pk: int) -> HttpResponse:
    """Send an image of the paper's figure that `name` names, such as "Figure 2"."""
    sha256 = get_paper_or_404(request, pk).pdf_sha256
    if not sha256:
        raise Http404
    for located in paper_places.locate_places_in_pdf(sha256, request.GET.get("name", "")):
        with store.open_blob(sha256) as file, suppress(pdfs.UnreadablePdfError):
            png = paper_pages.figure_png(file, located.place, located.page)
            return HttpResponse(png, content_type="image/png")
    raise Http404


@xframe_options_sameorigin
def serve_figure_frame(request: Request, pk: int) -> HttpResponse:
    """Send a submitted HTML figure as a document for a sandboxed frame. It may load two scripts of ours."""
    revision = open_desk(request, pk).revision
    tree = traces.tree_for_locator(revision, request.GET.get("at", ""))
    locator = _requested_locator(request, tree)
    markup, folder = figures.figure_markup_at(tree, revision.workspace.evidence, locator)
    plotly = static("plotly/plotly.min.js")
    helper = static("js/in-frame.js")
    document = figures.sandbox_document(tree, markup, folder, plotly_url=plotly, helper_url=helper)
    scripts = " ".join(request.get_host() + path for path in (plotly, helper))
    return HttpResponse(document, headers={"Content-Security-Policy": _FIGURE_POLICY.format(scripts=scripts)})


def _requested_locator(request: Request, tree: FileTree) -> Locator:
    """Return the locator `at` of the address. Raise `Http404` if the tree has no such file."""
    locator = parse_locator(tree, request.GET.get("at", ""))
    if locator.path not in tree:
        raise Http404
    return locator


def _file_response(tree: FileTree, path: str, *, download: bool) -> FileResponse:
    """Return a file as a download. Only an image is shown in the browser, and only without `download`."""
    image_type = None if download else figures.IMAGE_TYPES.get(suffix(path))
    return FileResponse(
        tree.open(path),
        as_attachment=not image_type,
        filename=posixpath.basename(path),
        content_type=image_type or "application/octet-stream",
        headers={"Content-Security-Policy": _INERT_POLICY},
    )


def _notebook_picture_response(tree: FileTree, locator: Locator, index: int) -> HttpResponse:
    cell = documents.notebook_cell_at(tree, locator.path, locator.cell)
    media = notebook_media.media_of(cell) if cell else []
    picture = notebook_media.decode_picture(media[index]) if index < len(media) else None
    if picture is None:
        raise Http404
    headers = {"Content-Security-Policy": _INERT_POLICY}
    return HttpResponse(picture.data, content_type=picture.media_type, headers=headers)


def _pdf_page_response(file: IO[bytes], number: int) -> HttpResponse:
    """Return one page of a PDF as an image, and close the file."""
    with file:
        try:
            return HttpResponse(pdfs.page_png(file, number), content_type="image/png")
        except pdfs.UnreadablePdfError as error:
            raise Http404 from error
