"""Tell the TeX that is typeset from the TeX that is not. Nothing is compiled."""

import re
from collections.abc import Iterator

from workspaces.text.patterns import lazy_pattern
from workspaces.text.strings import blank_out

_COMMENT_OR_ESCAPE = lazy_pattern(
    r"(?P<comment>%[^\n]*(?:\n[ \t]*%[^\n]*)*+"  # a comment, with the comment lines straight after it
    r"|\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)"
    r"|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)"
    r"|\\end\{document\}.*)"
    r"|\\.",  # an escaped character, matched so that "\%" starts no comment
    re.DOTALL,
)

# A "%" in a listing or an address is printed. The checks do not trust that, as it can be faked.
_PRINTED_OR_COMMENT = lazy_pattern(
    r"\\begin\{(?P<listing>verbatim|lstlisting|minted)\}.*?(?:\\end\{(?P=listing)\}|\Z)"
    rf"|\\(?:url|href)\{{[^{{}}\s]*+\}}|{_COMMENT_OR_ESCAPE.pattern}",
    re.DOTALL,
)
# What is typeset, perhaps, but says nothing: the preamble, lengths, colours, drawings and the bibliography.
_NOT_WORDING = lazy_pattern(
    r"\A.*?\\begin\{document\}"
    r"|\\begin\{(?P<name>tikzpicture|thebibliography|verbatim|lstlisting|minted)\}.*?(?:\\end\{(?P=name)\}|\Z)"
    r"|(?<![\d.])[\d.]++(?: ?\\[a-z]*(?:width|height|skip)|(?:pt|em|ex|in|[cm]m)(?=\s*+[]},]))"
    r"|\\(?:scalebox|arraystretch\}|linespread|definecolor|(?:row|cell)color(?:\[\w++\])?)(?:\{[^{}]*+\})++"
    r"|\\(?:input|include|bibliography)\{[^{}]*+\}",
    re.DOTALL,
)


def find_comments(text: str) -> Iterator[re.Match[str]]:
    """Return each stretch that is not typeset: comments, switched-off text and what follows the end."""
    return (match for match in _COMMENT_OR_ESCAPE.finditer(text) if match["comment"])


def without_comments(text: str) -> str:
    """Blank out what is not typeset. What remains keeps its line and column."""
    return _COMMENT_OR_ESCAPE.sub(_blank_if_comment, text)


def as_printed(text: str) -> str:
    """Blank out what is not typeset, as `without_comments` does, but leave listings and addresses whole."""
    return _PRINTED_OR_COMMENT.sub(_blank_if_comment, text)


def only_wording(text: str) -> str:
    """Blank out all but what a document says. What remains keeps its line and column."""
    return _NOT_WORDING.sub(lambda match: blank_out(match[0]), as_printed(text))


def _blank_if_comment(match: re.Match[str]) -> str:
    return blank_out(match[0]) if match["comment"] else match[0]
