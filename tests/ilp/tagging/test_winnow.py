import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp.tagging import Values, Winnow
from ilp.tagging.features import hashed, osb
from ilp.tagging.winnow import SHARPNESS
from prolog.errors import SortalError


def features(*rows):
    return hashed([("f", Values.of(column)) for column in zip(*rows, strict=True)], len(rows))


def scores(winnow, rows, classes=1):
    return np.exp(winnow.log_odds(rows, classes) / SHARPNESS)


def labels(*rows):
    return np.array(rows, np.int8)


def test_a_mistake_promotes_one_class_demotes_another_and_leaves_an_unknown_one():
    winnow, token = Winnow(bits=16), features("ab")
    assert winnow.learn(token, labels([1, -1, 0])) == 1
    assert scores(winnow, token, 3)[0] == pytest.approx([1.23, 0.83, 1], abs=1e-3)
    assert winnow.learn(token, labels([1, -1, 0])) == 0


@pytest.mark.parametrize("thickness, mistakes", [(0.05, 1), (0.01, 0)])
def test_a_right_score_near_the_threshold_is_a_mistake(thickness, mistakes):
    winnow = Winnow(thickness=thickness, bits=16)
    winnow.learn(features("a"), labels([1]))
    assert winnow.learn(features("abcdefghij"), labels([1])) == mistakes


def test_a_feature_that_is_lacking_counts_for_nothing():
    winnow = Winnow(bits=16)
    winnow.learn(features(["a", ""]), labels([1]))
    assert scores(winnow, features(["", "a"], ["", ""]))[:, 0] == pytest.approx([1.23, 1], abs=1e-3)


def test_bigrams_let_it_learn_what_no_single_feature_says():
    rows, wanted = features("ax", "ay", "bx", "by"), labels([1], [-1], [-1], [1])
    for combined, solved in (osb(rows), True), (rows, False):
        winnow = Winnow(bits=16)
        mistakes = [winnow.learn(combined, wanted) for _ in range(30)]
        assert (mistakes[-1] == 0) == solved


@given(st.lists(st.sampled_from(["", "a", "b", "c"]), min_size=1, max_size=9))
def test_osb_has_one_feature_for_each_pair_and_distance_in_a_window_of_five(row):
    pairs = {
        (row[a], b - a, row[b])
        for b in range(len(row))
        for a in range(max(0, b - 4), b)
        if row[a] and row[b]
    }
    assert len(set(osb(features(row))[0]) - {0}) == len(pairs) + len(set(row) - {""})


@pytest.mark.parametrize("settings", [{"promotion": 1}, {"demotion": 1.5}, {"bits": 40}])
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(SortalError):
        Winnow(**settings)
