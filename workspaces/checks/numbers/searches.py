"""Set up the search for each number of a statement, with what its page and its table tell."""

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.mentions import Mention, mentions_of
from workspaces.checks.numbers.named_files import NamedFiles
from workspaces.checks.numbers.pool import ValuePool
from workspaces.checks.numbers.statements import Statement, tables_of
from workspaces.checks.numbers.support import MIN_DIGITS_OF_COMPANY, Company, Search
from workspaces.checks.numbers.written_tables import WrittenTable

MAX_COLUMN_ROWS = 100  # by which a column's source is judged
MAX_COMPANY = 40  # a statement with more numbers is a dump, whose numbers say little of each other

_Columns = dict[tuple[int, int] | None, Company]


class PoolSearches:
    """Makes the searches in one pool, and keeps what those of a table share."""

    def __init__(self, workspace: CheckedWorkspace, pool: ValuePool) -> None:
        self._pool = pool
        self._workspace = workspace
        self._named_files = NamedFiles(workspace, pool)
        self._columns_by_table: dict[WrittenTable, _Columns] = {}

    def for_statement(self, statement: Statement, mentions: list[Mention]) -> list[Search]:
        """Return a search for each of a statement's numbers."""
        named = self._named_files.points_by_document(statement)
        company = Company()
        for mention in mentions[:MAX_COMPANY]:
            self._add_to(company, mention, named)
        columns = self._columns_of(statement.table) if statement.table else {}
        searches = []
        for mention, written in zip(mentions, statement.numbers, strict=True):
            column = (
                columns[mention.column].points_without(written.value) if mention.column in columns else {}
            )
            others = [other.number for other in mentions[:MAX_COMPANY] if other is not mention]
            searches.append(Search(self._pool, mention, named, others, company, column))
        return searches

    def _add_to(self, company: Company, mention: Mention, named: dict[int, float]) -> None:
        """Add the matches of a number that can be found without knowing those of others."""
        if mention.number.significant_digits >= MIN_DIGITS_OF_COMPANY:
            alone = Search(self._pool, mention, named)
            company.add(mention.number, alone.matches_for_rows(), alone.candidates(alone.sought), self._pool)

    def _columns_of(self, table: WrittenTable) -> _Columns:
        if table not in self._columns_by_table:
            columns = self._columns_by_table[table] = {}
            for row in tables_of(self._workspace)[table][:MAX_COLUMN_ROWS]:
                named = self._named_files.points_by_document(row)
                for mention in mentions_of(self._workspace, row)[:MAX_COMPANY]:
                    self._add_to(columns.setdefault(mention.column, Company()), mention, named)
        return self._columns_by_table[table]
