"""Whose work an imported workspace is, about which paper, and which submission it revises."""

from reviews.domain import papers, participants
from reviews.models import Job, Paper, Participant, Submission
from workspaces.discovery import Found
from workspaces.evidence import Evidence
from workspaces.text import one_line


def paper_ids(job: Job, found: Found, evidence: Evidence) -> list[str]:
    if job.payload["paper_id"]:
        return [job.payload["paper_id"]]
    return list(found.paper_ids(evidence) or job.payload.get("tagged", ()))


def known_submission(
    job: Job, found: Found, evidence: Evidence, *, purged: bool = False
) -> Submission | None:
    """Purged submissions take no more revisions, so they are looked for apart."""
    asked, ids = job.payload, paper_ids(job, found, evidence)
    known = job.challenge.submissions.filter(purged_at__isnull=not purged).order_by("pk")
    if asked["by_submitter"]:  # files can claim any Space id, and a tie may have been undone since
        known = theirs = known.filter(participant__user=job.author)
    else:
        theirs = known.filter(participant__key=participant(job, found, evidence).key)
    if asked["revises"]:
        return known.filter(pk=asked["revises"]).first()
    paper = papers.find(job.challenge, ids)
    same_paper = theirs.filter(paper=paper) if paper else known.none()
    if evidence.space_id and not purged:  # a purge gives up the Space id
        same_space = known.filter(space_id=evidence.space_id.casefold()).first()
        if same_space or not (asked["by_submitter"] or asked.get("space")):
            return same_space
        if not asked["by_submitter"]:  # the Hub vouches for its owner, who may have uploaded it themselves
            return same_paper.filter(space_id="", participant__user__isnull=False).first()
    # A folder's name is only a stand-in for a participant: the same bytes under another name are the same.
    anyone = not (asked["participant"] or asked["by_submitter"])
    same_bytes = (known if anyone else theirs).filter(
        revisions__workspace__snapshot__digest=found.tree.digest,
        **({"revisions__job__payload__by_submitter": False} if anyone else {}),
    )
    if anyone:
        same_bytes = same_bytes.filter(participant__in=participants.named(job.challenge))
    if found.filing:  # two teams, or two papers, may well have left the same empty log
        same_bytes = same_bytes & theirs
    if asked["paper_id"] or found.filing:
        same_bytes = same_bytes.filter(paper=None) | same_bytes.filter(paper=paper)
    # A title made up from a file's name says nothing about whether two uploads are one attempt.
    has_title = evidence.targets or evidence.paper_title or asked["participant"]
    same_title = theirs.filter(title=found.title(evidence)) if has_title else known.none()
    return (
        same_bytes.first()
        or same_paper.first()
        or (same_title.filter(paper=None) if ids else same_title).first()
    )


def participant(job: Job, found: Found, evidence: Evidence) -> Participant:
    """Unsaved if new."""
    if job.payload["by_submitter"]:
        new = participants.tied_to(job.author, job.challenge) or Participant(
            key=f"user:{job.author_id}", name=str(job.author), user=job.author
        )
    else:
        owner = found.filing.participant if found.filing else evidence.space_id.partition("/")[0]
        name = job.payload["participant"] or one_line(owner or found.name, 200)
        new = Participant(key=participants.key_of(name), name=name)
    new.challenge = job.challenge
    return job.challenge.participants.filter(key=new.key).first() or new


def paper(job: Job, evidence: Evidence, ids: list[str]) -> Paper:
    if job.payload["by_submitter"]:  # a submitter does not teach the challenge other ids of a paper
        return papers.find(job.challenge, ids) or papers.find_or_create(
            job.challenge, ids[:1], evidence.paper_title, learned=True
        )
    return papers.find_or_create(job.challenge, ids, evidence.paper_title, learned=True)
