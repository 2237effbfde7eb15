"""`revise`: the revision loop, and the `Reviser` with which a user takes its steps one by one.

The loop is Figure 1 of Feldman et al., "A framework for specifying explicit bias for revision of
approximate information extraction rules".
"""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, cast

from case_frames.documents import Document
from ilp.patterns.syntax.edits import Edit
from ilp.revision.bias.edits import renumbered
from ilp.revision.bias.language import parse_bias
from ilp.revision.bias.tables import Bias, bias_table, element_table, pick
from ilp.revision.elements import Edits, Element, Example, Rules, in_order
from ilp.revision.identity import History
from ilp.revision.induction import Inducer
from ilp.revision.prolog_source import PrologText
from ilp.revision.proposals import Proposal, Revision
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.search import SHARE, OutOfTime, RepairSearch, SearchState
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.rules import TheoryRules
from ilp.tasks.formats.read_task import is_task, read_task
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath, read_text, with_encoding
from prolog.support.grouping import grouped
from prolog.terms import format_indicator

if TYPE_CHECKING:
    from typing import TypeAlias

    from pandas import DataFrame

    from case_frames.readers import Source

KEPT = 0.6  # The share of its gain that a proposal must keep after others have been accepted.
Examples: "TypeAlias" = FilePath | Task | Sequence[Document]
TIMEOUT = 600.0


class Reviser:
    """Rules under revision. Nothing is written until a `Revision` is saved."""

    def __init__(self, inducer: Inducer[Any], bias: tuple[str, str], support: int = 1) -> None:
        """`bias` is the text of a bias and the name of its file."""
        rules: Rules = inducer.rules
        self.rules, self._inducer = rules, inducer
        self.steps, self._start = list[Proposal](), rules.text
        self._original, self._wrong_before = rules.finished(), len(rules.wrong)
        self._history = History(rules.clauses)
        self._state, self._forced_left = SearchState(self._history, support), 0
        self.set_bias(*bias)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.rules.close()

    @property
    def text(self) -> str:
        return self.rules.finished()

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
        return self._search.graph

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
        self._search = RepairSearch(self._inducer, bias, self._state)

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
            return self._search.proposals(self.wrong, thorough=False)
        return self._search.proposals([example], True) if example in self.rules.wrong else []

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
        pairs = enumerate(zip(self.steps, steps, strict=False))
        differing = (n for n, (own, other) in pairs if own.edits != other.edits)
        self._go_back(next(differing, len(steps)))
        for step in steps[len(self.steps) :]:
            self.accept(step)
        refused = {proposal.key for proposal in rejected}
        if self._state.rejected - refused:
            self._state.failed.clear()
        self._state.rejected = refused

    def run(self, *, incremental: bool = False, timeout: float = math.inf) -> Revision:
        """Accept the best proposals until none is left. The deadline and Ctrl-C keep the work.

        Each step lowers the weight of the wrong examples, or is a deletion that the bias
        forces. There are no more of those than elements at the start, so the loop ends.
        """
        self._state.deadline = time.monotonic() + timeout
        self._forced_left = sum(1 + len(clause.children) for clause in self.rules.clauses)
        questions: list[Proposal] = []
        try:
            done = -1
            while len(self.steps) > done:
                done, questions = len(self.steps), []
                for examples in self._batches(incremental):
                    if pending := [each for each in examples if each in self.rules.wrong]:
                        questions += self._round(pending)
        except OutOfTime:
            return self.result(stopped="deadline")
        except KeyboardInterrupt:
            self._load(self.steps[-1].after if self.steps else self._start)
            return self.result(stopped="interrupt")
        finally:
            self._state.deadline = math.inf
        return self.result(list({each.edits: each for each in questions}.values()))

    def result(self, questions: Sequence[Proposal] = (), stopped: str | None = None) -> Revision:
        texts = self.text, self._original, self.rules.file
        counts = tuple(self.steps), self._wrong_before, self.wrong
        return Revision(*texts, *counts, tuple(questions), stopped, self.bias_text)

    def _batches(self, incremental: bool) -> list[list[Example]]:
        """Each wrong example alone, or those of each slot together."""
        batches = grouped((each if incremental else each.slot, each) for each in self.wrong)
        return sorted(batches.values(), key=lambda batch: -len(batch))

    def _round(self, examples: Sequence[Example]) -> list[Proposal]:
        """Accept the best proposal, and then each good one that keeps most of its gain."""
        found = self._search.proposals(examples, thorough=False)
        pending = [p for p in found if not p.asks and (p.gain > 0 or self._forced_left > 0)]
        if found and found[0].asks:  # The user's choice comes before a worse repair.
            pending = [p for p in pending if set(p.fixes).isdisjoint(found[0].fixes)]
        best = pending[0] if pending else None
        while pending and best:
            old = pending.pop(0)
            if old.confidence > best.confidence or old.gain < min(best.gain, SHARE * best.gain):
                continue
            still = len(self.rules.wrong.intersection(old.fixes)) >= KEPT * len(old.fixes)
            new = self._search.tried(old) if still else None
            if new and new.gain >= min(old.gain, KEPT * old.gain):
                self._forced_left -= new.gain <= 0
                self.accept(new)
                # One that adds a variable of the same name waits for the next round.
                apart = (p for p in pending if p.new_variables.isdisjoint(new.new_variables))
                moved = ((p, _moved(p.edits, new.edits + new.refits)) for p in apart)
                pending = [replace(p, edits=edits) for p, edits in moved if edits]
        return [proposal for proposal in found if proposal.asks]

    def _go_back(self, kept: int) -> None:
        """Take back all but so many steps."""
        if 0 <= kept < len(self.steps):
            self._load(self.steps[kept].before)
            self._state.failed.clear()
            while len(self.steps) > kept:
                self.steps.pop()
                self._history.pop()

    def _load(self, text: str) -> None:
        self.rules.load(text)
        self._inducer.forget()
        self._search = RepairSearch(self._inducer, self.bias, self._state)


