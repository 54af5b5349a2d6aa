"""A model, an epoch or a setting that is chosen by its score on the test data."""

import ast
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import TypeVar

from workspaces.checks.agreement.readings import finding_at, quote
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.metric_names import is_metric
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.scripts.syntax import in_words, inner_nodes, keyword_value, short_name, words_within
from workspaces.checks.statements import Statement, statements_of
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

Placed = TypeVar("Placed", ast.Name, ast.For)

MAX_ADMISSIONS = 2

_CAVEAT = "This does not show how much that flatters the result, or whether the paper did the same."
_ADMISSION = lazy_pattern(
    r"\b(?:select(?:ed|ion)|chosen|tuned|picked|early stopping)\b(?: [\w-]+){0,4} (?:on|by|using|uses?) "
    r"(?:the )?(?:best |highest |lowest )?(?:test|same validation) (?:set|split|data|acc|loss|error|score)"
    r"|\b(?:best|highest|maximum|peak) test (?:set )?\w+ (?:\w+ )?"
    r"(?:over|across|during) (?:\w+ )?(?:epochs|training)"
    r"|\bno (?:separate|held-out|independent) (?:validation|test) (?:set|split)"
    r"|\btest (?:set|split|data) (?:\w+ ){0,3}(?:as|for) "
    r"(?:the |a )?(?:validation|model selection|early stopping)",
    re.IGNORECASE,
)
_DENIAL = lazy_pattern(r"\b(?:not|never|nothing|avoid\w*|without|if|would|than|instead)\b|n't", re.IGNORECASE)
_MENTIONS_TEST = lazy_pattern(r"(?<![a-z])test|Test|TEST|train=False")
# All of these are searched for in what `in_words` gives.
_TEST = lazy_pattern(
    r"\b(test(ing|set|loader|data|acc|loss)?|[xy]test|te (acc|loss|err)|(acc|loss|err) te)\b"
)
_VALIDATION = lazy_pattern(r"\b(val|valid|validation|dev)(set|loader|data)?\b")
_BEST = lazy_pattern(r"\b(best|max|min|highest|lowest|top|peak)\b")
_DATA = lazy_pattern(
    r"\b(\w*loader|\w*set|data|ds|dl|x|y|[xy]test|iter|dir|path|file|split|idx|mask|gen\w*)\b"
)
_SCORING = lazy_pattern(r"\b(eval\w*|test|score|predict|accuracy|acc|validate)\b")
_TUNED = lazy_pattern(r"\b(lr|learning rate|batch size|weight decay|wd|dropout|hidden (size|dim)|params)\b")
_STOPPER = lazy_pattern(r"\b(early stop\w*|stopper|scheduler|plateau)\b")
_EXTREMES = (
    "max",
    "min",
    "argmax",
    "argmin",
    "idxmax",
    "idxmin",
    "nanmax",
    "nanmin",
    "nanargmax",
    "nanargmin",
)
_CHOOSING_CALLBACKS = ("EarlyStopping", "ReduceLROnPlateau", "early_stopping")
_CHOOSING_OPTIONS = ("save_best_only", "early_stopping_rounds", "load_best_model_at_end")
_WATCHED_DATA = ("validation_data", "eval_set", "eval_dataset")


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the programs in which the test data decide what is kept or reported."""
    programs = [program for program in workspace.programs if not program.is_unit_test]
    rule = partial(_choices_on_test, _data_parameters(programs, "train|fit|run", _names_validation_data))
    yield from report(workspace, "chosen-on-test", rule, _CAVEAT)
    keeps_best = any(any(_best_by_validation("", program)) for program in programs)
    if keeps_best and (reason := _why_validation_is_the_test(programs)):
        yield from report(workspace, "chosen-on-test", partial(_best_by_validation, reason), _CAVEAT, 2)
    for statement in islice(filter(_admits_choice, statements_of(workspace)), MAX_ADMISSIONS):
        message = f"The author says: {quote(statement.words)} {_CAVEAT}"
        yield finding_at(workspace, "chosen-on-test", message, statement.at, "", "info")


def _admits_choice(statement: Statement) -> bool:
    text = statement.text
    if "test" not in text and "validation" not in text:
        return False
    return bool(_ADMISSION.search(statement.words)) and not _DENIAL.search(statement.words)


def _best_by_validation(reason: str, program: Program) -> Iterator[Sighting]:
    """Yield such as `val_f1 > best_f1`."""
    for comparison in program.nodes(ast.Compare) if "best" in program.source else ():
        words = " ".join(in_words(short_name(side)) for side in (comparison.left, comparison.comparators[0]))
        is_order = isinstance(comparison.ops[0], ast.Gt | ast.GtE | ast.Lt | ast.LtE)
        is_choice = "best" in words and _VALIDATION.search(words) and not _TEST.search(words)
        if is_order and is_choice and is_metric(words.replace("best", ""), loosely=True):
            fact = f"The best so far is chosen on the validation data: {quoted(comparison)}. {reason}"
            yield Sighting(comparison, fact, "info")


def _why_validation_is_the_test(programs: list[Program]) -> str:
    """Say where the validation data serve as the test data, or that there are none."""
    parameters = _data_parameters(programs, "^(test|eval)", _names_test_data)
    for program in programs:
        is_for_testing = "test" in in_words(program.name).split()
        for name, value in _named_data(program, parameters if is_for_testing else {}):
            if _names_test_data(name) and _names_validation_data(short_name(value)):
                return f"At {program.at(value)}, {quoted(name)} is that data too."
    has_test = any(_MENTIONS_TEST.search(program.source) for program in programs)
    return "" if has_test else "No Python code names any test data."


def _names_test_data(name: str) -> bool:
    words = in_words(name)
    return _names_test(words) and bool(_DATA.search(words))


def _named_data(program: Program, parameters: dict[str, tuple[int, str]]) -> list[tuple[str, ast.expr]]:
    """Return a program's named values, and the arguments that it gives to some parameters."""
    named = list(program.named_values)
    for function_name in sorted(parameters.keys() & program.calls_by_name.keys()):
        position, name = parameters[function_name]
        named += [
            (name, call.args[position]) for call in program.calls(function_name) if call.args[position:]
        ]
    return named


