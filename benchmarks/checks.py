"""Measure the checks. Each command prints a Markdown table for docs/checks.md."""

import random
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import typer

from benchmarks import fakes, generated, plots
from benchmarks.samples import GROUPS, SAMPLES, load_group
from benchmarks.tables import print_header, print_row
from workspaces.checks import CheckContext, CheckedWorkspace, check_workspace, run_checks, run_context_checks
from workspaces.checks.figures.search import find_copied_figures
from workspaces.checks.numbers import tracing_of
from workspaces.files.archives import Upload
from workspaces.files.trees import FileTree
from workspaces.readers.discovery import discover_workspaces

app = typer.Typer(help=__doc__, no_args_is_help=True)


@app.command()
def speed(megabytes: list[int] = typer.Option([6, 18, 60]), repeats: int = 3) -> None:  # noqa: B008
    """Hash, read, check and trace a generated submission. The median of the repeats is shown."""
    print_header("MB", "Values", "Numbers", "Read", "Checks", "Tracing", "Total", "Per MB")
    for size in megabytes:
        files = generated.submission_of_size(size * 1_000_000)
        timings = []
        for _ in range(repeats):
            started = time.perf_counter()
            [workspace] = discover_workspaces(Upload("generated", FileTree.from_contents(files))).workspaces
            evidence = workspace.read()
            read = time.perf_counter()
            checked = CheckedWorkspace(workspace.tree, evidence)
            tracing = tracing_of(checked)
            traced = time.perf_counter()
            findings = check_workspace(checked)
            findings += run_context_checks(checked, CheckContext(claims=["A claim"] * 6))
            ended = time.perf_counter()
            timings.append((ended - started, read - started, ended - traced, traced - read))
        total, *steps = sorted(timings)[repeats // 2]
        actual = workspace.tree.size / 1e6
        seconds = (f"{value:.2f} s" for value in (*steps, total, total / actual))
        print_row(f"{actual:.1f}", f"{tracing.pool_size:,}", f"{len(tracing.numbers):,}", *seconds)
        for note in (
            *tracing.notes,
            *(finding.message for finding in findings if finding.code.startswith("check-")),
        ):
            print(note)


@app.command()
def samples(folder: Path = SAMPLES) -> None:
    """Count each code's findings on the real samples, and the samples that have any."""
    fired: dict[tuple[str, str], dict[str, list[str]]] = {}
    sizes = Counter[str]()
    for group in GROUPS:
        for sample in load_group(group, folder):
            sizes[group] += 1
            findings = run_checks(sample.tree, sample.evidence, CheckContext(claims=sample.claims))
            for finding in (*sample.evidence.findings, *findings):
                samples_by_group = fired.setdefault((finding.code, finding.severity), {})
                samples_by_group.setdefault(group, []).append(sample.name)
    print_header("Code", "Severity", *(f"{group} ({sizes[group]})" for group in GROUPS))
    for (code, severity), samples_by_group in sorted(fired.items()):
        sample_names = [samples_by_group.get(group, []) for group in GROUPS]
        cells = [f"{len(names)} in {len(set(names))}" if names else "0" for names in sample_names]
        print_row(f"`{code}`", severity, *cells)


@app.command()
def numbers(folder: Path = SAMPLES / "repositories", fakes_each: int = 20) -> None:
    """Measure number tracing on a folder of submissions, with their context and by digits alone."""
    print_header(
        "Submission",
        "Numbers",
        "Pool",
        "Traced",
        "Quoted",
        "Too short",
        "No source",
        "Fakes traced",
        "Fakes near",
    )
    totals = {True: Counter[str](), False: Counter[str]()}
    for sample in load_group(folder.name, folder.parent):
        for context, total in totals.items():
            counts = fakes.measure_tracing(
                sample.tree, sample.evidence, context=context, fakes_each=fakes_each
            )
            total.update(counts)
            if context:
                print_row(sample.name, *_shares(counts))
    print_row("**Pooled**", *_shares(totals[True]))
    print_row("Pooled, by digits alone", *_shares(totals[False]))
    print(f"\n{totals[True]['fakes']:,} fakes")


@app.command()
def figures(seeds: int = 10) -> None:
    """Count the altered copies of generated plots that are caught, and the look-alikes that are."""
    chance = random.Random(100)
    caught = Counter[str]()
    for kind in plots.KINDS:
        for seed in range(100, 100 + seeds):
            original = plots.plot(kind, seed)
            scale = chance.uniform(0.4, 1.5)
            crop = tuple(chance.uniform(0, 0.08) for _ in range(4))
            variants = {
                "Copy, rescaled to 40–150%": plots.altered_copy(original, scale),
                "Copy, JPEG quality 30–90": plots.altered_copy(original, quality=chance.randint(30, 90)),
                "Copy, up to 8% cropped from each side": plots.altered_copy(original, crop=crop),
                "Copy, all three": plots.altered_copy(original, scale, chance.randint(50, 90), crop),
            }
            for error in (0.03, 0.01, 0.005, 0.002):
                name = f"Look-alike, data off by up to {error:.1%} of the range"
                variants[name] = plots.plot(kind, seed, error=error)
            copies = find_copied_figures(variants.items(), [("original", original)], print)
            caught.update({name: 1 if name in copies else 0 for name in variants})
    print_header("Picture", f"Flagged, of {seeds * len(plots.KINDS)}")
    for name, number in caught.items():
        print_row(name, number)


def _shares(counts: Counter[str]) -> Iterable[str]:
    def share(part: str, whole: str) -> str:
        return f"{counts[part] / counts[whole]:.1%}" if counts[whole] else "–"

    yield from (f"{counts[name]:,}" for name in ("numbers", "pool"))
    yield from (share(result, "numbers") for result in ("traced", "quoted", "too_short", "no_source"))
    yield from (share("fakes traced", "fakes"), share("fakes near", "fakes of traced"))


if __name__ == "__main__":
    app()
