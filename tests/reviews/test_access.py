"""Every route, for each role and an outsider."""

from uuid import uuid4

import pytest
from django.test import Client
from django.urls import get_resolver, reverse

from reproof.demo.builders import one_page_pdf
from reviews.challenges import challenges
from reviews.models import Anchor, Invitation, Job, Message, Rerun, User
from reviews.papers import papers
from reviews.people import invitations, memberships
from reviews.planning import batches
from reviews.reports import issuing
from reviews.reviewing import correspondence
from reviews.triage import saved_views
from tests.support import acting, making, tracing
from tests.support.reruns import rerunning
from tests.support.servers import model_server

EVERYONE = "organizer reviewer submitter other"
OWN = "organizer reviewer submitter"
REVIEWERS = "organizer reviewer"
ORGANIZER = "organizer"
PUBLIC = {"desk-styles", "sign-in", "sign-in-link", "sign-out", "join", "verify", "report", "certificate"}
PUBLIC |= {
    "sign-in-with",
    "github_callback",
    "openid_connect_callback",
    "password-reset",
    "password-reset-confirm",
}
PERSONAL = {"address-confirm", "provider-disconnect"}  # tests/reviews/accounts tries them as another person
PERSONAL |= {"unsent-discard", "demo-start"}  # the second is only on the demo's site


