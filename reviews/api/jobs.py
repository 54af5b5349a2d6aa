"""Uploads and fetches, and the jobs that import them and issue reports."""

import json
from typing import Any

from django.core.files import File
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import exceptions, serializers

from reviews import access, models
from reviews.api.base import Endpoint, MultipartEndpoint
from reviews.api.errors import TooLargeError
from reviews.api.fields import (
    IdField,
    InputSerializer,
    JsonInputSerializer,
    MaskedField,
    OutputSerializer,
    PageUrlField,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.errors import ActionError
from reviews.jobs.visibility import own_and_shared_jobs
from reviews.submissions import choosing, idempotency, imports, works
from reviews.submissions.import_records import ImportResult, WorkPreview, WorkspaceResult
from reviews.submissions.imports import IMPORT_JOB
from workspaces.files import git_addresses
from workspaces.files.git_addresses import GitAddress
from workspaces.files.limits import MAX_PATH_LENGTH, Limits, RefusedError
from workspaces.text.masking import mask

_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "maxLength": idempotency.MAX_KEY_LENGTH},
    OpenApiParameter.HEADER,
    description="Any text of your choice, new for each upload. Sent again, it returns the first job.",
)


class ImportedWorkspace(OutputSerializer):
    name = MaskedField(help_text="Its folder.")
    outcome = serializers.ChoiceField(["imported", "revised", "duplicate", "failed"])
    message = TextOrNullField(help_text="Why it failed, or what needs attention.")
    submission = serializers.IntegerField(allow_null=True)
    revision_number = serializers.IntegerField(source="revision", allow_null=True)
    url = serializers.SerializerMethodField(help_text="The submission's page.")

    @extend_schema_field(serializers.URLField(allow_null=True))
    def get_url(self, workspace: WorkspaceResult) -> str | None:
        if workspace.submission is None:
            return None
        path = reverse("submission", args=[workspace.submission])
        return str(self.context["request"].build_absolute_uri(path))


class Job(OutputSerializer):
    id = serializers.IntegerField()
    kind = serializers.CharField(help_text="Such as `import`, `report` or `refresh`.")
    title = MaskedField()
    state = serializers.ChoiceField(models.Job.State.values)
    step = TextOrNullField(
        help_text="What it is doing or, once it has finished, the last step that it reported."
    )
    done = serializers.IntegerField(help_text="How much of that step is done.")
    total = serializers.IntegerField(help_text="0 if unknown.")
    error = TextOrNullField(help_text="Why it failed.")
    workspaces = serializers.SerializerMethodField(
        help_text="Of an import that is done. One may have failed."
    )
    notes = serializers.SerializerMethodField(help_text="Of an import: what else was in the upload.")
    commit = TextOrNullField(source="payload.commit", help_text="Of an import from a repository or a Space.")
    awaits_choice = serializers.SerializerMethodField(
        help_text="Of an import with `preview`: it is done, has imported nothing, and lists its works."
    )
    report = serializers.UUIDField(
        source="result.report", allow_null=True, help_text="The one that it issued."
    )
    created_at = serializers.DateTimeField()
    url = PageUrlField()

    @extend_schema_field(ImportedWorkspace(many=True))
    def get_workspaces(self, job: models.Job) -> Any:
        return ImportedWorkspace(_import_result(job).workspaces, many=True, context=self.context).data

    def get_awaits_choice(self, job: models.Job) -> bool:
        return bool(choosing.previews_of(job))

    def get_notes(self, job: models.Job) -> list[str]:
        return [mask(note) for note in _import_result(job).notes]


def _import_result(job: models.Job) -> ImportResult:
    """Return an import's result. It is empty for a job of another kind, or an import that has none yet."""
    result = IMPORT_JOB.result_of(job) if job.kind == IMPORT_JOB.name else None
    return result or ImportResult(workspaces=[], notes=[])


