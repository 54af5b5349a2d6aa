"""What a logbook says about itself: its pages, Space and paper."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from workspaces.evidence.model import Severity
from workspaces.files.trees import relative_to_folder, safe_join
from workspaces.readers.base import TolerantFiles
from workspaces.readers.trackio.roots import MANIFEST
from workspaces.text import paper_ids
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, in_natural_order, one_line
from workspaces.text.values import as_list, as_object, as_text

MAX_PAGES = 1000
MAX_PAPER_IDS = 10
_MAX_SLUG_LENGTH = 200

_SPACE_ID = lazy_pattern(r"[\w.-]{1,96}/[\w.-]{1,200}")
# A Space's card is the YAML at the top of its README. Its tags follow "tags:", or are listed below that.
_CARD = lazy_pattern(r"---\n(.*?)\n---", re.DOTALL)
_CARD_TAGS = lazy_pattern(r"^tags:.*(\n[ \t]*-.*)*", re.MULTILINE)
_PAPER_TAG = lazy_pattern(r"(?<![\w-])(?:paper-|arxiv:)[\w.-]+")


@dataclass(frozen=True)
class PageEntry:
    """A page that is yet to be read."""

    path: str
    slug: str
    title: str  # empty unless the manifest gives one
    listed: bool  # the manifest names it


class LogbookManifest:
    """A logbook's `logbook.json`, filled out by a local logbook's `metadata.json` and a Space's card."""

    def __init__(self, files: TolerantFiles, root: str) -> None:
        self.files = files
        self.root = root
        self.path = files.tree.find(MANIFEST, root)
        self.fields = files.json_object(self.path) or {}
        self._metadata = self._read_local_metadata()
        self._card_tags = self._read_paper_tags_of_card()
        if self.path is None:
            message = "The logbook has no logbook.json; its pages were read from disk."
            files.add_finding("no-manifest", message, severity="info")

    def _read_local_metadata(self) -> dict[str, Any]:
        is_local = posixpath.basename(self.root) == "logbook"
        if not is_local:
            return {}
        return self.files.json_object(self.files.tree.find("../metadata.json", self.root)) or {}

    def _read_paper_tags_of_card(self) -> list[str]:
        readme = self.files.text(self.files.tree.find("README.md", self.root))
        card = _CARD.match(readme)
        tags = _CARD_TAGS.search(card[1]) if card else None
        return _PAPER_TAG.findall(tags[0]) if tags else []

    def _field_or_metadata(self, name: str) -> Any:
        return self.fields.get(name) or self._metadata.get(name)

    @property
    def title(self) -> str:
        return one_line(as_text(self._field_or_metadata("title")))

    @property
    def space_id(self) -> str:
        """The id of the logbook's Space. It is empty unless it has the form `owner/name`."""
        space_id = as_text(self._field_or_metadata("space_id"))
        return space_id if _SPACE_ID.fullmatch(space_id) else ""

    @property
    def paper_title(self) -> str:
        paper = as_object(self._field_or_metadata("paper"))
        return one_line(as_text(paper.get("title")))

    @property
    def paper_ids(self) -> tuple[str, ...]:
        """The paper's ids: from `paper-` tags first, then the `paper` field, then `arxiv:` tags."""
        tags = []
        ids_in_fields = []
        for fields in (self.fields, self._metadata):
            tags += [as_text(tag) for tag in as_list(fields.get("tags"))]
            ids_in_fields += _ids_in_paper_field(fields.get("paper"))
        tags += self._card_tags
        paper_tags = [tag for tag in tags if tag.lower().startswith("paper-")]
        arxiv_tags = [tag for tag in tags if tag.lower().startswith("arxiv:")]
        return paper_ids.unique_paper_ids([*paper_tags, *ids_in_fields, *arxiv_tags])[:MAX_PAPER_IDS]

    def find_pages(self) -> list[PageEntry]:
        """Return the pages that the manifest names and that exist, then the others on disk."""
        entries: dict[str, PageEntry] = {}
        for entry in self._listed_pages():
            entries.setdefault(entry.path, entry)
        for path in self._pages_on_disk():
            if path in entries:
                continue
            if self.fields:
                message = f"The manifest does not list {relative_to_folder(path, self.root)}."
                self.files.add_finding("page-unlisted", message, path, "info")
            entries[path] = PageEntry(path, _slug_in_path(path), title="", listed=False)
        if len(entries) > MAX_PAGES:
            message = f"Only the first {format_count(MAX_PAGES, 'page')} were read."
            self.files.add_finding("cut-short", message, self.path or "")
        return list(entries.values())[:MAX_PAGES]

    def _listed_pages(self) -> Iterator[PageEntry]:
        """Yield the pages that the manifest names. One that is absent or outside becomes a finding."""
        at = self.path or ""
        absent_severity: Severity = "warning"  # for the first; the others only add their names
        for node in self._page_tree_nodes():
            name = as_text(node.get("file")) or as_text(node.get("path"))
            if not name:
                continue
            path = self.files.tree.find(name, self.root)
            if safe_join("", name) is None:
                self.files.add_finding(
                    "path-outside", f"The manifest names “{name}”, outside the logbook.", at
                )
            elif path is None:
                message = f"The manifest lists {name}, which is absent."
                self.files.add_finding("page-missing", message, at, absent_severity)
                absent_severity = "info"
            else:
                slug = one_line(as_text(node.get("slug")), _MAX_SLUG_LENGTH) or _slug_in_path(path)
                title = one_line(as_text(node.get("title")))
                yield PageEntry(path, slug, title, listed=True)

    def _page_tree_nodes(self) -> Iterator[dict[str, Any]]:
        """Yield the nodes of the manifest's tree of pages in reading order, each before its children."""
        pending = [as_object(self.fields.get("root"))]
        while pending:
            node = pending.pop()
            yield node
            children = as_list(node.get("children"))
            pending.extend(as_object(child) for child in reversed(children))

    def _pages_on_disk(self) -> list[str]:
        """Return the Markdown files under `pages/`: the index first, and "claim-2" before "claim-10"."""
        pages_folder = posixpath.join(self.root, "pages")
        paths = [path for path in self.files.tree.under(pages_folder) if path.endswith(".md")]
        return sorted(paths, key=lambda path: (_slug_in_path(path) != "index", in_natural_order(path)))


def _ids_in_paper_field(paper: Any) -> list[str]:
    """Return the ids in a `paper` field, which may be an object, an id or a title. Some may be empty."""
    if isinstance(paper, dict):
        return [as_text(paper.get("openreview_id")), as_text(paper.get("arxiv_id"))]
    possible_id = paper_ids.normalise_paper_id(as_text(paper))
    return [possible_id] if paper_ids.looks_like_paper_id(possible_id) else []


def _slug_in_path(path: str) -> str:
    """Return `claim-1` for `pages/claim-1/page.md` or `pages/claim-1.md`."""
    return posixpath.basename(path.removesuffix("/page.md").removesuffix(".md"))