def _data_parameters(
    programs: list[Program], function_pattern: str, names_data: Callable[[str], bool]
) -> dict[str, tuple[int, str]]:
    """Return the position and name of the parameter by which each such function takes such data."""
    parameters = {}
    for program in programs:
        for function in program.nodes(ast.FunctionDef):
            if re.search(function_pattern, function.name):
                names = [parameter.arg for parameter in function.args.args if parameter.arg != "self"]
                found = ((position, name) for position, name in enumerate(names) if names_data(name))
                if parameter := next(found, None):
                    parameters[function.name] = parameter
    return parameters


def _choices_on_test(parameters: dict[str, tuple[int, str]], program: Program) -> Iterator[Sighting]:
    if "test" not in program.source and "train=False" not in program.source:
        return
    yield from _best_so_far(program)
    yield from _best_of_all(program)
    yield from _stopped_by_test(program)
    yield from _callbacks_on_test(program)
    yield from _validation_is_test(program, parameters)
    yield from _grid_scored_on_test(program)


def _names_validation_data(name: str) -> bool:
    words = in_words(name)
    return bool(_VALIDATION.search(words) and _DATA.search(words)) and not _TEST.search(words)


def _names_test(words: str) -> bool:
    return bool(_TEST.search(words)) and not _VALIDATION.search(words)


def _is_test_score(program: Program, node: ast.expr) -> bool:
    """Return whether an expression is named as a test score, or was last set by scoring the test data."""
    words = words_within(node)
    if _names_test(words):
        return any(is_metric(word, loosely=True) for word in words.split(" ; ")) or _scores_test_data(node)
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    if not isinstance(node, ast.Name) or "train" in words:
        return False
    store = _last_before(program.variables.of(node).stores, node)
    value = _value_stored(program, store) if store else None
    if isinstance(value, ast.BinOp) and is_metric(node.id, loosely=True):  # such as `correct / total`
        loop = _last_before(program.nodes(ast.For), value)
        return bool(loop and _names_test(words_within(loop.iter)) and _is_test_batches(program, loop, value))
    return value is not None and _scores_test_data(value)


def _last_before(nodes: Sequence[Placed], place: ast.expr) -> Placed | None:
    """Return the last of some nodes, which are in the order of the source, to start above a place."""
    count = bisect_left(nodes, place.lineno, key=attrgetter("lineno"))
    return nodes[count - 1] if count else None


def _is_test_batches(program: Program, loop: ast.For, score: ast.expr) -> bool:
    return "loader" in words_within(loop.iter) and program.scope_of(loop) is program.scope_of(score)


def _value_stored(program: Program, store: ast.Name) -> ast.expr | None:
    above = program.parent(store)
    statement = program.parent(above) if isinstance(above, ast.Tuple) else above
    return statement.value if isinstance(statement, ast.Assign) else None


def _scores_test_data(node: ast.expr) -> bool:
    """Return whether an expression is like `evaluate(model, test_loader)`."""
    if not isinstance(node, ast.Call) or not _SCORING.search(in_words(short_name(node.func))):
        return False
    arguments = " ; ".join(map(words_within, (*node.args, *(keyword.value for keyword in node.keywords))))
    return _names_test(arguments) and "train" not in arguments


def _best_so_far(program: Program) -> Iterator[Sighting]:
    """Yield such as `test_acc > best_acc`."""
    for comparison in program.nodes(ast.Compare):
        if not isinstance(comparison.ops[0], ast.Gt | ast.GtE | ast.Lt | ast.LtE):
            continue
        sides = (comparison.left, comparison.comparators[0])
        for score, record in (sides, sides[::-1]):
            is_record = _BEST.search(in_words(short_name(record))) and not short_name(record).isupper()
            if is_record and not _BEST.search(in_words(short_name(score))) and _is_test_score(program, score):
                yield Sighting(
                    comparison, f"The best so far is chosen by a test score: {quoted(comparison)}."
                )


