"""Measure this checkout beside another commit. Both do the same work in turn, so noise falls on both."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx2

from benchmarks.challenge import importing, pages, reviewing, sites
from benchmarks.challenge.copying import copy_site
from benchmarks.challenge.figures import Figure, p95
from benchmarks.challenge.importing import BuiltChallenge
from benchmarks.challenge.sites import MIN_SCALE, SLUG, Site, Version
from benchmarks.challenge.visitors import Visitor, chromium

PARTS = ("pages", "save", "start", "import")
# The most that this checkout may take: as a share of the other commit's time, and of its own at a hundredth.
MAX_SHARE_OF_LIST = 2 / 3
MAX_SHARE_OF_DESK = 1.0
MAX_SHARE_OF_SAVE = 0.5
MAX_SHARE_OF_START = 0.5
MAX_SHARE_OF_IMPORT = 1.25
MAX_GROWTH = 1.5

NewSite = Callable[[Version], Site]  # gives an empty site of that version, on one kind of database


@dataclass
class Comparison:
    """This checkout and an older commit, with the challenge that the older one built."""

    older: Version
    folder: Path  # what is kept between runs
    scratch: Path
    scale: float
    seed: int
    requests: int

    @contextmanager
    def new_sites_on(self, database: str) -> Iterator[NewSite]:
        """Yield a function that makes empty sites on this kind of database. None outlasts the run."""
        with ExitStack() as stack:
            is_postgres = database == "postgresql"
            url_of = stack.enter_context(sites.postgres(self.scratch / "postgres")) if is_postgres else None

            def new_site(version: Version) -> Site:
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                return Site(folder, url_of(folder.name) if url_of else "", version=version)

            yield new_site

    @cached_property
    def _whole(self) -> BuiltChallenge:
        return self._built_by_older(self.scale)

    @cached_property
    def _hundredth(self) -> BuiltChallenge:
        return self._built_by_older(max(self.scale / 100, MIN_SCALE))

    def _built_by_older(self, scale: float) -> BuiltChallenge:
        """Return a challenge on SQLite. The first time, the older commit's own benchmark builds it."""
        kept = self.folder / f"built-by-{self.older.checkout.name}"
        site = Site(kept / f"sqlite-{scale:g}-{self.seed}", version=self.older)
        notes_file = site.folder / "notes.json"
        if not notes_file.exists():
            options = f"--scale {self.scale} --seed {self.seed} --database sqlite --only pages --requests 2"
            build = [self.older.python, "-m", "benchmarks.challenge", *options.split(), "--keep", str(kept)]
            subprocess.run(build, stdout=subprocess.DEVNULL, check=False, **site.process_options)
        if not notes_file.exists():
            sys.exit(f"The benchmark in {self.older.checkout} did not build {site.folder}.")
        corpus = importing.corpus_in(kept / f"corpus-{scale:g}-{self.seed}", scale, self.seed)
        return BuiltChallenge(site, corpus, json.loads(notes_file.read_text()))

    @cached_property
    def _upgraded_whole(self) -> tuple[Site, list[int]]:
        """The whole challenge as this checkout has it, and who holds the cases on which saves are timed."""
        site = copy_site(self._whole.site.folder, Site(self.scratch / "upgraded-whole"))
        desks = pages.cases_to_open(self._whole, self.requests)
        return site, site.inside("upgrade_for_desks", json.dumps(desks), self.requests)

    @cached_property
    def _upgraded_hundredth(self) -> Site:
        site = copy_site(self._hundredth.site.folder, Site(self.scratch / "upgraded-hundredth"))
        site.inside("upgrade_for_desks", "[]", 0)
        return site

    def measure_on_challenge(self, new_site: NewSite, parts: set[str]) -> Iterator[Figure]:
        """Yield the figures of pages and saves, on copies of one challenge that have the same rows."""
        upgraded, hold_counts = self._upgraded_whole
        ours = copy_site(upgraded.folder, new_site(Version()))
        theirs = copy_site(self._whole.site.folder, new_site(self.older))
        small = copy_site(self._upgraded_hundredth.folder, new_site(Version()))
        with ours.serving() as our_address, theirs.serving() as their_address:
            if "pages" in parts:
                with small.serving() as small_address:
                    yield from self._page_figures(our_address, their_address, small_address)
            if "save" in parts:
                yield self._save_figure(our_address, their_address, hold_counts)
        if ours.inside("count_unfinished_jobs"):
            sys.exit("A job was at work while pages were timed.")

    def _page_figures(self, our_address: str, their_address: str, small_address: str) -> Iterator[Figure]:
        large = pages.requests_by_page(self._whole, self.requests)
        small = pages.requests_by_page(self._hundredth, self.requests)
        with Visitor(our_address) as ours, Visitor(their_address) as theirs, Visitor(small_address) as little:
            desks = large.pop("Desk")
            our_times, their_times = pages.time_in_turn((ours, desks), (theirs, desks))
            yield compare_times("Desk", our_times, their_times, MAX_SHARE_OF_DESK)
            for kind, requests in large.items():
                turns = (ours, requests), (theirs, requests), (little, small[kind])
                our_times, their_times, small_times = pages.time_in_turn(*turns)
                yield compare_times(kind, our_times, their_times, MAX_SHARE_OF_LIST)
                yield compare_times(f"{kind}, against a hundredth", our_times, small_times, MAX_GROWTH)

    def _save_figure(self, our_address: str, their_address: str, hold_counts: list[int]) -> Figure:
        our_times = []
        their_times = []
        with chromium() as browser:
            for session, hold_count in zip(self._whole.notes["reviewers"], hold_counts, strict=False):
                with (
                    reviewing.next_desk(browser, our_address, session) as ours,
                    reviewing.next_desk(browser, their_address, session) as theirs,
                ):
                    # The last of their cases would lead to one from the pool, which was not read again.
                    for _ in range(min(hold_count - 1, self.requests - len(our_times))):
                        our_times.append(reviewing.time_save(ours))
                        their_times.append(reviewing.time_save(theirs))
        if len(our_times) < 2:
            sys.exit("The reviewers hold too few cases to time their saves. Give a larger --scale.")
        return compare_times("Save and next, from key to paint", our_times, their_times, MAX_SHARE_OF_SAVE)

    def measure_first_start(self, new_site: NewSite, rounds: int) -> Figure:
        our_times = []
        their_times = []
        for _ in range(1 + rounds):  # the first compiles whatever has no bytecode yet
            our_times.append(_time_first_start(new_site(Version())))
            their_times.append(_time_first_start(new_site(self.older)))
        work = "From an empty data folder to the first page"
        return compare_times(work, our_times[1:], their_times[1:], MAX_SHARE_OF_START)

    def measure_import(self, new_site: NewSite, scale: float) -> Figure:
        """Import one corpus twice with each version: ours, theirs, theirs, ours, so that a drift cancels."""
        corpus = importing.corpus_in(self.folder / f"corpus-{scale:g}-{self.seed}", scale, self.seed)
        ours = Version()
        times: dict[Version, list[float]] = {ours: [], self.older: []}
        for version in (ours, self.older, self.older, ours):
            site = new_site(version)
            site.run("load", SLUG, "claims", corpus.claims)
            site.run("load", SLUG, "anchors", corpus.anchors)
            times[version].append(site.run("import", SLUG, corpus.submissions).seconds)
        work = f"Import of {corpus.submission_count:,} submissions"
        return compare_times(work, times[ours], times[self.older], MAX_SHARE_OF_IMPORT)


def _time_first_start(site: Site) -> float:
    """Time from starting `reproof serve` until its sign-in link has led to a page."""
    log = site.folder / "serve.log"
    start = time.perf_counter()
    with site.serving(), httpx2.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
        while not (link := re.search(r"works once: (http\S+)\n", log.read_text())):
            time.sleep(0.001)
        client.get(link[1]).raise_for_status()
        return time.perf_counter() - start


def compare_times(work: str, times: Sequence[float], others: Sequence[float], limit: float) -> Figure:
    """Compare two series by their means, in which every filter and every slow request counts."""
    mean = statistics.mean(times)
    other_mean = statistics.mean(others)
    ratio = mean / other_mean
    median_ratio = statistics.median(times) / statistics.median(others)
    measured = (
        f"{mean * 1000:,.0f} ms against {other_mean * 1000:,.0f}: {ratio:.2f}×, at most {limit:.2f}× "
        f"(medians {median_ratio:.2f}×, p95 {p95(times) / p95(others):.2f}×, of {len(times)})"
    )
    return Figure(work, measured, ratio <= limit)
