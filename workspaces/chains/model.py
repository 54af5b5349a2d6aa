"""What a claim's chain of evidence holds. It states facts and their places, and judges nothing."""

from dataclasses import dataclass

from workspaces.evidence.model import Remark


@dataclass(frozen=True, slots=True)
class Link:
    """One step of a chain. A missing step has no place, and its text says what was not found."""

    text: str
    at: str = ""
    note: str = ""  # how it is tied to the step before, or what to know about it
    doubtful: bool = False  # it disagrees with the step before, or its run failed

    @property
    def is_missing(self) -> bool:
        return not self.at


@dataclass(frozen=True, slots=True)
class Strand:
    """One number of a claim, followed from its sentence to the run that made it."""

    sentence: Link
    number: str
    result: Link
    script: Link
    run: Link


@dataclass(frozen=True, slots=True)
class Passage:
    """What another part of the submission says of a claim."""

    part: str  # "Summary", "Limits", "Conclusion" or "Plan"
    text: str
    at: str


@dataclass(frozen=True, slots=True)
class SideBySide:
    """One quantity or setting, as the author has it and as the author quotes it from the paper."""

    label: str
    ours: Remark | None
    paper: Remark | None  # with the paper's spread, if it is quoted
    note: str = ""  # such as "outside the paper's spread" or "1.3% of the paper's"
    doubtful: bool = False


@dataclass(frozen=True, slots=True)
class Chain:
    """All that a submission offers for one claim, wherever in it that stands."""

    strands: tuple[Strand, ...] = ()  # the headline number first
    scripts: tuple[Link, ...] = ()  # those that it cites or that write its results, then their imports
    runs: tuple[Link, ...] = ()  # recorded on any page, or only documented
    values: tuple[SideBySide, ...] = ()
    scale: tuple[SideBySide, ...] = ()  # data, n, seeds and steps
    passages: tuple[Passage, ...] = ()
    opens_first: str = ""  # the place of the headline number, or of the script that decides the verdict

    @property
    def places(self) -> list[str]:
        """The locators of its results, scripts and runs."""
        steps = [link for strand in self.strands for link in (strand.result, strand.script, strand.run)]
        return [link.at for link in (*steps, *self.scripts, *self.runs) if link.at]

    @property
    def differs_from_paper(self) -> bool:
        return any(pair.doubtful for pair in (*self.values, *self.scale))

    @property
    def quotes_paper(self) -> bool:
        return any(pair.paper for pair in (*self.values, *self.scale))
