"""A real model behind llama.cpp's server. It shows that the parts fit, and nothing of quality."""

import os
import shutil
import subprocess
from contextlib import suppress
from urllib.request import urlopen

import pytest

from reproof.demo.papers import paper_pdfs
from reviews.assistant import drafting, drafts
from reviews.assistant.llm.endpoint import ModelEndpoint
from reviews.cases import citations
from reviews.jobs import running
from reviews.models import Decision, Exchange, Opinion
from reviews.papers import loading, papers
from reviews.submissions import imports
from tests.support import acting, needs
from tests.support.needs import SAMPLES
from tests.support.running import free_port, wait_for
from tests.support.servers.model_server import ask, finish

WEIGHTS = os.environ.get("REPROOF_TEST_GGUF")
CONTEXT = 3200

pytestmark = [
    pytest.mark.e2e,
    needs.samples,
    pytest.mark.skipif(
        not (WEIGHTS and shutil.which("llama-server")),
        reason="opt-in: put llama-server on the PATH, and name an instruct model's file in REPROOF_TEST_GGUF",
    ),
]


@pytest.fixture
def llama(settings, tmp_path):
    port = free_port()
    options = {"-m": WEIGHTS, "--host": "127.0.0.1", "--port": port, "-c": CONTEXT, "-t": 1, "-np": 1}
    command = ["llama-server", *(str(word) for option in options.items() for word in option)]

    def is_ready():
        assert server.poll() is None, (tmp_path / "llama.log").read_text()
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    with (
        (tmp_path / "llama.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(is_ready)
            url = f"http://127.0.0.1:{port}/v1"
            settings.MODEL_ENDPOINT = ModelEndpoint(url, "small", context=CONTEXT, reply=1500, timeout=900)
            yield
        finally:
            server.terminate()


def account(job):
    for exchange in job.exchanges.order_by("pk"):
        print(exchange, exchange.tokens_in, "tokens in,", exchange.tokens_out, "out:", exchange.reply)
    assert job.error == ""
    assert not job.exchanges.filter(is_estimated=True).exists()
    assert not job.exchanges.exclude(
        outcome__in=(Exchange.Outcome.ANSWERED, Exchange.Outcome.CUT_OFF)
    ).exists()


def test_it_judges_a_real_logbook(owner, challenge, llama):
    claims = SAMPLES / "challenge" / "claims_anchored.assembled.json"
    loading.load_sheet(
        owner, challenge, loading.Sheet("claims", claims.name, claims.read_bytes()), reason="A test"
    )
    running.perform_job(imports.start_import(owner, challenge, SAMPLES / "logbooks" / "mln-diffusion-lowdim"))
    for position in (1, 2):  # two questions are enough, and slow on one thread
        acting.judge(owner, acting.case_of(challenge.submissions.get(), position), "inconclusive")
    job = ask(owner, challenge, decided=True)
    account(job)
    given = list(Opinion.objects.all())
    assert len(given) == job.exchanges.filter(outcome=Exchange.Outcome.ANSWERED).count() > 0
    for opinion in given:
        print(opinion, "unsupported" * opinion.unsupported, opinion.citations)
        assert opinion.unsupported == (not opinion.citations)
        assert opinion.citations or opinion.value == "inconclusive"
        assert all(
            citations.quote_citation(opinion.assessment.revision, found["at"])["text"]
            for found in opinion.citations
        )
    assert list(Decision.objects.values_list("value", flat=True)) == ["inconclusive"] * 2


def test_it_drafts_claims_from_a_pdf(owner, challenge, llama):
    paper_id, pdf = next(iter(paper_pdfs().items()))
    paper = papers.save_paper(owner, challenge, None, title="", ids=[paper_id])
    papers.attach_pdf(owner, paper, pdf)
    account(finish(drafting.start_drafting(owner, paper, ["claims"], budget=10**5)))
    print(list(paper.drafts.values_list("kind", "page", "text")))
    first = paper.drafts.filter(kind="claim").earliest("pk")
    drafts.settle_drafts(owner, paper, [drafts.AcceptedDraft(first, first.text)])
    acting.run_jobs()
    assert [(entry.text, entry.claim.drafted_by) for entry in paper.current_claims] == [(first.text, "small")]
