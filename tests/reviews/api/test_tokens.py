import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from reviews.accounts import tokens
from reviews.models import Token, User
from tests.support.calling import Caller
from workspaces.text.masking import mask

PAGE = "/account/tokens/"
NOW = datetime(2026, 1, 1, 12, 0, 20, tzinfo=UTC)


def status_with(secret, path="/api/v1/me/"):
    return Client().get(path, headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_is_shown_once_kept_as_a_hash_and_works_until_it_is_revoked(reviewer, as_user):
    client = as_user(reviewer)
    assert PAGE in client.get("/account/").text
    made = client.post(PAGE, {"name": "<b>nightly</b>", "access": "read"})
    secret = re.search(r"reproof_\w+", made.text)[0]
    assert ("no-store" in made["Cache-Control"], "&lt;b&gt;nightly" in made.text) == (True, True)
    assert secret not in client.get(PAGE).text + str(Token.objects.values().get())
    assert (status_with(secret), status_with(secret[:-1]), Token.objects.get().read_only) == (200, 401, True)
    assert "reproof mcp" not in made.text
    assert "last used" in client.get(PAGE).text
    client.post(PAGE, {"revoke": Token.objects.get().pk})
    assert status_with(secret) == 401


def test_nobody_sees_or_revokes_anothers_token(api, reviewer, as_user):
    assert "a test" not in as_user(reviewer).post(PAGE, {"revoke": Token.objects.get().pk}, follow=True).text
    assert status_with(api.secret) == 200


def test_a_read_only_token_changes_nothing(owner):
    reader = Caller(owner, read_only=True)
    assert reader.get("me/")["read_only"]
    assert reader.post("challenges/", 403, name="Autumn")["error"]["message"] == "This token is read-only."
    assert reader.all("challenges/") == []


def test_a_token_opens_no_page_and_a_cookie_no_endpoint(api, owner, as_user):
    assert (status_with(api.secret, PAGE), as_user(owner).get("/api/v1/me/").status_code) == (302, 401)


def test_a_deactivated_account_has_no_token(api):
    User.objects.update(is_active=False)
    assert status_with(api.secret) == 401


def test_a_token_in_a_trace_is_masked(api):
    assert mask(f"curl -u {api.secret} https://example.org") == "curl -u «masked» https://example.org"


def test_the_number_of_tokens_is_limited(owner, as_user, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 1)
    answers = [as_user(owner).post(PAGE, {"name": "a", "access": "write"}) for _ in range(2)]
    assert [(a.status_code, "Revoke one first" in a.text) for a in answers] == [(200, False), (422, True)]


@pytest.fixture
def five_a_minute(monkeypatch):
    monkeypatch.setenv("REPROOF_MAX_REQUESTS_PER_MINUTE", "5")
    monkeypatch.setattr(timezone, "now", lambda: NOW)


def test_all_of_a_persons_tokens_share_one_rate_limit(five_a_minute, api, owner, reviewer, monkeypatch):
    second = Caller(owner)
    assert [status_with(caller.secret) for caller in (api, second) * 3] == [200] * 5 + [429]
    refused = api.client.get("/api/v1/me/")
    assert (refused["Retry-After"], refused.json()["error"]["code"]) == ("40", "throttled")
    Caller(reviewer).get("me/")
    monkeypatch.setattr(timezone, "now", lambda: NOW + timedelta(seconds=40))
    assert [status_with(api.secret) for _ in range(6)] == [200] * 5 + [429]


def test_requests_that_arrive_together_on_several_connections_do_not_overdraw(five_a_minute, api):
    def call(_):
        try:
            return status_with(api.secret)
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(call, range(24))) == [200] * 5 + [429] * 19


def test_an_agents_token_with_an_end_says_when_it_expired(reviewer, as_user, monkeypatch):
    client = as_user(reviewer)
    monkeypatch.setattr(timezone, "now", lambda: NOW)
    made = client.post(PAGE, {"name": "Claude", "access": "agent", "days": 2})
    assert re.search(r"REPROOF_TOKEN=reproof_\w+ -- reproof mcp --url http://testserver\"", made.text)
    caller = Client(headers={"Authorization": "Bearer " + re.search(r"reproof_\w+", made.text)[0]})
    me = caller.get("/api/v1/me/").json()
    assert (me["is_agent"], me["expires_at"]) == (True, "2026-01-03T12:00:20Z")
    monkeypatch.setattr(timezone, "now", lambda: NOW + timedelta(days=2))
    refused = caller.get("/api/v1/me/")
    assert refused.status_code == 401
    assert "expired on 2026-01-03 at 12:00 UTC" in refused.json()["error"]["message"]
    assert "expired 3 Jan 2026" in client.get(PAGE).text


def test_the_command_makes_an_agents_token_and_refuses_an_end_in_the_past(owner, commands):
    assert "from 1 to 3,650 days" in commands.run("token", "--days", "0", code=2).stderr
    commands.run("token", "--agent", "--days", "7")
    token = Token.objects.get()
    assert (token.is_agent, round((token.expires_at - token.created_at) / timedelta(days=1))) == (True, 7)
