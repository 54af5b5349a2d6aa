"""TeX formulas as SVG images, which look the same on a page and in a PDF."""

import re
import threading
from collections.abc import Callable
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from workspaces.rendering.budget import FormulaAllowance, current_budget
from workspaces.rendering.metering import Metered, run_metered
from workspaces.text.strings import data_uri, one_line

MAX_FORMULA_LENGTH = 1000
_MAX_WORD_DROPPED = 20  # a longer one, such as a path, is cut through
MAX_FORMULA_STEPS = 3_000_000  # enough for a plain formula of that length
FONT_PIXELS = 16  # of the font, in pixels

_ZIAMATH_LOCK = threading.Lock()  # ziamath silently garbles formulas when threads share it
_FORMULA = re.compile(
    r"\$\$(?P<display>[^$]+)\$\$"
    # As in Pandoc: no space inside either dollar and no digit after the last, so "$3 to $5" is money.
    r"|(?<![\\$])\$(?=[^\s$])(?P<in_dollars>[^$\n]+)(?<=[^\s\\])\$(?!\d)"
    r"|\\\((?P<in_brackets>(?:(?!\\\().)+?)\\\)"
)
_UNESCAPED_PERCENT = re.compile(r"(?<!\\)%")
_LABEL = re.compile(r"\\label\{[^{}]*\}|\\(?:nonumber|notag)\b|\\(?:begin|end)\{equation\*?\}")
_SEVERAL_LINES = re.compile(r"\\(begin|end)\{(?:align|flalign|eqnarray|gather|gathered|multline)\*?\}")
_HAS_OWN_LINES = re.compile(r"\\(?:begin|substack)\b")
_TOO_MANY_NOTE = SafeString(' <span class="cut">(too many formulas to typeset)</span>')


def formula_html(
    tex: str, allowance: FormulaAllowance, *, display: bool = False, size: float = FONT_PIXELS
) -> SafeString | None:
    """Return a formula as an image, or as its source if it cannot be typeset. None if `allowance` is spent.

    With `display` it is set on a line of its own. One that is cached costs as much as it did at first,
    so that a page looks the same each time.
    """
    if len(tex) > MAX_FORMULA_LENGTH or _UNESCAPED_PERCENT.search(tex):  # which would start a comment
        return formula_source_html(tex)
    if not allowance.take_one():
        return None
    svg, steps = _typeset_metered(tex, display, size)
    allowance.pay_steps(steps)
    if not svg:
        return formula_source_html(tex)
    css_classes = "maths display" if display else "maths"
    uri = data_uri("image/svg+xml", svg.encode())
    return format_html('<img class="{}" src="{}" alt="{}">', css_classes, uri, tex)


def formula_source_html(tex: str) -> SafeString:
    return format_html('<code class="tex">{}</code>', tex)


@lru_cache(maxsize=2000)
def _typeset_metered(tex: str, display: bool, size: float) -> Metered[str]:
    """Return a formula as an SVG document, if it can be typeset within the limit, and the steps taken."""
    from ziamath.zmath import Latex  # noqa: PLC0415 - slow to load, and most pages have no formula

    def typeset() -> str:
        try:
            return _centred_svg(
                Latex(_as_ziamath_reads_it(tex), size=size, inline=not display).svgxml(), size
            )
        except Exception:  # bad TeX raises all sorts
            return ""

    with _ZIAMATH_LOCK:
        return run_metered(typeset, MAX_FORMULA_STEPS)


def _as_ziamath_reads_it(tex: str) -> str:
    """Drop labels, which it would print, and set several lines in the one way that adds no numbers."""
    tex = _SEVERAL_LINES.sub(r"\\\1{align*}", _LABEL.sub("", tex))
    is_bare_lines = "\\\\" in tex and not _HAS_OWN_LINES.search(tex)
    return rf"\begin{{align*}}{tex}\end{{align*}}" if is_bare_lines else tex


def _centred_svg(svg: Element, size: float) -> str:
    """Return an image centred on the maths axis, so that `vertical-align: middle` puts it on the baseline."""
    left, top, width, height = map(float, svg.attrib["viewBox"].split())
    axis = -size / 4
    half_height = max(axis - top, top + height - axis)
    svg.set("viewBox", f"{left} {axis - half_height} {width} {2 * half_height}")
    svg.set("height", str(2 * half_height))
    return tostring(svg, encoding="unicode")


def shorten_outside_formulas(text: str, limit: int) -> str:
    """Cut `text` to one line of at most `limit` characters, between two words if it can.

    Half a formula cannot be typeset, so the cut comes before one that it would split.
    """
    short_text = one_line(text, limit)
    if not short_text.endswith("…"):
        return short_text
    text_past_cut = one_line(text, limit + MAX_FORMULA_LENGTH)
    if text_past_cut == short_text:
        return short_text
    cut_offset = len(short_text) - 1
    last_space = text_past_cut.rfind(" ", max(0, cut_offset - _MAX_WORD_DROPPED), cut_offset + 1)
    if last_space > 0:
        cut_offset = last_space
    for formula in _FORMULA.finditer(text_past_cut):
        if 0 < formula.start() < cut_offset < formula.end():
            return short_text[: formula.start()].rstrip() + "…"
    return short_text[:cut_offset] + "…"


def text_with_maths(text: str, size: float = FONT_PIXELS, plain: Callable[[str], str] = escape) -> SafeString:
    """Render plain text in which only formulas are special: no star, underscore or backslash is lost.

    `plain` renders the text between the formulas, and must escape it. Once the page has had too many
    formulas it renders all the rest, and a note follows.
    """
    allowance = current_budget().formulas_elsewhere
    parts = []
    rendered_up_to = 0
    note = ""
    for formula in _FORMULA.finditer(text):
        tex = formula["display"] or formula["in_dollars"] or formula["in_brackets"]
        image = formula_html(tex, allowance, display=bool(formula["display"]), size=size)
        if image is None:
            note = _TOO_MANY_NOTE
            break
        parts += [plain(text[rendered_up_to : formula.start()]), image]
        rendered_up_to = formula.end()
    parts += [plain(text[rendered_up_to:]), note]
    return mark_safe("".join(parts))
