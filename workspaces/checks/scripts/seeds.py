"""Code that draws random numbers with no seed, or with only one."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.scripts.other_languages import SHELL_SUFFIXES, other_code
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.randomness import OWN_GENERATOR, randomness_of
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.statements import statements_with
from workspaces.evidence.locators import at_lines
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import line_at
from workspaces.text.words import SEVERAL_IN_WORDS

MAX_FINDINGS = 4
MAX_SETTINGS_FILES = 40
MAX_SETTINGS_BYTES = 20_000

_UNSEEDED_CAVEAT = "A rerun may give other numbers. This does not show that they would differ by much."
_ONE_SEED_CAVEAT = "This does not show that the result depends on the seed, or that no other was tried."
_SAYS_SEEDED = lazy_pattern(
    r"\b(?:fixed (?:random )?seeds?|random seeds?\W{1,6}\d+|seeds? (?:is |was |are |were )?(?:fixed|set to)"
    r"|seed ?[=:] ?\d+|(?:fully|runs are|results are) deterministic)\b",
    re.IGNORECASE,
)
_COUNTS_ITS_SEEDS = lazy_pattern(
    rf"\b(?:over|across) (?:[2-9]|\d\d|{SEVERAL_IN_WORDS}) (?:\w+ )?(?:seeds|runs)\b", re.IGNORECASE
)
_DENIAL = lazy_pattern(r"\b(?:no|not|never|without|original|authors?|paper)\b|n't", re.IGNORECASE)
_SEED_IN_COMMAND = lazy_pattern(r"seed[ =]+(\$|\d+)|\bfor +(\w*seed)", re.IGNORECASE)
_SEED_SETTING = lazy_pattern(r"""^[ \t"']*+(?:\w+_)?seed["']? *[:=] *(\d+)\b""", re.MULTILINE | re.IGNORECASE)
_SETTINGS_PATH = lazy_pattern(r".*\.(?:ya?ml|toml|ini|cfg)|.*(?:conf|param|setting|preset|args).*\.json")
_SAMPLES_A_MODEL = lazy_pattern(r"\.(?:completions|messages|responses)\.create\(|do_sample=True")
_R = (r"\b(?:r(?:norm|unif|binom|pois|exp|gamma|beta)|sample|sample_n|mvrnorm)\(", r"set\.seed|seed ?=")
# By suffix: how a line draws, and how any code seeds.
_TEXTUAL_RULES = {
    ".r": _R,
    ".rmd": _R,
    ".m": (r"\b(?:rand[ni]?|randperm|normrnd|poissrnd)\(", r"\brng\b|RandStream|'(?:seed|state|twister)'"),
    ".jl": (r"\b(?:randn?|randperm|shuffle)\(", r"seed!|srand|MersenneTwister|Xoshiro|StableRNG"),
}


class _Chance:
    """What each program does about chance, alone and with those that it imports or is imported by."""

    def __init__(self, workspace: CheckedWorkspace) -> None:
        programs = [program for program in workspace.programs if not program.is_unit_test]
        self.own = {program: randomness_of(program) for program in programs}
        self.seeded: dict[Program, set[str]] = {}
        self.typed_seeds: dict[Program, list[Remark]] = {}  # of it and the programs linked to it
        self.training = {program for program, own in self.own.items() if own.trainings}
        for group in _linked_groups(workspace, programs):
            typed = [
                Remark(str(number), program.at(seed))
                for program in group
                for seed, number in self.own[program].fixed_seeds
            ]
            self.typed_seeds |= dict.fromkeys(group, typed)
            libraries = {library for program in group for library in self.own[program].seeded}
            self.seeded |= dict.fromkeys(group, libraries)


def _linked_groups(workspace: CheckedWorkspace, programs: list[Program]) -> Iterator[list[Program]]:
    """Yield the sets of programs that imports join."""
    by_path = {program.path: program for program in programs}
    neighbours: dict[Program, list[Program]] = {program: [] for program in programs}
    for program in programs:
        for imported in filter(None, map(by_path.get, workspace.imports_of(program.path))):
            neighbours[program].append(imported)
            neighbours[imported].append(program)
    while neighbours:
        group, pending = [], [next(iter(neighbours))]
        while pending:
            program = pending.pop()
            if program in neighbours:
                group.append(program)
                pending += neighbours.pop(program)
        yield group


def check_unseeded(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report draws from a generator that neither their program nor any linked to it seeds."""
    if not any(remark.at in workspace.tree for remark in workspace.unread_code):
        chance = workspace.shared(_Chance)
        seeds_nothing = not any(own.seeded or own.fixed_seeds for own in chance.own.values())
        statement = _statement(workspace, _SAYS_SEEDED) if seeds_nothing else ""
        rule = partial(_unseeded_draws, chance, statement)
        yield from report(workspace, "unseeded", rule, _UNSEEDED_CAVEAT, MAX_FINDINGS, chance.training)
    yield from _unseeded_in_other_languages(workspace)


def _statement(workspace: CheckedWorkspace, wording: re.Pattern[str]) -> str:
    """Return a sentence that quotes where the write-up says this of its own runs, if it does."""
    for statement in statements_with(workspace, "seed", "deterministic", " runs"):
        match = wording.search(statement.text)
        if match and not _DENIAL.search(statement.text):
            return f" The write-up says {quoted(match[0])} ({statement.at})."
    return ""


def _unseeded_draws(chance: _Chance, statement: str, program: Program) -> Iterator[Sighting]:
    seeded = chance.seeded[program]
    for library, call in chance.own[program].draws.items():
        if library in seeded:
            continue
        fact = f"{quoted(call)} depends on random numbers from {library}, which is never seeded"
        if seeded and library != OWN_GENERATOR:
            fact += f", though {first_few(sorted(seeded))} is"
        yield Sighting(call, f"{fact}.{statement}", "warning" if statement else "info")


def _unseeded_in_other_languages(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the first draw in each of R, MATLAB and Julia, if no file in that language sets a seed."""
    texts_by_rule: dict[tuple[str, str], dict[str, str | None]] = {}
    for path, text in other_code(workspace).items():
        if rule := _TEXTUAL_RULES.get(suffix(path)):
            texts_by_rule.setdefault(rule, {})[path] = text
    for (draw, seeding), texts in texts_by_rule.items():
        if any(text is None or re.search(seeding, text) for text in texts.values()):
            continue
        for path, text in texts.items():
            if match := re.search(rf"^[^#%\n]{{0,200}}?({draw})", text or "", re.MULTILINE):
                fact = f"{quoted(match[1] + '…)')} draws random numbers, and no script sets a seed."
                at = at_lines(path, line_at(match.string, match.start()))
                targets = workspace.targets_resting_on(path)
                yield Finding("unseeded", "info", f"{fact} {_UNSEEDED_CAVEAT}", at, targets=targets)
                break


def check_one_seed(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the programs that fix a seed, where nothing repeats their work with another."""
    if _commands_vary_seed(workspace):
        return
    chance = workspace.shared(_Chance)
    repeating = [program.path for program, own in chance.own.items() if own.repeats]
    run_repeatedly = {
        *repeating,
        *(path for importer in repeating for path in workspace.imports_of(importer)),
    }
    may_repeat = (
        repeating or workspace.unread_code or any("--seed" in program.source for program in chance.own)
    )
    statement = "" if may_repeat else _statement(workspace, _COUNTS_ITS_SEEDS)
    rule = partial(_only_seed, chance, run_repeatedly, statement)
    yield from report(workspace, "one-seed", rule, _ONE_SEED_CAVEAT, MAX_FINDINGS, chance.training)
    if chance.training:
        rule = partial(_trained_with_one_seed, chance, run_repeatedly, _seeds_in_settings(workspace))
        yield from report(workspace, "one-seed", rule, _ONE_SEED_CAVEAT, max_findings=2)


def runs_once_by_chance(workspace: CheckedWorkspace) -> bool:
    """Return whether some code trains or samples a model, and neither it nor a command repeats that.

    A simulation does not count, since it often makes its many runs in one array.
    """
    chance = workspace.shared(_Chance)
    by_chance = chance.training or {
        program
        for program in chance.own
        if program.calls("backward") or _SAMPLES_A_MODEL.search(program.source)
    }
    paths = {program.path for program in by_chance}
    repeating = (program.path for program, own in chance.own.items() if own.repeats)
    is_repeated = any(not paths.isdisjoint([path, *workspace.imports_of(path)]) for path in repeating)
    return bool(by_chance) and not is_repeated and not _commands_vary_seed(workspace)


def _seeds_in_settings(workspace: CheckedWorkspace) -> list[Remark]:
    """Return the seed that each file of settings gives."""
    paths = (path for path in workspace.own_files if _SETTINGS_PATH.fullmatch(path))
    small = (path for path in paths if workspace.tree.files[path].size <= MAX_SETTINGS_BYTES)
    seeds = []
    for path in islice(small, MAX_SETTINGS_FILES):
        if match := _SEED_SETTING.search(workspace.tree.text(path)):
            seeds.append(Remark(match[1], at_lines(path, line_at(match.string, match.start()))))
    return seeds


def _trained_with_one_seed(
    chance: _Chance, run_repeatedly: set[str], in_settings: list[Remark], program: Program
) -> list[Sighting]:
    """Return the training calls of a program whose only seed is typed in another file."""
    own = chance.own[program]
    if not own.trainings or own.fixed_seeds or program.path in run_repeatedly or not chance.seeded[program]:
        return []
    seeds = in_settings or chance.typed_seeds[program]
    if not seeds or any(seed.text != seeds[0].text for seed in seeds):
        return []
    fact = (
        f"A model is trained here with no loop over seeds, trials or folds. "
        f"The seed is set to {seeds[0].text} at {seeds[0].at}."
    )
    return [Sighting(call, fact, "info") for call in own.trainings]


def _commands_vary_seed(workspace: CheckedWorkspace) -> bool:
    """Return whether shell scripts and commands pass a variable, or different numbers, as the seed."""
    evidence = workspace.evidence
    texts = [text or "" for path, text in other_code(workspace).items() if suffix(path) in SHELL_SUFFIXES]
    texts += [*(run.command for run in evidence.runs), *(command.text for command in evidence.commands)]
    seeds = {match[1] or match[2] for text in texts for match in _SEED_IN_COMMAND.finditer(text)}
    return len(seeds) > 1 or any(not seed.isdigit() for seed in seeds)


def _only_seed(chance: _Chance, run_repeatedly: set[str], statement: str, program: Program) -> list[Sighting]:
    """Return a program's typed seeds. If several calls are given one, those are the runs it compares."""
    if program.path in run_repeatedly:
        return []
    seeds = chance.own[program].fixed_seeds
    passed = [(seed, number) for seed, number in seeds if isinstance(program.parent(seed), ast.keyword)]
    fact = "The seed is fixed at {}, and the code has no loop over seeds, trials or folds."
    return [
        Sighting(seed, fact.format(number) + statement, "warning" if statement else "info")
        for seed, number in (passed if len(passed) > 1 else seeds)
    ]
