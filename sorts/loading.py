"""From the statements of a `.sorts` file to a checked hierarchy."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from prolog.errors import Place, SortalError
from prolog.support.files import FilePath, read_text
from sorts.grammars import MOST_CHARACTERS, MOST_SUGGESTIONS, check_size, refuse
from sorts.hierarchy import ENTITY_SORTS, FULL_NAME, ROOT, Constant, Hierarchy, Sorts, unique
from sorts.language import Members, Statement, Subsorts, count_pairs, format_name, read_statements

if TYPE_CHECKING:
    import networkx as nx

MOST_PAIRS = 1_000_000
MOST_LEVELS = 100
LONGEST_CYCLE_SHOWN = 20

_FIXED = frozenset({ROOT, "location", "time_period", *ENTITY_SORTS.values()})


def load_sorts(path: FilePath, base: Hierarchy | None = None) -> Hierarchy:
    """The hierarchy of a `.sorts` file, by itself or on top of `base`, which stays as it is."""
    return parse_sorts(read_text(path), path, base)


def parse_sorts(text: str, file: Place = None, base: Hierarchy | None = None) -> Hierarchy:
    """The hierarchy of a text in the `.sorts` language. One error lists all of its problems."""
    base = Hierarchy() if base is None else base
    check_size(len(text), MOST_CHARACTERS, "characters", file)
    check_size(count_pairs(text), MOST_PAIRS, "links and memberships", file)
    statements, errors = read_statements(text, file)
    subsorts = [statement for statement in statements if isinstance(statement, Subsorts)]
    memberships = [statement for statement in statements if isinstance(statement, Members)]

    written = _graph(subsorts)
    cycles = _cut_cycles(written, file)
    alone = [sort for statement in subsorts if not statement.parents for sort in statement.sorts]
    hierarchy = _extend(_free_names(base, _homonyms(written, alone, base)), written, memberships)
    merged = _with_ancestors(written, hierarchy)
    cycles += _cut_cycles(merged, file)
    errors += _unknown_sorts(statements, hierarchy, file)
    refuse([*errors, *cycles, *_too_deep(merged, file)])
    return hierarchy


def _graph(statements: Sequence[Subsorts]) -> "nx.DiGraph[str]":
    """Links from child to parent, between names as they are written, each with its line."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    for statement in statements:
        graph.add_nodes_from(statement.sorts)
        graph.add_edges_from(product(statement.sorts, statement.parents), line=statement.line)
    return graph


def _free_names(base: Hierarchy, names: Sequence[str]) -> Hierarchy:
    """`base`, with these WordNet sorts under their full names so that the bare ones are free."""
    if not names:
        return base
    moved = {name: f"{name}.n.01" for name in names}

    def rename(sorts: Sorts) -> Sorts:
        return sorts if moved.keys().isdisjoint(sorts) else tuple(moved.get(s, s) for s in sorts)

    return Hierarchy(
        {moved.get(sort, sort): rename(parents) for sort, parents in base.links.items()},
        {member: rename(sorts) for member, sorts in base.members.items()},
        replace(base.lexicon, renamed={**base.lexicon.renamed, **moved}),
        base.own_sorts,
    )


def _extend(base: Hierarchy, links: "nx.DiGraph[str]", memberships: Sequence[Members]) -> Hierarchy:
    parents = dict(base.links.items())
    for name in links:
        sort = base.canonical(name)
        parents[sort] = unique([*parents.get(sort, ()), *map(base.canonical, links[name])])
    members: dict[Constant, list[str]] = {m: list(sorts) for m, sorts in base.members.items()}
    for statement in memberships:
        for member in statement.members:
            members.setdefault(member, []).extend(map(base.canonical, statement.sorts))
    return Hierarchy(
        parents,
        {member: unique(sorts) for member, sorts in members.items()},
        base.lexicon,
        [*base.own_sorts, *(name for name in links if name not in base)],
    )


