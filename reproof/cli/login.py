"""`reproof login` and `reproof token`: get into the site, or into its API, without a password."""

from django.urls import reverse
from sesame.utils import get_query_string

from reproof import home
from reproof.cli.lookups import user_or_owner
from reproof.cli.terminal import say
from reviews.accounts import tokens
from reviews.models import User


def print_sign_in_link(username: str) -> None:
    say(sign_in_link(user_or_owner(username)))


def print_new_token(
    username: str, *, purpose: str, read_only: bool, is_agent: bool, days: int | None
) -> None:
    user = user_or_owner(username)
    say(tokens.create_token(user, purpose, read_only=read_only, is_agent=is_agent, days=days))


def sign_in_link(user: User) -> str:
    """Return a whole address that signs the user in, once."""
    return f"{home.site_url()}{reverse('sign-in-link')}{get_query_string(user)}"
