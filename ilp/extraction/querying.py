"""Prolog goals over documents, sorts, rules and extractions together."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from case_frames.documents import Document
from case_frames.graphs import GRAPH_FACTS, Graphs
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from ilp.extraction.annotating import Tagged, annotated_facts, outside_labels
from ilp.extraction.application import add_runtime
from ilp.extraction.exporting import FACTS_VERSION
from ilp.extraction.extracting import labels_for
from ilp.extraction.model import Model, RuleModel
from ilp.extraction.model_checking import imported_clauses
from ilp.extraction.model_reading import load_model
from ilp.extraction.pattern_model import PatternModel
from ilp.extraction.rows import COLUMNS, Extraction, as_rows
from ilp.extraction.store import read_extractions
from ilp.induction.database import Database
from ilp.tasks.program import Program
from prolog.errors import SortalError
from prolog.files import FilePath, read_text
from prolog.interning import Tables
from prolog.printing import format_term
from prolog.reading import Operator, read_program, read_term
from prolog.terms import Compound, Term, compound, variables

if TYPE_CHECKING:
    from pandas import DataFrame

    QuerySource = FilePath | Model | Document | Iterable[Document] | DataFrame

_OWN_FORMATS = {
    "facts": re.compile(r"^sortal_facts\((\d+)\)", re.MULTILINE),
    "model": re.compile(
        r"^sortal_(model|relation)\(|^slot\(.*,\s*(one|many|distinct)\s*,", re.MULTILINE
    ),
    "extraction": re.compile(r"^extraction_format\(", re.MULTILINE),
}
_KINDS = {
    ".jsonl": "extraction",
    ".csv": "extraction",
    ".db": "extraction",
    ".sorts": "sorts",
    ".valency": "valency",
    ".pl": "prolog",
    ".dial": "model",
}
_WITHOUT_REPEATS = """
:- forall(( lists:member(Fact, [subsort(_, _), isa(_, _), slot(_, _, _, _)]),
            predicate_property(Fact, dynamic) ),
          ( findall(Fact, distinct(Fact), Facts), retractall(Fact), maplist(assertz, Facts) )).
