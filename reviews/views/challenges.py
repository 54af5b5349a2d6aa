"""The list of challenges, a challenge's submissions, and its settings."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from reviews.domain import access, challenges, reports
from reviews.models import Case, Decision, Finding, PaperAlias, Revision, Role, RubricVersion
from reviews.reports import keys
from reviews.views.base import Form, Request, challenge_of, errors_as_messages, errors_in, page
from workspaces.text import clean

PAGE_SIZE = 50
_UNDECIDED = Case.objects.filter(revision=OuterRef("pk"), retired=False).exclude(decision__state="decided")
_PROBLEMS = Finding.objects.filter(revision=OuterRef("pk"), severity="problem", dismissal=None)
_TWINS = Finding.objects.filter(revision=OuterRef("pk"), code="near-identical", dismissal=None)
_FILTERS = {
    "": ("All", Q()),
    "missed": ("Missed an anchor", Q(anchor_counts__has_key="outside")),
    "unfinished": ("Gate fails", Q(gate_result="fail")),
    "problem": ("Problem found", Q(Exists(_PROBLEMS))),
    "twin": ("Near-identical", Q(Exists(_TWINS))),
    "open": ("Claims undecided", Q(Exists(_UNDECIDED))),
    "paper": ("Paper needed", Q(submission__paper=None)),
}


class ChallengeForm(Form):
    name = forms.CharField(max_length=200)


class PolicyForm(ChallengeForm):
    confirm_falsified = forms.BooleanField(
        required=False,
        label="A second person confirms each Falsified",
        help_text="This is off anyway while only one member can review.",
    )


def home(request: Request) -> HttpResponse:
    form = ChallengeForm.of(request)
    if form.is_valid():
        with errors_in(form):
            return redirect(challenges.create(request.user, form.cleaned_data["name"]))
    memberships = request.user.memberships.select_related("challenge").order_by("challenge__name")
    return render(request, "challenges/home.html", {"memberships": memberships, "form": form})


def submissions(request: Request, slug: str) -> HttpResponse:
    challenge = challenge_of(request, slug)
    latest = access.revisions_for(request.user).filter(submission__challenge=challenge, is_latest=True)
    query, show = clean(request.GET.get("q", "")).strip(), request.GET.get("show", "")
    reviews = access.require(request.user, challenge).reviews
    filters = {
        name: found for name, found in _FILTERS.items() if reviews or name not in ("open", "problem", "twin")
    }
    matching = _search(latest, query).filter(filters.get(show, filters[""])[1])
    ids = matching.order_by("submission").values_list("pk", flat=True)
    rows = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    present = Q(cases__retired=False)
    shown = (
        Revision.objects.filter(pk__in=list(rows))
        .select_related("submission__participant", "submission__paper")
        .annotate(
            has_twin=Exists(_TWINS),
            has_rubric=Exists(RubricVersion.objects.filter(paper=OuterRef("submission__paper"))),
            has_problem=Exists(_PROBLEMS),
            case_count=Count("cases", present),
            decided_count=Count("cases", present & Q(cases__decision__state=Decision.State.DECIDED)),
        )
        .order_by("submission")
    )
    waiting = Case.objects.filter(
        revision__submission__in=access.reviewable_by(request.user).filter(challenge=challenge),
        revision__is_latest=True,
        retired=False,
        decision__state__in=[Decision.State.AWAITING, Decision.State.DISPUTED],
    ).select_related("decision", "revision__submission__participant")
    return page(
        request,
        challenge,
        "challenges/submissions.html",
        rows=rows,
        revisions=shown,
        is_empty=not rows.paginator.count and not query and not show,
        waiting=waiting.order_by("decision__state", "pk")[:20],
        query=query,
        show=show,
        filters={name: label for name, (label, _) in filters.items()},
    )


def _search(revisions: QuerySet[Revision], query: str) -> QuerySet[Revision]:
    for word in query.split()[:10]:
        by_alias = PaperAlias.objects.filter(paper=OuterRef("submission__paper"), text__icontains=word)
        revisions = revisions.filter(
            Q(submission__title__icontains=word)
            | Q(submission__participant__name__icontains=word)
            | Q(submission__paper__title__icontains=word)
            | Exists(by_alias)
        )
    return revisions


def policy(request: Request, slug: str) -> HttpResponse:
    challenge = challenge_of(request, slug, Role.ORGANIZER)
    form = PolicyForm.of(
        request, initial={"name": challenge.name, "confirm_falsified": challenge.confirm_falsified}
    )
    if form.is_valid():
        challenges.set_policy(request.user, challenge, **form.cleaned_data)
        messages.success(request, "The settings are saved.")
        return redirect("policy", slug)
    key = challenge.signing_key or reports.keyring().site_key()
    certificate = reports.keyring().certificate(key)
    signer = {"key": key, "name": keys.name_of(certificate), "until": certificate.not_valid_after_utc}
    return page(request, challenge, "challenges/policy.html", form=form, signer=signer)


@require_POST
def signing_key(request: Request, slug: str) -> HttpResponse:
    challenge = challenge_of(request, slug, Role.ORGANIZER)
    file = request.FILES.get("key")
    with errors_as_messages(request):
        pkcs12 = None if "use_site_key" in request.POST else file.read(keys.MAX_FILE_BYTES) if file else b""
        challenges.set_signing_key(request.user, challenge, pkcs12, request.POST.get("passphrase", ""))
        messages.success(request, "New reports will be signed with this key. Earlier ones still verify.")
    return redirect("policy", slug)
