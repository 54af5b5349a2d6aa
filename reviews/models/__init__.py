from reviews.models.attachments import Attachment
from reviews.models.audit import AuditEntry
from reviews.models.cases import Case, Decision, LinkChoice, Tag, Verdict
from reviews.models.challenges import Challenge, Invitation, Membership, Role, User
from reviews.models.findings import Band, Dismissal, Finding
from reviews.models.jobs import Job
from reviews.models.observations import Binding, Observation
from reviews.models.papers import Anchor, Claim, ClaimEntry, ClaimList, Paper, PaperAlias
from reviews.models.reports import Report
from reviews.models.rubrics import Grade, MachineGrading, RubricVersion
from reviews.models.submissions import Participant, Revision, Submission

__all__ = [
    "Anchor",
    "Attachment",
    "AuditEntry",
    "Band",
    "Binding",
    "Case",
    "Challenge",
    "Claim",
    "ClaimEntry",
    "ClaimList",
    "Decision",
    "Dismissal",
    "Finding",
    "Invitation",
    "Job",
    "LinkChoice",
    "Membership",
    "Observation",
    "Paper",
    "PaperAlias",
    "Participant",
    "Report",
    "Revision",
    "Role",
    "Submission",
    "Tag",
    "User",
    "Verdict",
]  # fmt: skip
__all__ += ["Grade", "MachineGrading", "RubricVersion"]
