"""Every operation, for each role, an outsider, a read-only token and no token."""

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from reviews.challenges import challenges
from reviews.models import Submission, User
from reviews.submissions import withdrawals
from tests.reviews.api.populated import FILES, release
from tests.support import acting, grading, making, tracing
from tests.support.calling import Caller, file

ANYONE = "organizer reviewer submitter other outsider"
MEMBERS = "organizer reviewer submitter other"  # `other` is a submitter whose submission this is not
OWN = "organizer reviewer submitter"
REVIEWERS = "organizer reviewer"
ORGANIZER = "organizer"

CHALLENGE, SUBMISSION, REVISION = "challenges/<str:slug>/", "submissions/<int:id>/", "revisions/<int:id>/"
EVENTS = "traces/<int:number>/events/"
RELEASE_PREVIEW = ("releases/preview/", "releases/preview/sheets/")
READ = {
    **dict.fromkeys(("me/", "challenges/"), ANYONE),
    **{
        CHALLENGE + end: MEMBERS
        for end in ("", "papers/", "claims/", "anchors/", "jobs/", "submissions/", "cases/")
    },
    **{
        CHALLENGE + end: ORGANIZER
        for end in ("leaderboard/", "policy/", "members/", "conflicts/", "invitations/", "assignments/")
    },
    **{CHALLENGE + end: ORGANIZER for end in ("batches/", "releases/", *RELEASE_PREVIEW)},
    "members/<int:id>/": ORGANIZER,
    **dict.fromkeys((REVISION + "metrics/", REVISION + "bindings/"), REVIEWERS),
    "papers/<int:id>/": MEMBERS,
    **dict.fromkeys(("jobs/<int:id>/", "jobs/<int:id>/works/", "cases/<int:id>/"), OWN),
    **{SUBMISSION + end: OWN for end in ("", "revisions/", "results/", "reports/", "messages/", "sheet/")},
    **{REVISION + end: OWN for end in ("", "findings/", "files/", "files/text/", "files/raw/")},
    **{REVISION + end: OWN for end in ("search/", "traces/", EVENTS, EVENTS + "<int:sequence>/text/")},
    **dict.fromkeys((REVISION + "grades/", REVISION + "score/", "cases/<int:id>/verdicts/"), REVIEWERS),
    "cases/<int:id>/opinions/": REVIEWERS,
    **dict.fromkeys(("reports/<uuid:id>/", "reports/<uuid:id>/pdf/"), REVIEWERS),
    **dict.fromkeys(("cases/<int:id>/rerun-proposals/", "cases/<int:id>/reruns/"), REVIEWERS),
    **dict.fromkeys((CHALLENGE + "reruns/", "reruns/<int:id>/"), REVIEWERS),
    "cases/<int:id>/leads/": REVIEWERS,
    "cases/<int:id>/overview/": REVIEWERS,
    REVISION + "passage/": OWN,
    CHALLENGE + "lead-shares/": ORGANIZER,
}
# Each with a valid body that changes nothing that the other rows rest on.
WRITE = {
    "challenges/": ("organizer outsider", lambda: {"name": "Spring"}),
    CHALLENGE + "claims/": (ORGANIZER, lambda: {"file": file(acting.CLAIMS, "c.csv")}),
    CHALLENGE + "anchors/": (ORGANIZER, lambda: {"file": file(acting.ANCHORS, "a.csv")}),
    CHALLENGE + "uploads/": ("organizer submitter other", lambda: {"archive": file(b"x")}),
    CHALLENGE + "fetches/": ("organizer submitter other", lambda: {"address": "no address"}),
    SUBMISSION + "fetch-again/": ("organizer submitter", dict),
    "jobs/<int:id>/choice/": ("organizer submitter", dict),
    "papers/<int:id>/rubric/": (ORGANIZER, lambda: {"file": file(grading.encoded(grading.ROWS))}),
    "cases/<int:id>/verdicts/": (REVIEWERS, lambda: {"seen": "old", "value": "verified", "reasons": "Yes."}),
    "cases/<int:id>/verdicts/withdraw/": (REVIEWERS, lambda: {"seen": "old"}),
    "cases/<int:id>/leads/": (
        REVIEWERS,
        lambda: {"model": "m", "text": "It is off.", "quotations": [{"at": "absent.md", "quote": "No."}]},
    ),
    "cases/<int:id>/leads/<uuid:lead>/answer/": (REVIEWERS, lambda: {"value": "open"}),
    "cases/<int:id>/opinions/": (
        REVIEWERS,
        lambda: {
            "model": "m",
            "value": "toy",
            "reasons": "Small.",
            "quotations": [{"at": "x", "quote": "y"}],
        },
    ),
    REVISION + "claims/": (REVIEWERS, lambda: {"at": "absent.md"}),
    "cases/<int:id>/wording/": (REVIEWERS, lambda: {"seen": "old", "text": "It holds."}),
    "cases/<int:id>/targets/": (REVIEWERS, lambda: {"seen": "old", "at": "absent.md"}),
    "cases/<int:id>/links/": (REVIEWERS, lambda: {"seen": "old", "targets": []}),
    "cases/<int:id>/set-aside/": (REVIEWERS, lambda: {"seen": "old", "reason": "No claim."}),
    "cases/<int:id>/bring-back/": (REVIEWERS, lambda: {"seen": "old"}),
    REVISION + "write-up/": ("organizer submitter", lambda: {"path": "absent.md"}),
    SUBMISSION + "paper/": (ORGANIZER, lambda: {"paper": "n/a"}),
    REVISION + "grades/": (REVIEWERS, lambda: {"seen": "old", "item": "x", "value": "pass"}),
    SUBMISSION + "reports/": (REVIEWERS, dict),
    "cases/<int:id>/reruns/": (REVIEWERS, lambda: {"command": "true", "folder": "absent"}),
    "reruns/<int:id>/cancel/": (ORGANIZER, dict),
    REVISION + "bindings/": (REVIEWERS, lambda: {"seen": "old", "anchor": "absent"}),
    CHALLENGE + "policy/": (ORGANIZER, lambda: {"seen": "old"}),
    "members/<int:id>/": (ORGANIZER, lambda: {"seen": "old"}),
    "members/<int:id>/role/": (ORGANIZER, lambda: {"seen": "old", "role": "organizer"}),
    "members/<int:id>/remove/": (ORGANIZER, lambda: {"seen": "old"}),
    CHALLENGE + "conflicts/": (ORGANIZER, lambda: {"member": 10**9, "participant": "Nobody"}),
    "conflicts/<int:id>/lift/": (ORGANIZER, dict),
    CHALLENGE + "invitations/": (ORGANIZER, lambda: {"role": "organizer"}),
    CHALLENGE + "people/": (ORGANIZER, lambda: {"file": file("ada@example.org", "people.txt")}),
    "invitations/<int:id>/send/": (ORGANIZER, dict),
    "invitations/<int:id>/revoke/": (ORGANIZER, dict),
    CHALLENGE + "assignments/": (ORGANIZER, lambda: {"cases": [10**9]}),
    CHALLENGE + "assignments/return/": (ORGANIZER, lambda: {"assignments": [10**9]}),
    CHALLENGE + "picks/": (ORGANIZER, lambda: {"cases": [10**9]}),
    CHALLENGE + "plans/preview/": (ORGANIZER, dict),
    CHALLENGE + "plans/": (ORGANIZER, lambda: {"previewed": "old"}),
    "batches/<int:id>/undo/": (ORGANIZER, dict),
    CHALLENGE + "notices/": (ORGANIZER, dict),
    CHALLENGE + "releases/": (ORGANIZER, lambda: {"previewed": "old"}),
}


