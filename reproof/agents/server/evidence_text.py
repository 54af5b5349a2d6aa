"""Files and traces in words for a model. Each line or event carries what is needed to cite it."""

from collections.abc import Iterator
from itertools import groupby

from reproof.agents.server.replies import joined
from reproof.agents.server.site import Json
from workspaces.text.strings import format_count

_MAX_EMPTY_LINES = 2
_MAX_PATHS_NAMED = 5
_MAX_AT_EACH_END = 250  # characters of an event's text, in a list of events


def passage_lines(passage: Json) -> Iterator[str]:
    """Yield each block under its locator. Lines are numbered, and a long run of empty ones is named."""
    for block in passage["blocks"]:
        if passage["kind"] != "folder":
            yield joined(f"== {block['at']}", block["label"])
        if block["first_line"] is None:
            yield block["text"]
            continue
        yield from _numbered(block["text"].split("\n"), block["first_line"])


def _numbered(lines: list[str], first_number: int) -> Iterator[str]:
    for is_empty, run in groupby(enumerate(lines, first_number), key=lambda pair: not pair[1].strip()):
        numbered = list(run)
        if is_empty and len(numbered) > _MAX_EMPTY_LINES:
            yield f"{numbered[0][0]} to {numbered[-1][0]}: (empty)"
        else:
            yield from (f"{number}: {line}".rstrip() for number, line in numbered)


def lines_on_what_a_search_left(answer: Json) -> Iterator[str]:
    for path, count in answer["left_out"].items():
        yield f"{path}: {format_count(count, 'more line')} not shown"
    for path in answer["not_searched"][:_MAX_PATHS_NAMED]:
        yield f"{path}: too large to search whole"
    if pdf_paths := answer["pdfs_not_searched"]:
        examples = ", ".join(pdf_paths[:_MAX_PATHS_NAMED])
        yield f"{format_count(len(pdf_paths), 'PDF')} not searched, such as: {examples}"


def event_lines(events: list[Json]) -> Iterator[str]:
    """Yield each event under its locator, with both ends of its texts."""
    for event in events:
        yield joined(
            f"== {event['at']}",
            f"event {event['sequence']}",
            event["tool"] or event["kind"],
            _ending_of(event),
            "a person stepped in" if event["stepped_in"] else "",
            "sub-agent" if event["depth"] else "",
        )
        texts = {name: _both_ends(event[name]) for name in ("input", "diff", "output")}
        if event["kind"] != "tool":
            yield texts["output"] or event["title"]
            continue
        if texts["diff"]:
            texts["input"] = event["title"]  # the input would repeat the change
        yield from (f"{name}: {text}" for name, text in texts.items() if text)


def _ending_of(event: Json) -> str:
    if event["exit_code"] is not None:
        return f"exit code {event['exit_code']}"
    return str(event["outcome"]) if event["kind"] == "tool" else ""


def _both_ends(preview: Json) -> str:
    text: str = (preview["head"] + preview["tail"]).strip()
    left_out = len(text) + preview["omitted"] - 2 * _MAX_AT_EACH_END
    if left_out <= _MAX_AT_EACH_END:
        return text
    gap = f"[{format_count(left_out, 'character')} left out]"
    return f"{text[:_MAX_AT_EACH_END]} {gap} {text[-_MAX_AT_EACH_END:]}"
