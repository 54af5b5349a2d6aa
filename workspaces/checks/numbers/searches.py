"""Set up the search for each number of a statement, with what its page and its table tell."""

from collections import defaultdict

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.numbers.mentions import Mention, mentions_of
from workspaces.checks.numbers.named_files import NamedFiles
from workspaces.checks.numbers.pool import Sought, ValuePool
from workspaces.checks.numbers.support import (
    MAX_MATCHES_ELSEWHERE,
    MIN_DIGITS_OF_COMPANY,
    NO_COMPANY,
    Company,
    Search,
)
from workspaces.checks.statements import Statement, tables_of
from workspaces.checks.written_tables import WrittenTable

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
        fellows = mentions[:MAX_COMPANY]
        company = Company()
        for mention in fellows:
            self._add_to(company, mention, named)
        columns = self._columns_of(statement.table) if statement.table else {}
        return [
            Search(self._pool, mention, named, fellows, company, columns.get(mention.column, NO_COMPANY))
            for mention in mentions
        ]

    def _add_to(self, company: Company, mention: Mention, named: dict[int, float]) -> None:
        """Add the matches of a number that can be found without knowing those of others."""
        if mention.number.significant_digits < MIN_DIGITS_OF_COMPANY or not self._pool.size:
            return
        few = self._pool.everything.find_if_few(Sought.of(mention.number), MAX_MATCHES_ELSEWHERE)
        if few is None:
            alone = Search(self._pool, mention, named)
            company.add(mention.number, alone.matches_for_rows(), alone.candidates(alone.sought), self._pool)
        else:
            company.add(mention.number, [], few, self._pool)

    def _columns_of(self, table: WrittenTable) -> _Columns:
        if table not in self._columns_by_table:
            columns = self._columns_by_table[table] = defaultdict(Company)
            for row in tables_of(self._workspace)[table][:MAX_COLUMN_ROWS]:
                named = self._named_files.points_by_document(row)
                for mention in mentions_of(self._workspace, row)[:MAX_COMPANY]:
                    self._add_to(columns[mention.column], mention, named)
        return self._columns_by_table[table]
