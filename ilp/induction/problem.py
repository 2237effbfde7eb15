"""A task while it is being learned: searches over its examples, and the pool that they fill."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from math import prod
from typing import NamedTuple

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database, JoinTooLarge
from ilp.engine.subsumption import instance
from ilp.induction.background import Background
from ilp.induction.clauses import Steps, goals, length, readable_clause
from ilp.induction.foil_loop import Node, Search, SearchLimits, prune
from ilp.induction.refinement.chains import RefinementSpace
from ilp.induction.refinement.determinate import Language, TypedVariable
from ilp.induction.refinement.relational import Relational
from ilp.induction.refinement.variants import fits, variants
from ilp.induction.scores import Compression
from ilp.induction.selection import EXACT_FLOAT, ClausePool, DescriptionLength, size
from ilp.tasks.task import Task
from prolog.interning import Floats, Ids, Mask
from prolog.terms import Clause, Compound, Term, Var, variables

RANDOM_INSTANCES = 2000
MAX_BODY = 6
LOOKAHEAD = 2
FEW_POSITIVES = 8
WINDOW = 600  # The most examples that a search sees, of each label, right and wrong.


@dataclass(frozen=True)
class Target:
    """One head, with its constants chosen, and the examples that are instances of it."""

    head: Compound
    known: tuple[TypedVariable, ...]
    examples: Bindings
    numbers: Ids  # Of these examples among all.

    @property
    def types(self) -> dict[Var, str]:
        return {known.var: known.type for known in self.known}


def targets(task: Task, examples: Sequence[Compound], database: Database) -> Iterator[Target]:
    """The positive examples come first in `examples`. Each target has at least one."""
    for declared in task.heads:
        arguments = [argument for argument in declared.arguments if argument.direction != "#"]
        known = tuple(
            TypedVariable(a.variable, a.type, is_input=a.direction == "+") for a in arguments
        )
        groups: dict[Compound, tuple[list[int], list[Term]]] = {}
        if declared.goal.args == tuple(argument.variable for argument in arguments):
            groups[declared.goal] = (
                list(range(len(examples))),
                [a for e in examples for a in e.args],
            )
        else:
            for number, example in enumerate(examples):
                if (values := instance(declared.goal, example, {})) is not None:
                    chosen = {arg.variable: values[arg.variable] for arg in declared.constants}
                    numbers, terms = groups.setdefault(declared.literal(chosen), ([], []))
                    numbers.append(number)
                    terms += [values[argument.variable] for argument in arguments]
        for head, (numbers, terms) in groups.items():
            if numbers[0] < len(task.positives):
                ids = database.symbols.ids(terms).reshape(len(numbers), len(known)).T
                columns = {each.var: column.copy() for each, column in zip(known, ids, strict=True)}
                yield Target(
                    head, known, Bindings(np.arange(len(numbers)), columns), np.array(numbers)
                )


def random_instances(task: Task, database: Database, random: np.random.Generator) -> list[Compound]:
    """Instances of the head that are not among the positives, from the values of its types."""
    declared, terms = task.heads[0], database.symbols.terms
    values: dict[str, dict[int, None]] = {argument.type: {} for argument in declared.arguments}
    for example in task.positives:
        for var, value in (instance(declared.goal, example, {}) or {}).items():
            kind = next(
                argument.type for argument in declared.arguments if argument.variable == var
            )
            values[kind][database.symbols.id(value)] = None
    for each in task.modes:
        table = database.tables.rows.get(each.goal.indicator)
        for argument in each.arguments if table is not None else ():
            if argument.type in values and argument.variable in each.goal.args:
                column = database.tables.rows[each.goal.indicator][
                    :, each.goal.args.index(argument.variable)
                ]
                values[argument.type].update(dict.fromkeys(column.tolist()))
    domains = [list(values[argument.type]) for argument in declared.arguments]
    rows: Iterator[tuple[int, ...]] = product(*domains)
    if prod(map(len, domains)) > RANDOM_INSTANCES + len(task.positives):
        draws = (random.choice(domain, 2 * RANDOM_INSTANCES).tolist() for domain in domains)
        rows = iter(dict.fromkeys(zip(*draws, strict=True)))
    places = [argument.variable for argument in declared.arguments]
    made = (
        declared.literal(dict(zip(places, map(terms.__getitem__, row), strict=True)))
        for row in rows
    )
    given = set(task.positives)
    return list(islice((example for example in made if example not in given), RANDOM_INSTANCES))


class Candidate(NamedTuple):
    """A clause that the search scored, with the weights of the examples that it covers."""

    search: int
    clause: Clause
    positives: float
    negatives: float
    gain: float


@dataclass
class _Window:
    """Some of a target's examples, and how many each stands for."""

    search: Search
    refiner: Relational
    rows: Ids
    count: Floats


