"""The values of a span in its place: its neighbours may change them, and its verb places a date."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from case_frames.english import dates
from case_frames.english.quantities import LONGEST, may_be_part, quantity
from case_frames.english.tense import tenses
from case_frames.english.word_lists import word_list, word_table
from case_frames.semantics.structures import Analysis
from case_frames.semantics.tree import Tree
from case_frames.semantics.values import NO_UNIT, CalendarDate, Quantity, TimeOfDay, Values

REACH = 5  # The words on each side that may belong to the same amount.

_NUMBERS = "|".join(word_list("values.small_numbers") | word_list("dates.number_stems"))
# Every value has one of these, and most spans have none.
_MAY_BE_VALUE = re.compile(
    rf"\d|\b(?:{_NUMBERS}|{dates.MONTH}|\w+illion|week|month|year|noon)"
    r"|day|night|tomorrow|^this ",
    re.I,
)
_YEAR = re.compile(r"(?:1[0-9]|20|21)\d\d")
_JOINED_BEFORE = re.compile(r"(?:\w|\d[.,:/]|#)\Z")
_JOINED_AFTER = re.compile(r"\w|[.,:/]\d")
_SPLIT_DECIMAL = re.compile(r"(?<![\w.,])\d\d?\. \d\Z")
_MILITARY_TIME = re.compile(r"\bat (?:\w+ )?(?:[01]\d|2[0-3])[0-5]\d\Z", re.I)
_TIME_ENDS = re.compile(r" ?(?:--?|–|to|until) ?(\d\d?(?:[:.]\d\d)? ?[ap]\.? ?m)\b", re.I)
_ZONE_FOLLOWS = re.compile(rf" (?:{dates.ZONE})\b", re.I)
_EARLIER_MESSAGE = re.compile(
    r"^[ >]*(?:-+ ?(?:original|forwarded) message|begin forwarded message)", re.I | re.M
)
_TIME_GOES_ON = re.compile(r" ?[ap]\.? ?m\b", re.I)
_DATE_GOES_ON = re.compile(
    r" ?,? (?:of )?(?:\d{4}\b|(?:last|next|that|this|the \w+|each|every) (?:year|week|month))"
    rf"| ?,? (?:the )?(?:\d\d?(?:st|nd|rd|th)? (?:of )?)?{dates.MONTH}"
    r"| (?:before|after) (?:last|next)",
    re.I,
)
_OTHER_ANCHORS = word_list("dates.other_anchors")
_PLACING, _FORWARD = word_list("dates.placing_prepositions"), word_list("dates.forward_looking")
_STEPS = word_table("dates.steps")
_MONTH = re.compile(dates.MONTH, re.I)
_BEFORE_YEARS, _CHANGES = word_list("dates.before_years"), word_list("quantities.changes")


def values_of_text(text: str) -> Values:
    """The values of a text that has no document, judged by its wording alone."""
    found = quantity(text)
    own = found if found and found.number is not None else None
    return Values(own, found, dates.calendar_date(text), dates.time_of_day(text))


def _time(text: str, after: str) -> TimeOfDay | None:
    """In "3:30-5:00 pm", the start is the last 3:30 before the end."""
    if _TIME_GOES_ON.match(after) or (time := dates.time_of_day(text)) is None:
        return None
    ending, written = _TIME_ENDS.match(after), re.fullmatch(r"(\d\d?):\d\d", text)
    end = dates.time_of_day(ending[1]) if ending else None
    if time.hour is None and written and end and end.hour is not None:
        return time._replace(hour=(end.hour - (end.hour - int(written[1])) % 12) % 24)
    return time


class SpanValues:
    """The values of the spans of one document."""

    def __init__(self, analysis: Analysis) -> None:
        self._document, self._words = analysis.document, analysis.words
        self._text = analysis.document.text

    @cached_property
    def _today(self) -> dates.Days:
        return dates.document_days(self._document)

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._document.lined_text, self._words)

    @cached_property
    def _tenses(self) -> list[str]:
        return tenses(self._tree)

    @cached_property
    def _starts(self) -> list[int]:
        return [word.start for word in self._words]

    @cached_property
    def _own_date(self) -> CalendarDate | None:
        return dates.known_parts(self._today)

    @cached_property
    def _end_of_own_message(self) -> int:
        found = _EARLIER_MESSAGE.search(self._document.lined_text)
        return found.start() if found else len(self._text)

    def document_date(self) -> CalendarDate | None:
        return self._own_date

    def at(self, start: int, end: int) -> Values:
        text = " ".join(self._text[start:end].split()) if end - start < 2 * LONGEST else ""
        if not _MAY_BE_VALUE.search(text) or not self._words or self._is_cut(start, end):
            return Values()
        first = max(bisect_right(self._starts, start) - 1, 0)
        last = max(bisect_left(self._starts, end) - 1, first)
        after = re.sub(r"\s+", " ", self._text[end : end + 40])
        zone = _ZONE_FOLLOWS.match(after) if text.isdigit() else None
        if zone and (time := dates.time_of_day(text + zone[0])):  # "1130 GMT"
            return Values(time=time)
        own, whole = self._quantities(text, start, end, first, last)
        is_bare = whole is not None and whole.unit == NO_UNIT
        if is_bare and self._is_no_number(end, first, last):
            return Values()
        if _YEAR.fullmatch(text):
            is_year = (whole is None or is_bare) and self._is_year(first)
            return Values(date=dates.calendar_date(text)) if is_year else Values(own, whole)
        if own and own.unit == NO_UNIT and self._is_in_date_or_time(first, last, after):
            return Values()
        date = None if whole else self._date(text, first, last, after)
        return Values(own, whole, date, _time(text, after))

    def _is_cut(self, start: int, end: int) -> bool:
        """Whether it is a piece of a word, a code or a number, as 52 is in "B-52" and "3.52"."""
        before, text = self._text[max(start - 2, 0) : start], self._text
        is_code = before[-1:] == "-" and before[0].isupper() and text[start].isdigit()
        # Tokenised text has "2. 68%".
        around = text[max(start - 5, 0) : start + 1], text[max(end - 3, 0) : end + 3]
        if any(_SPLIT_DECIMAL.search(each) for each in around):
            return True
        return bool(is_code or _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(text, end))

    def _quantities(
        self, text: str, start: int, end: int, first: int, last: int
    ) -> tuple[Quantity | None, Quantity | None]:
        """What the span states, and what the longest amount around it does.

        "$3" has no quantity in "$3 million", and nor has "5" in "5 to 10 million".
        """
        if (own := quantity(text)) is None:
            return None, None
        whole, is_change = own, False
        for left, right in self._wider(first, last):
            wide = self._text[min(self._starts[left], start) : max(self._words[right].end, end)]
            if found := quantity(" ".join(wide.split())):
                # In "rose 2 dlrs to 50 dlrs" and "from 5 to 10 pct", the numbers are no range.
                is_change = found.number is None and self._is_change(left, right)
                whole = found
                break
        # "151 mln" in "151 mln stg", and "$5 million" in "$5 million Canadian dollars".
        if (unit := whole.unit.partition("_per_")[0]) != own.unit.partition("_per_")[0]:
            own = own._replace(unit=whole.unit if own.unit == NO_UNIT else unit)
        is_stated = own.number is not None and own.number in whole[:2]
        if is_change:
            return (own, own) if is_stated else (None, None)
        is_part = is_stated or whole.number is None
        return own if is_stated else None, whole if is_part else None

    def _wider(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The runs of words around these, the longest first."""
        tree, left, right = self._tree, first, last
        while left > first - REACH and tree.follows_on(left) and self._may_join(left - 1):
            left -= 1
        while right < last + REACH and tree.follows_on(right + 1) and self._may_join(right + 1):
            right += 1
        runs = ((a, b) for a in range(left, first + 1) for b in range(last, right + 1))
        return iter(sorted(runs, key=lambda run: run[0] - run[1]))

    def _may_join(self, index: int) -> bool:
        word = self._words[index]
        if word.dep == "prep" and word.lemma in ("over", "under", "above", "below"):
            return False  # "control over 500 shares"
        return may_be_part(word.text)

    def _is_change(self, left: int, right: int) -> bool:
        tree = self._tree
        if (to := next((i for i in range(left + 1, right) if tree.lower[i] == "to"), None)) is None:
            return False
        has_unit = self._words[to - 1].tag != "CD"
        return has_unit or (left > 0 and self._words[left - 1].lemma in _CHANGES)

    def _is_no_number(self, end: int, first: int, last: int) -> bool:
        """Whether it is the pronoun "one", or may be a time of day such as "at 1830"."""
        tree = self._tree
        if tree.lower[last] == "one" and first == last:
            return self._words[last].dep != "nummod" and tree.word_at(last + 1) not in ("of", "or")
        return bool(_MILITARY_TIME.search(" ".join(self._text[max(end - 30, 0) : end].split())))

    def _is_year(self, index: int) -> bool:
        """Whether a number of four digits is a year, rather than a count such as "2000 people"."""
        tree, word = self._tree, self._words[index]
        before = tree.word_at(index - 1)
        if _MONTH.fullmatch(before) or (before == "," and word.entity == "DATE"):
            return True
        counts = word.dep == "nummod" and word.head > index and self._words[word.head].tag == "NNS"
        return word.entity == "DATE" or (before in _BEFORE_YEARS and not counts)

    def _is_in_date_or_time(self, first: int, last: int, after: str) -> bool:
        tree = self._tree
        is_second = tree.word_at(first - 1) in ("and", "to", "-", "or")  # "April 9 and 13"
        near = (first - 1, last + 1, *[first - 3] * is_second)
        beside = (index for index in near if _MONTH.fullmatch(tree.word_at(index)))
        is_day = (
            first == last
            and len(tree.lower[first]) < 3
            and any(not tree.is_verb(i) for i in beside)
        )
        return is_day or bool(_TIME_GOES_ON.match(after)) or after.startswith(" o'clock")

    def _is_month(self, index: int) -> bool:
        """The name of a month may also be that of a firm or a person, or be a verb."""
        word, before = self._words[index], self._words[max(index - 1, 0)]
        if word.dep in ("nsubj", "nsubjpass", "poss") or before.sentence < word.sentence:
            return False
        return word.entity == "DATE" or (not word.entity and word.pos == "PROPN")

    def _date(self, text: str, first: int, last: int, after: str) -> CalendarDate | None:
        if _MONTH.fullmatch(text) and not self._is_month(first):
            return None
        step = self._tree.word_at(first - 1) if self._tree.follows_on(first) else ""
        if step in _STEPS and self._tree.word_at(first - 2) != "the" and not text[0].isdigit():
            text, first = f"{step} {text}", first - 1  # The mention in "last Friday" is "Friday".
        stated, own = dates.calendar_date(text), self._own_date
        if own is None or self._is_quoted(first) or self._has_other_anchor(text, first, after):
            return stated
        past, future = (
            dates.calendar_date(text, self._today, s) for s in (dates.PAST, dates.FUTURE)
        )
        if past == future == stated:
            return stated
        found = dates.calendar_date(text, self._today, self._sides(first, last))
        is_counted = stated and not stated.year and not re.search(r"last|next|this", text, re.I)
        if found and is_counted and self._years_near(first) - {own.year, found.year}:
            return stated  # "It grew in 1998. In March it bought a mill."
        return found

    def _is_quoted(self, index: int) -> bool:
        """Whether a word is in an earlier message, which was written on another day."""
        start, text = self._starts[index], self._document.lined_text
        line = text[text.rfind("\n", 0, start) + 1 : start]
        return start > self._end_of_own_message or line.lstrip().startswith(">")

    def _has_other_anchor(self, text: str, first: int, after: str) -> bool:
        """Whether its neighbours say which is meant: "every Tuesday", "March of that year"."""
        tree = self._tree
        before = tree.word_at(first - 1) if tree.follows_on(first) else ""
        if text.lower() in ("today", "yesterday", "tomorrow"):
            return before in ("before", "after") and tree.word_at(first - 2) == "day"
        if before in _OTHER_ANCHORS and self._words[first - 1].pos != "SCONJ":
            return True
        has_day = _MONTH.fullmatch(text) and (after[1:2].isdigit() or before.isdigit())
        has_year = _MONTH.search(text) and re.match(r" \d\d\b(?![:.]\d)", after)
        return bool(has_day or has_year or _DATE_GOES_ON.match(after))

    def _years_near(self, index: int) -> set[int]:
        """The years that are named before this word, in its sentence or the one before."""
        words, years = self._words, set()
        for at in range(index - 1, max(index - 100, -1), -1):
            if words[at].sentence < words[index].sentence - 1:
                break
            if _YEAR.fullmatch(words[at].text) and self._is_year(at):
                years.add(int(words[at].text))
        return years

    def _sides(self, first: int, last: int) -> dates.Sides:
        """The side of the document's date that the tense of the governing verb points to."""
        tree, words = self._tree, self._words
        at = tree.head_of(first, last)
        while words[at].head != at and words[at].entity == words[words[at].head].entity == "DATE":
            at = words[at].head
        if words[at].dep == "pobj":
            at = words[at].head
        if tree.lower[at] == "since":
            return dates.PAST
        is_placed = words[at].tag != "IN" or tree.lower[at] in _PLACING
        verb = words[at].head
        if not tree.is_verb(verb):  # "bought a mill in March", but not "the March meeting"
            if words[at].tag != "IN" or words[verb].dep != "dobj" or words[verb].lemma in _FORWARD:
                return dates.EITHER
            verb = words[verb].head
        tense, above = self._tenses[verb], words[verb].head
        if tense == "future":
            return dates.FUTURE if tree.lower[at] not in ("from", "after", "of") else dates.EITHER
        if words[verb].dep == "xcomp" and words[above].lemma in _FORWARD:
            return dates.FUTURE if self._tenses[above] == "present" else dates.EITHER
        is_modal = any(words[each].tag == "MD" for each in tree.children(verb, ("aux",)))
        is_past = tense == "past" and is_placed and not is_modal
        return dates.PAST if is_past and words[verb].lemma not in _FORWARD else dates.EITHER
