"""Bringing a store up to date with a collection: what is new, what changed and what has gone.

The store keeps a stamp with each document, in the same transaction as its results. A run that
was cut short is therefore a rerun like any other.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from case_frames.collection import Collection
from ilp.extraction.jobs import Item
from ilp.extraction.rows import encodable
from ilp.extraction.store import Part, Store
from prolog.digests import digest
from prolog.disk_dict import DiskDict
from prolog.errors import SortalError, skip, warn

_AT_ONCE = 1000  # Documents in one transaction.


class Stamp(NamedTuple):
    origin: str = ""  # The document's file, if it had one.
    content: str = ""
    basis: str = ""  # Of the model, the options, the software and any outside annotations.

    @classmethod
    def read(cls, text: str) -> "Stamp":
        """Rows that were stored in some other way have a blank one."""
        try:
            return cls(*map(str, json.loads(text)))
        except (ValueError, TypeError):
            return cls()

    def __str__(self) -> str:
        return json.dumps(self)


@dataclass
class Sync:
    """With `replace`, the store is to hold this collection and nothing else."""

    store: Store
    part: Part
    collection: Collection
    basis: str
    replace: bool
    unchanged: int = 0
    _met_again: int = 0
    _warned: bool = False
    _seen: DiskDict[int] = field(default_factory=lambda: DiskDict(0))
    _moved: dict[str, str] = field(default_factory=dict)

    def choose(self, item: Item, origin: str) -> Item | None:
        """The item with its stamp, unless the store has its results already."""
        document = item.document
        content = digest([document.text, repr(document.elements)])
        new = Stamp(origin, content, digest([self.basis, repr(item.labels)]))
        self._seen[encodable(document.id)] = 1
        if (stored := self.store.digest(document.id, self.part)) is None:
            return item._replace(stamp=str(new))
        old = Stamp.read(stored)
        if old.content not in ("", content) and not self._may_overwrite(old.origin, origin):
            cause = f"{self.store.path} holds another document called {document.id}"
            remedy = "Write to another store, or give --replace."
            skip(
                SortalError(f"{cause}, from {old.origin or 'Python'}", document.place, None, remedy)
            )
            return None
        self._met_again += 1
        if old.content == content and old.basis != new.basis and not (self._warned or self.replace):
            self._warned = True
            makers = "another model, other options or another version of Sortal"
            warn(f"replacing {self.part} that came from {makers}", self.store.path)
        if old[1:] != new[1:]:
            return item._replace(stamp=str(new))
        self.unchanged += 1
        if old.origin != origin:
            self._moved[document.id] = str(new)
            if len(self._moved) >= _AT_ONCE:
                self._restamp()
        return None

    def finish(self) -> int:
        """Deal with the stored documents that the collection did not have. Gives those removed."""
        self._restamp()
        gone, kept = DiskDict(0), DiskDict(0)
        for name in self.store.names(self.part):
            if name not in self._seen:
                (gone if self._has_gone(name) else kept)[name] = 1
        if not self.replace and len(gone) > self._met_again:  # A folder that is emptied after use.
            for name in _names(gone):
                kept[name] = 1
            gone = DiskDict(0)
        if len(kept):
            cause = f"it still holds {_described(kept)} that this run did not read"
            remedy = "" if self.replace else ". To remove those that are not there, give --replace"
            warn(cause + remedy, self.store.path)
        names = _names(gone)
        while some := list(islice(names, _AT_ONCE)):
            self.store.remove(some, self.part)
        if len(gone):
            warn(f"removed {_described(gone)} that the input no longer has", self.store.path)
        return len(gone)

    def _may_overwrite(self, old: str, new: str) -> bool:
        return self.replace or old == new or self._is_ours(old)

    def _is_ours(self, origin: str) -> bool:
        root = self.collection.root
        return root is not None and Path(origin).is_relative_to(root)

    def _has_gone(self, name: str) -> bool:
        """A document whose file or folder could not be read may be there still."""
        origin = Stamp.read(self.store.digest(name, self.part) or "").origin
        if any(
            str(path) in self.collection.unread for path in (Path(origin), *Path(origin).parents)
        ):
            return False
        return self.replace or self._is_ours(origin)

    def _restamp(self) -> None:
        if self._moved:
            self.store.restamp(self._moved, self.part)
            self._moved.clear()


def _names(names: DiskDict[int]) -> Iterator[str]:
    return (name for name, _ in names.items())


def _described(documents: DiskDict[int]) -> str:
    count, first = len(documents), next(_names(documents))
    return f"the document {first}" if count == 1 else f"{count:,} documents, such as {first},"
