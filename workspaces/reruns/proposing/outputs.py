"""Guessing which submitted files a command writes. A wrong guess would delete an input, so it is cautious."""

import ast
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from workspaces.files.trees import FileTree, safe_join, suffix
from workspaces.reruns.commands import words_of
from workspaces.reruns.plans import PROGRAM_SUFFIXES
from workspaces.reruns.proposing.programs import ReachedCode

_MAX_PROPOSED = 100
_MAX_NAMES = 100
_PATH = r"""["']?([^\s"';&|<>()]{1,300})"""
_REDIRECTION = re.compile(rf"(?:(?<![>=-])>(?!>)[ \t]*|\btee[ \t]+(?!-)){_PATH}")
_OUTPUT_OPTION = re.compile(rf"(?<!\S)(?:-o|--(?:out|save)[\w-]*|--[\w-]*-(?:out|output))[ =]{_PATH}")
_FILE_NAME = re.compile(r"[\w*./ -]{0,200}[\w*]\.[A-Za-z]\w{1,7}")
_WRITING_CALL = re.compile(
    r"^_?(?:write|save|dump|export|emit|store)|^to_(?:csv|json|markdown|latex|parquet|excel)$|^imsave$|"
    r"_(?:write|dump|save)(?:_|$)"
)
_READING_CALL = re.compile(r"^_?(?:read|load)|^genfromtxt$|^imread$")


def guess_outputs(code: ReachedCode, tree: FileTree) -> list[str]:
    """Return what the command redirects to or names as its output, and the files that its code writes."""
    if "make" in words_of(code.shell_text):
        return []  # it is not known which of a Makefile's recipes will run
    named = _named_as_outputs(code, tree)
    files = [path for path in named if path in tree]
    folders = [path for path in named if path not in tree]
    names, words = _names_written(code)
    words |= {part for folder in (*code.folders, *folders) for part in folder.split("/")}
    for name in sorted(names)[:_MAX_NAMES]:
        files += _files_called(name, words, folders, tree, taken=files)
    outputs = [
        path for path in dict.fromkeys(files) if suffix(path) not in PROGRAM_SUFFIXES and "*" not in path
    ]
    return outputs[:_MAX_PROPOSED]


def _named_as_outputs(code: ReachedCode, tree: FileTree) -> list[str]:
    """Return the submitted files and folders that stand after `>`, `tee` or an option such as `--out`."""
    named = []
    for word in (*_REDIRECTION.findall(code.shell_text), *_OUTPUT_OPTION.findall(code.shell_text))[
        :_MAX_NAMES
    ]:
        paths = [path for folder in code.folders if (path := safe_join(folder, word))]
        named += [path for path in paths if tree.under(path)][:1]
    return named


def _names_written(code: ReachedCode) -> tuple[set[str], set[str]]:
    """Return the names of the files that the code writes and no other module reads, and the words in it."""
    written: set[str] = set()
    read: set[str] = set()
    words: set[str] = set()
    for path, module in code.modules.items():
        try:
            uses = _FileUses(module)
        except RecursionError:
            continue
        # A module that is only imported may have a `main` of its own, which this command never calls.
        if path in code.entries or not uses.has_main:
            written |= uses.written
        read |= uses.read - uses.written
        words |= uses.words | set(path.split("/")[:-1])
    return written - read, words


def _files_called(
    name: str, words: set[str], folders: list[str], tree: FileTree, taken: list[str]
) -> list[str]:
    """Return the files that the code may mean by a name: those of the one folder that it spells out best."""
    ending = posixpath.normpath(name).lstrip("./")
    if any(fnmatchcase(f"/{path}", f"*/{ending}") for path in taken):
        return []
    fixed_end = ending.rpartition("*")[2]
    candidates = [path for path in tree if path.endswith(fixed_end) and _ends_as(path, ending)]
    in_named_folders = [
        path for path in candidates if any(path.startswith(f"{folder}/") for folder in folders)
    ]
    by_folder: dict[str, list[str]] = {}
    for path in in_named_folders or candidates:
        folder = posixpath.dirname(path)
        if not folder or words.issuperset(folder.split("/")):
            by_folder.setdefault(folder, []).append(path)
    depths = [len(folder.split("/")) if folder else 0 for folder in by_folder]
    if not depths or depths.count(max(depths)) > 1:
        return []
    return list(by_folder.values())[depths.index(max(depths))]


