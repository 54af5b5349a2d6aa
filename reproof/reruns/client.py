"""What a runner needs of the API. Each request is sent once, and its caller decides whether to wait."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import msgspec

from reproof.cli.client import (
    BUSY_STATUSES,
    TOKEN_PATTERN,
    SiteError,
    describe_refusal,
    open_connection,
    parse_address,
)
from reviews.reruns.joined_files import JoinedFile, join_files, list_files, split_files
from workspaces.files.limits import RefusedError
from workspaces.files.trees import FileTree
from workspaces.reruns.model import Plan, Rerun

_HEARTBEAT_TIMEOUT = httpx2.Timeout(15)


class SiteAwayError(SiteError):
    """The site did not answer, or cannot for now. The same request may succeed later."""


class TokenRefusedError(SiteError):
    """The token is not a runner's, or is revoked."""


class LeaseLostError(SiteError):
    """The rerun was cancelled, or has gone to another runner."""


@dataclass(frozen=True)
class Lease:
    """This runner's hold on one rerun."""

    id: str
    rerun: int
    plan: Plan
    workspace_digest: str
    files: list[JoinedFile]


@dataclass(frozen=True)
class _Work:
    lease: Lease | None


class RunnerClient:
    """A runner's connection to one site."""

    def __init__(self, address: str, token: str, *, uses_proxy: bool = True) -> None:
        url = parse_address(address, advice="--url needs a whole address, such as https://example.org.")
        self.site_url = f"{url.scheme}://{url.netloc.decode()}"
        if not TOKEN_PATTERN.fullmatch(token.strip()):
            raise SiteError(
                "Make a token on the site with `reproof runner-token NAME`, and put it in REPROOF_TOKEN."
            )
        self.http = open_connection(f"{self.site_url}/api/v1/runner/", token.strip(), uses_proxy=uses_proxy)

    def take_lease(self, problem: str) -> Lease | None:
        """Say that this runner is alive, and take the next rerun unless it has a `problem`."""
        with self._answer("POST", "leases/", json={"problem": problem}) as response:
            try:
                return msgspec.json.decode(response.read(), type=_Work).lease
            except msgspec.DecodeError as error:
                raise SiteError(f"{self.site_url} did not answer as this release of Reproof does.") from error

    def fetch_workspace(self, lease: Lease, folder: Path) -> FileTree:
        """Download a rerun's files into a folder, and prove them to be those that the lease names."""
        with self._answer("GET", f"leases/{lease.id}/files/") as response, tempfile.TemporaryFile() as joined:
            joined.writelines(response.iter_bytes())
            joined.seek(0)
            tree = split_files(lease.files, joined, folder)
        if tree.digest != lease.workspace_digest:
            raise RefusedError("The files that the site sent do not have the workspace's digest.")
        return tree

    def send_heartbeat(self, lease: Lease, log: str) -> None:
        path = f"leases/{lease.id}/heartbeat/"
        with self._answer("POST", path, json={"log": log}, timeout=_HEARTBEAT_TIMEOUT) as response:
            response.read()

    def send_report(self, lease: Lease, done: Rerun) -> None:
        with tempfile.TemporaryFile() as joined:
            joined.writelines(join_files(done.produced))
            joined.seek(0)
            listing = msgspec.json.encode(list_files(done.produced)).decode()
            files = {"report": ("rerun.json", msgspec.json.encode(done.report)), "files": ("files", joined)}
            path = f"leases/{lease.id}/report/"
            with self._answer("POST", path, data={"listing": listing}, files=files) as response:
                response.read()

    @contextmanager
    def _answer(self, method: str, path: str, **content: Any) -> Iterator[httpx2.Response]:
        """Yield a successful answer, whose body is yet to be read, or raise the `SiteError` that fits."""
        try:
            with self.http.stream(method, path, **content) as response:
                if not response.is_success:
                    response.read()
                    raise _error_class(response.status_code)(
                        describe_refusal(response, self.site_url, "--url")
                    )
                yield response
        except httpx2.RequestError as error:
            raise SiteAwayError(f"{self.site_url} did not answer ({error}).") from error


def _error_class(status: int) -> type[SiteError]:
    if status in BUSY_STATUSES:
        return SiteAwayError
    return {401: TokenRefusedError, 409: LeaseLostError}.get(status, SiteError)
