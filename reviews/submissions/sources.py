"""Get the files of an import onto this machine: from a path, a kept upload, a Space or a git repository."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from django.conf import settings

from reviews.jobs import kept_uploads
from reviews.jobs.kinds import kind_of
from reviews.models import Job
from reviews.submissions import quotas, spaces
from reviews.submissions.import_records import GitProvenance, ImportPayload
from workspaces.files.archives import Upload
from workspaces.files.git_addresses import GitAddress
from workspaces.files.limits import Limits
from workspaces.files.trees import is_within, relative_to_folder
from workspaces.progress import Progress
from workspaces.readers.uploads import open_upload
from workspaces.text.strings import format_count

_MAX_PATHS_KEPT = 20
_MAX_PATHS_IN_A_NOTE = 5


@dataclass(frozen=True)
class OpenSource:
    """The files of an import, and what a repository has that was not fetched, by paths from its top."""

    upload: Upload
    submodules: list[str] = field(default_factory=list)
    lfs_pointers: list[str] = field(default_factory=list)
    unfetched: list[str] = field(default_factory=list)  # sentences on what a Space names and lacks

    @property
    def notes(self) -> list[str]:
        """A sentence each on what was not fetched."""
        notes = []
        if self.submodules:
            notes.append(f"Not fetched: {_count_and_name(self.submodules, 'submodule')}.")
        if self.lfs_pointers:
            files = _count_and_name(self.lfs_pointers, "Git LFS file")
            notes.append(f"Not fetched: {files}. A pointer stands in place of each.")
        return notes

    def provenance_of(self, folders: Sequence[str], address: GitAddress, commit: str) -> GitProvenance:
        """Return where the files in these folders of a repository came from, and what they lack."""
        submodules = _paths_within(self.submodules, folders)
        lfs_pointers = _paths_within(self.lfs_pointers, folders)
        return GitProvenance(
            url=address.url,
            ref=address.ref,
            commit=commit,
            folders=[] if "" in folders else list(folders),
            submodule_count=len(submodules),
            submodules=submodules[:_MAX_PATHS_KEPT],
            lfs_pointer_count=len(lfs_pointers),
            lfs_pointers=lfs_pointers[:_MAX_PATHS_KEPT],
        )


@contextmanager
def open_source(job: Job, payload: ImportPayload, progress: Progress) -> Iterator[OpenSource]:
    """Yield what is to be imported, which can be read until the block ends.

    The commit of a Space or a repository is noted in the payload before any file is fetched, so that a job
    which is taken up again reads the same files.
    """
    limits = Limits.from_environment()
    if payload.git:
        with _fetched_repository(job, payload, payload.git, limits, progress) as fetched:
            yield fetched
        return
    if payload.space:
        save_payload = partial(_save_payload, job, payload)
        with (
            spaces.fetched_space(job, payload, limits, progress, save_payload) as (folder, unfetched),
            open_upload(folder, limits, name=payload.space, progress=progress) as upload,
        ):
            yield OpenSource(upload, unfetched=unfetched)
        return
    is_local_folder = bool(payload.path) and Path(payload.path).is_dir()
    whole_limits = limits.for_collection() if is_local_folder else limits
    with (
        _file_or_folder(job, payload) as source,
        open_upload(source, whole_limits, name=job.title, progress=progress) as upload,
    ):
        yield OpenSource(upload)


@contextmanager
def _file_or_folder(job: Job, payload: ImportPayload) -> Iterator[Path]:
    if payload.path:
        yield Path(payload.path)
    else:
        with kept_uploads.local_upload(job) as file:
            yield file


@contextmanager
def _fetched_repository(
    job: Job, payload: ImportPayload, address: GitAddress, limits: Limits, progress: Progress
) -> Iterator[OpenSource]:
    from workspaces.files import git  # noqa: PLC0415 - slow to load

    check_room = quotas.JobStorage(job, has_quota=payload.by_submitter).make_download_check()
    with git.open_repository(address, settings.GIT_HOSTS, limits, progress, check_room) as repository:
        if not payload.commit:
            commit = repository.find_commit()
            payload.git = address = commit.address
            payload.commit = commit.id
            payload.is_of_branch = commit.is_of_branch
            _save_payload(job, payload)
        fetched = repository.fetch_files(payload.commit, address)
        yield OpenSource(
            fetched.upload,
            submodules=[posixpath.join(address.folder, path) for path in fetched.submodules],
            lfs_pointers=[posixpath.join(address.folder, path) for path in fetched.lfs_pointers],
        )


def _save_payload(job: Job, payload: ImportPayload) -> None:
    kind_of(job).set_payload(job, payload)
    if job.pk:  # a command's preview has no row
        job.save(update_fields=["payload"])


def _paths_within(paths: list[str], folders: Sequence[str]) -> list[str]:
    """Return the paths that lie in these folders. If there is only one, they start there."""
    start = folders[0] if len(folders) == 1 else ""
    within = [path for path in paths if any(is_within(path, folder) for folder in folders)]
    return [relative_to_folder(path, start) for path in within]


def _count_and_name(paths: list[str], noun: str) -> str:
    named = paths[:_MAX_PATHS_IN_A_NOTE]
    if len(paths) > _MAX_PATHS_IN_A_NOTE:
        named.append("…")
    return f"{format_count(len(paths), noun)} ({', '.join(named)})"
