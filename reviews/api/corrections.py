"""People's corrections: made claims, added targets, cases set aside, the write-up and the paper."""

from typing import Any

from rest_framework import serializers

from reviews import models
from reviews.api.base import Endpoint
from reviews.api.cases import CaseInFull, CaseView, get_case_view, get_visible_case
from reviews.api.fields import MAX_LOCATOR_LENGTH, JsonInputSerializer
from reviews.api.operations import operation
from reviews.api.submissions import RevisionInFull, Submission, visible_submissions
from reviews.cases import correcting
from reviews.submissions import refiling, write_ups

_PLACE_HELP = "A locator: lines, a cell, a page or a whole file."


class NewClaim(JsonInputSerializer):
    at = serializers.CharField(max_length=MAX_LOCATOR_LENGTH, help_text=_PLACE_HELP)
    text = serializers.CharField(
        max_length=correcting.MAX_CLAIM_LENGTH,
        required=False,
        help_text="By default, the words at that place.",
    )


class CaseCorrection(JsonInputSerializer):
    seen = serializers.CharField(max_length=100, help_text="The case's `seen_claim`, as you last read it.")


class NewTarget(CaseCorrection):
    at = serializers.CharField(max_length=MAX_LOCATOR_LENGTH, help_text=_PLACE_HELP)


class NewLinks(CaseCorrection):
    targets = serializers.ListField(
        child=serializers.CharField(max_length=1100),
        max_length=1000,
        help_text="Ids of the revision's targets. None means that the claim is not addressed.",
    )


class OverridingCorrection(CaseCorrection):
    despite_verdicts = serializers.BooleanField(
        default=False, help_text="An organizer's word that other people's verdicts are to stop counting."
    )


class NewWording(OverridingCorrection):
    text = serializers.CharField(max_length=correcting.MAX_CLAIM_LENGTH)


class NewSetAside(OverridingCorrection):
    reason = serializers.CharField(max_length=correcting.MAX_REASON_LENGTH)


class NewWriteUp(JsonInputSerializer):
    path = serializers.CharField(
        max_length=MAX_LOCATOR_LENGTH, allow_blank=True, help_text="Empty to let Reproof choose again."
    )
    seen = serializers.CharField(
        max_length=MAX_LOCATOR_LENGTH,
        allow_blank=True,
        required=False,
        help_text="The revision's `write_up`, as you last read it.",
    )


class NewPaper(JsonInputSerializer):
    paper = serializers.CharField(max_length=200, help_text="An arXiv id, an OpenReview id or a DOI.")


class MadeClaimsEndpoint(Endpoint):
    @operation("make_claim", CaseInFull, body=NewClaim, status=201)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Make a claim from a place in the files.

        Returns its case. The revision must be the latest, and its paper must have no official claims.
        """
        case = correcting.make_claim(self.user, self.get_revision(id), **body)
        return get_case_view(self.user, case.pk)


class WordingEndpoint(Endpoint):
    @operation("reword_claim", CaseInFull, body=NewWording)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Reword a claim that a reviewer made.

        Its verdicts go stale. If one is someone else's, only an organizer can, with `despite_verdicts`.
        """
        correcting.reword_claim(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class TargetsEndpoint(Endpoint):
    @operation("add_target", CaseInFull, body=NewTarget, status=201)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Add a place in the files to a case's targets."""
        correcting.add_target(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class LinksEndpoint(Endpoint):
    @operation("link_targets", CaseInFull, body=NewLinks)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Say which of the revision's targets address a claim."""
        correcting.replace_targets(
            self.user, get_visible_case(self.user, id), body["targets"], seen=body["seen"]
        )
        return get_case_view(self.user, id)


class SetAsideEndpoint(Endpoint):
    @operation("set_case_aside", CaseInFull, body=NewSetAside)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Set a target or a made claim aside.

        If someone else has reviewed it, only an organizer can, with `despite_verdicts`. Nobody can while it
        has a released result.
        """
        correcting.set_aside(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class BringBackEndpoint(Endpoint):
    @operation("bring_case_back", CaseInFull, body=CaseCorrection)
    def post(self, id: int, body: dict[str, Any]) -> CaseView:
        """Bring back a case that was set aside, with its verdicts."""
        correcting.bring_back(self.user, get_visible_case(self.user, id), **body)
        return get_case_view(self.user, id)


class WriteUpEndpoint(Endpoint):
    @operation("choose_write_up", RevisionInFull, body=NewWriteUp)
    def post(self, id: int, body: dict[str, Any]) -> models.Revision:
        """Choose a repository's write-up.

        The latest revision is read again, and later ones keep the choice. A target that has a verdict stays.
        """
        write_ups.choose_write_up(self.user, self.get_revision(id), **body)
        return self.get_revision(id)


class PaperOfSubmissionEndpoint(Endpoint):
    @operation("set_paper", Submission, body=NewPaper)
    def post(self, id: int, body: dict[str, Any]) -> models.Submission:
        """Say which paper a submission reproduces.

        Anyone who sees it can name a missing one. Only an organizer can move it from a listed paper.
        """
        refiling.set_paper(self.user, self.get_submission(id), body["paper"])
        return visible_submissions(self.user).get(pk=id)
