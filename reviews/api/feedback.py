"""What a submitter hears back: reviewers' questions, notices of a Falsified, and the released sheet."""

from typing import Any

from rest_framework import exceptions, serializers

from reviews import access, models
from reviews.api.base import Endpoint
from reviews.api.fields import ChoiceOrNullField, MaskedField, OutputSerializer, PageUrlField, TextOrNullField
from reviews.api.operations import operation
from reviews.api.paging import Pageable
from reviews.results import published
from reviews.reviewing import correspondence

_VERDICT_VALUES = models.Verdict.Value.values


class Answer(OutputSerializer):
    text = serializers.CharField()
    created_at = serializers.DateTimeField()


class Message(OutputSerializer):
    """A reviewer's question, or the notice of a Falsified that is not yet released. It names nobody."""

    kind = serializers.ChoiceField([models.Message.Kind.QUESTION.value, models.Message.Kind.NOTICE.value])
    text = serializers.CharField()
    case = serializers.IntegerField(source="case_id", help_text="It may be an earlier revision's.")
    present_case = serializers.IntegerField(
        source="present_case_id", allow_null=True, help_text="The same claim's in the latest revision."
    )
    position = serializers.IntegerField(source="case.position")
    claim_text = MaskedField(source="case.text")
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField(
        allow_null=True, help_text="Of a notice: until then, the release waits for an answer."
    )
    has_ended = serializers.BooleanField(help_text="Of a notice: the verdict or its reasons have changed.")
    answers = Answer(source="replies", many=True, help_text="The submitter's.")
    url = PageUrlField(source="case", help_text="The page on which the submitter answers.")


class SheetGrounds(OutputSerializer):
    reasons = serializers.CharField()
    reduced = TextOrNullField(help_text="For Toy: what was scaled down.")


class SheetAnswer(OutputSerializer):
    text = serializers.CharField()
    to_other_reasons = serializers.BooleanField(help_text="It answers a notice that gave other reasons.")


class SheetResult(OutputSerializer):
    value = serializers.ChoiceField(_VERDICT_VALUES)
    wording = MaskedField(help_text="Of the claim, as it was decided.")
    release = serializers.IntegerField(help_text="The number of the one that gives it out.")
    earlier_revision = serializers.IntegerField(
        allow_null=True, help_text="The number of the one that was reviewed, if there is a later one."
    )
    grounds = SheetGrounds(many=True)
    answers = SheetAnswer(many=True, help_text="The submitter's, to a Falsified.")


class SheetLine(OutputSerializer):
    position = serializers.IntegerField(allow_null=True, help_text="Null once it has left the list.")
    text = MaskedField()
    drafted_by = TextOrNullField(help_text="The model that drafted the claim.")
    is_official = serializers.BooleanField(help_text="If not, only its submitter reads the line.")
    opinion = ChoiceOrNullField(_VERDICT_VALUES, help_text="The model's.")
    result = SheetResult(allow_null=True, help_text="People's.")


class OlderOpinion(OutputSerializer):
    text = MaskedField(help_text="A claim of an earlier list.")
    value = ChoiceOrNullField(_VERDICT_VALUES)


class Sheet(OutputSerializer):
    """The words and points that a release gives out about one submission."""

    submission = serializers.IntegerField(source="pk")
    participant = serializers.CharField(source="participant_name")
    title = MaskedField()
    paper_id = TextOrNullField(source="paper_public_id")
    paper_title = TextOrNullField()
    points = serializers.IntegerField(source="released_points", help_text="From people's verdicts.")
    judge_points = serializers.IntegerField(help_text="From the model's opinions.")
    model = TextOrNullField()
    not_counted = TextOrNullField(help_text="Why their other submission on this paper counts instead.")
    lines = SheetLine(many=True)
    older_opinions = OlderOpinion(source="words.older_opinions", many=True)


class MessagesEndpoint(Endpoint):
    @operation("list_messages", Message, many=True)
    def get(self, id: int) -> Pageable:
        """The questions and notices on a submission's claims, with their answers.

        A reviewer gets a notice only on a case that they have reviewed, or whose decision is released.
        """
        submission = self.get_submission(id)
        member = access.require_member(self.user, submission.challenge)
        return correspondence.thread_on_submission(member, submission)


class SheetEndpoint(Endpoint):
    @operation("get_sheet", Sheet)
    def get(self, id: int) -> Any:
        """What the released results say of a submission, with its points.

        It is what every member reads on the results page. The answer is 404 until a release has included it.
        """
        submission = self.get_submission(id)
        challenge = submission.challenge
        sheets = published.trim_for_public(challenge, published.shown_sheets(challenge).filter(pk=id))
        if not sheets:
            raise exceptions.NotFound("The released results do not have this submission yet.")
        return sheets[0]
