"""The facts that patterns add to those of documents: positions, scanner features and extents."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from case_frames.facts.tables import Facts
from ilp.patterns.markup import add_markup
from prolog.interning import Ids, Tables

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
    tables.add("dial_frame", tables.rows["frame", 6][:, 0].astype(np.intp), positions.ids(at))
