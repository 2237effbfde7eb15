"""`revise`: the revision loop, and the `Reviser` with which a user takes its steps one by one."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, cast

from case_frames.documents import Document
from case_frames.pipelines import Choice, chosen_pipeline, using_pipeline, with_pipeline
from ilp.induction.background import OutOfTime
from ilp.patterns.syntax.edits import Edit, apply
from ilp.revision import tidying
from ilp.revision.bias.edits import renumbered
from ilp.revision.bias.language import parse_bias
from ilp.revision.bias.tables import Bias, bias_table, element_table, pick
from ilp.revision.elements import Element, Example, Rules, in_order
from ilp.revision.hill_climbing import HillClimbing
from ilp.revision.identity import History
from ilp.revision.induction import Inducer
from ilp.revision.prolog_source import PrologText
from ilp.revision.proposals import Proposal
from ilp.revision.repair.smallest import smallest_repair
from ilp.revision.result import Revision
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.search import RepairSearch, SearchState
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.rules import TheoryRules
from ilp.tasks.formats.read_task import is_task, read_task
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.deadline import DeadlinePassed, deadline
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text, with_encoding

if TYPE_CHECKING:
    from typing import TypeAlias

    from pandas import DataFrame

    from case_frames.readers import Source

Examples: "TypeAlias" = FilePath | Task | Sequence[Document]
TIMEOUT = 600.0


class Reviser:
    """Rules under revision. Nothing is written until a `Revision` is saved."""

    def __init__(self, inducer: Inducer[Any], bias: tuple[str, str], support: int = 1) -> None:
        """`bias` is the text of a bias and the name of its file."""
        rules: Rules = inducer.rules
        self.rules, self._inducer, self._pipeline = rules, inducer, chosen_pipeline()
        self.steps, self._start = list[Proposal](), rules.text
        self._original, self._wrong_before = rules.finished(), len(rules.wrong)
        self._unfinished_before, self._is_loading = len(self._unfinished()), False
        self._history = History(rules.clauses)
        self._state = SearchState(self._history, support)
        self.set_bias(*bias)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.rules.close()

    @property
    def text(self) -> str:
        text = self.rules.finished()
        return apply(text, self._anonymised()) if isinstance(self.rules, TheoryRules) else text

    @property
    def wrong(self) -> tuple[Example, ...]:
        """The missed examples, and then those that should not be given."""
        return in_order(self.rules.wrong)

    @property
    def score(self) -> float:
        """F1 on the examples, as `evaluate` gives it."""
        return self.rules.score

    @property
    def graph(self) -> RuleGraph:
        return self.search.graph

    @property
    def bias_text(self) -> str:
        """The bias, with the numbers that its elements have in the rules as they now stand."""
        return renumbered(self._bias_text, self.bias, self.rules.clauses)

    def set_bias(self, text: str, file: str = "<bias>") -> None:
        """Go on under a bias that names the elements as they now stand.

        If it has errors, the old one stays.
        """
        bias = Bias(parse_bias(text, file), self.rules.file, self._history.original)
        bias.check(self.rules.clauses)
        self._history.mark(self.rules.clauses)
        self.bias, self._bias_text = bias, text
        self.search = RepairSearch(self._inducer, bias, self._state)

    def elements(self) -> "DataFrame":
        """Each element with its selector, class, confidence, depths and heights."""
        return element_table(self.rules.clauses, self.bias, self.graph)

    def select(self, selector: str) -> list[Element]:
        return pick(self.rules.clauses, self.bias, selector)

    def bias_table(self, element: Element | str) -> "DataFrame":
        """An element's effective table, with the source of each cell. A text is a selector."""
        if isinstance(element, str):
            element = self.select(element)[0]
        return bias_table(element, self.bias)

    def proposals(self, example: Example | None = None) -> list[Proposal]:
        """The repairs of one wrong example, or the best for all of them, in order of rank."""
        if example is None:
            return self.search.proposals(self.wrong, thorough=False)
        return self.search.proposals([example], True) if example in self.rules.wrong else []

    def accept(self, proposal: Proposal) -> None:
        if proposal.before != self.rules.text:
            cause = "the rules have changed since this proposal was made"
            raise SortalError(cause, self.rules.file, remedy="Ask for the proposals again.")
        before = self.rules.clauses
        self._load(proposal.after)
        self._history.push(before, self.rules.clauses, proposal.edits + proposal.refits)
        self.steps.append(proposal)

    def reject(self, proposal: Proposal) -> None:
        """Never offer this again."""
        self._state.rejected.add(proposal.key)

    def undo(self) -> Proposal | None:
        """Take back the last accepted proposal, if there is one."""
        last = self.steps[-1] if self.steps else None
        self._go_back(len(self.steps) - 1)
        return last

    def resume(self, steps: Sequence[Proposal], rejected: Iterable[Proposal] = ()) -> None:
        """Go on from what any session on the same rules and examples accepted and rejected."""
        self.go_to(steps)
        refused = {proposal.key for proposal in rejected}
        if self._state.rejected - refused:
            self._state.failed.clear()
        self._state.rejected = refused

    def go_to(self, steps: Sequence[Proposal]) -> None:
        """Undo and accept proposals until these are the steps."""
        pairs = enumerate(zip(self.steps, steps, strict=False))
        differing = (n for n, (own, other) in pairs if own.edits != other.edits)
        self._go_back(next(differing, len(steps)))
        for step in steps[len(self.steps) :]:
            self.accept(step)

    def attempt(self, draft: Proposal) -> bool:
        """Make an edit whatever it fixes and breaks, unless the user has rejected it."""
        key, wrong = self.search.key(draft), self.rules.wrong
        if key in self._state.rejected:
            return False
        self.accept(draft := replace(draft, before=self.rules.text, file=self.rules.file, key=key))
        fixes, breaks = in_order(wrong - self.rules.wrong), in_order(self.rules.wrong - wrong)
        self.steps[-1] = replace(draft, fixes=fixes, breaks=breaks, gain=len(fixes) - len(breaks))
        return True

    def run(
        self, *, incremental: bool = False, tidy: bool = False, timeout: float = math.inf
    ) -> Revision:
        """Repair what can be repaired. The deadline and Ctrl-C keep the work.

        A theory gets a search over sets of edits. Hill climbing has the examples that are left.
        """
        if tidy and not isinstance(self._inducer, TheoryInducer):
            raise SortalError("only a Prolog theory can be tidied", self.rules.file)
        began, is_smallest, questions, stopped = len(self.steps), False, list[Proposal](), None
        try:
            with deadline(timeout):
                if isinstance(self._inducer, TheoryInducer) and not incremental:
                    is_smallest = smallest_repair(self, self._inducer) and not began
                questions = HillClimbing(self).run(incremental)
                if tidy:
                    self.tidy()
        except (DeadlinePassed, OutOfTime):
            stopped = "deadline"
        except KeyboardInterrupt:
            stopped = "interrupt"
        if self._is_loading:
            self._load(self.steps[-1].after if self.steps else self._start)
        # Only a deletion that the bias forces can lose, if what it breaks is then not repaired.
        gains = list(accumulate((step.gain for step in self.steps[began:]), initial=0.0))
        if gains[-1] < 0:
            self._go_back(began + gains.index(max(gains)))
        return self.result(questions, stopped, is_smallest)

    def tidy(self) -> None:
        """Shorten a theory by folding and unfolding. What its targets prove stays the same."""
        tidying.tidy(self)

    def result(
        self,
        questions: Sequence[Proposal] = (),
        stopped: str | None = None,
        is_smallest: bool = False,
    ) -> Revision:
        texts = self.text, self._original, self.rules.file
        counts = tuple(self.steps), self._wrong_before, self.wrong
        was_run = not isinstance(self.rules, TheoryRules) or self.rules.was_run
        unfinished = self._unfinished_before, self._unfinished(), was_run
        stopped = stopped if was_run else "deadline"
        return Revision(
            *texts, *counts, tuple(questions), stopped, self.bias_text, is_smallest, *unfinished
        )

    def _anonymised(self) -> Iterator[Edit]:
        """Write `_` for each variable that the edits left alone in its clause, unless frozen."""
        source = cast(TheoryRules, self.rules).source
        for clause in (each for each in self.rules.clauses if each.text not in self._start):
            frozen = [e for e in clause.walk() if self.search.table(e).confidence == 1]
            for at in source.singletons(clause):
                if not any(each.start <= at.start < each.end for each in frozen):
                    yield Edit(at.start, at.end, "_")

    def _unfinished(self) -> tuple[Example, ...]:
        return in_order(self.rules.unfinished) if isinstance(self.rules, TheoryRules) else ()

    def _go_back(self, kept: int) -> None:
        """Take back all but so many steps."""
        if 0 <= kept < len(self.steps):
            self._load(self.steps[kept].before)
            self._state.failed.clear()
            while len(self.steps) > kept:
                self.steps.pop()
                self._history.pop()

    def _load(self, text: str) -> None:
        self._is_loading = True  # It stays so if the deadline or an interrupt comes now.
        with using_pipeline(self._pipeline):
            self.rules.load(text)
        self._is_loading = False
        self._inducer.forget()
        self.search = RepairSearch(self._inducer, self.bias, self._state)


