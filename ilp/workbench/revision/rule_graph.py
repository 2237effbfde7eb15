"""The rule graph, with callers to the left of what they call."""

from collections.abc import Callable, Collection
from itertools import islice

import networkx as nx
from nicegui import ui

from ilp.workbench.shell.drawing import Drawing, Shape, shape
from ilp.workbench.shell.widgets import box
from sorts.layout import layered

MOST_PREDICATES = 150
LONGEST_NAME = 30
_CHARACTER, _PADDING, _HEIGHT, _ROW, _GAP, _MARGIN = 7.6, 20, 26, 36, 70, 16

Place = tuple[float, float, float]  # The left, the middle and the width.


def draw_graph(
    graph: "nx.DiGraph[str]",
    defined: Collection[str],
    repairable: Collection[str],
    on_pick: Callable[[str], object],
) -> None:
    """Of a large graph, it draws the part nearest to the predicates that have proposals."""
    starts = [name for name in graph if name in repairable] or list(graph)[:1]
    near = (name for layer in nx.bfs_layers(graph.to_undirected(), starts) for name in layer)
    kept = set(islice(near, MOST_PREDICATES) if len(graph) > MOST_PREDICATES else graph)
    widths = {name: _PADDING + _CHARACTER * len(_short(name)) for name in kept}
    found, _ = layered(graph.subgraph(kept).reverse(), widths, _GAP, spare_rows=False)
    top = _MARGIN + _HEIGHT / 2
    places = {n: (_MARGIN + at.left, top + _ROW * at.row, widths[n]) for n, at in found.items()}
    with box("toolbar small muted"):
        ui.label("Callers are on the left. Point at a predicate for its calls, or click it.")
        ui.label("has proposals").classes("tag note")
        if len(kept) < len(graph):
            ui.label(f"These are the nearest {len(kept)} of {len(graph):,} predicates.")
    edges = {(a, b): _edge(places[a], places[b]) for a, b in graph.edges if {a, b} <= kept}
    nodes = [
        _node(n, place, n in defined, n in repairable, [edges[e] for e in edges if n in e])
        for n, place in places.items()
    ]
    width = max((left + wide for left, _, wide in places.values()), default=0) + _GAP / 2
    height = max((middle for _, middle, _ in places.values()), default=0) + _HEIGHT + _MARGIN
    Drawing(width, height, [*edges.values(), *nodes], on_pick).classes("grow rule-graph")


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _edge(caller: Place, called: Place) -> Shape:
    x1, y1, x2, y2 = caller[0] + caller[2], caller[1], called[0], called[1]
    if x2 > x1:
        return shape("path", d=f"M{x1},{y1} C{x1 + 45},{y1} {x2 - 45},{y2} {x2},{y2}")
    x2 += called[2]  # Recursion stays in its column.
    return shape("path", d=f"M{x1},{y1 - 6} C{x1 + 30},{y1 - 18} {x2 + 30},{y2 + 18} {x2},{y2 + 6}")


def _node(name: str, place: Place, defined: bool, repairable: bool, own: list[Shape]) -> Shape:
    """Its `own` edges light up when it is pointed at."""
    left, middle, width = place
    parts = [
        shape("title", name),
        *own,
        shape("rect", x=left, y=middle - _HEIGHT / 2, width=width, height=_HEIGHT, rx=6),
        shape("text", _short(name), x=left + width / 2, y=middle + 4.5),
    ]
    if not defined:
        return shape("g", parts, class_="leaf")
    return shape("g", parts, class_="repairable" * repairable, pick=name, aria_label=name)
