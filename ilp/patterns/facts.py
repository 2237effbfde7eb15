"""The facts that patterns add to those of documents: positions, scanner features and markup.

HTML and XML give the same facts whether a reader took the tags out or they stand in the text.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from case_frames.documents import Document, Element
from case_frames.facts.tables import Facts
from prolog.interning import Ids, Tables
from prolog.terms import Term

TOKEN_FEATURES: dict[str, Callable[[str], bool]] = {
    "Any": lambda text: True,
    "Word": lambda text: text[0].isalpha(),
    "Capital": lambda text: text[0].isupper(),
    "AllCaps": str.isupper,
    "Lower": lambda text: text[0].islower(),
    "Number": lambda text: text[0].isdigit(),
    "Punctuation": lambda text: not text[-1].isalnum() and not text[0].isalpha(),
}
UNITS = ("Line", "Sentence", "Paragraph", "Document")
BOUNDARIES = tuple(f"{unit}{edge}" for unit in UNITS for edge in ("Start", "End"))
FEATURES = (*TOKEN_FEATURES, *UNITS, *BOUNDARIES, "HtmlTag")

_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)(/|\s[^<>]*+)?>")
_ATTRIBUTE = re.compile(r"""([\w:-]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?""")

Tag = tuple[str, str, int, int]  # "open" or "close", the name, and its characters.


class Positions:
    """Token number t of document number d stands between positions t + d and t + d + 1."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.symbols = facts, facts.symbols
        tokens, documents = facts.tokens, np.arange(len(facts.names))
        self.before: Ids = np.arange(len(tokens)) + tokens.document  # The position of each token.
        self.document: Ids = np.repeat(documents, np.diff(tokens.first_token) + 1)
        self.first: Ids = (tokens.first_token[:-1] + documents)[self.document]
        self.last: Ids = (tokens.first_token[1:] + documents)[self.document]
        self._ids = self.symbols.ids(range(len(self) + 1))

    def __len__(self) -> int:
        return len(self.document)

    def ids(self, numbers: Ids) -> Ids:
        small = not len(numbers) or 0 <= numbers.min() <= numbers.max() < len(self._ids)
        return self._ids[numbers] if small else self.symbols.integers(numbers)

    def numbers(self, ids: Ids) -> Ids:
        return self.symbols.numbers(ids).astype(np.intp)

    def covering(self, document: Ids, start: Ids, end: Ids) -> tuple[Ids, Ids]:
        """The positions around the tokens that some ranges of characters touch."""
        first, last = self.facts.tokens.covering(document, start, end)
        return first + document, np.maximum(first, last + 1) + document

    @cached_property
    def _places(self) -> list[list[int]]:
        """For each position: its document, the next token's start and the last one's end."""
        places = np.array([self.document] * 3)
        places[1, self.before] = self.facts.tokens.start
        places[2, self.before + 1] = self.facts.tokens.end
        return [column.tolist() for column in places]

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """The characters of the tokens between two different positions."""
        return self._places[1][start], self._places[2][end]

    def text(self, start: int, end: int) -> str:
        if start >= end:
            return ""
        numbers, starts, ends = self._places
        return self.facts.tokens.documents[numbers[start]].text[starts[start] : ends[end]]


def pattern_tables(positions: Positions) -> Tables:
    """The documents' own tables, which are left as they are, and the further ones."""
    facts, tables = positions.facts, Tables()
    tables.symbols, tables.rows = facts.symbols, dict(facts.tables.rows)
    every, before = positions.ids(np.arange(len(positions))), positions.before
    tables.add("dial_position", every)
    tables.add("dial_document", every, facts.document_ids[positions.document])
    tables.add("dial_token", every[before], facts.token_ids, every[before + 1])
    _add_features(tables, positions)
    _add_extents(tables, positions)
    add_markup(tables, positions)
    return tables


def _add_features(tables: Tables, positions: Positions) -> None:
    tokens, before, ids = positions.facts.tokens, positions.before, positions.ids
    texts: dict[str, int] = {}
    which = np.array([texts.setdefault(text, len(texts)) for text in tokens.text], np.intp)
    for name, test in TOKEN_FEATURES.items():
        at = before[np.array([test(text) for text in texts], bool)[which]]
        tables.add(f"@{name}", ids(at), ids(at + 1))
    for unit in UNITS:
        starts = getattr(tokens, f"starts_{unit.lower()}")
        first, after = ids(before[starts]), ids(before[np.roll(starts, -1)] + 1)
        tables.add(f"@{unit}", first, after)
        tables.add(f"@{unit}Start", first, first)
        tables.add(f"@{unit}End", after, after)


def _add_extents(tables: Tables, positions: Positions) -> None:
    facts = positions.facts
    labelled = tables.rows["annotation", 2][:, 0]
    things = np.unique(np.concatenate([facts.token_ids, facts.mention_ids, labelled]))
    start, end, _ = facts.extents(things)
    places = positions.covering(facts.document_of(things), start, end)
    tables.add("dial_extent", things, *map(positions.ids, places))
    verbs = [
        (number, analysis.words[frame.word].start)
        for number, analysis in enumerate(facts.analyses)
        for frame in analysis.frames
    ]
    document, start = np.array(verbs, np.intp).reshape(-1, 2).T
    at, _ = positions.covering(document, start, start + 1)
    events = tables.rows["frame", 6][:, 0].astype(np.intp)
    tables.add("dial_frame", events, positions.ids(at))
    modalities = (frame.modality for analysis in facts.analyses for frame in analysis.frames)
    tables.add("dial_modality", events, facts.symbols.ids(modalities))


def add_markup(tables: Tables, positions: Positions) -> None:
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
    """The elements and tags written in a text. An element that is never closed is empty."""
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