def routes(challenge, submission, job, report):
    """Each route's arguments, and who may use it. `other` is a submitter whose submission this is not."""
    slug, paper, revision = [challenge.slug], [submission.paper_id], [submission.latest.pk]
    case, anchor = [acting.case_of(submission).pk], Anchor.objects.get().pk
    return {
        **dict.fromkeys(("challenge", "papers"), (slug, EVERYONE)),
        "upload": (slug, "organizer submitter other"),
        **dict.fromkeys(
            ("paper-add", "load", "people", "policy", "signing-key", "export-cases"), (slug, ORGANIZER)
        ),
        **dict.fromkeys(("opinions-load", "model", "model-ask"), (slug, ORGANIZER)),
        **dict.fromkeys(("drafts", "drafts-ask"), (paper, ORGANIZER)),
        "model-stop": ([challenge.exchanges.first().job_id], ORGANIZER),
        "exchange": ([challenge.exchanges.first().pk], ORGANIZER),
        "member-role": ([*slug, challenge.memberships.get(role="reviewer").pk], ORGANIZER),
        "invitation-revoke": ([*slug, Invitation.objects.get().pk], ORGANIZER),
        "member": ([*slug, challenge.memberships.get(role="reviewer").pk], ORGANIZER),
        "conflict-lift": ([*slug, challenge.conflicts.get(participant="Nobody").pk], ORGANIZER),
        **dict.fromkeys(("invite-list", "join-link", "digest", "jobs", "jobs-retry"), (slug, ORGANIZER)),
        **dict.fromkeys(("imports", "imports-retry", "imports-cancel"), (slug, "organizer submitter other")),
        **dict.fromkeys(("job-retry", "job-cancel", "job-choose"), ([job.pk], "organizer submitter")),
        **dict.fromkeys(("invitations", "invitations-csv", "invitations-send"), (slug, ORGANIZER)),
        "paper": (paper, EVERYONE),
        "paper-page": ([*paper, 1], EVERYONE),
        **dict.fromkeys(("paper-edit", "claims-edit", "anchor-add"), (paper, ORGANIZER)),
        "anchor-edit": ([*paper, anchor], ORGANIZER),
        "submission": ([submission.pk], OWN),
        "submission-paper": ([submission.pk], ORGANIZER),
        "purge": ([submission.pk], ORGANIZER),
        "report-issue": ([submission.pk], REVIEWERS),
        **dict.fromkeys(("revision", "gate", "fidelity", "notes"), (revision, OWN)),
        **dict.fromkeys(("open", "files", "runs", "paper-pane", "raw", "frame", "coloured"), (revision, OWN)),
        **dict.fromkeys(("search", "changes", "diff"), (revision, OWN)),
        "claim-make": (revision, REVIEWERS),
        "write-up": (revision, "organizer submitter"),
        **dict.fromkeys(
            ("claim-reword", "target-add", "case-set-aside", "case-bring-back"), (case, REVIEWERS)
        ),
        "dismiss": (revision, REVIEWERS),
        "paper-figure": (paper, EVERYONE),
        **dict.fromkeys(("trace", "trace-text"), (revision, OWN)),
        **dict.fromkeys(("trace-attach", "submission-fetch"), ([submission.pk], "organizer submitter")),
        "bind": ([*revision, anchor], REVIEWERS),
        **dict.fromkeys(("grading", "grade", "grade-all", "grade-undo"), (revision, REVIEWERS)),
        "grades-load": (revision, ORGANIZER),
        "grades-remove": ([*revision, 0], ""),  # this and the next: see tests/reviews/rubrics
        "trace-remove": ([submission.pk, 0], ""),
        "rubric-load": (paper, ORGANIZER),
        **dict.fromkeys(("export-grades", "export-grades-json"), (slug, ORGANIZER)),
        **dict.fromkeys(("export-leads", "export-leads-json"), (slug, ORGANIZER)),
        "lead-answer": ([*case, uuid4()], REVIEWERS),
        **dict.fromkeys(("leaderboard", "results", "results-papers"), (slug, EVERYONE)),
        **dict.fromkeys(("exports", "export-cases-json"), (slug, ORGANIZER)),
        **dict.fromkeys(("export-leaderboard", "export-leaderboard-json"), (slug, ORGANIZER)),
        **dict.fromkeys(("attempts", "charts"), (slug, REVIEWERS)),
        **dict.fromkeys(("paper-grid", "paper-charts"), (paper, REVIEWERS)),
        **dict.fromkeys(("agreement", "agreement-cases", "stage-scores"), (slug, ORGANIZER)),
        **dict.fromkeys(("reports-issue", "reports-zip", "summary-issue"), (slug, ORGANIZER)),
        "summary-pdf": ([*slug, 1], ""),  # none is issued; tests/reviews/results walks one that is
        "released-texts": ([*slug, submission.pk], ORGANIZER),
        "leaderboard-participant": ([*slug, submission.participant_id], ORGANIZER),
        # Nothing of these is released; tests/reviews/results walks them once it is.
        "results-participant": ([*slug, submission.participant_id], ""),
        "results-paper": ([*slug, *paper], ""),
        **dict.fromkeys(("cases", "work", "work-next", "work-stop"), (slug, REVIEWERS)),
        **dict.fromkeys(
            ("dashboard", "plan", "disputes", "release", "notices", "audit-log"), (slug, ORGANIZER)
        ),
        **dict.fromkeys(("bulk", "export-matching"), ([*slug, "cases"], ORGANIZER)),
        "batch-undo": ([*slug, challenge.batches.get().pk], ORGANIZER),
        "view-save": ([*slug, "cases"], REVIEWERS),
        "view-forget": ([*slug, challenge.saved_views.get().pk], ORGANIZER),
        "answer": ([*case, Message.objects.get().pk], "submitter"),
        **dict.fromkeys(("question", "case-pass"), (case, REVIEWERS)),
        "case": (case, OWN),
        **dict.fromkeys(("verdict", "verdict-withdraw", "links", "case-ahead"), (case, REVIEWERS)),
        **dict.fromkeys(("job", "leftover"), ([job.pk], OWN)),
        "report-pdf": ([report.uuid], REVIEWERS),
        **dict.fromkeys(("rerun-plan", "rerun-signal"), (case, REVIEWERS)),
        **dict.fromkeys(("rerun", "rerun-progress"), ([Rerun.objects.get().pk], REVIEWERS)),
        "rerun-cancel": ([Rerun.objects.get().pk], ORGANIZER),
        "reruns": (slug, REVIEWERS),
        **dict.fromkeys(("reruns-queue", "reruns-cancel"), (slug, ORGANIZER)),
        "case-conflict": (case, REVIEWERS),  # last, since it shuts them out
    }


