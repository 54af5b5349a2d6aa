from tests.workspaces.checks.scripts.sources import findings_in

SCRIPT = "noise = torch.randn(8)\ntext_emb = torch.randn(8, 512)"


def test_random_numbers_in_place_of_real_inputs():
    [finding] = findings_in(SCRIPT, "random-input")
    assert (finding.at, finding.severity) == ("fit.py#L2", "info")


def test_a_work_that_loads_a_model_may_also_try_random_inputs():
    assert findings_in(SCRIPT, "random-input", **{"run.py": "Clip.from_pretrained(name)"}) == []
