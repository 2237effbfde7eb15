"""What a rule does, found by calling it on sample values and never from its name.

The calls show which directions are safe, whether it is a comparison, and whether it can enumerate
its constants.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, product
from math import prod
from random import Random
from typing import Any

from ilp.tasks.modes import COMPARISONS, Mode, flat_mode
from ilp.tasks.program import Indicator, PrologProgram
from prolog.solving import Outcome
from prolog.terms import Compound, Term, variables

SAMPLES = 8  # Values of each type.
_CALLS = 64  # The most calls in one test of a predicate.
_DIRECTIONS = 300  # The most choices of inputs to try for one predicate.
_LIMITS: dict[str, Any] = {"inferences": 200_000, "answers": 20_000, "seconds": 2}
_GRIDS = ((-70001.5, 0.25, 0.5, 90001.5), (-70001, 3, 4, 90001))

Row = tuple[Term, ...]
SomeTypes = Sequence[str | None]  # The types of a predicate's arguments, with None if not known.


class Samples:
    """A few values of each type."""

    def __init__(self, most: int = 2 * SAMPLES) -> None:
        self.most = most
        self.values: dict[str, dict[Term, None]] = defaultdict(dict)

    def add(self, kind: str, values: Iterable[Term]) -> None:
        for value in values:
            if len(self.values[kind]) < self.most and not variables(value):
                self.values[kind][value] = None

    @property
    def types(self) -> list[str]:
        return [kind for kind, values in self.values.items() if values]

    def rows(self, types: Sequence[str], most: int = _CALLS) -> list[Row]:
        columns = [list(self.values.get(kind, ())) for kind in types]
        if prod(map(len, columns)) <= most:
            return list(product(*columns))
        random = Random(0)
        return [tuple(map(random.choice, columns)) for _ in range(most)]

    def type_of(self, values: Sequence[Term]) -> str:
        """A type that has one of these values, or else values of the same shape, or a new type."""
        for kind in self.types:
            if any(value in self.values[kind] for value in values):
                return kind
        shape = shape_of(values[0])
        alike = (k for k in self.types if shape_of(next(iter(self.values[k]))) == shape)
        return next(alike, shape)


def shape_of(value: Term) -> str:
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, tuple):
        return "list"
    return "atom" if isinstance(value, str) else "term"


def _call(program: PrologProgram, mode: Mode, given: str, rows: Sequence[Row]) -> list[Outcome]:
    """Call the goal with a row for the arguments whose directions are `given`, in that order."""
    inputs = [arg.variable for mark in given for arg in mode.arguments if arg.direction == mark]
    outputs = [arg.variable for arg in mode.arguments if arg.direction not in given]
    first = program.prolog.solve_each(mode.goal, inputs, rows[:1], outputs, **_LIMITS)
    if len(rows) < 2 or first[0].status == "limit":
        return first
    return first + program.prolog.solve_each(mode.goal, inputs, rows[1:], outputs, **_LIMITS)


def _clean(outcomes: Iterable[Outcome]) -> bool:
    return all(
        outcome.status in ("proved", "failed") and not variables(tuple(outcome.answers))
        for outcome in outcomes
    )


def comparison(program: PrologProgram, mode: Mode) -> str | None:
    """The comparison that the goal makes on floats or on integers, as `Input OP Constant`."""
    for grid in _GRIDS if mode.compares_with_constant else ():
        pairs: list[Any] = list(product(grid, grid))
        statuses = [outcome.status for outcome in _call(program, mode, "+#", pairs)]
        for name, test in COMPARISONS.items():
            if statuses == ["proved" if test(*pair) else "failed" for pair in pairs]:
                return name
    return None


def with_constants_probed(
    program: PrologProgram, modes: Sequence[Mode], facts: Iterable[Indicator], samples: Samples
) -> list[Mode]:
    """Mark the thresholds, and the other modes whose constants a call cannot enumerate."""
    enumerable = set(facts)
    probed, doubtful = [], []
    for mode in modes:
        if mode.constants and not mode.comparison and mode.goal.indicator not in enumerable:
            mode = replace(mode, comparison=comparison(program, mode))
        if mode.comparison or not mode.constants:
            mode = replace(mode, computed=False)
        elif mode.goal.indicator not in enumerable:
            doubtful.append(mode)
        probed.append(mode)
    sample_outputs(program, probed, samples, {arg.type for mode in doubtful for arg in mode.inputs})
    return [
        replace(mode, lazy=mode.computed or not _enumerates(program, mode, samples))
        if mode in doubtful
        else mode
        for mode in probed
    ]


def sample_outputs(
    program: PrologProgram, modes: Sequence[Mode], samples: Samples, wanted: set[str]
) -> None:
    """Follow modes from the types that have samples until the wanted types have some."""
    waiting = [mode for mode in modes if mode.outputs and not mode.negated]
    while not wanted <= set(samples.types):
        known = set(samples.types)
        ready = (
            mode
            for mode in waiting
            if {arg.type for arg in mode.inputs} <= known
            and not {arg.type for arg in mode.outputs} <= known
        )
        if (mode := next(ready, None)) is None:
            return
        waiting.remove(mode)
        rows = samples.rows([arg.type for arg in mode.inputs], SAMPLES)
        inputs, outputs = ([a.variable for a in part] for part in (mode.inputs, mode.outputs))
        for outcome in program.prolog.solve_each(mode.goal, inputs, rows, outputs, 2, **_LIMITS):
            for place, argument in enumerate(mode.outputs):
                samples.add(argument.type, (answer[place] for answer in outcome.answers))


def _enumerates(program: PrologProgram, mode: Mode, samples: Samples) -> bool:
    inputs, constants = ([arg.type for arg in part] for part in (mode.inputs, mode.constants))
    rows = samples.rows(inputs, SAMPLES)
    outcomes = _call(program, mode, "+", rows)
    if not _clean(outcomes):
        return False
    if found := list(dict.fromkeys(answer for each in outcomes for answer in each.answers)):
        # A call may give only its first answer, as `memberchk/2` does, and yet accept others.
        pairs = zip(rows, outcomes, strict=False)
        absent = [
            row + other for row, each in pairs for other in found if other not in each.answers
        ]
        return bool(mode.outputs) or not any(
            each.answers for each in _call(program, mode, "+#", absent[:_CALLS])
        )
    bound = _call(program, mode, "+#", samples.rows(inputs + constants))
    return not any(outcome.answers for outcome in bound)


def computed_constants(
    program: PrologProgram, mode: Mode, positives: Sequence[Row], negatives: Sequence[Row]
) -> list[Row]:
    """Aleph's lazy evaluation. Each row has the values of `mode.inputs` in one binding.

    The goal is called with `[Positives, Negatives]` for each input, and each result has a value
    for each of `mode.constants`.
    """
    lists = tuple(
        tuple(tuple(row[place] for row in rows) for rows in (positives, negatives))
        for place in range(len(mode.inputs))
    )
    inputs, constants = ([a.variable for a in part] for part in (mode.inputs, mode.constants))
    recall = mode.recall or _CALLS
    (outcome,) = program.prolog.solve_each(mode.goal, inputs, [lists], constants, recall)
    return [row for row in dict.fromkeys(outcome.answers) if not variables(row)]


def safe_modes(
    program: PrologProgram,
    predicates: Mapping[Indicator, Sequence[SomeTypes]],
    samples: Samples,
    directions: Mapping[Indicator, Sequence[str]],
) -> dict[Indicator, list[Mode]]:
    """The modes with fewest inputs that are safe to call, for each alternative of types that a
    predicate is given. It may be given none."""
    found: dict[Indicator, list[Mode]] = {}
    for _ in range(4):
        known = len(samples.types)
        for predicate, alternatives in predicates.items():
            found[predicate] = [
                mode
                for types in alternatives or [(None,) * predicate[1]]
                for mode in _safe(program, predicate, types, samples, directions.get(predicate))
            ]
        if len(samples.types) == known:
            break
    return found


def _safe(
    program: PrologProgram,
    predicate: Indicator,
    types: SomeTypes,
    samples: Samples,
    directions: Sequence[str] | None,
) -> list[Mode]:
    modes = []
    safe: list[set[tuple[int, str]]] = []
    for inputs in islice(_inputs(types, directions, samples.types), _DIRECTIONS):
        if any(fewer <= inputs.items() for fewer in safe):
            continue
        mode = _tried(program, predicate, inputs, types, samples)
        if mode and (directions or _is_complete(program, mode, samples)):
            modes.append(mode)
            safe.append(set(inputs.items()))
    if not modes and types and all(types):
        modes.append(flat_mode(predicate[0], "+" * len(types), map(str, types)))
    return modes


def _inputs(
    types: SomeTypes, directions: Sequence[str] | None, known: Sequence[str]
) -> Iterator[dict[int, str]]:
    """Each choice of inputs and of their types, the smallest first."""
    arity = len(types)
    subsets: Iterable[Sequence[int]] = (
        places for count in range(arity + 1) for places in combinations(range(arity), count)
    )
    if directions:
        subsets = [[place for place in range(arity) if directions[place] == "+"]]
    for places in subsets:
        for kinds in product(*([kind] if (kind := types[place]) else known for place in places)):
            yield dict(zip(places, kinds, strict=True))


def _tried(
    program: PrologProgram,
    predicate: Indicator,
    inputs: dict[int, str],
    types: SomeTypes,
    samples: Samples,
) -> Mode | None:
    """The mode, if its calls end with ground answers, and some call has one."""
    name, arity = predicate
    directions = ["+" if place in inputs else "-" for place in range(arity)]
    rows = samples.rows(list(inputs.values()))
    outcomes = _call(program, flat_mode(name, directions, ["any"] * arity), "+", rows)
    answers = [answer for outcome in outcomes for answer in outcome.answers]
    if not answers or not _clean(outcomes):
        return None
    free = [place for place in range(arity) if place not in inputs]
    columns = dict(zip(free, zip(*answers, strict=True), strict=True))
    kinds = [types[p] or inputs.get(p) or samples.type_of(columns[p]) for p in range(arity)]
    for place, values in columns.items():
        samples.add(kinds[place], values)
    return flat_mode(name, directions, kinds)


def _is_complete(program: PrologProgram, mode: Mode, samples: Samples) -> bool:
    """False if the goal holds of outputs that a call does not give, as after a cut or `\\+`."""
    rows = samples.rows([argument.type for argument in mode.inputs], 2 * SAMPLES)
    outputs = samples.rows([argument.type for argument in mode.outputs])
    absent: list[Row] = []
    for row, outcome in zip(rows, _call(program, mode, "+", rows), strict=False):
        found = set(outcome.answers)
        absent += [row + output for output in outputs if output and output not in found]
    return not any(outcome.answers for outcome in _call(program, mode, "+-", absent))


def head_samples(
    heads: Iterable[Mode], examples: Sequence[Compound], most: int = 2 * SAMPLES
) -> Samples:
    samples = Samples(most)
    for head in heads:
        for example in examples[:: len(examples) // most + 1]:
            for argument, place in head.places.items():
                samples.add(argument.type, [example.args[place]])
    return samples
