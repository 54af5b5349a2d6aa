"""A store that is like S3, but refuses things as other makers' stores and wrong settings do."""

from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage

from reproof.environment import read_storage
from reviews.jobs import queueing, running
from reviews.submissions import imports
from tests.support.servers import loopback


class _Store(loopback.Handler):
    protocol_version = "HTTP/1.1"

    def do_HEAD(self):
        self.reply(403 if self.server.refusal[0] == 403 else 404)

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, code = self.server.refusal
        if any("checksum" in name.lower() for name in self.headers):
            status, code = 400, "InvalidArgument"
        if code:
            return self.reply(status, f"<Error><Code>{code}</Code></Error>".encode())
        self.server.kept.append(body)
        return self.reply(200)


@pytest.fixture
def store(monkeypatch):
    server = loopback.Server(_Store)
    server.kept, server.refusal = [], (200, "")
    for name in ("REPROOF_S3_BUCKET", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "reproof")
    monkeypatch.setenv("REPROOF_S3_ENDPOINT", server.url)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server.storage = S3Storage(**read_storage(Path("files"))["OPTIONS"])
    with server.running():
        yield server
        server.storage.connection.meta.client.close()


def test_a_store_that_refuses_checksums_gets_the_file(store):
    store.storage.save("a", ContentFile(b"bytes"))
    assert store.kept == [b"bytes"]


@pytest.mark.parametrize(
    ("refusal", "state", "said"),
    [
        ((403, "InvalidAccessKeyId"), "failed", "refuses the site's key"),
        ((404, "NoSuchBucket"), "failed", "no such bucket"),
        ((409, "OperationAborted"), "running", "will be tried again"),
    ],
)
def test_a_wrong_setting_fails_a_job_at_once_and_keeps_its_upload(
    owner, challenge, store, refusal, state, said
):
    store.refusal = refusal
    job = queueing.claim_job(imports.start_import(owner, challenge, ContentFile(b"x", name="a.zip")).pk)
    running.perform_job(
        job, handler=lambda *_: store.storage.save("a", ContentFile(b"x")), in_background=True
    )
    assert (job.state, said in job.error + job.step) == (state, True)
    assert running.kept_uploads.has_upload(job)
