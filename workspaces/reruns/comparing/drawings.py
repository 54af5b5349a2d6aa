"""Comparing SVG and PDF figures, apart from the dates and random names that each saving gives them."""

import re

from workspaces.reruns.comparing.tally import Tally

_STAMP = re.compile(
    rb"<dc:date>[^<]{0,100}</dc:date>|Matplotlib (?:pdf backend )?v[\w.]{1,30}|"
    rb"/(?:Creation|Mod)Date ?\([^)]{0,100}\)"
)
_PDF_OFFSETS = re.compile(rb"^(?:\d{10} \d{5} n ?|startxref\s++\d++)", re.MULTILINE)  # a stamp moves them
_RANDOM_NAME = re.compile(rb"""(?<=[#"])(?:[pmh]|image|C[0-9a-f]{1,8}_[0-9a-f]{1,8}_)[0-9a-f]{10}(?=[")])""")
_PLOTTING_VERSION = re.compile(rb"Matplotlib (?:version|v)(\d{1,2}\.\d{1,3}\.\d{1,3}),")
MAX_BYTES_BEFORE_VERSION = 2000


def plotting_version(figure: bytes) -> str:
    """Return the version of Matplotlib that a PNG or SVG names near its start, or ""."""
    found = _PLOTTING_VERSION.search(figure[:MAX_BYTES_BEFORE_VERSION])
    return found[1].decode() if found else ""


def compare_drawings(submitted: bytes, produced: bytes, tally: Tally) -> None:
    """Compare two drawings by their instructions. Those that differ may still look alike."""
    tally.compared += 1
    for one, other in zip(_STAMP.findall(submitted), _STAMP.findall(produced), strict=False):
        if one != other:
            tally.record("stamp", one.decode(errors="replace"), other.decode(errors="replace"), ignore=True)
    if _instructions(submitted) == _instructions(produced):
        tally.summary = "The drawings are the same, apart from dates, versions and random names."
    else:
        tally.difference_count += 1
        tally.summary = (
            "The drawings are not the same inside. They may still look alike, so compare them by eye."
        )


def _instructions(drawing: bytes) -> bytes:
    numbers: dict[bytes, bytes] = {}
    unstamped = _PDF_OFFSETS.sub(b"", _STAMP.sub(b"", drawing.replace(b"\r\n", b"\n")))
    return _RANDOM_NAME.sub(lambda name: numbers.setdefault(name[0], b"%d" % len(numbers)), unstamped)
