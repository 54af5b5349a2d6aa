"""Who is to review which case: by hand, by a plan, and the way back from either."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from reviews import access, models
from reviews.api.fields import IdField, InputSerializer, JsonInputSerializer, NumberField, OutputSerializer
from reviews.api.operations import operation
from reviews.api.organizing.base import OrganizerEndpoint
from reviews.api.organizing.members import member_id_of_user
from reviews.api.paging import Pageable
from reviews.cases import holds
from reviews.errors import ActionError, OutdatedError
from reviews.models import Membership
from reviews.planning import assigning, batches, planning
from reviews.planning.planning import TERM_LIMITS
from reviews.triage import triage
from reviews.web import previews

MAX_IDS = 10_000  # in one request


class Assignment(OutputSerializer):
    """One member's hold on one case. It ends with their verdict."""

    id = serializers.IntegerField()
    case = serializers.IntegerField(source="case_id")
    member = serializers.IntegerField(source="member_id")
    state = serializers.ChoiceField(
        ["assigned", "leased", "parked"],
        help_text="`leased`: they reserved it themselves. `parked`: it waits for the submitter's answer.",
    )
    expires_at = serializers.DateTimeField(allow_null=True, help_text="Of a reservation.")


class Batch(OutputSerializer):
    """One bulk action, which can be undone."""

    id = serializers.IntegerField()
    action = serializers.CharField(help_text="Such as `assign`, `return`, `pick` or `plan`.")
    summary = serializers.CharField()
    author = serializers.CharField()
    created_at = serializers.DateTimeField()
    undone_at = serializers.DateTimeField(allow_null=True)


class Share(OutputSerializer):
    """The cases that one member gets."""

    member = serializers.IntegerField()
    name = serializers.CharField()
    hours = serializers.FloatField()
    cases = serializers.ListField(child=serializers.IntegerField())


class Allotment(OutputSerializer):
    batch = Batch(allow_null=True, help_text="Null after a dry run.")
    shares = Share(many=True)
    left_over = serializers.IntegerField(help_text="How many reviews of these cases stay unassigned.")


class PlanTerms(OutputSerializer):
    seed = serializers.IntegerField()
    minutes = serializers.FloatField()
    sample_percent = serializers.IntegerField()
    reserve_percent = serializers.IntegerField()
    serious_twice = serializers.BooleanField()
    assigns = serializers.BooleanField()


class FlaggedCase(OutputSerializer):
    case = serializers.IntegerField()
    reviews = serializers.IntegerField()


class PlanPreview(OutputSerializer):
    """How the hours would be spent. A review is one person's, of one case."""

    previewed = serializers.CharField(help_text="Send this within 12 hours to adopt exactly this plan.")
    terms = PlanTerms(source="proposal.terms")
    capacity = serializers.IntegerField(source="proposal.capacity", help_text="Reviews that the hours allow.")
    promised = serializers.IntegerField(source="proposal.promised", help_text="Reviews for earlier plans.")
    reserve = serializers.IntegerField(source="proposal.reserve", help_text="Reviews kept for disputes.")
    spare = serializers.IntegerField(source="proposal.spare", help_text="Reviews left for other cases.")
    flagged = FlaggedCase(many=True, help_text="The most urgent first.")
    left_out = serializers.IntegerField(
        source="proposal.left_out", help_text="Flagged cases that do not fit."
    )
    drawn = serializers.ListField(
        child=serializers.IntegerField(), help_text="The cases of the random sample."
    )
    shares = Share(many=True)


class AssignmentFilters(InputSerializer):
    member = IdField(required=False, source="member_id")
    case = IdField(required=False)


class ChosenCases(JsonInputSerializer):
    cases = serializers.ListField(child=IdField(), min_length=1, max_length=MAX_IDS)


class NewAssignments(ChosenCases):
    member = IdField(
        required=False,
        help_text="Who gets them all, whatever their hours. By default, everyone within theirs.",
    )
    dry_run = serializers.BooleanField(default=False, help_text="Only say who would get which.")


