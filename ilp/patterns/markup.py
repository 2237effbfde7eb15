"""HTML and XML structure as facts, whether a reader took the tags out or they stand as text."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from case_frames.documents import Document, Element
from prolog.interning import Tables
from prolog.terms import Term

if TYPE_CHECKING:
    from ilp.patterns.facts import Positions

_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)(/|\s[^<>]*+)?>")
_ATTRIBUTE = re.compile(r"""([\w:-]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?""")

Tag = tuple[str, str, int, int]  # "open" or "close", the name, and its characters.


def add_markup(tables: Tables, positions: "Positions") -> None:
    rows: dict[str, list[tuple[Term, ...]]] = defaultdict(list)
    for number, document in enumerate(positions.facts.tokens.documents):
        elements, tags = _structure(document)
        if not tags:
            continue
        offsets = np.array([(e.start, e.end) for e in elements] + [t[2:] for t in tags], np.intp)
        flat = offsets.ravel()
        places = positions.covering(np.full(len(flat), number), flat, flat)[0].reshape(-1, 2)
        for index, (element, place) in enumerate(zip(elements, places.tolist(), strict=False)):
            for name, row in _element_facts(f"{document.id}#x", index, element, place):
                rows[name].append(row)
        for (kind, name, _, _), place in zip(tags, places[len(elements) :].tolist(), strict=True):
            rows[f"dial_{kind}"].append((name, *place))
            rows["@HtmlTag"].append(tuple(place))
    for name in "element", "open", "close", "attribute", "has":
        tables.add_terms(f"dial_{name}", 3, dict.fromkeys(rows[f"dial_{name}"]))
    for name in "dial_named", "dial_parent", "@HtmlTag":
        tables.add_terms(name, 2, dict.fromkeys(rows[name]))


def _element_facts(
    stem: str, index: int, element: Element, place: list[int]
) -> Iterator[tuple[str, tuple[Term, ...]]]:
    own = f"{stem}{index}"
    yield "dial_element", (own, *place)
    yield "dial_named", (own, element.name.lower())
    if element.parent is not None:
        yield "dial_parent", (own, f"{stem}{element.parent}")
    for key, value in element.attributes:
        yield "dial_attribute", (own, key.lower(), value)
        for part in value, *(value.split() if key.lower() == "class" else ()):
            yield "dial_has", (own, key.lower(), part)


def _structure(document: Document) -> tuple[list[Element], list[Tag]]:
    if not document.elements:
        return _written_structure(document.text)
    tags = [
        (kind, element.name.lower(), at, at)
        for element in document.elements
        for kind, at in (("open", element.start), ("close", element.end))
    ]
    return list(document.elements), tags


def _written_structure(text: str) -> tuple[list[Element], list[Tag]]:
    """An element is what lies between a tag and its partner. One that is never closed is empty."""
    elements: list[Element] = []
    tags: list[Tag] = []
    unclosed: dict[str, list[int]] = defaultdict(list)
    for found in _TAG.finditer(text):
        name, rest = found[2].lower(), found[3] or ""
        tags.append(("close" if found[1] else "open", name, *found.span()))
        if not found[1]:
            pairs = ((key, html.unescape("".join(v))) for key, *v in _ATTRIBUTE.findall(rest))
            unclosed[name] += [] if rest.endswith("/") else [len(elements)]
            elements.append(Element(name, found.end(), found.end(), None, tuple(pairs)))
        elif unclosed[name]:
            index = unclosed[name].pop()
            elements[index] = replace(elements[index], end=found.start())
    around: list[int] = []
    for index, element in enumerate(elements):
        while around and elements[around[-1]].end < element.start:
            around.pop()
        elements[index] = replace(element, parent=around[-1] if around else None)
        around.append(index)
    return elements, tags
