"""A case's chain of evidence and its warnings: on the desk, in the API and in the report."""

import html
import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reproof.demo.builders import Logbook, Replication, cell, run_cell
from reviews.cases import chains, linking
from reviews.desk import shown_chain
from reviews.models import Finding
from reviews.reports import report_data, staleness
from reviews.reports.review_json.encoding import to_json
from reviews.submissions import attachments
from tests.support import acting, making, notebooks, showing, tracing
from tests.support.acting import case_of, submit
from tests.support.calling import Caller
from tests.support.chains import README, SCRIPT, followed
from tests.workspaces.traces import builders as b
from workspaces.chains.model import Chain, Link, Passage, SideBySide
from workspaces.evidence.model import Remark, Target
from workspaces.models import Workspace


@pytest.fixture
def page_of(owner, as_user):
    return lambda submission, position=1: as_user(owner).get(case_of(submission, position).get_absolute_url())


def opened_by(key, page):
    return html.unescape(re.search(rf'<a href="([^"]*)"[^>]*data-key="{key}"', page.text)[1])


def plant(submission, code, severity="warning", at="README.md#L1", targets=(), message=""):
    message = message or f"Look at {code}."
    fields = {"severity": severity, "at": at, "targets": list(targets), "message": message}
    Finding.objects.create(revision=submission.latest, key=code, code=code, **fields)


def test_each_link_has_a_key_and_the_pane_opens_at_the_headline_number(owner, challenge, page_of):
    page = page_of(submit(owner, challenge, followed()))
    assert opened_by(4, page).endswith("README.md%23L5")
    assert "results.json" in opened_by(5, page)
    assert opened_by(6, page).endswith("train.py%23L3")
    assert ('data-key="7"' in page.text, "Run No run recorded" in showing.words(page.text)) == (False, True)
    pane = page.context["pane"]
    assert (pane["file"].path, pane["number"].text) == ("results.json", "0.91274")


def test_a_chain_that_is_not_read_yet_is_not_called_empty(owner, challenge, page_of):
    submission = submit(owner, challenge, followed(README.replace("0.91274", "high")))
    assert "No number" in page_of(submission).text
    Workspace.objects.update(analysis_version=0)
    page = page_of(submission).text
    assert ("have not been read yet" in page, "No number" in page) == (True, False)


def test_a_chain_that_could_not_be_gathered_says_so(owner, challenge, page_of, monkeypatch):
    monkeypatch.setattr("workspaces.chains.index.find_headlines", lambda workspace: 1 / 0)
    page = page_of(submit(owner, challenge, followed()))
    assert "The chains of evidence could not be gathered (ZeroDivisionError)." in showing.words(page.text)


def ran(command="python train.py", **result):
    return b.assistant("m1", b.tool_use("t", command=command)), b.tool_result("t", "done", **result)


WROTE = (
    b.assistant("m2", b.tool_use("w", "Write", file_path="/repo/results.json", content="{}")),
    b.tool_result("w", "Written."),
)


@pytest.mark.parametrize(
    ("events", "note"),
    [
        (ran(), "event 2 of the trace ran train.py"),
        (ran(is_error=True), "event 2 of the trace ran train.py, and failed"),
        ((*ran(), *WROTE), "event 3 of the trace wrote results.json"),
        (ran("cat train.py"), ""),
    ],
)
def test_the_last_event_that_made_a_result_stands_in_for_its_run(owner, challenge, events, note):
    submission = submit(owner, challenge, followed())
    tracing.attach(owner, submission, b.claude_session(b.user("Go."), *events))
    chain = chains.chain_of_case(case_of(submission))
    run = chain.strands[0].run
    assert (run.note, run.doubtful, run in chain.runs) == (note, "failed" in note, bool(note))


def test_a_result_leads_to_its_origin_without_opening_a_trace(
    owner, challenge, page_of, monkeypatch, django_assert_num_queries
):
    submission = submit(owner, challenge, followed())
    again = b.assistant("m3", b.tool_use("u", command="python train.py")), b.tool_result("u", "done")
    tracing.attach(owner, submission, b.claude_session(b.user("Go."), *ran(), *again))
    assert "Origin: event 3 of the trace ran train.py · also event 2" in showing.words(
        page_of(submission).text
    )
    case = case_of(submission)
    chain = chains.chain_of_case(case)
    monkeypatch.delattr("workspaces.models.Trace.open_index")
    with django_assert_num_queries(0):
        assert chains.chain_of_case(case) == chain


