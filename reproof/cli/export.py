"""`reproof export`."""

import sys
from typing import Annotated, Literal

import typer

from reproof import home
from reproof.cli import site
from reproof.cli.challenge import Name, existing


def export(
    name: Name,
    kind: Annotated[Literal["cases", "grades"], typer.Argument(metavar="KIND", help="cases or grades.")],
    file_format: Annotated[Literal["csv", "json"], typer.Option("--format")] = "csv",
    demo: site.Demo = False,
) -> None:
    """Write a challenge's cases or rubric grades to standard output, in UTF-8."""
    with site.opened(demo=demo or home.has_only_demo()):
        from reviews.domain import exports, grade_exports, people

        list_rows, columns = {
            "cases": (exports.case_rows, exports.CASE_COLUMNS),
            "grades": (grade_exports.rows, grade_exports.COLUMNS),
        }[kind]
        rows = list_rows(people.site_owner(), existing(name))
        sys.stdout.buffer.write(exports.render(rows, columns, file_format).encode())