def status_of(client, method, path, route):
    if method == "GET":
        response = client.get(path)
        response.getvalue()
        return response.status_code
    body = WRITE[route][1]()
    options = {} if {"file", "archive"} & set(body) else {"content_type": "application/json"}
    return client.post(path, body, **options).status_code


def test_each_operation_admits_exactly_its_roles(populated, owner, challenge, reviewer, submitter):
    table = {("GET", route): roles for route, roles in READ.items()}
    table |= {("POST", route): roles for route, (roles, _) in WRITE.items()}
    assert set(table) == set(populated.operations())
    outsider, other = (
        User.objects.create_superuser("outsider"),
        acting.member(challenge, "submitter", "other"),
    )
    challenges.create_challenge(outsider, "Autumn")
    users = {
        "outsider": outsider,
        "other": other,
        "submitter": submitter,
        "reviewer": reviewer,
        "organizer": owner,
    }
    clients = {role: Caller(user).client for role, user in users.items()}
    reader = Caller(owner, read_only=True).client
    for (method, route), allowed in table.items():
        call = (method, populated.path(route), route)
        assert (status_of(Client(), *call), status_of(reader, *call)) == (
            401,
            200 if method == "GET" else 403,
        )
        for role, client in clients.items():
            admitted = (200,) if method == "GET" else (200, 201, 202, 409, 422)
            refused = (404,) if role == "outsider" else (403, 404)
            assert status_of(client, *call) in (admitted if role in allowed.split() else refused), (
                call,
                role,
            )


