"""The commands by which LaTeX includes another file."""

import posixpath
import re

from workspaces.text.patterns import lazy_pattern

INCLUDE = lazy_pattern(
    r"\\(?:input|include|subfile|(?:sub)?import\s*+\{(?P<folder>[^{}]*+)\})\s*+\{(?P<name>[^{}#\\]++)\}"
    r"|\\input[ \t]++(?P<bare_name>[\w./-]++)"
)


def included_name(include: re.Match[str]) -> str:
    """Return the path that a match of `INCLUDE` gives, which may lack its `.tex`."""
    return posixpath.join(include["folder"] or "", (include["name"] or include["bare_name"]).strip())
