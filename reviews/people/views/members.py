"""A challenge's members."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from reviews.models import Challenge, Conflict, Invitation, Membership, Reading, Role
from reviews.models.cases import is_present
from reviews.outdated import fingerprint_of
from reviews.people import (
    conflicts,
    digest_mail,
    invitation_mail,
    invitations,
    memberships,
    merging,
    participants,
)
from reviews.people.known_people import conflict_entries
from reviews.people.views.forms import InvitationForm, MemberForm
from reviews.web.base import (
    Request,
    errors_as_messages,
    errors_in_form,
    get_challenge_or_404,
    render_page,
    site_base_url,
)
from workspaces.text.strings import one_line

PAGE_SIZE = 50
_MAX_SEARCH_WORDS = 10
_MAX_SUGGESTED_PARTICIPANTS = 2000


@dataclass(frozen=True)
class MemberDetails:
    """A member, with what the pages show beside their name."""

    membership: Membership
    verdicts: int
    participant: str  # the name of the one that they are tied to
    conflicts: list[Conflict]


class JoinLink(NamedTuple):
    """A role, and its join link if it has one."""

    role: str
    invitation: Invitation | None
    url: str


def list_members(request: Request, slug: str) -> HttpResponse:
    """List the members and the join links. A POST makes a one-off invitation, whose link is shown once."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    new_link = ""
    form = InvitationForm.for_request(request)
    if form.is_valid():
        token = invitations.make_one_off_invitation(request.user, challenge, **form.cleaned_data)
        new_link = invitation_mail.link_for_token(site_base_url(request), token)
        form = InvitationForm()

    query = one_line(request.GET.get("q", ""))
    members = _search_members(challenge, query)
    totals = Counter(members.values_list("role", flat=True))
    chosen_role = request.GET.get("role", "")
    if chosen_role in Role.values:
        members = members.filter(role=chosen_role)
    else:
        chosen_role = ""
    rows = Paginator(members, PAGE_SIZE).get_page(request.GET.get("page"))
    return render_page(
        request,
        challenge,
        "people/index.html",
        form=form,
        link=new_link,
        is_site_local=not settings.SITE_URL,
        query=query,
        sends_mail=settings.SENDS_MAIL,
        role=chosen_role,
        total=totals.total(),
        roles=[(role, label, totals[role]) for role, label in Role.choices],
        rows=rows,
        members=_with_details(challenge, list(rows)),
        invited=invitations.open_invitations().filter(challenge=challenge, reusable=False).count(),
        join_links=_join_links(challenge, site_base_url(request)),
    )


def _search_members(challenge: Challenge, query: str) -> QuerySet[Membership]:
    """Return the members who have every word of `query` in a name, an address or their topics."""
    members = challenge.memberships.select_related("user").order_by("role", Lower("user__name"), "pk")
    for word in query.split()[:_MAX_SEARCH_WORDS]:
        tied_participants = participants.named_participants(challenge).filter(
            name__icontains=word, user__isnull=False
        )
        members = members.filter(
            Q(user__name__icontains=word)
            | Q(user__username__icontains=word)
            | Q(email__icontains=word)
            | Q(invited_as__icontains=word)
            | Q(topics__icontains=word)
            | Q(user__in=tied_participants.values("user"))
        )
    return members


def _join_links(challenge: Challenge, site: str) -> list[JoinLink]:
    """Return an entry for each role, from the one with fewest rights."""
    invitation_by_role = {
        invitation.role: invitation for invitation in challenge.invitations.filter(reusable=True)
    }
    join_links = []
    for role in reversed(Role.values):
        invitation = invitation_by_role.get(role)
        url = invitation_mail.invitation_link(site, invitation) if invitation else ""
        join_links.append(JoinLink(role, invitation, url))
    return join_links


def _with_details(challenge: Challenge, members: list[Membership]) -> list[MemberDetails]:
    """Look up the members' details, in three queries however many they are."""
    user_ids = [member.user_id for member in members]
    readings = Reading.objects.filter(
        is_present("case__"),
        user__in=user_ids,
        stands=True,
        case__revision__submission__challenge=challenge,
        case__revision__submission__withdrawn_at=None,
    )
    verdict_counts = dict(readings.values_list("user").annotate(Count("pk")))
    tied_participants = participants.named_participants(challenge).filter(user__in=user_ids)
    participant_names = dict(tied_participants.values_list("user", "name"))
    all_conflicts = list(challenge.conflicts.filter(user__in=user_ids).select_related("paper").order_by("pk"))
    return [
        MemberDetails(
            membership=member,
            verdicts=verdict_counts.get(member.user_id, 0),
            participant=participant_names.get(member.user_id, ""),
            conflicts=[conflict for conflict in all_conflicts if conflict.user_id == member.user_id],
        )
        for member in members
    ]


