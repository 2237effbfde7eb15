"""A whole experiment: the runs that are not yet on disk, and then the reports."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ilp.studies import manifests, statistics, tables
from ilp.studies.plans import Plan
from ilp.studies.run_files import RunFiles
from ilp.studies.runs import Outcome, Run
from ilp.studies.worker import outcome_of, parse_ahead, perform
from prolog.errors import warn
from prolog.executors import Workers
from prolog.progress import track
from prolog.support.files import FilePath
from prolog.support.output_files import replacing, write_text
from prolog.support.output_guard import Guard

RUN_VERSION = 1
_FORMATS = ("csv", "md", "tex")
_MEASURES = {"tasks": ["accuracy", "literals"], "corpora": ["f1", "precision", "recall"]}
_COSTS = ["cpu_seconds", "seconds"]
_FRACTIONS = ("accuracy", "f1", "precision", "recall", *_COSTS)


@dataclass(frozen=True)
class Experiment:
    runs: pd.DataFrame  # A row for each run. One whose status is not "ok" has no measures.
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    folder: Path
    reused: int  # The runs that were found in the folder.


def experiment(
    plan: FilePath,
    *,
    out: FilePath | None = None,
    paths: Mapping[str, FilePath] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    retry: bool = False,
    force: bool = False,
) -> Experiment:
    """Run a plan or a manifest, and write the results to the folder `out`.

    `paths` gives each `$name` of the plan. Runs already in `out` are kept, failures too unless
    `retry`. Each run has a process of its own, here or on the Dask cluster at `scheduler`.
    """
    checked = manifests.load_plan(Path(plan), paths or {})
    folder = _default_folder(Path(plan)) if out is None else Path(out)
    return run_plan(checked, folder, jobs, scheduler, retry, force)


def run_plan(
    checked: Plan,
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    retry: bool = False,
    force: bool = False,
) -> Experiment:
    runs = {run.key: run for run in checked.runs}
    with Workers(jobs, scheduler) as workers:
        _prepare(folder, checked, force)
        stored = {key: _stored(folder, key) for key in runs}
        outcomes = {k: o for k, o in stored.items() if o and (o["status"] == "ok" or not retry)}
        reused = len(outcomes)
        outcomes |= _perform([runs[key] for key in runs if key not in outcomes], folder, workers)
    table = _tidy(checked, outcomes)
    _warn(table)
    return Experiment(table, *_report(checked, table, folder), folder, reused)


def _default_folder(plan: Path) -> Path:
    rerun = plan.name == manifests.NAME
    return Path(f"{plan.resolve().parent.name}-rerun" if rerun else f"{plan.stem}-results")


def _prepare(folder: Path, plan: Plan, force: bool) -> None:
    data = {path for run in plan.runs for path in (run.dataset.path, run.dataset.test)}
    Guard(folder, manifests.RESULTS, *data, force=force)
    manifests.write_manifest(plan, folder)
    reports = [f"{name}.{suffix}" for name in ("summary", "comparisons") for suffix in _FORMATS]
    for name in [*reports, "results.csv", "curves.png", "curves.pdf"]:
        (folder / name).unlink(missing_ok=True)  # They may be those of another plan.


def _stored(folder: Path, key: str) -> Outcome | None:
    """A file that is missing, damaged or of another version means that the run is still to do."""
    try:
        outcome = json.loads((folder / "runs" / f"{key}.json").read_bytes())
    except (OSError, ValueError):
        return None
    whole = isinstance(outcome, dict) and outcome.get("sortal_run") == RUN_VERSION
    return outcome if whole and "status" in outcome else None


def _store(folder: Path, run: Run, outcome: Outcome) -> None:
    if (theory := outcome.pop("theory", None)) is not None:
        write_text(folder / "runs" / f"{run.key}.pl", theory)
    text = json.dumps({"sortal_run": RUN_VERSION} | outcome, indent=2)
    write_text(folder / "runs" / f"{run.key}.json", text + "\n")


def _perform(runs: Sequence[Run], folder: Path, workers: Workers) -> dict[str, Outcome]:
    files = RunFiles() if workers.remote else None
    if files is None:
        for run in {(run.dataset.label, ":" in run.spec.use): run for run in runs}.values():
            parse_ahead(run)

    def start(run: Run) -> Future[Outcome]:
        return workers.submit_alone(run.kill_after, perform, run, files and files.bundle(run))

    outcomes = {}
    for run, future in track(workers.finished(start, runs, in_order=False), "Runs", len(runs)):
        outcomes[run.key] = outcome_of(run, future)
        _store(folder, run, outcomes[run.key])
    return outcomes


def _tidy(plan: Plan, outcomes: Mapping[str, Outcome]) -> pd.DataFrame:
    table = pd.DataFrame([run.labels | outcomes[run.key] | {"run": run.key} for run in plan.runs])
    table["size"] = pd.Series([run.size for run in plan.runs], dtype=object)
    labels, last = [*plan.runs[0].labels, "status"], ["message", "run"]
    last = ["features", *last] if "features" in table else last
    measures = ["available", "train", "test", *_MEASURES[plan.kind], *_COSTS]
    measures += [
        c for c in table.columns if c not in (*labels, *measures, *last, "warnings", "sortal_run")
    ]
    kinds = {c: float if c.startswith(_FRACTIONS) else "Int64" for c in measures}
    return table.reindex(columns=[*labels, *measures, *last]).astype(kinds)


def _warn(table: pd.DataFrame) -> None:
    failed = table[table["status"] != "ok"]
    for (data, learner, status), runs in failed.groupby(["data", "learner", "status"], sort=False):
        first = runs["message"].iloc[0]
        warn(f"{learner} on {data}: {status} in {len(runs)} of the runs, first with: {first}")


def _report(plan: Plan, runs: pd.DataFrame, folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    metric = _MEASURES[plan.kind][0]
    resampled = all(run.protocol != "test" or run.dataset.split for run in plan.runs)
    summary = statistics.summary(runs, metric)
    comparisons = statistics.comparisons(runs, metric, plan.confidence, resampled)
    tables.write_csv(runs, folder / "results.csv")
    for name, table in ("summary", summary), ("comparisons", comparisons):
        tables.write_csv(table, folder / f"{name}.csv")
        write_text(folder / f"{name}.md", tables.as_markdown(table))
        write_text(folder / f"{name}.tex", tables.as_latex(table))
    if summary["size"].nunique() > 1:
        from ilp.studies.curves import learning_curves

        figure = learning_curves(summary, metric)
        for name, metadata in ("curves.png", {}), ("curves.pdf", {"CreationDate": None}):
            with replacing(folder / name) as scratch:
                figure.savefig(scratch, dpi=150, metadata=metadata)
    return summary, comparisons
