"""An event map, and how it is saved as an image or as GraphML."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import networkx as nx
from pandas import DataFrame

from ilp.maps.layout import (
    INK,
    LINE_SPACING,
    MARGIN,
    MOST_LINKS,
    Box,
    Layout,
    lay_out,
    stroke,
    text_width,
)
from ilp.models.rule_set import DEFAULT_TEMPLATE
from prolog.errors import SortalError, counted, warn
from prolog.support.files import FilePath
from prolog.support.output_files import append_seal, replacing
from sorts.drawing import FORMATS, picture_kind, save_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KINDS = (*FORMATS, "graphml")
MAP = picture_kind("map")
GRAPHML_VERSION = 1
_HEADING, _LEGEND, _NARROWEST = 64.0, 40.0, 520.0
_MUTED = "#5b6876"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class EventMap:
    template: str
    slots: tuple[str, ...]  # Those that were linked.
    entities: DataFrame = field(repr=False)  # entity, mentions and its commonest slot.
    links: DataFrame = field(repr=False)  # source, target, support and negative.
    total: int  # The links that pass the filters, before only the best are kept.
    support: int = 1
    polarity: str | None = None
    entity: str | None = None

    @property
    def title(self) -> str:
        words = self.polarity, self.template != DEFAULT_TEMPLATE and self.template, "events"
        kind = " ".join(word for word in words if word)
        kind = kind[0].upper() + kind[1:]
        return f"{kind} around {self.entity}" if self.entity else kind

    @property
    def caption(self) -> str:
        shown = f"{len(self.links):,} of " if len(self.links) < self.total else ""
        links = shown + counted(self.total, "link")
        return f"{links} in {self.support} or more documents" if self.support > 1 else links

    @cached_property
    def layout(self) -> Layout:
        """Where everything goes, with its size and colour."""
        return lay_out(self.entities, self.links, self.entity)

    def save(self, path: FilePath) -> None:
        """Write a .png, .svg, .pdf or .graphml file."""
        if (kind := kind_of(path)) == "graphml":
            _write_graph(self, path)
            return
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            _draw(self, path)
        if kind != "svg" and any("missing from" in str(each.message) for each in caught):
            warn("the font lacks some letters of these names, which a .svg file would keep", path)


def kind_of(path: FilePath) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in KINDS:
        remedy = f"End the name with one of {', '.join(f'.{each}' for each in KINDS)}."
        raise SortalError("a map cannot be written in this format", path, remedy=remedy)
    return kind


def _write_graph(found: EventMap, path: FilePath) -> None:
    def text(value: str) -> str:
        return _NOT_XML.sub("\ufffd", value)

    graph: nx.Graph[str] = nx.Graph(name=text(found.title), sortal_map=GRAPHML_VERSION)
    for name, mentions, slot in found.entities.itertuples(index=False):
        graph.add_node(text(name), label=text(name), mentions=mentions, slot=text(slot))
    for one, other, support, negative in found.links.itertuples(index=False):
        graph.add_edge(text(one), text(other), weight=support, support=support, negative=negative)
    for box in found.layout.boxes if len(found.links) <= MOST_LINKS else ():
        graph.add_node(text(box.entity), x=box.x, y=box.y)
    with replacing(path) as scratch:
        nx.write_graphml_xml(graph, scratch, named_key_ids=True)
        append_seal(scratch, MAP, "<!-- {} -->")


def _draw(found: EventMap, path: FilePath) -> None:
    """One unit of the layout is one point."""
    from matplotlib import style
    from matplotlib.figure import Figure

    layout = found.layout
    own = {"svg.hashsalt": "map", "svg.fonttype": "none", "text.parse_math": False}
    with style.context(["default", own]):
        figure = Figure()
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        axes.text(MARGIN, -_HEADING + 34, found.title, size=19, weight="bold", color=INK)
        axes.text(MARGIN, -_HEADING + 54, found.caption, size=12, color=_MUTED)
        heading = 1.15 * text_width(found.title, 19) + 2 * MARGIN
        width = max(layout.width, _legend(axes, found, layout.height + 12), heading, _NARROWEST)
        for line in layout.lines:
            _line(axes, (line.x1, line.x2), (line.y1, line.y2), *line[-3:])
        for box in layout.boxes:
            _box(axes, box)
        axes.set(xlim=(0, width), ylim=(layout.height + _LEGEND, -_HEADING))
        figure.set_size_inches(width / 72, (layout.height + _HEADING + _LEGEND) / 72)
        dots = 72 * min(2, 5000 / max(width, layout.height))
        save_figure(figure, path, MAP, dots)


def _legend(axes: "Axes", found: EventMap, y: float) -> float:
    """Draw the legend, and return its width."""
    x, most = MARGIN, max(found.links["support"], default=0)

    def label(text: str, indent: float) -> float:
        axes.text(x + indent, y, text, size=11, color=_MUTED, va="center_baseline")
        return indent + text_width(text, 11) + 20

    for slot, fill in found.layout.fills.items():
        _box(axes, Box("", (), x + 9, y, 18, 13, 7, fill, False))
        x += label(slot, 24)
    dashed = [line.dashed for line in found.layout.lines]
    for support in sorted({min(found.links["support"]), most}) if most else ():
        _line(axes, (x, x + 26), (y, y), *stroke(support, most, all(dashed)), all(dashed))
        x += label(counted(support, "document"), 33)
    if any(dashed) and not found.polarity:
        _line(axes, (x, x + 26), (y, y), *stroke(1, most, True), True)
        x += label("denied or called off", 33)
    return x


def _line(
    axes: "Axes", x: Sequence[float], y: Sequence[float], width: float, colour: str, dashed: bool
) -> None:
    style = (0, (3, 1.6)) if dashed else "-"
    axes.plot(x, y, color=colour, linewidth=width, linestyle=style, zorder=1)


def _box(axes: "Axes", box: Box) -> None:
    from matplotlib.patches import FancyBboxPatch

    corner = box.x - box.width / 2, box.y - box.height / 2
    shape = f"round,pad=0,rounding_size={box.font / 2}"
    edge, weight = (INK, 2) if box.focus else ("#00000030", 0.7)
    axes.add_patch(
        FancyBboxPatch(corner, box.width, box.height, shape, fc=box.fill, ec=edge, lw=weight)
    ).set_zorder(2)
    for number, line in enumerate(box.lines):
        y = box.y + box.font * (LINE_SPACING * (number - (len(box.lines) - 1) / 2) + 0.35)
        axes.text(box.x, y, line, size=box.font, color=INK, ha="center", zorder=3)
