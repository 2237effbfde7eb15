"""A task's examples as bindings of the variables of its heads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import prod

import numpy as np

from ilp.induction.bindings import Bindings
from ilp.induction.database import Database
from ilp.induction.determinate import TypedVariable
from ilp.induction.subsumption import instance
from ilp.tasks.task import Task
from prolog.interning import Ids
from prolog.terms import Compound, Term, Var

RANDOM_INSTANCES = 2000


@dataclass(frozen=True)
class Target:
    """One head, with its constants chosen, and the examples that are instances of it."""

    head: Compound
    known: tuple[TypedVariable, ...]
    examples: Bindings
    numbers: Ids  # Of these examples among all.

    @property
    def types(self) -> dict[Var, str]:
        return {known.var: known.type for known in self.known}


def targets(task: Task, examples: Sequence[Compound], database: Database) -> Iterator[Target]:
    """The positive examples come first in `examples`. Each target has at least one."""
    for declared in task.heads:
        arguments = [argument for argument in declared.arguments if argument.direction != "#"]
        known = tuple(
            TypedVariable(a.variable, a.type, is_input=a.direction == "+") for a in arguments
        )
        groups: dict[Compound, tuple[list[int], list[Term]]] = {}
        if declared.goal.args == tuple(argument.variable for argument in arguments):
            groups[declared.goal] = (
                list(range(len(examples))),
                [a for e in examples for a in e.args],
            )
        else:
            for number, example in enumerate(examples):
                if (values := instance(declared.goal, example, {})) is not None:
                    chosen = {arg.variable: values[arg.variable] for arg in declared.constants}
                    numbers, terms = groups.setdefault(declared.literal(chosen), ([], []))
                    numbers.append(number)
                    terms += [values[argument.variable] for argument in arguments]
        for head, (numbers, terms) in groups.items():
            if numbers[0] < len(task.positives):
                ids = database.symbols.ids(terms).reshape(len(numbers), len(known)).T
                columns = {each.var: column.copy() for each, column in zip(known, ids, strict=True)}
                yield Target(
                    head, known, Bindings(np.arange(len(numbers)), columns), np.array(numbers)
                )


def random_instances(task: Task, database: Database, random: np.random.Generator) -> list[Compound]:
    """Instances of the head that are not among the positives, from the values of its types."""
    declared, terms = task.heads[0], database.symbols.terms
    values: dict[str, dict[int, None]] = {argument.type: {} for argument in declared.arguments}
    for example in task.positives:
        for var, value in (instance(declared.goal, example, {}) or {}).items():
            kind = next(
                argument.type for argument in declared.arguments if argument.variable == var
            )
            values[kind][database.symbols.id(value)] = None
    for each in task.modes:
        table = database.tables.rows.get(each.goal.indicator)
        for argument in each.arguments if table is not None else ():
            if argument.type in values and argument.variable in each.goal.args:
                column = database.tables.rows[each.goal.indicator][
                    :, each.goal.args.index(argument.variable)
                ]
                values[argument.type].update(dict.fromkeys(column.tolist()))
    domains = [list(values[argument.type]) for argument in declared.arguments]
    rows: Iterator[tuple[int, ...]] = product(*domains)
    if prod(map(len, domains)) > RANDOM_INSTANCES + len(task.positives):
        draws = (random.choice(domain, 2 * RANDOM_INSTANCES).tolist() for domain in domains)
        rows = iter(dict.fromkeys(zip(*draws, strict=True)))
    places = [argument.variable for argument in declared.arguments]
    made = (
        declared.literal(dict(zip(places, map(terms.__getitem__, row), strict=True)))
        for row in rows
    )
    given = set(task.positives)
    return list(islice((example for example in made if example not in given), RANDOM_INSTANCES))
