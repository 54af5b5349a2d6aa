"""Derive the targets that a revision has beside its reader's.

They are those that reviewers added, and those of a replaced write-up on which a verdict was given.
"""

import posixpath
from collections.abc import Iterable, Iterator

import msgspec
from django.db.models import Q

from reviews.cases import decisions, following
from reviews.models import AddedTarget, Case, MadeClaim, Revision, Verdict, WriteUpChoice
from workspaces.evidence import references
from workspaces.evidence.excerpts import ExcerptReader
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Target
from workspaces.files.trees import suffix
from workspaces.readers.repository.inventory import SCRIPT_SUFFIXES
from workspaces.rendering.files import parse_locator

_MAX_CITING_LENGTH = 50_000  # characters in which to look for the names of files


def on_revisions_up_to(revision: Revision) -> Q:
    """Select what people did on this revision and on the submission's earlier ones."""
    return Q(revision__submission=revision.submission_id, revision__number__lte=revision.number)


def update_extra_targets(revision: Revision) -> None:
    """Work out and save a revision's extra targets. The caller holds the submission's lock."""
    targets = [*_judged_targets_of_replaced_write_ups(revision), *_added_targets(revision)]
    if targets or revision.extra_targets:
        revision.extra_targets = msgspec.to_builtins(targets)
        revision.save(update_fields=["extra_targets"])


def additions_among(revision: Revision, target_ids: Iterable[str]) -> dict[str, AddedTarget]:
    """Return, by id, who added those of these targets that reviewers added."""
    added_ids = [target_id for target_id in target_ids if target_id.startswith(AddedTarget.ID_PREFIX)]
    if not added_ids:
        return {}
    additions = AddedTarget.objects.filter(on_revisions_up_to(revision), target_id__in=added_ids)
    return {added.target_id: added for added in additions.select_related("author")}


def wordings_of_made_claim(case: Case) -> list[MadeClaim]:
    """Return each wording that a reviewer's claim has had, the oldest first. Any other case has none."""
    if not case.made_claim_id:
        return []
    wordings = MadeClaim.objects.filter(on_revisions_up_to(case.revision), key=case.key).order_by("pk")
    return list(wordings.select_related("author", "source__revision"))


def _added_targets(revision: Revision) -> Iterator[Target]:
    """Yield each target that a reviewer added, if its text can be followed to this revision."""
    sources = {revision.pk: revision}  # so that each revision's files are listed once
    for added in AddedTarget.objects.filter(on_revisions_up_to(revision)).order_by("pk"):
        if added.revision_id not in sources:
            sources[added.revision_id] = added.revision
        if at := following.follow_citation(added.at, sources[added.revision_id], revision):
            yield _as_target(added, at, revision)


def _as_target(added: AddedTarget, at: str, revision: Revision) -> Target:
    tree = revision.workspace.tree
    locator = parse_locator(tree, at)
    path = locator.path
    text = ExcerptReader(tree, revision.workspace.evidence).text_at(at)[:_MAX_CITING_LENGTH]
    named_files = references.cited_files(tree, text, posixpath.dirname(path))
    return Target(
        id=added.target_id,
        title=_name_place(locator),
        path=path,
        at=at,
        recorded_is_quotation=True,
        evidence_kind="Chosen by a reviewer",
        shown=(path,),
        files=tuple(dict.fromkeys([path, *named_files])),
        source=at,
        scripts=tuple(named for named in named_files if suffix(named) in SCRIPT_SUFFIXES),
        excerpts=() if at == path else (at,),
    )


def _name_place(locator: Locator) -> str:
    """Return a file's path with the place in it, such as "docs/report.md, lines 3–9"."""
    if locator.lines:
        first, last = locator.lines
        return f"{locator.path}, line {first}" if first == last else f"{locator.path}, lines {first}–{last}"
    if locator.cell is not None:
        return f"{locator.path}, cell {locator.cell}"
    if locator.page:
        return f"{locator.path}, page {locator.page}"
    return locator.path


def _judged_targets_of_replaced_write_ups(revision: Revision) -> list[Target]:
    """Return the judged targets that only an earlier write-up gave, while their file stays the same."""
    choices = list(WriteUpChoice.objects.filter(on_revisions_up_to(revision)).order_by("pk"))
    if not choices:
        return []
    workspace = revision.workspace
    bases = Verdict.objects.filter(decisions.on_cases_up_to(revision)).values_list("basis", flat=True)
    judged_ids = {target_id for basis in bases for target_id in basis.get("targets", ())}
    lost_ids = judged_ids - workspace.evidence.linkable.keys()
    kept = {}
    for choice in choices if lost_ids else ():
        earlier = choice.replaced
        for target in earlier.evidence.linkable.values():
            is_unchanged = earlier.tree.sha256(target.path) == workspace.tree.sha256(target.path)
            if target.id in lost_ids and is_unchanged:
                kept[target.id] = target
    return list(kept.values())
