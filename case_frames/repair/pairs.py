"""A partner for every start and end tag. The pairs may still cross.

An element with no end tag ends with the element around it, or before the next of its own name
beside it. One with no start tag is the mirror image of that.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from case_frames.corpus.formats.html_pages import END_OPTIONAL, INLINE, KNOWN, VOID, left_open
from case_frames.corpus.markup import GUESS_ATTRIBUTE, MAX_DEPTH
from case_frames.repair.tags import Fault, Markup, Tag
from prolog.errors import SortalError

_BLOCKS = (KNOWN - INLINE) | END_OPTIONAL


def too_deep(line: int | None) -> SortalError:
    cause = f"elements are nested more than {MAX_DEPTH} deep"
    return SortalError(cause, line=line, remedy="Close each element that is opened.")


def pair(markup: Markup) -> None:
    is_html = markup.format == "html"
    tags = list(_with_implied_ends(markup)) if is_html else markup.tags
    _match(tags, markup.faults)
    if is_html:  # As in a browser, an end tag with no start encloses nothing.
        for tag in tags:
            if tag.kind == "end" and tag.partner is None:
                markup.faults.append(Fault(tag.line, "missing start tag", f"</{tag.name}> is gone"))
        tags = [tag for tag in tags if tag.kind != "end" or tag.partner]
    last = len(markup.text.rstrip())
    tags = _supplied(tags, "end", max(last, tags[-1].offset if tags else 0), markup.faults)
    first = len(markup.text) - len(markup.text.lstrip())
    edge = min(first, tags[0].offset if tags else 0)
    markup.tags = _supplied(reversed(tags), "start", edge, markup.faults)[::-1]


def _match(tags: Iterable[Tag], faults: list[Fault]) -> None:
    """An end tag belongs to the latest open tag of its name, in any letter case."""
    opened = defaultdict[str, list[Tag]](list)
    for tag in tags:
        if tag.kind == "start":
            opened[tag.name.lower()].append(tag)
        elif tag.kind == "end" and opened[tag.name.lower()]:
            start = opened[tag.name.lower()].pop()
            tag.partner, start.partner = start, tag
            if start.name != tag.name:
                faults.append(Fault(tag.line, "bad name", f"</{tag.name}> is now </{start.name}>"))


def _supplied(
    tags: Iterable[Tag], missing: Literal["start", "end"], edge: int, faults: list[Fault]
) -> list[Tag]:
    """The tags with the missing ones among them. For start tags, all is in reverse order."""
    done: list[Tag] = []
    place: dict[Tag, int] = {}  # Of each tag that is open.
    paired: list[Tag] = []
    lone: list[Tag] = []
    named = defaultdict[str, list[Tag]](list)

    def close_from(first: int, offset: int) -> None:
        while lone and place[lone[-1]] >= first:
            tag = named[lone.pop().name.lower()].pop()
            done.append(_guess(tag, Tag(missing, tag.name, offset, tag.line), faults))

    for tag in tags:
        if tag.kind == missing and tag.partner:
            close_from(place.pop(tag.partner), tag.offset)
        elif tag.kind in ("start", "end") and tag.kind != missing:
            while paired and paired[-1] not in place:
                paired.pop()
            for twin in named[tag.name.lower()][-1:]:
                if twin.offset != tag.offset and not (paired and place[paired[-1]] > place[twin]):
                    close_from(place[twin], tag.offset)
            place[tag] = len(done)
            (paired if tag.partner else lone).append(tag)
            if not tag.partner:
                named[tag.name.lower()].append(tag)
        done.append(tag)
    close_from(0, edge)
    return done


def _guess(tag: Tag, supplied: Tag, faults: list[Fault]) -> Tag:
    tag.partner, supplied.partner = supplied, tag
    start, shown = (tag, tag.name) if tag.kind == "start" else (supplied, f"/{tag.name}")
    start.attributes += ((GUESS_ATTRIBUTE, supplied.kind),)
    detail = f"the {supplied.kind} of <{shown}> is a guess"
    faults.append(Fault(tag.line, f"missing {supplied.kind} tag", detail))
    return supplied


def _with_implied_ends(markup: Markup) -> Iterator[Tag]:
    """HTML's own rules end a paragraph, an item or a cell. Those ends are no guesses."""
    opened: list[tuple[str, Tag]] = []
    inside: Counter[str] = Counter()
    for tag in markup.tags:
        if tag.kind == "end" and tag.name in VOID:
            continue
        kept = len(opened)
        if tag.kind == "end" and inside[tag.name]:
            kept = next(n for n in reversed(range(kept)) if opened[n][0] == tag.name)
        elif tag.kind in ("start", "empty"):
            kept = left_open(opened, tag.name)
        while len(opened) > kept:
            name, start = opened.pop()
            inside[name] -= 1
            if name in END_OPTIONAL and (tag.kind, tag.name) != ("end", name):
                markup.faults.append(Fault(start.line, "implied end tag", f"</{name}> is added"))
                yield Tag("end", name, tag.offset, tag.line)
        if tag.kind == "start" and tag.name in _BLOCKS:
            opened.append((tag.name, tag))
            inside[tag.name] += 1
            if len(opened) > MAX_DEPTH:
                raise too_deep(tag.line)
        yield tag
