"""The programs within a task's bias, as `nodes.pl` makes and runs them."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import count, islice, product
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from ilp.induction.disjointness import Disjointness
from ilp.induction.limits import body_modes, sort_modes
from ilp.induction.naming import named_by_type
from ilp.induction.programs.program import BestProgram
from ilp.tasks.modes import Mode
from ilp.tasks.program import Indicator, indicator
from ilp.tasks.task import Task
from prolog.terms import Clause, Compound, Term, Var, compound, format_indicator, subterms

CALL_INFERENCES = 100_000  # For trying a partial clause on its witnesses.
EXAMPLE_INFERENCES = 30_000  # For running a program on an example, and as much for each 30 levels.
LEAST_DEPTH = 12  # Of nested learned calls. An example's size and its numbers add to it.
MOST_NUMBER = 200  # The most that a number adds.
TERM_CELLS = 500  # In a tabled goal. The size of the largest example adds to it.
LEVEL_CELLS, FACT_CELLS = 30, 12  # What an example may add to the tables, for each level and fact.
# Prolog is stopped this many seconds after the deadline, or when a call of the background seems to
# hang: after some seconds, and more for the work that was asked for at the slowest inference rate.
GRACE, LEAST_SECONDS, SLOWEST = 0.3, 2.0, 50_000
MOST_CONSTANTS = 60  # For a mode that cannot enumerate its own.


class Node(NamedTuple):
    """A program that has been made. Examples are numbered from the smallest, positives first."""

    number: int
    size: int  # Its literals, heads included.
    clauses: int
    room: int  # The most literals that one of its clauses can gain.
    invented: int
    undefined: int  # Invented predicates without a clause.
    tabled: bool
    proved: int  # A bit for each example.
    unknown: int  # The examples on which it was not tried or does not finish.
    is_stuck: bool  # Whether there is one on which it does not finish.


class Request(NamedTuple):
    """The arguments of `request/7` in nodes.pl."""

    node: int
    operator: Term
    breadth: str
    inferences: int
    tag: Term
    bound: float
    misses: int


class Refinements(NamedTuple):
    nodes: list[Node]
    inferences: int
    ending: str  # "finished", "unfinished", or "postponed" if unlikely literals were left out.
    is_last: bool  # Whether more literals would give nothing more.


class PrologStopped(Exception):
    """The background knowledge overran the deadline or ended Prolog, and the nodes are lost."""


class ProgramSpace:
    """Its clauses do not use the predicates in `avoided`, and define none in `closed`."""

    def __init__(
        self,
        best: BestProgram,
        avoided: Collection[Indicator] = (),
        closed: Collection[Indicator] = (),
    ) -> None:
        self._closed = closed
        modes = (each for each in best.task.modes if each.goal.indicator not in avoided)
        self.task = task = replace(best.task, modes=tuple(modes))
        self.best, self.max_body = best, _max_body(task)
        self.positives = sorted(task.positives, key=_size)
        self.examples = [*self.positives, *sorted(best.negatives, key=_size)]
        self.background = task.background
        if best.start.text:
            self.background = copy(task.background)
            self.background.add(best.start.text, str(best.start.file or "the theory"))
        for target in task.targets:
            self.background.declare(*target)
        self.background.support(Path(__file__).with_name("nodes.pl"))
        # Why some program within the limits may never be made, if there is a reason.
        self.omission = omission(task)
        if avoided:
            names = ", ".join(format_indicator(*each) for each in sorted(avoided))
            self.note_omission(f"it went on without {names}")
        self._modes = _background_modes(task)
        self._kinds = self.background.predicate_kinds([m.goal.indicator for m in self._modes])
        self.is_finite = set(self._kinds.values()) == {"facts"}
        for declared in self._modes:
            predicate = declared.goal.indicator
            gives_all = self._kinds[predicate] == "facts" or predicate in (("=", 2), ("isa", 2))
            if declared.constants and not gives_all:
                self.note_omission(f"it tries only the constants that a call of {declared} gives")
        own = self.background.own_predicates()
        facts = sum(own.get(each, 0) for each in {each.goal.indicator for each in task.modes})
        examples = tuple(_example_term(example, facts) for example in self.examples)
        split = len(self.positives)
        language = tuple(self._declarations())
        self.root = _node(self._ask("begin", language, examples[:split], examples[split:]))
        if self.root.unknown:
            self.note_omission("the given clauses do not finish on every example")

    def note_omission(self, reason: str) -> None:
        self.omission = self.omission or reason

    def close(self) -> None:
        if self.background is not self.task.background:
            self.background.close()

    @property
    def is_lost(self) -> bool:
        """True if Prolog has been restarted, as it is after a call that overran a deadline."""
        return not self.background.prolog.holds("sortal_nodes:stored(0, _, _)")

    def refine(self, requests: Sequence[Request], inferences: int) -> list[Refinements]:
        """The results of the first request, and of those started within `inferences`."""
        terms = tuple(Compound("request", request) for request in requests)
        seconds = min(max(0.0, self.best.seconds_left), 1e9)
        most = inferences + max(request.inferences for request in requests)
        patience = LEAST_SECONDS + most / SLOWEST
        results = self._ask("refine", terms, inferences, seconds, seconds=patience)
        if (reason := results[-1][-1]) != "none":
            self.note_omission(reason)
        return [
            Refinements(list(map(_node, reports)), spent, ending, is_last == "true")
            for reports, spent, ending, is_last, _ in results
        ]

    def clauses(self, node: Node) -> list[Clause]:
        """In the order in which they were run, with those of one predicate together."""
        clauses = [
            named_by_type(Clause(head, goals), dict(reversed(types)))
            for head, goals, types in reversed(self._ask("program_clauses", node.number))
        ]
        heads = (indicator(clause.head) for clause in clauses)
        learned = list(dict.fromkeys([*self.task.targets, *heads]))

        def place(clause: Clause) -> tuple[int, bool]:
            calls = any(indicator(goal) in learned for goal in clause.body)
            return learned.index(indicator(clause.head)), calls

        return sorted(clauses, key=place)

    def _ask(self, name: str, *arguments: Term, seconds: float = inf) -> Any:
        result = Var("#result")
        goal = compound(":", "sortal_nodes", compound(name, *arguments, result))
        seconds = min(seconds, max(0.0, self.best.seconds_left) + GRACE)
        (outcome,) = self.background.prolog.solve_each(
            goal, [], [()], [result], 1, seconds=seconds, inferences=inf
        )
        if not outcome.answers:
            raise PrologStopped(outcome.message or "it was restarted")
        return outcome.answers[0][0]

    def _declarations(self) -> Iterator[Term]:
        """The facts that language.pl expects."""
        task, bias = self.task, self.task.bias
        types, modes, finite = _types(task), self._modes, self.is_finite
        calls = [each for each in body_modes(task) if each.goal.indicator in task.targets]
        calls = [each for each in calls if not each.negated]
        for number, declared in enumerate(modes):
            literal = compound("\\+", declared.goal) if declared.negated else declared.goal
            constants = self._constants(declared, self._kinds[declared.goal.indicator])
            yield compound("background", number, literal, constants, _arguments(declared))
        if task.hierarchy is not None:
            yield from Disjointness(task).declarations(modes)
        yield from (compound("target", each.goal, _arguments(each)) for each in calls)
        heads = [*task.heads, *_with_an_output(task)]
        heads = [each for each in heads if each.goal.indicator not in self._closed]
        yield from (compound("head_mode", each.goal, _arguments(each)) for each in heads)
        yield self._probes()
        yield from bias.metarules
        pairs = product(types, repeat=2) if task.hierarchy is not None else ()
        yield from (compound("overlap", *pair) for pair in pairs if task.comparable(*pair))
        inputs = {a.type for each in (*modes, *calls) for a in each.inputs}
        variable_types = [
            kind
            for kind in types
            if any(a.type == kind for m in (*task.heads, *modes) for a in (*m.inputs, *m.outputs))
        ]
        settings: dict[str, Sequence[Term | None]] = {
            "target": [_open_goal(*target) for target in task.targets],
            "head": _class_heads(task),
            "max_body": [self.max_body],
            "max_variables": [bias.max_variables],
            "max_clauses": [bias.max_clauses],
            "variables_of_type": [compound("-", *pair) for pair in bias.variables_of_type.items()],
            "arity": [max(len(each.arguments) for each in (*task.heads, *modes))],
            "input_type": [k for k in types if any(task.comparable(k, t) for t in inputs)],
            "term_cells": [
                TERM_CELLS + 4 * max(sum(1 for _ in subterms(e)) for e in self.examples)
            ],
            "inferences": [CALL_INFERENCES],
            "recursive": ["true"] * task.may_recur,
            "finite": ["true"] * finite,
            "undirected": ["true"] * (finite and not any(each.inputs for each in modes)),
            "computes": ["true"] * (not finite or any(each.outputs for each in task.heads)),
            "separable": ["true"] * is_separable(task),
            "invented_prefix": [self.invented_prefix] if bias.invent else [],
            "place": [compound("-", mark, kind) for mark in "+-" for kind in variable_types],
        }
        for name, values in settings.items():
            yield from (compound("setting", name, value) for value in values if value is not None)

    def _probes(self) -> Term:
        """Examples of each target and label from across the sizes, and values of their types."""
        split = len(self.positives)
        goals: list[Compound] = []
        values: dict[str, list[Term]] = {}
        for head in self.task.heads:
            for side, most in (self.examples[:split], 4), (self.examples[split:], 2):
                own = [example for example in side if example.indicator == head.goal.indicator]
                goals += reversed(_spread(own, most))
                for example, (argument, place) in product(_spread(own, 8), head.places.items()):
                    values.setdefault(argument.type, []).append(example.args[place])
        samples = (compound("-", kind, compound("values", *each)) for kind, each in values.items())
        return compound("probes", tuple(dict.fromkeys(goals)), tuple(samples))

    def _constants(self, declared: Mode, kind: str) -> Term:
        """Where a mode's constants come from: its facts, its answers, or else the examples."""
        if declared.tests_sort and declared.negated and self.task.hierarchy is not None:
            return compound("refuting", declared.goal)
        if not _needs_values(declared):
            return "facts" if kind == "facts" else "answers"
        parts = (part for example in self.examples for part in subterms(example.args))
        atomic = (part for part in parts if isinstance(part, str | int | float))
        numbers_only = declared.is_threshold
        values = dict.fromkeys(v for v in atomic if not (numbers_only and isinstance(v, str)))
        rows = product(values, repeat=len(declared.constants))
        return compound("values", tuple(islice(rows, MOST_CONSTANTS)))

    @cached_property
    def invented_prefix(self) -> str:
        """The first target's name, and then enough underscores to make every name new."""
        taken = [name for name, _ in (*self.background.own_predicates(), *self.task.targets)]
        prefixes = (self.task.targets[0][0] + "_" * n for n in count(1))
        return next(p for p in prefixes if not any(n.removeprefix(p).isdigit() for n in taken))


