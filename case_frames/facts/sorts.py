"""The facts about sorts: `isa/2` and `subsort/2`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from prolog.interning import Ids, Tables, ranges
from prolog.terms import ANONYMOUS, Clause, Compound, Term, Var, subterms
from sorts import Hierarchy


def add_sorts(
    tables: Tables,
    hierarchy: Hierarchy,
    things: Ids,
    own_sorts: Iterable[tuple[str, ...]],
    linked: set[str],
) -> None:
    """Add `isa` facts for each thing's own sorts and their ancestors, and the links among those."""
    kinds: dict[tuple[str, ...], int] = {}
    kind = np.array([kinds.setdefault(sorts, len(kinds)) for sorts in own_sorts], np.intp)
    above = [
        dict.fromkeys(sort for own in sorts for sort in hierarchy.closure(own)) for sorts in kinds
    ]
    every = [sort for sorts in above for sort in sorts]
    counts = np.array([len(sorts) for sorts in above], np.intp)
    thing, sort = ranges((np.cumsum(counts) - counts)[kind], counts[kind])
    tables.add("isa", things[thing], tables.symbols.ids(every)[sort])
    tables.add_terms("subsort", 2, links_above(every, hierarchy.parents, linked))


def links_above(
    sorts: Iterable[str], parents: Callable[[str], Sequence[str]], linked: set[str]
) -> Iterator[tuple[str, str]]:
    """The links from these sorts upwards. `linked` has the sorts whose links were given before."""
    pending = list(sorts)
    for sort in pending:
        if sort not in linked:
            linked.add(sort)
            pending += (above := parents(sort))
            yield from ((sort, parent) for parent in above)


def hierarchy_tables(hierarchy: Hierarchy) -> Tables:
    """The facts that belong to no document: the members, and the links above the user's sorts."""
    tables, members, linked = Tables(), hierarchy.members, set[str]()
    add_sorts(tables, hierarchy, tables.symbols.ids(members), members.values(), linked)
    tables.add_terms("subsort", 2, links_above(hierarchy.own_sorts, hierarchy.parents, linked))
    return tables


def reads_hierarchy(clause: Clause, tables: Tables) -> bool:
    """Whether a clause may ask about members or links that no document's facts lead to.

    It cannot if it calls only `isa/2`, with a variable that an earlier fact has bound.
    """

    def reads(goal: Term, bound: set[Term]) -> bool:
        match goal:
            case Compound("isa", (Var() as thing, _)):
                return thing not in bound
            case Compound(",", goals):
                return any(reads(each, bound) for each in goals)
            case Compound("\\+" | ";" | "->", goals):
                return any(reads(each, set(bound)) for each in goals)
            case Compound(name, arguments) if goal.indicator in tables and name != "subsort":
                bound.update(each for each in arguments if each != ANONYMOUS)
                return name == "isa"
        names = (part.name if isinstance(part, Compound) else part for part in subterms(goal))
        return any(name in ("isa", "subsort", "kind_of") for name in names)

    return reads(Compound(",", clause.body), set()) if clause.body else False
