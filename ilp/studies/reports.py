"""The reports of an experiment: means, confidence intervals, tables and learning curves.

Folds and random splits share training data, so the plain t interval is too narrow. The variance
of their mean is taken as s²(1/n + test/train), after Nadeau and Bengio, "Inference for the
generalization error" (2003).
"""

import math
import re
from collections.abc import Callable, Iterator
from itertools import combinations, cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import t

from prolog.support.files import FilePath
from prolog.support.spreadsheets import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL = "(all)"
CORRECTED, ACROSS, NONE = "corrected resampled t", "paired t over data sets", "none"
_COMPARISON = ["data", "size", "first", "second", "pairs", "unpaired", "difference", "low", "high"]
_DECIMALS = {"train": 0, "literals": 1, "rules": 1, "rule_length": 1, "cpu_seconds": 2}
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # After \\, these would be its arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
PANELS_IN_A_ROW = 3
MARKERS = "osD^vPX"


def interval(values: ArrayLike, overlap: float, confidence: float) -> tuple[float, float]:
    """The t interval of the mean. `overlap` is test size over training size, or 0 if unrelated."""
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
    """The difference between each two learners, over the folds or splits that both finished.

    Without `resampled` there is no interval, since seeds do not show the error of one test set.
    """
    rows = list(_within_data(labelled(runs), metric, confidence, resampled))
    table = pd.DataFrame(rows, columns=[*_COMPARISON, "method"])
    if runs["data"].nunique() > 1:
        for key, group in table.groupby(["size", "first", "second"], sort=False):
            means = group["difference"].dropna()
            bounds = interval(means, 0, confidence)
            counts = len(means), len(group) - len(means)
            method = ACROSS if counts[0] > 1 else NONE
            rows.append((ALL, *key, *counts, means.mean(), *bounds, method))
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


def write_csv(table: pd.DataFrame, path: FilePath) -> None:
    rows = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    write_table([list(table.columns), *rows], path)


def decimals(column: str) -> int:
    return _DECIMALS.get(column, 3)


def as_markdown(table: pd.DataFrame) -> str:
    header, *body = _cells(table, lambda text: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text))
    rule = ["---:" if numeric else "---" for numeric in _numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def as_latex(table: pd.DataFrame) -> str:
    """A `tabular` that needs no package."""
    rows = _cells(table, lambda text: text.translate(_LATEX), "${}$")
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    columns = "".join("r" if numeric else "l" for numeric in _numeric(table))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "if" for dtype in table.dtypes]


def _cells(
    table: pd.DataFrame, escape: Callable[[str], str], number: str = "{}"
) -> list[list[str]]:
    """The header, and then each row."""

    def cell(column: str, value: object) -> str:
        if isinstance(value, str):
            return escape(" ".join("".join(c if c.isprintable() else " " for c in value).split()))
        if isinstance(value, float):
            return "--" if pd.isna(value) else number.format(f"{value:z.{decimals(column)}f}")
        return number.format(value)

    names = list(map(str, table.columns))
    rows = [names, *table.itertuples(index=False)]
    return [[cell(name, value) for name, value in zip(names, row, strict=True)] for row in rows]


def learning_curves(summary: pd.DataFrame, metric: str) -> "Figure":
    """Bands are one standard deviation. A hollow marker is a mean that lacks some failed runs."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator

    panels = list(summary.groupby("data", sort=False))
    columns = min(len(panels), PANELS_IN_A_ROW)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(max(6, 4 * columns), 3.2 * rows + 0.8), layout="constrained")
    learners = zip(summary["learner"].unique(), cycle(MARKERS))
    styles = {name: (f"C{n % 10}", marker) for n, (name, marker) in enumerate(learners)}
    for number, (data, panel) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(str(data), parse_math=False)
        axes.set_xlabel("training documents" if metric == "f1" else "training examples")
        axes.set_ylabel(f"{'F1' if metric == 'f1' else metric}, mean ± s.d.")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(alpha=0.3)
        for name, line in panel.groupby("learner", sort=False):
            line, (color, marker) = line.sort_values("train"), styles[name]
            x, mean, spread = line["train"], line[metric], line["sd"].fillna(0)
            axes.plot(x, mean, color=color, marker=marker)
            low, high = (mean - spread).clip(0, 1), (mean + spread).clip(0, 1)
            axes.fill_between(x, low, high, color=color, alpha=0.12, linewidth=0)
            partial = line["failed"] > 0
            axes.plot(x[partial], mean[partial], marker, color=color, markerfacecolor="white")
    handles = [Line2D([], [], color=color, marker=marker) for color, marker in styles.values()]
    names = [f" {name}" for name in styles]  # Matplotlib hides a label that starts with _.
    legend = figure.legend(handles, names, loc="outside lower center", ncols=columns + 1)
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure
