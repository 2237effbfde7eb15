"""Names: runs of capitalised words, with the small words that belong inside them."""

import re
from collections.abc import Iterator, Sequence

from case_frames.english.name_sorts import describe_name
from case_frames.english.name_words import (
    GENERATIONS,
    LEGAL_FORMS,
    OFFICES,
    PAIRS,
    PARTICLES,
    RANKS,
    TAKE_OF,
    TITLES,
    is_initial,
    is_number,
    plain,
)
from case_frames.semantics.phrases import Phrase
from case_frames.semantics.senses import ARTIFACT, PERSON, Senses
from case_frames.semantics.tree import Tree

LONGEST_NAME = 12

_CLOSED_CLASSES = {"DET", "ADP", "PRON", "CCONJ", "SCONJ", "AUX", "PART", "PUNCT", "SYM", "X"}
_ONLY_LEGAL_FORMS = {"inc", "ltd", "plc", "llc", "corp"}
_HAS_SYMBOL = re.compile(r"[@\\:=~()<>]").search


def find_names(tree: Tree, senses: Senses, taken: Sequence[bool]) -> list[Phrase]:
    """The names among the words that are not taken."""
    finder = _Finder(tree, senses, taken)
    parts = (part for run in finder.runs() for part in finder.parts(*run))
    return [describe_name(tree, first, last, senses) for first, last in parts]


