"""Which predicates a goal may call, directly or not."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)

NEGATIONS = (("\\+", 1), ("not", 1))
CONTROL = (*NEGATIONS, (",", 2), (";", 2), ("->", 2), ("*->", 2))
# The places of the goals in the calls that take goals.
GOALS: dict[tuple[str, int], Sequence[int]] = {
    **{each: range(each[1]) for each in (*CONTROL, ("once", 1), ("ignore", 1), ("forall", 2))},
    **{(name, 3): [1] for name in ("findall", "bagof", "setof", "aggregate", "aggregate_all")},
    **{(name, 2): [1] for name in ("^", "distinct", "limit", "order_by")},
    ("findall", 4): [1],
    ("distinct", 1): [0],
    ("call", 1): [0],
}


class CallGraph(Generic[Node]):
    def __init__(self, calls: Iterable[tuple[Node, Node]]) -> None:
        import networkx as nx  # Not at the top: it would add a third to a small `induce`.

        self._graph: nx.DiGraph[Node] = nx.DiGraph(list(calls))

    def reachable(self, starts: Iterable[Node]) -> list[Node]:
        """These predicates and all that they lead to, the nearest first."""
        from networkx import multi_source_dijkstra_path_length as distances

        found = dict.fromkeys(starts)
        known = [node for node in found if node in self._graph]
        return list(found | distances(self._graph, known) if known else found)
