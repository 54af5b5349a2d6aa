"""Tell a mistake in a script's syntax from what another version of Python, or another tool, would read."""

import re

from workspaces.checks.scripts.program import UnparsableError, parse_python
from workspaces.text.patterns import lazy_pattern

_MAX_LENGTH_SEARCHED = 2000

_PYTHON_2 = (
    r"\b(?:print|exec)\b *+[^ (=.]|\b(?:except|raise)\b[^#\n]*,|`|<>|\b0\d|\b(?:\d++|0x[\da-f]++)L\b"
    r"|\bur[\"']"
    r"|\blambda\b[^:\n]*\(|\bdef \w++ *+\((?:[^()\n]*,)? *+\(|\b(?:async|await|nonlocal|True|False) *+[=,)]"
    r"|[. ]async\b(?! +(?:def|for|with))"
)
_NEWER_PYTHON = (
    r"^\s*+(?:type \w++ *+[=\[]|lazy (?:import|from) )|\b(?:def|class) \w++ *+\["
    r"|\b(?:r?[ft]|[ft]r)[\"']|[\[{(]\*[^\n]* for "
)
# IPython's lines, a template's fields, Git LFS's pointer, and text that lost its encoding or its line ends.
_FOR_ANOTHER_TOOL = (
    r"^\s*+(?:\w++ *+= *+)?[!%]|^\s*+pip3? install |\{\{|\{%|\$\{?\w|git-lfs|[\ufffd\ufeff\0]|\r(?!$)"
)
_MAY_BE_READ_ELSEWHERE = lazy_pattern(
    f"{_PYTHON_2}|{_NEWER_PYTHON}|{_FOR_ANOTHER_TOOL}", re.MULTILINE | re.IGNORECASE
)
_DEPENDS_ON_THE_VERSION = lazy_pattern(
    r"f-string|unicode error|tabs and spaces|too many|null bytes|ASCII literal|must be parenthesized|limit"
)


def find_syntax_error(source: str) -> UnparsableError | None:
    """Return a script's first syntax error, unless another Python or tool may accept its lines."""
    try:
        parse_python(source)
    except UnparsableError as error:
        return error if _is_a_mistake(error, source) else None
    return None


def _is_a_mistake(error: UnparsableError, source: str) -> bool:
    is_a_link_saved_as_text = "\n" not in source and source.endswith(".py")
    if not error.reason or is_a_link_saved_as_text or _DEPENDS_ON_THE_VERSION.search(error.reason):
        return False
    if "indent" in error.reason and "\t" in source:  # Python 2 let tabs stand for spaces
        return False
    faulty_lines = "\n".join(source.split("\n")[error.line - 1 : error.last_line])
    return not _MAY_BE_READ_ELSEWHERE.search(faulty_lines[:_MAX_LENGTH_SEARCHED])
