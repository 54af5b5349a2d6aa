"""Put together the chain of one claim from a workspace's index. No file is read."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import Protocol

from workspaces.chains.headlines import Headline
from workspaces.chains.index import ChainIndex
from workspaces.chains.model import Chain, Link, SideBySide, Strand
from workspaces.chains.runs import ScriptRun
from workspaces.checks.paper.scale import DIMENSIONS, Size
from workspaces.evidence.locators import Locator, Stretches, at_cell, path_of
from workspaces.evidence.model import Evidence, Finding, Target
from workspaces.text.notebooks import is_notebook
from workspaces.text.numbers import format_rounded

MAX_STRANDS = 4
MAX_SCRIPTS = 8
MAX_RUNS = 4
MAX_VALUES = 8
MAX_SCOPE_ROWS = 5
MAX_REDUCTIONS = 2
MAX_PASSAGES = 8
_IMPORT_DEPTH = 2
_MAX_STAND_INS = 3
_WEIGHT_OF_VERDICT = 5
_DECIMAL = re.compile(r"\d+\.\d+")
_DECIDING_CODE = "constant-pass"  # the finding that shows the line at which a verdict is set

NO_SCRIPT = Link("No script found that writes it")
NO_RUN = Link("No run recorded")


class Analysed(Protocol):
    """What a chain needs of a workspace's analysis."""

    @property
    def chain_index(self) -> ChainIndex: ...

    @property
    def findings(self) -> tuple[Finding, ...]: ...


def chain_for(targets: Sequence[Target], evidence: Evidence, analysis: Analysed) -> Chain:
    """Return the chain of evidence for a claim that rests on these targets."""
    if not targets:
        return Chain()
    index = analysis.chain_index
    claim = _Claim(targets, evidence, index)
    strands = tuple(map(claim.follow, claim.weightiest_headlines()))
    scripts = tuple(islice(_once_each(claim.scripts(strands)), MAX_SCRIPTS))
    script_paths = [path_of(script.at) for script in scripts]
    passages = [passage for target in targets for passage in index.passages.get(target.id, ())]
    sizes = list(claim.sizes(script_paths))
    compared_at = {row.ours.at for row in (*index.scope, *sizes) if row.ours and row.paper}
    reductions = [row for row in claim.reductions() if row.ours and row.ours.at not in compared_at]
    return Chain(
        strands=strands,
        scripts=scripts,
        runs=tuple(claim.runs(script_paths, strands)),
        values=claim.values(),
        scale=(*index.scope[:MAX_SCOPE_ROWS], *sizes, *reductions),
        passages=tuple(dict.fromkeys(passages))[:MAX_PASSAGES],
        opens_first=_place_to_open_first(strands, scripts, analysis.findings),
    )


def _once_each(scripts: Iterable[Link]) -> Iterator[Link]:
    seen = set()
    for script in scripts:
        if path_of(script.at) not in seen:
            seen.add(path_of(script.at))
            yield script


def _place_to_open_first(
    strands: Sequence[Strand], scripts: Sequence[Link], findings: Iterable[Finding]
) -> str:
    """Return the line that sets the verdict, or the headline number's source, or the first script."""
    deciding = [
        finding.at for finding in findings if finding.code == _DECIDING_CODE and finding.severity != "info"
    ]
    script_paths = {path_of(script.at) for script in scripts}
    places = [at for at in deciding if path_of(at) in script_paths]
    places += [strand.result.at for strand in strands if strand.result.at]
    return next(iter([*places, *(script.at for script in scripts)]), "")


