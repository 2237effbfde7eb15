"""Clauses that test the stacked predictions of every slot."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ilp
from case_frames.documents import Annotation, Document
from case_frames.knowledge import Knowledge
from ilp.models.features.stacked_predictions import RELATIONS, stacked_facts
from prolog.errors import SortalError

TEXT = "Acme Tools Inc bought Bolt Ltd. Acme said that Bolt Ltd is small."
FIRST = """\
slot(buyer, buyer, one, 0.5).
slot(short, short, one, 0.5).
rule(buyer_1, weight(3), right(1), wrong(0)).
buyer(D, X) :- rule(buyer_1), mention(D, X), filler(E, n1, X), predicate(E, buy).
rule(short_1, weight(-2), right(1), wrong(3)).
short(D, X) :- rule(short_1), mention(D, X), mention_kind(X, name).
"""
SECOND = """\
rule(short_2, weight(5), right(1), wrong(0)).
short(D, X) :- rule(short_2), shortlisted(D, short, X), guessed_in_full(X, buyer, P), P > 50.
"""


def tagged(name="d"):
    return Document(name, TEXT, (Annotation(0, 14, "buyer"), Annotation(32, 36, "short")))


def saved(tmp_path, text, name="model.pl"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def fills(model):
    return list(ilp.extract(model, [tagged()])[["slot", "text"]].itertuples(index=False, name=None))


def test_a_slot_is_filled_with_the_short_form_of_another(tmp_path):
    assert fills(saved(tmp_path, FIRST)) == [("buyer", "Acme Tools Inc")]
    assert fills(saved(tmp_path, FIRST + SECOND))[1:] == [("short", "Acme")]


def test_a_clause_that_reaches_predictions_through_helpers_is_stacked(tmp_path):
    helped = SECOND.replace(
        "shortlisted(D, short, X), guessed_in_full(X, buyer, P), P > 50", "h(D, X)"
    )
    helped += "h(D, X) :- mention(D, X), g(X).\ng(X) :- guessed_in_full(X, buyer, _).\n"
    assert fills(saved(tmp_path, FIRST + helped))[1:] == [("short", "Acme")]


def test_explain_proves_a_stacked_clause(tmp_path):
    reasons = ilp.explain(saved(tmp_path, FIRST + SECOND), [tagged()], slot="short")
    assert "guessed_in_full" in reasons.to_csv()
    assert set(reasons.outcome) == {"fill"}


def test_taking_every_slot_keeps_the_stacked_clauses(tmp_path):
    ilp.take(saved(tmp_path, FIRST + SECOND), ["buyer", "short"], tmp_path / "own.pl")
    assert fills(tmp_path / "own.pl") == fills(tmp_path / "model.pl")


def test_taking_one_slot_leaves_out_stacked_clauses_that_need_others(tmp_path):
    model = saved(tmp_path, FIRST + SECOND)
    with pytest.warns(UserWarning, match="stacked clauses of short are left out"):
        taken = ilp.take(model, "short", tmp_path / "own.pl")
    assert list(zip(taken.rule, taken.kind, strict=True)) == [("short_1", "weight")]
    with pytest.raises(SortalError, match="and needs them"):
        ilp.take(model, "short_2", tmp_path / "other.pl")


def test_stacked_clauses_can_be_taken_once_the_file_has_the_other_slots(tmp_path):
    model, own = saved(tmp_path, FIRST + SECOND), tmp_path / "own.pl"
    with pytest.warns(UserWarning, match="left out"):
        ilp.take(model, "short", own)
    ilp.take(model, "buyer", own)
    assert list(ilp.take(model, "short", own).rule) == ["short_2"]
    assert sorted(fills(own)) == fills(model)


def test_weights_are_not_taken_into_a_slot_without_a_threshold(tmp_path):
    own = saved(tmp_path, "short(D, X) :- token(D, X), word(X, nothing).\n", "own.pl")
    with pytest.raises(SortalError, match=r"no threshold.*slot\(short, short, one, 0.5\)"):
        ilp.take(saved(tmp_path, FIRST), "short", own)
    own.write_text(own.read_text() + "slot(short, short, one, 0.5).\n")
    assert list(ilp.take(tmp_path / "model.pl", "short", own).rule) == ["short_1"]


def test_the_predictions_of_a_misspelt_slot_get_a_warning(tmp_path):
    with pytest.warns(UserWarning, match=r"model.pl:8: byer is not a slot.*buyer"):
        ilp.load_model(saved(tmp_path, FIRST + SECOND.replace("buyer", "byer")))


def test_facts_without_the_predictions_are_refused(tmp_path):
    ilp.frames([tagged()], out=tmp_path / "facts.pl")
    with pytest.raises(SortalError, match="frames --model"):
        ilp.query(saved(tmp_path, FIRST + SECOND), tmp_path / "facts.pl", goal="short(_, X)")


def test_a_slot_that_one_document_tags_is_not_filled_in_all():
    plain = [Document(f"d{n}", "Ann met Bo.", (Annotation(0, 3, "who"),)) for n in range(30)]
    odd = Document("odd", "Ann left Oslo.", (Annotation(9, 13, "place"),))
    model = ilp.learn([*plain, odd], learner="boost", evidence="tokens")
    assert list(ilp.extract(model, plain[:1]).slot) == ["who"]


def test_a_revision_counts_what_it_does_to_other_slots(tmp_path):
    broken = FIRST.replace("predicate(E, buy)", "predicate(E, buy), ends_sentence(X)") + SECOND
    documents = [tagged(f"d{n}") for n in range(3)]
    assert ilp.evaluate(saved(tmp_path, broken), documents).f.iloc[-1] == 0
    with ilp.reviser(tmp_path / "model.pl", documents) as reviser:
        repairs = [p for p in reviser.proposals() if "ends_sentence" in p.title]
        assert {example.slot for example in repairs[0].fixes} == {"buyer", "short"}
        reviser.accept(repairs[0])
        assert not reviser.rules.wrong
        assert fills(saved(tmp_path, reviser.text, "new.pl"))[1:] == [("short", "Acme")]


@pytest.fixture(scope="module")
def facts():
    return Knowledge().facts([Document("a", TEXT), Document("b", "Bolt, Ltd sued bolt Ltd.")])


def related(span, prediction):
    """The table in the manual, a pair at a time."""
    (a, b, words, thing), (c, d, full, other) = span, prediction
    overlap = a <= d and c <= b
    short = bool(words) and words[:1] == full[:1] and set(words) <= set(full)
    short = short and len(words) < len(full)
    entity = overlap or words == full or thing == other >= 0
    return {
        "guessed": (a, b) == (c, d),
        "guessed_overlap": overlap and (a, b) != (c, d),
        "guessed_wording": words == full and not overlap,
        "guessed_in_full": short and not overlap,
        "guessed_entity": entity,
        "guessed_other": not entity and not short,
    }


@given(
    st.dictionaries(
        st.tuples(st.sampled_from("pq"), st.integers(0, 20), st.integers(0, 2)),
        st.sampled_from([0.001, 0.01, 0.05, 0.5, 1.0]),
        max_size=8,
    )
)
def test_predictions_agree_with_their_definition(facts, chosen):
    tokens, rows = facts.tokens, {}
    for (slot, a, more), sure in chosen.items():
        if tokens.document[a] == tokens.document[b := min(a + more, len(tokens) - 1)]:
            (span,) = facts.spans(tokens.document[[a]], tokens.start[[a]], tokens.end[[b]])
            mention = [m for s, m in facts.tables.rows["overlaps", 2] if s == span] or [-1]
            words = [word for word in tokens.lower[a : b + 1] if word.isalnum()]
            rows[slot, span] = sure, (a, b, words, facts.entities(np.array(mention))[0])
    expected = {}
    for (_, span), (own, one) in rows.items():
        for (slot, _), (sure, other) in rows.items():
            if own > 0.003 and sure >= 0.05 and len({*tokens.document[[one[0], other[0]]]}) == 1:
                for name in (name for name, holds in related(one, other).items() if holds):
                    key = name, span, slot
                    expected[key] = max(expected.get(key, 0), round(100 * sure))
    confidences = {
        slot: (
            np.array([span for own, span in rows if own == slot], np.intp),
            np.array([sure for (own, _), (sure, _) in rows.items() if own == slot]),
        )
        for slot in "pq"
    }
    tables, term = stacked_facts(facts, confidences), facts.symbols.terms
    found = {
        (n, s, term[k]): term[p] for n in RELATIONS for s, k, p in zip(*tables[n], strict=True)
    }
    assert found == expected
