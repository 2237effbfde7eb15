"""Parts of a hierarchy that are small enough to read: around some sorts, or around a word."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from sorts.hierarchy import Hierarchy, unique
from sorts.language import format_name
from sorts.statements import Sorts

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

PARTS_OF_SPEECH = {"n": "noun", "v": "verb"}


@dataclass(frozen=True)
class Part:
    graph: "nx.DiGraph[str]"
    """Links from child to parent."""
    focus: Sorts
    labels: Mapping[str, str]
    """Each sort's name, with its members and the number of children that were left out."""

    def roots(self) -> list[str]:
        return sorted(sort for sort in self.graph if not self.graph.out_degree(sort))

    def children(self, sort: str) -> list[str]:
        return sorted(self.graph.predecessors(sort))


def part_of(
    hierarchy: Hierarchy,
    sorts: Iterable[str],
    up: int | None = None,
    down: int = 1,
    width: int = 12,
) -> Part:
    """These sorts, with `up` levels of ancestors (or all) and `down` levels of descendants.

    A sort shows at most `width` members, and the `width` children that have the most children.
    """
    focus = unique(map(hierarchy.canonical, sorts))
    shown = {above for sort in focus for above in _above(hierarchy, sort, up)}
    level, opened = set(focus), set()
    while level and down > 0:
        opened |= level
        level = {child for sort in level for child in _largest(hierarchy, sort, width)} - opened
        shown |= level
        down -= 1
    members: dict[str, list[str]] = {}
    for member, declared in hierarchy.members.items():
        for sort in shown.intersection(declared):
            members.setdefault(sort, []).append(format_name(member))
    hidden = {sort: len(set(hierarchy.children(sort)) - shown) for sort in opened}
    labels = {s: _label(s, members.get(s, []), hidden.get(s, 0), width) for s in sorted(shown)}
    return Part(hierarchy.graph(labels), focus, labels)


def written_sorts(hierarchy: Hierarchy, base: Hierarchy) -> Sorts:
    """The sorts that a file on top of `base` introduced, or gave parents or members to."""
    own = set(hierarchy.own_sorts)
    linked = [s for s in hierarchy if s in own or len(hierarchy.links[s]) > len(base.parents(s))]
    return unique([*linked, *(sort for sorts in hierarchy.members.values() for sort in sorts)])


def overview(hierarchy: Hierarchy, sorts: Sorts, width: int, most: int) -> Part:
    """The `width` highest of these sorts, with as many levels below as fit in `most` sorts."""
    within = set(sorts)
    tops = [sort for sort in sorts if within.isdisjoint(hierarchy.parents(sort))]
    tops = sorted(tops, key=lambda sort: (-len(hierarchy.children(sort)), sort))[:width]
    part = part_of(hierarchy, tops, 0, 1, width)
    for down in count(2):
        larger = part_of(hierarchy, tops, 0, down, width)
        if not len(part.graph) < len(larger.graph) <= most:
            break
        part = larger
    return part


def format_tree(part: Part) -> str:
    """An indented tree. A sort with several parents is under each, and expanded under the first."""
    lines: list[str] = []
    seen: set[str] = set()

    def visit(sort: str, indent: str) -> None:
        if sort in seen:
            lines.append(f"{indent}{format_name(sort)} (see above)")
            return
        seen.add(sort)
        lines.append(indent + part.labels[sort])
        for child in part.children(sort):
            visit(child, indent + "  ")

    for root in part.roots():
        visit(root, "")
    return "\n".join(lines)


def look_up(hierarchy: Hierarchy, word: str) -> "pd.DataFrame":
    """One row for each sense of a word: `pos`, `sense`, `sort`, and `ancestors` as a tuple."""
    import pandas as pd

    rows = [
        (name, number, sort, hierarchy.ancestors(sort))
        for pos, name in PARTS_OF_SPEECH.items()
        for number, sort in enumerate(hierarchy.senses(word, pos), 1)
    ]
    return pd.DataFrame(rows, columns=["pos", "sense", "sort", "ancestors"])


def _above(hierarchy: Hierarchy, sort: str, up: int | None) -> Iterable[str]:
    if up is None or up >= hierarchy.depth(sort):
        return hierarchy.closure(sort)
    return (above for n in range(up + 1) for above in hierarchy.ancestors(sort, n))


def _largest(hierarchy: Hierarchy, sort: str, width: int) -> list[str]:
    children = hierarchy.children(sort)
    return sorted(children, key=lambda child: -len(hierarchy.children(child)))[:width]


def _label(sort: str, members: list[str], hidden: int, width: int) -> str:
    label = format_name(sort)
    if members:
        rest = [f"and {len(members) - width} more"] if len(members) > width else []
        label += ": " + ", ".join(members[:width] + rest)
    return f"{label} (+{hidden} below)" if hidden else label
