"""Events have a place in the text, and optional facts yield to the user's own predicates."""

import shutil
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document
from prolog.errors import SortalError

TEXT = "It rained. Ann Vale said that\nNorvik Ltd bought a mill."
RELEASED = Path(__file__).parents[1] / "fixtures" / "released"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[None, "facts.pl", "facts.db"])
def source(request):
    if request.param:
        ilp.frames_to(TEXT, request.param)
    return request.param or TEXT


def test_an_event_has_a_place_and_a_sentence(source):
    goal = """predicate(_S, say), embeds(_S, _E), span(_E, A, B), text(_E, T), head_token(_E, _H),
        lemma(_H, L), sentence_number(_E, N), sentence_text(_E, S), sentence_text(_H, S),
        filler(_E, n2, _M), sentence_text(_M, S)"""
    sentence = "Ann Vale said that Norvik Ltd bought a mill."
    assert ilp.query(source, goal=goal).values.tolist() == [[41, 47, "bought", "buy", 2, sentence]]


def test_the_users_own_predicate_wins(source):
    Path("own.pl").write_text("embeds(a, b). sentence_text(a, b).")
    goal = "embeds(A, B), \\+ (sentence_text(_X, _), _X \\== a)"
    assert ilp.query(source, "own.pl", goal=goal).values.tolist() == [["a", "b"]]


@pytest.mark.parametrize(
    ("rules", "fills"),
    [
        ("what(D, E) :- frame(S, D, say, _, _, _), embeds(S, E), text(E, bought).", ["bought"]),
        (
            "what(D, E) :- findall(X, frame(X, D, buy, _, _, _), Xs), member(E, Xs), is(E).\n"
            "is(X) :- span(X, _, _).",
            ["bought"],
        ),
        (
            "what(D, M) :- mention(D, M), role(_, n2, M), findall(X, text(X, bought), [_]),"
            " text(M, mill).",
            ["mill"],
        ),
        ("embeds(D, M) :- mention(D, M), text(M, mill).", ["mill"]),
        ("what(D, T) :- token(D, T), word(T, it), sentence_text(T, 'It rained.').", ["It"]),
    ],
)
def test_written_models(rules, fills):
    Path("m.pl").write_text(rules)
    assert list(ilp.extract("m.pl", TEXT).text) == fills


@pytest.mark.parametrize("name", ["facts.pl", "facts.db"])
def test_an_older_source_says_what_it_lacks(name):
    shutil.copy(RELEASED / name, name)
    with pytest.raises(SortalError, match="needs embeds/2, which this was written without"):
        ilp.query(name, goal="embeds(A, B)")
    with pytest.warns(match="its events have no span/3"):
        assert ilp.query(name, goal="predicate(E, _), span(E, A, _)").empty
    with pytest.warns(match="written without embeds/2"):
        assert len(ilp.query(name, TEXT, goal="embeds(A, B)")) == 1


def test_two_files_keep_their_own_sentences():
    ilp.frames_to([Document("a", "Ann sold a mill.")], "a.pl")
    ilp.frames_to([Document("b", "Bob sold a farm.")], "b.pl")
    found = ilp.query("a.pl", "b.pl", goal="happened(_E), sentence_text(_E, Text)")
    assert found.Text.tolist() == ["Ann sold a mill.", "Bob sold a farm."]


def test_a_learner_may_be_given_an_optional_fact():
    Path("train").mkdir()
    real, unreal = "managed happened dared had", "failed wanted refused tried"
    for number, verb in enumerate(f"{real} {unreal}".split() * 3):
        mill = "<what>mill</what>" if verb in real else "mill"
        Path(f"train/{number}.txt").write_text(f"Ann {verb} to buy a {mill} in {1950 + number}.")
    Path("own.pl").write_text(
        ":- modeb(1, real(+span)).\nreal(S) :- filler(E, n2, S), happened(E)."
    )
    model = ilp.learn("train", learner="foil", background="own.pl", evidence="tokens")
    found = ilp.extract(model, [f"Ann {v} to buy a mill in 1990." for v in ("hoped", "bothered")])
    assert found.document.tolist() == ["1"]


def test_the_prolog_of_dial_rules_has_them():
    Path("own.pl").write_text("done(Text) :- text(E, Text), happened(E).")
    Path("m.dial").write_text('import "own.pl";\nDone(v) :- @Word -> v verify(done(v));')
    assert ilp.extract("m.dial", "Ann failed to buy a mill.").text.tolist() == ["failed"]


def test_a_store_with_older_and_newer_documents_warns():
    shutil.copy(RELEASED / "facts.db", "facts.db")
    with pytest.warns(match="still holds"):
        ilp.frames_to(TEXT, "facts.db")
    with pytest.warns(match="written without embeds/2"):
        assert len(ilp.query("facts.db", goal="embeds(A, B)")) == 1