@with_encoding
@with_pipeline
def revise(
    rules: FilePath,
    examples: Examples,
    *,
    bias: FilePath | None = None,
    incremental: bool = False,
    tidy: bool = False,
    target: str | None = None,
    support: int = 1,
    timeout: float = TIMEOUT,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
) -> Revision:
    """Make the smallest repairs that the bias allows. No file is written until `save`.

    `incremental` takes one wrong example at a time, and not the best repair for any of them.
    `support` is the fewest examples that an edit must fix.
    `tidy` folds and unfolds a theory at the end. `target` picks one of a task's targets.
    """
    if not 0 < timeout <= math.inf:
        raise SortalError(f"the time limit must be above 0, not {timeout}")
    end = time.monotonic() + timeout
    with _opened(rules, examples, bias, support, format, None, target, timeout) as session:
        return session.run(incremental=incremental, tidy=tidy, timeout=end - time.monotonic())


@with_encoding
@with_pipeline
def reviser(
    rules: FilePath,
    examples: Examples | None = None,
    *,
    bias: FilePath | None = None,
    target: str | None = None,
    support: int = 1,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    text: str | None = None,
) -> Reviser:
    """A revision to steer step by step. `text` stands in for what the file `rules` holds.

    The rules are a Prolog theory if the examples are a task, and a model if they are a corpus.
    """
    return _opened(rules, examples, bias, support, format, text, target, None)


