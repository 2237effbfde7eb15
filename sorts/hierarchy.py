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
from typing import TYPE_CHECKING, Any

from prolog.errors import SortalError, suggestion
from prolog.support.grouping import grouped
from prolog.terms import LIST_CELL, Term
from sorts.names import snake_case, spellings
from sorts.signatures import BUILT_IN
from sorts.statements import Constant, Signature, Sorts, Statement

if TYPE_CHECKING:
    import networkx as nx

FULL_NAME = re.compile(r"(?P<word>.+)\.(?P<pos>[nv])\.(?P<sense>[0-9]{1,3})")

ROOT = "entity"
EMPTY_LIST = "[]"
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

Signatures = Mapping[tuple[str, int], tuple[Signature, ...]]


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


@dataclass(frozen=True)
class Axioms:
    """What users' files declare besides links and members. Every sort is spelt canonically."""

    disjoint: tuple[Sorts, ...] = ()
    signatures: tuple[Signature, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    iris: Mapping[str, str] = field(default_factory=dict)
    redefined: Sorts = ()  # The names of built-in sorts that the files use for sorts of their own.


class Hierarchy:
    """Made by `wordnet`, `parse_sorts` and `load_sorts`, which check what goes into it."""

    def __init__(
        self,
        parents: Mapping[str, Sorts] | None = None,
        members: Mapping[Constant, Sorts] | None = None,
        lexicon: Lexicon | None = None,
        own: Iterable[str] = (),
        axioms: Axioms | None = None,
        declarations: Callable[[], Iterable[Statement]] = tuple,
    ) -> None:
        self._parents = parents or {}
        self._members = members or {}
        self.lexicon = lexicon or Lexicon()
        self.own_sorts = tuple(own)
        """The sorts that users' files introduced."""
        self.axioms = axioms or Axioms()
        self.aliases, self.labels = self.axioms.aliases, self.axioms.labels
        self.iris, self.disjoint_groups = self.axioms.iris, self.axioms.disjoint
        self.read_declarations = declarations
        self._depths: dict[str, int] = {}
        self._closures: dict[str, Sorts] = {}
        self._steps: dict[str, dict[str, int]] = {}
        self._marks: dict[str, dict[int, set[int]]] = {}

    def __repr__(self) -> str:
        return f"<Hierarchy of {len(self._parents)} sorts and {len(self._members)} members>"

    def __contains__(self, sort: object) -> bool:
        return isinstance(sort, str) and self.canonical(sort) in self._parents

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

    @cached_property
    def declarations(self) -> tuple[Statement, ...]:
        """The statements of users' files, with their places. They may have to be read again."""
        return tuple(self.read_declarations())

    @cached_property
    def signatures(self) -> Signatures:
        """The signatures of each predicate, by name and arity. Several are alternatives."""
        return _by_indicator(each for each in self.axioms.signatures if each.result is None)

    @cached_property
    def functions(self) -> Signatures:
        """The signatures of each function, by name and arity."""
        return _by_indicator(each for each in self.axioms.signatures if each.result is not None)

    @cached_property
    def phrases(self) -> Mapping[str, Sorts]:
        """The `word_key` of each member and label, with the sorts that it has in text."""
        pairs = [(str(member), sorts) for member, sorts in self._members.items()]
        own = set(self.own_sorts)
        for name, texts in self.labels.items():
            # A member called `bank` does not lend its labels to WordNet's sort of that name.
            is_sort = name in own or (name in self._parents and name not in self._members)
            sorts = ((name,) if is_sort else ()) + self.sorts_of(name)
            pairs += ((text, sorts) for text in texts if sorts)
        found: dict[str, Sorts] = {}
        for text, sorts in pairs:
            key = word_key(text)
            found[key] = unique([*found[key], *sorts]) if key in found else sorts
        return found

    def is_built_in(self, name: str) -> bool:
        """Whether this name, in a signature, is a built-in sort such as `number`."""
        return name in BUILT_IN and name not in self.axioms.redefined

    def canonical(self, name: str) -> str:
        """The spelling that answers use: `person` for `person.n.01`. Other names come back.

        A sort of an ontology is also known by its IRI, its local name and its OBO id.
        """
        if name in self._parents:
            return name
        sort = self.aliases.get(name) or self.lexicon.sense(name)
        return sort or (self.iris and self._spellings.get(name)) or name

    def from_wordnet(self, sort: str) -> str:
        """The name here of a sort of `wordnet()`: `bank.n.01` if a user's file took `bank`."""
        return self.lexicon.renamed.get(sort, sort)

    def suggest(self, name: str) -> str | None:
        """A remedy for a name that is not a sort."""
        key = word_key(name)
        if (snake := snake_case(name)) != name and snake in self.own_sorts:
            return f"Did you mean {snake}?"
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

    def greatest_common(self, sorts: Iterable[str]) -> Sorts:
        """The most general sorts that all of these subsume: none, one or several.

        A sort that can have no member is not among them.
        """
        wanted = self._specific_first(map(self._known, sorts))
        if not wanted or self.clash(wanted):
            return ()

        def is_common(sort: str) -> bool:
            return all(self.subsumes(general, sort) for general in wanted)

        below = _reach(wanted[0], lambda sort: () if is_common(sort) else self.children(sort))
        greatest = (s for s in below if is_common(s) and not any(map(is_common, self.parents(s))))
        return tuple(sorted(sort for sort in greatest if not self.clash([sort])))

    def disjoint(self, a: str, b: str) -> bool:
        """Whether the declarations leave no member to both. `disjoint(a, a)` says `a` is empty."""
        return self.clash([a, b]) is not None

    def clash(self, sorts: Iterable[str]) -> tuple[str, str] | None:
        """Two sorts, at or above these, that are declared disjoint."""
        seen: dict[int, set[int]] = {}
        for sort in sorts:
            for group, places in self._places_above(sort).items():
                seen[group] = seen[group] | places if group in seen else places
        if (first := min((g for g in seen if len(seen[g]) > 1), default=None)) is None:
            return None
        one, other = sorted(seen[first])[:2]
        return self.disjoint_groups[first][one], self.disjoint_groups[first][other]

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
        if key not in self.phrases and key not in self._named:
            return tuple(senses)
        own = self.phrases.get(key, ()) + self._named.get(key, ())
        return unique([*(sort for sort in own if self._suits(sort, pos)), *senses])

    def declared(self, text: str) -> Sorts:
        """The sorts that users' files give to this word or phrase, as a member or as a label."""
        return self.phrases.get(word_key(text), ()) if self.phrases else ()

    def sorts_of(self, term: Any) -> Sorts:
        """The sorts that a member was declared to have. Any other term has none."""
        if term == () and (LIST_CELL, 2) in self.functions:
            term = EMPTY_LIST
        return self._members.get(term, ())

    def term_of(self, member: Constant) -> Term:
        """The member in Prolog. Beside a signature for `"[|]"`, `"[]"` is the empty list."""
        return () if member == EMPTY_LIST and (LIST_CELL, 2) in self.functions else member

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

    def _places_above(self, sort: str) -> dict[int, set[int]]:
        """For each disjoint group, the places in it of this sort and of its ancestors."""
        if sort not in self._marks:
            places = (place for above in self._steps_up(sort) for place in self._places[above])
            self._marks[sort] = {group: set(each) for group, each in grouped(places).items()}
        return self._marks[sort]

    @cached_property
    def _places(self) -> dict[str, list[tuple[int, int]]]:
        groups = enumerate(self.disjoint_groups)
        return grouped(
            (s, (group, place)) for group, sorts in groups for place, s in enumerate(sorts)
        )

    @cached_property
    def _named(self) -> dict[str, Sorts]:
        names = (*self.own_sorts, *self.aliases)
        return {word_key(name): (self.canonical(name),) for name in names}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """Of sorts with the same local name, it means the one with the shortest name."""
        names = sorted(self.iris, key=len, reverse=True)
        sorts = ((self.iris[name], self.aliases.get(name, name)) for name in names)
        own = set(self.own_sorts)
        return {
            spelling: sort
            for iri, sort in sorts
            if sort in own or (sort in self._parents and sort not in self._members)
            for spelling in spellings(iri)
        }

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


def _by_indicator(signatures: Iterable[Signature]) -> Signatures:
    found = grouped((signature.indicator, signature) for signature in signatures)
    return {indicator: tuple(each) for indicator, each in found.items()}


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
