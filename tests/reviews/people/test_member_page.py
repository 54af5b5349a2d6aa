"""A member's page warns of slips, and an older tab overwrites nothing."""

import pytest

from reviews.models import Paper
from reviews.people import memberships, participants
from tests.support import acting, making
from tests.support.desk_forms import fields_of_form


def address_of(user):
    return f"/challenges/spring/people/{user.memberships.get().pk}/"


@pytest.mark.parametrize(("typed", "meant"), [("Wavemakres", "Wavemakers"), ("2601.00001", making.PAPER)])
def test_a_misspelt_conflict_is_marked_with_the_nearest_name_and_lifts_without_trace(
    owner, challenge, reviewer, as_user, typed, meant
):
    acting.submit(owner, challenge, making.replication(), participant="Wavemakers")
    client = as_user(owner)
    page = client.post(address_of(reviewer), {"conflicts": f"{typed}; wavemakers"}, follow=True)
    assert page.text.count("Matches no") == 1
    assert (f"Did you mean {meant}?" in page.text, "Check its spelling" in page.text) == (True, True)
    misspelt = reviewer.conflicts.earliest("pk")
    client.post(f"/challenges/spring/people/conflicts/{misspelt.pk}/lift/")
    assert (reviewer.conflicts.count(), Paper.objects.get().public_id) == (1, making.PAPER)


@pytest.mark.parametrize("changed", ["hours", "participant"])
def test_an_older_tab_is_refused_once_and_keeps_what_was_typed(owner, submitter, as_user, changed):
    client = as_user(owner)
    older = fields_of_form(client.get(address_of(submitter)), "details") | {"topics": "waves"}
    if changed == "hours":
        memberships.set_member_details(owner, submitter.memberships.get(), email="", hours=7, topics="")
    else:
        participants.tie_participant(owner, submitter.memberships.get(), "Wavemakers")
    refused = client.post(address_of(submitter), older)
    assert ("changed since you opened" in refused.text, submitter.memberships.get().topics) == (True, "")
    assert {"hours": "hours: 7", "participant": "participant: Wavemakers"}[changed] in refused.text
    client.post(address_of(submitter), fields_of_form(refused, "details"))
    assert submitter.memberships.get().topics == "waves"


def test_an_older_tab_does_not_put_a_role_back(owner, reviewer, as_user):
    client = as_user(owner)
    older = fields_of_form(client.get(address_of(reviewer)), "role")
    memberships.set_role(owner, reviewer.memberships.get(), "submitter")
    page = client.post(f"{address_of(reviewer)}role/", older, follow=True)
    assert ("has become a submitter" in page.text, reviewer.memberships.get().role) == (True, "submitter")


def test_an_invitation_says_when_its_link_opens_only_on_this_computer(owner, challenge, as_user, settings):
    def invite():
        return as_user(owner).post("/challenges/spring/people/", {"role": "reviewer"}).text

    settings.SITE_URL = ""
    assert "opens only on this computer" in invite()
    settings.SITE_URL = "https://reproof.example.org"
    assert "opens only on this computer" not in invite()
