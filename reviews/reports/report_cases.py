"""What a report says of each case: its evidence, its verdicts, its release and a model's opinion."""

from django.db.models import QuerySet
from msgspec import UNSET, convert
from msgspec.structs import asdict, replace

from reviews.cases import chains, decisions, extra_targets
from reviews.leads import shown
from reviews.models import Case, CaseState, Message, Observation, Result, Revision, Verdict
from reviews.reports import report_evidence
from reviews.reports.review_json.chain import ChainData
from reviews.reports.review_json.common import CitationData
from reviews.reports.review_json.encoding import format_moment
from reviews.reports.review_json.report import (
    ActiveCaseData,
    AnswerData,
    CaseData,
    LeadData,
    MakingData,
    OpinionData,
    ResultData,
    RetiredCaseData,
    SetAsideData,
    VerdictData,
)
from workspaces.chains.model import Chain
from workspaces.text.masking import mask


def results_in_force(revision: Revision) -> QuerySet[Result]:
    """Return the results on this revision and the earlier ones that no release has ended."""
    return Result.objects.filter(decisions.on_cases_up_to(revision), ended_by=None)


def answers_to_notices(revision: Revision) -> QuerySet[Message]:
    """Return what the submitter answered to a Falsified, on this revision and the earlier ones."""
    return Message.objects.filter(decisions.on_cases_up_to(revision), answers__kind=Message.Kind.NOTICE)


def describe_cases(
    revision: Revision, observed: list[Observation]
) -> tuple[list[ActiveCaseData], list[RetiredCaseData]]:
    """Return a revision's active cases, and those of its retired cases that were reviewed or set aside."""
    cases = list(
        revision.cases.select_related("decision", "link__author", "opinion__assessment", "set_aside__author")
    )
    verdicts_by_key = decisions.verdict_history(revision, (case.key for case in cases))
    results = results_in_force(revision).select_related("case", "release")
    results_by_key = {result.case.key: result for result in results}
    all_answers = list(answers_to_notices(revision).select_related("case"))
    leads_by_case = shown.confirmed_leads(revision)
    active = []
    retired = []
    for case in cases:
        verdicts = verdicts_by_key[case.key]
        if not case.retired:
            answers = [answer for answer in all_answers if answer.case.key == case.key]
            chain = chains.chain_of_case(case) if case.target_ids else None
            result = results_by_key.get(case.key)
            described = _describe_active_case(case, verdicts, observed, result, answers, chain)
            leads = [_describe_lead(lead) for lead in leads_by_case[case.pk]]
            active.append(replace(described, leads=leads or UNSET))
        elif verdicts or case.set_aside:
            retired.append(_describe_retired_case(case, verdicts, observed))
    return active, retired


def _describe_active_case(
    case: Case,
    all_verdicts: list[Verdict],
    observed: list[Observation],
    result: Result | None,
    answers: list[Message],
    chain: Chain | None,
) -> ActiveCaseData:
    return ActiveCaseData(
        **asdict(_describe_case(case, all_verdicts, observed, chain)),
        released=case.is_released,
        release=_describe_result(result) if result else None,
        answers=[AnswerData(text=answer.text, at=format_moment(answer.created_at)) for answer in answers],
        model_opinion=_describe_opinion(case),
        made=_describe_making(case) or UNSET,
        chain=convert(chain, ChainData, from_attributes=True) if chain else UNSET,
    )


def _describe_retired_case(
    case: Case, all_verdicts: list[Verdict], observed: list[Observation]
) -> RetiredCaseData:
    """Describe a case that no longer counts.

    Of one that is set aside, it says who had judged it but not how. Those verdicts were never released, and
    the case may come back to a reviewer who has yet to judge it.
    """
    described = RetiredCaseData(
        **asdict(_describe_case(case, all_verdicts, observed)), made=_describe_making(case) or UNSET
    )
    if case.set_aside is None:
        return described
    set_aside = SetAsideData(
        by=str(case.set_aside.author),
        at=format_moment(case.set_aside.created_at),
        reason=case.set_aside.reason,
        judged_by=[verdict.by for verdict in described.verdicts],
    )
    return replace(
        described,
        set_aside=set_aside,
        state="set_aside",
        decision=None,
        proposed=None,
        decided_by=[],
        unconfirmed=False,
        verdicts=[],
    )


