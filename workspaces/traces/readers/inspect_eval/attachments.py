"""Inspect's attachments: texts that a sample keeps once, and refers to as `attachment://KEY`."""

from typing import Any

from workspaces.traces.log import MAX_NESTING
from workspaces.traces.memo import DiskMemo
from workspaces.traces.streams import MAX_RECORD_BYTES
from workspaces.traces.values import as_string

_REFERENCE_PREFIX = "attachment://"
_TEXT_BY_KEY = "attachment by key"  # the memo's topic


class SampleAttachments:
    """The attachments of one sample.

    An event may refer to a long one many times, so each event gets back about one record's size at most.
    """

    def __init__(self, memo: DiskMemo) -> None:
        self._memo = memo
        self._room = MAX_RECORD_BYTES

    def keep(self, key: str, text: Any) -> None:
        self._memo.put(_TEXT_BY_KEY, key, text)

    def start_event(self) -> None:
        self._room = MAX_RECORD_BYTES

    def put_back(self, value: Any, nesting: int = 0) -> Any:
        """Return a JSON value with the attachments in place of the references to them."""
        if isinstance(value, str):
            return self._resolve(value)
        if nesting >= MAX_NESTING:
            return value
        if isinstance(value, list):
            return [self.put_back(item, nesting + 1) for item in value]
        if isinstance(value, dict):
            return {key: self.put_back(item, nesting + 1) for key, item in value.items()}
        return value

    def _resolve(self, text: str) -> str:
        """Return the attachment that a text refers to, or the text itself if there is none or no room."""
        if not text.startswith(_REFERENCE_PREFIX) or self._room <= 0:
            return text
        attachment = as_string(self._memo.get(_TEXT_BY_KEY, text.removeprefix(_REFERENCE_PREFIX)))
        self._room -= len(attachment)
        return attachment or text
