"""Put one question to the model. Whatever happens comes back as a reply, and nothing is raised."""

import random
import re
import time
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

from reviews.assistant.llm.concessions import Concession, adapt_request, next_concession
from reviews.assistant.llm.endpoint import ModelEndpoint
from workspaces.text.masking import MASK, mask
from workspaces.text.strings import make_storable, one_line
from workspaces.text.values import as_list, as_object, as_text

MAX_TRIES = 6
_MAX_TRIES_ON_SERVER_ERRORS = 3  # some servers fail on one input every time
FIRST_WAIT_SECONDS = 1.0  # seconds; it doubles with each try
MAX_WAIT_SECONDS = 120.0
_MAX_JITTER = 1.25

_MAX_REPLY_LENGTH = 200_000
_MAX_PLAUSIBLE_TOKENS = 10**8
_MIN_REAL_KEY_LENGTH = 12

_BAD_QUESTION_STATUSES = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)
_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
# Tokenizers give each word and each number a token at least. The share leaves a margin for those that do not.
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
_MIN_TOKENS_PER_WORD = 0.75
_ALLOWED_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "connection",
    "content-type",
    "content-length",
    "user-agent",
    "x-stainless-raw-response",  # the library's note to itself
}


class ReplyOutcome(StrEnum):
    """How a question fared. `Exchange.Outcome` has the same values, with their labels."""

    SENT = "sent"  # and nothing heard yet, or its process stopped
    ANSWERED = "answered"
    MALFORMED = "malformed"
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    TIMED_OUT = "timed_out"
    REJECTED = "rejected"  # the server will not take this question
    UNAVAILABLE = "unavailable"  # nor any other, for now


class TokenUsage(NamedTuple):
    tokens_in: int
    tokens_out: int


_NOTHING_USED = TokenUsage(0, 0)


@dataclass(frozen=True)
class Reply:
    """What came back for one question. Its texts hold no secret."""

    outcome: ReplyOutcome
    text: str = ""
    detail: str = ""  # what went wrong, for people
    usage: TokenUsage | None = _NOTHING_USED  # None where the server did not say


@dataclass(frozen=True)
class _Setback:
    """A failure that may pass if the question is sent again."""

    problem: str
    retry_after: str = ""  # the server's header
    may_be_due_to_question: bool = False


@dataclass(frozen=True)
class _ServerError:
    """An error that the server sent, by its status or inside a 200."""

    status: int
    body: Any
    retry_after: str = ""

    @property
    def fields(self) -> dict[str, Any]:
        """The error's object. Google sends it wrapped in a list."""
        wrapped = as_list(self.body)
        return as_object(as_object(wrapped[0]).get("error") if wrapped else self.body)

    @property
    def message(self) -> str:
        return as_text(self.fields.get("message")) or as_text(self.body)


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """The content. Of a list of parts only the text counts, and not the thinking."""
        if not isinstance(self.content, list):
            return self.content or ""
        return "".join(as_text(part.get("text")) for part in self.content if part.get("type") == "text")


class _CompletionChoice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None
    error: Any = None


class _Completion(msgspec.Struct):
    choices: list[_CompletionChoice] | None = None
    usage: Any = None  # an odd one must not spoil the answer
    error: Any = None  # a gateway may have sent its 200 before the model failed