class NewPicks(ChosenCases):
    reviews = serializers.IntegerField(min_value=1, max_value=batches.MAX_REVIEWS_OF_A_PICK, default=1)


class AssignmentsToEnd(JsonInputSerializer):
    assignments = serializers.ListField(child=IdField(), min_length=1, max_length=MAX_IDS)


class OfferedHours(JsonInputSerializer):
    member = IdField()
    hours = NumberField(**TERM_LIMITS["hours"])


class NewPlanTerms(JsonInputSerializer):
    seed = serializers.IntegerField(
        required=False, **TERM_LIMITS["seed"], help_text="Of the random draw. By default, a new one."
    )
    minutes = NumberField(required=False, **TERM_LIMITS["minutes"], help_text="For one review.")
    sample_percent = serializers.IntegerField(
        required=False, **TERM_LIMITS["sample_percent"], help_text="The random sample's share."
    )
    reserve_percent = serializers.IntegerField(
        required=False, **TERM_LIMITS["reserve_percent"], help_text="The share that is kept for disputes."
    )
    serious_twice = serializers.BooleanField(required=False, help_text="Review the serious cases twice.")
    assigns = serializers.BooleanField(required=False, help_text="If false, the cases stay unassigned.")
    hours = serializers.ListField(
        child=OfferedHours(),
        max_length=MAX_IDS,
        required=False,
        help_text="In place of those that the members offered. Adopting the plan saves them.",
    )


class PreviewedPlan(JsonInputSerializer):
    previewed = serializers.CharField(help_text="As a preview gave it.")


def _chosen_cases(organizer: Membership, case_ids: list[int]) -> QuerySet[Any]:
    """Return triage's rows for these cases, the most urgent first. Refuse an id that has none."""
    cases = triage.triaged_cases(organizer).filter(pk__in=case_ids)
    unknown_ids = set(case_ids) - set(cases.values_list("pk", flat=True))
    if unknown_ids:
        message = f"Case {min(unknown_ids)} is not a present case of this challenge that you may review."
        raise ActionError(message, "cases")
    return triage.most_urgent_first(cases)


def _find_reviewer(reviewers: Iterable[Membership], member_id: int, field: str) -> Membership:
    for reviewer in reviewers:
        if reviewer.pk == member_id:
            return reviewer
    raise ActionError(f"Member {member_id} is no reviewer or organizer of this challenge.", field)


def _describe_shares(
    proposal: assigning.AssignmentProposal, pairs: Iterable[tuple[int, int]]
) -> list[dict[str, Any]]:
    """Return a `Share` for each member of a proposal, from pairs of a case's id and a user's."""
    cases_by_user_id: dict[int, list[int]] = {workload.member.user_id: [] for workload in proposal.workloads}
    for case_id, user_id in pairs:
        cases_by_user_id[user_id].append(case_id)
    return [
        {
            "member": workload.member.pk,
            "name": workload.member.user,
            "hours": workload.hours,
            "cases": sorted(cases_by_user_id[workload.member.user_id]),
        }
        for workload in proposal.workloads
    ]


class AssignmentsEndpoint(OrganizerEndpoint):
    @operation("list_assignments", Assignment, query=AssignmentFilters, many=True)
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """Who holds which case.

        For organizers, as is all that follows about assignments. Work that you may not review is left out.
        """
        organizer = self.get_organizer(slug)
        held = holds.current_holds().filter(case__in=access.reviewable_cases(organizer))
        return held.annotate(member_id=member_id_of_user(organizer.challenge)).filter(**query)

    @operation("assign_cases", Allotment, body=NewAssignments)
    def post(self, slug: str, body: dict[str, Any]) -> dict[str, Any]:
        """Assign cases to one member, or spread them over all.

        Cases that are decided or have enough reviewers are left out, and so are conflicts. If that
        leaves none, the answer is 422.
        """
        organizer = self.get_organizer(slug)
        challenge = organizer.challenge
        only_to = None
        if "member" in body:
            only_to = _find_reviewer(assigning.reviewing_members(challenge), body["member"], "member")
        proposal = assigning.propose_for_cases(organizer, _chosen_cases(organizer, body["cases"]), only_to)
        if body["dry_run"]:
            shares = _describe_shares(proposal, proposal.pairs)
            return {"batch": None, "shares": shares, "left_over": proposal.left_over}
        if not proposal.pairs:
            raise ActionError(
                "Nothing was assigned. These cases need no more reviewers, or nobody can take them."
            )
        batch = batches.assign_cases(self.user, challenge, proposal.pairs)
        shares = _describe_shares(proposal, batch.assignments.values_list("case", "user"))
        return {"batch": batch, "shares": shares, "left_over": proposal.left_over}


