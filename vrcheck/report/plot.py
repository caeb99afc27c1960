"""Curves, as `Evidence.data` holds them, drawn with matplotlib.

A curve has "title", "x_label", "y_label", "log_x", "log_y" and "series". A series has "label", "x"
and "y", and may have "low" and "high" (a band), "style": "bound" (dashed), and "of" (the label of
an earlier series whose colour it takes).
"""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

lazy from matplotlib import rc_context
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from vrcheck.errors import InvalidInput

Curve = Mapping[str, Any]

FORMATS = ("png", "svg", "pdf")
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#8c6d31")
COLUMNS = 2
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "vrcheck",  # so that the same curves give the same file
}
UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def figure(curves: Sequence[Curve]) -> Figure:
    """A panel for each curve."""
    columns, rows = min(len(curves), COLUMNS), math.ceil(len(curves) / COLUMNS)
    height = 3.4 + 0.1 * max(len(curve["series"]) for curve in curves)  # with room for the legend
    with rc_context(STYLE):
        drawn = Figure(figsize=(4.8 * columns, height * rows), layout="constrained")
        for place, curve in enumerate(curves, 1):
            _draw(drawn.add_subplot(rows, columns, place), curve)
    return drawn


def image(curves: Sequence[Curve], format: str) -> bytes:
    """The figure as the contents of a file in one of FORMATS."""
    buffer = io.BytesIO()
    with rc_context(STYLE):
        figure(curves).savefig(buffer, format=format, dpi=110, metadata=UNDATED[format])
    return buffer.getvalue()


def svg(curves: Sequence[Curve]) -> str:
    """The figure as an element to put in a page."""
    document = image(curves, "svg").decode()
    return document[document.index("<svg") :]


def format_of(path: Path) -> str:
    if (format := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise InvalidInput(f"{path}: a plot's name must end in .png, .svg or .pdf")
    return format


def _draw(axes: Axes, curve: Curve) -> None:
    colours: dict[str, str] = {}
    lines = []
    look: dict[str, Any]
    for line in curve["series"]:
        if line.get("style") == "bound":
            look = {"color": colours.get(line.get("of"), "#444444"), "linestyle": "--"}
            look["marker"] = "v" if len(line["x"]) == 1 else ""
        else:
            colours[line["label"]] = COLOURS[len(colours) % len(COLOURS)]
            look = {"color": colours[line["label"]], "marker": "." if len(line["x"]) < 20 else ""}
        lines += axes.plot(line["x"], line["y"], linewidth=1.4, **look)
        if "low" in line:
            axes.fill_between(
                line["x"], line["low"], line["high"], color=look["color"], alpha=0.15, lw=0
            )
    for axis, scale in (("x", axes.set_xscale), ("y", axes.set_yscale)):
        if curve.get(f"log_{axis}") and any(x > 0 for line in curve["series"] for x in line[axis]):
            scale("log")
    # Labels hold users' names, in which a dollar sign is not the start of a formula.
    axes.set_title(textwrap.fill(curve.get("title", ""), 70, max_lines=3), parse_math=False)
    axes.set_xlabel(curve.get("x_label", ""), parse_math=False)
    axes.set_ylabel(curve.get("y_label", ""), parse_math=False)
    axes.grid(alpha=0.2)
    labels = [line["label"] for line in curve["series"]]
    below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.17)}
    legend = axes.legend(lines, labels, frameon=False, ncols=2, **below)
    for text in legend.get_texts():
        text.set_parse_math(False)
