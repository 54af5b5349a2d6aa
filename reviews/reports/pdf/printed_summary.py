"""What a summary's templates need beside its data: the charts, the tables, and the leaderboard's top."""

from dataclasses import dataclass

from reviews.reports.review_json.summary import AgreementData, LeaderboardRowData, SummaryData
from reviews.results.charts import BarChart, spread_chart

MAX_RANKS_PRINTED = 200


@dataclass(frozen=True)
class PrintedAgreement:
    """An agreement, with its matrix as a table."""

    data: AgreementData

    @property
    def rows(self) -> list[tuple[str, tuple[int, ...]]]:
        """Each of the first rater's verdicts, with its counts."""
        return list(zip(self.data.matrix.labels, self.data.matrix.counts, strict=True))


@dataclass(frozen=True)
class PrintedSummary:
    """The parts of a summary that are not printed straight from its data."""

    headroom_chart: BarChart
    time_chart: BarChart
    cost_chart: BarChart
    people_agreement: PrintedAgreement
    model_agreement: PrintedAgreement
    leaderboard: list[LeaderboardRowData]
    unprinted_rank_count: int
    has_model: bool  # without any opinion, the columns and sections about a model are left out


def lay_out_summary(data: SummaryData) -> PrintedSummary:
    spreads = data.spreads
    return PrintedSummary(
        headroom_chart=spread_chart(spreads.headroom.bands, spreads.headroom.unknown),
        time_chart=spread_chart(spreads.seconds.bands, spreads.seconds.unknown),
        cost_chart=spread_chart(spreads.cost_usd.bands, spreads.cost_usd.unknown),
        people_agreement=PrintedAgreement(data.agreement.people),
        model_agreement=PrintedAgreement(data.agreement.model),
        leaderboard=data.leaderboard[:MAX_RANKS_PRINTED],
        unprinted_rank_count=len(data.leaderboard[MAX_RANKS_PRINTED:]),
        has_model=_mentions_a_model(data),
    )


def _mentions_a_model(data: SummaryData) -> bool:
    return (
        bool(data.audit or data.agreement.model.cases or data.opposite.model)
        or any(row.model_only for row in data.verdicts)
        or any(row.judged for row in data.leaderboard)
    )
