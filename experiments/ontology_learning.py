"""Cross-validation on ontologies as they are, with no bias written.

    ./run python experiments/ontology_learning.py --data FOLDER [--folds 10] [--seeds 5]

Every folder under FOLDER that has a `pos.txt` is a task, as in SML-Bench. Each seed cuts its own
stratified folds. F1 and accuracy are means over the folds and then over the seeds, and `spread` is
the standard deviation of F1 between seeds. `cpu` is the seconds to learn and to test one fold, and
`reading` those to read the task once. Both include SWI-Prolog's.
"""

import argparse
from pathlib import Path

import pandas as pd
from scaling import cpu_seconds

import ilp
import ilp.induction.beam  # So that its import is not timed.
import ilp.induction.refinement.relational
from prolog import SortalError


def measure(folder: Path, folds: int, seeds: int, timeout: float) -> dict[str, float]:
    began = cpu_seconds()
    with ilp.read_task(folder) as task:
        task.background.close()  # A process's time is counted when it ends.
        read = cpu_seconds()
        folds = min(folds, len(task.positives))
        tables = [ilp.cross_validate(task, folds, seed=s, timeout=timeout) for s in range(seeds)]
    cpu = (cpu_seconds() - read) / (folds * seeds)
    means = pd.DataFrame([_means(table) for table in tables])
    sizes = {"positives": len(task.positives), "negatives": len(task.negatives), "folds": folds}
    costs = {"spread": means["f1"].std(), "cpu": cpu, "reading": read - began}
    return sizes | means.mean().to_dict() | costs


def _means(folds: pd.DataFrame) -> dict[str, float]:
    right, errors = 2 * folds["true_positives"], folds["false_positives"] + folds["false_negatives"]
    f1 = (right / (right + errors)).fillna(0)
    return {"f1": f1.mean(), **folds[["accuracy", "literals"]].mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--timeout", type=float, default=60, help="Seconds for each fold.")
    args = parser.parse_args()
    rows = {}
    for folder in sorted(file.parent for file in args.data.glob("**/pos.txt")):
        name = str(folder.relative_to(args.data)).replace("/owl/lp", "")
        try:
            rows[name] = measure(folder, args.folds, args.seeds, args.timeout)
        except SortalError as error:
            print(f"{name} is left out: {error}")
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


if __name__ == "__main__":
    main()
