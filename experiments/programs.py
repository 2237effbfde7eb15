"""Sortal beside Popper 5 on whole suites of Popper's tasks: accuracy, size, verdict and CPU.

    ./run python experiments/programs.py DATA SUITE... [--popper5 PATH] [--tasks NAME...]

A suite is a folder of tasks. Each system learns from a copy of `bk.pl`, `bias.pl` and `exs.pl`
alone. DATA holds `tools/score_theory.pl`, which scores a theory on the task's `test.pl`, or on its
training examples if it has none. Popper refuses directions together with invention, so it is given
those tasks without directions. One process runs at a time. Linux only.
"""

import argparse
import ctypes
import math
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from peers import PR_SET_CHILD_SUBREAPER, score, timed

from ilp.studies import peers
from prolog.errors import SortalError

OVERRUN = 30  # Seconds after its time limit at which a run is killed.
VERDICTS = {
    "no exact program within the limits is smaller": "smallest",
    "This program is exact": "exact",
    "No program within the limits is exact": "none exists",
    "The time limit cut": "cut",
}


def sortal(task: Path, theory: Path, timeout: float) -> dict[str, object]:
    command = ["sortal", "induce", task, "--timeout", timeout, "--out", theory]
    finished, cpu = timed(command, timeout + OVERRUN)
    if finished.status:
        raise SortalError(peers.last_lines(finished.output))
    said = (name for words, name in VERDICTS.items() if words in finished.output)
    return {"cpu": cpu, "verdict": next(said, "inexact")}


def popper(path: Path, task: Path, theory: Path, timeout: float) -> dict[str, object]:
    if "enable_pi" in (bias := (task / "bias.pl").read_text()):
        (task / "bias.pl").write_text(re.sub(r"direction\(.*?\)\)\.", "", bias))
    command = peers.popper_command(path, task, {"noisy": "noisy" in task.name}, timeout)
    finished, cpu = timed(command, timeout + OVERRUN)
    theory.write_text(peers.popper_program(finished.output), "utf-8")
    return {"cpu": cpu}


def measure(args: argparse.Namespace, task: Path, system: str) -> dict[str, object]:
    """A run that fails has no figures."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, theory = Path(scratch, task.name), Path(scratch, "theory.pl")
        shutil.copytree(
            task, copy, ignore=shutil.ignore_patterns("test.*", "solution.*", "flawed.*")
        )
        try:
            if system == "Sortal":
                figures = sortal(copy, theory, args.timeout)
            else:
                figures = popper(args.popper5, copy, theory, args.timeout)
            test = task / "test.pl"
            shutil.copy(test if test.exists() else task / "exs.pl", copy / "test.pl")
            accuracy, literals = score(args.data, copy, theory)
        except SortalError as error:
            print(f"{task.name}, {system}: FAILED: {error}", file=sys.stderr)
            return dict.fromkeys(["accuracy", "literals", "cpu"], math.nan)
    figures = {"accuracy": accuracy, "literals": literals, **figures}
    print(f"{task.name}, {system}: {figures}", file=sys.stderr)
    return figures


def report(table: pd.DataFrame) -> None:
    print(table.to_string(float_format="{:.3f}".format, na_rep="-"))
    accuracy = table.xs("accuracy", axis=1, level=1)
    for system, column in accuracy.items():
        solved, mean = (column == 1).sum(), column.mean()
        print(f"{system} solves {solved} of {len(table)}. Mean accuracy where it ran: {mean:.3f}")
    if "Popper" in accuracy:
        behind = table.index[accuracy["Popper"] - accuracy["Sortal"].fillna(0) > 0.01]
        print(f"Over a point behind Popper: {', '.join(behind) or 'none'}")
        both = table[(accuracy == 1).all(axis=1)]
        ratio = math.exp((both["Popper", "cpu"] / both["Sortal", "cpu"]).map(math.log).mean())
        print(f"On the {len(both)} that both solve: {ratio:.1f} times less CPU, by geometric mean")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", type=Path, nargs="+")
    parser.add_argument("--popper5", type=Path, help="a checkout or a command")
    parser.add_argument("--tasks", nargs="+", default=[""], help="parts of the names of some tasks")
    parser.add_argument("--timeout", type=float, default=30)
    args = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    systems = ["Sortal", "Popper"] if args.popper5 else ["Sortal"]
    tasks = [file.parent for suite in args.suites for file in sorted(suite.glob("*/exs.pl"))]
    rows = {
        task.name: {
            (system, name): value
            for system in systems
            for name, value in measure(args, task, system).items()
        }
        for task in tasks
        if any(part in task.name for part in args.tasks)
    }
    report(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    main()
