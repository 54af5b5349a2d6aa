"""A path of the author's own machine that the code needs."""

import ast
import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.file_uses import FileUse, is_optional, uses_in_other_languages
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.scripts.program import Program
from workspaces.evidence.model import Finding, Severity
from workspaces.text.strings import one_line

_MAX_PATH_QUOTED = 100
_MACHINE_PATH = re.compile(
    r"(?:/(?:home|Users|root|mnt|media|Volumes|data\d?|scratch\w*|gpfs\w*|lustre|nfs\w*|work|workspace|"
    r"cluster|"
    r"projects?|storage|export|net|vol|srv|content/g?drive)/|[C-Z]:[\\/]+)\w[^\n]*"
)
_MAY_HAVE_ONE = re.compile(r"""["'](?:/\w+/|[C-Z]:)""")
# Calls in which a path is only a default, a place to search, or text.
_DOES_NOT_NEED = re.compile(
    r"add_argument|option|Option|DEFINE_\w+|get|getenv|setdefault|append|insert|startswith|replace|exists|"
    r"isdir|print"
)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report such paths once. It is a warning if the write-up rests on a script, or most scripts have one."""
    uses = [use for program in workspace.programs for use in _first_in(program)]
    uses += [use for use in uses_in_other_languages(workspace) if _MACHINE_PATH.fullmatch(use.path)]
    if not uses:
        return
    names = UploadNames(workspace)
    relied_on = [use for use in uses if use.targets or names.is_relied_on(use.script)]
    first = (relied_on or uses)[0]
    others = list(dict.fromkeys(use.script for use in uses if use.script != first.script))
    message = (
        f"The code needs “{one_line(first.path, _MAX_PATH_QUOTED)}”, a path on the machine where it was "
        "written."
    )
    if others:
        message += f" There are such paths in {first_few(others)} too."
    message += " It cannot run elsewhere unchanged, which says nothing of its results."
    severity: Severity = "warning" if relied_on or 2 * (len(others) + 1) >= len(names.scripts) else "info"
    yield Finding("machine-path", severity, message, first.at, targets=first.targets)


def _first_in(program: Program) -> Iterator[FileUse]:
    if not _MAY_HAVE_ONE.search(program.source) or program.is_unit_test:
        return
    for constant in program.nodes(ast.Constant):
        text = constant.value
        if isinstance(text, str) and _MACHINE_PATH.fullmatch(text) and _is_needed(program, constant):
            yield FileUse(
                text, program.at(constant), is_read=True, script=program.path, targets=program.targets
            )
            return


def _is_needed(program: Program, constant: ast.Constant) -> bool:
    """Return whether a path is used as it stands, and not as a default, a candidate or the end of another."""
    parent = program.parent(constant)
    is_an_ending = (isinstance(parent, ast.JoinedStr) and parent.values[0] is not constant) or (
        isinstance(parent, ast.BinOp) and parent.right is constant
    )
    if is_an_ending or is_optional(program, constant):
        return False
    for above in program.ancestors(constant):
        if isinstance(above, ast.stmt):
            return above is not parent or not isinstance(above, ast.Expr)
        if isinstance(above, ast.Compare | ast.BoolOp | ast.arguments | ast.List | ast.Tuple):
            return False
        if isinstance(above, ast.Call) and _DOES_NOT_NEED.fullmatch(
            getattr(above.func, "attr", getattr(above.func, "id", ""))
        ):
            return False
    return True
