"""The model's page, starting a run after its estimate, how the run went, and what the model was shown."""

import msgspec
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from reviews import access
from reviews.assistant import asking, drafting, judging, model_measures, model_runs
from reviews.assistant.views.forms import BudgetForm, ScopeForm
from reviews.errors import ActionError
from reviews.jobs.visibility import visible_jobs
from reviews.leads import shares
from reviews.models import Challenge, Job, Paper, Role
from reviews.web.base import Request, errors_in_form, get_challenge_or_404, render_page
from reviews.web.job_pages import render_job_page
from reviews.web.lookups import get_paper_or_404
from workspaces.storage import store

_MAX_RUNS_LISTED = 10


def model_overview(request: Request, slug: str) -> HttpResponse:
    """Show the form that starts a run, the latest runs, and how each model agrees with people."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    return _render_overview(request, challenge, ScopeForm())


def _render_overview(request: Request, challenge: Challenge, form: ScopeForm) -> HttpResponse:
    member = access.require_member(request.user, challenge)
    runs = asking.runs_of_challenge(challenge).select_related("author").order_by("-pk")[:_MAX_RUNS_LISTED]
    return render_page(
        request,
        challenge,
        "assistant/overview.html",
        form=form,
        endpoint=settings.MODEL_ENDPOINT,
        runs=[(job, asking.payload_of_run(job), asking.tally_of_run(job)) for job in runs],
        measures=model_measures.measure_models(member),
        lead_shares=shares.shares_by_model(member),
    )


def ask_for_opinions(request: Request, slug: str) -> HttpResponse:
    """Show the estimate for the scope in the query, and start the run once a budget is posted."""
    challenge = get_challenge_or_404(request, slug, Role.ORGANIZER)
    scope_form = ScopeForm(request.GET)
    has_scope = any(name in request.GET for name in scope_form.fields)
    if settings.MODEL_ENDPOINT is None or not has_scope:
        return redirect("model", slug)
    if scope_form.is_valid():
        with errors_in_form(scope_form):
            chosen = scope_form.cleaned_data
            scope = judging.JudgingScope.from_choices(
                challenge, chosen["what"], chosen["paper"], chosen["decided"], chosen["again"]
            )
            return _estimate_or_start_judging(request, challenge, scope)
    return _render_overview(request, challenge, scope_form)


def _estimate_or_start_judging(
    request: Request, challenge: Challenge, scope: judging.JudgingScope
) -> HttpResponse:
    budget_form = BudgetForm.for_request(request)
    if budget_form.is_valid():
        with errors_in_form(budget_form):
            job = judging.start_judging(
                request.user, challenge, scope, budget=budget_form.cleaned_data["budget"]
            )
            return redirect(job)
    estimate = judging.estimate_judging(request.user, challenge, scope)
    return _render_estimate(request, challenge, budget_form, estimate)


def ask_for_drafts(request: Request, pk: int) -> HttpResponse:
    """Show the estimate for the drafts that the query asks for, and start the run once a budget is posted."""
    paper = get_paper_or_404(request, pk, Role.ORGANIZER)
    budget_form = BudgetForm.for_request(request)
    parts = [part for part in drafting.PARTS if part in request.GET.getlist("what")]
    try:
        estimate = drafting.estimate_drafting(request.user, paper, parts)
    except ActionError as error:
        messages.error(request, str(error))
        return redirect("drafts", paper.pk)
    if budget_form.is_valid():
        with errors_in_form(budget_form):
            job = drafting.start_drafting(
                request.user, paper, parts, budget=budget_form.cleaned_data["budget"]
            )
            return redirect(job)
    return _render_estimate(request, paper.challenge, budget_form, estimate, paper)


def _render_estimate(
    request: Request,
    challenge: Challenge,
    form: BudgetForm,
    estimate: asking.RunEstimate,
    paper: Paper | None = None,
) -> HttpResponse:
    form.initial["budget"] = f"{estimate.budget:,}"
    return render_page(
        request, challenge, "assistant/estimate.html", form=form, estimate=estimate, paper=paper
    )


def judge_job_page(request: Request, job: Job) -> HttpResponse:
    """Show how a run for opinions went."""
    scope = judging.JUDGE_JOB.payload_of(job).scope
    return _render_run(request, job, _query_for_scope(job.challenge, scope))


def _query_for_scope(challenge: Challenge, scope: judging.JudgingScope) -> QueryDict:
    """Return what `ScopeForm` would send for a scope."""
    query = QueryDict(mutable=True)
    if scope.claims:
        query.appendlist("what", "claims")
    if scope.items:
        query.appendlist("what", "rubrics")
    if scope.leads:
        query.appendlist("what", "leads")
    if scope.decided:
        query["decided"] = "on"
    if scope.again:
        query["again"] = "on"
    if paper := challenge.papers.filter(pk=scope.paper or 0).first():
        query["paper"] = paper.public_id
    return query


def draft_job_page(request: Request, job: Job) -> HttpResponse:
    """Show how a run for drafts went."""
    payload = drafting.DRAFT_JOB.payload_of(job)
    paper = job.challenge.papers.filter(pk=payload.paper).first()
    query = QueryDict(mutable=True)
    query.setlist("what", payload.parts)
    return _render_run(request, job, query, paper)


def _render_run(request: Request, job: Job, ask_again: QueryDict, paper: Paper | None = None) -> HttpResponse:
    """Show how a run went. `ask_again` is the query that asks for the rest of it."""
    access.require_member(request.user, job.challenge, Role.ORGANIZER)
    return render_job_page(
        request,
        job,
        "assistant/run.html",
        account=model_runs.account_of_run(job),
        failures=model_runs.failed_exchanges(request.user, job),
        paper=paper,
        rest=ask_again.urlencode(),
    )


@require_POST
def stop_model_run(request: Request, pk: int) -> HttpResponse:
    job = get_object_or_404(visible_jobs(request.user), pk=pk)
    asking.stop_run(request.user, job)
    return redirect(job)


def show_exchange(request: Request, pk: int) -> HttpResponse:
    """Show what the model was sent and what it replied or, with `?download`, give the request itself."""
    readable = model_runs.readable_exchanges(request.user).select_related("challenge")
    exchange = get_object_or_404(readable, pk=pk)
    try:
        sent = store.read_blob(exchange.request_sha256)
    except FileNotFoundError as error:
        raise Http404 from error
    if "download" in request.GET:
        disposition = f'attachment; filename="request-{exchange.pk}.json"'
        return HttpResponse(sent, "application/json", headers={"Content-Disposition": disposition})
    system_message, user_message = msgspec.json.decode(sent)["messages"]
    return render_page(
        request,
        exchange.challenge,
        "assistant/exchange.html",
        exchange=exchange,
        instructions=system_message["content"],
        question=user_message["content"],
    )