class _Claim:
    """The targets of one claim, looked up in the index."""

    def __init__(self, targets: Sequence[Target], evidence: Evidence, index: ChainIndex) -> None:
        self._evidence = evidence
        self._index = index
        self._ids = {target.id for target in targets}
        self._stretches = Stretches(at for target in targets for at in target.excerpts or target.shown)
        self._claims = Stretches(at for target in evidence.targets for at in target.excerpts or target.shown)
        self._verdicts = Stretches(target.recorded.at for target in targets if target.recorded)
        verdicts = " ".join(target.recorded.text for target in targets if target.recorded)
        self._numbers_of_verdicts = set(_DECIMAL.findall(verdicts))
        cited = (path for target in targets for path in (*target.scripts, *target.files))
        self._files = dict.fromkeys(cited)
        self._titles = {target.title for target in targets}
        self._claim_numbers = {number for target in targets for number in target.claim_numbers}
        self._named_scripts = {path for target in targets for path in target.scripts}

    def weightiest_headlines(self) -> list[Headline]:
        """Return the weightiest headlines, each with another number. One from each file comes first."""
        others = [target for target in self._evidence.targets if target.id not in self._ids]
        others_titles = tuple({target.title for target in others} - self._titles)  # they may share its table
        stated = [found for found in self._index.headlines if self._stretches.hold(found.sentence.at)]
        stated = [headline for headline in stated if not self._ids.issubset(headline.outside)]
        own = [headline for headline in stated if not headline.sentence.text.startswith(others_titles)]
        own.sort(key=self._weigh, reverse=True)
        by_number: dict[str, Headline] = {}
        by_file: dict[str, Headline] = {}
        for headline in own:
            if by_number.setdefault(headline.number, headline) is headline and headline.weight >= 0:
                by_file.setdefault(path_of(headline.result.at), headline)
        return list(dict.fromkeys([*by_file.values(), *by_number.values()]))[:MAX_STRANDS]

    def _weigh(self, headline: Headline) -> int:
        """Weigh a headline more if it stands in the author's verdict, or if that repeats its number."""
        is_repeated = not self._numbers_of_verdicts.isdisjoint(_DECIMAL.findall(headline.number))
        is_of_verdict = is_repeated or self._verdicts.hold(headline.sentence.at)
        return headline.weight + _WEIGHT_OF_VERDICT * is_of_verdict

    def follow(self, headline: Headline) -> Strand:
        """Follow a headline to its script and its run."""
        result = headline.result
        script, run = self._origin_of(result.at) if result.at else (Link("No script to follow"), NO_RUN)
        return Strand(headline.sentence, headline.number, result, script, run)

    def _origin_of(self, at: str) -> tuple[Link, Link]:
        """Return the script and the run that made the value at a place."""
        place = Locator.parse(at)
        if is_notebook(place.path) and place.cell:
            cell = Link(f"{posixpath.basename(place.path)}, cell {place.cell}", at, "prints it")
            return cell, Link("The cell's saved output", at)
        if self._evidence.page(place.path):
            return self._origin_on_page(place)
        writer = self._writer_of(place.path)
        naming_it = [run for run in self._index.runs if place.path in run.outputs]
        if naming_it:
            run = self._best_run(naming_it)
            return writer if writer.at else _script_started_by(run), run.link
        if place.path in self._files and (credited := self._credited_runs()):
            run = self._best_run(credited)
            return writer if writer.at else _script_started_by(run), run.link
        starting_it = [run for run in self._index.runs if _runs_script(run, path_of(writer.at))]
        return writer, self._best_run(starting_it).link if starting_it else NO_RUN

    def _credited_runs(self) -> list[ScriptRun]:
        """Return the runs that its targets' provenance names."""
        own = [run for run in self._evidence.runs if not self._ids.isdisjoint(run.targets)]
        places = {run.at for run in own if run.standing == "accepted"}
        return [run for run in self._index.runs if run.link.at in places]

    def _origin_on_page(self, place: Locator) -> tuple[Link, Link]:
        """Return the script and the run of the logbook's cell that holds a place."""
        page = self._evidence.page(place.path)
        line = place.lines[0] if place.lines else 0
        cells = (
            [cell.number for cell in page.cells if cell.first_line <= line <= cell.last_line] if page else []
        )
        at = at_cell(place.path, place.cell or next(iter(cells), 0))
        run = next((run for run in self._index.runs if run.link.at == at), None)
        if not run:
            return NO_SCRIPT, Link("Shown on the page with no command")
        return _script_started_by(run), run.link

    def _writer_of(self, path: str) -> Link:
        writers = self._index.writers.get(path, ())
        cited = [writer for writer in writers if path_of(writer.at) in self._files]
        return next(iter([*cited, *writers]), NO_SCRIPT)

    def _best_run(self, runs: list[ScriptRun]) -> ScriptRun:
        """Return the last of the recorded runs that stand, preferring the claim's own."""
        return max(reversed(runs), key=self._rank_run)

    def _rank_run(self, run: ScriptRun) -> tuple[bool, bool, bool]:
        return run.is_recorded, not run.is_superseded, not self._ids.isdisjoint(run.targets)

    def scripts(self, strands: Sequence[Strand]) -> Iterator[Link]:
        """Yield its scripts and then what they import. If it has none, those of the whole work stand in."""
        direct = list(self._own_scripts(strands))
        if not direct:
            started = [path for run in self._index.runs for path in run.started][:_MAX_STAND_INS]
            direct = [_link_to_file(path, "not tied to this claim, but run for the work") for path in started]
        yield from direct
        importers = list(dict.fromkeys(path_of(script.at) for script in direct))
        for _ in range(_IMPORT_DEPTH):
            imports = [
                (importer, path) for importer in importers for path in self._index.imports.get(importer, ())
            ]
            for importer, path in imports:
                if not path.endswith("__init__.py"):
                    yield _link_to_file(path, f"imported by {posixpath.basename(importer)}")
            importers = list(dict.fromkeys(path for _, path in imports))

    def _own_scripts(self, strands: Sequence[Strand]) -> Iterator[Link]:
        """Yield the scripts that write its results, that it cites or runs, or that are named for it."""
        index = self._index
        yield from (_named_by_file(strand.script) for strand in strands if strand.script.at)
        known_scripts = {*index.scripts, *self._named_scripts}
        yield from (_link_to_file(path, "cited") for path in self._files if path in known_scripts)
        for run in index.runs:
            if not self._ids.isdisjoint(run.targets):
                yield from (_link_to_file(path, "run for this claim") for path in run.started)
        yield from (_named_by_file(self._writer_of(path)) for path in self._files if path in index.writers)
        for path, numbers in index.claims_of_scripts.items():
            if not self._claim_numbers.isdisjoint(numbers):
                yield _link_to_file(path, "named for this claim")

    def runs(self, script_paths: list[str], strands: Sequence[Strand]) -> list[Link]:
        """Return its own runs and any others that start its scripts. A failed one is always among them."""
        related = [
            run
            for run in self._index.runs
            if not self._ids.isdisjoint(run.targets) or not set(run.started).isdisjoint(script_paths)
        ]
        recorded = [run for run in related if run.is_recorded]
        ranked = sorted(recorded or related, key=self._rank_run)[::-1]
        failed = [run.link for run in ranked if run.link.doubtful][:1]
        of_strands = [strand.run for strand in strands if strand.run.at and strand.run.at != strand.result.at]
        standing = [
            link for link in dict.fromkeys([*of_strands, *(run.link for run in ranked)]) if link not in failed
        ]
        return [*standing[: MAX_RUNS - len(failed)], *failed]

    def values(self) -> tuple[SideBySide, ...]:
        """Return its values beside the paper's. If there are too many, those that are far apart are kept."""
        own = [pair for pair in self._index.values if pair.ours and self._stretches.hold(pair.ours.at)]
        kept = set(sorted(own, key=lambda pair: not pair.doubtful)[:MAX_VALUES])
        return tuple(dict.fromkeys(pair for pair in own if pair in kept))

    def reductions(self) -> list[SideBySide]:
        """Return what the author says was cut down, in its own text and then in that of no claim."""
        own = [remark for remark in self._index.reductions if self._stretches.hold(remark.at)]
        general = [remark for remark in self._index.reductions if not self._claims.hold(remark.at)]
        return [SideBySide("Cut down", remark, None) for remark in [*own, *general][:MAX_REDUCTIONS]]

    def sizes(self, script_paths: list[str]) -> Iterator[SideBySide]:
        """Yield n, seeds and steps: from its own text, or else from its scripts, or else from the rest."""
        stated = self._index.stated_sizes
        own = [size for size in stated if self._stretches.hold(size.words.at)]
        in_scripts = [size for path in script_paths for size in self._index.script_sizes.get(path, ())]
        general = [size for size in stated if size.is_of_the_set_up and not self._claims.hold(size.words.at)]
        for dimension in DIMENSIONS:
            sizes = [size for size in (*own, *in_scripts, *general) if size.dimension == dimension]
            if sizes:
                yield _side_by_side(dimension, sizes)


def _runs_script(run: ScriptRun, path: str) -> bool:
    return path in run.started or path in run.used


def _script_started_by(run: ScriptRun) -> Link:
    if not run.started:
        return Link("The command names no script of the upload")
    return _link_to_file(run.started[0], "started by the command")


def _link_to_file(path: str, note: str) -> Link:
    return Link(posixpath.basename(path), path, note)


def _named_by_file(writer: Link) -> Link:
    return replace(writer, text=posixpath.basename(path_of(writer.at)))


def _side_by_side(dimension: str, sizes: list[Size]) -> SideBySide:
    """Set the author's first size beside the paper's. They are compared only if one passage gives both."""
    papers = next((size for size in sizes if size.is_the_papers), None)
    own = [size for size in sizes if not size.is_the_papers]
    beside_it = [size for size in own if papers and size.words.at == papers.words.at]
    ours = next(iter([*beside_it, *own]), None)
    if ours and papers and beside_it and ours.count < papers.count:
        share = format_rounded(Decimal(ours.count) / papers.count, percent=True, at_least=2)
        return SideBySide(dimension, ours.words, papers.words, f"{share} of the paper's", doubtful=True)
    return SideBySide(dimension, ours.words if ours else None, papers.words if papers else None)
