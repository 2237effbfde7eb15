"""A learned program, and the best one that the searches have found so far."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from ilp.induction.description_length import LITERAL_BITS, DescriptionLength, size
from ilp.tasks.isa import isa_block
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.program import Indicator, indicator
from ilp.tasks.task import Task
from prolog.support.files import FilePath, read_text
from prolog.support.output_guard import unsealed
from prolog.terms import Clause, Compound, compound, format_clause, format_indicator, subterms

INFERENCES = 200_000  # For an example. A recursive program that needs more is tabled.
MOST_INFERENCES = 2_000_000
MOST_DEPTH = 200  # A recursion over facts that goes deeper is taken to have met a cycle.
FEW = 4
CONTINUATION = 2  # Literals. See `Program.size`.

Improved = Callable[[Sequence[Clause], int, int], None]


class Candidate(NamedTuple):
    """A clause that the search scored, with the weights of the examples that it covers."""

    search: int
    clause: Clause
    positives: float
    negatives: float
    gain: float


@dataclass(frozen=True)
class Program:
    """Clauses for any number of predicates, and the errors that they make on the examples."""

    clauses: tuple[Clause, ...]
    missed: int  # Positives that it does not prove.
    wrong: int  # Negatives that it proves.
    tabled: tuple[Indicator, ...] = ()
    invented: tuple[Indicator, ...] = ()

    @property
    def literals(self) -> int:
        return sum(1 + len(clause.body) for clause in self.clauses)

    @property
    def size(self) -> int:
        """Its literals, and more for each predicate that only continues one clause of another.

        Such a predicate has one clause and one call, and serves only to get round a limit on the
        length of clauses. It could otherwise fit small data with bodies of any length.
        """
        heads = Counter(indicator(clause.head) for clause in self.clauses)
        calls = Counter(indicator(goal) for clause in self.clauses for goal in clause.body)
        once = (each for each in self.invented if heads[each] == calls[each] == 1)
        return self.literals + CONTINUATION * sum(1 for _ in once)

    @property
    def is_exact(self) -> bool:
        return self.missed + self.wrong == 0

    @property
    def predicates(self) -> list[Indicator]:
        return list(dict.fromkeys(indicator(clause.head) for clause in self.clauses))

    @property
    def recursive_predicates(self) -> list[Indicator]:
        """Those that can call themselves, directly or not."""
        reached: dict[Indicator, set[Indicator]] = {each: set() for each in self.predicates}
        for clause in self.clauses:
            reached[indicator(clause.head)].update(map(indicator, clause.body))
        for through in reached:
            for callees in reached.values():
                if through in callees:
                    callees |= reached[through]
        return [each for each, callees in reached.items() if each in callees]


@dataclass(frozen=True)
class StartingTheory:
    """Clauses that every program has, as the user wrote them."""

    text: str = ""
    file: FilePath | None = None

    @classmethod
    def read(cls, task: Task, file: FilePath | None) -> "StartingTheory":
        """The file's text, without the header and the directives that `theory_text` adds."""
        text = unsealed(read_text(file)) if file else ""
        if task.hierarchy is not None:
            text = text.replace(isa_block(task.hierarchy), "")
        targets = "|".join(re.escape(format_indicator(*target)) for target in task.targets)
        written = rf"^(% A theory of .*\n% Proves .*|:- (dynamic|discontiguous) ({targets})\.)$"
        text = re.sub(written, lambda found: "\n" * found[0].count("\n"), text, flags=re.MULTILINE)
        return cls(text if text.strip() else "", file)


def theory_text(task: Task, start: StartingTheory, program: Program) -> str:
    """Text that plain `swipl` runs beside the background knowledge."""
    lines = [f":- table {format_indicator(*predicate)}." for predicate in program.tabled]
    lines = [line for line in lines if line not in start.text]
    for target in task.targets:
        if start.text and (target in program.predicates or len(task.targets) == 1):
            lines.append(f":- discontiguous {format_indicator(*target)}.")
        elif target not in program.predicates:
            lines.append(f":- dynamic {format_indicator(*target)}.")
    if start.text:
        lines.append(f"\n{start.text.strip()}\n")
    lines += map(format_clause, program.clauses)
    goals = (part for clause in program.clauses for part in subterms(clause.body))
    tests_sorts = any(isinstance(g, Compound) and g.indicator == ("isa", 2) for g in goals)
    if task.hierarchy is not None and (tests_sorts or "isa(" in start.text):
        lines.append("\n" + isa_block(task.hierarchy).rstrip("\n"))
    return "\n".join(lines) + "\n"


