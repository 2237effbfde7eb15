"""Bringing a store up to date with a collection: what is new, what changed and what has gone.

The store keeps a stamp with each document, in the same transaction as its results. A run that
was cut short is therefore a rerun like any other. A document is known by its id, but a record
whose id is only its position is known by its text.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from case_frames.documents import Document
from case_frames.parsing import has_given_parse
from case_frames.pipelines import (
    Pipeline,
    current_label,
    current_pipeline,
    language_in,
    preferring,
)
from case_frames.readers import Collection
from ilp.extraction.outputs import check_output, is_store
from ilp.extraction.results import Result
from ilp.extraction.rows import encodable
from ilp.extraction.store import Part, Store, is_foreign
from ilp.models.load_model import note_model_read
from ilp.models.model import Model
from ilp.pipeline.jobs import Item, Job, Step, fingerprint
from ilp.pipeline.stamps import Parsers, Stamp
from prolog.errors import SortalError, skip, warn
from prolog.support.digests import digest, software
from prolog.support.disk_dict import DiskDict
from prolog.support.files import FilePath

_STAGES = {"extractions": "Extracting", "facts": "Analysing"}
_AT_ONCE = 1000  # Documents in one transaction.
_POSITION = re.compile(r"\d+(~[0-9a-f]{8})*$")  # How the id of a numbered record ends.


class Written(NamedTuple):
    rows: int  # The fills or frames that this run found.
    documents: int  # Those that it worked on.
    unchanged: int = 0  # Those whose results a store had already.
    removed: int = 0  # From a store, because the input no longer has them.


def prepare_output(out: FilePath, model: Model, force: bool) -> None:
    note_model_read(model)
    if is_store(out) and Path(out).exists():
        if force and is_foreign(out):
            Path(out).resolve().unlink()
        check_output(out)


def update_store(
    path: FilePath,
    part: Part,
    job: Job,
    step: Step[tuple[int, list[Result]]],
    replace: bool,
    *options: object,
) -> Written:
    models = [fingerprint(model) for model in (job.model, job.tagger) if model is not None]
    basis, rows = digest([models, options, software()]), 0
    with Store.exclusive(path) as store:
        parsers = Parsers(store)
        label = current_label(job.model.knowledge.pipeline) or parsers.label
        update = _Update(store, part, job.collection, basis, replace, parsers, label)
        with preferring(label):
            for count, results in job.results(step, _STAGES[part], update.choose):
                store.put(map(update.stamped, results))
                rows += count
        removed = update.finish()
        Parsers(store).warn_if_mixed()
        return Written(rows, job.done, update.unchanged, removed)


def _content(document: Document) -> str:
    return digest([document.text, repr(document.elements)])


def had_markup(store: Store, name: str) -> bool:
    """Whether a document's facts were made from more than the plain text that the store keeps."""
    content, plain = Stamp.read(store.digest(name, "facts") or "").content, store.document(name)
    return plain is not None and content not in ("", _content(plain))


