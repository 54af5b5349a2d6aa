from tests.browser.accessibility import assert_accessible
from tests.support.reruns import rerunning
from tests.support.reruns.rerunning import RESULT, result


def test_a_reviewer_queues_a_rerun_follows_it_and_cites_it(owner, challenge, reviewer, page_of):
    case, runner = rerunning.submit_work(owner, challenge), rerunning.StandInRunner()
    page = page_of(reviewer)
    page.goto(case.get_absolute_url())
    page.get_by_role("link", name="Run it again").click()
    page.get_by_label("Time limit").fill("20")
    assert_accessible(page)
    page.get_by_role("button", name="Run it", exact=True).click()
    page.get_by_text("You can leave this page").wait_for()

    lease = runner.take()
    runner.beat(lease, "epoch 3")
    page.get_by_text("epoch 3").wait_for()
    runner.report(lease, {RESULT: result(0.048)}, log="done")
    page.get_by_text("Different results").wait_for()
    assert_accessible(page)

    page.goto(case.get_absolute_url())
    page.get_by_role("button", name="Cite it").click()
    page.locator("label.value.inconclusive").click()
    page.get_by_label("Reasons").fill("The code writes 4.8%.")
    with page.expect_response("**/verdict/"):
        page.get_by_role("button", name="Save and next").click()
    assert "submitted 0.008, rerun 0.048" in case.verdicts.get().citations[0]["text"]
