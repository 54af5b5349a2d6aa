"""A case in words for a model: the claim, its evidence, and what the checks made of it.

It leaves out people's verdicts and other models' opinions even where the token may see them, so that the
model's reading is its own.
"""

from collections.abc import Iterator

from reproof.agents.server.replies import joined, placed, section
from reproof.agents.server.site import Json
from reviews.scoring.reasons import REASONS
from workspaces.evidence.outcomes import OUTCOME_WORDS
from workspaces.text.strings import duration, format_count, format_times, one_line

_TRACE_PRESENCE_WORDS = {
    "none": "There is no trace.",
    "unread": "What looks like a trace was not read.",
    "missing": "A trace is listed, but is not in the upload.",
    "elsewhere": "The trace is held elsewhere.",
}
_STEPS = ("sentence", "result", "script", "run")
_MAX_CLAIM_IN_A_LIST = 200
_MAX_CLAIM = 2000
_MAX_TEXT = 400
_MAX_ITEMS = 12


def case_list_lines(cases: list[Json]) -> Iterator[str]:
    """Yield a line for each case, under a line for its submission."""
    submission_id = None
    for case in cases:
        if case["submission"] != submission_id:
            submission_id = case["submission"]
            yield f"Submission {submission_id}: {one_line(case['title'], _MAX_CLAIM_IN_A_LIST)}"
        yield joined(
            f"  case {case['id']}",
            one_line(case["text"], _MAX_CLAIM_IN_A_LIST),
            case["state"],
            "you have filed an opinion" if case["has_filed_opinion"] else "",
            case["anchor"] and f"anchor: {OUTCOME_WORDS[case['anchor']]}",
            ", ".join(REASONS[name].label if name in REASONS else name for name in case["reasons"]),
        )


def overview_lines(overview: Json) -> list[str]:
    """Describe one case, from the API's overview of it."""
    return [
        *_opening_lines(overview),
        *section("Where the submission addresses it", _at_most(list(_target_lines(overview)))),
        *section("How that begins", filter(None, [overview["opening"]])),
        *section("Anchors, which the organizers fixed", map(_anchor_line, overview["anchors"])),
        *_chain_lines(overview["chain"]),
        *section("Findings of Reproof's checks, which people already see", _finding_lines(overview)),
        *section("Leads already filed", map(_lead_line, overview["leads"])),
        *section("Reruns", map(_rerun_line, overview["reruns"])),
        *section("Traces", _trace_lines(overview)),
        *section("Other cases of this submission", _at_most(list(_other_case_lines(overview)))),
    ]


def _opening_lines(overview: Json) -> Iterator[str]:
    case = overview["case"]
    revision = overview["revision"]
    yield f"Claim {case['position']} ({_whose_claim(case)}): {one_line(case['text'], _MAX_CLAIM)}"
    yield joined(f"Submission {case['submission']}: {one_line(case['title'])}", revision["format"])
    if paper := overview["paper"]:
        yield joined(f"Paper: {paper['public_id']}", paper["title"])
    copies = ", ".join(_at_most(overview["paper_files"]))
    yield f"The paper itself: {copies}" if copies else "Reproof knows of no copy of the paper here."
    if overview["write_up"]:
        yield f"Write-up: {overview['write_up']}"
    if case["has_filed_opinion"]:
        yield "You have filed an opinion on this case. Another would take its place."
    if result := revision["completion"]["result"]:
        yield f"Completion gate, checked again: {OUTCOME_WORDS[result]}. It says nothing of faithfulness."


def _whose_claim(case: Json) -> str:
    if case["claim"]:
        return "official"
    return "made by a reviewer" if case["is_made"] else "the author's own"


def _target_lines(overview: Json) -> Iterator[str]:
    if not overview["targets"]:
        yield "Nothing is linked to this claim. Search for its words before you say that it was left out."
    for target in overview["targets"]:
        places = ", ".join(target["excerpts"][:_MAX_ITEMS]) or target["at"]
        lines = [placed(f"- {one_line(target['title'], _MAX_CLAIM_IN_A_LIST)}", places)]
        if target["recorded"]:
            lines.append(f"  The author says: {one_line(target['recorded'], _MAX_TEXT)}")
        if rule := target["own_rule"]:
            outcome = OUTCOME_WORDS[rule["result"]]
            lines.append(f"  Own rule: {one_line(rule['text'], _MAX_TEXT)} (checked again: {outcome})")
        if files := [path for path in target["files"] if path not in places]:
            lines.append(f"  It rests on: {', '.join(_at_most(files))}")
        yield "\n".join(lines)


def anchor_rule(anchor: Json) -> str:
    """Return an anchor's threshold, such as "relative error from 3.2 <= 1%"."""
    measure = anchor["measure"].replace("_", " ")
    reference = f" from {anchor['reference']}" if anchor["reference"] else ""
    return f"{measure}{reference} {anchor['comparator']} {anchor['threshold']}"


