"""A Prolog theory, with the background knowledge and examples of the task that it is revised on."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import Any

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
from ilp.tasks.isa import isa_block
from ilp.tasks.program import PrologProgram, indicator
from ilp.tasks.task import Task
from prolog.errors import SortalError, warn
from prolog.reading import SourceTerm
from prolog.swi.session import PrologError
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    Term,
    Var,
    compound,
    format_indicator,
    format_term,
    subterms,
)

INFERENCES = 1_000_000  # For one example. One that needs more is wrong, whatever its sign.
LARGE = 50_000  # Clauses times examples. Above it, a trial runs only the affected examples.
MOST_JOINT = 30  # Combinations of faults that block all the proofs of one example.
Definitions = Mapping[tuple[str, int], Sequence[Clause]]
_GIVEN, _FOUND = Var("#given"), Var("#found")
_IGNORED = ("dynamic", "discontiguous", "style_check", "encoding", "module", "initialization")


def _defines(term: SourceTerm, predicates: Collection[tuple[str, int]]) -> bool:
    return term.clause is not None and indicator(term.clause.head) in predicates


class TheoryRules(Rules):
    negative_cost = 1.0

    def __init__(self, text: str, file: str, task: Task | None) -> None:
        """Without a task there are no examples, and the elements can only be looked at."""
        self.file, self.sorts = file, task.hierarchy if task else None
        self.program = copy(task.background) if task else PrologProgram()
        self.task = task and replace(task, background=self.program)
        self.program.support(Path(__file__).with_name("proofs.pl"))
        self.prolog = self.program.using("judging")
        self._background = {p for p, count in self.program.own_predicates().items() if count}
        self.defined: dict[tuple[str, int], list[Clause]] = {}
        self._kinds: dict[tuple[str, int], str] = {}
        signed = ((True, task.positives), (False, task.negatives)) if task else ()
        self.examples = [
            Example(sign, format_term(goal), goal=goal)
            for sign, goals in signed
            for goal in dict.fromkeys(goals)
        ]
        self._block = isa_block(self.sorts) if self.sorts else ""
        self._had_block = bool(self._block) and self._block in text
        try:
            self._start(text.replace("\n" + self._block, "") if self._had_block else text)
        except BaseException:
            self.close()
            raise

    def _start(self, text: str) -> None:
        source = PrologText(text, self.file)
        for term in source.terms:
            if term.clause and (own := indicator(term.clause.head)) in self._background:
                cause = f"{format_indicator(*own)} is background knowledge, which is never revised"
                raise SortalError(cause, self.file, term.line, "Define it in only one of the two.")
            if term.clause and not self.prolog.can_define(*indicator(term.clause.head)):
                cause = f"{name_of(term.clause.head)} is built into Prolog"
                raise SortalError(cause, self.file, term.line, "Give it another name.")
            if term.directive is not None and indicator(term.directive)[0] not in _IGNORED:
                if indicator(term.directive)[0] == "table":
                    for part in subterms(term.directive):
                        if isinstance(part, Compound) and part.indicator == ("/", 2):
                            self.prolog.declare(str(part.args[0]), int(str(part.args[1])))
                self.prolog.load_text(
                    "\n" * (term.line - 1) + text[term.start : term.end], self.file
                )
        heads = {indicator(term.clause.head) for term in source.terms if term.clause}
        if ("isa", 2) in heads | self._background:
            self._block = ""
        if self._block:
            self.prolog.load_text(self._block)
            self._background.add(("isa", 2))
        self.load(text)
        for clause in self.clauses if any(clause.number for clause in self.clauses) else ():
            if clause.number == 0:
                warn(f"no clause defines {clause.predicate}, which the examples are of", self.file)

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
        right = sum(each.positive and each not in self.wrong for each in self.examples)
        return f1(right, len(self.wrong))

    def load(self, text: str) -> None:
        source = PrologText(text, self.file)
        defined: dict[tuple[str, int], list[Clause]] = {p: [] for p in self.defined}
        for clause in (term.clause for term in source.terms if term.clause):
            defined.setdefault(indicator(clause.head), []).append(clause)
        targets = self.task.targets if self.task else ()
        for target in targets:
            defined.setdefault(target, [])
        before, self.defined, self.source, self.text = self.defined, defined, source, text
        self.clauses = source.elements(lambda _: True, self._kind)
        changed = [p for p, clauses in defined.items() if before.get(p) != clauses]
        for name, arity in changed:
            if before.get((name, arity)):
                self.prolog.retract(Compound(name, (ANONYMOUS,) * arity) if arity else name)
            else:
                self.prolog.declare(name, arity)
        self._add([term for term in source.terms if _defines(term, changed)])
        self.tops = self._tops()
        self.clauses += [stub(format_indicator(*t), text) for t in targets if not defined[t]]
        self.groups = by_predicate(self.clauses)
        self._reaching: dict[tuple[str, int], set[Example]] = {}
        self.wrong = self._wrong({}, self.examples)

    def _add(self, terms: Sequence[SourceTerm]) -> None:
        try:
            self.prolog.add(*(term.clause for term in terms if term.clause))
        except PrologError as error:
            if len(terms) == 1:
                raise PrologError(error.cause, self.file, terms[0].line, error.remedy) from None
            self._add(terms[: len(terms) // 2])  # The halves find the clause at fault.
            self._add(terms[len(terms) // 2 :])

    def _kind(self, goal: Term) -> str | None:
        """A predicate that nothing defines is a stub, which may be given clauses."""
        predicate = indicator(goal)
        if isinstance(goal, Var) or predicate == ("!", 0):
            return None
        if predicate in self.defined:
            return "intermediate"
        if predicate not in self._kinds:
            built_in = predicate not in self._background and self.prolog.defines(*predicate)
            self._kinds[predicate] = "constraint" if built_in else "leaf"
            if self.task and not built_in and predicate not in self._background:
                self.defined[predicate] = []
                return "intermediate"
        return self._kinds[predicate]

    def finished(self) -> str:
        goals = (p for cs in self.defined.values() for c in cs for p in subterms(c.body))
        tests = self._had_block or any(indicator(goal) == ("isa", 2) for goal in goals)
        return f"{self.text}\n{self._block}" if self._block and tests else self.text

    def close(self) -> None:
        self.program.close()

    def ask(self, definitions: Definitions, goal: Term, given: Term) -> Any:
        """The value of `_FOUND` in a goal about `_GIVEN`, while some predicates are redefined."""
        others = tuple((*p, tuple(c.term for c in clauses)) for p, clauses in definitions.items())
        call = compound(":", "sortal_revising", compound("instead", others, goal))
        (outcome,) = self.prolog.solve_each(
            call, [_GIVEN], [(given,)], [_FOUND], 1, inferences=math.inf, seconds=600
        )
        if not outcome.answers:
            raise SortalError(f"the theory cannot be run: {outcome.message}", self.file)
        return outcome.answers[0][0]

    def noted(self, definitions: Definitions, examples: Sequence[Example]) -> Any:
        """For each example, the terms that its proof passes to `note`."""
        goal = compound("noted", _GIVEN, INFERENCES, _FOUND)
        return self.ask(definitions, goal, _goals(examples))

    def _wrong(self, definitions: Definitions, examples: Sequence[Example]) -> frozenset[Example]:
        judge = compound("judge", (), INFERENCES, 60, _GIVEN, _FOUND, ANONYMOUS)
        goal = compound(":", "sortal_judging", judge)
        letters = self.ask(definitions, goal, _goals(examples)) if examples else ""
        pairs = zip(examples, letters.ljust(len(examples)), strict=True)
        return frozenset(each for each, letter in pairs if letter != "fp"[each.positive])

    def wrong_with(self, definitions: Definitions) -> frozenset[Example]:
        """Only the examples whose proofs call a redefined predicate are run again."""
        if len(self.clauses) * len(self.examples) < LARGE:
            return self._wrong(definitions, self.examples)
        for name, arity in (p for p in definitions if p not in self._reaching):
            head = Compound(name, (ANONYMOUS,) * arity) if arity else name
            spy = Clause(head, (note(1), "fail"))
            notes = self.noted(
                {(name, arity): [spy, *self.defined.get((name, arity), ())]}, self.examples
            )
            self._reaching[name, arity] = {
                e for e, n in zip(self.examples, notes, strict=True) if n
            }
        reached = set().union(*(self._reaching[predicate] for predicate in definitions))
        again = [example for example in self.examples if example in reached]
        return (self.wrong - reached) | self._wrong(definitions, again)

    def trial(self, edits: Edits) -> Trial:
        predicates, clauses = self.source.edited(edits)
        wrong = self.wrong_with(
            {own: [c for c in clauses if indicator(c.head) == own] for own in predicates}
        )
        return Trial(self.wrong - wrong, wrong - self.wrong)

    def blame(self, examples: Sequence[Example]) -> Iterator[Blame]:
        signed = tuple(("positive" if e.positive else "negative", *_goals([e])) for e in examples)
        goal = compound("blame", tuple(self.defined), _GIVEN, INFERENCES, _FOUND)
        for example, found in zip(examples, self.ask({}, goal, signed), strict=True):
            proofs = [faults for rows in found if (faults := self._faults(example, rows))]
            met = {n for proof in proofs for fault in proof for n in self._bound(fault)}
            proofs = [[self._with_numbers(fault, met) for fault in proof] for proof in proofs]
            if example.positive:
                tops = self.groups[name_of(*_goals([example]))]
                yield from ((Fault(top, True, example),) for top in tops)
                yield from map(tuple, proofs)
            else:
                yield from _blocking(proofs)

    def _faults(self, example: Example, rows: Any) -> list[Fault]:
        faults: dict[tuple[Element, bool], Fault] = {}
        for name, arity, clause, literal, direction, numbers in rows:
            whole = self.groups[format_indicator(name, arity)][clause - 1]
            for element in (
                [c for c in whole.children if c.number == literal] if literal else [whole]
            ):
                fault = Fault(element, direction == "more", example, numbers)
                faults.setdefault(fault[:2], fault)
        return list(faults.values())

    def _bound(self, fault: Fault) -> Iterator[float]:
        """The numbers that a literal was called with, apart from those written in it."""
        written = {argument.value for argument in fault.element.children}
        return (number for number in fault.numbers if number not in written)

    def _with_numbers(self, fault: Fault, met: set[float]) -> Fault:
        """A number that is passed to a predicate of the theory is compared further down."""
        numbers = met if fault.element.kind == "intermediate" else set(self._bound(fault))
        return fault._replace(numbers=tuple(sorted(numbers)))

    def removal(self, elements: Sequence[Element]) -> Edits:
        return self.source.removal(elements)

    def renaming(self, element: Element, name: str) -> Edits:
        is_member = self.sorts is not None and element.value not in self.sorts
        return self.source.renaming(element, name, is_member)


def note(term: Term) -> Term:
    """A goal that records a term, for `TheoryRules.noted` to give back."""
    return compound(":", "sortal_revising", compound("note", term))


def _goals(examples: Iterable[Example]) -> tuple[Term, ...]:
    return tuple(example.goal for example in examples if example.goal is not None)


def _blocking(proofs: Sequence[Sequence[Fault]]) -> Iterator[Blame]:
    """Each element of any proof and, if there are several, one unshared element from each."""
    yield from ((fault,) for proof in proofs for fault in proof)
    distinct = list({frozenset(f[:2] for f in proof): proof for proof in proofs}.items())
    if 1 < len(distinct) <= 3:
        shared = frozenset.intersection(*(key for key, _ in distinct))
        own = ([fault for fault in proof if fault[:2] not in shared] for _, proof in distinct)
        yield from (b for b in islice(product(*own), MOST_JOINT) if len(set(b)) == len(b))
