"""All that a reader needs to start on a case, in one answer."""

from typing import Any

from rest_framework import serializers

from reviews import access, models
from reviews.api import chains as chain_shapes
from reviews.api import leads, papers, reruns, submissions, traces
from reviews.api.base import Endpoint
from reviews.api.cases import Case, get_case_view
from reviews.api.fields import MaskedField, OutputSerializer, TextListField, TextOrNullField
from reviews.api.operations import operation
from reviews.assistant.reading import places
from reviews.cases import chains, findings, observations
from reviews.cases.traces import traces_of_revision
from reviews.leads.shown import leads_for, other_cases_with_leads
from reviews.reruns import visibility
from workspaces.chains.model import Chain

MAX_FINDINGS = 20
MAX_RERUNS = 5
MAX_TRACES = 10


class AnchorOnCase(submissions.Observation):
    """An anchor, with what it observed."""

    definition = papers.Anchor(source="anchor")


class OtherCase(OutputSerializer):
    id = serializers.IntegerField(help_text="The id of that case.")
    position = serializers.IntegerField()
    text = MaskedField()


class TargetWithFiles(submissions.Target):
    files = TextListField(help_text="The paths that it rests on, present or not.")


class CaseOverview(OutputSerializer):
    case = Case()
    paper = papers.Paper(source="revision.submission.paper", allow_null=True)
    revision = submissions.Revision()
    write_up = TextOrNullField(source="revision.workspace.evidence.write_up", help_text="A path.")
    paper_files = serializers.SerializerMethodField(help_text="Where `passage/` finds the paper itself.")
    opening = TextOrNullField(help_text="The first words of the first target, as the author wrote them.")
    targets = TargetWithFiles(many=True, help_text="Those linked to the claim.")
    chain = chain_shapes.Chain(allow_null=True, help_text="Null until the checks have run.")
    anchors = AnchorOnCase(many=True)
    findings = submissions.Finding(many=True, help_text=f"The {MAX_FINDINGS} that bear most on the case.")
    finding_count = serializers.IntegerField(help_text="How many bear on it and are not dismissed.")
    leads = leads.Lead(many=True, help_text="Those that you may see.")
    reruns = reruns.Rerun(many=True, help_text=f"The last {MAX_RERUNS} of the revision.")
    traces = traces.Trace(many=True, help_text=f"The first {MAX_TRACES}.")
    trace_count = serializers.IntegerField()
    other_cases_with_leads = serializers.ListField(
        child=serializers.IntegerField(), help_text="The ids of the other cases on which you can see a lead."
    )
    other_cases = OtherCase(many=True, help_text="Of the same revision.")

    def get_paper_files(self, overview: dict[str, Any]) -> list[str]:
        revision = overview["revision"]
        paper = revision.submission.paper
        organizers_copy = [places.PAPER_PATH] if paper and paper.pdf_sha256 else []
        return [*organizers_copy, *revision.workspace.evidence.paper_files]


class CaseOverviewEndpoint(Endpoint):
    @operation("get_case_overview", CaseOverview)
    def get(self, id: int) -> dict[str, Any]:
        """One case with its targets, chain, anchors, findings, leads, reruns and traces.

        For those who may review it.
        """
        view = get_case_view(self.user, id)
        case = view.case
        revision = case.revision
        member = access.require_reviewer(self.user, revision.submission)

        chain = chains.chain_of_case(case)
        cases = list(revision.cases.active())
        observed = observations.observations_for_case(case)
        on_case = _findings_on_case(case, cases, chain or Chain(), observed)
        its_reruns = visibility.reruns_for(self.user).filter(revision=revision).order_by("-pk")
        its_traces = traces_of_revision(revision)
        return {
            "case": view,
            "revision": revision,
            "opening": places.opening_of_target(revision, case.targets[0]) if case.targets else "",
            "targets": case.targets,
            "chain": chain,
            "anchors": observed,
            "findings": on_case[:MAX_FINDINGS],
            "finding_count": len(on_case),
            "leads": leads_for(member, case),
            "reruns": its_reruns.defer("live_log").prefetch_related("cases")[:MAX_RERUNS],
            "traces": traces.numbered(its_traces[:MAX_TRACES]),
            "trace_count": len(its_traces),
            "other_cases_with_leads": [other.pk for other in other_cases_with_leads(member, case)],
            "other_cases": [other for other in cases if other.pk != case.pk],
        }


def _findings_on_case(
    case: models.Case, cases: list[models.Case], chain: Chain, observed: list[models.Observation]
) -> list[models.Finding]:
    """Return the findings that a case's review page shows, in its order."""
    visible = findings.visible_findings(case.revision, to_reviewer=True)
    on_any_case = {target_id for each in cases for target_id in each.target_ids}
    return findings.sort_for_case(visible, case, chain, observed, on_any_case).standing
