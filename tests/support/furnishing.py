"""Fill a site with some of everything that people make. Everything here is synthetic."""

from datetime import UTC, datetime
from pathlib import Path

from django.core.files.base import ContentFile

from reproof.demo.builders import one_page_pdf
from reviews.accounts import tokens
from reviews.assistant import lead_filing
from reviews.cases import bindings, dismissals, linking
from reviews.challenges import challenges
from reviews.leads import answers
from reviews.models import Anchor, Finding, Invitation, User
from reviews.papers import papers
from reviews.people import invitations, memberships
from reviews.planning import batches
from reviews.reports import bulk_reports, issuing, signing_keys, summaries
from reviews.reviewing import correspondence
from reviews.submissions import attachments, imports, withdrawals
from reviews.upkeep import purging
from tests.support import acting, grading, judging, making, releasing, tracing


def furnish(owner, challenge):
    """Returns the first report's PDF, which is superseded, the second's, and an open invitation's token."""
    reviewer, submitter = acting.member(challenge, "reviewer"), acting.member(challenge, "submitter")
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    waves = acting.submit(owner, challenge, making.replication(), participant="Team Waves")
    papers.attach_pdf(owner, waves.paper, one_page_pdf("Table 1: Wave errors"))
    for position, value in ((1, "verified"), (2, "toy")):
        acting.judge(
            owner, acting.case_of(waves, position), value, "Schrödinger: ε ≤ 10⁻³.", reduced="A grid"
        )
    superseded = acting.issue(owner, waves)[1]
    acting.upload(owner, challenge, making.replication("0.03", "rel_error <= 0.5"), revises=waves)
    tracing.attach(owner, waves, tracing.session())
    cited = ["configs/tab_wave.json#/seed"]
    acting.judge(reviewer, acting.case_of(waves), "falsified", "Three times the bound.", citations=cited)
    grading.attach(owner, waves.paper)
    grading.grade(reviewer, waves, grading.CODE, note="It is there.")
    grading.import_grades(owner, waves, grading.judged(True, True, False))
    dismissals.dismiss_finding(
        owner, waves.latest, Finding.objects.filter(revision=waves.latest).first().key, "Known."
    )
    book = acting.submit(
        submitter, challenge, making.logbook() | {"run.jsonl": tracing.session("error 0.004")}
    )
    (target,) = book.latest.workspace.evidence.targets
    linking.link_targets(reviewer, acting.case_of(book, 2), [target.id], seen=0)
    typed = {"value": "0.004", "at": making.page_path() + "#L1", "unit": "ratio"}
    bindings.bind_to_typed_value(reviewer, book.latest, Anchor.objects.get(), **typed, seen=0)
    acting.judge(reviewer, acting.case_of(book, 2), "inconclusive", "No drift was measured.")
    return (
        superseded,
        acting.issue(owner, waves)[1],
        invitations.make_one_off_invitation(owner, challenge, "reviewer", "A colleague"),
    )


def furnish_further(owner, challenge):
    """After `furnish`, run the challenge up to a release and a purge. Returns the current report's PDF."""

    waves, book = challenge.submissions.order_by("pk")
    reviewer, submitter = (User.objects.get(username=name) for name in ("reviewer", "submitter"))
    space = acting.submit(owner, challenge, making.logbook("**Verified.** The wave equation error is 0.4%."))
    judging.load(owner, challenge, judging.record())
    batches.tag_submissions(owner, challenge, [space.pk], "held-out")
    batches.pick_cases(owner, challenge, [acting.case_of(space, 2).pk], reviews=2)
    batches.assign_cases(owner, challenge, [(acting.case_of(space, 2).pk, reviewer.pk)])
    acting.judge(reviewer, acting.case_of(space), citations=[making.page_path() + "#L1"])
    quotation = {"at": making.page_path(), "quote": "The wave equation error is 0.4%"}
    lead = lead_filing.file_lead(owner, acting.case_of(space), "a-model", "No run gives this.", [quotation])
    answers.answer_lead(reviewer, acting.case_of(space), lead.id, "confirmed")
    question = correspondence.ask_submitter(reviewer, acting.case_of(book), "Which grid did you use?")
    correspondence.answer_message(submitter, question, "The paper's.")
    releasing.release(owner, challenge, note="The first results")
    tokens.create_token(submitter, "An agent", read_only=True)
    leaked = acting.submit(owner, challenge, making.logbook("A leak.", space_id="careless/waves"))
    acting.judge(reviewer, acting.case_of(leaked), "inconclusive")
    acting.issue(owner, leaked)
    withdrawals.withdraw_submission(owner, leaked, "It leaks a key.")
    purging.start_purge(owner, leaked, "It leaks a key.")
    summaries.start_summary_job(owner, challenge)
    acting.run_jobs()
    current = acting.issue(owner, waves)[1]
    signing_keys.rotate_site_key(owner)
    return current


def leave_jobs_waiting(owner, challenge):
    """Queue work that a later version must finish, beside an import that failed."""

    waves = challenge.submissions.earliest("pk")
    acting.upload(owner, challenge, b"not an archive", name="broken.zip")
    late = making.zipped(making.logbook("It came late.", space_id="late/waves"))
    imports.start_import(owner, challenge, ContentFile(late, "late.zip"))
    attachments.start_attaching(owner, waves, ContentFile(tracing.session("error 0.03"), "late.jsonl"))
    issuing.start_report_job(owner, waves)
    bulk_reports.start_all_reports_job(owner, challenge)
    summaries.start_summary_job(owner, challenge)


def furnish_a_stored_site():
    """Fill an empty site, and write beside it the files that tests/stored_sites/ opens it with."""
    owner = memberships.site_owner()
    challenge = challenges.create_challenge(owner, "Spring", synthetic=True)
    superseded, _, invitation = furnish(owner, challenge)
    current = furnish_further(owner, challenge)
    leave_jobs_waiting(owner, challenge)
    Invitation.objects.update(expires_at=datetime(2126, 1, 1, tzinfo=UTC))
    Path("superseded.pdf").write_bytes(superseded)
    Path("current.pdf").write_bytes(current)
    Path("invitation.txt").write_text(invitation)
