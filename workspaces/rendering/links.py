"""Where the things that a rendered file mentions can be opened. The caller supplies the routes."""

from dataclasses import dataclass
from urllib.parse import urlencode

from workspaces.evidence import Evidence
from workspaces.traces.masking import mask
from workspaces.trees import MAX_PARSED_BYTES, FileTree


@dataclass(frozen=True)
class Links:
    tree: FileTree
    evidence: Evidence
    open_route: str
    raw_route: str
    frame_route: str

    def text(self, path: str, limit: int = MAX_PARSED_BYTES) -> str:
        """A file's text as it may be shown: likely secrets masked, and every line in its place."""
        return mask(self.tree.text(path, limit), keep_lines=True)

    def open(self, locator: str) -> str:
        return f"{self.open_route}?{urlencode({'at': locator})}"

    def raw(self, locator: str) -> str:
        return f"{self.raw_route}?{urlencode({'at': locator})}"

    def frame(self, locator: str) -> str:
        return f"{self.frame_route}?{urlencode({'at': locator})}"
