"""Cases, people's verdicts on them, and the decisions that the verdicts add up to."""

from collections.abc import Collection
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from reviews.models.base import Record
from reviews.models.challenges import User
from reviews.models.corrections import MadeClaim, SetAside
from reviews.models.opinions import Opinion
from reviews.models.papers import Claim
from reviews.models.states import CaseState
from reviews.models.submissions import Revision
from reviews.scoring import reasons
from workspaces.evidence.model import Target


def is_active(path: str = "") -> Q:
    """Select the cases that are not retired. From another model, `path` leads to the case: "case__"."""
    return Q((f"{path}retired", False))


def is_present(path: str = "") -> Q:
    """Select the active cases of each submission's latest revision. `path` is as for `is_active`."""
    return is_active(path) & Q((f"{path}revision__is_latest", True))


class CaseQuerySet(models.QuerySet["Case"]):
    """Cases, with the filters that the whole project shares."""

    def active(self) -> Self:
        """Keep those that are not retired."""
        return self.filter(is_active())

    def present(self) -> Self:
        """Keep the active cases of each submission's latest revision."""
        return self.filter(is_present())

    def present_in(self, submissions: "models.QuerySet[Any] | Collection[int]") -> Self:
        """Keep the present cases of these submissions."""
        return self.present().filter(revision__submission__in=submissions)

    def official(self) -> Self:
        """Keep those of the organizers' claims, and leave out self-declared targets."""
        return self.filter(claim__isnull=False)

    def in_state(self, state: CaseState) -> Self:
        """Keep those whose decision is in this state."""
        return self.filter(state.selects("decision__state", "decision__released"))


class Case(models.Model):
    """One claim in one revision: the unit of review. Cases are retired, never deleted."""

    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="cases")
    key = models.CharField(
        max_length=1100, help_text="The same in every revision: the claim's or target's id."
    )
    claim = models.ForeignKey(Claim, null=True, on_delete=models.PROTECT, related_name="+")
    position = models.PositiveIntegerField()
    text = models.TextField()
    retired = models.BooleanField(default=False)
    drafted_by = models.CharField(max_length=200, blank=True, help_text="The model that proposed its claim.")
    # The present wording of a claim that a reviewer made, and the word that retired a case that is set aside.
    made_claim = models.ForeignKey(
        MadeClaim, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False
    )
    set_aside = models.ForeignKey(
        SetAside, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False
    )

    # Its signals, which `cases.case_rows` derives from the evidence and from people's link choices.
    suggestions = models.JSONField(default=list)  # targets that seem to address it, each as {"id", "why"}
    link = models.ForeignKey("LinkChoice", null=True, on_delete=models.SET_NULL, related_name="+")
    target_ids = models.JSONField(default=list)  # the link's or, with no link, the suggested ones
    anchor_keys = models.JSONField(default=list)  # of the anchors that bear on it
    recorded = models.TextField(blank=True)  # the status that the agent gave its targets
    rule_result = models.CharField(max_length=10, blank=True)  # of the agent's own rules, checked again
    anchor_outcome = models.CharField(max_length=10, blank=True)  # the worst of its anchors'
    says_falsified = models.BooleanField(default=False, help_text="In the author's own words.")
    has_problem = models.BooleanField(default=False, help_text="A grave finding bears on it.")
    opinion = models.ForeignKey(Opinion, null=True, on_delete=models.SET_NULL, related_name="+")
    judge_verdict = models.CharField(max_length=20, blank=True, help_text="What that opinion counts as.")

    objects = CaseQuerySet.as_manager()

    class Meta:
        ordering = ["retired", "position", "pk"]
        constraints = [models.UniqueConstraint(fields=["revision", "key"], name="one_case_per_claim")]

    def __str__(self) -> str:
        return f"{self.noun.capitalize()} {self.position}"

    def get_absolute_url(self) -> str:
        return reverse("case", args=[self.pk])

    @property
    def noun(self) -> str:
        """What pages call it: a target if the author set it, and otherwise a claim."""
        return "target" if self.self_declared and not self.made_claim_id else "claim"

    @property
    def self_declared(self) -> bool:
        """Whether it is about the author's own target or a claim that a reviewer made: no official claim."""
        return self.claim_id is None

    @property
    def is_suggested(self) -> bool:
        """Whether its signals come from a guess at what addresses the claim, which nobody has confirmed."""
        return bool(self.target_ids) and not self.self_declared and self.link_id is None

    @property
    def targets(self) -> list[Target]:
        """The parts of the workspace that address the claim. This loads the revision's evidence."""
        linkable = self.revision.linkable
        return [linkable[target_id] for target_id in self.target_ids if target_id in linkable]

    @property
    def decision_or_none(self) -> "Decision | None":
        """Its decision. A case that nobody has reviewed has none, and `decision` would raise."""
        return getattr(self, "decision", None)

    @property
    def state(self) -> CaseState:
        """What its verdicts add up to. `blind` says who may be told."""
        decision = self.decision_or_none
        return CaseState(decision.state) if decision else CaseState.UNREVIEWED

    @property
    def is_released(self) -> bool:
        """Whether its decision has been released as a result."""
        decision = self.decision_or_none
        return decision is not None and decision.released

    @property
    def flags(self) -> list[str]:
        """The reasons why it deserves a look, in words.

        Findings and the author's own Falsified are left out, as they are shown beside it already.
        """
        by_name = reasons.reasons_in_rank(reasons.rank_of_case(self))
        return [reason.label for name, reason in by_name.items() if name not in ("finding", "falsified")]


