"""Words in prose that are surely the names of files, whether or not the upload has them."""

from workspaces.evidence.references import spell_out_endings
from workspaces.text.patterns import lazy_pattern

_FILE_ENDINGS = (
    "py|sh|ipynb|r|jl|cpp|json|jsonl|csv|tsv|txt|log|md|tex|ya?ml|toml|html|pdf|png|jpe?g|svg"
    "|npy|npz|pt|pth|pkl|bin|ckpt|safetensors|parquet|h5|zip|gz|tar"
)
_PATH = lazy_pattern(
    r"(?<![\w./%:+=*{}<>~$\\-])"  # not the tail of an address, an option, a pattern or a variable
    rf"[\w.][\w./+-]{{0,300}}\.(?:{_FILE_ENDINGS})"
    r"(?![\w/]|\.\w)"  # nor the start of a longer name
)
_ENDING = lazy_pattern(rf"\.(?:{_FILE_ENDINGS})")
_WEB_HOST = lazy_pattern(r"[\w.-]+\.(com|org|co|io|net|ai|edu)/")


def named_paths(text: str) -> list[str]:
    """Return each file name or path in a text once, in order. `github.com/a/b.py` is none."""
    if not _ENDING.search(text):  # which is much quicker to rule out
        return []
    words_with_endings = " ".join(filter(_ENDING.search, text.split()))
    paths = dict.fromkeys(_PATH.findall(spell_out_endings(words_with_endings)))
    return [path for path in paths if not _WEB_HOST.match(path)]
