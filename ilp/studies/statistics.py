"""Means of runs, and paired confidence intervals between learners.

Folds and random splits share training data, so the plain t interval is too narrow. The variance
of their mean is taken as s²(1/n + test/train), after Nadeau and Bengio, "Inference for the
generalization error" (2003).
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import t

ALL = "(all)"
CORRECTED, ACROSS, NONE = "corrected resampled t", "paired t over data sets", "none"
_COMPARISON = ["data", "size", "first", "second", "pairs", "unpaired", "difference", "low", "high"]


def interval(values: ArrayLike, overlap: float, confidence: float) -> tuple[float, float]:
    """For the mean. `overlap` is test size over training size, or 0 for independent values."""
    sample = np.asarray(values, float)
    if len(sample) < 2:
        return math.nan, math.nan
    error = math.sqrt(sample.var(ddof=1) * (1 / len(sample) + overlap))
    half = float(t.ppf((1 + confidence) / 2, len(sample) - 1)) * error
    return float(sample.mean()) - half, float(sample.mean()) + half


def labelled(runs: pd.DataFrame) -> pd.DataFrame:
    """With settings as part of `learner`, and `size` as text, so that 1.0 stays a share."""
    names = runs["learner"] + (" (" + runs["settings"] + ")").where(runs["settings"] != "", "")
    sizes = [f"{100 * size:g}%" if isinstance(size, float) else str(size) for size in runs["size"]]
    return runs.assign(learner=names, size=sizes)


def summary(runs: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row for each data set, training size and learner. Means are over the finished runs."""
    costs = [name for name in ("literals", "rules", "cpu_seconds") if name in runs]
    rows = []
    for (data, size), cell in labelled(runs).groupby(["data", "size"], sort=False):
        for learner, group in cell.groupby("learner", sort=False):
            done = group[group["status"] == "ok"]
            rows.append(
                {"data": data, "size": size, "learner": learner}
                | {"runs": len(group), "failed": len(group) - len(done)}
                | {"train": done["train"].astype(float).mean()}
                | {metric: done[metric].mean(), "sd": done[metric].std()}
                | {name: done[name].astype(float).mean() for name in costs}
            )
    return pd.DataFrame(rows)


def comparisons(
    runs: pd.DataFrame, metric: str, confidence: float, resampled: bool
) -> pd.DataFrame:
    """The first learner less the second, over the runs that both finished on the same examples.

    Without `resampled`, there is one test set, whose sampling error no number of seeds shows.
    """
    rows = list(_within_data(labelled(runs), metric, confidence, resampled))
    table = pd.DataFrame(rows, columns=[*_COMPARISON, "method"])
    if runs["data"].nunique() > 1:
        for key, group in table.groupby(["size", "first", "second"], sort=False):
            means = group["difference"].dropna()
            bounds = interval(means, 0, confidence)
            counts = len(means), len(group) - len(means)
            rows.append(
                (ALL, *key, *counts, means.mean(), *bounds, ACROSS if counts[0] > 1 else NONE)
            )
    return pd.DataFrame(rows, columns=table.columns)


def _within_data(
    runs: pd.DataFrame, metric: str, confidence: float, resampled: bool
) -> Iterator[tuple[Any, ...]]:
    for key, cell in runs.groupby(["data", "size"], sort=False):
        scores = cell.pivot(index=["seed", "fold"], columns="learner", values=metric)
        overlap = cell["test"].astype(float).mean() / cell["available"].astype(float).mean()
        for first, second in combinations(cell["learner"].unique(), 2):
            differences = (scores[first] - scores[second]).dropna()
            counts = len(differences), len(scores) - len(differences)
            bounds = interval(differences if resampled else [], overlap, confidence)
            method = NONE if math.isnan(bounds[0]) else CORRECTED
            yield *key, first, second, *counts, differences.mean(), *bounds, method
