"""A file that the code reads, which the upload lacks and the same script does not write."""

import ast
import posixpath
import re
from collections.abc import Iterator

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.file_uses import UNKNOWN, FileUse, file_uses
from workspaces.checks.needs.upload import UploadNames, fits
from workspaces.checks.places import each_in_its_place
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import suffix
from workspaces.text.patterns import lazy_pattern

_MAX_NAMES = 100  # of absent files, and of patterns that they are held against
_MIN_SPELLED_CHARACTERS = 3
_DATA_FILE = lazy_pattern(
    r"[\w .,()+=*-]+\.(?:csv|tsv|jsonl?|txt|np[yz]|pkl|pickle|pth?|ckpt|h5|hdf5|mat|xlsx?|parquet|dta|rds|"
    r"rdata|sav)",
    re.IGNORECASE,
)
_WEIGHT_SUFFIXES = (".pt", ".pth", ".ckpt", ".h5", ".safetensors", ".bin", ".tar", ".zip", ".pkl", ".keras")
_LOADS_WEIGHTS = ("torch.load", "load_weights", "load_from_checkpoint", "load_checkpoint", "load_state_dict")
_CREDENTIAL = lazy_pattern(r"token\b|secret|api.?key|credential", re.IGNORECASE)
_RESULT_PATH = lazy_pattern(
    r"result|output|metric|score|histor|(?<![a-z])(?:logs?|runs?|evals?)(?![a-z])", re.IGNORECASE
)
_RESULT_FOLDER = lazy_pattern(r"(?:^|/)((?:results?|outputs?|logs|runs|evidence|artifacts))/")
_DOWNLOADS = lazy_pattern(r"download|urlretrieve|wget |curl |gdown|git clone|extractall|unzip", re.IGNORECASE)
_SAYS_WHERE_TO_GET = lazy_pattern(
    r"download|obtain|drive\.google|dropbox|zenodo|kaggle|osf\.io|on request|not (?:included|distributed|"
    r"shared)|"
    r"proprietary|licen[cs]ed data",
    re.IGNORECASE,
)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report each script that reads absent files or weights, and a folder of results that Git ignores."""
    names = workspace.shared(UploadNames)
    if not names.scripts:
        return
    uses = list(file_uses(workspace))
    findings = [*_check_reads(uses, workspace, names)]
    of_inputs = [finding for finding in findings if finding.code == "input-absent"]
    yield from each_in_its_place(of_inputs)
    yield from each_in_its_place(finding for finding in findings if finding.code == "result-absent")
    yield from each_in_its_place(_check_absent_weights(workspace, names))
    yield from _check_ignored_outputs(uses, names)


def _check_reads(uses: list[FileUse], workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Finding]:
    """Yield a finding for the absent files of each script. Those that no code writes come first."""
    writers = _Writers(uses)
    unwritten: dict[str, list[FileUse]] = {}
    made_elsewhere: dict[str, list[FileUse]] = {}
    for use in sorted(_absent_reads(uses, names), key=lambda use: not names.is_relied_on(use.script)):
        scripts = writers.of(use)
        if use.script not in scripts:
            (made_elsewhere if scripts else unwritten).setdefault(use.script, []).append(use)
    for absent in unwritten.values():
        yield _finding_for(absent, workspace, names)
    for absent in made_elsewhere.values():
        first = absent[0]
        message = (
            f"The code reads {_list_of(absent)}, which the upload lacks. {writers.of(first)[0]} may write "
            f"{_name_of(first)}, so a rerun may make it again."
        )
        is_result = _RESULT_PATH.search(first.path) and suffix(first.path) not in (".pt", ".pth", ".ckpt")
        code = "result-absent" if is_result else "input-absent"
        yield Finding(code, "info", message, first.at, targets=first.targets)


def _absent_reads(uses: list[FileUse], names: UploadNames) -> Iterator[FileUse]:
    """Yield each script's first read of each file of data that the upload lacks."""
    reads: dict[tuple[str, str], FileUse] = {}
    for use in filter(_reads_data, uses):
        if UNKNOWN in _name_of(use) or not names.has_file_named_as(use.path):
            reads.setdefault((use.script, _name_of(use)), use)
    return (use for use in list(reads.values())[:_MAX_NAMES] if not names.has_file_like(use.path))


