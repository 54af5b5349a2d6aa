"""Decode untrusted images and PDFs into small grey arrays."""

import io
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from workspaces.files.pdfs import PDFIUM_LOCK

if TYPE_CHECKING:
    from pypdfium2 import PdfPage

Ink = NDArray[np.float32]  # 0 is white and 1 is black

MAX_PIXELS = 40_000_000
MAX_PAGES = 60
MAX_OBJECTS_PER_PAGE = 20_000
MAX_OBJECT_DEPTH = 4
MAX_FIGURES_PER_PAGE = 24
MAX_FIGURES_PER_PDF = 100
MAX_SIDE = 640  # larger pictures are scaled down
MIN_SIDE = 48  # smaller pictures are icons and rules
MIN_CONTRAST = 0.01  # the standard deviation of the ink, below which a picture is one flat tone
MIN_MARGIN_GREY = 215  # of 255: anything lighter counts as white

_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
_PDF_HEADER_REACH = 1024  # a PDF's header need not be at the very start
_RENDERED_SIDE = 2 * MAX_SIDE


class PictureError(Exception):
    """The reason why a picture was not read, in words that follow its name."""


class _PageBox(NamedTuple):
    """A rectangle on a PDF page, in points."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def clipped_to(self, outer: "_PageBox") -> "_PageBox":
        return _PageBox(
            left=max(self.left, outer.left),
            bottom=max(self.bottom, outer.bottom),
            right=min(self.right, outer.right),
            top=min(self.top, outer.top),
        )

    def margins_within(self, outer: "_PageBox") -> tuple[float, float, float, float]:
        """Return the space that is left around this box: to its left, below, to its right and above."""
        return (
            self.left - outer.left,
            self.bottom - outer.bottom,
            outer.right - self.right,
            outer.top - self.top,
        )


def decode_pictures(data: bytes) -> Iterator[tuple[int, Ink]]:
    """Yield each figure of a PDF with its page number, or an image with the number 0.

    Blank and tiny pictures are left out.
    """
    is_pdf = b"%PDF-" in data[:_PDF_HEADER_REACH]
    images = _render_pdf_figures(data) if is_pdf else [(0, decode_image(data, "L"))]
    for page_number, image in images:
        ink = _trimmed_ink(image)
        if ink is not None:
            yield page_number, ink


def decode_image(data: bytes, mode: str) -> Image.Image:
    """Decode an image into one of Pillow's modes, with white for what is transparent."""
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.has_transparency_data:
            image = image.convert("RGBA")
            on_white = Image.new(mode, image.size, "white")
            on_white.paste(image.convert(mode), mask=image.getchannel("A"))
            return on_white
        return image.convert(mode)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise PictureError(f"has more than {MAX_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise PictureError("could not be read as an image") from error


def _trimmed_ink(image: Image.Image) -> Ink | None:
    """Return a grey image scaled down and without its white margin, or None if it is blank or tiny.

    The margin differs between exports of one figure.
    """
    ink_mask = image.point(lambda grey: 255 if grey < MIN_MARGIN_GREY else 0)
    inked_box = ink_mask.getbbox()
    if inked_box is None:
        return None
    left, top, right, bottom = inked_box
    if min(right - left, bottom - top) < MIN_SIDE:
        return None
    image = image.crop(inked_box)
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.BICUBIC, reducing_gap=None)
    ink = 1 - np.asarray(image, np.float32) / np.float32(255)
    if min(ink.shape) >= MIN_SIDE and ink.std() > MIN_CONTRAST:
        return ink
    return None


def _render_pdf_figures(data: bytes) -> Iterator[tuple[int, Image.Image]]:
    """Yield each figure of a PDF with its page number.

    Nothing is yielded while PDFium's lock is held. At a limit, the figures before it are yielded, and
    then the `PictureError` is raised.
    """
    import pypdfium2 as pdfium  # noqa: PLC0415 - slow to load, and only a PDF needs it

    figures: list[tuple[int, Image.Image]] = []
    try:
        with PDFIUM_LOCK, closing(pdfium.PdfDocument(data)) as document:
            for index in range(len(document)):
                if index >= MAX_PAGES or len(figures) >= MAX_FIGURES_PER_PDF:
                    raise PictureError(f"was read only up to page {index}")
                with closing(document[index]) as page:
                    for image in _render_page_figures(page, is_only_page=len(document) == 1):
                        figures.append((index + 1, image))
    except PictureError:
        yield from figures
        raise
    except pdfium.PdfiumError as error:
        raise PictureError("could not be read as a PDF") from error
    yield from figures


def _render_page_figures(page: "PdfPage", *, is_only_page: bool) -> Iterator[Image.Image]:
    """Yield each figure of a page in shades of grey. A PDF's only page may be a figure itself."""
    page_box = _PageBox(*page.get_bbox())
    boxes = [page_box] if is_only_page else []
    boxes += [box.clipped_to(page_box) for box in _figure_boxes(page)]
    large_boxes = [box for box in dict.fromkeys(boxes) if min(box.width, box.height) >= MIN_SIDE]
    page.set_rotation(0)
    for box in large_boxes[:MAX_FIGURES_PER_PAGE]:
        scale = _RENDERED_SIDE / max(box.width, box.height)
        if min(box.width, box.height) * scale >= MIN_SIDE:
            with closing(page.render(scale=scale, crop=box.margins_within(page_box))) as bitmap:
                yield bitmap.to_pil().convert("L")


def _figure_boxes(page: "PdfPage") -> Iterator[_PageBox]:
    """Yield the bounds of each top-level image or form, which is how TeX places an included figure.

    An image that is too large to decode, at any depth, raises `PictureError`.
    """
    from pypdfium2 import raw  # noqa: PLC0415 - slow to load, and only a PDF needs it

    for page_object in islice(page.get_objects(max_depth=MAX_OBJECT_DEPTH), MAX_OBJECTS_PER_PAGE):
        is_image = page_object.type == raw.FPDF_PAGEOBJ_IMAGE
        is_form = page_object.type == raw.FPDF_PAGEOBJ_FORM
        if is_image and np.prod(page_object.get_px_size(), dtype=float) > MAX_PIXELS:
            raise PictureError(f"holds an image of more than {MAX_PIXELS:,} pixels")
        if page_object.level == 0 and (is_image or is_form):
            yield _PageBox(*page_object.get_bounds())
