"""`check_workspace`, the one tool that needs no site."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from reproof.agents.server.arguments import Cursor, Text
from reproof.agents.server.case_text import finding_line
from reproof.agents.server.replies import fenced, how_to_go_on, joined, placed, reply, section
from reproof.cli.check_result import describe_workspace
from reproof.cli.check_rows import TargetRow, WorkspaceRow
from reviews.papers.anchors_file import read_anchors
from reviews.papers.claims_file import read_claims
from reviews.sheets.files import MAX_BYTES, SheetError
from workspaces.checks import CheckContext
from workspaces.checks.numbers.results import TRACING_LABELS
from workspaces.evidence.outcomes import OUTCOME_WORDS
from workspaces.files.archives import Upload
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import FileTree
from workspaces.readers.discovery import discover_workspaces
from workspaces.readers.uploads import open_upload
from workspaces.text.masking import mask
from workspaces.text.strings import format_count, one_line

SheetEntry = TypeVar("SheetEntry")
LocalPath = Annotated[str, Field(min_length=1, description="A folder, zip or tar. Give its absolute path.")]

_LINES_PER_PAGE = 120
_MAX_NUMBERS_NAMED = 10
_NO_ANCHORS_APPLIED = "No anchors were applied. The site applies its own, and get_feedback gives the outcome."
_ONE_UPLOAD_AT_A_TIME = threading.Lock()  # each may take hundreds of MB


def check_workspace(
    path: LocalPath,
    claims_file: Annotated[str, Field(description="Official claims to match the work to.")] = "",
    anchors_file: Annotated[str, Field(description="Anchors to apply.")] = "",
    paper: Annotated[Text, Field(description="Whose claims and anchors, if those files have many.")] = "",
    cursor: Cursor = "",
) -> str:
    """Read and check a reproduction on this computer, as the site will. Nothing is run, sent or changed."""
    if cursor and not cursor.isdecimal():
        raise ToolError("That is not a cursor of check_workspace. Leave it out to start again.")
    claim_lists = _read_sheet(claims_file, read_claims)
    anchor_rows = _read_sheet(anchors_file, read_anchors)
    with open_local_upload(path, Limits.from_environment()) as upload:
        discovery = discover_workspaces(upload)
        rows = [
            describe_workspace(workspace, claim_lists, anchor_rows, paper, CheckContext())
            for workspace in discovery.workspaces
        ]
        lines = [*discovery.notes, *_notes_on_environments(upload.tree)]

    for row in rows:
        lines += _workspace_lines(row)
    start = int(cursor or 0)
    end = start + _LINES_PER_PAGE
    severities = Counter(finding["severity"] for row in rows for finding in row["findings"])
    counts = [format_count(severities[severity], severity) for severity in ("problem", "warning")]
    return reply(
        f"{format_count(len(rows), 'work')} read, with {' and '.join(counts)}.",
        fenced(map(mask, lines[start:end])),
        how_to_go_on(end if end < len(lines) else None),
        _NO_ANCHORS_APPLIED if paper and not anchors_file else "",
        "Mend what is wrong in the work, or say so in the write-up. Passing these checks is no verdict.",
    )


def local_path(path: str) -> Path:
    return Path(path).expanduser().absolute()


@contextmanager
def open_local_upload(path: str, limits: Limits) -> Iterator[Upload]:
    """Open a folder or an archive on this computer. A refusal, inside the block too, is a tool error."""
    try:
        with _ONE_UPLOAD_AT_A_TIME, open_upload(local_path(path), limits) as upload:
            yield upload
    except (RefusedError, OSError, ValueError) as error:
        problem = fenced([f"{local_path(path)}: {error}"])
        raise ToolError(
            reply("That cannot be read as a submission:", problem, "Mend it, and call again.")
        ) from error


def _read_sheet(path: str, read: Callable[[bytes], list[SheetEntry]]) -> list[SheetEntry]:
    if not path:
        return []
    try:
        with local_path(path).open("rb") as file:
            return read(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise ToolError(f"{path}: {error.strerror}.") from error
    except SheetError as error:
        raise ToolError(reply(f"{path} cannot be used:", fenced(error.problems[:_LINES_PER_PAGE]))) from error


def _notes_on_environments(tree: FileTree) -> Iterator[str]:
    """Yield a note on each virtual environment, since it would be uploaded and no rerun uses it."""
    for path in tree:
        folder, _, name = path.rpartition("/")
        if folder and name == "pyvenv.cfg":
            yield (
                f"{folder}/ is a virtual environment, and would be uploaded too. Move it out, and list the "
                "packages in requirements.txt, from which a rerun installs them."
            )


def _workspace_lines(row: WorkspaceRow) -> list[str]:
    claims = [
        f"- {one_line(claim['text'], 150)} → {', '.join(claim['targets']) or 'nothing addresses it'}"
        for claim in row["claims"]
    ]
    anchors = [
        placed(f"- {anchor['id']}: {OUTCOME_WORDS[anchor['result']]}. {anchor['why']}", anchor["at"])
        for anchor in row["anchors"]
    ]
    return [
        *_opening_lines(row),
        *section("Official claims", claims),
        *section("Anchors", anchors),
        *section("Findings, the most useful first", (finding_line(dict(each)) for each in row["findings"])),
        *section("Numbers for which no source was found", _lines_of_unsourced_numbers(row)),
        *section("Results that the work states", map(_target_line, row["targets"])),
        "",
    ]


def _opening_lines(row: WorkspaceRow) -> Iterator[str]:
    yield joined(
        f"== {row['name']}: {one_line(row['title'])}", row["format"], format_count(row["files"], "file")
    )
    yield f"Paper: {', '.join(row['paper_ids']) or 'not named in the files'}"
    yield from (f"Guessed: {guess['text']}" for guess in row["guesses"])
    gate = row["completion"]
    if gate["conditions"]:
        yield f"Completion gate, checked again: {OUTCOME_WORDS[gate['result']]}"
    for condition in gate["conditions"]:
        if condition["result"] != "pass":
            yield joined(f"- {condition['text']}", OUTCOME_WORDS[condition["result"]], *condition["why"][:2])
    yield f"Traces read: {', '.join(trace['path'] for trace in row['traces'][:5]) or 'none'}"
    if row["numbers"]:
        outcomes = Counter(number["result"] for number in row["numbers"])
        counts = [f"{label}: {outcomes[name]}" for name, label in TRACING_LABELS.items() if outcomes[name]]
        yield f"Numbers in the write-up. {', '.join(counts)}"


def _lines_of_unsourced_numbers(row: WorkspaceRow) -> Iterator[str]:
    unsourced = [number for number in row["numbers"] if number["result"] == "no_source"]
    for number in unsourced[:_MAX_NUMBERS_NAMED]:
        yield placed(f"- {number['text']}", number["at"])
    if len(unsourced) > _MAX_NUMBERS_NAMED:
        yield f"- and {len(unsourced) - _MAX_NUMBERS_NAMED:,} more"


def _target_line(target: TargetRow) -> str:
    rule = target["own_rule"]
    return joined(
        placed(f"- {one_line(target['title'], 150)}", target["at"]),
        target["recorded"] and f"recorded: {one_line(target['recorded'], 100)}",
        rule and f"own rule {one_line(rule['text'], 100)}: {OUTCOME_WORDS[rule['result']]}",
    )
