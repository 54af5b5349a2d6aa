"""Time pages over HTTP. Each request goes in turn to the whole challenge and to one a hundredth its size."""

import json
import random
import statistics
import time
from collections.abc import Iterator
from itertools import cycle, islice
from urllib.parse import urlencode

from benchmarks.challenge.figures import Figure, describe_spread, p95
from benchmarks.challenge.importing import BuiltChallenge
from benchmarks.challenge.sites import SLUG
from benchmarks.challenge.visitors import Visitor

PageRequest = tuple[str, str]  # a session, and an address

_WARMING_REQUESTS = 8  # one for each thread of the server
_CASES_FOR_ORGANIZER = (
    *("", "page=3", "reason=any", "reason=attempts", "reason=passed-but-missed", "state=pending"),
    *("judge=falsified&state=unreviewed", "plan=open", "sort=paper", "sort=participant"),
)
_CASES_FOR_REVIEWER = ("", "reason=any", "state=unreviewed", "mine=waiting")
_SUBMISSIONS = ("", "page=2", "show=missed", "show=problem", "show=open", "reason=any", "sort=urgent")


def requests_by_page(built: BuiltChallenge, number: int) -> dict[str, list[PageRequest]]:
    """Return `number` requests for each kind of page, which go round its filters and readers."""
    chance = random.Random(0)
    organizer = built.notes["organizer"]
    reviewers = built.notes["reviewers"]

    def at(session: str, page: str, *queries: str) -> list[PageRequest]:
        return [(session, f"/challenges/{SLUG}/{page}?{query}") for query in queries or [""]]

    kinds = {
        "Desk": [(chance.choice(reviewers), f"/cases/{pk}/") for pk in cases_to_open(built, number)],
        "Triage of cases": at(organizer, "cases/", *_CASES_FOR_ORGANIZER)
        + at(reviewers[0], "cases/", *_CASES_FOR_REVIEWER),
        "Triage of submissions": at(organizer, "", *_SUBMISSIONS) + at(reviewers[0], "", "", "show=open"),
        "Search": at(organizer, "cases/", *(urlencode({"q": words}) for words in _searches(built, chance))),
        "Dashboard": at(organizer, "dashboard/"),
        "Leaderboard": at(organizer, "leaderboard/", "", "by=judge_points", "by=released_points"),
    }
    return {kind: list(islice(cycle(requests), number)) for kind, requests in kinds.items()}


def cases_to_open(built: BuiltChallenge, number: int) -> list[int]:
    """Return the ids of the cases whose desks are timed."""
    return random.Random(0).choices(built.notes["cases"], k=number)


def time_in_turn(*turns: tuple[Visitor, list[PageRequest]]) -> list[list[float]]:
    """Let each visitor make one of their requests in turn until none is left, and return each one's times."""
    for visitor, requests in turns:  # a process's first requests of a kind also load code and fill caches
        for _ in range(_WARMING_REQUESTS):
            visitor.get(*requests[0])
    times: list[list[float]] = [[] for _ in turns]
    for position in range(len(turns[0][1])):
        for own_times, (visitor, requests) in zip(times, turns, strict=True):
            own_times.append(visitor.get(*requests[position]).seconds)
    return times


def _searches(built: BuiltChallenge, chance: random.Random) -> Iterator[str]:
    """Yield a word of a claim, two words of a title, and a paper's id, in turn."""
    listed = json.loads(built.corpus.claims.read_text())
    for paper in chance.choices(listed["papers"], k=10):
        claim = chance.choice(listed["claims"][paper["orid"]])["text"]
        yield chance.choice([word for word in claim.split() if len(word) > 4 and word.isalpha()])
        yield " ".join(sorted(paper["title"].split(), key=len)[-2:])
        yield paper["orid"]


def _fixed_loop() -> float:
    """Time the same work every time, so that what varies is the machine."""
    start = time.perf_counter()
    sum(n * n for n in range(200_000))
    return time.perf_counter() - start


def page_figures(
    whole: BuiltChallenge, address: str, hundredth: BuiltChallenge, its_address: str, number: int
) -> Iterator[Figure]:
    """Yield each kind of page's time and number of queries, and how those grow with the challenge."""
    large = requests_by_page(whole, number)
    small = requests_by_page(hundredth, number)
    loop_times = []
    with Visitor(address) as large_visitor, Visitor(its_address) as small_visitor:
        for kind in large:
            # A process's first request of a kind also loads code.
            large_visitor.get(*large[kind][0])
            small_visitor.get(*small[kind][0])
            large_times = []
            small_times = []
            for large_request, small_request in zip(large[kind], small[kind], strict=True):
                large_times.append(large_visitor.get(*large_request).seconds)
                small_times.append(small_visitor.get(*small_request).seconds)
                loop_times.append(_fixed_loop())
            yield Figure(kind, describe_spread(large_times), p95(large_times) < 0.1)
            yield _growth_figure(kind, large_times, small_times)
    yield _steadiness_figure(loop_times)
    for kind in large:
        large_most = _most_queries(whole, large[kind])
        small_most = _most_queries(hundredth, small[kind])
        yield Figure(
            f"{kind}, most queries", f"{large_most}; {small_most} at a hundredth", large_most <= small_most
        )


def _growth_figure(kind: str, large_times: list[float], small_times: list[float]) -> Figure:
    p95_growth = p95(large_times) / p95(small_times)
    median_growth = statistics.median(large_times) / statistics.median(small_times)
    measured = f"{describe_spread(small_times)}: {p95_growth:.1f}× ({median_growth:.1f}×)"
    return Figure(f"{kind}, at a hundredth", measured, p95_growth <= 2)


def _steadiness_figure(loop_times: list[float]) -> Figure:
    best = min(loop_times)
    slowest = p95(loop_times) / best
    typical = statistics.median(loop_times) / best
    measured = f"at best {best * 1000:.1f} ms; p95 {slowest:.1f}× that (median {typical:.1f}×)"
    return Figure("A fixed loop of Python, between those requests", measured)


def _most_queries(built: BuiltChallenge, requests: list[PageRequest]) -> int:
    return max(built.site.inside("count_queries", json.dumps(requests[:30])))
