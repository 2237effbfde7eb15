"""The case analyser: it assigns a predicate's arguments to roles, by the valency dictionary.

Of a verb's readings, it prefers the one whose selectional restrictions lie nearest in the sort
hierarchy to the sorts of the arguments. The entries for the verb's sorts supply what that lacks.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from case_frames.semantics.phrases import Argument, Evidence, Phrase, Predicate
from case_frames.semantics.senses import DISTRICT, EVENT, OCCASIONS, TIMES, Senses
from case_frames.semantics.structures import ANY_VERB, FUNCTIONS, Case, Reading, Readings, Valency

UNRESTRICTED = 1.0
"""The preference for a case without a restriction. A restriction that is met gets more."""
RARER_SENSE = 3
"""Skipping one sense of a word costs as much as this many steps in the hierarchy."""

_TIME_ROLES = ("tn1", "tn2", "tn3")


class Fit(NamedTuple):
    """How well a filler suits a role."""

    preference: float
    role: str
    asked: str = ""  # The restriction that it meets.
    sense: str = ""  # The filler's sense that meets it.


class Assignment(NamedTuple):
    sorts: tuple[str, ...]
    roles: list[tuple[Fit, Phrase]]


class CaseAnalyser:
    def __init__(self, senses: Senses, valency: Valency) -> None:
        self.senses, self.valency = senses, valency
        self._inherited = cache(self._layers_of_sorts)
        self._fit = cache(self._fit_sorts)
        self._marked: dict[tuple[int, str], list[Case]] = {}

    def assign_roles(self, predicate: Predicate) -> Assignment:
        """The verb's sorts, and the role of each argument that has one."""
        lemma, arguments = predicate.lemma, predicate.arguments
        readings = [self._best(layer, arguments) for layer in self.valency.verbs.get(lemma, ())]
        named = [reading.sense for reading in readings if reading.sense]
        sense = (self.senses.known(*named) or self.senses.of_verb(lemma))[:1]
        sorts = tuple(dict.fromkeys(self.senses.declared_for_verb(lemma) + sense))
        general = [self._best(layer, arguments) for layer in self._inherited(sorts)]
        roles = [(self._assign(readings, general, each), each.filler) for each in arguments]
        roles = [(fit or _by_default(predicate, filler), filler) for fit, filler in roles]
        amounts = [filler for fit, filler in roles if fit and fit.role == "quant"]
        roles += [(Fit(0, "quant"), value) for noun, value in predicate.figures if noun in amounts]
        return Assignment(sorts, [(fit, filler) for fit, filler in roles if fit])

    def _layers_of_sorts(self, sorts: tuple[str, ...]) -> list[Readings]:
        """The entries for the sorts above a verb, the nearest first, and then the defaults."""
        above = [
            (distance, general)
            for general in self.valency.sorts
            for sort in sorts
            if (distance := self.senses.distance(general, sort)) is not None
        ]
        keys = [general for _, general in sorted(above)] + [ANY_VERB]
        return [layer for key in keys for layer in self.valency.sorts.get(key, ())]

    def _best(self, readings: Readings, arguments: Sequence[Argument]) -> Reading:
        def preference(reading: Reading) -> float:
            fits = (self._best_case(reading, each) for each in arguments if not each.host)
            return sum(fit.preference for fit in fits if fit)

        return readings[0] if len(readings) == 1 else max(readings, key=preference)

    def _role(self, readings: Sequence[Reading], argument: Argument) -> Fit | None:
        """The first reading to accept an argument gives its role.

        A subject or an object of an unexpected sort keeps the role that the verb has for it.
        """
        for reading in readings:
            if fit := self._best_case(reading, argument):
                return fit
            if argument.marker in FUNCTIONS[:3]:
                for case in self._cases(reading, argument.marker):
                    return Fit(0, case.role)
        return None

    def _assign(self, own: list[Reading], general: list[Reading], argument: Argument) -> Fit | None:
        """A phrase that the parser attached to a noun gets a role only if the verb's own entry asks
        for its sort, or if it gives the time or the place of the event."""
        if not argument.host:
            return self._role(own + general, argument)
        fits = [fit for reading in own if (fit := self._best_case(reading, argument))]
        if any(fit.asked and fit.role != "n8" for fit in fits):
            return fits[0]
        if not (fit := self._role(own + general, argument)) or not fit.asked:
            return None
        is_time = fit.role in _TIME_ROLES and argument.filler.kind == "value"
        return fit if is_time or (fit.role == "n8" and self._is_venue(argument)) else None

    def _is_venue(self, argument: Argument) -> bool:
        """Whether a phrase says where its host happens. Not so in "a part in the election"."""
        marker, filler, host = argument
        if not host or not self.senses.under(host.sorts, *OCCASIONS, *TIMES):
            return False
        if marker == "on" and self.senses.under(filler.sorts, DISTRICT):  # "an assault on Oslo"
            return False
        return not self.senses.under(filler.sorts, EVENT, "state.n.02")

    def _best_case(self, reading: Reading, argument: Argument) -> Fit | None:
        if not (cases := self._cases(reading, argument.marker)):
            return None
        best, candidates = None, _candidates(argument.filler)
        for case in cases:
            fit = self._fit(case, *candidates, argument.marker in FUNCTIONS)
            if fit and fit.role == "n8" and _is_gerund(argument):
                continue
            if fit and (not best or fit.preference > best.preference):
                best = fit
        return best

    def _cases(self, reading: Reading, marker: str) -> list[Case]:
        key = id(reading), marker  # The valency dictionary keeps its readings alive.
        if key not in self._marked:
            self._marked[key] = [case for case in reading.cases if marker in case.markers]
        return self._marked[key]

    def _fit_sorts(
        self, case: Case, sorts: tuple[str, ...], open_ended: bool, core: bool
    ) -> Fit | None:
        if not case.sorts:
            return Fit(UNRESTRICTED, case.role)
        fitting = [
            (rank, distance, asked, sort)
            for rank, sort in enumerate(sorts)
            for asked in case.sorts
            if (distance := self.senses.distance(asked, sort)) is not None
        ]
        if fitting:
            rank, distance, asked, sort = min(fitting)
            cost = distance + RARER_SENSE * rank
            return Fit(UNRESTRICTED + 1 / (1 + cost), case.role, asked, sort)
        return Fit(UNRESTRICTED / 2, case.role) if open_ended and core else None


def _by_default(predicate: Predicate, filler: Phrase) -> Fit | None:
    if filler in predicate.places:
        return Fit(0, "n8")
    return Fit(0, "n3") if filler is predicate.governed else None


def _is_gerund(argument: Argument) -> bool:
    """A clause after a preposition is no place: "in buying it"."""
    return argument.filler.kind == "clause" and argument.marker in ("in", "at", "on")


def _candidates(filler: Phrase) -> tuple[tuple[str, ...], bool]:
    """The sorts that a filler may have, and whether it may have any other."""
    source = filler if filler.kind == "nominal" and filler.senses else filler.main
    return source.declared + source.senses, source.evidence == Evidence.NONE
