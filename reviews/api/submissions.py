"""Submissions and their revisions: what the agent recorded, and what checking it again showed."""

from typing import Any, get_args

from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from reviews import access, models
from reviews.api.base import Endpoint
from reviews.api.fields import (
    ANCHOR_OUTCOMES,
    CHECK_OUTCOMES,
    ChoiceOrNullField,
    FiniteNumberField,
    IdField,
    InputSerializer,
    MaskedField,
    OutputSerializer,
    PageUrlField,
    TextListField,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.cases import findings, observations
from reviews.cases.unreleased import ReleasedView
from reviews.models import User
from workspaces.evidence.contents import list_contents
from workspaces.traces.accounts import TracePresence

_SEVERITIES = ("info", "warning", "problem")


class Submission(OutputSerializer):
    id = serializers.IntegerField()
    challenge = serializers.CharField(source="challenge.slug")
    title = MaskedField()
    participant = serializers.CharField()
    paper = serializers.IntegerField(source="paper_id", allow_null=True, help_text="Null while it is needed.")
    revision = serializers.IntegerField(source="latest_id", help_text="The id of its latest.")
    created_at = serializers.DateTimeField()
    url = PageUrlField()


class Completion(OutputSerializer):
    """Whether the agent finished. Both are null where the format has no completion gate."""

    recorded = serializers.BooleanField(source="gate_recorded", allow_null=True, help_text="By the agent.")
    result = ChoiceOrNullField(
        CHECK_OUTCOMES, source="gate_result", help_text="Checked again from the files."
    )


class Commit(OutputSerializer):
    """Where a revision's files were first fetched from. Paths start in the folder, if there is only one."""

    url = serializers.CharField(help_text="The repository's.")
    ref = TextOrNullField(help_text="As it was asked for. Null for the default branch.")
    commit = serializers.CharField()
    folders = TextListField(help_text="None for the whole repository.")
    submodule_count = serializers.IntegerField(help_text="They were not fetched.")
    submodules = TextListField(help_text="The first few.")
    lfs_pointer_count = serializers.IntegerField(help_text="What they point to was not fetched.")
    lfs_pointers = TextListField(help_text="The first few.")


class Revision(OutputSerializer):
    id = serializers.IntegerField()
    submission = serializers.IntegerField(source="submission_id")
    number = serializers.IntegerField()
    is_latest = serializers.BooleanField()
    format = serializers.CharField(source="workspace.format")
    digest = serializers.CharField(source="workspace.digest")
    git = serializers.SerializerMethodField(help_text="Null unless it came from a git repository.")
    completion = Completion(source="*")
    trace_presence = serializers.ChoiceField(
        get_args(TracePresence),
        source="trace_account.presence",
        default="none",
        help_text="`unread` if all that look like traces are in `unread_traces`.",
    )
    unread_traces = serializers.ListField(
        child=serializers.CharField(),
        source="trace_account.unread",
        default=list,
        help_text="The files that look like traces and are not read. Convert them to ATIF.",
    )
    created_at = serializers.DateTimeField()
    url = PageUrlField()

    @extend_schema_field(Commit(allow_null=True))
    def get_git(self, revision: models.Revision) -> Any:
        return Commit(revision.git).data if revision.git else None


class OwnRule(OutputSerializer):
    text = MaskedField()
    result = serializers.ChoiceField(CHECK_OUTCOMES, help_text="Checked again from the files.")


class Target(OutputSerializer):
    """A unit of work as the agent cut it, or another page that a case can link to."""

    id = serializers.CharField()
    title = MaskedField()
    at = serializers.CharField(help_text="A locator.")
    recorded = TextOrNullField(source="recorded.text", help_text="The agent's status, or the author's words.")
    own_rule = OwnRule(allow_null=True)
    excerpts = TextListField(
        help_text="Locators of the stretches that state it. None if its whole page does."
    )


class Remark(OutputSerializer):
    text = MaskedField()
    at = TextOrNullField(help_text="A locator.")


class ContentGroup(OutputSerializer):
    """Files or commands of one kind in an ordinary repository."""

    key = serializers.CharField(
        help_text="`write_up`, `commands`, `result_files`, `logs`, `environment` or `not_the_authors`."
    )
    items = Remark(many=True)


class Observation(OutputSerializer):
    """An anchor applied to a revision."""

    anchor = serializers.CharField(source="anchor.key")
    version = serializers.IntegerField(source="anchor.version", help_text="Of the anchor.")
    result = serializers.ChoiceField(ANCHOR_OUTCOMES, source="outcome")
    value = TextOrNullField(help_text="Spelled as in its file, so NaN stays NaN and no digit is lost.")
    discrepancy = TextOrNullField(help_text="A decimal number, as text.")
    headroom = FiniteNumberField(help_text="log10(threshold / discrepancy); negative when outside.")
    at = TextOrNullField(help_text="A locator.")
    why = TextOrNullField()


class RevisionInFull(Revision):
    targets = serializers.SerializerMethodField()
    observations = serializers.SerializerMethodField()
    write_up = TextOrNullField(source="workspace.evidence.write_up", help_text="A path.")
    write_up_candidates = TextListField(
        source="workspace.evidence.write_up_candidates", help_text="Paths, the likeliest first."
    )
    guesses = Remark(
        source="workspace.evidence.guesses",
        many=True,
        help_text="What was chosen where the files do not say.",
    )
    contents = serializers.SerializerMethodField(help_text="None unless it is an ordinary repository.")
    cases_set_aside = serializers.SerializerMethodField(help_text="Their ids. Lists of cases leave them out.")

    @extend_schema_field(ContentGroup(many=True))
    def get_contents(self, revision: models.Revision) -> Any:
        return ContentGroup(list_contents(revision.workspace.evidence), many=True).data

    def get_cases_set_aside(self, revision: models.Revision) -> list[int]:
        return list(revision.cases.exclude(set_aside=None).values_list("pk", flat=True))

    @extend_schema_field(Target(many=True))
    def get_targets(self, revision: models.Revision) -> Any:
        targets = revision.linkable
        if revision.extra_targets and not access.user_may_review(
            self.context["request"].user, revision.submission
        ):
            targets = ReleasedView(revision).linkable
        return Target(list(targets.values()), many=True).data

    @extend_schema_field(Observation(many=True))
    def get_observations(self, revision: models.Revision) -> Any:
        if not access.user_may_review(self.context["request"].user, revision.submission):
            return Observation(ReleasedView(revision).observations, many=True).data
        return Observation(observations.observations_of_revision(revision), many=True).data


class Finding(OutputSerializer):
    """What a check noticed. It guides and never decides."""

    code = serializers.CharField()
    severity = serializers.ChoiceField(_SEVERITIES)
    message = MaskedField()
    at = TextOrNullField(help_text="A locator.")
    targets = serializers.ListField(child=serializers.CharField(), help_text="None for the whole submission.")
    dismissed = TextOrNullField(
        source="dismissal.reason", help_text="Why it does not matter. For those who review it."
    )


class SubmissionFilters(InputSerializer):
    paper = IdField(required=False)
    participant = serializers.CharField(
        required=False, max_length=200, help_text="A whole name, in any case."
    )
    completion = serializers.ChoiceField(CHECK_OUTCOMES, required=False, help_text="Of the latest revision.")


class FindingFilters(InputSerializer):
    code = serializers.CharField(required=False, max_length=40)
    severity = serializers.ChoiceField(_SEVERITIES, required=False)


def visible_submissions(user: User, gate_result: str | None = None) -> QuerySet[models.Submission]:
    """Return the submissions that a person may see, each with its latest revision's id as `latest_id`.

    With `gate_result`, keep those whose latest revision has it.
    """
    # These go into one `filter`, so that they and the annotation are all about the same revision.
    on_revision = Q(revisions__is_latest=True)
    if gate_result is not None:
        on_revision &= Q(revisions__gate_result=gate_result)
    submissions = access.submissions_for(user).filter(on_revision).select_related("challenge", "participant")
    return submissions.annotate(latest_id=F("revisions__pk"))


class SubmissionsEndpoint(Endpoint):
    @operation("list_submissions", Submission, query=SubmissionFilters, many=True)
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """A challenge's submissions.

        A submitter sees only their own. Withdrawn ones are left out, here and everywhere.
        """
        challenge = self.get_member(slug).challenge
        submissions = visible_submissions(self.user, query.get("completion")).filter(challenge=challenge)
        if "paper" in query:
            submissions = submissions.filter(paper=query["paper"])
        if "participant" in query:
            submissions = submissions.filter(participant__name_key=query["participant"].casefold())
        return submissions


class SubmissionEndpoint(Endpoint):
    @operation("get_submission", Submission)
    def get(self, id: int) -> models.Submission:
        """One submission."""
        return get_object_or_404(visible_submissions(self.user), pk=id)


class RevisionsEndpoint(Endpoint):
    @operation("list_revisions", Revision, many=True)
    def get(self, id: int) -> Pageable:
        """A submission's revisions, oldest first."""
        revisions = self.get_submission(id).revisions.select_related("workspace__snapshot")
        return revisions.defer("workspace__evidence_json", "workspace__snapshot__listing")


class RevisionEndpoint(Endpoint):
    @operation("get_revision", RevisionInFull)
    def get(self, id: int) -> models.Revision:
        """One revision, with its targets and what the anchors observed."""
        return self.get_revision(id)


class FindingsEndpoint(Endpoint):
    @operation("list_findings", Finding, query=FindingFilters, many=True)
    def get(self, id: int, query: dict[str, Any]) -> Pageable:
        """A revision's findings, most useful first."""
        revision = self.get_revision(id)
        may_review = access.user_may_review(self.user, revision.submission)
        listed = findings.most_useful_first(findings.visible_findings(revision, to_reviewer=may_review))
        if "code" in query:
            listed = [finding for finding in listed if finding.code == query["code"]]
        if "severity" in query:
            listed = [finding for finding in listed if finding.severity == query["severity"]]
        return listed
