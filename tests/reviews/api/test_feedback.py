"""A submitter's agent reads what the submitter's pages show, and no more."""

from reviews.reviewing import correspondence
from tests.support import acting, making, releasing
from tests.support.calling import Caller


def test_questions_notices_answers_and_points_reach_the_submitter(owner, challenge, reviewer, submitter):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    releasing.set_policy(challenge, confirm_falsified=False)
    submission = acting.submit(submitter, challenge, making.replication())
    case, path = acting.case_of(submission), f"submissions/{submission.pk}/"
    agent = Caller(submitter, is_agent=True)
    correspondence.ask_submitter(reviewer, case, "Which seed?")
    acting.judge(owner, case, "falsified", "4.8% against 1%.")
    assert [message["kind"] for message in agent.all(path + "messages/")] == ["question"]
    agent.get(path + "sheet/", 404)

    releasing.answer_notice(owner, submitter, challenge, "The grid was coarse.")
    question, notice = agent.all(path + "messages/")
    assert (question["text"], question["answers"], question["present_case"]) == ("Which seed?", [], case.pk)
    assert (notice["text"], notice["has_ended"]) == ("4.8% against 1%.", False)
    assert [answer["text"] for answer in notice["answers"]] == ["The grid was coarse."]
    assert "Reviewer" not in str([question, notice])
    assert Caller(reviewer).all(path + "messages/") == [question]  # a notice would give the verdict away

    releasing.release(owner, challenge)
    sheet = agent.get(path + "sheet/")
    result = sheet["lines"][0]["result"]
    assert (sheet["points"], result["value"]) == (2, "falsified")
    assert (result["grounds"][0]["reasons"], result["answers"][0]["text"]) == (
        "4.8% against 1%.",
        "The grid was coarse.",
    )
