"""A matplotlib drawing as a small, stable SVG. Nothing is imported or drawn until a document asks for it."""

from __future__ import annotations

import base64
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reportgen.render.numbers import format_short
from reportgen.render.palette import FAINT, INK, MUTED, RULE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIZES = {"third": (160, 132), "half": (243, 132), "large": (243, 200)}
"""In points. Each panel is a picture of its own, so that panels wrap on a narrow screen."""
_LEFT, _RIGHT, _TOP, _BOTTOM = 36, 9, 5, 25
_FONTS = "Reportgen Sans,DejaVu Sans,Verdana,sans-serif"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "font.family": "DejaVu Sans",
    "font.size": 6.3,
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.4,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 3,
    "ytick.major.pad": 2.5,
    "path.simplify_threshold": 0.1,
}


@dataclass(frozen=True)
class Drawing:
    _draw: Callable[[Axes], None]
    _uris: dict[str, str] = field(default_factory=dict)

    def uri(self, size: str) -> str:
        if size not in self._uris:
            svg = _lightened(_drawn(self._draw, size))
            self._uris[size] = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
        return self._uris[size]


def plot_area(size: str) -> tuple[float, float, float, float]:
    """The left, bottom, width and height of the axes, as shares of the picture."""
    width, height = SIZES[size]
    return _LEFT / width, _BOTTOM / height, 1 - (_LEFT + _RIGHT) / width, 1 - (_TOP + _BOTTOM) / height


def _drawn(draw: Callable[[Axes], None], size: str) -> str:
    import matplotlib
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    width, height = SIZES[size]
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The text stays text, so a glyph that matplotlib's font lacks is found in another when it is shown.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        figure = Figure(figsize=(width / 72, height / 72), frameon=False)
        axes = figure.add_axes(plot_area(size), frameon=True)
        axes.patch.set_visible(False)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(lambda value, _: format_short(value, 6))
        # Fixed places spare matplotlib from measuring the tick labels.
        axes.xaxis.set_label_coords(0.5, -15 / (height - _TOP - _BOTTOM))
        axes.yaxis.set_label_coords(-27.5 / (width - _LEFT - _RIGHT), 0.5)
        axes.set_title("", y=1)
        draw(axes)
        text = io.StringIO()
        FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()


def _lightened(svg: str) -> str:
    """Without the prologue, the groups and the digits that no eye can see, and with the report's font."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r"<[^>]+>", _lightened_tag, svg)
    return re.sub(r">\s+<", "><", svg).replace("<svg ", f'<svg font-family="{_FONTS}" ', 1)


def _lightened_tag(match: re.Match[str]) -> str:
    tag = re.sub(r"font-family: 'DejaVu Sans';? ?", "", match[0])
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+", r"\1", tag))
