"""What the agent did. A trace's index holds only masked text."""

from collections.abc import Iterator
from typing import Any, get_args

from django.http import Http404, StreamingHttpResponse
from rest_framework import serializers

from reviews.api.base import Endpoint
from reviews.api.fields import (
    FiniteNumberField,
    InputSerializer,
    OutputSerializer,
    TextListField,
    TextOrNullField,
)
from reviews.api.files import PLAIN_TEXT
from reviews.api.operations import operation
from reviews.api.paging import CursorPage, Pageable
from reviews.cases import traces
from reviews.models import Revision
from workspaces import models
from workspaces.traces import events
from workspaces.traces.filters import MAX_SEARCH_LENGTH, EventFilter
from workspaces.traces.index import TraceIndex


class Tokens(OutputSerializer):
    """Four counts that do not overlap."""

    input = serializers.IntegerField(allow_null=True, help_text="Without the cache.")
    cache_read = serializers.IntegerField(allow_null=True)
    cache_write = serializers.IntegerField(allow_null=True)
    output = serializers.IntegerField(allow_null=True)


class Trace(OutputSerializer):
    """One agent run. What its format does not record is null, never 0."""

    number = serializers.IntegerField(help_text="Within the revision, from 1.")
    format = serializers.CharField(source="trace.source.format")
    path = serializers.CharField(source="trace.source.path")
    error = TextOrNullField(source="trace.error", help_text="Why it could not be read.")
    models = TextListField(source="trace.summary.models", allow_null=True)
    events = serializers.IntegerField(source="trace.summary.events", allow_null=True)
    tool_calls = serializers.IntegerField(source="trace.summary.tool_calls", allow_null=True)
    failed_commands = serializers.IntegerField(source="trace.summary.failed_commands", allow_null=True)
    seconds = FiniteNumberField(source="trace.summary.seconds")
    cost_usd = FiniteNumberField(source="trace.summary.cost_usd")
    tokens = Tokens(source="trace.summary.tokens", allow_null=True)
    interventions = serializers.IntegerField(
        source="trace.summary.interventions", allow_null=True, help_text="The times that a person stepped in."
    )
    records = serializers.IntegerField(
        source="trace.summary.records", allow_null=True, help_text="Each is shown, or counted in `left_out`."
    )
    left_out = serializers.DictField(
        child=serializers.IntegerField(),
        source="trace.summary.left_out",
        allow_null=True,
        help_text="By reason.",
    )


class Preview(OutputSerializer):
    """Both ends of a text. A short one is all in `head`."""

    head = serializers.CharField()
    tail = serializers.CharField()
    omitted = serializers.IntegerField(help_text="Characters between the two.")


class Event(OutputSerializer):
    sequence = serializers.IntegerField(help_text="From 1.")
    at = serializers.CharField(help_text="The locator by which to cite it.")
    kind = serializers.ChoiceField(get_args(events.EventKind))
    tool = TextOrNullField()
    title = serializers.CharField()
    input = Preview()
    output = Preview(help_text="Also the words of a message.")
    diff = Preview()
    outcome = serializers.ChoiceField(get_args(events.EventOutcome))
    exit_code = serializers.IntegerField(allow_null=True)
    time = serializers.DateTimeField(allow_null=True)
    depth = serializers.IntegerField(help_text="0 for the main agent, 1 for its sub-agents, and so on.")
    stepped_in = serializers.BooleanField(help_text="A person spoke, answered or interrupted here.")


class EventFilters(InputSerializer):
    kind = serializers.ChoiceField(get_args(events.EventKind), required=False)
    tool = serializers.CharField(required=False, max_length=200)
    failed = serializers.BooleanField(required=False, help_text="True leaves only failures.")
    stepped_in = serializers.BooleanField(required=False, help_text="True leaves only a person's events.")
    search = serializers.CharField(required=False, max_length=MAX_SEARCH_LENGTH, help_text="In whole texts.")


class EventTextParameters(InputSerializer):
    field = serializers.ChoiceField(get_args(events.EventTextField), default="output")


class TracesEndpoint(Endpoint):
    @operation("list_traces", Trace, many=True)
    def get(self, id: int) -> Pageable:
        """A revision's traces: those among its files, then those added later."""
        return numbered(traces.traces_of_revision(self.get_revision(id)))


def numbered(all_traces: list[models.Trace]) -> list[dict[str, Any]]:
    """Return a revision's traces as `Trace` takes them."""
    return [{"number": number, "trace": trace} for number, trace in enumerate(all_traces, start=1)]


def _get_trace(revision: Revision, number: int) -> models.Trace:
    """Return a revision's trace by its number, from 1, or raise `Http404`."""
    all_traces = traces.traces_of_revision(revision)
    if not 1 <= number <= len(all_traces):
        raise Http404
    return all_traces[number - 1]


class EventsEndpoint(Endpoint):
    @operation("list_events", Event, query=EventFilters, many=True)
    def get(self, id: int, number: int, query: dict[str, Any]) -> Pageable:
        """A trace's events, in order, with likely secrets masked."""
        trace = _get_trace(self.get_revision(id), number)

        def read_page(after: int, limit: int) -> CursorPage:
            index = trace.open_index()
            if index is None:
                return CursorPage([], None)
            with index:
                page = index.page(after + 1, limit=limit, where=EventFilter(**query))
            next_position = page.events[-1].sequence if page.later else None
            return CursorPage(page.events, next_position)

        return read_page


class EventTextEndpoint(Endpoint):
    @operation("get_event_text", "text/plain", query=EventTextParameters)
    def get(self, id: int, number: int, sequence: int, query: dict[str, Any]) -> StreamingHttpResponse:
        """One of an event's texts in full, with likely secrets masked."""
        trace = _get_trace(self.get_revision(id), number)
        has_event = trace.summary and 1 <= sequence <= trace.summary.events
        index = trace.open_index() if has_event else None
        if index is None:
            raise Http404
        pieces = _stream_text_and_close(index, sequence, query["field"])
        return StreamingHttpResponse(pieces, content_type=PLAIN_TEXT)


def _stream_text_and_close(index: TraceIndex, sequence: int, field: events.EventTextField) -> Iterator[str]:
    with index:
        yield from index.text_pieces(sequence, field)
