"""Writing facts as Prolog, from documents or from a store."""

import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby, islice
from operator import itemgetter
from os import PathLike
from tempfile import TemporaryFile
from typing import TextIO, TypeVar

import numpy as np

from case_frames.facts.entities import REFERS_TO, VOTED, apply_vote, named_in
from case_frames.facts.sorts import hierarchy_tables, links_above
from case_frames.semantics.identity import Named, Tally, Vote
from ilp.extraction.fact_files import (
    DOCUMENT,
    FRAME,
    ISA,
    MODEL_FACTS,
    SUBSORT,
    FactWriter,
    Printed,
    Selection,
    printed,
    select,
)
from ilp.extraction.store import Store
from ilp.extraction.stored_facts import Row, StoredHierarchy, Unpacked
from ilp.extraction.stored_names import StoredNames
from ilp.extraction.stored_rows import EXTRACTION, ROW_TABLES, selected_rows
from ilp.models.model import NO_SLOTS, Applied, Model
from ilp.pipeline.jobs import Job, Step
from ilp.pipeline.store_updates import Written
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError
from prolog.interning import Indicator, Tables
from prolog.progress import track
from prolog.support.files import FilePath
from prolog.support.output_files import append_seal, replacing
from prolog.support.output_guard import sealed_kind

FACTS = sealed_kind("file of facts")
_ROWS_AT_ONCE = 10_000

Only = str | Iterable[str] | None  # Names, indicators and groups of predicates.
Output = TypeVar("Output")


def export_documents(
    job: Job, out: FilePath | TextIO, only: Only, step: Step[Output]
) -> Iterator[Output]:
    """Write the documents' facts, and yield what `step` makes of each batch.

    The file appears after the last one. The facts that the collection's vote decides come at its
    end, and until then the documents' names wait in a temporary file.
    """
    model = job.model
    available, runtime = _vocabulary(model)
    selection = _selection(only, available, model)
    whole = only is None and not model.exports_in_batches
    voted, tally, batches = _voted(model, available, selection), Tally(), 0
    parts = job.results(partial(_printed, selection, voted, step), "Analysing", whole=whole)
    with _writer(out, selection) as writer, TemporaryFile() as waiting:
        for result, part, named in parts:
            writer.add(part)
            tally.add(named)
            pickle.dump(named, waiting)
            batches += 1
            yield result
        vote = Vote(tally)
        waiting.seek(0)
        for _ in range(batches if voted else 0):
            tables = Tables()
            for key in voted:
                tables.add_terms(*key, ())
            apply_vote(tables, voted, pickle.load(waiting), vote)
            writer.add(printed(tables, selection))
        if ISA in selection or SUBSORT in selection:
            writer.add(printed(hierarchy_tables(model.knowledge.hierarchy), selection))
        writer.finish(() if whole else available, runtime)


def export_store(path: FilePath, out: FilePath | TextIO, only: Only, model: Model) -> Written:
    """Write what a store holds, a document at a time. A model only adds its runtime."""
    with Store(path) as store, store.reading():
        available, runtime = _stored_predicates(store), _vocabulary(model)[1]
        _check_written_with(model, available, path)
        if ("dial_fill", 5) in available and NO_SLOTS not in runtime:
            runtime = NO_SLOTS + runtime
        selection = _selection(only, available, model)
        frames, voted = 0, _voted(model, available, selection)
        with _writer(out, selection) as writer:
            if DOCUMENT in available and DOCUMENT in selection:
                for count, part in _stored_facts(store, selection, voted):
                    writer.add(part)
                    frames += count
            for key in ROW_TABLES:
                if key in available and key in selection:
                    for part in _stored_rows(store, key):
                        writer.add(part)
            writer.finish(available, runtime)
        return Written(frames, sum(1 for _ in store.names()))


def _vocabulary(model: Model) -> tuple[list[Indicator], str]:
    """The predicates that documents have under a model, and the Prolog that proves its fills."""
    with model.apply([]) as application:
        tables = application.tables()
        application.facts.provide()
        return list(tables.rows), application.runtime


def _selection(only: Only, available: Sequence[Indicator], model: Model) -> Selection:
    if only is None:
        return Selection()
    if not model.text:  # No model was given.
        return select(only, available, None)
    program = PrologProgram()
    model.add_to(program)
    return select(only, available, program.reachable("fill"))


