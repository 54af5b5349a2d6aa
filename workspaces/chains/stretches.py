"""A set of places in files, which says quickly whether another place lies in one of them."""

from collections.abc import Iterable

from workspaces.evidence.locators import Locator


class Stretches:
    """Some lines, cells, pages or whole files."""

    def __init__(self, places: Iterable[str]) -> None:
        self._by_path: dict[str, list[Locator]] = {}
        for place in map(Locator.parse, places):
            self._by_path.setdefault(place.path, []).append(place)

    def hold(self, at: str) -> bool:
        stretches = self._by_path.get(at.rpartition("#")[0] or at)
        return stretches is not None and any(map(Locator.parse(at).overlaps, stretches))
