"""What went wrong while reading a trace: all of it counted, the first few of each kind kept."""

import re
from collections import Counter

from workspaces.evidence.model import Finding, Severity
from workspaces.text.strings import format_count, one_line
from workspaces.traces.ledger import RecordLedger

MAX_FINDINGS_PER_CODE = 20
MAX_MESSAGE_LENGTH = 500
MAX_QUOTED_NAME_LENGTH = 40

BAD_LINE = "trace-bad-line"
UNKNOWN_RECORD = "trace-unknown-record"

_NAMED_LIKE_CALL = re.compile("tool|call|command|action|function|exec", re.IGNORECASE)


class ReadingNotes:
    """The findings about one trace. `counts` has the number of each code, kept or not."""

    def __init__(self, ledger: RecordLedger | None = None) -> None:
        self.ledger = ledger or RecordLedger()
        self.may_hide_calls = False  # some unknown kind of record is named like a tool call
        self.counts: Counter[str] = Counter()
        self.plain_lines = 0  # of text among the records, such as standard error
        self._first_plain_line_at = ""
        self._kept_by_code: dict[str, list[Finding]] = {}

    def add(self, code: str, message: str, at: str, severity: Severity = "warning") -> None:
        self.counts[code] += 1
        if self.counts[code] <= MAX_FINDINGS_PER_CODE:
            finding = Finding(code, severity, one_line(message, MAX_MESSAGE_LENGTH), at)
            self._kept_by_code.setdefault(code, []).append(finding)

    def add_bad_line(self, message: str, at: str) -> None:
        self.ledger.leave_out("unreadable")
        self.add(BAD_LINE, message, at)

    def add_plain_line(self, at: str) -> None:
        """Note a line that was never a record. No event is lost with it, so all such make one fact."""
        self.ledger.leave_out("unreadable")
        self.plain_lines += 1
        self._first_plain_line_at = self._first_plain_line_at or at

    def add_unread_rest(self, error: Exception, at: str) -> None:
        """Note that a document cannot be read from here on. The rest of it counts as one record."""
        self.ledger.open_record(at, None)
        self.add_bad_line(f"{error} The rest was not read.", at)

    def add_unknown_record(self, kind: str, at: str = "") -> None:
        """Note that the open record, or its part at `at`, is of a kind that the reader does not know."""
        self.ledger.leave_out("unknown")
        self.may_hide_calls = self.may_hide_calls or bool(_NAMED_LIKE_CALL.search(kind))
        # Findings are not masked, so only what looks like the name of a kind is quoted.
        is_name = len(kind) <= MAX_QUOTED_NAME_LENGTH and kind.replace("_", "").replace("-", "").isalpha()
        quoted = f" “{kind}”" if is_name else ""
        self.add(
            UNKNOWN_RECORD,
            f"A record of the unknown kind{quoted} is not shown.",
            at or self.ledger.at,
            "info",
        )

    def add_missing_file(self, description: str, at: str) -> None:
        """Note that the trace refers to a file that is absent. `description` starts the sentence."""
        self.add("trace-file-missing", f"{description} is not in the upload.", at)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The kept findings by code, each group followed by one that counts those left out."""
        findings = []
        for code, kept in self._kept_by_code.items():
            findings.extend(kept)
            if left_out := self.counts[code] - len(kept):
                findings.append(Finding(code, kept[0].severity, f"And {left_out:,} more of this kind."))
        if self.plain_lines:
            message = (
                f"This trace has {format_count(self.plain_lines, 'line')} of plain text, such as standard "
                "error, that no event shows. See “About this run” in the trace."
            )
            findings.append(Finding(BAD_LINE, "info", message, self._first_plain_line_at))
        return tuple(findings)
