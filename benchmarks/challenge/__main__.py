"""Measure Reproof on a seeded challenge the size of ICML 2026. See docs/performance.md.

uv run python -m benchmarks.challenge [--scale 0.1] [--database sqlite] [--only pages] [--keep FOLDER]
uv run python -m benchmarks.challenge --beside COMMIT [--import-scale 0.02] [--only start] [--keep FOLDER]
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.challenge import beside, checking, importing, pages, peers, reviewing, sites, tracing
from benchmarks.challenge.figures import Figure
from benchmarks.challenge.sites import MIN_SCALE, Site

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
PARTS = ("check", "import", "pages", "save", "report", "crowd", "trace")


def measure_on_one_database(
    options: argparse.Namespace, folder: Path, site_named: Callable[[str], Site]
) -> Iterator[Figure]:
    """Yield the figures of each part that was asked for and that needs a database."""

    def built(share: float) -> importing.BuiltChallenge:
        """Return the challenge at this share of `--scale`, building it the first time."""
        scale = max(options.scale * share, MIN_SCALE)
        name = f"{scale:g}-{options.seed}"
        corpus = importing.corpus_in(folder / f"corpus-{name}", scale, options.seed)
        return importing.build_challenge(site_named(name), corpus, scale)

    if "import" in options.only:
        yield from importing.import_figures(tenth=built(0.1), whole=built(1))
    if options.only & {"pages", "save", "crowd"}:
        whole = built(1)
        with whole.site.serving() as address:
            if "pages" in options.only:
                hundredth = built(0.01)
                with hundredth.site.serving() as its_address:
                    yield from pages.page_figures(whole, address, hundredth, its_address, options.requests)
            if "save" in options.only:
                yield from reviewing.save_and_next(whole, address, options.requests)
            if "crowd" in options.only:
                yield from reviewing.during_an_import(whole, address)
    if "report" in options.only:
        yield report_figure(built(1).site)
    if "trace" in options.only:
        inspect = peers.install_peer("inspect", peers.INSPECT, folder) / "bin"
        events = max(200, int(20_000 * options.scale))
        yield from tracing.trace_figures(site_named(f"traces-{events}"), folder, inspect, events, runs=7)


def report_figure(site: Site) -> Figure:
    timings = site.inside("time_reports", 10)
    signed = statistics.mean(seconds for seconds, _ in timings)
    alone = statistics.mean(seconds for _, seconds in timings)
    measured = f"{signed:.2f} s; WeasyPrint alone {alone:.2f} s: {signed / alone:.2f}×"
    return Figure("Signed report", measured, signed <= 1.5 * alone)


def measure_everything(options: argparse.Namespace, folder: Path) -> Iterator[Figure | str]:
    """Yield each table's heading, and then its figures."""
    if "check" in options.only:
        yield "Without a database"
        yield from checking.check_figures(folder)
    if options.only == {"check"}:
        return
    for database in options.database:
        yield DATABASES[database]
        with sites_on(database, folder) as site_named:
            yield from measure_on_one_database(options, folder, site_named)


def measure_beside(options: argparse.Namespace, folder: Path, scratch: Path) -> Iterator[Figure | str]:
    """Yield each table's heading, and then its ratios to the other commit's times."""
    older = peers.install_commit(options.beside, folder)
    comparison = beside.Comparison(older, folder, scratch, options.scale, options.seed, options.requests)
    for database in options.database:
        yield f"{DATABASES[database]}, beside {options.beside}"
        with comparison.new_sites_on(database) as new_site:
            if options.only & {"pages", "save"}:
                yield from comparison.measure_on_challenge(new_site, options.only)
            if "start" in options.only:
                yield comparison.measure_first_start(new_site, rounds=min(5, options.requests))
            if "import" in options.only:
                yield comparison.measure_import(new_site, options.import_scale or options.scale)


@contextmanager
def sites_on(database: str, folder: Path) -> Iterator[Callable[[str], Site]]:
    """Yield a function that gives the site of a name, on this kind of database."""
    if database == "sqlite":
        yield lambda name: Site(folder / f"sqlite-{name}")
        return
    with sites.postgres(folder / "postgres") as database_url:
        yield lambda name: Site(folder / f"postgresql-{name}", database_url(name))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scale", type=float, default=1.0, help="1 is 6,816 submissions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--requests", type=int, default=100, help="for each kind of page, and saves")
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=list(DATABASES))
    parser.add_argument("--only", nargs="+", choices=sorted({*PARTS, *beside.PARTS}))
    parser.add_argument("--beside", metavar="COMMIT", help="measure ratios to this commit's times")
    parser.add_argument("--import-scale", type=float, help="with --beside: import at a scale of its own")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="work there, and reuse what an earlier run built"
    )
    options = parser.parse_args()
    offered = beside.PARTS if options.beside else PARTS
    options.only = set(options.only or offered)
    if not options.only <= set(offered):
        parser.error(
            f"{'With' if options.beside else 'Without'} --beside, --only takes {', '.join(offered)}."
        )
    if options.import_scale is not None and not (options.beside and MIN_SCALE <= options.import_scale <= 100):
        parser.error(f"--import-scale needs --beside, and is from {MIN_SCALE} to 100.")
    if not MIN_SCALE <= options.scale <= 100 or options.requests < 2:
        parser.error(f"--scale is from {MIN_SCALE} to 100, and --requests is 2 or more.")
    if "postgresql" in options.database and options.only - {"check"} and not sites.postgres_programs():
        parser.error("PostgreSQL is not installed. Install it, or give --database sqlite.")
    return options


def main() -> int:
    """Print the tables as Markdown, and return 1 if any target was missed."""
    options = parse_options()
    has_missed = False
    with tempfile.TemporaryDirectory(prefix="reproof-benchmark-") as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        Path(scratch).chmod(0o711)  # PostgreSQL may run as another user
        if options.beside:
            rows = measure_beside(options, folder, Path(scratch))
        else:
            rows = measure_everything(options, folder)
        for row in rows:
            if isinstance(row, Figure):
                has_missed = has_missed or row.holds is False
                print(row, flush=True)
            else:
                print(f"\n| {row} | Measured | Target |\n|---|---|---|", flush=True)
    return 1 if has_missed else 0


if __name__ == "__main__":
    sys.exit(main())
