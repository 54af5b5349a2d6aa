"""Time the Results tab on a synthetic challenge the size of ICML 2026.

One logbook is imported; the other rows are written straight to the database and share its files.
"""

import os
import random
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

SUBMISSIONS, CASES, PAPERS, PARTICIPANTS, READ = 6816, 35908, 2226, 1221, 4500
CROWDED = 40  # attempts at the first paper
VALUES = ["verified"] * 9 + ["toy"] * 4 + ["inconclusive"] * 6 + ["falsified"]


def build(folder: Path) -> Any:
    from django.utils import timezone

    from reproof.demo.builders import Logbook, cell
    from reviews import models as m
    from reviews.domain import challenges, imports, jobs, people

    owner, chance = people.site_owner(), random.Random(1)
    challenge, book = (
        challenges.create(owner, "Large"),
        Logbook("Reproduction", paper="first", space_id="a/b"),
    )
    book.page("Claim 1", cell("It holds."))
    for path, data in book.build().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    first = jobs.perform(imports.start(owner, challenge, folder), imports.run).revisions.get()
    challenge.submissions.update(withdrawn_at=timezone.now())

    def make(model: Any, rows: Any, **shared: Any) -> list[Any]:
        return model.objects.bulk_create([model(**row, **shared) for row in rows], batch_size=500)

    of = {"challenge": challenge}
    papers = make(m.Paper, ({"public_id": f"p{n}"} for n in range(PAPERS)), **of)
    lists = make(m.ClaimList, ({"paper": paper} for paper in papers), author=owner, version=1)
    claims = make(m.Claim, ({"paper": paper} for paper in papers for _ in range(6)))
    text = "A claim of the usual length, with a number such as 4.8% and a reference to Table 1. " * 3
    make(
        m.ClaimEntry,
        ({"claim_list": lists[n // 6], "claim": c, "position": n % 6 + 1} for n, c in enumerate(claims)),
        text=text,
    )
    who = make(m.Participant, ({"name": f"team-{n}", "key": f"t{n}"} for n in range(PARTICIPANTS)), **of)
    about = [0 if n < CROWDED else 1 + n % (PAPERS - 1) for n in range(SUBMISSIONS)]
    submissions = make(
        m.Submission,
        (
            {"participant": who[n % PARTICIPANTS], "paper": papers[p], "space_id": f"s/{n}"}
            for n, p in enumerate(about)
        ),
        **of,
    )
    revisions = make(
        m.Revision,
        ({"submission": s} for s in submissions),
        number=1,
        workspace=first.workspace,
        job=first.job,
        trace_account=first.trace_account,
    )
    records = make(
        m.Assessment,
        ({"submission": s, "space_id": s.space_id} for s in submissions),
        author=owner,
        judged_at=timezone.now(),
        **of,
    )
    places = [(n, at) for n in range(SUBMISSIONS) for at in range(5 + (n < CASES - 5 * SUBMISSIONS))]
    opinions = make(
        m.Opinion,
        ({"assessment": records[n], "position": at + 1, "value": chance.choice(VALUES)} for n, at in places),
        claim_text=text,
    )
    cases = make(
        m.Case,
        (
            {
                "revision": revisions[n],
                "claim": claim,
                "key": f"claim:{claim.pk}",
                "position": at + 1,
                "opinion": opinion,
                "judge_verdict": opinion.value,
            }
            for (n, at), opinion in zip(places, opinions, strict=True)
            for claim in [claims[about[n] * 6 + at]]
        ),
        text=text,
        target_ids=["claim-1"],
    )
    read = [{"case": case, "value": chance.choice(VALUES)} for case in chance.sample(cases, READ)]
    make(m.Decision, read, state="decided", decided_by=[owner.pk], released=True)
    make(m.Result, read, release=challenge.releases.create(author=owner, number=1))
    for user in (owner, m.User.objects.create_user("second")):
        make(
            m.Reading,
            ({"case": row["case"], "first_value": chance.choice(VALUES)} for row in read),
            user=user,
            stands=True,
        )
    return owner, papers[0].pk, who[0].pk


def measure(owner: Any, paper: int, participant: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(owner)
    pages = f"leaderboard/ leaderboard/{participant}/ attempts/ charts/ agreement/ stages/ exports/ results/"
    pages += f" results/participants/{participant}/ results/papers/ results/papers/{paper}/"
    pages += " leaderboard.csv cases.csv"
    print("| Address | Queries | Processor time, median of 3 |\n|---|--:|--:|")
    for url in [
        *(f"/challenges/large/{page}" for page in pages.split()),
        f"/papers/{paper}/grid/",
        f"/papers/{paper}/charts/",
    ]:
        times = []
        for _ in range(3):
            with CaptureQueriesContext(connection) as queries:
                started = time.process_time()
                assert client.get(url).status_code == 200, url
                times.append(time.process_time() - started)
        print(f"| `{url}` | {len(queries)} | {statistics.median(times):.2f} s |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["REPROOF_DATA"] = str(Path(temporary, "data"))
        os.environ.pop("DATABASE_URL", None)  # it must never write to a real site
        from reproof.cli import site

        with site.opened(demo=False):
            measure(*build(Path(temporary, "logbook")))
