from urllib.parse import urlsplit

from django.core import mail

from reviews.models import Invitation, Membership, User
from tests.support import acting, making
from tests.support.calling import Caller, file

SPRING = "challenges/spring/"
PEOPLE = "\ufeffname,email,hours\r\nAda,ada@example.org,3\r\nBo,bo@example.org,\r\n"


def load(api, status=200, text=PEOPLE, **options):
    return api.send(SPRING + "people/", status, file=file(text, "people.csv"), **options)


def test_a_list_is_previewed_loaded_and_mailed(api, challenge, settings):
    preview = load(api, dry_run=True)
    assert (preview["summary"], preview["saved"], Invitation.objects.count()) == (
        "2 people: 2 invited",
        False,
        0,
    )
    load(api, 409, PEOPLE.replace("Bo,", "Cy,"), seen=preview["seen"])
    settings.SENDS_MAIL = False
    load(api, 422, send_mail=True)
    assert Invitation.objects.count() == 0

    settings.SENDS_MAIL = True
    assert load(api, seen=preview["seen"], send_mail=True)["mail_job"]
    acting.run_jobs()
    ada, _ = api.all(SPRING + "invitations/")
    assert (ada["note"], ada["role"], bool(ada["mailed_at"])) == ("Ada", "reviewer", True)
    api.post(f"invitations/{ada['id']}/send/", 202)
    acting.run_jobs()
    assert [message.to for message in mail.outbox] == [
        [f"{name}@example.org"] for name in ("ada", "bo", "ada")
    ]


def test_a_link_admits_until_it_is_revoked_and_lesser_tokens_never_see_one(api, owner, challenge, as_user):
    one_off = api.post(SPRING + "invitations/", role="reviewer", note="Ada")
    join_link = api.post(SPRING + "invitations/", role="organizer", reusable=True)
    assert [row["link"] for row in api.all(SPRING + "invitations/")] == [None, join_link["link"]]
    for lesser in (Caller(owner, is_agent=True), Caller(owner, read_only=True)):
        assert [row["link"] for row in lesser.all(SPRING + "invitations/")] == [None, None]

    api.post(f"invitations/{join_link['id']}/revoke/", 200)
    newcomer = as_user(User.objects.create_user("ada"))
    for invitation in (join_link, one_off):
        newcomer.post(urlsplit(invitation["link"]).path)
    assert [row["username"] for row in api.all(SPRING + "members/", role="reviewer")] == ["ada"]


def test_a_member_is_changed_and_removed_only_as_they_were_seen(api, challenge, reviewer):
    organizer, first = api.all(SPRING + "members/")
    path = f"members/{first['id']}/"
    changed = api.post(path, 200, seen=first["seen"], hours=4, topics="PDE; pde", participant="Team A")
    assert (changed["hours"], changed["topics"], changed["participant"]) == (4, "PDE", "Team A")
    api.post(path + "role/", 409, seen=first["seen"], role="organizer")
    kept = api.post(path, 200, seen=changed["seen"], email="Ada@example.org")
    assert (kept["email"], kept["hours"], kept["participant"]) == ("ada@example.org", 4, "Team A")

    demoted = api.post(path + "role/", 200, seen=kept["seen"], role="submitter")
    assert demoted == api.get(path)
    api.post(path + "remove/", 200, seen=demoted["seen"])
    refused = api.post(f"members/{organizer['id']}/remove/", 422, seen=organizer["seen"])
    assert ("needs an organizer" in refused["error"]["message"], Membership.objects.count()) == (True, 1)


def test_a_conflict_keeps_a_reviewer_away_until_it_is_lifted(api, owner, challenge, reviewer):
    case = acting.case_of(acting.submit(owner, challenge, making.replication(), participant="Team A"))
    member, their_api = reviewer.memberships.get().pk, Caller(reviewer)
    mistyped = api.post(SPRING + "conflicts/", member=member, participant="Taem A")
    assert "Matches no participant" in mistyped["warning"]
    api.post(SPRING + "conflicts/", 400, member=member)
    conflict = api.post(SPRING + "conflicts/", member=member, paper=case.revision.submission.paper_id)
    assert [row["member"] for row in api.all(SPRING + "conflicts/")] == [member, member]
    assert their_api.get(f"cases/{case.pk}/")["state"] == "withheld"
    api.post(f"conflicts/{conflict['id']}/lift/", 200)
    assert their_api.get(f"cases/{case.pk}/")["state"] == "unreviewed"