class ReturnsEndpoint(OrganizerEndpoint):
    @operation("unassign_cases", Batch, body=AssignmentsToEnd)
    def post(self, slug: str, body: dict[str, Any]) -> models.Batch:
        """End some assignments, so that anyone may take their cases."""
        return batches.return_to_pool(self.user, self.get_organizer(slug).challenge, body["assignments"])


class PicksEndpoint(OrganizerEndpoint):
    @operation("pick_cases", Batch, body=NewPicks)
    def post(self, slug: str, body: dict[str, Any]) -> models.Batch:
        """Add cases to the plan, or ask for more reviews of them.

        They are handed out before the rest. One that is decided reopens if it has fewer reviews, unless it is
        released.
        """
        organizer = self.get_organizer(slug)
        case_ids = list(_chosen_cases(organizer, body["cases"]).values_list("pk", flat=True))
        return batches.pick_cases(self.user, organizer.challenge, case_ids, reviews=body["reviews"])


class PlanPreviewEndpoint(OrganizerEndpoint):
    @operation("preview_plan", PlanPreview, body=NewPlanTerms)
    def post(self, slug: str, body: dict[str, Any]) -> dict[str, Any]:
        """Propose how to spend the reviewers' hours.

        Nothing is saved. A term that you leave out is as the plan's page suggests it.
        """
        organizer = self.get_organizer(slug)
        challenge = organizer.challenge
        hours = {member: assigning.offered_hours(member) for member in assigning.reviewing_members(challenge)}
        for offered in body.pop("hours", ()):
            hours[_find_reviewer(hours, offered["member"], "hours")] = offered["hours"]
        terms = replace(planning.suggested_terms(challenge), **body)
        proposal = planning.propose_plan(self.user, challenge, terms, hours)
        return {
            "previewed": previews.seal_preview(organizer, "plan", proposal.plan_to_adopt),
            "proposal": proposal,
            "flagged": [
                {"case": case_id, "reviews": reviews} for case_id, reviews in proposal.flagged.items()
            ],
            "drawn": list(proposal.drawn),
            "shares": _describe_shares(proposal.assignment, proposal.assignment.pairs),
        }


class PlansEndpoint(OrganizerEndpoint):
    @operation("adopt_plan", Batch, body=PreviewedPlan, status=201)
    def post(self, slug: str, body: dict[str, Any]) -> models.Batch:
        """Adopt a plan that you previewed.

        Cases that were picked or decided meanwhile stay as they are. If the preview is too old, or anyone's
        hours have changed since, the answer is 409.
        """
        organizer = self.get_organizer(slug)
        try:
            proposed = previews.unseal_preview(organizer, "plan", body["previewed"])
        except ActionError as error:
            raise OutdatedError("That preview is too old, altered or not yours. Make a new one.") from error
        return planning.adopt_plan(self.user, organizer.challenge, proposed)


class BatchesEndpoint(OrganizerEndpoint):
    @operation("list_batches", Batch, many=True)
    def get(self, slug: str) -> Pageable:
        """The bulk actions and plans so far."""
        return self.get_organizer(slug).challenge.batches.select_related("author").defer("undo")


class UndoingEndpoint(OrganizerEndpoint):
    @operation("undo_batch", Batch)
    def post(self, id: int) -> models.Batch:
        """Undo a bulk action or a plan.

        Verdicts that were given meanwhile stay.
        """
        batch = self.get_organized(models.Batch.objects.all(), id)
        batches.undo_batch(self.user, batch)
        batch.refresh_from_db(fields=["undone_at"])
        return batch
