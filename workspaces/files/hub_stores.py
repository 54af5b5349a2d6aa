"""Add to a fetched Space what Trackio published beside it: a dataset of traces and a bucket of result files.

A manifest can name any store, so only those of the Space's own owner are read.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from workspaces.files.hub import Space
from workspaces.files.hub_calls import HubCaller, open_url
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import MAX_PARSED_BYTES, safe_join
from workspaces.text.strings import format_count, one_line
from workspaces.text.values import as_object, as_text

if TYPE_CHECKING:
    from huggingface_hub import HfApi

BUCKET_RESULT_FOLDERS = ("logbook-files", "workspace")  # of the bucket, and then of the submission
_TRACES_FOLDER = "traces"
_STORE_ID = re.compile(
    r"(?:https://\S+/(?:datasets|buckets)/)?(?P<id>\w[\w.-]{0,95}/\w[\w.-]{0,95})", re.ASCII
)
_FORBIDDEN_IN_ID = re.compile(r"--|\.\.|\W(?:/|$)|\.git$")
# How a session starts that Trackio rewrote for the Hub's viewer. Its events are read instead.
_REWRITTEN_SESSION = re.compile(rb'\{\s*"type"\s*:\s*"session"')
_SESSION_START_BYTES = 100
_MAX_PATHS_NAMED = 3
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 1000
_CLOSED_STATUSES = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class _StoreKind(NamedTuple):
    noun: str
    holds: str
    manifest_fields: tuple[str, ...]
    folders: tuple[str, ...]  # where its files are put


_DATASET = _StoreKind("dataset", "traces", ("traces_ref", "trace_dataset"), (_TRACES_FOLDER,))
_BUCKET = _StoreKind("bucket", "result files", ("workspace_ref", "workspace_bucket"), BUCKET_RESULT_FOLDERS)


class _StoredFile(NamedTuple):
    size: int
    url: str


class _ClosedStoreError(Exception):
    """A store cannot be read, and trying again would not help. The message says why."""


@dataclass
class Unfetched:
    """What a logbook names and its import lacks."""

    reasons: list[str] = field(default_factory=list)  # in sentences
    folders: list[str] = field(default_factory=list)  # those that a closed store would have filled


def add_published_stores(space: Space, folder: Path, limits: Limits, caller: HubCaller) -> Unfetched:
    """Download into a Space's folder the stores that its manifest names, as far as access and limits allow.

    A failure that may pass raises `RefusedError`, so that it makes no revision with files missing.
    """
    manifest = _read_manifest(folder / "logbook.json")
    fetcher = _StoreFetcher(space, folder, limits, caller)
    for kind in (_DATASET, _BUCKET):
        name = _name_in_manifest(manifest, kind)
        if not name:
            continue
        try:
            fetcher.fetch(kind, name)
        except _ClosedStoreError as reason:
            store = f"the {kind.noun} {one_line(name, 200)}"
            fetcher.unfetched.reasons.append(f"The {kind.holds} in {store} were not fetched: {reason}")
            fetcher.unfetched.folders += kind.folders
    return fetcher.unfetched


def _read_manifest(file: Path) -> dict[str, Any]:
    """Return a manifest's fields. If it has none, the logbook's reader says what is wrong."""
    if not file.is_file() or file.stat().st_size > MAX_PARSED_BYTES:
        return {}
    try:
        return as_object(json.loads(file.read_bytes()))
    except (ValueError, RecursionError):
        return {}


def _name_in_manifest(manifest: dict[str, Any], kind: _StoreKind) -> str:
    for manifest_field in kind.manifest_fields:
        if name := name_of_store(manifest.get(manifest_field)):
            return name
    return ""


def name_of_store(reference: object) -> str:
    """Return the id or address in a manifest's reference to a store, which is an object or just that text."""
    fields = as_object(reference)
    return as_text(fields.get("repo_id")) or as_text(fields.get("repo_url")) or as_text(reference)


