"""The result files that a sentence, its section or its claim names."""

import posixpath

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.pool import ValuePool
from workspaces.checks.statements import Section, Statement
from workspaces.checks.write_up.paths import named_paths

MAX_NAMED_DOCUMENTS = 20  # a claim that rests on more singles out none
POINTS_IN_SENTENCE = 2
POINTS_IN_SECTION = 1.5
POINTS_IN_CLAIM = 1
POINTS_ON_PAGE = 0.5  # for the page's own output


class NamedFiles:
    """Finds which of a pool's documents are named near a statement."""

    def __init__(self, workspace: CheckedWorkspace, pool: ValuePool) -> None:
        self._workspace = workspace
        self._documents_by_path: dict[str, list[int]] = {}
        self._paths_by_name: dict[str, list[str]] = {}
        for index, document in enumerate(pool.documents):
            self._documents_by_path.setdefault(document.path, []).append(index)
        for path in self._documents_by_path:
            self._paths_by_name.setdefault(posixpath.basename(path), []).append(path)
        self._by_section: dict[Section, dict[int, float]] = {}
        self._sorted_by_section: dict[Section, dict[int, float]] = {}

    def points_by_document(self, statement: Statement) -> dict[int, float]:
        """Return the points of each document that is named, the highest first."""
        section = statement.section
        if section not in self._by_section:
            self._by_section[section] = self._named_for_section(statement) if self._paths_by_name else {}
            self._sorted_by_section[section] = _highest_first(self._by_section[section])
        if paths := self._paths_in(statement.text):
            return _highest_first(self._by_section[section] | self._points(paths, POINTS_IN_SENTENCE))
        return self._sorted_by_section[section]

    def _named_for_section(self, statement: Statement) -> dict[int, float]:
        linkable = self._workspace.evidence.linkable
        targets = [linkable[target_id] for target_id in self._workspace.targets_presented_by(statement.at)]
        in_claim = [path for target in targets for path in target.files if path != statement.path]
        in_section = self._paths_in("\n".join(other.text for other in statement.section.statements))
        return (
            self._points([statement.path], POINTS_ON_PAGE)
            | self._points(in_claim, POINTS_IN_CLAIM)
            | self._points(in_section, POINTS_IN_SECTION)
        )

    def _paths_in(self, text: str) -> list[str]:
        """Return the documents' paths that end as a path in the text does."""
        paths = []
        for named in named_paths(text.replace("\\_", "_").replace("{", " ")):
            namesakes = self._paths_by_name.get(posixpath.basename(named), [])
            if len(namesakes) <= MAX_NAMED_DOCUMENTS:
                ending = "/".join(named.split("/")[-2:])
                paths += [path for path in namesakes if path.endswith(ending)] or namesakes
        return paths

    def _points(self, paths: list[str], points: float) -> dict[int, float]:
        documents = [
            index for path in dict.fromkeys(paths) for index in self._documents_by_path.get(path, ())
        ]
        return dict.fromkeys(documents, points) if len(documents) <= MAX_NAMED_DOCUMENTS else {}


def _highest_first(points: dict[int, float]) -> dict[int, float]:
    return dict(sorted(points.items(), key=lambda pair: -pair[1]))