def test_each_route_admits_exactly_its_roles(owner, challenge, reviewer, submitter, as_user, model):
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    files = making.inside("a", making.replication()) | making.inside("b", making.logbook(paper="x"))
    job = acting.upload(submitter, challenge, files | {"todo.md": b""})
    submission = job.revisions.earliest("pk").submission
    revised = making.replication("0.01") | {"todo.md": tracing.session()}
    acting.upload(submitter, challenge, revised, revises=submission)
    papers.attach_pdf(owner, submission.paper, one_page_pdf("Figure 1: A plot"))
    invitations.make_one_off_invitation(owner, challenge, "reviewer")
    memberships.declare_conflicts(owner, reviewer.memberships.get(), ["Nobody"])
    batches.tag_submissions(owner, challenge, [submission.pk], "held-out")
    saved_views.save_view(owner, challenge, "cases", "Flagged", "reason=any")
    correspondence.ask_submitter(reviewer, acting.case_of(submission), "Which seed?")
    model.otherwise = model_server.completion(
        "No opinion, which would keep the report from a blind reviewer."
    )
    model_server.ask(owner, challenge)
    rerunning.turn_on(owner, challenge)
    rerunning.queue(owner, acting.case_of(submission))
    table = routes(challenge, submission, job, acting.issue(owner, submission)[0])
    names = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    assert names - PUBLIC - PERSONAL - {"home", "account", "site-keys", "tokens"} == set(table)

    outsider = User.objects.create_superuser("outsider")
    challenges.create_challenge(outsider, "Autumn")
    other = acting.member(challenge, "submitter", "other")
    users = {
        "outsider": outsider,
        "other": other,
        "submitter": submitter,
        "reviewer": reviewer,
        "organizer": owner,
    }
    clients = {role: as_user(user) for role, user in users.items()}
    for name, (arguments, allowed) in table.items():
        url = reverse(name, args=arguments) + "?name=Figure+1&at=todo.md" + "&action=pick" * (name == "bulk")
        url += "%23event=1.1" * (name == "trace-text")
        assert Client().get(url).url.startswith("/sign-in/?next="), name
        for role, client in clients.items():
            status = client.get(url).status_code
            status = client.post(url).status_code if status == 405 else status
            refusals = (404,) if role == "outsider" else (403, 404)
            assert status in ((200, 204, 302, 409, 422) if role in allowed.split() else refusals), (
                name,
                role,
            )


def test_a_submitter_never_sees_verdicts_or_other_submissions(
    owner, challenge, submitter, submission, as_user
):
    own = acting.submit(submitter, challenge, making.logbook())
    case, client = acting.case_of(own), as_user(submitter)
    pages = [challenge.get_absolute_url(), own.latest.get_absolute_url(), case.get_absolute_url()]
    pages += [own.paper.get_absolute_url(), "/challenges/spring/upload/"]
    acting.judge(owner, case, "toy", "marmalade", reduced="marmalade")
    job = issuing.start_report_job(owner, own)
    for url in pages:
        text = client.get(url).text
        assert not any(
            leak in text for leak in ("marmalade", "Toy", "team:", submission.latest.get_absolute_url())
        ), url
    assert client.get(job.get_absolute_url()).status_code == 404


def test_nobody_reviews_or_reads_the_verdicts_on_their_own_work(owner, challenge, submitter, as_user):
    case = acting.case_of(acting.submit(submitter, challenge, making.logbook()))
    acting.judge(owner, case, "inconclusive", "marmalade")
    memberships.set_role(owner, submitter.memberships.get(), "organizer")
    client = as_user(submitter)
    assert "marmalade" not in client.get(case.get_absolute_url()).text
    assert client.post(reverse("verdict", args=[case.pk])).status_code == 403
    exported = client.get("/challenges/spring/cases.csv").text
    assert ("withheld" in exported, "inconclusive" in exported) == (True, False)


def test_a_submitter_cannot_name_someone_elses_submission_to_revise(
    challenge, submitter, submission, as_user
):
    assert as_user(submitter).post(f"/challenges/spring/upload/?revises={submission.pk}").status_code == 404
    assert Job.objects.filter(kind="import").count() == 1


@pytest.mark.parametrize("role", ["organizer", "reviewer"])
def test_only_the_sites_owner_creates_challenges(challenge, as_user, role):
    assert as_user(acting.member(challenge, role)).post("/", {"name": "Mine"}).status_code == 403
