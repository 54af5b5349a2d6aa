"""A whole run as lanes of bars, for an SVG. One unit of width is one bucket: a stretch of events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workspaces.traces.events import TraceEvent
from workspaces.traces.index import OverviewBucket

BUCKETS_PER_STRIP = 100
LANES = ("reading", "writing", "executing", "failures")  # each is one of a bucket's counts
PERSON_LANE = "person"  # drawn below those, if one stepped in
LANE_HEIGHT = 10
_MIN_BAR_HEIGHT = 3  # even one failure among thousands of events must be seen
_MAX_BAR_HEIGHT = 8


@dataclass(frozen=True)
class StripLane:
    """The bars of one kind of event."""

    name: str
    total: int
    outline: str  # SVG path data


class BucketSpan(NamedTuple):
    first: int  # counted from 0
    length: int


@dataclass(frozen=True)
class Strip:
    """The overview of a trace that is drawn above its events."""

    buckets: Sequence[OverviewBucket]
    lanes: list[StripLane]
    window: BucketSpan  # where the events that the page shows lie

    @property
    def height(self) -> int:
        return LANE_HEIGHT * len(self.lanes)


def draw_strip(buckets: Sequence[OverviewBucket], shown: Sequence[TraceEvent]) -> Strip:
    """Draw a trace's `buckets`, and find the window on them that holds the `shown` events."""
    lanes = []
    names = (*LANES, PERSON_LANE) if any(bucket.person for bucket in buckets) else LANES
    for lane_number, name in enumerate(names, 1):
        counts = [getattr(bucket, name) for bucket in buckets]
        baseline = lane_number * LANE_HEIGHT - 1
        lanes.append(StripLane(name, sum(counts), _bars_outline(counts, baseline)))
    return Strip(buckets, lanes, _span_of_events(buckets, shown))


def _bars_outline(counts: list[int], baseline: int) -> str:
    """Return SVG path data with a bar, standing on `baseline`, for each count that is not zero."""
    largest = max(counts, default=0)
    bars = []
    for position, count in enumerate(counts):
        if count:
            height = _MIN_BAR_HEIGHT + (_MAX_BAR_HEIGHT - _MIN_BAR_HEIGHT) * count / largest
            # From the lower left corner: up, 0.8 to the right, down, and back.
            bars.append(f"M{position + 0.1} {baseline}v-{height:.1f}h.8V{baseline}z")
    return "".join(bars)


def _span_of_events(buckets: Sequence[OverviewBucket], events: Sequence[TraceEvent]) -> BucketSpan:
    if not events:
        return BucketSpan(0, 0)
    first = _bucket_position(buckets, events[0])
    last = _bucket_position(buckets, events[-1])
    return BucketSpan(first, length=last - first + 1)


def _bucket_position(buckets: Sequence[OverviewBucket], event: TraceEvent) -> int:
    """Return the position, counted from 0, of the bucket that holds `event`."""
    started_buckets = [bucket for bucket in buckets if bucket.first <= event.sequence]
    return len(started_buckets) - 1
