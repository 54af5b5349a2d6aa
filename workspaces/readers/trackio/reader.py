"""Assemble a logbook's evidence."""

import posixpath
import re
from dataclasses import dataclass, field, replace

from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Evidence, Page, Remark, Run, Target
from workspaces.files.hub_stores import BUCKET_RESULT_FOLDERS
from workspaces.files.trees import FileTree
from workspaces.readers import prose
from workspaces.readers.base import TolerantFiles
from workspaces.readers.trackio.manifest import LogbookManifest
from workspaces.readers.trackio.pages import PageContent, page_as_target, read_page, runs_on_page
from workspaces.readers.trackio.roots import FORMAT, bookkeeping_files, manifest_of_other_copy, project_folder
from workspaces.readers.trackio.shared_pages import claims_on_shared_pages
from workspaces.readers.trackio.traces import files_elsewhere, listed_traces, traces_elsewhere
from workspaces.text.patterns import lazy_pattern

# What comes before the paper's title in a logbook's, as in "Reproduction: Wave networks".
_TITLE_PREFIX = lazy_pattern(r"^repro(duction)?\s*[:—–-]\s*", re.IGNORECASE)


@dataclass
class _LogbookContents:
    """What all the pages of a logbook hold, in their order."""

    pages: list[Page] = field(default_factory=list)
    page_contents: list[PageContent] = field(default_factory=list)
    page_targets: dict[str, Target] = field(default_factory=dict)  # each page as a target, by id
    runs: list[Run] = field(default_factory=list)
    limitations_in_summaries: list[Remark] = field(default_factory=list)


def read_logbook(tree: FileTree, root: str, *, whole_pages: bool = False) -> Evidence:
    """Return the evidence of the logbook whose files start in the folder `root`.

    With `whole_pages`, a page that has several claims stays one target.
    """
    files = TolerantFiles(tree)
    manifest = LogbookManifest(files, root)
    if other_manifest := manifest_of_other_copy(tree, root):
        message = "The upload holds a second copy of this logbook; the later was read."
        files.add_finding("other-copy", message, other_manifest, "info")
    bucket = files_elsewhere(manifest)
    if bucket:
        has_some = any(tree.under(posixpath.join(root, folder)) for folder in BUCKET_RESULT_FOLDERS)
        what_is_here = "This copy may lack some of them." if has_some else "They were not fetched with it."
        message = f"Result files are held elsewhere, in {bucket.text}. {what_is_here}"
        files.add_finding("held-elsewhere", message, bucket.at, "info")
    contents = _read_pages(files, manifest)
    if not contents.pages:
        files.add_finding("unreadable", "The logbook has no pages.", manifest.path or "")

    page_targets = list(contents.page_targets.values())
    shared = [] if whole_pages else claims_on_shared_pages(contents.page_contents, page_targets, tree)
    targets = _choose_targets(contents, shared)
    target_ids = {target.id for target in targets}
    supporting = [target for target in contents.page_targets.values() if target.id not in target_ids]
    targets = [_point_to_runs(target, supporting, contents.runs) for target in targets]
    title = _logbook_title(manifest, contents.pages)
    return Evidence(
        format=FORMAT,
        format_label="Trackio logbook",
        title=title,
        paper_title=manifest.paper_title or _TITLE_PREFIX.sub("", title),
        paper_ids=manifest.paper_ids,
        space_id=manifest.space_id,
        listed_traces=listed_traces(manifest),
        traces_elsewhere=traces_elsewhere(manifest),
        files_elsewhere=bucket,
        pages=tuple(contents.pages),
        targets=tuple(targets),
        supporting=tuple(supporting),
        runs=tuple(_credit_run(run, contents.pages, shared) for run in contents.runs),
        assumptions=_summary_paths(supporting),
        write_up=contents.pages[0].path if contents.pages else "",
        findings=files.findings,
        records=bookkeeping_files(tree, root),
        paper_files=tuple(tree.under(posixpath.join(project_folder(root), "paper"))),
    )


