"""Where a Python program draws random numbers, seeds them, and repeats itself."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.syntax import (
    dotted_name,
    in_words,
    inner_nodes,
    keyword_value,
    number_value,
    short_name,
    words_within,
)
from workspaces.text.patterns import lazy_pattern

NUMPY, PYTHON, TORCH, TENSORFLOW = "NumPy", "Python’s random", "PyTorch", "TensorFlow"
OWN_GENERATOR = "a generator of its own"
_EVERY_LIBRARY = frozenset((NUMPY, PYTHON, TORCH, TENSORFLOW))

_DRAWS = (
    *(
        "rand",
        "randn",
        "randint",
        "random",
        "choice",
        "choices",
        "sample",
        "shuffle",
        "permutation",
        "uniform",
    ),
    *(
        "normal",
        "gauss",
        "randrange",
        "binomial",
        "poisson",
        "exponential",
        "multivariate_normal",
        "randperm",
    ),
    *("standard_normal", "random_sample", "multinomial", "bernoulli", "randn_like", "rand_like"),
)
_GENERATORS = ("default_rng", "RandomState", "Random")
_TORCH_SEEDERS = ("manual_seed", "manual_seed_all")
_SEED_TAKERS = (*_TORCH_SEEDERS, *_GENERATORS, "seed", "set_seed", "PRNGKey")
_SEEDS_EVERYTHING = lazy_pattern(r"\b((set|fix|init|setup) (\w+ )?seeds?|seed (everything|all))\b")
_SEED_NAME = lazy_pattern(r"((random|rng|global|base|torch|np|train) )?seed|random state")
_REPETITIONS = lazy_pattern(
    r"\b(seeds|n?trials|n?reps|repeats|repetitions|replicates|replications"
    r"|n?runs|n?folds|restarts|n (sim\w*|mc))\b"
)
_TRAINING_NAME = lazy_pattern(
    r"fit|(run )?(train(ing)?|fine ?tune)( (and \w+|model|net\w*|agent|loop|one|epoch|one epoch|classifier))?"
)
_PREPROCESSOR = lazy_pattern(r"scaler|encoder|vectori[sz]er|tokeni[sz]er|imputer|pca|ols|stats")
_LOOP_OF_REPETITIONS = lazy_pattern(r"\b(seed|run|trial|rep|repeat|fold|mc|instances?)\b")


@dataclass
class Randomness:
    """What one program does about chance."""

    draws: dict[str, ast.Call] = field(default_factory=dict)  # the first from each library
    seeded: set[str] = field(default_factory=set)  # libraries
    fixed_seeds: list[tuple[ast.expr, float]] = field(default_factory=list)
    repeats: bool = False  # over seeds, trials or folds
    trainings: list[ast.Call] = field(default_factory=list)


def randomness_of(program: Program) -> Randomness:
    draws: dict[str, ast.Call] = {}
    for library, call in sorted(_draws(program), key=lambda draw: draw[1].lineno):
        draws.setdefault(library, call)
    seeded = {library for libraries in _seedings(program) for library in libraries}
    return Randomness(draws, seeded, list(_fixed_seeds(program)), _repeats(program), _trainings(program))


def _trainings(program: Program) -> list[ast.Call]:
    """Return the calls that train a model, such as `train_model(net)`. `net.train()` only sets a mode."""
    names = [name for name in program.calls_by_name if _TRAINING_NAME.fullmatch(in_words(name))]
    calls = [call for call in program.calls(*names) if call.keywords or _is_given_data(call)]
    return [call for call in calls if not _PREPROCESSOR.search(words_within(call.func))]


def _is_given_data(call: ast.Call) -> bool:
    return any(not isinstance(argument, ast.Constant) for argument in call.args)


def _library_of(program: Program, call: ast.Call) -> str:
    """Return the library whose global generator a call such as `np.random.rand()` belongs to, if any."""
    match dotted_name(call.func).split("."):
        case ["np" | "numpy", "random", _]:
            return NUMPY
        case ["random", _]:
            return PYTHON if "random" in program.imported_modules else ""
        case ["torch", _]:
            return TORCH
        case ["tf", "random", _]:
            return TENSORFLOW
    return ""


def _draws(program: Program) -> Iterator[tuple[str, ast.Call]]:
    """Yield the calls that use a global generator or an unseeded one. Training a network counts."""
    for call in program.calls(*_DRAWS):
        has_own_seed = keyword_value(call, "generator") or keyword_value(call, "seed")
        if not has_own_seed and (library := _library_of(program, call)):
            yield library, call
    for call in program.calls(*_GENERATORS):
        if not call.args and not call.keywords:
            yield OWN_GENERATOR, call
    for call in program.calls("train_test_split"):
        if not keyword_value(call, "random_state") and not keyword_value(call, "shuffle"):
            yield NUMPY, call
    for call in program.calls("Adam", "AdamW", "SGD", "RMSprop", "Adagrad"):
        if "parameters" in program.line_text(call):
            yield TORCH, call
    if "keras" in program.source:
        yield from ((TENSORFLOW, call) for call in program.calls("fit") if keyword_value(call, "epochs"))


def _seedings(program: Program) -> Iterator[frozenset[str]]:
    """Yield the libraries that each call seeds. One whose reach is unknown is taken to seed them all."""
    for name, calls in program.calls_by_name.items():
        if name in _TORCH_SEEDERS:
            yield frozenset([TORCH])
        elif _SEEDS_EVERYTHING.search(in_words(name)):
            yield _EVERY_LIBRARY
        elif name == "seed":
            for call in calls:
                library = _library_of(program, call)
                if call.args or call.keywords:
                    yield frozenset([library]) if library else _EVERY_LIBRARY | {OWN_GENERATOR}


def _fixed_seeds(program: Program) -> Iterator[tuple[ast.expr, float]]:
    """Yield the numbers that are typed as a seed: passed as one, named as one, or an option's default."""
    seeds = [value for name, value in program.named_values if _SEED_NAME.fullmatch(in_words(name))]
    for name, calls in program.calls_by_name.items():
        if name in _SEED_TAKERS or _SEEDS_EVERYTHING.search(in_words(name)):
            seeds += [call.args[0] for call in calls if call.args]
    for call in program.calls("add_argument"):
        default = keyword_value(call, "default")
        if default and any(_SEED_NAME.fullmatch(in_words(short_name(option))) for option in call.args):
            seeds.append(default)
    for seed in sorted(seeds, key=lambda seed: seed.lineno):
        number = number_value(seed)
        if number is not None:
            yield seed, number


