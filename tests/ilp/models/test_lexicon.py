import pytest

import ilp
from case_frames.documents import Annotation, Document
from case_frames.knowledge import Knowledge
from ilp.learners.examples import tagged_tokens
from ilp.models.features.lexicon import Entries, learn_lexicon
from prolog.errors import SortalError

DRUGS = "zorvan", "quillex", "baltrim", "vexol", "pradun", "morlix", "tuvex", "kelbor"
OTHERS = "dornat", "fenwic", "galpor", "hestin", "jurlow", "lomber", "nastic", "orpule"


def sentence(name, drug, other, flipped):
    text = "They compared {} with {}.".format(*(drug, other)[:: -1 if flipped else 1])
    return Document(name, text, (Annotation(a := text.index(drug), a + len(drug), "drug"),))


def test_a_training_document_knows_only_what_the_others_tag():
    names = ["zorvan", "zorvan", "quillex"]
    facts = Knowledge().facts([sentence(f"d{n}", d, "water", False) for n, d in enumerate(names)])
    lexicon = learn_lexicon(facts, {"drug": tagged_tokens(facts, "drug")})
    assert Entries("drug", "phrases", ("quillex", "zorvan")) in lexicon
    known = sorted(facts.tables.facts(("known_phrase", 2)))
    assert known == [("d0#14-20", "drug"), ("d1#14-20", "drug")]


def test_a_word_that_is_seldom_tagged_is_left_out():
    documents = [sentence(f"d{n}", "zorvan", "water", False) for n in range(5)]
    facts = Knowledge().facts([*documents, sentence("odd", "water", "salt", False)])
    lexicon = learn_lexicon(facts, {"drug": tagged_tokens(facts, "drug")})
    assert {entries.texts for entries in lexicon} == {("zorvan",)}


def test_one_clause_stands_for_every_tagged_name(tmp_path):
    train = [
        sentence(f"d{n}", DRUGS[n % 8], OTHERS[(n + n // 8) % 8], n // 8 % 2) for n in range(32)
    ]
    model = ilp.learn(train, clauses=1)
    assert "known_" in model.rules().clause.item()
    new = [sentence("new", "vexol", "fenwic", True)]
    ilp.take(model, "drug", tmp_path / "own.pl")
    for each in model, tmp_path / "own.pl":
        assert list(ilp.extract(each, new).text) == ["vexol"]


def test_a_model_stores_no_lexicon_that_no_clause_consults():
    train = [sentence(f"d{n}", DRUGS[n], OTHERS[n], False) for n in range(8)]
    assert "zorvan" not in ilp.learn(train).text


def test_a_model_keeps_a_lexicon_that_only_its_background_consults(tmp_path):
    (own := tmp_path / "own.pl").write_text(
        ":- modeb(1, listed(+span)).\nlisted(X) :- known_phrase(X, drug).\n"
    )
    train = [sentence(f"d{n}", DRUGS[n], OTHERS[n], False) for n in range(8)]
    model = ilp.learn(train, background=own)
    new = [sentence("new", "vexol", "fenwic", True)]
    assert list(ilp.query(model, new, goal="listed(_X), text(_X, T)")["T"]) == ["vexol"]


def test_written_rules_may_have_a_lexicon(tmp_path):
    (rules := tmp_path / "rules.pl").write_text(
        "sortal_lexicon(drug, phrases(['Co-Codamol 30', aspirin])).\n"
        "drug(D, X) :- known_phrase(X, drug), first_token(X, T), token(D, T).\n"
    )
    found = ilp.extract(
        rules, [Document("d", "Take ASPIRIN, or co-codamol\n30."), Document("e", "")]
    )
    assert list(found.text) == ["ASPIRIN", "co-codamol\n30"]


def test_a_missing_or_malformed_lexicon_is_named(tmp_path):
    (rules := tmp_path / "rules.pl").write_text("drug(D, X) :- token(D, X), known_word(X, drug).\n")
    with pytest.warns(UserWarning, match="no sortal_lexicon/2 fact"):
        ilp.load_model(rules)
    rules.write_text(rules.read_text() + "sortal_lexicon(drug, words([1])).\n")
    with pytest.raises(SortalError, match=r"rules\.pl:2: .*not a valid declaration"):
        ilp.load_model(rules)
