"""The demo's accounts. Each is named for its role, and has no password."""

from django.contrib.auth.hashers import make_password
from django.utils.text import slugify

from reproof.demo.submissions import SUBMISSIONS
from reviews.models import Challenge, Role, User
from reviews.people import invitations, memberships, participants

FIRST_REVIEWER = "Demo reviewer 1"
SECOND_REVIEWER = "Demo reviewer 2"


def add_people(owner: User, challenge: Challenge) -> None:
    """Invite the reviewers, and give each team an account that owns its submissions."""
    for reviewer in (FIRST_REVIEWER, SECOND_REVIEWER):
        _invite_and_join(owner, challenge, reviewer, Role.REVIEWER)
    for team in sorted({submission.team for submission in SUBMISSIONS}):
        user = _invite_and_join(owner, challenge, team, Role.SUBMITTER)
        participants.tie_participant(owner, challenge.memberships.get(user=user), team)


def account_named(name: str) -> User:
    return User.objects.get(username=slugify(name))


def _invite_and_join(owner: User, challenge: Challenge, name: str, role: Role) -> User:
    invitations.make_one_off_invitation(owner, challenge, role, note=name)
    user = User(username=slugify(name), name=name, password=make_password(None))
    memberships.accept_invitation(user, challenge.invitations.get(note=name))
    return user
