"""The forms for a challenge and its settings."""

from django import forms

from reviews.challenges.challenges import MAX_CHALLENGE_NAME_LENGTH, POLICY_LIMITS
from reviews.web.base import Form
from reviews.web.edit_forms import EditForm


class ChallengeForm(Form):
    name = forms.CharField(max_length=MAX_CHALLENGE_NAME_LENGTH)


def _checkbox(label: str, help_text: str = "") -> forms.BooleanField:
    return forms.BooleanField(required=False, label=label, help_text=help_text)


def _whole_number(name: str, label: str, help_text: str = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, **POLICY_LIMITS[name])


class PolicyForm(ChallengeForm, EditForm):
    """A field for each of a challenge's `POLICY_FIELDS`."""

    guidance = forms.CharField(
        required=False,
        **POLICY_LIMITS["guidance"],
        widget=forms.Textarea({"rows": 3}),
        help_text="What the verdicts mean here, and anything else that every member should know.",
    )
    takes_uploads = _checkbox("Submitters may upload and revise")
    quota_megabytes = forms.IntegerField(
        label="Megabytes that each submitter may store",
        required=False,
        **POLICY_LIMITS["quota_megabytes"],
        help_text="Unpacked, over all their revisions. A file that several share counts once.",
    )
    reviews_needed = _whole_number(
        "reviews_needed",
        "Reviews needed for a decision",
        help_text="An organizer's ruling can stand in for the rest.",
    )
    confirm_falsified = _checkbox(
        "A second person confirms each Falsified", "This is off anyway while only one member can review."
    )
    blind = _checkbox(
        "Strictly blind review",
        "Until they give a verdict on a claim, reviewers see neither a Falsified that awaits "
        "confirmation nor a report that covers it.",
    )
    hides_leads = _checkbox(
        "Reviewers see a model's leads only after their own verdict",
        "A lead saves time, but may steer. A reviewer always sees their own agent's.",
    )
    lease_minutes = _whole_number("lease_minutes", "Minutes for which “Next case” reserves a case")
    points_verified = _whole_number("points_verified", "Verified")
    points_falsified = _whole_number("points_falsified", "Falsified")
    points_toy = _whole_number("points_toy", "Toy")
    points_inconclusive = _whole_number("points_inconclusive", "Inconclusive")
    reply_days = _whole_number(
        "reply_days",
        "Days for a submitter to answer a Falsified",
        help_text="With 0, it is released without notice.",
    )
    public = _checkbox(
        "Anyone may read the released results", "They show participants and reasons, and name no reviewer."
    )
    shares_reports = _checkbox(
        "Submitters may download their signed report once it is released", "A report names its reviewers."
    )
    allows_reruns = _checkbox(
        "Reviewers may run submitted code again",
        "It runs in a sandbox without network, once a person has confirmed the plan. "
        "Turning this off cancels the reruns that have not ended.",
    )

    def clean_quota_megabytes(self) -> int:
        """Leave the quota as it is if the form gives none."""
        return int(self.cleaned_data["quota_megabytes"] or self.initial["quota_megabytes"])
