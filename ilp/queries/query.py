"""Prolog goals over documents, sorts, rules and extractions together."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeAlias, cast

from pandas import DataFrame

from case_frames.documents import Document
from case_frames.graphs import GRAPH_FACTS, Graphs
from case_frames.knowledge import Knowledge
from case_frames.readers import Collection, Source, is_path, read_documents
from ilp.engine.database import Database
from ilp.extraction.outputs import is_table_of_extractions, read_extractions
from ilp.extraction.results import fact_results
from ilp.extraction.rows import COLUMNS, Extraction, as_rows, names_most_columns
from ilp.extraction.store import Store
from ilp.extraction.stored_facts import has_sorts
from ilp.models.clausal.reader import imported_clauses
from ilp.models.load_model import EmptyModel, load_model
from ilp.models.model import Model, add_runtime
from ilp.models.outside_annotations import Tagged
from ilp.pipeline.extract import labels_for
from ilp.pipeline.frames import FACTS_VERSION
from ilp.pipeline.jobs import BATCH_CHARACTERS, in_batches
from ilp.pipeline.store_updates import had_markup
from ilp.queries.goal_names import GoalChecker
from ilp.queries.stored_relations import MODULE, StoredRelations, clause_for
from ilp.tagging.storage import holds_tagger
from ilp.tasks.program import PrologProgram, indicator
from prolog.errors import SortalError, warn
from prolog.interning import Indicator, Tables
from prolog.progress import listening, track
from prolog.reading import Operator, declared_operators, read_program, read_term
from prolog.support.files import FilePath, read_text, with_encoding
from prolog.tables import data_frame
from prolog.terms import Compound, Term, Var, compound, format_term, substitute, subterms, variables

_EFFECTS = {
    *("assert", "asserta", "assertz", "retract", "retractall", "abolish"),
    *("flag", "set_flag", "nb_setval", "op", "set_prolog_flag"),
}
_WITHOUT_REPEATS = """
:- forall(( lists:member(Fact, [subsort(_, _), isa(_, _), slot(_, _, _, _)]),
            predicate_property(Fact, dynamic) ),
          ( findall(Fact, distinct(Fact), Facts), retractall(Fact), maplist(assertz, Facts) )).
