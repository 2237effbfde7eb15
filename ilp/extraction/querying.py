"""Prolog goals over documents, sorts, rules and extractions together."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from ilp.extraction.application import Application, add_runtime
from ilp.extraction.model import RuleModel
from ilp.extraction.model_reading import load_model
from ilp.extraction.rows import COLUMNS, Extraction, as_rows
from ilp.extraction.store import read_extractions
from ilp.induction.database import Database
from ilp.tasks.program import Program
from prolog.errors import SortalError
from prolog.files import FilePath, read_text
from prolog.interning import Tables
from prolog.reading import read_program, read_term
from prolog.terms import Term

if TYPE_CHECKING:
    from pandas import DataFrame

    QuerySource = FilePath | RuleModel | Document | Iterable[Document] | DataFrame

_OWN_FORMAT = re.compile(r"^sortal_(model|facts)\(|^(extraction)_format\(", re.MULTILINE)
_KINDS = {
    ".jsonl": "extraction",
    ".csv": "extraction",
    ".db": "extraction",
    ".sorts": "sorts",
    ".valency": "valency",
    ".pl": "prolog",
}


def query(*sources: "QuerySource", goal: Term, **options: Any) -> "DataFrame":
    """The answers to one goal. It takes the options of `KnowledgeBase.query`."""
    with Workspace(*sources) as workspace:
        return workspace.query(goal, **options)


class Workspace:
    """Sources opened for many goals: documents, a model, extractions, sorts and Prolog files."""

    def __init__(self, *sources: "QuerySource", format: str | None = None) -> None:
        found = _Sources()
        for source in sources:
            found.add(source)
        model = found.model
        knowledge = model.knowledge if model else Knowledge()
        for path in found.files["sorts"]:
            knowledge = knowledge.extended(path, None)
        for path in found.files["valency"]:
            knowledge = knowledge.extended(None, path)
        slots = model.slot_names if model else ()
        read = (read_documents(source, format=format, slots=slots) for source in found.documents)
        documents = read_documents(document for each in read for document in each)
        tables = _tables(found, knowledge, documents)
        program = Program()
        for path in found.files["facts"]:
            program.add(read_text(path), str(path))
        for path in found.files["prolog"]:
            text = read_text(path)
            clauses = [source.clause for source in read_program(text, path) if source.clause]
            program.add(text, str(path), clauses)
        if model is not None:
            model.add_to(program)
        add_runtime(program, [model] if model and not found.files["facts"] else [])
        self._database = Database(tables, program)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.program.close()

    def query(self, goal: Term, **options: Any) -> "DataFrame":
        """A row for each answer. It takes the options of `KnowledgeBase.query`."""
        parsed = read_term(goal) if isinstance(goal, str) else goal
        return self._database.prolog_for(parsed).query(goal, **options)


@dataclass
class _Sources:
    model: RuleModel | None = None
    documents: list[FilePath | Iterable[Document]] = field(default_factory=list)
    extractions: list[Extraction] | None = None
    files: dict[str, list[FilePath]] = field(
        default_factory=lambda: {kind: [] for kind in ("sorts", "valency", "facts", "prolog")}
    )

    def add(self, source: "QuerySource") -> None:
        from pandas import DataFrame

        if isinstance(source, RuleModel):
            if self.model is not None:
                cause = "a query takes one model, since each has its own sorts and candidates"
                raise SortalError(cause, source.file, remedy="Extract with it, and query the file.")
            self.model = source
        elif isinstance(source, DataFrame):
            self.extractions = [*(self.extractions or ()), *as_rows(source)]
        elif not isinstance(source, str | PathLike):
            self.documents.append([source] if isinstance(source, Document) else source)
        elif (kind := _kind(Path(source))) == "model":
            self.add(load_model(source))
        elif kind == "extraction":
            self.add(read_extractions(source))
        else:
            (self.documents if kind == "documents" else self.files[kind]).append(source)


def _kind(path: Path) -> str:
    kind = "documents" if path.is_dir() else _KINDS.get(path.suffix.lower(), "documents")
    own = path.is_file() and kind in ("prolog", "documents") and _OWN_FORMAT.search(read_text(path))
    return own[1] or own[2] if own else kind


def _tables(found: _Sources, knowledge: Knowledge, documents: list[Document]) -> Tables:
    extractions = found.extractions
    if found.files["facts"] and not documents:
        tables = Tables()
    elif found.model is None:
        tables = knowledge.facts(documents).tables
    else:
        with Application(replace(found.model, knowledge=knowledge), documents) as application:
            tables = application.facts.tables
            if extractions is None:
                extractions = application.extractions()
    if not found.files["facts"]:
        del tables.rows["subsort", 2]
        tables.add_terms("subsort", 2, knowledge.hierarchy.edges())
    if extractions is not None:
        tables.add_terms("extraction", len(COLUMNS), extractions)
    return tables
