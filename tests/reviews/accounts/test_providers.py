import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import get_user
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from reproof import providers
from reviews.challenges import challenges
from reviews.models import Invitation, User
from reviews.people import invitations

OIDC = "127.0.0.1"


def leave(client, provider_id=OIDC, **fields):
    return client.post(f"/sign-in/with/{provider_id}/", fields)["Refresh"].removeprefix("0; url=")


def through(provider, client, provider_id=OIDC, allow=True, **fields):
    """Return the page on which the person ends up."""
    return client.get(provider.answer_to(leave(client, provider_id, **fields), allow=allow), follow=True)


def path(response):
    return response.request["PATH_INFO"]


@pytest.fixture
def token(owner, challenge):
    return invitations.make_one_off_invitation(owner, challenge, "reviewer")


@pytest.mark.parametrize("provider_id", ["github", "huggingface", OIDC])
def test_an_invitation_makes_an_account_that_signs_in_again(challenge, token, provider, provider_id):
    assert path(through(provider, Client(), provider_id, invitation=token)) == "/challenges/spring/work/"
    ann = challenge.memberships.get(role="reviewer").user
    assert (ann.username, ann.name, ann.email, ann.has_usable_password()) == (
        "ann",
        "Ann Ash",
        "ann@example.org",
        False,
    )
    assert not Invitation.objects.exists()
    again = through(provider, client := Client(), provider_id, next="/account/")
    assert (get_user(client), path(again), "Disconnect" in again.text) == (ann, "/account/", True)


def test_an_account_joins_a_second_challenge(owner, token, provider):
    autumn = challenges.create_challenge(owner, "Autumn")
    for one in (token, invitations.make_one_off_invitation(owner, autumn, "submitter")):
        through(provider, Client(), invitation=one)
    assert User.objects.get(username="ann").memberships.count() == 2


def test_nobody_gets_an_account_without_an_open_invitation(token, provider, client):
    assert "No account here belongs to that Campus account" in through(provider, client).text
    url = leave(client, invitation=token)
    Invitation.objects.all().delete()
    assert "no longer valid" in client.get(provider.answer_to(url), follow=True).text
    assert (User.objects.count(), SocialAccount.objects.count()) == (1, 0)


@pytest.mark.parametrize("verified", [True, False])
@pytest.mark.parametrize("provider_id", ["github", OIDC])
def test_someone_elses_address_or_username_opens_nothing(
    owner, token, provider, client, provider_id, verified
):
    User.objects.update(email="ann@example.org")
    provider.person |= {"email_verified": verified, "preferred_username": "Owner"}
    through(provider, client, provider_id)
    assert not get_user(client).is_authenticated
    through(provider, client, provider_id, invitation=token)
    newcomer = get_user(client)
    assert (newcomer != owner, newcomer.is_superuser, bool(newcomer.email)) == (True, False, verified)
    assert newcomer.username.lower() != "owner"


def test_one_providers_id_means_nothing_at_another(token, provider, client):
    through(provider, Client(), "github", invitation=token)
    through(provider, client, "huggingface")
    assert not get_user(client).is_authenticated


def test_an_account_is_connected_and_disconnected_only_by_its_owner(
    owner, reviewer, provider, as_user, client
):
    assert "You can sign in with Campus" in through(provider, as_user(owner), connect="").text
    assert "signs in to another account" in through(provider, as_user(reviewer), connect="").text
    through(provider, client)
    url = f"/account/providers/{SocialAccount.objects.get().pk}/disconnect/"
    assert (get_user(client), get_user(client).email, as_user(reviewer).post(url).status_code) == (
        owner,
        "",
        404,
    )
    assert "Set a password first" in client.post(url, follow=True).text
    client.post(
        "/account/",
        {"save": "password", "new_password1": "a long new one", "new_password2": "a long new one"},
    )
    client.post(url)
    assert not SocialAccount.objects.exists()


def test_an_answer_counts_only_in_the_browser_that_asked_and_for_this_site(
    reviewer, token, provider, as_user, client
):
    answer = provider.answer_to(leave(client, connect=""))
    assert "did not work" in as_user(reviewer).get(answer, follow=True).text
    provider.audience = "another site"
    assert "did not work" in through(provider, client, invitation=token).text
    assert not SocialAccount.objects.exists()


def test_trouble_leads_back_to_where_it_began(token, provider, client):
    cancelled = through(provider, client, allow=False, invitation=token)
    assert (path(cancelled), "was cancelled" in cancelled.text) == (f"/join/{token}/", True)
    through(provider, Client(), invitation=token)
    assert path(through(provider, Client(), next="//example.org/")) == "/"
    User.objects.update(is_active=False)
    assert "has been closed" in through(provider, client).text
    provider.shutdown()
    provider.server_close()
    assert "Campus cannot be reached" in client.post(f"/sign-in/with/{OIDC}/", follow=True).text


def test_without_providers_none_is_offered_and_no_page_of_the_library_is_there(db, client):
    assert "Continue with" not in client.get("/sign-in/").text
    for url in (
        "/sign-in/with/github/",
        "/accounts/github/login/callback/",
        "/accounts/signup/",
        "/accounts/login/",
    ):
        assert client.post(url).status_code == 404


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"REPROOF_GITHUB_CLIENT_ID": "a"}, "set REPROOF_GITHUB_SECRET"),
        ({"REPROOF_OIDC_CLIENT_ID": "a", "REPROOF_OIDC_SECRET": "b"}, "set REPROOF_OIDC_URL"),
        (
            {
                "REPROOF_OIDC_CLIENT_ID": "a",
                "REPROOF_OIDC_SECRET": "b",
                "REPROOF_OIDC_URL": "http://example.org",
            },
            "https",
        ),
    ],
)
def test_half_a_provider_is_refused_at_start(given, problem):
    with pytest.raises(ImproperlyConfigured, match=problem):
        providers.providers_from_environment(given)


@pytest.mark.parametrize(
    ("provider_id", "failing", "answer"),
    [
        (OIDC, "/.well-known/openid-configuration", ("Down", 503)),
        (OIDC, "/.well-known/openid-configuration", ({}, 200)),
        (OIDC, "/token_endpoint", ("<html>", 200)),
        ("github", "/api/v3/user", ({}, 200)),
    ],
)
def test_a_provider_that_fails_at_the_callback_leads_back_to_the_invitation(
    token, provider, provider_id, failing, answer
):
    client = Client()
    callback = provider.answer_to(leave(client, provider_id, invitation=token))
    provider.faults[failing] = answer
    page = client.get(callback, follow=True)
    assert (token in path(page), "did not work. Try again." in page.text) == (True, True)
    assert not get_user(client).is_authenticated
