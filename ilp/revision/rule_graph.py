"""The graph of which predicate calls which, and the predicate and sort hierarchies."""

from collections.abc import Iterable
from functools import cached_property

import networkx as nx

from ilp.revision.elements import Element, Rules, by_predicate
from prolog.support.files import FilePath
from sorts import Part, draw


class RuleGraph:
    """Each call adds 1 to a path. For the longest paths, mutually recursive predicates are one."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self._clauses = rules, by_predicate(rules.clauses)

    @cached_property
    def graph(self) -> "nx.DiGraph[str]":
        """An edge from each predicate to each intermediate predicate that it calls."""
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self._clauses)
        graph.add_edges_from(self._calls("intermediate"))
        return graph

    def _calls(self, *kinds: str) -> Iterable[tuple[str, str]]:
        literals = (literal for clause in self.rules.clauses for literal in clause.children)
        return [(e.predicate, e.calls) for e in literals if e.calls and e.kind in kinds]

    @cached_property
    def _depths(self) -> tuple[dict[str, int], dict[str, int]]:
        return _distances(self.graph, [top for top in self.rules.tops if top in self.graph])

    @cached_property
    def _heights(self) -> tuple[dict[str, int], dict[str, int]]:
        def has_leaf(name: str) -> bool:
            bodies = [[c.kind for c in each.children] for each in self._clauses.get(name, ())]
            return not bodies or any(set(kinds) != {"intermediate"} for kinds in bodies)

        return _distances(self.graph.reverse(), list(filter(has_leaf, self.graph)))

    def depth(self, element: Element, longest: bool) -> int:
        return self._depths[longest].get(element.predicate, 0)

    def height(self, element: Element, longest: bool) -> int:
        if element.kind == "clause":
            heights = [self.height(literal, longest) for literal in element.children]
            return (max if longest else min)(heights, default=0)
        if element.kind == "intermediate":
            return 1 + self._heights[longest].get(element.calls, 0)
        return 0

    @cached_property
    def _hierarchy(self) -> "nx.DiGraph[str]":
        return nx.DiGraph(list(self.rules.links))

    def callers(self, predicate: str) -> set[str]:
        """A predicate and all that depend on it. A call to any would make it recursive."""
        above = nx.ancestors(self.graph, predicate) if predicate in self.graph else ()
        return {predicate, *above}

    def is_linked(self, literal: Element) -> bool:
        """Whether a literal's predicate is in the predicate hierarchy."""
        return literal.calls in self._hierarchy

    def is_sorted(self, argument: Element) -> bool:
        """Whether an argument is a sort, or a declared member of one."""
        sorts = self.rules.sorts if isinstance(argument.value, str) else None
        return sorts is not None and (argument.value in sorts or argument.value in sorts.members)

    def relatives(self, element: Element, steps: int, up: bool) -> list[str]:
        """The nth ancestors or descendants of a sort, or of a literal's predicate or sort."""
        if element.kind == "argument":
            return self._sorts(element, steps, up)
        name = element.calls or (element.predicate if element.kind == "clause" else "")
        if name not in self._hierarchy:
            arguments = (child for child in element.children if child.kind == "argument")
            return [sort for each in arguments for sort in self._sorts(each, steps, up)]
        step = self._hierarchy.successors if up else self._hierarchy.predecessors
        level = {name}
        for _ in range(min(steps, len(self._hierarchy))):
            level = {other for each in level for other in step(each)}
        return sorted(level)

    def _sorts(self, argument: Element, steps: int, up: bool) -> list[str]:
        if not self.is_sorted(argument) or (sorts := self.rules.sorts) is None:
            return []
        name = str(argument.value)
        if name in sorts:
            return list((sorts.ancestors if up else sorts.descendants)(name, steps))
        own = sorts.members[name] if up and steps else ()
        return sorted({sort for each in own for sort in sorts.ancestors(each, steps - 1)})

    def whole(self) -> "nx.DiGraph[str]":
        """The graph with its word classes and named leaves too."""
        graph = self.graph.copy()
        graph.add_edges_from(self._calls("leaf", "word_class"))
        return graph

    def draw(self, path: FilePath) -> None:
        """Callers stand left of what they call, and mutually recursive predicates share a box."""
        groups = nx.condensation(self.whole())
        names = {n: " + ".join(sorted(groups.nodes[n]["members"])) for n in groups}
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(sorted(names.values()))
        graph.add_edges_from(sorted((names[b], names[a]) for a, b in groups.edges))
        tops = (names[groups.graph["mapping"][top]] for top in self.rules.tops if top in self.graph)
        draw(Part(graph, tuple(tops), {name: name for name in graph}), path)


def _distances(
    graph: "nx.DiGraph[str]", sources: Iterable[str]
) -> tuple[dict[str, int], dict[str, int]]:
    """The shortest and the longest path from any source to each node."""
    shortest = {
        n: at for at, level in enumerate(nx.bfs_layers(graph, list(sources))) for n in level
    }
    groups = nx.condensation(graph.subgraph(shortest).copy())
    longest = {n: at for at, level in enumerate(nx.topological_generations(groups)) for n in level}
    group = groups.graph["mapping"] if shortest else {}
    return shortest, {name: max(steps, longest[group[name]]) for name, steps in shortest.items()}
