"""The links by which people join a challenge, and the list of people that makes many at once."""

from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from reviews import models
from reviews.api.base import MultipartEndpoint
from reviews.api.fields import (
    InputSerializer,
    JsonInputSerializer,
    OutputSerializer,
    TextListField,
    TextOrNullField,
)
from reviews.api.jobs import Job
from reviews.api.operations import operation
from reviews.api.organizing.base import Done, OrganizerEndpoint
from reviews.api.paging import Pageable
from reviews.errors import ActionError
from reviews.models import Role
from reviews.people import invitation_mail, invitations, roster
from reviews.people.people_file import check_list_size
from reviews.web.base import site_base_url
from workspaces.text.strings import one_line


class Invitation(OutputSerializer):
    id = serializers.IntegerField()
    role = serializers.ChoiceField(Role.values)
    note = TextOrNullField(help_text="Who it is for.")
    email = TextOrNullField()
    participant = TextOrNullField()
    reusable = serializers.BooleanField(help_text="A join link, which admits anyone until it is revoked.")
    link = serializers.SerializerMethodField(
        help_text="A one-off link is shown only when it is made. No link is shown to a read-only token or an "
        "agent's, since whoever follows it gains its role."
    )
    expires_at = serializers.DateTimeField(allow_null=True)
    mailed_at = serializers.DateTimeField(allow_null=True)
    mail_error = TextOrNullField()

    @extend_schema_field(serializers.URLField(allow_null=True))
    def get_link(self, invitation: models.Invitation) -> str | None:
        request = self.context["request"]
        if not request.auth.has_all_rights:
            return None
        if invitation.nonce:
            return invitation_mail.invitation_link(site_base_url(request), invitation)
        token = getattr(invitation, "new_token", "")
        return invitation_mail.link_for_token(site_base_url(request), token) if token else None


class ListedPerson(OutputSerializer):
    """One person of a list, as they are once it is loaded."""

    name = TextOrNullField(source="person.name")
    email = TextOrNullField(source="person.email")
    role = serializers.ChoiceField(Role.values, source="person.role")
    participant = TextOrNullField(source="person.participant")
    status = serializers.ChoiceField(["invited", "changed", "unchanged"])
    differences = TextListField()


class PeopleLoad(OutputSerializer):
    saved = serializers.BooleanField(help_text="False after a dry run.")
    seen = serializers.CharField(source="plan.token", help_text="Send a dry run's with the real one.")
    summary = serializers.CharField(source="plan.summary")
    warnings = TextListField(source="plan.warnings")
    people = ListedPerson(source="plan.changes", many=True)
    mail_job = serializers.IntegerField(allow_null=True, help_text="The job that sends the invitations.")


class NewInvitation(JsonInputSerializer):
    role = serializers.ChoiceField(Role.values)
    note = serializers.CharField(
        max_length=invitations.MAX_NOTE_LENGTH,
        default="",
        allow_blank=True,
        help_text="Who it is for. Only organizers see this. A join link has none.",
    )
    reusable = serializers.BooleanField(default=False, help_text="Return the role's join link instead.")


class PeopleToLoad(InputSerializer):
    file = serializers.FileField(help_text="CSV, xlsx, or addresses as a mail program writes them.")
    role = serializers.ChoiceField(
        Role.values, default=Role.REVIEWER.value, help_text="For newcomers whom the list gives none."
    )
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would change.")
    seen = serializers.CharField(
        max_length=100,
        default="",
        allow_blank=True,
        help_text="A dry run's. If the load would now differ from it, the answer is 409.",
    )
    send_mail = serializers.BooleanField(default=False, help_text="E-mail the invitations that it makes.")


class InvitationsEndpoint(OrganizerEndpoint):
    @operation("list_invitations", Invitation, many=True)
    def get(self, slug: str) -> Pageable:
        """The invitations and join links that are open.

        For organizers, as is all that follows about invitations.
        """
        return invitations.open_invitations().filter(challenge=self.get_organizer(slug).challenge)

    @operation("invite", Invitation, body=NewInvitation, status=201)
    def post(self, slug: str, body: dict[str, Any]) -> Any:
        """Make a one-off invitation, or a role's join link.

        A one-off link admits one person within 14 days. To invite people by address, load a list.
        """
        challenge = self.get_organizer(slug).challenge
        if body["reusable"]:
            return invitations.open_join_link(self.user, challenge, body["role"])
        note = one_line(body["note"], invitations.MAX_NOTE_LENGTH)
        token = invitations.make_one_off_invitation(self.user, challenge, body["role"], note)
        invitation: Any = invitations.find_invitation(token)
        invitation.new_token = token
        return invitation


class PeopleEndpoint(OrganizerEndpoint, MultipartEndpoint):
    @operation("load_people", PeopleLoad, body=PeopleToLoad)
    def post(self, slug: str, body: dict[str, Any]) -> dict[str, Any]:
        """Load a list of people.

        It invites those who are new and brings the others up to date: all of them or none. It removes nobody
        and lifts no conflict. The list of invitations then has the links.
        """
        challenge = self.get_organizer(slug).challenge
        check_list_size(body["file"].size)
        data = body["file"].read()
        if body["dry_run"]:
            return {
                "saved": False,
                "plan": roster.plan_roster(challenge, data, body["role"]),
                "mail_job": None,
            }
        job = None
        with transaction.atomic():
            plan = roster.load_roster(self.user, challenge, data, body["role"], seen=body["seen"])
            if body["send_mail"]:
                site = site_base_url(self.request)
                job = invitation_mail.start_invite_job(self.user, challenge, plan.invitations, site)
        return {"saved": True, "plan": plan, "mail_job": job.pk if job else None}


class InvitationSendingEndpoint(OrganizerEndpoint):
    @operation("send_invitation", Job, status=202)
    def post(self, id: int) -> models.Job:
        """E-mail an invitation, or send it again.

        Its 14 days start again.
        """
        invitation = self.get_organized(invitations.open_invitations(), id)
        site = site_base_url(self.request)
        job = invitation_mail.start_invite_job(self.user, invitation.challenge, [invitation], site)
        if job is None:
            raise ActionError("This invitation has no e-mail address.")
        return job


class RevocationEndpoint(OrganizerEndpoint):
    @operation("revoke_invitation", Done)
    def post(self, id: int) -> dict[str, str]:
        """Revoke an invitation or a join link."""
        invitations.revoke_invitation(self.user, self.get_organized(models.Invitation.objects.all(), id))
        return {"message": "The link no longer works."}
