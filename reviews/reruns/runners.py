"""Runners' tokens, and whether any runner can take work. A runner serves every challenge of the site."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from reviews.accounts.tokens import MAX_TOKEN_NAME_LENGTH, TOKEN_PREFIX, hash_secret
from reviews.errors import ActionError
from reviews.models import Runner
from reviews.models.reruns import MAX_SILENCE
from workspaces.text.masking import mask
from workspaces.text.strings import one_line

RUNNER_TOKEN_PREFIX = f"{TOKEN_PREFIX}runner_"
_MAX_SEEN_LAG = timedelta(seconds=15)  # so that an idle runner's requests seldom write


def active_runners() -> QuerySet[Runner]:
    """Return the runners whose token is not revoked."""
    return Runner.objects.filter(revoked_at=None)


def create_runner(name: str, *, is_local: bool = False) -> str:
    """Make a runner and return its token, which is not kept."""
    name = one_line(name, MAX_TOKEN_NAME_LENGTH)
    if not name:
        raise ActionError("Name the runner, after its machine say.")
    secret = RUNNER_TOKEN_PREFIX + secrets.token_hex(24)
    try:
        with transaction.atomic():
            Runner.objects.create(name=name, secret_hash=hash_secret(secret), is_local=is_local)
    except IntegrityError as error:
        raise ActionError(f"There is a runner named “{name}”. Revoke it, or choose another name.") from error
    return secret


def revoke_runner(name: str) -> None:
    """End a runner's token. What it holds goes back to the queue, as a dead runner's does."""
    named = active_runners().filter(name=one_line(name, MAX_TOKEN_NAME_LENGTH))
    if named.filter(is_local=True).exists():
        raise ActionError("That one belongs to `serve`. To do without it, set REPROOF_LOCAL_RUNNER=off.")
    if not named.update(revoked_at=timezone.now()):
        raise ActionError(f"There is no runner named “{one_line(name)}”.")


@contextmanager
def local_runner_token() -> Iterator[str]:
    """Yield a token for the runner that `serve` starts, and revoke it afterwards.

    Those that a killed `serve` left behind are revoked first.
    """
    now = timezone.now()
    local_runners = active_runners().filter(is_local=True)
    heard_from = local_runners.alias(last=Coalesce("seen_at", "created_at"))
    heard_from.filter(last__lt=now - MAX_SILENCE).update(revoked_at=now)
    name = f"local-{secrets.token_hex(3)}"
    try:
        yield create_runner(name, is_local=True)
    finally:
        local_runners.filter(name=name).update(revoked_at=timezone.now())


def find_runner(secret: str) -> Runner | None:
    return active_runners().filter(secret_hash=hash_secret(secret)).first()


def note_alive(runner: Runner, problem: str = "") -> None:
    """Record that a runner was heard from, and why its self-test failed if it did."""
    now = timezone.now()
    is_noted = runner.seen_at is not None and now - runner.seen_at < _MAX_SEEN_LAG
    if not is_noted or problem != runner.problem:
        Runner.objects.filter(pk=runner.pk).update(seen_at=now, problem=problem)


def why_nothing_runs() -> str:
    """Say why a queued rerun would not be taken, or return "" if a runner is ready for it."""
    alive = [runner for runner in active_runners() if runner.is_alive]
    if any(not runner.problem for runner in alive):
        return ""
    if alive:
        runner = alive[0]
        return f"The runner “{runner}” failed its self-test, so it runs nothing. {mask(runner.problem)}"
    return (
        "No runner is alive, so reruns wait. Whoever operates the site can start one with “reproof runner”."
    )
