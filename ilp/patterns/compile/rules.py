"""One rule as definitions: its matches, its preferred ones, and what its effects make."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from ilp.patterns.compile import views
from ilp.patterns.compile.actions import Path, perform
from ilp.patterns.compile.clauses import (
    NOTHING,
    PREFIX,
    Body,
    Context,
    Definition,
    Value,
    arguments,
    flat,
)
from ilp.patterns.compile.elements import bare, bounds, element, following, relation
from ilp.patterns.compile.expressions import inside
from ilp.patterns.compile.scope import Scope
from ilp.patterns.selection import POLICIES, Policy
from ilp.patterns.syntax.imports import Statement
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError, suggestion
from prolog.terms import Clause, Compound, Term, Var, compound

MOST_GOALS = 1000
START, END, RULE = Var("Start"), Var("End"), Var("Rule")


class Step(NamedTuple):
    """One element of a rule's body, or a block around the rule, and what it compiled to."""

    node: Node
    goals: tuple[Term, ...]
    start: Term
    end: Term


class Effect(NamedTuple):
    call: Node
    source: Compound  # The goal that gives the rule's chosen matches.
    values: tuple[Value, ...]  # The effect's arguments, in the variables of that goal.


@dataclass(eq=False)
class Rule:
    node: Node
    label: str
    predicate: str
    table: str  # The definition with its matches: start, end, slots, then the effects' values.
    slots: tuple[str, ...]
    confidence: float = 1.0
    steps: list[Step] = field(default_factory=list)
    clauses: tuple[Clause, ...] = ()
    effects: list[Effect] = field(default_factory=list)
    definitions: dict[str, Definition] = field(default_factory=dict, repr=False)
    problems: list[SortalError] = field(default_factory=list, repr=False)


@cache
def variables_for(count: int) -> tuple[Value, ...]:
    return tuple(Value(Var(f"S{n}"), Var(f"E{n}"), Var(f"X{n}")) for n in range(count))


def selection(name: str, policy: Policy, source: Compound, values: Sequence[Value]) -> Clause:
    """The clause that keeps what a policy chooses among the answers to `source`."""
    keys = {"leftmost": ("up", START), "longest": ("down", END), "shortest": ("up", END)}
    keys |= {"rule": ("up", RULE)} if RULE in source.args else {}
    order = [compound(*keys[key]) for key in policy.order if key in keys]
    goal = compound("dial_select", name, policy.claim, (*order, *_ties(values)), source)
    return Clause(Compound(name, source.args), (goal,))


def _ties(values: Sequence[Value]) -> list[Term]:
    """Between matches of one extent, each element is as greedy as it can be."""
    places = [compound("down", place) for value in values for place in value[:2]]
    return [*places, *(compound("text", value.text) for value in values)]


def view_of(scope: Scope, blocks: Sequence[Node]) -> Context:
    context = Context(scope, tuple(b.children[0] for b in blocks if b.value == "hiding"))
    clauses = []
    for pattern in context.hidden:
        body, start = Body.opening(context.unhidden())
        end = element(body, pattern, start)
        clauses.append(body.clause(views.hidden_name(context), start, end))
    if clauses:
        context.add(views.hidden_name(context), "stored", context.hidden[0], clauses)
    return context


def compile_rule(scope: Scope, statement: Statement, number: int) -> Rule:
    node, context = statement.node, view_of(scope, statement.blocks)
    head, pattern, *actions = node.children
    slots = scope.templates.get(head.value) or tuple(child.value for child in head.children)
    label = node.value or f"{head.value or 'rule'}_{number}"
    rule = Rule(node, label, head.value, f"{PREFIX}{head.value} rule {number}", slots)
    rule.definitions, rule.problems = context.definitions, context.problems
    body, start = Body.opening(context)
    end = _steps(rule, body, start, pattern, statement.blocks)
    paths = [Path(body)]
    if actions:
        paths = perform(paths, actions[0], Value(start, end))
        _read_confidence(rule, scope, actions[0])
    _check(rule, paths)
    _define(rule, context, paths, start, end)
    return rule


def _elements(node: Node) -> Iterator[Node]:
    inner = bare(node)
    if inner.kind == "sequence":
        for child in inner.children:
            yield from _elements(child)
    else:
        yield node.children[0] if node.kind == "sequence" else node


def _steps(rule: Rule, body: Body, start: Term, pattern: Node, blocks: Sequence[Node]) -> Term:
    at = start
    for index, node in enumerate(_elements(pattern)):
        done, before = len(body.goals), at
        at = following(body, node, at) if index else element(body, node, at)
        rule.steps.append(Step(node, tuple(body.goals[done:]), before, at))
    for block in blocks:
        done = len(body.goals)
        _restrict(body, block, start, at)
        header = replace(block, children=block.children[:1], end=block.children[0].stop)
        rule.steps.append(Step(header, tuple(body.goals[done:]), at, at))
    return at


