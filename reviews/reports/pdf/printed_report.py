"""What a report's templates need beside its data: selections from it, and the figures' images."""

from collections import Counter
from dataclasses import dataclass

from reviews.reports.pdf import figures
from reviews.reports.pdf.printed_rubric import PrintedRubric, lay_out_rubric
from reviews.reports.review_json.chain import SideBySideData
from reviews.reports.review_json.common import CitationData
from reviews.reports.review_json.evidence import ConditionData, FigureData
from reviews.reports.review_json.report import (
    ActiveCaseData,
    AnchorData,
    LeadData,
    ReportData,
    RetiredCaseData,
)
from reviews.reports.review_json.reruns import RerunData
from reviews.scoring.anchors import AnchorOutcome
from workspaces.evidence.model import CheckOutcome, Evidence
from workspaces.files.trees import FileTree
from workspaces.rendering.budget import current_budget

MAX_FIGURES_PER_TARGET = 4
# A submission can declare thousands of targets, and typesetting them all takes minutes.
MAX_UNREVIEWED_TARGETS = 50


@dataclass(frozen=True)
class PrintedFigure:
    """A figure with its image. One with no image is only named."""

    data: FigureData
    image: str = ""  # a data URI
    is_printed_above: bool = False


@dataclass(frozen=True)
class PrintedLead:
    """A confirmed lead, whose quotations are printed unless a verdict above it has them."""

    data: LeadData
    quotations: list[CitationData]
    places_above: list[str]


@dataclass(frozen=True)
class PrintedCase:
    """A case with its anchors, and the figures of its targets and citations."""

    data: ActiveCaseData
    anchors: list[AnchorData]
    figures: list[PrintedFigure]
    reruns: list[RerunData]
    beside_paper: list[SideBySideData]  # its values, and those of its settings that no earlier case printed
    settings_above: dict[str, list[str]]  # the labels of the others, by the name of the case that did

    @property
    def leads(self) -> list[PrintedLead]:
        """Its confirmed leads. Confirming one cites its places, so a verdict has mostly printed them."""
        printed = [citation for verdict in self.data.verdicts for citation in verdict.citations]
        leads = []
        for lead in self.data.leads or ():
            above = [
                quotation
                for quotation in lead.citations
                if any(cited.at == quotation.at and quotation.text in cited.text for cited in printed)
            ]
            others = [quotation for quotation in lead.citations if quotation not in above]
            leads.append(PrintedLead(lead, others, [quotation.at for quotation in above]))
        return leads


@dataclass(frozen=True)
class PrintedReport:
    """The parts of a report that are not printed straight from its data."""

    cases: list[PrintedCase]
    unprinted_count: int  # of the cases
    decided_count: int
    pending_count: int  # of the decided cases, those that wait to be released
    missed_anchors: list[AnchorData]
    unmet_conditions: list[ConditionData]  # of the completion gate: they fail or cannot be checked
    rubric: PrintedRubric | None
    cases_set_aside: list[RetiredCaseData]
    cases_outdated: list[RetiredCaseData]  # those that were reviewed before the list of claims changed
    made_count: int  # of the cases
    decision_counts: dict[str, int]


def lay_out_report(data: ReportData, tree: FileTree, evidence: Evidence) -> PrintedReport:
    decided_cases = [case for case in data.cases if case.decision]
    conditions = data.completion.conditions if data.completion else []
    printed_cases = _lay_out_cases(data, _FigurePrinter(tree, evidence, data.submission.revision))
    return PrintedReport(
        cases=printed_cases,
        unprinted_count=len(data.cases) - len(printed_cases),
        decided_count=len(decided_cases),
        pending_count=0 if data.personal else sum(1 for case in decided_cases if not case.released),
        missed_anchors=[anchor for anchor in data.anchors if anchor.result == AnchorOutcome.OUTSIDE],
        unmet_conditions=[condition for condition in conditions if condition.result != CheckOutcome.PASS],
        rubric=lay_out_rubric(data.rubric) if data.rubric else None,
        cases_set_aside=[case for case in data.retired_cases if case.set_aside],
        cases_outdated=[case for case in data.retired_cases if not case.set_aside],
        made_count=sum(1 for case in data.cases if case.made),
        decision_counts=dict(Counter(str(case.decision) for case in decided_cases).most_common()),
    )


