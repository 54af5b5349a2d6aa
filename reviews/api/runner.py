"""What a runner calls. Only a runner's token is admitted here, and it is admitted nowhere else."""

from typing import Any
from uuid import UUID

import msgspec
from django.http import Http404, StreamingHttpResponse
from drf_spectacular.utils import extend_schema_field
from rest_framework import parsers, serializers

from reviews import models
from reviews.api import admission
from reviews.api.base import Endpoint
from reviews.api.fields import InputSerializer, JsonInputSerializer, OutputSerializer
from reviews.api.operations import operation
from reviews.errors import OutdatedError
from reviews.reruns import finishing, joined_files, leases, runners
from workspaces.reruns.bounds import MAX_LOG_LENGTH, MAX_SENTENCES_LENGTH

_MAX_LISTING_LENGTH = 2_000_000


class LeasedFile(OutputSerializer):
    path = serializers.CharField()
    size = serializers.IntegerField()


class Lease(OutputSerializer):
    """A runner's hold on one rerun."""

    id = serializers.UUIDField(source="lease")
    rerun = serializers.IntegerField(source="pk")
    plan = serializers.SerializerMethodField(help_text="The report must repeat it.")
    workspace_digest = serializers.CharField(source="revision.workspace.digest")
    files = serializers.SerializerMethodField(help_text="In the order in which their bytes are sent.")

    def get_plan(self, rerun: models.Rerun) -> dict[str, Any]:
        return dict(msgspec.to_builtins(rerun.plan))

    @extend_schema_field(LeasedFile(many=True))
    def get_files(self, rerun: models.Rerun) -> Any:
        return msgspec.to_builtins(joined_files.list_files(rerun.revision.workspace.tree))


class NextLease(OutputSerializer):
    lease = Lease(allow_null=True, help_text="Null if nothing waits, or the runner has a problem.")


class HeldRerun(OutputSerializer):
    rerun = serializers.IntegerField(source="pk")
    state = serializers.ChoiceField(models.Rerun.State.values)


class Readiness(JsonInputSerializer):
    problem = serializers.CharField(
        max_length=MAX_SENTENCES_LENGTH,
        allow_blank=True,
        help_text="Why its self-test failed. Empty if it passed.",
    )


class Heartbeat(JsonInputSerializer):
    log = serializers.CharField(
        max_length=MAX_LOG_LENGTH, allow_blank=True, trim_whitespace=False, help_text="The end of it so far."
    )


class RunnersReport(InputSerializer):
    report = serializers.FileField(help_text="JSON, as in a rerun's `rerun.json`.")
    listing = serializers.CharField(
        max_length=_MAX_LISTING_LENGTH, help_text="JSON: the `path` and `size` of each produced file."
    )
    files = serializers.FileField(allow_empty_file=True, help_text="Their bytes, end to end.")


class RunnerEndpoint(Endpoint):
    """An address for runners. They are the operator's, and have no rate limit."""

    authentication_classes = [admission.RunnerTokenAuthentication]
    permission_classes = [admission.IsRunner]
    throttle_classes = []

    @property
    def runner(self) -> models.Runner:
        """The runner whose token the request carries."""
        assert isinstance(self.request.auth, models.Runner)
        return self.request.auth


class LeasesEndpoint(RunnerEndpoint):
    @operation("take_rerun", NextLease, body=Readiness)
    def post(self, body: dict[str, Any]) -> dict[str, Any]:
        """Take the next rerun.

        This also says that the runner is alive. Every address under `runner/` needs a runner's token.
        """
        runners.note_alive(self.runner, body["problem"])
        finishing.give_up_on_abandoned()
        return {"lease": None if body["problem"] else leases.take_next_rerun(self.runner)}


class LeasedFilesEndpoint(RunnerEndpoint):
    @operation("download_leased_files", "application/octet-stream")
    def get(self, id: UUID) -> StreamingHttpResponse:
        """The bytes of the held rerun's files, end to end."""
        try:
            tree = leases.held_rerun(self.runner, id).revision.workspace.tree
        except OutdatedError as error:
            raise Http404 from error
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(tree.size)}
        return StreamingHttpResponse(joined_files.join_files(tree), headers=headers)


class HeartbeatEndpoint(RunnerEndpoint):
    @operation("send_heartbeat", HeldRerun, body=Heartbeat)
    def post(self, id: UUID, body: dict[str, Any]) -> models.Rerun:
        """Say that the rerun is still at work.

        After a minute without this, another runner may take it. The answer is 409 once it was cancelled or
        taken.
        """
        return leases.record_heartbeat(self.runner, id, body["log"])


class RunnersReportEndpoint(RunnerEndpoint):
    parser_classes = [parsers.MultiPartParser]

    @operation("send_rerun_report", HeldRerun, body=RunnersReport)
    def post(self, id: UUID, body: dict[str, Any]) -> models.Rerun:
        """End the rerun with its report and its outputs.

        The site computes every hash, and compares the outputs again unless they are large.
        """
        return finishing.receive_report(self.runner, id, body["report"], body["listing"], body["files"])
