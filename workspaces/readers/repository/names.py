"""What the name and the place of a repository's document say of it."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from workspaces.evidence.model import PageKind
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern

_KINDS: dict[str, PageKind] = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".rmd": "markdown",
    ".qmd": "markdown",
    ".rst": "markdown",
    ".ipynb": "notebook",
    ".tex": "latex",
    ".pdf": "pdf",
}
_PLAIN_TEXT_NAME = lazy_pattern(r"(?:read_?me|report)(?:\.txt)?", re.IGNORECASE)
_README_NAME = lazy_pattern(r"read_?me(?:\.\w+)?", re.IGNORECASE)


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_REPORT_WORDS = _word_set(
    "report verdict verdicts findings writeup write manuscript article logbook codecheck"
)
_WEAKER_REPORT_WORDS = _word_set(
    "results result paper main summary analysis claims claim evidence reproduction replication repro "
    "reproducibility reproduce reproduced replicate thesis ms"
)
_FILLER_WORDS = _word_set(
    "final technical research project full up and of the our executive en experiment experimental"
)
_NEVER_WORDS = _word_set(
    "license licence licenses copying notice changelog changes history contributing contributors authors "
    "conduct security citation plan plans planning todo roadmap design spec protocol progress devlog outline "
    "template checklist handoff "
    "literature install installation poster slides presentation fig figure plot logo assignment proposal"
)
_ONE_OF_MANY_NOTES = lazy_pattern(
    r"(?:phase|stage|step|week|day|round|iteration)[_-]?\d|\d{4}-\d\d-\d\d", re.IGNORECASE
)
_REPORT_IN_OTHER_LANGUAGES = lazy_pattern(
    r"报告|報告|보고서|отч[её]т|rapport|bericht|informe|relat[óo]rio|relazione"
)
_SCRATCH_WORDS = _word_set("temp tmp untitled debug scratch test copy playground")
_PICTURE_FOLDER = lazy_pattern(r"fig|plot|image|img|media|asset|picture|graphic", re.IGNORECASE)
_WRITING_FOLDER = lazy_pattern(
    r"(?:.*[ _-])?(?:reports?|paper|manuscript|article|"
    r"write-?up|pages|logbook|codecheck|docs?|documentation|notebooks?|latex|tex)"
    r"(?:[ _-].*)?|results?|analysis",
    re.IGNORECASE,
)
_RETIRED_FOLDER = lazy_pattern(
    r"archived?|old|legacy|deprecated|backups?|tests?|data(?:sets?)?|examples?", re.IGNORECASE
)


def document_kind(path: str) -> PageKind | None:
    """Return how a file would be read as a write-up, or None if its name says that it is no document."""
    if _PLAIN_TEXT_NAME.fullmatch(posixpath.basename(path)):
        return "markdown"
    return _KINDS.get(suffix(path))


def is_readme(path: str) -> bool:
    return bool(_README_NAME.fullmatch(posixpath.basename(path))) and document_kind(path) is not None


def name_words(path: str) -> list[str]:
    """Return the words of a file's name, without its numbers and its extension."""
    stem, _ = posixpath.splitext(posixpath.basename(path))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem)
    in_english = _REPORT_IN_OTHER_LANGUAGES.sub(" report ", spaced.lower())
    return re.findall(r"[^\W\d_]+", in_english)


def could_be_write_up(path: str) -> bool:
    """Return whether a path names a document that is no licence, plan, figure or the like."""
    kind = document_kind(path)
    if kind is None:
        return False
    if kind == "notebook":
        return True
    if kind == "pdf" and _PICTURE_FOLDER.search(posixpath.dirname(path)):
        return False
    return _NEVER_WORDS.isdisjoint(name_words(path))


def is_put_away(path: str) -> bool:
    """Return whether a file lies in a folder such as `archive`, `tests` or `data`."""
    return any(_RETIRED_FOLDER.fullmatch(folder) for folder in path.split("/")[:-1])


def is_named_as_a_report(path: str) -> bool:
    """Return whether a name is only such words as "final report" or "results", and so of the whole work."""
    words = set(name_words(path)) - _FILLER_WORDS
    return bool(words) and words <= _REPORT_WORDS | _WEAKER_REPORT_WORDS


def score_of_path(path: str) -> float:
    """Return how much a document's name and place say that it is the write-up."""
    *folders, _ = path.split("/")
    words = set(name_words(path)) - _FILLER_WORDS
    is_only_report_words = is_named_as_a_report(path)
    score = 0.0
    if is_readme(path):
        score = -1 if folders else 2
    elif words & _REPORT_WORDS:
        score = 4 if is_only_report_words else 1.5
    elif words & _WEAKER_REPORT_WORDS:
        score = 2.5 if is_only_report_words else 1
    if words & _SCRATCH_WORDS:
        score -= 3
    if _ONE_OF_MANY_NOTES.search(posixpath.basename(path)):
        score -= 2
    for folder in folders:
        if _RETIRED_FOLDER.fullmatch(folder):
            score -= 4
        else:
            score -= 0.2 if _WRITING_FOLDER.fullmatch(folder) else 1.5
    return score


def find_readme(paths: Sequence[str]) -> str | None:
    """Return the README at the top of a repository, one in Markdown before any other."""
    readmes = list(filter(is_readme, at_the_top(paths)))
    return min(readmes, key=lambda path: not path.lower().endswith(".md"), default=None)


def at_the_top(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if "/" not in path]


def find_codecheck(paths: Iterable[str]) -> str | None:
    """Return the `codecheck.yml` at the top among some paths, in any letter case."""
    return next((path for path in paths if path.lower() in ("codecheck.yml", "codecheck.yaml")), None)
