"""Observation: the functions that are called and with what sizes, files read, processes and random draws."""

from __future__ import annotations

import ast
import os
import sys
from itertools import islice
from opcode import opmap
from types import CodeType, FrameType
from typing import Any

from .journal import Journal, Tally
from .places import Places, at_line
from .rewriting import Probe, ResultRewriter, last_name, probe_call
from .values import kinds_within

_CALLS_ALL_MEASURED = 20_000
_RESULTS_ALL_SEARCHED = 20
_SAMPLING_STEP = 61  # a prime, so that it falls in step with few loops
_MAX_SIZES = 16
_MAX_CALLERS = 50
_MAX_AXES = 8
_MAX_FIELDS = 12
_MAX_WHOLE_NUMBER = 10**15
_ARRAY_LIBRARIES = ("numpy", "torch", "pandas", "scipy", "jax", "tensorflow")
_UNSIZED_NAMES = ("self", "cls", "axis")

_DRAWING_MODULES = ("random", "secrets", "numpy.random", "torch", "jax._src.random", "pandas")
_DRAW_NAMES = frozenset(
    """bernoulli beta betavariate binomial chisquare choice choices dirichlet exponential expovariate gamma
    gammavariate gauss geometric getrandbits gumbel hypergeometric integers laplace logistic lognormal
    lognormvariate multinomial multivariate_normal negative_binomial normal normal_ normalvariate pareto
    permutation permuted poisson rand rand_like randbelow randint randn randn_like random random_sample
    randperm randrange rayleigh rsample rvs sample shuffle standard_cauchy standard_exponential standard_gamma
    standard_normal standard_t triangular uniform uniform_ vonmises wald weibull zipf""".split()  # noqa: SIM905
)


class _CallRewriter(ResultRewriter):
    """Also tells the probe of each function's arguments, and of each call that may draw random numbers."""

    def rewrite_function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        super().rewrite_function(node)
        parameters = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
        names = tuple(
            one.arg for one in parameters if one.arg not in _UNSIZED_NAMES and "seed" not in one.arg
        )
        call = probe_call(
            "called", node, self.function, names, *(ast.Name(name, ast.Load()) for name in names)
        )
        if isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.Or(), [call, node.body])
        else:
            has_docstring = ast.get_docstring(node, clean=False) is not None
            node.body.insert(int(has_docstring), ast.Expr(call))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if last_name(node) in _DRAW_NAMES and not isinstance(node.func, ast.Call):
            node.func = probe_call("drawing", node, (self.at(node), last_name(node)), node.func)
        return node


class _Function(Tally):
    """What was seen of one function."""

    def __init__(self, at: str, name: str) -> None:
        super().__init__("function", at, name)
        self.results = 0
        self.kinds: set[str] = set()
        self.calling_code: set[CodeType] = set()
        self.callers: set[tuple[str, str]] = set()
        self.ranges: dict[tuple[str, str, int], tuple[tuple[int, ...], tuple[int, ...]]] = {}

    def measure(self, name: str, value: Any) -> bool:
        """Widen the range of sizes under a name to take in `value`. Return whether it is the first there."""
        if type(value) is dict and len(value) <= _MAX_FIELDS:
            arrays = [
                (key, member) for key, member in value.items() if type(key) is str and _shape_of(member)
            ]
            return sum(self.measure(f"{name}.{key}", member) for key, member in arrays) > 0
        unit, size = _size_of(value)
        key = (name, unit, len(size))
        known = self.ranges.get(key)
        if known is None and size and len(self.ranges) < _MAX_SIZES:
            self.ranges[key] = (size, size)
            return True
        if known and known != (size, size):
            self.ranges[key] = (tuple(map(min, known[0], size)), tuple(map(max, known[1], size)))
        return False

    def details(self) -> dict[str, Any]:
        return {
            "returns": sorted(self.kinds),
            "callers": list(islice(sorted(self.callers), _MAX_CALLERS)),
            "sizes": [[name, unit, *ends] for (name, unit, _), ends in list(self.ranges.items())],
            "sampled": max(self.calls, self.results) > _CALLS_ALL_MEASURED,
        }


def _shape_of(value: Any) -> tuple[int, ...]:
    if not type(value).__module__.startswith(_ARRAY_LIBRARIES):
        return ()
    shape = getattr(value, "shape", ())
    is_plain = isinstance(shape, tuple) and all(type(length) is int for length in shape)
    return tuple(shape[:_MAX_AXES]) if is_plain else ()


