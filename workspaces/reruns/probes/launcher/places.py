"""Which code is the author's, and where in the workspace it stands."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FrameType

_INSTALLED = re.compile(r"(?:^|/)(?:site-packages|dist-packages|\.venv|venv)/")


def at_line(place: str, line: int) -> str:
    """Return the locator of a line in a script, or that of the notebook's cell which has it."""
    return place if "#cell=" in place else f"{place}#L{line}"


class Places:
    """The place of each compiled piece of the author's code: a script's path, or a cell's locator."""

    def __init__(self, workspace: str) -> None:
        self.by_filename: dict[str, str] = {}
        self._workspace = workspace
        self._cells: dict[str, str] = {}

    def path_in_workspace(self, filename: object) -> str:
        """Return the path of one of the author's files from the top of the workspace, or "" for any other."""
        if not isinstance(filename, (str, bytes, os.PathLike)):
            return ""
        try:
            outside, _, path = os.path.realpath(os.fsdecode(filename)).partition(f"{self._workspace}/")
        except (OSError, ValueError):
            return ""
        return "" if outside or _INSTALLED.search(path) else path

    def cell_with(self, source: str) -> str:
        """Return the locator of the cell that has this source, or "". The nearest notebook wins."""
        if not self._cells:
            for notebook in (
                *sorted(Path(self._workspace).rglob("*.ipynb")),
                *sorted(Path().glob("*.ipynb")),
            ):
                with suppress(OSError, ValueError, LookupError, TypeError):
                    self._cells.update(self._cells_of(notebook))
        return self._cells.get(source.strip(), "")

    def authors_frames(self, frame: FrameType | None) -> Iterator[tuple[str, FrameType]]:
        """Yield each of the author's frames with its place, from `frame` outwards."""
        while frame:
            if place := self.by_filename.get(frame.f_code.co_filename):
                yield place, frame
            frame = frame.f_back

    def _cells_of(self, notebook: Path) -> dict[str, str]:
        path = self.path_in_workspace(notebook)
        cells = enumerate(json.loads(notebook.read_bytes())["cells"], start=1)
        return {"".join(cell["source"]).strip(): f"{path}#cell={number}" for number, cell in cells}
