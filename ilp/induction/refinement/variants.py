"""The variants of a task's modes: an output may be matched against a variable of the clause."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from ilp.engine.database import Database
from ilp.tasks.modes import Argument, Mode, sort_tests
from ilp.tasks.task import Task
from prolog.interning import number_rows
from prolog.terms import Var

_MOST_MATCHED = 3  # The most outputs of one literal that are matched, unless all are.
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
    declared = [*task.modes, *(sort_tests(types) if task.hierarchy is not None else ())]
    in_heads = [[argument.type for argument in head.arguments] for head in task.heads]
    limited = task.bias.variables_of_type.items()
    full = {kind for kind, most in limited if all(h.count(kind) >= most for h in in_heads)}

    def calls_target(called: Mode) -> bool:
        return called.goal.indicator in task.targets

    found = [
        Variant(typed, source, matched, answers > 1)
        for source, each in enumerate(declared)
        if not _is_plain_equality(each) and (task.bias.recursive or not calls_target(each))
        for called, matched in _matchings(each)
        for answers in [_mean_answers(called, database) if matched and not each.inputs else 1]
        if not any(output.type in full for output in called.outputs)
        and not _is_wide(answers, called, database)
        for typed in _with_subsorts(called, types, task)
    ]
    return sorted(found, key=lambda v: (not calls_target(v.mode), len(v.mode.inputs)))


def _is_plain_equality(declared: Mode) -> bool:
    """Any two variables of a type may be equated, with or without a mode."""
    plain = declared.is_flat and not (declared.constants or declared.negated)
    return declared.goal.name == "=" and plain


def _matchings(declared: Mode) -> Iterator[tuple[Mode, frozenset[Var]]]:
    outputs = () if declared.negated else declared.outputs
    for size in sorted({*range(min(len(outputs), _MOST_MATCHED) + 1), len(outputs)}):
        for matched in combinations(outputs, size):
            yield declared.redirected(matched, "+"), frozenset(a.variable for a in matched)


def _mean_answers(called: Mode, database: Database) -> float:
    """How many facts there are for each choice of inputs that has any."""
    table, places = database.tables.rows.get(called.goal.indicator), called.places
    if table is None or not called.outputs or any(a not in places for a in called.inputs):
        return 1
    keys, _ = number_rows((table[:, places[a]].astype(np.intp) for a in called.inputs), len(table))
    return len(table) / max(1, len(keys))


def _is_wide(answers: float, called: Mode, database: Database) -> bool:
    """True for a call such as "all things of this colour", which has too many answers to help."""
    facts = len(database.tables.rows.get(called.goal.indicator, ()))
    return answers > max(_WIDE_ANSWERS, _WIDE_SHARE * facts)


def _with_subsorts(called: Mode, types: Iterable[str], task: Task) -> Iterator[Mode]:
    def choices(argument: Argument) -> list[Argument]:
        if argument.direction != "+":
            return [argument]
        return [replace(argument, type=kind) for kind in types if task.fits(kind, argument.type)]

    for arguments in product(*map(choices, called.arguments)):
        yield replace(called, arguments=arguments)
