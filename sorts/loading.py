"""From statements to a checked hierarchy."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import TypeAlias

from prolog.errors import Place, SortalError
from prolog.support.grouping import grouped
from sorts.digraphs import above, cycles, generations
from sorts.grammars import MOST_SUGGESTIONS, check_size, refuse
from sorts.hierarchy import ENTITY_SORTS, FULL_NAME, ROOT, Axioms, Hierarchy, unique
from sorts.language import format_name
from sorts.signatures import BUILT_IN
from sorts.statements import (
    Constant,
    Disjoint,
    Equivalent,
    Identifier,
    Import,
    Labels,
    Members,
    Signature,
    Sorts,
    Statement,
    Subsorts,
)

MOST_PAIRS = 1_000_000
MOST_LEVELS = 100
LONGEST_CYCLE_SHOWN = 20

# Each sort's parents, each with the statement that links them, unless a base did.
Graph: TypeAlias = dict[str, dict[str, Statement | None]]

_FIXED = frozenset({ROOT, "location", "time_period", *ENTITY_SORTS.values()})


def build(
    statements: Sequence[Statement],
    base: Hierarchy | None = None,
    errors: Iterable[SortalError] = (),
) -> Hierarchy:
    """`base` with the statements of one file. One error lists their problems and those given."""
    base = Hierarchy() if base is None else base
    file = statements[0].file if statements else None
    check_size(sum(map(_pairs, statements)), MOST_PAIRS, "links and memberships", file)
    alone = {s for each in statements if _stands_alone(each) for s in _named_sorts(each)}
    aliases, unequal = _aliases(statements, alone, base)
    written = _graph(statements, aliases)
    circular = _cut_cycles(written)
    taken = {name for name in aliases if name in base.links and base.lexicon.pos(name)}
    base = _free_names(base, sorted({*_homonyms(written, alone, base), *taken}))
    hierarchy = _extend(_with_aliases(base, aliases), written, statements)
    merged = _with_ancestors(written, hierarchy)
    levels = generations(merged)
    if sum(map(len, levels)) < len(merged):
        circular += _cut_cycles(merged)
    unknown = _unknown_sorts(statements, hierarchy)
    imports = map(_unread_import, (each for each in statements if isinstance(each, Import)))
    refuse([*errors, *imports, *unequal, *unknown, *circular, *_too_deep(merged, levels, file)])
    return hierarchy


def unambiguous(sort: str) -> str:
    """A name for one of WordNet's sorts that means it whatever a file says."""
    return sort if sort in _FIXED or FULL_NAME.fullmatch(sort) else f"{sort}.n.01"


def _pairs(statement: Statement) -> int:
    if isinstance(statement, Subsorts):
        return len(statement.sorts) * len(statement.parents)
    return len(statement.members) * len(statement.sorts) if isinstance(statement, Members) else 0


def _unread_import(statement: Import) -> SortalError:
    cause = "only a file can import, and this text is not read as one"
    return SortalError(cause, statement.file, statement.line, "Save it, and load the file.")


def _stands_alone(statement: Statement) -> bool:
    return isinstance(statement, Subsorts) and not statement.parents


def _named_sorts(statement: Statement) -> Sorts:
    if isinstance(statement, Subsorts):
        return statement.sorts + statement.parents
    return (
        statement.sorts
        if isinstance(statement, Members | Equivalent | Disjoint | Signature)
        else ()
    )


def _is_fixed(name: str, base: Hierarchy) -> bool:
    """Whether the name means a sort of WordNet whatever a file says."""
    return (
        name in base
        and bool(base.lexicon.pos(name))
        and (name in _FIXED or bool(FULL_NAME.fullmatch(name)))
    )


