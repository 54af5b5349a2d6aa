"""Measure number tracing: how many real numbers it traces, and how many made-up ones."""

import random
import re
from collections import Counter

from msgspec.structs import replace

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.mentions import mentions_of
from workspaces.checks.numbers.tracer import NumberTracer
from workspaces.checks.statements import statements_of
from workspaces.checks.written_numbers import ProseNumber, find_numbers
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree

_BEST_FIRST = ("traced", "quoted", "too_short", "no_source")
_MAX_TRIES = 20


def fake_of(number: ProseNumber, chance: random.Random) -> ProseNumber | None:
    """Make up another number with the same first digit, magnitude and precision, if it has several digits."""
    mantissa = re.split("[eE×x]", number.text)[0]
    match = re.search(r"[1-9]([\d.,]*\d)", mantissa)  # the group is what follows the first significant digit
    if match is None:
        return None
    for _ in range(_MAX_TRIES):
        new_digits = re.sub(r"\d", lambda _: chance.choice("0123456789"), match[1])
        fakes = find_numbers(number.text[: match.start(1)] + new_digits + number.text[match.end(1) :])
        if fakes and fakes[0].value != number.value:
            return replace(fakes[0], start=number.start, end=number.end, shifts=number.shifts)
    return None


def measure_tracing(
    tree: FileTree, evidence: Evidence, *, context: bool, fakes_each: int = 50
) -> Counter[str]:
    """Count how the real numbers of a workspace are traced, and how fakes of them are.

    Each distinct number counts once, with its best result, and one that is quoted from the paper does not
    count as traced. A fake takes its place in its sentence or row.
    """
    workspace = CheckedWorkspace(tree, evidence)
    chance = random.Random(0)
    tracer = NumberTracer(workspace, context=context)
    counts = Counter[str]()
    results: dict[str, list[str]] = {}
    for statement in statements_of(workspace):
        mentions = mentions_of(workspace, statement)
        for place, traced in enumerate(tracer.trace_statement(statement, mentions) if mentions else ()):
            text = traced.text.lstrip("-−")
            for _ in range(0 if text in results else fakes_each):
                if fake := fake_of(mentions[place].number, chance):
                    faked = [*mentions[:place], replace(mentions[place], number=fake), *mentions[place + 1 :]]
                    outcome = tracer.trace_statement(statement, faked)[place]
                    result = outcome.result
                    counts.update(["fakes", f"fakes {result}"])
                    if traced.result == "traced" and not traced.quoted:
                        counts.update(["fakes of traced", "fakes near" if outcome.near else "fakes not near"])
            results.setdefault(text, []).append("quoted" if traced.quoted else traced.result)
    counts.update(min(seen, key=_BEST_FIRST.index) for seen in results.values())
    counts.update(numbers=len(results), pool=tracer.pool.size)
    return counts