class LinkChoice(Record):
    """A reviewer's word on which targets address a claim. None means that it is not addressed."""

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="link_choices")
    claim_text = models.TextField(help_text="The wording that it was made for.")
    target_ids = models.JSONField()

    def __str__(self) -> str:
        return ", ".join(self.target_ids) or "not addressed"


class Tag(models.TextChoices):
    """A label that a reviewer can put on a verdict."""

    MISQUOTE = "misquote", "Claim misquotes the paper"
    CONTRADICTION = "contradiction", "Paper contradicts itself"
    PARTIAL = "partial", "Only part tested"
    CIRCULAR = "circular", "Circular test"
    NOT_SUPPLIED = "not-supplied", "Evidence not supplied"
    HYPOTHESIS = "hypothesis", "Wrong hypothesis"
    BUG = "bug", "Code bug"
    ENVIRONMENT = "environment", "Environment"

    @property
    def explains_failure(self) -> bool:
        """Whether it names a cause of failure, which a verified claim cannot have."""
        return self in (Tag.HYPOTHESIS, Tag.BUG, Tag.ENVIRONMENT)


class Verdict(Record):
    """One reviewer's judgement. One with no value withdraws their earlier one."""

    class Value(models.TextChoices):
        VERIFIED = "verified"
        FALSIFIED = "falsified"
        TOY = "toy"
        INCONCLUSIVE = "inconclusive"

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="verdicts")
    value = models.CharField(max_length=20, choices=Value, blank=True)
    reasons = models.TextField(blank=True)
    reduced = models.TextField(blank=True, help_text="For Toy: what was scaled down.")
    private_note = models.TextField(
        blank=True, default="", help_text="Of a ruling. Only reviewers and organizers ever read it."
    )
    tags = models.JSONField(default=list)
    citations = models.JSONField(default=list, help_text="Each has its locator (at) and a quotation (text).")
    # A `cases.verdict_basis.VerdictBasis`. It is empty in a withdrawal.
    basis = models.JSONField(help_text="The claim, files and anchors that it was given on.")
    # A Falsified that was given while the policy asked for a second person to agree.
    needs_confirmation = models.BooleanField(default=False)
    is_ruling = models.BooleanField(
        default=False, help_text="An organizer's, which settles earlier verdicts."
    )

    class Meta(Record.Meta):
        # The dashboard reads only these of every verdict, and the rows are wide.
        indexes = [models.Index(name="verdict_by_author", fields=["author", "case", "created_at"])]

    def __str__(self) -> str:
        return self.get_value_display() or "Withdrawn"

    @property
    def tag_labels(self) -> list[str]:
        return [Tag(tag).label for tag in self.tags]

    @property
    def targets_before_relinking(self) -> list[str] | None:
        """The ids of the targets that it was given on, if it also counts with links that were made later."""
        return list(self.basis["targets"]) if self.basis.get("later_links") else None


class Decision(models.Model):
    """What a case's verdicts add up to. Derived; a case that nobody reviewed has none."""

    case = models.OneToOneField(Case, on_delete=models.CASCADE, related_name="decision")
    state = models.CharField(
        max_length=10, choices=[(state.value, state.label) for state in CaseState.of_decisions()]
    )
    value = models.CharField(max_length=20, choices=Verdict.Value, blank=True)
    # In the order of their verdicts: the first reached this value, and the others confirmed it.
    decided_by = models.JSONField(
        default=list, help_text="Ids of the people who hold this value, first first."
    )
    reviewed_by = models.JSONField(default=list, help_text="Ids of all whose verdict still stands.")
    changes = models.JSONField(default=list, help_text="If stale: what is no longer as it was.")
    # Whether a result that no release has ended says the same about the same wording of the claim.
    released = models.BooleanField(default=False, help_text="The standing result has this value.")

    def __str__(self) -> str:
        if self.state == CaseState.AWAITING:
            return f"{self.get_value_display()}, awaiting confirmation"
        return self.get_value_display() if self.state == CaseState.DECIDED else self.get_state_display()

    @property
    def final(self) -> str | None:
        """The decided value, or None while the case is not decided."""
        return self.value if self.state == CaseState.DECIDED else None


class Reading(models.Model):
    """That a person has judged a case, in this revision or an earlier one. Derived from the verdicts."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="readings")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="readings")
    # Their first verdict, by which agreement between reviewers is measured.
    first_value = models.CharField(
        max_length=20, blank=True, help_text="Given before they saw the others. Empty for a ruling."
    )
    # Whether their verdict counts toward the decision. If not, the case may be offered to them again.
    stands = models.BooleanField(help_text="Their last verdict is neither withdrawn nor stale.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "user"], name="one_reading_per_person")]

    def __str__(self) -> str:
        return f"{self.user} on {self.case}"
