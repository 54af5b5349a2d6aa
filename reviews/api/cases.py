"""Cases: one claim in one revision, with its separate signals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from reviews import access, models
from reviews.api import guards
from reviews.api.base import Endpoint
from reviews.api.chains import Chain
from reviews.api.fields import (
    ANCHOR_OUTCOMES,
    CHECK_OUTCOMES,
    ChoiceOrNullField,
    IdField,
    InputSerializer,
    MaskedField,
    OutputSerializer,
    PageUrlField,
    TextListField,
    TextOrNullField,
)
from reviews.api.operations import operation
from reviews.api.paging import CursorPage, Pageable, take_page
from reviews.api.submissions import Observation
from reviews.assistant import filed_opinions
from reviews.cases import chains, correcting, observations, unreleased
from reviews.cases.unreleased import ReleasedView
from reviews.models import CaseState, Membership, User, Verdict
from reviews.models.cases import CaseQuerySet
from reviews.reruns import visibility
from reviews.reviewing import verdicts
from reviews.reviewing.need import Need, need_for
from reviews.scoring.reasons import REASONS, reasons_in_rank
from reviews.triage import triage

_STATES = (
    CaseState.UNREVIEWED,
    *CaseState.of_decisions(),
    CaseState.HIDDEN,
    CaseState.WITHHELD,
    CaseState.PAST,
)
_STATE_VALUES = [state.value for state in _STATES]
_SIGNAL_FILTERS = ("rule_result", "anchor_outcome")  # the fields that reviewers' links and values change


@dataclass(frozen=True)
class CaseView:
    """A case, with what one member may know of its review."""

    case: models.Case
    state: str
    decision: str = ""
    judge_verdict: str = ""
    reasons: Sequence[str] = ()
    rerun: str = ""  # the outcome of its last finished one
    has_filed_opinion: bool = False
    released_view: ReleasedView | None = None  # what `case` is taken from, if they may not review it


class Case(OutputSerializer):
    id = serializers.IntegerField(source="case.pk")
    submission = serializers.IntegerField(source="case.revision.submission_id")
    title = MaskedField(source="case.revision.submission.title", help_text="Its submission's.")
    revision = serializers.IntegerField(source="case.revision_id")
    claim = serializers.IntegerField(
        source="case.claim_id", allow_null=True, help_text="Null if self-declared."
    )
    position = serializers.IntegerField(source="case.position", help_text="From 1.")
    text = MaskedField(source="case.text")
    drafted_by = TextOrNullField(source="case.drafted_by", help_text="The model that drafted its claim.")
    is_made = serializers.SerializerMethodField(help_text="Whether a reviewer made its claim.")
    targets = TextListField(source="case.target_ids", help_text="The ids of those linked to it.")
    suggested_targets = serializers.SerializerMethodField(help_text="Reproof's guess, best first.")
    recorded = TextOrNullField(source="case.recorded", help_text="What the agent says.")
    own_rule = ChoiceOrNullField(
        CHECK_OUTCOMES, source="case.rule_result", help_text="The agent's rule, checked again."
    )
    anchor = ChoiceOrNullField(
        ANCHOR_OUTCOMES, source="case.anchor_outcome", help_text="The worst result among its anchors."
    )
    rerun = ChoiceOrNullField(
        models.Rerun.Outcome.values, help_text="Of its last finished rerun. Null unless you may review it."
    )
    state = serializers.ChoiceField(
        _STATE_VALUES,
        help_text="`hidden`: others have reviewed it and you have not. `withheld`: you may not review it. "
        "`past`: it is retired, set aside, or of an earlier revision.",
    )
    decision = ChoiceOrNullField(Verdict.Value.values, help_text="People's, once it is `decided`.")
    judge_verdict = ChoiceOrNullField(Verdict.Value.values, help_text="A model's opinion.")
    has_filed_opinion = serializers.BooleanField(help_text="Whether you or your agent filed one on it.")
    reasons = serializers.ListField(
        child=serializers.ChoiceField(list(REASONS)), help_text="Why it deserves a look."
    )
    url = PageUrlField(source="case")

    def get_is_made(self, view: CaseView) -> bool:
        return view.case.made_claim_id is not None

    def get_suggested_targets(self, view: CaseView) -> list[str]:
        return [suggestion["id"] for suggestion in view.case.suggestions]


class SetAside(OutputSerializer):
    author = serializers.CharField()
    reason = serializers.CharField()
    created_at = serializers.DateTimeField()


class CaseInFull(Case):
    observations = serializers.SerializerMethodField()
    seen = serializers.SerializerMethodField(
        help_text="Send this with a verdict. Null unless you may give one."
    )
    need = serializers.SerializerMethodField(
        help_text="Whether it needs your verdict. `held`: others have taken it. `hidden`: others have "
        "reviewed it, and blind review does not say whether that was enough. Null unless you may give one."
    )

    seen_claim = serializers.SerializerMethodField(help_text="Send this with a correction of the case.")
    set_aside = serializers.SerializerMethodField(help_text="Null unless it is, and you may review it.")
    chain = serializers.SerializerMethodField(
        help_text="What the submission offers for its linked targets. Null until the checks have run."
    )

    @extend_schema_field(Chain(allow_null=True))
    def get_chain(self, view: CaseView) -> Any:
        chain = chains.chain_of_case(view.case)
        return Chain(chain).data if chain else None

    def get_seen_claim(self, view: CaseView) -> str:
        return correcting.claim_fingerprint(view.case)

    @extend_schema_field(SetAside(allow_null=True))
    def get_set_aside(self, view: CaseView) -> Any:
        if view.released_view or view.case.set_aside is None:
            return None
        return SetAside(view.case.set_aside).data

    @extend_schema_field(Observation(many=True))
    def get_observations(self, view: CaseView) -> Any:
        if view.released_view:
            return Observation(view.released_view.observations_for_case(view.case), many=True).data
        return Observation(observations.observations_for_case(view.case), many=True).data

    def get_seen(self, view: CaseView) -> str | None:
        user = self.context["request"].user
        if not access.user_may_review(user, view.case.revision.submission):
            return None
        return format_seen(user, view.case)

    @extend_schema_field(ChoiceOrNullField(Need.values))
    def get_need(self, view: CaseView) -> str | None:
        submission = view.case.revision.submission
        member = access.require_member(self.context["request"].user, submission.challenge)
        if not access.member_may_review(member, submission):
            return None
        return need_for(member, view.case).value


class CaseFilters(InputSerializer):
    # A `source` is the field to filter on: the case's own or, if it starts with "seen_", triage's.
    submission = IdField(required=False, source="revision__submission")
    paper = IdField(required=False, source="revision__submission__paper")
    own_rule = serializers.ChoiceField(CHECK_OUTCOMES, required=False, source="rule_result")
    anchor = serializers.ChoiceField(ANCHOR_OUTCOMES, required=False, source="anchor_outcome")
    state = serializers.ChoiceField(_STATE_VALUES, required=False, source="seen_state")
    decision = serializers.ChoiceField(Verdict.Value.values, required=False, source="seen_value")
    judge_verdict = serializers.ChoiceField(Verdict.Value.values, required=False, source="seen_judge")
    reason = serializers.ChoiceField(list(REASONS), required=False)
    rerun = serializers.ChoiceField(models.Rerun.Outcome.values, required=False)
    search = serializers.CharField(required=False, max_length=200, help_text="In official claims' texts.")


def _views_for_member(member: Membership, cases: Sequence[models.Case]) -> list[CaseView]:
    """Pair each case with its review as triage shows it to this member, which is after blind review."""
    listed = triage.triaged_cases(member).filter(pk__in=[case.pk for case in cases])
    rows_by_id = {row.pk: row for row in listed.only("pk")}
    reruns = visibility.last_outcomes(member, cases)
    with_opinion = filed_opinions.cases_with_opinion_by(member.user_id, cases)
    views = []
    for case in cases:
        if row := rows_by_id.get(case.pk):
            reasons = list(reasons_in_rank(row.rank))
            view = CaseView(case, row.seen_state, row.seen_value, row.seen_judge, reasons, reruns[case.pk])
            views.append(replace(view, has_filed_opinion=case in with_opinion))
        elif case.revision.is_latest and not case.retired:
            views.append(CaseView(case, CaseState.WITHHELD.value))
        else:
            views.append(CaseView(case, CaseState.PAST.value, rerun=reruns[case.pk]))
    return views


def get_visible_case(user: User, id: int) -> models.Case:
    """Return a case that a person may see, or raise `Http404`."""
    return get_object_or_404(access.cases_for(user).select_related("revision__submission__challenge"), pk=id)


def get_case_view(user: User, id: int) -> CaseView:
    """Return a case as it now stands, with what a person may know of its review."""
    case = get_visible_case(user, id)
    member = access.require_member(user, case.revision.submission.challenge)
    (view,) = _views_for_member(member, [case])
    if access.member_may_review(member, case.revision.submission):
        return view
    released_view = ReleasedView(case.revision)
    return replace(view, case=released_view.case(case.pk), released_view=released_view)


def format_seen(user: User, case: models.Case) -> str:
    """Return a case's `seen`: the sealed id of a person's last verdict, a dot, and the case's fingerprint."""
    now = verdicts.seen_now(user, case)
    return f"{guards.seal_record_id(now.verdict)}.{now.fingerprint}"