class Work(OutputSerializer):
    """What one work of an import would become. One that was not read has a `message`."""

    folder = serializers.SerializerMethodField(help_text="Its name in a choice. The top folder is `.`.")
    format = serializers.CharField()
    files = serializers.IntegerField()
    title = TextOrNullField()
    write_up = TextOrNullField(help_text="Its main file.")
    paper_id = TextOrNullField()
    targets = serializers.IntegerField(allow_null=True, help_text="How many it has.")
    participant = TextOrNullField(help_text="Null in a submitter's import.")
    message = TextOrNullField()

    def get_folder(self, preview: WorkPreview) -> str:
        return preview.folder or works.TOP


class FolderListField(serializers.ListField):
    child = serializers.CharField(max_length=MAX_PATH_LENGTH, trim_whitespace=False)


class Choice(JsonInputSerializer):
    """Which works to import, by their folders. A folder that is no work's stands for all the works in it."""

    only = FolderListField(required=False, help_text="Import these. By default, all.")
    skip = FolderListField(required=False, help_text="Leave these out.")
    merge = serializers.ListField(
        child=FolderListField(min_length=1),
        required=False,
        help_text="Each list becomes one submission. A list of one folder merges all the works in it.",
    )


class ChoiceAsTextField(serializers.CharField):
    """A `Choice` in a multipart request, which has no lists of lists."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            choice = Choice(data=json.loads(super().to_internal_value(data)))
        except (ValueError, RecursionError) as error:
            raise serializers.ValidationError("This is not JSON.") from error
        choice.is_valid(raise_exception=True)
        return choice.validated_data


class ImportOptions(InputSerializer):
    paper_id = serializers.CharField(
        max_length=200, default="", allow_blank=True, help_text="An alias, if the files name no paper."
    )
    participant = serializers.CharField(
        max_length=200, default="", allow_blank=True, help_text="Who submitted. A submitter's own name wins."
    )
    revises = IdField(required=False, help_text="The submission that this is a new revision of.")
    preview = serializers.BooleanField(
        default=False, help_text="If it holds several works, list them and wait for a choice."
    )


class Fetch(JsonInputSerializer, ImportOptions):
    address = serializers.CharField(
        max_length=git_addresses.MAX_ADDRESS_LENGTH,
        help_text="An https address on a host that the site lists. It may end in `/tree/REF/FOLDER`.",
    )
    ref = serializers.CharField(
        max_length=git_addresses.MAX_REF_LENGTH,
        default="",
        allow_blank=True,
        help_text="A branch, tag or commit.",
    )
    folder = serializers.CharField(max_length=MAX_PATH_LENGTH, default="", allow_blank=True)
    choice = Choice(required=False)
    again = serializers.BooleanField(
        default=False, help_text="Use the choice and the participant of the last import from this address."
    )


class FetchAgain(JsonInputSerializer):
    ref = serializers.CharField(
        max_length=git_addresses.MAX_REF_LENGTH,
        required=False,
        allow_blank=True,
        help_text="Another branch, tag or commit. Empty for the default branch.",
    )


class Upload(ImportOptions):
    archive = serializers.FileField(help_text="A zip, a tar or one trace.")
    choice = ChoiceAsTextField(
        required=False, help_text="A `Choice`, as JSON. By default each work is imported."
    )

    def validate_archive(self, file: Any) -> Any:
        try:
            Limits.from_environment().check_upload(file.size)
        except RefusedError as error:
            raise TooLargeError(str(error)) from error
        return file


class JobFilters(InputSerializer):
    state = serializers.ChoiceField(models.Job.State.values, required=False)
    kind = serializers.CharField(required=False, max_length=20)


class _ImportingEndpoint(Endpoint):
    def start_import(
        self, challenge: models.Challenge, source: "File[Any] | GitAddress", options: dict[str, Any]
    ) -> models.Job:
        """Start an import with the validated `ImportOptions` and choice of a request."""
        key = self._idempotency_key()
        if "revises" in options:
            options["revises"] = self._submission_to_revise(options["revises"])
        if "choice" in options:
            options["choice"] = works.make_choice(**options["choice"])
        return idempotency.upload_once(self.user, challenge, source, key, **options)

    def _idempotency_key(self) -> str:
        """Return the key by which a repeated upload is recognized, or "" if none was sent."""
        key = self.request.headers.get(_IDEMPOTENCY_KEY.name, "")
        if len(key) > idempotency.MAX_KEY_LENGTH:
            message = f"Use at most {idempotency.MAX_KEY_LENGTH} characters."
            raise exceptions.ValidationError({_IDEMPOTENCY_KEY.name: message})
        return key

    def _submission_to_revise(self, id: int) -> models.Submission:
        submission = access.submissions_for(self.user).filter(pk=id).first()
        if submission is None:
            raise ActionError("There is no such submission to revise.", "revises")
        return submission


class UploadsEndpoint(_ImportingEndpoint, MultipartEndpoint):
    @operation("upload", Job, body=Upload, status=202, headers=(_IDEMPOTENCY_KEY,), allows_agents=True)
    def post(self, slug: str, body: dict[str, Any]) -> models.Job:
        """Upload a submission.

        For organizers and submitters. Follow the job until its state is `done` or `failed`.
        """
        challenge = self.get_member(slug, *access.UPLOADING_ROLES).challenge
        return self.start_import(challenge, body.pop("archive"), body)


class FetchesEndpoint(_ImportingEndpoint):
    @operation("fetch", Job, body=Fetch, status=202, headers=(_IDEMPOTENCY_KEY,), allows_agents=True)
    def post(self, slug: str, body: dict[str, Any]) -> models.Job:
        """Import from a git repository.

        For organizers and submitters. The repository must be public. Follow the job as that of an upload.
        """
        challenge = self.get_member(slug, *access.UPLOADING_ROLES).challenge
        address = imports.read_git_address(
            body.pop("address"), ref=body.pop("ref"), folder=body.pop("folder")
        )
        return self.start_import(challenge, address, body)


class FetchAgainEndpoint(Endpoint):
    @operation("fetch_again", Job, body=FetchAgain, status=202, allows_agents=True)
    def post(self, id: int, body: dict[str, Any]) -> models.Job:
        """Fetch a submission from its git repository again.

        The job's one outcome is `revised`, or `duplicate` if the submission's files have not changed.
        """
        return imports.fetch_submission_again(self.user, self.get_submission(id), body.get("ref"))


class JobsEndpoint(Endpoint):
    @operation("list_jobs", Job, query=JobFilters, many=True)
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """A challenge's jobs.

        Everyone sees their own. Organizers and reviewers also see all imports.
        """
        challenge = self.get_member(slug).challenge
        return own_and_shared_jobs(self.user).filter(challenge=challenge, **query)


class JobEndpoint(Endpoint):
    @operation("get_job", Job)
    def get(self, id: int) -> models.Job:
        """A job's progress, and then its result."""
        return get_object_or_404(own_and_shared_jobs(self.user), pk=id)


class WorksEndpoint(Endpoint):
    @operation("list_works", Work, many=True)
    def get(self, id: int) -> Pageable:
        """The works among which an import waits for a choice."""
        return choosing.previews_of(get_object_or_404(own_and_shared_jobs(self.user), pk=id))


class ChoiceEndpoint(Endpoint):
    @operation("choose_works", Job, body=Choice, status=202, allows_agents=True)
    def post(self, id: int, body: dict[str, Any]) -> models.Job:
        """Import the chosen works of a preview.

        For organizers, and whoever started the import. An empty choice imports each work. The job goes on.
        """
        job = get_object_or_404(own_and_shared_jobs(self.user), pk=id)
        return choosing.import_chosen_works(self.user, job, works.make_choice(**body))
