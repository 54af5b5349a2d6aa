"""A folder's files, listed as deep as one page allows."""

from collections import Counter
from collections.abc import Collection

from reviews.assistant.reading.passages import Block, Passage
from workspaces.files.trees import FileTree, relative_to_folder
from workspaces.text.strings import byte_size, format_count, in_natural_order

_MAX_ROWS_WANTED = 150
_MAX_DEPTH = 12


def read_folder(tree: FileTree, folder: str, kept_closed: Collection[str] = ()) -> Passage:
    """List a folder's files with their sizes. The largest folders and those in `kept_closed` get a count."""
    paths = tree.under(folder)
    listed, closed = _entries_in(folder, paths)
    never_opened = {path.rstrip("/") for path in kept_closed}
    for _ in range(_MAX_DEPTH):
        for subfolder in sorted(closed.keys() - never_opened, key=lambda name: (closed[name], name)):
            files, deeper = _entries_in(subfolder, tree.under(subfolder))
            if len(listed) + len(closed) + len(files) + len(deeper) > _MAX_ROWS_WANTED:
                break
            del closed[subfolder]
            closed.update(deeper)
            listed += files
    rows = [f"{path}  {byte_size(tree.files[path].size)}" for path in listed]
    rows += [f"{subfolder}/  {format_count(count, 'file')}" for subfolder, count in closed.items()]
    listing = Block(folder, "\n".join(sorted(rows, key=in_natural_order)))
    return Passage("folder", format_count(len(paths), "file"), [listing])


def _entries_in(folder: str, paths: list[str]) -> tuple[list[str], Counter[str]]:
    """Return the files that lie directly in a folder, and how many lie under each folder in it."""
    files = []
    counts: Counter[str] = Counter()
    for path in paths:
        _, is_deeper, rest = relative_to_folder(path, folder).partition("/")
        if is_deeper:
            counts[path.removesuffix(f"/{rest}")] += 1
        else:
            files.append(path)
    return files, counts
