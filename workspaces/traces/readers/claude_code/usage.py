"""Claude Code's tokens and cost, each counted once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workspaces.text.values import as_object
from workspaces.traces.events import Tokens
from workspaces.traces.log import EventLog
from workspaces.traces.values import (
    Record,
    TokenKeys,
    as_amount,
    as_string,
    as_tokens,
    milliseconds_as_seconds,
    sum_known,
)

_USAGE_KEYS = TokenKeys(
    "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"
)
_MODEL_USAGE_KEYS = TokenKeys(
    "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"
)
_CURSOR_USAGE_KEYS = TokenKeys("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
_NO_TOKENS = Tokens()

# The memo's topics.
_TOKENS_BY_RESPONSE = "tokens by response"
_RUNNING_TOTALS_BY_SESSION = "running totals by session"
_COST_BY_PROCESS = "cost by process"


class _RunningTotals(NamedTuple):
    """What a session's result lines have stated so far."""

    process: int = 0  # how often the totals have started again
    cost: float | None = None
    token_counts: Sequence[int | None] = ()


class ClaudeUsage:
    """The usage of one run: as its result lines report it, or else added up from its responses."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._in_responses = Tokens()
        self._reported = Tokens()
        self._unreported = Tokens()  # in the responses since the last result line
        self._seconds: float | None = None

    def add_response(self, message_id: str, usage: Any) -> None:
        """Count a response's tokens. Each of its lines repeats its usage, and the output count only grows."""
        tokens = as_tokens(usage, _USAGE_KEYS)
        earlier_counts = self._log.memo.get(_TOKENS_BY_RESPONSE, message_id)
        earlier = Tokens(*earlier_counts) if earlier_counts else _NO_TOKENS
        if tokens == earlier or (tokens.output or 0) < (earlier.output or 0):
            return
        self._log.memo.put(_TOKENS_BY_RESPONSE, message_id, tokens.counts)
        change = tokens.change_since(earlier)
        self._in_responses += change
        self._unreported += change

    def add_result_line(self, line: Record) -> None:
        """Count what a stream reports at the end of a turn.

        Its cost and `modelUsage` are running totals, while its `usage` and duration are the turn's own.
        """
        session_id = as_string(line.get("session_id"))
        cost = as_amount(line.get("total_cost_usd", line.get("cost_usd")))
        running = self._running_totals_before(session_id, cost)
        if cost is not None:
            running = running._replace(cost=cost)
        if usage_by_model := as_object(line.get("modelUsage")):
            tokens = Tokens()
            for model, usage in usage_by_model.items():
                tokens += as_tokens(usage, _MODEL_USAGE_KEYS)
                self._log.totals.add_model(model)
            self._reported += tokens.change_since(Tokens(*running.token_counts))
            running = running._replace(token_counts=tokens.counts)
        else:
            self._reported += as_tokens(line.get("usage"), _USAGE_KEYS)
            self._reported += as_tokens(line.get("usage"), _CURSOR_USAGE_KEYS)
        self._unreported = Tokens()
        self._seconds = sum_known([self._seconds, milliseconds_as_seconds(line.get("duration_ms"))])
        self._keep_running_totals(session_id, running)

    def add_cost_state(self, line: Record) -> None:
        """Count the running total of cost that a session records from time to time."""
        session_id = as_string(line.get("sessionId"))
        cost = as_amount(line.get("totalCostUSD"))
        if cost is not None:
            running = self._running_totals_before(session_id, cost)
            self._keep_running_totals(session_id, running._replace(cost=cost))

    def _keep_running_totals(self, session_id: str, running: _RunningTotals) -> None:
        self._log.memo.put(_RUNNING_TOTALS_BY_SESSION, session_id, running)
        self._log.memo.put(_COST_BY_PROCESS, (session_id, running.process), running.cost)

    def _running_totals_before(self, session_id: str, cost: float | None) -> _RunningTotals:
        """Return the totals that a result line with this cost goes on from.

        They start again with a new process, which shows as a fall in the cost.
        """
        stored = self._log.memo.get(_RUNNING_TOTALS_BY_SESSION, session_id)
        running = _RunningTotals(*stored) if stored else _RunningTotals()
        if cost is not None and cost < (running.cost or 0):
            return _RunningTotals(process=running.process + 1)
        return running

    def write_totals(self, path: str, *, is_stream: bool, has_few_times: bool) -> None:
        """Set the run's tokens, cost and stated duration, once all of its files have been read.

        With `has_few_times`, the duration that the run states counts for more than its lines' times.
        """
        totals = self._log.totals
        if self._reported.total is None:
            totals.tokens = self._in_responses
        else:
            totals.tokens = self._reported + self._unreported
        costs: list[float | None] = list(self._log.memo.values(_COST_BY_PROCESS))
        totals.cost_usd = sum_known(costs)
        if self._seconds is not None and (totals.first_time is None or has_few_times):
            totals.stated_seconds = round(self._seconds, 3)
        if is_stream and self._unreported.total:
            totals.tokens_uncertain = True
            message = "The stream ends without a result line, so its output tokens and cost are incomplete."
            self._log.notes.add("trace-tokens-uncertain", message, path, "info")
