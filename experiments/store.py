"""Maps and goals on a store of 16,000 documents: ./run python experiments/store.py MODEL DOCUMENTS

The model is applied to the real documents once. The large store is made of copies of their
results, in which each name but the commonest gets a new first word every second copy. So there are
thousands of entities, and some with hundreds of links. The facts of a copy differ only in its id.
"""

import argparse
import json
import os
import resource
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import ilp
from case_frames.readers import read_documents
from case_frames.semantics.entities import Entity
from case_frames.semantics.identity import Named
from ilp.extraction.results import Result, extraction_results, fact_results
from ilp.extraction.store import Store
from ilp.maps.events import event_map, event_types, evidence, find_entities
from ilp.pipeline.extract import batches

HUBS = 20
ROW = "extraction({}, _, _, {}, {}, _, _, _, _)".format


def real_results(model_path: str, documents: str) -> list[Result]:
    model, results = ilp.load_model(model_path), list[Result]()
    for batch in batches(read_documents(documents, slots=model.slot_names)):
        digests = {document.id: "real" for document in batch}
        with model.apply(batch) as applied:
            rows = extraction_results(applied.facts, applied.extractions(), digests)
        facts = fact_results(model.knowledge.facts(batch), digests)
        results += [replace(own, facts=more.facts) for own, more in zip(rows, facts, strict=True)]
    return results


def copies(real: list[Result], number: int, hubs: set[str]) -> Iterator[Result]:
    def renamed(entity: Entity) -> Entity:
        if entity.kind != "name" or entity.core in hubs:
            return entity
        word = f"Z{number // 2}"
        return entity._replace(name=f"{word} {entity.name}", core=f"{word.lower()} {entity.core}")

    def renamed_in_vote(named: Named) -> Named:
        name = named.name
        core = renamed(Entity("", "name", name.core, name.form)).core
        return named._replace(name=name._replace(core=core))

    for result in real:
        assert result.rows is not None and result.facts is not None
        name = f"{number}/{result.document}"
        old, new = (json.dumps(each).encode()[:-1] for each in (result.document, name))
        header, _, body = zlib.decompress(result.facts.data).partition(b"\n")
        header = header.replace(old + b"#", new + b"#").replace(old + b'"', new + b'"')
        yield replace(
            result,
            document=name,
            rows=tuple(row._replace(document=name) for row in result.rows),
            contexts=tuple(c._replace(entity=renamed(c.entity)) for c in result.contexts),
            named=tuple(map(renamed_in_vote, result.named)),
            facts=result.facts._replace(data=zlib.compress(header + b"\n" + body)),
        )


def build(real: list[Result], size: int, path: Path) -> None:
    cores = Counter(c.entity.core for r in real for c in r.contexts if c.entity.kind == "name")
    hubs = {core for core, _ in cores.most_common(HUBS)}
    with Store(path, write=True) as store:
        for number, done in enumerate(range(0, size, len(real))):
            store.put(copies(real[: size - done], number, hubs))


def seconds() -> float:
    """CPU time, with that of children which have ended."""
    return time.process_time() + sum(os.times()[2:4])


def timed(name: str, call: Callable[[], object]) -> None:
    start = seconds()
    result = call()
    print(f"{seconds() - start:7.2f} s  {name}: {result}", flush=True)


def time_maps(path: Path) -> None:
    best = event_map(path)
    _ = best.layout  # Imports are not timed.
    one, other = (str(name) for name in best.links.iloc[0, :2])

    def drawn(**options: object) -> str:
        found = event_map(path, **options)  # type: ignore[arg-type]
        return f"{found.caption}, {len(found.layout.boxes)} entities"

    timed("for comparison, load all rows", lambda: len(ilp.read_extractions(path)))
    timed("event types", lambda: len(event_types(path)))
    timed("map and layout", drawn)
    timed("support 11", partial(drawn, support=11))
    timed("negative", partial(drawn, polarity="negative"))
    timed("neighbours", partial(drawn, entity=one, steps=2))
    timed("300 links", partial(drawn, links=300))
    timed("search", lambda: len(find_entities(path, "a")))
    timed("evidence", lambda: len(evidence(path, one, other)))


def time_goals(path: Path) -> None:
    with Store(path) as store:
        row = next(store.rows())
    given = {"D": row.document, "T": row.text, "S": row.slot}
    goals = {
        "start Prolog": ("true", ""),
        "one document": ("mention(D, M), text(M, Text)", "D"),
        "one text in the facts": ("text(M, T), mention(Doc, M)", "T"),
        "count a slot": (f"aggregate_all(count, {ROW('_', 'S', '_')}, N)", "S"),
        "join documents": (f"{ROW('A', 'S', 'T')}, {ROW('B', '_', 'T')}, A @< B", "ST"),
        "one entity": ("once(refers_to(_M, E)), aggregate_all(count, refers_to(_, E), N)", ""),
        "all frames": ("aggregate_all(count, (predicate(E, buy), polarity(E, positive)), N)", ""),
    }

    def answers(goal: str, names: str) -> int:
        return len(ilp.query(path, goal=goal, seconds=600, **{n: given[n] for n in names}))

    for name, (goal, names) in goals.items():
        timed(name, partial(answers, goal, names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("documents")
    parser.add_argument("--size", type=int, default=16_000)
    parser.add_argument("--keep", type=Path, help="A store to make, or to use again.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = arguments.keep or Path(folder) / "large.db"
        if not path.exists():
            with ProcessPoolExecutor(
                1, get_context("spawn")
            ) as builder:  # So that its memory is not counted below.
                builder.submit(_make, arguments, path).result()
        with Store(path) as store:
            ((documents,),) = store.select("SELECT count(*) FROM sortal_document")
            ((rows,),) = store.select("SELECT count(*) FROM extraction")
        print(f"{documents:,} documents, {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB")
        time_maps(path)
        time_goals(path)
    print(f"Python's peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def _make(arguments: argparse.Namespace, path: Path) -> None:
    build(real_results(arguments.model, arguments.documents), arguments.size, path)


if __name__ == "__main__":
    main()
