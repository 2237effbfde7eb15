"""The files that a run reads, packed for a machine that does not have them."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from case_frames.corpus.listing import walk
from case_frames.corpus.recognition import TYPE_SYSTEM
from ilp.models.clausal.checks import imported_clauses
from ilp.patterns import parse_rules
from ilp.studies.datasets import Dataset, opened, task_files
from ilp.studies.peers import PEERS
from ilp.studies.runs import LearnerSpec, Run
from prolog.errors import SortalError
from prolog.parallel.file_bundle import FileBundle, whole_path
from prolog.reading import read_program
from prolog.support.files import files_read, read_text


class RunFiles:
    """Runs come in order of data set, so only the latest one's files are kept."""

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


def moved(run: Run, root: str) -> Run:
    """The run, reading from where its bundle was unpacked. Popper is installed, and stays."""

    def there(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(there, value))
        is_path = isinstance(value, str) and value.startswith("/")
        return root + whole_path(value) if is_path and Path(root + value).exists() else value

    dataset, spec = run.dataset, run.spec
    if spec.use != "popper":
        spec = replace(spec, path=there(spec.path))
    if _is_built_in(spec):
        spec = replace(spec, settings={k: there(v) for k, v in spec.settings.items()})
    dataset = replace(dataset, path=there(dataset.path), test=there(dataset.test))
    return replace(run, dataset=dataset, spec=spec)


def _data_files(dataset: Dataset) -> Iterator[Path]:
    with files_read() as read, opened(dataset) as examples:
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
    elif ":" in spec.use:
        module = spec.use.rpartition(":")[0]
        finder = ModuleFinder([str(spec.path)])
        finder.import_hook(Path(module).stem if module.endswith(".py") else module)
        sources = (getattr(found, "__file__", None) for found in finder.modules.values())
        yield from map(Path, filter(None, sources))
    elif _is_built_in(spec):
        for value in spec.settings.values():
            for each in value if isinstance(value, list) else [value]:
                if isinstance(each, str) and each.startswith("/"):
                    yield from (*_under(Path(each)), *_imports(Path(each)))


def _is_built_in(spec: LearnerSpec) -> bool:
    """Only the settings of Sortal's own learners are known to be paths."""
    return ":" not in spec.use and spec.use not in PEERS


def _under(path: Path) -> Iterator[Path]:
    files = (path / name for name in walk(path, [])) if path.is_dir() else [path]
    return (file for file in files if file.is_file())


def _imports(path: Path) -> list[Path]:
    """What a file of Prolog or DIAL loads. If it is faulty, the run will say so."""
    with files_read() as read, suppress(SortalError):
        if path.suffix.lower() == ".dial":
            programs = [each[:2] for each in parse_rules(read_text(path), str(path)).files.prolog]
        else:
            programs = [(read_text(path), str(path))] if path.suffix.lower() == ".pl" else []
        for text, file in programs:
            list(imported_clauses(read_program(text, file), file))
    return read