def test_a_submitters_lists_hold_only_their_own(populated, challenge, submitter):
    other = Caller(acting.member(challenge, "submitter", "other"))
    for noun, number in {"jobs": 1, "submissions": 1, "cases": 2}.items():
        path = f"challenges/spring/{noun}/"
        assert (len(Caller(submitter).all(path)), other.all(path)) == (number, [])


def test_a_withdrawn_submission_is_nowhere(populated, api, owner):
    for submission in Submission.objects.filter(challenge__memberships__user=owner):
        withdrawals.withdraw_submission(owner, submission, "A test")
    for route in READ:
        if route.startswith(("submissions", "revisions", "cases", "reports", "reruns")):
            api.get(populated.path(route), 404)
    assert api.all("challenges/spring/cases/") == api.all("challenges/spring/submissions/") == []


def test_no_answer_but_the_raw_download_holds_a_secret(populated, api, owner, challenge):
    book = making.logbook(f"**Verdict: verified with {tracing.SECRET}.**", paper="2601.00099")
    book = {
        path: data.replace(b"Claim 1", f"Claim 1 {tracing.SECRET}".encode()) for path, data in book.items()
    }
    leaky = acting.submit(owner, challenge, book)
    assert tracing.SECRET in acting.case_of(leaky).text + acting.case_of(leaky).recorded
    paths = [populated.path(route) for route in READ] + [f"revisions/{leaky.latest.pk}/"]
    paths.append(f"revisions/{populated.ids['revisions']}/traces/1/events/6/text/?field=input")
    holding = [path for path in paths if tracing.SECRET in str(api.get(path))]
    assert holding == [populated.path(REVISION + "files/raw/")]
    assert api.all("challenges/spring/cases/", search=tracing.SECRET[:9]) == []


def test_query_counts_do_not_grow_with_the_rows(populated, api, owner, challenge, reviewer, submitter):
    def counts():
        found = {}
        for route in READ:
            path = populated.path(route)
            with CaptureQueriesContext(connection) as queries:
                api.get(path)
            found[route] = len(queries)
        return found

    api.get("me/")
    few, submission = counts(), populated.submission
    for number in (1, 2):
        paper = f"2601.0002{number}"
        challenges.create_challenge(owner, paper)
        acting.load(owner, challenge, "claims", acting.CLAIMS.replace(making.PAPER, paper))
        acting.load(owner, challenge, "anchors", acting.ANCHORS.replace(making.PAPER, paper))
        acting.judge(
            reviewer,
            acting.case_of(
                acting.submit(owner, challenge, making.replication(paper=paper), participant=paper)
            ),
        )
    for user in (owner, reviewer):
        acting.judge(user, acting.case_of(submission), "toy", reduced="The grid.")
        acting.judge(user, acting.case_of(submission, 2))
        grading.grade(user, submission, grading.READ)
    release(owner, challenge)
    acting.issue(owner, submission)
    assert counts() == few
    acting.upload(submitter, challenge, FILES | {"more.md": b"More."}, revises=submission)
    assert counts()[SUBMISSION + "revisions/"] == few[SUBMISSION + "revisions/"]
    limits = {route: 40 if route.endswith(RELEASE_PREVIEW) else 20 for route in few}
    limits["cases/<int:id>/overview/"] = 26  # it stands for seven other requests
    assert {route: count for route, count in few.items() if count > limits[route]} == {}
