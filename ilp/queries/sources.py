"""The sources of a query, told apart and turned into tables of facts."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_documents
from ilp.extraction.outputs import read_extractions
from ilp.extraction.packed_facts import has_sorts
from ilp.extraction.results import fact_results
from ilp.extraction.rows import COLUMNS, Extraction, as_rows, names_most_columns
from ilp.extraction.store.store import Store
from ilp.models.empty import EmptyModel
from ilp.models.load_model import load_model
from ilp.models.model import Model
from ilp.models.outside_annotations import (
    Tagged,
    annotated_facts,
    is_table_of_extractions,
    outside_labels,
)
from ilp.pipeline.extract import labels_for
from ilp.pipeline.frames import FACTS_VERSION
from ilp.pipeline.jobs import BATCH_CHARACTERS, in_batches
from ilp.queries.stored_relations import StoredRelations
from ilp.tagging.storage import holds_tagger
from prolog.errors import SortalError
from prolog.interning import Tables
from prolog.progress import listening, track
from prolog.support.files import FilePath, read_text

if TYPE_CHECKING:
    from pandas import DataFrame

    QuerySource = FilePath | Model | Store | Document | Iterable[Document] | DataFrame

_OWN_FORMATS = {
    "facts": re.compile(r"^sortal_facts\((\d+)\)", re.MULTILINE),
    "model": re.compile(
        r"^sortal_(model|relation)\(|^slot\(.*,\s*(one|many|distinct)\s*,", re.MULTILINE
    ),
    "extraction": re.compile(r"^extraction_format\(", re.MULTILINE),
}
_KINDS = {
    ".db": "store",
    ".sorts": "sorts",
    ".valency": "valency",
    ".pl": "prolog",
    ".dial": "model",
}


@dataclass
class Sources:
    model: Model | None = None
    documents: list[Source] = field(default_factory=list)
    extractions: list[Extraction] | None = None
    files: dict[str, list[FilePath]] = field(default_factory=lambda: defaultdict(list))
    seen: set[str] = field(default_factory=set)

    def add(self, source: "QuerySource") -> None:
        from pandas import DataFrame

        if isinstance(source, Model):
            if self.model not in (None, source):
                cause = "a query takes one model, since each has its own sorts and candidates"
                raise SortalError(cause, source.file, remedy="Extract with it, and query the file.")
            self.model = source
            self.seen.add(os.path.realpath(source.file))
        elif isinstance(source, DataFrame) and names_most_columns(map(str, source.columns)):
            self.extractions = [*(self.extractions or ()), *as_rows(source)]
        elif isinstance(source, Store):
            self.add(source.path)
        elif not isinstance(source, str | PathLike):
            self.documents.append([source] if isinstance(source, Document) else source)
        elif (real := os.path.realpath(source)) not in self.seen:
            self.seen.add(real)
            self._add_file(source)

    def read_documents(self, format: str | None) -> list[Document]:
        slots = self.model.slot_names if self.model else ()
        read = (read_documents(source, format=format, slots=slots) for source in self.documents)
        return read_documents([*dict.fromkeys(document for each in read for document in each)])

    def knowledge(self) -> Knowledge:
        knowledge = self.model.knowledge if self.model else Knowledge()
        for path in self.files["sorts"]:
            knowledge = knowledge.extended(path, None)
        for path in self.files["valency"]:
            knowledge = knowledge.extended(None, path)
        return knowledge

    @contextmanager
    def reanalysed(self, store: Store, knowledge: Knowledge) -> Iterator[Store]:
        """The store, or a copy whose facts follow the sorts and valency files that are given.

        Sorts decide mentions, senses and roles as well as `isa/2`, so the texts are analysed again.
        """
        shared = list(StoredRelations([store]).shared())
        other_sorts = (not has_sorts(each, knowledge.hierarchy) for each in shared)
        if not shared or not (self.files["valency"] or (self.files["sorts"] and any(other_sorts))):
            yield store
            return
        model = self.model.with_knowledge(knowledge) if self.model else EmptyModel(knowledge)
        with Store.temporary(store.path, store) as copy:
            stored, total = StoredRelations([copy]), sum(1 for _ in copy.names("facts"))
            names = track(copy.names("facts"), "Analysing", total)
            documents = filter(None, map(copy.document, names))
            for batch in in_batches(documents, lambda d: len(d.text) + 100, BATCH_CHARACTERS):
                labels = {document.id: stored.annotations(document.id) for document in batch}
                digests = dict.fromkeys(labels, "")
                with listening(lambda *_: None), model.apply(batch, labels) as application:
                    results = fact_results(application.facts, digests, application.tables())
                copy.put(replace(each, title=copy.title(each.document) or "") for each in results)
            yield copy

    def _add_file(self, source: FilePath) -> None:
        if (kind := _kind(Path(source))) == "model":
            self.add(load_model(source))
        elif Path(source).suffix.lower() == ".b" and Path(source).is_file():
            remedy = "Put its facts in a .pl file, and name that."
            raise SortalError("this is an Aleph task, not a document", source, remedy=remedy)
        elif kind == "extraction":
            self.add(read_extractions(source))
        else:
            (self.documents if kind == "documents" else self.files[kind]).append(source)


def _kind(path: Path) -> str:
    """Only a .pl or .dial file is ever run: a document is text, whatever it says."""
    if holds_tagger(path):
        return "model"
    if is_table_of_extractions(path):
        return "extraction"
    kind = "documents" if path.is_dir() else _KINDS.get(path.suffix.lower(), "documents")
    text = read_text(path) if kind == "prolog" else ""
    return next((own for own, sign in _OWN_FORMATS.items() if sign.search(text)), kind)


def facts_text(path: FilePath, model: Model | None) -> str:
    text = read_text(path)
    if (found := _OWN_FORMATS["facts"].search(text)) and int(found[1]) != FACTS_VERSION:
        cause = f"these facts have format {found[1]}, not {FACTS_VERSION}"
        raise SortalError(cause, path, remedy="Write them again with `sortal frames`.")
    if model and model.adds_facts and "\n:- dynamic(candidate/3)." not in text:
        cause = "these facts do not have the model's candidates, lexicon or guesses"
        raise SortalError(cause, path, remedy="Write them with `sortal frames --model`.")
    return text


def tables_of(
    found: Sources,
    knowledge: Knowledge,
    documents: list[Document],
    facts: "Tagged | None",
    stored: StoredRelations,
) -> Tables:
    extractions, columns = found.extractions, stored.columns()
    lacking = ("document", 1) in columns and ("candidate", 3) not in columns
    if lacking and found.model and found.model.adds_facts:
        cause = "the stored facts do not have the model's candidates, lexicon or guesses"
        raise SortalError(cause, remedy="Write them with `sortal frames --model`.")
    if found.model is None:
        tables = annotated_facts(
            knowledge, documents, outside_labels(facts, documents), None
        ).tables
    else:
        model = found.model.with_knowledge(knowledge)
        with model.apply(documents, labels_for(model, facts, documents)) as application:
            # A file of facts has the model's answers already.
            answered = (found.files["facts"] or ("document", 1) in columns) and not documents
            tables = application.facts.tables if answered else application.tables()
            if extractions is None and documents and not any(map(_has_rows, stored.stores)):
                extractions = application.extractions()
    del tables.rows["subsort", 2]
    tables.add_terms("subsort", 2, knowledge.hierarchy.edges())
    for shared in stored.shared():
        for indicator in shared.indicators:
            known = set(tables.facts(indicator)) if indicator in tables else set()
            tables.add_terms(*indicator, [r for r in shared.rows(indicator) if r not in known])
    if extractions is not None:
        tables.add_terms("extraction", len(COLUMNS), dict.fromkeys(extractions))
    return tables


def _has_rows(store: Store) -> bool:
    return next(store.names("extractions"), None) is not None
