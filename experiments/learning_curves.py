"""F1 from 10 training documents up to the whole training half, beside a CRF's.

    ./run python experiments/learning_curves.py DATA --plot curves.png

DATA holds `corpora/` and `tools/`. Each training set is the start of one seeded shuffle of a
split's training half, so it holds all the smaller ones. The test half is always whole.
"""

import argparse
import random
import tempfile
import warnings
from itertools import product
from pathlib import Path

import pandas as pd
from occurrences import found_by
from templates import run, scored

from case_frames.readers import read_documents
from ilp.extraction.outputs import write_rows
from ilp.studies.reports import learning_curves


def micro_f1(data: Path, split: Path, rows: list) -> float:
    write_rows(rows, split / "found.jsonl")
    return scored(data, split, split / "found.jsonl")["micro"]


def curve_points(args: argparse.Namespace, corpus: str, number: int) -> list[dict]:
    with tempfile.TemporaryDirectory() as work:
        run(args.data / "tools" / "split_corpus.py", corpus, number, split := Path(work, "split"))
        train, test = (read_documents(split / part) for part in ("train", "test"))
        random.Random(number).shuffle(train)
        return [
            {
                "data": corpus,
                "learner": learner,
                "train": min(size, len(train)),
                "f1": micro_f1(args.data, split, found_by(learner, train[:size], test)) / 100,
            }
            for learner, size in product(args.learners, args.sizes)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["seminars", "acquisitions"])
    parser.add_argument("--splits", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--learners", nargs="+", default=["crf", "foil", "boost"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[10, 30, 100, 300])
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    points = [p for each in product(args.corpora, args.splits) for p in curve_points(args, *each)]
    groups = pd.DataFrame(points).groupby(["data", "learner", "train"], sort=False)["f1"]
    print((100 * groups.mean()).round(1).unstack(sort=False).to_string(na_rep=""))
    if args.plot:
        summary = groups.agg(f1="mean", sd="std").reset_index().assign(failed=0)
        learning_curves(summary, "f1").savefig(args.plot, dpi=90)


if __name__ == "__main__":
    main()
