"""Compare the stored listing with what it should hold."""

from django.forms import model_to_dict

from reviews.domain import listing
from reviews.models import Challenge, ListedCase, ListedSubmission


def assert_in_step():
    for challenge in Challenge.objects.all():
        wanted = listing.derive(challenge, list(challenge.submissions.values_list("pk", flat=True)))
        for model, rows in zip((ListedSubmission, ListedCase), wanted, strict=True):
            stored = model.objects.filter(challenge=challenge)
            assert {r.pk: model_to_dict(r) for r in stored} == {r.pk: model_to_dict(r) for r in rows}
