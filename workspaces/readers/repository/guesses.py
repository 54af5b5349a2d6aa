"""Tell a reader, in a sentence each, what was guessed about a repository."""

from collections.abc import Iterator

from workspaces.evidence.model import Remark
from workspaces.readers.outlines.cutting import Strength
from workspaces.readers.repository import papers
from workspaces.readers.repository.names import (
    is_readme,
)
from workspaces.readers.repository.write_ups import WriteUp
from workspaces.text.strings import format_count

_PAPER_OPENING = "The paper was taken to be "
_PAPER_ENDING = ", which the repository names."


def explain_guesses(
    guessed_write_up: WriteUp | None, how_cut: str, paper: papers.PaperGuess
) -> Iterator[Remark]:
    if guessed_write_up:
        yield Remark(_explain_write_up(guessed_write_up), guessed_write_up.path)
    yield Remark(how_cut)
    for found in paper.ids:
        yield Remark(f"{_PAPER_OPENING}{found.text}{_PAPER_ENDING}", found.at)
    if not paper.ids:
        yield Remark(
            "The repository does not open with an arXiv id, an OpenReview id or a DOI for its paper."
        )


def word_as_sequel(guess: str, previous: str) -> str:
    """Return a guess as it is shown after another, so that a second id does not read as a second paper."""
    if not (guess.startswith(_PAPER_OPENING) and previous.startswith(_PAPER_OPENING)):
        return guess
    paper_id = guess.removeprefix(_PAPER_OPENING).removesuffix(_PAPER_ENDING)
    return f"The repository also names it as {paper_id}."


def _explain_write_up(write_up: WriteUp) -> str:
    name = write_up.path
    if len(write_up.outlines) > 1:
        name += f", with {format_count(len(write_up.outlines) - 1, 'page')} beside it,"
    if write_up.cutting.strength >= Strength.RESULTS:
        return f"{name} was taken for the write-up, for its name and {write_up.cutting.made_at}."
    reason = (
        "no other document states results" if is_readme(write_up.path) else "it is the likeliest document"
    )
    return f"{name} was taken for the write-up, as {reason}."
