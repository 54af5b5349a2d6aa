"""Files that prose refers to."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from workspaces.files.trees import FileTree, ancestors
from workspaces.text.patterns import lazy_pattern

MAX_CITED = 200

# A word that ends in a file's extension, such as "out/errors.csv", unless it is part of a URL or a setting.
_PATH = lazy_pattern(r"(?<![\w./%:+=-])[\w.][\w./%+-]{0,300}\.[A-Za-z]\w{0,7}(?![\w/])")
# The address of a file in a repository, as a forge or Hugging Face shows or serves it.
_FILE_ADDRESS = lazy_pattern(
    r"https://(?:(?:www\.)?(?:github\.com|gitlab\.com|huggingface\.co(?P<space>/spaces))"
    r"(?P<repository>/[\w.-]++/[\w.-]++)(?:/-)?/(?:blob|raw|resolve)"
    r"|raw\.githubusercontent\.com(?P<raw_repository>/[\w.-]++/[\w.-]++))"
    r"(?:/refs/heads)?/[\w.-]++/(?P<path>[\w./%+-]{0,300}\w)"
)
_SEVERAL_ENDINGS = lazy_pattern(
    r"(?<![\w./%:+=-])(?P<stem>[\w./+-]{0,300}\w)(?P<endings>\.[A-Za-z]\w{0,7}(?:/\.[A-Za-z]\w{0,7})++)(?![\w/])"
)
_NAMES_A_REPRODUCTION = lazy_pattern(r"repro|replicat|codecheck", re.IGNORECASE)


def resolve_reference(tree: FileTree, reference: str, folder: str) -> str | None:
    """Return the file of `tree` that a text in `folder` means by `reference`, if there is one.

    Authors write paths from the page, the logbook or the repository, so each folder above is tried.
    """
    if address := _FILE_ADDRESS.match(reference):
        return _uploaded_file_at(tree, address, folder)
    return tree.find(unquote(reference), *ancestors(folder))


def _uploaded_file_at(tree: FileTree, address: re.Match[str], folder: str) -> str | None:
    """Return the upload's copy of a file that is linked on the web, if the link is to the work's own home.

    The files do not say where they are published. So a path with a folder is trusted to be the same file,
    and a bare name, which the paper's own code may share, only in a Space or in a reproduction's repository.
    There the upload may also be one folder of the repository.
    """
    parts = unquote(address["path"]).split("/")
    repository = address["repository"] or address["raw_repository"]
    if address["space"] or _NAMES_A_REPRODUCTION.search(repository):
        starts = range(max(1, len(parts) - 1))
    else:
        starts = range(1 if len(parts) > 1 else 0)
    found = (tree.find("/".join(parts[start:]), *ancestors(folder)) for start in starts)
    return next(filter(None, found), None)


def spell_out_endings(text: str) -> str:
    """Write the shorthand `fit.py/.csv` as `fit.py fit.csv`."""
    return _SEVERAL_ENDINGS.sub(_with_each_ending, text) if "/." in text else text


def _with_each_ending(shorthand: re.Match[str]) -> str:
    return " ".join(shorthand["stem"] + ending for ending in shorthand["endings"].split("/"))


def cited_files(tree: FileTree, text: str, folder: str) -> list[str]:
    """Return the files of `tree` that `text` names, in order and each once."""
    # No path spans white space, and few words have a dot before their end.
    text = spell_out_endings(" ".join([word for word in text.split() if "." in word[:-1]]))
    mentions = sorted([*_PATH.finditer(text), *_FILE_ADDRESS.finditer(text)], key=re.Match.start)
    references = dict.fromkeys(mention[0] for mention in mentions)
    paths = [path for reference in references if (path := resolve_reference(tree, reference, folder))]
    return list(dict.fromkeys(paths))[:MAX_CITED]


def resolve_include(tree: FileTree, name: str, folders: Sequence[str]) -> str | None:
    """Return the file that LaTeX includes by `name`, with or without `.tex`, from any of `folders`."""
    return tree.find(f"{name}.tex", *folders) or tree.find(name, *folders)