def _reads_data(use: FileUse) -> bool:
    name = _name_of(use)
    if not use.is_read or "://" in use.path or _CREDENTIAL.search(name):
        return False
    if _DATA_FILE.fullmatch(name):
        return UNKNOWN not in name or _is_telling(posixpath.splitext(name)[0])
    return use.is_table and "/" in use.path and UNKNOWN not in use.path


class _Writers:
    """The scripts that may write a file, going by its name or, if that is not spelled, by its folder."""

    def __init__(self, uses: list[FileUse]) -> None:
        self._by_name: dict[str, list[str]] = {}
        self._by_folder: dict[str, list[str]] = {}
        for use in uses:
            if not use.is_read and _is_telling(_name_of(use)):
                self._by_name.setdefault(_name_of(use), []).append(use.script)
            elif not use.is_read and _is_telling(_folder_of(use)):
                self._by_folder.setdefault(_folder_of(use), []).append(use.script)
        self._patterns = sorted(name for name in self._by_name if UNKNOWN in name)[:_MAX_NAMES]

    def of(self, read: FileUse) -> list[str]:
        name = _name_of(read)
        candidates = self._by_name if UNKNOWN in name else [name, *self._patterns]
        scripts = [
            script for other in candidates if fits(name, other) for script in self._by_name.get(other, ())
        ]
        return scripts + self._by_folder.get(_folder_of(read), [])


def _name_of(use: FileUse) -> str:
    return posixpath.basename(use.path)


def _folder_of(use: FileUse) -> str:
    return posixpath.basename(posixpath.dirname(use.path))


def _list_of(uses: list[FileUse]) -> str:
    return first_few([_name_of(use) for use in uses])


def _is_telling(pattern: str) -> bool:
    """Return whether a name with unknown parts spells enough to be told from any other, or its ending."""
    return len(pattern.replace(UNKNOWN, "")) >= _MIN_SPELLED_CHARACTERS


def _finding_for(absent: list[FileUse], workspace: CheckedWorkspace, names: UploadNames) -> Finding:
    """Describe a script's absent inputs. If the work fetches data, or says where it is, that is a fact."""
    first = absent[0]
    is_fetched = any(
        _DOWNLOADS.search(program.source) for program in workspace.programs if program.path == first.script
    )
    is_explained = is_fetched or workspace.shared(_says_where_to_get) or workspace.evidence.files_elsewhere
    is_needed = (first.targets or names.is_relied_on(first.script)) and UNKNOWN not in _name_of(first)
    severity: Severity = "warning" if is_needed and not is_explained else "info"
    message = (
        f"The code reads {_list_of(absent)}, which the upload lacks and no code in it is seen to write. "
        "A file may be public, or be made under a name that is put together at run time."
    )
    return Finding("input-absent", severity, message, first.at, targets=first.targets)


def _says_where_to_get(workspace: CheckedWorkspace) -> bool:
    return bool(_SAYS_WHERE_TO_GET.search(workspace.shared(UploadNames).written))


def _check_absent_weights(workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Finding]:
    """Report each notebook that loads weights, if the upload has none."""
    if any(suffix(path) in _WEIGHT_SUFFIXES for path in workspace.tree):
        return
    for program in workspace.programs:
        if not (program.cell_starts and _loads_weights(program.source)):
            continue
        if call := next(
            (call for call in program.nodes(ast.Call) if _loads_weights(program.line_text(call))), None
        ):
            message = (
                f"This notebook loads saved weights, and the upload has none.{program.line_note(call)} "
                "They may be too large to upload, or be made by another cell."
            )
            is_explained = workspace.shared(_says_where_to_get) or bool(workspace.evidence.logs)
            severity: Severity = (
                "warning" if names.is_relied_on(program.path) and not is_explained else "info"
            )
            yield Finding("input-absent", severity, message, program.at(call), "weights", program.targets)


def _loads_weights(source: str) -> bool:
    return any(call in source for call in _LOADS_WEIGHTS)


def _check_ignored_outputs(uses: list[FileUse], names: UploadNames) -> Iterator[Finding]:
    writes_by_folder: dict[str, FileUse] = {}
    for use in uses:
        if not use.is_read and (folder := _RESULT_FOLDER.search(use.path)):
            writes_by_folder.setdefault(folder[1], use)
    for name, use in writes_by_folder.items():
        if name not in names.folder_names and (rule := names.ignoring_rule(f"{name}/")):
            message = (
                f"Git ignores {name}/, to which {use.script} writes, so none of it is in the upload. "
                "The results may be kept elsewhere."
            )
            yield Finding("outputs-ignored", "info", message, rule.at)
            return