@dataclass
class _Update:
    """One run's update of a store. With `replace`, the store keeps only this collection."""

    store: Store
    part: Part
    collection: Collection
    basis: str
    replace: bool
    parsers: Parsers  # As they were before this run.
    label: str  # Of this run's pipeline, or "" for the default.
    unchanged: int = 0
    _met_again: int = 0
    _warned: bool = False
    _seen: DiskDict[str] = field(default_factory=lambda: DiskDict(""))  # The stamps to store.
    _copies: DiskDict[int] = field(default_factory=lambda: DiskDict(0))
    _moved: dict[str, str] = field(default_factory=dict)

    def choose(self, item: Item, origin: str) -> Item | None:
        """The item under its id in the store, unless the store has its results already."""
        document = item.document
        content = _content(document)
        if document.numbered and not self.replace:
            document = replace(document, id=self._record_id(document, content))
            item = item._replace(document=document)
        new = self._stamp(item, origin, content)
        self._seen[encodable(document.id)] = str(new)
        stamps = self._stamps(document.id)
        for old in stamps.values():  # A new text would drop both parts.
            if not (self._may_overwrite(old, new) or self._is_stored(document, content, old)):
                cause = f"{self.store.path} holds another document called {document.id}"
                cause += f", from {old.origin or 'Python'}" if old.content else ""
                remedy = "Write to another store, or give --replace."
                skip(SortalError(cause, document.place, None, remedy))
                return None
        if self.part not in stamps:
            return item
        old = stamps[self.part]
        if not self._may_overwrite(old, new) and os.path.exists(old.origin):  # noqa: PTH110
            new = new._replace(origin=old.origin)  # This is a copy, so the rows stay that file's.
            self._seen[encodable(document.id)] = str(new)
        self._met_again += 1
        if old.content == content and old.basis != new.basis and not (self._warned or self.replace):
            self._warned = True
            makers = "another model, other options or another version of Sortal"
            warn(f"replacing {self.part} that came from {makers}", self.store.path)
        if old[1:] != new[1:]:
            return item
        self.unchanged += 1
        if old.origin != new.origin:
            self._moved[document.id] = str(new)
            if len(self._moved) >= _AT_ONCE:
                self._restamp()
        return None

    def stamped(self, result: Result) -> Result:
        return replace(result, digest=self._seen[encodable(result.document)])

    def finish(self) -> int:
        """Remove or keep the stored documents that the collection lacks. Count those removed."""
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

    def _stamp(self, item: Item, origin: str, content: str) -> Stamp:
        given = item.document.parse if has_given_parse(item.document) else None
        parse = sha256(given.words).hexdigest()[:24] if given else ""
        pipeline = None if given else self._pipeline
        label, key = (pipeline.label, pipeline.key) if pipeline else ("", "")
        basis = digest([self.basis, repr(item.labels), key])
        metadata = digest(sorted(item.document.metadata)) if item.document.metadata else ""
        return Stamp(origin, content, basis, metadata, language_in(self.label).code, label, parse)

    @cached_property
    def _pipeline(self) -> Pipeline:
        """It is looked for only once a document needs it."""
        pipeline, before = current_pipeline(self.label), self.parsers
        if before.labels and not (before.has(pipeline.label) or self.replace):
            cause = f"this store was made with the pipeline {before.label}, not {pipeline.label}"
            remedy = "Write to another store, or give --replace to parse its documents anew."
            raise SortalError(cause, self.store.path, remedy=remedy)
        return pipeline

    def _stamps(self, name: str) -> dict[Part, Stamp]:
        return {part: Stamp.read(text) for part, text in self.store.digests(name).items()}

    def _record_id(self, record: Document, content: str) -> str:
        """The id under which the store has this record, or else one that no other document has."""
        if name := self._records[_record_key(encodable(record.id), content, self._copies)]:
            return name
        while (stamps := self._stamps(record.id).values()) and (
            encodable(record.id) in self._seen
            or any(old.content or not self._is_stored(record, content, old) for old in stamps)
        ):
            record = replace(record, id=f"{record.id}~{content[:8]}")
        return record.id

    @cached_property
    def _records(self) -> DiskDict[str]:
        records, copies = DiskDict(""), DiskDict(0)
        for name in filter(_POSITION.search, self.store.names()):
            for content in {stamp.content for stamp in self._stamps(name).values()}:
                records[_record_key(name, content, copies)] = name
        return records

    def _is_stored(self, document: Document, content: str, old: Stamp) -> bool:
        """Whether this id's results are for this text. If only rows are stored, most must fit."""
        if old.content:
            return old.content == content
        if (stored := self.store.document(document.id)) is not None:
            return stored.text == document.text
        fits = [document.text[r.start : r.end] == r.text for r in self.store.rows(document.id)]
        return not fits or 2 * sum(fits) > len(fits)

    def _may_overwrite(self, old: Stamp, new: Stamp) -> bool:
        same_file = bool(old.content) and old.origin == new.origin
        return self.replace or same_file or self._is_ours(old.origin)

    def _is_ours(self, origin: str) -> bool:
        root = self.collection.root
        return root is not None and Path(origin).is_relative_to(root)

    def _has_gone(self, name: str) -> bool:
        """Whether a document was deleted. One in an unreadable file or folder may still exist."""
        origin = Stamp.read(self.store.digest(name, self.part) or "").origin
        if any(
            str(path) in self.collection.unread for path in (Path(origin), *Path(origin).parents)
        ):
            return False
        # A file of records without ids may be rewritten each day, and its earlier ones are kept.
        numbered = _POSITION.sub("", name).endswith(f"{Path(origin).name}#")
        return self.replace or (self._is_ours(origin) and not (numbered and Path(origin).exists()))

    def _restamp(self) -> None:
        if self._moved:
            self.store.restamp(self._moved, self.part)
            self._moved.clear()


def _record_key(name: str, content: str, copies: DiskDict[int]) -> str:
    """A record's file and content, and how many such records have been counted with it."""
    key = f"{_POSITION.sub('', name)} {content}"
    copies[key] = count = copies[key] + 1
    return f"{key} {count}"


def _names(names: DiskDict[int]) -> Iterator[str]:
    return (name for name, _ in names.items())


def _described(documents: DiskDict[int]) -> str:
    count, first = len(documents), next(_names(documents))
    return f"the document {first}" if count == 1 else f"{count:,} documents, such as {first},"
