"""The part of the Hugging Face Hub's HTTP API that fetching a Space uses, on loopback."""

import hashlib
import json
import math
import re
import threading
import time
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.support.servers import loopback

TOKEN = "hf_operator"
_PAGE = 4
_ROUTES = (
    r"/api/(?P<kind>space|dataset)s/(?P<id>[^/]+/[^/]+)(?:/(?P<what>revision|tree)/(?P<revision>[^/]+))?",
    r"/(?P<kind>space|dataset)s/(?P<id>[^/]+/[^/]+)/(?P<what>resolve)/(?P<revision>[^/]+)/(?P<path>.+)",
    r"/api/(?P<kind>bucket)s/(?P<id>[^/]+/[^/]+)(?:/(?P<what>tree))?(?P<revision>)",
    r"/(?P<kind>bucket)s/(?P<id>[^/]+/[^/]+)/(?P<what>resolve)/(?P<revision>)(?P<path>[^/]+)",
)


class Hub(loopback.Server):
    def __init__(self):
        super().__init__(_Handler)
        self.spaces, self.requests, self.broken, self.after_look_up = {}, [], set(), None
        self.stalls, self.gated, self.refusals = 0, set(), 0
        # Calls allowed in each window, which the Hub counts apart for "api" and "resolvers".
        self.quotas, self.window, self.used, self.window_end = {}, 300, {}, 0
        self.counting = threading.Lock()

    def seconds_to_wait(self, resource):
        """Count a call. Returns None if it is within the quota."""
        with self.counting:
            if time.monotonic() >= self.window_end:
                self.used, self.window_end = {}, time.monotonic() + self.window
            self.used[resource] = self.used.get(resource, 0) + 1
            if self.used[resource] <= self.quotas.get(resource, math.inf):
                return None
            self.refusals += 1
            return int(self.window_end - time.monotonic())

    def push(self, space_id, files, *, private=False, tags=(), kind="space"):
        """Returns the commit."""
        space = self.spaces.setdefault((kind, space_id.lower()), {"id": space_id, "commits": {}})
        commit = hashlib.sha1(repr((len(space["commits"]), files)).encode()).hexdigest()
        space["commits"][commit] = files
        space.update(main=commit, private=private, tags=list(tags))
        return commit

    @property
    def downloads(self):
        return [path for path, _ in self.requests if "/resolve/" in path]


class _Handler(loopback.Handler):
    def do_GET(self):
        hub, url, token = self.server, urlsplit(self.path), self.headers["Authorization"]
        hub.requests.append((url.path, token))
        resource = "api" if url.path.startswith("/api/") else "resolvers"
        if (seconds := hub.seconds_to_wait(resource)) is not None:
            return self.reply(
                429, headers={"RateLimit": f'"{resource}";r=0;t={seconds}', "Retry-After": seconds}
            )
        if url.path.startswith("/api/spaces/by-subdomain/"):
            ids = {re.sub(r"[\W_]", "-", name): name for kind, name in hub.spaces if kind == "space"}
            found = ids.get(url.path.rpartition("/")[2])
            return self.reply(200, json.dumps({"id": found}).encode()) if found else self.reply(404)
        asked = next(filter(None, (re.fullmatch(route, url.path) for route in _ROUTES)), None)
        space = asked and hub.spaces.get((asked["kind"], asked["id"].lower()))
        if not space or (space["private"] and token != f"Bearer {TOKEN}"):
            return self.reply(404 if token else 401, headers={"X-Error-Code": "RepoNotFound"})
        revision = asked["revision"] or "main"
        commit = (
            space["main"]
            if revision == "main"
            else next((c for c in space["commits"] if c.startswith(revision)), "")
        )
        if not commit:
            return self.reply(404, headers={"X-Error-Code": "RevisionNotFound"})
        files = space["commits"][commit]
        if asked["what"] == "resolve":
            if space["id"] in hub.gated:
                return self.reply(403 if token else 401, headers={"X-Error-Code": "GatedRepo"})
            if (path := unquote(asked["path"])) in hub.broken:
                return self.reply(403)
            etag = f'"{hashlib.sha1(files[path]).hexdigest()}"'
            return self.reply(200, files[path], {"X-Repo-Commit": commit, "ETag": etag})
        if asked["what"] == "tree":
            if hub.stalls:
                hub.stalls -= 1
                return self.rfile.read(1)  # until the client gives up
            entries = [{"type": "directory", "path": "folder", "oid": "0"}]
            entries += [
                {"type": "file", "path": path, "size": len(data), "oid": "0", "xetHash": "0"}
                for path, data in files.items()
            ]
            end = int(parse_qs(url.query).get("cursor", [0])[0]) + _PAGE
            more = {"Link": f'<{hub.url}{url.path}?cursor={end}>; rel="next"'} if end < len(entries) else {}
            return self.reply(200, json.dumps(entries[end - _PAGE : end]).encode(), more)
        info = {"id": space["id"], "sha": commit, "private": space["private"], "tags": space["tags"]}
        info |= {"createdAt": "2026-01-01T00:00:00.000Z", "size": 0, "totalFiles": len(files)}
        if hub.after_look_up:
            hub.after_look_up()
        return self.reply(200, json.dumps(info).encode())

    do_HEAD = do_GET


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """The library talks to this, in the test's process and in any that it starts, and has a token."""
    server = Hub()
    for name, value in {
        "HF_ENDPOINT": server.url,
        "HF_TOKEN": TOKEN,
        "HF_HOME": tmp_path / "hf",
        "HF_HUB_DISABLE_TELEMETRY": 1,
    }.items():
        monkeypatch.setenv(name, str(value))
    from huggingface_hub import constants  # which reads the environment once

    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
    )
    with server.running():
        yield server
