"""The demo's two Trackio logbooks. Their numbers are invented, and their code is a stand-in."""

from reproof.demo.builders import Files, Logbook, cell, figure_cell, run_cell
from reproof.demo.papers import FLOWS, WAVES
from reproof.demo.works.plots import plotly_figure
from reproof.demo.works.replications import STAND_IN_SOLVER

WAVES_SPACE = "demo-team-b/synthetic-waves"
FLOWS_SPACE = "demo-team-c/synthetic-flows"


def waves_logbook() -> Files:
    """Build a logbook and its repository.

    It has a recorded run, a Plotly figure, a reduced setting, and a claim that is left out.
    """
    logbook = Logbook(f"Reproduction: {WAVES.title}", paper=WAVES.id, space_id=WAVES_SPACE)
    logbook.page(
        "Executive summary", cell("Two claims hold. The Schrödinger equation ran only on a coarse grid.")
    )
    logbook.page(
        "Claim 1: Burgers' equation",
        cell(
            "**Verdict: verified.** We minimise the residual of "
            "$u_t + u u_x - \\frac{0.01}{\\pi} u_{xx} = 0$ with `repro/solve.py`. "
            "The relative error is 0.00581; see `results/burgers.json`."
        ),
        run_cell("python repro/solve.py", "step=20000 loss=6.3e-06\nrel_l2_error=0.00581"),
    )
    logbook.page(
        "Claim 2: Schrödinger equation",
        cell(
            "**Verdict: supported.** The relative error is 0.00744 (`results/schrodinger.json`).\n\n"
            "| Setting | Paper | Here |\n| --- | --- | --- |\n"
            "| Grid | 256 × 201 | 32 × 21 |\n| Final time | 1.57 | 0.2 |\n\n"
            "The full grid was not run, for lack of a GPU."
        ),
    )
    logbook.page(
        "Claim 3: collocation points",
        cell("**Verdict: verified.** The error falls steadily as collocation points are added."),
        figure_cell(
            "Error against collocation points",
            plotly_figure("Relative error", [1000, 2000, 5000, 10000], [0.094, 0.041, 0.013, 0.00581]),
            "points,rel_l2_error\n1000,0.094\n2000,0.041\n5000,0.013\n10000,0.00581",
        ),
    )
    logbook.page(
        "Conclusion", cell("The method works on Burgers' equation. We did not test large implicit steps.")
    )
    return logbook.build() | {
        "repro/solve.py": STAND_IN_SOLVER,
        "results/burgers.json": b'{\n  "seed": 1,\n  "rel_l2_error": 0.00581\n}\n',
        "results/schrodinger.json": b'{\n  "grid": [32, 21],\n  "rel_l2_error": 0.00744\n}\n',
    }


def flows_logbook() -> Files:
    """Build a logbook that recovers the viscosity, where another team's workspace does not."""
    logbook = Logbook(f"Reproduction: {FLOWS.title}", paper=FLOWS.id, space_id=FLOWS_SPACE)
    logbook.page("Executive summary", cell("Both coefficients are recovered from the paper's 5000 probes."))
    logbook.page(
        "Claim 1: advection coefficient",
        cell("**Verdict: verified.** The advection coefficient is 0.9962; see `results/advection.json`."),
        run_cell("python repro/fit.py advection", "probes=5000\nlambda_1=0.9962"),
    )
    logbook.page(
        "Claim 2: viscosity",
        cell("**Verdict: verified.** The viscosity is 0.01037; see `results/viscosity.json`."),
        run_cell("python repro/fit.py viscosity", "probes=5000\nlambda_2=0.01037"),
    )
    return logbook.build() | {
        "repro/fit.py": STAND_IN_SOLVER,
        "results/advection.json": b'{\n  "probes": 5000,\n  "lambda_1": 0.9962\n}\n',
        "results/viscosity.json": b'{\n  "probes": 5000,\n  "lambda_2": 0.01037\n}\n',
    }
