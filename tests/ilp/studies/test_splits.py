import pytest
from hypothesis import given
from hypothesis import strategies as st

import ilp
from ilp.studies.splits import by_sign, fold, sample, split, task_strata
from prolog.errors import SortalError

STRATA = st.tuples(st.integers(2, 40), st.integers(0, 40)).map(
    lambda sizes: [range(sizes[0]), range(100, 100 + sizes[1])]
)


def flat(strata):
    return sorted(item for stratum in strata for item in stratum)


@given(STRATA, st.integers(2, 10), st.integers(0, 5))
def test_each_example_is_tested_once_in_even_folds(strata, count, seed):
    parts = [fold(strata, count, index, seed) for index in range(count)]
    assert flat(flat(test) for _, test in parts) == flat(strata)
    assert all(flat([*train, *test]) == flat(strata) and train[0] for train, test in parts)
    for sizes in zip(*([*map(len, test), len(flat(test))] for _, test in parts), strict=True):
        assert max(sizes) - min(sizes) <= 1


@given(STRATA, st.floats(0.01, 0.99), st.integers(0, 5))
def test_a_split_has_positives_on_both_sides(strata, share, index):
    train, test = split(strata, share, index, 0)
    assert train[0] and test[0] and flat([*train, *test]) == flat(strata)


@given(STRATA, st.floats(0.01, 1), st.floats(0.01, 1))
def test_smaller_samples_lie_inside_larger_ones(strata, one, other):
    small, large = (sample(strata, share, 0, 0) for share in sorted([one, other]))
    assert small[0] and set(flat(small)) <= set(flat(large))
    assert flat(sample(strata, 1.0, 0, 0)) == flat(strata)


def test_a_sample_keeps_the_proportions():
    assert list(map(len, sample([range(20), range(80)], 10, 0, 0))) == [2, 8]


def test_cross_validation_scores_each_example_once(task):
    table = ilp.cross_validate(task, 4)
    assert table["fold"].tolist() == [1, 2, 3, 4]
    assert table["positives"].tolist() == table["negatives"].tolist() == [2] * 4
    assert table["accuracy"].tolist() == [1.0] * 4


@pytest.mark.parametrize("folds", [1, 17])
def test_impossible_folds_are_refused(task, folds):
    with pytest.raises(SortalError, match="Ask for 2 to 16"):
        ilp.cross_validate(task, folds)


def test_every_fold_has_each_target(tmp_path):
    (tmp_path / "bk.pl").write_text("q(0).")
    examples = [f"pos(p({n}))." for n in range(30)] + [
        f"pos(r({n})). neg(r(-{n}))." for n in (1, 2, 3)
    ]
    (tmp_path / "exs.pl").write_text("\n".join(examples))
    with ilp.read_task(tmp_path) as task:
        for index in range(3):
            positives, negatives = by_sign(fold(task_strata(task), 3, index, 0)[1])
            assert [example.name for example in positives + negatives] == ["p"] * 10 + ["r", "r"]
