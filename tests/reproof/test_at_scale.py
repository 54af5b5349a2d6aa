from tests import making, needs
from tests.running import wait_for
from tests.services import worker

UPLOAD = "imports.start(people.site_owner(), Challenge.objects.get(), File(open('book.zip', 'rb')))"
REPORT = "reports.start(people.site_owner(), Submission.objects.first())"
STATES = "print(*Job.objects.order_by('pk').values_list('state', flat=True))"


def keys_in(s3, site, folder):
    prefix = f"{site.environment['REPROOF_S3_PREFIX']}/{folder}/"
    return [found["Key"] for found in s3.list_objects_v2(Bucket="reproof", Prefix=prefix).get("Contents", [])]


def test_each_queue_has_its_workers_and_an_upload_reaches_another_machine(at_scale, s3, tmp_path):
    needs.pango()
    at_scale.run("import", "spring", making.write_folder(tmp_path / "work", making.replication()))
    making.write(tmp_path / "book.zip", making.zipped(making.logbook()))
    at_scale.shell(f"{UPLOAD}; {REPORT}")
    assert len(keys_in(s3, at_scale, "uploads")) == 1
    with worker(at_scale, "reports"):
        wait_for(lambda: at_scale.shell(STATES) == "done queued done")
    with worker(at_scale):  # with no -Q, it takes from every queue
        at_scale.shell(REPORT)
        wait_for(lambda: at_scale.shell(STATES) == "done done done done")
    assert ",team," in at_scale.run("export", "spring", "cases").stdout
    assert (keys_in(s3, at_scale, "uploads"), len(keys_in(s3, at_scale, "store")) > 10) == ([], True)
    assert not {"store", "uploads", "reproof.sqlite3"} & {path.name for path in at_scale.data.iterdir()}
