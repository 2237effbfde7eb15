"""The order in which definitions can be worked out, and the recursion that is refused."""

from collections.abc import Iterator, Mapping

import networkx as nx

from ilp.patterns.compile.clauses import PREFIX, Definition
from ilp.patterns.facts import BOUNDARIES
from ilp.patterns.syntax.tree import Problem
from prolog.terms import Clause, Compound, Term

Definitions = Mapping[str, Definition]


def cycles(definitions: Definitions) -> dict[str, tuple[str, ...]]:
    """For each recursive definition, all that are in a cycle with it."""
    graph = _graph({name: list(definition.calls) for name, definition in definitions.items()})
    groups = (tuple(sorted(group)) for group in nx.strongly_connected_components(graph))
    return {
        name: group
        for group in groups
        if len(group) > 1 or graph.has_edge(group[0], group[0])
        for name in group
    }


def _graph(edges: Mapping[str, list[str]]) -> "nx.DiGraph[str]":
    return nx.DiGraph((name, callee) for name, callees in edges.items() for callee in callees)


def recursion_problems(
    definitions: Definitions, groups: Mapping[str, tuple[str, ...]]
) -> Iterator[Problem]:
    shared = [group for group in dict.fromkeys(groups.values()) if len(group) > 1]
    empty = _can_be_empty(definitions) if shared else set()
    for group in shared:
        members = set(group)
        strict = (n for n in group for c, s in definitions[n].calls.items() if s and c in members)
        if (name := next(strict, None)) is not None:
            yield definitions[name].origin.problem(
                f"{_names(group)} depends on itself through a negation, a skip, "
                "a reluctant quantifier or an action",
                "These need all the matches of what they use. Give the result another name.",
            )
            continue
        graph = _graph({n: list(_first_calls(definitions[n], members, empty)) for n in group})
        for cycle in nx.strongly_connected_components(graph):
            rules = [definitions[n].origin for n in cycle if definitions[n].origin.kind == "rule"]
            if len(cycle) > 1 and rules:
                yield min(rules, key=lambda node: node.start).problem(
                    f"{_names(tuple(sorted(cycle)))} is left recursive: "
                    "it can call itself before it has matched a token",
                    'Use a quantifier, as in Item ("," Item)*, or put the call later.',
                )


def _names(group: tuple[str, ...]) -> str:
    names = [name.removeprefix(PREFIX) for name in group if name.count(" ") == 1]
    return f"{names[0]} (through {', '.join(names[1:6])})" if names[1:] else "".join(names)


def _can_be_empty(definitions: Definitions) -> set[str]:
    empty, pending = {f"@{name}" for name in BOUNDARIES}, list(definitions)
    callers = _graph({name: list(each.calls) for name, each in definitions.items()}).pred
    while pending:
        if (name := pending.pop()) not in empty and any(
            clause.head.args[1] in _at_start(clause, empty)
            for clause in definitions[name].clauses
            if isinstance(clause.head, Compound) and len(clause.head.args) > 1
        ):
            empty.add(name)
            pending += callers.get(name, ())
    return empty


def _at_start(clause: Clause, empty: set[str]) -> set[Term]:
    """The positions of a clause that can be the same as its first."""
    assert isinstance(clause.head, Compound)
    same = {clause.head.args[0]}
    for goal in clause.body:
        assert isinstance(goal, Compound)
        short = goal.name in empty or (goal.name == "dial_within" and goal.args[2] == 0)
        if short and goal.args[0] in same:
            same.add(goal.args[1])
    return same


def _first_calls(definition: Definition, among: set[str], empty: set[str]) -> Iterator[str]:
    for clause in definition.clauses:
        same = _at_start(clause, empty)
        for goal in clause.body:
            if isinstance(goal, Compound) and goal.name in among and goal.args[0] in same:
                yield goal.name
