"""What the Trace tab shows: one trace's overview and one page of its events.

The address says what to show:

- `at`, an event's locator; or `trace`, an id, and perhaps `event`, a sequence number.
- `start` or `end`: the page that begins or finishes at this event.
- `failure_after` or `person_after`: the next failure, or the next time a person stepped in, after this event.
- `left_out`, a reason, and perhaps `skip`: records that no event shows, in place of the events.
- The filters in `_FILTER_NAMES`. A search covers the whole run, so `stage` yields to `q`.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypedDict
from urllib.parse import urlencode

from django.urls import reverse

from reviews.cases import traces
from reviews.desk.frame import Desk
from reviews.submissions import attachments
from reviews.web.base import int_or_zero
from workspaces.evidence.model import ListedTrace
from workspaces.models import Trace
from workspaces.rendering import events, strips
from workspaces.text.strings import make_storable
from workspaces.traces import accounts, judge_view
from workspaces.traces.events import JudgeView, TraceEvent, TraceSummary
from workspaces.traces.filters import MAX_SEARCH_LENGTH
from workspaces.traces.index import EventFilter, EventPage, LeftOutRecord, SearchExcerpt, TraceIndex
from workspaces.traces.ledger import REASON_LABELS

PAGE_SIZE = 20
_MIN_EVENTS_BEFORE = 3  # shown before the one that a link names
_MAX_TOOLS_OFFERED = 100
_MAX_FILTER_LENGTH = 2 * MAX_SEARCH_LENGTH

_FILTER_NAMES = ("kind", "tool", "failed", "q", "file", "stage")
# The Kind menu offers activities as well as kinds of event.
_KIND_LABELS = {
    "reading": "Reading",
    "writing": "Writing",
    "executing": "Executing",
    "tool": "All tool calls",
    "user": "Prompts",
    "person": "A person stepped in",
    "assistant": "Agent's words",
    "reasoning": "Reasoning",
    "status": "Statuses",
}
_ACTIVITIES = ("reading", "writing", "executing")

# Why the next failure was asked for in vain: the run has none, the filters hide them, or it is the last one.
NoNextFailure = Literal["none", "filtered", "no other"]


@dataclass(frozen=True)
class EventRow:
    """An event, ready to show."""

    event: TraceEvent
    texts: list[events.ShownText]
    ending: str
    excerpt: SearchExcerpt | None
    seconds_into_run: float | None
    judge_note: str  # how much of it the benchmark's judge was sent, if not all


class LeftOutCount(NamedTuple):
    """How many records no event shows, for one reason."""

    reason: str
    label: str
    records: int


class LeftOutPage(NamedTuple):
    """Some of the records that are left out for one reason."""

    of: LeftOutCount
    records: list[LeftOutRecord]
    earlier: int | None  # this and the next are the `skip` of the pages beside it
    later: int | None


class TracePane(TypedDict):
    """A revision's traces. This is all that the pane has if there is no trace that can be read."""

    tab: Literal["trace"]
    traces: list[Trace]
    trace: Trace | None  # the one that is shown
    unknown_locator: str  # one that was asked for and names no event
    missing: list[ListedTrace]  # those that the logbook lists and the upload lacks
    may_attach: bool


class TraceContents(TypedDict):
    """One trace's overview and one page of its events."""

    summary: TraceSummary
    account: accounts.TraceAccount
    strip: strips.Strip
    page: EventPage
    rows: list[EventRow]
    chosen: int  # the sequence number of the event to mark, or 0
    matching_count: int
    left_out: list[LeftOutCount]
    shown_records: int
    left_out_page: LeftOutPage | None
    no_next_failure: NoNextFailure | None
    is_search_narrowed: bool  # filters keep a search from some events
    judge_view: JudgeView | None
    filters: dict[str, str]
    kinds: dict[str, str]  # this and the next two are the filters' menus
    tools: list[tuple[str, int]]
    stages: list[str]
    unfiltered_url: str
    whole_search_url: str
    filtered_url: str
    page_url: str


class ReadableTracePane(TracePane, TraceContents):
    """A revision's traces, with the contents of one."""


