"""Draws a figure of Shardscope's with matplotlib 3.6 or later.

Run it with the name of the picture to write, or with none for a PDF beside it.
The numbers are in the file that DATA names. Places on the page are shares of its
sides, from the lower left corner, and sizes are multiples of FONT_POINTS.
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch


class Look(NamedTuple):
    color: str
    line: str = ""
    marker: str = ""
    is_hollow: bool = False
    hatch: str = ""


class Text(NamedTuple):
    x: float
    y: float
    words: str
    color: str
    size: float
    weight: str
    degrees: float = 0


class LegendRow(NamedTuple):
    x: float
    y: float
    names: list[str]


class Axis(NamedTuple):
    title: str
    limits: tuple[float, float]
    scale: str
    has_grid: bool
    ticks: dict[float, str]
    degrees: float = 0


class Panel(NamedTuple):
    place: tuple[float, float, float, float]
    x: Axis
    y: Axis


DATA = "figure-data.json"
SIZE_INCHES = (3.33, 2.5)
FONT = "DejaVu Sans"
FONT_POINTS = 7
IS_TRANSPARENT = False
TITLES: list[Text] = []
LOOKS: dict[str, Look] = {}
LEGEND: list[LegendRow] = []
PANELS: list[Panel] = []


def line_style(look: Look) -> dict[str, Any]:
    return {"color": look.color, "linestyle": look.line or "none", "marker": look.marker,
            "markerfacecolor": "none" if look.is_hollow else look.color,
            "markeredgewidth": FONT_POINTS / 8 if look.is_hollow else 0}


def fill_style(look: Look) -> dict[str, Any]:
    is_dark = sum(matplotlib.colors.to_rgb(look.color)) < 1.7
    return {"facecolor": look.color, "hatch": look.hatch, "edgecolor": "0.8" if is_dark else "0.3", "linewidth": 0}


def set_up(axes: Axes, panel: Panel) -> None:
    axes.set(xscale=panel.x.scale, yscale=panel.y.scale)
    axes.minorticks_off()
    for side, axis in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
        side.set_label_text(axis.title)
        side.set_ticks(list(axis.ticks), list(axis.ticks.values()), rotation=axis.degrees)
        side.grid(axis.has_grid)
    axes.spines["left"].set_visible(bool(panel.y.ticks))
    axes.set(xlim=panel.x.limits, ylim=panel.y.limits)


def draw(axes: Axes, layer: dict[str, Any]) -> None:
    shapes = layer["shapes"]
    for series in layer["series"]:
        look, x, y, base = LOOKS[series["look"]], series["x"], series["y"], series["base"]
        if series["form"] in ("bar", "barh"):
            getattr(axes, series["form"])(x, y, series["size"], base, **fill_style(look))
        elif series["form"] == "area":
            axes.fill_between(x, base, [low + height for low, height in zip(base, y)], **fill_style(look))
        else:
            own = look if series["form"] == "line" else look._replace(line="")
            axes.plot(x, y, markersize=series["size"] * FONT_POINTS, alpha=series["alpha"], **line_style(own))
    axes.add_collection(PolyCollection(
        [shape["points"] for shape in shapes], closed=False, zorder=1.5,
        facecolors=[LOOKS.get(shape["fill"], Look(shape["fill"])).color for shape in shapes],
        edgecolors=[shape["edge"] for shape in shapes],
        linewidths=[shape["width"] * FONT_POINTS for shape in shapes],
        linestyles=[shape["line"] for shape in shapes] or "-"), autolim=False)
    for text in layer["texts"]:
        write(axes, Text(*text))


def write(axes: Axes, text: Text) -> None:
    axes.text(text.x, text.y, text.words, color=text.color, size=text.size * FONT_POINTS, weight=text.weight,
              rotation=text.degrees, rotation_mode="anchor")


def symbol(look: Look) -> Line2D | Patch:
    if look.line or look.marker or look.is_hollow:
        return Line2D([], [], markersize=0.7 * FONT_POINTS, **line_style(look))
    return Patch(**fill_style(look))


def main() -> None:
    # Dollar signs in names are no formulas.
    matplotlib.rcParams.update({
        "text.parse_math": False, "font.family": FONT, "font.size": FONT_POINTS, "pdf.fonttype": 42,
        "svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True,
        "axes.edgecolor": "0.6", "axes.labelpad": 2, "grid.color": "0.9", "grid.linewidth": 0.6,
        "xtick.major.size": 2, "ytick.major.size": 2, "xtick.major.pad": 2, "ytick.major.pad": 2,
        "lines.linewidth": FONT_POINTS / 8, "hatch.linewidth": 0.4})
    *layers, page_layer = json.loads(Path(__file__).with_name(DATA).read_text(encoding="utf-8"))
    figure = Figure(figsize=SIZE_INCHES)
    for panel, layer in zip(PANELS, layers):
        axes = figure.add_axes(panel.place)
        set_up(axes, panel)
        draw(axes, layer)
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
    page.set_axis_off()
    draw(page, page_layer)
    for title in TITLES:
        write(page, title)
    for row in LEGEND:
        # matplotlib would leave out a name that begins with an underscore.
        figure.legend([symbol(LOOKS[name]) for name in row.names], [" " + name for name in row.names],
                      loc="center left", bbox_to_anchor=(row.x, row.y), ncols=len(row.names), frameon=False,
                      borderpad=0, borderaxespad=0, handlelength=1.05, handletextpad=0.05, columnspacing=0.85)
    out = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_suffix(".pdf")
    figure.savefig(out, dpi=300, transparent=IS_TRANSPARENT)


if __name__ == "__main__":
    main()
