"""Relational path-finding, as in Richards and Mooney's FORTE.

A chain of literals may be of no use until its last one is there, so adding them one at a time finds
nothing. This takes the constants of a few examples, and finds the chains of facts that join them.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any, cast

from ilp.induction.naming import named_after
from ilp.revision.elements import Change, Element
from ilp.revision.prolog_source import is_editable
from ilp.revision.sites import Site
from ilp.revision.theory.induction import Rows, TheoryInducer, fitted
from ilp.revision.theory.runner import FOUND
from ilp.revision.theory.screening import promising
from ilp.tasks.program import Indicator
from prolog.terms import Clause, Compound, Term, Var, compound, format_indicator

SEEDS = 6  # Rows of constants.
INFERENCES = 40_000  # For the paths between two constants.
MOST_CHAINS = 300
LONGEST = 6


def find_path(site: Site) -> Iterable[Change]:
    """A new clause for missed examples, or more literals for a clause that proves too much."""
    if not isinstance(site.inducer, TheoryInducer):
        return ()
    element = site.element
    if element.kind == "clause" and not site.generalise:
        return site.inducer.cached(_literals, site.inducer, element)
    if element.kind in ("clause", "intermediate") and site.generalise != element.negated:
        return site.inducer.cached(_clauses, site.inducer, element.calls or element.predicate)
    return ()


def _clauses(inducer: TheoryInducer, name: str) -> list[Change]:
    own: Indicator = next(each for each in inducer.rules.defined if format_indicator(*each) == name)
    if own[1] < 2 or (declared := inducer.vocabulary.own_mode(own)) is None:
        return []
    rows = inducer.missing_calls(own, range(own[1]))[0]
    chains = _chains(inducer, own[0], [argument.type for argument in declared.arguments], rows)
    changes = map(inducer.adding, chains)
    return promising(inducer.rules, (change._replace(extra=change.extra + 1) for change in changes))


def _literals(inducer: TheoryInducer, clause: Element) -> list[Change]:
    if not is_editable(clause):
        return []
    known, rows, unwanted = inducer.bindings(clause)
    chains = (
        _chains(inducer, "path", list(known.values()), rows[::2], len(clause.children))
        if unwanted
        else []
    )
    bodies = (fitted(chain, list(known), clause) for chain in chains if len(chain.body) > 1)
    source = inducer.rules.source
    changes = (inducer.counted(*source.with_literals(clause, body), body) for body in bodies)
    return promising(inducer.rules, changes)


def _chains(
    inducer: TheoryInducer, name: str, types: Sequence[str], rows: Rows, length: int = 0
) -> list[Clause]:
    """Clauses whose bodies join two arguments. Those that do so in the most rows come first.

    The body that they are to join has this length already.
    """
    rules, task = inducer.rules, inducer.task
    links = tuple(_links(inducer))
    found = Counter[Clause]()
    for row in rows[:: max(1, len(rows) // SEEDS)][:SEEDS] if links else ():
        nodes = [compound("-", *pair) for pair in zip(types, row, strict=True)]
        for start, end in combinations(dict.fromkeys(nodes), 2):
            limits = min(max(2, task.max_body - length), LONGEST), INFERENCES
            goal = compound(
                ":", "sortal_paths", compound("paths", links, start, end, *limits, FOUND)
            )
            paths = rules.runner.ask((), goal, INFERENCES)
            found.update(
                dict.fromkeys((_general(inducer, name, nodes, *path) for path in paths), 1)
            )
    return sorted(found, key=lambda clause: (-found[clause], len(clause.body)))[:MOST_CHAINS]


def _links(inducer: TheoryInducer) -> Iterator[Term]:
    """A relation leads from any argument to another, unless it is computed from its inputs."""
    for declared in inducer.vocabulary.background:
        if declared.is_flat and not (declared.negated or declared.constants):
            nodes = {a: compound("-", a.type, a.variable) for a in declared.arguments}
            is_stored = declared.goal.indicator in inducer.vocabulary.stored
            for start, end in permutations(declared.arguments, 2):
                if is_stored or set(declared.inputs) <= {start}:
                    yield compound(
                        "link", nodes[start], nodes[end], declared.goal, (*nodes.values(),)
                    )


def _general(
    inducer: TheoryInducer, name: str, nodes: Sequence[Term], forward: Any, backward: Any
) -> Clause:
    """The path with a variable for each constant."""
    names, taken = dict[Term, Var](), Counter[str]()

    def literal(functor: str, own: Iterable[Term]) -> Compound:
        for node in (each for each in own if each not in names):
            names[node] = named_after(str(cast(Compound, node).args[0]), taken)
        return Compound(functor, tuple(names[node] for node in own))

    if all(goal.indicator in inducer.vocabulary.stored for goal, _ in backward):
        backward = backward[::-1]
    head = literal(name, nodes)
    return Clause(head, tuple(literal(goal.name, own) for goal, own in (*forward, *backward)))
