"""Sortal against Aleph and Popper on their own tasks: accuracy, theory size and CPU.

    ./run python experiments/peers.py DATA [--aleph PATH] [--popper PATH] [--popper5 PATH]

DATA holds `ilp/peers.csv`, the tasks that it lists and `tools/score_theory.pl`, which scores every
theory. One process runs at a time. A peer without a path is not run, and the comparison is then
with the figures recorded in peers.csv, which may come from another machine. Linux only.
"""

import argparse
import ctypes
import math
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ilp.studies import peers
from prolog.errors import SortalError

TIMEOUT = 60
KILL_AFTER = 600  # Aleph has no limit of its own, and Popper can overrun its own.
NOISE_ALLOWED = dict(i=3, clauselength=5, nodes=2000, noise=1000, minacc=0.75, minpos=3)  # noqa: C408
MEASURES = ["accuracy", "literals", "cpu"]
PR_SET_CHILD_SUBREAPER = 36


def children_cpu() -> float:
    """Orphans become this process's children, so their time counts as well."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class ProcessResult(NamedTuple):
    output: str  # Both streams.
    status: int


def timed(command: list[object], seconds: float = KILL_AFTER) -> tuple[ProcessResult, float]:
    """Run a command with a stdin that stays silent, and then kill whatever it left running."""
    before, words = children_cpu(), list(map(str, command))
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise SortalError(f"killed after {seconds:g} s") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return ProcessResult(output.read(), status), children_cpu() - before


def sortal(task: Path, theory: Path) -> float:
    finished, cpu = timed(["sortal", "induce", task, "--timeout", TIMEOUT, "--out", theory])
    if finished.status or not theory.exists():
        raise SortalError(peers.last_lines(finished.output))
    return cpu


def peer(name: str, path: Path, task: Path, theory: Path) -> float:
    if name.startswith("Aleph"):
        (file,) = task.glob("*.b")
        settings = NOISE_ALLOWED if "noise allowed" in name else {}
        command = peers.aleph_command(path, file, file.with_suffix(""), settings, theory.parent)
        program = peers.aleph_program
    else:
        command = peers.popper_command(path, task, {"noisy": "noisy" in task.name}, TIMEOUT)
        program = peers.popper_program
    finished, cpu = timed(command)
    theory.write_text(program(finished.output), "utf-8")
    return cpu


def score(data: Path, task: Path, theory: Path) -> tuple[float, int]:
    """The test accuracy and the literals. The accuracy is from the counts, and is not rounded."""
    scorer, _ = timed(["swipl", data / "tools" / "score_theory.pl", task, theory])
    counts = r"positives (\d+)/(\d+) negatives (\d+)/(\d+) literals (\d+)"
    if not (found := re.search(counts, scorer.output)):
        raise SortalError(f"no score: {peers.last_lines(scorer.output)}")
    proved, positives, refuted, negatives, literals = map(int, found.groups())
    return (proved + refuted) / (positives + negatives), literals


def measure(data: Path, task: str, name: str, path: Path | None, folder: Path) -> list[float]:
    """Accuracy, literals and CPU seconds, or NaN for a run that failed."""
    theory = folder / f"{Path(task).name}.{name.split()[0].lower()}.pl"
    theory.unlink(missing_ok=True)
    files = data / "ilp" / task, theory
    try:
        cpu = peer(name, path, *files) if path else sortal(*files)
        accuracy, literals = score(data, *files)
    except SortalError as error:
        print(f"{task}, {name}: FAILED: {error}", file=sys.stderr)
        return [math.nan] * 3
    print(f"{task}, {name}: {accuracy:.3f}, {literals} literals, {cpu:.2f} s", file=sys.stderr)
    return [accuracy, literals, cpu]


def report(table: pd.DataFrame) -> None:
    systems = list(table.columns.unique(0))
    shown = table.copy()
    shown.loc["mean"] = table.mean(skipna=False)
    shown.loc["total"] = table.sum(skipna=False).drop("accuracy", level=1)
    others = [system for system in systems if system != "Sortal" and "Sortal" in systems]
    for other in others:
        shown["CPU ratio", other] = table[other, "cpu"] / table["Sortal", "cpu"]
    digits = {"accuracy": 3, "literals": 0, "cpu": 2}
    formats = [f"{{:.{digits.get(name, 1)}f}}".format for _, name in shown.columns]
    print(shown.to_string(formatters=formats, na_rep="-"))
    for other in others:
        both = table[["Sortal", other]].dropna()
        ours, theirs = both["Sortal"], both[other]
        gap = (ours["accuracy"] - theirs["accuracy"]).round(3)
        behind = ", ".join(f"{task} {points:+.3f}" for task, points in gap[gap < -0.05].items())
        ratio = math.exp((theirs["cpu"] / ours["cpu"]).map(math.log).mean())
        print(f"\nAgainst {other}, on {len(both)} of {len(table)} tasks")
        print(f"  mean accuracy    {ours['accuracy'].mean():.3f} : {theirs['accuracy'].mean():.3f}")
        print(f"  over 0.05 behind {behind or 'none'}")
        print(f"  total literals   {ours['literals'].sum():.0f} : {theirs['literals'].sum():.0f}")
        print(f"  CPU              {ratio:.2f} times less, by geometric mean")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--aleph", type=Path, help="aleph_orig.pl")
    parser.add_argument("--popper", type=Path, help="Popper 4.4.0: a checkout or a command")
    parser.add_argument("--popper5", type=Path, help="Popper 5.0.0; by default --popper stands in")
    parser.add_argument("--tasks", nargs="+", default=[""], help="parts of the names of some tasks")
    parser.add_argument("--no-sortal", action="store_true", help="run the peers alone")
    parser.add_argument("--keep", type=Path, help="a folder for the theories and figures.csv")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    recorded = pd.read_csv(args.data / "ilp" / "peers.csv", index_col="task")
    if unknown := [part for part in args.tasks if not any(part in t for t in recorded.index)]:
        sys.exit(f"No task matches {unknown[0]}. The tasks are {', '.join(recorded.index)}.")
    recorded = recorded[[any(part in task for part in args.tasks) for task in recorded.index]]
    paths = {
        "Aleph 5": args.aleph,
        "Popper 4": args.popper,
        "Popper 5": args.popper5 or args.popper,
    }
    if args.popper and not args.popper5 and recorded["peer"].str.startswith("Popper 5").any():
        print("Without --popper5, --popper stands in for Popper 5.0.0.")
    rows: dict[str, dict[tuple[str, str], float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for task, row in recorded.iterrows():
            figures = {}
            if not args.no_sortal:
                figures["Sortal"] = measure(args.data, task, "Sortal", None, folder)
            if path := next(path for name, path in paths.items() if row["peer"].startswith(name)):
                figures["peer rerun"] = measure(args.data, task, row["peer"], path, folder)
            figures["peer recorded"] = row[["accuracy", "literals", "cpu_seconds"]]
            rows[task] = {
                (system, name): value
                for system, values in figures.items()
                for name, value in zip(MEASURES, values, strict=True)
            }
        table = pd.DataFrame.from_dict(rows, orient="index", dtype=float)
        table = table.reindex(columns=["Sortal", "peer rerun", "peer recorded"], level=0)
        table.to_csv(folder / "figures.csv")
    report(table)
    sys.exit(any(math.isnan(value) for row in rows.values() for value in row.values()))


if __name__ == "__main__":
    main()
