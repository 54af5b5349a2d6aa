"""A reviewer makes a claim from a place in the files, rewords it, adds a target, or sets a case aside.

Each is done on the latest revision, and holds in those that follow.
"""

import re
import secrets
from collections.abc import Sequence

from django.db import transaction

from reviews import access
from reviews.cases import changes, citations, decisions, linking
from reviews.cases.refreshing import refresh_derived
from reviews.errors import ActionError, OutdatedError
from reviews.models import AddedTarget, AuditEntry, Case, Membership, Result, Revision, User
from reviews.outdated import fingerprint_of, refuse_if_outdated
from reviews.scoring.released_words import MADE_KEY_PREFIX
from workspaces.evidence.excerpts import ExcerptReader
from workspaces.files import documents
from workspaces.files.trees import suffix
from workspaces.rendering.files import parse_locator
from workspaces.rendering.latex.showing import LATEX_SUFFIX
from workspaces.rendering.latex.words import words_of_latex
from workspaces.rendering.markdown_parts import MARKDOWN_SUFFIXES
from workspaces.text.masking import mask
from workspaces.text.strings import make_storable, one_line

MAX_CLAIM_LENGTH = 2000
MAX_REASON_LENGTH = 2000
MAX_ADDED_TARGETS = 200  # in one submission, with those that claims were made from
_MAX_SUGGESTED_LENGTH = 600

# The marks of a heading, quotation or list item at the start of a line, and those of bold text and code.
_MARKDOWN_MARKS = re.compile(r"^[ \t]*(?:#{1,6}|>|[-*+]|\d{1,3}[.)])[ \t]+|\*\*|`", re.MULTILINE)


def takes_made_claims(revision: Revision) -> bool:
    """Say whether claims can be made in a revision: it is the latest, and has no official ones."""
    return revision.is_latest and not (revision.claim_list and revision.claim_list.entries.exists())


def claim_fingerprint(case: Case) -> str:
    """Return a digest of what these changes act on: a case's wording, its targets and whether it counts."""
    return fingerprint_of([case.text, case.target_ids, case.retired])


def suggest_wording(revision: Revision, at: str) -> str:
    """Return the words at a place as one line, for a claim. Raise ActionError if there is no such place.

    A notebook's cell of code, or a full page of a PDF, says no one thing, so it gives none.
    """
    quotation = _quote_place(revision, at)["text"]  # which cuts long lines short
    workspace = revision.workspace
    locator = parse_locator(workspace.tree, at)
    cell = documents.notebook_cell_at(workspace.tree, locator.path, locator.cell)
    if cell and cell.kind == "code":
        return ""
    text = mask(ExcerptReader(workspace.tree, workspace.evidence).text_at(at)) or quotation
    if suffix(locator.path) in (*MARKDOWN_SUFFIXES, ".ipynb"):
        text = _MARKDOWN_MARKS.sub("", text)
    elif suffix(locator.path) == LATEX_SUFFIX:
        text = words_of_latex(text)
    elif locator.page and len(text) > _MAX_SUGGESTED_LENGTH:
        return ""
    return one_line(text, _MAX_SUGGESTED_LENGTH)


@transaction.atomic
def make_claim(user: User, revision: Revision, at: str, text: str = "") -> Case:
    """Make a claim from a place in the files, and return its case. With no `text`, it has the words there."""
    _lock_latest(user, revision)
    if not takes_made_claims(revision):
        raise ActionError("This paper has official claims. Add the place to one of them as evidence.")
    source = _record_added_target(user, revision, at)
    text = _checked_wording(revision, text.strip() or suggest_wording(revision, source.at))
    key = MADE_KEY_PREFIX + secrets.token_hex(8)  # attempts are compared by key, so no two may share it
    revision.made_claims.create(author=user, key=key, text=text, source=source)
    refresh_derived(changes.CasesCorrected(revision))
    case = revision.cases.get(key=key)
    AuditEntry.write(user, revision.submission.challenge, "claim.made", case, at=source.at, text=text)
    return case


@transaction.atomic
def reword_claim(user: User, case: Case, text: str, *, seen: str, despite_verdicts: bool = False) -> None:
    """Change the wording of a claim that a reviewer made. It keeps its links, and its verdicts go stale."""
    member = _lock_case(user, case, seen)
    revision = case.revision
    if case.made_claim is None or case.retired:
        raise ActionError("Only a claim that a reviewer made, and that still counts, can be reworded here.")
    if text.split() == case.text.split():
        return
    text = _checked_wording(revision, text)
    _protect_others_verdicts(member, case, despite_verdicts=despite_verdicts)
    revision.made_claims.create(author=user, key=case.key, text=text, source=case.made_claim.source)
    if case.link:
        case.link_choices.create(author=user, claim_text=text, target_ids=case.target_ids)
    AuditEntry.write(user, member.challenge, "claim.reworded", case, text=text)
    refresh_derived(changes.CasesCorrected(revision))


@transaction.atomic
def add_target(user: User, case: Case, at: str, *, seen: str) -> None:
    """Make a target of a place in the files, and link it to a case beside those that it has."""
    member = _lock_case(user, case, seen)
    if any(target.at == at.strip() for target in case.targets):
        raise ActionError("That place is linked to this claim already.", "at")
    added = _record_added_target(user, case.revision, at)
    AuditEntry.write(user, member.challenge, "target.added", case, at=added.at)
    refresh_derived(changes.CasesCorrected(case.revision))
    target_ids = [*(target.id for target in case.targets), added.target_id]
    linking.link_targets(user, case, target_ids, seen=case.link_id or 0)


