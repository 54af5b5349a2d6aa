"""The arguments that several tools share, as a model is told of them."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

_MAX_ID = 2**53 - 1


def _digits_as_text(value: object) -> object:
    """Take 120 for "120": some clients read any argument that they can as a number."""
    return str(value) if type(value) in (int, float) else value


Text = Annotated[str, BeforeValidator(_digits_as_text)]
Id = Annotated[int, Field(ge=1, le=_MAX_ID)]
CaseId = Annotated[Id, Field(description="A case's id, from list_cases.")]
Cursor = Annotated[Text, Field(description="Only to go on, as the last reply gave it.", max_length=24)]
ChallengeSlug = Annotated[Text, Field(description="Its short name. Needed only if there are several.")]
ModelName = Annotated[str, Field(description="Your own model's name and version, such as its API id.")]


class Quotation(BaseModel):
    """Words that stand in the submission."""

    model_config = ConfigDict(extra="forbid")

    at: str = Field(description="Where: a path with its lines (train.py#L40-L42), cell, page or event.")
    quote: Text = Field(description="10 to 1,000 characters, copied exactly and without line numbers.")
