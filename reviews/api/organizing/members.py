"""A challenge's members, and their conflicts."""

from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from reviews import access, models
from reviews.api.fields import (
    IdField,
    InputSerializer,
    JsonInputSerializer,
    NumberField,
    OutputSerializer,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.organizing.base import Done, OrganizerEndpoint
from reviews.api.paging import Pageable
from reviews.errors import ActionError
from reviews.models import Challenge, Membership, Role
from reviews.outdated import fingerprint_of, refuse_if_outdated
from reviews.people import conflicts, memberships, participants, person

_OUTDATED = "Nothing was changed: this member has changed since you read `seen`. Read them again."


class Member(OutputSerializer):
    id = serializers.IntegerField()
    username = serializers.CharField(source="user.username")
    name = serializers.CharField(source="user")
    role = serializers.ChoiceField(Role.values)
    email = TextOrNullField(help_text="As the organizers list it. It is not proven.")
    hours = serializers.FloatField(allow_null=True, help_text="Offered for reviewing, in all.")
    topics = TextOrNullField(help_text="Separated by commas.")
    participant = TextOrNullField(help_text="The name under which their work is imported.")
    seen = serializers.SerializerMethodField(help_text="Send this with a change.")

    def get_seen(self, member: Any) -> str:
        return _fingerprint_of_member(member)


class Conflict(OutputSerializer):
    """What keeps a member from the work of one participant, or on one paper."""

    id = serializers.IntegerField()
    member = serializers.IntegerField(
        source="member_id", allow_null=True, help_text="Null if they have left."
    )
    name = serializers.CharField(source="user", help_text="The member's.")
    participant = TextOrNullField()
    paper = serializers.IntegerField(source="paper_id", allow_null=True)


class DeclaredConflict(Conflict):
    warning = TextOrNullField(help_text="Set if it matches no participant or paper yet.")


class MemberFilters(InputSerializer):
    role = serializers.ChoiceField(Role.values, required=False)


class MemberChange(JsonInputSerializer):
    seen = serializers.CharField(max_length=100, help_text="The member's `seen`, as you last read it.")


class NewRole(MemberChange):
    role = serializers.ChoiceField(Role.values)


class NewDetails(MemberChange):
    email = serializers.EmailField(max_length=person.MAX_EMAIL_LENGTH, required=False, allow_blank=True)
    hours = NumberField(min_value=0, max_value=person.MAX_HOURS, required=False, allow_null=True)
    topics = serializers.CharField(max_length=person.MAX_TOPICS_LENGTH, required=False, allow_blank=True)
    participant = serializers.CharField(
        max_length=person.MAX_PARTICIPANT_LENGTH,
        required=False,
        allow_blank=True,
        help_text="They see, revise and answer for all that is imported under this name. Empty unties them.",
    )

    def validate_topics(self, topics: str) -> str:
        try:
            return person.read_topics(topics)
        except ValueError as error:
            raise serializers.ValidationError(f"{str(error).capitalize()}.") from error


class NewConflict(JsonInputSerializer):
    member = IdField()
    participant = serializers.CharField(
        max_length=person.MAX_PARTICIPANT_LENGTH, required=False, help_text="A name. They may submit later."
    )
    paper = IdField(required=False)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if ("participant" in values) == ("paper" in values):
            raise serializers.ValidationError("Give `participant` or `paper`: one of the two.")
        return values


def member_id_of_user(challenge: Challenge) -> Subquery:
    """Select, for a row that has a `user`, the id of their membership in a challenge."""
    return Subquery(challenge.memberships.filter(user=OuterRef("user")).values("pk"))


def _members_of(challenge: Challenge) -> QuerySet[Any]:
    """Return a challenge's members, each with the name of the `participant` that they represent."""
    tied = participants.named_participants(challenge).filter(user=OuterRef("user")).values("name")
    return challenge.memberships.select_related("user").annotate(participant=Subquery(tied[:1]))


def _fingerprint_of_member(member: Any) -> str:
    return fingerprint_of([member.role, member.email, member.hours, member.topics, member.participant])


class _OneMemberEndpoint(OrganizerEndpoint):
    def get_listed_member(self, id: int) -> Any:
        """Return one of `_members_of` a challenge that the caller organizes, or raise `Http404`."""
        challenge = self.get_organized(Membership.objects.all(), id).challenge
        return _members_of(challenge).get(pk=id)

    def lock_member(self, id: int, seen: str) -> Any:
        """Take the challenge's lock and return a member, or refuse unless they are as they were `seen`."""
        challenge = self.get_organized(Membership.objects.all(), id).challenge
        access.lock_challenge(challenge)
        member = get_object_or_404(_members_of(challenge), pk=id)
        refuse_if_outdated(seen, _fingerprint_of_member(member), _OUTDATED)
        return member


class MembersEndpoint(OrganizerEndpoint):
    @operation("list_members", Member, query=MemberFilters, many=True)
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """A challenge's members.

        For organizers, as is all that follows about members and conflicts.
        """
        return _members_of(self.get_organizer(slug).challenge).filter(**query)


class MemberEndpoint(_OneMemberEndpoint):
    @operation("get_member", Member)
    def get(self, id: int) -> Any:
        """One member."""
        return self.get_listed_member(id)

    @operation("change_member", Member, body=NewDetails)
    def post(self, id: int, body: dict[str, Any]) -> Any:
        """Change what the organizers list for a member.

        What you leave out stays. All of it is saved or none.
        """
        with transaction.atomic():
            member = self.lock_member(id, body["seen"])
            details = {name: body.get(name, getattr(member, name)) for name in ("email", "hours", "topics")}
            memberships.set_member_details(self.user, member, **details)
            if "participant" in body:
                participants.tie_participant(self.user, member, body["participant"])
            return _members_of(member.challenge).get(pk=id)


class RoleEndpoint(_OneMemberEndpoint):
    @operation("change_role", Member, body=NewRole)
    def post(self, id: int, body: dict[str, Any]) -> Any:
        """Change a member's role.

        A challenge keeps at least one organizer. If they no longer review, their cases become unassigned.
        """
        with transaction.atomic():
            member = self.lock_member(id, body["seen"])
            memberships.set_role(self.user, member, body["role"])
        return member


class RemovalEndpoint(_OneMemberEndpoint):
    @operation("remove_member", Done, body=MemberChange)
    def post(self, id: int, body: dict[str, Any]) -> dict[str, str]:
        """Remove a member.

        Their verdicts and submissions stay, and the cases that they held become unassigned.
        """
        with transaction.atomic():
            member = self.lock_member(id, body["seen"])
            memberships.set_role(self.user, member, None)
        return {"message": f"{member.user} is no longer a member."}


class ConflictsEndpoint(OrganizerEndpoint):
    @operation("list_conflicts", Conflict, many=True)
    def get(self, slug: str) -> Pageable:
        """The members' conflicts."""
        challenge = self.get_organizer(slug).challenge
        return challenge.conflicts.select_related("user").annotate(member_id=member_id_of_user(challenge))

    @operation("declare_conflict", DeclaredConflict, body=NewConflict, status=201)
    def post(self, slug: str, body: dict[str, Any]) -> Any:
        """Declare a member's conflict with a participant or a paper.

        They lose those cases, and their verdicts on them stop counting. Sent again, it changes nothing.
        """
        challenge = self.get_organizer(slug).challenge
        member = challenge.memberships.filter(pk=body["member"]).first()
        paper = challenge.papers.filter(pk=body.get("paper", 0)).first()
        if member is None:
            raise ActionError("This challenge has no such member.", "member")
        if paper is None and "paper" in body:
            raise ActionError("This challenge has no such paper.", "paper")
        conflict: Any = conflicts.declare_conflict(
            self.user, member, participant=body.get("participant", ""), paper=paper
        )
        conflict.member_id = member.pk
        conflict.warning = conflicts.doubt_about_conflict(conflict)
        return conflict


class LiftingEndpoint(OrganizerEndpoint):
    @operation("lift_conflict", Done)
    def post(self, id: int) -> dict[str, str]:
        """Lift a conflict.

        Another organizer lifts one of yours, if there is another.
        """
        conflict = self.get_organized(models.Conflict.objects.all(), id)
        message = f"{conflict.user} no longer has a conflict with {conflict}."
        conflicts.lift_conflict(self.user, conflict)
        return {"message": message}