def is_separable(task: Task) -> bool:
    """True if no clause can call a learned predicate, so that each covers its own examples."""
    calls = any(each.goal.indicator in task.targets for each in task.modes)
    return not (calls or task.bias.invent or task.bias.metarules)


def omission(task: Task) -> str | None:
    """The mode that keeps the search from making every program, if there is one."""
    for declared in task.modes:
        if _needs_values(declared):
            return f"it does not try every constant for {declared}"
        if declared.negated and declared.goal.indicator in task.targets:
            return f"it does not use {declared}"
        if declared.negated and declared.outputs and task.hierarchy is not None:
            return f"it does not test sorts inside {declared}"
    return None


def _types(task: Task) -> list[str]:
    return list(dict.fromkeys(a.type for m in (*task.heads, *task.modes) for a in m.arguments))


def _background_modes(task: Task) -> list[Mode]:
    modes = [each for each in task.modes if each.goal.indicator not in task.targets]
    return modes + sort_modes(task)


def _spread(examples: Sequence[Compound], most: int) -> list[Compound]:
    places = (len(examples) * (n + 2) // (most + 2) for n in range(most))
    return [examples[place] for place in dict.fromkeys(places) if examples]


def _with_an_output(task: Task) -> Iterator[Mode]:
    """Heads without an output, with their last input as one.

    A clause that computes it joins the head's arguments by a path of literals. Adding the literals
    of that path one at a time would reach the same clause, but show no progress until the last.
    """
    for head in task.heads if not is_separable(task) else ():
        if len(head.inputs) > 1 and not head.outputs:
            yield head.redirected(head.inputs[-1:], "-")


def _needs_values(declared: Mode) -> bool:
    return bool(declared.constants) and (declared.is_threshold or declared.lazy or declared.negated)


def _max_body(task: Task) -> int:
    bodies: list[Any] = [metarule.args[2] for metarule in task.bias.metarules]
    longest = max(map(len, bodies), default=task.max_body)
    return min(longest, task.bias.max_body or longest)


def _class_heads(task: Task) -> list[Term]:
    """The positives of the targets that a body may call with constants."""
    called = {each.goal.indicator for each in task.modes if each.constants}
    return [example for example in task.positives if example.indicator in called]


def _open_goal(name: str, arity: int) -> Compound:
    return Compound(name, tuple(Var(f"A{n}") for n in range(arity)))


def _arguments(declared: Mode) -> Term:
    """The outputs of a negated literal are its own, and no other literal can take them."""
    shared = (a for a in declared.arguments if not (declared.negated and a.direction == "-"))
    return tuple(compound("a", a.direction, a.type, a.variable) for a in shared)


def _size(example: Compound) -> float:
    """How deep a recursion on the example is likely to go: its subterms, and its integers."""
    size, pending = 0.0, [(argument, 1.0) for argument in example.args]
    for term, weight in pending:
        size += 1
        if isinstance(term, int):
            size += weight * min(abs(term), MOST_NUMBER)
        elif isinstance(term, Compound):
            pending += ((argument, weight / 2) for argument in term.args)
        elif isinstance(term, tuple):
            pending += ((item, 0.001) for item in term)
    return size


def _example_term(example: Compound, facts: int) -> Term:
    depth = LEAST_DEPTH + round(_size(example))
    cells = LEVEL_CELLS * depth + FACT_CELLS * facts
    return compound("example", example, depth, cells, EXAMPLE_INFERENCES * (1 + depth // 30))


def _node(report: Sequence[Any]) -> Node:
    number, size, clauses, room, invented, undefined, resolution, coverage = report
    marks = coverage.text[::-1].replace(".", "?")
    proved = int(marks.replace("?", "0"), 2)
    unknown = int(marks.replace("1", "0").replace("?", "1"), 2)
    measures = number, size, clauses, room, invented, undefined
    return Node(*measures, resolution == "tabled", proved, unknown, "?" in coverage.text)
