"""A guess, from its words alone, at what a shell command does and which files it touches."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from workspaces.traces.events import Activity, TouchedPath

# How much of a command is looked at: with its here-documents, and then without them.
MAX_SCANNED_LENGTH = 200_000
_MAX_SPLIT_LENGTH = 10_000
_MAX_WRAPPER_LENGTH = 100
_MAX_FILE_NAME_LENGTH = 499

# `/bin/bash -lc ` and the like, up to the quote that opens the script.
_WRAPPER = re.compile(r"(?:\S*/)?(?:ba|z)?sh +(?:--login +)?-l?c +(?=['\"])")
# `<<EOF`, `<<-'EOF'` and the like, but not `<<<`. The group is the word that ends the document.
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? *\\?['"]?(\w+)""")
_TOKEN = re.compile(
    r"""
      \d?>&\d?      # one stream sent to another: 2>&1
    | &?\d?>>?      # output sent to a file: >, >>, 2>, &>
    | <+            # input from a file, a here-document or a string
    | [;|&\n()]+    # what separates two commands
    | (?: '[^']*+' | "(?:[^"\\]|\\.)*+" | [^\s;|&<>()'"] )++    # a word, whose parts may be quoted
    """,
    re.VERBOSE,
)
_SEPARATORS = ";|&\n()"
_REDIRECTION = re.compile(r"&?\d?>|<")
# A word that is not an option and ends in an extension.
_FILE_NAME = re.compile(r"(?!-)[\w@+~./ -]*[\w-]\.[A-Za-z]\w{0,9}")
# What may stand before the real program: a variable, an option, a duration, a launcher or a keyword.
_COMMAND_PREFIX = re.compile(
    r"\w+=.*|-.*|[\d.]+[smh]?|nohup|time|timeout|env|sudo|exec|nice|stdbuf|uv|poetry|run|do|then"
)
_ENVIRONMENT_MANAGERS = {"conda", "mamba", "micromamba", "pixi", "pipenv", "pdm"}
# These take a value, which is not the program.
_LAUNCHERS_OPTIONS = {"--with", "--python", "--project", "--extra", "--group", "--name", "-n", "-p"}
_INTERPRETER = re.compile(
    r"python[\d.]*|(?:ba|z)?sh|source|node|Rscript|julia|pytest|torchrun|accelerate|sbatch"
)
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".r", ".jl")

_FILE_VIEWERS = {"cat", "head", "tail", "sed", "nl", "less", "more", "pdftotext"}
_READING_PROGRAMS = _FILE_VIEWERS | {
    "ls",
    "find",
    "grep",
    "rg",
    "wc",
    "tree",
    "stat",
    "file",
    "du",
    "sort",
    "cut",
}
# These say nothing about what a command is for.
_NEUTRAL_PROGRAMS = {"cd", "echo", "printf", "pwd", "true", "mkdir", "tee"}


class CommandEffects(NamedTuple):
    """What a command seems to do, and to which files."""

    activity: Activity
    paths: list[TouchedPath]


class SimpleCommand(NamedTuple):
    """One program with its arguments, out of a pipeline or a script."""

    words: list[str]
    output_files: list[str]
    end: str  # what separates it from the next, such as `&&` or `|`
    here_document: str

    @property
    def call(self) -> list[str]:
        """The program and its arguments, without the variables and launchers before them."""
        follows_run = False
        for position, word in enumerate(self.words):
            is_value = follows_run and self.words[position - 1] in _LAUNCHERS_OPTIONS
            is_launcher = word in _ENVIRONMENT_MANAGERS and self.words[position + 1 : position + 2] == ["run"]
            if not (is_launcher or is_value or _COMMAND_PREFIX.fullmatch(word)):
                return self.words[position:]
            follows_run = follows_run or word == "run"
        return []


def examine_command(command: str) -> CommandEffects:
    """Guess what a command does, and which files it reads, writes or runs."""
    script = unwrap_script(command[:MAX_SCANNED_LENGTH])
    paths: list[TouchedPath] = []
    programs = set()
    for simple_command in split_commands(script):
        paths += [("wrote", file) for file in simple_command.output_files]
        if words := simple_command.call:
            programs.add(posixpath.basename(words[0]))
            paths += touched_files(words[0], words[1:])
    return CommandEffects(_guess_activity(programs, paths), paths)


