"""The tables of `reviews`, one module for each subject. Import models from here.

To get to know them, read `challenges`, `papers`, `submissions` and `cases`, in that order.
"""

from reviews.models.assignments import Assignment, Batch, Conflict, Pick, Plan
from reviews.models.attachments import Attachment
from reviews.models.audit import AuditEntry
from reviews.models.cache import CacheEntry
from reviews.models.cases import Case, Decision, LinkChoice, Reading, Tag, Verdict
from reviews.models.challenges import Challenge, Invitation, Membership, Role, User
from reviews.models.corrections import AddedTarget, MadeClaim, SetAside, WriteUpChoice
from reviews.models.drafts import Draft
from reviews.models.exchanges import Exchange
from reviews.models.findings import Band, Dismissal, Finding
from reviews.models.jobs import Job
from reviews.models.leads import Lead, LeadAnswer, LeadFiling
from reviews.models.listings import ListedCase, ListedParticipant, ListedSubmission
from reviews.models.messages import Message
from reviews.models.observations import Binding, Observation
from reviews.models.opinions import Assessment, ItemOpinion, Opinion
from reviews.models.papers import Anchor, Claim, ClaimEntry, ClaimList, Paper, PaperAlias
from reviews.models.releases import HiddenText, Release, ReleasedSheet, Result
from reviews.models.reports import Report, Summary
from reviews.models.reruns import Rerun, Runner
from reviews.models.rubrics import Grade, MachineGrading, RubricVersion
from reviews.models.saved_views import SavedView
from reviews.models.states import CaseState
from reviews.models.submissions import Participant, Revision, Submission, SubmissionTag
from reviews.models.tokens import Allowance, FormReceipt, RetryKey, Token

__all__ = [
    "AddedTarget",
    "Allowance",
    "Anchor",
    "Assessment",
    "Assignment",
    "Attachment",
    "AuditEntry",
    "Band",
    "Batch",
    "Binding",
    "CacheEntry",
    "Case",
    "CaseState",
    "Challenge",
    "Claim",
    "ClaimEntry",
    "ClaimList",
    "Conflict",
    "Decision",
    "Dismissal",
    "Draft",
    "Exchange",
    "Finding",
    "FormReceipt",
    "Grade",
    "HiddenText",
    "Invitation",
    "ItemOpinion",
    "Job",
    "Lead",
    "LeadAnswer",
    "LeadFiling",
    "LinkChoice",
    "ListedCase",
    "ListedParticipant",
    "ListedSubmission",
    "MachineGrading",
    "MadeClaim",
    "Membership",
    "Message",
    "Observation",
    "Opinion",
    "Paper",
    "PaperAlias",
    "Participant",
    "Pick",
    "Plan",
    "Reading",
    "Release",
    "ReleasedSheet",
    "Report",
    "Rerun",
    "Result",
    "RetryKey",
    "Revision",
    "Role",
    "RubricVersion",
    "Runner",
    "SavedView",
    "SetAside",
    "Submission",
    "SubmissionTag",
    "Summary",
    "Tag",
    "Token",
    "User",
    "Verdict",
    "WriteUpChoice",
]