def _restrict(body: Body, block: Node, start: Term, end: Term) -> None:
    pattern, outside = block.children[0], Body(body.context.unhidden())
    if block.value == "hiding":
        views.trim(body, start, end)
    elif block.value == "within":
        body.add(inside(outside, pattern, relation), start, limit := body.fresh())
        body.add("=<", end, limit)
    elif block.value in ("when", "unless"):
        outside.goals.append(relation(outside, pattern, START, END))
        outside.add("dial_document", START, document := body.fresh("D"))
        title = f"found {pattern.text}"
        name = outside.context.helper(
            title, "stored", pattern, lambda n: [outside.clause(n, document)]
        )
        body.add("dial_document", start, document)
        body.add(name, document) if block.value == "when" else body.deny(compound(name, document))


def _read_confidence(rule: Rule, scope: Scope, actions: Node) -> None:
    for call in actions.walk():
        if (call.kind, call.value) == ("call", "Confidence"):
            try:
                rule.confidence = float(scope.number(*arguments(call, 1, 1, "0.9")))
                if not 0 <= rule.confidence <= 1 or call not in actions.children:
                    raise call.problem("a confidence is from 0 to 1, and stands outside any `if`")
            except SortalError as error:
                rule.problems.append(error)


def _check(rule: Rule, paths: Sequence[Path]) -> None:
    head, _, *actions = rule.node.children
    bound = {name for path in paths for name in path.body.values}
    for child in head.children:
        if child.value not in bound:
            remedy = suggestion(child.value, bound) or (
                f"Add -> {child.value} after an element, or an action {{ {child.value} = ... }}."
            )
            rule.problems.append(child.problem(f"{child.value} never gets a value", remedy))
    nodes = list(actions[0].walk()) if actions else []
    for target in (node.children[0] for node in nodes if node.kind == "assign"):
        used = sum(node.kind == "name" and node.value == target.value for node in nodes) > 1
        if not used and target.value not in rule.slots:
            remedy = suggestion(target.value, rule.slots) or "Add it to the head."
            rule.problems.append(target.problem(f"{target.value} is not in the head", remedy))
    if len(paths[0].body.goals) > MOST_GOALS:
        rule.problems.append(rule.node.problem("this rule is too long", "Split it into several."))


def _preferences(rule: Rule) -> list[Compound]:
    """Sort keys for the elements up to the last reluctant one, if there is one."""
    keys: dict[Term, str] = {}
    found: list[Compound] = []
    for step in rule.steps:
        if step.end != step.start and step.node.kind != "block":
            repeats = (node for node in step.node.walk() if node.kind == "repeat")
            reluctant = not rule.problems and any(bounds(node)[2] for node in repeats)
            keys[step.end] = "up" if reluctant else "down"
            if reluctant:
                found = [compound(direction, end) for end, direction in keys.items()]
    return found


def _define(rule: Rule, context: Context, paths: Sequence[Path], start: Term, end: Term) -> None:
    widths = {call: len(values) for path in paths for call, values in path.effects.items()}
    preferences = _preferences(rule)
    name = f"{rule.table} in every way" if preferences else rule.table
    clauses = []
    for path in paths:
        values = [path.body.values.get(slot, NOTHING) for slot in rule.slots]
        values += [v for c, n in widths.items() for v in path.effects.get(c, [NOTHING] * n)]
        ends = [key.args[0] for key in preferences]
        clauses.append(path.body.clause(name, start, end, *flat(values), *ends))
    rule.clauses = tuple(clauses)
    context.add(name, "stored", rule.node, clauses)
    values = list(variables_for(len(rule.slots) + sum(widths.values())))
    matches = compound(rule.table, START, END, *flat(values))
    if preferences:
        ways = compound(name, *matches.args, *(key.args[0] for key in preferences))
        keys = (compound("up", START), *preferences, compound("down", END), *_ties(values))
        goal = compound("dial_select", rule.table, "start", keys, ways)
        context.add(rule.table, "select", rule.node, [Clause(matches, (goal,))])
    if widths:
        policy = POLICIES[context.scope.policy(rule.predicate)]
        chosen = selection(f"{rule.table} chosen", policy, matches, values)
        assert isinstance(chosen.head, Compound)
        context.add(chosen.head.name, "select", rule.node, [chosen])
        rest = iter(values[len(rule.slots) :])
        for call, width in widths.items():
            rule.effects.append(Effect(call, chosen.head, tuple(next(rest) for _ in range(width))))