def test_a_typed_result_is_a_finding_until_its_trace_is_removed(owner, challenge):
    submission = submit(owner, challenge, followed())
    typing = b.tool_use("w", "Write", file_path="results.json", content='{"accuracy": 0.912741}')
    tracing.attach(
        owner, submission, b.claude_session(b.assistant("m", typing), b.tool_result("w", "Written."))
    )
    assert Finding.objects.filter(code="result-by-hand").count() == 1
    attachments.remove_attachment(owner, submission.attachments.get(), "Another run's.")
    assert not Finding.objects.filter(code="result-by-hand").exists()
    assert chains.chain_of_case(case_of(submission)).strands[0].run.is_missing


def test_a_run_on_another_page_counts_on_the_desk_and_in_the_report(owner, challenge, page_of):
    book = Logbook("Reproduction: Wave networks", paper=making.PAPER)
    book.page("Claim 1", cell("The accuracy is 0.91274."))
    book.page("Claim 2", run_cell("python train.py", "accuracy 0.912741"))
    submission = submit(owner, challenge, book.build() | {"train.py": SCRIPT.encode()})
    printed = report_data.build_report_data(submission.latest).cases[0].targets[0]
    assert (
        page_of(submission).context["exhibits"][0].kind == printed.evidence == "Prose, with 1 run elsewhere"
    )


def test_a_script_that_the_trace_ran_is_a_run_but_a_documented_command_is_not(owner, challenge, page_of):
    readme = README.replace("0.91274", "high") + "\n## Running it\n\n```sh\npython train.py\n```\n"
    submission = submit(owner, challenge, followed(readme))
    assert page_of(submission).context["exhibits"][0].kind == "Prose only"
    tracing.attach(owner, submission, b.claude_session(b.user("Go."), *ran()))
    page = page_of(submission)
    assert page.context["exhibits"][0].kind == "Prose, with 1 run elsewhere"
    assert "event%3D" in opened_by(7, page)
    assert "no run is recorded" not in page.text


def test_values_scale_and_passages_come_with_their_sources_and_stay_text(
    owner, challenge, page_of, monkeypatch
):
    chain = Chain(
        scripts=(Link("train.py", "train.py", f"<i>cited</i> {tracing.SECRET}"),),
        values=(SideBySide("F1", Remark("0.5", "a.md#L2"), Remark("0.9 ± 0.1", "a.md#L3"), "outside", True),),
        scale=(SideBySide("Seeds", Remark("1 seed", "train.py#L1"), None),),
        passages=(
            Passage("Limits", "The large network was not trained at all.", "a.md#L7"),
            Passage("Plan", "Accept a slope of 1.", "PLAN.md#L4"),
        ),
    )
    monkeypatch.setattr(chains, "chain_for", lambda *_: chain)
    submission = submit(owner, challenge, followed())
    page = page_of(submission).text
    words = showing.words(page)
    assert (
        "F1 0.5 a.md, line 2 outside 0.9 ± 0.1 a.md, line 3 Seeds 1 seed train.py, line 1 Not found" in words
    )
    assert "Plan Accept a slope of 1. PLAN.md, line 4" in words
    assert page.count("The large network was not trained") == 1
    printed = " ".join(" ".join(acting.pages_of(acting.issue(owner, submission)[1])).split())
    assert all(
        text in printed for text in ("<i>cited</i>", "0.9 ± 0.1 · a.md, line 3", "Accept a slope of 1.")
    )
    assert ("<i>cited" in page, tracing.SECRET in page + printed) == (False, False)


def test_a_case_shows_three_warnings_with_its_own_first_and_folds_the_rest(owner, challenge, page_of):
    submission = submit(owner, challenge, followed(README + "\n## Claim 2: it is fast\n\nIt is.\n"))
    own, other = (case_of(submission, n).target_ids for n in (1, 2))
    Finding.objects.all().delete()
    plant(submission, "general")
    plant(submission, "trace-bad-line", "problem")
    plant(submission, "unlinked-page", targets=["methods"])
    plant(submission, "fact", "info", targets=own)
    plant(submission, "others", targets=other)
    plant(submission, "own", targets=own)
    plant(submission, "in-its-script", at="train.py#L2")
    plant(submission, "grave", "problem")
    plant(submission, "repeated", message="Look at general.")
    shown = page_of(submission).context["case_findings"]
    assert [[finding.code for finding in part] for part in (shown.first, shown.later, shown.facts)] == [
        ["grave", "own", "in-its-script"],
        ["trace-bad-line", "general", "unlinked-page"],
        ["fact"],
    ]
    assert shown.of_whole_work == {"grave", "trace-bad-line", "general", "unlinked-page"}