class _FigurePrinter:
    """Gives figures their images in the order of the report, so that none is printed twice."""

    def __init__(self, tree: FileTree, evidence: Evidence, revision_number: int) -> None:
        self.revision_number = revision_number
        self.tree = tree
        self.evidence = evidence
        self.printed_locators: set[str] = set()

    def lay_out_case_figures(self, case: ActiveCaseData) -> list[PrintedFigure]:
        groups = [*(target.figures for target in case.targets), self._figures_only_cited(case)]
        return [
            self._lay_out_figure(figure, has_room=index < MAX_FIGURES_PER_TARGET)
            for group in groups
            for index, figure in enumerate(group)
        ]

    def _figures_only_cited(self, case: ActiveCaseData) -> list[FigureData]:
        """Return the pictures that verdicts cite in this very revision, less those of the case's targets."""
        of_targets = {figure.at for target in case.targets for figure in target.figures}
        verdicts = [verdict for verdict in case.verdicts if verdict.revision == self.revision_number]
        cited = [citation.at for verdict in verdicts for citation in verdict.citations]
        return figures.list_cited_figures(self.tree, [at for at in cited if at not in of_targets])

    def _lay_out_figure(self, figure: FigureData, *, has_room: bool) -> PrintedFigure:
        if figure.at in self.printed_locators:
            return PrintedFigure(figure, is_printed_above=True)
        if not has_room or not current_budget().printed_figures.take():
            return PrintedFigure(figure)
        image = figures.printable_image(self.tree, self.evidence, figure.at)
        if image:
            self.printed_locators.add(figure.at)
        return PrintedFigure(figure, image)


def _cases_to_print(data: ReportData) -> list[ActiveCaseData]:
    """Return every official claim, each target that people or anchors speak of, and the first others."""
    unreviewed = [
        case
        for case in data.cases
        if case.self_declared and not (case.made or case.verdicts or case.release or case.anchors)
    ]
    left_out = {case.position for case in unreviewed[MAX_UNREVIEWED_TARGETS:]}
    return [case for case in data.cases if case.position not in left_out]


def _lay_out_cases(data: ReportData, printer: _FigurePrinter) -> list[PrintedCase]:
    anchors_by_id = {anchor.id: anchor for anchor in data.anchors}
    printed_cases = []
    printed_under: dict[SideBySideData, str] = {}
    for case in _cases_to_print(data):
        anchors = [anchors_by_id[anchor_id] for anchor_id in case.anchors]
        reruns = [rerun for rerun in data.reruns or () if case.position in rerun.cases]
        case_figures = printer.lay_out_case_figures(case)
        beside_paper, settings_above = _lay_out_beside_paper(case, printed_under)
        printed_cases.append(PrintedCase(case, anchors, case_figures, reruns, beside_paper, settings_above))
    return printed_cases


def _lay_out_beside_paper(
    case: ActiveCaseData, printed_under: dict[SideBySideData, str]
) -> tuple[list[SideBySideData], dict[str, list[str]]]:
    """Return the rows to print for a case, and which of its settings stand under which earlier case.

    The settings that it prints are added to `printed_under`.
    """
    if not case.chain:
        return [], {}
    rows = list(case.chain.values)
    settings_above: dict[str, list[str]] = {}
    for setting in case.chain.scale:
        if setting not in printed_under:
            printed_under[setting] = case.name
            rows.append(setting)
        elif setting.label not in settings_above.setdefault(printed_under[setting], []):
            settings_above[printed_under[setting]].append(setting.label)
    return rows, settings_above
