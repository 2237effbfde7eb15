"""A picture of part of a hierarchy, with general sorts on the left."""

import textwrap
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

from prolog.errors import SortalError
from prolog.files import FilePath
from prolog.output_files import replacing
from sorts.parts import Part

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SORTS, MOST_LINKS = 300, 400
# The formats, each with the metadata that leaves out the time of drawing.
FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
LABEL_COLUMNS, LABEL_LINES = 36, 2
CHARACTER, GAP, ROW = 0.076, 0.4, 0.42  # Inches, for a monospaced font of 9 points.


@dataclass(frozen=True)
class _Box:
    label: str
    left: float
    column_end: float
    middle: float

    @property
    def right(self) -> float:
        return self.left + _width(self.label)


def draw(part: Part, path: FilePath) -> None:
    """Write a `.png`, `.svg` or `.pdf` file. The sorts in focus are shaded."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise SortalError("cannot be drawn", path, remedy="End the name in .png, .svg or .pdf.")
    sorts, links = len(part.graph), part.graph.number_of_edges()
    if not 0 < sorts <= MOST_SORTS or links > MOST_LINKS:
        cause = (
            f"a drawing holds 1 to {MOST_SORTS} sorts and at most {MOST_LINKS} links,"
            f" and this has {sorts} and {links}"
        )
        raise SortalError(cause, path, remedy="Choose another sort, or fewer levels around it.")

    from matplotlib import rc_context
    from matplotlib.figure import Figure

    boxes, lanes = _lay_out(part)
    width = max(box.right for box in boxes.values()) + GAP
    height = max([*lanes.values(), *(box.middle for box in boxes.values())]) + ROW
    figure = Figure(figsize=(width + GAP, height + ROW))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-GAP, width), ylim=(height, -ROW))
    axes.set_axis_off()
    for (child, parent), lane in lanes.items():
        _draw_link(axes, boxes[parent], lane, boxes[child])
    for sort, box in boxes.items():
        _draw_box(axes, box, "#ffe9a8" if sort in part.focus else "white")
    with replacing(path) as scratch, rc_context({"svg.hashsalt": "sorts"}):
        figure.savefig(scratch, format=kind, dpi=120, metadata=FORMATS[kind])


def _lay_out(part: Part) -> tuple[dict[str, _Box], dict[tuple[str, str], float]]:
    """The box of each sort, and the height at which each link runs.

    A sort lies among the rows of its deepest parent. Each of its other links gets an empty row,
    so that no link passes behind a box.
    """
    import networkx as nx

    labels = {
        sort: textwrap.fill(label, LABEL_COLUMNS, max_lines=LABEL_LINES)
        for sort, label in part.labels.items()
    }
    columns, left = {}, 0.0
    for column in nx.topological_generations(part.graph.reverse(copy=False)):
        end = left + max(_width(labels[sort]) for sort in column)
        columns.update(dict.fromkeys(column, (left, end)))
        left = end + GAP
    rows = (row * ROW for row in count())
    boxes, lanes = {}, {}

    def place(sort: str) -> float:
        for child in part.children(sort):
            holder = max(part.graph.successors(child), key=columns.__getitem__)
            lanes[child, sort] = place(child) if holder == sort else next(rows)
        heights = [lanes[child, sort] for child in part.children(sort)] or [next(rows)]
        boxes[sort] = _Box(labels[sort], *columns[sort], mean(heights))
        return boxes[sort].middle

    for root in part.roots():
        place(root)
    return boxes, lanes


def _width(label: str) -> float:
    return CHARACTER * max(map(len, label.splitlines()))


def _draw_link(axes: "Axes", parent: _Box, lane: float, child: _Box) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Curve

    points, codes = [(parent.right, parent.middle)], [Curve.MOVETO]
    bends = [(parent.column_end, parent.middle, lane), (child.left - GAP, lane, child.middle)]
    for start, before, after in bends:
        if before != after:
            half = start + GAP / 2
            points += [(start, before), (half, before), (half, after), (start + GAP, after)]
            codes += [Curve.LINETO, *[Curve.CURVE4] * 3]
    curve = Curve([*points, (child.left, child.middle)], [*codes, Curve.LINETO])
    axes.add_patch(PathPatch(curve, fill=False, edgecolor="#667085", linewidth=0.9))


def _draw_box(axes: "Axes", box: _Box, colour: str) -> None:
    axes.text(
        box.left,
        box.middle,
        box.label,
        family="monospace",
        size=9,
        verticalalignment="center",
        parse_math=False,
        bbox={"boxstyle": "round", "facecolor": colour, "edgecolor": "#667085", "linewidth": 0.7},
    )
