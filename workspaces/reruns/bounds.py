"""The bounded types of a plan and a report. msgspec enforces them whenever it decodes one."""

from typing import Annotated

from msgspec import Meta

from workspaces.files.limits import MAX_PATH_LENGTH

MAX_LINE_LENGTH = 300
MAX_SENTENCES_LENGTH = 2000
MAX_COMMAND_LENGTH = 4000
MAX_LOG_LENGTH = 200_000

_STORABLE = r"\A[^\x00]*\Z"

Line = Annotated[str, Meta(max_length=MAX_LINE_LENGTH, pattern=_STORABLE)]
Sentences = Annotated[str, Meta(max_length=MAX_SENTENCES_LENGTH, pattern=_STORABLE)]
Command = Annotated[str, Meta(max_length=MAX_COMMAND_LENGTH, pattern=_STORABLE)]
Log = Annotated[str, Meta(max_length=MAX_LOG_LENGTH, pattern=_STORABLE)]
WorkspacePath = Annotated[str, Meta(max_length=MAX_PATH_LENGTH, pattern=_STORABLE)]
Sha256 = Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{64})?\Z")]  # empty where there is no file
Day = Annotated[str, Meta(pattern=r"\A(?:[0-9]{4}-[0-9]{2}-[0-9]{2})?\Z")]  # empty where it is unknown
Count = Annotated[int, Meta(ge=0, le=2**53)]
Seconds = Annotated[float, Meta(ge=0, le=1e9)]
