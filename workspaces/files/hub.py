"""Fetch a Hugging Face Space at one commit. The library's own variables give the endpoint and the token."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from workspaces.files import hub_calls
from workspaces.files.hub_calls import HubCaller
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.scratch import scratch_folder
from workspaces.files.trees import safe_join
from workspaces.text import paper_ids
from workspaces.text.strings import byte_size, one_line

if TYPE_CHECKING:
    from huggingface_hub import HfApi

_NAME = r"\w(?:[\w.-]{0,94}\w)?"
_REFERENCE = re.compile(
    r"(?:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/spaces/|hf://spaces/|spaces/)?"  # an address's start
    rf"(?P<space_id>{_NAME}/{_NAME})"
    r"(?:@(?P<revision>\w[\w./-]{0,199})"  # "@main"
    r"|/(?:tree|blob|commits?|resolve|raw|blame)/"  # "/tree/main/pages"
    r"(?P<revision_in_address>\w[\w.%-]{0,199})(?:/\S*)?"
    r"|/(?:discussions|community|settings|tree|commits)(?:/[\w/-]*)?"  # one of its tabs
    r"|/)?"
    r"(?:[?#]\S*)?",  # a query or a fragment
    re.ASCII | re.IGNORECASE,
)
# Where a Space itself is served. Only the Hub knows which of the hyphens ends the owner's name.
_HOST_SUFFIX = ".hf.space"
_SERVED_AT = re.compile(
    r"(?:https?://)?(?P<subdomain>[a-z\d][a-z\d-]{0,62})(?:\.static)?\.hf\.space(?:[/?#]\S*)?",
    re.ASCII | re.IGNORECASE,
)
_FORBIDDEN_IN_ID = re.compile(r"--|\.\.")
# The heading of a column that was pasted with its ids: "Spaces", "space_id", "URL".
_COLUMN_HEADING = re.compile(r"\W*(space[s_ ]?)?(id|url)?s?\W*", re.IGNORECASE)
_LIBRARY_CACHE_FOLDER = ".cache/huggingface"  # the library writes its own notes there, among the downloads
_MAX_PROBLEMS_NAMED = 5


@dataclass(frozen=True)
class SpaceReference:
    """A Space as a person named it, which need not exist."""

    space_id: str  # or its host, such as "owner-name.hf.space"
    revision: str = ""  # a branch, tag or commit; none for the main branch

    def __str__(self) -> str:
        return f"{self.space_id}@{self.revision}" if self.revision else self.space_id


@dataclass(frozen=True)
class Space:
    """A Space at one commit, as the Hub knows it, whatever its files claim."""

    id: str
    commit: str
    paper_ids: tuple[str, ...]


def parse_space_references(text: str) -> list[SpaceReference]:
    """Return the Spaces in a pasted list of ids or addresses, each once.

    Comment lines, and a heading above the first Space, are skipped. Any other word that names no Space
    raises `RefusedError`.
    """
    references: dict[tuple[str, str], SpaceReference] = {}
    problems = []
    lines = text.removeprefix("\ufeff").splitlines()
    for line_number, line in enumerate(lines, 1):
        is_comment = line.lstrip().startswith("#")
        is_heading = not references and _COLUMN_HEADING.fullmatch(line)
        if is_comment or is_heading:
            continue
        for word in _listed_words(line):
            if reference := _parse_reference(word):
                references.setdefault((reference.space_id.casefold(), reference.revision), reference)
            else:
                problems.append(f"line {line_number}: “{one_line(word, 80)}”")
    if problems:
        raise RefusedError(f"Not a Space's id (owner/name) or address: {_name_first_problems(problems)}.")
    return list(references.values())


def _listed_words(line: str) -> list[str]:
    """Split a line at white space, commas and semicolons, dropping quotation marks, brackets and bullets."""
    words = [word.strip("\"'`<>[]") for word in re.split(r"[\s,;]+", line)]
    return [word for word in words if word.strip("-*")]


def _parse_reference(word: str) -> SpaceReference | None:
    if served_at := _SERVED_AT.fullmatch(word):
        return SpaceReference(served_at["subdomain"].lower() + _HOST_SUFFIX)
    match = _REFERENCE.fullmatch(word)
    if not match or _FORBIDDEN_IN_ID.search(match["space_id"]):
        return None
    revision = match["revision"] or unquote(match["revision_in_address"] or "")
    return SpaceReference(match["space_id"].removesuffix(".git"), revision)


def _name_first_problems(problems: list[str]) -> str:
    named = ", ".join(problems[:_MAX_PROBLEMS_NAMED])
    more = len(problems) - _MAX_PROBLEMS_NAMED
    return f"{named} and {more:,} more" if more > 0 else named


def look_up_space(reference: SpaceReference, caller: HubCaller) -> Space:
    """Ask the Hub for a Space's commit and its paper."""
    space_id = reference.space_id
    if "/" not in space_id:
        space_id = caller.call(lambda client: _space_served_at(client, reference.space_id))
    revision = reference.revision or None
    info = caller.call(
        lambda client: client.space_info(space_id, revision=revision, timeout=hub_calls.TIMEOUT_SECONDS)
    )
    if not info.sha:
        raise RefusedError("The Space has no commit yet.")
    paper_tags = [tag for tag in info.tags or () if tag.casefold().startswith("paper-")]
    return Space(info.id, info.sha, paper_ids.unique_paper_ids(paper_tags[:1]))