def parse_seen(user: User, case: models.Case, sent: str) -> verdicts.SeenOnPage:
    """Read back what `format_seen` wrote."""
    sealed_id, _, fingerprint = sent.partition(".")
    current_id = verdicts.seen_now(user, case).verdict
    return verdicts.SeenOnPage(guards.record_id_seen(sealed_id, current_id), fingerprint)


def _filter_cases(cases: CaseQuerySet, member: Membership, query: dict[str, Any]) -> CaseQuerySet:
    """Apply `CaseFilters`. Those on a case's review match only what this member is shown of it."""
    filters = dict(query)
    if "search" in filters:
        # Only official claims: an agent's wording may hold a secret, which searches would spell out.
        cases = cases.official().filter(text__icontains=filters.pop("search"))
    if filters.get("seen_state") == CaseState.WITHHELD:  # triage has no row for such a case
        del filters["seen_state"]
        cases = cases.exclude(pk__in=access.reviewable_cases(member))
    on_review = Q()
    for name in ("seen_state", "seen_value", "seen_judge"):
        if name in filters:
            on_review &= Q((name, filters.pop(name)))
    if "reason" in filters:
        on_review &= triage.has_reason(filters.pop("reason"))
    if "rerun" in filters:
        on_review &= visibility.last_rerun_had(filters.pop("rerun"))
    if on_review:
        cases = cases.filter(pk__in=triage.triaged_cases(member).filter(on_review).values("pk"))
    on_signals = {name: filters.pop(name) for name in _SIGNAL_FILTERS if name in filters}
    if on_signals:
        cases = cases.filter(_signals_match(on_signals, _cases_as_released(member, cases)))
    return cases.filter(**filters)


