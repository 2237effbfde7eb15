"""The clauses that a theory lacks, from the program search that `induce` uses.

The search starts from the theory, and treats its helpers as targets that have no examples. So a new
clause can be recursive, and goes to the predicate where it makes the program smallest.
"""

import time
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import compress

from ilp.induction.programs.program import BestProgram, Program, StartingTheory
from ilp.induction.programs.program_search import ProgramSearch
from ilp.induction.programs.space import ProgramSpace, PrologStopped
from ilp.revision.elements import named
from ilp.revision.prolog_source import name_of
from ilp.revision.theory.vocabulary import Vocabulary
from ilp.tasks.program import Indicator
from ilp.tasks.task import Task
from prolog.deadline import seconds_left
from prolog.terms import Compound

MOST_POSITIVES, MOST_NEGATIVES = 60, 200  # Whatever is found is then tried on all the examples.


class Completion:
    def __init__(
        self,
        words: Vocabulary,
        beneath: Sequence[Indicator],
        open: Mapping[Indicator, Sequence[str]],
    ) -> None:
        """Of the predicates `beneath` the missed examples, the `open` ones may gain clauses.

        Each has the primitives that the bias names for it. If all have some, no others are used.
        Otherwise those that have some are left to induction, which tries them first.
        """
        task = _task(words, beneath)
        if not task.positives:
            raise PrologStopped("the theory does not finish on any positive")
        if all(open.values()):
            names = [name for own in open.values() for name in own]
            is_named = (
                any(named(n, name_of(m.goal)) for n in names) or m.goal.indicator in beneath
                for m in task.modes
            )
            task = replace(task, modes=tuple(compress(task.modes, is_named)))
        else:
            open = {predicate: own for predicate, own in open.items() if not own}
        self._task, self.is_finished = task, False
        start = StartingTheory(words.rules.text, words.rules.file)
        self._best = BestProgram(task, start, time.monotonic() + seconds_left())
        self._space: ProgramSpace | None = None
        try:
            closed = [each for each in task.targets if each not in open]
            self._space = ProgramSpace(self._best, closed=closed)
            self._search = ProgramSearch(self._space, None)
        except BaseException:
            self.close()
            raise

    def run(self, work: int) -> Program:
        """The best new clauses after so many more inferences."""
        most = self._search.progress.work + work
        self._search.run(lambda _, __: most)
        self.is_finished = self._search.progress.work < most
        return self._best.program

    @property
    def work(self) -> int:
        return self._search.progress.work

    def close(self) -> None:
        if self._space is not None:
            self._space.close()
        self._task.background.close()


def _task(words: Vocabulary, beneath: Sequence[Indicator]) -> Task:
    """The negatives that the theory already proves are left out, since no clause can help them."""
    rules, task = words.rules, words.task
    declared = [head for head in task.heads if head.goal.indicator in beneath]
    helpers = (words.own_mode(each) for each in beneath if each not in task.targets)
    heads = (*declared, *(each for each in helpers if each is not None))
    modes = dict.fromkeys(each for caller in beneath for each in words.calls(caller))
    numbers = [n for target in beneath for n in rules.numbers.get(target, ())]

    def sample(found: str, wanted: str, most: int) -> tuple[Compound, ...]:
        own = [
            n for n in numbers if (rules.version.letters[n], rules.expected[n]) == (found, wanted)
        ]
        return tuple(rules.goals[n] for n in own[:: 1 + len(own) // most])

    clauses = sum(len(rules.defined[each]) for each in beneath)
    room = (task.bias.max_clauses or 0) - clauses
    recursive = (
        task.may_recur or any(map(words.is_recursive, beneath)) or bool(rules.version.tabled)
    )
    return replace(
        task,
        heads=heads,
        modes=tuple(modes),
        positives=sample("f", "p", MOST_POSITIVES) + sample("p", "p", MOST_POSITIVES // 2),
        negatives=sample("f", "f", MOST_NEGATIVES),
        background=copy(rules.background),
        bias=replace(
            task.bias,
            invent=False,
            recursive=recursive,
            max_clauses=room if room > 0 else None,
            metarules=(),
        ),
    )
