"""All that chains are made from, gathered once for a workspace and stored with its analysis."""

import logging
import re
from dataclasses import dataclass, field

from workspaces import outages
from workspaces.chains.headlines import Headline, find_headlines
from workspaces.chains.model import Link, Passage, SideBySide
from workspaces.chains.passages import find_passages
from workspaces.chains.runs import ScriptRun, find_script_runs
from workspaces.chains.settings import sizes_set_in
from workspaces.chains.writers import find_writers
from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.paper.pairs import Pair
from workspaces.checks.paper.reductions import stated_reductions
from workspaces.checks.paper.scale import Size, scope_rows, stated_sizes
from workspaces.checks.paper.values import measure_gap, value_pairs
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Finding, Remark
from workspaces.files.trees import suffix
from workspaces.readers import prose
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.text.patterns import lazy_pattern

MAX_FILES_FOLLOWED = 500

# The word "test" in a path, but not "latest" or "contest".
_OF_A_TEST = lazy_pattern(r"(?<![a-z])(?:unit|py|conf)?test(?:s|ing)?(?![a-z])")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChainIndex:
    """What ties a workspace's sentences, files, scripts and runs together. Files are keyed by their paths."""

    headlines: tuple[Headline, ...] = ()
    writers: dict[str, tuple[Link, ...]] = field(default_factory=dict)
    imports: dict[str, tuple[str, ...]] = field(default_factory=dict)
    scripts: tuple[str, ...] = ()  # those that a target cites and the upload has
    claims_of_scripts: dict[str, tuple[int, ...]] = field(default_factory=dict)  # as their paths number them
    runs: tuple[ScriptRun, ...] = ()
    values: tuple[SideBySide, ...] = ()
    scope: tuple[SideBySide, ...] = ()
    reductions: tuple[Remark, ...] = ()
    stated_sizes: tuple[Size, ...] = ()
    script_sizes: dict[str, tuple[Size, ...]] = field(default_factory=dict)
    passages: dict[str, tuple[Passage, ...]] = field(default_factory=dict)  # by the id of a target


def build_chain_index(workspace: CheckedWorkspace) -> tuple[ChainIndex, list[Finding]]:
    """Gather a workspace's index. If that fails it is empty, and comes with a finding that says so.

    Only an outage is raised.
    """
    try:
        return _gather(workspace), []
    except Exception as error:
        if outages.describe_outage(error):  # no fault of these files, so it must not be kept as their result
            raise
        logger.exception("The chains of evidence could not be gathered")
        message = (
            f"The chains of evidence could not be gathered ({type(error).__name__}). "
            "So an empty chain does not mean that a claim has no results, scripts or runs."
        )
        return ChainIndex(), [Finding("check-failed", "warning", message, subject="chains of evidence")]


def _gather(workspace: CheckedWorkspace) -> ChainIndex:
    headlines = find_headlines(workspace)
    own_files = set(workspace.own_files)
    targets = workspace.evidence.linkable.values()
    cited = [path for target in targets for path in (*target.scripts, *target.files) if path in own_files]
    scripts = {path for path in cited if suffix(path) in SCRIPT_SUFFIXES}
    sources = [path_of(headline.result.at) for headline in headlines if headline.result.at]
    results = [path for path in dict.fromkeys([*sources, *cited]) if path not in scripts]
    uploaded = [program for program in workspace.programs if not program.title]
    imports = {program.path: tuple(workspace.imports_of(program.path)) for program in uploaded}
    script_sizes = {program.path: sizes_set_in(program) for program in uploaded}
    return ChainIndex(
        headlines=headlines,
        writers=find_writers(workspace, results[:MAX_FILES_FOLLOWED]),
        imports={path: imported for path, imported in imports.items() if imported},
        scripts=tuple(sorted(scripts)),
        claims_of_scripts=_claims_of_scripts(workspace),
        runs=find_script_runs(workspace),
        values=tuple(map(_with_gap, value_pairs(workspace))),
        scope=tuple(SideBySide(row.label, row.ours, row.paper) for row in scope_rows(workspace)),
        reductions=tuple(stated_reductions(workspace)),
        stated_sizes=tuple(stated_sizes(workspace)),
        script_sizes={path: sizes for path, sizes in script_sizes.items() if sizes},
        passages=find_passages(workspace),
    )


def _claims_of_scripts(workspace: CheckedWorkspace) -> dict[str, tuple[int, ...]]:
    scripts = [
        path
        for path in workspace.own_files
        if suffix(path) in SCRIPT_SUFFIXES and not _OF_A_TEST.search(path)
    ]
    numbers = {path: prose.claim_numbers("", slug=re.sub("[/_]", "-", path)) for path in scripts}
    numbered = [path for path in scripts if numbers[path]]
    return {path: numbers[path] for path in numbered[:MAX_FILES_FOLLOWED]}


def _with_gap(pair: Pair) -> SideBySide:
    gap = measure_gap(pair)
    return SideBySide(pair.label, pair.ours, pair.paper, gap.words, gap.is_far)
