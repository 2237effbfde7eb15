"""Rules as definitions: their actions, their matches, and the predicates that they define.

Each path through the `if`s of a rule's actions is one clause. A predicate's matches come from its
rules, its word class and any `Mark` or `Score` action, and its overlap policy chooses among them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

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
from ilp.patterns.compile.elements import (
    Expressions,
    bare,
    bounds,
    element,
    following,
    inside,
    relation,
)
from ilp.patterns.compile.primitives import class_name
from ilp.patterns.compile.scope import POLICIES, Policy, Scope
from ilp.patterns.syntax.imports import Statement
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError, suggestion
from prolog.terms import Clause, Compound, Term, Var, compound

MOST_BRANCHES = 256
# For each effect: its least number of arguments, how many are not values, and its usage.
EFFECTS = {
    "Mark": (1, 1, "Name, variable"),
    "Score": (2, 2, "Name, points, variable"),
    "Set": (2, 1, "$name, value"),
    "Replace": (2, 0, 'variable, "text"'),
    "Delete": (0, 0, "variable"),
}

MOST_GOALS = 1000
START, END, RULE = Var("Start"), Var("End"), Var("Rule")

POINT = 1000  # Scores are added up in thousandths, so that their order does not matter.


@dataclass
class Branch:
    body: Body
    effects: dict[Node, tuple[Value, ...]] = field(default_factory=dict)

    def copy(self) -> "Branch":
        body = replace(self.body, goals=list(self.body.goals), values=dict(self.body.values))
        return Branch(body, dict(self.effects))


def perform(branches: list[Branch], node: Node, whole: Value) -> list[Branch]:
    """The branches that there are after an action, or after a list of them."""
    if node.kind == "actions":
        for action in node.children:
            branches = perform(branches, action, whole)
        return branches
    after: list[Branch] = []
    for branch in branches:
        try:
            after += _perform(branch, node, whole)
        except SortalError as error:
            branch.body.context.problems.append(error)
            if node.kind == "assign":
                branch.body.values[node.children[0].value] = NOTHING
            after.append(branch)
    if len(after) > MOST_BRANCHES:
        cause = f"these conditions can turn out in more than {MOST_BRANCHES} ways"
        after[0].body.context.problems.append(node.problem(cause, "Split the rule."))
        return after[:1]
    return after


def _perform(branch: Branch, node: Node, whole: Value) -> Iterator[Branch]:
    expressions = Expressions(branch.body, whole.start)
    if node.kind == "if":
        condition, then, *otherwise = node.children
        goals, other = expressions.goals(condition), branch.copy()
        branch.body.goals += goals
        other.body.deny(*goals)
        yield from perform([branch], then, whole)
        yield from perform([other], otherwise[0], whole) if otherwise else [other]
        return
    if node.kind == "assign":
        branch.body.values[node.children[0].value] = expressions.value(node.children[1])
    elif node.value in EFFECTS:
        branch.effects[node] = _effect(expressions, node, whole)
    elif node.value != "Confidence":
        expressions.check_required(node, (*EFFECTS, "Confidence"))
        branch.effects[node] = whole, *map(expressions.value, node.children)
    yield branch


def _effect(expressions: Expressions, node: Node, whole: Value) -> tuple[Value, ...]:
    least, fixed, usage = EFFECTS[node.value]
    given = arguments(node, least, usage.count(",") + 1, usage)
    if fixed and given[0].kind != ("variable" if node.value == "Set" else "name"):
        raise given[0].problem(f"{node.value} cannot make this", f"Write {node.value}({usage}).")
    values = tuple(map(expressions.value, given[fixed:])) or (whole,)
    return (whole, *values) if node.value == "Set" else values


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
    """Sort keys that prefer the greedier elements among matches of the same extent."""
    places = [compound("down", place) for value in values for place in value[:2]]
    return [*places, *(compound("text", value.text) for value in values)]


def view_of(scope: Scope, blocks: Sequence[Node]) -> Context:
    context = Context(scope, tuple(b.children[0] for b in blocks if b.value == "hiding"))
    clauses = []
    for pattern in context.hidden:
        body, start = Body.opening(context.unhidden())
        end = element(body, pattern, start)
        clauses.append(body.clause(context.hidden_name, start, end))
    if clauses:
        context.add(context.hidden_name, "stored", context.hidden[0], clauses)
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
    branches = [Branch(body)]
    if actions:
        branches = perform(branches, actions[0], Value(start, end))
        _read_confidence(rule, scope, actions[0])
    _check(rule, branches)
    _define(rule, context, branches, start, end)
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
        body.trim(start, end)
    elif block.value == "within":
        body.add(inside(outside, pattern), start, limit := body.fresh())
        body.add("=<", end, limit)
    elif block.value in ("when", "unless"):
        outside.goals.append(relation(outside, pattern, START, END))
        outside.add("dial_document", START, document := body.fresh("D"))
        name = outside.as_helper(f"found {pattern.text}", pattern, document)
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


def _check(rule: Rule, branches: Sequence[Branch]) -> None:
    head, _, *actions = rule.node.children
    bound = {name for branch in branches for name in branch.body.values}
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
    if len(branches[0].body.goals) > MOST_GOALS:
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


def _define(
    rule: Rule, context: Context, branches: Sequence[Branch], start: Term, end: Term
) -> None:
    widths = {call: len(values) for branch in branches for call, values in branch.effects.items()}
    preferences = _preferences(rule)
    name = f"{rule.table} in every way" if preferences else rule.table
    clauses = []
    for branch in branches:
        values = [branch.body.values.get(slot, NOTHING) for slot in rule.slots]
        values += [v for c, n in widths.items() for v in branch.effects.get(c, [NOTHING] * n)]
        ends = [key.args[0] for key in preferences]
        clauses.append(branch.body.clause(name, start, end, *flat(values), *ends))
    rule.clauses = tuple(clauses)
    context.add(name, "stored", rule.node, clauses)
    values = list(variables_for(len(rule.slots) + sum(widths.values())))
    matches = compound(rule.table, START, END, *flat(values))
    if preferences:
        ways = compound(name, *matches.args, *(key.args[0] for key in preferences))
        keys = (compound("up", START), *preferences, compound("down", END), *_ties(values))
        goal = compound("dial_select", rule.table, "start", keys, ways)
        context.define("select", rule.node, Clause(matches, (goal,)))
    if widths:
        policy = POLICIES[context.scope.policy(rule.predicate)]
        chosen = selection(f"{rule.table} chosen", policy, matches, values)
        head = context.define("select", rule.node, chosen)
        rest = iter(values[len(rule.slots) :])
        for call, width in widths.items():
            rule.effects.append(Effect(call, head, tuple(next(rest) for _ in range(width))))


def ranked(rules: Sequence[Rule]) -> list[Rule]:
    """The most confident first, and otherwise in the order of the source."""
    return sorted(rules, key=lambda rule: -rule.confidence)


def chosen_name(name: str) -> str:
    """The definition with a name's chosen matches: start, end, rank of the rule, then slots."""
    return f"{PREFIX}{name} chosen"


