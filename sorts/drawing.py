"""A picture of part of a hierarchy, with general sorts on the left."""

import re
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.support.output_files import append_seal, replacing
from prolog.support.output_guard import Kind, is_sealed, lines_of
from sorts.parts import Part

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from sorts.layout import Position

MOST_SORTS, MOST_LINKS = 300, 400
# The formats, each with the metadata that leaves out the time of drawing.
FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
LABEL_COLUMNS, LABEL_LINES = 36, 2
CHARACTER, GAP, ROW = 0.076, 0.4, 0.42  # Inches, for a monospaced font of 9 points.


def picture_kind(name: str) -> Kind:
    """How to recognise our own picture: by the creator of a PNG or PDF, or the seal of XML."""
    creator = re.compile(rb"(?:tEXtCreator\0|/Creator \()Sortal " + name.encode())
    return Kind(
        name,
        lambda path: bool(creator.search(path.read_bytes())) or is_sealed(lines_of(path), name),
    )


DRAWING = picture_kind("drawing")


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

    from sorts.layout import layered

    labels = {
        sort: textwrap.fill(label, LABEL_COLUMNS, max_lines=LABEL_LINES)
        for sort, label in part.labels.items()
    }
    widths = {sort: CHARACTER * max(map(len, text.splitlines())) for sort, text in labels.items()}
    boxes, lanes = layered(part.graph, widths, GAP, spare_rows=True)
    width = max(box.right for box in boxes.values()) + GAP
    height = max([*lanes.values(), *(box.row for box in boxes.values())]) + 1  # In rows.
    figure = Figure(figsize=(width + GAP, (height + 1) * ROW))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-GAP, width), ylim=(height, -1))
    axes.set_axis_off()
    for (child, parent), lane in lanes.items():
        _draw_link(axes, boxes[parent], lane, boxes[child])
    for sort, box in boxes.items():
        _draw_box(axes, box, labels[sort], "#ffe9a8" if sort in part.focus else "white")
    with rc_context({"svg.hashsalt": "sorts"}):
        save_figure(figure, path, DRAWING, 120)


def save_figure(figure: "Figure", path: FilePath, kind: Kind, dpi: float) -> None:
    format = Path(path).suffix.lower().removeprefix(".")
    metadata = FORMATS[format] | {"Creator": f"Sortal {kind.name}"}
    with replacing(path) as scratch:
        figure.savefig(scratch, format=format, dpi=dpi, metadata=metadata)
        if format == "svg":
            append_seal(scratch, kind, "<!-- {} -->")


def _draw_link(axes: "Axes", parent: "Position", lane: float, child: "Position") -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Curve

    points, codes = [(parent.right, parent.row)], [Curve.MOVETO]
    bends = [(parent.column_end, parent.row, lane), (child.left - GAP, lane, child.row)]
    for start, before, after in bends:
        if before != after:
            half = start + GAP / 2
            points += [(start, before), (half, before), (half, after), (start + GAP, after)]
            codes += [Curve.LINETO, *[Curve.CURVE4] * 3]
    curve = Curve([*points, (child.left, child.row)], [*codes, Curve.LINETO])
    axes.add_patch(PathPatch(curve, fill=False, edgecolor="#667085", linewidth=0.9))


def _draw_box(axes: "Axes", box: "Position", label: str, colour: str) -> None:
    axes.text(
        box.left,
        box.row,
        label,
        family="monospace",
        size=9,
        verticalalignment="center",
        parse_math=False,
        bbox={"boxstyle": "round", "facecolor": colour, "edgecolor": "#667085", "linewidth": 0.7},
    )