def _read_pages(files: TolerantFiles, manifest: LogbookManifest) -> _LogbookContents:
    contents = _LogbookContents()
    for entry in manifest.find_pages():
        content = read_page(files, entry, manifest.root)
        # With no manifest to read, no page is to blame for being left out of it.
        counts_as_listed = entry.listed or not manifest.fields
        target = page_as_target(content, files.tree, listed=counts_as_listed)
        if target.id in contents.page_targets:  # an earlier page has the same slug
            target = replace(target, id=entry.path)
        contents.pages.append(content.page)
        contents.page_contents.append(content)
        contents.page_targets[target.id] = target
        contents.runs += runs_on_page(content, target.id)
        if target.is_summary:
            paragraphs = prose.split_paragraphs(entry.path, content.blocks)
            contents.limitations_in_summaries += prose.stated_limitations(paragraphs)
    return contents


def _logbook_title(manifest: LogbookManifest, pages: list[Page]) -> str:
    if manifest.title:
        return manifest.title
    return pages[0].title if pages else "Untitled logbook"


def _summary_paths(page_targets: list[Target]) -> tuple[str, ...]:
    """Return the summary and conclusion pages, where authors state their scope. The index is not one."""
    return tuple(target.path for target in page_targets if target.is_summary and target.id != "index")


def _choose_targets(contents: _LogbookContents, shared: list[Target]) -> list[Target]:
    """Return the pages and the sections in `shared` that are about a claim.

    If there are none, every page but the summaries is a target.
    """
    candidates = contents.page_targets.values()
    with_a_section = {number for target in shared for number in target.claim_numbers}
    about_claims = [target for target in candidates if set(target.claim_numbers) - with_a_section]
    if shared:
        about_claims = sorted([*about_claims, *shared], key=lambda target: target.claim_numbers[:1])
    if about_claims:
        return [_add_limitations(target, contents.limitations_in_summaries) for target in about_claims]
    return [target for target in candidates if not target.is_summary]


def _point_to_runs(target: Target, supporting: list[Target], runs: list[Run]) -> Target:
    """Say where the runs are, on a claim that has only prose while a page such as Methods has them."""
    if target.evidence_kind != prose.PROSE_ONLY:
        return target
    ids_with_runs = {page_id for run in runs for page_id in run.targets}
    titles = [page.title for page in supporting if page.id in ids_with_runs and page.path != target.path]
    if not titles:
        return target
    return replace(target, evidence_kind=f"Prose, with runs on “{titles[0]}”")


def _credit_run(run: Run, pages: list[Page], shared: list[Target]) -> Run:
    """Add to a run's targets the claims in whose sections its cell lies."""
    place = Locator.parse(run.at)
    on_its_page = [target for target in shared if target.path == place.path]
    if not on_its_page:
        return run
    page = next(page for page in pages if page.path == place.path)
    cell = next(cell for cell in page.cells if cell.number == place.cell)
    credited = []
    for target in on_its_page:
        stretches = [Locator.parse(excerpt) for excerpt in target.excerpts]
        line_ranges = [stretch.lines for stretch in stretches if stretch.lines and stretch.path == place.path]
        if any(first <= cell.last_line and cell.first_line <= last for first, last in line_ranges):
            credited.append(target.id)
    return replace(run, targets=(*run.targets, *credited))


def _add_limitations(target: Target, limitations: list[Remark]) -> Target:
    """Quote those of `limitations` that mention the target's claims, after the first of its own.

    Authors often admit a claim's limitations only in their summary or conclusion.
    """
    own_claims = set(target.claim_numbers)
    relevant = [remark for remark in limitations if prose.claims_mentioned(remark.text) & own_claims]
    passages = [*target.passages[:1], *relevant, *target.passages[1:]]
    return replace(target, passages=tuple(passages[: prose.MAX_LIMITATIONS_QUOTED]))
