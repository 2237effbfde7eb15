"""An ontology goes wherever a `.sorts` file does, and a batch does not grow with it."""

import warnings
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from ilp.studies.datasets import imported_files
from prolog.errors import SortalError, SortalWarning

ONTOLOGY = """\
@prefix : <http://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:PainKiller a owl:Class ; rdfs:subClassOf :Remedy ; owl:equivalentClass :Anodyne .
:asa a :PainKiller ; rdfs:label "aspirin" ; :madeBy :bayer .
:unseen a :PainKiller .
:madeBy a owl:ObjectProperty .
"""
TEXT = [Document("a", "Ann took aspirin. She likes pain killers.")]
FOUND = "isa(_M, remedy), mention(_, _M), text(_M, T)"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drugs.ttl").write_text(ONTOLOGY)
    Path("own.sorts").write_text('import "drugs.ttl".\nbrew < remedy.\n')


@pytest.mark.parametrize("sorts", ["drugs.ttl", "own.sorts"])
@pytest.mark.parametrize("through", [None, "facts.pl", "facts.db"])
def test_text_joins_property_facts(sorts, through):
    if through:
        ilp.frames_to(TEXT, through, sorts=sorts)
    goal = "denotes(_M, _Drug), made_by(_Drug, Maker), text(_M, Text)"
    with warnings.catch_warnings(action="ignore"):  # A file of facts keeps its own sorts.
        found = ilp.query(through or TEXT, sorts, goal=goal)
    assert found.values.tolist() == [["bayer", "aspirin"]]


@pytest.mark.parametrize("through", [None, "facts.pl", "facts.db"])
def test_the_users_own_denotes_wins(through):
    if through:
        ilp.frames_to(TEXT, through, sorts="drugs.ttl")
    Path("own.pl").write_text("denotes(a, b).")
    sources = [through] if through else [TEXT, "drugs.ttl"]
    assert ilp.query(*sources, "own.pl", goal="denotes(A, B)").values.tolist() == [["a", "b"]]


def test_a_model_may_define_denotes():
    Path("m.pl").write_text(
        "denotes(M, person) :- text(M, 'Ann').\nwho(D, M) :- mention(D, M), denotes(M, person)."
    )
    assert list(ilp.extract("m.pl", TEXT).text) == ["Ann"]


@pytest.mark.parametrize("learner", ["foil", "winnow"])
def test_a_model_works_without_its_ontology(learner):
    Path("train").mkdir()
    for number, drug in enumerate(["aspirin", "pain killers", "brew"] * 3):
        Path(f"train/{number}.txt").write_text(f"Ann took <drug>{drug}</drug>. Bob took soup.")
    ilp.learn("train", learner=learner, sorts="own.sorts").save("model")
    for name in "own.sorts", "drugs.ttl":
        Path(name).unlink()
    assert list(ilp.query(TEXT, ilp.load_model("model"), goal=FOUND).T.iloc[0]) == [
        "aspirin",
        "pain killers",
    ]


@pytest.mark.parametrize("sorts", ["drugs.ttl", "own.sorts"])
@pytest.mark.parametrize("test", ["Sort(anodyne)", "Sort(pain_killer)", 'Concept("anodyne")'])
def test_dial_imports_it_and_workers_need_no_file(sorts, test):
    Path("r.dial").write_text(f'import "{sorts}";\nDrug :- Match(Mention() & {test});')
    model = ilp.load_model("r.dial")
    Path("drugs.ttl").unlink()
    for each in model, model.loader()("r.dial"):
        assert list(ilp.extract(each, TEXT).text) == ["aspirin", "pain killers"]


def test_a_valency_file_takes_an_equivalent_name():
    Path("v.valency").write_text("take: n1 subject, n13 object(anodyne).")
    formulas = ilp.frames(TEXT, sorts="drugs.ttl", valency="v.valency").formula
    assert "n13: aspirin" in formulas[0]


def test_an_edited_import_brings_a_store_up_to_date():
    assert ilp.frames_to(TEXT, "s.db", sorts="own.sorts").documents == 1
    assert ilp.frames_to(TEXT, "s.db", sorts="own.sorts").documents == 0
    Path("drugs.ttl").write_text(ONTOLOGY.replace("aspirin", "Ann"))
    with pytest.warns(SortalWarning, match="replacing facts"):
        assert ilp.frames_to(TEXT, "s.db", sorts="own.sorts").documents == 1
    assert [path.name for path in imported_files(Path("own.sorts"))] == ["drugs.ttl"]


def test_a_query_analyses_a_store_again_only_if_a_label_has_changed(monkeypatch):
    ilp.frames_to(TEXT, "s.db", sorts="drugs.ttl")
    goal = "denotes(_M, asa), main_mention(_M), text(_M, Text)"
    with monkeypatch.context() as patched:
        patched.delattr("case_frames.analysis.parse")
        assert list(ilp.query("s.db", "drugs.ttl", goal=goal).Text) == ["aspirin"]
    Path("drugs.ttl").write_text(ONTOLOGY.replace("aspirin", "Ann"))
    assert list(ilp.query("s.db", "drugs.ttl", goal=goal).Text) == ["Ann"]


def test_an_output_never_replaces_an_import():
    Path("links.pl").write_text("subsort(tea, brew).")
    Path("own.sorts").write_text('import "links.pl".')
    with pytest.raises(SortalError):
        ilp.frames_to(TEXT, "links.pl", sorts="own.sorts", force=True)
    assert Path("links.pl").read_text() == "subsort(tea, brew)."


def test_an_ontology_is_no_document():
    Path("a.txt").write_text("Ann took aspirin.")
    with pytest.warns(SortalWarning, match="is a sort hierarchy"):
        assert [document.id for document in read_documents(Path())] == ["a.txt"]
    with pytest.raises(SortalError, match="--sorts"):
        read_documents("drugs.ttl")
    assert read_documents("drugs.ttl", format="plain")[0].text == ONTOLOGY


def test_a_batch_has_only_the_part_of_the_hierarchy_that_it_uses():
    facts = Knowledge().extended("own.sorts", None).facts(TEXT)
    facts.provide()
    tables = facts.tables
    assert "asa" in tables.symbols.terms
    assert not {"unseen", "brew"} & set(tables.symbols.terms)


@pytest.mark.parametrize(
    "condition",
    [
        "isa(unseen, remedy)",
        "isa(X, remedy), atom_length(X, 6)",
        "kind_of(brew, remedy)",
        "atom_concat(un, seen, X), isa(X, remedy)",
        "findall(X, isa(X, remedy), Xs), memberchk(unseen, Xs)",
        "\\+ \\+ (subsort(X, remedy), X == brew)",
    ],
)
def test_rules_may_still_ask_about_all_of_it(condition):
    Path("m.pl").write_text(
        "sortal_model(1).\nsortal_sorts(['brew < remedy.', 'unseen : brew.']).\n"
        f"who(D, M) :- mention(D, M), text(M, 'Ann'), {condition}."
    )
    assert list(ilp.extract("m.pl", TEXT).text) == ["Ann"]
