"""The operators climb and descend, which move a literal or a sort along its hierarchy."""

from collections.abc import Iterator

from ilp.revision.elements import Change
from ilp.revision.sites import Site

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
            for name in names[:MOST_RELATIVES]:
                title = f"{'climb' if up else 'descend'} from {element.brief} to {name}"
                edits = site.rules.renaming(element, name)
                yield Change(edits, f"{title} in {whole.clause.name}", extra=(level - 1) / 2)