@transaction.atomic
def replace_targets(user: User, case: Case, target_ids: Sequence[str], *, seen: str) -> None:
    """Link a case to these targets and no others, for a caller that holds its `claim_fingerprint`."""
    _lock_case(user, case, seen)
    linking.link_targets(user, case, target_ids, seen=case.link_id or 0)


@transaction.atomic
def set_aside(user: User, case: Case, reason: str, *, seen: str, despite_verdicts: bool = False) -> None:
    """Take a target or a made claim out of the review. Its verdicts are kept, and the report lists it."""
    member = _lock_case(user, case, seen)
    if not case.self_declared:
        raise ActionError("An official claim cannot be set aside. An organizer can edit the paper's claims.")
    if case.retired:
        raise ActionError(f"{case} is out of the review already.")
    if not 0 < len(reason.strip()) <= MAX_REASON_LENGTH:
        raise ActionError(f"Say why it is set aside, in up to {MAX_REASON_LENGTH:,} characters.", "reason")
    if Result.objects.filter(decisions.on_same_claim(case), ended_by=None).exists():
        raise ActionError(f"{case} has a released result, so it cannot be set aside.")
    _protect_others_verdicts(member, case, despite_verdicts=despite_verdicts)
    _record_set_aside(user, case, one_line(reason, MAX_REASON_LENGTH))


@transaction.atomic
def bring_back(user: User, case: Case, *, seen: str) -> None:
    """Return a case that was set aside to the review, with its verdicts."""
    _lock_case(user, case, seen)
    if not case.set_aside_id:
        raise ActionError(f"{case} is not set aside.")
    _record_set_aside(user, case, "")


def others_have_verdicts(user: User, case: Case) -> bool:
    """Say whether anyone else has a verdict on a case's claim that they have not withdrawn."""
    verdicts = decisions.latest_verdict_of_each_person(decisions.verdicts_on_case(case))
    return any(verdict.author_id != user.pk for verdict in verdicts)


def _lock_latest(user: User, revision: Revision) -> Membership:
    """Check permission, lock the submission and read the revision again. Refuse an earlier one."""
    member = access.require_reviewer(user, revision.submission)
    revision.submission.lock()
    revision.refresh_from_db(fields=["is_latest", "workspace", "claim_list", "extra_targets"])
    if not revision.is_latest:
        raise OutdatedError("There is a newer revision. Nothing was saved: make this change there.")
    return member


def _lock_case(user: User, case: Case, seen: str) -> Membership:
    """Do as `_lock_latest`, and read the case again. Refuse it if it is no longer what the person saw."""
    revision = case.revision
    member = _lock_latest(user, revision)
    case.refresh_from_db()
    case.revision = revision
    refuse_if_outdated(
        seen, claim_fingerprint(case), f"{case} changed since you opened it. Nothing was saved."
    )
    return member


def _protect_others_verdicts(member: Membership, case: Case, *, despite_verdicts: bool) -> None:
    """Refuse to make someone else's verdict stop counting, unless an organizer says that they mean to."""
    if not others_have_verdicts(member.user, case):
        return
    if not member.organizes:
        raise ActionError("Someone else has reviewed it, so only an organizer can do this.")
    if not despite_verdicts:
        message = "Someone else has reviewed it. Confirm that their verdict is to stop counting."
        raise ActionError(message, "despite_verdicts")


def _quote_place(revision: Revision, at: str) -> citations.Citation:
    """Quote a place in the revision's own files. An added trace, which can be removed, is not one."""
    if not at:
        raise ActionError("Choose the lines, the cell, the page or the file.", "at")
    tree = revision.workspace.tree
    locator = parse_locator(tree, at)
    if locator.path not in tree:
        raise ActionError(f"“{one_line(locator.path)}” is not among the uploaded files.", "at")
    return citations.quote_citation(revision, at, field="at")


def _record_added_target(user: User, revision: Revision, at: str) -> AddedTarget:
    citation = _quote_place(revision, make_storable(at).strip())
    count = AddedTarget.objects.filter(revision__submission=revision.submission_id).count()
    if count >= MAX_ADDED_TARGETS:
        raise ActionError(
            f"Reviewers can add at most {MAX_ADDED_TARGETS} claims and targets to a submission."
        )
    return revision.added_targets.create(
        author=user,
        target_id=f"{AddedTarget.ID_PREFIX}{count + 1}",
        at=citation["at"],
        quotation=citation["text"],
    )


def _checked_wording(revision: Revision, typed: str) -> str:
    """Return a claim's wording on one line. Refuse one that is empty, too long or another case's."""
    text = " ".join(make_storable(typed).split())
    if not text:
        raise ActionError("Say what is claimed.", "text")
    if len(text) > MAX_CLAIM_LENGTH:
        raise ActionError(f"A claim has at most {MAX_CLAIM_LENGTH:,} characters.", "text")
    if same := revision.cases.active().filter(text=text).first():
        raise ActionError(f"{same} says this already.", "text")
    return text


def _record_set_aside(user: User, case: Case, reason: str) -> None:
    revision = case.revision
    revision.set_asides.create(author=user, key=case.key, reason=reason)
    action = "case.set_aside" if reason else "case.brought_back"
    AuditEntry.write(user, revision.submission.challenge, action, case, reason=reason)
    refresh_derived(changes.CasesCorrected(revision))
