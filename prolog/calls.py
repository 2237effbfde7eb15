"""Which predicates a goal may call, directly or not."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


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
