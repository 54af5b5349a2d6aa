"""A case's chain of evidence, ready for its page."""

from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlsplit

from workspaces.chains.model import Chain, Link, Passage, Strand
from workspaces.evidence.locators import Locator
from workspaces.evidence.model import Remark, Target
from workspaces.rendering.links import WorkspaceLinks

MAX_VERDICTS_QUOTED = 2  # above the evidence. Those of further pages stand among the passages
_MAX_LENGTH_BEFORE_NUMBER = 80


@dataclass(frozen=True)
class Step:
    """One link of a strand, with the address and the key that open it."""

    role: str
    key: str
    link: Link
    url: str  # empty if there is nothing to open
    stands_in: bool = False  # the number's own link is missing, and this is the claim's first of its kind


@dataclass(frozen=True)
class ShownStrand:
    """A strand. Its sentence is cut in three, with the number in the middle."""

    sentence: tuple[str, str, str]
    sentence_url: str
    number: str
    steps: list[Step]
    is_doubtful: bool


@dataclass(frozen=True)
class AuthorsWords:
    """What the author says of a claim, shared out so that nothing is quoted twice."""

    verdicts: list[Remark]  # above the evidence
    limit: Passage | None  # beside them
    passages: list[Passage]  # the rest, after the evidence


def show_strands(chain: Chain, links: WorkspaceLinks) -> list[ShownStrand]:
    return [_show_strand(strand, chain, links) for strand in chain.strands]


def steps_without_a_number(chain: Chain, links: WorkspaceLinks) -> list[Step]:
    """Return the first script and the first run, for a chain that has no strand. It may have neither."""
    if chain.strands or not (chain.scripts or chain.runs):
        return []
    return _first_steps(chain, links)


def _first_steps(chain: Chain, links: WorkspaceLinks) -> list[Step]:
    script = next(iter(chain.scripts), Link("No script found"))
    run = next(iter(chain.runs), Link("No run recorded"))
    return _steps_of_making(script, run, links)


def _show_strand(strand: Strand, chain: Chain, links: WorkspaceLinks) -> ShownStrand:
    result = Step("Result", "5", strand.result, _result_url(strand, links))
    steps = [result]
    for step, of_claim in zip(
        _steps_of_making(strand.script, strand.run, links), _first_steps(chain, links), strict=True
    ):
        steps.append(replace(of_claim, stands_in=True) if of_claim.url and not step.url else step)
    return ShownStrand(
        sentence=_cut_at_number(strand.sentence.text, strand.number),
        sentence_url=links.open_url(strand.sentence.at),
        number=strand.number,
        steps=steps,
        is_doubtful=any(step.link.doubtful and not step.stands_in for step in steps),
    )


def _cut_at_number(sentence: str, number: str) -> tuple[str, str, str]:
    """Split a sentence at its number, dropping early words so that the number stays in view."""
    before, found, after = sentence.partition(number)
    if found and len(before) > _MAX_LENGTH_BEFORE_NUMBER:
        before = "…" + before[-_MAX_LENGTH_BEFORE_NUMBER:].partition(" ")[2]
    return before, found, after


def _steps_of_making(script: Link, run: Link, links: WorkspaceLinks) -> list[Step]:
    script_url = links.line_url(script.at, script.text) if script.at else ""
    run_url = links.open_url(run.at) if run.at else ""
    return [Step("Script", "6", script, script_url), Step("Run", "7", run, run_url)]


def _result_url(strand: Strand, links: WorkspaceLinks) -> str:
    """Return the address of a strand's result. It names the number, so that the pane explains the match."""
    if strand.result.is_missing:
        return ""
    url = links.open_url(strand.result.at)
    for index, number in links.numbers_at(Locator.parse(strand.sentence.at)):
        source = number.near or number.source
        if (
            source
            and source.at == strand.result.at
            and _digits(number.text).startswith(_digits(strand.number))
        ):
            return f"{url}&number={index}"
    return url


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def query_opening(at: str, strands: list[ShownStrand]) -> dict[str, str]:
    """Return the query with which a strand's step opens a place, or nothing if none leads there."""
    urls = [step.url for strand in strands for step in strand.steps if step.link.at == at]
    return dict(parse_qsl(urlsplit(urls[0]).query)) if urls else {}


def share_out_words(targets: list[Target], chain: Chain) -> AuthorsWords:
    """Gather the verdicts and limits of these targets, and the chain's passages that repeat none of them."""
    quoting = [target for target in targets if target.recorded_is_quotation]
    verdicts = _distinctly_worded([target.recorded for target in quoting if target.recorded])
    candidates = [Passage("Verdict", verdict.text, verdict.at) for verdict in verdicts[MAX_VERDICTS_QUOTED:]]
    candidates += [Passage("Limits", limit.text, limit.at) for target in quoting for limit in target.passages]
    # Where a status is recorded, the target's own passages stand with its evidence.
    in_evidence = [remark for target in targets if target not in quoting for remark in target.passages]
    quoted = [remark.text for remark in (*verdicts[:MAX_VERDICTS_QUOTED], *in_evidence)]
    passages = _without_repeats([*candidates, *chain.passages], quoted)
    limits = [passage for passage in passages if passage.part == "Limits"]
    limit = limits[0] if limits and quoting else None
    return AuthorsWords(verdicts[:MAX_VERDICTS_QUOTED], limit, _grouped_by_part(passages, limit))


def _distinctly_worded(remarks: list[Remark]) -> list[Remark]:
    """Keep the first of the remarks that say the same, wherever they stand."""
    by_words: dict[str, Remark] = {}
    for remark in remarks:
        by_words.setdefault(remark.text.casefold().rstrip("."), remark)
    return list(by_words.values())


def _without_repeats(passages: list[Passage], quoted: list[str]) -> list[Passage]:
    """Return the passages whose words are neither in `quoted` nor in an earlier one."""
    seen = list(quoted)
    fresh = []
    for passage in passages:
        opening = passage.text.rstrip("…")
        if not any(opening in text for text in seen):
            fresh.append(passage)
            seen.append(passage.text)
    return fresh


def _grouped_by_part(passages: list[Passage], left_out: Passage | None) -> list[Passage]:
    parts = [passage.part for passage in passages]
    kept = [passage for passage in passages if passage is not left_out]
    return sorted(kept, key=lambda passage: parts.index(passage.part))
