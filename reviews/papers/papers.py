"""Papers and the ids by which they are found.

Each id is a `PaperAlias`. A *learned* one came from a submission, which may be wrong, and so gives way to
what an organizer says.
"""

import io
from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction
from django.db.models import Exists, OuterRef, ProtectedError, Q, QuerySet

from reviews import access
from reviews.cases import changes, refresh_jobs
from reviews.cases.refreshing import refresh_derived
from reviews.compiled_queries import compiled_query
from reviews.errors import ActionError
from reviews.models import (
    Anchor,
    AuditEntry,
    Challenge,
    ClaimList,
    Paper,
    PaperAlias,
    Role,
    RubricVersion,
    User,
)
from reviews.rubrics import rubrics
from workspaces.files import pdfs
from workspaces.storage import store
from workspaces.text import paper_ids
from workspaces.text.spelling import nearest_spelling
from workspaces.text.strings import one_line


def find_papers(challenge: Challenge, ids: Sequence[str]) -> list[Paper]:
    """Return the papers that `ids` name, each once, in the order of the ids."""
    keys = [paper_id.casefold() for paper_id in ids]
    aliases = _aliases_with_papers(challenge.pk, keys)
    ordered_aliases = sorted(aliases, key=lambda alias: keys.index(alias.key))
    return list(dict.fromkeys(alias.paper for alias in ordered_aliases))


@compiled_query
def _aliases_with_papers(challenge_id: int, keys: list[str]) -> QuerySet[PaperAlias]:
    return PaperAlias.objects.filter(challenge=challenge_id, key__in=keys).select_related("paper")


def find_paper(challenge: Challenge, ids: Sequence[str]) -> Paper | None:
    """Return the paper that the first known id names."""
    named_papers = find_papers(challenge, ids)
    return named_papers[0] if named_papers else None


def find_listed_paper(challenge: Challenge, ids: Sequence[str]) -> Paper | None:
    """Return the paper that an organizer's record names.

    An id after the first is no match if it is only a learned one, unless it is its paper's main id.
    """
    further_keys = [paper_id.casefold() for paper_id in ids[1:]]
    learned_aliases = PaperAlias.objects.filter(challenge=challenge, learned=True, key__in=further_keys)
    doubtful_keys = {alias.key for alias in learned_aliases.select_related("paper") if not _is_main_id(alias)}
    return find_paper(challenge, [paper_id for paper_id in ids if paper_id.casefold() not in doubtful_keys])


def _is_main_id(alias: PaperAlias) -> bool:
    return alias.key == alias.paper.public_id.casefold()


def find_or_create_paper(
    challenge: Challenge, ids: Sequence[str], title: str = "", *, learned: bool = False
) -> Paper:
    """Return the paper that `ids` name, creating it if need be, and record its title and any new ids.

    `learned` says that they come from a submission, whose title replaces none that the paper has.
    """
    paper = find_paper(challenge, ids) if learned else find_listed_paper(challenge, ids)
    if paper is None:
        paper = challenge.papers.create(public_id=ids[0])
    may_set_title = not learned or not paper.title
    if may_set_title and title and (title, learned) != (paper.title, paper.title_is_learned):
        paper.title = title
        paper.title_is_learned = learned
        paper.save(update_fields=["title", "title_is_learned"])
    for paper_id in ids:
        _record_id(challenge, paper, paper_id, learned=learned)
    return paper


def _record_id(challenge: Challenge, paper: Paper, paper_id: str, *, learned: bool) -> None:
    """Give a paper an id that is free. An organizer also takes over a learned one, bar another's main id."""
    values = {"paper": paper, "text": paper_id, "learned": learned}
    alias, _ = PaperAlias.objects.get_or_create(challenge=challenge, key=paper_id.casefold(), defaults=values)
    is_main_id_of_another = alias.paper_id != paper.pk and _is_main_id(alias)
    if alias.learned and not learned and not is_main_id_of_another:
        PaperAlias.objects.filter(pk=alias.pk).update(**values)


@transaction.atomic
def save_paper(user: User, challenge: Challenge, paper: Paper | None, *, title: str, ids: list[str]) -> Paper:
    """Add or edit a paper. Giving it another paper's id says that the two are one, and merges them."""
    access.require_member(user, challenge, Role.ORGANIZER)
    access.lock_challenge(challenge)
    wanted_ids = paper_ids.unique_paper_ids(ids)
    if not wanted_ids:
        raise ActionError("A paper needs an id.", "ids")
    twins = [twin for twin in find_papers(challenge, wanted_ids) if twin != paper]
    if paper is None and twins:
        raise ActionError(f"That id belongs to “{twins[0]}” already.", "ids")
    paper = paper or Paper(challenge=challenge)
    paper.title = one_line(title)
    paper.title_is_learned = False
    paper.public_id = wanted_ids[0]
    paper.save()
    paper.aliases.all().delete()
    for twin in twins:
        rubrics.merge_rubric_history(user, paper, twin)
        _absorb_twin(paper, twin)
    _add_ids(challenge, paper, wanted_ids)
    merged = [str(twin) for twin in twins]
    AuditEntry.write(user, challenge, "paper.saved", paper, title=title, ids=wanted_ids, merged=merged)
    refresh_jobs.refresh_papers(user, challenge, [paper] if twins else [])
    return paper