def _ends_as(path: str, ending: str) -> bool:
    tail = "/".join(path.split("/")[-ending.count("/") - 1 :])
    return fnmatchcase(tail, ending) if "*" in ending else tail == ending


class _FileUses:
    """The names of the files that one module writes and reads, and the folders that it mentions."""

    def __init__(self, module: ast.Module) -> None:
        self.written: set[str] = set()
        self.read: set[str] = set()
        self.words: set[str] = set()
        self.has_main = False
        self._values: dict[str, set[str]] = {}  # the file names that each variable may hold
        calls = []
        for node in ast.walk(module):
            match node:
                case ast.Constant(value=str(text)) if len(text) < 200:
                    self.words.update(text.split("/"))
                    self.has_main |= text == "__main__"
                case ast.Assign(targets=[ast.Name(id=variable)], value=value):
                    self._values.setdefault(variable, set()).update([*self._names_in(value)])
                case ast.Call():
                    calls.append(node)
                    self._note_default(node)
        for call in calls:
            self._note_call(call)

    def _note_default(self, call: ast.Call) -> None:
        """Take `add_argument("--output", default=…)` as giving `output` that value."""
        if _name_called(call) == "add_argument" and call.args and isinstance(call.args[-1], ast.Constant):
            variable = str(call.args[-1].value).lstrip("-").replace("-", "_")
            for keyword in call.keywords:
                if keyword.arg == "default":
                    self._values.setdefault(variable, set()).update([*self._names_in(keyword.value)])

    def _note_call(self, call: ast.Call) -> None:
        function = _name_called(call)
        receivers = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        if function == "open":
            arguments = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
            texts = [argument.value for argument in arguments if isinstance(argument, ast.Constant)]
            writes = any(text in ("w", "wb", "wt", "w+", "x") for text in texts)
            places = [*receivers, *call.args[:1]]
        elif _WRITING_CALL.search(function) or _READING_CALL.search(function):
            writes = bool(_WRITING_CALL.search(function))
            is_on_path = function in ("write_text", "write_bytes", "read_text", "read_bytes", "write")
            places = receivers if is_on_path and receivers else call.args[:3]
        else:
            return
        names = {name for place in places for name in self._names_in(place)}
        (self.written if writes else self.read).update(names)

    def _names_in(self, place: ast.expr) -> Iterator[str]:
        """Yield the file names that an expression for a path may end in. `*` stands for what is filled in."""
        match place:
            case ast.Constant(value=str(text)) if _FILE_NAME.fullmatch(text):
                yield text
            case ast.JoinedStr(values=pieces):
                text = "".join(
                    str(piece.value) if isinstance(piece, ast.Constant) else "*" for piece in pieces
                )
                name = text.rpartition("/")[2]
                if _FILE_NAME.fullmatch(name) and len(name.rpartition(".")[0].strip("*_-")) > 2:
                    yield name
            case ast.BinOp(right=last) | ast.BoolOp(values=[*_, last]) | ast.IfExp(orelse=last):
                yield from self._names_in(last)
            case ast.Call(args=[*_, last]) if _name_called(place) in (
                "Path",
                "join",
                "str",
                "joinpath",
                "with_name",
            ):
                yield from self._names_in(last)
            case ast.Name(id=variable) | ast.Attribute(attr=variable):
                values = self._values.get(variable, set())
                yield from sorted(values)[:_MAX_NAMES]


def _name_called(call: ast.Call) -> str:
    match call.func:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""
