"""A file that the code reads, which the upload lacks and nothing in it writes or downloads."""

import ast
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from workspaces.checks.base import CheckedWorkspace, first_few
from workspaces.checks.bearing import on_claims_or_on_all
from workspaces.checks.needs.file_uses import UNKNOWN, FileUse, file_uses
from workspaces.checks.needs.upload import UploadNames
from workspaces.evidence.model import Finding, Severity
from workspaces.files.trees import suffix

_MAX_NAMES = 200  # of absent files, and of patterns that they are held against
_MIN_SPELLED_CHARACTERS = 3
_DATA_FILE = re.compile(
    r"[\w .,()+=-]+\.(?:csv|tsv|jsonl?|txt|np[yz]|pkl|pickle|pth?|ckpt|h5|hdf5|mat|xlsx?|parquet|dta|rds|"
    r"rdata|sav)",
    re.IGNORECASE,
)
_WEIGHT_SUFFIXES = (".pt", ".pth", ".ckpt", ".h5", ".safetensors", ".bin", ".tar", ".zip", ".pkl", ".keras")
_LOADS_WEIGHTS = ("torch.load", "load_weights")
_CREDENTIAL = re.compile(r"token\b|secret|api.?key|credential", re.IGNORECASE)
_RESULT_FOLDER = re.compile(r"(?:^|/)((?:results?|outputs?|logs|runs|evidence|artifacts))/")
_DOWNLOADS = re.compile(r"download|urlretrieve|wget |curl |gdown|git clone|extractall|unzip", re.IGNORECASE)
_SAYS_WHERE_TO_GET = re.compile(
    r"download|obtain|drive\.google|dropbox|zenodo|kaggle|osf\.io|on request|not (?:included|distributed|"
    r"shared)|"
    r"proprietary|licen[cs]ed data",
    re.IGNORECASE,
)


@on_claims_or_on_all
def check(workspace: CheckedWorkspace) -> Iterator[Finding]:
    """Report the absent inputs once, as also absent weights and a folder of results that Git ignores."""
    names = UploadNames(workspace)
    if not names.scripts:
        return
    uses = list(file_uses(workspace))
    if absent := _absent_inputs(uses, names):
        yield _finding_for(absent, workspace, names)
    yield from _check_absent_weights(workspace, names)
    yield from _check_ignored_outputs(uses, names)


def _absent_inputs(uses: list[FileUse], names: UploadNames) -> list[FileUse]:
    """Return the first read of each absent file. One that the code could write does not count."""
    first_reads: dict[str, FileUse] = {}
    written = set()
    for use in uses:
        name = posixpath.basename(use.path)
        if not use.is_read:
            written.add(name)
        elif _DATA_FILE.fullmatch(name) and "://" not in use.path and not names.has_file_named_as(use.path):
            first_reads.setdefault(name, use)
    patterns = sorted(name for name in written if UNKNOWN in name and _is_telling(name))[:_MAX_NAMES]
    unwritten = [name for name in first_reads if name not in written and not _CREDENTIAL.search(name)][
        :_MAX_NAMES
    ]
    return [
        first_reads[name] for name in unwritten if not any(fnmatchcase(name, pattern) for pattern in patterns)
    ]


def _is_telling(pattern: str) -> bool:
    """Return whether a name with unknown parts spells enough to be told from any other, or its ending."""
    return len(pattern.replace(UNKNOWN, "")) >= _MIN_SPELLED_CHARACTERS


def _finding_for(absent: list[FileUse], workspace: CheckedWorkspace, names: UploadNames) -> Finding:
    """Describe the absent inputs. If the work says where to get its data, or fetches some, that is a fact."""
    relied_on = [use for use in absent if use.targets or names.is_relied_on(use.script)]
    first = (relied_on or absent)[0]
    files = [posixpath.basename(use.path) for use in (first, *absent)]
    is_fetched = any(
        _DOWNLOADS.search(program.source) for program in workspace.programs if program.path == first.script
    )
    is_explained = (
        is_fetched or _SAYS_WHERE_TO_GET.search(names.written) or workspace.evidence.files_elsewhere
    )
    severity: Severity = "warning" if relied_on and not is_explained else "info"
    message = (
        f"The code reads {first_few(list(dict.fromkeys(files)))}, which the upload lacks and no code in "
        "it is seen "
        "to write. A file may be public, or be made under a name that is put together at run time."
    )
    return Finding("input-absent", severity, message, first.at, targets=first.targets)


def _check_absent_weights(workspace: CheckedWorkspace, names: UploadNames) -> Iterator[Finding]:
    """Report the first notebook of the write-up that loads weights, if the upload has none and no log."""
    if workspace.evidence.logs or any(suffix(path) in _WEIGHT_SUFFIXES for path in workspace.tree):
        return
    for program in workspace.programs:
        if not (program.cell_starts and _loads_weights(program.source) and names.is_relied_on(program.path)):
            continue
        for call in program.nodes(ast.Call):
            if _loads_weights(program.line_text(call)):
                message = (
                    "This notebook loads saved weights, and the upload has neither weights nor a log of "
                    "training."
                    f"{program.line_note(call)} They may be too large to upload, or be made by another cell."
                )
                severity: Severity = "info" if _SAYS_WHERE_TO_GET.search(names.written) else "warning"
                yield Finding("input-absent", severity, message, program.at(call), "weights", program.targets)
                return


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
