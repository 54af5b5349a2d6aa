"""Find the pass flags and verdicts that are fixed, whatever a program computes.

Code is *guarded* if some test has to succeed for the program to get there. A constant there is no fault:
the test decides it.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from workspaces.checks.scripts.guards import Guards
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted
from workspaces.checks.scripts.syntax import Function, in_words, short_name
from workspaces.evidence.model import Severity
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import snake_case

_MET = "passed|verified|reproduced|replicated|confirmed|falsified"
# Such as `passed`, `check_pass`, `all_ok` and `meets_threshold`, but not `forward_pass` or `exist_ok`.
_PASS_FLAG_NAME = lazy_pattern(
    rf"(\w*_)?({_MET}|passes|holds)|(claim\w*_|all_)?(accepted|matched)"
    r"|((all|overall|\w*(check|test|claim|gate)\w*)_)?pass|(all_|claim\w*_)(ok|success|supported)|supported"
    r"|within_tol(erance)?|(meets|satisfies)_\w+|(\w*_)?(match(es)?|supports)_(the_)?(paper|claim)\w*"
    r"|(threshold|tolerance|criterion|criteria|target|bound|claim\w*)_(met|satisfied)"
)
# These often say only that a step ran, so they count in a script that a claim rests on.
_VAGUE_FLAG_NAME = lazy_pattern(r"ok|success")
# The name of a dictionary in which each entry is a test's outcome.
_CHECKLIST_NAME = lazy_pattern(r"(\w*_)?(acceptance|checks|criteria|gates)(_(checks|criteria|results))?")
_LIST_OF_MET_NAME = lazy_pattern(rf"claims_({_MET})|({_MET})_claims")
_VERDICT_NAME = lazy_pattern(
    r"(\w*_)?(verdict|status|outcome|result|conclusion|assessment)s?|(claim|c|h)_?\d+\w*"
)
# A verdict under any name, and one only under a verdict's name.
_VERDICT = lazy_pattern(
    r"((fully|partially|toy)[ _-])?(verified|falsified|reproduced|replicated|refuted)", re.I
)
_VAGUE_VERDICT = lazy_pattern(
    rf"\W{{0,3}}((fully|partially)[ _-])?({_MET}|pass|matched|support(s|ed)|refuted)(_\w+| ?[-—:(,.;].*)?",
    re.I | re.DOTALL,
)
# These qualify a pass, as in `source_verified` and `mechanism-supported`, or go against the paper.
_OTHER_VERDICT = lazy_pattern(
    r"(?!not|un|non)[a-z]+[_-](verified|reproduced|replicated|supported|confirmed)|contradicted|discharged",
    re.I,
)
# These admit that the claim is not shown in full.
_ADVERSE_VERDICT = lazy_pattern(
    r"not[ _-](verified|reproduced|replicated|supported|confirmed)"
    r"|toy([ _-](scale|only))?|partial([ _-]support)?",
    re.I,
)
_ANY_OTHER_VERDICT = lazy_pattern(
    "|".join(verdict.pattern for verdict in (_VAGUE_VERDICT, _OTHER_VERDICT, _ADVERSE_VERDICT)),
    re.I | re.DOTALL,
)
_FACT_FLAG_NAME = lazy_pattern(r"(has|uses|supports|implements|contains)_\w+|\w+_(present|found|implemented)")
_CLAIMS_NAME = lazy_pattern(r"\b(claims?|verdicts|statuses|outcomes)\b")
_FINDINGS_NAME = lazy_pattern(r"\b(observations?|evidence|audit|findings|indicators)\b")
# The name of a value that is looked for, shown or started from, and is no outcome.
_NOT_AN_OUTCOME = lazy_pattern(
    r"\b(expect(ed)?|allowed|valid|required?|default|labels?|title|name|key|colou?rs?|map(ping)?|choices"
    r"|if|columns|template|schema|previous|prior|mock|fake|fixture|example|mutat\w+|tamper\w*)\b"
)
# In a call such as `runs.filter(passed=True)`, the constant selects outcomes and sets none.
_LOOKUP_NAME = lazy_pattern(
    r"\b(query|filter|where|select|find|count|exclude|search|get|replace|assert\w*)\b"
)
_RECORDER_NAME = lazy_pattern(r"\b(claim|verdict|result|record|evidence)\b")
_CHECKER_NAME = lazy_pattern(r"_?(check|verify|validate|passes|accept|within_tol)\w*")


def is_checker_name(name: str) -> bool:
    return bool(_CHECKER_NAME.fullmatch(name))


def constant_outcomes(program: Program, guards: Guards) -> Iterator[Sighting]:
    """Yield the flags and verdicts that no measurement decides.

    One that is set again elsewhere is only a starting value, and is left out.
    """
    suspects = [
        (value, name)
        for value, name in _named_outcomes(program)
        if _is_recorded(program, value) and (_is_in_checklist(program, value) or not guards.cover(value))
    ]
    assignment_counts = _count_assignments(program) if suspects else Counter()
    for value, name in suspects:
        if not _is_set_again(program, value, name, assignment_counts):
            fact = (
                f"The code gives {quoted(name)} the constant value {quoted(value)}; no test decides it here."
            )
            severity: Severity = "warning" if _bears_on_a_claim(program, value, name) else "info"
            yield Sighting(value, fact, severity, is_lesser=_is_typed_observation(program, value, name))
    for function in program.nodes(ast.FunctionDef):
        if _always_returns_true(function):
            yield Sighting(function.body[-1], f"{quoted(function.name)} tests nothing and returns True.")


def _is_set_again(program: Program, value: ast.expr, name: str, counts: Counter[tuple[str, bool]]) -> bool:
    """Return whether other code sets the name. A variable and a key of one name are two things."""
    match program.parent(value):
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return counts[name, isinstance(target, ast.Name)] > 1
    return counts[name, False] > 0


def _bears_on_a_claim(program: Program, value: ast.expr, name: str) -> bool:
    """Return whether a constant speaks for a result, and is no admission or mere note that a step ran."""
    text = short_name(value)
    if _ADVERSE_VERDICT.fullmatch(text):
        return False
    is_routine = (name == "status" and text.lower().startswith("pass")) or _is_in_checklist(program, value)
    return bool(program.targets) or not is_routine


def _named_outcomes(program: Program) -> Iterator[tuple[ast.expr, str]]:
    """Yield each literal that reads as a pass or a verdict, with the name that it is given."""
    for constant in program.nodes(ast.Constant):
        if constant.value is True:
            above = program.parent(constant)
            is_or_true = isinstance(above, ast.BoolOp) and isinstance(above.op, ast.Or)
            value = above if isinstance(above, ast.BoolOp) and is_or_true else constant
            name = program.name_given_to(value)
            if name and (
                _is_flag_name(program, name)
                or _is_in_checklist(program, value)
                or _is_typed_observation(program, value, name)
            ):
                yield value, name
        elif isinstance(constant.value, str) and (
            name := _name_of_verdict(program, constant, constant.value)
        ):
            yield constant, name
    for listing in program.nodes(ast.List):
        name = program.name_given_to(listing)
        if name and _is_list_of_outcomes(listing, snake_case(name)):
            yield listing, name


def _is_list_of_outcomes(listing: ast.List, name: str) -> bool:
    """Return whether a list is typed, and names the claims that are met or gives the verdict of each.

    A verdict must occur twice, or the list may be of those that are allowed.
    """
    if not listing.elts or not all(isinstance(item, ast.Constant) for item in listing.elts):
        return False
    verdicts = [text for text in map(short_name, listing.elts) if _VERDICT.fullmatch(text)]
    has_repeats = len(verdicts) > len(set(verdicts))
    return bool(_LIST_OF_MET_NAME.fullmatch(name) or (has_repeats and _VERDICT_NAME.fullmatch(name)))


def _is_flag_name(program: Program, name: str) -> bool:
    name = snake_case(name)
    return bool(_PASS_FLAG_NAME.fullmatch(name) or (program.targets and _VAGUE_FLAG_NAME.fullmatch(name)))


def _name_of_verdict(program: Program, constant: ast.Constant, text: str) -> str:
    """Return the name that a string is given, if the string is a verdict."""
    is_plain = bool(_VERDICT.fullmatch(text))
    if not (is_plain or _ANY_OTHER_VERDICT.fullmatch(text)):
        return ""
    above = program.parent(constant)
    if isinstance(above, ast.Call):
        called = short_name(above.func)
        return called if is_plain and _RECORDER_NAME.search(in_words(called)) else ""
    if isinstance(above, ast.Tuple):
        return _name_of_claims_table(program, above)
    name = program.name_given_to(constant)
    if snake_case(text) in snake_case(name) or _VAGUE_VERDICT.fullmatch(name):  # as in VERIFIED = "verified"
        return ""
    return name if is_plain or _VERDICT_NAME.fullmatch(snake_case(name)) else ""


def _name_of_claims_table(program: Program, row: ast.Tuple) -> str:
    """Return the name of the list or dictionary that holds a row such as `("claim-1", "verified")`."""
    table = program.parent(row)
    name = program.name_given_to(table) if isinstance(table, ast.List | ast.Tuple | ast.Dict) else ""
    return name if _CLAIMS_NAME.search(in_words(name)) else ""


def _is_typed_observation(program: Program, value: ast.expr, name: str) -> bool:
    """Return whether a flag such as `has_residuals` stands in a record of what was observed."""
    if not _FACT_FLAG_NAME.fullmatch(name) or not isinstance(program.parent(value), ast.Dict):
        return False
    holders = map(program.name_given_to, program.ancestors(value))
    return any(_FINDINGS_NAME.search(in_words(holder)) for holder in holders)


def _is_in_checklist(program: Program, value: ast.expr) -> bool:
    """Return whether a value is True in a dictionary of tests' outcomes, which no guard excuses."""
    holder = program.parent(value)
    if isinstance(holder, ast.keyword):
        holder = program.parent(holder)
    is_entry = isinstance(holder, ast.Dict | ast.Call) and getattr(value, "value", None) is True
    return bool(holder and is_entry and _CHECKLIST_NAME.fullmatch(snake_case(program.name_given_to(holder))))


