"""The choice among repairs that cost the same and make the same errors.

The shorter theory is likelier, and so is the less general one: each positive example is the more
probable the fewer instances a theory proves (Muggleton's Bayesian score). Generality is measured on
probes, which are positives with one argument taken from another example, and on whether a positive
that computes an output has a second answer.
"""

import random
from collections import Counter
from collections.abc import Iterable
from math import inf, log2

from ilp.revision.prolog_source import is_anonymous
from ilp.revision.theory.rules import TheoryRules
from ilp.revision.theory.runner import CannotRun
from ilp.tasks.program import Indicator, indicator
from prolog.terms import ANONYMOUS, LIST_CELL, Compound, Var, compound, subterms

MOST_PROBES, MOST_POSITIVES = 500, 30  # For one target.
LITERAL, SINGLETON, OWN_CALL, LOOPS = 4, 3, 1, 20  # Bits.


class Ties:
    def __init__(self, rules: TheoryRules) -> None:
        self._rules = rules
        self._anonymous_before = self._anonymous()
        self._probes: dict[Indicator, tuple[list[Compound], float]] = {}

    def bits(self, targets: Iterable[Indicator]) -> float:
        """For the theory as it stands. Lower is better."""
        return self._length() + sum(
            self._generality(each) + self._ambiguity(each) for each in targets
        )

    def _length(self) -> float:
        """A variable that is used once suggests a fault, unless the user wrote it as `_`."""
        defined, bits = self._rules.defined, 0
        for clause in (clause for clauses in defined.values() for clause in clauses):
            uses = Counter(part for part in subterms(clause.term) if isinstance(part, Var))
            singletons = sum(count == 1 for var, count in uses.items() if not is_anonymous(var))
            calls = sum(indicator(goal) in defined for goal in clause.body)
            bits += LITERAL * (1 + len(clause.body)) + SINGLETON * singletons + OWN_CALL * calls
        bits += SINGLETON * max(0, self._anonymous() - self._anonymous_before)
        return bits + LITERAL * len(self._rules.version.tabled)

    def _anonymous(self) -> int:
        terms = tuple(term.term for term in self._rules.source.terms)
        return sum(map(is_anonymous, subterms(terms)))

    def _generality(self, target: Indicator) -> float:
        if target not in self._probes:
            self._probes[target] = self._sample(target)
        probes, scale = self._probes[target]
        if not probes:
            return 0
        try:
            letters, _ = self._rules.runner.statuses((), probes, self._rules.trial_limit // 10)
        except CannotRun:
            return inf
        positives = sum(self._rules.expected[n] == "p" for n in self._rules.numbers[target])
        return positives * log2(1 + scale * letters.count("p")) + LOOPS * ("l" in letters)

    def _ambiguity(self, target: Indicator) -> float:
        """A bit for each positive whose outputs are one of several answers."""
        rules = self._rules
        heads = (h for h in rules.task.heads if h.goal.indicator == target) if rules.task else ()
        outputs = {at for head in heads for a, at in head.places.items() if a.direction == "-"}
        positives = [rules.goals[n] for n in rules.numbers[target] if rules.expected[n] == "p"]
        if rules.task and rules.task.infers_modes and target[1] > 1:
            # Only a structure is sure to be computed. Probes cover the constants.
            outputs = {
                target[1] - 1 for each in positives if isinstance(each.args[-1], Compound | tuple)
            }
        free = {place: Var(f"Output{place}") for place in outputs}
        several = compound(LIST_CELL, ANONYMOUS, compound(LIST_CELL, ANONYMOUS, ANONYMOUS))
        goals = []
        for positive in positives[:MOST_POSITIVES] if outputs else ():
            call = Compound(target[0], tuple(free.get(n, a) for n, a in enumerate(positive.args)))
            goals.append(compound("setof", tuple(free.values()), call, several))
        try:
            return (
                rules.runner.statuses((), goals, rules.trial_limit // 10).letters.count("p")
                if goals
                else 0
            )
        except CannotRun:
            return 0

    def _sample(self, target: Indicator) -> tuple[list[Compound], float]:
        """The probes, and the answers for one argument of one positive that each stands for."""
        rules, chance = self._rules, random.Random(0)
        goals = [rules.goals[number] for number in rules.numbers[target]]
        positives = [rules.goals[n] for n in rules.numbers[target] if rules.expected[n] == "p"]
        columns = [list(dict.fromkeys(goal.args[n] for goal in goals)) for n in range(target[1])]
        values = [(place, value) for place, column in enumerate(columns) for value in column]
        count = len(positives) * len(values) * (target[1] > 1)
        probes = []
        for number in chance.sample(range(count), min(count, MOST_PROBES)):
            args, (place, value) = (
                positives[number % len(positives)].args,
                values[number // len(positives)],
            )
            probes.append(Compound(target[0], (*args[:place], value, *args[place + 1 :])))
        return probes, len(values) / max(1, len(probes) * target[1])
