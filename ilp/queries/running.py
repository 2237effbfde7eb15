"""A goal that reports while it runs, so that it can be stopped without losing the session.

`running.pl` is the other end. A goal that does not stop when it is told to, because it catches
every exception or is in one long built-in, is ended by killing its worker.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, TypeAlias, TypeVar

from prolog.deadline import DeadlinePassed, deadline
from prolog.errors import SortalError
from prolog.swi.session import LimitExceeded, Listener, PrologError
from prolog.terms import Compound, Term, compound

MODULE = Path(__file__).with_name("running.pl")
GRACE_SECONDS = 2.0  # For a goal to stop by itself.

Row: TypeAlias = tuple[Term, ...]
Result = TypeVar("Result")


def own_goal(goal: Term) -> Compound:
    """A call of a predicate of `running.pl`."""
    return compound(":", "sortal_running", goal)


class Supervisor:
    """Listens to one goal, and stops it at its time limit, on Ctrl-C, or when `take` raises.

    The time that `take` spends, such as in waiting for a key, is not the goal's.
    """

    def __init__(
        self, seconds: float, answer: Listener, take: Callable[[Sequence[Row]], None] | None
    ) -> None:
        self._seconds, self._answer, self._take = seconds, answer, take
        self._end = time.monotonic() + seconds
        self._reason: BaseException | None = None  # Why the goal is to stop.
        self._stopping = self._taking = False
        self._deadline = ExitStack()

    def run(self, solve: Callable[..., Result]) -> Result:
        """Call `solve` with the `listener` and `seconds` of a knowledge base's query."""
        try:
            with self._deadline, self._deferring_interrupt():
                self._kill_after(self._seconds)
                result = solve(listener=self._listen, seconds=math.inf)
        except (PrologError, DeadlinePassed) as error:
            overran = isinstance(error, DeadlinePassed) and time.monotonic() > self._end
            raise self._reason or (self._out_of_time() if overran else error) from None
        if self._reason:
            raise self._reason
        return result

    def _listen(self, question: Any) -> str:
        if not (isinstance(question, Compound) and question.name == "answers"):
            return self._answer(question)
        if question.args[0] and not self._reason:
            self._hand_over(question.args[0])
        if not self._reason and time.monotonic() > self._end:
            self._reason = self._out_of_time()
        if self._reason and not self._stopping:
            self._stopping = True
            self._kill_after(0)
        return "stop" if self._reason else "go"

    def _hand_over(self, rows: Any) -> None:
        start = time.monotonic()
        self._deadline.close()
        try:
            self._taking = True
            if self._take:
                self._take(rows)
        except BaseException as error:
            self._reason = error
        finally:
            self._taking = False
        self._end += time.monotonic() - start
        self._kill_after(self._end - time.monotonic())

    def _kill_after(self, seconds: float) -> None:
        self._deadline.close()
        self._deadline.enter_context(deadline(seconds + GRACE_SECONDS))

    def _out_of_time(self) -> SortalError:
        cause = f"the time limit of {self._seconds:.4g} s was reached"
        return LimitExceeded(cause, remedy="Look for a loop, or raise `seconds`.")

    @contextmanager
    def _deferring_interrupt(self) -> Iterator[None]:
        """The first Ctrl-C waits for the goal's next report. A timer gives a second one."""
        before, thread = signal.getsignal(signal.SIGINT), threading.current_thread()
        if thread is not threading.main_thread() or not callable(before):
            yield
            return
        again = threading.Timer(GRACE_SECONDS, signal.pthread_kill, [thread.ident, signal.SIGINT])

        def interrupt(number: int, frame: FrameType | None) -> None:
            try:
                before(number, frame)
            except BaseException as error:
                if self._taking or again.ident:
                    raise
                self._reason = error
                again.start()

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            try:
                again.cancel()
                if again.ident:
                    again.join()
            finally:
                signal.signal(signal.SIGINT, before)
