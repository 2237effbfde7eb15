"""Which names in a user's file are new sorts, although WordNet has a sort of the same name.

A bare name means WordNet's sort unless the file contradicts WordNet about it. Full names and the
sorts of entities always mean WordNet's, so in a contradiction it is the other name that is new.
"""

from collections.abc import Iterable

import networkx as nx

from sorts.hierarchy import Hierarchy
from sorts.lexicon import ENTITY_SORTS, FULL_NAME, ROOT

FIXED = frozenset({ROOT, "location", "time_period", *ENTITY_SORTS.values()})


def homonyms(links: "nx.DiGraph[str]", alone: Iterable[str], base: Hierarchy) -> list[str]:
    """The names that are new, given the file's acyclic links and the names it declares alone."""
    in_wordnet = {name for name in links if name in base and base.lexicon.pos(name)}
    fixed = {name for name in in_wordnet if name in FIXED or FULL_NAME.fullmatch(name)}
    kept = in_wordnet.difference(alone) | fixed
    upwards = list(nx.topological_sort(links))
    kept -= _wrongly_above(links, upwards, fixed, base) - fixed
    kept -= _wrongly_beside(links, kept, fixed, base) - fixed
    kept -= _wrongly_below(links, upwards, kept, fixed, base)
    return sorted(in_wordnet - kept)


def _wrongly_above(
    links: "nx.DiGraph[str]", upwards: list[str], fixed: set[str], base: Hierarchy
) -> set[str]:
    """`agent` in `person < agent`: the file puts it above a fixed sort, and WordNet does not."""
    allowed: dict[str, set[str]] = {}
    for name in upwards:
        below = [allowed[child] for child in links.predecessors(name) if child in allowed]
        if name in fixed:
            allowed[name] = set(base.closure(name))
        elif below:
            allowed[name] = set.intersection(*below)
    return {name for name, sorts in allowed.items() if name not in sorts}


def _wrongly_beside(
    links: "nx.DiGraph[str]", kept: set[str], fixed: set[str], base: Hierarchy
) -> set[str]:
    """`lender` in `bank < organization, lender`: it shares nothing with the other parent."""
    wrong: set[str] = set()
    for name in links:
        parents = [parent for parent in links.successors(name) if parent in kept and parent != ROOT]
        parents.sort(key=lambda parent: parent not in fixed)
        wrong.update(p for p in parents[1:] if base.least_common([parents[0], p]) in [(), (ROOT,)])
    return wrong


def _wrongly_below(
    links: "nx.DiGraph[str]", upwards: list[str], kept: set[str], fixed: set[str], base: Hierarchy
) -> set[str]:
    """`bank` in `bank < organization`: the file puts it below a sort, and WordNet does not."""
    wrong = set()
    nearest: dict[str, set[str]] = {}  # The lowest WordNet sorts at or above each name.
    for name in reversed(upwards):
        nearest[name] = set().union(*(nearest[parent] for parent in links.successors(name)))
        if name in kept:
            if name in fixed or all(base.subsumes(sort, name) for sort in nearest[name]):
                nearest[name] = {name}
            else:
                wrong.add(name)
        elif name in base and not base.lexicon.pos(name):  # An earlier file introduced it.
            nearest[name].update(filter(base.lexicon.pos, base.closure(name)))
    return wrong
