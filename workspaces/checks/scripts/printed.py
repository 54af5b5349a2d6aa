"""Find the passes and conclusions that a program prints or writes, whatever it computes."""

import ast
import re
from collections.abc import Iterator

from workspaces.checks.scripts.constants import is_checker_name
from workspaces.checks.scripts.guards import Guards, is_guard
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted
from workspaces.checks.scripts.syntax import short_name
from workspaces.text.patterns import lazy_pattern

MAX_SENTENCE_LENGTH = 400

_ENDS_WITH_PASS = lazy_pattern(r"\b(?P<word>PASS(?:ED)?|VERIFIED|REPRODUCED|CONFIRMED)\W{0,9}$")
_FAILURE_WORD = lazy_pattern(r"\b(?:FAIL|FALSIFIED|REFUTED|NOT [A-Z])")
_CLAIM = r"(?:claims?|hypothes[ie]s|theorem|paper|findings?)"
_CONCLUSION = lazy_pattern(
    rf"\b(?:confirm(?:s|ing)|support(?:s|ing)|validat(?:es|ing)|match(?:es|ing)|consistent with) "
    rf"(?:the |our )(?:[\w'’]+ ){{0,2}}{_CLAIM}\b"
    rf"|\b{_CLAIM}(?: \w{{1,3}})?:? (?:is |are |was |were )?(?:\w+ly )?"
    r"(?:verified|confirmed|supported|reproduced)\b(?! ?[:=?])"
    r"|\bsuccessfully (?:reproduced|replicated)|\bverdict\W{1,5}(?:verified|falsified|supported)",
    re.IGNORECASE,
)
_HEDGE = lazy_pattern(r"\b(?:not|no|if|whether|would|should|cannot|only|when)\b|\?", re.IGNORECASE)


def printed_outcomes(program: Program, guards: Guards) -> Iterator[Sighting]:
    """Yield the unguarded lines that print a pass, or that state a conclusion beside computed values."""
    passes = [(call, word) for call in program.calls("print") if (word := _printed_pass_word(call))]
    passes = [(call, word) for call, word in passes if not guards.cover(call)]
    if passes and not _has_way_to_fail(program):
        for call, word in passes:
            yield Sighting(call, f"The code prints {quoted(word)} whatever it has computed.")
    conclusions = list(_unguarded_conclusions(program, guards))
    if conclusions:
        formatting = (field for field in program.nodes(ast.FormattedValue) if field.format_spec)
        computing_scopes = {program.scope_of(field) for field in formatting}
        for call, text in conclusions:
            if program.scope_of(call) in computing_scopes:
                yield Sighting(call, f"The conclusion {quoted(text)} is fixed text beside computed values.")


def _unguarded_conclusions(program: Program, guards: Guards) -> Iterator[tuple[ast.Call, str]]:
    for call in program.calls("print", "write", "append", "info", "log"):
        match call.args:
            case [ast.Constant(value=str(text))] if len(text) <= MAX_SENTENCE_LENGTH:
                if _CONCLUSION.search(text) and not _HEDGE.search(text) and not guards.cover(call):
                    yield call, text


def _has_way_to_fail(program: Program) -> bool:
    """Return whether a program can print a failure too, or calls something for the sake of its test."""
    texts = (constant.value for constant in program.nodes(ast.Constant) if isinstance(constant.value, str))
    if any(map(_FAILURE_WORD.search, texts)):
        return True
    functions = program.nodes(ast.FunctionDef)
    guarding_names = {function.name for function in functions if any(map(is_guard, function.body))}
    calls = (statement.value for statement in program.nodes(ast.Expr))
    called_names = {short_name(call.func) for call in calls if isinstance(call, ast.Call)}
    return any(
        name in guarding_names or is_checker_name(name) or name.startswith("test") for name in called_names
    )


def _printed_pass_word(call: ast.Call) -> str | None:
    """Return the word, such as PASS, with which a call of `print` always ends its line.

    A word that only labels a value does not count, as in `3 PASSED` or `PASSED:`.
    """
    if not call.args:
        return None
    *earlier_arguments, last_argument = call.args
    pieces = last_argument.values if isinstance(last_argument, ast.JoinedStr) else [last_argument]
    if not pieces or not isinstance(pieces[-1], ast.Constant):
        return None
    ending = short_name(pieces[-1]).strip()
    match = _ENDS_WITH_PASS.search(ending)
    if not match or "TEST" in ending.upper():  # a smoke test passes by getting to its end
        return None
    labels_value_before = bool(earlier_arguments or pieces[:-1]) and ending.startswith(match["word"])
    labels_value_after = ending.endswith((":", "=", "?"))
    return None if labels_value_before or labels_value_after else match["word"]