def edit_member(request: Request, slug: str, pk: int) -> HttpResponse:
    """Show one member, and save their details, new conflicts and participant: all of these or none."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    member = get_object_or_404(challenge.memberships, pk=pk)
    form = MemberForm.for_request(request, initial=memberships.listed_details(member))
    seen = request.POST.get("seen")
    if form.is_valid():
        with errors_in_form(form), transaction.atomic():
            seen = None  # a refusal says what is stored, which they have then seen
            memberships.lock_and_refuse_if_edited(member, request.POST.get("seen"))
            _save_member(request, challenge, member, form)
            return redirect("member", slug, pk)
        member.refresh_from_db()
    (details,) = _with_details(challenge, [member])
    untied_participants = participants.named_participants(challenge).filter(user=None).order_by("name_key")
    return render_page(
        request,
        challenge,
        "people/member.html",
        form=form,
        roles=Role.choices,
        names=untied_participants.values_list("name", flat=True)[:_MAX_SUGGESTED_PARTICIPANTS],
        membership=member,
        verdicts=details.verdicts,
        conflicts=[(conflict, conflicts.doubt_about_conflict(conflict)) for conflict in details.conflicts],
        giving_way=merging.submissions_giving_way(challenge, member.user),
        seen=seen or fingerprint_of(memberships.listed_details(member)),
    )


def _save_member(request: Request, challenge: Challenge, member: Membership, form: MemberForm) -> None:
    """Save all that was typed and say so, with a warning for each new conflict that matches nothing."""
    typed = form.cleaned_data
    user = request.user
    memberships.set_member_details(
        user, member, email=typed["email"], hours=typed["hours"], topics=typed["topics"]
    )
    declared = memberships.declare_conflicts(user, member, conflict_entries(challenge, typed["conflicts"]))
    participants.tie_participant(user, member, typed["participant"])
    messages.success(request, "Saved.")
    for conflict in declared:
        if conflicts.doubt_about_conflict(conflict):
            messages.error(request, f"The conflict with {conflict} covers no work yet. Check its spelling.")


@require_POST
def lift_conflict(request: Request, slug: str, pk: int) -> HttpResponse:
    """Lift a conflict, and go back to its member's page unless they have left."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    conflict = get_object_or_404(challenge.conflicts, pk=pk)
    member = challenge.memberships.filter(user=conflict.user).first()
    with errors_as_messages(request):
        conflicts.lift_conflict(request.user, conflict)
        messages.success(request, f"{conflict.user} no longer has a conflict with {conflict}.")
    return redirect("member", slug, member.pk) if member else redirect("people", slug)


@require_POST
def set_role(request: Request, slug: str, pk: int) -> HttpResponse:
    """Change a member's role, or remove them. An organizer who steps down is sent to the home page."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    membership = get_object_or_404(challenge.memberships, pk=pk)
    role = request.POST.get("role", "")
    seen = request.POST.get("seen")
    with errors_as_messages(request):
        if "remove" in request.POST:
            memberships.set_role(request.user, membership, None, seen)
            messages.success(request, f"{membership.user} is no longer a member.")
        elif role in Role.values:
            memberships.set_role(request.user, membership, role, seen)
            messages.success(request, f"{membership.user} is now {memberships.role_with_article(role)}.")
    still_organizes = request.user.memberships.filter(challenge__slug=slug, role=Role.ORGANIZER).exists()
    return redirect("people", slug) if still_organizes else redirect("home")


@require_POST
def send_digest(request: Request, slug: str) -> HttpResponse:
    """Start a job that sends the digest, and go to its page."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    force = "force" in request.POST
    with errors_as_messages(request):
        job = digest_mail.start_digest_job(request.user, challenge, site_base_url(request), force=force)
        return redirect(job)
    return redirect("people", slug)
