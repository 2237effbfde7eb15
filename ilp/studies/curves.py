"""Learning curves: a panel for each data set, and a line for each learner."""

import math
from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

PANELS_IN_A_ROW = 3
MARKERS = "osD^vPX"


def learning_curves(summary: pd.DataFrame, metric: str) -> Figure:
    """Bands are one standard deviation. A hollow marker is a mean that lacks some failed runs."""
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
            _draw(axes, line.sort_values("train"), metric, *styles[name])
    handles = [Line2D([], [], color=color, marker=marker) for color, marker in styles.values()]
    names = [f" {name}" for name in styles]  # Matplotlib hides a label that starts with _.
    legend = figure.legend(handles, names, loc="outside lower center", ncols=columns + 1)
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _draw(axes: Axes, line: pd.DataFrame, metric: str, color: str, marker: str) -> None:
    x, mean, spread = line["train"], line[metric], line["sd"].fillna(0)
    axes.plot(x, mean, color=color, marker=marker)
    low, high = (mean - spread).clip(0, 1), (mean + spread).clip(0, 1)
    axes.fill_between(x, low, high, color=color, alpha=0.12, linewidth=0)
    partial = line["failed"] > 0
    axes.plot(x[partial], mean[partial], marker, color=color, markerfacecolor="white")
