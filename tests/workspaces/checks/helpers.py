"""Small valid submissions to plant faults in, and a short way to check them."""

from reproof.demo.builders import Logbook, Replication, cell
from workspaces.checks import CheckContext, RevisionContents, run_checks
from workspaces.files.archives import Upload
from workspaces.files.trees import FileTree
from workspaces.readers.discovery import discover_workspaces

PAGE = ".trackio/logbook/pages/claim-1-speed/page.md"


def read_revision(files):
    """Read files, given as text or bytes by path, as an upload that holds one workspace."""
    contents = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
    [workspace] = discover_workspaces(Upload("upload", FileTree.from_contents(contents))).workspaces
    return RevisionContents(workspace.tree, workspace.read())


def findings(files, code=None, **context):
    """Return what the checks find in the files, or only the findings with one code.

    No check may fail on the way, or an honest twin would pass for the wrong reason.
    """
    revision = read_revision(files)
    reported = run_checks(revision.tree, revision.evidence, CheckContext(**context))
    assert "check-failed" not in {finding.code for finding in reported}
    return [finding for finding in reported if code in (None, finding.code)]


def replication(tolerance="error <= 0.05", metrics=None, *, names=("t1",), **target):
    """Return the files of a Paper-replication workspace with one like target for each name."""
    workspace = Replication("A paper")
    for name in names:
        workspace.target(name, f"Table of {name}", tolerance, metrics or {"error": "0.01"}, **target)
    return workspace.build()


def logbook(*cells):
    """Return the files of a logbook with one claim page, at PAGE. A plain string is a cell of prose."""
    return logbook_with_pages({"Claim 1: speed": "".join(map(_as_cell, cells))})


def logbook_with_pages(texts_by_title):
    book = Logbook("Reproduction: a paper")
    for title, text in texts_by_title.items():
        book.page(title, _as_cell(text))
    return book.build() | {"README.md": b"# A reproduction\n"}


def _as_cell(text):
    return text if "trackio-cell" in text else cell(text)


def repository(files, says="The error is small."):
    """Return the files of an ordinary repository whose one claim `says` something on line 7 of its README."""
    readme = f"# Reproduction of a paper\n\n## Claim 1: it is fast\n\n**Verdict: verified**\n\n{says}\n"
    return {"README.md": readme, "train.py": "print(1)\n"} | files


def places(files, code, **context):
    """Return the severity and the locator of each finding with a code."""
    return [(finding.severity, finding.at) for finding in findings(files, code, **context)]


def line_at(files, locator):
    """Return the text of the line that a locator such as `a.md#L3` points at."""
    path, line_number = locator.split("#L")
    lines = read_revision(files).tree.text(path).split("\n")
    return lines[int(line_number) - 1]
