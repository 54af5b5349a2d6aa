"""A person's connection to the API. A request is sent again while the site is busy or away."""

import re
import secrets
import time
from pathlib import Path
from typing import Any, Self, TypedDict, cast
from urllib.parse import quote

import httpx2

from reproof.cli.terminal import warn

MAX_ATTEMPTS = 5
_MAX_PAUSE_SECONDS = 60
BUSY_STATUSES = (429, 502, 503, 504)
_TIMEOUT = httpx2.Timeout(300, connect=10)
TOKEN_PATTERN = re.compile(r"[!-~]+")  # visible ASCII, as a header needs
_SLUG_IN_PATH = re.compile(r"/challenges/([^/]+)")


class ApiWorkspace(TypedDict):
    """What came of one workspace of an upload, as the API gives it. Only the keys that are read here."""

    name: str
    outcome: str
    message: str
    revision_number: int | None
    url: str


class ApiJob(TypedDict):
    """An import job, as the API gives it. Only the keys that are read here."""

    id: int
    url: str
    state: str
    step: str
    done: int
    total: int
    error: str
    workspaces: list[ApiWorkspace]
    notes: list[str]


class SiteError(Exception):
    """The site cannot be reached, or refused a request. The message is for the person at the terminal."""


class SiteRefusedError(SiteError):
    """The site answered, and not with what was asked for."""

    def __init__(self, message: str, response: httpx2.Response) -> None:
        super().__init__(message)
        self.status = response.status_code
        self.retry_after = response.headers.get("Retry-After", "")


def open_connection(base_url: str, token: str, *, uses_proxy: bool = True) -> httpx2.Client:
    """Return a client that follows no redirect, so the token goes to this address and nowhere else."""
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=base_url, headers=headers, timeout=_TIMEOUT, trust_env=uses_proxy)


class SiteClient:
    """A connection to one site's API."""

    def __init__(
        self, address: str, token: str, *, option: str = "--to", max_attempts: int = MAX_ATTEMPTS
    ) -> None:
        """Connect to `address`, which was given with the command's `option`."""
        self.option = option
        self.max_attempts = max_attempts
        advice = f"{option} needs a whole address, such as https://example.org/challenges/spring/."
        url = parse_address(address, advice=advice)
        self.site_url = f"{url.scheme}://{url.netloc.decode()}"
        token = token.strip()
        if not TOKEN_PATTERN.fullmatch(token):
            raise SiteError(f"Make a token at {self.site_url}/account/tokens/ and put it in REPROOF_TOKEN.")
        slug_match = _SLUG_IN_PATH.search(url.path)
        self.named_slug = slug_match[1] if slug_match else ""
        self.http = open_connection(f"{self.site_url}/api/v1/", token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.http.close()

    def choose_challenge(self) -> str:
        """Return the slug of the challenge to upload to: the one in the address, or the only one possible."""
        # This is the first request, and a site that does not answer it is most likely mistyped.
        challenges = self.send("GET", "challenges/?limit=500", retry_unanswered=False)["results"]
        urls_by_slug: dict[str, str] = {
            challenge["slug"]: challenge["url"] for challenge in challenges if challenge["role"] != "reviewer"
        }
        if self.named_slug in urls_by_slug:
            return self.named_slug
        if self.named_slug:
            problem = f"You are not a submitter or organizer of “{self.named_slug}”."
        elif len(urls_by_slug) == 1:
            return next(iter(urls_by_slug))
        else:
            problem = "Name the challenge."
        if not urls_by_slug:
            raise SiteError(f"{problem} Ask for an invitation.")
        raise SiteError(f"{problem} Give --to one of: {' '.join(urls_by_slug.values())}")

    def fetch_max_upload_bytes(self) -> int:
        return cast(int, self.send("GET", "me/")["max_upload_bytes"])

    def fetch_job(self, job_id: int) -> ApiJob:
        return cast(ApiJob, self.send("GET", f"jobs/{job_id}/"))

    def upload(self, slug: str, archive: Path, **options: str | int) -> ApiJob:
        """Upload an archive and return its import job. However often it has to be sent, it starts one."""
        with archive.open("rb") as file:
            job = self.send(
                "POST",
                f"challenges/{quote(slug)}/uploads/",
                data=options,
                files={"archive": (archive.name, file)},
                headers={"Idempotency-Key": secrets.token_hex(16)},
            )
        return cast(ApiJob, job)

    def pause(self, seconds: float) -> None:
        """Wait before the next request."""
        time.sleep(seconds)

    def send(
        self, method: str, path: str, *, retry_unanswered: bool = True, **content: Any
    ) -> dict[str, Any]:
        """Send a request until it is answered or the attempts are used up, and return the answer's JSON."""
        attempt = 0
        while True:
            attempt += 1
            is_last_attempt = attempt >= self.max_attempts
            try:
                response = self.http.request(method, path, **content)
            except httpx2.TransportError as error:
                problem = f"{self.site_url} did not answer ({error})."
                if is_last_attempt or not retry_unanswered:
                    raise SiteError(problem) from error
                self._back_off(problem, attempt)
                continue
            if is_last_attempt or response.status_code not in BUSY_STATUSES:
                return self._read_json(response)
            retry_after = response.headers.get("Retry-After", "")
            self._back_off(describe_refusal(response, self.site_url, self.option), attempt, retry_after)

    def _back_off(self, problem: str, attempt: int, retry_after: str = "") -> None:
        """Wait as long as the site asked, or else twice as long with each attempt."""
        wanted_seconds = int(retry_after) if retry_after.isdecimal() else 2**attempt
        seconds = min(wanted_seconds, _MAX_PAUSE_SECONDS)
        warn(f"{problem} Trying again in {seconds} seconds.")
        self.pause(seconds)

    def _read_json(self, response: httpx2.Response) -> dict[str, Any]:
        if response.is_success and response.headers.get("Content-Type") == "application/json":
            return dict(response.json())
        raise SiteRefusedError(describe_refusal(response, self.site_url, self.option), response)


def describe_refusal(response: httpx2.Response, site_url: str, option: str = "--to") -> str:
    """Say why an answer is of no use. `option` is the one that gave the site's address."""
    if response.has_redirect_location:
        location = response.headers["Location"]
        return f"{site_url} redirects to {location}. Give {option} the site's own address."
    try:
        return str(response.json()["error"]["message"])
    except (ValueError, KeyError, TypeError):
        status = f"{response.status_code} {response.reason_phrase}"
        return f"{site_url} answered {status}, and not as Reproof."


def parse_address(address: str, *, advice: str) -> httpx2.URL:
    """Return a site's address. One without a scheme or a host is refused with `advice`."""
    try:
        url = httpx2.URL(address.strip())
    except httpx2.InvalidURL as error:
        raise SiteError(f"“{address}” is not an address: {error}.") from error
    if url.scheme not in ("http", "https") or not url.host:
        raise SiteError(advice)
    return url
