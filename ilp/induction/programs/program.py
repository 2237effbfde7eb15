"""A learned program, and the best one that the searches have found so far."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import inf
from typing import NamedTuple

from ilp.engine.subsumption import instance
from ilp.induction.description_length import LITERAL_BITS, DescriptionLength, size
from ilp.tasks.isa import isa_block
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.program import Indicator, indicator
from ilp.tasks.task import Task
from prolog.support.files import FilePath, read_text
from prolog.support.output_guard import unsealed
from prolog.terms import (
    ANONYMOUS,
    LIST_CELL,
    Clause,
    Compound,
    Term,
    compound,
    format_clause,
    format_indicator,
    subterms,
)

INFERENCES = 200_000  # For an example. A recursive program that needs more is tabled.
MOST_INFERENCES = 2_000_000
MOST_DEPTH = 60  # A recursion over facts that goes deeper is taken to have met a cycle.
FIRST_EXAMPLES = 4  # Of each label, on which a program is run before the others.
EXTRA_ANSWERS = 4  # The most that are counted for one positive, beyond its first.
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
    def cost(self) -> float:
        """Its literals as description length counts them, with a cost for each constant."""
        return size(goal for clause in self.clauses for goal in (clause.head, *clause.body))

    @property
    def is_exact(self) -> bool:
        return self.missed + self.wrong == 0

    @property
    def predicates(self) -> list[Indicator]:
        return list(dict.fromkeys(indicator(clause.head) for clause in self.clauses))

    @property
    def recursive_predicates(self) -> list[Indicator]:
        """Those that can call themselves, directly or not.

        `CallGraph` would import networkx, which takes longer than learning a small task.
        """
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
        text = task.background.plain(unsealed(read_text(file)), str(file)) if file else ""
        targets = "|".join(re.escape(format_indicator(*target)) for target in task.targets)
        written = (
            rf"^(% A theory of .*\n% Proves .*|:- (dynamic|discontiguous|multifile) ({targets})\.)$"
        )
        text = re.sub(written, lambda found: "\n" * found[0].count("\n"), text, flags=re.MULTILINE)
        return cls(text if text.strip() else "", file)


def given_targets(task: Task) -> list[Indicator]:
    """The targets for which the background has clauses."""
    clauses = task.background.own_predicates()
    return [target for target in task.targets if clauses.get(target)]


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
    if task.hierarchy is not None and (
        tests_sorts or "isa(" in start.text or task.background.tests_sorts
    ):
        lines.append("\n" + isa_block(task.hierarchy).rstrip("\n"))
    return "\n".join(lines) + "\n"


@dataclass
class BestProgram:
    """The one judge of programs, whichever search they come from.

    Of two exact programs the smaller wins. Otherwise `DescriptionLength.rank` decides.
    """

    task: Task
    start: StartingTheory
    deadline: float
    improved: Improved | None = None
    # A task without negatives is given random instances of its targets in their place.
    negatives: tuple[Compound, ...] = field(init=False)
    program: Program = field(init=False)
    # A positive and a negative such that any program that proves the first proves the second.
    inseparable: tuple[Compound, Compound] | None = field(init=False, default=None)
    rank: tuple[float, ...] = field(init=False, default=(inf,))
    fewest_literals: float = field(init=False, default=inf)  # In any exact program so far.

    def __post_init__(self) -> None:
        self.negatives = self.task.negatives
        self.program = Program((), len(self.task.positives), 0)
        positives = {example.args: example for example in self.task.positives}
        both = (each for each in self.negatives if positives.get(each.args) == each)
        self.inseparable = next(((each, each) for each in both), None)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def mdl(self) -> DescriptionLength:
        return DescriptionLength.of(self.task, len(self.negatives))

    @property
    def is_poor(self) -> bool:
        """True if it makes over half the errors of always giving the majority label."""
        mdl, program = self.mdl, self.program
        constant = min(mdl.positives, mdl.negatives * mdl.negative_cost)
        return 2 * (program.missed + program.wrong * mdl.negative_cost) > constant

    @property
    def may_fit_by_chance(self) -> bool:
        """True if the program is exact, but has no fewer literals than there are positives.

        Others of its size may then fit by chance too. If the target has outputs, the one that gives
        the fewest answers is the most likely to have produced the examples.
        """
        has_outputs = any(head.outputs for head in self.task.heads)
        is_long = self.program.literals >= len(self.task.positives)
        return self.program.is_exact and is_long and has_outputs

    @property
    def exact_bound(self) -> float:
        """An exact program wins only if it has fewer literals than this."""
        if self.program.is_exact:
            return self.program.size + self.may_fit_by_chance
        if self.mdl.noiseless:
            return inf
        return max(len(self.task.positives), self.rank[-1] / LITERAL_BITS)

    def could_take(self, literals: int, missed: int, wrong: int) -> bool:
        """False if `offer` would refuse every program of this size with these errors."""
        if self.program.is_exact and not missed + wrong:
            return literals < self.exact_bound
        return self.mdl.rank(literals, missed, wrong) < self.rank

    def offer(self, program: Program, wins_ties: bool = False) -> bool:
        """Keep the program if it is better. Its errors must have been counted by running it."""
        if len(program.clauses) > (self.task.bias.max_clauses or inf):
            return False
        rank = self.mdl.rank(program.cost, program.missed, program.wrong)
        new: tuple[int, tuple[float, ...]] = 0, rank
        old = 0, self.rank
        if program.is_exact:
            self.fewest_literals = min(self.fewest_literals, program.literals)
        if program.is_exact and self.program.is_exact:
            new, old = (program.size, rank), (self.program.size, self.rank)
        if self.may_fit_by_chance and program.is_exact and new[0] == old[0]:
            new, old = (self._answers(program), rank), (self._answers(self.program), self.rank)
        if new > old or (new == old and not wins_ties):
            return False
        self.program, self.rank = program, rank
        if self.improved is not None and program.clauses:
            self.improved(program.clauses, program.missed, program.wrong)
        return True

    def _answers(self, program: Program) -> int:
        """The answers beyond the first for the inputs of the positives, up to a few for each."""
        goals = []
        for head, example in product(self.task.heads, self.task.positives):
            if head.outputs and (values := instance(head.goal, example, {})):
                outputs = tuple(each.variable for each in head.outputs)
                call = head.literal({var: v for var, v in values.items() if var not in outputs})
                answers: Term = compound(LIST_CELL, ANONYMOUS, ANONYMOUS)
                for _ in range(EXTRA_ANSWERS):
                    answers = compound(LIST_CELL, ANONYMOUS, answers)
                    goals.append(compound("setof", outputs, call, answers))
        return len(goals) - self._run(program, INFERENCES // 10, [], goals).true_negatives

    def tested(self, clauses: Sequence[Clause], may_table: bool = True) -> Program | None:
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
        if counted or not may_table:
            return counted
        return self._counted(replace(program, tabled=recursive), MOST_INFERENCES)

    def _counted(self, program: Program, inferences: int) -> Program | None:
        """A few examples go first, since a program that loops spends the whole limit on each."""
        positives, negatives = self.task.positives, self.negatives
        first = positives[:FIRST_EXAMPLES], negatives[:FIRST_EXAMPLES]
        if self._run(program, inferences, *first).limits:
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
        return self._run(program, INFERENCES // 10, [], goals).true_negatives < len(goals)

    def _run(
        self,
        program: Program,
        inferences: int,
        positives: Sequence[Compound],
        negatives: Sequence[Compound],
    ) -> Verdict:
        text, seconds = theory_text(self.task, self.start, program), max(0.2, self.seconds_left / 4)
        return judge(self.task, text, positives, negatives, inferences=inferences, seconds=seconds)
