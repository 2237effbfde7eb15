"""The operators climb and descend, which move a literal or a sort along its hierarchy."""

from collections.abc import Iterator
from itertools import islice

from ilp.revision.elements import Change, Edits
from ilp.revision.sites import Site
from ilp.revision.theory.rules import TheoryRules

MOST_RELATIVES = 12  # Sorts or predicates that are tried at one level.


def climb(site: Site, levels: int = 1) -> Iterator[Change]:
    return _moves(site, levels, up=True)


def descend(site: Site, levels: int = 1) -> Iterator[Change]:
    return _moves(site, levels, up=False)


def _moves(site: Site, levels: int, up: bool) -> Iterator[Change]:
    """The moves in the predicate hierarchy, and in the sort hierarchy of each argument."""
    whole, graph = site.element.whole, site.graph
    if whole.kind == "clause" or up != (site.generalise != whole.negated):
        return
    movable = [argument for argument in site.arguments if graph.is_sorted(argument)]
    if whole is site.element and graph.is_linked(whole):
        movable.append(whole)
    for element in movable:
        for level in range(1, levels + 1):
            barred = graph.callers(whole.predicate) if element is whole else ()
            names = [name for name in graph.relatives(element, level, up) if name not in barred]
            moves = ((name, site.rules.renaming(element, name)) for name in names)
            allowed = (move for move in moves if site.rules.respects_signatures(element, move[1]))
            for name, edits in islice(allowed, MOST_RELATIVES):
                title = f"{'climb' if up else 'descend'} from {element.brief} to {name}"
                if not up and _disables(site, edits):
                    continue
                yield Change(edits, f"{title} in {whole.clause.name}", extra=(level - 1) / 2)


def _disables(site: Site, edits: Edits) -> bool:
    """Whether a descent does just what deleting its clause would. A theory's search prices that."""
    if isinstance(site.rules, TheoryRules):
        return False
    descended, deleted = map(site.trial, (edits, site.rules.removal([site.element.clause])))
    return descended is not None and deleted is not None and descended[:2] == deleted[:2]
