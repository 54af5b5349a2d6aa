"""`reproof runner-token`: make, list and revoke the tokens of runners."""

from reproof.cli.terminal import say, say_status
from reviews.models import Runner
from reviews.reruns import runners


def print_new_token(name: str) -> None:
    say(runners.create_runner(name))


def revoke_token(name: str) -> None:
    runners.revoke_runner(name)
    say(f"Revoked the token of “{name}”.")


def list_runners() -> None:
    """Print each runner that has a token, how it fares and when it was last heard from."""
    listed = list(runners.active_runners())
    for runner in listed:
        seen = f"last heard from {runner.seen_at:%Y-%m-%d %H:%M %Z}" if runner.seen_at else "never heard from"
        say_status(_condition_of(runner), f"{runner}, {seen}. {runner.problem}".rstrip())
    if not listed:
        say("There is no runner. Make a token with: reproof runner-token NAME")


def _condition_of(runner: Runner) -> str:
    if not runner.is_alive:
        return "silent"
    return "failing" if runner.problem else "ready"
