"""The demo's figures."""

import json
import math
from collections.abc import Callable

Curve = Callable[[float], float]

_STEPS = 160


def line_plot(
    title: str, axis: str, span: tuple[float, float], reference: Curve, result: Curve
) -> tuple[str, bytes]:
    """Draw `result` dashed over `reference`, and return the SVG file's ending and bytes."""
    low, high = span
    xs = [low + (high - low) * step / _STEPS for step in range(_STEPS + 1)]
    ys = [*map(reference, xs), *map(result, xs)]
    bottom = min(ys)
    height = max(ys) - min(ys)

    def points(curve: Curve) -> str:
        """Scale a curve to 560 by 170 pixels, with its lower left corner at (40, 222)."""
        pixels = []
        for x in xs:
            across = 40 + 560 * (x - low) / (high - low)
            down = 222 - 170 * (curve(x) - bottom) / height
            pixels.append(f"{across:.1f},{down:.1f}")
        return " ".join(pixels)

    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="640" height="270" viewBox="0 0 640 270"
 font-family="sans-serif" font-size="13" fill="#39424e">
<rect width="640" height="270" fill="#fff"/>
<text x="40" y="26" font-weight="bold">{title} (synthetic)</text>
<text x="420" y="26">— reference</text><text x="510" y="26" fill="#c2410c">- - reproduced</text>
<path d="M40 40V232H600" fill="none" stroke="#9aa3af"/>
<text x="40" y="250">{low:g}</text><text x="600" y="250" text-anchor="end">{high:g}</text>
<text x="320" y="254" text-anchor="middle" font-style="italic">{axis}</text>
<polyline points="{points(reference)}" fill="none" stroke="#39424e" stroke-width="2"/>
<polyline points="{points(result)}" fill="none" stroke="#c2410c" stroke-width="2" stroke-dasharray="7 5"/>
</svg>
"""
    return "svg", svg.encode()


def plotly_figure(title: str, xs: list[float], ys: list[float]) -> str:
    """Return HTML as Plotly writes it, with its script on a CDN."""
    data = [{"x": xs, "y": ys, "mode": "lines+markers"}]
    layout = {
        "title": {"text": f"{title} (synthetic)"},
        "height": 320,
        "margin": {"t": 50, "b": 40},
        "xaxis": {"type": "log"},
        "yaxis": {"type": "log"},
    }
    return (
        '<script src="https://cdn.plot.ly/plotly-3.0.1.min.js"></script>\n<div id="plot"></div>\n'
        f'<script>Plotly.newPlot("plot", {json.dumps(data)}, {json.dumps(layout)}, {{responsive: true}})'
        "</script>"
    )


def shock(steepness: float) -> Curve:
    """Return a curve that looks like a solution of Burgers' equation."""
    return lambda x: -math.tanh(steepness * x) * math.cos(math.pi * x / 2)


def soliton(peak: float) -> Curve:
    """Return a curve that looks like a solution of the Schrödinger equation."""
    return lambda x: 0.9 / math.cosh(x / 1.6) + (peak - 0.9) / math.cosh(4 * x)