def _add_ids(challenge: Challenge, paper: Paper, ids: Sequence[str]) -> None:
    """Give a paper these ids as an organizer's, in place of any of them that it took over from a twin."""
    paper.aliases.filter(key__in=[paper_id.casefold() for paper_id in ids]).delete()
    for paper_id in ids:
        paper.aliases.create(challenge=challenge, key=paper_id.casefold(), text=paper_id)


def _absorb_twin(paper: Paper, twin: Paper) -> None:
    """Move all that belongs to `twin` to `paper`, and delete it. Refuse if their claims or anchors clash."""
    if paper.claim_lists.exists() and twin.claim_lists.exists():
        raise ActionError(f"“{twin}” has that id and claims of its own, so the two cannot be merged.", "ids")
    if twin.anchors.filter(key__in=paper.anchors.values("key")).exists():
        raise ActionError(f"“{twin}” has that id and an anchor of the same id as one here.", "ids")
    for rows in (twin.aliases, twin.claims, twin.claim_lists, twin.anchors, twin.submissions, twin.conflicts):
        rows.update(paper=paper)
    refresh_derived(changes.ListedFactsChanged(paper.challenge, paper.submissions.all()))
    twin.drafts.update(paper=paper)
    twin.exchanges.update(paper=paper)
    paper.title = paper.title or twin.title
    paper.pdf_sha256 = paper.pdf_sha256 or twin.pdf_sha256
    paper.save()
    twin.delete()


@transaction.atomic
def attach_pdf(user: User, paper: Paper, data: bytes) -> None:
    """Store a paper's PDF in place of any earlier one, if it can be opened."""
    access.require_member(user, paper.challenge, Role.ORGANIZER)
    try:
        pdfs.page_count(io.BytesIO(data))
    except pdfs.UnreadablePdfError as error:
        raise ActionError("This file could not be read as a PDF.", "pdf") from error
    paper.pdf_sha256 = store.put_bytes(data).sha256
    paper.save(update_fields=["pdf_sha256"])
    AuditEntry.write(user, paper.challenge, "paper.pdf", paper, sha256=paper.pdf_sha256)
    refresh_jobs.refresh_papers(user, paper.challenge, [paper])  # its figures are compared with the results


def listed_papers(challenge: Challenge) -> QuerySet[Paper]:
    """Return the papers that an organizer has named or given anything, and not just a submission."""
    return challenge.papers.filter(_is_listed())


def is_listed(paper: Paper) -> bool:
    """Say whether a paper is among its challenge's `listed_papers`."""
    return Paper.objects.filter(_is_listed(), pk=paper.pk).exists()


def _is_listed() -> Q:
    listed_ids = PaperAlias.objects.filter(learned=False)
    condition = ~Q(pdf_sha256="")
    for rows in (listed_ids, ClaimList.objects.all(), Anchor.objects.all(), RubricVersion.objects.all()):
        condition |= Q(Exists(rows.filter(paper=OuterRef("pk"))))
    return condition


def nearest_listed_id(challenge: Challenge, paper_id: str) -> str:
    """Return the id of a listed paper of which this one may be a mistyping, or ""."""
    aliases = PaperAlias.objects.filter(paper__in=listed_papers(challenge))
    return nearest_spelling(paper_id, aliases.values_list("text", flat=True))


def forget_departed_submission(paper: Paper, title_in_its_files: str) -> None:
    """Take back what a submission that has moved away gave a paper: its title, or its very existence."""
    if paper.title_is_learned and paper.title == title_in_its_files:
        earliest = paper.submissions.filter(purged_at=None).order_by("pk").first()
        if earliest is None or earliest.latest.workspace.evidence.paper_title != paper.title:
            paper.title = ""
            paper.save(update_fields=["title"])
    discard_paper_if_unused(paper)


def discard_paper_if_unused(paper: Paper) -> None:
    """Drop a paper that only a mistyped id brought about, once nothing refers to it."""
    if not is_listed(paper):
        with suppress(ProtectedError):
            paper.delete()
