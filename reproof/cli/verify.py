"""`reproof verify`: check a report's signature against the keys on this computer, or a given certificate.

The site's database is opened only for a report that one of this computer's own keys signed.
"""

import posixpath
from pathlib import Path
from typing import NoReturn

from reproof import home
from reproof.cli.opening import open_site
from reproof.cli.terminal import EXIT_FAILED, fail, read_file, say
from reviews.reports.pdf import keys, signatures
from workspaces.files.limits import Limits, RefusedError
from workspaces.files.trees import ancestors
from workspaces.readers.discovery import discover_workspaces
from workspaces.readers.uploads import open_upload


class _LocalKeys:
    """The signing keys of this computer's site and of its demo."""

    def __init__(self) -> None:
        self.site_keyring = keys.Keyring(home.keys_folder())
        self.demo_keyring = keys.Keyring(home.demo_folder() / "keys")
        self.site_fingerprints = self.site_keyring.trusted()
        self.demo_fingerprints = self.demo_keyring.trusted()
        self.fingerprints = self.site_fingerprints | self.demo_fingerprints

    def is_retired(self, key: str) -> bool:
        return bool(self.site_keyring.retired_on(key) or self.demo_keyring.retired_on(key))


def verify_report(pdf_file: Path, *, certificate_file: Path | None, workspace_path: Path | None) -> None:
    """Print what a valid report or summary is about, and whether it is current. Exit with 1 on any other."""
    pdf = read_file(pdf_file, signatures.MAX_PDF_BYTES)
    local_keys = _LocalKeys()
    if certificate_file:
        verification = signatures.verify_pdf(pdf, _read_fingerprints(certificate_file))
    else:
        verification = _verify_with_local_keys(pdf, local_keys)
    if verification.status != signatures.SignatureStatus.VALID:
        _fail_as_invalid(verification, has_certificate=certificate_file is not None)
    if workspace_path:
        _require_same_files(verification, workspace_path)

    say(f"Valid. {verification.message}", colour="green")
    is_demo_key = verification.key in local_keys.demo_fingerprints
    say(_signed_by(verification) + (", the key of this computer's demo" if is_demo_key else ""))
    _show_subject(verification, workspace_path)
    if verification.key in local_keys.fingerprints:
        _show_whether_current(
            verification.signed_sha256, demo=verification.key not in local_keys.site_fingerprints
        )
    else:
        say("Whether it has been superseded can be seen only on the site that issued it.")


def _read_fingerprints(certificate_file: Path) -> set[str]:
    try:
        return keys.fingerprints_in(read_file(certificate_file, keys.MAX_KEY_FILE_BYTES))
    except keys.UnusableKeyError as error:
        fail(f"{certificate_file}: {error}")


def _verify_with_local_keys(pdf: bytes, local_keys: _LocalKeys) -> signatures.Verification:
    """Verify a PDF, and exit if it has a retired key's signature but its site never issued it."""
    verification = signatures.verify_pdf(pdf, local_keys.fingerprints)
    if not local_keys.is_retired(verification.key):
        return verification
    with open_site(demo=verification.key not in local_keys.site_fingerprints):
        from reviews.reports import signing_keys  # noqa: PLC0415 - needs Django set up

        verification = signing_keys.verify_on_this_site(pdf)
    if verification.message == signing_keys.NOT_ISSUED:
        fail(_status_line(verification), code=EXIT_FAILED)
    return verification


def _fail_as_invalid(verification: signatures.Verification, *, has_certificate: bool) -> NoReturn:
    lines = [_status_line(verification)]
    if verification.key:
        lines.append(_signed_by(verification))
    if verification.status == signatures.SignatureStatus.UNKNOWN_SIGNER and not has_certificate:
        lines.append("To check another site's report, get that site's certificate and pass it with --cert.")
    fail(*lines, code=EXIT_FAILED)


def _status_line(verification: signatures.Verification) -> str:
    return f"{verification.status.capitalize()}. {verification.message}"


def _signed_by(verification: signatures.Verification) -> str:
    return f"Signed by: {verification.signer} (certificate SHA-256 {verification.key})"


def _require_same_files(verification: signatures.Verification, path: Path) -> None:
    """Exit unless the report is about one of the workspaces at `path`."""
    if verification.is_summary:
        fail(f"It is authentic, but it is the summary of a challenge, not about {path}.", code=EXIT_FAILED)
    if verification.heading.workspace.digest not in _workspace_digests_in(path):
        fail(f"The report is authentic, but about other files than {path}.", code=EXIT_FAILED)


def _workspace_digests_in(path: Path) -> set[str]:
    try:
        with open_upload(path, Limits.from_environment()) as upload:
            digests = {workspace.tree.digest for workspace in discover_workspaces(upload).workspaces}
            # Earlier releases kept litter, and cut an upload into workspaces at other folders.
            folders = {folder for file in upload.tree for folder in ancestors(posixpath.dirname(file))}
            digests.update(upload.tree.subtree(folder).digest for folder in folders)
            return digests.union(upload.digests_with_litter())
    except RefusedError as error:
        fail(f"{path}: {error}")


def _show_subject(verification: signatures.Verification, workspace_path: Path | None) -> None:
    heading = verification.heading
    if verification.is_summary:
        say(f"About: the challenge {heading.challenge.name}")
        return
    say(f"About: {heading.submission.title}, by {heading.submission.participant}")
    match_note = f", which {workspace_path} has" if workspace_path else ""
    say(f"Workspace digest: {heading.workspace.digest}{match_note}")


def _show_whether_current(sha256: str, *, demo: bool) -> None:
    """Ask the site that issued a PDF whether it has been superseded."""
    with open_site(demo=demo):
        from reviews.reports import issuing  # noqa: PLC0415 - needs Django set up

        status = issuing.status_of_file(sha256)
        if status is None:
            say("This site has no record of issuing it.", colour="yellow")
        else:
            say(str(status), colour="yellow" if status.superseded else None)