class RelationalProblem:
    def __init__(
        self,
        task: Task,
        database: Background,
        random: np.random.Generator,
        trace: Callable[[Candidate], None] | None = None,
    ) -> None:
        self.task, self.database, self.random, self._trace = task, database, random, trace
        self.negatives = task.negatives or tuple(random_instances(task, database, random))
        examples = [*task.positives, *self.negatives]
        self.positive: Mask = np.arange(len(examples)) < len(task.positives)
        noisy = bool(task.bias.noise)
        self.mdl = DescriptionLength(
            len(task.positives), len(self.negatives), not task.negatives, noisy
        )
        self.pool = ClausePool(self.positive, self.mdl, task.bias.max_clauses)
        self.targets = list(targets(task, examples, database))
        self.variants = variants(task, database)
        self.max_body = MAX_BODY if task.bias.max_body is None else task.bias.max_body
        self.depth = self.max_body if task.bias.depth is None else task.bias.depth
        chained = [v.mode for v in self.variants if v.mode.goal.indicator != task.target]
        self.space = RefinementSpace(database, chained, task.hierarchy, LOOKAHEAD, 0)
        self._members: dict[int, tuple[Target, Steps]] = {}
        self._windows: dict[int, _Window] = {}
        self._searches = self._allowance = 0
        self.may_recur = any(declared.goal.indicator == task.target for declared in task.modes)
        # A clause for one example among many only memorises it, unless it is a base case.
        lone = self.may_recur or len(task.positives) < FEW_POSITIVES
        self._min_positives = task.bias.min_positives or (1 if lone else 2)

    def language(self, target: Target) -> Language:
        task, inputs = self.task, {known.var for known in target.known if known.is_input}
        arguments = list(enumerate(target.head.args))
        places = {n: a for n, a in arguments if isinstance(a, Var) and a in inputs}
        parts = {
            n: tuple(var for var in variables(argument) if var in inputs)
            for n, argument in arguments
            if not isinstance(argument, Var)
        }

        def comparable(one: str, other: str) -> bool:
            return fits(task, one, other) or fits(task, other, one)

        limits = self.max_body, self.depth
        troubled = self.database.troubles
        return Language(
            self.space, self.variants, task.target, places, parts, *limits, comparable, troubled
        )

    def score(self, negative_cost: float) -> Compression:
        bias, labelled = self.task.bias, not self.mdl.unlabelled
        return Compression(
            prior=self.positive.mean(),
            m=2.0,
            literal_cost=0.02,
            literal_examples=min(0.3, self.mdl.positives / 50),
            negative_cost=negative_cost * self.mdl.negative_cost,
            noise=bias.noise if bias.noise is not None and labelled else np.inf,
            min_precision=(bias.min_precision or 0.0) * labelled,
        )

    def clause(self, number: int) -> Clause:
        target, steps = self._members[number]
        return readable_clause(target.head, target.types, steps)

    def clauses(self, theory: Sequence[int]) -> list[Clause]:
        """Base clauses first, and then those that cover most."""
        order = sorted(theory, key=lambda n: (self.is_recursive(n), self.pool.errors([n])[0]))
        return [self.clause(number) for number in order]

    def is_recursive(self, number: int) -> bool:
        links = (link for step in self._members[number][1] for link in step.links)
        return any(link.literal.indicator == self.task.target for link in links)

    def sample_examples(self, wrong: Mask) -> None:
        """Where there are too many examples to search, draw some, with their share of errors."""
        for number, target in enumerate(self.targets):
            stratum = 2 * self.positive[target.numbers] + wrong[target.numbers]
            sizes = np.bincount(stratum, minlength=4)
            if len(stratum) <= 4 * WINDOW:
                if number not in self._windows:
                    self._windows[number] = self._window(
                        target, np.arange(len(stratum)), np.ones(len(stratum))
                    )
                continue
            count = np.maximum(1, sizes / WINDOW)[stratum]
            rows = np.flatnonzero(self.random.random(len(stratum)) * count < 1)
            self._windows[number] = self._window(target, rows, count[rows])

    def set_lookahead_budget(self, cells: int) -> None:
        """Set how much work may go to literals that gain nothing by themselves."""
        self._allowance = cells
        for window in self._windows.values():
            window.refiner.allowance = cells

    def _window(self, target: Target, rows: Ids, count: Floats) -> _Window:
        examples = Bindings(np.arange(len(rows)), target.examples.take(rows).columns)
        positive = self.positive[target.numbers[rows]]
        refiner = Relational(
            self.language(target), target.known, examples, positive, self.task.bias
        )
        refiner.allowance = self._allowance
        return _Window(Search(refiner, self.random), refiner, rows, count)

    def best_clause(
        self, wanted: Mask, score: Compression, limits: SearchLimits, seeded: bool = False
    ) -> tuple[int | None, Mask]:
        """Search for a clause that covers wanted positives, and add what is met to the pool.

        It gives the best clause's number, if it is worth having, and the examples that it covers.
        With `seeded`, the clause covers the first wanted example, which then counts as covered.
        """
        best: tuple[float, int | None, Ids] = 0.0, None, np.empty(0, np.intp)
        seed = np.flatnonzero(wanted)[:1] if seeded else np.empty(0, np.intp)
        for number, target in enumerate(self.targets):
            window = self._windows[number]
            for covered, steps in self._search(target, window, wanted, score, limits, seed):
                sums = np.array([wanted[covered].sum(), (~self.positive[covered]).sum()], float)
                value = float(score.value(sums, length(steps)))
                kept = self._offer(target, steps, covered)
                if kept and value > best[0] and np.isin(seed, covered).all():
                    best = value, self.pool.number(covered), covered
        covers = np.zeros(len(wanted), bool)
        covers[best[2]] = covers[seed] = True
        return best[1], covers

    def _search(
        self,
        target: Target,
        window: _Window,
        wanted: Mask,
        score: Compression,
        limits: SearchLimits,
        seed: Ids,
    ) -> Iterator[tuple[Ids, Steps]]:
        numbers = target.numbers[window.rows]
        weights = np.array([wanted[numbers], ~self.positive[numbers]]) * window.count
        own_seed = np.flatnonzero(np.isin(numbers, seed))
        if not weights[0].any() or not np.isin(seed, target.numbers).all():
            return
        self._searches += 1
        search = window.search
        search.watch = partial(self._watch, target, window)
        limits = replace(limits, steps=min(limits.steps, self.max_body + len(target.known)))
        found = search.clauses(weights, score, limits, int(own_seed[0]) if len(own_seed) else None)
        candidates = [prune(search, node.clause.steps, weights, score) for node in found[:1]]
        if search.refiner.complete(()):
            candidates.append(())
        if len(window.rows) < len(target.numbers):
            candidates += [node.clause.steps for node in found[1:3]]
        for steps in candidates:
            try:
                found_in = match(self.database, target.examples, goals(steps))
            except JoinTooLarge:
                continue
            yield target.numbers[found_in.example], steps

    def _watch(self, target: Target, window: _Window, node: Node) -> None:
        self.database.check_time()
        steps = node.clause.steps
        if self._trace is not None:
            clause = readable_clause(target.head, target.types, steps)
            self._trace(Candidate(self._searches, clause, node.sums[0], node.sums[1], node.gain))
        if len(window.rows) == len(target.numbers) and window.search.refiner.complete(steps):
            self._offer(target, steps, target.numbers[node.clause.covered])

    def _offer(self, target: Target, steps: Steps, covered: Ids) -> bool:
        """Add a clause to the pool, unless the task's settings rule it out."""
        right = int(self.positive[covered].sum())
        sums = np.array([right, len(covered) - right], float)
        if right < self._min_positives or self.score(1).value(sums, 0) == -np.inf:
            return False
        body = goals([step for step in steps if not step.unifies])
        cost = size([target.head, *body], sum(step.unifies for step in steps))
        tests = (link for step in steps for link in step.links if not link.mode.is_threshold)
        cost += EXACT_FLOAT * sum(isinstance(a, float) for link in tests for a in link.literal.args)
        if (number := self.pool.add(covered, cost)) is not None:
            self._members[number] = target, steps
        return True
