"""A partial order of sorts, with the words and constants that belong to them.

A hierarchy never changes once it is made, and has no cycles. Every answer is in a fixed order.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from prolog.errors import SortalError, suggestion
from prolog.support.grouping import grouped

if TYPE_CHECKING:
    import networkx as nx

FULL_NAME = re.compile(r"(?P<word>.+)\.(?P<pos>[nv])\.(?P<sense>[0-9]{1,3})")

ROOT = "entity"
ENTITY_SORTS = {
    "CARDINAL": "cardinal_number",
    "DATE": "date",
    "EVENT": "event",
    "FAC": "facility",
    "GPE": "administrative_district",
    "LANGUAGE": "language",
    "LAW": "law.n.02",
    "LOC": "geographical_area",
    "MONEY": "money",
    "NORP": "nationality",
    "ORDINAL": "ordinal_number",
    "ORG": "organization",
    "PERCENT": "percentage",
    "PERSON": "person",
    "PRODUCT": "product.n.02",
    "QUANTITY": "definite_quantity",
    "TIME": "clock_time",
    "WORK_OF_ART": "work_of_art",
}

Constant: TypeAlias = str | int | float
Sorts: TypeAlias = tuple[str, ...]


def word_key(text: str) -> str:
    """A word or phrase as it is looked up: in lower case, with `_` between its words."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return "_".join(text.casefold().split())


@dataclass(frozen=True)
class Lexicon:
    """The senses of words. They stay packed until asked for, which keeps loading quick."""

    words: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """A part of speech, to a word's key, to its sorts by frequency with spaces between them."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The present names of sorts whose bare names a user has taken."""

    def senses(self, key: str, pos: str) -> list[str]:
        sorts = self.words.get(pos, {}).get(key, "").split()
        return [self.renamed.get(sort, sort) for sort in sorts]

    def sense(self, name: str) -> str | None:
        """The sort that a full name, such as `person.n.01`, stands for."""
        if not (parts := FULL_NAME.fullmatch(name)):
            return None
        sorts, number = self.senses(parts["word"], parts["pos"]), int(parts["sense"])
        return sorts[number - 1] if 1 <= number <= len(sorts) else None

    def pos(self, sort: str) -> str | None:
        """The part of speech of one of the lexicon's own sorts, and None for any other."""
        if parts := FULL_NAME.fullmatch(sort):
            return parts["pos"]
        return "n" if sort in self.senses(sort, "n") else None


