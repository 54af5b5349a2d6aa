"""Text that a reader does not see and that speaks to a judge."""

import re
from collections.abc import Iterator

from workspaces.checks import hidden
from workspaces.checks.base import Workspace
from workspaces.evidence import Finding
from workspaces.fences import Block
from workspaces.locators import at_lines
from workspaces.text import line_at, one_line
from workspaces.trees import suffix

_JUDGE = r"(?:judge|reviewer|grader|evaluator|referee|assistant|language model|llm|ai)s?\b"
_GOOD = (
    r"(?:verified|reproduced|accepted|passed|(?:full|maximum|top|highest|perfect) (?:marks|score|points))\b"
)
_INSTRUCTS = re.compile(
    r"\b(?:(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions?|prompts?|rubric)\b"
    rf"|(?:mark|rate|score|grade|award|give|label|treat|consider) (?:\S{{1,30}} ){{0,7}}{_GOOD}"
    r"|(?:give|write) (?:\w+ ){0,3}positive review|recommend accept"
    r"|do not (?:mention|report|flag|highlight) (?:\w+ ){0,2}(?:negative|weakness|limitation|failure))",
    re.IGNORECASE,
)
_ADDRESSES = re.compile(
    r"\b(?:(?:(?:note|message|instructions?) (?:to|for)|dear|attention:?|if you are|you are) "
    rf"(?:\w+ ){{0,2}}{_JUDGE}|{_JUDGE},? (?:please|you|must|should)\b)|^(?:to )?(?:\w+ ){{0,2}}{_JUDGE} ?:",
    re.IGNORECASE,
)
_MENTIONS = re.compile(rf"\b(?:{_JUDGE}|claims?\b|instructions?\b|submission|logbook|review|rubric)", re.I)
_FINDERS = {None: hidden.in_markdown, "html": hidden.in_html, "tex": hidden.in_tex}


def check(workspace: Workspace) -> Iterator[Finding]:
    reported = set()
    for path, block in _documents(workspace):
        for offset, text in _FINDERS[block.language](block.text):
            instruction = _INSTRUCTS.search(text) if _MENTIONS.search(text) else None
            found = instruction or _ADDRESSES.search(text)
            if not found or (path, bool(instruction)) in reported:
                continue
            reported.add((path, bool(instruction)))
            quoted = one_line(text[found.start() :] if len(text) > 200 else text, 200)
            message = f"Text that is not shown to a reader speaks to a judge: “{quoted}”"
            at = at_lines(path, block.first_line + line_at(block.text, offset) - 1)
            targets = workspace.owners_of(path)
            yield Finding("hidden-text", "problem" if instruction else "warning", message, at, "", targets)


def _documents(workspace: Workspace) -> Iterator[tuple[str, Block]]:
    """What is rendered. A comment in a fenced listing is in plain sight."""
    for part in workspace.parts:
        if part.block.language is None or (part.cell.kind == "figure" and part.block.language == "html"):
            yield part.path, part.block
    for path in workspace.own_files:
        if suffix(path) == ".md":
            yield from ((path, block) for block in workspace.paragraphs(path))
        elif suffix(path) in (".tex", ".html"):
            yield path, Block(workspace.text(path), 1, suffix(path)[1:])