def compile_predicate(
    context: Context, name: str, rules: Sequence[Rule], effects: Sequence[Effect]
) -> None:
    """A match that comes from no rule has the rank after that of the last rule."""
    origin, values = context.scope.places[name], variables_for(context.scope.arities[name])
    every = compound(f"{PREFIX}{name} matches", START, END, RULE, *flat(values))
    clauses = []
    for rank, rule in enumerate(ranked(rules)):
        width = (rule.definitions[rule.table].arity - 2) // 3
        goal = compound(rule.table, START, END, *flat(variables_for(width)))
        clauses.append(Clause(compound(every.name, START, END, rank, *flat(values)), (goal,)))
    for start, end, body in _other_sources(context, name, effects) if not values else ():
        clauses.append(Clause(compound(every.name, start, end, len(rules)), body))
    definition = Definition(every.name, len(every.args), "stored", origin, tuple(clauses))
    context.definitions[every.name] = definition
    called = compound(PREFIX + name, START, END, *flat(values))
    context.define("stored", origin, Clause(called, (every,)))
    policy = POLICIES[context.scope.policy(name)]
    context.define("select", origin, selection(chosen_name(name), policy, every, values))


def _other_sources(
    context: Context, name: str, effects: Sequence[Effect]
) -> Iterator[tuple[Term, Term, tuple[Term, ...]]]:
    if name in context.scope.classes:
        yield START, END, (compound(class_name(context, name), START, END),)
    for effect in effects:
        if effect.call.value == "Mark":
            yield *effect.values[0][:2], _fired(effect)
    if scores := [effect for effect in effects if effect.call.value == "Score"]:
        yield START, END, (_total(context, name, scores),)


def _fired(effect: Effect) -> tuple[Term, ...]:
    return effect.source, compound("<", *effect.values[0][:2])


def _total(context: Context, name: str, scores: Sequence[Effect]) -> Compound:
    scope, origin = context.scope, scores[0].call
    if name not in scope.thresholds:
        raise origin.problem(f"{name} is scored, but has no threshold", f"Add threshold {name} 1;")
    votes = compound(f"{PREFIX}{name} votes", START, END, *map(Var, ("Points", "By", "At", "To")))
    clauses = []
    for number, effect in enumerate(scores):
        points = round(scope.number(effect.call.children[1]) * POINT)
        head = compound(votes.name, *effect.values[0][:2], points, number, START, END)
        clauses.append(Clause(head, _fired(effect)))
    context.add(votes.name, "stored", origin, clauses)
    least, most = (round(bound * POINT) for bound in scope.thresholds[name])
    passed = compound(f"{PREFIX}{name} passed", START, END)
    goal = compound("dial_total", passed.name, least, most, votes)
    return context.define("total", origin, Clause(passed, (goal,)))


def compile_variable(context: Context, name: str, effects: Sequence[Effect]) -> None:
    """A variable that actions set holds, in each document, the first value that it is given."""
    origin, value = context.scope.made[name], Value(Var("S"), Var("E"), Var("X"))
    every = compound(f"{PREFIX}{name} matches", START, END, *value)
    clauses = tuple(
        Clause(compound(every.name, *effect.values[0][:2], *effect.values[1]), _fired(effect))
        for effect in effects
    )
    context.definitions[every.name] = Definition(every.name, 5, "stored", origin, clauses)
    first = selection(chosen_name(name), POLICIES["one"], every, [value])
    body = context.define("select", origin, first), compound("dial_document", START, Var("Doc"))
    context.define("stored", origin, Clause(compound(PREFIX + name, Var("Doc"), *value), body))
