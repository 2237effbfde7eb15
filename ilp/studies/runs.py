"""One run of a plan: divide the examples, learn from one part and score on the other.

Each run has a process of its own. A failure is recorded as the run's outcome.
"""

import inspect
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from case_frames.documents import Document
from case_frames.parsing import parse
from case_frames.pipelines import Pipeline, using_pipeline
from ilp.studies import peers, splits
from ilp.studies.datasets import Dataset, LoadedData, count_examples, open_dataset
from ilp.studies.peers import PEERS, last_lines
from ilp.studies.splits import Strata
from ilp.tasks.formats.read_task import read_task, read_test
from ilp.tasks.judging import judge
from ilp.tasks.task import Task
from ilp.tasks.writing import only_target, popper_examples, write_task
from prolog.errors import SortalError
from prolog.parallel.children import Overran, WorkerDied
from prolog.parallel.file_bundle import FileBundle, whole_path, with_original_paths
from prolog.support.digests import digest
from prolog.support.output_files import write_text

if TYPE_CHECKING:
    from ilp.models.model import Model

Outcome = dict[str, Any]  # A status, a message, any measures and the text of what was learned.


@dataclass(frozen=True)
class LearnerSpec:
    name: str
    varied: str  # The settings that tell it from others of its name, as "noise=5".
    use: str  # A learner of Sortal's, a peer, or "module:function".
    path: str | None  # A peer's installation, or the folder to import the module from.
    settings: dict[str, Any]
    digest: str
    pipeline: Pipeline | None = None  # None for the default.

    @property
    def is_own(self) -> bool:
        """True for a function of the user's."""
        return ":" in self.use

    @property
    def module(self) -> str:
        """The name by which to import the module of the user's function."""
        module = self.use.rpartition(":")[0]
        return Path(module).stem if module.endswith(".py") else module

    @property
    def is_built_in(self) -> bool:
        """True for Sortal's own learners. Only their settings are known to hold paths."""
        return not self.is_own and self.use not in PEERS


@dataclass(frozen=True)
class Run:
    dataset: Dataset
    spec: LearnerSpec
    size: int | float
    seed: int
    index: int  # Of the fold or split, from 0.
    protocol: str  # "folds", "splits", or "test" for the data's own test examples.
    count: int
    test_share: float
    timeout: float
    kill_after: float
    basis: str  # A digest of the data, the learner with its settings, and the versions.

    @property
    def key(self) -> str:
        """Equal for two runs only if nothing that could change the outcome differs."""
        division = self.protocol, self.count if self.protocol == "folds" else self.test_share
        cell = self.size, self.seed, self.index
        return digest([self.basis, division, cell, float(self.timeout), float(self.kill_after)])

    @property
    def labels(self) -> dict[str, Any]:
        return {
            "data": self.dataset.name,
            "learner": self.spec.name,
            "settings": self.spec.varied,
            "size": self.size,
            "seed": self.seed,
            "fold": self.dataset.split or self.index + 1,
        }


def perform(run: Run, bundle: FileBundle | None) -> Outcome:
    """Perform a run. With a bundle, it reads its files from the bundle."""
    if bundle is not None:
        run = relocated(run, bundle.unpack())
    with warnings.catch_warnings(record=True) as caught:
        outcome = _tried(run, parsed=bundle is None)
    outcome["message"] = with_original_paths(outcome["message"])
    said = (with_original_paths(str(warning.message)) for warning in caught)
    return outcome | {"warnings": list(dict.fromkeys(said))}