def _aliases(
    statements: Sequence[Statement], alone: set[str], base: Hierarchy
) -> tuple[dict[str, str], list[SortalError]]:
    """Each name that is equivalent to another, with the one that stands for them all.

    That is a name for a sort of WordNet if there is one, and otherwise the first.
    """
    if not (equations := [each for each in statements if isinstance(each, Equivalent)]):
        return {}, []
    import networkx as nx

    graph: nx.Graph[str] = nx.Graph()
    for each in equations:
        names = [base.aliases.get(name, name) for name in each.sorts]
        nx.add_path(graph, names, line=each.line, file=each.file)
    order = {name: number for number, name in enumerate(graph)}

    def rank(name: str) -> tuple[bool, bool, int]:
        in_wordnet = name in base.links and name not in alone and base.lexicon.pos(name)
        return not _is_fixed(name, base), not in_wordnet, order[name]

    aliases, errors = {}, []
    for group in nx.connected_components(graph):
        first, *others = sorted(group, key=rank)
        for name in others:
            if not _is_fixed(name, base):
                aliases[name] = first
            elif base.canonical(name) != base.canonical(first):
                place = next(iter(graph[name].values()))
                cause = f"{first} and {name} are two of WordNet's sorts, which cannot be made one"
                errors.append(SortalError(cause, place["file"], place["line"], "Link them with <."))
    return aliases, errors


def _graph(statements: Sequence[Statement], aliases: Mapping[str, str]) -> Graph:
    """The links between names as they are written."""
    graph: Graph = {}
    for each in statements:
        if isinstance(each, Subsorts | Equivalent):
            parents = each.parents if isinstance(each, Subsorts) else ()
            for name in each.sorts:
                graph.setdefault(aliases.get(name, name), {})
            for link in product(each.sorts, parents):
                child, parent = aliases.get(link[0], link[0]), aliases.get(link[1], link[1])
                if child != parent or link[0] == link[1]:
                    graph.setdefault(parent, {})
                    graph[child][parent] = each
    return graph


def _free_names(base: Hierarchy, names: Sequence[str]) -> Hierarchy:
    """`base`, with these WordNet sorts under their full names so that the bare ones are free."""
    moved = {name: f"{name}.n.01" for name in names}
    free = _renamed(base, moved, {})
    if moved:
        free.lexicon = replace(base.lexicon, renamed={**base.lexicon.renamed, **moved})
    return free


def _with_aliases(base: Hierarchy, aliases: Mapping[str, str]) -> Hierarchy:
    canonical = {name: base.canonical(sort) for name, sort in aliases.items()}
    return _renamed(base, canonical, canonical)


def _renamed(base: Hierarchy, moved: Mapping[str, str], aliases: Mapping[str, str]) -> Hierarchy:
    """`base` with new names for some sorts. Those that get the same name become one."""
    if not moved:
        return base

    def rename(sorts: Sorts) -> Sorts:
        return sorts if moved.keys().isdisjoint(sorts) else tuple(moved.get(s, s) for s in sorts)

    parents = {sort: rename(each) for sort, each in base.links.items() if sort not in moved}
    for old, new in moved.items():
        both = (*parents.get(new, ()), *rename(base.links.get(old, ())))
        parents[new] = unique(sort for sort in both if sort != new)
    axioms = base.axioms
    labels = dict(axioms.labels)
    for old in labels.keys() & moved.keys() & base.links.keys():
        labels[moved[old]] = unique([*labels.get(moved[old], ()), *labels.pop(old)])
    axioms = replace(
        axioms,
        disjoint=tuple(map(rename, axioms.disjoint)),
        signatures=tuple(
            _respelt(each, lambda s: moved.get(s, s), base) for each in axioms.signatures
        ),
        aliases={name: moved.get(sort, sort) for name, sort in axioms.aliases.items()}
        | dict(aliases),
        labels=labels,
    )
    own = [*base.own_sorts, *(sort for sort in aliases.values() if sort not in base)]
    return Hierarchy(
        parents,
        {member: unique(rename(sorts)) for member, sorts in base.members.items()},
        base.lexicon,
        unique(sort for sort in own if sort not in moved),
        axioms,
        base.read_declarations,
    )


def _respelt(signature: Signature, spell: Callable[[str], str], base: Hierarchy) -> Signature:
    sorts = tuple(sort if base.is_built_in(sort) else spell(sort) for sort in signature.sorts)
    if signature.result is None:
        return replace(signature, arguments=sorts)
    return replace(signature, arguments=sorts[:-1], result=sorts[-1])


