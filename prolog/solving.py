"""Limits on goals, and the outcomes of calling a goal for many rows under them."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Literal

from prolog.deadline import DeadlinePassed
from prolog.errors import SortalError, suggestion
from prolog.swi.session import LimitExceeded, PrologError, Session, as_error, receive
from prolog.swi.wire import encode
from prolog.terms import Compound, Term, compound

_UNLIMITED = 1 << 60
_SMALLEST_STACK = 1 << 20
_KILLS_A_BATCH = 3


@dataclass(frozen=True, slots=True)
class Limits:
    """What one goal may use. `stack` is in bytes, and `math.inf` lifts a limit."""

    seconds: float = 60
    inferences: float = 100_000_000
    stack: float = 512 << 20
    answers: float = 1_000_000

    def __post_init__(self) -> None:
        for limit in fields(self):
            value: Any = getattr(self, limit.name)
            if not (isinstance(value, Real) and float(value) > 0):
                raise SortalError(f"`{limit.name}` must be a positive number, not {value!r}")
        if self.stack < _SMALLEST_STACK:
            raise SortalError(f"`stack` is in bytes, and must be at least {_SMALLEST_STACK:,}")

    def but(self, **changes: float | None) -> "Limits":
        for name in changes.keys() - self.__slots__:
            raise SortalError(
                f"there is no option `{name}`",
                remedy=suggestion(name, [*self.__slots__, "first", "sandboxed"]),
            )
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self, **given) if given else self

    def for_goal(self, first: int | None) -> Term:
        if first is not None and first < 1:
            raise SortalError(f"the number of answers to take must be at least 1, not {first}")
        most = _UNLIMITED if first else _whole(self.answers)
        return compound("limits", _whole(self.inferences), most, _whole(first or math.inf))

    def around(self, request: str) -> str:
        return f"with_stack({_whole(self.stack)},{request})"

    def error(self, ending: Term) -> PrologError:
        """The exception for a goal that did not end in `done`."""
        if isinstance(ending, Compound):
            return as_error(ending)
        limit = _whole(getattr(self, str(ending)))
        advice = "Look for a loop" if ending == "inferences" else "Ask for the `first` few"
        return LimitExceeded(
            f"the limit of {limit:,} {ending} was reached", remedy=f"{advice}, or raise `{ending}`."
        )


def _whole(limit: float) -> int:
    return math.ceil(min(limit, _UNLIMITED))


@dataclass(frozen=True, slots=True)
class Outcome:
    """One call of a batch. After a limit or an error, `answers` has those found before it."""

    answers: list[tuple[Term, ...]]
    status: Literal["proved", "failed", "limit", "error"]
    message: str = ""


def solve_rows(
    session: Session,
    call: Term,
    rows: Sequence[str],
    limits: Limits,
    recall: int | None,
    total_seconds: float,
) -> list[Outcome]:
    """An outcome for each encoded row. A row that takes the worker down costs only itself."""
    outcomes: list[Outcome] = []
    deadline = time.monotonic() + total_seconds
    opening = f"solve_each({encode(call)},{encode(limits.for_goal(recall))},"
    for _ in range(_KILLS_A_BATCH):
        if len(outcomes) < len(rows) and time.monotonic() < deadline:
            request = limits.around(f"{opening}[{','.join(rows[len(outcomes) :])}])")
            outcomes += _solve_until_killed(session, request, limits, deadline)
    untried = "not tried: earlier calls used up the time, or kept stopping SWI-Prolog"
    return outcomes[: len(rows)] + [Outcome([], "limit", untried) for _ in rows[len(outcomes) :]]


def _solve_until_killed(
    session: Session, request: str, limits: Limits, deadline: float
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    explained: dict[Term, PrologError] = {}
    with suppress(DeadlinePassed), session.worker() as process:
        process.send(request)
        try:
            while True:
                reply: Any = receive(process, min(limits.seconds, deadline - time.monotonic()))
                if reply.name == "ok":
                    return outcomes
                if reply.name == "problem":
                    raise as_error(reply)
                answers, ending = reply.args
                if ending == "done":
                    outcomes.append(Outcome(list(answers), "proved" if answers else "failed"))
                    continue
                if ending not in explained:
                    explained[ending] = limits.error(ending)
                outcomes.append(_cut_short(list(answers), explained[ending]))
        except PrologError as error:
            return [*outcomes, _cut_short([], error)]
    return outcomes


def _cut_short(answers: list[tuple[Term, ...]], error: PrologError) -> Outcome:
    return Outcome(answers, "limit" if isinstance(error, LimitExceeded) else "error", str(error))
