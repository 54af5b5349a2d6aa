"""A report of probes on a rerun's page and in brief."""

import html
import re
from dataclasses import replace

import msgspec

from reviews.reruns import rerun_files
from tests.support import acting
from tests.support.reruns.rerunning import PLAN, RESULT, result
from workspaces.reruns.probes.model import (
    CountedLine,
    Flag,
    FlagChange,
    Observation,
    ProbedFunction,
    ProbeReport,
    SizeSeen,
    Trial,
)
from workspaces.reruns.probes.wording import probes_in_brief

TRIALS = (
    Trial("nan", "crashed", "ValueError: <script>", "wave.py#L4", unwritten=(0, 1, 2)),
    Trial("noise", "finished", changes=(FlagChange(0, "false"), FlagChange(299, "of no flag"))),
)
PROBES = ProbeReport(
    flags=(
        Flag(RESULT, "close", changed=True, value="true"),
        Flag(
            RESULT, "<b>verdict", False, "PASS", typed_count=1, typed_at=("wave.py#L5",), neighbours_changed=2
        ),
        Flag(RESULT, "finite", changed=False, value="true"),
    ),
    functions=(ProbedFunction("solve", "wave.py#L2", 3, (SizeSeen("grid", "3 × 100"),), trials=TRIALS),),
    observation=Observation(),
    identical_sides=(CountedLine("ours - theirs", "wave.py#L3", 40),),
    runs=6,
)


def test_the_page_sets_functions_against_flags_and_its_lines_open_the_source(reviewer, case, runner, as_user):
    said = msgspec.to_builtins(PROBES)
    rerun = runner.finish(reviewer, case, {RESULT: result()}, replace(PLAN, probe=True), probes=said)
    client = as_user(reviewer)

    section = client.get(rerun.get_absolute_url()).text.partition('id="probes"')[2].partition("</section>")[0]

    words = " ".join(html.unescape(re.sub(r"<[^>]*>", "", section)).split())
    assert (
        "<b>verdict = PASS. This verdict is typed at wave.py, line 5. It did not change when we broke"
        in words
    )
    assert "close true → Changed NaN: crashed noise: false" in words
    assert "grid: 3 × 100" in words
    assert ("<script>" in section, "<b>verdict" in section) == (False, False)
    links = {html.unescape(link) for link in re.findall(r'href="([^"]+)"', section)}
    assert (len(links), {client.get(link, follow=True).status_code for link in links}) == (4, {200})


def test_the_case_tells_of_a_typed_verdict_beside_its_same_results(reviewer, case, runner, as_user):
    said = msgspec.to_builtins(PROBES)
    runner.finish(reviewer, case, {RESULT: result()}, replace(PLAN, probe=True), probes=said)

    page = as_user(reviewer).get(case.get_absolute_url()).text

    assert "Same results" in page
    assert "1 verdict is typed in the code." in page


def test_the_summary_that_a_verdict_cites_names_the_typed_line(reviewer, case, runner):
    said = msgspec.to_builtins(PROBES)
    rerun = runner.finish(reviewer, case, {RESULT: result()}, replace(PLAN, probe=True), probes=said)

    with rerun_files.files_of(rerun).open(rerun_files.SUMMARY_FILE) as file:
        assert b"is typed at line 5 of wave.py." in file.readlines()[3]


def test_a_signed_report_gets_the_gist(owner, case, runner):
    said = msgspec.to_builtins(PROBES)
    runner.finish(owner, case, {RESULT: result()}, replace(PLAN, probe=True), probes=said)

    _, pdf = acting.issue(owner, case.revision.submission)

    assert "is typed at line 5 of wave.py." in " ".join(acting.pages_of(pdf))
    assert probes_in_brief(PROBES) == (
        "We broke 1 function, and 1 of 3 flags changed. 1 verdict is typed in the code. "
        "1 other did not change when we broke these functions. “<b>verdict” is typed at line 5 of wave.py. "
        "Both sides of a comparison were identical to the last bit at line 3 of wave.py. "
        "The functions broken: solve."
    )
