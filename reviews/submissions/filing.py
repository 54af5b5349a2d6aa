"""Whose work an imported workspace is, about which paper, and which submission it revises."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviews.compiled_queries import compiled_query
from reviews.models import Job, Paper, Participant, Submission
from reviews.papers import papers
from reviews.people import participants
from reviews.submissions.import_records import MAX_PARTICIPANT_NAME_LENGTH, ImportPayload
from reviews.submissions.origins import WorkPlace, origin_of
from workspaces.evidence.model import Evidence
from workspaces.readers.discovery import FoundWorkspace
from workspaces.text.strings import one_line


def paper_ids_of_import(payload: ImportPayload, workspace: FoundWorkspace, evidence: Evidence) -> list[str]:
    """Return the paper id that was typed, else those that the files name, else those in the Space's tags."""
    if payload.paper_id:
        return [payload.paper_id]
    return list(workspace.paper_ids(evidence) or payload.tagged)


def participant_name(payload: ImportPayload, workspace: FoundWorkspace, evidence: Evidence) -> str:
    """Return the name that an organizer typed, else that of the files' owner or of their folder."""
    if payload.git:
        owner = payload.git.owner
    elif workspace.filing:
        owner = workspace.filing.participant
    else:
        owner, _, _ = evidence.space_id.partition("/")
    return payload.participant or one_line(owner or workspace.name, MAX_PARTICIPANT_NAME_LENGTH)


@compiled_query
def _participants_with_key(challenge_id: int, key: str) -> QuerySet[Participant]:
    return Participant.objects.filter(challenge=challenge_id, key=key)


