"""What documents, stores, a model and extractions give to a query.

Importing this takes longer than a whole query of a task, so it waits until a source needs it.
"""

from collections import Counter
from collections.abc import Collection as Names
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from pandas import DataFrame

from case_frames.documents import Document
from case_frames.facts.tables import DENOTES
from case_frames.graphs import GRAPH_FACTS, Graphs
from case_frames.knowledge import Knowledge
from case_frames.readers import Collection, Source, is_path, read_documents
from ilp.engine.database import Database
from ilp.extraction.outputs import is_table_of_extractions, read_extractions
from ilp.extraction.results import fact_results
from ilp.extraction.rows import COLUMNS, Extraction, as_rows, names_most_columns
from ilp.extraction.store import Store
from ilp.extraction.stored_facts import TERMS, has_sorts
from ilp.models.load_model import EmptyModel, load_model
from ilp.models.model import Model, add_runtime
from ilp.models.rule_set import RUNTIME_PREDICATES
from ilp.pipeline.extract import labels_for
from ilp.pipeline.jobs import BATCH_CHARACTERS, in_batches
from ilp.pipeline.store_updates import had_markup
from ilp.queries.fact_files import FactFiles
from ilp.queries.meanings import meanings
from ilp.queries.sources import Sources
from ilp.queries.stored_relations import MODULE, StoredRelations, clause_for
from ilp.tagging.storage import holds_tagger
from ilp.tasks.program import Indicator, PrologProgram
from prolog.errors import SortalError, warn
from prolog.interning import Tables
from prolog.progress import listening, track
from prolog.terms import Compound, Term, format_term
from sorts import Hierarchy, wordnet
from sorts.loading import build
from sorts.statements import Subsorts

_WITHOUT_REPEATS = """
:- forall(( lists:member(Fact, [subsort(_, _), isa(_, _), slot(_, _, _, _)]),
            predicate_property(Fact, dynamic) ),
          ( findall(Fact, distinct(Fact), Facts), retractall(Fact), maplist(assertz, Facts) )).
"""
_LACKING = "do not have the model's candidates, lexicon or stacked predictions"
_WRITE_THEM = "Write them with `sortal frames --model`."
_MODEL_FACTS = {("candidate", 3), ("dial_fill", 5)}  # A store written with a model has one.


