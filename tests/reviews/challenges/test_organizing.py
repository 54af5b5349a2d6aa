import csv
import io

from django.core.files.base import ContentFile
from django.urls import reverse

from reproof.demo.builders import one_page_pdf
from reviews.models import Anchor, Paper
from tests.support import acting, making

LOAD = "/challenges/spring/load/"


def sheet(last_id):
    rows = [f"a{row};P1;<=;{'0,05' if row % 2 else '5%'}" for row in range(2, 40)]
    text = "\r\n".join(["id;paper ;comparator;threshold", *rows, f"{last_id};P1;<=;1"])
    return {"kind": "anchors", "file": ContentFile(text.encode("utf-8-sig"), "anchors.csv")}


def confirm(client, preview, **more):
    return client.post(LOAD, preview.context["form"].initial | more)


def test_a_spreadsheets_anchor_file_is_previewed_and_loaded_whole_or_not_at_all(owner, challenge, as_user):
    client = as_user(owner)
    for _ in range(2):
        refused = client.post(LOAD, sheet("a7"))
        assert "Row 40, id: “a7” is already used in row 7" in refused.text
    preview = client.post(LOAD, sheet("a40"))
    for expected in ("&lt;= 0,05</code>", "value ≤ 0.05", "value ≤ 5%", "that is, 0.05"):
        assert expected in preview.text
    assert not Paper.objects.exists()
    confirm(client, preview)
    again = client.post(LOAD, sheet("a40"))
    assert "39 unchanged" in again.text
    confirm(client, again)
    assert Anchor.objects.count() == 39


def test_a_preview_that_someone_has_overtaken_is_shown_again(owner, challenge, submission, as_user):
    client, file = as_user(owner), ContentFile(acting.ANCHORS.replace("1%", "9%").encode(), "a.csv")
    preview = client.post(LOAD, {"kind": "anchors", "file": file})
    assert "changes 1 result" in preview.text
    acting.load(owner, challenge, "anchors", acting.ANCHORS.replace("1%", "2%"))
    assert "Someone changed these" in confirm(client, preview, reason="Looser").text
    assert submission.paper.current_anchors[0].threshold == "2%"


def test_an_anchor_is_edited_in_the_browser_after_a_preview(owner, submission, as_user):
    client, url = as_user(owner), reverse("anchor-edit", args=[submission.paper_id, Anchor.objects.get().pk])
    form = {
        "metric": "rel_error",
        "measure": "value",
        "comparator": "<=",
        "threshold": "0,05",
        "seen_version": 1,
    }
    assert "result of 1 submission" in client.post(url, form | {"preview": ""}).text
    assert "is not a number" in client.post(url, form | {"threshold": "small"}).text
    assert "Say why" in client.post(url, form).text
    client.post(url, form | {"reason": "Section 3 says 5%"})
    assert "Section 3 says 5%" in client.get(submission.paper.get_absolute_url()).text
    assert acting.case_of(submission).anchor_outcome == "within"


def test_claims_are_edited_in_the_browser(owner, submission, case, as_user):
    form = {"claim": ["", case.claim_id, ""], "text": ["Added.", "Reworded.", " "], "seen_version": 1}
    url = reverse("claims-edit", args=[submission.paper_id])
    assert "Reworded." in as_user(owner).post(url, form).text
    as_user(owner).post(url, form | {"reason": "A misquotation"})
    assert [entry.text for entry in submission.paper.current_claims] == ["Added.", "Reworded."]
    assert acting.case_of(submission, 2) == case


def test_the_list_filters_and_searches(owner, challenge, submission, as_user):
    other = acting.submit(owner, challenge, making.logbook(paper="", space_id="someone/else"))
    for query, expected in (
        ({}, [submission, other]),
        ({"show": "missed"}, [submission]),
        ({"show": "paper"}, [other]),
        ({"q": "2601 TEAM"}, [submission]),
        ({"q": "%\0"}, []),
    ):
        listed = as_user(owner).get(challenge.get_absolute_url(), query).context["listed"]
        assert [row.pk for row in listed] == [submission.pk for submission in expected]


def test_exported_text_stays_text_in_a_spreadsheet(owner, challenge, as_user):
    acting.load(
        owner, challenge, "claims", f'paper,text\n{making.PAPER},=2+3\n{making.PAPER},"Schrödinger, “v2”"\n'
    )
    acting.submit(owner, challenge, making.replication(), participant="@team")
    content = as_user(owner).get("/challenges/spring/cases.csv").content.decode("utf-8-sig")
    rows = [
        (row["participant"], row["paper"], row["claim_text"]) for row in csv.DictReader(io.StringIO(content))
    ]
    assert rows == [("'@team", "2601.00010", "'=2+3"), ("'@team", "2601.00010", "Schrödinger, “v2”")]


def test_adding_or_editing_a_paper_leaves_one_paper_with_its_ids(owner, challenge, as_user):
    client = as_user(owner)
    client.post("/challenges/spring/papers/new/", {"ids": f"arXiv: {making.PAPER}"})
    paper = Paper.objects.get()
    form = {
        "title": "Waves",
        "ids": f"{making.PAPER}, Ab3dEf7hIj",
        "pdf": ContentFile(one_page_pdf("A"), "a.pdf"),
    }
    client.post(reverse("paper-edit", args=[paper.pk]), form)
    assert (
        acting.submit(owner, challenge, making.logbook(paper="ab3def7hij")).paper
        == Paper.objects.get()
        == paper
    )
    assert (list(map(str, paper.aliases.all())), Paper.objects.get().title) == (
        [making.PAPER, "Ab3dEf7hIj"],
        "Waves",
    )
    assert "belongs to “Waves”" in client.post("/challenges/spring/papers/new/", {"ids": making.PAPER}).text