class _Finder:
    def __init__(self, tree: Tree, senses: Senses, taken: Sequence[bool]) -> None:
        self.tree, self.words, self.senses, self.taken = tree, tree.words, senses, taken
        capitals = [index for index, word in enumerate(self.words) if word.text[0].isupper()]
        self.inside = {self.words[index].text for index in capitals if not self._opens(index)}
        self.tagged = {word.text for word in self.words if word.pos == "PROPN"}
        self.alone = {tree.lower[index] for index in capitals if tree.word_at(index + 1) != "and"}
        self.proper = {i for i, busy in enumerate(taken) if not busy and self._is_proper(i)}

    def runs(self) -> Iterator[tuple[int, int]]:
        last = -1
        for start in sorted(self.proper):
            if start > last:
                free, last = start - 1 > last, start
                while last - start < LONGEST_NAME and (after := self._next_part(start, last)):
                    last = after
                if self._is_number_after(last):
                    last += 1
                yield start - (free and self._is_house_number(start, last)), last

    def parts(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """Take the employer and the person out of "Acme Chairman Ann Lee"."""
        tree = self.tree
        office = next((i for i in range(last - 1, first - 1, -1) if self._is_office(i)), None)
        if office is not None and plain(tree, last) not in LEGAL_FORMS | OFFICES:
            person = office + 1
            while office > first and tree.lower[office - 1] in RANKS:
                office -= 1
            if office - 1 in self.proper and office > first:
                yield first, office - 1
            first = person
        if first < last or plain(tree, first) not in TITLES | OFFICES | _ONLY_LEGAL_FORMS:
            yield first, last

    def _opens(self, index: int) -> bool:
        """Whether the word would have a capital in any case."""
        return (
            not self.tree.follows_on(index)
            or self.words[index].sentence != self.words[index - 1].sentence
            or self.tree.lower[index - 1] in ('"', "“", ":", "-", "--")
        )

    def _is_proper(self, index: int) -> bool:
        tree, word = self.tree, self.words[index]
        if word.text == tree.lower[index] or _HAS_SYMBOL(word.text):
            return plain(tree, index) in _ONLY_LEGAL_FORMS
        if word.text[0].isdigit() and not word.tag.startswith("NNP"):
            return False
        leads = tree.follows_on(index + 1) and self.words[index + 1].text[0].isupper()
        if word.pos in _CLOSED_CLASSES and plain(tree, index) not in LEGAL_FORMS:
            if is_initial(word.text):
                initials = leads and is_initial(self.words[index + 1].text)
                return word.text.endswith(".") or bool(initials)
            if word.text.isupper():
                return bool(word.entity)
            return leads and not self._opens(index) and word.pos == "DET" and word.lemma != "the"
        if not self._opens(index) or word.text in self.inside:
            return True
        if tree.word_at(index + 1) == ":":
            return False  # The label of a field.
        if word.text in self.tagged or word.entity in ("ORG", "PERSON", "GPE"):
            return True
        if leads:
            return word.dep in ("compound", "amod", "nmod")
        return word.pos == "NOUN" and not self.senses.of_noun(word.lemma)

    def _is_office(self, index: int) -> bool:
        """Whether a word says what the person after it is."""
        text, after = self.tree.lower[index], self.words[index + 1]
        if index + 1 not in self.proper or plain(self.tree, index) in TITLES:
            return False
        if after.entity == "PERSON" and after.begins_entity:
            word = self.words[index]
            noun = word.pos != "ADJ" and word.entity != "NORP"
            return noun and bool(self.senses.under(self.senses.of_noun(text)[:1], PERSON))
        return text in OFFICES

    def _is_free_number(self, index: int) -> bool:
        return bool(is_number(self.words[index].text)) and not self.taken[index]

    def _is_number_after(self, last: int) -> bool:
        """Whether a number completes the name: "Apollo 11", but not "Acme 1986 sales"."""
        tree, index = self.tree, last + 1
        if not tree.follows_on(index) or "\n" in tree.gap_before(index):
            return False
        word = self.words[index]
        counts = word.head > index and self.words[word.head].text.islower()
        closed = plain(tree, last) in LEGAL_FORMS or tree.word_at(index + 1) in ("/", ":")
        return self._is_free_number(index) and not counts and not closed

    def _is_house_number(self, first: int, last: int) -> bool:
        """Whether the name starts with the number before it, as "10 Downing Street" does."""
        if first == last or self.tree.gap_before(first) != " " or not first:
            return False
        noun = self.senses.of_noun(plain(self.tree, last))[:1]
        return self._is_free_number(first - 1) and bool(self.senses.under(noun, ARTIFACT))

    def _next_part(self, first: int, last: int) -> int | None:
        """The word with which a name goes on, perhaps after some that only join."""
        if self.tree.word_at(last + 1) == "(":
            return self._after_brackets(last)
        for after in range(last + 1, last + 4):
            if not self.tree.follows_on(after):
                return None
            if after in self.proper:
                return after if self._joins(first, last, after) else None
        return None

    def _after_brackets(self, last: int) -> int | None:
        """Brackets stay inside "Acme (Canada) Ltd" and "R. (Bob) Jones"."""
        close = next(
            index
            for index in range(last + 2, len(self.words) + 2)
            if index not in self.proper or index > last + 4
        )
        if self.tree.word_at(close) != ")" or close + 1 not in self.proper:
            return None
        unfinished = is_initial(self.words[last].text) or self._form_follows(close + 1)
        closed = plain(self.tree, last) in LEGAL_FORMS
        return close + 1 if unfinished and not closed and self.tree.follows_on(close + 1) else None

    def _form_follows(self, start: int) -> bool:
        for index in range(start, start + 3):
            if index not in self.proper:
                break
            if plain(self.tree, index) in LEGAL_FORMS:
                return True
        return False

    def _joins(self, first: int, last: int, after: int) -> bool:
        tree, between = self.tree, self.tree.lower[last + 1 : after]
        before, behind = plain(tree, last), plain(tree, after)
        closed = last > first and before in LEGAL_FORMS
        short = len(before) == 1 or before in TITLES or before in ("st", "mt")
        match between:
            case [] if closed:
                return behind in LEGAL_FORMS
            case []:
                same = self.words[last].sentence == self.words[after].sentence
                return same or short or not self.words[last].text.endswith(".")
            case ["-" | "/" | "'" | "+"]:
                return not tree.gap_before(last + 1) and not tree.gap_before(after)
            case ["."]:
                return short
            case [","]:
                return behind in (LEGAL_FORMS | GENERATIONS) - {"co", "company"}
            case ["of"] | ["of", "the"] | ["for"] if before in TAKE_OF:
                fits = between == ["of"] or self._one_entity(last, after)
                address = last > first and self._is_address(after)
                return fits and not address and (not closed or behind == "america")
            case ["and"]:
                return not closed and self._and_joins(first, last, after)
            case ["'s" | "’s"]:
                return not closed and behind in LEGAL_FORMS
        return not closed and all(word in PARTICLES for word in between)

    def _is_address(self, start: int) -> bool:
        """Whether "Town, Region" starts here."""
        for comma in range(start + 1, min(start + 4, len(self.words) - 1)):
            if comma not in self.proper:
                return self.tree.lower[comma] == "," and self.words[comma + 1].entity == "GPE"
        return False

    def _one_entity(self, last: int, after: int) -> bool:
        rest = self.words[last + 1 : after + 1]
        return all(word.entity and not word.begins_entity for word in rest)

    def _and_joins(self, first: int, last: int, after: int) -> bool:
        """One name in "Smith and Co" and "Pacific Gas and Electric Co"; two in "Ann and Bob"."""
        left, right = plain(self.tree, last), plain(self.tree, after)
        if right in LEGAL_FORMS or right in ("sons", "associates"):
            return True
        if (left, right) in PAIRS or len(left + right) == 2:
            return True
        word = self.words[last]
        if self._form_follows(after) and word.entity != "GPE" and left not in self.alone:
            return (
                first == last or word.dep in ("nmod", "compound") or self._one_entity(last, after)
            )
        return self._one_entity(last, after) and word.entity != "PERSON" and last - first < 3
