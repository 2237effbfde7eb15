"""The layered layout of a directed graph: a sort hierarchy, or the calls between predicates."""

from collections.abc import Mapping
from itertools import count
from statistics import mean
from typing import NamedTuple

import networkx as nx


class Position(NamedTuple):
    left: float
    right: float
    column_end: float
    row: float


def layered(
    graph: "nx.DiGraph[str]", widths: Mapping[str, float], gap: float, spare_rows: bool
) -> tuple[dict[str, Position], dict[tuple[str, str], float]]:
    """The position of each node, and the row of each link from child to parent that has one.

    Parents are left of their children, and a cycle shares a column. A node lies among the rows of
    its deepest parent. With `spare_rows`, each other link has an empty row, and so crosses no node.
    """
    cycles, left = nx.condensation(graph.reverse(copy=False)), 0.0
    columns: dict[str, tuple[float, float]] = {}
    for generation in nx.topological_generations(cycles):
        column = [node for cycle in generation for node in cycles.nodes[cycle]["members"]]
        columns |= dict.fromkeys(column, (left, end := left + max(widths[n] for n in column)))
        left = end + gap
    rows, places, links = count(), {}, dict[tuple[str, str], float]()

    def place(node: str) -> float:
        children = sorted(n for n in graph.predecessors(node) if columns[n] > columns[node])
        for child in children:
            if max(graph[child], key=lambda n: (columns[n] < columns[child], columns[n])) == node:
                links[child, node] = place(child)
            elif spare_rows:
                links[child, node] = next(rows)
        row = mean([links[n, node] for n in children if (n, node) in links] or [next(rows)])
        start, end = columns[node]
        places[node] = Position(start, start + widths[node], end, row)
        return row

    for node in sorted(graph, key=lambda node: (columns[node], node)):
        if node not in places:
            place(node)
    return places, links
