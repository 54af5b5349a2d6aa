"""What to give up in a request when a server refuses part of it. Replies are checked here in any case."""

import json
import re
from collections.abc import Set
from enum import Enum, auto
from typing import Any

_SIZE_KEYWORDS = ("maxItems", "maxLength")
_ABOUT_FORMAT = re.compile(
    r"response.format|schema|json.object|json mode|structured output|maxItems|maxLength", re.IGNORECASE
)
# A server also names `max_tokens` when that is only too large, which another name would not mend.
_ABOUT_LIMITS_NAME = re.compile(
    r"(?:unsupported|unknown|unrecognized) [\w :]{0,30}\W{1,3}max_tokens"
    r"|max_tokens\W{1,3}(?:is )?(?:not supported|unsupported|deprecated)",
    re.IGNORECASE,
)


class Concession(Enum):
    """One change to every request that a server is sent."""

    RENAME_LIMIT = auto()  # reasoning models have another name for the reply's limit
    NO_TEMPERATURE = auto()
    NO_SIZES_IN_SCHEMA = auto()
    SCHEMA_IN_WORDS = auto()  # the server is asked only for JSON
    NO_FORMAT = auto()  # and not even for that


_FORMAT_CONCESSIONS = (Concession.NO_SIZES_IN_SCHEMA, Concession.SCHEMA_IN_WORDS, Concession.NO_FORMAT)


def next_concession(parameter: str, message: str, made: Set[Concession]) -> Concession | None:
    """Return what might satisfy a server that refused a request with the concessions `made`.

    Gateways leave out the `parameter` at fault, and name it only in their message.
    """
    complaint = f"{parameter} {message}"
    helpful: list[Concession] = []
    if parameter == "max_tokens" or _ABOUT_LIMITS_NAME.search(message):
        helpful.append(Concession.RENAME_LIMIT)
    if "temperature" in complaint.lower():
        helpful.append(Concession.NO_TEMPERATURE)
    if _ABOUT_FORMAT.search(complaint) and "context length" not in message:
        helpful += _FORMAT_CONCESSIONS
    return next((concession for concession in helpful if concession not in made), None)


def adapt_request(request: dict[str, Any], made: Set[Concession]) -> dict[str, Any]:
    """Return a copy of a request with these concessions."""
    adapted = dict(request)
    if Concession.RENAME_LIMIT in made:
        adapted["max_completion_tokens"] = adapted.pop("max_tokens")
    if Concession.NO_TEMPERATURE in made:
        del adapted["temperature"]
    if Concession.NO_SIZES_IN_SCHEMA in made:
        adapted["response_format"] = _without_sizes(request["response_format"])
    if Concession.SCHEMA_IN_WORDS in made:
        schema = json.dumps(request["response_format"]["json_schema"]["schema"])
        system, *others = request["messages"]
        instructions = f"{system['content']}\n\nReply only with JSON that fits this schema: {schema}"
        adapted["messages"] = [system | {"content": instructions}, *others]
        adapted["response_format"] = {"type": "json_object"}
    if Concession.NO_FORMAT in made:
        del adapted["response_format"]
    return adapted


def _without_sizes(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {name: _without_sizes(value) for name, value in schema.items() if name not in _SIZE_KEYWORDS}
