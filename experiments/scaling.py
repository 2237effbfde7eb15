"""How induction grows with the examples, on generated trains. Linux only.

    ./run python experiments/scaling.py

Each size is read and learned in a fresh process, and imports are not counted. The memory is the sum
of the peaks of Python and its SWI-Prolog. The largest task has a million facts.
"""

import random
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import ilp.induction.beam  # So that its import is not timed.
import ilp.induction.refinement.relational  # noqa: F401
from ilp.induction.induce import induce

SIZES = (500, 5_000, 50_000)
CARS = 5
VALUES = {"colour": "rgb", "shape": "uvw", "load": "xyz"}
WHO = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN


def cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, WHO))


def write(trains: int, folder: Path) -> int:
    """A train is positive if one car has a certain colour, shape and load. Gives the facts."""
    chance = random.Random(0)
    facts: dict[str, list[str]] = {name: [] for name in ("car", *VALUES)}
    examples: dict[bool, list[str]] = {True: [], False: []}
    for train in range(trains):
        cars = {f"c{train}_{n}": [*map(chance.choice, VALUES.values())] for n in range(CARS)}
        examples[["r", "u", "x"] in cars.values()].append(f"east(t{train}).\n")
        for car, values in cars.items():
            facts["car"].append(f"car(t{train}, {car}).\n")
            for name, value in zip(VALUES, values, strict=True):
                facts[name].append(f"{name}({car}, {value}).\n")
    modes = [":- modeh(1, east(+train)).\n", ":- modeb(*, car(+train, -car)).\n"]
    modes += [f":- modeb(1, {name}(+car, #value)).\n" for name in VALUES]
    (folder / "task.b").write_text("".join(map("".join, [modes, *facts.values()])))
    (folder / "task.f").write_text("".join(examples[True]))
    (folder / "task.n").write_text("".join(examples[False]))
    return sum(map(len, facts.values()))


def measure(folder: Path) -> dict[str, float]:
    before = cpu_seconds()
    verdict = induce(folder, timeout=600).verdict
    megabytes = sum(resource.getrusage(who).ru_maxrss for who in WHO) // 1024
    return {"cpu": cpu_seconds() - before, "MB": megabytes, "accuracy": verdict.accuracy}


def main() -> None:
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            facts = write(size, Path(folder))
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                figures = fresh.submit(measure, Path(folder)).result()
        rows.append({"examples": size, "facts": facts, **figures})
    table = pd.DataFrame(rows)
    table["times the last"] = table["cpu"] / table["cpu"].shift()
    print(table.round(2).to_string(index=False, na_rep="-"))


if __name__ == "__main__":
    main()
