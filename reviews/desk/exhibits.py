"""The evidence of one linked target, ready for a case's page."""

import html
from dataclasses import dataclass

from django.utils.html import escape, strip_tags

from reviews.cases import chains
from reviews.desk.frame import Desk
from reviews.models import AddedTarget, Case
from workspaces.chains.model import Chain
from workspaces.evidence.locators import Locator, path_of
from workspaces.evidence.model import HashCheck, Remark, Run, Target
from workspaces.files.trees import suffix
from workspaces.rendering.excerpts import render_as_evidence, render_excerpt
from workspaces.rendering.figures import IMAGE_TYPES
from workspaces.rendering.files import ShownFile
from workspaces.rendering.links import WorkspaceLinks
from workspaces.rendering.notebooks import ShownNotebookCell

MAX_EXCERPTS_SHOWN = 40  # a notebook's section has one for each cell
MAX_NAMED_PICTURES_SHOWN = 6


@dataclass(frozen=True)
class Exhibit:
    """A linked target, ready to show."""

    target: Target
    kind: str  # what it rests on, in a few words
    why_suggested: str
    excerpts: list[ShownFile]
    files: list[ShownFile]  # shown whole
    runs: list[Run]
    hashes: list[HashCheck]
    addition: AddedTarget | None  # if a reviewer added it
    other_scripts: list[str]  # those that the chain does not list
    repeats_title: bool  # the case's heading, its own, or the link to its place, says what its title does

    @property
    def passages(self) -> tuple[Remark, ...]:
        """The passages to quote. An author's stated limits are left out: they stand beside their verdict."""
        return () if self.target.recorded_is_quotation else self.target.passages

    @property
    def has_output(self) -> bool:
        """Whether the target's output file is in the upload."""
        return self.target.path in self.target.shown

    @property
    def later_excerpts(self) -> tuple[str, ...]:
        return self.target.excerpts[MAX_EXCERPTS_SHOWN:]

    @property
    def named_files(self) -> list[str]:
        """The files that it rests on, other than its scripts and those that state or show it."""
        target = self.target
        listed = {*target.scripts, *target.shown, *map(path_of, target.excerpts)}
        return [path for path in target.files if path not in listed]


def make_exhibit(
    desk: Desk, case: Case, target: Target, chain: Chain, addition: AddedTarget | None
) -> Exhibit:
    reasons = [suggestion["why"] for suggestion in case.suggestions if suggestion["id"] == target.id]
    places = [at for at in target.excerpts[:MAX_EXCERPTS_SHOWN] if not Locator.parse(at).event]
    excerpts = [render_excerpt(at, desk.links) for at in places]
    prose = [case.text, target.title, *(passage.text for passage in target.passages)]
    in_chain = {path_of(script.at) for script in chain.scripts}
    is_named_by_its_place = addition is not None and bool(excerpts or desk.contents)
    is_named_above = target.title == case.text or is_named_by_its_place
    return Exhibit(
        target,
        kind=chains.describe_evidence(target, chain, desk.evidence),
        why_suggested=reasons[0] if reasons else "",
        excerpts=excerpts,
        files=[
            render_as_evidence(path, prose, desk.links)
            for path in _paths_shown_whole(target, excerpts, desk.links)
        ],
        runs=[run for run in desk.evidence.runs if target.id in run.targets],
        hashes=[check for check in desk.evidence.hashes if check.target == target.id],
        addition=addition,
        other_scripts=[path for path in target.scripts if path not in in_chain],
        repeats_title=is_named_above or _opens_with_title(excerpts, target),
    )


def _opens_with_title(excerpts: list[ShownFile], target: Target) -> bool:
    """Say whether the first line that is drawn of a target is its title."""
    if not excerpts:
        return False
    first_line, _, _ = _opening_html(excerpts[0]).strip().partition("\n")
    return html.unescape(strip_tags(first_line)) == target.title


def _opening_html(excerpt: ShownFile) -> str:
    """Return an excerpt's prose or, for a notebook, the first part of its cell."""
    cell = excerpt.stretch.cells[0] if excerpt.stretch and excerpt.stretch.cells else None
    if isinstance(cell, ShownNotebookCell) and cell.parts:
        return cell.parts[0].html or ""
    return excerpt.html or ""


def _paths_shown_whole(target: Target, excerpts: list[ShownFile], links: WorkspaceLinks) -> list[str]:
    """Return the files that present a target, and the pictures that its excerpts name but do not draw."""
    if not target.excerpts:
        return list(target.shown)
    excerpted_paths = {path_of(at) for at in target.excerpts}
    presenting = [path for path in target.shown if path not in excerpted_paths]
    if any(
        excerpt.stretch or excerpt.latex for excerpt in excerpts
    ):  # cells and LaTeX draw their own pictures
        return presenting
    drawn = "".join(excerpt.html or "" for excerpt in excerpts)
    pictures = [path for path in target.files if suffix(path) in IMAGE_TYPES and path not in target.shown]
    undrawn = [path for path in pictures if f'src="{escape(links.raw_url(path))}"' not in drawn]
    return presenting + undrawn[:MAX_NAMED_PICTURES_SHOWN]
