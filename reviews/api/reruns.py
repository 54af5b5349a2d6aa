"""Reruns: what a submission's code wrote when it was run again. A rerun never sets a verdict."""

from typing import Any, get_args

import msgspec
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from reviews import access, models
from reviews.api.base import Endpoint
from reviews.api.cases import get_visible_case
from reviews.api.fields import (
    ANCHOR_OUTCOMES,
    ChoiceOrNullField,
    InputSerializer,
    JsonInputSerializer,
    OutputSerializer,
    PageUrlField,
    TextListField,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.cases import observations
from reviews.models.reruns import RerunQuerySet
from reviews.reruns import asking, new_values, proposals, rerun_files, runners, visibility
from workspaces.files.limits import MAX_PATH_LENGTH
from workspaces.reruns import model
from workspaces.reruns.bounds import MAX_COMMAND_LENGTH, MAX_LINE_LENGTH
from workspaces.text.masking import mask


class RerunPlan(OutputSerializer):
    """What to run. Paths start at the top of the workspace."""

    command = serializers.CharField()
    folder = serializers.CharField()
    outputs = TextListField()
    keep = TextListField()
    packages = TextListField()
    pins = TextListField()
    python = serializers.CharField()
    as_of = serializers.CharField()
    seconds = serializers.IntegerField()
    probe = serializers.BooleanField()


def _texts(max_items: int, max_length: int, help_text: str) -> serializers.ListField:
    child = serializers.CharField(max_length=max_length)
    return serializers.ListField(child=child, max_length=max_items, required=False, help_text=help_text)


def _optional_text(max_length: int, help_text: str) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, required=False, allow_blank=True, help_text=help_text)


class NewRerun(JsonInputSerializer):
    command = serializers.CharField(max_length=MAX_COMMAND_LENGTH, help_text="Or the path of a notebook.")
    folder = _optional_text(MAX_PATH_LENGTH, "In which it runs.")
    outputs = _texts(
        model.MAX_DECLARED_PATHS, MAX_PATH_LENGTH, "Deleted first. With none, all that it writes is compared."
    )
    keep = _texts(
        model.MAX_DECLARED_PATHS, MAX_PATH_LENGTH, "Inputs among the outputs, which are not deleted."
    )
    packages = _texts(model.MAX_PACKAGES, MAX_LINE_LENGTH, "Such as `scipy>=1.13`.")
    pins = _texts(model.MAX_PACKAGES, MAX_LINE_LENGTH, "Versions that hold for whatever is installed.")
    python = _optional_text(MAX_LINE_LENGTH, "Such as `>=3.12`.")
    as_of = _optional_text(
        10, "The last day whose packages are used, as YYYY-MM-DD. By default the upload's."
    )
    seconds = serializers.IntegerField(min_value=1, max_value=model.MAX_SECONDS, required=False)
    probe = serializers.BooleanField(required=False)


class RerunProposal(OutputSerializer):
    plan = RerunPlan(help_text="Send it, changed or not, to queue a rerun.")
    origin = serializers.CharField(source="source", help_text="Where its command comes from.")
    at = TextOrNullField(help_text="The command's locator.")
    recorded_seconds = serializers.FloatField(allow_null=True)
    notes = TextListField()


class RerunDifference(OutputSerializer):
    where = serializers.CharField()
    submitted = serializers.CharField(allow_null=True)
    produced = serializers.CharField(allow_null=True)


class RerunOutput(OutputSerializer):
    path = serializers.CharField()
    result = serializers.ChoiceField(get_args(model.OutputResult))
    submitted_sha256 = TextOrNullField()
    produced_sha256 = TextOrNullField()
    summary = serializers.CharField()
    differences = RerunDifference(many=True, help_text="The first ones.")
    difference_count = serializers.IntegerField()
    ignored = RerunDifference(many=True, help_text="The first of the timing and platform fields that differ.")
    ignored_count = serializers.IntegerField()


class RerunLimits(OutputSerializer):
    seconds = serializers.IntegerField()
    memory_bytes = serializers.IntegerField()
    processes = serializers.IntegerField()
    disk_bytes = serializers.IntegerField()
    output_bytes = serializers.IntegerField()


class RerunVersions(OutputSerializer):
    python = serializers.CharField()
    packages = TextListField()
    sandbox = serializers.CharField()
    installer = serializers.CharField()
    platform = serializers.CharField()


class RerunReport(OutputSerializer):
    result = serializers.ChoiceField(get_args(model.RerunResult))
    exit_code = serializers.IntegerField(allow_null=True)
    reason = TextOrNullField(help_text="Why the result is not `ran`.")
    command = serializers.CharField(help_text="As it was run.")
    seconds = serializers.FloatField()
    outputs = RerunOutput(many=True)
    also_written = TextListField()
    adaptations = TextListField()
    limits = RerunLimits()
    versions = RerunVersions()
    workspace_digest = serializers.CharField()
    probes = serializers.SerializerMethodField(help_text="What the probes found. Null without them.")

    @extend_schema_field(serializers.DictField(allow_null=True))
    def get_probes(self, report: model.RerunReport) -> Any:
        return msgspec.to_builtins(report.probes)


