"""Time the loading of a verdicts.json the size of ICML 2026's, on the challenge that results.py makes."""

import json
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from results import VALUES, build


@contextmanager
def timed(what: str) -> Iterator[None]:
    started = time.process_time()
    yield
    print(f"| {what} | {time.process_time() - started:.1f} s |", flush=True)


def verdicts() -> bytes:
    """A later record for every Space. Each claim gets a text of its own first."""
    from django.db.models import CharField
    from django.db.models.functions import Cast, Concat

    from reviews.models import Case

    Case.objects.update(text=Concat("text", Cast("claim", CharField()), output_field=CharField()))
    claims = defaultdict(list)
    for pk, space_id, text in Case.objects.values_list("pk", "revision__submission__space_id", "text"):
        claims[space_id].append(
            {"claim": text, "verdict": VALUES[pk % len(VALUES)], "evidence": "Why. " * 70}
        )
    about = {"model": "large", "judged_at": "2099-01-01T00:00:00+00:00", "overall": "In all. " * 50}
    records = {space: about | {"claims": given} for space, given in claims.items() if space.startswith("s/")}
    return json.dumps(records, indent=1).encode()


def measure(owner: Any) -> None:
    from reviews.domain import judge_records, model_measures
    from reviews.sheets.judge_records import read_records

    member, data = owner.memberships.get(), verdicts()
    print("| Step | Processor time |\n|---|--:|")
    with timed(f"Read {len(data) / 1e6:.0f} MB"):
        file = read_records(data)
    for step in ("Load", "Load again"):
        with timed(f"{step} {len(file.records):,} records"):
            judge_records.load(owner, member.challenge, file, name="verdicts.json")
    with timed("Compare with people's decisions"):
        model_measures.of(member)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"REPROOF_DATA": f"{scratch}/data", "DJANGO_SETTINGS_MODULE": "reproof.settings"}
        os.environ.pop("DATABASE_URL", None)  # it must never write to a real site
        from reproof.cli import site

        with site.opened():
            measure(build(Path(scratch, "logbook"))[0])