def _repeats(program: Program) -> bool:
    """Return whether a program loops over seeds, trials or folds, or has a number of them."""
    targets = [loop.target for loop in program.nodes(ast.For)]
    targets += [loop.target for loop in program.nodes(ast.comprehension)]
    if any(_LOOP_OF_REPETITIONS.search(words_within(target)) for target in targets):
        return True
    for keyword in program.nodes(ast.keyword):
        if keyword.arg == "seed" and _uses_loop_variable(program, keyword.value):
            return True
    if any(call.args and _uses_loop_variable(program, call.args[0]) for call in program.calls(*_SEED_TAKERS)):
        return True
    names = {
        *(name.id for name in program.nodes(ast.Name)),
        *(parameter.arg for parameter in program.nodes(ast.arg)),
    }
    names |= {attribute.attr for attribute in program.nodes(ast.Attribute)}
    return any(_REPETITIONS.search(in_words(name)) for name in names)


def _uses_loop_variable(program: Program, seed: ast.expr) -> bool:
    """Return whether a seed is like `100 + i` within `for i in range(5)`."""
    names = (node for node in inner_nodes(seed) if isinstance(node, ast.Name))
    loops = (program.parent(store) for name in names for store in program.variables.of(name).stores[:1])
    counted = (loop.iter for loop in loops if isinstance(loop, ast.For | ast.comprehension))
    return any(isinstance(values, ast.Call) and short_name(values.func) == "range" for values in counted)
