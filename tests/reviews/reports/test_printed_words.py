"""What the PDFs say beside the data that they carry."""

from reviews import access
from reviews.reports import summary_data
from reviews.reports.pdf import typesetting
from reviews.templatetags.reproof import word_guesses_in_sequence
from tests.support import judging
from tests.support.releasing import attempt
from workspaces.evidence.model import Remark


def printed_summary(owner, challenge):
    data = summary_data.build_summary_data(access.require_member(owner, challenge), 0)
    return typesetting.render_summary_html(data)


def test_a_summary_does_not_say_that_no_code_was_run(owner, challenge):
    printed = printed_summary(owner, challenge)
    assert "No figure here comes from a rerun." in printed
    assert "No submitted code was run" not in printed


def test_a_summary_speaks_of_a_model_only_where_there_is_one(owner, challenge):
    attempt(owner, challenge, "ann/waves")
    assert "model" not in printed_summary(owner, challenge).lower()
    judging.load(owner, challenge, judging.record({judging.WAVE: "toy"}, "ann/waves"))
    assert "Model's points" in printed_summary(owner, challenge)


def test_a_second_id_is_not_worded_as_a_second_paper():
    stored = [Remark(f"The paper was taken to be {name}, which the repository names.") for name in "AB"]
    shown = [guess.text for guess in word_guesses_in_sequence(stored)]
    assert shown == [stored[0].text, "The repository also names it as B."]
