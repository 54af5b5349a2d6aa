from reviews.cases import chains
from reviews.reports import report_data
from reviews.reports.pdf import typesetting
from tests.support import acting, making
from workspaces.chains.model import Chain, SideBySide
from workspaces.evidence.model import Remark


def test_a_report_prints_every_reviewed_target_but_only_the_first_of_the_rest(owner, challenge):
    submission = acting.submit(owner, challenge, making.logbook(*(f"Page {page}." for page in range(60))))
    acting.judge(owner, acting.case_of(submission, 60), reasons="The last page holds.")
    revision = submission.latest
    data = report_data.build_report_data(revision)
    html = typesetting.render_report_html(data, revision.workspace.tree, revision.workspace.evidence)
    assert (len(data.cases), html.count('<section class="case"'), html.count('href="#case-')) == (60, 51, 51)
    assert "The last page holds." in html
    assert "Not printed: 9 more targets that nobody has reviewed." in html


def test_settings_that_claims_share_are_printed_once(owner, challenge, monkeypatch):
    chain = Chain(scale=(SideBySide("Seeds", Remark("7 seeds", "train.py#L1"), None),))
    monkeypatch.setattr(chains, "chain_for", lambda *_: chain)
    submission = acting.submit(owner, challenge, making.logbook("One.", "Two."))
    for number in (1, 2):
        acting.judge(owner, acting.case_of(submission, number))
    revision = submission.latest
    data = report_data.build_report_data(revision)
    html = typesetting.render_report_html(data, revision.workspace.tree, revision.workspace.evidence)
    assert [len(case.chain.scale) for case in data.cases] == [1, 1]
    assert html.count("7 seeds") == 1
    assert "Settings as under target 1: Seeds." in html
