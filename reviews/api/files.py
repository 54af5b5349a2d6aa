"""A revision's files."""

import posixpath
from dataclasses import replace
from typing import Any

from django.http import FileResponse, Http404, HttpResponse
from rest_framework import exceptions, serializers

from reviews.api.base import Endpoint
from reviews.api.fields import InputSerializer, OutputSerializer, TextListField
from reviews.api.operations import operation
from reviews.api.paging import CursorPage, Pageable, take_page
from reviews.assistant.reading import places
from reviews.cases import traces
from reviews.models import Revision, User
from reviews.reruns import visibility
from workspaces.files.limits import MAX_PATH_LENGTH
from workspaces.files.trees import MAX_PARSED_BYTES, FileTree
from workspaces.rendering import searching
from workspaces.text.masking import mask

PLAIN_TEXT = "text/plain; charset=utf-8"


class File(OutputSerializer):
    path = serializers.CharField()
    size = serializers.IntegerField(help_text="In bytes.")
    sha256 = serializers.CharField()


class FileFilters(InputSerializer):
    folder = serializers.CharField(default="", max_length=MAX_PATH_LENGTH, help_text="Only what is under it.")


class FileParameters(InputSerializer):
    path = serializers.CharField(max_length=2 * MAX_PATH_LENGTH, trim_whitespace=False)


class SearchHit(OutputSerializer):
    at = serializers.CharField(help_text="A locator: a line, a notebook's cell or a PDF's page.")
    text = serializers.CharField(help_text="The match, with some of its line on each side.")


class SearchNotes(OutputSerializer):
    is_cut_short = serializers.BooleanField()
    left_out = serializers.DictField(child=serializers.IntegerField())
    not_searched = TextListField()
    pdfs_not_searched = TextListField()


class SearchParameters(InputSerializer):
    q = serializers.CharField(
        min_length=searching.MIN_QUERY_LENGTH,
        max_length=searching.MAX_QUERY_LENGTH,
        help_text="Characters that stand together in one line, in any case.",
    )
    path = serializers.CharField(
        default="", allow_blank=True, max_length=2 * MAX_PATH_LENGTH, help_text="Only this folder or file."
    )


class SearchEndpoint(Endpoint):
    @operation("search_files", SearchHit, query=SearchParameters, many=True, page_notes=SearchNotes)
    def get(self, id: int, query: dict[str, Any]) -> Pageable:
        """Search a revision's files, with likely secrets masked.

        It stops after about 200 lines, of which one file gives 10 or, among few files, its share. Each page
        says whether the search was `is_cut_short`, so that a narrower `path` or `q` would find more. Its
        `left_out` counts each file's further lines, up to 10,000, and `not_searched` lists the files that
        were too large to search whole. To search one of the `pdfs_not_searched`, give it as `path`.
        """
        revision = self.get_revision(id)
        tree = _get_files_under(self.user, revision, query["path"])
        hits_per_file = max(searching.MAX_HITS_PER_FILE, searching.MAX_HITS // len(tree))
        search = searching.search_files(
            tree, query["q"], revision.workspace.evidence, hits_per_file=hits_per_file
        )
        notes = {
            "is_cut_short": search.has_more or bool(search.not_searched),
            "left_out": search.left_out,
            "not_searched": search.not_searched,
            "pdfs_not_searched": search.pdfs_not_searched,
        }

        def read_page(after: int, limit: int) -> CursorPage:
            return replace(take_page(search.hits, after, limit), notes=notes)

        return read_page


def _get_files_under(user: User, revision: Revision, path: str) -> FileTree:
    """Return the files that a folder's or a file's path names, or answer 404 if there are none."""
    path = posixpath.normpath(f"/{path}").lstrip("/")
    tree = places.tree_with_place(revision, path)
    paths = tree.under(path)
    if not (paths and visibility.may_look_at(user, revision, path)):
        raise exceptions.NotFound("This revision has no file or folder at that `path`.")
    return tree.only(paths)


class FilesEndpoint(Endpoint):
    @operation("list_files", File, query=FileFilters, many=True)
    def get(self, id: int, query: dict[str, Any]) -> Pageable:
        """A revision's files, by path."""
        tree = self.get_revision(id).workspace.tree
        return [
            {"path": path, "size": tree.files[path].size, "sha256": tree.files[path].sha256}
            for path in tree.under(query["folder"].strip("/"))
        ]


def _get_tree_holding(revision: Revision, path: str) -> FileTree:
    """Return the files, of the workspace or of an attached trace, that have this path. Or raise `Http404`."""
    tree = traces.tree_for_locator(revision, path)
    if path not in tree:
        raise Http404
    return tree


class FileTextEndpoint(Endpoint):
    @operation("get_file_text", "text/plain", query=FileParameters)
    def get(self, id: int, query: dict[str, Any]) -> HttpResponse:
        """A file as text, with likely secrets masked.

        Lines keep their numbers. Past 20 MB it is cut, and the answer has the header `Reproof-Cut-Short`.
        """
        path = query["path"]
        tree = _get_tree_holding(self.get_revision(id), path)
        headers = {"Reproof-Cut-Short": "true"} if tree.files[path].size > MAX_PARSED_BYTES else {}
        text = mask(tree.text(path), keep_lines=True)
        return HttpResponse(text, content_type=PLAIN_TEXT, headers=headers)


class FileBytesEndpoint(Endpoint):
    @operation("download_file", "application/octet-stream", query=FileParameters)
    def get(self, id: int, query: dict[str, Any]) -> FileResponse:
        """A file's bytes, as they were uploaded.

        Nothing is masked, as in a download from the site.
        """
        path = query["path"]
        tree = _get_tree_holding(self.get_revision(id), path)
        return FileResponse(
            tree.open(path),
            as_attachment=True,
            filename=posixpath.basename(path),
            content_type="application/octet-stream",
        )