"""


def query(
    *sources: "QuerySource",
    goal: Term,
    facts: "Tagged | None" = None,
    format: str | None = None,
    **options: Any,
) -> "DataFrame":
    """The distinct answers to one goal. It takes the options of `KnowledgeBase.query`."""
    with Workspace(*sources, facts=facts, format=format) as workspace:
        return workspace.query(goal, **options)


class Workspace:
    """Sources opened for many goals: documents, a model, extractions, sorts and Prolog files."""

    def __init__(
        self, *sources: "QuerySource", facts: "Tagged | None" = None, format: str | None = None
    ) -> None:
        found = _Sources()
        for source in sources:
            found.add(source)
        model = found.model
        slots = model.slot_names if model else ()
        read = (read_documents(source, format=format, slots=slots) for source in found.documents)
        documents = read_documents(dict.fromkeys(document for each in read for document in each))
        self._operators: list[Operator] = []
        program = Program()
        for path in found.files["facts"]:
            program.add(_facts_text(path, model), str(path))
        for path in found.files["prolog"]:
            self._add_prolog(program, str(path))
        if model is not None:
            model.add_to(program)
        add_runtime(program, [model] if isinstance(model, RuleModel) else [])
        self._database = Database(_tables(found, documents, facts), program)
        self._ungraphed: list[Document] | None = documents
        if found.files["facts"]:
            self._merge_facts()

    def _add_prolog(self, program: Program, path: str) -> None:
        text = read_text(path)
        sources = read_program(text, path)
        clauses = [source.clause for source in sources if source.clause]
        program.add(text, path, [*clauses, *imported_clauses(sources, path)])
        for source in sources:
            match source.directive:
                case Compound("op", (int(priority), str(kind), str(name))):
                    self._operators.append((priority, kind, name))

    def _merge_facts(self) -> None:
        """Files of facts may each say the same about sorts and slots, but not about a document."""
        prolog = self._database.prolog_for(("document", "subsort", "isa"))
        names = Counter(answer["D"] for answer in prolog.solutions("document(D)"))
        for name, times in names.items():
            if times > 1:
                self.close()
                cause = f"two sources have the document {format_term(name)}"
                raise SortalError(cause, remedy="Give either the documents or their facts.")
        prolog.load_text(_WITHOUT_REPEATS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.program.close()

    def query(self, goal: Term, **options: Any) -> "DataFrame":
        """A row for each distinct answer. It takes the options of `KnowledgeBase.query`."""
        parsed = read_term(goal, operators=self._operators) if isinstance(goal, str) else goal
        if self._ungraphed is not None and GRAPH_FACTS & self._database.program.reachable(parsed):
            Graphs(Knowledge().analyse(self._ungraphed)).add_facts(self._database.tables)
            self._ungraphed = None
        shown = tuple(var for var in variables(parsed) if not var.name.startswith("_"))
        return self._database.prolog_for(parsed).query(
            compound("distinct", shown, parsed), **options
        )


@dataclass
class _Sources:
    model: RuleModel | PatternModel | None = None
    documents: list[FilePath | Iterable[Document]] = field(default_factory=list)
    extractions: list[Extraction] | None = None
    files: dict[str, list[FilePath]] = field(
        default_factory=lambda: {kind: [] for kind in ("sorts", "valency", "facts", "prolog")}
    )
    seen: set[str] = field(default_factory=set)

    def add(self, source: "QuerySource") -> None:
        from pandas import DataFrame

        if isinstance(source, RuleModel | PatternModel):
            if self.model not in (None, source):
                cause = "a query takes one model, since each has its own sorts and candidates"
                raise SortalError(cause, source.file, remedy="Extract with it, and query the file.")
            self.model = source
            self.seen.add(os.path.realpath(source.file))
        elif isinstance(source, DataFrame):
            self.extractions = [*(self.extractions or ()), *as_rows(source)]
        elif not isinstance(source, str | PathLike):
            self.documents.append(
                [source] if isinstance(source, Document) else cast("Iterable[Document]", source)
            )
        elif (real := os.path.realpath(source)) not in self.seen:
            self.seen.add(real)
            self._add_file(source)

    def _add_file(self, source: FilePath) -> None:
        if (kind := _kind(Path(source))) == "model":
            self.add(load_model(source))
        elif kind == "extraction":
            self.add(read_extractions(source))
        else:
            (self.documents if kind == "documents" else self.files[kind]).append(source)


def _kind(path: Path) -> str:
    """Only a .pl or .dial file is ever run: a document is text, whatever it says."""
    kind = "documents" if path.is_dir() else _KINDS.get(path.suffix.lower(), "documents")
    text = read_text(path) if kind == "prolog" else ""
    return next((own for own, sign in _OWN_FORMATS.items() if sign.search(text)), kind)


def _facts_text(path: FilePath, model: Model | None) -> str:
    text = read_text(path)
    if (found := _OWN_FORMATS["facts"].search(text)) and int(found[1]) != FACTS_VERSION:
        cause = f"these facts have format {found[1]}, not {FACTS_VERSION}"
        raise SortalError(cause, path, remedy="Write them again with `sortal frames`.")
    if isinstance(model, RuleModel) and model.shapes and "\n:- dynamic(candidate/3)." not in text:
        cause = "these facts do not have the model's candidates"
        raise SortalError(cause, path, remedy="Write them with `sortal frames --model`.")
    return text


def _tables(found: _Sources, documents: list[Document], facts: "Tagged | None") -> Tables:
    knowledge = found.model.knowledge if found.model else Knowledge()
    for path in found.files["sorts"]:
        knowledge = knowledge.extended(path, None)
    for path in found.files["valency"]:
        knowledge = knowledge.extended(None, path)
    extractions = found.extractions
    if found.model is None:
        tables = annotated_facts(
            knowledge, documents, outside_labels(facts, documents), None
        ).tables
    else:
        model = replace(found.model, knowledge=knowledge)
        with model.apply(documents, labels_for(model, facts, documents)) as application:
            # A file of facts has the model's answers already.
            stored = found.files["facts"] and not documents
            tables = application.facts.tables if stored else application.tables()
            if extractions is None and documents:
                extractions = application.extractions()
    del tables.rows["subsort", 2]
    tables.add_terms("subsort", 2, knowledge.hierarchy.edges())
    if extractions is not None:
        tables.add_terms("extraction", len(COLUMNS), dict.fromkeys(extractions))
    return tables