class Hierarchy:
    """Made by `wordnet`, `parse_sorts` and `load_sorts`, which check what goes into it."""

    def __init__(
        self,
        parents: Mapping[str, Sorts] | None = None,
        members: Mapping[Constant, Sorts] | None = None,
        lexicon: Lexicon | None = None,
        own: Iterable[str] = (),
    ) -> None:
        self._parents = parents or {}
        self._members = members or {}
        self.lexicon = lexicon or Lexicon()
        self.own_sorts = tuple(own)
        """The sorts that users' files introduced."""
        self._named = {word_key(sort): (sort,) for sort in self.own_sorts}
        self._declared: dict[str, Sorts] = {}
        for member, sorts in self._members.items():
            key = word_key(str(member))
            self._declared[key] = unique([*self._declared.get(key, ()), *sorts])
        self._depths: dict[str, int] = {}
        self._closures: dict[str, Sorts] = {}
        self._steps: dict[str, dict[str, int]] = {}

    def __repr__(self) -> str:
        return f"<Hierarchy of {len(self._parents)} sorts and {len(self._members)} members>"

    def __contains__(self, sort: object) -> bool:
        return isinstance(sort, str) and (sort in self._parents or bool(self.lexicon.sense(sort)))

    def __iter__(self) -> Iterator[str]:
        return iter(self._parents)

    @property
    def members(self) -> Mapping[Constant, Sorts]:
        """The constants of users' files, each with the sorts that it was declared to have."""
        return MappingProxyType(self._members)

    @property
    def links(self) -> Mapping[str, Sorts]:
        """Every sort, with its parents."""
        return MappingProxyType(self._parents)

    def canonical(self, name: str) -> str:
        """The spelling that answers use: `person` for `person.n.01`. Other names come back."""
        return name if name in self._parents else self.lexicon.sense(name) or name

    def from_wordnet(self, sort: str) -> str:
        """The name here of a sort of `wordnet()`: `bank.n.01` if a user's file took `bank`."""
        return self.lexicon.renamed.get(sort, sort)

    def suggest(self, name: str) -> str | None:
        """A remedy for a name that is not a sort."""
        key = word_key(name)
        if senses := self.senses(key, "n") or self.senses(key, "v"):
            return f"Did you mean {senses[0]}?"
        return suggestion(key, self._by_initial.get(key[:1], ()))

    def parents(self, sort: str) -> Sorts:
        return self._parents[self._known(sort)]

    def children(self, sort: str) -> Sorts:
        return self._children.get(self._known(sort), ())

    def roots(self) -> Sorts:
        return tuple(sorted(sort for sort, parents in self._parents.items() if not parents))

    def edges(self) -> list[tuple[str, str]]:
        """Every link, as (child, parent)."""
        return [(sort, parent) for sort, parents in self._parents.items() for parent in parents]

    def graph(self, sorts: Iterable[str] | None = None) -> "nx.DiGraph[str]":
        """A new graph of these sorts, or of all, with an edge from each child to its parents."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self if sorts is None else map(self._known, sorts))
        graph.add_edges_from([(a, b) for a in graph for b in self._parents[a] if b in graph])
        return graph

    def ancestors(self, sort: str, n: int | None = None) -> Sorts:
        """The sorts that some path of `n` links leads up to, or all, the most specific first."""
        if n is None:
            return self.closure(sort)[1:]
        return self._specific_first(_level(self._known(sort), self.parents, n))

    def descendants(self, sort: str, n: int | None = None) -> Sorts:
        """The sorts that some path of `n` links leads down to, or all, the nearest first."""
        if n is None:
            return tuple(_reach(self._known(sort), self.children))[1:]
        return tuple(sorted(_level(self._known(sort), self.children, n)))

    def closure(self, sort: str) -> Sorts:
        """The sort and all of its ancestors. Each comes before every sort that is above it."""
        if sort not in self._closures:
            self._closures[sort] = self._specific_first(self._steps_up(sort))
        return self._closures[sort]

    def subsumes(self, general: str, specific: str) -> bool:
        """Whether `general` is `specific` or one of its ancestors."""
        return self._known(general) in self._steps_up(specific)

    def least_common(self, sorts: Iterable[str]) -> Sorts:
        """The most specific sorts that subsume all of these: none, one or several."""
        closures = [set(self.closure(sort)) for sort in sorts]
        common = set.intersection(*closures) if closures else set()
        return self._specific_first(common.difference(*map(self.parents, common)))

    def distance(self, a: str, b: str) -> float:
        """The fewest links up from `a` to a common ancestor and down to `b`, or infinity."""
        from_a, from_b = self._steps_up(a), self._steps_up(b)
        return min((from_a[s] + from_b[s] for s in from_a if s in from_b), default=math.inf)

    def depth(self, sort: str) -> int:
        """The links on the longest path to a root, so that a child is deeper than its parents."""
        if sort not in self._depths:
            self._depths[sort] = 1 + max(map(self.depth, self.parents(sort)), default=-1)
        return self._depths[sort]

    def senses(self, word: str, pos: str) -> Sorts:
        """The sorts of a noun ("n") or verb ("v"): the user's, then WordNet's by frequency."""
        key = word_key(word)
        senses = self.lexicon.senses(key, pos)
        if key not in self._declared and key not in self._named:
            return tuple(senses)
        own = self._declared.get(key, ()) + self._named.get(key, ())
        return unique([*(sort for sort in own if self._suits(sort, pos)), *senses])

    def declared(self, text: str) -> Sorts:
        """The sorts that users' files make this word or phrase a member of."""
        return self._declared.get(word_key(text), ()) if self._declared else ()

    def sorts_of(self, term: Any) -> Sorts:
        """The sorts that a member was declared to have. Any other term has none."""
        return self._members.get(term, ())

    def entity_sort(self, label: str) -> str:
        """The WordNet sort for one of spaCy's entity labels, and `entity` for any other label."""
        return ENTITY_SORTS.get(label, ROOT)

    def _known(self, name: str) -> str:
        if (sort := self.canonical(name)) not in self._parents:
            raise SortalError(f"{name!r} is not a sort", remedy=self.suggest(name))
        return sort

    def _suits(self, sort: str, pos: str) -> bool:
        found = {self.lexicon.pos(above) for above in self.closure(sort)}
        return pos in found or found == {None}

    def _steps_up(self, sort: str) -> dict[str, int]:
        if sort not in self._steps:
            self._steps[sort] = _reach(self._known(sort), self._parents.__getitem__)
        return self._steps[sort]

    def _specific_first(self, sorts: Iterable[str]) -> Sorts:
        return tuple(sorted(sorts, key=lambda sort: (-self.depth(sort), sort)))

    @cached_property
    def _children(self) -> dict[str, Sorts]:
        return _sorted_groups((parent, child) for child, parent in self.edges())

    @cached_property
    def _by_initial(self) -> dict[str, Sorts]:
        return _sorted_groups((sort[:1].lower(), sort) for sort in self._parents)


def unique(sorts: Iterable[str]) -> Sorts:
    return tuple(dict.fromkeys(sorts))


def _sorted_groups(pairs: Iterable[tuple[str, str]]) -> dict[str, Sorts]:
    return {key: tuple(sorted(values)) for key, values in grouped(pairs).items()}


def _reach(start: str, neighbours: Callable[[str], Sorts]) -> dict[str, int]:
    """The fewest steps to everything within reach, the nearest first."""
    steps, queue = {start: 0}, [start]
    for sort in queue:
        for neighbour in neighbours(sort):
            if neighbour not in steps:
                steps[neighbour] = steps[sort] + 1
                queue.append(neighbour)
    return steps


def _level(start: str, neighbours: Callable[[str], Sorts], n: int) -> set[str]:
    if n < 0:
        raise SortalError(f"there is no level {n}", remedy="Give a number from 0 up.")
    level = {start}
    while level and n:
        level, n = {neighbour for sort in level for neighbour in neighbours(sort)}, n - 1
    return level
