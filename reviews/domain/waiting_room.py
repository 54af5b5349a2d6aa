"""Uploads that wait for their job. They are kept where every worker can reach them."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, storages

from reviews.domain.errors import ActionError
from reviews.models import Job
from workspaces.limits import Limits, RefusedError


def storage() -> Storage:
    return storages["uploads"]


def hold(file: "File[Any]") -> str:
    """Keep an uploaded file until its job is over. The job's payload gives this name as `upload`."""
    try:
        Limits.from_environment().check_upload(file.size)
    except RefusedError as error:
        raise ActionError(str(error), "archive") from error
    file.seek(0)
    return storage().save(secrets.token_hex(16), file)


def is_held(job: Job) -> bool:
    """Whether its upload is still there, as it is after a failure that was not the upload's fault."""
    return bool(name := job.payload.get("upload")) and storage().exists(name)


@contextmanager
def held(job: Job) -> Iterator[Path]:
    """What a job is to read. It outlasts the block, since the job may yet have to run again."""
    if not (name := job.payload.get("upload")):
        yield Path(job.payload["path"])
    elif not is_held(job):
        raise ActionError("The uploaded file is no longer there. Upload it again.")
    elif isinstance(storage(), FileSystemStorage):
        yield Path(storage().path(name))
    else:
        with tempfile.TemporaryDirectory(prefix="reproof-") as scratch:
            with storage().open(name, "rb") as file, (path := Path(scratch, name)).open("wb") as copy:
                shutil.copyfileobj(file, copy)
            yield path


def release(job: Job) -> None:
    if name := job.payload.get("upload"):
        storage().delete(name)
