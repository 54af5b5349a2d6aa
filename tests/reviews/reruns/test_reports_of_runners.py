"""What the site makes of a runner's report, which it does not trust."""

import hashlib
import json

import pytest

from reviews.cases import bindings
from reviews.models import Anchor, Rerun
from reviews.reruns import vetting
from tests.support import tracing
from tests.support.calling import Caller, file
from tests.support.reruns.rerunning import RESULT, queue, result
from workspaces.reruns.model import Plan


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def test_the_outcome_follows_the_files_and_a_mishap_is_never_different(owner, case, runner):
    edited = {RESULT: result(0.048)}
    anything = Plan("python wave.py")
    outcomes = [
        runner.finish(owner, case, {RESULT: result()}),
        runner.finish(owner, case, {RESULT: result(seconds=9)}),
        runner.finish(owner, case, edited),
        runner.finish(owner, case, {}),
        runner.finish(owner, case, {RESULT: result(), "wave.svg": b"<svg>2</svg>"}, anything),
        runner.finish(owner, case, {"other.txt": b""}, anything),
        runner.finish(owner, case, edited, result="failed", exit_code=1),
        runner.finish(owner, case, edited, result="timed_out", exit_code=None),
        runner.finish(owner, case, edited, result="could_not_run", exit_code=None),
    ]
    assert [rerun.outcome for rerun in outcomes] == ["same", *Rerun.Outcome.values]
    assert [Caller(owner).get(f"reruns/{rerun.pk}/")["anchors"] for rerun in outcomes[-3:]] == [[], [], []]
    assert (case.verdicts.count(), case.decision_or_none) == (0, None)


def test_the_site_hashes_and_compares_whatever_the_runner_says(owner, case, runner):
    lie = {"path": RESULT, "result": "identical", "produced_sha256": sha256(result())}
    rerun = runner.finish(owner, case, {RESULT: result(0.048, seconds=9)}, outputs=[lie])
    (output,) = Caller(owner).get(f"reruns/{rerun.pk}/")["report"]["outputs"]
    assert (output["result"], output["produced_sha256"]) == ("different", sha256(result(0.048, seconds=9)))
    assert output["differences"] == [{"where": "rel_error", "submitted": "0.008", "produced": "0.048"}]
    assert [ignored["where"] for ignored in output["ignored"]] == ["runtime_seconds"]


def test_of_large_files_the_runners_comparison_is_kept_if_the_hashes_allow_it(
    owner, case, runner, monkeypatch
):
    monkeypatch.setattr(vetting, "MAX_BYTES_COMPARED_HERE", 10)
    queue(owner, case)
    lease, produced = runner.take(), {RESULT: result(seconds=9)}
    hashes = {"submitted_sha256": sha256(result()), "produced_sha256": sha256(produced[RESULT])}
    honest = {"path": RESULT, "result": "equal", **hashes}
    for outputs in ([], [honest] * 2, [honest | {"result": "identical"}], [honest | {"produced_sha256": ""}]):
        runner.report(lease, produced, 422, outputs=outputs)
    runner.report(lease, produced, outputs=[honest])
    assert Rerun.objects.values_list("outcome", "compared_by_runner").get() == ("same", True)


def test_an_unusable_report_is_refused_and_the_lease_still_holds(owner, case, runner, monkeypatch):
    monkeypatch.setenv("REPROOF_RERUN_MAX_OUTPUT_BYTES", "1000")
    queue(owner, case)
    lease, good = runner.take(), {RESULT: result()}
    for path in ("../up", "/top", "a//b", "", "line\nbreak", "nul\0", "x" * 1001):
        runner.report(lease, {path: b"1"}, 422)
    for produced in ({"a": b"1", "a/b": b"2"}, {RESULT: b"1" * 1001}, {str(n): b"" for n in range(1001)}):
        runner.report(lease, produced, 422)
    for said in (
        {"result": "verified"},
        {"exit_code": 1},
        {"log": "x" * 200_001},
        {"reason": "nul\0"},
        {"workspace_digest": "0" * 64},
        {"plan": lease["plan"] | {"command": "true"}},
    ):
        runner.report(lease, good, 422, **said)
    twice = json.dumps([{"path": RESULT, "size": 0}, {"path": RESULT, "size": len(result())}])
    for form in (
        {"report": file(b"[" * 100_000)},
        {"report": file(b"\xff")},
        {"listing": "{"},
        {"listing": twice},
        {"files": file(result()[:-1])},
        {"files": file(result() + b" ")},
    ):
        runner.report(lease, good, 422, form=form)
    runner.beat(lease, "x" * 200_001, 400)
    assert runner.report(lease, good)["state"] == "finished"


@pytest.mark.parametrize(
    ("produced", "log", "expected"),
    [
        ({RESULT: result(0.048)}, "rel_error: 0.05", ("outside", "0.048")),
        ({}, "rel_error: 0.002", ("within", "0.002")),
        ({}, "nothing", ("unobserved", None)),  # and not the submitted file's value
    ],
)
def test_anchors_are_applied_only_to_what_the_rerun_wrote_or_printed(
    produced, log, expected, owner, case, runner
):
    api = Caller(owner)
    (anchor,) = api.get(f"reruns/{runner.finish(owner, case, produced, log=log).pk}/")["anchors"]
    assert (anchor["result"], anchor["value"]) == expected
    assert api.get(f"cases/{case.pk}/")["anchor"] == "within"


def test_a_value_that_a_reviewer_typed_is_never_taken_for_the_reruns(owner, case, runner):
    bindings.bind_to_typed_value(
        owner, case.revision, Anchor.objects.get(), value="0.008", at="README.md#L7", unit="ratio", seen=0
    )
    rerun = runner.finish(owner, case, {RESULT: result(0.048)})
    (anchor,) = Caller(owner).get(f"reruns/{rerun.pk}/")["anchors"]
    assert (anchor["result"], anchor["value"]) == ("unobserved", None)


def test_what_a_runner_sends_is_shown_as_text_and_without_secrets(owner, case, runner, as_user):
    text = f"<script>alert(1)</script> {tracing.SECRET}"
    rerun, client, api = queue(owner, case), as_user(owner), Caller(owner)
    lease = runner.take()
    runner.beat(lease, text)
    shown = [client.get(f"/reruns/{rerun.pk}/progress/").text, str(api.get(f"reruns/{rerun.pk}/"))]
    runner.report(lease, {RESULT: result(text)}, log=text, adaptations=[text], command=text, reason=text)
    shown += [client.get(rerun.get_absolute_url()).text, str(api.get(f"reruns/{rerun.pk}/"))]
    assert [("alert(1)" in page, tracing.SECRET in page) for page in shown] == [(True, False)] * 4
    assert ["<script>alert" in page for page in shown[::2]] == [False, False]
