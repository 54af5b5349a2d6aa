"""Call the Hugging Face Hub through its rate limits, and put its errors into words."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING, TypeVar

from workspaces import outages
from workspaces.files.limits import RefusedError
from workspaces.progress import Progress
from workspaces.text.strings import one_line

if TYPE_CHECKING:
    from httpx2 import Request, Response
    from huggingface_hub import HfApi

TIMEOUT_SECONDS = 30
WAITING = "Waiting for the Hub's rate limit to pass"
_USUAL_WAIT_SECONDS = 60  # if the Hub does not say
_MAX_WAIT_SECONDS = 3600
_MAX_DOWNLOADS_AT_ONCE = 8

Answer = TypeVar("Answer")


class HubBusyError(Exception):
    """The Hub takes no more calls for so many seconds."""

    def __init__(self, seconds: int) -> None:
        super().__init__(WAITING)
        self.seconds = seconds


@dataclass(frozen=True)
class HubCaller:
    """Makes the calls of one import."""

    anonymous: bool  # no token is sent, so only what anyone may read is found
    progress: Progress
    waits: bool = True  # at a rate limit; otherwise it raises `HubBusyError`

    def client(self) -> "HfApi":
        """Return the library's client, set up to time out and to leave all waiting to this class."""
        from huggingface_hub import HfApi, get_session  # noqa: PLC0415 - slow to load

        hooks = get_session().event_hooks  # the library makes a new session after a connection fails
        if _set_missing_timeout not in hooks["request"]:
            hooks["request"].append(_set_missing_timeout)
            hooks["response"].append(_raise_if_rate_limited)
        # To the library, False means no token and None means the one in the environment.
        return HfApi(token=False if self.anonymous else None)

    def call(self, ask: Callable[["HfApi"], Answer]) -> Answer:
        """Return what `ask` gets from the Hub, asking again after each rate limit."""
        while True:
            try:
                with self._refusing_hub_errors():
                    return ask(self.client())
            except HubBusyError as busy:
                if not self.waits:
                    raise
                self._wait(busy.seconds)

    def download_all(self, step: str, paths: Sequence[str], fetch: Callable[["HfApi", str], object]) -> None:
        """Call `fetch` for each path, several at a time. After a rate limit, it goes on with the rest."""
        fetched: set[str] = set()

        def fetch_one(path: str) -> None:
            with self._refusing_hub_errors(path):
                fetch(self.client(), path)
            fetched.add(path)

        def fetch_rest(_: "HfApi") -> None:
            pool = ThreadPoolExecutor(_MAX_DOWNLOADS_AT_ONCE)
            try:
                for _done in pool.map(fetch_one, [path for path in paths if path not in fetched]):
                    self.progress(step, len(fetched), len(paths))
            finally:
                pool.shutdown(cancel_futures=True)

        self.call(fetch_rest)

    def _wait(self, seconds: int) -> None:
        """Count the seconds as progress, which is also where a job finds that it is cancelled."""
        for waited in range(seconds):
            self.progress(WAITING, waited, seconds)
            time.sleep(1)

    @contextmanager
    def _refusing_hub_errors(self, path: str = "") -> Iterator[None]:
        """Turn the library's errors into refusals. `path` is the file being fetched, if any.

        The library's own messages are for programmers, and name the endpoint. An outage of this site, such as
        a full disk, is let through.
        """
        from httpx2 import HTTPError  # noqa: PLC0415 - slow to load
        from huggingface_hub import errors  # noqa: PLC0415 - slow to load

        where = f" It stopped at “{one_line(path, 120)}”." if path else ""
        advice = (
            "Make it public, or upload its files." if self.anonymous else "HF_TOKEN can give the site access."
        )
        try:
            yield
        except errors.RevisionNotFoundError as error:
            raise RefusedError("The Space has no such branch, tag or commit.") from error
        except errors.DisabledRepoError as error:
            raise RefusedError("The Hub has disabled this Space.") from error
        except errors.GatedRepoError as error:
            raise RefusedError(f"The Space is gated: its owner must grant access. {advice}") from error
        except errors.RepositoryNotFoundError as error:
            raise RefusedError(f"There is no such Space, or it is private. {advice}") from error
        except errors.HfHubHTTPError as error:
            status = error.response.status_code
            raise RefusedError(f"The Hub answered with error {status}.{where} Try again.") from error
        except errors.HFValidationError as error:
            raise RefusedError("That is not a Space's id.") from error
        except errors.XetDownloadError as error:
            raise RefusedError(
                f"The Hub's Xet storage did not deliver a file.{where} Try again. "
                "If the site cannot reach that storage, its operator can set HF_HUB_DISABLE_XET=1."
            ) from error
        except (HTTPError, OSError) as error:
            if outages.describe_outage(error):
                raise
            raise RefusedError(
                f"The Hub could not be reached, or its answer was cut short.{where} Try again."
            ) from error


@contextmanager
def open_url(client: "HfApi", url: str) -> Iterator["Response"]:
    """Stream an address for which the library has no call. A redirect to another host drops the token."""
    from huggingface_hub import get_session, hf_raise_for_status  # noqa: PLC0415 - slow to load
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined] # noqa: PLC0415

    with get_session().stream("GET", url, headers=build_hf_headers(token=client.token)) as response:
        hf_raise_for_status(response)
        yield response


def _set_missing_timeout(request: "Request") -> None:
    """Give a timeout to a request that has none.

    The library would wait for a listing for ever, and other jobs would wait behind it.
    """
    timeouts = request.extensions["timeout"]
    if timeouts["read"] is None:
        request.extensions["timeout"] = dict.fromkeys(timeouts, TIMEOUT_SECONDS)


def _raise_if_rate_limited(response: "Response") -> None:
    """Raise `HubBusyError` for a 429, at which the library would give up, or sleep where nobody sees it."""
    from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined] # noqa: PLC0415

    if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
        return
    limit = parse_ratelimit_headers(response.headers)
    retry_after = response.headers.get("Retry-After", "")
    stated = [limit.reset_in_seconds] if limit and not limit.remaining else []
    if retry_after.isdecimal():
        stated.append(int(retry_after))
    seconds = max(stated, default=_USUAL_WAIT_SECONDS) + 1  # the Hub's count is rounded
    raise HubBusyError(min(seconds, _MAX_WAIT_SECONDS))