def test_a_case_counts_its_warnings_at_the_top_and_names_places_briefly(owner, challenge, page_of):
    submission = submit(owner, challenge, followed())
    Finding.objects.all().delete()
    message = "See line 3 of .log/pages/one/page.md (and .log/pages/end/page.md#L74), not src/a.py."
    plant(submission, "differs", at=".log/pages/one/page.md#L9", message=message)
    words = showing.words(page_of(submission).text)
    assert "See line 3 of this page (and end, line 74), not src/a.py." in words
    assert "1 warning and the chain" in words


def test_a_warning_opens_its_line_in_a_notebooks_cell(owner, challenge, page_of, as_user):
    notebook = notebooks.notebook(notebooks.code("seed = 1\nverdict  =  'verified'"))
    submission = submit(owner, challenge, followed() | {"a.ipynb": notebook})
    Finding.objects.all().delete()
    plant(submission, "literal", at="a.ipynb#cell=1", message="See line 2 of the cell: “verdict = 'veri…”.")
    pane = as_user(owner).get(opened_by(1, page_of(submission))).text
    assert [showing.words(line) for line in re.findall("<mark>(.*?)</mark>", pane)] == [
        "verdict = 'verified'"
    ]


def test_the_api_and_the_report_give_the_same_chain(owner, challenge):
    submission = submit(owner, challenge, followed())
    chain = Caller(owner).get(f"cases/{case_of(submission).pk}/")["chain"]
    assert chain == json.loads(to_json(report_data.build_report_data(submission.latest)))["cases"][0]["chain"]
    (strand,) = chain["strands"]
    assert (strand["number"], strand["script"]["at"], strand["run"]["at"]) == ("0.91274", "train.py#L3", "")


def test_a_report_prints_the_chain_and_stays_current_if_an_upgrade_reads_it_otherwise(
    owner, challenge, monkeypatch
):
    report, pdf = acting.issue(owner, submit(owner, challenge, followed()))
    printed = " ".join(" ".join(acting.pages_of(pdf)).split())
    assert re.search("0.91274.*results.json.*train.py, line 3.*No run recorded", printed)
    monkeypatch.setattr(chains, "chain_for", lambda *_: Chain())
    assert not staleness.report_has_changed(report)


def test_the_chain_gives_a_submitter_no_unreleased_link(owner, challenge, submitter, as_user):
    submission = submit(submitter, challenge, followed())
    case = case_of(submission)
    linking.link_targets(owner, case, [], seen=0, seen_claim=None)
    url = f"cases/{case.pk}/"
    assert [len(Caller(user).get(url)["chain"]["strands"]) for user in (owner, submitter)] == [0, 1]
    assert len(as_user(submitter).get(case.get_absolute_url()).context["strands"]) == 1


@pytest.mark.parametrize("numbers", [1, 4])
def test_the_queries_of_a_case_do_not_grow_with_its_chain(owner, challenge, as_user, numbers):
    values = {f"score{n}": f"0.{n}1274" for n in range(1, numbers + 1)}
    text = README.replace("0.91274.", ". It is ".join(values.values()) + ".")
    results = json.dumps({key: float(value) for key, value in values.items()}).encode()
    submission = submit(owner, challenge, followed(text) | {"results.json": results})
    tracing.attach(owner, submission, b.claude_session(b.user("Go."), *ran()))
    client, url = as_user(owner), case_of(submission).get_absolute_url()
    with CaptureQueriesContext(connection) as queries:
        page = client.get(url)
    assert (len(page.context["strands"]), len(queries)) == (numbers, 14)


def test_a_missing_link_says_so_and_offers_the_claims_own_script(owner, challenge, page_of):
    page = page_of(submit(owner, challenge, followed(README.replace("0.91274.", "0.55555, by `train.py`."))))
    assert "Script None for this number. See train.py Run No run recorded" in showing.words(page.text)
    assert opened_by(6, page).endswith("at=train.py")


def test_a_targets_credited_run_and_its_script_complete_the_strand(owner, challenge):
    workspace = Replication("Wave networks", making.PAPER)
    metrics = {"rel_error": "0.048037"}
    workspace.target(
        "wave", "Table 1", "rel_error <= 0.05", metrics, output=("svg", b"<svg/>"), note="It is 0.04804."
    )
    (strand,) = chains.chain_of_case(case_of(submit(owner, challenge, workspace.build()))).strands
    assert (strand.script.at, strand.run.at) == ("src/wave.py", "artifacts/runs/run_index.jsonl#L1")


def test_the_same_verdict_in_two_places_is_quoted_once():
    targets = [
        Target(path, "A page", path, path, recorded=Remark(words, path), recorded_is_quotation=True)
        for path, words in (("a.md", "toy"), ("b.md", "Toy."), ("c.md", "verified"))
    ]
    said = shown_chain.share_out_words(targets, Chain())
    assert [verdict.text for verdict in said.verdicts] == ["toy", "verified"]
    assert said.passages == []
