"""Signing keys, kept as files. A key is named by the SHA-256 of its certificate, and none is ever removed."""

import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from workspaces.files.scratch import draft_beside

MAX_KEY_FILE_BYTES = 1_000_000
_MAX_LOCK_SECONDS = 30
_FINGERPRINT = re.compile(r"[0-9a-f]{64}")
_SITE_KEY_LIFE = timedelta(days=30 * 365)
_ALLOWANCE_FOR_SLOW_CLOCKS = timedelta(days=1)
_SIGNING_ONLY = x509.KeyUsage(
    digital_signature=True,
    content_commitment=True,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    key_cert_sign=False,
    crl_sign=False,
    encipher_only=False,
    decipher_only=False,
)

_PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


class UnusableKeyError(Exception):
    """A key or certificate is missing, unreadable or out of date. The message is for the user."""


def write_once(path: Path, make: Callable[[], bytes]) -> bytes:
    """Return a file's contents, first writing what `make` gives if there is no such file.

    Only its owner can read the file. If two processes try at once, one wins, and both get its contents.
    """
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with draft_beside(path) as draft:
            with draft.open("wb") as file:
                file.write(make())
                file.flush()
                os.fsync(file.fileno())
            _put_in_place_unless_taken(draft, path)
    return path.read_bytes()


def _put_in_place_unless_taken(draft: Path, path: Path) -> None:
    """Give a finished draft's contents their name, unless a file has that name already."""
    try:
        with suppress(FileExistsError):
            os.link(draft, path)  # unlike a rename, this never replaces a file
    except OSError:  # exFAT and some network shares have no hard links
        from filelock import SoftFileLock  # noqa: PLC0415 - slow to load, and few disks need it

        with SoftFileLock(path.with_name(".lock"), timeout=_MAX_LOCK_SECONDS):
            if not path.exists():
                draft.replace(path)


def overwrite_atomically(path: Path, data: bytes) -> None:
    """Replace a file with one that only its owner can read. Others see the old or the new, never a part."""
    draft = path.with_name(f".{secrets.token_hex(8)}")
    write_once(draft, lambda: data)
    draft.replace(path)


def certificate_name(certificate: x509.Certificate) -> str:
    """Return the common name in a certificate or, if it has none, its whole subject."""
    names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return str(names[0].value) if names else certificate.subject.rfc4514_string()


def fingerprints_in(data: bytes) -> set[str]:
    """Return the fingerprints of the certificates in a PEM or DER file."""
    try:
        if b"-----BEGIN" in data:
            certificates = x509.load_pem_x509_certificates(data)
        else:
            certificates = [x509.load_der_x509_certificate(data)]
    except ValueError as error:
        raise UnusableKeyError("This is not a certificate in PEM or DER form.") from error
    return {_fingerprint(certificate) for certificate in certificates}


class Keyring:
    """A folder of keys. A `key` that is passed or returned is always a fingerprint.

    Each key has `KEY.pem` with its certificate and `KEY.p12` with its private half. `KEY.retired` says when a
    former site key was replaced, and the file `site` names the present one.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def trusted(self) -> set[str]:
        """Return all keys whose certificate is in the folder, retired ones too."""
        return {path.stem for path in self.folder.glob("*.pem") if _FINGERPRINT.fullmatch(path.stem)}

    def certificate_pem(self, key: str) -> bytes:
        try:
            return (self.folder / f"{key}.pem").read_bytes()
        except FileNotFoundError as error:
            raise UnusableKeyError(
                f"The signing key {key[:16]}… is not in the site's keys folder."
            ) from error

    def certificate(self, key: str) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.certificate_pem(key))

    def private_bundle(self, key: str) -> bytes:
        """Return the PKCS#12 file with which a key signs, unless its certificate is out of date."""
        _require_in_date(self.certificate(key))
        return (self.folder / f"{key}.p12").read_bytes()

    def site_key(self) -> str:
        """Return the site's key, and generate one if it has none yet."""
        return write_once(self.folder / "site", lambda: self._generate_key().encode()).decode()

    def current(self) -> str:
        """Return the site's key, or an empty string if it has none yet."""
        return self.site_key() if (self.folder / "site").exists() else ""

    def rotate(self) -> str:
        """Retire the site's key, and return the new one that takes its place."""
        old_key = self.site_key()
        new_key = self._generate_key()
        overwrite_atomically(self.folder / "site", new_key.encode())
        write_once(self.folder / f"{old_key}.retired", lambda: datetime.now(UTC).isoformat().encode())
        return new_key

    def retired_on(self, key: str) -> datetime | None:
        """Return when a key was replaced as the site's, if it was."""
        marker = self.folder / f"{key}.retired"
        return datetime.fromisoformat(marker.read_text()) if marker.exists() else None

    def site_keys(self) -> list[str]:
        """Return the site's present key, then those that it replaced, the latest first."""
        retired_at = {key: moment for key in self.trusted() if (moment := self.retired_on(key))}
        latest_first = sorted(retired_at, key=lambda key: retired_at[key], reverse=True)
        return [self.site_key(), *latest_first]

    def is_intact(self, key: str) -> bool:
        """Say whether a key's files can be read and match its name.

        A retired key needs only its certificate.
        """
        try:
            if not self.retired_on(key):
                pkcs12.load_key_and_certificates((self.folder / f"{key}.p12").read_bytes(), None)
            return _fingerprint(self.certificate(key)) == key
        except (OSError, ValueError):
            return False

    def add_pkcs12(self, data: bytes, passphrase: str) -> str:
        """Store the key in an organizer's PKCS#12 file, and return it."""
        try:
            private_key, certificate, chain = pkcs12.load_key_and_certificates(
                data, passphrase.encode() or None
            )
        except (ValueError, UnsupportedAlgorithm) as error:
            raise UnusableKeyError("This is not a PKCS#12 file, or the passphrase is wrong.") from error
        if certificate is None or not isinstance(private_key, _PrivateKey):
            raise UnusableKeyError(
                "The file must hold a certificate and its RSA or elliptic-curve private key."
            )
        _require_in_date(certificate)
        return self._store_key(private_key, certificate, chain)

    def _generate_key(self) -> str:
        """Store a new key with a self-signed certificate, and return it."""
        private_key = ec.generate_private_key(ec.SECP256R1())
        now = datetime.now(UTC)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Reproof site key")])
        builder = x509.CertificateBuilder(
            issuer_name=name,
            subject_name=name,
            public_key=private_key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - _ALLOWANCE_FOR_SLOW_CLOCKS,
            not_valid_after=now + _SITE_KEY_LIFE,
        )
        certificate = builder.add_extension(_SIGNING_ONLY, critical=True).sign(private_key, hashes.SHA256())
        return self._store_key(private_key, certificate, chain=[])

    def _store_key(
        self, private_key: _PrivateKey, certificate: x509.Certificate, chain: list[x509.Certificate]
    ) -> str:
        """Write a key's two files, with no passphrase, and return the key."""
        key = _fingerprint(certificate)
        unencrypted = serialization.NoEncryption()
        bundle = pkcs12.serialize_key_and_certificates(None, private_key, certificate, chain, unencrypted)
        write_once(self.folder / f"{key}.p12", lambda: bundle)
        write_once(self.folder / f"{key}.pem", lambda: certificate.public_bytes(serialization.Encoding.PEM))
        return key


def _fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex()


def _require_in_date(certificate: x509.Certificate) -> None:
    start = certificate.not_valid_before_utc
    end = certificate.not_valid_after_utc
    if not start <= datetime.now(UTC) <= end:
        raise UnusableKeyError(
            f"The signing certificate is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}."
        )
