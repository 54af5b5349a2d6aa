"""How much work one page may spend on drawing submitted text.

Each request and each PDF is drawn within one `page_budget()`, and whatever draws text pays from
`current_budget()`. What it cannot pay for it shows plainly, or leaves to a later page, and says so.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_FILES = 40
MAX_BYTES_READ = 40_000_000
MAX_CELLS = 100  # of a logbook or a notebook
MAX_BLOCKS = 600  # of prose, code or output in those cells
MAX_CHARACTERS = 1_500_000
MAX_TAGS = 30_000  # opening and closing ones, made from Markdown
MAX_LINKS = 5000  # from paths and numbers in prose
MAX_SEARCHED_OUTPUT = 300_000  # characters of long outputs, searched for the lines to keep in view
MAX_SEARCHED_PROSE = 100_000  # characters of prose, searched for the numbers and names that it uses
MAX_TABLE_CELLS = 20_000  # of data files
MAX_HIGHLIGHTED_CHARACTERS = 150_000
MAX_HIGHLIGHTING_MICROSECONDS = 3_000_000  # of processor time, since a lexer can be very slow on odd text
MAX_LANGUAGES = 12  # each has a lexer to load
MAX_LATEX_CHARACTERS = 120_000  # that are parsed, once an author's commands are expanded
MAX_FORMULAS = 300
MAX_TYPESETTING_STEPS = 6_000_000  # a usual formula takes 60,000
MAX_PRINTED_FIGURES = 20
REPORT_PAGES = 5  # a PDF is made in a job, and has the budget of this many pages


class Allowance:
    """What is left of one kind of work."""

    def __init__(self, amount: int) -> None:
        self.left = amount
        self.shortfalls = 0  # how often it had less than was asked for

    def take(self, amount: int = 1) -> bool:
        """Take `amount` if that much is left, and return whether it was."""
        if amount > self.left:
            self.shortfalls += 1
            return False
        self.left -= amount
        return True

    def note_shortfall(self) -> None:
        """Count something that was left out for a limit of its own."""
        self.shortfalls += 1

    def take_up_to(self, amount: int) -> int:
        """Take as much of `amount` as is left, and return how much that was."""
        if self.take(amount):
            return amount
        taken = self.left
        self.left = 0
        return taken


class FormulaAllowance:
    """What is left for formulas. What one costs is known only once it is typeset."""

    def __init__(self, pages: int) -> None:
        self.count = Allowance(MAX_FORMULAS * pages)
        self.steps = Allowance(MAX_TYPESETTING_STEPS * pages)

    def take_one(self) -> bool:
        """Return whether another formula may be typeset. The caller then calls `pay_steps`."""
        return self.steps.take() and self.count.take()

    def pay_steps(self, steps: int) -> None:
        """Pay for a formula that is typeset already. The last one may cost more than was left."""
        self.steps.left = max(0, self.steps.left - steps)


class PageBudget:
    """All that one page may still draw."""

    def __init__(self, pages: int = 1) -> None:
        self.files = Allowance(MAX_FILES * pages)
        self.bytes_read = Allowance(MAX_BYTES_READ * pages)
        self.cells = Allowance(MAX_CELLS * pages)
        self.blocks = Allowance(MAX_BLOCKS * pages)
        self.characters = Allowance(MAX_CHARACTERS * pages)
        self.tags = Allowance(MAX_TAGS * pages)
        self.links = Allowance(MAX_LINKS * pages)
        self.table_cells = Allowance(MAX_TABLE_CELLS * pages)
        self.highlighting = Allowance(MAX_HIGHLIGHTED_CHARACTERS * pages)
        self.highlighting_time = Allowance(MAX_HIGHLIGHTING_MICROSECONDS * pages)
        self.languages = Allowance(MAX_LANGUAGES * pages)
        self.latex = Allowance(MAX_LATEX_CHARACTERS * pages)
        self.printed_figures = Allowance(MAX_PRINTED_FIGURES * pages)
        # These are apart, so that a logbook cannot use up the formulas of the claim or of a verdict.
        self.formulas_in_files = FormulaAllowance(pages)
        self.formulas_elsewhere = FormulaAllowance(pages)
        self.searched_output = Allowance(MAX_SEARCHED_OUTPUT * pages)
        self.searched_prose = Allowance(MAX_SEARCHED_PROSE * pages)
        self._languages_paid_for: set[str] = set()

    @property
    def shortfalls(self) -> int:
        """How often something was drawn plainly, cut or left out for want of budget."""
        searches = (self.searched_output, self.searched_prose)  # without them a cell is still drawn
        allowances = [
            value for value in vars(self).values() if isinstance(value, Allowance) and value not in searches
        ]
        for formulas in (self.formulas_in_files, self.formulas_elsewhere):
            allowances += [formulas.count, formulas.steps]
        return sum(allowance.shortfalls for allowance in allowances)

    def take_language(self, name: str) -> bool:
        """Return whether the page may highlight a language. It pays for each only once."""
        if name not in self._languages_paid_for and self.languages.take():
            self._languages_paid_for.add(name)
        return name in self._languages_paid_for


_current_budget: ContextVar[PageBudget | None] = ContextVar("page_budget", default=None)


@contextmanager
def page_budget(pages: int = 1) -> Iterator[PageBudget]:
    """Make all that is drawn during the block share one new budget, of as much as `pages` pages have."""
    budget = PageBudget(pages)
    reset_token = _current_budget.set(budget)
    try:
        yield budget
    finally:
        _current_budget.reset(reset_token)


def current_budget() -> PageBudget:
    """Return the budget of the page that is being drawn. Outside any page, each call gives a new one."""
    return _current_budget.get() or PageBudget()
