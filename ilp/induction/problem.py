"""The state of learning one task: the clause searches on its examples, and the clause pool."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice, product
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database, JoinTooLarge
from ilp.engine.subsumption import instance
from ilp.induction.background import Background
from ilp.induction.clauses import Step, Steps, goals, length, readable_clause
from ilp.induction.description_length import EXACT_FLOAT, DescriptionLength, size
from ilp.induction.disjointness import Disjointness
from ilp.induction.foil_loop import Node, Search, SearchLimits, prune
from ilp.induction.interpretation_search import InterpretationSearch
from ilp.induction.programs.program import Candidate
from ilp.induction.refinement.determinate import HypothesisLanguage, TypedVariable
from ilp.induction.refinement.interpretations import Interpretations, TooLarge, key_place
from ilp.induction.refinement.variants import Variant, variants
from ilp.induction.scores import Compression
from ilp.induction.selection import ClausePool
from ilp.tasks.modes import Mode
from ilp.tasks.task import Task
from prolog.interning import Floats, Ids, Indicator, Mask
from prolog.terms import Clause, Compound, Term, Var, variables

if TYPE_CHECKING:
    from ilp.induction.refinement.chains import RefinementSpace
    from ilp.induction.refinement.relational import RelationalRefiner

RANDOM_INSTANCES = 2000
LOOKAHEAD = 2
OFFERED = 30  # The clauses of one search on interpretations that go to the pool.
INTERPRETATION_BITS = 2.0  # The cost of a literal there, chosen by cross-validation.
FEW_POSITIVES = 8
WINDOW = 600  # The sample size on a large task, for each of true and false positives and negatives.


@dataclass(frozen=True)
class Target:
    """One head, with its constants chosen, and the examples that are instances of it."""

    mode: Mode
    head: Compound
    vars: tuple[TypedVariable, ...]
    examples: Bindings
    numbers: Ids  # The index of each of these examples among all of the task's.

    @property
    def types(self) -> dict[Var, str]:
        return {typed.var: typed.type for typed in self.vars}


def targets(task: Task, examples: Sequence[Compound], database: Database) -> Iterator[Target]:
    """The positive examples come first in `examples`. Each target has at least one."""
    for declared in task.heads:
        free = [argument for argument in declared.arguments if argument.direction != "#"]
        typed = tuple(TypedVariable(a.variable, a.type, is_input=a.direction == "+") for a in free)
        groups: dict[Compound, tuple[list[int], list[Term]]] = {}
        if declared.is_flat and not declared.constants:
            predicate = declared.goal.indicator
            numbers = [n for n, example in enumerate(examples) if example.indicator == predicate]
            groups[declared.goal] = numbers, [term for n in numbers for term in examples[n].args]
        else:
            for number, example in enumerate(examples):
                if (values := instance(declared.goal, example, {})) is not None:
                    chosen = {arg.variable: values[arg.variable] for arg in declared.constants}
                    numbers, terms = groups.setdefault(declared.literal(chosen), ([], []))
                    numbers.append(number)
                    terms += [values[argument.variable] for argument in free]
        for head, (numbers, terms) in groups.items():
            if numbers and numbers[0] < len(task.positives):
                ids = database.symbols.ids(terms).reshape(len(numbers), len(typed)).T
                columns = {each.var: column.copy() for each, column in zip(typed, ids, strict=True)}
                bindings = Bindings(np.arange(len(numbers)), columns)
                yield Target(declared, head, typed, bindings, np.array(numbers))


def random_instances(task: Task, database: Database, random: np.random.Generator) -> list[Compound]:
    """Instances of each target that are not among the positives, from the values of its types."""
    heads = {head.goal.indicator: head for head in reversed(task.heads) if head.arguments}
    each = (heads[target] for target in task.targets if target in heads)
    return [made for head in each for made in _instances(task, head, database, random)]


def _instances(
    task: Task, declared: Mode, database: Database, random: np.random.Generator
) -> list[Compound]:
    terms = database.symbols.terms
    types = {argument.variable: argument.type for argument in declared.arguments}
    values: dict[str, dict[int, None]] = {kind: {} for kind in types.values()}
    for example in task.positives:
        for var, value in (instance(declared.goal, example, {}) or {}).items():
            values[types[var]][database.symbols.id(value)] = None
    for kind, found in values.items() if task.hierarchy is not None else ():
        like = _members_like(task, kind, [terms[value] for value in found])
        found.update(dict.fromkeys(map(database.symbols.id, like)))
    for each in task.modes:
        table = database.tables.rows.get(each.goal.indicator)
        for argument, place in each.places.items():
            if table is not None and argument.type in values:
                values[argument.type].update(dict.fromkeys(table[:, place].tolist()))
    domains = [list(values[argument.type]) for argument in declared.arguments]
    rows: Iterator[tuple[int, ...]] = product(*domains)
    if prod(map(len, domains)) > RANDOM_INSTANCES + len(task.positives):
        draws = (random.choice(domain, 2 * RANDOM_INSTANCES).tolist() for domain in domains)
        rows = iter(dict.fromkeys(zip(*draws, strict=True)))
    chosen = (zip(types, map(terms.__getitem__, row), strict=True) for row in rows)
    made = (declared.literal(dict(pairs)) for pairs in chosen)
    given = set(task.positives)
    return list(islice((example for example in made if example not in given), RANDOM_INSTANCES))


def _members_like(task: Task, kind: str, values: Sequence[Term]) -> list[Term]:
    """The members of a type. An inferred type may fit only the positives, which are these values,
    so it takes every member that has a sort in common with one of them."""
    hierarchy = task.hierarchy
    assert hierarchy is not None
    wanted = {hierarchy.canonical(kind)}
    if task.infers_modes and not any(target in hierarchy.signatures for target in task.targets):
        wanted = {
            s for v in values for own in hierarchy.sorts_of(v) for s in hierarchy.closure(own)
        }
    members = hierarchy.members.items()
    return [m for m, own in members if any(wanted.intersection(hierarchy.closure(s)) for s in own)]


@dataclass
class _Window:
    """A sample of a target's examples, as in Quinlan's windowing. `count` is their weights."""

    target: Target
    refiner: "RelationalRefiner"
    rows: Ids
    count: Floats
    offered: dict[int, Steps] = field(default_factory=dict)  # To the pool, by identity.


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
        self.mdl = DescriptionLength.of(task, len(self.negatives))
        self.pool = ClausePool(self.positive, self.mdl, task.bias.max_clauses)
        self.targets = list(targets(task, examples, database))
        self.depth = task.max_body if task.bias.depth is None else task.bias.depth
        self._members: dict[int, tuple[Target, Steps]] = {}
        self._windows: dict[int, _Window] = {}
        self.interpretations: list[tuple[Target, InterpretationSearch]] = []
        self._negatives_of = Counter(example.indicator for example in self.negatives)
        self._searches = self._budget = 0
        self._disjointness = None if task.hierarchy is None else Disjointness(task)
        # A clause that covers only one of many positives is overfitted, unless it is a base case.
        lone = task.may_recur or len(task.positives) < FEW_POSITIVES
        self._min_positives = task.bias.min_positives or (1 if lone else 2)

    @cached_property
    def variants(self) -> list[Variant]:
        return variants(self.task, self.database)

    @cached_property
    def space(self) -> "RefinementSpace":
        # Imported late, here and below: scipy takes longer to load than many tasks take to learn.
        from ilp.induction.refinement.chains import RefinementSpace

        chained = [v.mode for v in self.variants if v.mode.goal.indicator not in self.task.targets]
        return RefinementSpace(self.database, chained, self.task.hierarchy, LOOKAHEAD, 0)

    @cached_property
    def _allowed(self) -> Compression:
        return self.score(1)

    def language(self, target: Target) -> HypothesisLanguage:
        task, inputs = self.task, {typed.var for typed in target.vars if typed.is_input}
        arguments = list(enumerate(target.head.args))
        places = {n: a for n, a in arguments if isinstance(a, Var) and a in inputs}
        parts = {
            n: tuple(var for var in variables(argument) if var in inputs)
            for n, argument in arguments
            if not isinstance(argument, Var)
        }
        own, unreliable = target.head.indicator, self.database.problems
        others = set(task.targets) - {own}
        usable = [each for each in self.variants if each.mode.goal.indicator not in others]
        return HypothesisLanguage(
            task,
            own,
            self.space,
            usable,
            places,
            parts,
            self.depth,
            unreliable,
            self.database.check_time,
            self._disjointness,
        )

    def score(self, negative_cost: float) -> Compression:
        bias, labelled = self.task.bias, not self.mdl.unlabelled
        # Without noise, one positive must pay for the longest clause.
        literal_examples = 1 / (self.task.max_body + 1) if self.mdl.noiseless else 0.3
        return Compression(
            prior=self.positive.mean(),
            m=2.0,
            literal_cost=0.02,
            literal_examples=min(literal_examples, 0.3, self.mdl.positives / 50),
            negative_cost=negative_cost * self.mdl.negative_cost,
            noise=bias.noise if bias.noise is not None and labelled else np.inf,
            min_precision=(bias.min_precision or 0.0) * labelled,
        )

    def clause(self, number: int) -> Clause:
        target, steps = self._members[number]

        def is_slow_test(step: Step) -> bool:
            """Such a step goes last, where it is called least."""
            used = variables(tuple(goals([other for other in steps if other is not step])))
            first, *_ = step.links
            slow = self.database.problems.get(first.literal.indicator)
            return slow is not None and slow.by_facts and set(first.outputs).isdisjoint(used)

        return readable_clause(target.head, target.types, sorted(steps, key=is_slow_test))

    def clauses(self, theory: Sequence[int]) -> list[Clause]:
        """Target by target, with base clauses first, and then those that cover most."""

        def place(number: int) -> tuple[int, bool, int]:
            target = self.task.targets.index(self._members[number][0].head.indicator)
            return target, self.is_recursive(number), self.pool.errors([number])[0]

        return [self.clause(number) for number in sorted(theory, key=place)]

    def is_recursive(self, number: int) -> bool:
        links = (link for step in self._members[number][1] for link in step.links)
        return any(link.literal.indicator in self.task.targets for link in links)

    def use_interpretations(self) -> bool:
        """From now on search by `InterpretationSearch`, if the task has the form for it."""
        task, database, searches = self.task, self.database, []
        if self.mdl.unlabelled:
            return False
        for target in self.targets:
            if (place := key_place(task, target.mode, database)) is None:
                return False
            columns = list(target.examples.columns.values())
            positive = self.positive[target.numbers]
            try:
                space = Interpretations(task, target.mode, place, columns, database)
                search = InterpretationSearch(space, positive, database.check_time)
            except TooLarge:
                return False
            searches.append((target, search))
        self.interpretations = searches
        self._min_positives = task.bias.min_positives or 1
        self.mdl = self.pool.mdl = replace(self.mdl, literal_bits=INTERPRETATION_BITS)
        return True

    def sample_examples(self, wrong: Mask) -> None:
        """Choose the examples to search. A large task is sampled, by label and by `wrong`."""
        for number, target in enumerate(() if self.interpretations else self.targets):
            stratum = 2 * self.positive[target.numbers] + wrong[target.numbers]
            if len(stratum) > 4 * WINDOW:
                count = np.maximum(1, np.bincount(stratum, minlength=4) / WINDOW)[stratum]
                rows = np.flatnonzero(self.random.random(len(stratum)) * count < 1)
                self._windows[number] = self._window(target, rows, count[rows])
            elif number not in self._windows:
                rows = np.arange(len(stratum))
                self._windows[number] = self._window(target, rows, np.ones(len(rows)))

    def set_lookahead_budget(self, cells: int) -> None:
        """Set the work, in matrix cells, that may go to literals that gain nothing themselves."""
        self._budget = cells
        for window in self._windows.values():
            window.refiner.budget = cells

    def _window(self, target: Target, rows: Ids, count: Floats) -> _Window:
        from ilp.induction.refinement.relational import RelationalRefiner

        examples = Bindings(np.arange(len(rows)), target.examples.take(rows).columns)
        positive = self.positive[target.numbers[rows]]
        refiner = RelationalRefiner(self.language(target), target.vars, examples, positive)
        refiner.budget = self._budget
        return _Window(target, refiner, rows, count)

    def best_clause(
        self, wanted: Mask, score: Compression, limits: SearchLimits, seeded: bool = False
    ) -> tuple[int | None, Mask]:
        """Search for a clause that covers wanted positives, and add those scored to the pool.

        It returns the best clause's number, if it scores above 0, and the examples that it covers.
        With `seeded`, the clause covers the first wanted example, which then counts as covered.
        """
        best: tuple[float, int | None, Ids] = 0.0, None, np.empty(0, np.intp)
        seed = np.flatnonzero(wanted)[:1] if seeded else np.empty(0, np.intp)
        sampled = (self._search(w, wanted, score, limits, seed) for w in self._windows.values())
        found = chain(*sampled, self._search_interpretations(wanted, score, limits.beam))
        for target, covered, steps in found:
            if not all(map(self.database.confirm, self._unconfirmed(steps))):
                self._forget_refinements()
                return self.best_clause(wanted, score, limits, seeded)
            sums = np.array([wanted[covered].sum(), (~self.positive[covered]).sum()], float)
            value = float(score.value(sums, length(steps)))
            kept = self._offer(target, steps, covered)
            if kept and value > best[0] and np.isin(seed, covered).all():
                best = value, self.pool.number(covered), covered
        covers = np.zeros(len(wanted), bool)
        covers[best[2]] = covers[seed] = True
        return best[1], covers

    def _unconfirmed(self, steps: Steps) -> list[Indicator]:
        called = dict.fromkeys(link.literal.indicator for step in steps for link in step.links)
        return list(filter(self.database.is_unconfirmed, called))

    def _forget_refinements(self) -> None:
        del self.space
        for number, old in self._windows.items():
            self._windows[number] = self._window(old.target, old.rows, old.count)

    def _search(
        self, window: _Window, wanted: Mask, score: Compression, limits: SearchLimits, seed: Ids
    ) -> Iterator[tuple[Target, Ids, Steps]]:
        target = window.target
        numbers = target.numbers[window.rows]
        weights = np.array([wanted[numbers], ~self.positive[numbers]]) * window.count
        own_seed = np.flatnonzero(np.isin(numbers, seed))
        if not weights[0].any() or not np.isin(seed, target.numbers).all():
            return
        self._searches += 1
        search = Search(window.refiner, self.random, partial(self._watch, window))
        limits = replace(limits, steps=min(limits.steps, self.task.max_body + len(target.vars)))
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
            yield target, target.numbers[found_in.example], steps

    def _search_interpretations(
        self, wanted: Mask, score: Compression, width: int
    ) -> Iterator[tuple[Target, Ids, Steps]]:
        for target, search in self.interpretations:
            self._searches += 1
            for body, value in search.clauses(wanted[target.numbers], score, width)[:OFFERED]:
                covered = target.numbers[search.covered(body)]
                known = self.pool.number(covered)
                is_new = known is None or len(body) + 1 < self.pool.sizes[known]
                steps = search.space.steps(search.reduced(body) if is_new else body)
                if self._trace is not None:
                    clause = readable_clause(target.head, target.types, steps)
                    right, wrong = wanted[covered].sum(), (~self.positive[covered]).sum()
                    self._trace(Candidate(self._searches, clause, int(right), int(wrong), value))
                yield target, covered, steps

    def _watch(self, window: _Window, node: Node) -> None:
        self.database.check_time()
        target, steps = window.target, node.clause.steps
        if self._trace is not None:
            clause = readable_clause(target.head, target.types, steps)
            self._trace(Candidate(self._searches, clause, node.sums[0], node.sums[1], node.gain))
        if len(window.rows) < len(target.numbers) or id(steps) in window.offered:
            return
        if window.refiner.complete(steps) and not self._unconfirmed(steps):
            window.offered[id(steps)] = steps
            self._offer(target, steps, target.numbers[node.clause.covered])

    def _proves_every_negative(self, target: Target, wrong: int) -> bool:
        """Such a clause only says which label is commoner. Only a declared noise allows it."""
        allowed = self.task.bias.noise is not None or self.mdl.unlabelled
        return not allowed and 0 < wrong == self._negatives_of[target.head.indicator]

    def _offer(self, target: Target, steps: Steps, covered: Ids) -> bool:
        """Add a clause to the pool, unless the task's settings rule it out."""
        right = int(self.positive[covered].sum())
        sums = np.array([right, len(covered) - right], float)
        least = self._min_positives if target.vars else self.task.bias.min_positives or 1
        if right < least or self._allowed.value(sums, 0) == -np.inf:
            return False
        if self._proves_every_negative(target, int(sums[1])):
            return False
        known = self.pool.number(covered)
        if known is not None and self.pool.sizes[known] <= 1 + length(steps):
            return True  # Each literal costs at least 1, so this clause is no shorter.
        body = goals([step for step in steps if not step.unifies])
        cost = size([target.head, *body], sum(step.unifies for step in steps))
        tests = (link for step in steps for link in step.links if not link.mode.is_threshold)
        cost += EXACT_FLOAT * sum(isinstance(a, float) for link in tests for a in link.literal.args)
        if (number := self.pool.add(covered, cost)) is not None:
            self._members[number] = target, steps
        return True