def _moved(edits: Edits, made: Edits) -> Edits:
    """Some edits at their places after others have been made, or none if they collide."""
    moved = []
    for edit in edits:
        rivals = (other for other in made if other.start < other.end or edit.start < edit.end)
        if any(other.start <= edit.end and edit.start <= other.end for other in rivals):
            return ()
        shift = sum(len(m.text) - (m.end - m.start) for m in made if m.end <= edit.start)
        moved.append(Edit(edit.start + shift, edit.end + shift, edit.text))
    return tuple(moved)


@with_encoding
def revise(
    rules: FilePath,
    examples: Examples,
    *,
    bias: FilePath | None = None,
    incremental: bool = False,
    support: int = 1,
    timeout: float = TIMEOUT,
    format: str | None = None,
    encoding: str | None = None,
) -> Revision:
    """Make the smallest repairs that the bias allows. No file is written until `save`.

    `incremental` takes one wrong example at a time, and not the best repair for any of them.
    `support` is the fewest examples that an edit must fix.
    """
    if not 0 < timeout <= math.inf:
        raise SortalError(f"the time limit must be above 0, not {timeout}")
    with reviser(rules, examples, bias=bias, support=support, format=format) as session:
        return session.run(incremental=incremental, timeout=timeout)


@with_encoding
def reviser(
    rules: FilePath,
    examples: Examples | None = None,
    *,
    bias: FilePath | None = None,
    support: int = 1,
    format: str | None = None,
    encoding: str | None = None,
    text: str | None = None,
) -> Reviser:
    """A revision to steer step by step. `text` stands in for what the file `rules` holds.

    The rules are a Prolog theory if the examples are a task, and a model if they are a corpus.
    """
    if support < 1:
        raise SortalError(f"an edit must fix at least 1 example, not {support}")
    given = ("", "<bias>") if bias is None else (read_text(bias), str(bias))
    parse_bias(*given)  # Its errors come before the slow work.
    inducer = _inducer(read_text(rules) if text is None else text, str(rules), examples, format)
    try:
        return Reviser(inducer, given, support)
    except BaseException:
        inducer.rules.close()
        raise


def _task_for(theory: str, file: str, path: FilePath) -> Task:
    """The task at `path`. If the theory defines one of several targets, only that is revised."""
    terms = PrologText(theory, file).terms
    heads = {indicator(term.clause.head) for term in terms if term.clause}
    task = read_task(path)
    defined = [target for target in task.targets if target in heads]
    if len(defined) != 1 or len(task.targets) == 1:
        return task
    task.background.close()
    warn(
        f"of the task's targets, only {format_indicator(*defined[0])} is defined and revised", file
    )
    return read_task(path, target="{}/{}".format(*defined[0]))


def _inducer(text: str, file: str, examples: Examples | None, format: str | None) -> Inducer[Any]:
    """The inducer for the language of the rules, which it holds with their examples."""
    from ilp.models.load_model import is_prolog, note_model_read, parse_any_model

    on_task = isinstance(examples, Task) or (format is None and is_task(examples))
    if is_prolog(text, file):
        if isinstance(examples, Task) or (examples is None and "\nsortal_model(" not in text):
            return TheoryInducer(TheoryRules(text, file, examples))
        if on_task and isinstance(examples, str | PathLike):
            with _task_for(text, file, examples) as task:
                return TheoryInducer(TheoryRules(text, file, task))
    from ilp.revision.dial.induction import PatternInducer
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
        patterns=lambda rules: PatternInducer(PatternRules(rules, corpus, format)),
    )
