import pytest

import ilp
from case_frames import graphs as graphs_module
from case_frames.analysis import analyse
from case_frames.documents import Document
from case_frames.graphs import Graphs

NEWS = [
    Document("a", "The large bank bought a factory. The small bank bought a mill."),
    Document("b", "A bank acquired the factory in May. He said that the dog slept."),
]


@pytest.fixture(scope="module")
def graphs():
    return Graphs(analyse(NEWS))


def test_frequent_neighbours_are_close(graphs):
    assert graphs.semantic["bank"]["buy"] == {"count": 2, "length": 0.5}
    assert graphs.semantic["buy"]["mill"]["length"] == 1
    assert not graphs.semantic.has_edge("bank", "factory")


def test_a_head_keeps_its_modifiers_as_values(graphs):
    assert graphs.semantic.nodes["bank"]["values"] == {"large": 1, "small": 1}
    assert "large" not in graphs.semantic


def test_words_with_the_same_neighbours_are_similar(graphs):
    assert graphs.similarity("buy", "acquire") > 0.5
    assert graphs.similarity("buy", "sleep") == graphs.similarity("buy", "unheard") == 0


def test_the_three_levels_of_syntax(graphs):
    assert graphs.words["np/det"]["np/adj"]["count"] == 2
    assert graphs.constituents["start"]["np"]["count"] == 4
    assert set(graphs.constituents["pp"]) == {"np"}
    assert set(graphs.clauses["main"]) == {"complement", "end"}


def test_an_empty_document_has_empty_graphs():
    empty = Graphs(analyse([Document("e", "")]))
    assert not (empty.semantic or empty.words or empty.constituents or empty.clauses)


def test_the_graphs_are_facts_for_goals_and_for_the_rules_they_call(tmp_path):
    (tmp_path / "near.pl").write_text("near(A, B) :- semantic_edge(A, B, _, L), L < 1.\n")
    with ilp.Workspace(NEWS, tmp_path / "near.pl") as workspace:
        assert workspace.query("document(D)").D.tolist() == ["a", "b"]
        assert workspace.query("near(buy, B)").B.tolist() == ["bank"]
        assert workspace.query("semantic_value(bank, V, 1)").V.tolist() == ["large", "small"]
        assert workspace.query("syntactic_edge(clauses, start, K, 4)").K.tolist() == ["main"]


def test_other_goals_build_no_graph(monkeypatch):
    monkeypatch.delattr(graphs_module.Graphs, "add_facts")
    assert len(ilp.query(NEWS, goal="document(D)")) == 2