def _with_ancestors(written: "nx.DiGraph[str]", hierarchy: Hierarchy) -> "nx.DiGraph[str]":
    """The part of the hierarchy that users have written, and everything above it."""
    sorts = list(unique([*map(hierarchy.canonical, written), *hierarchy.own_sorts]))
    seen = set(sorts)
    for sort in sorts:
        sorts.extend(parent for parent in hierarchy.parents(sort) if parent not in seen)
        seen.update(hierarchy.parents(sort))
    graph = hierarchy.graph(sorts)
    for child, parent, details in written.edges(data=True):
        graph.add_edge(hierarchy.canonical(child), hierarchy.canonical(parent), **details)
    return graph


def _cut_cycles(graph: "nx.DiGraph[str]", file: Place) -> list[SortalError]:
    """Report one cycle of each strongly connected component, and remove the component's links."""
    import networkx as nx

    errors = []
    for component in list(nx.strongly_connected_components(graph)):
        inside = [(a, b) for a in sorted(component) for b in graph[a] if b in component]
        if not inside:
            continue
        child, parent = max(inside, key=lambda link: graph.edges[link].get("line", 0))
        cycle = [child, *nx.shortest_path(nx.DiGraph(inside), parent, child)]
        line = graph.edges[child, parent]["line"]
        path = " < ".join(map(format_name, cycle[:LONGEST_CYCLE_SHOWN]))
        if len(cycle) > LONGEST_CYCLE_SHOWN:
            path += " < ..."
        cause = f"these sorts form a cycle: {path}"
        errors.append(SortalError(cause, file, line, "Remove one of the links."))
        graph.remove_edges_from(inside)
    return errors


def _too_deep(graph: "nx.DiGraph[str]", file: Place) -> Iterator[SortalError]:
    import networkx as nx

    levels = list(nx.topological_generations(graph.reverse(copy=False)))
    if len(levels) > MOST_LEVELS:
        sort = min(levels[MOST_LEVELS])
        links: Mapping[str, Mapping[str, int]] = graph[sort]
        line = next((link["line"] for link in links.values() if link), None)
        cause = f"the hierarchy is more than {MOST_LEVELS} levels deep at {format_name(sort)}"
        yield SortalError(cause, file, line, "Merge some of the levels.")


def _unknown_sorts(
    statements: Sequence[Statement], hierarchy: Hierarchy, file: Place
) -> Iterator[SortalError]:
    undeclared: dict[str, int] = {}
    for statement in statements:
        parents = statement.parents if isinstance(statement, Subsorts) else ()
        for name in (*statement.sorts, *parents):
            parts = FULL_NAME.fullmatch(name)
            if parts and hierarchy.lexicon.words and not hierarchy.lexicon.sense(name):
                remedy = f"`sortal sorts --word {parts['word']}` lists the senses."
                yield SortalError(f"WordNet has no sort {name}", file, statement.line, remedy)
            elif name not in hierarchy:
                undeclared.setdefault(name, statement.line)
    # Without its members and own sorts, whose senses cannot be found while it may have cycles.
    names = Hierarchy(hierarchy.links, lexicon=hierarchy.lexicon)
    for number, (name, line) in enumerate(undeclared.items()):
        close = names.suggest(name) if number < MOST_SUGGESTIONS else None
        spelt = format_name(name)
        remedy = f"Declare it with `{spelt} < PARENT.` or `{spelt}.` {close or ''}".strip()
        yield SortalError(f"the sort {spelt} is not declared", file, line, remedy)


def _homonyms(links: "nx.DiGraph[str]", alone: Iterable[str], base: Hierarchy) -> list[str]:
    """The names of a file that are new sorts, although WordNet has sorts of the same names.

    A bare name means WordNet's sort unless the file declares it `alone`, or its acyclic `links`
    contradict WordNet. Full names and the sorts of entities are fixed: they always mean WordNet's,
    so in a contradiction it is the other name that is new.
    """
    import networkx as nx

    in_wordnet = {name for name in links if name in base and base.lexicon.pos(name)}
    fixed = {name for name in in_wordnet if name in _FIXED or FULL_NAME.fullmatch(name)}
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
