"""Find near-identical workspaces without comparing every pair: MinHash, with band keys to look up.

A shingle is the hash of four consecutive words. A signature holds, for each of many hash functions, the
least value that it gives to any of a workspace's shingles. The share of places at which two signatures
agree estimates the share of shingles that the workspaces have in common. A signature is cut into bands,
and only workspaces that agree in a whole band are compared.

Signatures are stored, so `checks.VERSION` has to be raised when anything here changes their bytes.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator

from workspaces.checks.base import CheckedWorkspace
from workspaces.checks.write_up.template_text import TEMPLATE_LINE
from workspaces.text.patterns import lazy_pattern

NEAR_IDENTICAL = 0.8
# A pair at 0.8 shares a key 99.8% of the time, and a pair at 0.2 0.1%.
BANDS = 20
VALUES_PER_BAND = 6
SIGNATURE_VALUES = BANDS * VALUES_PER_BAND
SHINGLE_WORDS = 4
MIN_SHINGLES = 30
MAX_FILE_BYTES = 20_000  # so that one large data file, which two teams may share, outweighs nothing

_BYTES_PER_VALUE = 4
_SEED_BYTES_PER_VALUE = 16  # a 64-bit factor and a 64-bit offset
_SHINGLES_PER_BATCH = 128  # small enough to stay in the processor's cache
_WORD = lazy_pattern(r"\w+(?:\.\d+)?")  # a decimal number is one word
# Embedded images, web addresses and the exit lines of recorded runs.
_NOT_BY_THE_AUTHOR = lazy_pattern(r"base64,[\w+/=]*|https?://\S+|exit(?<![^\n]exit) -?\d+.*")


def workspace_shingles(workspace: CheckedWorkspace) -> set[int]:
    """Return a hash of each run of words that the workspace's author wrote."""
    return _shingles_in_texts(_authored_texts(workspace))


def minhash_signature(written: set[int], shared_texts: Iterable[str] = ()) -> bytes:
    """Return the 480-byte signature of a workspace's shingles, or no bytes if there are too few to compare.

    `shared_texts` are those that every participant may quote, such as the claims. They count for nothing.
    """
    import numpy as np  # noqa: PLC0415 - slow to load, and `reproof check` needs no signature

    own_shingles = written - _shingles_in_texts(shared_texts)
    if len(own_shingles) < MIN_SHINGLES:
        return b""

    # Each hash function is `factor * shingle + offset`, wrapping at 64 bits, with an odd factor.
    seed_bytes = hashlib.shake_128(b"reproof minhash").digest(SIGNATURE_VALUES * _SEED_BYTES_PER_VALUE)
    seeds = np.frombuffer(seed_bytes, "<u8")
    factors = seeds[::2, None] | np.uint64(1)
    offsets = seeds[1::2, None]

    shingle_array = np.fromiter(own_shingles, np.uint64, len(own_shingles))
    batches = np.array_split(shingle_array, len(shingle_array) // _SHINGLES_PER_BATCH + 1)
    minima_by_batch = [(factors * batch + offsets).min(axis=1) for batch in batches]
    minima = np.min(minima_by_batch, axis=0)
    upper_halves = minima >> np.uint64(32)
    return bytes(upper_halves.astype("<u4"))


def band_keys(signature: bytes) -> tuple[int, ...]:
    """Return a signed 64-bit key for each band. Workspaces that share any key are worth comparing."""
    bands = _split_bytes(signature, VALUES_PER_BAND * _BYTES_PER_VALUE)
    keys = []
    for band_number, band in enumerate(bands):
        digest = hashlib.blake2b(bytes([band_number]) + band, digest_size=8).digest()
        keys.append(int.from_bytes(digest, signed=True))
    return tuple(keys)


def estimate_similarity(first: bytes, second: bytes) -> float:
    """Estimate from two signatures the share of shingles that both workspaces have, of all in either."""
    if not first or len(first) != len(second):
        return 0.0
    first_values = _split_bytes(first, _BYTES_PER_VALUE)
    second_values = _split_bytes(second, _BYTES_PER_VALUE)
    agreeing = sum(1 for left, right in zip(first_values, second_values, strict=True) if left == right)
    return agreeing / SIGNATURE_VALUES


def _split_bytes(data: bytes, size: int) -> list[bytes]:
    return [bytes(data[start : start + size]) for start in range(0, len(data), size)]


def _authored_texts(workspace: CheckedWorkspace) -> Iterator[str]:
    """Yield the write-up, the pages' listings and outputs, and the files that targets rest on.

    That leaves out any viewer, harness, licence, poster or file of the paper.
    """
    for blocks in workspace.prose.values():
        for block in blocks:
            yield block.text
    for page_block in workspace.write_up_blocks:
        if page_block.block.language not in (None, "html"):
            yield page_block.block.text[:MAX_FILE_BYTES]
    yield from _supporting_file_texts(workspace)


def _supporting_file_texts(workspace: CheckedWorkspace) -> Iterator[str]:
    """Yield the start of each text file, outside the write-up, that supports a target or states limits."""
    for path in workspace.own_files:
        is_supporting = workspace.targets_resting_on(path) or path in workspace.evidence.assumptions
        if not is_supporting or path in workspace.prose:
            continue
        data = workspace.tree.read(path, MAX_FILE_BYTES)
        is_binary = b"\0" in data
        if not is_binary and not path.endswith((".html", ".svg", ".pdf")):
            yield data.decode(errors="replace")


def _shingles_in_texts(texts: Iterable[str]) -> set[int]:
    hashes: set[int] = set()
    for text in texts:
        without_templates = TEMPLATE_LINE.sub("", text)
        authored = _NOT_BY_THE_AUTHOR.sub(" ", without_templates)
        words = _WORD.findall(authored.casefold())
        # Encoding all the words at once is quicker than encoding each.
        encoded_words = " ".join(words).encode(errors="replace").split(b" ")
        staggered = [encoded_words[start:] for start in range(SHINGLE_WORDS)]
        phrases = map(b" ".join, zip(*staggered, strict=False))
        hashes.update(map(zlib.crc32, phrases))
    return hashes
