"""What documents, stores, a model and extractions give to a query.

Importing this takes longer than a whole query of a task, so it waits until a source needs it.
"""

from collections import Counter
from collections.abc import Collection as Names
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from pandas import DataFrame

from case_frames.documents import Document, with_metadata
from case_frames.facts.entities import REFERS_TO, apply_vote, named_in
from case_frames.facts.events import PLACE_FACTS, asks_for_places
from case_frames.facts.optional import OPTIONAL
from case_frames.facts.values import METADATA, SPAN_VALUES, VALUE_SPAN
from case_frames.graphs import GRAPH_FACTS, Graphs
from case_frames.knowledge import Knowledge
from case_frames.pipelines import (
    chosen_pipeline,
    label_to_record,
    name_in,
    same_pipeline,
)
from case_frames.readers import Collection, Source, is_path, read_documents
from ilp.engine.database import Database
from ilp.extraction.fact_files import MODEL_FACTS
from ilp.extraction.outputs import is_table_of_extractions, read_extractions
from ilp.extraction.results import fact_results
from ilp.extraction.rows import COLUMNS, Extraction, as_rows, names_most_columns
from ilp.extraction.store import Store
from ilp.extraction.stored_facts import HAS_OPTIONAL, TERMS, has_sorts
from ilp.extraction.stored_rows import EXTRACTION
from ilp.models.load_model import EmptyModel, load_model
from ilp.models.model import Model, add_runtime
from ilp.models.rule_set import RUNTIME_PREDICATES
from ilp.pipeline.extract import labels_for
from ilp.pipeline.jobs import BATCH_CHARACTERS, in_batches
from ilp.pipeline.stamps import Parsers, listed
from ilp.pipeline.store_updates import had_markup
from ilp.queries.fact_files import WRITE_AGAIN, FactFiles
from ilp.queries.meanings import meanings
from ilp.queries.sources import Sources
from ilp.queries.stored_relations import MODULE, StoredRelations, clause_for
from ilp.tagging.storage import holds_tagger
from ilp.tasks.program import Indicator, PrologProgram
from prolog.errors import SortalError, warn
from prolog.interning import Tables
from prolog.progress import listening, track
from prolog.terms import Clause, Compound, Term, format_term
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
        parsers = list(map(Parsers, stores))
        label = next(filter(None, (each.label for each in parsers)), "")
        if not (self._model.knowledge.pipeline or same_pipeline(label, "")):
            self._model = self._model.with_pipeline(label)
        stores = [closing.enter_context(self._reanalysed(each)) for each in parsers]
        self._warn_of_mixed_parsers(parsers, stores)
        self.stored = StoredRelations(stores, frozenset(self._extractions or ()))

    def add_written_facts(self, program: PrologProgram) -> None:
        found = self._found
        program.support(MODULE)
        self._files = FactFiles()
        for path in found.files["facts"]:
            self._files.add(path, self._given, program)
        for store in self.stored.stores:
            self._files.add_store(store)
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
        taken = {*own, *program.own_predicates()}.intersection(OPTIONAL)  # By files or the model.
        self._optional = [key for key in OPTIONAL if key not in taken]
        self._declared |= taken
        for key in taken:
            self.tables.rows.pop(key, None)
        self.analysed = bool(documents or written or ("document", 1) in self.stored.columns())
        self.only_rows = bool(self.stored.stores or self._extractions) and not self.analysed
        self._rows_are_unread = not written  # A file of facts has the values of its own fills.
        self._ungraphed: list[Document] | None = documents
        names = self._merge_facts() if written else [document.id for document in documents]
        repeated = (name for name, times in Counter(names).items() if times > 1)
        for name in chain(repeated, self.stored.twice(names)):
            cause = f"two sources have the document {format_term(name)}"
            raise SortalError(cause, remedy="Give either the documents or their facts.")
        others = {key for key, rows in self.tables.rows.items() if documents or len(rows)}
        others |= {*self._optional} if documents else set()
        expected = (k for k in dict.fromkeys([*self.tables.rows, *self._optional]) if k not in own)
        self._files.watch(self._program, expected, others | self.stored.columns().keys())

    def answer(self, question: Term) -> str:
        """The reply to a question that `stored.pl` asks."""
        is_left_out = isinstance(question, Compound) and question.name == "left_out"
        return self._files.report(question) if is_left_out else self.stored.answer(question)

    def provide(self, names: Names[str]) -> None:
        """Give Prolog the facts that these names may need."""
        if self._ungraphed is not None and not GRAPH_FACTS.isdisjoint(names):
            plain = Knowledge(pipeline=self._model.knowledge.pipeline)
            Graphs(plain.analyse(self._ungraphed)).add_facts(self.tables)
            self._ungraphed = None
        if self._rows_are_unread and any(key[0] in names for key in SPAN_VALUES):
            self._rows_are_unread = False
            self._facts.values.add_fills(self._fills())
        self._facts.provide([key for key in self._optional if key[0] in names])
        self._database.prolog_for(tuple(names))
        if new := sorted(self.stored.columns().keys() - self._declared):
            self._program.add_own("".join(map(clause_for, new)))
            self._declared.update(new)

    def _fills(self) -> Iterator[tuple[tuple[str, int, int], str]]:
        """The places and texts of the extractions, except those whose values a store has."""
        stores = self.stored.stores
        given = self.tables.facts(EXTRACTION) if EXTRACTION in self.tables else ()
        rows: Iterable[Any] = chain(given, *(store.rows() for store in stores))
        for name, own in groupby(rows, itemgetter(0)):
            stored = (store.facts(name) for store in stores if store.version > 1)
            known = {row[:3] for facts in stored if facts for row in facts.rows(VALUE_SPAN)}
            for row in map(Extraction._make, own):
                if (place := (name, row.start, row.end)) not in known:
                    yield place, row.text

    def check_places(self, clauses: Iterable[Clause]) -> None:
        """Warn if these clauses ask for the place of an event in a source that has none."""
        files = self._files.without_places()
        if files and asks_for_places(list(clauses), self.predicates()):
            cause = "its events have no span/3, text/2, sentence_number/2 or head_token/2"
            for file in files:
                warn(f"{cause}. {WRITE_AGAIN.removesuffix('.')}", file)

    def predicates(self) -> set[Indicator]:
        return {*self.tables.rows, *self._optional, *self.stored.columns(), *RUNTIME_PREDICATES}

    def built_in(self) -> set[Indicator]:
        """The predicates that these sources may have facts for."""
        keys = {key for key, rows in self.tables.rows.items() if self.analysed or len(rows)}
        keys |= {*self.stored.columns(), *(self._optional if self.analysed else ())}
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
    def _reanalysed(self, parsers: Parsers) -> Iterator[Store]:
        """The store, or a copy whose facts follow the sorts, valency and pipeline that are given.

        Sorts decide mentions, senses and roles as well as `isa/2`, so the texts are analysed again.
        """
        store, chosen = parsers.store, chosen_pipeline()
        other_pipeline = chosen and set(map(name_in, parsers.labels)) - {name_in(chosen.label)}
        model, shared = self._model, list(StoredRelations([store]).shared())
        files = self._found.files
        other_sorts = (not has_sorts(each, model.knowledge.hierarchy) for each in shared)
        if not shared or not (
            other_pipeline or files["valency"] or (files["sorts"] and any(other_sorts))
        ):
            yield store
            return
        if self._given is None and MODEL_FACTS & StoredRelations([store]).columns().keys():
            cause = "its texts are analysed again, so the facts that a model added are left out"
            warn(f"{cause}. Give that model too", store.path)
        if model.patterns and any(had_markup(store, name) for name in store.names("facts")):
            cause = "its texts are analysed again without their HTML or XML elements"
            warn(f"{cause}, so DIAL rules on those cannot match. Give the documents", store.path)
        with Store.temporary(store.path, store) as copy:
            stored, total = StoredRelations([copy]), sum(1 for _ in copy.names("facts"))
            names = track(copy.names("facts"), "Analysing", total)
            documents = (_with_stored_metadata(d, copy) for d in map(copy.document, names) if d)
            # Texts cannot give the metadata that a store lacks, so the copy lacks it too.
            head = Compound(METADATA[0], ("", "", ""))
            left_out = [Clause(head)] if METADATA in store.lacking() else []
            for batch in in_batches(documents, lambda d: len(d.text) + 100, BATCH_CHARACTERS):
                labels = {document.id: stored.annotations(document.id) for document in batch}
                with listening(lambda *_: None), model.apply(batch, labels) as application:
                    application.facts.prepare_for(left_out)
                    results = fact_results(application.facts, tables=application.tables())
                copy.put(replace(each, title=copy.title(each.document) or "") for each in results)
            yield copy

    def _warn_of_mixed_parsers(self, parsers: list[Parsers], used: list[Store]) -> None:
        """Stores that were not analysed again keep their pipelines, whatever parses the rest."""
        kept = [each for each, store in zip(parsers, used, strict=True) if each.store is store]
        for each in kept:
            each.warn_if_mixed()
        names = {name_in(each.label) for each in kept if each.label}
        if names and (self._sources or self._model.knowledge.pipeline or len(kept) < len(used)):
            names.add(name_in(label_to_record(self._model.knowledge.pipeline)))
        if len(names) > 1:
            warn(f"the sources of this query have different pipelines: {listed(names)}")

    def _merge_facts(self) -> list[str]:
        """Remove the repeats of sorts and slots across files of facts, and list their documents."""
        prolog = self._database.prolog_for(("document", "subsort", "isa"))
        prolog.load_text(_WITHOUT_REPEATS)
        return [str(answer["D"]) for answer in prolog.solutions("document(D)")]

    def _apply_vote(self, tables: Tables) -> None:
        """A model keeps each document's own sorts, so that `fill/5` is what `extract` finds."""
        stored = self.stored
        named = [each for analysis in self._facts.analyses for each in named_in(analysis)]
        stored.other_names.add(named)
        if self._given or MODEL_FACTS & stored.columns().keys():
            stored.voted = [REFERS_TO]
        self._facts.provide([REFERS_TO])
        with stored.reading():
            apply_vote(tables, stored.voted, named, stored.vote)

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
        self._facts = application.facts
        self._facts.provide(PLACE_FACTS)
        self._apply_vote(tables)
        del tables.rows["subsort", 2]
        tables.add_terms("subsort", 2, model.knowledge.hierarchy.edges())
        for shared in stored.shared():
            for key in (key for key in shared.indicators if key not in (HAS_OPTIONAL, TERMS)):
                known = set(tables.facts(key)) if key in tables else set()
                tables.add_terms(*key, [row for row in shared.rows(key) if row not in known])
        if found.task:  # Its program has the declared members already.
            rows, members = tables.rows["isa", 2], tables.symbols.ids(self.hierarchy.members)
            tables.rows["isa", 2] = rows[~np.isin(rows[:, 0], members)]
        if extractions is not None:
            tables.add_terms("extraction", len(COLUMNS), dict.fromkeys(extractions))
        return tables


def _with_stored_metadata(document: Document, store: Store) -> Document:
    rows: list[Any] = facts.rows(METADATA) if (facts := store.facts(document.id)) else []
    return with_metadata(document, (row[1:] for row in rows))
