"""Times and amounts."""

import re
from collections.abc import Iterator, Sequence

from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import CURRENCY, UNIT, Senses
from case_frames.semantics.tree import Tree

Stretch = tuple[int, int, str]  # First word, last word and entity type.

LONGEST_VALUE = 12
VALUE_TYPES = {"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "CARDINAL"}

_MERIDIEM = r"\s?(?:[ap]\.m\b\.?|[ap]m\b|noon\b|o'clock\b)"
_CLOCK = (
    rf"\d\d?:\d\d(?::\d\d)?(?!\d)(?:{_MERIDIEM})?|\d\d?(?:\.\d\d)?{_MERIDIEM}|noon\b|midnight\b"
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:.,]\d)"
_CAPITAL = "(?-i:(?=[A-Z]))"
_DATE = (
    rf"(?:{_WEEKDAY},?\s{{1,2}})?(?:{_CAPITAL}{_MONTH}\.?\s{_DAY}|{_DAY} {_CAPITAL}{_MONTH})"
    rf"(?:,?\s\d{{4}}\b)?|\d\d?-{_MONTH}-\d{{2,4}}|\d\d?/\d\d?/\d{{2,4}}|\d{{4}}-\d\d-\d\d|{_WEEKDAY}"
)
_WHEN = re.compile(rf"(?<![\w:.])(?:(?P<TIME>{_CLOCK})|(?P<DATE>{_DATE}))", re.IGNORECASE)
is_calendar_word = re.compile(rf"{_MONTH}\.?|{_WEEKDAY}|today|tomorrow|yesterday").fullmatch
_MULTIPLIERS = {"mn", "mln", "bn", "bln", "trn"}
_SMALL_NUMBERS = {"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
_OPEN_CLASSES = ("NOUN", "PROPN", "NUM", "X")
_HEDGES = {"about", "around", "approximately", "roughly", "nearly", "almost", "some"}


def find_values(tree: Tree, senses: Senses, addresses: Sequence[bool]) -> list[Phrase]:
    """Values that do not overlap. Of two that would, the one with the firmer evidence stays."""
    taken = list(addresses)
    values = []
    for first, last, label in (*_written_times(tree), *_amounts(tree, senses), *_entities(tree)):
        if not any(taken[first : last + 1]):
            taken[first : last + 1] = [True] * (last + 1 - first)
            head, sorts = tree.head_of(first, last), senses.of_entity(label)
            values.append(Phrase(first, last, head, "value", sorts, Evidence.MARKED))
    return values


def _written_times(tree: Tree) -> Iterator[Stretch]:
    starts = {word.start: index for index, word in enumerate(tree.words)}
    ends = {word.end: index for index, word in enumerate(tree.words)}
    for match in _WHEN.finditer(tree.text):
        if match.start() in starts and match.end() in ends:
            yield starts[match.start()], ends[match.end()], str(match.lastgroup)


def _amounts(tree: Tree, senses: Senses) -> Iterator[Stretch]:
    """Numbers with a currency sign or a unit. A word that no dictionary has counts as a unit."""
    words, index = tree.words, 0
    while index < len(words):
        first = last = index
        if words[index].tag == "CD":
            label = "MONEY" if index and words[index - 1].tag == "$" else ""
            first -= bool(label)
            for after in range(index + 1, index + LONGEST_VALUE):
                if not tree.follows_on(after) or (unit := _unit(tree, after, senses)) is None:
                    break
                if unit:
                    last, label = after, label if label == "MONEY" else unit
                    break
                if words[after].tag == "CD" or tree.lower[after] in _MULTIPLIERS:
                    if last < after - 1:
                        break
                    last = after
            if label or tree.lower[last] in _MULTIPLIERS:
                first -= tree.word_at(first - 1) == "a" and tree.lower[first].endswith("illion")
                hedged = tree.word_at(first - 1) in _HEDGES
                yield first - hedged, last, label or "CARDINAL"
        index = last + 1


def _unit(tree: Tree, index: int, senses: Senses) -> str | None:
    """The type of amount that a word makes; "" if the unit may still follow; otherwise None."""
    word, text = tree.words[index], tree.lower[index]
    sorts = (senses.of_noun(word.lemma) or senses.of_noun(word.text))[:1]
    if text in ("%", "percent", "pct"):
        return "PERCENT"
    if text in _MULTIPLIERS or (word.tag == "CD" and (sorts or not word.text.isalpha())):
        return ""
    abbreviated = not sorts and text.isalpha() and len(text) <= 4 and word.pos in _OPEN_CLASSES
    if abbreviated and tree.lower[index - 1] in _MULTIPLIERS and word.tag != "JJ":
        return "QUANTITY"
    if word.pos == "ADJ" or (word.entity in ("NORP", "GPE") and word.head > index):
        return ""
    if not word.text.islower() or word.pos not in _OPEN_CLASSES:
        return None
    if senses.under(sorts, CURRENCY):
        return "MONEY"
    return "QUANTITY" if senses.under(sorts, UNIT) or (not sorts and word.text.isalpha()) else None


def _entities(tree: Tree) -> Iterator[Stretch]:
    """The recogniser's values, where they hold a number or are no capitalised name."""
    words = tree.words
    for first, word in enumerate(words):
        if word.entity not in VALUE_TYPES or not word.begins_entity:
            continue
        last = first
        while tree.follows_on(last + 1) and words[last + 1].entity:
            if words[last + 1].begins_entity:
                break
            last += 1
        if tree.lower[first] == "the" and first < last:
            first += 1
        if words[last].pos == "PUNCT" and first < last:
            last -= 1
        stretch = range(first, last + 1)
        named = any(
            (words[index].tag.startswith("NNP") or (index > first and words[index].tag != "CD"))
            and words[index].text[0].isupper()
            and not is_calendar_word(tree.lower[index])
            and tree.lower[index] not in _SMALL_NUMBERS
            for index in stretch
        )
        if not named and len(stretch) <= LONGEST_VALUE:
            yield first, last, word.entity
