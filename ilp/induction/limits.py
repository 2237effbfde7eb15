"""The limits on a task's clauses: overriding them, and finding those that exclude a clause."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from numbers import Integral, Real
from os import PathLike
from typing import Any

from ilp.engine.subsumption import instance
from ilp.tasks.modes import Mode, flat_mode, sort_tests
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice, counted
from prolog.terms import Clause, Compound, Term, Var, conjuncts, format_term, variables

Typing = dict[Var, tuple[str, int]]  # The type and the depth of each bound variable.
_COUNTED = ("max_variables", "max_clauses", "depth", "noise", "min_positives", "min_precision")


@dataclass(frozen=True)
class ValueType:
    """What the value of a limit, or of a setting in an experiment's plan, must be."""

    description: str
    fits: Callable[[Any], bool]

    @property
    def list(self) -> "ValueType":
        def fits(values: Any) -> bool:
            if not (isinstance(values, list) and values and all(map(self.fits, values))):
                return False
            return len(set(map(repr, values))) == len(values)

        return ValueType(f"a list without repeats, each {self.description}", fits)


def whole(least: int) -> ValueType:
    return ValueType(
        f"a whole number from {least} up",
        lambda v: isinstance(v, Integral) and not isinstance(v, bool) and int(v) >= least,
    )


LIMITS = {
    **dict.fromkeys(["max_body", "max_variables", "max_clauses", "min_positives"], whole(1)),
    **dict.fromkeys(["depth", "noise"], whole(0)),
    "min_precision": ValueType(
        "a number from 0 to 1", lambda value: isinstance(value, Real) and 0 <= float(value) <= 1
    ),
    "invent": ValueType("true or false", lambda value: isinstance(value, bool)),
    "metarules": ValueType("the path of a file", lambda value: isinstance(value, str | PathLike)),
    "variables_of_type": ValueType(
        "a table of types and whole numbers",
        lambda value: isinstance(value, Mapping) and all(map(whole(0).fits, value.values())),
    ),
}


def with_limits(task: Task, limits: Mapping[str, Any]) -> Task:
    """The task with some of its limits overridden. A value of None changes nothing."""
    for name, value in limits.items():
        check_choice("limit", name, LIMITS)
        if value is not None and not LIMITS[name].fits(value):
            raise SortalError(f"{name} must be {LIMITS[name].description}, not {value!r}")
    given = {name: value for name, value in limits.items() if value is not None}
    declared = {**task.bias.declared, **{name: f"{name}={value}" for name, value in given.items()}}
    given |= {"depth_bounds_tests": False} if "depth" in given else {}
    if "metarules" in given:
        from ilp.tasks.formats.metagol import read_metarules

        given["metarules"] = read_metarules(given["metarules"])
    return replace(task, bias=replace(task.bias, **given, declared=declared))


def limit_name(task: Task, name: str) -> str:
    """A limit, as the task declared it."""
    value = getattr(task.bias, name)
    if name == "max_body" and value is None:
        return f"the default of {task.max_body} body literals (--max-body)"
    return task.bias.declared.get(name, f"{name}={value}")


def limits_in_force(task: Task) -> list[str]:
    declared = (name for name in _COUNTED if getattr(task.bias, name) is not None)
    if task.bias.metarules:
        return [
            counted(len(task.bias.metarules), "metarule"),
            *(limit_name(task, n) for n in declared),
        ]
    absent = {"no recursion": task.may_recur, "no invented predicate (--invent)": task.bias.invent}
    limits = [limit_name(task, name) for name in ("max_body", *declared)]
    return limits + [what for what, allowed in absent.items() if not allowed]


def body_modes(task: Task) -> tuple[Mode, ...]:
    """The task's modes. If nothing in the task has a direction, a call of a target has none."""
    calls = [each for each in task.modes if each.goal.indicator in task.targets]
    others = [each for each in task.modes if each not in calls]
    is_directed = any(head.outputs or not head.is_flat for head in task.heads)
    if is_directed or not others or any(each.inputs for each in others):
        return task.modes
    free = [each for each in calls if not each.negated]
    return tuple(each.redirected(each.inputs, "-") if each in free else each for each in task.modes)


def sort_modes(task: Task) -> list[Mode]:
    """The sort tests, which need no declaration, for each type of variable that they may divide."""
    if (hierarchy := task.hierarchy) is None:
        return []
    arguments = (a for each in (*task.heads, *task.modes) for a in each.arguments)
    types = list(dict.fromkeys(a.type for a in arguments if a.direction != "#"))
    if hierarchy.functions:  # Prolog then answers each test, and may be asked to list every term.
        shared = {sort for own in hierarchy.members.values() if len(own) > 1 for sort in own}
        shared.update(str(f.result) for fs in hierarchy.functions.values() if fs[1:] for f in fs)
        types = [t for t in types if t not in hierarchy or t in shared or hierarchy.children(t)]
    return sort_tests(types, negations=True)


def with_invented(task: Task, clauses: Sequence[Clause]) -> Task:
    """The task with modes for the other predicates that the clauses define.

    Their types are those of the variables in their places, and they may be called in any direction.
    """
    heads, modes = list(task.heads), list(body_modes(task))
    invented = dict.fromkeys(indicator(c.head) for c in clauses)
    types = {(p, n): "" for p in invented if p not in task.targets for n in range(p[1])}
    for clause in list(clauses) * len(invented) if types else ():
        goals = [goal for goal in (clause.head, *clause.body) if isinstance(goal, Compound)]
        places = [((g.indicator, n), arg) for g in goals for n, arg in enumerate(g.args)]
        known = {argument: types[place] for place, argument in places if types.get(place)}
        for goal, declared in product(goals, (*heads, *modes)):
            if values := instance(declared.goal, goal, {}):
                known |= {values[each.variable]: each.type for each in declared.arguments}
        types |= {place: known[arg] for place, arg in places if place in types and arg in known}
    for name, arity in dict.fromkeys(predicate for predicate, _ in types):
        kinds = [types[(name, arity), n] or "any" for n in range(arity)]
        heads.append(flat_mode(name, "+" * arity, kinds))
        modes.append(flat_mode(name, "-" * arity, kinds))
    return replace(task, heads=tuple(heads), modes=tuple(modes))


