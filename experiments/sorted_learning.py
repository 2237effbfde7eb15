"""What a sort hierarchy costs and what it gives, on generated tasks.

    ./run python experiments/sorted_learning.py [--plot sorts.png]

A person is positive who owns something of one of two inner sorts. Each thing is a member of a leaf
sort. The first table has the CPU of reading and learning with 30 and with 3,000 sorts. The second
has test accuracy by training size: with only each thing's own kind as a constant, with each sort as
a unary predicate, and with the hierarchy.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from scaling import cpu_seconds

import ilp
import ilp.induction.beam  # So that its import is not timed.
import ilp.induction.refinement.relational
from ilp.tasks.judging import judge
from prolog import compound

THINGS_OWNED = 3
SIZES = (20, 40, 80, 160, 320)
TEST_SIZE = 500
FORMS = ("no sorts", "unary predicates", "sorts")


@dataclass(frozen=True)
class World:
    paths: list[tuple[int, ...]]  # For each sort, the sorts from the root down to it.
    owned: list[list[int]]  # For each person, the leaf sort of each thing.
    wanted: set[int]

    def examples(self, people: range) -> tuple[tuple, tuple]:
        sides: tuple[list, list] = [], []
        for person in people:
            holds = any(self.wanted.intersection(self.paths[s]) for s in self.owned[person])
            sides[not holds].append(compound("keen", f"p{person}"))
        return tuple(sides[0]), tuple(sides[1])


def world(sorts: int, depth: int, people: int, seed: int) -> World:
    chance = random.Random(seed)
    paths = [tuple(range(n + 1)) for n in range(depth + 1)]
    while len(paths) < sorts:
        if len(parent := chance.choice(paths)) <= depth:
            paths.append((*parent, len(paths)))
    leaves = sorted(set(range(sorts)) - {path[-2] for path in paths[1:]})
    below = [sum(sort in paths[leaf] for leaf in leaves) / len(leaves) for sort in range(sorts)]
    wanted: set[int] = set()
    for sort in sorted(range(sorts), key=lambda sort: abs(below[sort] - 0.1)):
        if len(wanted) < 2 and not any(w in paths[sort] or sort in paths[w] for w in wanted):
            wanted.add(sort)
    return World(paths, [chance.choices(leaves, k=THINGS_OWNED) for _ in range(people)], wanted)


def write(world: World, form: str, training: int, folder: Path) -> Path:
    things = [(p, f"t{p}_{n}", s) for p, own in enumerate(world.owned) for n, s in enumerate(own)]
    lines = [":- modeh(1, keen(+person)).", ":- modeb(*, owns(+person, -s0))."]
    lines += [f"owns(p{person}, {thing})." for person, thing, _ in things]
    if form == "no sorts":
        lines += [":- modeb(1, kind(+s0, #kind)).", *(f"kind({t}, s{s})." for _, t, s in things)]
    elif form == "unary predicates":
        members = defaultdict(list)
        for _, thing, leaf in things:
            for sort in world.paths[leaf]:
                members[sort].append(f"s{sort}({thing}).")
        for sort, facts in members.items():
            lines += [f":- modeb(1, s{sort}(+s0)).", *facts]
    else:
        links = [f"s{path[-1]} < s{path[-2]}." for path in world.paths[1:]]
        (folder / "task.sorts").write_text(
            "\n".join(links + [f"{t} : s{s}." for _, t, s in things])
        )
    (folder / "task.b").write_text("\n".join(lines) + "\n")
    for name, examples in zip("fn", world.examples(range(training)), strict=True):
        (folder / f"task.{name}").write_text("".join(f"{example}.\n" for example in examples))
    return folder


def cost(sorts: int, depth: int, people: int = 1000) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = write(world(sorts, depth, people, 0), "sorts", people, Path(scratch))
        runs = []
        for _ in range(3):
            before = cpu_seconds()
            theory = ilp.induce(folder)
            runs.append(cpu_seconds() - before)
    return {"sorts": sorts, "depth": depth, "cpu": min(runs), **theory.verdict.row()}


def curve(form: str, seed: int) -> list[dict[str, object]]:
    generated, rows = world(300, 8, SIZES[-1] + TEST_SIZE, seed), []
    test = generated.examples(range(SIZES[-1], SIZES[-1] + TEST_SIZE))
    with (
        tempfile.TemporaryDirectory() as scratch,
        ilp.read_task(write(generated, form, SIZES[-1], Path(scratch))) as task,
    ):
        for size in SIZES:
            positives, negatives = generated.examples(range(size))
            theory = ilp.induce(replace(task, positives=positives, negatives=negatives), max_body=2)
            accuracy = judge(task, theory.text, *test).accuracy
            rows.append({"form": form, "examples": size, "accuracy": accuracy})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("sorts.png"))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    costs = pd.DataFrame([cost(30, 4), cost(3000, 12)])
    print(costs[["sorts", "depth", "cpu", "accuracy", "literals"]].round(2).to_string(index=False))
    print(f"3,000 sorts take {costs.cpu[1] / costs.cpu[0]:.2f} times the CPU of 30.\n", flush=True)
    rows = [row for form in FORMS for seed in range(args.seeds) for row in curve(form, seed)]
    table = pd.DataFrame(rows).pivot_table("accuracy", "examples", "form")[list(FORMS)]
    print(table.round(3))
    axes = table.plot(style=["o-", "s-", "x--"], ylabel="test accuracy", xlabel="training examples")
    axes.figure.savefig(args.plot)


if __name__ == "__main__":
    main()
