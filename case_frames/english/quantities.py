"""The number and the unit that a text states: "$3 million", "twelve pct", "5 to 10 km".

text2num reads numbers in words, and Babel has the CLDR's names of currencies and units. A text
has a quantity only if all of it is read, and only one reading is likely.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.values import NO_UNIT, Number, Quantity

Words = tuple[str, ...]

LONGEST = 160  # Characters.
LARGEST = 10**18

_TOKEN = re.compile(
    r"(?i:u\.s\.?|approx\.|rs\.)|[A-Za-z]{0,3}[$¥]|\d+(?:[.,/]\d+)*|(?<!\w)\.\d+|°?[^\W\d_]+|\S"
)
_HYPHEN = re.compile(r"(?<=[^\W_])-\s?(?=[^\W\d])")
_ENGLISH = re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?")
_CONTINENTAL = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d\d?")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"([1-9]\d?)/(2|3|4|5|8|10|16|32|64)")
_DASHES = ("-", "–", "−")


def _phrases(key: str) -> set[Words]:
    return {tuple(phrase.split("_")) for phrase in word_list(f"quantities.{key}")}


def _numbers(key: str) -> dict[str, int]:
    return {word: int(value) for word, value in word_table(f"quantities.{key}").items()}


_LOWER, _UPPER = _phrases("lower_bounds"), _phrases("upper_bounds")
_ENDINGS = _phrases("endings")
_OPENINGS = (_phrases("approximations") | _LOWER | _UPPER) - _ENDINGS
_MULTIPLIERS, _OF_MONEY = _numbers("multipliers"), _numbers("money_multipliers")
_FRACTIONS, _SPELLINGS = _numbers("fractions"), word_table("quantities.spellings")
_COUNTED, _SHARED = word_list("quantities.counted"), word_list("quantities.shared_currencies")


class _Amount(NamedTuple):
    number: Fraction
    scale: int  # That of its last word, such as "million".
    unit: str


class _Vocabulary(NamedTuple):
    signs: dict[str, str]  # Of currencies, before a number.
    currencies: dict[Words, str]
    units: dict[Words, str]
    short_units: dict[Words, str]  # Their letter case counts: mW is not MW.


@lru_cache(maxsize=2**14)
def quantity(text: str) -> Quantity | None:
    """The quantity that the whole text is, if it is one."""
    if len(text) > LONGEST:
        return None
    if not all(map(_is_known, words := _words(text))):
        return None
    words = words[: len(words) - len(ending := _longest(words, _ENDINGS, at_end=True))]
    qualifiers = {ending}
    while opening := _longest(words, _OPENINGS):
        words = words[len(opening) :]
        qualifiers.add(opening)
    lower, upper = not qualifiers.isdisjoint(_LOWER), not qualifiers.isdisjoint(_UPPER)
    if lower and upper:
        return None
    if amount := _amount(words):
        number = _plain(amount.number * amount.scale)
        return Quantity(None if upper else number, None if lower else number, amount.unit)
    return None if lower or upper else _range(words)


def first_number(text: str) -> Number | None:
    """The first number in digits, or else in words, with its multiplier. Of a range, the lower."""
    tokens = list(_TOKEN.finditer(text))
    digits = [at for at, token in enumerate(tokens) if token[0][-1].isdecimal()][:1]
    for at in digits or (at for at, token in enumerate(tokens) if _is_number_word(token[0])):
        for last in reversed(tokens[at : at + 40]):
            # Words before digits may give a sign or a currency, but no other number.
            for first in tokens[max(at - (2 if digits else 4), 0) : at + 1]:
                piece = text[first.start() : last.end()]
                is_hyphen = piece[0] in _DASHES and text[: first.start()][-1:].isalnum()
                if not is_hyphen and (found := quantity(piece)):
                    return found.high if found.low is None else found.low
    leading = re.search(r"\d{1,18}(?:,\d{3}){0,4}(?:\.\d{1,18})?", text)  # As in "3/4" or "007".
    return _plain(Fraction(leading[0].replace(",", ""))) if leading else None


def may_be_part(text: str) -> bool:
    """Whether some quantity has these words in it."""
    return all(map(_is_known, _words(text)))


@lru_cache(maxsize=2**14)
def _is_known(word: str) -> bool:
    is_free = word[-1].isdecimal() or word.istitle()  # A number, or whose currency it is.
    return is_free or word.lower() in _known_words() or _is_number_word(word)


@cache
def _known_words() -> set[str]:
    known = _vocabulary()
    phrases = (*known.currencies, *known.units, *known.short_units, *_OPENINGS, *_ENDINGS)
    joining = word_list("quantities.joining")
    single = (*joining, *_DASHES, *_FRACTIONS, *_OF_MONEY, *_COUNTED)
    return {*single, *(word.lower() for phrase in phrases for word in phrase)}


def _is_number_word(word: str) -> bool:
    word = word.lower()
    return word in _MULTIPLIERS or word == "half" or _in_words((word,)) is not None


def _words(text: str) -> Words:
    found = _TOKEN.findall(_HYPHEN.sub(" ", text))
    return tuple(_SPELLINGS.get(word.lower(), word) for word in found)


def _lower(words: Words) -> Words:
    return tuple(map(str.lower, words))


def _longest(words: Words, phrases: set[Words], at_end: bool = False) -> Words:
    """The longest of these phrases that opens the words, or else that ends them."""
    pieces = (_lower(words[-n:] if at_end else words[:n]) for n in (3, 2, 1))
    return next((piece for piece in pieces if piece in phrases), ())


def _plain(number: Fraction) -> Number:
    return int(number) if number.denominator == 1 else float(number)


def _range(words: Words) -> Quantity | None:
    """The ends share a unit, and "5 to 10 million" a multiplier too."""
    opener = "".join(_lower(words[:1]))
    words = words[opener == "between" :]
    joints = ("and",) if opener == "between" else ("to", "or", *_DASHES)
    for at, word in enumerate(_lower(words)):
        if word not in joints or not (low := _amount(words[:at])):
            continue
        signed = words[0].lower() in _vocabulary().signs
        high = signed and _amount((words[0], *words[at + 1 :]))
        if not (high := high or _amount(words[at + 1 :])):
            continue
        units = {low.unit, high.unit} - {NO_UNIT}
        if not units and high.scale == 1 and word in _DASHES:
            return None  # A score, a telephone number or some years.
        shares = low.scale == 1 and low.number < high.number and low.number < 1000
        if low.scale == 1 < high.scale and not shares and low.number < 1000:
            return None  # "500 to 2 million"
        least, most = low.number * (high if shares else low).scale, high.number * high.scale
        if len(units) < 2 and least < most:
            return Quantity(_plain(least), _plain(most), units.pop() if units else NO_UNIT)
    return None


def _amount(words: Words) -> _Amount | None:
    """A sign, a currency, a number and a unit, of which only the number is needed."""
    negative = bool(words) and words[0].lower() in (*_DASHES, "minus")
    words = words[negative or words[:1] == ("+",) :]
    if _lower(words[:2]) == ("us", "$"):
        words = words[1:]
    currency = _vocabulary().signs.get(words[0].lower()) if words else None
    words = words[bool(currency) :]
    for cut in range(len(words), 0, -1):
        unit = _unit(words[cut:], currency)
        if unit is None or not (found := _number(_lower(words[:cut]), unit)):
            continue
        number, scale = found
        if number * scale < LARGEST:
            return _Amount(-number if negative else number, scale, unit)
    return None


def _unit(words: Words, currency: str | None = None) -> str | None:
    """The unit that all these words name. "$5 a share" has `usd_per_share`."""
    known, lower = _vocabulary(), _lower(words)
    if not words:
        return currency or NO_UNIT
    if named := known.currencies.get(lower):
        agrees = currency in (None, named) or (currency == "usd" and "dollars" in lower)
        return named if agrees or (currency == "usd" and len(lower[0]) == 3) else None
    if len(words) == 2 and words[0].istitle() and not currency and lower[1].endswith("s"):
        name = lower[1].removesuffix("s")  # "Slovak crowns"
        if (name == "dollar" or name in _SHARED) and not _is_number_word(lower[0]):
            return name
    if not currency and (named := known.units.get(lower) or known.short_units.get(words)):
        return named
    if len(words) > 1 and lower[-2] in ("per", "a", "an", "/"):
        below = lower[-1] if lower[-1] in _COUNTED else _unit(words[-1:])
        if below and (above := _unit(words[:-2], currency)) not in (None, NO_UNIT):
            return f"{above}_per_{below}"
    return None


@cache
def _is_money(unit: str) -> bool:
    return unit.partition("_per_")[0] in _vocabulary().currencies.values()


def _number(words: Words, unit: str) -> tuple[Fraction, int] | None:
    """A number, and the multiplier that follows it."""
    scale = _MULTIPLIERS.get(words[-1]) or (_is_money(unit) and _OF_MONEY.get(words[-1])) or 1
    if scale > 1 and len(words) > 1:
        count = words[:-1]
        if count in (("a",), ("an",)):
            return Fraction(1), scale
        if count[-1] in ("a", "an") and len(count) > 1:  # "half a", "a quarter of a"
            part = _fraction(count[: -2 if count[-2] == "of" else -1])
            return None if part is None else (part, scale)
        number = _count(count, unit, words[-1])
        # In "one million two hundred thousand", the last word multiplies only a part.
        if number is not None and not any(_MULTIPLIERS.get(w, 0) >= scale for w in count):
            return number, scale
    if words in (("half", "a"), ("half", "an")) and unit != NO_UNIT:
        return Fraction(1, 2), 1
    number = _count(words, unit, "")
    return None if number is None else (number, 1)


def _count(words: Words, unit: str, multiplier: str) -> Fraction | None:
    """A number in digits or words, perhaps with a fraction."""
    is_bare = unit == NO_UNIT and not multiplier
    match words:
        case [digits] if digits[-1].isdecimal() and "/" not in digits:
            return _in_digits(digits, unit, multiplier)
        case [digits] if "/" in digits:
            return None if is_bare else _fraction(words)
        case [whole, "-", part] | [whole, part] if whole.isdecimal() and "/" in part:
            return None if (rest := _fraction((part,))) is None else int(whole) + rest
        case [*first, "and", "a" | "one", "half"] if first:
            number = _count(tuple(first), unit, multiplier)
            scaled = first[-1] in _MULTIPLIERS  # "a million and a half"
            return None if number is None or scaled else number + Fraction(1, 2)
        case [digits, "hundred" | "thousand" as word] if digits.isdecimal() and multiplier:
            return Fraction(int(digits) * _MULTIPLIERS[word])
    if "point" in words[1:-1]:
        at = words.index("point")
        parts = [_in_words(words[:at]), *(_in_words((word,)) for word in words[at + 1 :])]
        if None in parts or any(digit and digit > 9 for digit in parts[1:]):
            return None
        return Fraction(f"{parts[0]}.{''.join(map(str, parts[1:]))}")
    if (whole_number := _in_words(words)) is not None:
        return Fraction(whole_number)
    # Alone, "a quarter" and "half" are as often periods as numbers.
    return None if is_bare and words[0] in ("a", "half") else _fraction(words)


def _in_digits(digits: str, unit: str, multiplier: str) -> Fraction | None:
    """A comma is a decimal point only where it cannot separate thousands or the items of a list."""
    is_german = multiplier in ("mio", "mrd")
    if _EITHER.fullmatch(digits) and (is_german or (unit == "eur" and "." in digits)):
        return None if is_german or not multiplier else Fraction(digits)
    if re.match(r"0\d", digits):  # A code, or a time of day.
        return None
    if _ENGLISH.fullmatch(digits):
        return Fraction(digits.replace(",", ""))
    if _CONTINENTAL.fullmatch(digits) and (multiplier or unit != NO_UNIT):
        return Fraction(digits.replace(".", "").replace(",", "."))
    return None


def _fraction(words: Words) -> Fraction | None:
    above: int | None
    match words:
        case [digits] if found := _FRACTION.fullmatch(digits):
            above, below = int(found[1]), int(found[2])
        case ["half"]:
            above, below = 1, 2
        case [count, part] if part in _FRACTIONS:
            above, below = 1 if count == "a" else _in_words((count,)), _FRACTIONS[part]
        case _:
            return None
    return Fraction(above, below) if above and above < below else None


@lru_cache(maxsize=2**12)
def _in_words(words: Words) -> int | None:
    """The library also takes "millions", "o" and a lone "thousand" for numbers."""
    from text_to_num import text2num

    if len(words) > 1 and words[0] == "a" and words[1] in _MULTIPLIERS:
        words = ("one", *words[1:])
    if not words or words[0] in (*_MULTIPLIERS, "and"):
        return None
    if not all(len(w) > 2 and w.isascii() and w.isalpha() and w[-1] != "s" for w in words):
        return None
    try:
        return int(text2num(" ".join(words), "en"))
    except ValueError:
        return None


@cache
def _vocabulary() -> _Vocabulary:
    from babel import Locale
    from babel.numbers import get_currency_name

    def table(key: str) -> dict[Words, str]:
        given = word_table(f"quantities.{key}")
        return {tuple(name.split("_")): unit for name, unit in given.items()}

    english, codes = Locale("en"), word_list("quantities.codes")
    symbols = english.currency_symbols.items()
    signs = {s.lower(): code.lower() for code, s in symbols if not s[-1].isalpha() and s != "¤"}
    signs |= {code: code for code in codes} | word_table("quantities.currency_signs")
    currencies = {
        _lower(_words(get_currency_name(code, count, english))): code.lower()
        for code in map(str, english.currencies)
        for count in (1, 2)
        if not code.startswith("X")  # Gold, silver and units of account.
    }
    currencies |= {(sign,): unit for sign, unit in signs.items()} | table("currencies")
    for name in _SHARED:
        currencies[name,] = currencies[f"{name}s",] = name
    units = {_lower(words): unit for words, unit in _unit_names("long")} | table("units")
    unread = {(form,) for form in word_list("quantities.unread_short_forms")}
    short = {words: unit for words, unit in _unit_names("short") if words not in unread}
    return _Vocabulary(signs, currencies, units, short)


def _unit_names(length: str) -> Iterator[tuple[Words, str]]:
    from babel import Locale
    from babel.units import format_unit

    kinds, unread = word_list("quantities.kinds"), word_list("quantities.unread_units")
    locales = Locale("en", "GB"), Locale("en")
    # The shortest name comes last, so `year` wins over `year-person`.
    for key in sorted(locales[1].unit_display_names, key=len, reverse=True):
        kind, _, name = key.partition("-")
        if key == "concentr-percent" or (kind in kinds and name not in unread):
            for locale in locales:
                for count in (1, 2):
                    written = format_unit(count, key, length, locale=locale)  # type: ignore[arg-type]
                    if words := _words(written.removeprefix(str(count))):
                        yield words, name.replace("-", "_")
