"""One name as definitions: what its rules, phrases and marks match, and the choice among that."""

from collections.abc import Iterator, Sequence

from ilp.patterns.compile.clauses import PREFIX, Context, Definition, Value, flat
from ilp.patterns.compile.rules import END, RULE, START, Effect, Rule, selection, variables_for
from ilp.patterns.compile.word_classes import class_name
from ilp.patterns.selection import POLICIES
from prolog.terms import Clause, Compound, Term, Var, compound

POINT = 1000  # Scores are added up in thousandths, so that their order does not matter.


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
    arity = len(every.args)
    context.definitions[every.name] = Definition(
        every.name, arity, "stored", origin, tuple(clauses)
    )
    called = compound(PREFIX + name, START, END, *flat(values))
    context.add(called.name, "stored", origin, [Clause(called, (every,))])
    policy = POLICIES[context.scope.policy(name)]
    context.add(
        chosen_name(name), "select", origin, [selection(chosen_name(name), policy, every, values)]
    )


def _other_sources(
    context: Context, name: str, effects: Sequence[Effect]
) -> Iterator[tuple[Term, Term, tuple[Term, ...]]]:
    if name in context.scope.classes:
        yield START, END, (compound(class_name(context, name), START, END),)
    for effect in effects:
        if effect.call.value == "Mark":
            yield *effect.values[0][:2], _happened(effect)
    if scores := [effect for effect in effects if effect.call.value == "Score"]:
        yield START, END, (_total(context, name, scores),)


def _happened(effect: Effect) -> tuple[Term, ...]:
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
        clauses.append(Clause(head, _happened(effect)))
    context.add(votes.name, "stored", origin, clauses)
    least, most = (round(bound * POINT) for bound in scope.thresholds[name])
    passed = compound(f"{PREFIX}{name} passed", START, END)
    goal = compound("dial_total", passed.name, least, most, votes)
    context.add(passed.name, "total", origin, [Clause(passed, (goal,))])
    return passed


def compile_variable(context: Context, name: str, effects: Sequence[Effect]) -> None:
    """A variable that actions set holds, in each document, the first value that it is given."""
    origin, value = context.scope.made[name], Value(Var("S"), Var("E"), Var("X"))
    every = compound(f"{PREFIX}{name} matches", START, END, *value)
    clauses = tuple(
        Clause(compound(every.name, *effect.values[0][:2], *effect.values[1]), _happened(effect))
        for effect in effects
    )
    context.definitions[every.name] = Definition(every.name, 5, "stored", origin, clauses)
    first = selection(chosen_name(name), POLICIES["one"], every, [value])
    context.add(chosen_name(name), "select", origin, [first])
    body = first.head, compound("dial_document", START, Var("Doc"))
    context.add(
        PREFIX + name, "stored", origin, [Clause(compound(PREFIX + name, Var("Doc"), *value), body)]
    )
