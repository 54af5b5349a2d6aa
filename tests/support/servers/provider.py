"""A sign-in provider on loopback. It speaks OpenID Connect, and GitHub's dialect of OAuth."""

import base64
import hashlib
import json
import secrets
import time
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from reproof import providers
from tests.support.servers import loopback

CLIENT, SECRET = "reproof", "the client's secret"
_GITHUB_PATHS = {
    "authorize_url": "/login/oauth/authorize",
    "access_token_url": "/login/oauth/access_token",
    "profile_url": "/api/v3/user",
    "emails_url": "/api/v3/user/emails",
}


class Provider(loopback.Server):
    def __init__(self):
        super().__init__(_Handler)
        self.grants, self.audience = {}, CLIENT
        self.faults = {}  # by path, the content and status to answer with instead
        self.key = rsa.generate_private_key(65537, 2048)
        self.person = {"sub": "1", "name": "Ann Ash", "preferred_username": "ann"}
        self.person |= {"email": "Ann@example.org", "email_verified": True}
        self.environment = {"REPROOF_OIDC_NAME": "Campus"} | {
            f"REPROOF_{name}_{part}": value
            for name in ("GITHUB", "HUGGINGFACE", "OIDC")
            for part, value in {"CLIENT_ID": CLIENT, "SECRET": SECRET, "URL": self.url}.items()
        }

    def answer_to(self, url, *, allow=True):
        """Where the person is sent once they have allowed, or denied, the request at `url`."""
        asked, code = dict(parse_qsl(urlsplit(url).query)), secrets.token_hex(8)
        self.grants[code] = asked
        outcome = {"code": code} if allow else {"error": "access_denied"}
        return f"{asked['redirect_uri']}?{urlencode(outcome | {'state': asked['state']})}"


class _Handler(loopback.Handler):
    def do_GET(self):
        server, path, person = self.server, urlsplit(self.path).path, self.server.person
        if path == "/.well-known/openid-configuration":
            names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            return self.answer({"issuer": server.url} | {name: f"{server.url}/{name}" for name in names})
        if path in ("/authorization_endpoint", "/login/oauth/authorize"):
            return self.answer(f'<a href="{escape(server.answer_to(self.path))}">Allow</a>', kind="text/html")
        documents = {
            "/userinfo_endpoint": person,
            "/api/v3/user": {
                "id": int(person["sub"]),
                "login": person["preferred_username"],
                "name": person["name"],
            },
            "/api/v3/user/emails": [
                {"email": person["email"], "verified": person["email_verified"], "primary": True}
            ],
        }
        allowed = path in documents and self.headers["Authorization"].endswith(" granted")
        return self.answer(documents[path]) if allowed else self.answer({}, 404)

    def do_POST(self):
        server, sent = (
            self.server,
            dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())),
        )
        asked = server.grants.pop(sent["code"], {})
        proof = (
            base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
            .decode()
            .rstrip("=")
        )
        if (sent["client_secret"], proof, sent["redirect_uri"]) != (
            SECRET,
            asked.get("code_challenge"),
            asked.get("redirect_uri"),
        ):
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {
            "iss": server.url,
            "aud": server.audience,
            "iat": int(time.time()),
            "exp": int(time.time()) + 600,
        }
        identity = jwt.encode(claims | server.person, server.key, "RS256")
        return self.answer({"access_token": "granted", "token_type": "bearer", "id_token": identity})

    def answer(self, content, status=200, kind="application/json"):
        content, status = self.server.faults.get(urlsplit(self.path).path, (content, status))
        body = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.reply(status, body, {"Content-Type": kind})


@pytest.fixture
def provider(settings, monkeypatch):
    """It stands for all three providers."""
    from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter as GitHub

    server = Provider()
    settings.SOCIALACCOUNT_PROVIDERS = providers.providers_from_environment(server.environment)
    for name, path in _GITHUB_PATHS.items():  # the library works these out once, when it is imported
        monkeypatch.setattr(GitHub, name, server.url + path)
    with server.running():
        yield server
