import pickle
import shutil
import sqlite3
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document, Element
from ilp.extraction.results import extraction_results, fact_results, title_of
from ilp.extraction.rows import as_rows, as_table
from ilp.extraction.store import Store
from ilp.extraction.stored_facts import value_key
from prolog.errors import SortalError, SortalWarning

LEARNED = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
VERSION_1 = Path(__file__).with_name("version1.db")
DOCUMENTS = [
    Document("c", "Deal done\n\nAcme Systems agreed to buy Bolt Labs for $5 million. It is big."),
    Document("a", "Corvan Foods, a maker of soup, agreed to buy Acme Systems for $7 million."),
    Document("a#0-6", "Nothing happened."),
    Document("empty", ""),
]


def results_of(documents):
    digests = {document.id: f"of {document.id}" for document in documents}
    with ilp.load_model(LEARNED).apply(documents) as applied:
        rows = extraction_results(applied.facts, applied.extractions(), digests)
        facts = fact_results(applied.facts, digests, applied.tables())
    return [replace(own, facts=more.facts) for own, more in zip(rows, facts, strict=True)]


@pytest.fixture(scope="module")
def results():
    return results_of(DOCUMENTS)


@pytest.fixture
def store(results, tmp_path):
    with Store(tmp_path / "a.db", write=True) as opened:
        opened.put(results)
        yield opened


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_a_result_does_not_depend_on_its_batch(results):
    assert [results_of([document])[0] for document in DOCUMENTS] == results
    assert results_of(DOCUMENTS[::-1])[::-1] == pickle.loads(pickle.dumps(results))


def test_rows_come_by_document_whatever_the_order_of_arrival(results, store):
    expected = [*results[1].rows, *results[0].rows]
    assert len(expected) == 6
    for result in results[::-1] * 2:
        store.put([result])
        assert list(store.rows()) == as_rows(ilp.read_extractions(store.path)) == expected
    assert list(store.names()) == ["a", "a#0-6", "c", "empty"]


def test_a_document_is_kept_with_its_title_and_digest(store):
    assert (store.document("c"), store.title("c")) == (DOCUMENTS[0], "Deal done")
    assert store.document("empty") == DOCUMENTS[3]
    store.restamp({"c": "new", "absent": "new"})
    assert [store.digest(name) for name in ("c", "a", "absent")] == ["new", "of a", None]
    assert store.digest("c", "facts") == "of c"


def test_a_changed_text_drops_what_was_stored_of_the_old_one(results, store):
    store.put([replace(results[0], facts=None)])
    assert store.digest("c", "facts")
    store.put([replace(results[2], document="c", facts=None)])
    assert (store.digest("c", "facts"), list(store.rows("c"))) == (None, [])


def test_removing_everything_leaves_nothing_behind(store):
    store.remove(["c"], "facts")
    assert "c" not in store.names("facts") and store.document("c")
    store.remove(store.names())
    for table in "document", "text", "context", "facts", "shared", "predicate":
        assert store.select(f"SELECT * FROM sortal_{table}") == []
    query = "SELECT rowid FROM sortal_value WHERE sortal_value MATCH ?"
    assert store.select(query, f'"{value_key("buy")}"') == []


def test_a_put_that_fails_changes_nothing(results, store):
    before = list(store.rows())
    sql(store.path, "CREATE UNIQUE INDEX mine ON extraction (document, slot)")
    twice = replace(results[1], rows=results[1].rows * 2, contexts=results[1].contexts * 2)
    with pytest.raises(SortalError, match="UNIQUE"):
        store.put([replace(results[0], rows=(), contexts=(), digest="new"), twice])
    assert (list(store.rows()), store.digest("c")) == (before, "of c")


def test_a_reader_and_a_writer_do_not_wait_for_each_other(store):
    with Store(store.path) as reader:
        rows = reader.rows()
        next(rows)
        with pytest.warns(SortalWarning, match="reading"), Store(store.path, write=True) as writer:
            writer.remove(["a", "c"])
        assert len(list(rows)) == 5
        assert list(reader.rows()) == []
        with pytest.raises(SortalError, match="open for reading"):
            reader.remove(["empty"])


WRITER = """
import os, pickle, resource, signal, sys
from dataclasses import replace
from ilp.extraction.store import Store
from prolog.errors import SortalError

path, fate = sys.argv[1:]
first = pickle.load(sys.stdin.buffer)

def rows(name, number):
    yield from (row._replace(document=name) for row in first.rows)
    if fate == "killed" and number == 95:
        os.kill(os.getpid(), signal.SIGKILL)

def allow(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

class Rows(tuple):
    def __iter__(self):
        return rows(*tuple.__iter__(self))

try:
    with Store(path, write=True) as store:
        allow(600_000 if fate == "full" else resource.RLIM_INFINITY)
        for batch in range(0, 1000, 10):
            numbers = range(batch, batch + 10)
            store.put(replace(first, document=str(n), rows=Rows((str(n), n))) for n in numbers)
except SortalError as error:
    allow(0)
    with Store(path) as store:
        print(len(list(store.names())), error)
"""