def _anchor_line(observed: Json) -> str:
    anchor = observed["definition"]
    value = observed["value"] and placed(f"value {observed['value']}", observed["at"])
    return joined(
        f"- {anchor['label']}: {anchor_rule(anchor)}",
        OUTCOME_WORDS[observed["result"]],
        value,
        observed["why"],
    )


def _chain_lines(chain: Json | None) -> list[str]:
    if chain is None:
        return ["", "The chain of evidence is not there yet: the checks are still to run."]
    strands = []
    for strand in chain["strands"]:
        steps = [f"  {step}: {_link_text(strand[step])}" for step in _STEPS if strand[step]["text"]]
        strands.append("\n".join([f"- {strand['number']}", *steps]))
    shown = {strand[step]["at"] for strand in chain["strands"] for step in _STEPS}
    scripts = [f"- {_link_text(link)}" for link in chain["scripts"] if link["at"] not in shown]
    runs = [f"- {_link_text(link)}" for link in chain["runs"] if link["at"] not in shown]
    passages = [
        placed(f"- {passage['part']}: {one_line(passage['text'], _MAX_TEXT)}", passage["at"])
        for passage in chain["passages"]
    ]
    return [
        *section("Chain of evidence for some numbers. It is a guess, so check it", _at_most(strands)),
        *section("Scripts", _at_most(scripts)),
        *section("Runs and commands", _at_most(runs)),
        *section("The author's values beside the paper's", _at_most([*map(_pair_line, chain["values"])])),
        *section("Scale", _at_most([*map(_pair_line, chain["scale"])])),
        *section("What the author says elsewhere", _at_most(passages)),
    ]


def _link_text(link: Json) -> str:
    text = placed(one_line(link["text"], _MAX_TEXT), link["at"])
    return joined(text, one_line(link["note"]), "doubtful" if link["doubtful"] else "")


def _pair_line(pair: Json) -> str:
    sides = [
        placed(f"{side} {one_line(pair[side]['text'])}", pair[side]["at"])
        for side in ("ours", "paper")
        if pair[side]
    ]
    return joined(
        f"- {one_line(pair['label'])}", *sides, pair["note"], "far apart" if pair["doubtful"] else ""
    )


def finding_line(finding: Json) -> str:
    """Describe a finding, of the site or of a check on this computer."""
    message = one_line(finding["message"], 2 * _MAX_TEXT)
    return placed(f"- {finding['severity']} ({finding['code']}): {message}", finding["at"])


def _finding_lines(overview: Json) -> Iterator[str]:
    """Yield each finding. One that is the same kind of mere fact as an earlier one only adds its place."""
    kinds: dict[object, list[Json]] = {}
    for position, finding in enumerate(overview["findings"]):
        is_minor = finding["severity"] == "info" or finding["code"].startswith("trace-")
        kinds.setdefault(finding["code"] if is_minor else position, []).append(finding)
    for first, *alike in kinds.values():
        yield finding_line(first)
        if alike:
            yield f"  More of this kind: {', '.join(finding['at'] or 'the whole work' for finding in alike)}"
    if left_out := overview["finding_count"] - len(overview["findings"]):
        yield f"- and {left_out:,} lesser ones"


def _lead_line(lead: Json) -> str:
    places = ", ".join(quotation["at"] for quotation in lead["quotations"])
    state = "" if lead["state"] == "open" else f" A person has {lead['state']} it."
    return placed(f"- {lead['text']}", places) + state


def _rerun_line(rerun: Json) -> str:
    return joined(
        f"- {one_line(rerun['plan']['command'])}",
        rerun["summary"] or rerun["state"],
        rerun["folder"] and f"its report, log and outputs are in {rerun['folder']}",
    )


def _trace_lines(overview: Json) -> Iterator[str]:
    if not overview["traces"]:
        yield _TRACE_PRESENCE_WORDS.get(overview["revision"]["trace_presence"], "")
    for trace in overview["traces"]:
        heading = f"- trace {trace['number']}: {trace['path']}"
        if trace["error"] or trace["events"] is None:
            yield joined(heading, "not read", trace["error"])
            continue
        interventions = trace["interventions"]
        yield joined(
            heading,
            format_count(trace["events"], "event"),
            format_count(trace["failed_commands"], "failed command") if trace["failed_commands"] else "",
            f"a person stepped in {format_times(interventions)}" if interventions else "",
            duration(trace["seconds"]) if trace["seconds"] else "",
        )
    if left_out := overview["trace_count"] - len(overview["traces"]):
        yield f"- and {left_out:,} more, numbered on from there"


def _other_case_lines(overview: Json) -> Iterator[str]:
    for other in overview["other_cases"]:
        has_leads = other["id"] in overview["other_cases_with_leads"]
        yield joined(
            f"- case {other['id']}: {one_line(other['text'], 100)}", "has leads" if has_leads else ""
        )


def _at_most(lines: list[str]) -> list[str]:
    if len(lines) <= _MAX_ITEMS:
        return lines
    return [*lines[:_MAX_ITEMS], f"and {len(lines) - _MAX_ITEMS:,} more"]
