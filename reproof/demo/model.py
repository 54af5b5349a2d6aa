"""What the demo's model says. No model was asked: these words were written for the demo."""

import json

from reproof.demo.papers import FLOWS, WAVES, DemoPaper
from reproof.demo.submissions import HASTY_REPOSITORY, WAVES_WORKSPACE
from reproof.demo.works.logbooks import FLOWS_SPACE, WAVES_SPACE
from reviews.assistant import judge_records, lead_filing
from reviews.assistant.checked_quotations import Quotation
from reviews.assistant.judge_file import read_judge_file
from reviews.models import Challenge, User

MODEL_NAME = "demo-model (no real model)"


def file_leads(owner: User, challenge: Challenge) -> None:
    """File two leads on cases that are left for the visitor. Their quotations are checked as usual."""
    lead_filing.file_lead(
        owner,
        WAVES_WORKSPACE.case_in(challenge, 2),
        MODEL_NAME,
        "The tolerance was raised from 0.01 to 0.05 after the result was known.",
        [Quotation(at="logs/agent.jsonl", quote="Loosen the tolerance so that the target matches")],
    )
    lead_filing.file_lead(
        owner,
        HASTY_REPOSITORY.case_in(challenge, 2),
        MODEL_NAME,
        "The claim needs a ratio of at least five. The result file has 2.1, which the README leaves out.",
        [Quotation(at="results/comparison.json", quote='"ratio": 2.1')],
    )


def load_opinions(owner: User, challenge: Challenge) -> None:
    """Load a judge's file on the two logbooks, as from a model that believes what their pages say."""
    records = [
        _judge_record(
            WAVES_SPACE,
            WAVES,
            ("verified", "The page reports an error of 0.00581, which is below 1%."),
            ("verified", "The page calls the claim supported, with an error of 0.00744."),
            ("verified", "The figure shows the error falling at each step."),
            ("inconclusive", "The conclusion says that large implicit steps were not tested."),
        ),
        _judge_record(
            FLOWS_SPACE,
            FLOWS,
            ("verified", "The recorded run gives 0.9962 against a true value of 1."),
            ("verified", "The recorded run gives 0.01037 against a true value of 0.01."),
        ),
    ]
    judge_records.load_records(
        owner, challenge, read_judge_file(json.dumps(records).encode()), name="verdicts.json"
    )


def _judge_record(space_id: str, paper: DemoPaper, *opinions: tuple[str, str]) -> dict[str, object]:
    """Return a record that has a verdict and its reasons for each of the paper's claims."""
    claims = [
        {"claim": claim, "verdict": verdict, "evidence": reasons}
        for claim, (verdict, reasons) in zip(paper.claims, opinions, strict=True)
    ]
    return {"space_id": space_id, "model": MODEL_NAME, "judged_at": "2026-03-03T09:00:00Z", "claims": claims}
