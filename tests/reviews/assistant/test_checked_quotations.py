"""A caller's quotations, against each kind of place that a revision has."""

import pytest

from reviews.assistant.checked_quotations import check_quotations
from reviews.errors import ActionError
from reviews.models import Lead
from reviews.submissions import attachments
from tests.reviews.leads.scoring_bug import file_lead
from tests.support import acting, making, notebooks, repositories, tracing
from tests.support.reruns import rerunning
from workspaces.text.masking import MASK

LONG_LOG = "".join(f"step {step} loss 0.{step:05}\n" for step in range(1, 30_001))
FILES = making.replication() | {
    "a/run.py": f"rate = 0.048\r\n\r\nshuffle(data)\r\nkey = '{tracing.SECRET}'\r\n".encode()
    + b"\r\n" * 20
    + b"shuffle(data)\r\n",
    "long.log": LONG_LOG.encode(),
    "colour.log": b"\x1b[31mNo rule\x1b[0m to make data\n",
    "book.ipynb": notebooks.notebook(
        notebooks.markdown("Intro"), notebooks.code('x = "one"\ngo(x)', notebooks.printed("accuracy 0.91"))
    ),
    "notes.pdf": repositories.pdf("First page.", "Only ten samples were used."),
    "weights.bin": b"\0\1\2",
}
FOUND = [
    ("a/run.py", "rate=0.048 shuffle(data)", "a/run.py#L1-L3"),
    ("a/run.py", "shuffle(data)", "a/run.py#L3"),
    ("a/run.py#L25", "shuffle(data)", "a/run.py#L25"),
    ("a/run.py#L24", "25: shuffle(data)", "a/run.py#L25"),
    ("a/run.py", f"key = '{MASK}'", "a/run.py#L4"),
    ("a/run.py", f"key = '{tracing.SECRET}'", "a/run.py#L4"),
    ("long.log", "step 29000  loss 0.29000", "long.log#L29000"),
    ("colour.log", "No rule to make data", "colour.log#L1"),
    ("book.ipynb", 'x = "one"\ngo(x)', "book.ipynb#cell=2"),
    ("book.ipynb#cell=2", "accuracy 0.91", "book.ipynb#cell=2"),
    ("notes.pdf", "Only ten samples", "notes.pdf#page=2"),
]
REFUSED = [
    ("a/run.py", "rate = 0.04", "The words are not in “a/run.py”. Copy them exactly"),
    ("a/run.py#L1", "rate = 0.480", "That place holds this submitted text: “rate = 0.048”"),
    ("a/run.py#L900", "rate = 0.480", "points at nothing in that file"),
    ("a/run.py#L14", "rate = 0.048", "They stand at “a/run.py#L1”."),
    ("colour.log", "rate = 0.048", "They stand at “a/run.py#L1”."),
    ("notes.pdf#page=1", "Only ten samples", "They stand at “notes.pdf#page=2”."),
    ("./run.py", "rate = 0.048", "Did you mean “a/run.py”?"),
    ("a/run.py:1", "rate = 0.048", "Did you mean “a/run.py”?"),
    ("a/run.py", "rate", "It is too short."),
    ("a/run.py", "* * * * * * * * * * * * *", "It is too short."),
    ("a/run.py", "rate " * 300, "longer than 1,000 characters"),
    ("weights.bin", "rate = 0.048", "has no text to quote"),
    ("a/run.py#event=1.1", "rate = 0.048", "is no event of this revision's traces"),
]


def test_words_are_found_in_files_or_the_refusal_says_how_to_mend_them(owner, challenge):
    revision = acting.submit(owner, challenge, FILES).latest
    for at, quote, exact_at in FOUND:
        (citation,) = check_quotations(revision, [{"at": at, "quote": quote}] * 2)
        assert citation["at"] == exact_at, quote
        assert tracing.SECRET not in citation["text"]
    for at, quote, advice in REFUSED:
        with pytest.raises(ActionError, match=r"^Quotation 2: ") as refusal:
            check_quotations(
                revision, [{"at": "a/run.py", "quote": "rate = 0.048"}, {"at": at, "quote": quote}]
            )
        assert advice in str(refusal.value)


def test_a_trace_and_a_rerun_can_be_quoted_and_a_removed_trace_takes_its_leads(
    owner, challenge, submission, case, as_user
):
    rerunning.turn_on(owner, challenge)
    rerun = rerunning.StandInRunner().finish(owner, case, {rerunning.RESULT: rerunning.result()})
    produced = f"{rerun.folder}/outputs/{rerunning.RESULT}"
    lead = file_lead(owner, case, quotation={"at": produced, "quote": '"rel_error": 0.008'})
    assert lead.locators == [f"{produced}#L1"]

    tracing.attach(owner, submission, tracing.session())
    attachment = submission.attachments.get()
    path = f"{attachment.folder}/run.jsonl"
    with_event = tracing.locators(tracing.view(as_user(owner), submission))[3]
    assert file_lead(owner, case, quotation={"at": with_event, "quote": "steps = 900"}).locators == [
        with_event
    ]
    assert file_lead(owner, case, quotation={"at": path, "quote": "steps = 900"}).locators == [with_event]
    with pytest.raises(ActionError, match=r"not in that event\. That place holds"):
        file_lead(owner, case, quotation={"at": with_event, "quote": "steps = 90"})
    attachments.remove_attachment(owner, attachment, "Another run's.")
    assert Lead.objects.get().pk == lead.id
