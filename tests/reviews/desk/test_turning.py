"""The answer to a saved verdict carries the next case's page, which is right however it was prepared."""

import re

import pytest
from django.apps import apps
from django.urls import reverse

from reviews.cases import linking
from reviews.desk import turning
from reviews.models import Assignment, Challenge, Membership, User, Verdict
from reviews.reviewing import work
from tests.support import acting, making
from tests.support.desk_forms import fields_of_form, open_verdict_form

DRIFT_ANCHOR = f"drift,{making.PAPER},2,drift,<=,1%\n"
_DIFFERENT_EACH_TIME = re.compile(r'name="(?:csrfmiddlewaretoken|form_key)" value="[^"]*"')
_SAVED = re.compile(r'<div class="notice good"\s+role="status">\s+Saved .*?</div>', re.DOTALL)


@pytest.fixture
def drawn(monkeypatch):
    """The ids of the cases whose whole page was drawn, ahead or for a save's answer."""
    ids, render_case = [], turning.render_case

    def render_and_note(desk, case, **context):
        ids.append(case.pk)
        return render_case(desk, case, **context)

    monkeypatch.setattr(turning, "render_case", render_and_note)
    return ids


def begin(client, case):
    """Open a case and have the next one prepared. Returns a function that saves a verdict."""
    fields = fields_of_form(open_verdict_form(client, case), "verdict")
    prepared = client.get(reverse("case-ahead", args=[case.pk]))
    assert (prepared.status_code, prepared.content) == (204, b"")

    def save(**typed):
        sent = fields | {"value": "inconclusive", "reasons": "Too thin."} | typed
        headers = {"HX-Request": "true", turning.WANTS_PAGE_HEADER: "true"}
        return client.post(reverse("verdict", args=[case.pk]), sent, headers=headers)

    return save


def assert_is_what_a_reload_shows(client, answer):
    assert _SAVED.search(answer.text)
    reloaded = client.get(answer["HX-Redirect"]).text
    assert not _SAVED.search(reloaded)
    sent = _SAVED.sub("", answer.text)
    assert _DIFFERENT_EACH_TIME.sub("", sent).split() == _DIFFERENT_EACH_TIME.sub("", reloaded).split()


def all_rows():
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in apps.get_models()}


@pytest.mark.parametrize("way", ["leased", "assigned", "opened"])
def test_each_next_page_is_drawn_only_ahead_and_is_what_a_reload_shows(
    way, owner, challenge, reviewer, submission, case, as_user, drawn
):
    other = acting.submit(owner, challenge, making.logbook(), participant="Other")
    cases = [*submission.latest.cases.all(), *([] if way == "opened" else other.latest.cases.all())]
    if way == "assigned":
        Assignment.objects.bulk_create(Assignment(case=each, user=reviewer) for each in cases)
    if way != "opened":
        case = work.take_next_case(reviewer, challenge)
    client, by_url = as_user(reviewer), {each.get_absolute_url(): each for each in cases}

    for _ in cases[1:]:
        answer = begin(client, case)()
        assert_is_what_a_reload_shows(client, answer)
        case = by_url[answer["HX-Redirect"]]
        assert drawn == [case.pk]
        drawn.clear()

    last = begin(client, case)()
    assert (last["HX-Redirect"] in by_url, last.content, drawn) == (False, b"", [])


def test_preparing_changes_no_row(challenge, reviewer, case, as_user, drawn):
    client = as_user(reviewer)
    held = work.take_next_case(reviewer, challenge)
    before = all_rows()

    begin(client, held)

    assert (len(drawn), all_rows()) == (1, before)


@pytest.mark.parametrize("change", ["links", "verdict", "anchors", "title", "role", "name"])
def test_a_change_after_preparing_is_on_the_page(
    change, owner, challenge, reviewer, submission, case, as_user, drawn
):
    Challenge.objects.update(reviews_needed=2)
    client, second = as_user(reviewer), acting.case_of(submission, 2)
    save = begin(client, case)
    changes = {
        "links": lambda: linking.link_targets(owner, second, [], seen=0),
        "verdict": lambda: acting.judge(owner, second, "falsified"),
        "anchors": lambda: acting.load(owner, challenge, "anchors", acting.ANCHORS + DRIFT_ANCHOR),
        "title": lambda: Challenge.objects.update(name="Autumn"),
        "role": lambda: Membership.objects.update(role="organizer"),
        "name": lambda: User.objects.filter(pk=reviewer.pk).update(name="Renamed"),
    }
    changes[change]()

    assert_is_what_a_reload_shows(client, save())
    assert drawn == [second.pk, second.pk]


def test_a_case_that_someone_else_took_meanwhile_is_not_shown(
    owner, challenge, reviewer, case, as_user, drawn
):
    acting.submit(owner, challenge, making.logbook(), participant="Other")
    client = as_user(reviewer)
    save = begin(client, work.take_next_case(reviewer, challenge))
    Assignment.objects.create(case_id=drawn[0], user=owner)

    assert_is_what_a_reload_shows(client, save())
    assert drawn[1] == reviewer.assignments.get().case_id != drawn[0]


def test_a_refused_save_gets_its_form_back_and_no_other_case(reviewer, case, as_user):
    answer = begin(as_user(reviewer), case)(value="toy", reasons="A coarse grid.")

    assert (answer.status_code, "HX-Redirect" in answer, Verdict.objects.count()) == (422, False, 0)
    assert "A coarse grid." in answer.text
    assert "<main" not in answer.text


def test_a_save_that_is_sent_again_gets_the_page_as_it_is_then(owner, reviewer, submission, case, as_user):
    save = begin(as_user(reviewer), case)
    assert "Not addressed</b>, says" not in save().text
    linking.link_targets(owner, acting.case_of(submission, 2), [], seen=0)

    assert "Not addressed</b>, says" in save().text
    assert Verdict.objects.count() == 1


def test_a_fault_in_the_next_page_does_not_hide_that_the_verdict_was_saved(
    reviewer, case, as_user, monkeypatch
):
    client = as_user(reviewer)
    save = begin(client, case)
    monkeypatch.setattr(turning, "reads_are_unchanged", lambda _: 1 / 0)

    answer = save()

    assert (answer.status_code, answer.content) == (200, b"")
    assert _SAVED.search(client.get(answer["HX-Redirect"]).text)


def test_only_someone_who_may_review_has_a_page_prepared(owner, challenge, submitter, case, as_user, drawn):
    own = acting.case_of(acting.submit(submitter, challenge, making.logbook()))
    answers = [as_user(submitter).get(reverse("case-ahead", args=[each.pk])) for each in (own, case)]

    assert ([answer.status_code for answer in answers], drawn) == ([403, 404], [])


def test_a_save_with_its_next_page_takes_a_fixed_number_of_queries(
    challenge, reviewer, case, as_user, django_assert_max_num_queries
):
    save = begin(as_user(reviewer), work.take_next_case(reviewer, challenge))

    with django_assert_max_num_queries(91):
        save()