@dataclass
class WorkspaceFiler:
    """Finds where one workspace belongs in its challenge.

    It remembers what it looked up, so use it only while the challenge's lock is held.
    """

    job: Job
    payload: ImportPayload
    place: WorkPlace
    evidence: Evidence

    @property
    def workspace(self) -> FoundWorkspace:
        return self.place.work.workspace

    @cached_property
    def participant(self) -> Participant:
        """Whose work it is. A new participant is unsaved."""
        challenge = self.job.challenge
        participant = (
            self._uploading_participant() if self.payload.by_submitter else self._named_participant()
        )
        participant = next(iter(_participants_with_key(challenge.pk, participant.key)), participant)
        participant.challenge = challenge
        return participant

    def _uploading_participant(self) -> Participant:
        """Return the participant that a submitter is tied to, or else one that stands for their account."""
        author = self.job.author
        tied = participants.participant_tied_to(author, self.job.challenge)
        return tied or Participant(key=Participant.key_of_account(author), name=str(author), user=author)

    def _named_participant(self) -> Participant:
        name = participant_name(self.payload, self.workspace, self.evidence)
        return Participant(key=participants.participant_key(name), name=name)

    @cached_property
    def paper_ids(self) -> list[str]:
        return paper_ids_of_import(self.payload, self.workspace, self.evidence)

    @cached_property
    def named_papers(self) -> list[Paper]:
        """The challenge's papers that have one of these ids."""
        return papers.find_papers(self.job.challenge, self.paper_ids)

    @property
    def _known_paper(self) -> Paper | None:
        return self.named_papers[0] if self.named_papers else None

    def find_or_create_paper(self) -> Paper:
        """Return the workspace's paper. An organizer's import may add ids or a title to a known one."""
        known = self._known_paper
        title = self.evidence.paper_title
        may_teach = not (self.payload.by_submitter or self.job.by_agent)
        if known:
            has_news = len(self.paper_ids) > 1 or (title and not known.title)
            if not (may_teach and has_news):
                return known
        del self.named_papers  # they are about to change
        ids = self.paper_ids if may_teach else self.paper_ids[:1]
        return papers.find_or_create_paper(self.job.challenge, ids, title, learned=True)

    def corrected_paper(self, submission: Submission) -> Paper | None:
        """Return the listed paper whose id was typed, if the submission is under one that nobody listed."""
        paper = submission.paper
        if paper and self._typed_listed_paper and not papers.is_listed(paper):
            return self._typed_listed_paper
        return None

    @cached_property
    def _typed_listed_paper(self) -> Paper | None:
        paper = self._known_paper if self.payload.paper_id else None
        return paper if paper and papers.is_listed(paper) else None

    def find_submission(self, *, purged: bool = False) -> Submission | None:
        """Return the submission that the workspace revises or repeats, or None if it is a new one.

        That is the one which the upload names; else the one from the same place, with the same Space or the
        same files, or with the same participant and paper or title. Purged submissions take no more
        revisions, so they are sought apart.
        """
        payload = self.payload
        candidates, of_participant = self._candidate_submissions(purged)
        if payload.revises:
            return candidates.filter(pk=payload.revises).first()
        if payload.git and (fetched_before := self._fetched_before(candidates, of_participant)):
            return fetched_before

        paper = self._known_paper
        same_paper = of_participant.filter(paper=paper) if paper else candidates.none()
        if self.evidence.space_id and not purged:  # a purge gives up the Space id
            if same_space := self._with_same_space(candidates):
                return self._in_place_of(same_space) if payload.by_submitter else same_space
            if not (payload.by_submitter or payload.git):
                return self._uploaded_by_spaces_owner(same_paper)
        if uploaded_before := self._uploaded_from_same_folder(of_participant):
            return uploaded_before
        if with_same_files := self._with_same_files(candidates, of_participant).first():
            return with_same_files
        # A submitter who moves to another repository goes on with the same attempt.
        if on_same_paper := self._first_that_may_be_it(same_paper, in_any_repository=payload.by_submitter):
            return on_same_paper if purged else self._in_place_of(on_same_paper)
        return self._first_that_may_be_it(self._with_same_title(of_participant))

    def _first_that_may_be_it(
        self, submissions: QuerySet[Submission], *, in_any_repository: bool = False
    ) -> Submission | None:
        """Return the first of these that is not known to be of another work."""
        place = self.place
        if not place.is_known:
            return submissions.first()
        for pk, repository, folder in submissions.values_list("pk", "repository", "folder"):
            is_elsewhere = place.is_of_another_repository(repository) and not in_any_repository
            if not (is_elsewhere or place.is_of_another_work(repository, folder)):
                return submissions.get(pk=pk)
        return None

    def _fetched_before(
        self, candidates: QuerySet[Submission], of_participant: QuerySet[Submission]
    ) -> Submission | None:
        """Return the submission from the same folder of the same repository.

        Anyone can fetch a public repository, so it must be the participant's, or one that an organizer filed
        under a name and now fetches without giving another.
        """
        if own := self.place.in_repository(of_participant):
            return own
        if self.payload.participant or self.payload.by_submitter:
            return None
        return self.place.in_repository(self._filed_by_organizers(candidates).distinct())

    def _with_same_space(self, candidates: QuerySet[Submission]) -> Submission | None:
        # Leaving out the empty id lets the database use its index of the others.
        same_space = candidates.exclude(space_id="").filter(space_id=self.evidence.space_id.casefold())
        return self._first_that_may_be_it(same_space) if self.payload.git else same_space.first()

    def _uploaded_from_same_folder(self, of_participant: QuerySet[Submission]) -> Submission | None:
        """Return the participant's submission from the same folder of what seems an earlier copy of this."""
        if self.place.found.is_alone:
            return None
        uploaded = of_participant.exclude(folder="")
        if self.payload.git:
            uploaded = uploaded.filter(repository="")
        if self.paper_ids:
            uploaded = uploaded.filter(Q(paper=None) | Q(paper=self._known_paper))
        return next(filter(self._seems_earlier_copy, self.place.in_same_folder(uploaded)), None)

    def _seems_earlier_copy(self, submission: Submission) -> bool:
        """Say whether a submission shares its upload's name, its title or a file with the workspace.

        A folder alone does not tell: two projects may each have a "part-1".
        """
        has_same_name = origin_of(submission).upload == self.job.title
        if has_same_name or submission.title == self.workspace.title(self.evidence):
            return True
        files = self.workspace.tree.files
        return any(
            blob.size and files.get(path) == blob
            for path, blob in submission.latest.workspace.tree.files.items()
        )

    def _filed_by_organizers(
        self, submissions: QuerySet[Submission], **of_revision: str
    ) -> QuerySet[Submission]:
        """Keep the submissions of named participants that have such a revision from an organizer's import."""
        named = participants.named_participants(self.job.challenge).filter(pk=OuterRef("participant"))
        return submissions.filter(Exists(named), revisions__job__payload__by_submitter=False, **of_revision)

    def _in_place_of(self, submission: Submission) -> Submission:
        """Return the submission to which this one gives way since a tie, or else itself."""
        if not submission.gives_way:
            return submission
        rivals = submission.participant.submissions.filter(paper=submission.paper_id, withdrawn_at=None)
        return rivals.filter(gives_way=False).order_by("pk").first() or submission

    def _candidate_submissions(self, purged: bool) -> tuple[QuerySet[Submission], QuerySet[Submission]]:
        """Return the submissions that this upload may revise, and those of them by its participant."""
        on_site = Submission.objects.filter(purged_at__isnull=not purged).order_by("pk")
        in_challenge = on_site.filter(challenge=self.job.challenge)
        if self.payload.by_submitter:  # files can claim any Space id, and a tie may have been undone since
            own = in_challenge.filter(participant__user=self.job.author)
            return own, own
        if self.participant.pk is None:
            return in_challenge, in_challenge.none()
        return in_challenge, on_site.filter(participant=self.participant)

    def _uploaded_by_spaces_owner(self, same_paper: QuerySet[Submission]) -> Submission | None:
        """Return what the owner of a new Space has uploaded on the same paper, if the Space was fetched.

        The Hub then vouches for its owner. Files that only claim to be a Space are a new submission.
        """
        if not self.payload.space:
            return None
        return same_paper.filter(space_id="", participant__user__isnull=False).first()

    def _with_same_files(
        self, candidates: QuerySet[Submission], of_participant: QuerySet[Submission]
    ) -> QuerySet[Submission]:
        """Keep the submissions that have a revision with these very files."""
        payload = self.payload
        digest = self.workspace.tree.digest
        if payload.participant or payload.by_submitter:
            same_files = of_participant.filter(revisions__workspace__snapshot__digest=digest)
        else:
            # A folder's name only stands in for a participant, so the same files under another name are the
            # same submission. That does not extend to what a submitter uploaded, or to an account's own.
            same_files = self._filed_by_organizers(candidates, revisions__workspace__snapshot__digest=digest)
            if payload.git:  # a fork is its own owner's
                same_files = same_files.filter(Q(repository="") | Q(participant__key=self.participant.key))
        if self.workspace.filing:  # two teams, or two papers, may well have left the same empty log
            same_files = same_files & of_participant
        if payload.paper_id or self.workspace.filing:
            may_be_this_paper = Q(paper=None) | Q(paper=self._known_paper)
            if self._typed_listed_paper:  # the earlier id was mistyped
                may_be_this_paper |= ~Q(paper__in=papers.listed_papers(self.job.challenge))
            same_files = same_files.filter(may_be_this_paper)
        return same_files

    def _with_same_title(self, of_participant: QuerySet[Submission]) -> QuerySet[Submission]:
        """Keep the submissions with this title. If the workspace names a paper, they must have none yet."""
        # A title made up from a file's name says nothing about whether two uploads are one attempt.
        has_real_title = self.evidence.targets or self.evidence.paper_title or self.payload.participant
        if not has_real_title:
            return of_participant.none()
        same_title = of_participant.filter(title=self.workspace.title(self.evidence))
        return same_title.filter(paper=None) if self.paper_ids else same_title
