"""Patterns with no annotations: from a slot's description, a thesaurus and the semantic graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from case_frames.facts.spans import LONGEST_SPAN, WINDOW
from case_frames.facts.tables import WORDNET_POS, Facts
from case_frames.facts.tokens import split
from case_frames.graphs import Graphs
from ilp.engine.bindings import Bindings, match
from ilp.induction.clauses import Step, Steps, goals
from ilp.learners.examples.slots import SlotExamples
from ilp.learners.fex.elements import chain
from ilp.learners.fex.schema import Description
from ilp.learners.problem import Training
from ilp.models.features.candidates import Classes, add_candidates
from ilp.models.rule_set import SPAN
from prolog.interning import Floats, Ids, Mask, number_rows
from prolog.terms import Var
from sorts import verbs_of, word_key

# How far a pattern is trusted before any verdict, by what ties its filler to its term.
IN_ROLE, BESIDE, THROUGH_NOUN, UNTIED = 0.6, 0.4, 0.35, 0.2
SYNONYM = 0.8  # The share of that trust which a synonym keeps.
SIMILAR = 0.1  # In the semantic graph, for words that share only a rarer sense.

_EVENT, _THING, _TOKEN, _MARKER = Var("event"), Var("thing"), Var("token"), Var("marker")
_NAME, _MAIN = chain(("mention_kind", SPAN, "name")), chain(("main_mention", SPAN))
_CATEGORIES: dict[str, Steps] = {
    "name": (_NAME,),
    "full name": (_NAME, _MAIN),
    "short name": (_NAME, _MAIN._replace(negated=True)),
    "noun phrase": (chain(("mention_kind", SPAN, "nominal")),),
    "value": (chain(("mention_kind", SPAN, "value")),),
}


@dataclass(frozen=True, eq=False)
class Seed:
    """A pattern, and the confidence that it has earned so far."""

    steps: Steps
    trust: float


class Generator:
    def __init__(self, training: Training, graphs: Graphs) -> None:
        self.facts, self.database, self.graphs = training.facts, training.database, graphs
        self.hierarchy = training.knowledge.hierarchy
        self.classes = Classes(self.facts.tokens)
        self.lemmas = {word.text.lower(): word.lemma for word in self.facts.tokens.words}
        self.vocabulary: dict[str, dict[str, tuple[str, ...]]] = {"n": {}, "v": {}}
        for lemma, pos in dict.fromkeys((w.lemma, w.pos) for w in self.facts.tokens.words):
            if pos in ("NOUN", "VERB"):
                part = WORDNET_POS[pos]
                self.vocabulary[part][lemma] = self.hierarchy.senses(lemma, part)

    def examples(self, description: Description) -> tuple[SlotExamples, list[Seed]]:
        """The patterns that match, and candidates among which their instances are positive."""
        facts, tokens, slot = self.facts, self.facts.tokens, description.slot
        words = self._occurrences(description) if "word" in description.syntax else {}
        spans = np.unique(np.concatenate([facts.mention_ids, *words.values()]))
        seeds = [Seed((chain(("wording", SPAN, text)),), _trust(text)) for text in words]
        seeds += self._seeds(description, tied=True)
        found = self._matches(seeds, spans) or self._matches(self._seeds(description, False), spans)
        ids = spans[np.unique(np.concatenate([np.empty(0, np.intp), *found.values()]))]
        first, last = tokens.covering(facts.document_of(ids), *facts.extents(ids)[:2])
        short = last - first < LONGEST_SPAN
        shapes = self.classes.shapes(first[short], last[short])
        candidates = add_candidates(facts, self.classes, {slot: shapes})[slot]
        found = self._matches(list(found), candidates.ids)
        doubt = np.ones(len(candidates.ids))
        for seed, rows in found.items():
            doubt[rows] *= 1 - seed.trust
        group = np.arange(len(doubt)) if description.several else tokens.document[candidates.first]
        positive = _likeliest(facts, candidates.ids, group, doubt)
        decoder, expected = "many" if description.several else "one", len(set(group[positive]))
        labels = positive, ~positive, group, expected
        return SlotExamples(slot, decoder, shapes, False, candidates, *labels, 1), list(found)

    def _matches(self, seeds: Sequence[Seed], spans: Ids) -> dict[Seed, Ids]:
        every = Bindings.of({SPAN: spans})
        found = {seed: match(self.database, every, goals(seed.steps)).example for seed in seeds}
        return {seed: rows for seed, rows in found.items() if len(rows)}

    def _seeds(self, description: Description, tied: bool) -> list[Seed]:
        """Each syntactic category, with each semantic one, with each tie to a term."""
        categories = [_CATEGORIES[name] for name in description.syntax if name != "word"]
        sorts: list[Steps] = [(chain(("isa", SPAN, sort)),) for sort in description.sorts] or [()]
        ties = list(self._ties(description)) if tied else [Seed((), UNTIED)]
        held = self._matches(ties, self.facts.mention_ids) if categories else {}
        trust: dict[tuple[object, ...], Seed] = {}
        for category, sort, tie in product(categories, sorts, held):
            steps = (*category, *sort, *tie.steps)
            trust.setdefault(tuple(goals(steps)), replace(tie, steps=steps))
        return list(trust.values())

    def _ties(self, description: Description) -> Iterator[Seed]:
        terms = [*description.terms, *((word, ()) for word in description.denotation)]
        for term, roles in terms:
            yield from (Seed((step,), trust) for step, trust in self._tied(term, roles))
        for term, roles in terms:
            for synonym in self.synonyms(term, "v" if roles else "n"):
                ties = self._tied(synonym, roles)
                yield from (Seed((step,), trust * SYNONYM) for step, trust in ties)

    def _tied(self, term: str, roles: Sequence[str]) -> Iterator[tuple[Step, float]]:
        lemma = word_key(" ".join(self.lemmas.get(word, word) for word in term.split()))
        verbs = dict.fromkeys([word_key(term), lemma, *verbs_of(lemma)[:1]])
        noun = "link", _THING, _MARKER, SPAN
        for role, verb in product(roles, verbs):
            event = "predicate", _EVENT, verb
            yield chain(("role", _EVENT, role, SPAN), event), IN_ROLE
            yield chain(noun, ("role", _EVENT, role, _THING), event), THROUGH_NOUN
        if not roles:
            yield chain(noun, ("head_word", _THING, lemma)), BESIDE
            test = ("lemma", _TOKEN, term) if term == lemma else ("word", _TOKEN, term.split()[-1])
            for side, distance in product(("token_before", "token_after"), range(1, WINDOW)):
                yield chain((side, SPAN, distance, _TOKEN), test), BESIDE

    def synonyms(self, term: str, pos: str) -> list[str]:
        """Words of the corpus with the term's commonest sense, or with any of its senses and
        neighbours like its own."""
        senses = self.hierarchy.senses(term, pos)
        return [
            word
            for word, own in self.vocabulary[pos].items()
            if word != term and not set(own).isdisjoint(senses)
            if own[0] == senses[0] or self.graphs.similarity(term, word) >= SIMILAR
        ]

    def _occurrences(self, description: Description) -> dict[str, Ids]:
        """The spans that say the denotation or a synonym, by their wording."""
        synonyms = (s for w in description.denotation for p in "nv" for s in self.synonyms(w, p))
        tokens, found = self.facts.tokens, defaultdict(list)
        for phrase in dict.fromkeys([*description.denotation, *synonyms]):
            for first, last in self._places(phrase):
                number, start, end = tokens.document[first], tokens.start[first], tokens.end[last]
                wording = " ".join(tokens.documents[number].text[start:end].lower().split())
                found[wording].append((number, start, end))
        return {text: self.facts.spans(*np.array(spans).T) for text, spans in found.items()}

    def _places(self, phrase: str) -> Iterator[tuple[int, int]]:
        """The first and last tokens of a phrase as it is written, or of any form of a word."""
        tokens, words = self.facts.tokens, split(phrase)
        for first, word in enumerate(tokens.lower):
            if word == words[0] and tokens.lower[first : first + len(words)] == words:
                if tokens.document[first] == tokens.document[last := first + len(words) - 1]:
                    yield first, last
            elif self.lemmas.get(word) == phrase:
                yield first, first


def _trust(wording: str) -> float:
    """A phrase is less ambiguous than a word."""
    return IN_ROLE if " " in wording else BESIDE


def _likeliest(facts: Facts, ids: Ids, group: Ids, doubt: Floats) -> Mask:
    """The best matched candidate of each group, and the others there with its text."""
    order = np.lexsort([doubt, group])
    best = order[np.unique(group[order], return_index=True)[1]]
    _, answer = number_rows([group, facts.extents(ids)[2]], len(ids))
    return np.isin(answer, answer[best[doubt[best] < 1]])
