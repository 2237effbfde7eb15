"""Names: runs of capitalised words, with the small words that belong inside them."""

import re
from collections.abc import Iterator, Sequence

from case_frames.name_sorts import describe_name
from case_frames.name_words import (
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
from case_frames.phrases import Phrase
from case_frames.senses import Senses
from case_frames.tree import Tree

LONGEST_NAME = 12
_CLOSED_CLASSES = {"DET", "ADP", "PRON", "CCONJ", "SCONJ", "AUX", "PART", "PUNCT", "SYM", "X"}
_HAS_SYMBOL = re.compile(r"[@\\:=~()<>]").search


def find_names(tree: Tree, senses: Senses, taken: Sequence[bool]) -> list[Phrase]:
    """The names among the words that are not taken."""
    words = tree.words
    inside = {
        word.text
        for index, word in enumerate(words)
        if word.text[0].isupper() and not _opens(tree, index)
    }
    proper = [
        not taken[index] and _is_proper(tree, index, inside, senses) for index in range(len(words))
    ]
    return [
        describe_name(tree, *part, senses)
        for run in _runs(tree, proper, taken)
        for part in _parts(tree, *run)
    ]


def _opens(tree: Tree, index: int) -> bool:
    """Whether the word would have a capital in any case."""
    return (
        not tree.follows_on(index)
        or tree.words[index].sentence != tree.words[index - 1].sentence
        or tree.lower[index - 1] in ('"', "“", ":", "-", "--")
    )


def _is_proper(tree: Tree, index: int, inside: set[str], senses: Senses) -> bool:
    word = tree.words[index]
    if word.text.islower() or tree.lower[index] == word.text or _HAS_SYMBOL(word.text):
        return False
    if word.text[0].isdigit() and not word.tag.startswith("NNP"):
        return False
    if word.pos in _CLOSED_CLASSES and plain(tree, index) not in LEGAL_FORMS:
        initial = is_initial(word.text) and word.text.endswith(".")
        return bool(initial) or (len(word.text) > 1 and word.text.isupper() and bool(word.entity))
    if not _opens(tree, index):
        return True
    if tree.word_at(index + 1) == ":" and word.text not in inside:
        return False  # The label of a field.
    if word.pos == "PROPN" or word.text in inside or word.entity in ("ORG", "PERSON", "GPE"):
        return True
    if tree.follows_on(index + 1) and tree.words[index + 1].text[0].isupper():
        return word.dep in ("compound", "amod", "nmod")
    return word.pos == "NOUN" and not senses.of_noun(word.lemma)


def _runs(tree: Tree, proper: Sequence[bool], taken: Sequence[bool]) -> Iterator[tuple[int, int]]:
    first = 0
    while first < len(proper):
        last = first
        if proper[first]:
            while last - first < LONGEST_NAME and (after := _next_part(tree, proper, first, last)):
                last = after
            if last + 1 < len(taken) and not taken[last + 1] and _numbers(tree, last + 1):
                last += 1
            yield first, last
        first = last + 1


def _numbers(tree: Tree, index: int) -> bool:
    """Whether a number completes the name before it: "Apollo 11", but not "Acme 1986 sales"."""
    word = tree.words[index]
    if not tree.follows_on(index) or "\n" in tree.gap_before(index) or not is_number(word.text):
        return False
    counts = word.head > index and tree.words[word.head].text.islower() and word.dep == "nummod"
    return (
        not counts and plain(tree, index - 1) not in LEGAL_FORMS and tree.word_at(index + 1) != "/"
    )


def _next_part(tree: Tree, proper: Sequence[bool], first: int, last: int) -> int | None:
    """The word with which a name goes on, perhaps after some that only join."""
    for after in range(last + 1, last + 4):
        if not tree.follows_on(after):
            return None
        if proper[after]:
            joined = _joins(tree, first, last, after, proper)
            return after if joined else None
    return None


def _joins(tree: Tree, first: int, last: int, after: int, proper: Sequence[bool]) -> bool:
    words, between = tree.words, tree.lower[last + 1 : after]
    closed = last > first and plain(tree, last) in LEGAL_FORMS
    if not between:
        if closed:
            return plain(tree, after) in LEGAL_FORMS
        same = words[last].sentence == words[after].sentence
        return same or not words[last].text.endswith(".") or _is_short_form(tree, last)
    if all(word in PARTICLES for word in between):
        return not closed
    match between:
        case ["-" | "/" | "'" | "+"]:
            return not tree.gap_before(last + 1) and not tree.gap_before(after)
        case ["."]:
            return _is_short_form(tree, last)
        case [","]:
            return plain(tree, after) in (LEGAL_FORMS | GENERATIONS) - {"co", "company"}
        case ["of"] | ["of", "the"] | ["for"]:
            fits = between == ["of"] or _one_entity(tree, last, after)
            own = not closed or plain(tree, after) == "america"
            address = last > first and _is_address(tree, after, proper)
            return fits and own and not address and plain(tree, last) in TAKE_OF
        case ["and"]:
            return not closed and _and_joins(tree, last, after, proper)
        case ["'s" | "’s"]:
            return not closed and plain(tree, after) in LEGAL_FORMS
    return False


def _is_address(tree: Tree, index: int, proper: Sequence[bool]) -> bool:
    """Whether "Town, Region" starts here."""
    for comma in range(index + 1, min(index + 4, len(proper) - 1)):
        if not proper[comma]:
            return tree.lower[comma] == "," and tree.words[comma + 1].entity == "GPE"
    return False


def _is_short_form(tree: Tree, index: int) -> bool:
    text = plain(tree, index)
    return len(text) == 1 or text in TITLES or text in ("st", "mt")


def _one_entity(tree: Tree, last: int, after: int) -> bool:
    rest = tree.words[last + 1 : after + 1]
    return all(word.entity and not word.begins_entity for word in rest)


def _and_joins(tree: Tree, last: int, after: int, proper: Sequence[bool]) -> bool:
    """ "Smith and Co" and "Pacific Gas and Electric Co" are one name; "Ann and Bob" are two."""
    if plain(tree, after) in LEGAL_FORMS or plain(tree, after) in ("sons", "associates"):
        return True
    if (tree.lower[last], tree.lower[after]) in PAIRS or len(
        tree.lower[last] + tree.lower[after]
    ) == 2:
        return True
    if plain(tree, after + 1) in LEGAL_FORMS and proper[after + 1]:
        return _one_entity(tree, last, after) or tree.words[last].dep in ("nmod", "compound")
    return _one_entity(tree, last, after) and tree.words[last].entity != "PERSON"


def _parts(tree: Tree, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Split "Acme Chairman Ann Lee" into the employer, the office and the person."""
    for index in range(last - 1, first - 1, -1):
        if tree.lower[index] in OFFICES and tree.words[index + 1].text[0].isupper():
            if tree.lower[index + 1] in OFFICES or plain(tree, last) in LEGAL_FORMS:
                break
            office = index
            while office > first and tree.lower[office - 1] in RANKS:
                office -= 1
            if office > first:
                yield first, office - 1
            first = index + 1
            break
    if first < last or plain(tree, first) not in TITLES | OFFICES:
        yield first, last
