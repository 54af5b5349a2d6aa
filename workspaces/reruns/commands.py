"""Reading an author's command, and the few changes that let it run in a ready-made environment."""

import posixpath
import re
import shlex
from contextlib import suppress

from workspaces.files.trees import FileTree, safe_join, suffix
from workspaces.text.notebooks import is_notebook

SHELL_SUFFIXES = (".sh", ".bash")
NOTEBOOK_RUNNER = "reproof_notebook"  # a module of every environment

_MAX_SCRIPT_BYTES = 200_000
_MAX_SCRIPTS = 20
_MAX_WORDS = 2000

_VALUE = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[^\s;&|]{1,200})"""
_GAP = r"(?:[ \t]|\\\n)++"
_OPTION_WITH_VALUE = (
    r"(?:--with|--with-requirements|--with-editable|--python|--project|--group|--extra|--env-file|--index|"
    r"--index-url|--extra-index-url|--default-index|--index-strategy|--exclude-newer|--cache-dir|--package|"
    r"--link-mode|--only-group|--no-group|--name|--prefix|-p|-n|-w)"
)
_WORD_START = r"(?<![^\s;&|(`@])"
_COMMAND_START = r"(?P<before>(?:^|[;&|(]|\b(?:then|do|else) )[ \t]*+@?)"
_REST_OF_COMMAND = r"""(?:\\\n|"[^"\n]*+"|'[^'\n]*+'|[<>]&|[^\n;&|)])*+"""

_PROJECT_RUNNER = re.compile(
    rf"{_WORD_START}(?:uv|poetry|pdm|pipenv|conda|mamba|micromamba){_GAP}run{_GAP}"
    rf"(?:(?:{_OPTION_WITH_VALUE}(?:=|{_GAP}){_VALUE}|--(?!module|directory)[\w=-]*+|-[qsv]){_GAP})*+"
    rf"(?P<needs_python>(?=-m |--module |[^\s;&|]{{1,300}}\.py[\"']?(?:[\s;&|)]|$)))?"
)
# A runner that is told to change folder first. It becomes a `cd`, and then a runner like any other.
_RUNNER_ELSEWHERE = re.compile(
    rf"\A(?P<start>uv(?: [^\s;&|]++){{0,8}}?) --directory[ =](?P<folder>{_VALUE})(?=[^;&|>]*+\Z)"
)
_OTHER_PYTHON = re.compile(
    r"""(?<![^\s;&|(`@=])(?:(?:[\w.~/${}-]{0,200}/)?(?:bin|Scripts)/python(?:\d[\d.]*+)?(?:\.exe)?|python3\.\d++)"""
    r"""(?![^\s;&|)`])|"[\w.~/${}-]{0,200}/bin/python[\d.]*+"|(?<=:-)[\w.~/$-]{0,200}/bin/python[\d.]*+"""
)
_OTHER_ENVIRONMENTS_TOOL = re.compile(rf"{_WORD_START}(?:\./)?\.?venv/bin/(?!activate)(?=\w)")
_SETTING_UP = re.compile(
    rf"{_COMMAND_START}(?P<step>(?:(?:python3? -m |uv )?pip3? install|uv (?:sync|venv|lock)|python3? -m venv|"
    rf"poetry install|conda activate|(?:source|\.) \S{{0,200}}/bin/activate\"?)(?![\w-]){_REST_OF_COMMAND})",
    re.MULTILINE,
)
_WORD = re.compile(r""""([^"\n]*+)"|'([^'\n]*+)'|([^\s;&|()<>=`"']++)""")
_LEADING_VARIABLE = re.compile(r"^\$(?:\{\w+\}|\w+|\([^()]*\))/")
_CHANGE_OF_FOLDER = re.compile(rf"{_WORD_START}(?:cd[ \t]+|--directory[ =])({_VALUE})")

# The packages that bring the programs which a command may start.
_TOOLS = {
    re.compile(rf"\bjupyter[ -]execute\b|-m {NOTEBOOK_RUNNER}"): ("nbclient", "ipykernel"),
    re.compile(r"\bnbconvert\b"): ("nbconvert", "ipykernel"),
    re.compile(rf"{_WORD_START}papermill "): ("papermill", "ipykernel"),
    re.compile(rf"{_WORD_START}pytest(?!\S)"): ("pytest",),
}


