"""An organizer removes a trace that was added later, or a model's grades."""

import pytest

from reviews.models import AuditEntry, Finding, ItemOpinion, MachineGrading
from reviews.reports import issuing
from reviews.rubrics import machine_grades
from reviews.upkeep import purge_survey, stored_files
from tests.support import acting, grading, making, tracing
from tests.support.grading import CODE, RUN, grade, judged
from tests.support.rubric_desk import desk, result_of, revise
from workspaces.storage import store

WHY = {"reason": "It is another run's"}


@pytest.fixture
def event(owner, gradable, as_user):
    """The locator of an event in an attached trace, which has a damaged line."""
    tracing.attach(owner, gradable, tracing.session() + b"\n{damaged\n")
    return tracing.locators(tracing.view(as_user(owner), gradable))[-1]


def remove_trace(client, submission, **fields):
    url = f"/submissions/{submission.pk}/traces/{submission.attachments.get().pk}/remove/"
    return client.post(url, WHY | fields, follow=True)


def remove_grades(client, submission, **fields):
    url = f"/revisions/{submission.latest.pk}/rubric/models/{MachineGrading.objects.last().pk}/remove/"
    return client.post(url, WHY | fields, follow=True)


def ask_model(owner, submission, **opinion):
    key = grading.key_of(submission, RUN)
    submission.latest.item_opinions.create(model="asked", prompt_version="v1", item_key=key, **opinion)
    machine_grades.gather_item_opinions(owner, submission.challenge)


def test_a_removed_trace_is_shown_nowhere_and_can_be_added_again(owner, gradable, event, as_user):
    client, path = as_user(owner), event.partition("#")[0]
    assert Finding.objects.filter(at__startswith=path).exists()
    remove_trace(client, gradable)
    assert AuditEntry.objects.get(action="trace.removed").details["reason"] == WHY["reason"]
    assert not tracing.locators(tracing.view(client, gradable))
    assert client.get(f"/revisions/{gradable.latest.pk}/raw/", {"at": path}).status_code == 404
    assert not Finding.objects.filter(at__startswith=path).exists()
    assert tracing.attach(owner, gradable, tracing.session() + b"\n{damaged\n").result["is_new"]


def test_what_cites_a_removed_trace_stops_counting(owner, gradable, event, reviewer, as_user):
    acting.judge(reviewer, acting.case_of(gradable), citations=[event])
    grade(reviewer, gradable, RUN, citations=[event])
    grade(reviewer, gradable, CODE, citations=["src/tab_wave.py"])
    revise(owner, gradable)
    assert result_of(gradable) == "pass"
    remove_trace(as_user(owner), gradable)
    assert acting.decision_on(acting.case_of(gradable)).state == "stale"
    assert (result_of(gradable, RUN), result_of(gradable, CODE)) == ("unreviewed", "pass")
    assert "cites a trace that was removed" in tracing.words(desk(as_user(reviewer), gradable, RUN))


def test_a_removal_outdates_reports_and_leaves_the_files_to_backups_and_purges(
    owner, gradable, event, as_user
):
    grading.import_grades(owner, gradable, judged(True, True, True))
    origins = set(gradable.revisions.values_list("origins_sha256", flat=True))  # derived from the trace
    needed = stored_files.needed_files().keys() - origins
    snapshot = gradable.attachments.get().snapshot
    for remove in (remove_trace, remove_grades):
        report, pdf = acting.issue(owner, gradable)
        remove(as_user(owner), gradable)
        assert issuing.status_of_report(report).superseded
        assert store.read_blob(report.sha256) == pdf
    assert needed <= stored_files.needed_files().keys()
    assert snapshot in purge_survey.snapshots_of(gradable, [])


def test_only_an_organizer_removes_and_says_why(owner, challenge, gradable, reviewer, submitter, as_user):
    own = acting.submit(submitter, challenge, making.replication())
    tracing.attach(submitter, own, tracing.session())
    grading.import_grades(owner, own, judged(True, True, True))
    for remove in (remove_trace, remove_grades):
        assert [remove(as_user(user), own).status_code for user in (reviewer, submitter)] == [403, 403]
        assert "Say why" in remove(as_user(owner), own, reason=" ").text
    assert (own.attachments.count(), MachineGrading.objects.count()) == (1, 1)


def test_a_models_grades_are_removed_with_those_that_they_superseded(owner, gradable, as_user):
    client = as_user(owner)
    grading.import_grades(owner, gradable, judged(True, True, True, model="other-judge"))
    grading.import_grades(owner, gradable, judged(False, False, False))
    grading.import_grades(owner, gradable, judged(True, True, False))
    remove_grades(client, gradable)
    assert AuditEntry.objects.filter(action="grading.removed").count() == 1
    assert {row["who"] for row in client.get("/challenges/spring/grades.json").json()} == {"other-judge"}
    assert grading.import_grades(owner, gradable, judged(True, True, False)).status == "new"


def test_grades_that_were_asked_for_go_with_their_opinions(owner, gradable, as_user):
    ask_model(owner, gradable, value="pass", said="pass")
    remove_grades(as_user(owner), gradable)
    assert (MachineGrading.objects.count(), ItemOpinion.objects.count()) == (0, 0)


def test_a_grade_with_no_true_quotation_is_called_unsupported(owner, gradable, as_user):
    ask_model(owner, gradable, said="pass", unsupported=True)
    grade(owner, gradable, RUN)
    client = as_user(owner)
    overview = tracing.words(tracing.view(client, gradable, "revision"))
    assert ("no true quotation" in overview, "no answer" in overview) == (True, False)
    assert "model's grade: ? Unsupported" in tracing.words(desk(client, gradable)).replace("?U", "? U")


def test_the_pdf_calls_a_grade_with_no_true_quotation_unsupported(owner, gradable):
    ask_model(owner, gradable, said="pass", unsupported=True)
    text = " ".join(acting.pages_of(acting.issue(owner, gradable)[1]))
    assert ("no true quotation" in text, "no answer" in text) == (True, False)
