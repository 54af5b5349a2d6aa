"""The demo's two Paper-replication workspaces. Their numbers are invented, and their code is a stand-in."""

from reproof.demo.builders import Files, Replication
from reproof.demo.papers import FLOWS, WAVES
from reproof.demo.works.plots import line_plot, shock, soliton
from reproof.demo.works.trace import waves_trace

# Whoever reruns one of these works is told why it computes nothing.
STAND_IN_SOLVER = (
    b'raise SystemExit("This is a stand-in. In the demo, only the code on Halton points runs.")\n'
)


def waves_workspace() -> Files:
    """Build a complete workspace with every target MATCHED, and one result at 4.8% against a 1% anchor."""
    workspace = Replication(
        WAVES.title,
        assumptions=(
            "1. The paper gives no learning rate. We use $10^{-3}$ throughout.\n"
            "2. For `fig_schrodinger` the second optimizer stage was shortened to fit the time budget.\n"
            "3. The implicit time-stepping experiment is out of scope."
        ),
    )
    workspace.target(
        "fig_burgers",
        "Figure 1, Burgers' equation",
        "rel_l2_error <= 0.01",
        {"rel_l2_error": "0.003412"},
        output=line_plot("Burgers at t = 0.5", "x", (-1, 1), shock(40), shock(38)),
        note="The shock sits at $x = 0$ with the right height on both sides.",
        settings={"seed": 0, "steps": 20000, "points": 10000},
    )
    workspace.target(
        "fig_schrodinger",
        "Figure 2, Schrödinger equation",
        "rel_l2_error <= 0.05",
        {"rel_l2_error": "0.048037"},
        output=line_plot("Schrödinger, |h| at t = 0.79", "x", (-5, 5), soliton(4), soliton(3.55)),
        note=(
            "With `src/fig_schrodinger.py` we reach a relative error of 0.04804 on the full grid. "
            "The modulus $|h| = \\sqrt{u^2 + v^2}$ follows the reference, though the peak is a little low."
        ),
        settings={"seed": 0, "steps": 20000, "refinement_steps": 500},
        earlier_exits=(1, 0, 0),
    )
    workspace.target(
        "tab_points",
        "Table 1, error against collocation points",
        "error falls with more points",
        {"error_at_most_points": "0.0034"},
        output=("csv", b"points,rel_l2_error\n1000,0.081\n2000,0.032\n5000,0.0097\n10000,0.0034\n"),
        note="The error falls at each step, as in the paper.",
    )
    return workspace.build() | {"src/solver.py": STAND_IN_SOLVER} | waves_trace()


def flows_workspace() -> Files:
    """Build a complete workspace with every target MATCHED, and one result at 16.4% against a 10% anchor."""
    workspace = Replication(
        FLOWS.title, assumptions="1. Probes are placed at random, since the paper gives no positions."
    )
    workspace.target(
        "tab_advection",
        "Table 1, advection coefficient",
        "lambda_1_error_pct <= 1%",
        {"lambda_1_error_pct": "0.3", "lambda_1": "0.997"},
        output=("csv", b"coefficient,true,identified\nlambda_1,1.0,0.997\n"),
        note="The advection coefficient $\\lambda_1$ is recovered closely.",
    )
    workspace.target(
        "tab_viscosity",
        "Table 2, viscosity",
        "lambda_2_error_pct <= 20%",
        {"lambda_2_error_pct": "16.4", "lambda_2": "0.01164"},
        output=("csv", b"coefficient,true,identified\nlambda_2,0.01,0.01164\n"),
        note="The viscosity $\\lambda_2$ is harder to identify, but has the right order of magnitude.",
        earlier_exits=(0,),
    )
    return workspace.build() | {"src/solver.py": STAND_IN_SOLVER}