"""
QuerySource: TypeAlias = "FilePath | Model | Store | Source"

_OWN_FORMATS = {
    "facts": re.compile(r"^sortal_facts\((\d+)\)", re.MULTILINE),
    "model": re.compile(
        r"^sortal_(model|relation)\(|^slot\(.*,\s*(one|many|distinct)\s*,", re.MULTILINE
    ),
    "extraction": re.compile(r"^extraction_format\(", re.MULTILINE),
}
_MODEL_FACTS = {("candidate", 3), ("dial_fill", 5)}  # A store written with a model has one.
_ANALYSIS_FACTS = {
    *(("token", 2), ("mention", 2), ("predicate", 2)),
    *(("frame", 6), ("role", 3), ("filler", 3)),
}
_KINDS = {
    ".db": "store",
    ".sorts": "sorts",
    ".valency": "valency",
    ".pl": "prolog",
    ".dial": "model",
}


@with_encoding
def query(
    *sources: "QuerySource",
    goal: Term,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> DataFrame:
    """The distinct answers to one goal. It takes the options of `KnowledgeBase.query`."""
    with Workspace(*sources, facts=facts, format=format) as workspace:
        return workspace.query(goal, **options)


@dataclass
class Sources:
    """The sources of a query, by kind."""

    model: Model | None = None
    documents: list[Source] = field(default_factory=list)
    extractions: list[Extraction] | None = None
    files: dict[str, list[FilePath]] = field(default_factory=lambda: defaultdict(list))
    seen: set[str] = field(default_factory=set)

    def add(self, source: "QuerySource") -> None:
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
        elif not is_path(source):
            self.documents.append([source] if isinstance(source, Document) else source)
        elif (real := os.path.realpath(source)) not in self.seen:
            self.seen.add(real)
            self._add_file(source)

    def read_documents(self, format: str | None) -> list[Document]:
        """The documents as `frames` and `extract` read them, so that offsets agree."""
        slots = self.model.slot_names if self.model else ()
        read = (Collection(source, format, slots) for source in self.documents)
        return read_documents([*dict.fromkeys(document for each in read for document, _ in each)])

    @cached_property
    def combined_model(self) -> Model:
        """The model, or else an empty one, with the sorts and valency files added."""
        knowledge = self.model.knowledge if self.model else Knowledge()
        for path in self.files["sorts"]:
            knowledge = knowledge.extended(path, None)
        for path in self.files["valency"]:
            knowledge = knowledge.extended(None, path)
        return self.model.with_knowledge(knowledge) if self.model else EmptyModel(knowledge)

    @contextmanager
    def reanalysed(self, store: Store) -> Iterator[Store]:
        """The store, or a copy whose facts follow the sorts and valency files that are given.

        Sorts decide mentions, senses and roles as well as `isa/2`, so the texts are analysed again.
        """
        model, shared = self.combined_model, list(StoredRelations([store]).shared())
        other_sorts = (not has_sorts(each, model.knowledge.hierarchy) for each in shared)
        if not shared or not (self.files["valency"] or (self.files["sorts"] and any(other_sorts))):
            yield store
            return
        if self.model is None and _MODEL_FACTS & StoredRelations([store]).columns().keys():
            cause = "its texts are analysed again, so the facts that a model added are left out"
            warn(f"{cause}. Give that model too", store.path)
        if model.patterns and any(had_markup(store, name) for name in store.names("facts")):
            cause = "its texts are analysed again without their HTML or XML elements"
            warn(f"{cause}, so DIAL rules on those cannot match. Give the documents", store.path)
        with Store.temporary(store.path, store) as copy:
            stored, total = StoredRelations([copy]), sum(1 for _ in copy.names("facts"))
            names = track(copy.names("facts"), "Analysing", total)
            documents = filter(None, map(copy.document, names))
            for batch in in_batches(documents, lambda d: len(d.text) + 100, BATCH_CHARACTERS):
                labels = {document.id: stored.annotations(document.id) for document in batch}
                with listening(lambda *_: None), model.apply(batch, labels) as application:
                    results = fact_results(application.facts, tables=application.tables())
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


class Workspace:
    """Sources opened for many goals: documents, a model, extractions, sorts and Prolog files."""

    @with_encoding
    def __init__(
        self,
        *sources: "QuerySource",
        facts: "Tagged | None" = None,
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        found = Sources()
        for source in sources:
            found.add(source)
        self._operators: list[Operator] = []
        self._lock = Lock()
        self._declared: set[Indicator] = set()
        self._own: set[Indicator] = set()
        with ExitStack() as stack:
            hierarchy = found.combined_model.knowledge.hierarchy
            stores = [stack.enter_context(Store(path)) for path in found.files["store"]]
            stores = [stack.enter_context(found.reanalysed(each)) for each in stores]
            self._stored = StoredRelations(stores, frozenset(found.extractions or ()))
            program = self._program(found)
            stack.callback(program.close)
            documents = found.read_documents(format)
            tables = _tables_of(found, documents, facts, self._stored)
            self._database = Database(tables, program)
            self._checker = GoalChecker(hierarchy, self._own, self._has_clause)
            analysed = (
                documents or found.files["facts"] or ("document", 1) in self._stored.columns()
            )
            self._only_rows = bool(stores or found.extractions) and not analysed
            self._ungraphed: list[Document] | None = documents
            names = self._merge_facts() if found.files["facts"] else [d.id for d in documents]
            repeated = (name for name, times in Counter(names).items() if times > 1)
            for name in chain(repeated, self._stored.twice(names)):
                cause = f"two sources have the document {format_term(name)}"
                raise SortalError(cause, remedy="Give either the documents or their facts.")
            self._closing = stack.pop_all()

    def _program(self, found: Sources) -> PrologProgram:
        program, model = PrologProgram(), found.model
        program.support(MODULE)
        for path in found.files["facts"]:
            program.add(_facts_text(path, model), str(path))
        for path in found.files["prolog"]:
            self._add_prolog(program, str(path))
        if found.files["facts"] and found.files["sorts"]:
            cause = "these facts keep the sorts that they were written with"
            warn(f"{cause}. To apply a sorts file, give the documents", found.files["facts"][0])
        if model is None:
            add_runtime(program)
        else:
            model.add_to(program)
        return program

    def _add_prolog(self, program: PrologProgram, path: str) -> None:
        text = read_text(path)
        sources = read_program(text, path)
        clauses = [source.clause for source in sources if source.clause]
        clauses += imported_clauses(sources, path)
        program.add(text, path, clauses)
        self._own.update(indicator(clause.head) for clause in clauses)
        self._operators += declared_operators(sources)

    def _merge_facts(self) -> list[str]:
        """Remove the repeats of sorts and slots across files of facts, and list their documents."""
        prolog = self._database.prolog_for(("document", "subsort", "isa"))
        prolog.load_text(_WITHOUT_REPEATS)
        return [str(answer["D"]) for answer in prolog.solutions("document(D)")]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def query(self, goal: Term, **options: Any) -> DataFrame:
        """A row for each distinct answer. It takes the options of `KnowledgeBase.query`."""
        parsed, shown = self._checked(goal, options)
        return self._solve(compound("distinct", shown, parsed), self._stored.answer, options)

    def has_effects(self, goal: Term) -> bool:
        """Whether a goal, or a clause that it may call, can change the answers to later goals."""
        return not _EFFECTS.isdisjoint(self._database.program.reachable(self._read(goal)[0]))

    def stream(self, goal: Term, take: Callable[[DataFrame], None], **options: Any) -> int:
        """Hand the rows of `query` to `take`, some at a time, as they are found. Count them."""
        parsed, shown = self._checked(goal, options)
        names = [var.name for var in shown]
        # Hidden variables are not collected as well. No goal can have these names.
        hidden = {var: Var(f"_#{var.name}") for var in shown}
        options = {f"_#{name}" if name in names else name: each for name, each in options.items()}
        found: Term = compound("distinct", shown, parsed)
        if (first := options.get("first")) and first > 0:
            found, options["first"] = compound("limit", first, found), first + 1
        sent = compound(",", found, _own(compound("emit", shown)))
        streamed = substitute(compound(";", sent, compound(",", _own("flush"), "fail")), hidden)

        def listener(question: Term) -> str:
            if isinstance(question, Compound) and question.name == "answers":
                rows = cast("tuple[Term, ...]", question.args[0])
                whole = [row for row in rows if isinstance(row, tuple) and len(row) == len(names)]
                take(data_frame(names, whole))
            return self._stored.answer(question)

        return len(self._solve(streamed, listener, options))

    def _read(self, goal: Term) -> tuple[Term, tuple[Var, ...]]:
        parsed = read_term(goal, operators=self._operators) if isinstance(goal, str) else goal
        return parsed, tuple(var for var in variables(parsed) if not var.name.startswith("_"))

    def _checked(self, goal: Term, options: dict[str, Any]) -> tuple[Term, tuple[Var, ...]]:
        """The goal as it is to be run. Parameters among the `options` are respelt in place."""
        parsed, shown = self._read(goal)
        called = {part.indicator for part in subterms(parsed) if isinstance(part, Compound)}
        if self._only_rows and called & _ANALYSIS_FACTS - self._own:
            cause = "these sources hold extractions, but no tokens, mentions or frames"
            warn(f"{cause}. Add the documents, or store their facts with `sortal frames`")
        given = [var for var in variables(parsed) if isinstance(options.get(var.name), str)]
        bindings = tuple(compound("=", var, options[var.name]) for var in given)
        parsed, *bound = cast("tuple[Any, ...]", self._checker.checked((parsed, *bindings)))
        options.update((each.args[0].name, each.args[1]) for each in bound)
        return parsed, shown

    def _has_clause(self, head: Term) -> bool:
        with self._lock:
            prolog = self._database.prolog_for(head)
            return prolog.holds("clause(Head, _Body), _Body \\= sortal_stored:_", Head=head)

    def _solve(
        self, goal: Term, listener: Callable[[Term], str], options: dict[str, Any]
    ) -> DataFrame:
        program = self._database.program
        if self._ungraphed is not None and GRAPH_FACTS & program.reachable(goal):
            Graphs(Knowledge().analyse(self._ungraphed)).add_facts(self._database.tables)
            self._ungraphed = None
        if self._stored.stores:  # Inferences grow with the store, so time is the limit.
            options = {"inferences": math.inf} | options
        with self._lock, self._stored.reading():
            prolog = self._database.prolog_for(goal)
            if new := sorted(self._stored.columns().keys() - self._declared):
                program.add("".join(map(clause_for, new)))
                self._declared.update(new)
            return prolog.query(compound(",", _own("begin"), goal), listener=listener, **options)


def _own(goal: Term) -> Term:
    return compound(":", "sortal_stored", goal)


def _kind(path: Path) -> str:
    """The kind of a source. Only a .pl or .dial file is ever run, whatever a document contains."""
    if holds_tagger(path):
        return "model"
    if is_table_of_extractions(path):
        return "extraction"
    kind = "documents" if path.is_dir() else _KINDS.get(path.suffix.lower(), "documents")
    text = read_text(path) if kind == "prolog" else ""
    return next((own for own, sign in _OWN_FORMATS.items() if sign.search(text)), kind)


def _facts_text(path: FilePath, model: Model | None) -> str:
    text = read_text(path)
    if (found := _OWN_FORMATS["facts"].search(text)) and int(found[1]) != FACTS_VERSION:
        cause = f"these facts have format {found[1]}, not {FACTS_VERSION}"
        raise SortalError(cause, path, remedy="Write them again with `sortal frames`.")
    if model and model.adds_facts and "\n:- dynamic(candidate/3)." not in text:
        cause = "these facts do not have the model's candidates, lexicon or stacked predictions"
        raise SortalError(cause, path, remedy="Write them with `sortal frames --model`.")
    return text


def _tables_of(
    found: Sources, documents: list[Document], facts: "Tagged | None", stored: StoredRelations
) -> Tables:
    model, extractions, columns = found.combined_model, found.extractions, stored.columns()
    lacking = ("document", 1) in columns and ("candidate", 3) not in columns
    if lacking and model.adds_facts:
        cause = (
            "the stored facts do not have the model's candidates, lexicon or stacked predictions"
        )
        raise SortalError(cause, remedy="Write them with `sortal frames --model`.")
    if lacking and model.fills_are_facts and ("dial_fill", 5) not in columns:
        cause = "the stored facts were written without this model, so they have none of its fills"
        warn(f"{cause}. Write them with `sortal frames --model`", model.file)
    with model.apply(documents, labels_for(model, facts, documents)) as application:
        # A file of facts has the model's answers already.
        answered = (found.files["facts"] or ("document", 1) in columns) and not documents
        tables = application.facts.tables if answered else application.tables()
        if found.model and documents and extractions is None:
            has_rows = any(True for store in stored.stores for _ in store.names("extractions"))
            extractions = None if has_rows else application.extractions()
    del tables.rows["subsort", 2]
    tables.add_terms("subsort", 2, model.knowledge.hierarchy.edges())
    for shared in stored.shared():
        for key in shared.indicators:
            known = set(tables.facts(key)) if key in tables else set()
            tables.add_terms(*key, [row for row in shared.rows(key) if row not in known])
    if extractions is not None:
        tables.add_terms("extraction", len(COLUMNS), dict.fromkeys(extractions))
    return tables