def _voted(model: Model, available: Sequence[Indicator], selection: Selection) -> list[Indicator]:
    """A model keeps each document's own sorts, so that `fill/5` is what `extract` finds."""
    voted = [REFERS_TO] if model.text or MODEL_FACTS.intersection(available) else VOTED
    return [key for key in voted if key in available and key in selection]


def _printed(
    selection: Selection,
    voted: Collection[Indicator],
    step: Step[Output],
    model: Model,
    application: Applied,
) -> tuple[Output, Printed, list[Named]]:
    output, facts = step(model, application), application.facts
    named = [each for analysis in facts.analyses for each in named_in(analysis)] if voted else []
    facts.left_to_vote = voted
    return output, application.export(selection), named


@contextmanager
def _writer(out: FilePath | TextIO, selection: Selection) -> Iterator[FactWriter]:
    if isinstance(out, str | PathLike):
        with replacing(out) as scratch:
            with scratch.open("w", encoding="utf-8", newline="\n") as file:
                yield FactWriter(file, selection)
            append_seal(scratch, FACTS)
    else:
        yield FactWriter(out, selection)


def _stored_predicates(store: Store) -> list[Indicator]:
    if store.version == 1:
        return [EXTRACTION]
    lacking = store.lacking()
    facts = [
        k for k in store.select("SELECT name, arity FROM sortal_predicate") if k not in lacking
    ]
    has_rows = store.select("SELECT 1 FROM extraction LIMIT 1") or any(
        True for _ in store.names("extractions")
    )
    return [*facts, *(ROW_TABLES if has_rows else [("document_title", 2)])]


def _check_written_with(model: Model, available: Sequence[Indicator], path: FilePath) -> None:
    lacks_candidates = model.adds_facts and ("candidate", 3) not in available
    if lacks_candidates or (model.fills_are_facts and ("dial_fill", 5) not in available):
        cause = "this store was written without the facts that the model adds"
        raise SortalError(cause, path, remedy="Give the documents instead of the store.")


def _stored_facts(
    store: Store, selection: Selection, voted: Collection[Indicator]
) -> Iterator[tuple[int, Printed]]:
    """Each document's count of frames with its facts, and then the facts about sorts."""
    found = store.select("SELECT id, data FROM sortal_shared ORDER BY id")
    hierarchies = {number: StoredHierarchy(Unpacked(data, store.path)) for number, data in found}
    linked = {number: set[str]() for number in hierarchies}
    of_sorts, lacking = ISA in selection or SUBSORT in selection, store.lacking()

    def with_links(tables: Tables, number: int, more: Iterable[str] = ()) -> Printed:
        used = np.unique(tables.rows[ISA][:, 1]).tolist() if ISA in tables else []
        sorts = chain((str(tables.symbols.terms[each]) for each in used), more)
        links = links_above(sorts, hierarchies[number].parents, linked[number])
        tables.add_terms(*SUBSORT, list(links))
        return printed(tables, selection)

    names = StoredNames(store.select, "facts")
    vote = Vote(names)
    ((total,),) = store.select("SELECT count(*) FROM sortal_facts")
    query = "SELECT shared, data FROM sortal_document JOIN sortal_facts USING (id)"
    for name in track(store.names("facts"), "Writing", total):
        ((number, data),) = store.select(f"{query} WHERE document = ?", name)
        facts = Unpacked(data, store.path)
        keys = (key for key in facts.indicators if key not in lacking)
        wanted = (key for key in keys if key in selection or (of_sorts and key == ISA))
        tables = facts.tables(wanted)
        apply_vote(tables, voted, names.of_document(name), vote)
        yield facts.count(FRAME), with_links(tables, number)
    written: set[Row] = set()  # Two hierarchies may have the same members.
    for number, hierarchy in hierarchies.items() if of_sorts else ():
        members, rows = Tables(), hierarchy.shared.rows(ISA)
        members.add_terms(*ISA, [row for row in rows if row not in written])
        written.update(rows)
        yield 0, with_links(members, number, hierarchy.own_sorts)


def _stored_rows(store: Store, key: Indicator) -> Iterator[Printed]:
    rows = _without_repeats(selected_rows(store, key, (), ""))
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        tables = Tables()
        tables.add_terms(*key, some)
        yield printed(tables, Selection())


def _without_repeats(rows: Iterable[Row]) -> Iterator[Row]:
    """The distinct rows, given that those of a document come together."""
    for _, own in groupby(rows, itemgetter(0)):
        yield from dict.fromkeys(own)