def _describe_making(case: Case) -> MakingData | None:
    wordings = extra_targets.wordings_of_made_claim(case)
    if not wordings:
        return None
    first, *later = wordings
    return MakingData(
        by=str(first.author),
        at=format_moment(first.created_at),
        revision=first.source.revision.number,
        source=CitationData(at=first.source.at, text=first.source.quotation),
        reworded_by=list(dict.fromkeys(str(wording.author) for wording in later)),
    )


def _describe_case(
    case: Case, all_verdicts: list[Verdict], observed: list[Observation], chain: Chain | None = None
) -> CaseData:
    """Describe a case with each person's last verdict. `all_verdicts` has the earlier ones too."""
    last_verdicts = decisions.latest_verdict_of_each_person(all_verdicts)
    decision = case.decision_or_none
    final_value = decision.final if decision else None
    decided_by = _names_of_deciders(case, all_verdicts)
    workspace = case.revision.workspace
    additions = extra_targets.additions_among(case.revision, case.target_ids)
    return CaseData(
        name=str(case),
        position=case.position,
        text=case.text,
        self_declared=case.self_declared,
        drafted_by=case.drafted_by or None,
        is_suggested=case.is_suggested,
        links_confirmed_by=str(case.link.author) if case.link else None,
        rests_on_citations=not case.target_ids and any(verdict.citations for verdict in last_verdicts),
        targets=[
            report_evidence.describe_target(workspace, target, additions.get(target.id), chain)
            for target in case.targets
        ],
        recorded=mask(case.recorded) or None,
        own_rule=case.rule_result or None,
        anchor=case.anchor_outcome or None,
        anchors=case.anchor_keys,
        state=case.state.value,
        decision=final_value,
        proposed=case.decision.value if case.state == CaseState.AWAITING else None,
        decided_by=decided_by,
        unconfirmed=is_falsified_by_one(final_value, decided_by),
        verdicts=[_describe_verdict(verdict, case, observed) for verdict in last_verdicts],
    )


def is_falsified_by_one(value: str | None, decided_by: list[str]) -> bool:
    """Say whether a verdict is a Falsified that no second person holds."""
    return value == Verdict.Value.FALSIFIED and len(decided_by) < 2


def _names_of_deciders(case: Case, verdicts: list[Verdict]) -> list[str]:
    decision = case.decision_or_none
    if decision is None:
        return []
    names = {verdict.author_id: str(verdict.author) for verdict in verdicts}
    return [names[user_id] for user_id in decision.decided_by]


def _describe_verdict(verdict: Verdict, case: Case, observed: list[Observation]) -> VerdictData:
    """Describe a verdict as it bears on `case`, which may be of a later revision than it was given on."""
    return VerdictData(
        value=verdict.value,
        by=str(verdict.author),
        at=format_moment(verdict.created_at),
        revision=verdict.case.revision.number,
        reasons=verdict.reasons,
        reduced=verdict.reduced,
        tags=verdict.tag_labels,
        citations=report_evidence.describe_citations(verdict.citations),
        is_ruling=verdict.is_ruling,
        stale_because=decisions.changes_since_verdict(verdict, case, observed),
    )


def _describe_result(result: Result) -> ResultData:
    release = result.release
    return ResultData(number=release.number, at=format_moment(release.created_at), decision=result.value)


def _describe_lead(lead: shown.ShownLead) -> LeadData:
    """Describe a lead in one wording, so that no later repeat of it outdates a signed report."""
    return LeadData(
        model=lead.model,
        text=lead.text,
        citations=[CitationData(**citation) for citation in lead.citations],
        confirmed_by=lead.confirmed_by,
    )


def _describe_opinion(case: Case) -> OpinionData | None:
    opinion = case.opinion
    if opinion is None:
        return None
    return OpinionData(
        model=str(opinion.assessment),
        value=case.judge_verdict or None,
        reasons=mask(opinion.reasons),
        unsupported=opinion.unsupported,
    )
