"""Running many edits of a theory on its examples, each only while it may be among the best."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from ilp.revision.elements import Change, Edits, Rules
from ilp.revision.theory.rules import TheoryRules
from ilp.revision.theory.runner import FOUND, INFERENCES, CannotRun, trials
from ilp.tasks.program import Indicator
from prolog.errors import SortalError
from prolog.support.grouping import grouped
from prolog.terms import compound

FIRST = 24  # Wrong examples. An edit that puts none of them right is dropped.
MOST_LOOPS = 2  # With no more examples that do not finish, an edit may leave them so.
SLACK = 1.3  # An edit is dropped when its error passes the lowest so far by this factor.
FIRST_BATCH, LARGEST_BATCH = 16, 256
MOST_EXAMPLES = 4000  # Of more, a sample is run. An edit that is then made gets them all.
PROMISING = 3
MOST_NEGATIVES = 4  # A positive weighs no more than this many, since its label may be wrong.


class Outcome(NamedTuple):
    """If it was not run on every example, the error is that of the examples so far."""

    error: float = math.inf
    is_complete: bool = False
    fixes: bool = False  # Whether it puts some wrong example right.
    overruns: bool = False  # Whether it made no error but to pass a lowered limit.

    @property
    def is_exact(self) -> bool:
        return self.is_complete and self.error < 1e-9

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Lower is better."""
        return not self.is_complete, not self.fixes, round(self.error, 9) if self.fixes else 0


class Screen:
    """The error is the share of the positives that are missed plus that of the negatives proved.

    By that measure, an edit that only stops a clause from proving anything gains nothing.
    """

    def __init__(self, rules: TheoryRules, ignored: Collection[Indicator] = ()) -> None:
        """The examples of the `ignored` targets do not count, nor do contradictory ones."""
        self.rules = rules
        targets = (own for target, own in rules.numbers.items() if target not in ignored)
        self._counted = {number for own in targets for number in own} - rules.contradictory
        self._positives = rules.expected.count("p")
        positives = sum(number < self._positives for number in self._counted)
        negatives = min(len(self._counted) - positives, MOST_NEGATIVES * positives)
        self._weights = 1 / max(1, positives), 1 / max(1, negatives)

    @property
    def wrong(self) -> list[int]:
        """The numbers of the examples that the current theory gets wrong."""
        pairs = enumerate(zip(self.rules.version.letters, self.rules.expected, strict=True))
        return [n for n, (found, wanted) in pairs if found != wanted and n in self._counted]

    def error(self, wrong: Iterable[int]) -> float:
        return sum(self._weights[number >= self._positives] for number in wrong)

    def outcomes(
        self, edits: Sequence[Edits], patient: bool = False
    ) -> Iterator[tuple[int, Outcome]]:
        """The place of each edit in the list, with its outcome. `patient` allows the full limit."""
        rules, wrong = self.rules, self.wrong
        rewrites = {}
        for place, each in enumerate(edits):
            with suppress(SortalError):  # The edits overlap.
                rewrites[place] = rules.source.rewritten(each)
        bound = error = self.error(wrong)
        groups = grouped((rules.edited(each), place) for place, each in rewrites.items())
        for predicates, places in groups.items():
            reached = rules.affected(predicates)
            order, first = self._order(reached, wrong)
            stride = 1 + len(order) // MOST_EXAMPLES
            order = order[:first] + order[first::stride]
            rest = error - self.error(set(wrong).intersection(reached))
            loops = sum(rules.version.letters[number] == "l" for number in order)
            most = INFERENCES if patient else rules.version.most
            size, inferences = FIRST_BATCH, 3 * len(order) * min(INFERENCES, 3000 + 30 * most)
            while places and first:
                batch, places, size = places[:size], places[size:], min(2 * size, LARGEST_BATCH)
                weights, allowed = (
                    compound("-", *(stride * each for each in self._weights)),
                    loops * (loops <= MOST_LOOPS),
                )
                limits = bound - rest + 1e-9, most, INFERENCES, allowed
                settings = compound("settings", first, self._positives, weights, *limits)
                goal = trials("screen", tuple(n + 1 for n in order), settings, FOUND)
                rows = [rules.changes(rewrites[place]) for place in batch]
                for place, answer in zip(
                    batch, rules.runner.ask_each(rows, goal, inferences), strict=True
                ):
                    if isinstance(answer, CannotRun):
                        continue
                    tried, own, errors, overruns = answer
                    is_complete = tried == len(order) and overruns <= allowed
                    bound = min(bound, SLACK * (rest + own)) if is_complete else bound
                    only_overruns = 0 < overruns == errors and not patient
                    fixes = errors < tried
                    yield place, Outcome(rest + own, is_complete, fixes, only_overruns)

    def _order(self, reached: Sequence[int], wrong: Sequence[int]) -> tuple[list[int], int]:
        """Some wrong examples of each target and label, and then the positives, which are fewer."""
        rules, is_wrong = self.rules, set(wrong)
        own = [number for number in reached if number in self._counted]
        kinds = grouped(
            ((rules.goals[n].indicator, n < self._positives), n) for n in own if n in is_wrong
        )
        spread = [_spread(numbers, rules) for numbers in kinds.values()]
        first = [n for row in zip_longest(*spread) for n in row if n is not None][:FIRST]
        taken = set(first)
        rest = sorted(
            (n for n in own if n not in taken),
            key=lambda n: (n >= self._positives, n not in is_wrong),
        )
        return first + rest, len(first)


def _spread(numbers: list[int], rules: TheoryRules) -> list[int]:
    """From across the examples, the shortest first, since it shows how much work to allow."""
    by_length = sorted(numbers, key=lambda number: len(rules.examples[number].text))
    return by_length[:: max(1, len(numbers) // FIRST)]


def promising(rules: Rules, changes: Iterable[Change]) -> list[Change]:
    """The few changes of a theory that lower its error most."""
    listed = list(changes)
    if not listed or not isinstance(rules, TheoryRules):
        return listed
    outcomes = Screen(rules).outcomes([change.edits for change in listed])
    ranked = sorted(
        (outcome.rank, listed[place].extra, place) for place, outcome in outcomes if outcome.fixes
    )
    return [listed[place] for *_, place in ranked[:PROMISING]]
