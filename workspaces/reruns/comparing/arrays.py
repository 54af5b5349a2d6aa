"""Comparing NumPy's files by value. Nothing in them is unpickled."""

import io
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from workspaces.reruns.comparing.tally import (
    ABSOLUTE_TOLERANCE,
    RELATIVE_TOLERANCE,
    NotComparableError,
    Tally,
)
from workspaces.reruns.comparing.volatile import is_volatile
from workspaces.reruns.model import MAX_DIFFERENCES

_MAX_UNPACKED_BYTES = 100_000_000
_MAX_ARRAYS = 1000
_NUMERIC_KINDS = "biufc"


def compare_arrays(submitted: bytes, produced: bytes, tally: Tally) -> None:
    """Compare two `.npy` or `.npz` files."""
    try:
        ours, theirs = _read_arrays(submitted), _read_arrays(produced)
    except (ValueError, OSError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise NotComparableError from error
    for name in ours | theirs:
        one, other = ours.get(name), theirs.get(name)
        if one is None or other is None or one.shape != other.shape or _is_text(one) != _is_text(other):
            tally.compared += 1
            tally.record(name or "the array", _describe(one), _describe(other))
        else:
            _compare_elements(name, one, other, tally)


def _compare_elements(name: str, submitted: NDArray[Any], produced: NDArray[Any], tally: Tally) -> None:
    tally.compared += submitted.size
    if {submitted.dtype.kind, produced.dtype.kind} & set("fc"):
        same = np.isclose(submitted, produced, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE, equal_nan=True)
    else:
        same = submitted == produced
    positions = np.flatnonzero(~same)
    if positions.size and is_volatile([name], submitted.flat[0].item(), produced.flat[0].item()):
        tally.record(name, _describe(submitted), _describe(produced), ignore=True)
        return
    for position in positions[:MAX_DIFFERENCES]:
        index = ", ".join(map(str, np.unravel_index(position, submitted.shape or (1,))))
        tally.record(f"{name}[{index}]", str(submitted.flat[position]), str(produced.flat[position]))
    tally.difference_count += positions[MAX_DIFFERENCES:].size


def _read_arrays(contents: bytes) -> dict[str, NDArray[Any]]:
    if contents.startswith(npy.MAGIC_PREFIX):
        return {"": _read_array(contents)}
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        members = archive.infolist()
        is_plain = all(
            member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members
        )
        unpacked_bytes = sum(member.file_size for member in members)
        if not is_plain or len(members) > _MAX_ARRAYS or unpacked_bytes > _MAX_UNPACKED_BYTES:
            raise NotComparableError
        return {
            member.filename.removesuffix(".npy"): _read_array(archive.open(member).read(member.file_size))
            for member in members
        }


def _read_array(contents: bytes) -> NDArray[Any]:
    """Read an array of numbers or text, without allocating whatever its header claims."""
    stream = io.BytesIO(contents)
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_by_column, dtype = read_header(stream)
    if dtype.kind not in f"{_NUMERIC_KINDS}U" or not 0 <= math.prod(shape) <= len(contents):
        raise NotComparableError
    elements = np.frombuffer(contents, dtype, math.prod(shape), stream.tell())
    return elements.reshape(shape, order="F" if is_by_column else "C")


def _is_text(array: NDArray[Any]) -> bool:
    return array.dtype.kind not in _NUMERIC_KINDS


def _describe(array: NDArray[Any] | None) -> str | None:
    return None if array is None else f"{array.dtype} of shape {array.shape}"
