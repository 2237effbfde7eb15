"""Accuracy and cost of the extraction learners on Seminars and Acquisitions, with the ablation.

    ./run python experiments/templates.py DATA

DATA holds `corpora/` and `tools/`. Splits and scores come from those tools, which share no code
with Sortal, and Sortal runs through its command line with default settings.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd

PARSE = (
    "import sys; from case_frames import parsing, readers;"
    "parsing.parse(readers.read_documents(sys.argv[1]))"
)


def run(*command: object, cache: Path | None = None) -> tuple[str, float, float]:
    """The output of a command, and the CPU seconds and peak megabytes of it and its children."""
    environment = os.environ | ({"SORTAL_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(map(str, command), stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def scored(data: Path, split: Path, found: Path) -> dict[str, float]:
    """The F1 of each slot, and of "micro"."""
    scores, _, _ = run(data / "tools" / "score_templates.py", split / "gold", found)
    return {line.split()[0]: float(line.split()[-1]) for line in scores.splitlines()[1:]}


def trial(data: Path, split: Path, options: tuple[str, ...], cold: bool) -> dict[str, float]:
    """Learn, extract and score. A cold trial starts from no cached parse, and measures costs."""
    with tempfile.TemporaryDirectory() as scratch:
        model, found = Path(scratch, "rules.pl"), Path(scratch, "found.jsonl")
        cache = Path(scratch, "cache") if cold else None
        learn = run("sortal", "learn", split / "train", "--out", model, *options, cache=cache)
        parse = run(sys.executable, "-c", PARSE, split / "test", cache=cache) if cold else None
        extract = run(
            "sortal", "extract", model, split / "test", "--out", found, "--jobs", 1, cache=cache
        )
        row = scored(data, split, found)
        clauses = Counter(re.findall(r"^rule\((\w+)_\d+,", model.read_text("utf-8"), re.MULTILINE))
    row["most clauses"] = max(clauses.values(), default=0)
    if parse:
        row |= {"learn CPU s": learn[1], "learn MB": learn[2], "apply/parse": extract[1] / parse[1]}
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["seminars", "acquisitions"])
    parser.add_argument("--splits", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("--learners", nargs="+", default=["foil", "boost"])
    parser.add_argument("--evidence", nargs="+", default=["tokens", "frames", "sorts"])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--clauses", help="The most for a slot.")
    args = parser.parse_args()
    most = ("--clauses", args.clauses) if args.clauses else ()
    for corpus in args.corpora:
        with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(args.jobs) as pool:
            for split in args.splits:
                run(args.data / "tools" / "split_corpus.py", corpus, split, Path(work, str(split)))
            pending = {
                (learner, evidence, split): pool.submit(
                    trial,
                    args.data,
                    Path(work, str(split)),
                    ("--learner", learner, "--evidence", evidence, *most),
                    cold=evidence == "sorts" and split == 1 and not most,
                )
                for learner, evidence, split in product(args.learners, args.evidence, args.splits)
            }
            rows = pd.DataFrame({key: future.result() for key, future in pending.items()}).T
        groups = rows.groupby(level=[0, 1], sort=False)
        table = groups.mean().assign(**{"most clauses": groups["most clauses"].max()})
        print(f"\n{corpus}: F1, the mean of splits {args.splits}; costs are of split 1")
        print(table.round(1).assign(**table.filter(["apply/parse"]).round(2)).to_string(na_rep=""))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
