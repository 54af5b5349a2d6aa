"""Turn the data of a report or summary into a PDF that carries the same data as an attachment.

The templates get two things: `data`, which is what is attached, and `printed`, which is laid out from it.
"""

import contextlib
import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from reviews.reports.pdf.printed_report import lay_out_report
from reviews.reports.pdf.printed_summary import lay_out_summary
from reviews.reports.pdf.signatures import ATTACHMENT_NAME
from reviews.reports.review_json.encoding import to_json
from reviews.reports.review_json.report import ReportData
from reviews.reports.review_json.summary import SummaryData
from workspaces.evidence.model import Evidence
from workspaces.files.trees import FileTree
from workspaces.rendering.budget import REPORT_PAGES, page_budget

PANGO_MISSING = (
    "Reports need the Pango library, which is not installed. On Debian or Ubuntu run "
    "“apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0”; on macOS, “brew install pango”; "
    "on Windows, install it with MSYS2 and name its folder in WEASYPRINT_DLL_DIRECTORIES. "
    "Then start Reproof again."
)
# Homebrew's on Apple Silicon and MacPorts', then the usual two, which setting the variable would hide.
_MACOS_LIBRARY_FOLDERS = ("/opt/homebrew/lib", "/opt/local/lib", "/usr/local/lib", "/usr/lib")
_STYLESHEET = "templates/reports/pdf/report.css"
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4,6})")
_MAX_CHARACTER_LIST_LENGTH = 80


class TypesettingError(Exception):
    """No PDF can be made on this computer. The message says what to do."""


@dataclass(frozen=True)
class TypesetPdf:
    """An unsigned PDF, and warnings for the person who asked for it."""

    pdf: bytes
    warnings: list[str]


def describe_missing_library() -> str:
    """Return what to tell the user if reports cannot be made here, and otherwise an empty string."""
    return "" if _load_weasyprint() else PANGO_MISSING


def typeset_report(data: ReportData, tree: FileTree, evidence: Evidence) -> TypesetPdf:
    """Typeset a report. Its figures are read from the workspace's `tree` and `evidence`."""
    return _html_to_pdf(render_report_html(data, tree, evidence), attached=data)


@page_budget(REPORT_PAGES)
def render_report_html(data: ReportData, tree: FileTree, evidence: Evidence) -> str:
    """Render the HTML from which a report is typeset."""
    context = {"data": data, "printed": lay_out_report(data, tree, evidence)}
    return render_to_string("reports/pdf/report.html", context)


@page_budget(REPORT_PAGES)
def typeset_summary(data: SummaryData) -> TypesetPdf:
    return _html_to_pdf(render_summary_html(data), attached=data)


def render_summary_html(data: SummaryData) -> str:
    """Render the HTML from which a summary is typeset."""
    return render_to_string("reports/pdf/challenge.html", {"data": data, "printed": lay_out_summary(data)})


@cache
def _load_weasyprint() -> Any:
    """Return the WeasyPrint module, or None without Pango, when it prints a banner and raises OSError."""
    if sys.platform == "darwin":
        _search_macos_library_folders()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint  # noqa: PLC0415 - slow to load, and the site must start without Pango
    except OSError:
        return None
    return weasyprint


def _search_macos_library_folders() -> None:
    """Let a Python that is not Homebrew's own find Pango. `ctypes` reads this variable at each search."""
    chosen = os.environ.get("DYLD_FALLBACK_LIBRARY_PATH", "").split(":")
    folders = dict.fromkeys(filter(None, [*chosen, *_MACOS_LIBRARY_FOLDERS]))
    os.environ["DYLD_FALLBACK_LIBRARY_PATH"] = ":".join(folders)


def _html_to_pdf(html: str, attached: ReportData | SummaryData) -> TypesetPdf:
    if problem := describe_missing_library():
        raise TypesettingError(problem)
    weasyprint = _load_weasyprint()
    # By default WeasyPrint would fetch any URL, and embed any local file, that a submitted SVG names.
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"})
    attachment = weasyprint.Attachment(
        string=to_json(attached), name=ATTACHMENT_NAME, description="The report's data", relationship="Data"
    )
    stylesheet = weasyprint.CSS(string=(settings.ASSETS_DIR / _STYLESHEET).read_text("utf-8"))
    with _collect_weasyprint_warnings() as messages:
        document = weasyprint.HTML(string=html, url_fetcher=fetcher)
        pdf = document.write_pdf(stylesheets=[stylesheet], attachments=[attachment])
    return TypesetPdf(pdf, _warn_of_missing_characters(messages))


@contextlib.contextmanager
def _collect_weasyprint_warnings() -> Iterator[list[str]]:
    """Yield a list that fills with the warnings that WeasyPrint logs during the block."""
    messages: list[str] = []

    class ListHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    logger = logging.getLogger("weasyprint")
    handler = ListHandler(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield messages
    finally:
        logger.removeHandler(handler)


def _warn_of_missing_characters(messages: list[str]) -> list[str]:
    """Return one warning that lists the characters that WeasyPrint found in no font, or no warning."""
    characters = []
    for message in messages:
        if ".notdef" in message:  # the name of the box that a font draws for a character it lacks
            characters += [chr(int(code, 16)) for code in _CODE_POINT.findall(message)]
    if not characters:
        return []
    listed = " ".join(dict.fromkeys(characters))[:_MAX_CHARACTER_LIST_LENGTH]
    return [
        f"No installed font has these characters, so the PDF shows boxes for them: {listed}. "
        "The attached data has them. Installing the Noto fonts usually helps."
    ]