def outcome_of(run: Run, future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Overran:
        return {"status": "timeout", "message": f"killed after {run.kill_after:g} s (kill_after)"}
    except WorkerDied as death:
        how, output = death.args
        return {"status": "crash", "message": f"{how}: {last_lines(output)}"}


def parse_ahead(run: Run) -> None:
    """Parse the corpus into the cache, so that parsing is not counted in the first run's time."""
    if run.dataset.kind == "corpora" and not run.spec.is_own:
        with open_dataset(run.dataset) as examples, _pipeline_of(run):
            for documents in (*examples.strata, *(examples.test or ())):
                parse(documents)


def _pipeline_of(run: Run) -> AbstractContextManager[None]:
    return using_pipeline(run.spec.pipeline and run.spec.pipeline.found_here())


def _tried(run: Run, parsed: bool) -> Outcome:
    try:
        if not parsed:
            parse_ahead(run)
        with _pipeline_of(run):
            return {"status": "ok", "message": ""} | trial(run, Path(tempfile.mkdtemp()))
    except subprocess.TimeoutExpired as error:
        return {"status": "timeout", "message": f"killed after {error.timeout:g} s (timeout)"}
    except SortalError as error:
        return {"status": "error", "message": str(error)}
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return {"status": "error", "message": f"{place}: {type(error).__name__}: {error}"}


def relocated(run: Run, root: str) -> Run:
    """The run with its paths under `root`, where its bundle was unpacked. Popper's path stays."""

    def there(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(there, value))
        is_path = isinstance(value, str) and value.startswith("/")
        return root + whole_path(value) if is_path and Path(root + value).exists() else value

    dataset, spec = run.dataset, run.spec
    if spec.use != "popper":
        spec = replace(spec, path=there(spec.path))
    if spec.is_built_in:
        spec = replace(spec, settings={k: there(v) for k, v in spec.settings.items()})
    dataset = replace(dataset, path=there(dataset.path), test=there(dataset.test))
    return replace(run, dataset=dataset, spec=spec)


def trial(run: Run, scratch: Path) -> Outcome:
    with open_dataset(run.dataset) as examples:
        available, test = _division(run, examples)
        train = splits.sample(available, run.size, run.index, run.seed)
        parts = {"available": available, "train": train, "test": test}
        outcome = {name: count_examples(strata) for name, strata in parts.items()}
        if examples.task is None:
            return outcome | _corpus_trial(run, train[0], test[0], examples.slots)
        task, test = splits.with_examples(examples.task, train), splits.by_sign(test)
        if run.spec.use in PEERS:
            return outcome | _peer_trial(run, task, test, scratch)
        return outcome | _task_trial(run, task, test)


def _division(run: Run, examples: LoadedData) -> tuple[Strata[Any], ...]:
    if run.protocol == "folds":
        return splits.fold(examples.strata, run.count, run.index, run.seed)
    if run.protocol == "splits":
        return splits.split(examples.strata, run.test_share, run.index, run.seed)
    return examples.strata, examples.test or ()


@contextmanager
def _costs() -> Iterator[Outcome]:
    """Time a block. A child's CPU counts only when it ends, so close Prolog before and inside."""
    costs: Outcome = {}
    cpu, wall = sum(os.times()[:4]), time.monotonic()
    yield costs
    costs["cpu_seconds"] = round(sum(os.times()[:4]) - cpu, 3)
    costs["seconds"] = round(time.monotonic() - wall, 3)


def _own_learner(run: Run) -> Callable[[Any], Any]:
    """The user's function, with its settings, and with `seed` and `timeout` if it takes them."""
    sys.path.insert(0, str(run.spec.path))
    function = getattr(import_module(run.spec.module), run.spec.use.rpartition(":")[2])
    wanted = inspect.signature(function).parameters
    offered = {"seed": run.seed, "timeout": run.timeout}
    options = {key: value for key, value in offered.items() if key in wanted}
    return lambda train: function(train, **(options | run.spec.settings))


def _task_trial(run: Run, task: Task, test: Strata[Any]) -> Outcome:
    task.background.close()
    with _costs() as costs, task:
        if run.spec.is_own:
            learned = _own_learner(run)(task)
        else:
            from ilp.induction.induce import induce

            name, settings = run.spec.use, run.spec.settings
            learned = induce(task, strategy=name, timeout=run.timeout, seed=run.seed, **settings)
    return costs | _judged(task, _text(learned), test)


def _text(learned: Any) -> str:
    if not isinstance(text := getattr(learned, "text", learned), str):
        cause = f"the learner returned {type(learned).__name__}"
        raise SortalError(cause, remedy="Return Prolog text, or an object with that as `.text`.")
    return text


def _judged(task: Task, theory: str, test: Strata[Any]) -> Outcome:
    verdict = judge(task, theory, *test)
    return verdict.row() | {"theory": theory, "message": "; ".join(verdict.messages)[:500]}


def _peer_trial(run: Run, task: Task, test: Strata[Any], scratch: Path) -> Outcome:
    """A peer gets its own dialect's files unchanged, but for the examples. Others are rewritten."""
    dialect, source = run.spec.use, task.source or Path()
    popper = source.name == "bk.pl" and source.with_name("bias.pl").exists()
    if task.hierarchy is None and (source.suffix == ".b" if dialect == "aleph" else popper):
        given = _with_examples(task, source, scratch / "task")
        theory, costs = _peer_theory(run, *given, scratch)
        return costs | _judged(task, theory, test)
    written = write_task(task, scratch / "task", dialect, (tuple(test[0]), tuple(test[1])))
    theory, costs = _peer_theory(run, written, written.with_suffix(""), scratch)
    with read_task(written) as rewritten:  # It may have helper predicates that the theory calls.
        return costs | _judged(rewritten, theory, read_test(rewritten) or test)


def _with_examples(task: Task, source: Path, folder: Path) -> tuple[Path, Path]:
    """What to give the peer as its background, and as its examples."""
    if source.suffix == ".b":
        for suffix, atoms in ("f", task.positives), ("n", task.negatives):
            write_text(folder / f"train.{suffix}", "".join(f"{atom}.\n" for atom in atoms))
        return source, folder / "train"
    name, _ = only_target(task)
    shutil.copytree(source.parent, folder, ignore=_not_background)
    sources = task.background.sources
    helpers = (f"{text}\n" for text, file in sources if Path(file or "").name.lower() == "exs.pl")
    examples = popper_examples(name, task.positives, task.negatives)
    write_text(folder / "exs.pl", examples + "".join(helpers))
    return folder, folder


def _not_background(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.lower().startswith((".", "test.", "exs.pl"))]


def _peer_theory(run: Run, background: Path, examples: Path, scratch: Path) -> tuple[str, Outcome]:
    path, settings, aleph = Path(str(run.spec.path)), run.spec.settings, run.spec.use == "aleph"
    if aleph:
        command = peers.aleph_command(path, background, examples, settings, scratch, run.seed)
    else:
        command = peers.popper_command(path, background, settings, run.timeout)
    with _costs() as costs:
        output = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=scratch,
            timeout=run.timeout if aleph else None,
        ).stdout.decode(errors="replace")
    return (peers.aleph_program if aleph else peers.popper_program)(output), costs


