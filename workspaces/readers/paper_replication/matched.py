"""What the gate demands of each row that the agent marked MATCHED."""

import re

from workspaces.evidence.model import CheckOutcome
from workspaces.files.trees import is_within, safe_join
from workspaces.readers.paper_replication import layout as paths
from workspaces.readers.paper_replication.comparisons import check_comparison
from workspaces.readers.paper_replication.conditions import GateSheet
from workspaces.readers.paper_replication.layout import WorkspaceLayout, normalise_path
from workspaces.readers.paper_replication.matrix import MatrixRow
from workspaces.readers.paper_replication.records import HASHED_FILES, HarnessRecords, HashedFile, JsonRecord
from workspaces.text.patterns import lazy_pattern
from workspaces.text.values import as_list, as_object, as_text

_MAX_SCANNED_CODE_BYTES = 512 * 1024
# Words which admit that an output was shaped to look like the paper's.
_FITTING_WORDS = lazy_pattern(
    r"artifact generator|pattern generator|paper pattern|reported figure(/table)? patterns"
    r"|fit(ted)? to paper|hard[- ]coded paper",
    re.IGNORECASE,
)
_CONDITIONS_ON_PROVENANCE = (
    *(hashed_file.condition for hashed_file in HASHED_FILES),
    "method",
    "baseline",
    "run",
    "run-output",
    "no-fitting",
)


