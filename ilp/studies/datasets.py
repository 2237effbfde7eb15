"""The tasks and corpora of a plan: read once to check them, and again in each run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

from case_frames.knowledge import hierarchy_inputs
from case_frames.readers import read_corpus, read_documents
from ilp.models.clausal.reader import imported_clauses
from ilp.patterns import parse_rules
from ilp.studies.splits import Strata, task_strata
from ilp.tasks.examples import sibling
from ilp.tasks.formats.hierarchy_files import METARULES_FILE, hierarchy_files, with_imports
from ilp.tasks.formats.read_task import (
    ONTOLOGY_EXAMPLES,
    main_file,
    ontology_files,
    read_task,
    read_test,
)
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.reading import read_program
from prolog.support.digests import digest, files_digest
from prolog.support.files import chosen_encoding, decoding, files_read, read_text
from prolog.swipl import installation
from sorts import is_hierarchy_file

_TASK_SUFFIXES = (".f", ".n", ".sorts")
_TASK_FILES = ("exs.pl", "bias.pl", "test.pl", METARULES_FILE)


@dataclass(frozen=True)
class Dataset:
    kind: str  # "tasks" or "corpora".
    name: str
    path: str
    test: str | None = None  # A corpus's held-out documents. A task has its own test files.
    slots: Sequence[str] | None = None
    format: str | None = None
    encoding: str | None = field(default_factory=chosen_encoding)
    target: str | None = None
    wordnet: bool = False
    split: int | None = None  # Its number, if it is one of a corpus's ready-made splits.

    @property
    def label(self) -> str:
        return self.name if self.split is None else f"{self.name} {self.split}"


@dataclass(frozen=True)
class LoadedData:
    """A task's strata are positives and negatives in turn. A corpus has one, of documents."""

    strata: Strata[Any]
    test: Strata[Any] | None
    task: Task | None = None
    slots: Sequence[str] = ()


@contextmanager
def open_dataset(dataset: Dataset) -> Iterator[LoadedData]:
    with decoding(dataset.encoding):
        if dataset.kind == "tasks":
            with read_task(dataset.path, wordnet=dataset.wordnet, target=dataset.target) as task:
                yield LoadedData(task_strata(task), read_test(task), task)
            return
        documents, slots = read_corpus(dataset.path, format=dataset.format, slots=dataset.slots)
        test = dataset.test and read_documents(dataset.test, format=dataset.format, slots=slots)
        yield LoadedData([documents], [test] if test else None, slots=slots)


def data_digest(dataset: Dataset, examples: LoadedData) -> str:
    if examples.task is None:
        parts = examples.strata, examples.test or ()
        content = [astuple(replace(d, path=None)) for part in parts for s in part for d in s]
        return digest([content, len(examples.strata[0]), examples.slots])
    files = files_digest(task_files(dataset, examples.task))
    return digest([files, str(examples.strata), dataset.target, dataset.wordnet])


def task_files(dataset: Dataset, task: Task) -> list[Path]:
    main = main_file(Path(dataset.path))
    beside = [
        file
        for file in sorted(main.parent.iterdir())
        if file.suffix.lower() in _TASK_SUFFIXES or file.name.lower() in _TASK_FILES
    ]
    is_ontology = main.name.lower() in ONTOLOGY_EXAMPLES
    beside += (sibling(main, name) for name in ("neg.txt", "bk.pl") if is_ontology)
    own = ontology_files(main) if is_ontology else hierarchy_files(main.parent, main)
    known = {file.resolve() for file in beside}
    beside += sorted({file for each in own for file in with_imports(each)} - known)
    return [file for file in (main, *beside, *_consulted(task)) if file.exists()]


def _consulted(task: Task) -> list[Path]:
    """The user's files that the background knowledge loads, wherever they are."""
    goal = "source_file(File) ; source_file_property(_, includes(File, _))"
    files = {Path(str(row["File"])).resolve() for row in task.background.prolog.solutions(goal)}
    ours = [Path(__file__).parents[2] / package for package in ("ilp", "prolog")]
    foreign = [folder.resolve() for folder in (Path(installation().home), *ours)]
    return sorted(f for f in files if f.is_file() and not any(map(f.is_relative_to, foreign)))


def imported_files(path: Path) -> list[Path]:
    """What a file of Prolog, DIAL or sorts loads. If it is faulty, the run will say so."""
    if path.is_file() and is_hierarchy_file(path):
        return hierarchy_inputs(path)[1:]
    with files_read() as read, suppress(SortalError):
        if path.suffix.lower() == ".dial":
            programs = [each[:2] for each in parse_rules(read_text(path), str(path)).files.prolog]
        else:
            programs = [(read_text(path), str(path))] if path.suffix.lower() == ".pl" else []
        for text, file in programs:
            list(imported_clauses(read_program(text, file), file))
    return read


def count_examples(strata: Strata[Any]) -> int:
    return sum(map(len, strata))
