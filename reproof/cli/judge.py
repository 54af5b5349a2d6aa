"""`reproof judge`: estimate what asking the model would cost, ask it, and say what was spent."""

import math
import sys
from contextlib import suppress
from functools import partial

import typer

from reproof.cli.lookups import existing_challenge
from reproof.cli.terminal import EXIT_FAILED, progress_bar, say, say_error, warn
from reviews.assistant import asking, judging, model_runs
from reviews.jobs import running
from reviews.models import Job
from reviews.people import memberships
from workspaces.text.strings import dollars, format_count


def ask_for_opinions(
    challenge_name: str,
    *,
    kinds: list[str],
    paper_id: str,
    only_decided: bool,
    again: bool,
    budget: int | None,
    dry_run: bool,
    is_confirmed: bool,
) -> None:
    """Ask the model about a challenge's claims or rubric items, and exit with 1 if any is left open."""
    asking.require_endpoint()  # which raises if no model is set up
    owner = memberships.site_owner()
    challenge = existing_challenge(challenge_name)
    scope = judging.JudgingScope.from_choices(challenge, kinds, paper_id, only_decided, again)
    estimate = judging.estimate_judging(owner, challenge, scope)
    if not estimate.questions:
        say("There is nothing to ask: no case or rubric item here lacks this model's opinion.")
        return

    budget = budget or estimate.budget
    _show_estimate(estimate, budget)
    if again:
        say("That is at most: a question whose evidence is unchanged costs nothing.")
    if dry_run:
        say("Nothing was sent.")
        return
    if sys.stdin.isatty() and sys.stdout.isatty() and not is_confirmed:
        typer.confirm("Send them?", abort=True)

    job = judging.start_judging(owner, challenge, scope, budget=budget, here=True)
    ask_in_one_turn = partial(judging.run_judging, turn=math.inf)
    with suppress(KeyboardInterrupt), progress_bar() as progress:  # the account says where it stopped
        running.perform_job(job, progress, handler=ask_in_one_turn)
    account = model_runs.account_of_run(job)
    _show_failed_questions(job)
    _show_account(account)
    _show_why_incomplete(account)
    if not account.is_complete:
        say("Run this again to ask the rest. No answer is paid for twice.", err=True)
        sys.exit(EXIT_FAILED)


def _show_estimate(estimate: asking.RunEstimate, budget: int) -> None:
    endpoint = estimate.endpoint
    say(f"{format_count(estimate.questions, 'question')} for {endpoint.model} at {endpoint.host}.")
    tokens = f"about {estimate.tokens_in:,} tokens in and at most {estimate.max_tokens_out:,} out"
    cost = "" if estimate.max_cost is None else f", up to about {dollars(estimate.max_cost)}"
    say(f"Estimate: {tokens}{cost}. Budget: {budget:,} tokens.")


def _show_failed_questions(job: Job) -> None:
    for exchange in model_runs.failed_exchanges(job.author, job):
        submission_id = exchange.revision.submission_id if exchange.revision else ""
        warn(f"Submission {submission_id}, {exchange}. {exchange.detail}")


def _show_account(account: model_runs.RunAccount) -> None:
    """Print what became of the questions, and what they cost."""
    parts = [f"{account.answered:,} answered ({account.unsupported:,} unsupported)"]
    other_counts = [
        ("answered before, at no cost", account.reused),
        *account.outcomes,
        ("not asked", account.unasked),
    ]
    for label, count in other_counts:
        if count:
            parts.append(f"{count:,} {label.lower()}")
    cost = "" if account.spending.cost is None else f", {dollars(account.spending.cost)}"
    say(f"{', '.join(parts)}. Spent {account.spending.tokens:,} tokens{cost}.")
    if account.leads:
        say(f"Leads: {account.leads}.")


def _show_why_incomplete(account: model_runs.RunAccount) -> None:
    warn(*account.warnings)
    if account.job.error:
        say_error(account.job.error)
    if account.tally.stopped == "budget":
        warn("The budget is spent, or too small for the next question.")
    elif account.tally.stopped:
        warn("It was stopped.")
