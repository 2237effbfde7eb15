"""The limits that a caller, a command line or a plan may set over a task's own."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice


class Limit(NamedTuple):
    description: str
    fits: Callable[[Any], bool]


def _whole(least: int) -> Limit:
    return Limit(
        f"a whole number from {least} up",
        lambda value: isinstance(value, Integral) and value is not True and int(value) >= least,
    )


LIMITS = {
    **dict.fromkeys(["max_body", "max_variables", "max_clauses", "min_positives"], _whole(1)),
    **dict.fromkeys(["depth", "noise"], _whole(0)),
    "min_precision": Limit(
        "a number from 0 to 1", lambda value: isinstance(value, Real) and 0 <= float(value) <= 1
    ),
    "variables_of_type": Limit(
        "a table of types and whole numbers",
        lambda value: isinstance(value, Mapping) and all(map(_whole(0).fits, value.values())),
    ),
}


def with_limits(task: Task, limits: Mapping[str, Any]) -> Task:
    """A value of None leaves the task's own."""
    for name, value in limits.items():
        check_choice("limit", name, LIMITS)
        if value is not None and not LIMITS[name].fits(value):
            raise SortalError(f"{name} must be {LIMITS[name].description}, not {value!r}")
    given = {name: value for name, value in limits.items() if value is not None}
    declared = {**task.bias.declared, **{name: f"{name}={value}" for name, value in given.items()}}
    return replace(task, bias=replace(task.bias, **given, declared=declared))