class ModelClient:
    """A connection to the model, which is safe to share between threads."""

    def __init__(self, endpoint: ModelEndpoint) -> None:
        import openai  # noqa: PLC0415 - slow to load, and few processes ask a model

        self.endpoint = endpoint
        self.waiting_notice = ""  # why it is pausing, while it is
        self._concessions: set[Concession] = set()
        self._openai = openai.OpenAI(
            base_url=endpoint.url,
            api_key="unused",
            timeout=endpoint.timeout,
            max_retries=0,  # its own would repeat a request that timed out, which may be charged each time
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._set_headers]}
            ),
        )

    def close(self) -> None:
        self._openai.close()

    def ask(self, request: dict[str, Any]) -> Reply:
        """Send a request, and try again after a pause while the server is busy or out of reach."""
        tries = 0
        while True:
            attempt = self._try_once(request)
            if isinstance(attempt, Reply):
                return attempt
            tries += 1
            if attempt.may_be_due_to_question and tries >= _MAX_TRIES_ON_SERVER_ERRORS:
                return Reply(ReplyOutcome.REJECTED, detail=attempt.problem)
            seconds = _seconds_to_wait(attempt, tries)
            if tries == MAX_TRIES or seconds > MAX_WAIT_SECONDS:
                return Reply(ReplyOutcome.UNAVAILABLE, detail=attempt.problem)
            self.waiting_notice = f"{attempt.problem} Trying again in {seconds:.0f} s"
            time.sleep(seconds * random.uniform(1, _MAX_JITTER))
            self.waiting_notice = ""

    def _try_once(self, request: dict[str, Any]) -> Reply | _Setback:
        """Send a request. If an optional part is refused, send it again at once without that."""
        made = frozenset(self._concessions)  # other threads may add to them meanwhile
        answer = self._send(adapt_request(request, made))
        if not isinstance(answer, _ServerError):
            return answer
        concession = next_concession(as_text(answer.fields.get("param")), answer.message, made)
        if concession and answer.status in _BAD_QUESTION_STATUSES:
            self._concessions.add(concession)
            return self._try_once(request)
        return self._read_error(answer)

    def _send(self, request: dict[str, Any]) -> Reply | _Setback | _ServerError:
        import openai  # noqa: PLC0415 - slow to load, and few processes ask a model

        try:
            response = self._openai.chat.completions.with_raw_response.create(**request)
            return self._read_completion(response.content, request)
        except openai.APITimeoutError:
            detail = f"No reply came within {self.endpoint.timeout:g} s (REPROOF_MODEL_TIMEOUT)."
            return Reply(ReplyOutcome.TIMED_OUT, detail=detail, usage=None)
        except openai.APIConnectionError:
            return _Setback(f"{self.endpoint.host} cannot be reached.")
        except openai.APIStatusError as error:
            return _ServerError(error.status_code, error.body, error.response.headers.get("retry-after", ""))

    def _set_headers(self, request: Any) -> None:
        """Leave an outgoing HTTP request only the plain headers, and this endpoint's key.

        The library adds whatever the OPENAI_* variables hold, which is meant for another server.
        """
        for name in set(request.headers) - _ALLOWED_HEADERS:
            del request.headers[name]
        request.headers["Host"] = request.url.netloc.decode()
        if self.endpoint.key:
            request.headers["Authorization"] = f"Bearer {self.endpoint.key}"

    def _read_error(self, error: _ServerError) -> Reply | _Setback:
        """Tell from an HTTP error whether the question is at fault, the server is, or waiting may help."""
        status = error.status
        message = self._without_secrets(error.message)
        if message:
            problem = f"The server answered {status}: “{one_line(message)}”"
        else:
            problem = f"The server answered {status}."

        if status in _BAD_QUESTION_STATUSES:
            hint = " Lower REPROOF_MODEL_CONTEXT." if "context" in message.lower() else ""
            return Reply(ReplyOutcome.REJECTED, detail=problem + hint)
        may_pass = status in _PASSING_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        if error.fields.get("code") == "insufficient_quota" or not may_pass:
            return Reply(ReplyOutcome.UNAVAILABLE, detail=problem)
        return _Setback(
            problem,
            retry_after=error.retry_after,
            may_be_due_to_question=status != HTTPStatus.TOO_MANY_REQUESTS,
        )

    def _read_completion(self, body: bytes, request: dict[str, Any]) -> Reply | _ServerError:
        try:
            completion = msgspec.json.decode(body, type=_Completion)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
            completion = _Completion()
        choice = completion.choices[0] if completion.choices else None
        if error := completion.error or (choice and choice.error):
            code = as_object(error).get("code")
            return _ServerError(code if isinstance(code, int) else HTTPStatus.BAD_GATEWAY, error)
        if choice is None:
            text = self._without_secrets(body[:_MAX_REPLY_LENGTH].decode(errors="replace"))
            detail = "What the server sent is not a chat completion."
            return Reply(ReplyOutcome.MALFORMED, text, detail, usage=None)

        text = self._without_secrets(choice.message.text)
        usage = _read_usage(as_object(completion.usage))
        if usage and _was_prompt_cut(request, usage, as_object(completion.usage)):
            detail = (
                f"The server read only {usage.tokens_in:,} tokens of the question, so its answer is unused. "
                "Widen its window (OLLAMA_CONTEXT_LENGTH in Ollama), or lower REPROOF_MODEL_CONTEXT."
            )
            return Reply(ReplyOutcome.REJECTED, text, detail, usage)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            refusal = self._without_secrets(choice.message.refusal or "")
            return Reply(ReplyOutcome.REFUSED, refusal or text, "The model declined to answer.", usage)
        if choice.finish_reason == "length":
            detail = f"The reply reached its limit of {self.endpoint.reply:,} tokens (REPROOF_MODEL_REPLY)."
            return Reply(ReplyOutcome.CUT_OFF, text, detail, usage)
        return Reply(ReplyOutcome.ANSWERED, text, usage=usage)

    def _without_secrets(self, text: str) -> str:
        """Return a server's text fit to store, with likely secrets masked, and the key if it was echoed."""
        # A key as short as a placeholder would match ordinary words.
        if len(self.endpoint.key) >= _MIN_REAL_KEY_LENGTH:
            text = text.replace(self.endpoint.key, MASK)
        return mask(make_storable(text))[:_MAX_REPLY_LENGTH]


def _seconds_to_wait(setback: _Setback, tries: int) -> float:
    if setback.retry_after.isdecimal():
        return float(setback.retry_after)
    return FIRST_WAIT_SECONDS * 2.0 ** (tries - 1)


def _read_usage(usage: dict[str, Any]) -> TokenUsage | None:
    """Return the tokens that the server counted, or None unless it gave two plausible numbers."""
    tokens_in = usage.get("prompt_tokens")
    tokens_out = usage.get("completion_tokens")
    if not isinstance(tokens_in, int) or not isinstance(tokens_out, int):
        return None
    total = usage.get("total_tokens")
    if isinstance(total, int):  # some count thinking only there
        tokens_out = max(tokens_out, total - tokens_in)
    if 0 < tokens_in < _MAX_PLAUSIBLE_TOKENS and 0 <= tokens_out < _MAX_PLAUSIBLE_TOKENS:
        return TokenUsage(tokens_in, tokens_out)
    return None


def _was_prompt_cut(request: dict[str, Any], usage: TokenUsage, reported: dict[str, Any]) -> bool:
    """Say whether the server counted fewer tokens than the request can have had.

    A server that reports more cached tokens than tokens in has left them out of that count.
    """
    cached = as_object(reported.get("prompt_tokens_details")).get("cached_tokens")
    tokens_read = usage.tokens_in
    if isinstance(cached, int) and cached > tokens_read:
        tokens_read += cached
    words = sum(len(_WORD_OR_NUMBER.findall(message["content"])) for message in request["messages"])
    return tokens_read < words * _MIN_TOKENS_PER_WORD
