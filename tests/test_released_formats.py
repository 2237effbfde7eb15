"""Every format that a release wrote still opens, with all that it held."""

import shutil
from pathlib import Path

import networkx
import pytest
import spacy

import ilp
from case_frames.documents import Document
from case_frames.readers import read_documents

FILLS = [
    [1, "who", "Lena Fox", 0, 8],
    [1, "where", "Delta Inc", 16, 25],
    [2, "who", "Tom Reyes", 30, 39],
    [2, "where", "Acme Inc", 47, 55],
]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(__file__).parent / "fixtures" / "released", tmp_path / "released")
    monkeypatch.chdir(copy)


def fills(table):
    return table[["record", "slot", "text", "start", "end"]].values.tolist()


def labels(document):
    return [(label.slot, document.text[label.start : label.end]) for label in document.annotations]


def test_a_model_of_slots():
    story = Document("story", "Norland Foods agreed to buy Eastgate Dairies.")
    assert fills(ilp.extract("model-1.pl", [story])) == [[1, "buyer", "Norland Foods", 0, 13]]


def test_a_model_of_records():
    assert fills(ilp.extract("model-2.pl", "news")) == FILLS


def test_a_tagger():
    found = ilp.extract("reviewed.tagger", [Document("b", "Who: Tom Reyes")])
    assert fills(found) == [[1, "who", "Tom Reyes", 5, 14]]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "pl", "db"])
def test_extractions(suffix):
    assert fills(ilp.read_extractions(f"extractions.{suffix}")) == FILLS


@pytest.mark.parametrize("suffix", ["pl", "db"])
def test_facts(suffix):
    goal = "predicate(_E, join), role(_E, _, _M), isa(_M, person), text(_M, Name)"
    assert sorted(ilp.query(f"facts.{suffix}", goal=goal).Name) == ["Lena Fox", "Tom Reyes"]


def test_annotated_documents():
    documents = read_documents("annotated.jsonl")
    assert [len(document.relations) for document in documents] == [2, 2, 2, 2]
    assert labels(documents[0])[:2] == [("who", "Ada Novak"), ("where", "Acme Inc")]


def test_linguistic_xml():
    [document] = read_documents("linguistic")
    assert labels(document) == [("who", "Lena Fox"), ("where", "Delta Inc")]


def test_a_map_is_written_as_it_was():
    ilp.event_map("extractions.db", "job", support=1).save("again.graphml")
    then, now = networkx.read_graphml("map.graphml"), networkx.read_graphml("again.graphml")
    assert (then.graph, list(then.edges(data=True))) == (now.graph, list(now.edges(data=True)))


def test_reviewed_and_skipped_documents():
    posts = [Document("a", "Who: Ada Novak"), Document("b", "Who: Tom Reyes")]
    counts = ilp.annotator(posts, "reviewed").counts()
    assert counts == {"reviewed": 1, "skipped": 1, "waiting": 0}


def test_a_saved_spacy_component():
    nlp = spacy.blank("en")
    nlp.add_pipe("sortal", config={"model": "unused"}).from_disk("component")
    doc = nlp("Jack Smith arrived.")
    assert [span.text for span in doc.spans["sortal"]] == ["Jack Smith"]


@pytest.mark.filterwarnings("ignore:.*results may differ")
def test_an_experiment_runs_again_from_its_manifest_and_keeps_its_rows():
    rows = list(Path("plan-results/runs").iterdir())
    results = ilp.experiment("plan-results/manifest.json", out="plan-results", jobs=1)
    assert results.runs.accuracy.tolist() == [1.0, 1.0]
    assert all(path.exists() for path in rows)
