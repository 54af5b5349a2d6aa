"""Getting between Python and the author's code, however that is started, and noting how it fails.

Imports, `-m`, `runpy`, pytest and IPython all call the built-in `compile`. Only a script named on the command
line does not, so that is run from the audit event which announces it.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from opcode import opmap
from pathlib import Path
from typing import Any, NoReturn

from .journal import Journal
from .places import Places, at_line
from .rewriting import PROBE_NAME, Probe

_compile = builtins.compile


class Loader:
    """Has one probe rewrite the author's code as it is compiled."""

    probe: Probe

    def __init__(self, workspace: str, journal: Journal) -> None:
        self.places = Places(workspace)
        self._journal = journal
        self._follows_cells = False

    def install(self, probe: Probe) -> None:
        """Start rewriting with `probe`."""
        self.probe = probe
        vars(builtins).update({PROBE_NAME: probe, "compile": self._compile})
        sys.addaudithook(self._hear)

    def _compile(
        self,
        source: Any,
        filename: Any,
        mode: str,
        flags: int = 0,
        dont_inherit: bool = False,
        *others: Any,
        **options: Any,
    ) -> Any:
        caller = sys._getframe(1).f_code
        if not dont_inherit:  # from the caller, and not from this module
            flags |= caller.co_flags & __future__.annotations.compiler_flag
        place = ""
        if flags & ast.PyCF_ONLY_AST:
            place = self._running_cell() if caller.co_name == "ast_parse" else ""
        elif mode == "exec" and str(filename).endswith(".py") and os.path.isfile(filename):  # noqa: PTH113
            place = self.places.path_in_workspace(filename)
        if place:
            self.places.by_filename[os.fsdecode(filename)] = place
            module = _compile(source, filename, mode, flags | ast.PyCF_ONLY_AST, True)
            source = self.probe.rewrite(module, place)
        return _compile(source, filename, mode, flags, True, *others, **options)

    def _running_cell(self) -> str:
        """Return the locator of the cell that IPython is about to run, or ""."""
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if shell is None:
            return ""
        if not self._follows_cells:
            self._follows_cells = True
            shell.events.register("post_run_cell", lambda result: self._note_failure(result.error_in_exec))
        return self.places.cell_with(shell.history_manager.input_hist_raw[-1])

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "cpython.run_file" and self.places.path_in_workspace(arguments[0]).endswith(".py"):
            self._run_script(arguments[0])
        elif event == "sys.excepthook":
            self._note_failure(arguments[2])

    def _run_script(self, filename: str) -> NoReturn:
        """Run a script as Python was about to, and exit."""
        names = vars(sys.modules["__main__"])
        names.update(__file__=filename, __cached__=None, __loader__=SourceFileLoader("__main__", filename))
        try:
            exec(self._compile(Path(filename).read_bytes(), filename, "exec", dont_inherit=True), names)
        except SystemExit as leaving:
            if leaving.code:
                self._note_failure(leaving.__context__ or leaving)
            raise
        raise SystemExit

    def _note_failure(self, error: BaseException | None) -> None:
        if error is None:
            return
        at = ""
        is_authors_raise = False
        step = error.__traceback__
        while step:
            code = step.tb_frame.f_code
            place = self.places.by_filename.get(code.co_filename)
            at = at_line(place, step.tb_lineno) if place else at
            is_authors_raise = bool(place) and code.co_code[step.tb_lasti] == opmap["RAISE_VARARGS"]
            step = step.tb_next
        ending = "stopped" if is_authors_raise or isinstance(error, SystemExit) else "crashed"
        if isinstance(error, AssertionError):
            ending = "assertion_failed"
        if at:
            self._journal.write("failure", at, f"{type(error).__name__}: {error}".rstrip(": "), ending=ending)
