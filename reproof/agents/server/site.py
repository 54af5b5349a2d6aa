"""The site as the tools reach it. Every failure becomes a tool error that says what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
from mcp.server.mcpserver.exceptions import ToolError

from reproof.agents.server.replies import fenced, reply
from reproof.cli.client import BUSY_STATUSES, SiteClient, SiteError, SiteRefusedError

Json = dict[str, Any]

_MAX_CHALLENGES = 500
_NO_ADDRESS = "This server has no site. Ask the user to start it as `reproof mcp --url ADDRESS`."
_NO_TOKEN = (
    "This server has no token. Ask the user to make an agent's token at {site}/account/tokens/, "
    "and to put it in REPROOF_TOKEN in this server's settings."
)


class ApiPage(NamedTuple):
    """Some rows of a list, and the cursor of those that follow."""

    rows: list[Json]
    cursor: str | None


class AgentSite:
    """One site's API, as one token may use it.

    A request is sent once, because a model that is told why it failed can do more than wait.
    """

    def __init__(self, address: str, token: str) -> None:
        self._address = address
        self._token = token
        self._revision_ids: dict[int, int] = {}  # by case, which never moves to another revision

    @cached_property
    def client(self) -> SiteClient:
        if not self._address:
            raise ToolError(_NO_ADDRESS)
        try:
            return SiteClient(self._address, self._token, option="--url", max_attempts=1)
        except SiteError as error:
            raise ToolError(
                _NO_TOKEN.format(site=self._address.split("/challenges/")[0].rstrip("/"))
            ) from error

    @contextmanager
    def explaining_failures(self, missing: str = "", refused: str = "") -> Iterator[None]:
        """Turn the site's failures into tool errors. `missing` and `refused` advise on a 404 and a 422."""
        try:
            yield
        except SiteRefusedError as error:
            raise ToolError(self._explain_refusal(error, missing, refused)) from error
        except SiteError as error:
            advice = "It may be down. Try once more in a minute, and then tell the user."
            raise ToolError(f"{error} {advice}") from error

    def get(self, path: str, /, *, missing: str = "", refused: str = "", **query: object) -> Json:
        """Send a GET with the parameters that are neither None nor empty, and return its answer."""
        given = {name: value for name, value in query.items() if value not in (None, "")}
        with self.explaining_failures(missing, refused):
            return self.client.send("GET", path, params=given)

    def get_page(self, path: str, /, *, missing: str = "", **query: Any) -> ApiPage:
        return page_in(self.get(path, missing=missing, **query))

    def post(self, path: str, body: Json, *, missing: str = "", refused: str = "") -> Json:
        with self.explaining_failures(missing, refused):
            return self.client.send("POST", path, json=body)

    def challenge_path(self, slug: str, *, roles: tuple[str, ...]) -> str:
        """Return the API's path for a challenge: the one named, here or in `--url`, or the only one."""
        slug = slug.strip() or self.client.named_slug
        if not slug:
            challenges = self.get_page("challenges/", limit=_MAX_CHALLENGES).rows
            slugs = [challenge["slug"] for challenge in challenges if challenge["role"] in roles]
            if not slugs:
                raise ToolError(
                    f"The token's owner is no {' or '.join(roles)} of any challenge. Tell the user."
                )
            if len(slugs) > 1:
                raise ToolError(f"Say which challenge, with the argument `challenge`: {', '.join(slugs)}.")
            (slug,) = slugs
        return f"challenges/{quote(slug, safe='').replace('.', '%2E')}/"

    def remember_case(self, case: Json) -> None:
        self._revision_ids[case["id"]] = case["revision"]

    def revision_path(self, case_id: int) -> str:
        """Return the API's path for the revision that a case belongs to."""
        if case_id not in self._revision_ids:
            self.remember_case(self.get(f"cases/{case_id}/", missing=no_such_case(case_id)))
        return f"revisions/{self._revision_ids[case_id]}/"

    def _explain_refusal(self, error: SiteRefusedError, missing: str, refused: str) -> str:
        if error.status == httpx2.codes.UNAUTHORIZED:
            tokens_page = f"{self.client.site_url}/account/tokens/"
            return (
                f"{error} Ask the user to put a new one from {tokens_page} in REPROOF_TOKEN, and restart me."
            )
        if error.status == httpx2.codes.FORBIDDEN:
            return f"{error} Trying again will not help. Tell the user if you need it."
        if error.status == httpx2.codes.NOT_FOUND and missing:
            return missing
        if error.status in BUSY_STATUSES:
            seconds = error.retry_after if error.retry_after.isdecimal() else "60"
            return f"{error} Wait {seconds} seconds, and call again."
        if error.status in (httpx2.codes.BAD_REQUEST, httpx2.codes.UNPROCESSABLE_CONTENT):
            # The site's reason may quote a submission.
            return reply(
                "The site refused this:", fenced([str(error)]), refused or "Mend it, and call again."
            )
        return f"{error} Tell the user if this happens again."


def page_in(answer: Json) -> ApiPage:
    """Read one of the API's lists."""
    cursor = httpx2.URL(answer["next"]).params.get("cursor") if answer["next"] else None
    return ApiPage(answer["results"], cursor)


def no_such_case(case_id: int) -> str:
    return f"There is no case {case_id} that this token may see. `list_cases` gives their ids."


NO_SUCH_CHALLENGE = "The token's owner is in no such challenge. Leave `challenge` out to be told of theirs."
