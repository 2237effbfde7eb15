"""The questions that analysis puts to the sort hierarchy, each answered once."""

from collections.abc import Iterable
from functools import cache

from sorts import Hierarchy, verbs_of

PERSON = "person"
ORGANIZATION = "organization"
GROUP = "social_group"
LOCATION = "location"
STRUCTURE = "structure"
UNIT = "unit_of_measurement"
CURRENCY = "monetary_unit"
EVENT = "event"
OCCASIONS = (EVENT, "gathering", "auditory_communication")
TIMES = ("time_period", "time_unit", "point.n.06")

MOST_SENSES = 6


class Senses:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self.of_noun = cache(self._of_noun)
        self.of_verb = cache(self._of_verb)
        self.declared = cache(self._declared)
        self.distance = cache(self._distance)
        self.verbs_of = cache(verbs_of)

    def known(self, *sorts: str | None) -> tuple[str, ...]:
        """Those of the sorts that the hierarchy has. A user's own may have none of WordNet's."""
        return tuple(sort for sort in sorts if sort and sort in self.hierarchy)

    def of_entity(self, label: str) -> tuple[str, ...]:
        return self.known(self.hierarchy.entity_sort(label)) if label else ()

    def under(self, sorts: Iterable[str], *generals: str) -> str | None:
        """The first of the sorts that lies under one of the general ones."""
        for sort in sorts:
            for general in generals:
                if self.distance(general, sort) is not None:
                    return sort
        return None

    def _of_noun(self, lemma: str) -> tuple[str, ...]:
        return tuple(self.hierarchy.senses(lemma, "n"))[:MOST_SENSES]

    def _of_verb(self, lemma: str) -> tuple[str, ...]:
        return tuple(self.hierarchy.senses(lemma, "v"))

    def _declared(self, text: str) -> tuple[str, ...]:
        return tuple(self.hierarchy.declared(text))

    def _distance(self, general: str, sort: str) -> int | None:
        """The steps up from a sort to a more general one, or None if it is not above."""
        if self.known(general, sort) == (general, sort) and self.hierarchy.subsumes(general, sort):
            return int(self.hierarchy.distance(general, sort))
        return None