def broken_limits(task: Task, clause: Clause) -> list[str]:
    """Each reason why the modes or the limits on a clause's form exclude it."""
    bias = task.bias
    typing, reasons = typed(task, clause)
    depth = max((depth for _, depth in typing.values()), default=0)
    if bias.depth_bounds_tests:
        depth = max((_layer(task, goal, typing) for goal in clause.body), default=0)
    measures = {
        "max_body": (len(clause.body), "body literals", task.max_body),
        "max_variables": (len(variables(clause.term)), "variables", bias.max_variables),
        "depth": (depth, "levels of variables", bias.depth),
    }
    for name, (count, what, most) in measures.items():
        if most is not None and count > most:
            reasons.append(f"it has {count} {what}, against {limit_name(task, name)}")
    counts = Counter(kind for kind, _ in typing.values())
    for kind, most in bias.variables_of_type.items():
        if counts[kind] > most:
            reasons.append(f"it has {counts[kind]} variables of type {kind}, and may have {most}")
    return reasons


def _layer(task: Task, goal: Term, typing: Typing) -> int:
    """The first layer of Aleph's bottom clause that can hold a literal: one beyond its inputs."""
    types = [kind for kind, _ in typing.values()]
    calls = ([values[a.variable] for a in m.inputs] for m, values in _modes_for(task, goal, types))
    depths = ([typing[v][1] for v in variables(tuple(call)) if v in typing] for call in calls)
    return 1 + min((max(each, default=0) for each in depths), default=0)


def typed(task: Task, clause: Clause) -> tuple[Typing, list[str]]:
    """The type and depth of each variable, and the parts of the clause that no mode allows."""
    heads = ((each, instance(each.goal, clause.head, {})) for each in task.heads)
    head, values = next(((each, found) for each, found in heads if found is not None), (None, {}))
    if head is None or values is None:
        return {}, [f"no head mode fits {format_term(clause.head)}"]
    typing: Typing = {}
    outputs: dict[Var, str] = {}
    for argument in head.arguments:
        value = values[argument.variable]
        if not isinstance(value, Var):
            if argument.direction != "#":
                return {}, [f"the head mode {head} takes a variable, not {format_term(value)}"]
        elif argument.direction == "+":
            typing[value] = argument.type, 0
        else:
            outputs[value] = argument.type
    waiting = list(clause.body)
    while placed := next((goal for goal in waiting if _place(task, goal, typing, outputs)), None):
        waiting.remove(placed)
    reasons = [_why_not(task, goal) for goal in waiting]
    unbound = (var for var in outputs if var not in typing and not waiting)
    return typing, [*reasons, *(f"the head's output {var.name} is never bound" for var in unbound)]


def _modes_for(
    task: Task, goal: Term, types: Sequence[str]
) -> Iterator[tuple[Mode, dict[Var, Term]]]:
    negated = isinstance(goal, Compound) and goal.indicator in (("\\+", 1), ("not", 1))
    plain = goal.args[0] if negated and isinstance(goal, Compound) else goal
    tests = sort_tests(types, negations=True) if task.hierarchy is not None else []
    if tests and negated:
        plain = _without_sort_test(plain)
    for declared in (*task.modes, *tests):
        if declared.negated == negated and (values := instance(declared.goal, plain, {})):
            yield declared, values


def _without_sort_test(goal: Term) -> Term:
    """A negated literal may be followed, inside the negation, by a test on one of its variables."""
    match conjuncts(goal):
        case [first, Compound("isa", (x, str())) | Compound("\\+", (Compound("isa", (x, str())),))]:
            return first if x in variables(first) else goal
    return goal


def _place(task: Task, goal: Term, typing: Typing, outputs: dict[Var, str]) -> bool:
    """Type the new variables of a literal, if some mode allows it after those already placed."""
    types = {var: kind for var, (kind, _) in typing.items()} | outputs
    for declared, values in _modes_for(task, goal, list(types.values())):
        pairs = [(argument, values[argument.variable]) for argument in declared.arguments]
        if all(_suits(task, a.direction, a.type, value, typing, types) for a, value in pairs):
            known = [typing[var][1] for var in variables(goal) if var in typing]
            inputs = [typing[v][1] for a, v in pairs if a.direction == "+" and isinstance(v, Var)]
            depth = 1 + (max(inputs) if inputs else min(known, default=0))
            for argument, value in pairs:
                if isinstance(value, Var):
                    typing.setdefault(value, (argument.type, depth * (value not in outputs)))
            return True
    return False


def _suits(
    task: Task, direction: str, wanted: str, value: Term, typing: Typing, types: dict[Var, str]
) -> bool:
    if direction == "#" or not isinstance(value, Var):
        return direction == "#" and not variables(value)
    if direction == "+" and value not in typing:
        return False
    return value not in types or task.comparable(types[value], wanted)


def _why_not(task: Task, goal: Term) -> str:
    near = [str(declared) for declared, _ in _modes_for(task, goal, ())]
    if not near:
        return f"no mode allows {format_term(goal)}"
    modes = " or ".join(near)
    return f"{format_term(goal)} does not have the inputs, types or constants of {modes}"
