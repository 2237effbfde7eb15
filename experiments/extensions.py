"""What each extension of `boost` is worth, and the causes of the mistakes that remain.

    ./run python experiments/extensions.py DATA

DATA holds `corpora/` and `tools/`. Scores are pooled over three folds inside the training half of
a split, or inside NCBI's `devel`, so no test document is read.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from templates import run

import ilp
from case_frames.readers import read_documents
from ilp.learners.learning import LEARNERS
from ilp.learners.shared.extensions import EXTENSIONS, Extended

FOLDS = 3
LEFT_OUT = {"nothing": (), **{name: (name,) for name in EXTENSIONS}, "everything": EXTENSIONS}


def training_documents(data: Path, corpus: str, split: int) -> list:
    if corpus == "ncbi_disease":
        return read_documents(data / "corpora" / corpus / "devel")
    with tempfile.TemporaryDirectory() as work:
        run(data / "tools" / "split_corpus.py", corpus, split, Path(work, "split"))
        return read_documents(Path(work, "split", "train"))


def cross_validated(documents: list, learner: str, count: str) -> pd.Series:
    totals = []
    for fold in range(FOLDS):
        model = ilp.learn(
            [d for n, d in enumerate(documents) if n % FOLDS != fold], learner=learner
        )
        result = ilp.evaluation(model, documents[fold::FOLDS], count=count, causes=True)
        counts = result.scores.iloc[-1][["right", "answered", "expected"]]
        totals.append(pd.concat([counts, result.causes.iloc[-1].drop("slot")]))
    total = sum(totals)
    total["F1"] = round(200 * total["right"] / (total["answered"] + total["expected"]), 1)
    return total.drop(["right", "answered", "expected"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--corpora", nargs="+", default=["seminars", "acquisitions", "ncbi_disease"]
    )
    parser.add_argument("--split", type=int, default=11)
    parser.add_argument("--learner", default="boost", choices=["foil", "boost"])
    parser.add_argument("--without", nargs="+", default=list(LEFT_OUT), choices=list(LEFT_OUT))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for corpus in args.corpora:
        documents, rows = training_documents(args.data, corpus, args.split), {}
        for name in args.without:
            LEARNERS[args.learner] = Extended(LEARNERS[args.learner].learner, LEFT_OUT[name])
            count = "all" if corpus == "ncbi_disease" else "one"
            rows[name] = cross_validated(documents, args.learner, count)
        print(f"\n{corpus}, without:\n{pd.DataFrame(rows).T.to_string()}", flush=True)


if __name__ == "__main__":
    main()
