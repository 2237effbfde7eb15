"""Why a rule matched, and why it did not, in terms of the elements of its source."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ilp.induction.database import JoinTooLarge
from ilp.patterns.elements import bare
from ilp.patterns.matcher import Matcher, OverBudget
from ilp.patterns.results import Match
from ilp.patterns.rules import Rule, Step
from ilp.patterns.tree import Node
from prolog.terms import Clause, Compound, Term, Var, compound, variables

DEEPEST_CALL = 4
_CONSTRAINTS = ("verify", "block", "marker")


class Trace(NamedTuple):
    rule: Rule
    held: tuple[tuple[Node, str], ...]  # Elements that match, each with its text.
    failed: Node | None = None
    inside: "Trace | None" = None  # The nearest rule of a failing call.

    @property
    def progress(self) -> float:
        inner = self.inside.progress if self.inside else 0.0
        return (len(self.held) + inner * 0.9) / max(1, len(self.rule.steps))


def proof(matcher: Matcher, found: Match) -> Trace:
    """What each element of a match's rule matched."""
    assert found.rule is not None
    rule, wanted = found.rule, (*found.row[:2], *found.row[3:])
    for clause in rule.clauses:
        known = {v: t for v, t in zip(_head(clause), wanted, strict=False) if isinstance(v, Var)}
        if (held := _held(matcher, rule.steps, clause.body, known)) is not None:
            return Trace(rule, held)
    return Trace(rule, ())


def attempt(
    matcher: Matcher, rule: Rule, slot: int | None, place: tuple[int, int] | None, depth: int = 0
) -> Trace:
    """How far a rule gets if a slot, or its whole match, is to lie between two positions.

    It starts at the slot, goes right, then left, and takes the constraints last. Without a
    `place`, it goes from left to right, anywhere.
    """
    matcher.prepare(rule.table)
    first, last = _anchors(rule.clauses[0], slot) if place else (0, 0)
    pattern = [step for step in rule.steps if step.node.kind not in _CONSTRAINTS]
    own = next((n for n, s in enumerate(pattern) if s.end != first and _has(s.goals, first)), 0)
    order = [*pattern[own:], *reversed(pattern[:own])]
    order += [step for step in rule.steps if step.node.kind in _CONSTRAINTS]
    held: tuple[tuple[Node, str], ...] = ()
    for count, step in enumerate(order, 1):
        steps = [each for each in rule.steps if each in order[:count]]
        goals = [compound("dial_position", steps[0].start), *(g for s in steps for g in s.goals)]
        known = {v: at for v, at in zip((first, last), place or (), strict=False) if _has(goals, v)}
        try:
            further = _held(matcher, steps, goals, known)
        except (OverBudget, JoinTooLarge):
            continue  # A part of a rule can match in far more ways than the whole.
        if further is None:
            whole = count == 1 and len(known) == 2 and depth < DEEPEST_CALL
            inside = _callee(matcher, step, first, place, depth) if whole else None
            return Trace(rule, held, step.node, inside)
        held = further
    return Trace(rule, held)


def _callee(
    matcher: Matcher, step: Step, first: Term, place: tuple[int, int] | None, depth: int
) -> Trace | None:
    node = bare(step.node.children[0] if step.node.kind == "bind" else step.node)
    rules = matcher.rules.rules.get(node.value, ()) if node.kind in ("name", "call") else ()
    goal = next(
        (g for g in reversed(step.goals) if isinstance(g, Compound) and first in g.args), None
    )
    slot = (goal.args.index(first) - 2) // 3 if goal and first != step.start else -1
    own = (rule for rule in rules if rule.node.source.file != "<built in>")
    traces = [attempt(matcher, r, slot if slot >= 0 else None, place, depth + 1) for r in own]
    return max(traces, key=lambda trace: trace.progress, default=None)


def _head(clause: Clause) -> tuple[Term, ...]:
    assert isinstance(clause.head, Compound)
    return clause.head.args


def _has(goals: Sequence[Term], term: Term) -> bool:
    return term in variables(tuple(goals))


def _anchors(clause: Clause, slot: int | None) -> tuple[Term, Term]:
    """The positions of the pattern at which a slot starts and ends, through any `+`."""
    first, last = _head(clause)[:2] if slot is None else _head(clause)[2 + 3 * slot :][:2]
    for goal in reversed(clause.body):
        if isinstance(goal, Compound) and goal.name == "dial_join":
            first = (goal.args[0] or goal.args[3]) if first == goal.args[7] else first
            last = (goal.args[4] or goal.args[1]) if last == goal.args[8] else last
    return first, last


def _held(
    matcher: Matcher, steps: Sequence[Step], goals: Sequence[Term], known: Mapping[Any, Term]
) -> tuple[tuple[Node, str], ...] | None:
    columns = {v: matcher.symbols.ids([term]) for v, term in known.items() if isinstance(v, Var)}
    ends = variables(tuple(place for step in steps for place in (step.start, step.end)))
    matcher.renew_budget()
    found = matcher.bindings(goals, columns, ends)
    if not len(found):
        return None
    places = {var: matcher.positions.numbers(found.columns[var]) for var in ends}
    row = np.lexsort(list(places.values())[::-1])[-1] if places else 0
    at: dict[Term, int] = {var: int(column[row]) for var, column in places.items()}
    return tuple(
        (step.node, matcher.positions.text(at[step.start], at[step.end])) for step in steps
    )
