"""Compare the entries of a claims or anchors file with what is stored, and store the differences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from django.db.models import Exists, OuterRef

from reviews.cases import observations
from reviews.models import Anchor, Challenge, ClaimEntry, ClaimList, Decision, Paper, PaperAlias, User
from reviews.models.cases import is_present
from reviews.papers import anchors, claims, papers
from reviews.papers.anchors_file import AnchorRow
from reviews.papers.claims import Wording
from reviews.papers.claims_file import PaperClaims

ChangeStatus = Literal["new", "changed", "unchanged"]
SheetEntry = PaperClaims | AnchorRow  # with its paper named

_ENTRIES_PER_LOOKUP = 500


class ClaimLine(NamedTuple):
    """One claim in a preview, and what happens to it. The status is empty if its text stays."""

    text: str
    status: Literal["", "new", "reworded", "removed"] = ""
    earlier_text: str = ""


@dataclass(frozen=True)
class ClaimsChange:
    """What loading would do to one paper's claim list."""

    listed: PaperClaims
    paper: Paper | None  # None if the challenge does not have it yet
    previous: ClaimList | None
    status: ChangeStatus
    lines: list[ClaimLine]
    wordings: list[Wording] = field(default_factory=list)  # of the new version, if there is one
    reviewed_cases: int = 0  # that it retires or makes stale

    @property
    def version(self) -> int:
        """The version that it was compared with, or 0."""
        return self.previous.version if self.previous else 0

    @property
    def name(self) -> str:
        return self.listed.ids[0]


@dataclass(frozen=True)
class AnchorChange:
    """What loading would do to one anchor."""

    row: AnchorRow
    paper: Paper | None  # None if the challenge does not have it yet
    previous: Anchor | None
    status: ChangeStatus
    flips: int = 0  # submissions whose result would change
    problem: str = ""  # why it cannot be loaded

    @property
    def version(self) -> int:
        """The version that it was compared with, or 0."""
        return self.previous.version if self.previous else 0

    @property
    def name(self) -> str:
        return f"{self.row.spec.key} of {self.row.paper}"


SheetChange = ClaimsChange | AnchorChange


class _StoredPapers:
    """What a challenge has of the papers that some entries name, read in a few queries."""

    def __init__(self, challenge: Challenge, entries: Sequence[SheetEntry]) -> None:
        self.challenge = challenge
        keys = {paper_id.casefold() for entry in entries for paper_id in _ids_of(entry)}
        # A challenge that is not saved yet has no papers.
        aliases = PaperAlias.objects.filter(challenge=challenge.pk or 0, key__in=keys).select_related("paper")
        self.papers_by_key = {alias.key: alias.paper for alias in aliases}
        paper_ids = {paper.pk for paper in self.papers_by_key.values()}

        newer_lists = ClaimList.objects.filter(paper=OuterRef("paper"), version__gt=OuterRef("version"))
        latest_lists = list(ClaimList.objects.filter(~Exists(newer_lists), paper__in=paper_ids))
        self.lists_by_paper = {claim_list.paper_id: claim_list for claim_list in latest_lists}
        self.entries_by_list: dict[int, list[ClaimEntry]] = defaultdict(list)
        for claim_entry in ClaimEntry.objects.filter(claim_list__in=latest_lists).defer("folded"):
            self.entries_by_list[claim_entry.claim_list_id].append(claim_entry)

        anchor_keys = {entry.spec.key.casefold() for entry in entries if isinstance(entry, AnchorRow)}
        self.anchors = anchors.latest_anchors(paper_ids, anchor_keys)

    def paper_of(self, entry: SheetEntry) -> Paper | None:
        """Return what `papers.find_listed_paper` would, asking it only if a further id has to decide."""
        main_key, *further_keys = (paper_id.casefold() for paper_id in _ids_of(entry))
        if main_key not in self.papers_by_key and any(key in self.papers_by_key for key in further_keys):
            return papers.find_listed_paper(self.challenge, _ids_of(entry))
        return self.papers_by_key.get(main_key)

    def claim_list_of(self, paper: Paper | None) -> ClaimList | None:
        return self.lists_by_paper.get(paper.pk) if paper else None

    def claims_of(self, paper: Paper | None) -> list[ClaimEntry]:
        claim_list = self.claim_list_of(paper)
        return self.entries_by_list[claim_list.pk] if claim_list else []


