"""A draft remembers what its author had seen, and Ctrl+Enter sends the form that one is in."""

import json

from playwright.sync_api import expect

from reviews.cases import linking
from reviews.models import Dismissal, Verdict
from tests.support import acting, making

CODE = "".join(f"step_{number}()\n" for number in range(1, 9))


def draft(page, case, text="An old draft"):
    page.goto(case.get_absolute_url())
    page.keyboard.press("v")
    page.keyboard.insert_text(text)


def revise(owner, challenge, code):
    return acting.case_of(acting.submit(owner, challenge, making.replication() | {"train.py": code.encode()}))


def draft_with_citation(page, case):
    draft(page, case)
    page.evaluate(
        """async () => {
          const desk = document.querySelector('script[src*="desk"]').src;
          (await import(new URL("verdict.js", desk))).cite("train.py#L5-L6");
        }"""
    )


def save(page):
    page.get_by_role("button", name="Save and next").click()


def test_a_reloaded_draft_does_not_replace_a_newer_verdict_unseen(reviewer, case, page_of):
    page = page_of(reviewer)
    draft(page, case)
    acting.judge(reviewer, case, "inconclusive", "From another tab")
    for _ in range(2):  # writing more does not make it any newer
        page.reload()
        page.get_by_label("Reasons").press_sequentially("!")
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("From another tab")
    assert Verdict.objects.count() == 1
    save(page)
    expect(page.locator("h1")).to_contain_text("Heat")
    assert Verdict.objects.count() == 2


def test_a_draft_on_other_evidence_is_refused_once(owner, reviewer, case, page_of):
    page = page_of(reviewer)
    draft(page, case)
    linking.link_targets(owner, case, ["tab_heat"], seen=0)
    page.reload()
    expect(page.get_by_role("button", name="I have checked it")).to_be_visible()
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("save again")
    assert not Verdict.objects.exists()
    save(page)
    expect(page.locator("h1")).to_contain_text("Heat")


def test_a_draft_that_was_checked_or_discarded_is_saved_at_once(owner, reviewer, case, page_of):
    page = page_of(reviewer)
    for button, target in (("I have checked it", "tab_heat"), ("Discard it", "tab_wave")):
        draft(page, case)
        linking.link_targets(owner, case, [target], seen=getattr(case.link_choices.last(), "pk", 0))
        page.reload()
        page.get_by_role("button", name=button).click()
        save(page)
        expect(page.locator("h1")).to_contain_text("Heat")
    assert Verdict.objects.count() == 2


def test_a_drafts_citation_follows_its_text_to_a_new_revision(owner, challenge, submission, page_of):
    page = page_of(owner)
    draft_with_citation(page, revise(owner, challenge, CODE))
    page.goto(revise(owner, challenge, "# a remark\n" * 10 + CODE).get_absolute_url())
    save(page)
    expect(page.locator("h1")).to_contain_text("Heat")
    assert Verdict.objects.get().citations == [{"at": "train.py#L15-L16", "text": "step_5()\nstep_6()"}]


def test_a_drafts_citation_of_changed_text_asks_to_be_checked(owner, challenge, submission, page_of):
    page = page_of(owner)
    draft_with_citation(page, revise(owner, challenge, CODE))
    page.goto(revise(owner, challenge, CODE.replace("step_5", "other")).get_absolute_url())
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page.reload()
    page.get_by_role("button", name="Keep citation").click()
    save(page)
    expect(page.locator("h1")).to_contain_text("Heat")
    assert Verdict.objects.get().citations[0]["text"] == "other()\nstep_6()"


def test_a_draft_that_does_not_say_what_it_saw_is_kept_and_not_trusted(reviewer, case, page_of):
    acting.judge(reviewer, case, "inconclusive", "From another tab")
    page = page_of(reviewer)
    page.goto(case.get_absolute_url())
    bare = {"value": "verified", "reasons": "Kept", "reduced": "", "tags": [], "citations": ["todo.md#L1"]}
    page.evaluate("text => localStorage.setItem(verdict.dataset.draft, text)", json.dumps(bare))
    page.reload()
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("From another tab")
    expect(page.get_by_label("Reasons")).to_have_value("Kept")


def test_ctrl_enter_in_a_dismiss_box_dismisses_the_finding(owner, challenge, submission, page_of):
    case = acting.case_of(acting.submit(owner, challenge, making.replication(tolerance="rel_error <= 0.5")))
    page = page_of(owner)
    draft(page, case)
    page.locator(".dismiss summary").first.click()
    page.get_by_label("Why it does not matter").first.fill("Harmless")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#where-to-look")).to_contain_text("1 dismissed finding")
    assert (Dismissal.objects.get().reason, Verdict.objects.count()) == ("Harmless", 0)
    expect(page.get_by_label("Reasons")).to_have_value("An old draft")
