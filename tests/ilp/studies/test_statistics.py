import io
import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from ilp.studies import reports
from ilp.studies.reports import learning_curves

AWKWARD = r"=a|b_$\frac{$ & 5% <i>"


def runs(scores, data="d", size=1.0):
    return pd.DataFrame(
        {"data": data, "learner": learner, "settings": "", "size": size, "seed": 0, "fold": fold}
        | {"status": "crash" if math.isnan(score) else "ok", "accuracy": score}
        | {"available": 80, "train": 80 * size, "test": 20}
        for learner, values in scores.items()
        for fold, score in enumerate(values)
    )


def test_independent_values_get_the_plain_t_interval():
    values = [0.1, 0.3, 0.2, 0.5]
    expected = ttest_1samp(values, 0).confidence_interval(0.9)
    assert reports.interval(values, 0, 0.9) == pytest.approx(tuple(expected))


def test_overlapping_folds_widen_the_interval():
    table = runs({"a": [0.9, 0.8, 0.85, 0.7, 0.75], "b": [0.7] * 5})
    (row,) = reports.comparisons(table, "accuracy", 0.95, True).itertuples()
    half = 2.7764 * math.sqrt(0.00625 * (1 / 5 + 20 / 80))
    assert (row.low, row.high) == pytest.approx((0.1 - half, 0.1 + half), abs=1e-4)
    assert row.method == "corrected resampled t"


def test_a_failure_is_counted_and_not_scored():
    table = runs({"a": [0.9, np.nan, 0.7], "b": [0.5, 0.0, 0.5], "c": [np.nan] * 3})
    summary = reports.summary(table, "accuracy")
    assert summary["failed"].tolist() == [1, 0, 3]
    assert summary["accuracy"].tolist() == pytest.approx([0.8, 1 / 3, np.nan], nan_ok=True)
    row = reports.comparisons(table, "accuracy", 0.95, True).iloc[0]
    assert (row.pairs, row.unpaired, row.difference) == (2, 1, pytest.approx(0.3))


def test_seeds_on_one_test_set_give_no_interval_but_data_sets_do():
    parts = [runs({"a": [0.6 + n / 10] * 2, "b": [0.5] * 2}, f"d{n}") for n in range(3)]
    table = reports.comparisons(pd.concat(parts), "accuracy", 0.95, False)
    assert table["low"].isna().tolist() == [True, True, True, False]
    assert table["difference"].iloc[-1] == pytest.approx(0.2)


def test_text_stays_text_in_every_format(tmp_path):
    table = pd.DataFrame({"learner": [AWKWARD], "difference": [-0.5]})
    reports.write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text("utf-8").splitlines()[1] == f"'{AWKWARD},-0.5"
    markdown = reports.as_markdown(table).splitlines()[2]
    assert markdown == r"| =a\|b\_\$\\frac{\$ \& 5% \<i\> | -0.500 |"
    assert reports.as_latex(table).splitlines()[4] == (
        r"=a\textbar{}b\_\$\textbackslash{}frac\{\$ \& 5\% \textless{}i\textgreater{} & $-0.500$ \\"
    )


def test_curves_show_any_name():
    parts = [
        runs({AWKWARD: [size, 0.5], "_b": [0.4, np.nan]}, AWKWARD, size) for size in (0.5, 1.0)
    ]
    figure = learning_curves(reports.summary(pd.concat(parts), "accuracy"), "accuracy")
    figure.savefig(io.BytesIO())
    assert [text.get_text().strip() for text in figure.legends[0].get_texts()] == [AWKWARD, "_b"]
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[40, 0.5], [80, 0.75]]
