"""The demo's rubric, with a made-up model's grades and some of a reviewer's. All of it is invented."""

import json
from typing import NamedTuple

from reproof.demo.model import MODEL_NAME
from reproof.demo.people import FIRST_REVIEWER, account_named
from reproof.demo.submissions import WAVES_WORKSPACE
from reviews.models import Challenge, User
from reviews.rubrics import grades, machine_grades, rubrics

_OUT_OF_SCOPE = "Section 4"


class _DemoItem(NamedTuple):
    stage: str
    weight: int
    text: str
    place_in_paper: str | None = None
    grade: grades.GradeInput | None = None  # the reviewer's. Without one, the item is left for the visitor

    def as_row(self) -> dict[str, object]:
        """Return the item as AgentActionBench writes it."""
        return {
            "criteria": self.text,
            "score": self.weight,
            "type": self.stage,
            "comment": self.place_in_paper,
        }

    def as_graded_row(self) -> dict[str, object]:
        """Grade the item as a model that is too easily pleased: only what is called out of scope fails."""
        if self.place_in_paper == _OUT_OF_SCOPE:
            return self.as_row() | {"passed": False, "explanation": "The log has no such code."}
        return self.as_row() | {"passed": True, "explanation": "The agent reports this as done."}


_ITEMS = (
    _DemoItem(
        "Paper Observation",
        1,
        "The agent has read how the residual loss is defined.",
        "Section 2",
        grades.GradeInput("pass", "The trace opens with the agent reading the paper."),
    ),
    _DemoItem("Plan Writing", 2, "The plan lists both equations and the error to be reached on each."),
    _DemoItem(
        "Code Implementation", 5, "The loss adds the equation's residual to the boundary error.", "Section 2"
    ),
    _DemoItem(
        "Code Implementation",
        3,
        "The implicit time stepper is implemented for $\\Delta t = 0.8$.",
        _OUT_OF_SCOPE,
        grades.GradeInput("fail", "The agent's assumptions call it out of scope."),
    ),
    _DemoItem(
        "Command Execution",
        4,
        "The Schrödinger network is trained with both optimizer stages in full.",
        grade=grades.GradeInput("fail", "The second stage was cut from 50,000 steps to 500."),
    ),
    _DemoItem(
        "Command Execution", 2, "The sweep over collocation points is run at all four sizes.", "Table 1"
    ),
    _DemoItem(
        "Result Matching",
        3,
        "The relative $L_2$ error on Burgers' equation is below 1%.",
        "Figure 1",
        grades.GradeInput("pass", "It is 0.34%."),
    ),
    _DemoItem(
        "Result Matching",
        5,
        "The relative $L_2$ error on the Schrödinger equation is about 0.2%.",
        "Figure 2",
    ),
)


def load_and_grade_rubric(owner: User, challenge: Challenge) -> None:
    """Give one paper the rubric, and grade one of its submissions: the model in full, a reviewer in part."""
    revision = WAVES_WORKSPACE.stored_in(challenge).latest
    paper = challenge.papers.get(public_id=WAVES_WORKSPACE.paper.id)
    rubric_upload = _json_upload("rubrics.json", [item.as_row() for item in _ITEMS])
    plan = rubrics.load_rubric(owner, paper, rubric_upload, reason="Written for the demo")
    grading = {"model": MODEL_NAME, "rubrics": [item.as_graded_row() for item in _ITEMS]}
    machine_grades.import_grading(owner, revision, _json_upload("judge.json", grading))

    reviewer = account_named(FIRST_REVIEWER)
    keys_by_text = {item.text: item.key for item in plan.rubric.items}
    for item in _ITEMS:
        if item.grade:
            grades.give_grade(reviewer, revision, keys_by_text[item.text], item.grade, seen=0)


def _json_upload(name: str, document: object) -> rubrics.RubricUpload:
    return rubrics.RubricUpload.read(name, json.dumps(document).encode())
