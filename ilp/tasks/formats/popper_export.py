"""A task in Popper's language, which has no constants, no negation and one mode a predicate."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from ilp.tasks.checks import column, own_predicates, predicate_kinds
from ilp.tasks.examples import Indicator
from ilp.tasks.formats.popper_bias import LIMITS
from ilp.tasks.formats.read_task import TestExamples
from ilp.tasks.modes import Argument, Mode
from ilp.tasks.probes import Row, Samples, head_samples, spread
from ilp.tasks.task import Task
from prolog.errors import warn
from prolog.printing import format_clause, format_term
from prolog.terms import Clause, Compound, Term, Var, compound, variables

MAX_CONSTANTS = 200  # Predicates made from one mode.
THRESHOLDS = 10

_WORDS = {"=": "equals", "=<": "at_most", ">=": "at_least", "<": "less_than", ">": "more_than"}
_is_identifier = re.compile(r"(?!not$)[a-z][A-Za-z0-9_]*").fullmatch


class Names:
    """Names that both Prolog and clingo read without quotes, one for each key."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._given: dict[Hashable, str] = {}

    def name(self, wish: str, key: Hashable) -> str:
        if key not in self._given:
            stem = re.sub(r"[^A-Za-z0-9]+", "_", wish).strip("_")
            stem = stem if _is_identifier(stem) else f"p_{stem}".rstrip("_")
            options = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            self._given[key] = next(option for option in options if option not in self._taken)
            self._taken.add(self._given[key])
        return self._given[key]


def popper_files(task: Task, background: str, test: TestExamples | None) -> dict[str, str]:
    called = (mode.goal.indicator for mode in (*task.heads, *task.modes))
    names = Names(name for name, _ in [*own_predicates(task.background), *called])
    head = task.heads[0]
    target = head.goal.name if _is_identifier(head.goal.name) else names.name(head.goal.name, head)
    marked = {argument.variable: argument for argument in head.arguments}
    other = Argument(Var("_"), "+", "term")
    arguments = [marked.get(a, other) if isinstance(a, Var) else other for a in head.goal.args]
    bodies, helpers = _bodies(task, names)
    bias = [f"head_pred({target},{len(arguments)})."]
    bias += [f"body_pred({name},{arity})." for name, arity in bodies]
    bias += _declarations(task, {(target, len(arguments)): arguments} | bodies)
    files = {
        "bk.pl": "\n".join([":- style_check(-discontiguous).", background, *helpers, ""]),
        "bias.pl": "\n".join([*bias, ""]),
        "exs.pl": _examples(target, task.positives, task.negatives),
    }
    return files | ({"test.pl": _examples(target, *test)} if test else {})


def _examples(target: str, positives: Sequence[Compound], negatives: Sequence[Compound]) -> str:
    signed = (("pos", positives), ("neg", negatives))
    return "".join(f"{s}({Compound(target, a.args)}).\n" for s, atoms in signed for a in atoms)


def _declarations(task: Task, predicates: dict[Indicator, Sequence[Argument]]) -> Iterator[str]:
    types = Names()
    for (name, _), arguments in predicates.items():
        yield f"type({name},{_tuple([types.name(a.type, a.type) for a in arguments])})."
    # Popper takes directions for every predicate or for none.
    if task.heads[0].outputs or any(m.inputs for m in task.modes if m not in task.heads):
        for (name, _), arguments in predicates.items():
            words = ["out" if argument.direction == "-" else "in" for argument in arguments]
            yield f"direction({name},{_tuple(words)})."
    if any(mode.goal.indicator == task.target for mode in task.modes):
        yield "enable_recursion."
    for setting, field in LIMITS.items():
        if (value := getattr(task.bias, field)) is not None:
            yield f"{setting}({value})."
    for kind, most in task.bias.variables_of_type.items():
        yield f":- clause(C), #count{{V : var_type(C,V,{types.name(kind, kind)})}} > {most}."