@pytest.mark.parametrize("fate", ["killed", "full"])
def test_an_interrupted_writer_leaves_whole_batches(results, tmp_path, fate):
    path = tmp_path / "a.db"
    command = [sys.executable, "-c", WRITER, path, fate]
    ran = subprocess.run(command, input=pickle.dumps(results[0]), capture_output=True, check=False)
    with Store(path) as store:
        names = list(store.names())
        assert names and len(names) % 10 == 0 and len(list(store.rows())) == 3 * len(names)
        assert store.select("PRAGMA integrity_check") == [("ok",)]
    if fate == "killed":
        assert len(names) == 90
    else:
        assert ran.stdout.decode().startswith(f"{len(names)} ") and b"Free some" in ran.stdout


def test_a_new_store_does_not_inherit_the_log_of_a_deleted_one(store, tmp_path):
    shutil.copy(f"{store.path}-wal", tmp_path / "b.db-wal")
    with Store(tmp_path / "b.db", write=True) as new:
        assert list(new.names()) == []


def test_writers_that_create_one_store_at_once_all_write_to_it(results, tmp_path):
    def write(result):
        with Store(tmp_path / "a.db", write=True) as store:
            store.put([result])

    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(4) as threads:
        list(threads.map(write, results))
    with Store(tmp_path / "a.db") as store:
        assert len(list(store.names())) == 4


def test_text_that_a_reader_still_needs_is_cleared_by_the_next_writer(results, tmp_path):
    with Store(path := tmp_path / "a.db", write=True) as store:
        store.put(results)
    with Store(path) as reader:
        with reader.reading(), pytest.warns(SortalWarning, match="removed text stays"):
            assert reader.document("a")
            with Store(path, write=True) as store:
                store.remove(["a"])
        Store(path, write=True).close()
        assert not any(b"Corvan" in file.read_bytes() for file in tmp_path.iterdir())


def test_an_old_sqlite_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    for opening in partial(Store, write=True), Store.temporary:
        with pytest.raises(SortalError, match=r"needs SQLite 3\.35"):
            opening(tmp_path / "a.db")
    assert list(tmp_path.iterdir()) == []


def test_version_1_is_read_unchanged_and_upgraded_whole(results, tmp_path):
    path = Path(shutil.copy(VERSION_1, tmp_path))
    rows = sql(path, "SELECT * FROM extraction")
    assert len(rows) == 6 and as_rows(ilp.read_extractions(path)) == rows
    assert ilp.event_map(path).links.values.tolist() == [
        ["ALDER SYSTEMS INC", "Corvane Foods Ltd", 2, 0]
    ]
    goal = "aggregate_all(count, extraction(_, _, _, _, _, _, _, _, _), N), \\+ document(_)"
    assert ilp.query(path, goal=goal).N.tolist() == [5]
    assert path.read_bytes() == VERSION_1.read_bytes()
    with Store(path, write=True) as store:
        assert as_rows(ilp.read_extractions(path)) == rows
        assert [store.digest(name) for name in store.names()] == ["", ""]
        store.put(results[:1])
        assert len(list(store.rows())) == 9
    assert sql(path, "PRAGMA user_version") == [(2,)]
    assert sql(path, "SELECT * FROM document") == [("b.txt", "checked")]
    assert len(sql(path, "SELECT * FROM buyers")) == 3


def test_rows_that_are_written_back_keep_their_sentences(results, store):
    changed = [row._replace(text="Other Inc") for row in results[1].rows]
    ilp.write_extractions(as_table([*results[0].rows[::-1], *changed]), store.path)
    found = store.select("SELECT DISTINCT document, polarity FROM sortal_context ORDER BY 1")
    assert found == [("a", None), ("c", "positive")]
    assert (store.document("a"), store.document("c")) == (None, DOCUMENTS[0])
    assert store.digest("c") == ""


def test_a_map_follows_edits_made_in_sql(store):
    sql(store.path, "DELETE FROM extraction WHERE document = 'a' AND slot = 'buyer'")
    sql(store.path, "UPDATE extraction SET text = 'Volt Labs' WHERE text = 'Bolt Labs'")
    sql(store.path, "INSERT INTO extraction VALUES ('a', 'main', 1, 'buyer', 'Zed', 0, 3, 1, '')")
    expected = [["Acme Systems", "Volt Labs", 1, 0], ["Acme Systems", "Zed", 1, 0]]
    assert ilp.event_map(store.path).links.values.tolist() == expected
    with Store(store.path, write=True):
        assert ilp.event_map(store.path).links.values.tolist() == expected


def test_odd_characters_keep_their_offsets(tmp_path):
    document = Document("café", "\0 Acme Systems agreed to buy Bolt Labs for $5 million.")
    with Store(tmp_path / "a.db", write=True) as store:
        store.put(results_of([document]) * 2)
        assert store.document(document.id) == document
        assert list(store.names()) == ["café"] and store.digest(document.id)


@pytest.mark.parametrize(
    ("document", "title"),
    [
        (Document("", "\n  ACME  BUYS BOLT\n  Text."), "ACME BUYS BOLT"),
        (Document("", "From: a@b.c\nSUBJECT: A talk\n\nText."), "A talk"),
        (Document("", "First\n\nSubject: not a header"), "First"),
        (Document("", "Menu Big news", elements=(Element("h1", 5, 13),)), "Big news"),
        (Document("", "word " * 99), "word " * 23 + "word…"),
        (Document("", ""), ""),
    ],
)
def test_titles(document, title):
    assert title_of(document) == title