def _opened(
    rules: FilePath,
    examples: Examples | None,
    bias: FilePath | None,
    support: int,
    format: str | None,
    text: str | None,
    target: str | None,
    seconds: float | None,
) -> Reviser:
    if support < 1:
        raise SortalError(f"an edit must fix at least 1 example, not {support}")
    given = ("", "<bias>") if bias is None else (read_text(bias), str(bias))
    parse_bias(*given)  # Its errors come before the slow work.
    inducer = _inducer(
        read_text(rules) if text is None else text, str(rules), examples, format, target, seconds
    )
    try:
        return Reviser(inducer, given, support)
    except BaseException:
        inducer.rules.close()
        raise


def _task_for(theory: str, file: str, path: FilePath, target: str | None) -> Task:
    """The task at `path`, with the examples of the theory's other predicates too."""
    try:
        clauses = [term.clause for term in PrologText(theory, file).terms if term.clause]
    except SortalError:  # It may need the background's operators, and is read again with them.
        clauses = []
    return read_task(path, target=target, helpers={indicator(each.head) for each in clauses})


def _inducer(
    text: str,
    file: str,
    examples: Examples | None,
    format: str | None,
    target: str | None,
    seconds: float | None,
) -> Inducer[Any]:
    """The inducer for the language of the rules, which it holds with their examples.

    A theory or a task can do anything when it is loaded, so that is limited to `seconds`.
    """
    from ilp.models.load_model import is_prolog, note_model_read, parse_any_model

    on_task = isinstance(examples, Task) or (format is None and is_task(examples))
    if target is not None and (isinstance(examples, Task) or not on_task):
        raise SortalError("a target can be chosen only in a task that is given by its path", file)
    if is_prolog(text, file):
        if isinstance(examples, Task) or (examples is None and "\nsortal_model(" not in text):
            with deadline(seconds):
                return TheoryInducer(TheoryRules(text, file, examples))
        if on_task and isinstance(examples, str | PathLike):
            with deadline(seconds), _task_for(text, file, examples, target) as task:
                return TheoryInducer(TheoryRules(text, file, task))
    from ilp.revision.dial.record_induction import RecordInducer
    from ilp.revision.dial.rules import PatternRules
    from ilp.revision.model.induction import ModelInducer
    from ilp.revision.model.rules import ModelRules

    model = parse_any_model(text, file)
    note_model_read(model)
    if on_task:
        cause = f"{model.language} rules are revised on tagged documents, and not on a task"
        raise SortalError(cause, file)
    corpus = cast("Source | None", examples)
    return model.editor(
        clauses=lambda rules: ModelInducer(ModelRules(rules, corpus, format)),
        patterns=lambda rules: RecordInducer(PatternRules(rules, corpus, format)),
    )
