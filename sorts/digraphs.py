"""Links from child to parent in a plain mapping. A networkx graph of a large ontology is slow."""

from collections.abc import Collection, Mapping

from prolog.support.grouping import grouped

Links = Mapping[str, Collection[str]]  # Every parent is a key too.


def generations(links: Links) -> list[list[str]]:
    """The roots, then all whose parents came before, and so on. A cycle hides all below it."""
    children = grouped((parent, child) for child, parents in links.items() for parent in parents)
    waiting = {child: len(parents) for child, parents in links.items()}
    levels = [[child for child, number in waiting.items() if not number]]
    while levels[-1]:
        levels.append([])
        for parent in levels[-2]:
            for child in children.get(parent, ()):
                waiting[child] -= 1
                if not waiting[child]:
                    levels[-1].append(child)
    return levels[:-1]


def cycles(links: Links) -> list[set[str]]:
    """The strongly connected components that have a link inside them."""
    rest = links.keys() - {node for level in generations(links) for node in level}
    if not rest:
        return []
    import networkx as nx

    graph = nx.DiGraph([(a, b) for a in links if a in rest for b in links[a] if b in rest])
    components = nx.strongly_connected_components(graph)
    return [each for each in components if len(each) > 1 or min(each) in links[min(each)]]


def above(links: Links, *nodes: str) -> list[str]:
    """These nodes and all of their ancestors."""
    found = list(dict.fromkeys(nodes))
    seen = set(found)
    for node in found:
        for parent in links[node]:
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return found
