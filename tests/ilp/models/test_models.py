from pathlib import Path

import pytest

import ilp
from case_frames.documents import Document
from ilp.models.clausal import application
from ilp.models.clausal.model import parse_model
from prolog.errors import SortalError, SortalWarning

LEARNED = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
NEWS = [
    Document("a", "Acme Inc agreed to buy Bolt Ltd for $5 million."),
    Document("b", "Crane Corp sold a factory."),
]
RULE = "s(D, X) :- mention(D, X).\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "m.pl: this is not a model"),
        ("s(D, X) :- mention(D X).", "m.pl:1: .*syntax"),
        ("slot(s, s, new, form).\nsortal_model(4).", "m.pl:2: this model has format 4"),
        (RULE + "slot(s, s, few, 0.5).", "m.pl:2: .*one or many"),
        (RULE + "slot(s, s, one, 50).", "m.pl:2: .*from 0 to 1"),
        (RULE + "rule(a, confidence(2), _, _).", "m.pl:2: .*not a valid declaration"),
        (RULE + "rule(a, weight(inf), _, _).", "m.pl:2: .*not a valid declaration"),
        ("s(D, X) :- rule(a), mention(D, X).", "m.pl:1: the label a has no rule/4"),
        (RULE + "isa(acme, firm).", "m.pl:2: isa/2 belongs to Sortal"),
        ("length(D, X) :- mention(D, X).", "m.pl:1: length/2 is built into Prolog"),
        (RULE + ":- consult(absent).", "m.pl:2: there is no file absent"),
        (RULE + "sortal_sorts([\n'a < b.',\n'b < a.']).", "m.pl:[34]: .*cycle"),
        ("s(D, X) :- document(D).", "m.pl:1: .*unbound"),
        ("s(_, X) :- role(_, n1, X).", "m.pl:1: .*not one of its spans"),
        ("s(D, X) :- mention(D, X), throw(oops).", "m.pl:1: .*oops"),
        ("s(D, X) :- mention(D, X), halt.", "m.pl:1: .*halt"),
        ("s(D, X) :- mention(D, X), absent(X).", "m.pl:1: .*unknown predicate absent/1"),
    ],
)
def test_a_bad_model_is_named_with_its_line(text, message):
    with pytest.raises(SortalError, match=f"(?is){message}"):
        ilp.extract(parse_model(text, "m.pl"), NEWS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s(D, X) :- mention(D, X), isa(X, persn).", "persn is not a sort. Did you mean person"),
        ("s(D, X) :- mention(D, X), isa(X, 'purchase.v.01').", "'buy.v.01'"),
        ("s(D, X) :- candidate(D, s, X).", "no candidates"),
        (RULE + "slot(s, z, one, 0).", "no clause for z/2"),
        (RULE + "sortal_made_with(wordnet, '1.6').", "learned with wordnet 1.6"),
    ],
)
def test_what_can_never_fire_gets_a_warning(text, message):
    with pytest.warns(SortalWarning, match=message):
        parse_model(text, "m.pl")


def test_a_loop_is_not_tried_on_every_span(tmp_path, monkeypatch):
    monkeypatch.setattr(application, "INFERENCES", 100_000)
    log = tmp_path / "calls"
    text = (
        f"s(D, X) :- token(D, X), try(X).\nloop :- loop.\n"
        f"try(_) :- open('{log}', append, S), write(S, x), close(S), loop.\n"
    )
    with pytest.raises(SortalError, match=r"m\.pl:1: .*Look for a loop\.$"):
        ilp.extract(parse_model(text, "m.pl"), NEWS)
    assert log.read_text() == "x"


def test_directives_do_not_run_unless_a_clause_needs_prolog(tmp_path):
    model = parse_model(f":- open('{tmp_path}/ran', write, S), close(S).\n{RULE}", "m.pl")
    assert len(ilp.extract(model, NEWS))
    ilp.frames(NEWS, model=model, out=tmp_path / "facts.pl")
    assert not (tmp_path / "ran").exists()


def test_an_imported_file_cannot_add_to_a_slot(tmp_path):
    (tmp_path / "more.pl").write_text("\n" + RULE)
    with pytest.raises(SortalError, match=r"more\.pl:2: s/2 can be defined only in the model"):
        parse_model(RULE + ":- [more].", str(tmp_path / "m.pl"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_model_saved_on_windows(tmp_path, encoding):
    text = LEARNED.read_text("utf-8") + "% Révisé\n"
    (tmp_path / "m").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert ilp.extract(tmp_path / "m", NEWS).equals(ilp.extract(LEARNED, NEWS))


def test_batches_do_not_change_the_fills(monkeypatch):
    whole = ilp.extract(LEARNED, NEWS)
    monkeypatch.setattr("ilp.pipeline.extract.BATCH_CHARACTERS", 1)
    assert ilp.extract(LEARNED, NEWS).equals(whole)


def test_repeats_are_not_found_inside_longer_fills():
    model = parse_model(
        "slot(s, s, one, 0). slot(t, t, one, 0). sortal_candidates(s, repeats).\n"
        "s(D, X) :- token(D, X), word(X, acme), starts_document(X).\n"
        "starts_document(X) :- span(X, 0, _).\n"
        "t(D, X) :- mention(D, X), wording(X, 'acme labs inc').",
        "m.pl",
    )
    text = "Acme owns Acme Labs Inc today. They say that Acme likes Acme Labs Inc a lot."
    found = ilp.extract(model, [Document("a", text)], repeats=True)
    assert list(found[found.slot == "s"].start) == [0, text.index("Acme likes")]
