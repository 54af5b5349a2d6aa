"""The demo's papers, with their claims and anchors. All of it is invented."""

import csv
import io
from typing import NamedTuple

from reproof.demo.builders import paper_pdf
from reproof.demo.works.plots import shock, soliton


class DemoPaper(NamedTuple):
    id: str
    title: str
    claims: tuple[str, ...]


WAVES = DemoPaper(
    "demo-waves",
    "Solving wave equations with small networks (synthetic)",
    (
        "The network solves Burgers' equation to a relative $L_2$ error below 1% (Figure 1).",
        "The Schrödinger equation is solved to a relative $L_2$ error of about 0.2% (Figure 2).",
        "The error falls steadily as collocation points are added (Table 1).",
        "Implicit steps as large as $\\Delta t = 0.8$ remain stable (Section 4).",
    ),
)
FLOWS = DemoPaper(
    "demo-flows",
    "Recovering flow coefficients from sparse probes (synthetic)",
    (
        "The advection coefficient $\\lambda_1$ is recovered to within 1% from probes (Table 1).",
        "The viscosity $\\lambda_2$ is recovered to within 5% from the same probes (Table 2).",
    ),
)
POINTS = DemoPaper(
    "demo-points",
    "Integrating with evenly spread points (synthetic)",
    (
        "With 4096 Halton points the relative error of the integral is below 0.1% (Table 1).",
        "With 4096 of each, Halton points are at least five times as accurate as random ones (Table 2).",
    ),
)
PAPERS = (WAVES, FLOWS, POINTS)

ANCHORS = """id,paper,claim,label,metric,measure,reference,comparator,threshold,source
burgers,demo-waves,1,Burgers: relative L2 error,*burgers*:rel_l2_error,value,,<=,1%,Figure 1
schrodinger,demo-waves,2,Schrödinger: relative L2 error,*schrodinger*:rel_l2_error,value,,<=,1%,Figure 2
advection,demo-flows,1,Advection coefficient,*advection*:lambda_1,relative_error,1,<=,1%,Table 1
viscosity,demo-flows,2,Viscosity,*viscosity*:lambda_2,relative_error,0.01,<=,10%,Table 2
halton,demo-points,1,Halton: relative error,4096.halton_error,value,,<=,0.1%,Table 1
"""


def claims_table() -> str:
    """Return every paper's claims, as the CSV file that an organizer would load."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["paper", "title", "text"])
    for paper in PAPERS:
        writer.writerows([paper.id, paper.title, claim] for claim in paper.claims)
    return table.getvalue()


def paper_pdfs() -> dict[str, bytes]:
    """Return each paper's PDF, by the paper's id."""
    xs = [step / 80 - 1 for step in range(161)]  # from -1 to 1
    waves = paper_pdf(
        [
            WAVES.title,
            "",
            "1 Introduction",
            "An invented paper. Its results are in Figure 1, Figure 2 and Table 1.",
        ],
        [
            [(1 + shock(40)(x)) / 2 for x in xs],
            "Figure 1: Burgers' equation at t = 0.5. The relative error is 0.07%.",
            [soliton(4)(5 * x) / 4 for x in xs],
            "Figure 2: The Schrödinger equation at t = 0.79. The relative error is 0.2%.",
        ],
        ["Table 1: With 1000 and 10000 points, the error is 6% and 0.07%.", "", "4 Implicit steps"],
    )
    flows = paper_pdf(
        [
            FLOWS.title,
            "",
            "Table 1: Advection is 0.999 against 1.",
            "Table 2: Viscosity is 0.0104 against 0.01.",
        ]
    )
    points = paper_pdf(
        [
            POINTS.title,
            "",
            "We integrate exp(-x² - y²) over the unit square.",
            "",
            "Table 1: With 4096 Halton points, the relative error is 0.05%.",
            "Table 2: With 4096 random points it is 0.4%, as a mean over 20 seeds.",
        ]
    )
    return {WAVES.id: waves, FLOWS.id: flows, POINTS.id: points}
