"""A Prolog theory, with the background knowledge and examples of the task that it is revised on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.patterns.syntax.edits import apply
from ilp.revision.elements import (
    Blame,
    Edits,
    Element,
    Example,
    Fault,
    Rules,
    Trial,
    by_predicate,
    f1,
    stub,
)
from ilp.revision.prolog_source import PrologText, name_of
from ilp.revision.theory.blame import blames
from ilp.revision.theory.runner import (
    FOUND,
    INFERENCES,
    CannotRun,
    Changes,
    Definitions,
    Runner,
    redefining,
    trials,
)
from ilp.tasks.isa import isa_block, without_isa_block
from ilp.tasks.program import Indicator, PrologProgram, indicator
from ilp.tasks.sort_check import checker_for
from ilp.tasks.task import Task
from prolog.calls import GOALS, CallGraph
from prolog.deadline import DeadlinePassed
from prolog.errors import SortalError, warn
from prolog.reading import SourceTerm, read_program
from prolog.support.grouping import grouped
from prolog.swi.session import PrologError
from prolog.terms import (
    Clause,
    Compound,
    String,
    Term,
    Var,
    compound,
    format_indicator,
    format_term,
    subterms,
)

if TYPE_CHECKING:
    from sorts.checking import SortChecker

TRIAL_INFERENCES = 50_000
BLAME_INFERENCES = 10_000_000  # For the proofs and near-proofs of all the examples together.
_LINE_START = re.compile(r"(?:^|\.\s|\n|\*/)\s*(\w+)")
_IGNORED = ("dynamic", "discontiguous", "style_check", "encoding", "module", "initialization")


@dataclass
class Version:
    """One text of the theory, and what it does with the examples."""

    source: PrologText
    defined: dict[Indicator, list[Clause]]  # With the targets and stubs, which may have no clause.
    letters: str = ""  # The status of each example.
    most: int = 0  # The most inferences that an example took to finish.

    @cached_property
    def tabled(self) -> set[Indicator]:
        return _declared("table", self.source.terms)

    @cached_property
    def by_name(self) -> dict[str, list[Indicator]]:
        """The predicates whose names are not plain words are all under the empty name."""
        return grouped((p[0] if p[0].isidentifier() else "", p) for p in self.defined)

    @cached_property
    def calls(self) -> list[tuple[Indicator, Indicator]]:
        """A predicate may call any that it names, since a name can be passed to `call/N`."""
        by_name = grouped((predicate[0], predicate) for predicate in self.defined)
        return [
            (caller, callee)
            for caller, clauses in self.defined.items()
            for part in subterms(tuple(clause.body for clause in clauses))
            if isinstance(part, Compound | str)
            for callee in by_name.get(indicator(part)[0], ())
        ]

    @cached_property
    def callees(self) -> CallGraph[Indicator]:
        return CallGraph(self.calls)

    @cached_property
    def callers(self) -> CallGraph[Indicator]:
        return CallGraph((callee, caller) for caller, callee in self.calls)


class TheoryRules(Rules):
    """Examples are numbered from 0 here, and from 1 in Prolog. The positives come first."""

    negative_cost = 1.0
    was_run = True  # False if the deadline passed first, so that no example is known to be wrong.

    def __init__(self, text: str, file: str, task: Task | None) -> None:
        """Without a task there are no examples, and the elements can only be looked at."""
        self.file, self.sorts = file, task.hierarchy if task else None
        self.background = copy(task.background) if task else PrologProgram()  # It is never run.
        self.program = copy(self.background)
        self.task = task and replace(task, background=self.program)
        signed = ((True, task.positives), (False, task.negatives)) if task else ()
        labelled = [(sign, goal) for sign, goals in signed for goal in dict.fromkeys(goals)]
        self.examples = [Example(sign, format_term(goal), goal=goal) for sign, goal in labelled]
        self.goals = [goal for _, goal in labelled]
        self.expected = "".join("fp"[sign] for sign, _ in labelled)
        self.numbers = dict(grouped((goal.indicator, n) for n, goal in enumerate(self.goals)))
        self.column = cache(self._column)  # The values of an argument in the facts.
        self._versions: dict[str, Version] = {}
        self._kinds: dict[Indicator, str] = {}
        self._had_block = self.sorts is not None and without_isa_block(text) != text
        try:
            self.runner = Runner(self.program, self.goals, file)
            for name in "proofs.pl", "paths.pl":
                self.program.support(Path(__file__).with_name(name))
            self.prolog = self.program.prolog
            self._background = {p for p, count in self.program.own_predicates().items() if count}
            self._background |= {("isa", 2)} if self.sorts else set()
            rows: Any = self.prolog.solutions("sortal_proofs:own_operator(Priority, Type, Name)")
            self._operators = [(row["Priority"], row["Type"], row["Name"]) for row in rows]
            text = self.program.plain(text, file)
            self._start(text.removesuffix("\n") if self._had_block else text)
        except BaseException:
            self.close()
            raise

    def _start(self, text: str) -> None:
        source = PrologText(text, self.file, self._operators)
        heads = {indicator(term.clause.head) for term in source.terms if term.clause}
        for term in source.terms:
            self._check(term)
            if term.directive is not None and indicator(term.directive)[0] not in _IGNORED:
                for predicate in _declared("table", [term]):
                    self.prolog.declare(*predicate)
                line = "\n" * (term.line - 1)
                self.prolog.load_text(line + text[term.start : term.end], self.file)
        version = self._read(source)
        named = compound("named_by_rules", tuple(name for name, _ in version.defined))
        # The background may call the theory. Any example may then depend on any predicate.
        self.is_called_by_background = self.prolog.holds(compound(":", "sortal_proofs", named))
        for predicate in version.defined:
            self.prolog.declare(*predicate)
        self._add([term for term in source.terms if term.clause])
        self.runner.start_from(version.defined)
        self._use(version)
        try:
            version.letters, version.most = self._run((), range(len(self.examples)), INFERENCES)
        except DeadlinePassed:
            version.letters, self.was_run = self.expected, False
        self._versions[text], self.wrong = version, self._wrong(version.letters)
        for clause in self.clauses if heads else ():
            if clause.number == 0:
                warn(f"no clause defines {clause.predicate}, which the examples are of", self.file)

    def _check(self, term: SourceTerm) -> None:
        if term.clause and (own := indicator(term.clause.head)) in self._background:
            cause = f"{format_indicator(*own)} is background knowledge, which is never revised"
            raise SortalError(cause, self.file, term.line, "Define it in only one of the two.")
        if indicator(term.term) == ("=>", 2):
            raise SortalError(
                "rules with => cannot be revised", self.file, term.line, "Use :- and a cut."
            )
        if term.clause and not self.prolog.can_define(*indicator(term.clause.head)):
            cause = f"{name_of(term.clause.head)} is built into Prolog"
            raise SortalError(cause, self.file, term.line, "Give it another name.")

    def _add(self, terms: Sequence[SourceTerm]) -> None:
        try:
            self.prolog.add(*(term.clause for term in terms if term.clause))
        except PrologError as error:
            if len(terms) == 1:
                raise PrologError(error.cause, self.file, terms[0].line, error.remedy) from None
            self._add(terms[: len(terms) // 2])  # The halves find the clause at fault.
            self._add(terms[len(terms) // 2 :])

    def _read(self, source: PrologText) -> Version:
        """A predicate that nothing defines is a stub, which may be given clauses."""
        clauses = [term.clause for term in source.terms if term.clause]
        defined = dict(grouped((indicator(clause.head), clause) for clause in clauses))
        for target in (*self.task.targets, *self.numbers) if self.task else ():
            defined.setdefault(target, [])
        self._kinds |= dict.fromkeys(defined, "intermediate")
        for goal in (goal for clause in clauses for goal in _plain_goals(clause.body)):
            if self._kind(goal) == "intermediate":
                defined.setdefault(indicator(goal), [])
        return Version(source, defined)

    def _kind(self, goal: Term) -> str | None:
        predicate = indicator(goal)
        if isinstance(goal, Var) or predicate == ("!", 0):
            return None
        if predicate not in self._kinds:
            if predicate in self._background:
                self._kinds[predicate] = "leaf"
            elif self.prolog.defines(*predicate):
                self._kinds[predicate] = "constraint"
            else:
                self._kinds[predicate] = "intermediate" if self.task else "leaf"
        return self._kinds[predicate]

    def load(self, text: str) -> None:
        """A text that has been loaded before needs no work of Prolog's.

        A new one gets the full limit of inferences if that may put all its examples right.
        """
        if text not in self._versions:
            old, new = self.version, self._read(PrologText(text, self.file, self._operators))
            predicates = old.defined.keys() | new.defined.keys()
            changed = {p for p in predicates if old.defined.get(p) != new.defined.get(p)}
            changed |= old.tabled ^ new.tabled
            affected = self.affected(changed)
            self.runner.use(new.defined, new.tabled)
            try:
                letters, most = self._run((), affected, self.trial_limit)
                pairs = zip(affected, letters, strict=True)
                if {found for number, found in pairs if found != self.expected[number]} == {"l"}:
                    letters, most = self._run((), affected, INFERENCES)
            except BaseException:
                self._use(old)
                raise
            new.letters, new.most = self._merged(affected, letters), max(most, old.most)
            self._versions[text] = new
        self._use(self._versions[text])
        self.wrong = self._wrong(self.version.letters)

    def _use(self, version: Version) -> None:
        self.version, self.source, self.text = version, version.source, version.source.text
        self.defined = version.defined
        self.runner.use(version.defined, version.tabled)
        self.clauses = self.source.elements(lambda _: True, self._kind)
        self.tops = self._tops()
        empty = (
            (target for target in self.task.targets if not self.defined[target])
            if self.task
            else ()
        )
        self.clauses += [stub(format_indicator(*target), self.text) for target in empty]
        self.groups = by_predicate(self.clauses)

    def _tops(self) -> list[str]:
        if self.task:
            return [format_indicator(*target) for target in self.task.targets]
        literals = (literal for clause in self.clauses for literal in clause.children)
        called = {each.calls for each in literals if each.calls != each.predicate}
        return [name for name in by_predicate(self.clauses) if name not in called]

    @property
    def links(self) -> Iterator[tuple[str, str]]:
        for clauses in self.defined.values():
            for clause in clauses:
                match clause:
                    case Clause(Compound(_, own), (Compound(_, passed) as goal,)) if own == passed:
                        if all(isinstance(argument, Var) for argument in own):
                            yield name_of(goal), name_of(clause.head)

    @property
    def score(self) -> float:
        missed = sum(example.positive for example in self.wrong)
        return f1(self.expected.count("p") - missed, len(self.wrong))

    @property
    def unfinished(self) -> frozenset[Example]:
        pairs = zip(self.examples, self.version.letters, strict=True)
        return frozenset(example for example, letter in pairs if letter == "l")

    def finished(self) -> str:
        """A stub is declared, so that it fails in plain Prolog as it does here."""
        text = self.text
        if stubs := self._undeclared_stubs():
            names = ", ".join(format_indicator(*each) for each in stubs)
            text = apply(text, [self.source.following(None, f":- dynamic {names}.")])
        goals = (p for cs in self.defined.values() for c in cs for p in subterms(c.body))
        tests = self._had_block or any(indicator(goal) == ("isa", 2) for goal in goals)
        if self.sorts is not None and (tests or self.program.tests_sorts):
            return f"{text}\n{isa_block(self.sorts)}"
        return text

    def _undeclared_stubs(self) -> list[Indicator]:
        known = _declared("dynamic", self.source.terms) | self.version.tabled
        known |= set(self.task.targets) if self.task else set()
        return [each for each, clauses in self.defined.items() if not clauses and each not in known]

    def close(self) -> None:
        self.program.close()

    def _column(self, predicate: Indicator, place: int) -> tuple[Term, ...]:
        return self.program.column(predicate, place) if predicate in self._background else ()

    def is_in_a_directive(self, predicate: Indicator) -> bool:
        """It may then be exported, called as the file is loaded, or changed as it runs."""
        parts = (part for term in self.source.terms for part in subterms(term.directive or ()))
        return any(isinstance(p, Compound | str) and indicator(p)[0] == predicate[0] for p in parts)

    def beneath(self, predicates: Iterable[Indicator]) -> list[Indicator]:
        """These predicates, and those of the theory that they may call."""
        return (
            list(self.defined)
            if self.is_called_by_background
            else self.version.callees.reachable(predicates)
        )

    def above(self, predicates: Iterable[Indicator]) -> list[Indicator]:
        return (
            list(self.defined)
            if self.is_called_by_background
            else self.version.callers.reachable(predicates)
        )

    def affected(self, predicates: Iterable[Indicator]) -> list[int]:
        """The examples that may call any of these predicates."""
        return sorted(n for top in self.above(predicates) for n in self.numbers.get(top, ()))

    def edited(self, rewritten: Iterable[tuple[Indicator, int, str]]) -> tuple[Indicator, ...]:
        """The predicates that new texts may give clauses to."""
        names = {name for _, _, text in rewritten for name in _LINE_START.findall(text)}
        own = {predicate for predicate, _, _ in rewritten}
        named = (p for name in (*names, "") for p in self.version.by_name.get(name, ()))
        return tuple(sorted({*named, *own} - {("", 0)}))

    def changes(self, rewritten: Iterable[tuple[Indicator, int, str]]) -> Changes:
        return tuple(compound("rewrite", *own, at, String(text)) for own, at, text in rewritten)

    @property
    def trial_limit(self) -> int:
        """For an example of a changed theory. It is lower, since many changes make a loop."""
        return min(INFERENCES, TRIAL_INFERENCES + 100 * self.version.most)

    def _run(self, changes: Changes, numbers: Iterable[int], limit: int) -> tuple[str, int]:
        return self.runner.statuses(changes, [number + 1 for number in numbers], limit)

    def _merged(self, numbers: Sequence[int], letters: str) -> str:
        merged = list(self.version.letters)
        for number, letter in zip(numbers, letters, strict=True):
            merged[number] = letter
        return "".join(merged)

    def _wrong(self, letters: str) -> frozenset[Example]:
        rows = zip(self.examples, letters, self.expected, strict=True)
        return frozenset(example for example, found, wanted in rows if found != wanted)

    def _wrong_after(self, changes: Changes, changed: Iterable[Indicator]) -> frozenset[Example]:
        affected = self.affected(changed)
        return self._wrong(
            self._merged(affected, self._run(changes, affected, self.trial_limit)[0])
        )

    def wrong_with(self, definitions: Definitions) -> frozenset[Example]:
        return self._wrong_after(redefining(definitions), definitions)

    def trial(self, edits: Edits) -> Trial:
        rewritten = self.source.rewritten(edits)
        wrong = self._wrong_after(self.changes(rewritten), self.edited(rewritten))
        return Trial(self.wrong - wrong, wrong - self.wrong)

    def noted(self, definitions: Definitions, examples: Sequence[Example]) -> Any:
        """For each example, the terms that its proof passes to `note`."""
        goals = tuple(example.goal for example in examples if example.goal is not None)
        goal = trials("noted", goals, self.trial_limit, FOUND)
        return self.runner.ask(redefining(definitions), goal, self.trial_limit * len(goals))

    def blame(
        self, examples: Sequence[Example], inferences: int = BLAME_INFERENCES
    ) -> Iterator[Blame]:
        # An example that loops or throws has no proof, and may have no near-proof either.
        if stuck := [example for example in examples if self._status(example) in "le"]:
            yield from self._everything_beneath(stuck[0])
        examples = [example for example in examples if self._status(example) != "l"]
        signed = tuple(("positive" if e.positive else "negative", e.goal or "") for e in examples)
        goal = compound("blame", tuple(self.defined), signed, inferences, FOUND)
        try:
            answers = self.runner.ask((), compound(":", "sortal_proofs", goal), inferences)
        except CannotRun:
            answers = [()] * len(examples)
            yield from self._everything_beneath(examples[0])
        for example, found in zip(examples, answers, strict=True):
            yield from blames(example, found, self.groups)

    def _status(self, example: Example) -> str:
        return self.version.letters[self._numbering[example]]

    @cached_property
    def contradictory(self) -> set[int]:
        """The examples that are given with both labels."""
        same = grouped((example.text, number) for number, example in enumerate(self.examples))
        return {number for numbers in same.values() if numbers[1:] for number in numbers}

    @cached_property
    def _numbering(self) -> dict[Example, int]:
        return {example: number for number, example in enumerate(self.examples)}

    def _everything_beneath(self, example: Example) -> Iterator[Blame]:
        for predicate in self.beneath([indicator(example.goal or "")]):
            for clause in self.groups.get(format_indicator(*predicate), ()):
                yield (Fault(clause, False, example),)
                yield from ((Fault(literal, True, example),) for literal in clause.children)

    def removal(self, elements: Sequence[Element]) -> Edits:
        return self.source.removal(elements)

    def renaming(self, element: Element, name: str) -> Edits:
        is_member = self.sorts is not None and element.value not in self.sorts
        return self.source.renaming(element, name, is_member)

    def respects_signatures(self, element: Element, edits: Edits) -> bool:
        """A sort above that of a variable's signature would say nothing, so it is refused too."""
        if (checker := self._checker) is None:
            return True
        old = element.clause.node.clause
        texts = (text for _, _, text in self.source.rewritten(edits))
        terms = (term for text in texts for term in read_program(text, operators=self._operators))
        return not checker.is_well_sorted(old) or all(
            checker.is_well_sorted(new) and checker.idle_tests(new) <= checker.idle_tests(old)
            for new in filter(None, (term.clause for term in terms))
        )

    @cached_property
    def _checker(self) -> "SortChecker | None":
        if self.task and self.sorts and (self.sorts.signatures or self.sorts.disjoint_groups):
            return checker_for(self.task)
        return None


def _declared(how: str, terms: Iterable[SourceTerm]) -> set[Indicator]:
    directives = (term.directive for term in terms if indicator(term.directive or "")[0] == how)
    return {
        (str(part.args[0]), part.args[1])
        for directive in directives
        for part in subterms(directive or ())
        if isinstance(part, Compound) and part.indicator == ("/", 2)
        if isinstance(part.args[1], int)
    }


def _plain_goals(goals: Iterable[Term]) -> Iterator[Term]:
    """The goals of a body, with those inside its control constructs and meta-calls."""
    for goal in goals:
        yield goal
        if isinstance(goal, Compound):
            yield from _plain_goals(goal.args[n] for n in GOALS.get(goal.indicator, ()))