def _extend(base: Hierarchy, links: Graph, statements: Sequence[Statement]) -> Hierarchy:
    parents = dict(base.links)
    for name in links:
        sort = base.canonical(name)
        parents[sort] = unique([*parents.get(sort, ()), *map(base.canonical, links[name])])
    members: dict[Constant, list[str]] = {m: list(sorts) for m, sorts in base.members.items()}
    for statement in statements:
        for member in statement.members if isinstance(statement, Members) else ():
            members.setdefault(member, []).extend(map(base.canonical, _named_sorts(statement)))
    return Hierarchy(
        parents,
        {member: unique(sorts) for member, sorts in members.items()},
        base.lexicon,
        [*base.own_sorts, *(name for name in links if name not in base)],
        _axioms(base, statements),
        partial(_declarations, base.read_declarations, statements),
    )


def _declarations(
    earlier: Callable[[], Iterable[Statement]], statements: Sequence[Statement]
) -> Iterable[Statement]:
    return chain(earlier(), statements)


def _axioms(base: Hierarchy, statements: Sequence[Statement]) -> Axioms:
    old = base.axioms
    disjoint, signatures, redefined = list(old.disjoint), list(old.signatures), list(old.redefined)
    labels, iris = dict(old.labels), dict(old.iris)
    for statement in statements:
        match statement:
            case Disjoint(sorts):
                disjoint.append(tuple(map(base.canonical, sorts)))
            case Signature():
                signatures.append(_respelt(statement, base.canonical, base))
            case Labels(name, texts):
                name = base.canonical(name)
                labels[name] = unique([*labels.get(name, ()), *texts])
            case Identifier(name, iri):
                iris[base.lexicon.sense(name) or name] = iri
            case Subsorts() | Equivalent():
                redefined += filter(BUILT_IN.__contains__, _named_sorts(statement))
    groups, alternatives = tuple(dict.fromkeys(disjoint)), tuple(dict.fromkeys(signatures))
    return Axioms(groups, alternatives, old.aliases, labels, iris, unique(redefined))


def _with_ancestors(written: Graph, hierarchy: Hierarchy) -> Graph:
    """The part of the hierarchy that users have written, and everything above it."""
    links, canonical = hierarchy.links, hierarchy.canonical
    sorts = above(links, *map(canonical, written), *hierarchy.own_sorts)
    graph: Graph = {sort: dict.fromkeys(links[sort]) for sort in sorts}
    for child, parents in written.items():
        for parent, statement in parents.items():
            graph[canonical(child)][canonical(parent)] = statement
    return graph


def _cut_cycles(graph: Graph) -> list[SortalError]:
    """Report one cycle of each strongly connected component, and remove the component's links."""
    errors = []
    for component in cycles(graph):
        import networkx as nx

        inside = [(a, b) for a in sorted(component) for b in graph[a] if b in component]
        places = {(a, b): (each.file, each.line) for a, b in inside if (each := graph[a][b])}
        child, parent = max(places or inside, key=lambda link: places.get(link, (0, 0))[1] or 0)
        cycle = [child, *nx.shortest_path(nx.DiGraph(inside), parent, child)]
        path = " < ".join(map(format_name, cycle[:LONGEST_CYCLE_SHOWN]))
        if len(cycle) > LONGEST_CYCLE_SHOWN:
            path += " < ..."
        file, line = places.get((child, parent), (None, None))
        cause = f"these sorts form a cycle: {path}"
        errors.append(SortalError(cause, file, line, "Remove one of the links."))
        for a, b in inside:
            del graph[a][b]
    return errors


def _too_deep(graph: Graph, levels: list[list[str]], file: Place) -> Iterator[SortalError]:
    if len(levels) > MOST_LEVELS:
        sort = min(levels[MOST_LEVELS])
        line = next((each.line for each in graph[sort].values() if each), None)
        cause = f"the hierarchy is more than {MOST_LEVELS} levels deep at {format_name(sort)}"
        yield SortalError(cause, file, line, "Merge some of the levels.")


