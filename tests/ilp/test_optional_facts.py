"""Events have a place in the text, and optional facts yield to the user's own predicates."""

import shutil
from pathlib import Path

import pytest

import ilp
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
    Path("own.pl").write_text("embeds(a, b).")
    assert ilp.query(source, "own.pl", goal="embeds(A, B)").values.tolist() == [["a", "b"]]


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


def test_a_store_with_older_and_newer_documents_warns():
    shutil.copy(RELEASED / "facts.db", "facts.db")
    with pytest.warns(match="still holds"):
        ilp.frames_to(TEXT, "facts.db")
    with pytest.warns(match="written without embeds/2"):
        assert len(ilp.query("facts.db", goal="embeds(A, B)")) == 1