class _StoreFetcher:
    """Fills what room a Space leaves under the limits. It never replaces one of the Space's own files."""

    def __init__(self, space: Space, folder: Path, limits: Limits, caller: HubCaller) -> None:
        self.space = space
        self.folder = folder
        self.limits = limits
        self.caller = caller
        self.unfetched = Unfetched()

    def fetch(self, kind: _StoreKind, name: str) -> None:
        """Download one store, or raise `_ClosedStoreError`."""
        match = _STORE_ID.fullmatch(name)
        if not match or _FORBIDDEN_IN_ID.search(match["id"]):
            raise _ClosedStoreError("that is not an id on the Hub.")
        store_id = match["id"]
        self._require_same_owner(store_id)
        self.caller.progress(f"Listing the {kind.holds}", 0, 0)
        files = self.caller.call(lambda client: self._list_if_open(client, kind, store_id))
        if kind is _DATASET:
            self._download_traces(files)
            return
        results = {
            path: file for path, file in files.items() if path.partition("/")[0] in BUCKET_RESULT_FOLDERS
        }
        self._download(kind, results)
        self._note_left_out(kind, sorted(files.keys() - results.keys()), "outside the folders of results")

    def _require_same_owner(self, store_id: str) -> None:
        if store_id.partition("/")[0].casefold() != self.space.id.partition("/")[0].casefold():
            raise _ClosedStoreError("it does not belong to the Space's owner.")

    def _list_if_open(self, client: "HfApi", kind: _StoreKind, store_id: str) -> dict[str, _StoredFile]:
        from huggingface_hub import errors  # noqa: PLC0415 - slow to load

        try:
            return (
                self._list_dataset(client, store_id)
                if kind is _DATASET
                else self._list_bucket(client, store_id)
            )
        except errors.HfHubHTTPError as error:
            if error.response.status_code not in _CLOSED_STATUSES:
                raise
            why = "A submitter's fetch has no token" if self.caller.anonymous else "HF_TOKEN does not open it"
            raise _ClosedStoreError(f"it is private, gated or gone. {why}.") from error

    def _list_dataset(self, client: "HfApi", store_id: str) -> dict[str, _StoredFile]:
        from huggingface_hub import RepoFile  # noqa: PLC0415 - slow to load

        info = client.dataset_info(store_id)
        self._require_same_owner(info.id)  # the Hub follows a store that was given to someone else
        if info.gated:
            client.auth_check(info.id, repo_type="dataset")  # anyone may list it
        entries = client.list_repo_tree(info.id, recursive=True, revision=info.sha, repo_type="dataset")
        start = f"{client.endpoint}/datasets/{info.id}/resolve/{info.sha}"
        return {
            entry.path: _StoredFile(entry.size, f"{start}/{quote(entry.path)}")
            for entry in self._within_limit(entries)
            if isinstance(entry, RepoFile)
        }

    def _list_bucket(self, client: "HfApi", store_id: str) -> dict[str, _StoredFile]:
        bucket_id = client.bucket_info(store_id).id
        self._require_same_owner(bucket_id)
        start = f"{client.endpoint}/buckets/{bucket_id}/resolve"
        return {
            entry.path: _StoredFile(entry.size, f"{start}/{quote(entry.path, safe='')}")
            for entry in self._within_limit(client.list_bucket_tree(bucket_id, recursive=True))
            if entry.type == "file"
        }

    def _within_limit(self, entries: Iterable[Any]) -> list[Any]:
        listed = list(islice(entries, self.limits.files + 1))
        if len(listed) > self.limits.files:
            raise _ClosedStoreError(f"it has more files than the limit of {self.limits.files:,}.")
        return listed

    def _download_traces(self, files: dict[str, _StoredFile]) -> None:
        """Download one record of each session: the agent's own if it is there, else Trackio's events."""
        sessions = {
            f"{_TRACES_FOLDER}/{path}": file
            for path, file in files.items()
            if path.endswith(".jsonl") and "/" not in path
        }
        events = {
            path.removeprefix("trackio/"): file
            for path, file in files.items()
            if path.startswith(f"trackio/{_TRACES_FOLDER}/")
        }
        with_events = {_session_of(path) for path in events}
        embedded = {f"{_TRACES_FOLDER}/{own.name}" for own in (self.folder / _TRACES_FOLDER).glob("*")}
        not_embedded = {path: file for path, file in sessions.items() if _session_of(path) not in embedded}
        recorded = set()
        for path in self._download(_DATASET, not_embedded):
            if _session_of(path) in with_events and _is_rewritten(self.folder / path):
                (self.folder / path).unlink()
            else:
                recorded.add(_session_of(path))
        self._download(
            _DATASET, {path: file for path, file in events.items() if _session_of(path) not in recorded}
        )

    def _download(self, kind: _StoreKind, files: dict[str, _StoredFile]) -> list[str]:
        """Download those files that fit, the smallest first, and return their paths."""
        present = [file for file in self.folder.rglob("*") if file.is_file()]
        files_left = self.limits.files - len(present)
        bytes_left = min(self.limits.upload_bytes, self.limits.unpacked_bytes)
        bytes_left -= sum(file.stat().st_size for file in present)
        chosen: list[str] = []
        unusable = []
        too_large = []
        for path in sorted(files, key=lambda path: (files[path].size, path)):
            if not self._is_usable(path, files):
                unusable.append(path)
            elif (self.folder / path).is_file():
                continue
            elif files[path].size > bytes_left or len(chosen) >= files_left:
                too_large.append(path)
            else:
                chosen.append(path)
                bytes_left -= files[path].size
        self._note_left_out(kind, unusable, "with a path that cannot be used")
        self._note_left_out(kind, too_large, "past the limits on an upload")
        step = f"Downloading the {kind.holds}"
        self.caller.download_all(
            step, chosen, lambda client, path: _save(client, files[path], self.folder / path)
        )
        return chosen

    def _is_usable(self, path: str, others: dict[str, _StoredFile]) -> bool:
        """Say whether a path stays in the folder and can be a file's. In a bucket, a file may hold others."""
        longest_name = max(len(name.encode()) for name in path.split("/"))
        if (
            safe_join("", path) != path
            or longest_name > _MAX_NAME_BYTES
            or len(path.encode()) > _MAX_PATH_BYTES
        ):
            return False
        is_under_a_file = any(
            str(above) in others or (self.folder / above).is_file() for above in PurePosixPath(path).parents
        )
        return path.isprintable() and not is_under_a_file and not (self.folder / path).is_dir()

    def _note_left_out(self, kind: _StoreKind, paths: list[str], why: str) -> None:
        if paths:
            named = ", ".join(one_line(path, 80) for path in paths[:_MAX_PATHS_NAMED])
            more = ", …" if len(paths) > _MAX_PATHS_NAMED else ""
            count = format_count(len(paths), "file")
            self.unfetched.reasons.append(f"Not fetched from the {kind.noun}: {count} {why} ({named}{more}).")


def _session_of(path: str) -> str:
    """Return "traces/ID" for a session's file, or for a file in its folder."""
    return "/".join(path.split("/")[:2]).removesuffix(".jsonl")


def _is_rewritten(session: Path) -> bool:
    with session.open("rb") as file:
        return bool(_REWRITTEN_SESSION.match(file.read(_SESSION_START_BYTES)))


def _save(client: "HfApi", stored: _StoredFile, destination: Path) -> None:
    """Download a file by its address, and no more of it than was listed: a bucket may change at any time."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with open_url(client, stored.url) as response, destination.open("wb") as file:
        for chunk in response.iter_bytes():
            if file.tell() + len(chunk) > stored.size:
                raise RefusedError(
                    f"“{one_line(destination.name, 80)}” changed while it was fetched. Try again."
                )
            file.write(chunk)
