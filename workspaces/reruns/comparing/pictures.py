"""Comparing pictures by their pixels."""

import io
import warnings

from PIL import Image, ImageChops, ImageSequence

from workspaces.reruns.comparing.drawings import plotting_version
from workspaces.reruns.comparing.tally import NotComparableError, Tally

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
_MAX_PIXELS = 30_000_000  # of all frames together


def compare_pictures(submitted: bytes, produced: bytes, tally: Tally, *, place: str = "") -> None:
    """Compare two pictures, whatever their compression and metadata."""
    ours, theirs = _read_frames(submitted), _read_frames(produced)
    our_maker, their_maker = plotting_version(submitted), plotting_version(produced)
    tally.compared += 1
    if _describe_size(ours) != _describe_size(theirs):
        tally.record(f"{place}size", _describe_size(ours), _describe_size(theirs))
        summary = "The pictures differ in size."
    elif changed := sum(map(_count_changed_pixels, ours, theirs)):
        total = sum(frame.width * frame.height for frame in ours)
        summary = f"{changed:,} of {total:,} pixels differ ({changed / total:.2%})."
        tally.record(f"{place}pixels", f"{total:,}", f"{changed:,} changed")
    else:
        summary = "The pixels are the same."
    if our_maker != their_maker and our_maker and their_maker:
        tally.record(f"{place}Matplotlib", our_maker, their_maker, ignore=True)
        if tally.difference_count:
            summary += (
                f" Matplotlib {our_maker} drew one and {their_maker} the other, so compare them by eye."
            )
    if not place:
        tally.summary = summary


def _read_frames(picture: bytes) -> list[Image.Image]:
    frames = []
    pixels = 0
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(picture), formats=_FORMATS) as image,
        ):
            for frame in ImageSequence.Iterator(image):
                pixels += max(frame.width * frame.height, 10_000)
                if pixels > _MAX_PIXELS or frame.mode.startswith(("I", "F")):  # 16 bits would be clipped to 8
                    raise NotComparableError
                frames.append(frame.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, Image.DecompressionBombError) as error:
        raise NotComparableError from error
    return frames


def _describe_size(frames: list[Image.Image]) -> str:
    size = f"{frames[0].width} × {frames[0].height}"
    return size if len(frames) == 1 else f"{size}, {len(frames)} frames"


def _count_changed_pixels(submitted: Image.Image, produced: Image.Image) -> int:
    largest, *others = ImageChops.difference(submitted, produced).split()
    for band in others:
        largest = ImageChops.lighter(largest, band)
    return largest.width * largest.height - largest.histogram()[0]