def trace_pane(desk: Desk, at: str = "") -> TracePane:
    """Open the event `at`, or the trace that the request's address names, or else the revision's first."""
    query = {name: make_storable(value).strip() for name, value in desk.request.GET.dict().items()}
    all_traces = traces.traces_of_revision(desk.revision)
    at = at or query.get("at", "")
    trace: Trace | None
    if located := traces.locate_event(all_traces, at):
        trace, event = located
        wanted_sequence = event.sequence
    else:
        trace = _trace_by_id_or_first(all_traces, int_or_zero(query.get("trace")))
        wanted_sequence = int_or_zero(query.get("event"))
    pane = TracePane(
        tab="trace",
        traces=all_traces,
        trace=trace,
        unknown_locator="" if located else at,
        missing=accounts.find_missing_traces(desk.evidence, [listed.source for listed in all_traces]),
        may_attach=attachments.may_attach(desk.member, desk.submission),
    )
    index = trace.open_index() if trace else None
    if trace is None or index is None:
        return pane
    with index:
        return ReadableTracePane(**pane, **_read_contents(desk, trace, index, query, wanted_sequence))


def _trace_by_id_or_first(all_traces: list[Trace], trace_id: int) -> Trace | None:
    for trace in all_traces:
        if trace.pk == trace_id:
            return trace
    return all_traces[0] if all_traces else None


def _read_contents(
    desk: Desk, trace: Trace, index: TraceIndex, query: dict[str, str], wanted_sequence: int
) -> TraceContents:
    filters = {name: query[name][:_MAX_FILTER_LENGTH] for name in _FILTER_NAMES if query.get(name)}
    applied = {name: value for name, value in filters.items() if name != "stage" or "q" not in filters}
    where = _event_filter(applied)
    summary = index.summary
    no_next_failure = None
    if "failure_after" in query:
        wanted_sequence, no_next_failure = _next_failure(
            index, where, after=int_or_zero(query["failure_after"])
        )
    elif "person_after" in query:
        start = int_or_zero(query["person_after"]) + 1
        found = index.page(start, limit=1, where=EventFilter(stepped_in=True)).events
        wanted_sequence = found[0].sequence if found else start
    left_out = [
        LeftOutCount(reason, REASON_LABELS[reason], count) for reason, count in summary.left_out.items()
    ]
    page, chosen = _choose_page(index, query, where, wanted_sequence)
    stage_view = judge_view.judge_view_for_stage(summary, applied["stage"]) if "stage" in applied else None
    named_stages = [stage for stage in judge_view.STAGE_ACTIVITIES if stage != judge_view.OTHER_STAGE]
    route = reverse("trace", args=[desk.revision.pk])
    filtered_url = f"{route}?{urlencode({'trace': trace.pk, **filters})}"
    return TraceContents(
        summary=summary,
        account=accounts.add_up_runs(desk.evidence, [summary]),
        strip=strips.draw_strip(index.overview(strips.BUCKETS_PER_STRIP), page.events),
        page=page,
        rows=[_event_row(index, event, where.search, stage_view) for event in page.events],
        chosen=chosen,
        matching_count=index.count(where),
        left_out=left_out,
        shown_records=summary.records - sum(summary.left_out.values()),
        left_out_page=_left_out_page(index, left_out, query),
        no_next_failure=no_next_failure,
        is_search_narrowed="q" in applied and len(applied) > 1,
        judge_view=stage_view,
        filters=filters,
        kinds=_KIND_LABELS,
        tools=index.tool_counts()[:_MAX_TOOLS_OFFERED],
        stages=named_stages if summary.judge_views else [],
        unfiltered_url=f"{route}?trace={trace.pk}",
        whole_search_url=f"{route}?{urlencode({'trace': trace.pk, 'q': where.search})}",
        filtered_url=filtered_url,
        page_url=f"{filtered_url}&start={page.events[0].sequence}" if page.events else filtered_url,
    )


def _left_out_page(
    index: TraceIndex, counts: list[LeftOutCount], query: dict[str, str]
) -> LeftOutPage | None:
    """Return the left-out records that the address asks for, or None if it asks for events."""
    asked = next((count for count in counts if count.reason == query.get("left_out")), None)
    if asked is None:
        return None
    skip = max(0, min(int_or_zero(query.get("skip")), asked.records - 1))
    return LeftOutPage(
        asked,
        index.left_out(asked.reason, skip=skip, limit=PAGE_SIZE),
        earlier=max(0, skip - PAGE_SIZE) if skip else None,
        later=skip + PAGE_SIZE if skip + PAGE_SIZE < asked.records else None,
    )


