import pytest

from tests.workspaces.checks.scripts.sources import findings_in, marked_line


@pytest.mark.parametrize(
    "source",
    [
        "x = np.random.randint(5)",
        "import random\nnp.random.seed(0)\nrandom.shuffle(rows)",
        "np.random.seed(0)\nrng = np.random.default_rng()",
        "optimizer = torch.optim.Adam(model.parameters())",
    ],
)
def test_a_draw_from_a_generator_that_is_never_seeded(source):
    [finding] = findings_in(source, "unseeded")
    assert (finding.at, finding.severity) == (marked_line(source), "info")


@pytest.mark.parametrize(
    "source",
    [
        "np.random.seed(s)\nnp.random.rand()",
        "seed_everything(1)\ntorch.randn(3)",
        "import setup\ntorch.rand(3)",
    ],
)
def test_a_seeded_draw(source):
    assert findings_in(source, "unseeded", **{"setup.py": "torch.manual_seed(0)"}) == []


def test_no_seed_is_a_warning_if_the_write_up_says_that_there_is_one():
    [finding] = findings_in("np.random.rand()", "unseeded", "`fit.py` uses a fixed seed.")
    assert finding.severity == "warning"
    assert "“fixed seed”" in finding.message


@pytest.mark.parametrize(
    ("path", "draw", "seeding"),
    [
        ("a.R", "x <- rnorm(5)", "set.seed(1)"),
        ("a.m", "x = randn(5);", "rng(1)"),
        ("a.jl", "rand(5)", "seed!(1)"),
    ],
)
def test_other_languages(path, draw, seeding):
    [finding] = findings_in("", "unseeded", **{path: f"y = 1\n{draw}"})
    assert finding.at == f"{path}#L2"
    assert findings_in("", "unseeded", **{path: f"{seeding}\n{draw}"}) == []


@pytest.mark.parametrize(
    "source",
    ["SEED = 42", "torch.manual_seed(0)", "default_rng(1)\ntrain(a, seed=3)  # here\ntrain(b, seed=3)"],
)
def test_one_seed(source):
    [finding] = findings_in(source, "one-seed")
    assert (finding.at, finding.severity) == (marked_line(source), "info")


@pytest.mark.parametrize(
    ("source", "shell"),
    [
        ("SEED = 42\nfor seed in (1, 2):\n    train(seed)", ""),
        ("default_rng(0)\nfor i in range(5):\n    train(seed=100 + i)", ""),
        ("default_rng(0)\nsimulate(n_trials)", ""),
        ('parser.add_argument("--seed", default=0)', "for s in 1 2; do python fit.py --seed $s; done"),
    ],
)
def test_several_seeds(source, shell):
    assert findings_in(source, "one-seed", **{"run.sh": shell}) == []


def test_one_seed_is_a_warning_if_the_write_up_averages_over_several():
    text = "`fit.py` gives the mean over 5 seeds."
    [finding] = findings_in("SEED = 42", "one-seed", text)
    assert finding.severity == "warning"
    [finding] = findings_in('parser.add_argument("--seed", default=0)', "one-seed", text)
    assert finding.severity == "info"


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("import setup\ntrain_model(net)", {"setup.py": "torch.manual_seed(7)"}),
        ("set_seed(settings.seed)\ntrain_model(net)", {"config.yaml": "lr: 1\nseed: 7"}),
    ],
)
def test_training_whose_one_seed_is_in_another_file(source, files):
    messages = {finding.at: finding.message for finding in findings_in(source, "one-seed", **files)}
    assert "set to 7" in messages["fit.py#L2"]


def test_scripts_that_train_come_first():
    files = {f"a{number}.py": f"x{number} = torch.rand(3)" for number in range(5)}
    found = findings_in("", "unseeded", **files, **{"z.py": "net.fit(torch.rand(3))"})
    assert found[0].at == "z.py#L1"
