"""Random numbers that stand in for real inputs, in a work that loads no data and no model."""

from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.scripts.program import Program
from workspaces.checks.scripts.reporting import Sighting, quoted, report
from workspaces.checks.scripts.syntax import dotted_name, in_words
from workspaces.evidence.model import Finding
from workspaces.text.patterns import lazy_pattern

MAX_FINDINGS = 2

_CAVEAT = "This does not show that the claim needs real inputs."
_DRAWS = ("randn", "rand", "normal", "standard_normal", "randint")
_REAL_INPUT = lazy_pattern(
    r"\b(img|images?|frames?|video|audio|speech|text|tokens?|emb|embeddings?|feat|features|activations?|hidden"
    r"|logits|dummy|fake|mock)\b"
)
_LOADER = lazy_pattern(
    r"from_pretrained|load_(dataset|state_dict|model|file|digits|iris|data)|read_(csv|parquet|json|table)|imread"
    r"|loadtxt|loadmat|fetch_\w+|\w*MNIST|CIFAR\d+|ImageFolder|hf_hub_download|snapshot_download"
)


def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report images, embeddings and the like that are drawn at random, if no code loads real ones."""
    if not workspace.unread_code and not any(map(_loads_inputs, workspace.programs)):
        yield from report(workspace, "random-input", _random_inputs, _CAVEAT, MAX_FINDINGS)


def _loads_inputs(program: Program) -> bool:
    loads_arrays = any(dotted_name(call.func) in ("np.load", "torch.load") for call in program.calls("load"))
    return loads_arrays or any(map(_LOADER.fullmatch, program.calls_by_name))


def _random_inputs(program: Program) -> Iterator[Sighting]:
    for draw in program.calls(*_DRAWS):
        name = program.name_given_to(draw)
        if _REAL_INPUT.search(in_words(name)):
            fact = (
                f"{quoted(name)} is random numbers, {quoted(draw)}, and no code loads a data set or a model."
            )
            yield Sighting(draw, fact, "info")
