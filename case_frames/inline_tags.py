"""Inline tags: `<speaker>Ada</speaker>` marks the text between the tags as the filler of a slot.

This is not XML. Tags of different names may cross, nothing is escaped, and whatever is not the tag
of a slot is text. Names are read in lower case.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from case_frames.documents import Annotation, Document, outermost_first
from prolog.errors import SortalError, suggestion, warn

MOST_NAMES = 1000  # Of slots, in one document.

_TAG = re.compile(r"<(/?) {0,3}([^\W\d][\w.-]{0,99}) {0,3}>")
_WORD = re.compile(r"\S+")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


class Tag(NamedTuple):
    start: int
    end: int
    name: str
    closes: bool

    def __str__(self) -> str:
        return f"</{self.name}>" if self.closes else f"<{self.name}>"


def tags(text: str) -> Iterator[Tag]:
    """Everything that has the form of a tag, whether or not it names a slot."""
    for match in _TAG.finditer(text):
        yield Tag(match.start(), match.end(), match[2].lower(), bool(match[1]))


def tag_name(slot: str) -> str:
    """The nearest name to a slot's that a tag can have."""
    name = re.sub(r"[^\w.-]", "_", slot.lower())
    return (name if re.match(r"[^\W\d]", name) else f"_{name}")[:100]


def slot_names(texts: Iterable[str]) -> set[str]:
    """The names that these texts both open and close."""
    seen = {(tag.name, tag.closes) for text in texts for tag in tags(text)}
    return {name for name, closes in seen if closes and (name, False) in seen}


def corpus_tags(
    texts: Callable[[], Iterable[str]], slots: Iterable[str], only_slots: bool
) -> tuple[set[str], set[str]]:
    """The names that are tags in these texts, and those of them that mark passages.

    With `only_slots`, a name outside `slots` is a tag only if it is paired in a text that also has
    tags of `slots`. Such a text is from a training corpus, of whose slots the model learned some.
    """
    known = {slot.lower() for slot in slots}
    paired = slot_names(text for text in texts() if not only_slots or known & slot_names([text]))
    return paired | known, passage_names(texts()) if paired else set()


def passage_names(texts: Iterable[str]) -> set[str]:
    """The names that mostly enclose several lines, as a tag for paragraphs does."""
    balance: Counter[str] = Counter()
    for text in texts:
        opened: dict[str, int] = {}
        for tag in tags(text):
            if not tag.closes:
                opened[tag.name] = tag.end
            elif tag.name in opened:
                wraps = text.find("\n", opened.pop(tag.name), tag.start) >= 0
                balance[tag.name] += 1 if wraps else -1
    return {name for name, count in balance.items() if count > 0}


def without_tags(
    tagged: Document, slots: Collection[str], passages: Collection[str] = ()
) -> Document:
    """Turn the tags of `slots` in a document's text into its annotations.

    A tag without its partner is an error, except for one that is left open by the end of the file:
    before nothing but white space or, for a name in `passages`, in the last paragraph.
    """
    pieces: list[str] = []
    opened: defaultdict[str, list[tuple[Tag, int]]] = defaultdict(list)
    pairs: list[tuple[Tag, int, int]] = []
    position = length = 0
    for tag in tags(tagged.text):
        if tag.name not in slots:
            continue
        pieces.append(tagged.text[position : tag.start])
        length += tag.start - position
        position = tag.end
        if not tag.closes:
            opened[tag.name].append((tag, length))
            if len(opened) > MOST_NAMES:
                cause = f"the tags here have more than {MOST_NAMES:,} different names"
                remedy = "If they are not slots, use --format plain."
                raise SortalError(cause, tagged.place, tagged.line_of(tag.start), remedy)
        elif opened[tag.name]:
            pairs.append((*opened[tag.name].pop(), length))
        else:
            raise _unpaired(tag, tagged, slots)
    text = "".join(pieces) + tagged.text[position:]
    for tag, start in sorted(item for stack in opened.values() for item in stack):
        rest = text[start:].rstrip()
        dangles = not rest or (tag.name in passages and not _BLANK_LINE.search(rest))
        if not dangles or len(opened[tag.name]) > 1:
            raise _unpaired(tag, tagged, slots)
        cause = f"{tag} is still open at the end of the file, and is ignored"
        warn(cause, tagged.place, tagged.line_of(tag.start))
    return replace(tagged, text=text, annotations=_annotations(pairs, text, tagged))


def _annotations(
    pairs: list[tuple[Tag, int, int]], text: str, tagged: Document
) -> tuple[Annotation, ...]:
    found: set[Annotation] = set()
    empty: dict[str, Tag] = {}
    words = [match.span() for match in _WORD.finditer(text)] if pairs else []
    for tag, start, end in pairs:
        first = bisect_right(words, start, key=itemgetter(1))
        last = bisect_left(words, end, key=itemgetter(0)) - 1
        if start < end and first <= last:
            found.add(Annotation(max(start, words[first][0]), min(end, words[last][1]), tag.name))
        else:
            empty.setdefault(tag.name, tag)
    for tag in empty.values():
        warn(f"{tag} encloses no text, and is ignored", tagged.place, tagged.line_of(tag.start))
    return tuple(sorted(found))


def _unpaired(tag: Tag, tagged: Document, slots: Collection[str]) -> SortalError:
    partner = tag._replace(closes=not tag.closes)
    cause = f"{tag} closes a tag that is not open" if tag.closes else f"{tag} is never closed"
    remedy = f"Add {partner}, or remove {tag}."
    for other in tags(tagged.text):
        unknown = other.name not in slots and other.closes == partner.closes
        if unknown and suggestion(other.name, [tag.name]):
            remedy = f"Is {other} on line {tagged.line_of(other.start)} a misspelt {partner}?"
            break
    return SortalError(cause, tagged.place, tagged.line_of(tag.start), remedy)


def with_tags(document: Document) -> str:
    """The text with its annotations as tags, which `without_tags` reads as the same document."""
    marks: list[tuple[int, int, int, str]] = []
    nested = outermost_first(document.annotations)
    for rank, annotation in enumerate(nested):
        marks.append((annotation.start, 1, rank, f"<{annotation.slot}>"))
        marks.append((annotation.end, 0, -rank, f"</{annotation.slot}>"))
    pieces: list[str] = []
    position = 0
    for offset, _, _, mark in sorted(marks):
        pieces += document.text[position:offset], mark
        position = offset
    printed = "".join(pieces) + document.text[position:]
    slots = {annotation.slot.lower() for annotation in nested}
    read = without_tags(replace(document, text=printed), slots)
    plain = {Annotation(a.start, a.end, a.slot) for a in nested}
    if read.text != document.text or set(read.annotations) != plain:
        raise SortalError(
            "cannot be written with inline tags",
            document.place,
            remedy="Tags need lower-case slot names that are not tags in the text already, "
            "annotations without white space at their edges, and no two of one slot that cross.",
        )
    return printed
