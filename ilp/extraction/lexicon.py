"""The phrases and words that training tagged, as evidence about other documents.

A few hundred clauses cannot name every filler, so one literal asks whether a span is among them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from case_frames.facts import Facts
from case_frames.span_facts import LONGEST_SPAN
from case_frames.tokens import Tokens, split
from prolog.interning import Ids
from prolog.terms import Compound, Term, Var, subterms

PARTS = {"known_phrase": "phrases", "known_word": "words"}  # What each predicate looks in.
LEXICON_FACTS = frozenset((name, 2) for name in PARTS)
LEAST_SHARE = 0.3  # Of the documents that have an entry, those that must tag it.

Phrase = tuple[str, ...]  # Tokens in lower case.


class Entries(NamedTuple):
    """A slot's whole fillers, or the words within them. Spaces set their tokens apart."""

    slot: str
    part: str
    texts: tuple[str, ...]


def learn_lexicon(facts: Facts, fillers: Mapping[str, tuple[Ids, Ids]]) -> list[Entries]:
    """From the first and last tokens of each slot's fillers.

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


def add_lexicon(facts: Facts, lexicon: Sequence[Entries]) -> None:
    for name, part in PARTS.items():
        slots: dict[Phrase, dict[str, None]] = defaultdict(dict)
        for entries in lexicon:
            for text in entries.texts if entries.part == part else ():
                slots[tuple(token.lower() for token in split(text))][entries.slot] = None
        found = _occurrences(facts.tokens, slots)
        _add(facts, name, [(first, len(p), slot) for first, p in found for slot in slots[p]])


def consulted(lexicon: Iterable[Entries], bodies: Term) -> list[Entries]:
    """Those that these goals may look in."""
    goals = (goal for goal in subterms(bodies) if isinstance(goal, Compound))
    asked = {(g.args[1], PARTS[g.name]) for g in goals if g.indicator in LEXICON_FACTS}
    whole = {part for slot, part in asked if isinstance(slot, Var)}
    return [each for each in lexicon if each.part in whole or (each.slot, each.part) in asked]


def _cross_fitted(
    facts: Facts, name: str, tagged: Mapping[str, Mapping[Phrase, set[int]]]
) -> list[Entries]:
    document = facts.tokens.document.tolist()
    found = list(_occurrences(facts.tokens, {p for each in tagged.values() for p in each}))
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


def _occurrences(tokens: Tokens, phrases: Iterable[Phrase]) -> Iterator[tuple[int, Phrase]]:
    """Where each of the phrases starts."""
    wanted = {phrase for phrase in phrases if len(phrase) <= LONGEST_SPAN}
    openings = {phrase[:size] for phrase in wanted for size in range(1, len(phrase) + 1)}
    limits = tokens.first_token[tokens.document + 1].tolist()
    for first, word in enumerate(tokens.lower if wanted else ()):
        phrase: Phrase = (word,)
        while phrase in openings:
            if phrase in wanted:
                yield first, phrase
            if (after := first + len(phrase)) == limits[first]:
                break
            phrase = *phrase, tokens.lower[after]


def _add(facts: Facts, name: str, rows: Sequence[tuple[int, int, str]]) -> None:
    tokens = facts.tokens
    first, size = np.array([row[:2] for row in rows], np.intp).reshape(-1, 2).T
    things, last = facts.token_ids[first], first + size - 1
    if name == "known_phrase":
        things = facts.spans(tokens.document[first], tokens.start[first], tokens.end[last])
    facts.tables.add(name, things, facts.symbols.ids(row[2] for row in rows))