def unwrap_script(command: str) -> str:
    """Return the script inside `bash -lc '...'`, and any other command as it is."""
    wrapper = _WRAPPER.match(command, 0, _MAX_WRAPPER_LENGTH)
    if not wrapper:
        return command
    quoted_script = command[wrapper.end() :]
    return quoted_script[1:-1].replace('\\"', '"')


def _guess_activity(programs: set[str], paths: list[TouchedPath]) -> Activity:
    """Call a command reading or writing only if all of its programs are known to do no more than that."""
    other_programs = programs - _READING_PROGRAMS - _NEUTRAL_PROGRAMS
    if other_programs or not programs:
        return "executing"
    if any(role == "wrote" for role, _ in paths):
        return "writing"
    return "reading" if programs & _READING_PROGRAMS else "executing"


def touched_files(executable: str, arguments: list[str]) -> list[TouchedPath]:
    """Return the files that one program reads, writes or runs, apart from redirections."""
    program = posixpath.basename(executable)
    files = [argument for argument in arguments if _is_file_name(argument)]
    if _writes_every_file(program, arguments):
        return [("wrote", file) for file in files]
    if program in _FILE_VIEWERS:
        return [("read", file) for file in files]
    if program in ("cp", "mv") and arguments and _is_file_name(arguments[-1]):
        return [("wrote", arguments[-1])]
    if _INTERPRETER.fullmatch(program):
        script = _interpreted_script(arguments, files)
        return [("ran", script)] if script else []
    if executable.startswith("./") or executable.endswith((".sh", ".py")):
        return [("ran", executable)]
    return []


def _is_file_name(word: str) -> bool:
    return len(word) <= _MAX_FILE_NAME_LENGTH and _FILE_NAME.fullmatch(word) is not None


def _writes_every_file(program: str, arguments: list[str]) -> bool:
    """Return whether this is `tee`, or `sed` editing in place."""
    if program == "sed":
        return any(argument.startswith("-i") for argument in arguments)
    return program == "tee"


def _interpreted_script(arguments: list[str], files: list[str]) -> str | None:
    """Return the file that an interpreter runs, given its arguments and the file names among them."""
    runs_module = len(arguments) >= 2 and arguments[0] == "-m"
    # In `python -m pdb train.py`, the module only launches the script.
    ends_with_script = bool(files) and files[-1].endswith(".py")
    if runs_module and not ends_with_script:
        module = arguments[1]
        # A name without a dot, such as `pip`, is most likely not the project's own.
        return module.replace(".", "/") + ".py" if "." in module else None
    if "-c" in arguments[:2]:
        return None
    return next((file for file in files if file.lower().endswith(_SCRIPT_SUFFIXES)), None)


def split_commands(script: str, max_length: int = _MAX_SPLIT_LENGTH) -> Iterator[SimpleCommand]:
    """Split a script into its simple commands, with the quotes taken off their words."""
    text, here_documents = _part_commands_from_documents(script)
    documents = iter(here_documents)
    document = ""
    words: list[str] = []
    output_files: list[str] = []
    previous_token = ""
    for token in _TOKEN.findall(text[:max_length] + "\n"):
        word = token.strip("'\"")
        is_separator = token[0] in _SEPARATORS and not token.endswith(">")  # `&>` is a redirection
        if is_separator:
            yield SimpleCommand(words, output_files, token, document)
            document = ""
            words = []
            output_files = []
        elif token == "<<":
            document = next(documents, "")
        elif previous_token.endswith(">"):
            if not word.startswith("/dev/") and "$" not in word:
                output_files.append(word)
        elif not previous_token.startswith("<<") and not _REDIRECTION.match(token):
            words.append(word)
        previous_token = token


def _part_commands_from_documents(script: str) -> tuple[str, list[str]]:
    """Return the lines of a script that are commands, with continued lines joined, and its here-documents."""
    command_lines = []
    documents: list[list[str]] = []
    terminator = ""  # of the here-document that is open
    for line in script.split("\n"):
        if terminator:
            if line.strip() == terminator:
                terminator = ""
            else:
                documents[-1].append(line)
        elif not line.lstrip().startswith("#"):
            command_lines.append(line)
            if here_document := _HERE_DOCUMENT.search(line):
                terminator = here_document[1]
                documents.append([])
    return "\n".join(command_lines).replace("\\\n", " "), ["\n".join(lines) for lines in documents]
