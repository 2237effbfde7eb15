"""A plan, checked, and the runs that it asks for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from ilp.studies.datasets import Dataset, Examples, data_digest, opened, size
from ilp.studies.folds import check_folds
from ilp.studies.learner_specs import read_specs
from ilp.studies.plan_file import FLAG, SECONDS, TABLE, TEXT, Keys, Kind, PlanFile, whole
from ilp.studies.runs import LearnerSpec, Run
from ilp.studies.splits import split
from prolog.errors import SortalError
from prolog.support.digests import digest, versions

PLAN_VERSION = 1
MAX_RUNS = 100_000
_SPLIT = "{split}"
_ENTRIES = Kind("a path or a table", lambda value: TEXT.fits(value) or TABLE.fits(value)).list
_SHARE = Kind("a share between 0 and 1", lambda value: isinstance(value, float) and 0 < value < 1)
_SIZE = Kind(
    "a count from 2 up or a share up to 1.0",
    lambda value: whole(2).fits(value) or (isinstance(value, float) and 0 < value <= 1),
)
_KEYS = {
    "version": Kind(f"{PLAN_VERSION}, which this Sortal reads", lambda v: v == PLAN_VERSION),
    "tasks": _ENTRIES,
    "corpora": _ENTRIES,
    "learners": Kind("a list of names or a table", lambda v: TEXT.list.fits(v) or TABLE.fits(v)),
    "folds": whole(2),
    "splits": whole(1),
    "test_share": _SHARE,
    "sizes": _SIZE.list,
    "seeds": whole(0).list,
    "timeout": SECONDS,
    "kill_after": SECONDS,
    "confidence": _SHARE,
}
_DEFAULTS = {"test_share": 0.3, "sizes": [1.0], "seeds": [0], "timeout": 60, "confidence": 0.95}
_DATASET_KEYS = {
    "tasks": {"name": TEXT, "path": TEXT, "target": TEXT, "wordnet": FLAG, "encoding": TEXT},
    "corpora": {"name": TEXT, "path": TEXT, "test": TEXT, "slots": TEXT.list, "format": TEXT}
    | {"encoding": TEXT, "splits": whole(1).list},
}


@dataclass(frozen=True)
class Plan:
    source: PlanFile
    kind: str
    runs: tuple[Run, ...]
    confidence: float
    fingerprints: dict[str, str]  # Of each version, data set and learner.


def read_plan(source: PlanFile) -> Plan:
    """Read the data too, and raise one error that lists every problem."""
    given: dict[str, Any] = _DEFAULTS | source.checked(source.table, _KEYS)
    _check_choices(source)
    kind = "corpora" if "corpora" in source.table else "tasks"
    specs = _specs(source, kind, given.get("learners", {}))
    datasets = _datasets(source, kind, given)
    protocol = next((name for name in ("folds", "splits") if name in given), "test")
    count = given.get(protocol, 1)
    if len(datasets) * len(specs) * len(given["sizes"]) * len(given["seeds"]) * count > MAX_RUNS:
        source.problem((), f"the plan asks for more than {MAX_RUNS:,} runs", "Divide it.")
    source.check()
    software, timeout = versions(), given["timeout"]
    kill_after = given.get("kill_after", 2 * timeout + 60 if kind == "tasks" else 3600)
    shared = protocol, count, given["test_share"], timeout, kill_after
    axes = datasets, specs, given["sizes"], given["seeds"], range(count)
    runs = tuple(
        Run(dataset, spec, amount, seed, index, *shared, digest([software, data, spec.digest]))
        for (dataset, data), spec, amount, seed, index in product(*axes)
    )
    fingerprints = software | {f"data {dataset.label}": data for dataset, data in datasets}
    fingerprints |= {f"learner {e.name} {e.varied}".strip(): e.digest for e in specs}
    return Plan(source, kind, runs, given["confidence"], fingerprints)


def _check_choices(source: PlanFile) -> None:
    table = source.table
    for one, other in ("tasks", "corpora"), ("folds", "splits"):
        if one in table and other in table:
            source.problem((other,), f"a plan has {one} or {other}, not both", "Write two plans.")
    if "tasks" not in table and "corpora" not in table:
        remedy = 'Add tasks = ["folder"] or corpora = ["folder"], above any [table].'
        source.problem((), "the plan has no data", remedy)
    if table.get("learners", {}) == {}:
        source.problem((), "the plan has no learners", 'Add learners = ["foil"].')
    if "test_share" in table and "splits" not in table:
        source.problem(("test_share",), "test_share is for splits", "Add splits = 5, or remove it.")


def _specs(source: PlanFile, kind: str, learners: Any) -> list[LearnerSpec]:
    if isinstance(learners, list):
        learners = {name: {} for name in learners}
    tables = source.checked(learners, dict.fromkeys(learners, TABLE), ("learners",))
    for name, table in tables.items():
        for key in sorted(table.keys() & _KEYS.keys()):
            cause = f"{key} is for the whole plan, but stands under a learner"
            source.problem(("learners", name, key), cause, "Move it above the first [table].")
        tables[name] = {key: value for key, value in table.items() if key not in _KEYS}
    return [one for name in tables for one in read_specs(source, kind, name, tables[name])]


def _datasets(source: PlanFile, kind: str, given: Mapping[str, Any]) -> list[tuple[Dataset, str]]:
    datasets = []
    for entry in given.get(kind, ()):
        entry = {"path": entry} if isinstance(entry, str) else entry
        keys: Keys = kind, str(entry.get("path", entry.get("name")))
        options = source.checked(entry, _DATASET_KEYS[kind], (kind,))
        with source.noting(keys):
            if "path" not in options:
                raise SortalError(f"an entry of {kind} has no path")
            for number in _ready_splits(options, given):
                dataset = _dataset(source, kind, options, number)
                with opened(dataset) as examples:
                    datasets.append((dataset, data_digest(dataset, examples)))
                    _check_division(source, dataset, examples, given)
    for name, times in Counter(dataset.label for dataset, _ in datasets).items():
        if times > 1:
            remedy = 'Name each: { name = "...", path = "..." }.'
            source.problem((kind,), f"{times} data sets are called {name}", remedy)
    return datasets


def _ready_splits(options: Mapping[str, Any], given: Mapping[str, Any]) -> list[int | None]:
    if "splits" not in options:
        return [None]
    if "name" not in options or any(_SPLIT not in options.get(key, "") for key in ("path", "test")):
        raise SortalError(f"ready-made splits need a name, and {_SPLIT} in both path and test")
    if "folds" in given or "splits" in given:
        remedy = "Remove the plan's own folds or splits."
        raise SortalError("ready-made splits are not divided again", remedy=remedy)
    return list(options["splits"])


def _dataset(source: PlanFile, kind: str, entry: Mapping[str, Any], split: int | None) -> Dataset:
    paths = {
        key: source.path(entry[key].replace(_SPLIT, str(split)) if split else entry[key])
        for key in ("path", "test")
        if key in entry
    }
    name = paths["path"].name if paths["path"].is_dir() else paths["path"].stem
    options: dict[str, Any] = {"name": name, **entry}
    options |= {key: str(path) for key, path in paths.items()}
    options.pop("splits", None)
    return Dataset(kind, **options, split=split)


def _check_division(
    source: PlanFile, dataset: Dataset, examples: Examples, given: Mapping[str, Any]
) -> None:
    available = size(examples.strata)
    if "folds" in given:
        if examples.task is not None:
            check_folds(examples.task, given["folds"])
        elif given["folds"] > available:
            raise SortalError(f"{available} documents cannot be cut into {given['folds']} folds")
        available = available * (given["folds"] - 1) // given["folds"]
    elif "splits" in given:
        train, test = split(examples.strata, given["test_share"], 0, 0)
        if not size(test):
            raise SortalError(f"{dataset.name} has too few examples to hold any out")
        available = size(train)
    elif examples.test is None and not source.table.keys() & {"folds", "splits"}:
        remedy = "Add folds = 10 or splits = 5, or give it test examples."
        raise SortalError(f"{dataset.name} has no test examples", remedy=remedy)
    if (most := max(given["sizes"])) > available:
        cause = f"{dataset.name} has {available} examples to train on, not {most}"
        source.problem(("sizes",), cause, "Use a smaller count, or a share such as 1.0.")
