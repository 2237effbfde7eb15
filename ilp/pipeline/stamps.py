"""What a store records of how each document's results were made, such as by which pipeline."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from case_frames.languages import DEFAULT
from case_frames.pipelines import name_in
from ilp.extraction.store import PARTS, Store
from prolog.errors import warn

GIVEN = "a parse that came with the documents"


class Stamp(NamedTuple):
    """It is kept as a JSON list. The release wrote only the first three fields."""

    origin: str = ""  # The document's file, if it had one.
    content: str = ""
    basis: str = ""  # A digest of the model, options, software and outside annotations.
    metadata: str = ""  # A digest of the document's, if it has any.
    language: str = ""
    pipeline: str = ""  # Its label, or "" if the document's own parse was enough.
    parse: str = ""  # A digest of the document's own parse, if that was used.

    @classmethod
    def read(cls, text: str) -> "Stamp":
        """Rows that were stored in some other way have a blank stamp."""
        try:
            return cls(*map(str, json.loads(text)))
        except (ValueError, TypeError):
            return cls()

    def __str__(self) -> str:
        return json.dumps(self)


def _field(part: str, name: str) -> str:
    stamp = f"iif(json_valid({part}_digest), {part}_digest, '[]')"
    return f"json_extract({stamp}, '$[{Stamp._fields.index(name)}]')"


class Parsers:
    """What parsed the documents of a store."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.labels = Counter[str]()  # Of the pipelines, by the number of results.
        self.names: set[str] = set()  # What the trees came from: pipelines, and `GIVEN`.
        for part in PARTS if store.version > 1 else ():
            query = f"SELECT {_field(part, 'pipeline')}, {_field(part, 'parse')} != '', count(*)"
            query += f" FROM sortal_document WHERE {_field(part, 'content')} != '' GROUP BY 1, 2"
            for label, is_given, count in store.select(query):
                label = DEFAULT.default_pipeline if label is None else str(label)
                self.labels += {label: count} if label else {}
                self.names.add(GIVEN if is_given else name_in(label))

    @property
    def label(self) -> str:
        """That of the store's own pipeline, or "" if none has parsed for it."""
        return max(sorted(self.labels), key=self.labels.__getitem__, default="")

    def has(self, label: str) -> bool:
        return name_in(label) in map(name_in, self.labels)

    def warn_if_mixed(self) -> None:
        remedy = "To make them agree, write its facts and its extractions again from one source"
        if len(self.names) > 1:
            warn(f"its results come from {listed(self.names)}. {remedy}", self.store.path)
        elif GIVEN in self.names:
            differ = " != ".join(_field(part, "parse") for part in PARTS)
            query = f"SELECT document FROM sortal_document WHERE {differ} LIMIT 1"
            for (name,) in self.store.select(query):
                cause = f"the facts and the extractions of {name} come from different parses"
                warn(f"{cause}. {remedy}", self.store.path)


def listed(names: Iterable[str]) -> str:
    return " and ".join(sorted(names))
