"""The cost of a theory and its errors, by minimum description length."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import lgamma, log, log2

from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.terms import Compound, Term, conjuncts, variables

LITERAL_BITS = 1.25  # The cost of a literal, chosen by cross-validation.
NOISE_BITS = 8  # The fixed cost of having any errors. It matters only on small tasks.
NOISY_ERROR_BITS = 2.5  # An error where noise is expected, also by cross-validation.
CONSTANT, REPEAT = 1.0, 0.25  # What a constant and an equation of two variables add, in literals.
EXACT_FLOAT = 2.0  # The extra cost of matching a float, which often just identifies an example.
# `X = c` and `isa(X, s)` cost only their constant, as c in the head or a test `s(X)` would.
_ONLY_CONSTANTS = ("=", 2), ("isa", 2)
NEGATED_TEST = 1.0  # What negating one of those adds.


@dataclass(frozen=True)
class DescriptionLength:
    """The bits needed to encode a theory, and then the examples' labels given that theory."""

    positives: int
    negatives: int
    unlabelled: bool = False  # The negatives are only random instances, which measure generality.
    noisy: bool = False  # The task says that there is noise, so an error has a fixed cost.
    # The task says that there is none, so that no example is given up for a shorter theory.
    noiseless: bool = False
    literal_bits: float = LITERAL_BITS

    @classmethod
    def of(cls, task: Task, negatives: int) -> "DescriptionLength":
        """`negatives` counts the task's own, or the random instances that stand in for them."""
        bias, unlabelled = task.bias, negatives > 0 and not task.negatives
        noiseless = (bias.noise == 0 or bool(bias.metarules)) and not unlabelled
        return cls(len(task.positives), negatives, unlabelled, bool(bias.noise), noiseless)

    def rank(self, literals: float, missed: int, wrong: int) -> tuple[int, int, float]:
        """Lower is better. A theory that fits every example, with fewer literals than there are
        positives, beats any with errors. Otherwise the bits decide."""
        bits = self.bits(literals, missed, wrong)
        if self.noiseless:
            return wrong, missed, bits
        return 0, bool(missed or wrong or self.unlabelled or literals >= self.positives), bits

    @property
    def negative_cost(self) -> float:
        """What covering one negative costs, roughly, in uncovered positives."""
        return self.positives / max(1, self.negatives) if self.unlabelled else 1.0

    def bits(self, literals: float, missed: int, wrong: int) -> float:
        if self.unlabelled:
            # Without negatives, the least general theory that covers the positives is preferred
            # (the Bayesian score of Muggleton 1996).
            generality = (wrong + 1) / (self.negatives + 1)
            labels = (self.positives - missed) * log2(generality) + _choose(self.positives, missed)
            return self.literal_bits * literals + labels
        total, errors = self.positives + self.negatives, missed + wrong
        if self.noisy:
            return self.literal_bits * literals + NOISY_ERROR_BITS * errors
        beyond_chance = max(0, errors - total // 2)
        which = _choose(total, errors - beyond_chance) + beyond_chance
        how_many = NOISE_BITS + log2(total) if errors else 0
        return self.literal_bits * literals + how_many + which


def size(literals: Iterable[Term], equations: int = 0) -> float:
    """The cost of a clause, in literals. Constants and equations add to it."""
    return REPEAT * equations + sum(map(_literal_size, literals))


def _literal_size(literal: Term) -> float:
    if not isinstance(literal, Compound):
        return 1
    if literal.indicator == ("\\+", 1):
        parts = conjuncts(literal.args[0])
        is_test = len(parts) == 1 and indicator(parts[0]) in _ONLY_CONSTANTS
        return is_test * NEGATED_TEST + sum(map(_literal_size, parts))
    constants = sum(not variables(argument) for argument in literal.args)
    free = constants > 0 and literal.indicator in _ONLY_CONSTANTS
    return (not free) + CONSTANT * constants


def _choose(n: int, k: int) -> float:
    return (lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)) / log(2)