def _size_of(value: Any) -> tuple[str, tuple[int, ...]]:
    """Return a value's "shape", its length in "items", or its whole "value". It may have no size."""
    kind = type(value)
    if kind is float:
        return "", ()
    if kind is int or kind.__name__ in ("int64", "int32"):
        return "value", (int(value),) if abs(value) < _MAX_WHOLE_NUMBER else ()
    if kind is list and value and type(value[0]) is list:
        return "items", (len(value), len(value[0]))
    if kind in (list, tuple, set, dict):
        return "items", (len(value),)
    return "shape", _shape_of(value)


class Observer(Probe):
    """Watches a run, and changes nothing in it."""

    def __init__(self, instructions: dict[str, Any], journal: Journal, places: Places) -> None:
        super().__init__(instructions, journal, places)
        self.rewrites_guards = True
        self._functions: dict[tuple[str, str], _Function] = {}
        self._draws: dict[tuple[str, str], Tally | None] = {}
        self._tallies: dict[tuple[str, str, str], Tally] = {}
        self._files_opened: set[str] = set()
        sys.addaudithook(self._hear)

    def change(self, module: ast.Module, place: str) -> None:
        _CallRewriter(module, place).visit(module)

    def called(self, key: tuple[str, str], names: tuple[str, ...], *arguments: Any) -> None:
        """Note a call of one of the author's functions."""
        function = self._functions.get(key) or self._functions.setdefault(key, _Function(*key))
        if function.calls < _CALLS_ALL_MEASURED or not function.calls % _SAMPLING_STEP:
            for position, name in enumerate(names):
                function.measure(name, arguments[position])
            self._note_caller(function, sys._getframe(1).f_back)
        self.journal.count(function)

    def returned(self, key: tuple[str, str], value: Any) -> Any:
        """Note what a function returns, and pass it on."""
        function = self._functions.get(key) or self._functions.setdefault(key, _Function(*key))
        function.results += 1
        is_sampled = not function.results % _SAMPLING_STEP
        is_news = False
        if (is_sampled or function.results <= _CALLS_ALL_MEASURED) and (
            _shape_of(value) or type(value) is list
        ):
            is_news = function.measure("return", value)
        if function.results <= _RESULTS_ALL_SEARCHED or (is_sampled and "float" not in function.kinds):
            kinds = kinds_within(value)
            is_news = is_news or not kinds <= function.kinds
            function.kinds |= kinds
        if is_news:
            self.journal.keep(function)
        return value

    def drawing(self, key: tuple[str, str], function: Any) -> Any:
        """Count a call that draws random numbers, if it is one, and pass on the function to call."""
        if key not in self._draws:
            owner = getattr(function, "__self__", None)
            modules = f"{getattr(function, '__module__', '')}.", f"{type(owner).__module__}."
            prefixes = tuple(f"{module}." for module in _DRAWING_MODULES)
            is_draw = key[1] == "rvs" or any(module.startswith(prefixes) for module in modules)
            self._draws[key] = Tally("draw", *key) if is_draw else None
        if tally := self._draws[key]:
            self.journal.count(tally)
        return function

    def goes_past(self, at: str) -> bool:
        self._count("guard", at, "")
        return False

    def _note_caller(self, function: _Function, frame: FrameType | None) -> None:
        if frame is None or frame.f_code in function.calling_code:
            return
        function.calling_code.add(frame.f_code)
        for place, caller in self.places.authors_frames(frame):
            if not caller.f_code.co_name.startswith("<"):
                function.callers.add((place.partition("#")[0], caller.f_code.co_name))
                return

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note_file(arguments[0], is_read=not arguments[2] & (os.O_WRONLY | os.O_TRUNC))
        elif event in ("subprocess.Popen", "os.exec"):
            self._note_process(arguments[1])
        elif event == "os.system":
            self._note_process(arguments[0])
        elif event == "os.fork":
            self._note_process("a copy of itself")

    def _note_file(self, filename: object, *, is_read: bool) -> None:
        path = self.places.path_in_workspace(filename)
        if path and path not in self._files_opened:
            self._files_opened.add(path)
            if is_read:
                self.journal.write("read", path, "")

    def _note_process(self, command: Any) -> None:
        words = command if isinstance(command, (list, tuple)) else [command]
        text = " ".join(os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in words)
        for place, frame in islice(self.places.authors_frames(sys._getframe()), 1):
            if frame.f_code.co_code[frame.f_lasti] != opmap["IMPORT_NAME"]:  # as Matplotlib lists fonts
                self._count("process", at_line(place, frame.f_lineno), text)

    def _count(self, kind: str, at: str, text: str) -> None:
        self.journal.count(self._tallies.setdefault((kind, at, text), Tally(kind, at, text)))