def _event_filter(filters: dict[str, str]) -> EventFilter:
    """Turn the address's filters into the index's. A stage stands for the activities that its judge sees."""
    kind = filters.get("kind", "")
    activities: tuple[str, ...] = judge_view.stage_activities(filters["stage"]) if "stage" in filters else ()
    if kind in _ACTIVITIES:
        is_within_stage = not activities or kind in activities
        # An activity outside the stage matches nothing, which an empty tuple would not say.
        activities = (kind,) if is_within_stage else ("none",)
        kind = ""
    return EventFilter(
        kind="" if kind == "person" else kind,
        stepped_in=kind == "person",
        activity=activities,
        tool=filters.get("tool", ""),
        failed="failed" in filters,
        search=filters.get("q", "")[:MAX_SEARCH_LENGTH],
        file=filters.get("file", ""),
    )


def _choose_page(
    index: TraceIndex, query: dict[str, str], where: EventFilter, wanted_sequence: int
) -> tuple[EventPage, int]:
    """Return the page that the address asks for, and the sequence number of the event to mark on it, or 0."""
    if wanted_sequence:
        page = _page_around(index, where, wanted_sequence)
        return page, _nearest_on_page(page, wanted_sequence)
    if "end" in query:
        page = index.page(int_or_zero(query["end"]) or None, limit=PAGE_SIZE, backwards=True, where=where)
        chosen = page.events[-1].sequence if page.events else 0
    else:
        page = index.page(int_or_zero(query.get("start")) or None, limit=PAGE_SIZE, where=where)
        chosen = page.events[0].sequence if page.events and "start" in query else 0
    return page, chosen


def _next_failure(index: TraceIndex, where: EventFilter, *, after: int) -> tuple[int, NoNextFailure | None]:
    """Return the sequence number of the next failure, going round to the start, or else `after` and why."""
    only_failures = replace(where, failed=True)
    failures = index.page(after + 1, limit=1, where=only_failures).events
    if not failures:
        failures = index.page(limit=1, where=only_failures).events
    if not failures:
        return after, "filtered" if index.count(EventFilter(failed=True)) else "none"
    if failures[0].sequence == after:
        return after, "no other"
    return failures[0].sequence, None


def _page_around(index: TraceIndex, where: EventFilter, sequence: int) -> EventPage:
    """Return a page that starts a few events before this one or, near the end, early enough to be full."""
    from_here_on = index.page(sequence, limit=PAGE_SIZE, where=where).events
    room_before = max(_MIN_EVENTS_BEFORE, PAGE_SIZE - len(from_here_on))
    before = index.page(sequence - 1, limit=room_before, backwards=True, where=where).events
    start = before[0].sequence if before else sequence
    return index.page(start, limit=PAGE_SIZE, where=where)


def _nearest_on_page(page: EventPage, sequence: int) -> int:
    """Return `sequence` or, if the filters leave that event out, the next on the page, or else the last."""
    for event in page.events:
        if event.sequence >= sequence:
            return event.sequence
    return page.events[-1].sequence if page.events else 0


def _event_row(index: TraceIndex, event: TraceEvent, search: str, stage_view: JudgeView | None) -> EventRow:
    started = index.summary.started
    return EventRow(
        event=event,
        texts=events.show_event_texts(event),
        ending=events.describe_ending(event),
        excerpt=index.excerpt(event.sequence, search) if search else None,
        seconds_into_run=(event.time - started).total_seconds() if event.time and started else None,
        judge_note=_describe_what_judge_missed(event, stage_view) if stage_view else "",
    )


def _describe_what_judge_missed(event: TraceEvent, view: JudgeView) -> str:
    """Say how much of an event the benchmark's judge was sent. Return nothing if it was sent in full."""
    partly_sent = "only its start was sent to the judge"
    if event.sequence == view.ended_at and view.partly_seen:
        return partly_sent
    if view.ended_at and event.sequence >= view.ended_at:
        return "not sent to the judge"
    return partly_sent if event.sequence in view.shortened else ""