def _unknown_sorts(statements: Sequence[Statement], hierarchy: Hierarchy) -> Iterator[SortalError]:
    undeclared: dict[str, Statement] = {}
    for each in statements:
        names = _named_sorts(each)
        if isinstance(each, Signature):
            names = tuple(name for name in names if not hierarchy.is_built_in(name))
            if each.result and hierarchy.is_built_in(each.result):
                cause = f"a function cannot make terms of the built-in sort {each.result}"
                yield SortalError(cause, each.file, each.line, "Declare a sort for its terms.")
        elif isinstance(each, Labels) and each.name not in hierarchy.members:
            names = (each.name,)
        for name in names:
            parts = FULL_NAME.fullmatch(name)
            if parts and hierarchy.lexicon.words and not hierarchy.lexicon.sense(name):
                remedy = f"`sortal sorts --word {parts['word']}` lists the senses."
                yield SortalError(f"WordNet has no sort {name}", each.file, each.line, remedy)
            elif name not in hierarchy:
                undeclared.setdefault(name, each)
    # Without its members and own sorts, whose senses cannot be found while it may have cycles.
    links = Hierarchy(hierarchy.links, lexicon=hierarchy.lexicon)
    for number, (name, each) in enumerate(undeclared.items()):
        close = links.suggest(name) if number < MOST_SUGGESTIONS else None
        spelt = format_name(name)
        remedy = f"Declare it with `{spelt} < PARENT.` or `{spelt}.` {close or ''}".strip()
        yield SortalError(f"the sort {spelt} is not declared", each.file, each.line, remedy)


def _homonyms(links: Graph, alone: Iterable[str], base: Hierarchy) -> list[str]:
    """The names of a file that are new sorts, although WordNet has sorts of the same names.

    A bare name means WordNet's sort unless the file declares it `alone`, or its acyclic `links`
    contradict WordNet. Full names and the sorts of entities are fixed: they always mean WordNet's,
    so in a contradiction it is the other name that is new.
    """
    in_wordnet = {name for name in links if name in base and base.lexicon.pos(name)}
    fixed = {name for name in in_wordnet if _is_fixed(name, base)}
    kept = in_wordnet.difference(alone) | fixed
    if kept == fixed:
        return sorted(in_wordnet - kept)
    upwards = [name for level in reversed(generations(links)) for name in level]
    kept -= _wrongly_above(links, upwards, fixed, base) - fixed
    kept -= _wrongly_beside(links, kept, fixed, base) - fixed
    kept -= _wrongly_below(links, upwards, kept, fixed, base)
    return sorted(in_wordnet - kept)


def _wrongly_above(links: Graph, upwards: list[str], fixed: set[str], base: Hierarchy) -> set[str]:
    """`agent` in `person < agent`: the file puts it above a fixed sort, and WordNet does not."""
    allowed: dict[str, set[str]] = {}
    children = grouped((parent, child) for child in links for parent in links[child])
    for name in upwards:
        below = [allowed[child] for child in children[name] if child in allowed]
        if name in fixed:
            allowed[name] = set(base.closure(name))
        elif below:
            allowed[name] = set.intersection(*below)
    return {name for name, sorts in allowed.items() if name not in sorts}


def _wrongly_beside(links: Graph, kept: set[str], fixed: set[str], base: Hierarchy) -> set[str]:
    """`lender` in `bank < organization, lender`: it shares nothing with the other parent."""
    wrong: set[str] = set()
    for name in links:
        parents = [parent for parent in links[name] if parent in kept and parent != ROOT]
        parents.sort(key=lambda parent: parent not in fixed)
        wrong.update(p for p in parents[1:] if base.least_common([parents[0], p]) in [(), (ROOT,)])
    return wrong


def _wrongly_below(
    links: Graph, upwards: list[str], kept: set[str], fixed: set[str], base: Hierarchy
) -> set[str]:
    """`bank` in `bank < organization`: the file puts it below a sort, and WordNet does not."""
    wrong = set()
    nearest: dict[str, set[str]] = {}  # The lowest WordNet sorts at or above each name.
    for name in reversed(upwards):
        nearest[name] = set().union(*(nearest[parent] for parent in links[name]))
        if name in kept:
            if name in fixed or all(base.subsumes(sort, name) for sort in nearest[name]):
                nearest[name] = {name}
            else:
                wrong.add(name)
        elif name in base and not base.lexicon.pos(name):  # An earlier file introduced it.
            nearest[name].update(filter(base.lexicon.pos, base.closure(name)))
    return wrong