def adapt_shell_text(text: str) -> tuple[str, list[str]]:
    """Make a command or script use the sandbox's Python and install nothing. Also return the changes."""
    changes: dict[str, None] = {}

    def change(old: str, new: str) -> str:
        shown = " ".join(old.split())[:200]
        changes[f"`{shown}` became `{new.strip()}`" if new else f"`{shown}` was left out"] = None
        return new

    def without_runner(found: re.Match[str]) -> str:
        return change(found[0], "" if found["needs_python"] is None else "python ")

    def without_step(found: re.Match[str]) -> str:
        change(found["step"], "")
        return f"{found['before']}true "

    text = _RUNNER_ELSEWHERE.sub(
        lambda found: change(found[0], found.expand(r"cd \g<folder> && \g<start>")), text
    )
    text = _PROJECT_RUNNER.sub(without_runner, text)
    text = _OTHER_PYTHON.sub(lambda found: change(found[0], "python"), text)
    text = _OTHER_ENVIRONMENTS_TOOL.sub(lambda found: change(found[0], ""), text)
    text = _SETTING_UP.sub(without_step, text)
    return text, list(changes)


def lone_notebook(command: str, folder: str, tree: FileTree) -> str | None:
    """Return the notebook whose path is the whole command, if it is one."""
    spellings = [command]
    with suppress(ValueError):
        words = shlex.split(command)
        spellings += words if len(words) == 1 else []
    paths = (tree.find(spelling, folder) for spelling in spellings if is_notebook(spelling))
    return next(filter(None, paths), None)


def notebook_command(notebook: str, folder: str) -> str:
    """Return the command that runs a notebook from top to bottom and saves it in place."""
    path = posixpath.relpath(f"/{notebook}", f"/{folder}")
    return f"python -m {NOTEBOOK_RUNNER} {shlex.quote(path)}"


def tools_needed_by(text: str) -> list[str]:
    """Return the packages whose programs a command or script starts."""
    return [package for pattern, packages in _TOOLS.items() if pattern.search(text) for package in packages]


def words_of(text: str) -> list[str]:
    """Return the words of a command or script without their quotes, or a variable that starts a path."""
    words = ("".join(groups) for groups in _WORD.findall(text))
    return [_LEADING_VARIABLE.sub("", word) for word in words if word]


def folders_entered(text: str, folder: str, tree: FileTree) -> list[str]:
    """Return the folders in which parts of a command may run, the last that it enters first."""
    folders = [folder]
    for argument in _CHANGE_OF_FOLDER.findall(text)[:_MAX_SCRIPTS]:
        entered = safe_join(folders[0], argument.strip("\"'"))
        if entered is not None and tree.under(entered):
            folders.insert(0, entered)
    return folders


def files_named(text: str, folders: list[str], tree: FileTree) -> list[str]:
    """Return the workspace's files that a command or script names, seen from any of `folders`."""
    words = words_of(text)
    if "make" in words:
        words.append("Makefile")
    paths = (tree.find(word, *folders) for word in list(dict.fromkeys(words))[:_MAX_WORDS])
    return list(dict.fromkeys(filter(None, paths)))


def shell_scripts_reached(command: str, folder: str, tree: FileTree) -> dict[str, str]:
    """Return the text of the shell scripts and Makefiles that a command starts, and of those that they do."""
    scripts: dict[str, str] = {}
    unread = [(command, folders_entered(command, folder, tree))]
    while unread:
        text, folders = unread.pop()
        for path in files_named(text, folders, tree):
            is_script = suffix(path) in SHELL_SUFFIXES or posixpath.basename(path) == "Makefile"
            is_small = tree.files[path].size <= _MAX_SCRIPT_BYTES
            if is_script and is_small and path not in scripts and len(scripts) < _MAX_SCRIPTS:
                scripts[path] = tree.text(path)
                unread.append((scripts[path], [*folders, posixpath.dirname(path)]))
    return scripts