def _space_served_at(client: "HfApi", host: str) -> str:
    """Return the id of the Space at a host. The library has no call for this route, which Gradio uses."""
    from huggingface_hub.errors import HfHubHTTPError  # noqa: PLC0415 - slow to load

    url = f"{client.endpoint}/api/spaces/by-subdomain/{host.removesuffix(_HOST_SUFFIX)}"
    try:
        with hub_calls.open_url(client, url) as response:
            return str(json.loads(response.read())["id"])
    except HfHubHTTPError as error:
        if not error.response.is_client_error:
            raise
        raise RefusedError(
            "The Hub names no Space for that address. Give the Space's id (owner/name)."
        ) from error


@contextmanager
def downloaded_space(space: Space, limits: Limits, caller: HubCaller) -> Iterator[Path]:
    """Download a Space into a folder that lasts until the block ends.

    The limits are checked before any file is fetched.
    """
    from huggingface_hub.utils.tqdm import disable_progress_bars  # noqa: PLC0415 - slow to load

    disable_progress_bars("huggingface_hub")
    with scratch_folder() as scratch:
        folder = Path(scratch, "files")

        def fetch(client: "HfApi", path: str) -> None:
            # A cache of its own, so that nothing outlasts a purge or comes from another person's import.
            client.hf_hub_download(
                space.id, path, repo_type="space", revision=space.commit, local_dir=folder, cache_dir=scratch
            )

        caller.progress("Listing the Space's files", 0, 0)
        paths = caller.call(lambda client: _list_files(client, space, limits))
        caller.download_all("Downloading", paths, fetch)
        shutil.rmtree(folder / _LIBRARY_CACHE_FOLDER, ignore_errors=True)
        yield folder


def _list_files(client: "HfApi", space: Space, limits: Limits) -> list[str]:
    """Return the paths of a Space's files, refusing it as soon as they pass a limit."""
    from huggingface_hub import RepoFile  # noqa: PLC0415 - slow to load

    total_size = 0
    paths: list[str] = []
    for entry in client.list_repo_tree(space.id, recursive=True, revision=space.commit, repo_type="space"):
        if not isinstance(entry, RepoFile) or entry.path.startswith(f"{_LIBRARY_CACHE_FOLDER}/"):
            continue
        if safe_join("", entry.path) != entry.path:
            raise RefusedError(f"The path “{one_line(entry.path, 80)}” cannot be used. Rename it.")
        paths.append(entry.path)
        total_size += entry.size
        limits.check_contents(len(paths), total_size)
        if total_size > limits.upload_bytes:
            raise RefusedError(
                f"The Space's files add up to more than the limit of {byte_size(limits.upload_bytes)}."
            )
    if not paths:
        raise RefusedError("The Space has no files.")
    return paths