def _corpus_trial(
    run: Run, train: Sequence[Document], test: Sequence[Document], slots: Sequence[str]
) -> Outcome:
    """A slot that training lacks is still scored. The learner never sees a test document's tags."""
    from ilp.extraction.rows import as_rows, checked_row
    from ilp.extraction.scoring import score
    from ilp.learners.learning import learn
    from ilp.models.load_model import parse_any_model
    from ilp.pipeline.extract import extractions, labels_for

    tagged = {tag.slot for document in train for tag in document.annotations}
    settings = {} if run.spec.is_own else dict(run.spec.settings)
    count = settings.pop("count", "one")
    _check_unseen(settings.get("facts"), train, test)
    with _costs() as outcome:
        if run.spec.is_own:
            model = _own_learner(run)(list(train))
        else:
            present = [slot for slot in slots if slot in tagged]
            options: dict[str, Any] = {"slots": present or slots} | settings
            model = learn(train, learner=run.spec.use, seed=run.seed, **options)
    plain = [replace(document, annotations=(), relations=(), unaligned=()) for document in test]
    if callable(model):
        rows = model(plain)
        found = as_rows(rows) if hasattr(rows, "columns") else list(map(checked_row, rows))
    else:
        outcome["theory"] = _text(model)
        model = parse_any_model(model, "the model") if isinstance(model, str) else model
        outcome |= rule_measures(model)
        labels = labels_for(model, run.spec.settings.get("facts"), plain)
        found = extractions(model, plain, count == "all", labels)
    *each, micro = score(found, test, slots, count=count).to_dict("records")
    outcome |= {"f1": micro["f"], "precision": micro["precision"], "recall": micro["recall"]}
    return outcome | {f"f1_{row['slot']}": row["f"] for row in each}


def _check_unseen(facts: str | None, train: Sequence[Document], test: Sequence[Document]) -> None:
    """Refuse a tagger that was trained on a test document, unless that is also in `train`."""
    from ilp.models.outside_annotations import tagger_in
    from ilp.tagging.training_data import fingerprint

    if facts is not None and (tagger := tagger_in(facts)):
        trained = set(map(fingerprint, train))
        for document in test:
            if document in tagger.seen and fingerprint(document) not in trained:
                cause = f"this tagger was trained on {document.id}, which is a test document here"
                raise SortalError(cause, facts, remedy="Give the corpus a test of its own.")


def rule_measures(model: "Model") -> dict[str, int | str]:
    """The numbers of rules and conditions, and of uses of each feature, as "word:12 shape:3"."""
    if (rules := model.rule_features()) is None:
        return {}
    features = Counter(name for rule in rules for name in rule if name)
    listed = " ".join(f"{name}:{n}" for name, n in features.most_common())
    return {"rules": len(rules), "conditions": sum(map(len, rules)), "features": listed}
