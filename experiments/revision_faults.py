"""Revision of programs with planted faults: how many are restored, at what cost, and how cleanly.

    ./run python experiments/revision_faults.py DATA SUITE... [--plant N] [--faults N] [--plot FILE]

A suite is a folder of Popper's tasks, each with `solution.pl` and `test.pl`. The theory to revise
is the task's `flawed.pl`, or with `--plant` the solution with random faults. A theory is restored
if `DATA/tools/score_theory.pl` finds it right on every test example. It is clean if it still has
each clause that the faults left alone. `--plot` draws test accuracy against training size instead,
for revision and for induction from nothing. One process runs at a time. Linux only.
"""

import argparse
import ctypes
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
from peers import PR_SET_CHILD_SUBREAPER, score, timed

import ilp
from ilp.tasks.judging import judge
from prolog import Clause, Compound, format_clause, format_term, read_program
from prolog.errors import SortalError
from prolog.terms import substitute, variables

FAULTS = (
    *("predicate", "variable", "swap", "delete literal", "add literal"),
    *("delete clause", "add clause"),
)
SHARES = (1 / 12, 1 / 6, 1 / 3, 2 / 3, 1)  # Of each target's examples of each label.


def apart(function, *arguments):
    """Call it in another process, so that no Prolog is left running while a command is timed."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def clauses_of(text: str) -> list[Clause]:
    return [term.clause for term in read_program(text) if term.clause]


def with_fault(task, clauses: list[Clause], kind: str, chance: random.Random) -> list[Clause]:
    """The same clauses, if the clause that is drawn cannot have such a fault."""
    at = chance.randrange(len(clauses))
    head, body = clauses[at].head, list(clauses[at].body)
    own, background = variables(clauses[at].term), [m.goal for m in task.modes]
    background = [goal for goal in background if goal.indicator not in task.targets]
    if kind == "delete clause" or not body:
        return clauses[:at] + clauses[at + 1 :] if clauses[1:] else clauses
    place = chance.randrange(len(body))
    name, args = body[place].name, list(body[place].args)
    if kind == "delete literal":
        del body[place]
    elif kind == "add literal":
        new = chance.choice(background)
        body.append(Compound(new.name, tuple(chance.choice(own) for _ in new.args)))
    else:
        if kind == "swap":
            chance.shuffle(args)
        elif kind == "variable":
            args[chance.randrange(len(args))] = chance.choice(own)
        else:
            name = chance.choice([g.name for g in background if len(g.args) == len(args)] or [name])
        body[place] = Compound(name, tuple(args))
    kept = clauses[: at + (kind == "add clause")]
    return [*kept, Clause(head, tuple(body)), *clauses[at + 1 :]]


def planted(folder: Path, seed: int, faults: int) -> tuple[str, str]:
    """The solution with faults, each of which adds to its errors on the training examples."""
    text = (folder / "solution.pl").read_text()
    directives = "".join(line for line in text.splitlines(True) if line.startswith(":-"))
    clauses, chance = clauses_of(text), random.Random(f"{folder.name} {seed}")
    kinds, accuracy = [], 1.0
    with ilp.read_task(folder) as task:
        while len(kinds) < faults and accuracy > 0:
            kind = chance.choice(FAULTS)
            for _ in range(20):
                faulty = with_fault(task, clauses, kind, chance)
                if faulty == clauses:
                    continue
                gone = {c.head.indicator for c in clauses} - {c.head.indicator for c in faulty}
                declared = directives + "".join(f":- dynamic {n}/{a}.\n" for n, a in sorted(gone))
                new = declared + "".join(f"{format_clause(clause)}\n" for clause in faulty)
                if (found := judge(task, new, inferences=20_000, seconds=2).accuracy) < accuracy:
                    text, clauses, directives, accuracy = new, faulty, declared, found
                    kinds.append(kind)
                    break
            else:
                faults -= bool(kinds) and chance.random() < 0.2  # It may not get any worse.
    return text, " + ".join(kinds)


def shapes(texts: tuple[str, ...]) -> list[set[str]]:
    """The clauses of each text, without the names of their variables."""

    def shape(clause: Clause) -> str:
        numbers = {var: f"V{n}" for n, var in enumerate(variables(clause.term))}
        return format_term(substitute(clause.term, numbers))

    return [set(map(shape, clauses_of(text))) for text in texts]


def measure(args: argparse.Namespace, task: Path, flawed: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        copy, old, new = (Path(scratch, name) for name in (task.name, "old.pl", "new.pl"))
        hidden = shutil.ignore_patterns("test.*", "solution.*", "flawed.*")
        shutil.copytree(task, copy, ignore=hidden)
        old.write_text(flawed)
        began = time.monotonic()
        command = ["sortal", "revise", old, copy, "--timeout", args.timeout, "--out", new]
        finished, cpu = timed(command, args.timeout + 30)
        seconds = time.monotonic() - began
        if finished.status:
            print(finished.output, file=sys.stderr)
            return {"restored": False, "clean": False, "cpu": cpu, "seconds": seconds}
        shutil.copy(task / "test.pl", copy / "test.pl")
        try:
            is_restored = score(args.data, copy, new)[0] == 1
        except SortalError:
            is_restored = False
        texts = (task / "solution.pl").read_text(), flawed, new.read_text()
        right, given, kept = apart(shapes, texts)
        if args.show and not (is_restored and right & given <= kept):
            print(*texts, finished.output[-300:], sep="--\n", file=sys.stderr)
        return {
            "restored": is_restored,
            "clean": is_restored and right & given <= kept,
            "exact": " 0 after" in finished.output,
            "smallest": "no cheaper" in finished.output,
            "cpu": cpu,
            "seconds": seconds,
        }


def theories(args: argparse.Namespace, task: Path) -> Iterator[tuple[str, str]]:
    if not args.plant:
        yield (task / "flawed.pl").read_text(), "flawed.pl"
    for seed in range(args.seed, args.seed + args.plant):
        yield apart(planted, task, seed, 1 + seed % args.faults)


def restoration(args: argparse.Namespace, tasks: list[Path]) -> None:
    rows = []
    for task in tasks:
        for text, faults in theories(args, task):
            rows.append({"task": task.name, "faults": faults, **measure(args, task, text)})
            print(
                *(f"{v:.1f}" if isinstance(v, float) else v for v in rows[-1].values()), flush=True
            )
    table = pd.DataFrame(rows)
    counts = ", ".join(f"{table[name].sum()} {name}" for name in table.columns[2:6])
    print(f"Of {len(table)}: {counts}. Median CPU {table['cpu'].median():.2f} s.")
    print(f"The longest run took {table['seconds'].max():.1f} s.")


def sample(task, share: float, seed: str):
    def part(goals):
        own = [[goal for goal in goals if goal.indicator == target] for target in task.targets]
        chance = random.Random(seed)
        return tuple(g for each in own for g in chance.sample(each, round(share * len(each))))

    return replace(task, positives=part(task.positives), negatives=part(task.negatives))


def learned(folder: Path, share: float, timeout: float) -> tuple[int, dict[str, str]]:
    with ilp.read_task(folder) as task:
        train = sample(task, share, folder.name)
        return len(train.positives) + len(train.negatives), {
            "Flawed theory": (folder / "flawed.pl").read_text(),
            "Revision": ilp.revise(folder / "flawed.pl", train, timeout=timeout).text,
            "Induction from nothing": ilp.induce(train, timeout=timeout).text,
        }


def curves(args: argparse.Namespace, tasks: list[Path]) -> None:
    from matplotlib.figure import Figure

    rows = []
    for folder in tasks:
        with tempfile.TemporaryDirectory() as scratch:
            theory = Path(scratch, "theory.pl")
            for share in SHARES:
                size, texts = apart(learned, folder, share, args.timeout)
                for name, text in texts.items():
                    theory.write_text(text)
                    rows.append((name, share, size, score(args.data, folder, theory)[0]))
                print(folder.name, rows[-3:], file=sys.stderr)
    table = pd.DataFrame(rows, columns=["theory", "share", "examples", "accuracy"])
    means = table.groupby(["theory", "share"], sort=False).mean()
    print(means.round(4).to_string())
    axes = Figure(figsize=(6, 3.6), layout="constrained").subplots()
    for name, own in means.groupby("theory", sort=False):
        style = "--" if name == "Flawed theory" else "o-"
        axes.plot(own["examples"], own["accuracy"], style, label=name)
    axes.set(xlabel="Training examples", ylabel="Mean test accuracy")
    axes.legend()
    axes.figure.savefig(args.plot, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", type=Path, nargs="+")
    parser.add_argument("--tasks", nargs="+", default=[""], help="parts of the names of some tasks")
    parser.add_argument("--plant", type=int, default=0, help="theories for each task")
    parser.add_argument("--faults", type=int, default=1, help="the most in one theory")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=20)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--show", action="store_true", help="print the theories that go wrong")
    args = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    tasks = [file.parent for suite in args.suites for file in sorted(suite.glob("*/solution.pl"))]
    tasks = [task for task in tasks if any(part in task.name for part in args.tasks)]
    (curves if args.plot else restoration)(args, tasks)


if __name__ == "__main__":
    main()
