"""`experiment`: perform the runs of a plan that are not yet on disk, and write the reports."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from modulefinder import ModuleFinder
from pathlib import Path

import pandas as pd

from case_frames.corpus.listing import walk
from case_frames.corpus.registry import TYPE_SYSTEM
from case_frames.pipelines import Choice, with_pipeline
from ilp.studies import reports
from ilp.studies.datasets import Dataset, imported_files, open_dataset, task_files
from ilp.studies.plans import MANIFEST, RESULTS, Plan, load_plan, write_manifest
from ilp.studies.runs import LearnerSpec, Outcome, Run, outcome_of, parse_ahead, perform
from prolog.errors import warn
from prolog.executors import Workers
from prolog.parallel.file_bundle import FileBundle
from prolog.progress import track
from prolog.support.files import FilePath, files_read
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


@with_pipeline
def experiment(
    plan: FilePath,
    *,
    out: FilePath | None = None,
    paths: Mapping[str, FilePath] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    retry: bool = False,
    force: bool = False,
    pipeline: Choice = None,
) -> Experiment:
    """Run a plan or a manifest, and write the results to the folder `out`.

    `paths` gives each `$name` of the plan. Runs already in `out` are kept, failures too unless
    `retry`. Each run has a process of its own, here or on the Dask cluster at `scheduler`.
    """
    checked = load_plan(Path(plan), paths or {})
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
    rerun = plan.name == MANIFEST
    return Path(f"{plan.resolve().parent.name}-rerun" if rerun else f"{plan.stem}-results")


def _prepare(folder: Path, plan: Plan, force: bool) -> None:
    data = {path for run in plan.runs for path in (run.dataset.path, run.dataset.test)}
    Guard(folder, RESULTS, *data, force=force)
    write_manifest(plan, folder)
    tables = [f"{name}.{suffix}" for name in ("summary", "comparisons") for suffix in _FORMATS]
    for name in [*tables, "results.csv", "curves.png", "curves.pdf"]:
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
        alike = {(run.dataset.label, run.spec.is_own, run.spec.pipeline): run for run in runs}
        for run in alike.values():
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
    placed = (*labels, *measures, *last, "warnings", "sortal_run")
    measures += [column for column in table.columns if column not in placed]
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
    summary = reports.summary(runs, metric)
    comparisons = reports.comparisons(runs, metric, plan.confidence, resampled)
    reports.write_csv(runs, folder / "results.csv")
    for name, table in ("summary", summary), ("comparisons", comparisons):
        reports.write_csv(table, folder / f"{name}.csv")
        write_text(folder / f"{name}.md", reports.as_markdown(table))
        write_text(folder / f"{name}.tex", reports.as_latex(table))
    if summary["size"].nunique() > 1:
        figure = reports.learning_curves(summary, metric)
        for name, metadata in ("curves.png", {}), ("curves.pdf", {"CreationDate": None}):
            with replacing(folder / name) as scratch:
                figure.savefig(scratch, dpi=150, metadata=metadata)
    return summary, comparisons


class RunFiles:
    """Packs the files that a run reads, for a worker on another machine. Runs come in order of
    data set, so only the files of the latest data set are kept."""

    def __init__(self) -> None:
        self._data: tuple[Dataset, FileBundle] | None = None
        self._learners: dict[str, FileBundle] = {}

    def bundle(self, run: Run) -> FileBundle:
        with warnings.catch_warnings(action="ignore"):  # Reading the plan gave them.
            if self._data is None or self._data[0] != run.dataset:
                self._data = run.dataset, FileBundle.of(_data_files(run.dataset))
            if (key := repr(run.spec)) not in self._learners:
                self._learners[key] = FileBundle.of(_learner_files(run.spec))
        return FileBundle(self._data[1].contents + self._learners[key].contents)


def _data_files(dataset: Dataset) -> Iterator[Path]:
    with files_read() as read, open_dataset(dataset) as examples:
        found = task_files(dataset, examples.task) if examples.task else []
    yield from (path for path in (*read, *found) if path.is_file())
    if examples.task is None:
        for path in filter(None, (dataset.path, dataset.test)):
            yield from _under(Path(path))
            beside = Path(path).parent.glob("*.xml")
            yield from (each for each in beside if TYPE_SYSTEM.fullmatch(each.name))


def _learner_files(spec: LearnerSpec) -> Iterator[Path]:
    if spec.use == "aleph":
        yield Path(str(spec.path))
    elif spec.is_own:
        finder = ModuleFinder([str(spec.path)])
        finder.import_hook(spec.module)
        sources = (getattr(found, "__file__", None) for found in finder.modules.values())
        yield from map(Path, filter(None, sources))
    elif spec.is_built_in:
        for value in spec.settings.values():
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, str) and each.startswith("/"):
                    yield from (*_under(Path(each)), *imported_files(Path(each)))


def _under(path: Path) -> Iterator[Path]:
    files = (path / name for name in walk(path, [])) if path.is_dir() else [path]
    return (file for file in files if file.is_file())