def _best_of_all(program: Program) -> Iterator[Sighting]:
    """Yield such as `best = max(test_accuracies)` and `runs["test_acc"].idxmax()`."""
    for call in program.calls(*_EXTREMES):
        method_of = [call.func.value] if isinstance(call.func, ast.Attribute) and not call.args else []
        key = keyword_value(call, "key")
        candidates = [key.body] if isinstance(key, ast.Lambda) else [*method_of, *call.args[:2]]
        named = [node for node in candidates if _names_test(in_words(short_name(node)))]
        scores = [node for node in named if is_metric(short_name(node), loosely=True)]
        is_choice = key or "arg" in short_name(call.func) or "idx" in short_name(call.func)
        has_axis = keyword_value(call, "axis") or keyword_value(call, "dim")
        if scores and not has_axis and (is_choice or _is_called_best(program, call)):
            yield Sighting(call, f"The best of several is chosen by a test score: {quoted(call)}.")


def _is_called_best(program: Program, call: ast.Call) -> bool:
    """Return whether the line of a maximum or minimum calls it the best, or it is a greatest accuracy."""
    line = in_words(program.line_text(call))
    is_for_axis = re.search(r"\b[xy]?lim\b", line)
    return not is_for_axis and ("best" in line or (short_name(call.func) == "max" and " acc" in line))


def _stopped_by_test(program: Program) -> Iterator[Sighting]:
    """Yield the calls by which a test score stops training early, keeps a checkpoint or lowers the rate."""
    for name, calls in program.calls_by_name.items():
        if name != "step" and not _STOPPER.search(in_words(name)):
            continue
        for call in calls:
            if (
                call.args
                and _STOPPER.search(words_within(call.func))
                and _is_test_score(program, call.args[0])
            ):
                yield Sighting(call, f"A test score steers the training: {quoted(call)}.")


def _callbacks_on_test(program: Program) -> Iterator[Sighting]:
    """Yield the test data that a library's training watches, if it stops early or keeps the best."""
    keywords = program.nodes(ast.keyword)
    chooses = program.calls(*_CHOOSING_CALLBACKS) or any(
        keyword.arg in _CHOOSING_OPTIONS for keyword in keywords
    )
    has_third_split = len(program.calls("train_test_split")) > 1
    for keyword in keywords if chooses and not has_third_split else ():
        if keyword.arg in _WATCHED_DATA and _names_test(words_within(keyword.value)):
            fact = f"Early stopping or the best checkpoint watches the test data: {quoted(keyword)}."
            yield Sighting(keyword.value, fact)


def _validation_is_test(program: Program, parameters: dict[str, tuple[int, str]]) -> Iterator[Sighting]:
    """Yield such as `val_loader = test_loader`. It is a warning if the program keeps a best of something."""
    keeps_best = "best" in program.source.lower()
    for name, value in _named_data(program, parameters):
        if name != "validation_data" and _names_validation_data(name) and _is_test_data(value):
            fact = f"{quoted(name)} is the test data, {quoted(value)}."
            yield Sighting(value, fact, "warning" if keeps_best else "info")


def _is_test_data(value: ast.expr) -> bool:
    """Return whether an expression is the test data, or a loader of it, and not a part that is split off."""
    if isinstance(value, ast.Call):
        words = words_within(value)
        if re.search(r"\b(subset|sampler|random split|train test split)\b", words):
            return False
        is_for_training = keyword_value(value, "train")
        if isinstance(is_for_training, ast.Constant) and is_for_training.value is False:
            return bool(re.search(r"MNIST|CIFAR", short_name(value.func)))
        if short_name(keyword_value(value, "split")) == "test":
            return True
        is_loader = "loader" in in_words(short_name(value.func))
        return is_loader and bool(value.args) and _is_test_data(value.args[0])
    if isinstance(value, ast.Constant):
        return "/" in short_name(value) and _names_test(
            in_words(posixpath.basename(short_name(value).rstrip("/")))
        )
    return isinstance(value, ast.Name | ast.Attribute) and _names_test_data(short_name(value))


def _grid_scored_on_test(program: Program) -> Iterator[Sighting]:
    """Yield the calls that score each setting of a search on the test data, if none scores on other data."""
    scorings = [
        call
        for name in ("evaluate", "predict", "score", "predict_proba", "test")
        for call in program.calls(name)
    ]
    if any(_VALIDATION.search(words_within(call)) for call in scorings):
        return
    for call in filter(_scores_test_data, scorings):
        loops = (node for node in program.ancestors(call) if isinstance(node, ast.For))
        varied = [short_name(node) for loop in loops for node in inner_nodes(loop.target)]
        if tuned := [name for name in varied if _TUNED.search(in_words(name))]:
            fact = f"Each value of {quoted(tuned[0])} is scored on the test data alone: {quoted(call)}."
            yield Sighting(call, fact, "info")