@dataclass
class BestProgram:
    """The one judge of programs, whichever search they come from.

    An exact program wins if it has fewer literals than there are positives, or if the task allows
    no noise. Otherwise description length decides. Of two exact programs the smaller wins.
    """

    task: Task
    start: StartingTheory
    deadline: float
    improved: Improved | None = None
    # A task without negatives is given random instances of its targets in their place.
    negatives: tuple[Compound, ...] = field(init=False)
    program: Program = field(init=False)
    bits: float = field(init=False, default=inf)
    fewest_literals: float = field(init=False, default=inf)  # In any exact program so far.

    def __post_init__(self) -> None:
        self.negatives = self.task.negatives
        self.program = Program((), len(self.task.positives), 0)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def mdl(self) -> DescriptionLength:
        task = self.task
        unlabelled = bool(self.negatives) and not task.negatives
        noisy = bool(task.bias.noise)
        return DescriptionLength(len(task.positives), len(self.negatives), unlabelled, noisy)

    @property
    def is_poor(self) -> bool:
        """True if it makes over half the errors of always giving the majority label."""
        mdl, program = self.mdl, self.program
        constant = min(mdl.positives, mdl.negatives * mdl.negative_cost)
        return 2 * (program.missed + program.wrong * mdl.negative_cost) > constant

    @property
    def exact_bound(self) -> float:
        """An exact program wins only if it has fewer literals than this."""
        if self.program.is_exact:
            return self.program.size
        if self._wants_exact:
            return inf
        return max(len(self.task.positives), self.bits / LITERAL_BITS)

    @property
    def _wants_exact(self) -> bool:
        bias = self.task.bias
        return bool(bias.metarules) or (bias.noise == 0 and not self.mdl.unlabelled)

    def could_take(self, literals: int, missed: int, wrong: int) -> bool:
        """False if `offer` would refuse every program of this size with these errors."""
        return self._wins(literals, literals, missed, wrong)

    def offer(self, program: Program) -> bool:
        """Keep the program if it is better. Its errors must have been counted by running it."""
        cost = size(goal for clause in program.clauses for goal in (clause.head, *clause.body))
        few_enough = len(program.clauses) <= (self.task.bias.max_clauses or inf)
        if program.is_exact and few_enough:
            self.fewest_literals = min(self.fewest_literals, program.literals)
        if not (few_enough and self._wins(program.size, cost, program.missed, program.wrong)):
            return False
        self.program, self.bits = program, self.mdl.bits(cost, program.missed, program.wrong)
        if self.improved is not None and program.clauses:
            self.improved(program.clauses, program.missed, program.wrong)
        return True

    def _wins(self, literals: int, cost: float, missed: int, wrong: int) -> bool:
        best, bits = self.program, self.mdl.bits(cost, missed, wrong)
        is_exact = missed + wrong == 0
        if is_exact and best.is_exact:
            return (literals, bits) < (best.size, self.bits)
        if is_exact or best.is_exact:
            exact_size = literals if is_exact else best.literals
            short = exact_size < len(self.task.positives) and not self.mdl.unlabelled
            if short or self._wants_exact:
                return is_exact
        if self._wants_exact and (wrong, missed) != (best.wrong, best.missed):
            return (wrong, missed) < (best.wrong, best.missed)
        return bits < self.bits

    def tested(self, clauses: Sequence[Clause]) -> Program | None:
        """The program with its errors in Prolog, or None if it does not finish on every example.

        Its recursive predicates are tabled if plain resolution does not finish. Over facts alone
        that must hold of every call, since a test example may reach a cycle that no other does.
        """
        program = Program(tuple(clauses), 0, 0)
        if not self.task.bias.metarules:  # They set the length of every clause.
            invented = (each for each in program.predicates if each not in self.task.targets)
            program = replace(program, invented=tuple(invented))
        recursive = tuple(program.recursive_predicates)
        loops = bool(recursive) and self._loops_on_facts(program)
        counted = None if loops else self._counted(program, INFERENCES)
        return counted or self._counted(replace(program, tabled=recursive), MOST_INFERENCES)

    def _counted(self, program: Program, inferences: int) -> Program | None:
        """A few examples go first, since a program that loops spends the whole limit on each."""
        positives, negatives = self.task.positives, self.negatives
        if self._run(program, inferences, positives[:FEW], negatives[:FEW]).limits:
            return None
        if (verdict := self._run(program, inferences, positives, negatives)).limits:
            return None
        missed = len(verdict.positives) - verdict.true_positives
        wrong = len(verdict.negatives) - verdict.true_negatives
        return replace(program, missed=missed, wrong=wrong)

    def _loops_on_facts(self, program: Program) -> bool:
        called = {indicator(goal) for clause in program.clauses for goal in clause.body}
        kinds = self.task.background.predicate_kinds(sorted(called - set(program.predicates)))
        if set(kinds.values()) != {"facts"}:
            return False
        every_answer = (compound(",", clause.head, "fail") for clause in program.clauses)
        too_deep = MOST_DEPTH, "depth_limit_exceeded"
        goals = [compound("call_with_depth_limit", goal, *too_deep) for goal in every_answer]
        return self._run(program, INFERENCES, [], goals).true_negatives < len(goals)

    def _run(
        self,
        program: Program,
        inferences: int,
        positives: Sequence[Compound],
        negatives: Sequence[Compound],
    ) -> Verdict:
        text, seconds = theory_text(self.task, self.start, program), max(0.2, self.seconds_left / 4)
        return judge(self.task, text, positives, negatives, inferences=inferences, seconds=seconds)