def _ids_of(entry: SheetEntry) -> tuple[str, ...]:
    return entry.ids if isinstance(entry, PaperClaims) else (entry.paper,)


def plan_changes(
    challenge: Challenge, entries: Sequence[SheetEntry], *, with_effects: bool
) -> list[SheetChange]:
    """Return what loading each entry would do and, `with_effects`, to how many cases and submissions."""
    changes: list[SheetChange] = []
    for start in range(0, len(entries), _ENTRIES_PER_LOOKUP):
        some_entries = entries[start : start + _ENTRIES_PER_LOOKUP]
        stored = _StoredPapers(challenge, some_entries)
        for entry in some_entries:
            if isinstance(entry, PaperClaims):
                changes.append(_plan_claim_list(stored, entry, with_effects=with_effects))
            else:
                changes.append(_plan_anchor(stored, entry, with_effects=with_effects))
    return changes


def store_change(user: User, challenge: Challenge, change: SheetChange, reason: str) -> Paper:
    """Publish a change, and return its paper. Even an unchanged list may bring that a title or further ids.

    The caller has held the challenge's lock since it planned the change, and refreshes the cases.
    """
    if isinstance(change, ClaimsChange):
        paper = papers.find_or_create_paper(challenge, change.listed.ids, change.listed.title)
        if change.status != "unchanged":
            claims.publish_claims(user, paper, change.wordings, reason)
    else:
        paper = papers.find_or_create_paper(challenge, [change.row.paper])
        if change.status != "unchanged":
            anchors.publish_anchor(user, paper, change.row.spec, reason)
    return paper


def _plan_claim_list(stored: _StoredPapers, listed: PaperClaims, *, with_effects: bool) -> ClaimsChange:
    paper = stored.paper_of(listed)
    previous = stored.claim_list_of(paper)
    current = stored.claims_of(paper)
    wordings = claims.identify_claims(current, claims.spell_as_stored(current, listed.claims))
    if not wordings or not claims.claims_differ(current, wordings):
        # A paper that is listed without claims keeps its own.
        return ClaimsChange(listed, paper, previous, "unchanged", [ClaimLine(text) for text in listed.claims])
    return ClaimsChange(
        listed,
        paper,
        previous,
        status="changed" if current else "new",
        lines=_compare_claims(current, wordings),
        wordings=wordings,
        reviewed_cases=_count_reviewed_cases(paper, current, wordings) if paper and with_effects else 0,
    )


def _compare_claims(current: list[ClaimEntry], wordings: list[Wording]) -> list[ClaimLine]:
    """Return a line for each claim of the new list, and then for each that it drops."""
    unmatched_texts: dict[int | None, str] = {entry.claim_id: entry.text for entry in current}
    lines = []
    for wording in wordings:
        earlier_text = unmatched_texts.pop(wording.claim_id, "")
        if earlier_text == wording.text:
            lines.append(ClaimLine(wording.text))
        elif earlier_text:
            lines.append(ClaimLine(wording.text, "reworded", earlier_text))
        else:
            lines.append(ClaimLine(wording.text, "new"))
    return lines + [ClaimLine(text, "removed") for text in unmatched_texts.values()]


def _count_reviewed_cases(paper: Paper, current: list[ClaimEntry], wordings: list[Wording]) -> int:
    """Count the paper's present cases that have a decision, unless their claim stays word for word."""
    earlier_wordings = set(claims.wordings_of(current))
    kept_claim_ids = [wording.claim_id for wording in wordings if wording in earlier_wordings]
    decisions = Decision.objects.filter(is_present("case__")).filter(case__revision__submission__paper=paper)
    return decisions.exclude(case__claim__in=kept_claim_ids).count()


def _plan_anchor(stored: _StoredPapers, row: AnchorRow, *, with_effects: bool) -> AnchorChange:
    paper = stored.paper_of(row)
    current_claims = stored.claims_of(paper)
    previous = stored.anchors.get((paper.pk, row.spec.key.casefold())) if paper else None
    problem = anchors.claim_position_problem(row.spec, current_claims)
    if previous is None:
        return AnchorChange(row, paper, previous, "new", problem=problem)
    if not anchors.anchor_differs(previous, row.spec, current_claims):
        return AnchorChange(row, paper, previous, "unchanged", problem=problem)
    flips = observations.count_changed_outcomes(previous, row.spec) if with_effects else 0
    return AnchorChange(row, paper, previous, "changed", flips, problem)
