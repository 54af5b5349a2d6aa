"""Whether a report or summary would say something else if it were issued today.

The data that is attached to the PDF is compared with today's, so whatever is printed is covered without being
listed here. What is listed is only what an upgrade may change while the review stays as it was.
"""

import json
from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.db.models import Max

from reviews import access
from reviews.models import Membership, Report, Role, Summary
from reviews.reports import report_data, summary_data
from reviews.reports.pdf.signatures import ATTACHMENT_NAME
from reviews.reports.review_json.encoding import json_digest, to_json
from workspaces import checks
from workspaces.evidence import model
from workspaces.files import pdfs
from workspaces.storage import store
from workspaces.traces.events import INDEX_VERSION

# Which readers and checks this release has. Each report and summary stores it.
READER_VERSIONS = f"evidence {model.VERSION}, checks {checks.VERSION}, traces {INDEX_VERSION}"
_SUMMARY_CACHE_SECONDS = 600

Json = dict[str, Any]


@dataclass(frozen=True)
class _OwnParts:
    """The parts of a `review.json` that are Reproof's own. A path is the keys that lead there, with dots."""

    # Phrases that a release may reword. It matters only whether there is one.
    wording: frozenset[str]
    # What is read from the submitted files, which is compared only if the same readers read it.
    readings: frozenset[str]
    # What is worked out from the rest, or tells of the PDF itself.
    ignored: frozenset[str]


def _in_every_case(*paths: str) -> list[str]:
    return [f"{cases}.{path}" for cases in ("cases", "retired_cases") for path in paths]


_OWN_PARTS_OF_REPORT = _OwnParts(
    wording=frozenset(
        [
            "workspace.format_label",
            "rubric.format_label",
            "repository.contents.label",
            "anchors.rule",
            "anchors.summary",
            "anchors.why",
            "reruns.anchors.summary",
            "reruns.anchors.why",
            *_in_every_case("verdicts.stale_because", "verdicts.tags", "targets.evidence"),
        ]
    ),
    readings=frozenset(
        [
            "completion",
            "hashes",
            "runs",
            "findings",
            "trace",
            "reruns.anchors",
            "repository.write_up",
            "repository.guesses",
            "repository.contents",
            *_in_every_case("targets", "recorded", "own_rule"),
        ]
    ),
    ignored=frozenset(["schema", "gaps", "personal", "report", "cases.chain"]),
)
_OWN_PARTS_OF_SUMMARY = _OwnParts(
    wording=frozenset(["gaps.text", "gaps.about"]),
    readings=frozenset(["completion", "spreads", "gaps"]),
    ignored=frozenset(["schema", "report"]),
)


def report_has_changed(report: Report) -> bool:
    """Say whether the submission's latest revision and its review differ from what the report prints."""
    revision = report.submission.latest
    if report_data.revision_review_digest(revision) != report.review_digest:
        return True
    data = report_data.build_report_data(revision)
    if json_digest([data, report.signing_key, report.review_digest]) == report.content_digest:
        return False  # the usual answer, which needs no look into the PDF
    printed = _attached_data(report)
    today = json.loads(to_json(data))
    if printed is None or _dismissals_in(printed) != _dismissals_in(today):
        return True
    if _cases_with_leads(printed) != _cases_with_leads(today):
        return True
    return _Comparison.for_issued(report, _OWN_PARTS_OF_REPORT).differ(printed, today)


def summary_has_changed(summary: Summary) -> bool:
    """Say whether the challenge differs from what the summary prints.

    Counting a large challenge takes seconds, so the answer is kept until someone next does anything in it.
    """
    challenge = summary.challenge
    if summary_data.challenge_review_digest(challenge) != summary.review_digest:
        return True
    last_action_id = challenge.audit_entries.aggregate(last=Max("pk"))["last"]
    key = f"summary-changed:{summary.uuid}:{last_action_id}"
    return bool(cache.get_or_set(key, lambda: _summary_counts_differ(summary), _SUMMARY_CACHE_SECONDS))


def _summary_counts_differ(summary: Summary) -> bool:
    organizer = _organizer_who_sees_the_same(summary)
    printed = _attached_data(summary)
    if organizer is None or printed is None:
        return True
    today = json.loads(to_json(summary_data.build_summary_data(organizer, len(summary.withheld))))
    return _Comparison.for_issued(summary, _OWN_PARTS_OF_SUMMARY).differ(printed, today)


def _organizer_who_sees_the_same(summary: Summary) -> Membership | None:
    """Return an organizer from whom the same submissions are withheld as from the summary."""
    challenge = summary.challenge
    for member in challenge.memberships.filter(role=Role.ORGANIZER).select_related("user"):
        withheld = access.own_or_conflicted_submissions(challenge, member.user).values_list("pk", flat=True)
        if set(withheld) == set(summary.withheld):
            return member
    return None


def _attached_data(issued: Report | Summary) -> Json | None:
    """Return the `review.json` of the stored PDF, or None if the store has lost that."""
    try:
        file = store.open_blob(issued.sha256)
    except FileNotFoundError:
        return None
    with file:
        attached: Json = json.loads(pdfs.read_attachment(file, ATTACHMENT_NAME))
    return attached


def _dismissals_in(data: Json) -> set[tuple[str, ...]]:
    """Return what people dismissed and why. Unlike the findings themselves, no upgrade changes that."""
    return {
        (finding["code"], finding["at"], finding["dismissed"]["by"], finding["dismissed"]["reason"])
        for finding in data["findings"]
        if finding.get("dismissed")
    }


def _cases_with_leads(data: Json) -> list[int]:
    """Return the positions of the cases with a confirmed lead. A key that appears is otherwise no change."""
    return [case["position"] for case in data["cases"] if "leads" in case]


@dataclass(frozen=True)
class _Comparison:
    """Compares the data that was printed with today's, less what an upgrade may have changed."""

    wording: frozenset[str]
    skipped: frozenset[str]

    @classmethod
    def for_issued(cls, issued: Report | Summary, own_parts: _OwnParts) -> "_Comparison":
        if issued.reader_versions == READER_VERSIONS:
            return cls(own_parts.wording, own_parts.ignored)
        return cls(own_parts.wording, own_parts.ignored | own_parts.readings)

    def differ(self, printed: Any, today: Any, path: str = "") -> bool:
        """Say whether two values at a path differ. A key that only a later release writes was not printed."""
        if path in self.skipped:
            return False
        if path in self.wording:
            return bool(printed) != bool(today)
        if isinstance(printed, dict) and isinstance(today, dict):
            prefix = f"{path}." if path else ""
            return any(self.differ(value, today.get(key), prefix + key) for key, value in printed.items())
        if isinstance(printed, list) and isinstance(today, list) and len(printed) == len(today):
            return any(self.differ(then, now, path) for then, now in zip(printed, today, strict=True))
        return bool(printed != today)
