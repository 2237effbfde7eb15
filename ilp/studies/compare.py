"""`compare`: several learners on one corpus, run as a small generated plan."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from case_frames.pipelines import Choice, with_pipeline
from ilp.learners.learning import LEARNER_NAMES
from ilp.studies.experiment import run_plan
from ilp.studies.plans import PlanFile, read_plan
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath, with_encoding

MOST_FEATURES = 5
_PATHS = ("sorts", "valency", "background", "rules", "facts", "schema")


@with_encoding
@with_pipeline
def compare(
    corpus: FilePath,
    learners: str | Iterable[str] = ("foil", "lp2", "bwi", "rapier", "srv"),
    *,
    test: FilePath | None = None,
    splits: int | None = None,
    slots: Iterable[str] | None = None,
    out: FilePath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    seed: int = 0,
    force: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """A row for each learner, with means over `splits` random splits, or its scores on `test`.

    `settings` are options of `learn`. With `out`, the results stay in that folder, and the column
    `model` has the file that each learner wrote in its first run.
    """
    names = list(dict.fromkeys([learners] if isinstance(learners, str) else learners))
    for name in names:
        check_choice("learner", name, LEARNER_NAMES)
    if not names:
        raise SortalError("no learner is chosen", remedy=f"Use some of {', '.join(LEARNER_NAMES)}.")
    if test is not None and splits is not None:
        raise SortalError("test documents leave nothing to split", remedy="Give only one of them.")
    data = {"name": "corpus", "path": _path(corpus), "test": test and _path(test)}
    data["slots"] = [slots] if isinstance(slots, str) else slots and list(slots)
    data["format"] = format
    given = {k: _path(v) if k in _PATHS else v for k, v in settings.items() if v is not None}
    plan = {
        "corpora": [data],
        "splits": None if test else 1 if splits is None else splits,
        "seeds": [seed],
        "learners": {name: {"settings": given} for name in names},
    }
    text = "".join(f"{key} = {_toml(value)}\n" for key, value in plan.items() if value is not None)
    checked = read_plan(PlanFile(text, None, Path.cwd(), {}))
    with TemporaryDirectory(prefix="sortal-") as scratch:
        runs = run_plan(checked, Path(out or scratch), jobs, scheduler, force=force).runs
    rows = [_row(group, out) for _, group in runs.groupby("learner", sort=False)]
    return pd.DataFrame(rows)


def _path(path: Any) -> Any:
    """A path as a plan writes it, with `$` escaped."""
    if isinstance(path, str | os.PathLike):
        return os.fspath(path).replace("$", "$$")
    if not isinstance(path, list | tuple):
        raise SortalError("runs have their own processes, so data must be given as paths")
    return list(map(_path, path))


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{key} = {_toml(each)}" for key, each in value.items() if each is not None)
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _row(runs: pd.DataFrame, out: FilePath | None) -> dict[str, Any]:
    done = runs[runs["status"] == "ok"]
    measures = ["f1", "precision", "recall", "rules", "conditions", "cpu_seconds"]
    mean = done.reindex(columns=measures).astype(float).mean().to_dict()
    features = Counter[str]()
    for listed in done.get("features", pd.Series()).dropna():
        pairs = (each.rpartition(":") for each in listed.split())
        features.update({name: int(times) for name, _, times in pairs})
    row = {
        "learner": runs["learner"].iloc[0],
        **{name: mean[name] for name in measures[:4]},
        "rule_length": mean["conditions"] / max(mean["rules"], 1),
        "cpu_seconds": mean["cpu_seconds"],
        "failed": len(runs) - len(done),
        "features": ", ".join(name for name, _ in features.most_common(MOST_FEATURES)),
    }
    if out is not None:
        files = (str(Path(out, "runs", f"{key}.pl")) for key in done["run"])
        row["model"] = next(files, "")
    return row