class MatchedRowChecker:
    """Marks the gate's conditions on matched rows.

    Unlike the harness, it goes on after an absent output, so that every absent file is listed.
    """

    def __init__(self, records: HarnessRecords, sheet: GateSheet) -> None:
        self.records = records
        self.sheet = sheet
        self.layout = records.layout
        self.paper_hashes = _indexed_paper_hashes(records.layout)
        self.paper_folders = ["paper/source_tree"]
        if extracted_folder := records.extracted_paper_folder:
            self.paper_folders.append(extracted_folder)

    def check_row(self, row: MatrixRow) -> None:
        """Mark every condition that applies to `row`."""
        self._check_output(row)
        if provenance := self._require_provenance(row):
            for hashed_file in HASHED_FILES:
                self._check_hash(row, provenance, hashed_file)
            self._check_paths_agree(row, provenance)
            self._check_places_allowed(provenance)
            self._check_declarations(row, provenance)
            self._check_credited_run(row, provenance)
            self._check_no_fitting(row, provenance)
        if row.kind in ("figure", "table", ""):
            check_comparison(self.records, self.sheet, row)
        if row.kind in ("figure", "table"):
            self._check_report_mentions(row)

    def _is_allowed_place(self, recorded: str, *forbidden_folders: str) -> bool:
        """Return whether a path lies in the workspace, outside the paper's source and `forbidden_folders`."""
        path = safe_join("", recorded)
        if not path:
            return False
        return not any(is_within(path, folder) for folder in (*forbidden_folders, *self.paper_folders))

    def _check_output(self, row: MatrixRow) -> None:
        """Mark whether the output exists, lies where an output may, and is not a file of the paper."""
        sheet = self.sheet
        if not row.output:
            sheet.mark("output-exists", CheckOutcome.FAIL, f"{row.key} names no output.", row.at)
            return
        path = sheet.require_file("output-exists", row.output, row.at)
        is_allowed = self._is_allowed_place(row.output, "artifacts/paper_figures")
        sheet.require("output-place", is_allowed, f"{row.output} may not be an output.", row.at)
        if self.paper_hashes is None:
            sheet.cannot_tell("The indexes of the paper's files are absent or unreadable.", "output-original")
        elif path is None:
            sheet.cannot_tell("An absent output cannot be compared.", "output-original")
        else:
            is_own = self.layout.tree.sha256(path) not in self.paper_hashes
            sheet.require("output-original", is_own, f"{path} is a file of the paper.", path)

    def _require_provenance(self, row: MatrixRow) -> JsonRecord | None:
        """Mark whether the harness recorded the row's provenance, and return it if it can be read.

        If it cannot, the conditions that rest on it are marked as unknown.
        """
        provenance = self.records.provenance_by_target.get(row.id)
        if path := self.sheet.require_file("provenance", row.provenance_path, row.at):
            is_genuine = provenance and provenance["generated_by"] == "paper_harness.register-target-artifact"
            self.sheet.require("provenance", is_genuine, f"{path} is unreadable or not the harness's.", path)
        if provenance is None:
            self.sheet.cannot_tell(f"{row.key} has no provenance to read.", *_CONDITIONS_ON_PROVENANCE)
        return provenance

    def _check_hash(self, row: MatrixRow, provenance: JsonRecord, hashed_file: HashedFile) -> None:
        """Mark whether one of the files that provenance names is there and has its recorded hash."""
        sheet = self.sheet
        code = hashed_file.condition
        check = self.records.hash_checks[row.id].get(hashed_file.role)
        if check is None:
            why = f"{row.key} records no path and hash for its {hashed_file.role}."
            sheet.mark(code, CheckOutcome.FAIL, why, provenance.at)
            return
        if not sheet.require_file(code, provenance[hashed_file.path_field], check.at):
            return
        path = check.path
        match check.state:
            case "match":
                sheet.mark(code, CheckOutcome.PASS)
            case "line_endings":
                sheet.mark(code, CheckOutcome.PASS, f"{path} matches but for its line endings.", path)
            case "changed":
                sheet.mark(code, CheckOutcome.FAIL, f"{path} has changed since it was recorded.", path)
            case "absent":  # there is a file, but without its contents
                sheet.mark(code, CheckOutcome.FAIL, f"{path} is only a Git LFS pointer.", path)

    def _check_paths_agree(self, row: MatrixRow, provenance: JsonRecord) -> None:
        """Mark whether provenance names the same output and settings as the row."""
        at = provenance.at
        is_same_output = normalise_path(provenance["output_path"]) == row.output
        self.sheet.require("output-hash", is_same_output, f"{row.key}: provenance names another output.", at)
        if row["config"]:
            is_same = normalise_path(row["config"]) == normalise_path(provenance["config_path"])
            self.sheet.require("config-hash", is_same, f"{row.key}: provenance names other settings.", at)

    def _check_places_allowed(self, provenance: JsonRecord) -> None:
        """Mark whether the code, the settings and the paper trace lie where the harness allows."""
        at = provenance.at
        for code, field in (("code-hash", "code_path"), ("config-hash", "config_path")):
            if recorded := provenance[field]:
                is_allowed = self._is_allowed_place(recorded, "artifacts", "paper")
                self.sheet.require(code, is_allowed, f"{recorded} lies in a place that is not allowed.", at)
        if paper_trace := normalise_path(provenance["paper_trace_path"]):
            is_allowed = is_within(paper_trace, "spec")
            self.sheet.require("trace-hash", is_allowed, f"{paper_trace} is not under spec/.", at)

    def _check_declarations(self, row: MatrixRow, provenance: JsonRecord) -> None:
        """Mark whether provenance describes the method, and declares it to be the paper's own."""
        at = provenance.at
        components = as_list(provenance.fields.get("method_components"))
        is_described = (
            any(as_text(component) for component in components) and provenance["implementation_summary"]
        )
        self.sheet.require("method", is_described, f"{row.key} lacks components or a summary.", at)
        declares_baseline_by_field = {
            "claim_mode": provenance["claim_mode"].lower() == "baseline",
            "implementation_kind": provenance["implementation_kind"].lower() == "paper-method",
            "baseline_faithful": provenance.fields.get("baseline_faithful") is True,
            "deviation_notes": provenance["deviation_notes"].lower() in ("", "none", "n/a"),
        }
        for field, holds in declares_baseline_by_field.items():
            self.sheet.require("baseline", holds, f"{row.key}: {field} departs from the baseline.", at)

    def _check_credited_run(self, row: MatrixRow, provenance: JsonRecord) -> None:
        """Mark whether the harness recorded the credited run, it succeeded, and it declared this output."""
        sheet = self.sheet
        run = self.records.credited_run(provenance)
        if run is None:
            why = f"{row.key}: run “{provenance['run_id']}” is not recorded."
            sheet.mark("run", CheckOutcome.FAIL, why, provenance.at)
            sheet.cannot_tell(f"{row.key} has no run to read.", "run-output")
            return
        is_genuine = run["generated_by"] == "paper_harness.track-run"
        sheet.require("run", is_genuine, f"{run.id} was not recorded by the harness.", run.at)
        sheet.require("run", run.exit_code == 0, f"{run.id} did not exit with 0.", run.at)
        declared_outputs = run.output_hashes
        is_declared = not declared_outputs or row.output in declared_outputs  # a run need not declare any
        sheet.require("run-output", is_declared, f"{run.id} does not declare {row.output}.", run.at)

    def _check_no_fitting(self, row: MatrixRow, provenance: JsonRecord) -> None:
        """Mark whether the method's description, the run's command or the code speaks of fitting."""
        texts_by_place = {
            provenance.at: f"{provenance['implementation_summary']}\n{provenance['method_label']}"
        }
        if run := self.records.credited_run(provenance):
            texts_by_place[run.at] = run["command"]
        code_path = self.layout.find(provenance["code_path"])
        if code_path is None:
            self.sheet.cannot_tell("Absent code cannot be read.", "no-fitting")
        elif self.layout.tree.files[code_path].size <= _MAX_SCANNED_CODE_BYTES:
            texts_by_place[code_path] = self.records.files.text(code_path)
        for at, text in texts_by_place.items():
            if words := _FITTING_WORDS.search(text):
                self.sheet.mark("no-fitting", CheckOutcome.FAIL, f"{row.key}: “{words[0]}” occurs.", at)
            else:
                self.sheet.mark("no-fitting", CheckOutcome.PASS)

    def _check_report_mentions(self, row: MatrixRow) -> None:
        """Mark whether the report's TeX has the row's label and names its output."""
        sheet = self.sheet
        code = "report-mentions"
        label = row["report_anchor"]
        sheet.require(code, label, f"{row.key} has no report_anchor.", row.at)
        if path := sheet.require_file(code, paths.REPORT_TEX):
            tex = self.records.files.text(path)
            sheet.require(code, label in tex, f"“{label}” is not in it.", path)
            names_output = row["output_path"] in tex or row.output in tex
            sheet.require(code, names_output, f"{row.output} is not named in it.", path)


def _indexed_paper_hashes(layout: WorkspaceLayout) -> set[str] | None:
    """Return the hashes of the paper's files as written, or None if a required index cannot be read."""
    hashes = set()
    for index_name, list_key in paths.PAPER_INDEXES.items():
        index = layout.json_object(index_name)
        if index is None and index_name != paths.PAGE_INDEX:  # the index of pages is optional
            return None
        for entry in as_list(as_object(index).get(list_key)):
            hashes.add(as_text(as_object(entry).get("sha256")))
    return hashes
