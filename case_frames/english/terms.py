"""Where a document has the labels, members and names of the user's sorts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from case_frames.english.word_lists import word_table
from case_frames.semantics.senses import Senses
from case_frames.semantics.structures import Word
from case_frames.semantics.terms import Entry, term_key, without_humps
from case_frames.semantics.tree import Tree
from sorts import Constant, wordnet

LONGEST_TERM = 30  # Words.
NOUN_POSITIONS = {"nsubj", "nsubjpass", "dobj", "pobj", "dative", "attr", "appos", "poss"}
_FUNCTION_WORDS = {"DET", "ADP", "PRON", "CCONJ", "SCONJ", "AUX", "PART", "INTJ"}
_PLURALS = {plural: ends.split() for plural, ends in word_table("grammar.plurals").items()}


@dataclass(frozen=True)
class Term:
    first: int
    last: int  # Inclusive. Both index the document's words.
    entries: tuple[Entry, ...]

    @property
    def sorts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sort for entry in self.entries for sort in entry.sorts))

    @property
    def members(self) -> tuple[Constant, ...]:
        return tuple(dict.fromkeys(e.member for e in self.entries if e.member is not None))

    @property
    def is_label(self) -> bool:
        return any(entry.is_label for entry in self.entries)


class TermFinder:
    def __init__(self, tree: Tree, senses: Senses) -> None:
        self.tree, self.words, self.senses, self.terms = tree, tree.words, senses, senses.terms
        starts = range(len(self.words)) if self.terms else ()
        self.every = [term for first in starts for term in self._starting_at(first)]
        self.of_word = {term.first: term for term in self.every if term.first == term.last}

    def longest(self, taken: Sequence[bool]) -> list[Term]:
        """Terms that overlap neither each other nor a taken word. The longest win, then the last,
        since an English compound ends with its head."""
        busy, chosen = list(taken), []
        for term in sorted(self.every, key=lambda term: (term.first - term.last, -term.first)):
            if not any(busy[term.first : term.last + 1]):
                busy[term.first : term.last + 1] = [True] * (term.last + 1 - term.first)
                chosen.append(term)
        return sorted(chosen, key=lambda term: term.first)

    def word_sorts(self) -> dict[int, tuple[str, ...]]:
        """The sorts of each word that is a term, and of each verb that is only spelt like one."""
        found = {index: term.sorts for index, term in self.of_word.items()}
        for index, word in enumerate(self.words) if self.terms else ():
            if index not in found and word.pos == "VERB" and self.terms.get(term_key(word.lemma)):
                found[index] = self.senses.of_verb(word.lemma)[:1]
        return found

    def _starting_at(self, first: int) -> Iterator[Term]:
        """Each key says whether it has a word in another form than the text's."""
        keys = {"": False}
        for last in range(first, min(first + LONGEST_TERM, len(self.words))):
            if last > first and not self.tree.follows_on(last):
                return
            gap = " " if last > first and self.tree.gap_before(last) else ""
            longer: dict[str, bool] = {}
            word = self.words[last]
            for form, inflected in _forms(word.text, word.lemma, word.pos):
                for key, changed in keys.items():
                    whole = (key + gap + form).replace("   ", " ").replace("  ", " ")
                    if self.terms.has_prefix(whole):
                        longer[whole] = longer.get(whole, True) and (changed or inflected)
            if not (keys := longer):
                return
            for inflected in (False, True):  # "glasses" is not the plural if it is a term itself.
                entries = (e for k in keys if keys[k] == inflected for e in self.terms.get(k))
                if fitting := [e for e in entries if self._fits(e, first, last, inflected)]:
                    yield Term(first, last, tuple(dict.fromkeys(fitting)))
                    break

    def _fits(self, entry: Entry, first: int, last: int, inflected: bool) -> bool:
        """Whether words with the entry's key are used as what the entry stands for."""
        word, written = self.words[last], "".join(w.text for w in self.words[first : last + 1])
        if entry.member is None and self.senses.is_of_verbs(entry.sorts[0]):
            return False
        is_name = entry.member is not None and not (entry.text.islower() and not entry.is_label)
        if inflected and is_name and word.tag == "NNP" and not word.text[:-1].isupper():
            return False  # "Adams" is not the plural of the member "Adam".
        is_exact = written == "".join(entry.text.split()) and written[1:] != written[1:].lower()
        if is_exact and not self._among_capitals(first, last):
            return True  # "IS" and "The Who", exactly as they were declared.
        if first < last:
            return self._is_noun_phrase(first, last)
        if entry.is_label or entry.text != entry.text.lower():
            return self._is_noun(word) or (self._is_adjective(word, entry) and not inflected)
        if entry.member is None:  # The name of a sort is the first sense of its word anyway.
            is_sense = word.text.islower() and entry.sorts[0] in self.senses.of_noun(word.lemma)
            return self._is_noun(word) and not is_sense
        if word.pos in _FUNCTION_WORDS:  # A list of prepositions has a sort that is no noun's.
            return not all(map(self.senses.is_of_nouns, entry.sorts))
        return self._is_noun(word) or not inflected

    def _among_capitals(self, first: int, last: int) -> bool:
        """Whether the words beside these on their line are in capitals, as in a headline."""
        tree = self.tree
        sides = (first - 1, first), (last + 1, last + 1)
        beside = [tree.source(index, index) for index, gap in sides if tree.follows_on(gap)]
        return "".join(beside).isupper()

    def _is_noun(self, word: Word) -> bool:
        """The parser may give a rare noun any open class."""
        if word.pos in ("NOUN", "PROPN", "NUM", "SYM", "X"):
            return True
        if word.pos in _FUNCTION_WORDS:
            return False
        return word.dep in NOUN_POSITIONS or (word.pos == "VERB" and not self._is_verb(word))

    def _is_verb(self, word: Word) -> bool:
        return word.pos == "VERB" and bool(self.senses.hierarchy.lexicon.senses(word.lemma, "v"))

    def _is_adjective(self, word: Word, entry: Entry) -> bool:
        """Whether it is "hot" for that label, and not "American" for a noun that is so spelt."""
        is_noun_too = self.senses.hierarchy.lexicon.senses(word.lemma, "n")
        return word.pos == "ADJ" and not (entry.is_label and is_noun_too and word.text.istitle())

    def _is_noun_phrase(self, first: int, last: int) -> bool:
        """False for the verbs in "they cut costs", "take over" and "the power plants trees"."""
        tree, opening, closing = self.tree, self.words[first], self.words[last]
        if closing.pos in _FUNCTION_WORDS | {"ADV"} and closing.text.islower():
            return False
        if self._is_verb(closing) and tree.child(last, "dobj", "ccomp", "aux") is not None:
            return False
        is_finite = self._is_verb(opening) and opening.tag not in ("VBN", "VBG")
        return not (is_finite and tree.child(first, "nsubj", "aux") is not None)


@lru_cache(maxsize=1 << 16)
def _forms(text: str, lemma: str, pos: str) -> tuple[tuple[str, bool], ...]:
    """The keys of a word and of the singulars that it may have, which are marked as inflected.

    The parser knows few Latin plurals.
    """
    forms = dict.fromkeys((term_key(text), term_key(without_humps(text))), False)
    is_plural = pos in ("NOUN", "PROPN") and lemma != text.lower()
    is_news = not is_plural and text.endswith("s") and wordnet().senses(text, "n")
    for key in [] if pos in _FUNCTION_WORDS or len(text) < 3 or is_news else list(forms):
        singulars = [term_key(lemma)] if is_plural else []
        for plural, endings in _PLURALS.items():
            if key.endswith(plural) and (plural[-1] == "s" or len(key) > 3):
                singulars += (key.removesuffix(plural) + ending.strip("-") for ending in endings)
        forms = dict.fromkeys(singulars, True) | forms
    return tuple(forms.items())
