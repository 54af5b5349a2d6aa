"""`review.json` is a public contract: a key may be added, but none is renamed, removed or moved."""

import json

import msgspec
import pytest
from msgspec import inspect

from reviews.reports.review_json.heading import read_heading
from reviews.reports.review_json.report import ReportData
from reviews.reports.review_json.summary import SummaryData

# The keys of each object, in order, by its path from the top of the file.
IMPRINT = "id number issued_at issued_by supersedes signer certificate_sha256 verify_at"
SCORE = "leaves score finished graded counts share progress range"
LINK = "text at note doubtful"
CASE = """name position text self_declared drafted_by is_suggested links_confirmed_by rests_on_citations
    targets recorded own_rule anchor anchors state decision proposed decided_by unconfirmed verdicts"""
WITHIN_A_CASE = {
    "targets": """id title path recorded recorded_is_quotation evidence seed runs own_rule figures excerpts
        added_by quotation""",
    "targets.own_rule": "text result clauses at",
    "targets.own_rule.clauses": "text result why readings summary share_used",
    "targets.own_rule.clauses.readings": "metric result",
    "targets.own_rule.clauses.readings.metric": "key value at",
    "targets.figures": "at title sha256",
    "verdicts": "value by at revision reasons reduced tags citations is_ruling stale_because",
    "verdicts.citations": "at text",
    "made": "by at revision source reworded_by",
    "made.source": "at text",
}
REPORT_KEYS = {
    "": """schema challenge paper submission workspace claims_version completion hashes runs anchor_counts
        anchors cases retired_cases findings rubric all_released gaps trace attachments repository git
        reruns personal report""",
    "challenge": "name synthetic",
    "paper": "id title",
    "submission": "id title participant revision",
    "workspace": "digest format format_label files size",
    "completion": "recorded recorded_at recorded_errors result conditions absent",
    "completion.conditions": "code group label result remarks",
    "completion.conditions.remarks": "text at",
    "anchors": """id version label rule measure reference comparator threshold source drafted_by fixed_by
        fixed_at fixed_before_upload result value discrepancy headroom summary why at how""",
    "cases": f"{CASE} released release answers model_opinion made chain leads",
    **{f"cases.{path}": keys for path, keys in WITHIN_A_CASE.items()},
    "cases.release": "number at decision",
    "cases.answers": "text at",
    "cases.model_opinion": "model value reasons unsupported",
    "cases.leads": "model text citations confirmed_by",
    "cases.leads.citations": "at text",
    "cases.chain": "strands scripts runs values scale passages",
    "cases.chain.strands": "number sentence result script run",
    **{f"cases.chain.strands.{step}": LINK for step in ("sentence", "result", "script", "run")},
    **{f"cases.chain.{listed}": LINK for listed in ("scripts", "runs")},
    **{f"cases.chain.{pairs}": "label ours paper note doubtful" for pairs in ("values", "scale")},
    **{
        f"cases.chain.{pairs}.{side}": "text at"
        for pairs in ("values", "scale")
        for side in ("ours", "paper")
    },
    "cases.chain.passages": "part text at",
    "retired_cases": f"{CASE} made set_aside",
    "retired_cases.set_aside": "by at reason judged_by",
    **{f"retired_cases.{path}": keys for path, keys in WITHIN_A_CASE.items()},
    "findings": "code severity message at dismissed",
    "findings.dismissed": "by reason",
    "rubric": f"""version format format_label sha256 drafted_items {SCORE} stages stage_details graded_by
        items models""",
    "rubric.stage_details": f"name {SCORE}",
    "rubric.items": "item key text drafted_by under stage weight share result grades",
    "rubric.items.grades": "value by at note citations is_ruling with_others carried_from",
    "rubric.items.grades.citations": "at text",
    "rubric.models": f"model sha256 same_rubric was_asked {SCORE} stages stage_details",
    "rubric.models.stage_details": f"name {SCORE}",
    "gaps": "text about",
    "trace": """presence runs unreadable models seconds tokens tokens_uncertain cost_usd tool_calls
        failed_commands failed_background_jobs partial unread interventions held_in""",
    "attachments": "name by at files folder digest",
    "repository": "write_up write_up_chosen_by guesses contents",
    "repository.guesses": "text at",
    "repository.contents": "key label count first",
    "git": "url ref commit folders submodule_count submodules lfs_pointer_count lfs_pointers",
    "reruns": """id cases queued_by ended_at runner plan command adaptations result exit_code seconds outcome
        summary outputs compared_by anchors probes limits versions workspace_digest folder report_sha256
        log_sha256""",
    "reruns.anchors": "id label result value summary why at",
    "report": IMPRINT,
}
SUMMARY_KEYS = {
    "": """schema challenge policy release counts completion anchor_counts verdicts opposite audit agreement
        spreads leaderboard gaps report""",
    "challenge": "name synthetic",
    "policy": "points reviews_needed confirm_falsified",
    "release": "number at",
    "counts": "submissions participants papers withdrawn withheld official_claims decided released",
    "verdicts": "value points decided released model_only",
    "opposite": "people model",
    "audit": "drawn drawn_from drawn_on is_complete rate",
    "audit.rate": "wrong read clusters low high share",
    "agreement": "people model",
    "agreement.people": "alpha cases agreed matrix",
    "agreement.people.matrix": "labels counts",
    "agreement.model": "alpha cases agreed matrix",
    "agreement.model.matrix": "labels counts",
    "spreads": "headroom seconds cost_usd",
    "spreads.headroom": "bands unknown",
    "spreads.seconds": "bands unknown",
    "spreads.cost_usd": "bands unknown",
    "leaderboard": """rank participant submissions claims decided points released released_points judged
        judge_points judge_points_on_older_claims withheld judge_rank""",
    "gaps": "text number of about",
    "report": IMPRINT,
}


def keys_by_path(described, path=""):
    """Return the keys of every object that a type can hold. An array or a null adds nothing to a path."""
    keys = {}
    if isinstance(described, inspect.StructType):
        keys[path] = [field.encode_name for field in described.fields]
        for field in described.fields:
            keys |= keys_by_path(field.type, f"{path}.{field.encode_name}".removeprefix("."))
    elif isinstance(described, inspect.UnionType):
        for alternative in described.types:
            keys |= keys_by_path(alternative, path)
    elif isinstance(described, inspect.CollectionType):
        keys |= keys_by_path(described.item_type, path)
    return keys


@pytest.mark.parametrize(("struct", "pinned"), [(ReportData, REPORT_KEYS), (SummaryData, SUMMARY_KEYS)])
def test_the_keys_and_their_order_are_pinned(struct, pinned):
    assert keys_by_path(inspect.type_info(struct)) == {path: keys.split() for path, keys in pinned.items()}


def test_the_schemas_are_pinned():
    first_fields = [msgspec.structs.fields(struct)[0] for struct in (ReportData, SummaryData)]
    assert [field.default for field in first_fields] == ["reproof.review/1", "reproof.summary/1"]


def test_a_heading_is_read_from_a_version_with_other_keys():
    heading = read_heading({"schema": "reproof.summary/2", "challenge": {"name": "Spring", "new": 1}})
    assert (heading.is_summary, heading.challenge.name, heading.workspace.digest) == (True, "Spring", None)


@pytest.mark.parametrize("text", ["[]", "null", "{}", '{"schema": 1}', '{"schema": "other/1"}'])
def test_other_json_has_no_heading(text):
    with pytest.raises(ValueError, match=r"Expected|Unknown schema"):
        read_heading(json.loads(text))