class RerunAnchor(OutputSerializer):
    """An anchor applied to what a rerun wrote."""

    anchor = serializers.CharField(source="submitted.anchor.key")
    result = serializers.ChoiceField(ANCHOR_OUTCOMES, source="rerun.outcome.value")
    value = TextOrNullField(source="rerun.value")
    at = TextOrNullField(source="rerun.at", help_text="A locator.")
    why = TextOrNullField(source="rerun.why")


class Rerun(OutputSerializer):
    id = serializers.IntegerField(source="pk")
    revision = serializers.IntegerField(source="revision_id")
    cases = serializers.SerializerMethodField()
    plan = serializers.SerializerMethodField()
    state = serializers.ChoiceField(models.Rerun.State.values, source="present_state")
    outcome = ChoiceOrNullField(models.Rerun.Outcome.values, help_text="Null until it has finished.")
    summary = TextOrNullField()
    folder = TextOrNullField(
        help_text="Where the revision's file addresses and citations find `rerun.txt`, `rerun.json`, "
        "`rerun.log` and `outputs/`."
    )
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    url = PageUrlField()

    def get_cases(self, rerun: models.Rerun) -> list[int]:
        return [case.pk for case in rerun.cases.all()]

    @extend_schema_field(RerunPlan)
    def get_plan(self, rerun: models.Rerun) -> Any:
        return RerunPlan(rerun_files.masked_plan(rerun)).data


class RerunInFull(Rerun):
    log = serializers.SerializerMethodField(help_text="While it runs, the end of what it has printed.")
    why_waiting = serializers.SerializerMethodField(help_text="Null unless no runner is ready to take it.")
    report = serializers.SerializerMethodField(help_text="Null until it has finished.")
    anchors = serializers.SerializerMethodField()

    def get_log(self, rerun: models.Rerun) -> str:
        is_finished = rerun.state == models.Rerun.State.FINISHED
        return mask(rerun_files.files_of(rerun).text(rerun_files.LOG_FILE) if is_finished else rerun.live_log)

    def get_why_waiting(self, rerun: models.Rerun) -> str | None:
        is_queued = rerun.present_state == models.Rerun.State.QUEUED
        return (runners.why_nothing_runs() if is_queued else "") or None

    @extend_schema_field(RerunReport(allow_null=True))
    def get_report(self, rerun: models.Rerun) -> Any:
        if rerun.state != models.Rerun.State.FINISHED:
            return None
        return RerunReport(rerun_files.masked_report(rerun)).data

    @extend_schema_field(RerunAnchor(many=True))
    def get_anchors(self, rerun: models.Rerun) -> Any:
        observed = observations.observations_of_revision(rerun.revision)
        return RerunAnchor(new_values.apply_anchors(rerun, observed), many=True).data


class RerunFilters(InputSerializer):
    outcome = serializers.ChoiceField(models.Rerun.Outcome.values, required=False)


def _plan_from(body: dict[str, Any]) -> model.Plan:
    parts: dict[str, Any] = {
        name: tuple(part) if isinstance(part, list) else part for name, part in body.items()
    }
    return model.Plan(**parts)


def _listed_for(user: models.User) -> RerunQuerySet:
    return visibility.reruns_for(user).defer("live_log").prefetch_related("cases")


def _get_reviewable_case(user: models.User, id: int) -> models.Case:
    case = get_visible_case(user, id)
    access.require_reviewer(user, case.revision.submission)
    return case


class RerunProposalsEndpoint(Endpoint):
    @operation("list_rerun_proposals", RerunProposal, many=True)
    def get(self, id: int) -> Pageable:
        """The plans that the submission suggests for a case, the likeliest first."""
        return proposals.proposals_for_case(_get_reviewable_case(self.user, id))


class CaseRerunsEndpoint(Endpoint):
    @operation("list_reruns_of_case", Rerun, many=True)
    def get(self, id: int) -> Pageable:
        """A case's reruns, oldest first."""
        return _listed_for(self.user).filter(cases=_get_reviewable_case(self.user, id))

    @operation("queue_rerun", RerunInFull, body=NewRerun, status=202)
    def post(self, id: int, body: dict[str, Any]) -> models.Rerun:
        """Queue a rerun.

        The challenge must have reruns turned on. If the same plan already waits or runs on this revision,
        that rerun is returned.
        """
        case = _get_reviewable_case(self.user, id)
        plan = proposals.with_provenance(_plan_from(body), case.revision)
        return asking.queue_rerun(self.user, case, plan)


class RerunsEndpoint(Endpoint):
    @operation("list_reruns", Rerun, query=RerunFilters, many=True)
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """The reruns of the submissions that you may review."""
        member = self.get_member(slug, *access.REVIEWING_ROLES)
        return _listed_for(self.user).filter(revision__submission__challenge=member.challenge, **query)


class RerunEndpoint(Endpoint):
    @operation("get_rerun", RerunInFull)
    def get(self, id: int) -> models.Rerun:
        """One rerun, with its log and its report."""
        return get_object_or_404(visibility.reruns_for(self.user), pk=id)


class RerunCancellingEndpoint(Endpoint):
    @operation("cancel_rerun", RerunInFull)
    def post(self, id: int) -> models.Rerun:
        """Cancel a rerun.

        Whoever queued it may, and so may an organizer.
        """
        rerun = get_object_or_404(visibility.reruns_for(self.user), pk=id)
        asking.cancel_rerun(self.user, rerun)
        rerun.refresh_from_db()
        return rerun
