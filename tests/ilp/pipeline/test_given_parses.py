"""A parse that comes with the documents, as spaCy's `Doc`s or in a DocBin."""

import sqlite3
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

import ilp
from case_frames import parsing
from case_frames.parsing import parse
from case_frames.readers import read_corpus, read_documents
from prolog.errors import SortalWarning

VOCAB = spacy.blank("en").vocab
TEXT = "Ada paid Bob . "
PAYER = "frame(E, _, _, _, _, _), filler(E, n1, M), text(M, Who)"
RULES = "payer(D, X) :- mention(D, X), filler(_, n1, X).\n"


def doc_of(deps=("dobj", "ROOT", "nsubj", "punct"), names=("Ada", "Bob"), **layers):
    """By default its tree is one that no parser gives: the second name is the subject."""
    usual = {
        "heads": [1, 1, 1, 1],
        "tags": ["NNP", "VBD", "NNP", "."],
        "pos": ["PROPN", "VERB", "PROPN", "PUNCT"],
        "lemmas": [names[0], "pay", names[1], "."],
        "ents": ["B-PERSON", "O", "B-ORG", "O"],
    }
    return Doc(VOCAB, [names[0], "paid", names[1], "."], deps=list(deps), **(usual | layers))


def saved(*docs, name="docs.spacy"):
    DocBin(docs=docs, store_user_data=True).to_disk(name)
    return name


def payers(*sources):
    return list(ilp.query(*sources, goal=PAYER)["Who"])


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.pl").write_text(RULES)


@pytest.fixture
def no_parser(monkeypatch):
    monkeypatch.setattr(parsing, "current_pipeline", lambda: pytest.fail("parsed again"))


@pytest.mark.parametrize(
    "form", [lambda d: d, lambda d: [d], lambda d: iter([d]), lambda d: DocBin(docs=[d]), saved]
)
def test_the_parse_is_used_as_it_is(form, no_parser):
    assert payers(form(doc_of())) == ["Bob"]
    assert "n1: 'Bob':organization" in ilp.frames(form(doc_of()))["formula"][0]
    assert list(ilp.extract("rules.pl", form(doc_of()))["text"]) == ["Bob"]


def test_workers_get_the_parse():
    assert list(ilp.extract("rules.pl", saved(doc_of()), jobs=2)["text"]) == ["Bob"]


def test_a_term_of_the_user_does_not_change_the_tree(no_parser):
    Path("own.sorts").write_text('firm < organization.\n"Ada paid" : firm.\n')
    goal = "token(_, T), text(T, paid), lemma(T, L)"
    assert list(ilp.query([doc_of()], "own.sorts", goal=goal)["L"]) == ["pay"]


def test_white_space_is_no_word_and_sentences_are_kept(no_parser):
    words, heads = ["\r\n", "Ada", "left", "\n", "Go", "now"], [0, 0, 0, 4, 4, 3]
    layers = {"tags": ["NN"] * 6, "pos": ["NOUN"] * 6, "lemmas": words, "heads": heads}
    ents = ["B-ORG", "I-ORG", "O", "O", "O", "O"]
    doc = Doc(VOCAB, words, deps=["ROOT", *["dep"] * 3, "ROOT", "advmod"], ents=ents, **layers)
    [found] = parse(read_documents([doc]))
    assert [(doc.text[w.start : w.end], w.head, w.sentence) for w in found] == [
        ("Ada", 0, 0),
        ("left", 0, 0),
        ("Go", 2, 1),
        ("now", 2, 1),
    ]
    assert (found[0].dep, found[0].entity, found[0].begins_entity) == ("ROOT", "ORG", True)


def test_a_doc_without_a_parse_and_an_edited_text_are_parsed():
    with warnings.catch_warnings(action="error", category=SortalWarning):
        assert payers(saved(spacy.blank("en")(TEXT))) == ["Ada"]
        [document] = read_documents([doc_of()])
        assert payers([replace(document, text="Eve paid Bob.")]) == ["Eve"]


@pytest.mark.parametrize(
    ("doc", "problem"),
    [
        (doc_of(("obj", "ROOT", "nsubj", "punct")), "dependencies of another scheme.* such as obj"),
        (doc_of(tags=["NE", "VVFIN", "NE", "$."]), "tags of another scheme"),
        (doc_of(lemmas=None), "it has no lemmas"),
    ],
)
def test_a_parse_that_cannot_be_used_gives_a_warning_and_the_text_is_parsed(doc, problem):
    with pytest.warns(SortalWarning, match=f"docs.spacy: a given parse is not used.*{problem}"):
        assert payers(saved(doc)) == ["Ada"]


def tagged_docs(as_entities):
    for names in ("Ada", "Bob"), ("Eve", "Carl"), ("Dora", "Gus"), ("Fay", "Hal"):
        doc = doc_of(names=names)
        if as_entities:
            doc.ents = [Span(doc, 2, 3, as_entities)]
        else:
            doc.spans["sc"] = [Span(doc, 2, 3, "payer")]
        yield doc


def test_rules_are_learned_from_the_given_parse(no_parser):
    model = ilp.learn(list(tagged_docs(None)), slots=["payer"])
    assert list(ilp.extract(model, [doc_of(names=("Ian", "Joe"))])["text"]) == ["Joe"]


@pytest.mark.parametrize("label", ["payer", "LAW"])
def test_entities_that_are_the_answers_are_hidden_from_learning_and_scoring(label):
    file = saved(*tagged_docs(label))
    documents, slots = read_corpus(file)
    assert slots == (label,)
    with pytest.warns(SortalWarning, match="its entities are the answers"):
        assert parse(documents[:1]) == parse(read_documents([TEXT]))
    cheat = f"mention(D, X), head_token(X, T), entity_type(T, {label.lower()})"
    Path("cheat.pl").write_text(f"slot('{label}', s, many, 0.5).\ns(D, X) :- {cheat}.\n")
    assert not len(ilp.extract("cheat.pl", file))
    assert not ilp.evaluate("cheat.pl", file)["recall"].any()
    assert len(ilp.query(file, goal=cheat)) == 4


def test_the_labels_of_your_own_recogniser_reach_the_rules(no_parser):
    Path("own.pl").write_text("who(D, X) :- mention(D, X), head_token(X, T), entity_type(T, cook).")
    assert list(ilp.extract("own.pl", [doc_of(ents=["O", "O", "B-COOK", "O"])])["text"]) == ["Bob"]


def test_a_changed_parse_updates_a_store_and_a_new_analysis_keeps_it(no_parser):
    usual = doc_of(("nsubj", "ROOT", "dobj", "punct"))
    Path("own.sorts").write_text("firm < organization.\n")
    for doc, who in (usual, "Ada"), (doc_of(), "Bob"):
        assert ilp.frames_to(saved(doc), "a.db").documents == 1
        assert ilp.frames_to(saved(doc), "a.db").unchanged == 1
        assert payers("a.db") == payers("a.db", "own.sorts") == [who]
    with pytest.warns(SortalWarning, match="come from different parses"):
        ilp.extract_to("rules.pl", saved(usual), "a.db")
    with ilp.Store("a.db", write=True) as store:
        store.remove(list(store.names()))
    with closing(sqlite3.connect("a.db")) as database:
        assert database.execute("SELECT * FROM sortal_parse").fetchall() == []


def test_a_store_says_when_it_mixes_given_parses_with_its_own():
    ilp.frames_to(["Eve paid Carl."], "a.db")
    with pytest.warns(SortalWarning) as caught:
        ilp.frames_to(saved(doc_of()), "a.db")
    assert any("came with the documents and en_core_web_sm" in str(w.message) for w in caught)
