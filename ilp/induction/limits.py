"""The limits on a task's clauses: overriding them, and finding those that exclude a clause."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ilp.engine.subsumption import as_clause, instance
from ilp.induction.description_length import LITERAL_BITS, DescriptionLength, size
from ilp.tasks.formats.read_task import open_task
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.modes import Mode, sort_tests
from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath
from prolog.terms import Clause, Compound, Term, Var, format_term, variables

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
    return replace(task, bias=replace(task.bias, **given, declared=declared))


def limit_name(task: Task, name: str) -> str:
    """A limit, as the task declared it."""
    value = getattr(task.bias, name)
    if name == "max_body" and value is None:
        return f"the default of {task.max_body} body literals (--max-body)"
    return task.bias.declared.get(name, f"{name}={value}")


def limits_in_force(task: Task) -> list[str]:
    declared = (name for name in _COUNTED if getattr(task.bias, name) is not None)
    return [limit_name(task, name) for name in ("max_body", *declared)]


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
    for declared in (*task.modes, *(sort_tests(types) if task.hierarchy is not None else ())):
        if declared.negated == negated and (values := instance(declared.goal, plain, {})):
            yield declared, values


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
    suits = task.comparable if direction == "-" else task.fits
    return value not in types or suits(types[value], wanted)


def _why_not(task: Task, goal: Term) -> str:
    near = [str(declared) for declared, _ in _modes_for(task, goal, ())]
    if not near:
        return f"no mode allows {format_term(goal)}"
    modes = " or ".join(near)
    return f"{format_term(goal)} does not have the inputs, types or constants of {modes}"


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    excluded_by: tuple[str, ...]  # Empty if the clause is within every limit, and compresses.


def check_clause(task: Task | FilePath, clause: Clause | str, **limits: Any) -> Check:
    """Run one clause on a task's examples, and name each limit that excludes it."""
    clause = as_clause(clause)
    with open_task(task) as given:
        chosen = with_limits(given, limits)
        verdict = judge(chosen, [clause])
        reasons = [*broken_limits(chosen, clause), *_by_coverage(chosen, clause, verdict)]
    return Check(verdict, tuple(reasons))


def _by_coverage(task: Task, clause: Clause, verdict: Verdict) -> list[str]:
    bias, right, wrong = task.bias, verdict.true_positives, verdict.false_positives
    precision = right / max(1, right + wrong)
    broken = {}
    if bias.noise is not None and wrong > bias.noise:
        broken["noise"] = f"it covers {wrong} negatives"
    if right < (bias.min_positives or 0):
        broken["min_positives"] = f"it covers {right} positives"
    if precision < (bias.min_precision or 0):
        broken["min_precision"] = f"its precision is {precision:.2f}"
    reasons = [f"{what}, against {limit_name(task, name)}" for name, what in broken.items()]
    if verdict.limits or verdict.errors:
        reasons.append(f"it does not finish on every example: {verdict.messages[0]}")
    mdl = DescriptionLength(len(task.positives), len(task.negatives), noisy=bool(bias.noise))
    cost = LITERAL_BITS * size((clause.head, *clause.body))
    saved = mdl.bits(0, mdl.positives, 0) - mdl.bits(0, mdl.positives - right, wrong)
    if task.negatives and saved <= cost:
        reasons.append(f"by itself it saves {saved:.0f} bits, and takes {cost:.0f} to state")
    return reasons