def _signals_match(wanted: dict[str, str], as_released: dict[int, models.Case]) -> Q:
    """Select the cases with these signals. Those in `as_released` go by what is shown, not what is stored."""
    matching_ids = [
        pk for pk, case in as_released.items() if all(getattr(case, name) == wanted[name] for name in wanted)
    ]
    return (Q(**wanted) & ~Q(pk__in=list(as_released))) | Q(pk__in=matching_ids)


def _cases_as_released(member: Membership, cases: CaseQuerySet) -> dict[int, models.Case]:
    """Return by id what to show in place of the present cases that others, but not this member, work on."""
    submissions = models.Submission.objects.filter(pk__in=cases.values("revision__submission"))
    withheld = submissions.exclude(pk__in=access.reviewable_by_member(member))
    return {
        case.pk: case for view in unreleased.views_where_reviewers_worked(withheld) for case in view.cases
    }


class CasesEndpoint(Endpoint):
    @operation("list_cases", Case, query=CaseFilters, many=True)
    def get(self, slug: str, query: dict[str, Any]) -> Pageable:
        """The present cases of each submission's latest revision.

        Filters match what you are shown: a `hidden` or `withheld` case has no decision and no opinion.
        """
        member = self.get_member(slug)
        submissions = access.submissions_for(self.user).filter(challenge=member.challenge)
        matching = _filter_cases(models.Case.objects.present_in(submissions), member, query)

        def read_page(after: int, limit: int) -> CursorPage:
            page = take_page(matching.select_related("revision__submission"), after, limit)
            views = _views_for_member(member, page.rows)
            if withheld_ids := [view.case.pk for view in views if view.state == CaseState.WITHHELD]:
                as_released = _cases_as_released(member, models.Case.objects.filter(pk__in=withheld_ids))
                views = [replace(view, case=as_released.get(view.case.pk, view.case)) for view in views]
            return CursorPage(views, page.next_position)

        return read_page


class CaseEndpoint(Endpoint):
    @operation("get_case", CaseInFull)
    def get(self, id: int) -> CaseView:
        """One case, with its observations, its chain of evidence and what a verdict needs."""
        return get_case_view(self.user, id)
