"""Which of the upload's files one run of a script makes, going by its source, arguments and output."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from workspaces.chains.writers import Code, Mention, mentions_in
from workspaces.text.patterns import CuedPattern

_MAX_MENTIONS = 200  # in one script
_MIN_FIXED_CHARACTERS = 3  # in the stem of a pattern that has no folder to go by
_MAX_LINE_LENGTH = 500
_PATH = re.compile(r"(?<![\w./~@+=-])[\w./~@+=-]{1,300}\.[A-Za-z]\w{1,7}\b")
_SAYS_SAVED = CuedPattern(
    r"(?<![\w/.-])(?:saved?|saving|wrote|writing|written|exported|created|generated|dumped)(?![\w/-])",
    re.IGNORECASE,
    cues=("sav", "wrote", "writ", "exported", "created", "generated", "dumped"),
)
_SAYS_OTHERWISE = re.compile(
    r"\b(?:load\w*|read\w*|from|not|error|cannot|skip\w*|would)\b|\(\w*[\"']", re.IGNORECASE
)
_OUTPUT_OPTION = re.compile(r"-o|--(?:out|save|log|dest|export)[\w-]*")
_OPTION_WITH_DEFAULT = re.compile(r"""add_argument\(.*?["'](--[\w-]+)""")
_JOINS_PATHS = re.compile(r"""/ *f?["']|join|\+ *f?["']|file\.path|paste0?\(""")
_FINDS_ITS_OWN_FOLDER = re.compile(r"""__file__|chdir|setwd|["']\.\./|["']/\w+/""")
_FOLDER_VARIABLE = re.compile(r"""\b(?:join\((\w+),|(\w+) /) f?["'][^"']+\.\w+["']""")
_ENDS_IN_TEXT = re.compile(r"""(?:^|/ |Path\()["']([\w./-]+)["']\)?\s*$""")
_FUNCTION = re.compile(r"^def (\w+)\(([^)]{0,500})\).*\n((?:[ \t].*\n|\n)*)", re.MULTILINE)
_USE_OF_A_PATH = re.compile(r"\b(savefig|to_csv|to_json|savez?|savetxt|read_\w{1,20}|load\w{0,20})\((\w+)")
_GLUED_NUMBER = re.compile(r"(?<![^\W_])[A-Za-z]+(\d+)(?![^\W_])")
_ONLY_OPENS = re.compile(r"""\bopen\(|\bglob\(|add_argument\(.*--(?:in|data)""")


class Fit(IntEnum):
    """How surely a run makes a file."""

    NAMED = 0  # its code names the file, and does not show what it does with it
    PATTERN = 1  # its code writes files with such names
    EXACT = 2
    STATED = 3  # this very run's arguments or output say so


class Match(NamedTuple):
    fit: Fit
    fixed_characters: int = 0  # of a pattern


@dataclass(frozen=True)
class ScriptRun:
    """All that is known of one run. Its paths are from the upload's top."""

    script: str
    code: str  # with what it imports
    arguments: list[str]
    folder: str
    output: str
    locate: Callable[[str], str]  # gives the upload's path for one that the run spells

    @cached_property
    def words(self) -> set[str]:
        """The words from which it may put a folder's name together."""
        return set(_words_in(" ".join([self.code, self.script, self.folder, *self.arguments])))

    @cached_property
    def options(self) -> dict[str, str]:
        words = [part for word in self.arguments for part in word.split("=", 1)]
        return {word: value for word, value in pairwise(words) if word.startswith("-")}

    @cached_property
    def may_leave_its_folder(self) -> bool:
        return self.folder == "." or bool(_FINDS_ITS_OWN_FOLDER.search(self.code))


def paths_in(text: str) -> list[str]:
    """Return the words of a text that look like a file's path."""
    return [word.rpartition("=")[2] for word in _PATH.findall(text)]


class OutputFinder:
    """Matches runs to the files whose origins are sought."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            self._by_name.setdefault(posixpath.basename(path), []).append(path)
        self._endings = {posixpath.splitext(name)[1] for name in self._by_name} - {""}
        self._mentions = lru_cache(maxsize=32)(_mentions_of_files)
        self._named_like = lru_cache(maxsize=1000)(self._find_named_like)

    def made_by(self, run: ScriptRun) -> dict[str, Match]:
        """Return the files that a run may have made, each with how surely."""
        matches: dict[str, Match] = {}
        for mention in self._mentions(run.code):
            meant = {path: _match(path, mention, run) for path in self._meant_by(mention, run)}
            best = max(meant.values(), default=Match(Fit.NAMED))
            # Where the arguments fill a pattern in, the other files that fit it are other runs'.
            matches |= {path: max(best, matches.get(path, best)) for path in meant if meant[path] == best}
        for spelled in _stated_outputs(run):
            path = run.locate(spelled)
            if path in self._paths:
                matches[path] = Match(Fit.STATED)
            elif "/" not in spelled:
                matches |= {
                    path: Match(Fit.STATED) for path in self._by_name.get(spelled, ()) if path in matches
                }
        return matches

    def sought_names_in(self, text: str) -> set[str]:
        """Return the paths in a text that end in the name of a file whose origin is sought."""
        if not any(ending in text for ending in self._endings):
            return set()
        return {path for path in set(paths_in(text)) if path.rpartition("/")[2] in self._by_name}

    def copies_of(self, original: str, target: str) -> list[str]:
        """Return the files that a copy makes. The original may be a file, a pattern or a folder."""
        if target in self._paths:
            return [target]
        name = posixpath.basename(original)
        if "." not in name:
            inside = [path[len(original) :] for path in self._paths if path.startswith(f"{original}/")]
            copies = [
                posixpath.normpath(f"{folder}{path}")
                for folder in (target, f"{target}/{name}")
                for path in inside
            ]
            return [path for path in copies if path in self._paths and not path.startswith(f"{original}/")]
        namesakes = self._named_like(name)
        return [path for path in namesakes if (posixpath.dirname(path) or ".") == target]

    def _find_named_like(self, name: str) -> list[str]:
        if "*" not in name:
            return self._by_name.get(name, [])
        return [path for known, paths in self._by_name.items() if fnmatchcase(known, name) for path in paths]

    def _meant_by(self, mention: Mention, run: ScriptRun) -> list[str]:
        """Return the files that a path in a script can mean in one run."""
        folder, name = posixpath.split(mention.pattern)
        candidates = self._named_like(name)
        option = _OPTION_WITH_DEFAULT.search(mention.naming_line)
        if not candidates or (option and option[1] in run.options):
            return []
        is_whole = not (mention.pattern.startswith("*") or _JOINS_PATHS.search(mention.naming_line))
        if is_whole:
            located = run.locate(mention.pattern)
            exact = [path for path in candidates if _fits(path, located)]
            if exact or (folder and "chdir" not in run.code):
                return exact
        if "*" in name and _fixed_characters(name) < _MIN_FIXED_CHARACTERS:
            candidates = [path for path in candidates if _is_pointed_to(path, mention, run)]
        ending = re.sub(r"^(?:\.*/)+", "", mention.pattern)
        fitting = [path for path in candidates if fnmatchcase(f"/{path}", f"*/{ending}")]
        return _in_likeliest_folder([path for path in fitting if _is_within_reach(path, run)], mention, run)


def _mentions_of_files(code: str) -> list[Mention]:
    """Return the paths that code does not just read. One that is handed to a saving function is written."""
    savers = {function[1] for function in _FUNCTION.finditer(code) if _only_saves(function[2], function[3])}
    mentions = []
    for mention in islice(mentions_in(Code("", code)), _MAX_MENTIONS):
        if not savers.isdisjoint(re.findall(r"(\w+)\(", mention.line)) and len(paths_in(mention.line)) == 1:
            mentions.append(replace(mention, writes=True))
        elif mention.writes or not _ONLY_OPENS.search(mention.line):
            mentions.append(mention)
    return mentions


def _only_saves(parameters: str, body: str) -> bool:
    """Return whether a function writes to a path that it is given, and reads from none."""
    names = set(re.findall(r"\w+", parameters))
    uses = [use[1] for use in _USE_OF_A_PATH.finditer(body) if use[2] in names]
    return bool(uses) and not any(re.search("read|load", function) for function in uses)


def _words_in(text: str) -> list[str]:
    return re.findall(r"[a-z]+", text.lower())


def _fits(path: str, pattern: str) -> bool:
    return path.count("/") == pattern.count("/") and fnmatchcase(path, pattern)


def _fixed_characters(name: str) -> int:
    return len(posixpath.splitext(name)[0].replace("*", ""))


def _is_pointed_to(path: str, mention: Mention, run: ScriptRun) -> bool:
    """Return whether a pattern that fits any name has more to go by: the file's folder, or an argument."""
    folder, name = posixpath.split(path)
    is_in_named_folder = not set(_words_in(mention.naming_line)).isdisjoint(_words_in(folder)[-1:])
    return is_in_named_folder or posixpath.splitext(name)[0] in run.arguments


def _is_within_reach(path: str, run: ScriptRun) -> bool:
    """Return whether a run could have put a file's folder together, and was not told to use another."""
    for option, value in run.options.items():
        if _OUTPUT_OPTION.fullmatch(option) and option.endswith(("out", "output", "dir")):
            return path.startswith(f"{run.locate(value)}/".removeprefix("./"))
    is_under_its_folder = path.startswith(f"{run.folder}/")
    may_be_there = is_under_its_folder or (run.may_leave_its_folder and not run.script.startswith("/"))
    return (may_be_there or run.folder == ".") and run.words.issuperset(_words_in(posixpath.dirname(path)))


def _folder_as_set(line: str, code: str) -> str:
    """Return the quoted text that a line's folder variable is set to, or none if it is not set so plainly."""
    variable = _FOLDER_VARIABLE.search(line)
    if variable is None:
        return ""
    setting = re.search(rf"^[ \t]*{variable[1] or variable[2]} = (.*)", code, re.MULTILINE)
    folder = _ENDS_IN_TEXT.search(setting[1][:_MAX_LINE_LENGTH]) if setting else None
    return folder[1] if folder else ""


def _in_likeliest_folder(paths: list[str], mention: Mention, run: ScriptRun) -> list[str]:
    """Of namesakes, keep those whose folders the line speaks of most, and then the deepest."""
    named_here = set(_words_in(mention.naming_line))
    if paths and (folder_words := _words_in(_folder_as_set(mention.naming_line, run.code))):
        named_here.update(folder_words)
        paths = [path for path in paths if folder_words[-1] in _words_in(posixpath.dirname(path))]

    def likelihood(path: str) -> tuple[int, int]:
        return len(named_here.intersection(_words_in(posixpath.dirname(path)))), path.count("/")

    best: dict[str, tuple[int, int]] = {}
    for path in paths:
        name = posixpath.basename(path)
        best[name] = max(likelihood(path), best.get(name, (0, 0)))
    return [path for path in paths if likelihood(path) == best[posixpath.basename(path)]]


def _match(path: str, mention: Mention, run: ScriptRun) -> Match:
    name = posixpath.basename(mention.pattern)
    if not mention.writes:
        return Match(Fit.NAMED)
    if "*" not in mention.pattern.removeprefix("*/"):
        return Match(Fit.EXACT)
    own_name = posixpath.basename(path)
    fixed_parts = re.split(r"\*+", name)
    if "*" in name and any(word.join(fixed_parts) == own_name for word in run.arguments):
        return Match(Fit.STATED)
    # A number may be glued to a letter, as in `run_L{layer}.json`.
    pieces = {*re.findall(r"[^\W_]+", path), *_GLUED_NUMBER.findall(path)}
    filled_in = pieces - set(re.findall(r"[^\W_]+", mention.pattern))
    given = filled_in.intersection(re.findall(r"[^\W_]+", " ".join(run.arguments)))
    return Match(Fit.PATTERN, _fixed_characters(name) + sum(map(len, given)))


def _stated_outputs(run: ScriptRun) -> Iterator[str]:
    """Yield the paths that a run is told to write, and those that it says it saved."""
    yield from (value for option, value in run.options.items() if _OUTPUT_OPTION.fullmatch(option))
    for line in run.output.splitlines():
        if len(line) <= _MAX_LINE_LENGTH and _SAYS_SAVED.search(line) and not _SAYS_OTHERWISE.search(line):
            yield from paths_in(line)
