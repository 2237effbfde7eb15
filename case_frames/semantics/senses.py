"""Word senses and subsumption in the sort hierarchy, cached for analysis."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from case_frames.semantics.terms import term_key, terms_of
from sorts import Hierarchy, verbs_of, word_key
from sorts.sense_evidence import MOST_SENSES

PERSON = "person"
ORGANIZATION = "organization"
GROUP = "social_group"
LOCATION = "location"
STRUCTURE = "structure"
DISTRICT = "administrative_district"
ARTIFACT = "artifact"
POSSESSION = "possession.n.02"
UNIT = "unit_of_measurement"
CURRENCY = "monetary_unit"
EVENT = "event"
OCCASIONS = (EVENT, "gathering", "auditory_communication")
TIMES = ("time_period", "time_unit", "point.n.06")

MOST_REMEMBERED = 200_000  # Answers of each kind. They are kept from one batch to the next.
INFORMATIVE_DEPTH = 4  # That of `organization` and `artifact`.


class Senses:
    """`usual` gives the usual sense of the nouns whose first sense in WordNet is another."""

    def __init__(self, hierarchy: Hierarchy, usual: Mapping[str, str]) -> None:
        self.hierarchy, self._usual = hierarchy, usual
        self.terms, cache = terms_of(hierarchy), lru_cache(MOST_REMEMBERED)
        self.of_noun, self.of_verb = cache(self._of_noun), cache(self._of_verb)
        self.distance, self._is_under = cache(self._distance), cache(self._lies_under)
        self.verbs_of = cache(verbs_of)

    def known(self, *sorts: str | None) -> tuple[str, ...]:
        """Those of the sorts that the hierarchy has. A user's own may have none of WordNet's."""
        return tuple(sort for sort in sorts if sort and sort in self.hierarchy)

    def of_entity(self, label: str) -> tuple[str, ...]:
        return self.known(self.hierarchy.entity_sort(label)) if label else ()

    def is_informative(self, sort: str) -> bool:
        """Whether a sort is specific enough to show. Those near WordNet's root are not."""
        if sort not in self.hierarchy:
            return False
        in_wordnet = self.hierarchy.lexicon.pos(sort)
        return not in_wordnet or self.hierarchy.depth(sort) >= INFORMATIVE_DEPTH

    def under(self, sorts: Iterable[str], *generals: str) -> str | None:
        """The first of the sorts that lies under one of the general ones, which are WordNet's."""
        for sort in sorts:
            if self._is_under(sort, generals):
                return sort
        return None

    def _lies_under(self, sort: str, generals: tuple[str, ...]) -> bool:
        if sort not in self.hierarchy:
            return False
        names = map(self.hierarchy.from_wordnet, generals)
        return not {*map(self.hierarchy.canonical, names)}.isdisjoint(self.hierarchy.closure(sort))

    def is_of_nouns(self, sort: str) -> bool:
        return "n" in map(self.hierarchy.lexicon.pos, self.hierarchy.closure(sort))

    def is_of_verbs(self, sort: str) -> bool:
        return "v" in map(self.hierarchy.lexicon.pos, self.hierarchy.closure(sort))

    def declared_for_verb(self, lemma: str) -> tuple[str, ...]:
        """The sorts that have this verb as a member."""
        entries = self.terms.get(term_key(lemma))
        words = (e for e in entries if e.member is not None and not e.is_label and e.text.islower())
        return tuple(dict.fromkeys(sort for entry in words for sort in entry.sorts))

    def _of_verb(self, lemma: str) -> tuple[str, ...]:
        """A label or an acronym is no verb, unless its sort lies under one of WordNet's verbs."""
        entries = self.terms.get(term_key(lemma))
        things = {s for e in entries if e.is_label or not e.text.islower() for s in e.sorts}
        things -= {s for e in entries if not e.is_label and e.text.islower() for s in e.sorts}
        senses = self.hierarchy.senses(lemma, "v")
        return tuple(sort for sort in senses if sort not in things or self.is_of_verbs(sort))

    def _of_noun(self, lemma: str) -> tuple[str, ...]:
        senses = self.hierarchy.senses(lemma, "n")
        if lemma in self._usual and not self.hierarchy.declared(lemma):
            usual = self.hierarchy.canonical(self._usual[lemma])
            is_wordnets = self.hierarchy.lexicon.senses(word_key(lemma), "n").__contains__
            senses = tuple(dict.fromkeys(senses + self.known(usual)))
            senses = tuple(sorted(senses, key=lambda sort: sort != usual and is_wordnets(sort)))
        return senses[:MOST_SENSES]

    def _distance(self, general: str, sort: str) -> int | None:
        """The steps up from a sort to a more general one, or None if it is not above."""
        hierarchy = self.hierarchy
        if general in hierarchy and sort in hierarchy and hierarchy.subsumes(general, sort):
            return int(hierarchy.distance(general, sort))
        return None
