"""Where the things that a rendered file mentions can be opened. The caller supplies the routes."""

from dataclasses import dataclass
from urllib.parse import urlencode

from workspaces.evidence import Evidence
from workspaces.trees import FileTree


@dataclass(frozen=True)
class Links:
    tree: FileTree
    evidence: Evidence
    open_route: str
    raw_route: str
    frame_route: str

    def open(self, locator: str) -> str:
        return f"{self.open_route}?{urlencode({'at': locator})}"

    def raw(self, locator: str) -> str:
        return f"{self.raw_route}?{urlencode({'at': locator})}"

    def frame(self, locator: str) -> str:
        return f"{self.frame_route}?{urlencode({'at': locator})}"
