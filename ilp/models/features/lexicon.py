"""The phrases and words that training tagged, as evidence about other documents.

A few hundred clauses cannot name every filler, so one literal asks whether a span is among them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from case_frames.facts.tables import LONGEST_SPAN, Facts
from case_frames.facts.tokens import Tokens, split
from prolog.interning import Ids
from prolog.terms import Compound, Term, Var, subterms

PARTS = {"known_phrase": "phrases", "known_word": "words"}  # What each predicate looks in.
LEXICON_FACTS = frozenset((name, 2) for name in PARTS)
LEAST_SHARE = 0.3  # An entry must be tagged in this share of the documents that contain it.

Phrase = tuple[str, ...]  # Tokens in lower case.


class Entries(NamedTuple):
    """A slot's whole fillers, or the words within them. Their tokens are separated by spaces."""

    slot: str
    part: str
    texts: tuple[str, ...]


class _Phrases:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._whole = {phrase for phrase in phrases if len(phrase) <= LONGEST_SPAN}
        self._openings = {p[:size] for p in self._whole for size in range(1, len(p) + 1)}

    def occurrences(self, tokens: Tokens) -> Iterator[tuple[int, Phrase]]:
        """The first token of each occurrence of a phrase, with that phrase."""
        limits = tokens.first_token[tokens.document + 1].tolist()
        for first, word in enumerate(tokens.lower if self._whole else ()):
            phrase: Phrase = (word,)
            while phrase in self._openings:
                if phrase in self._whole:
                    yield first, phrase
                if (after := first + len(phrase)) == limits[first]:
                    break
                phrase = *phrase, tokens.lower[after]


def learn_lexicon(facts: Facts, fillers: Mapping[str, tuple[Ids, Ids]]) -> list[Entries]:
    """Learn a lexicon from the first and last tokens of each slot's fillers, and add its facts.

    The facts that this adds about a document come from the other documents alone. Clauses then
    trust the lexicon only as far as they will be able to on new text.
    """
    tokens = facts.tokens
    phrases: dict[str, dict[Phrase, set[int]]] = {}
    words: dict[str, dict[Phrase, set[int]]] = {}
    for slot, (first, last) in fillers.items():
        phrases[slot], words[slot] = defaultdict(set), defaultdict(set)
        for a, b in zip(first.tolist(), last.tolist(), strict=True):
            phrase, document = tuple(tokens.lower[a : b + 1]), int(tokens.document[a])
            if len(phrase) <= LONGEST_SPAN:
                phrases[slot][phrase].add(document)
            for word in filter(str.isalpha, phrase):
                words[slot][word,].add(document)
    return _cross_fitted(facts, "known_phrase", phrases) + _cross_fitted(facts, "known_word", words)


def add_lexicon(facts: Facts, lexicon: tuple[Entries, ...]) -> None:
    for name, (slots, phrases) in zip(PARTS, _indexed(lexicon), strict=True):
        found = phrases.occurrences(facts.tokens)
        _add(facts, name, [(first, len(p), slot) for first, p in found for slot in slots[p]])


@lru_cache(maxsize=1)  # One model is applied to many batches in turn.
def _indexed(lexicon: tuple[Entries, ...]) -> list[tuple[Mapping[Phrase, Iterable[str]], _Phrases]]:
    parts: dict[str, dict[Phrase, dict[str, None]]] = {part: {} for part in PARTS.values()}
    for slot, part, texts in lexicon:
        for text in texts:
            parts[part].setdefault(tuple(token.lower() for token in split(text)), {})[slot] = None
    return [(slots, _Phrases(slots)) for slots in parts.values()]


def consulted(lexicon: Iterable[Entries], bodies: Term) -> list[Entries]:
    """The entries that these goals may consult."""
    goals = (goal for goal in subterms(bodies) if isinstance(goal, Compound))
    asked = {(g.args[1], PARTS[g.name]) for g in goals if g.indicator in LEXICON_FACTS}
    whole = {part for slot, part in asked if isinstance(slot, Var)}
    return [each for each in lexicon if each.part in whole or (each.slot, each.part) in asked]


def _cross_fitted(
    facts: Facts, name: str, tagged: Mapping[str, Mapping[Phrase, set[int]]]
) -> list[Entries]:
    document = facts.tokens.document.tolist()
    found = list(_Phrases(p for each in tagged.values() for p in each).occurrences(facts.tokens))
    having = Counter(phrase for _, phrase in {(document[first], p) for first, p in found})
    rows, kept = [], []
    for slot, tagging in tagged.items():
        usual = (" ".join(p) for p, some in tagging.items() if _usual(len(some), having[p]))
        kept.append(Entries(slot, PARTS[name], tuple(sorted(usual))))
        for first, phrase in found:
            some = tagging.get(phrase)
            if some and _usual(len(some) - (document[first] in some), having[phrase] - 1):
                rows.append((first, len(phrase), slot))
    _add(facts, name, rows)
    return kept


def _usual(tagging: int, having: int) -> bool:
    return tagging > 0 and tagging >= LEAST_SHARE * having


def _add(facts: Facts, name: str, rows: Sequence[tuple[int, int, str]]) -> None:
    tokens = facts.tokens
    first, size = np.array([row[:2] for row in rows], np.intp).reshape(-1, 2).T
    things, last = facts.token_ids[first], first + size - 1
    if name == "known_phrase":
        things = facts.spans(tokens.document[first], tokens.start[first], tokens.end[last])
    facts.tables.add(name, things, facts.symbols.ids(row[2] for row in rows))