class DocumentFacts:
    """The user's own Prolog is loaded after `add_written_facts`, and before `finish`."""

    def __init__(self, found: Sources, closing: ExitStack) -> None:
        self._found = found
        self._given: Model | None = None
        self._sources: list[Source] = []
        self._extractions: list[Extraction] | None = None
        self._declared: set[Indicator] = set()
        for path in found.files["model"]:
            self._add(load_model(path))
        for path in found.files["extraction"]:
            self._add(read_extractions(path))
        for source in found.others:
            self._add(source)
        self._model = self._combined_model()
        self.hierarchy = self._model.knowledge.hierarchy
        stores = [closing.enter_context(Store(path)) for path in found.files["store"]]
        stores = [closing.enter_context(self._reanalysed(each)) for each in stores]
        self.stored = StoredRelations(stores, frozenset(self._extractions or ()))

    def add_written_facts(self, program: PrologProgram) -> None:
        found = self._found
        program.support(MODULE)
        self._files = FactFiles()
        for path in found.files["facts"]:
            self._files.add(path, self._given, program)
        if found.files["facts"] and found.files["sorts"]:
            cause = "these facts keep the sorts that they were written with"
            warn(f"{cause}. To apply a sorts file, give the documents", found.files["facts"][0])

    def hierarchy_with_stored(self, program: PrologProgram) -> Hierarchy:
        """The hierarchy for goals. Stores and files of facts have the links of their own sorts."""
        hierarchy = self.hierarchy
        links = [row for shared in self.stored.shared() for row in shared.rows(("subsort", 2))]
        if ("subsort", 2) in program.own_predicates():
            links += (tuple(row.values()) for row in program.prolog.solutions("subsort(A, B)"))
        known = hierarchy.links
        new = [Subsorts((str(a),), (str(b),)) for a, b in links if b not in known.get(str(a), ())]
        if not new or hierarchy is not wordnet():
            return hierarchy
        # WordNet's sort has its full name where the user's sorts took its bare name.
        spellings = {
            (name, hierarchy.canonical(name)) for each in new for name in each.sorts + each.parents
        }
        taken = tuple(sorted(bare for name, bare in spellings if name != bare))
        with suppress(SortalError):  # Two sources may have sorts that do not fit together.
            return build([Subsorts(taken), *new], hierarchy)
        return hierarchy

    def finish(self, program: PrologProgram, own: Names[Indicator]) -> None:
        """Add the model's Prolog, and analyse the documents. The user's files define `own`."""
        self._program = program
        if self._given is None:
            add_runtime(self._program)
        else:
            self._given.add_to(self._program)
        documents, written = self._read_documents(), self._found.files["facts"]
        self._database = Database(self._tables(documents), self._program)
        self.tables = self._database.tables
        if DENOTES in own or DENOTES not in self.tables:  # The user's files or model define it.
            self.tables.rows.pop(DENOTES, None)
            self._declared.add(DENOTES)
        self.analysed = bool(documents or written or ("document", 1) in self.stored.columns())
        self.only_rows = bool(self.stored.stores or self._extractions) and not self.analysed
        self._ungraphed: list[Document] | None = documents
        names = self._merge_facts() if written else [document.id for document in documents]
        repeated = (name for name, times in Counter(names).items() if times > 1)
        for name in chain(repeated, self.stored.twice(names)):
            cause = f"two sources have the document {format_term(name)}"
            raise SortalError(cause, remedy="Give either the documents or their facts.")
        others = {key for key, rows in self.tables.rows.items() if documents or len(rows)}
        expected = (key for key in self.tables.rows if key not in own)
        self._files.watch(self._program, expected, others | self.stored.columns().keys())

    def answer(self, question: Term) -> str:
        """The reply to a question that `stored.pl` asks."""
        is_left_out = isinstance(question, Compound) and question.name == "left_out"
        return self._files.report(question) if is_left_out else self.stored.answer(question)

    def provide(self, names: Names[str]) -> None:
        """Give Prolog the facts that these names may need."""
        if self._ungraphed is not None and not GRAPH_FACTS.isdisjoint(names):
            Graphs(Knowledge().analyse(self._ungraphed)).add_facts(self.tables)
            self._ungraphed = None
        self._database.prolog_for(tuple(names))
        if new := sorted(self.stored.columns().keys() - self._declared):
            self._program.add_own("".join(map(clause_for, new)))
            self._declared.update(new)

    def predicates(self) -> set[Indicator]:
        return {*self.tables.rows, *self.stored.columns(), *RUNTIME_PREDICATES}

    def built_in(self) -> set[Indicator]:
        """The predicates that these sources may have facts for."""
        keys = {key for key, rows in self.tables.rows.items() if self.analysed or len(rows)}
        keys |= self.stored.columns().keys()
        keys |= {key for key in meanings() if key[0] in GRAPH_FACTS and self._sources}
        of_model = {("fill", 5), ("record_fill", 7), ("dial", 5)} if self._given else set()
        return keys | (of_model & self._program.own_predicates().keys())

    def _add(self, source: Any) -> None:
        if isinstance(source, Model):
            if self._given not in (None, source):
                cause = "a query takes one model, since each has its own sorts and candidates"
                raise SortalError(cause, source.file, remedy="Extract with it, and query the file.")
            self._given = source
        elif isinstance(source, DataFrame) and names_most_columns(map(str, source.columns)):
            self._extractions = [*(self._extractions or ()), *as_rows(source)]
        elif is_path(source) and holds_tagger(source):
            self._add(load_model(source))
        elif is_path(source) and is_table_of_extractions(Path(source)):
            self._add(read_extractions(source))
        else:
            self._sources.append([source] if isinstance(source, Document) else source)

    def _read_documents(self) -> list[Document]:
        """The documents as `frames` and `extract` read them, so that offsets agree."""
        slots = self._given.slot_names if self._given else ()
        read = (Collection(source, self._found.format, slots) for source in self._sources)
        return read_documents([*dict.fromkeys(document for each in read for document, _ in each)])

    def _combined_model(self) -> Model:
        """The model, or else an empty one, with the sorts and valency files added."""
        knowledge = self._given.knowledge if self._given else Knowledge()
        for path in self._found.files["sorts"]:
            knowledge = knowledge.extended(path, None)
        for path in self._found.files["valency"]:
            knowledge = knowledge.extended(None, path)
        return self._given.with_knowledge(knowledge) if self._given else EmptyModel(knowledge)

    @contextmanager
    def _reanalysed(self, store: Store) -> Iterator[Store]:
        """The store, or a copy whose facts follow the sorts and valency files that are given.

        Sorts decide mentions, senses and roles as well as `isa/2`, so the texts are analysed again.
        """
        model, shared = self._model, list(StoredRelations([store]).shared())
        files = self._found.files
        other_sorts = (not has_sorts(each, model.knowledge.hierarchy) for each in shared)
        if not shared or not (files["valency"] or (files["sorts"] and any(other_sorts))):
            yield store
            return
        if self._given is None and _MODEL_FACTS & StoredRelations([store]).columns().keys():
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

    def _merge_facts(self) -> list[str]:
        """Remove the repeats of sorts and slots across files of facts, and list their documents."""
        prolog = self._database.prolog_for(("document", "subsort", "isa"))
        prolog.load_text(_WITHOUT_REPEATS)
        return [str(answer["D"]) for answer in prolog.solutions("document(D)")]

    def _tables(self, documents: list[Document]) -> Tables:
        found, model, stored = self._found, self._model, self.stored
        extractions, columns = self._extractions, stored.columns()
        lacking = ("document", 1) in columns and ("candidate", 3) not in columns
        if lacking and model.adds_facts:
            raise SortalError(f"the stored facts {_LACKING}", remedy=_WRITE_THEM)
        if lacking and model.fills_are_facts and ("dial_fill", 5) not in columns:
            cause = (
                "the stored facts were written without this model, so they have none of its fills"
            )
            warn(f"{cause}. Write them with `sortal frames --model`", model.file)
        with model.apply(documents, labels_for(model, found.facts, documents)) as application:
            application.facts.add_hierarchy()
            # A file of facts has the model's answers already.
            answered = (found.files["facts"] or ("document", 1) in columns) and not documents
            tables = application.facts.tables if answered else application.tables()
            if self._given and documents and extractions is None:
                has_rows = any(True for store in stored.stores for _ in store.names("extractions"))
                extractions = None if has_rows else application.extractions()
        del tables.rows["subsort", 2]
        tables.add_terms("subsort", 2, model.knowledge.hierarchy.edges())
        for shared in stored.shared():
            for key in (key for key in shared.indicators if key != TERMS):
                known = set(tables.facts(key)) if key in tables else set()
                tables.add_terms(*key, [row for row in shared.rows(key) if row not in known])
        if found.task:  # Its program has the declared members already.
            rows, members = tables.rows["isa", 2], tables.symbols.ids(self.hierarchy.members)
            tables.rows["isa", 2] = rows[~np.isin(rows[:, 0], members)]
        if extractions is not None:
            tables.add_terms("extraction", len(COLUMNS), dict.fromkeys(extractions))
        return tables
