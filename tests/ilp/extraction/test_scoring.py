import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.documents import Annotation, Document
from ilp.extraction.rows import Extraction
from ilp.extraction.scoring import f_measure, score
from prolog.errors import SortalError

TEXT = "Ann Lee met Bob at noon. Ann\n Lee left."
SPANS = Annotation(0, 7, "who"), Annotation(19, 23, "when"), Annotation(25, 33, "who")
GOLD = [Document("a", TEXT, SPANS), Document("b", TEXT)]


def fill(slot, start, end, confidence=0.5, document="a"):
    return Extraction(document, "visit", 1, slot, TEXT[start:end], start, end, confidence, "r")


def counts(found, **options):
    table = score(found, GOLD, ["who", "when"], **options).set_index("slot")
    return {row.Index: (row.right, row.answered, row.expected) for row in table.itertuples()}


def test_a_beta_above_one_favours_recall():
    assert f_measure(0.2, 0.8, 2) > f_measure(0.2, 0.8, 1) > f_measure(0.2, 0.8, 0.5)
    assert f_measure(0.2, 0.8, 1e200) == pytest.approx(0.8)
    assert f_measure(0, 0, 1) == 0


@given(st.floats(0.001, 1), st.floats(0, 1), st.floats(0.01, 100))
def test_f_measure_follows_the_published_formula(p, r, beta):
    assert f_measure(p, r, beta) == pytest.approx((beta**2 + 1) * p * r / (beta**2 * p + r))


@pytest.mark.parametrize("beta", [0, -1, math.nan, math.inf])
def test_a_bad_beta_is_an_error(beta):
    with pytest.raises(SortalError, match="beta must be"):
        score([], GOLD, ["who"], beta=beta)


def test_the_most_confident_answer_counts_and_the_first_wins_a_tie():
    assert counts([fill("who", 12, 15, 0.4), fill("who", 0, 7, 0.9)])["who"] == (1, 1, 1)
    assert counts([fill("who", 12, 15), fill("who", 0, 7)])["who"] == (0, 1, 1)


def test_an_answer_may_differ_in_white_space_and_place():
    assert counts([fill("who", 0, 3)._replace(text=" Ann\tLee")])["who"] == (1, 1, 1)


def test_all_occurrences_are_matched_by_offsets_and_count_once():
    found = [fill("who", 0, 7), fill("who", 0, 7), fill("who", 25, 28)._replace(text="Ann Lee")]
    assert counts(found, count="all") == {"who": (1, 2, 2), "when": (0, 0, 1), "micro": (1, 2, 3)}


def test_micro_sums_only_the_slots_asked_for():
    found = [fill("who", 0, 7), fill("who", 0, 7, document="b"), fill("when", 19, 23)]
    table = score(iter([*found, fill("where", 0, 3)]), GOLD, ["who", "when"], beta=2)
    assert " ".join(table.columns) == "slot right answered expected precision recall f"
    assert list(table.iloc[-1]) == ["micro", 2, 3, 2, 2 / 3, 1, pytest.approx(10 / 11)]


def test_nothing_found_and_nothing_expected_scores_zero():
    assert list(score([], [], ["who"]).iloc[0]) == ["who", 0, 0, 0, 0, 0, 0]


def test_documents_that_do_not_pair_up_are_an_error():
    with pytest.raises(SortalError, match="from c, which is not a labelled document"):
        counts([fill("who", 0, 7, document="c")])
    with pytest.raises(SortalError, match="2 labelled documents have the id a"):
        score([], GOLD + GOLD, ["who"])


def test_an_unknown_way_of_counting_is_an_error():
    with pytest.raises(SortalError, match="'one' or 'all'"):
        counts([], count="every")
