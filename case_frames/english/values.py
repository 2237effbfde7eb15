"""Times and amounts."""

import re
from collections.abc import Iterator, Sequence

from case_frames.english.word_lists import word_list, word_pattern
from case_frames.semantics.phrases import Evidence, Phrase
from case_frames.semantics.senses import CURRENCY, UNIT, Senses
from case_frames.semantics.tree import Tree

TypedSpan = tuple[int, int, str]  # First word, last word and entity type.

LONGEST_VALUE = 12
PHONE_NUMBER = "phone_number"
VALUE_TYPES = {"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "CARDINAL"}

_MERIDIEM = r"\s?(?:[ap]\.m\b\.?|[ap]m\b|noon\b|o'clock\b)"
_CLOCK = (
    rf"\d\d?:\d\d(?::\d\d)?(?!\d)(?:{_MERIDIEM})?|\d\d?(?:\.\d\d)?{_MERIDIEM}|noon\b|midnight\b"
)
_MONTH = rf"(?:{word_pattern('values.months')}|{word_pattern('values.short_months')})\b"
_WEEKDAY = rf"{word_pattern('values.weekdays')}\b"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:.,]\d)"
_CAPITAL = "(?-i:(?=[A-Z]))"
_SHORT_WEEKDAY = rf"{_CAPITAL}{word_pattern('values.short_weekdays')}\.?"  # Only before a date.
_DATE = (
    rf"(?:(?:{_WEEKDAY}|{_SHORT_WEEKDAY}),?\s{{1,2}})?"
    rf"(?:{_CAPITAL}{_MONTH}\.?\s{_DAY}|{_DAY} {_CAPITAL}{_MONTH})"
    rf"(?:,?\s\d{{4}}\b)?|\d\d?-{_MONTH}-\d{{2,4}}|\d\d?/\d\d?/\d{{2,4}}|\d{{4}}-\d\d-\d\d|{_WEEKDAY}"
)
_WHEN = re.compile(rf"(?<![\w:.])(?:(?P<TIME>{_CLOCK})|(?P<DATE>{_DATE}))", re.IGNORECASE)
_PHONE = re.compile(
    r"(?<![\w$.,/-])(?P<PHONE>"
    r"(?:\+?1[ .-])?(?:\(\d{3}\) ?|\d{3}[./-]|\d{3} (?=\d{3}-))\d{3}[ .-]\d{4}"  # North American.
    r"|\+\d{1,3}(?: ?\(\d{1,4}\))?(?:[ -]\d{1,8}){1,4}[ -]\d{2,8}"
    r"|\(?0\d{2,4}\)?[ -]\d{3,4}[ -]\d{3,4}"
    r"|(?<=\bat )[2-9]\d\d-\d\d(?![05]0)\d\d"  # A local number, and not a range of round ones.
    r")(?![.,-]?\d)"
)
_OPENINGS = {  # A date or a time that opens with a word has these first letters.
    word[:3].lower()
    for word in (*word_list("values.months"), *word_list("values.weekdays"), "noon", "midnight")
}
_CALENDAR_WORD = re.compile(rf"{_MONTH}\.?|{_WEEKDAY}|{word_pattern('values.relative_days')}")
_MULTIPLIERS = word_list("values.multipliers")
_SMALL_NUMBERS = word_list("values.small_numbers")
_PERCENT = word_list("values.percent")
_OPEN_CLASSES = ("NOUN", "PROPN", "NUM", "X")
_HEDGES = word_list("values.hedges")


def find_values(tree: Tree, senses: Senses, addresses: Sequence[bool]) -> list[Phrase]:
    """Values that do not overlap. Dates and times win over amounts, and those over entities."""
    taken = list(addresses)
    values = []
    for first, last, label in (*_written(tree), *_amounts(tree, senses), *_entities(tree)):
        if not any(taken[first : last + 1]):
            taken[first : last + 1] = [True] * (last + 1 - first)
            head = tree.head_of(first, last)
            sorts = senses.known(PHONE_NUMBER) if label == "PHONE" else senses.of_entity(label)
            values.append(Phrase(first, last, head, "value", sorts, Evidence.MARKED))
    return values


def _written(tree: Tree) -> Iterator[TypedSpan]:
    """Telephone numbers, dates and times, which are known by their form."""
    ends = {word.end: index for index, word in enumerate(tree.words)}
    openings = [
        (index, tree.words[index].start)
        for index, text in enumerate(tree.lower)
        if text[0] in "0123456789+(" or text[:3] in _OPENINGS
    ]
    for pattern in (_PHONE, _WHEN):
        end = 0
        for index, start in openings:
            if start >= end and (match := pattern.match(tree.text, start)):
                end = match.end()
                if end in ends:
                    yield index, ends[end], str(match.lastgroup)


def _amounts(tree: Tree, senses: Senses) -> Iterator[TypedSpan]:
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
                    if last < after - 1 or _starts_another(tree, index, after):
                        break
                    last = after
            if label or tree.lower[last] in _MULTIPLIERS:
                first -= tree.word_at(first - 1) == "a" and tree.lower[first].endswith("illion")
                first -= tree.lower[first] == "a" and tree.word_at(first - 1) == "half"
                hedged = tree.word_at(first - 1) in _HEDGES
                yield first - hedged, last, label or "CARDINAL"
        index = last + 1


def _starts_another(tree: Tree, first: int, index: int) -> bool:
    """Whether a word starts a second number, as "two" does in "$10 million two weeks ago"."""
    return tree.words[first].text[0].isdigit() and tree.lower[index] in _SMALL_NUMBERS


def _unit(tree: Tree, index: int, senses: Senses) -> str | None:
    """The entity type if the word is a unit, "" if a unit may still follow, or else None."""
    word, text = tree.words[index], tree.lower[index]
    sorts = (senses.of_noun(word.lemma) or senses.of_noun(word.text))[:1]
    if text in _PERCENT:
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


def _entities(tree: Tree) -> Iterator[TypedSpan]:
    """The entity recogniser's values, except those that look like capitalised names."""
    words = tree.words
    for first, word in enumerate(words):
        if word.entity not in VALUE_TYPES or not word.begins_entity:
            continue
        last = first
        while tree.follows_on(last + 1) and words[last + 1].entity:
            if words[last + 1].begins_entity:
                break
            last += 1
        if words[last].tag == "POS" and first < last:
            last -= 1
        if tree.lower[first] == "the" and first < last:
            first += 1
        if words[last].pos == "PUNCT" and first < last:
            last -= 1
        stretch = range(first, last + 1)
        named = any(
            (words[index].tag.startswith("NNP") or (index > first and words[index].tag != "CD"))
            and words[index].text[0].isupper()
            and not _CALENDAR_WORD.fullmatch(tree.lower[index])
            and tree.lower[index] not in _SMALL_NUMBERS
            for index in stretch
        )
        if not named and len(stretch) <= LONGEST_VALUE:
            yield first, last, word.entity
