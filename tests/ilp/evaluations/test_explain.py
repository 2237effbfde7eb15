from pathlib import Path

import pytest

import ilp
from case_frames.documents import Annotation, Document
from ilp.learners.demo import CORPUS
from ilp.models.clausal.model import parse_model
from prolog.errors import SortalError

LEARNED = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
TEXT = "Acme Systems agreed to buy Bolt Labs for $5 million."
PLAIN = [Document("a", TEXT)]
SWAPPED = [Document("a", TEXT, (Annotation(27, 36, "buyer"),))]


def test_a_fill_has_its_clause_and_proof():
    reason = ilp.explain(LEARNED, PLAIN, slot="buyer").iloc[0]
    assert (reason.outcome, reason.rule, reason.wrong) == ("fill", "buyer_1", False)
    assert 'role(event(buy), n1, "Acme Systems")' in reason.proof


def test_anonymous_variables_show_what_they_stood_for():
    reason = ilp.explain(LEARNED, PLAIN, slot="target").iloc[0]
    assert 'role(event(buy), n2, "Bolt Labs")' in reason.proof


def test_tags_show_a_wrong_fill_and_the_miss():
    table = ilp.explain(LEARNED, SWAPPED, slot="buyer").drop_duplicates("outcome")
    assert table[["outcome", "text", "wrong"]].to_numpy().tolist() == [
        ["fill", "Acme Systems", True],
        ["miss", "Bolt Labs", True],
    ]
    assert table.failed.iloc[1] == 'role(Event, n1, "Bolt Labs")'


def test_words_that_are_no_candidate_or_not_there():
    assert "not a candidate" in ilp.explain(LEARNED, PLAIN, slot="buyer", text="to buy").why[0]
    for text in "Zeta", " ":
        with pytest.raises(SortalError, match="not in this document"):
            ilp.explain(LEARNED, PLAIN, text=text)


def test_a_boosted_model_explains_what_it_extracts():
    model = ilp.learn(CORPUS / "train", learner="boost", slots=["buyer"])
    table = ilp.explain(model, SWAPPED)
    fills, misses = table[table.outcome == "fill"], table[table.outcome == "miss"]
    [row] = ilp.extract(model, SWAPPED).itertuples()
    assert tuple(fills.iloc[0][["text", "confidence", "rule"]]) == (
        row.text,
        row.confidence,
        row.rule,
    )
    assert not fills.failed.any()
    assert misses.failed.iloc[0] and misses.strength.iloc[1] < 0


def test_a_proof_goes_into_helpers_and_names_the_rival():
    model = parse_model(
        "slot(s, s, one, 0).\ns(D, X) :- mention(D, X), party(X).\n"
        "party(X) :- role(_, R, X), memberchk(R, [n1, n2]), \\+ role(_, n9, X).",
        "m.pl",
    )
    assert ilp.explain(model, PLAIN).proof[0][-2:] == (
        "  memberchk(n1, [n1, n2])",
        '  \\+ role(_, n9, "Acme Systems")',
    )
    assert "lost to 'Acme Systems'" in ilp.explain(model, PLAIN, text="Bolt Labs").why[0]


def test_an_empty_document():
    assert set(ilp.explain(LEARNED, [Document("a", "")]).why) == {"no clause covers any span"}