def _tuple(parts: Sequence[str]) -> str:
    return f"({','.join(parts)}{',' * (len(parts) == 1)})"


def _bodies(task: Task, names: Names) -> tuple[dict[Indicator, Sequence[Argument]], list[str]]:
    """The body predicates, and the clauses that define those that stand for a mode."""
    bodies: dict[Indicator, Sequence[Argument]] = {}
    helpers = []
    modes = [mode for mode in task.modes if mode.goal.indicator != task.target]
    samples = _values(task) if any(mode.constants for mode in modes) else Samples()
    for mode in modes:
        free = [argument for argument in mode.arguments if argument.direction != "#"]
        flat = mode.goal.args == tuple(argument.variable for argument in free)
        plain = flat and _is_identifier(mode.goal.name) and not mode.negated
        if plain and mode.goal.indicator not in bodies:
            bodies[mode.goal.indicator] = free
            continue
        for row in _constants(task, mode, samples) if free else ():
            goal = mode.literal(dict(zip((a.variable for a in mode.constants), row, strict=True)))
            words = ["not"] * mode.negated + [_WORDS.get(goal.name, goal.name)]
            words += [
                format_term(arg).replace("-", "minus") for arg in goal.args if not variables(arg)
            ]
            name = names.name("_".join(words), (mode, format_term(row)))
            head = Compound(name, tuple(argument.variable for argument in free))
            body = compound("\\+", goal) if mode.negated else goal
            helpers.append(format_clause(Clause(head, (body,))))
            bodies[head.indicator] = free
    return bodies, helpers


def _values(task: Task) -> Samples:
    """The values of each type: in the examples and the facts, or else in some answers."""
    samples = head_samples(task.heads, task.positives + task.negatives, 10_000)
    for mode in task.modes:
        for argument in mode.arguments:
            if argument.variable in mode.goal.args:
                place = mode.goal.args.index(argument.variable) + 1
                samples.add(argument.type, column(task.background, mode.goal.indicator, place))
    wanted = {argument.type for mode in task.modes for argument in mode.inputs}
    spread(task.background, task.modes, samples, wanted)
    return samples


def _constants(task: Task, mode: Mode, samples: Samples) -> Sequence[Row]:
    if not mode.constants:
        return [()]
    if mode.comparison:
        values: Iterable[Term] = samples.values[mode.inputs[0].type]
        numbers = sorted(value for value in values if isinstance(value, int | float))
        cuts = (numbers[len(numbers) * n // (THRESHOLDS + 1)] for n in range(1, THRESHOLDS + 1))
        return [(cut,) for cut in dict.fromkeys(cuts)] if numbers else []
    rows = _enumerated(task, mode, samples)
    if len(rows) > MAX_CONSTANTS:
        warn(f"Popper is given {MAX_CONSTANTS} of the {len(rows):,} constants of {mode}")
    return rows[:MAX_CONSTANTS]


def _enumerated(task: Task, mode: Mode, samples: Samples) -> list[Row]:
    program, predicate = task.background, mode.goal.indicator
    if mode.lazy:
        return samples.rows([argument.type for argument in mode.constants], MAX_CONSTANTS)
    if task.hierarchy is not None and predicate == ("isa", 2):
        members: Any = task.hierarchy.members
        own = (s for value in samples.values[mode.inputs[0].type] for s in members.get(value, ()))
        return list({(sort,): None for one in own for sort in task.hierarchy.closure(one)})
    inputs = () if predicate_kinds(program, [predicate])[predicate] == "facts" else mode.inputs
    rows = samples.rows([argument.type for argument in inputs], 2000)
    given, wanted = ([a.variable for a in part] for part in (inputs, mode.constants))
    outcomes = program.prolog.solve_each(mode.goal, given, rows, wanted)
    return list({row: None for o in outcomes for row in o.answers if not variables(row)})
