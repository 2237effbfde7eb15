"""The variants of a task's modes: an output may be matched against a variable of the clause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from ilp.engine.database import Database
from ilp.induction.limits import sort_modes
from ilp.tasks.modes import Argument, Mode
from ilp.tasks.task import Task
from prolog.interning import number_rows
from prolog.terms import Var

_MOST_MATCHED = 3  # The most outputs of one literal that are matched, unless all are.
_MANY_OUTPUTS = 8
_WIDE_ANSWERS, _WIDE_SHARE = 6, 0.05


@dataclass(frozen=True)
class Variant:
    mode: Mode  # With the matched outputs as inputs.
    source: int  # The number of the declared mode.
    matched: frozenset[Var]
    fans_out: bool  # The mode declares no inputs, and its facts give several answers for these.


def variants(task: Task, database: Database) -> list[Variant]:
    """Those of the targets come first, and then those with fewer inputs."""
    arguments = [arg for declared in (*task.heads, *task.modes) for arg in declared.arguments]
    types = list(dict.fromkeys(arg.type for arg in arguments if arg.direction != "#"))
    in_heads = [[argument.type for argument in head.arguments] for head in task.heads]
    limited = task.bias.variables_of_type.items()
    full = {kind for kind, most in limited if all(h.count(kind) >= most for h in in_heads)}

    def calls_target(called: Mode) -> bool:
        return called.goal.indicator in task.targets

    found = [
        Variant(typed, source, frozenset(argument.variable for argument in matched), answers > 1)
        for source, each in enumerate(task.modes)
        if not _is_plain_equality(each) and (task.bias.recursive or not calls_target(each))
        for matched in _matchings(each, task)
        for answers in [_mean_answers(each, matched, database)]
        if not any(output.type in full and output not in matched for output in each.outputs)
        and not _is_wide(answers, each, database)
        for typed in _with_overlapping_sorts(each.redirected(matched, "+"), types, task)
    ]
    tests = enumerate(sort_modes(task), len(task.modes))
    found += [Variant(test, source, frozenset(), False) for source, test in tests]
    return sorted(found, key=lambda v: (not calls_target(v.mode), len(v.mode.inputs)))


def _is_plain_equality(declared: Mode) -> bool:
    """Any two variables of a type may be equated, with or without a mode."""
    plain = declared.is_flat and not (declared.constants or declared.negated)
    return declared.goal.name == "=" and plain


def _matchings(declared: Mode, task: Task) -> Iterator[tuple[Argument, ...]]:
    """A table with many columns is matched only on those that join it to the head or to another
    relation. It would otherwise have thousands of variants, which join it to itself."""
    outputs = () if declared.negated else declared.outputs
    if len(outputs) > _MANY_OUTPUTS:
        others = (m for m in task.modes if m.goal.indicator != declared.goal.indicator)
        relations = (*task.heads, *(m for m in others if len(m.arguments) - len(m.constants) > 1))
        types = {argument.type for each in relations for argument in each.arguments}
        outputs = tuple(a for a in outputs if any(task.comparable(a.type, t) for t in types))
    sizes = {*range(_MOST_MATCHED + 1), len(outputs)} if len(outputs) <= _MANY_OUTPUTS else {0, 1}
    for size in sorted(sizes):
        yield from combinations(outputs, size)


def _mean_answers(declared: Mode, matched: Sequence[Argument], database: Database) -> float:
    """For a mode without inputs, how many facts there are for each value of the matched outputs."""
    table, places = database.tables.rows.get(declared.goal.indicator), declared.places
    if table is None or declared.inputs or len(matched) in (0, len(declared.outputs)):
        return 1
    if any(argument not in places for argument in matched):
        return 1
    keys, _ = number_rows((table[:, places[a]].astype(np.intp) for a in matched), len(table))
    return len(table) / max(1, len(keys))


def _is_wide(answers: float, called: Mode, database: Database) -> bool:
    """True for a call such as "all things of this colour", which has too many answers to help."""
    facts = len(database.tables.rows.get(called.goal.indicator, ()))
    return answers > max(_WIDE_ANSWERS, _WIDE_SHARE * facts)


def _with_overlapping_sorts(called: Mode, types: Iterable[str], task: Task) -> Iterator[Mode]:
    if task.hierarchy is None:
        yield called
        return

    def choices(argument: Argument) -> list[Argument]:
        if argument.direction != "+":
            return [argument]
        return [replace(argument, type=t) for t in types if task.comparable(t, argument.type)]

    for arguments in product(*map(choices, called.arguments)):
        yield replace(called, arguments=arguments)
