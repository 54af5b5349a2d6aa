"""The site's own runs of a model file leads."""

from reviews.assistant import judging
from reviews.models import LeadFiling, Opinion
from tests.support import acting, making
from tests.support.servers.model_server import completion


def proposed(text, *quotes):
    return {"text": text, "quotations": [{"source": 1, "text": quote} for quote in quotes]}


def test_judge_files_the_leads_whose_quotations_are_true(owner, challenge, model, commands):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    pages = ("The wave equation error was measured on the training grid.", "Heat diffusion drift was small.")
    acting.submit(owner, challenge, making.logbook(*pages))
    leads = [
        proposed("The error is measured on training data.", "measured on the training grid"),
        proposed("It diverged.", "measured on the training grid", "It diverged at once."),
        proposed("It quotes nothing."),
    ]
    model.script = [completion({"leads": leads}), completion({"leads": []})]
    model.set(parallel=1)
    done = commands.run("judge", "spring", "--only", "leads")
    assert "Leads: 1 filed, 2 refused for a false quotation or a limit." in done.stdout
    filing = LeadFiling.objects.get()
    assert (filing.model, filing.case.position, filing.text) == ("stand-in", 1, leads[0]["text"])
    assert filing.citations[0]["at"].startswith(f"{making.page_path()}#L")
    assert not Opinion.objects.exists()
    assert judging.estimate_judging(owner, challenge, judging.JudgingScope(leads=True)).questions == 2
