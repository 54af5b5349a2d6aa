"""An ordinary repository on the desk, in the API and in a report."""

import base64
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import html

from reproof.demo.builders import one_page_pdf
from reviews.cases import correcting
from reviews.errors import ActionError
from tests.support import acting, tracing
from tests.support.calling import Caller
from tests.support.pendulum import pendulum

HELD = (
    "python src/period.py --degrees 60",
    "results/period.csv",
    "logs/run.log",
    "requirements.txt",
    ".claude",
)
FURNITURE = ("logbook", "completion gate", "did the agent", "none set", "no rule")


@pytest.fixture
def work(owner, challenge):
    return acting.submit(owner, challenge, pendulum())


def words_in(page, path):
    return " ".join(" ".join(html.fromstring(page.content).xpath(f"{path}//text()")).split())


def test_a_case_shows_its_own_stretch_beside_its_result(owner, work, as_user):
    page = as_user(owner).get(acting.case_of(work).get_absolute_url())
    centre = words_in(page, "//main")
    assert "The period rises by" in centre
    assert "wooden bob" not in centre
    assert "VERIFIED" in words_in(page, "//main//q")
    assert "Files that it names results/period.csv" in centre
    assert "Scripts and runs Scripts period.py" in centre
    assert len(html.fromstring(page.content).xpath("//main//img[contains(@src, 'period.png')]")) == 1
    marked = [line.number for line in page.context["pane"]["file"].lines if line.marked]
    assert (page.context["pane"]["file"].path, marked[0]) == ("results/period.csv", 2)


def test_the_overview_lists_what_it_holds_and_nothing_of_a_logbook(owner, work, as_user):
    client = as_user(owner)
    overview = words_in(client.get(work.latest.get_absolute_url()), "(//main|//nav)")
    case = words_in(client.get(acting.case_of(work).get_absolute_url()), "//main")
    assert [item for item in HELD if item not in overview] == []
    assert [words for words in (*FURNITURE, "paper needed") if words in f"{overview} {case}".lower()] == []


def test_the_report_and_the_api_list_the_same(owner, work):
    acting.judge(owner, acting.case_of(work))
    text = " ".join(acting.pages_of(acting.issue(owner, work)[1]))
    assert [item for item in (*HELD, "1 verified", "REPORT.md, lines 5–11") if item not in text] == []
    assert [words for words in FURNITURE if words in text.lower()] == []
    revision = Caller(owner).get(f"revisions/{work.latest.pk}/")
    listed = " ".join(item["text"] for group in revision["contents"] for item in group["items"])
    assert [item for item in HELD if item not in listed] == []
    assert revision["targets"][0]["excerpts"] == ["REPORT.md#L5-L11"]


def test_an_official_claim_is_matched_by_a_targets_own_words(owner, challenge):
    acting.load(owner, challenge, "claims", "paper,text\n2601.00010,A wooden bob has a constant of 0.21.\n")
    work = acting.submit(owner, challenge, pendulum(), paper_id="2601.00010")
    assert acting.case_of(work).target_ids == ["claim-2"]


def test_a_work_with_no_target_is_reviewed_through_a_made_claim(owner, challenge, as_user):
    work = acting.submit(owner, challenge, {"run.jsonl": tracing.session()})
    client = as_user(owner)
    assert "Make one from any lines" in client.get(work.latest.get_absolute_url()).text
    at = tracing.locators(tracing.view(client, work))[-1]
    case = correcting.make_claim(owner, work.latest, at, "The error is 4.8%.")
    assert "Open the event" in client.get(case.get_absolute_url()).text
    acting.judge(owner, case)
    assert "1 of 1 decided" in acting.pages_of(acting.issue(owner, work)[1])[0]


def test_the_pages_queries_do_not_grow_with_made_claims(owner, work, as_user):
    client = as_user(owner)
    counts = []
    for lines in ([3], [7, 11, 15]):
        for line in lines:
            case = correcting.make_claim(owner, work.latest, f"REPORT.md#L{line}")
        addresses = [work.latest.get_absolute_url(), case.get_absolute_url()]
        with CaptureQueriesContext(connection) as queries:
            assert [client.get(address).status_code for address in addresses] == [200, 200]
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_claim_is_made_from_a_notebooks_cell_or_a_pdfs_page(owner, challenge, as_user):
    plot = {"image/png": base64.b64encode(pendulum()["results/period.png"]).decode()}
    cells = [
        {"cell_type": "markdown", "source": "## The **swing** is steady"},
        {"cell_type": "code", "source": "plot()", "outputs": [{"output_type": "display_data", "data": plot}]},
    ]
    files = pendulum(**{"swing.ipynb": json.dumps({"nbformat": 4, "cells": cells})})
    work = acting.submit(owner, challenge, files | {"note.pdf": one_page_pdf("The string is rigid")})

    from_cell = correcting.make_claim(owner, work.latest, "swing.ipynb#cell=1")
    from_page = correcting.make_claim(owner, work.latest, "note.pdf#page=1")
    seen = correcting.claim_fingerprint(from_cell)
    correcting.add_target(owner, from_cell, "swing.ipynb#cell=2", seen=seen)

    assert (from_cell.text, from_page.text) == ("The swing is steady", "The string is rigid")
    assert "plot" in words_in(as_user(owner).get(from_cell.get_absolute_url()), "//main")
    text = " ".join(acting.pages_of(acting.issue(owner, work)[1]))
    assert text.count("swing.ipynb, cell 2") == 2  # as evidence, and under its picture
    assert "Not printed" not in text
    with pytest.raises(ActionError):
        correcting.make_claim(owner, work.latest, "note.pdf#page=9", "It has more pages.")
