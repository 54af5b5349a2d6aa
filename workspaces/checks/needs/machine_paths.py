"""A path of the author's own machine that the code needs."""

import ast
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.file_uses import FileUse, is_optional, uses_in_other_languages
from workspaces.checks.needs.upload import UploadNames
from workspaces.checks.places import each_in_its_place
from workspaces.checks.scripts.program import Program
from workspaces.evidence.model import Finding, Severity
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import format_count, one_line

_MAX_PATH_QUOTED = 100
_MACHINE_PATH = lazy_pattern(
    r"(?:/(?:home|Users|root|mnt|media|Volumes|data\d?|scratch\w*|gpfs\w*|lustre|nfs\w*|work|workspace|"
    r"cluster|"
    r"projects?|storage|export|net|vol|srv|content|kaggle)/|[C-Z]:[\\/]+)\w[^\n]*"
)
# What a hosted notebook keeps for one session, and what its own cells may have put there.
_SESSION_PATH = lazy_pattern(r"/content/(?!g?drive/.)|/kaggle/")
_MAY_HAVE_ONE = lazy_pattern(r"""["'](?:/\w+/|[C-Z]:)""")
# Calls in which a path is only a default, a place to search, or text.
_DOES_NOT_NEED = lazy_pattern(
    r"add_argument|option|Option|DEFINE_\w+|get|getenv|setdefault|append|insert|startswith|replace|exists|"
    r"isdir|print|mount"
)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each script with such paths. It is a warning if the write-up rests on it, or most have one."""
    uses = [use for program in workspace.programs for use in _uses_in(program)]
    uses += [use for use in workspace.shared(uses_in_other_languages) if _MACHINE_PATH.fullmatch(use.path)]
    uses_by_script: dict[str, list[FileUse]] = {}
    for use in sorted(uses, key=lambda use: bool(_SESSION_PATH.match(use.path))):
        uses_by_script.setdefault(use.script, []).append(use)
    if uses:
        names = workspace.shared(UploadNames)
        is_habit = 2 * len(uses_by_script) >= len(names.scripts)
        scripts = sorted(uses_by_script, key=lambda script: not names.is_relied_on(script))
        yield from each_in_its_place(
            _finding_for(uses_by_script[script], is_grave=is_habit or names.is_relied_on(script))
            for script in scripts
        )


def _finding_for(uses: list[FileUse], *, is_grave: bool) -> Finding:
    first = uses[0]
    path = one_line(first.path, _MAX_PATH_QUOTED)
    message = f"The code needs “{path}”, a path on the machine where it was written."
    if other_count := len({use.path for use in uses}) - 1:
        message += f" It has {format_count(other_count, 'other such path')}."
    message += " It cannot run elsewhere unchanged, which says nothing of its results."
    is_warning = (is_grave or first.targets) and not _SESSION_PATH.match(first.path)
    severity: Severity = "warning" if is_warning else "info"
    return Finding("machine-path", severity, message, first.at, targets=first.targets)


def _uses_in(program: Program) -> Iterator[FileUse]:
    if not _MAY_HAVE_ONE.search(program.source) or program.is_unit_test:
        return
    for constant in program.nodes(ast.Constant):
        text = constant.value
        if isinstance(text, str) and _MACHINE_PATH.fullmatch(text) and _is_needed(program, constant):
            yield FileUse(
                text, program.at(constant), is_read=True, script=program.path, targets=program.targets
            )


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