def _is_recorded(program: Program, value: ast.expr) -> bool:
    """Return whether a value is put on record, and is not looked for, a default or part of a unit test."""
    if isinstance(program.parent(program.parent(value) or value), ast.ClassDef):
        return False
    for node in (value, *program.ancestors(value)):
        match node:
            case ast.Compare() | ast.Lambda() | ast.Assert() | ast.IfExp() | ast.arguments():
                return False
            case ast.Call(func=called) if _LOOKUP_NAME.search(in_words(short_name(called))):
                return False
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) if "test" in in_words(name).split()[:2]:
                return False
            case ast.expr() if _NOT_AN_OUTCOME.search(in_words(program.name_given_to(node))):
                return False
    return True


def _count_assignments(program: Program) -> Counter[tuple[str, bool]]:
    """Count the assignments to each short name, and keep those to variables (True) apart from the rest."""
    targets: tuple[ast.Name | ast.Attribute | ast.Subscript, ...] = (
        *program.nodes(ast.Name),
        *program.nodes(ast.Attribute),
        *program.nodes(ast.Subscript),
    )
    return Counter(
        (short_name(target), isinstance(target, ast.Name))
        for target in targets
        if isinstance(target.ctx, ast.Store) and not _is_only_declared(program.parent(target))
    )


def _is_only_declared(statement: ast.AST | None) -> bool:
    """Return whether a statement is like a dataclass's `status: str`."""
    return isinstance(statement, ast.AnnAssign) and statement.value is None


def _always_returns_true(function: Function) -> bool:
    """Return whether a function is named as a check, tests nothing and returns True."""
    match function.body:
        case [*earlier, ast.Return(value=ast.Constant(value=True))] if is_checker_name(function.name):
            return all(map(_tests_nothing, earlier))
    return False


def _tests_nothing(statement: ast.stmt) -> bool:
    """Return whether a statement is an assignment, or holds only a constant, as a docstring does."""
    return isinstance(statement, ast.Assign) or isinstance(getattr(statement, "value", None), ast.Constant)
