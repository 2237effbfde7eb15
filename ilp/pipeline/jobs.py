"""Running a model over a collection in batches, in this process or on workers."""

import pickle
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar
from uuid import uuid4

from case_frames.documents import Annotation, Document
from case_frames.pipelines import CapturedPipeline, preferring
from case_frames.readers import Collection
from ilp.models.model import Applied, Labels, Model
from ilp.models.outside_annotations import outside_labels
from ilp.patterns.run.plugins import REGISTERED, Function
from prolog.errors import SortalError, skip
from prolog.executors import Batches, Workers
from prolog.parallel.file_bundle import FileBundle, whole_path
from prolog.progress import listening, report
from prolog.support.digests import digest, files_digest
from prolog.support.files import chosen_encoding, decoding

BATCH_CHARACTERS = 100_000  # A few seconds of work, which is lost if a worker is killed.
SMALL_CHARACTERS = 200_000  # A collection of this size is not worth starting workers for.
_OVERHEAD = 100  # The fixed cost of a document, in characters.

Output = TypeVar("Output")
_unpacked: dict[str, tuple[Model, Model | None]] = {}  # In a worker: the latest job's models.


class Item(NamedTuple):
    document: Document
    labels: Sequence[Annotation] | None  # Its outside annotations.


Step = Callable[[Model, Applied], Output]  # What to make of a batch. Workers must import it.
Choice = Callable[[Item, str], Item | None]  # Given an item and its file, None means skip it.


@dataclass
class Job:
    model: Model
    collection: Collection
    labels: Labels
    workers: Workers
    tagger: Model | None = None  # One whose fills the model reads as annotations.
    done: int = 0  # Documents.
    _passed: int = 0  # Documents that needed no work, or were skipped.
    _characters: int = 0  # Read so far.

    def results(
        self, step: Step[Output], stage: str, choose: Choice | None = None, whole: bool = False
    ) -> Iterator[Output]:
        """What `step` makes of each batch, in order. With `whole`, there is only one batch.

        Batches depend on the documents alone, so the results do not depend on the workers.
        """
        items = self._items(stage, choose)
        parts: Iterator[Sequence[Item]] = iter([list(items)]) if whole else _batches(items)
        first = []
        while self._characters <= SMALL_CHARACTERS and (part := next(parts, None)):
            first.append(part)
        parts = chain(first, parts)
        if self._stays_here():
            finished: Iterator[tuple[Sequence[Item], Output]]
            finished = ((part, self._here(step, part)) for part in parts)
        else:
            sent = SerializedModel.of(self.model, self.tagger, self.workers.remote)
            finished = Batches(
                self.workers, partial(_on_worker, step, sent), self._skip_crashing
            ).map(parts)
        for part, result in finished:
            yield result
            self.done += len(part)
            self._report(stage)
        report(stage, len(self.collection), len(self.collection))

    def _items(self, stage: str, choose: Choice | None) -> Iterator[Item]:
        self._report(stage)
        for document, origin in self.collection:
            self._characters += len(document.text) + _OVERHEAD
            item = Item(document, None if self.labels is None else self.labels.get(document.id, ()))
            if chosen := choose(item, origin) if choose else item:
                yield chosen
            else:
                self._passed += 1
                self._report(stage)

    def _stays_here(self) -> bool:
        """Whether to work in this process. A large collection gets a worker, to survive a crash."""
        if self.workers.remote or self.workers.jobs not in (None, 1):
            return False
        return self._characters <= SMALL_CHARACTERS or _must_run_here(self.model)

    def _here(self, step: Step[Output], items: Sequence[Item]) -> Output:
        with listening(lambda *_: None):
            return _run(step, self.model, self.tagger, items)

    def _skip_crashing(self, item: Item, how: str) -> None:
        self._passed += 1
        remedy = "If it is long, split it or free some memory."
        skip(SortalError(f"it brings down each worker ({how})", item.document.place, None, remedy))

    def _report(self, stage: str) -> None:
        report(stage, self.done + self._passed, len(self.collection))


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    return in_batches(items, lambda item: len(item.document.text) + _OVERHEAD, BATCH_CHARACTERS)


def in_batches(
    items: Iterable[Output], size_of: Callable[[Output], int], most: int
) -> Iterator[list[Output]]:
    """Runs of items whose sizes add up to `most` at most, unless one alone is larger."""
    batch: list[Output] = []
    size = 0
    for item in items:
        if batch and size + size_of(item) > most:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += size_of(item)
    if batch:
        yield batch


@dataclass(frozen=True)
class SerializedModel:
    """A model as it is sent to workers: its text, the files that it imports and its plug-ins."""

    # Those of the model, and of any tagger whose fills it reads as annotations. They are
    # compressed, since they go with every batch and may hold a large hierarchy.
    loaders: bytes
    file: str
    plugins: bytes = b""
    bundle: FileBundle | None = None
    pipeline: CapturedPipeline = field(default_factory=CapturedPipeline)
    taggers_pipeline: CapturedPipeline = field(default_factory=CapturedPipeline)
    encoding: str | None = field(default_factory=chosen_encoding)  # Of the files that it imports.
    key: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, model: Model, tagger: Model | None, with_files: bool) -> "SerializedModel":
        bundle = FileBundle.of(model.prolog_files()) if with_files else None
        file = whole_path(model.file) if with_files else model.file
        loaders = pickle.dumps((model.loader(), tagger.loader() if tagger else None))
        own, taggers = (CapturedPipeline.of(m.knowledge.pipeline) for m in (model, tagger or model))
        return cls(zlib.compress(loaders), file, _pickled_plugins(model), bundle, own, taggers)

    def unpacked(self) -> tuple[Model, Model | None]:
        """The model and its tagger. A worker reads them once for all of a job's batches."""
        if self.key not in _unpacked:
            _unpacked.clear()
            root = self.bundle.unpack() if self.bundle else ""
            if root:  # Imports may start with `..`.
                Path(root + self.file).parent.mkdir(parents=True, exist_ok=True)
            with warnings.catch_warnings(action="ignore"):  # The caller has seen them already.
                self._register()
                load, load_tagger = pickle.loads(zlib.decompress(self.loaders))
                with self.taggers_pipeline.restored():
                    tagger = load_tagger("<tagger>") if load_tagger else None
                with self.pipeline.restored():
                    _unpacked[self.key] = load(root + self.file), tagger
        return _unpacked[self.key]

    def _register(self) -> None:
        try:
            REGISTERED.update(pickle.loads(self.plugins) if self.plugins else {})
        except Exception as error:
            cause = f"a worker cannot load the plug-ins: {type(error).__name__}: {error}"
            raise SortalError(cause, remedy="Install what they import on each machine.") from error


def _on_worker(step: Step[Output], sent: SerializedModel, items: Sequence[Item]) -> Output:
    with decoding(sent.encoding), preferring(sent.pipeline.label):
        return _run(step, *sent.unpacked(), items)


def _run(step: Step[Output], model: Model, tagger: Model | None, items: Sequence[Item]) -> Output:
    documents = [item.document for item in items]
    given = {item.document.id: list(item.labels) for item in items if item.labels}
    with model.apply(documents, outside_labels(tagger, documents) or given) as application:
        return step(model, application)


def fingerprint(model: Model) -> str:
    """Equal for two models only if they, their imports and their plug-ins' sources are equal."""
    plugins = {name: _source_digest(function) for name, function in _plugins(model).items()}
    return digest([model.text, model.imports, files_digest(model.prolog_files()), plugins])


def _must_run_here(model: Model) -> bool:
    """Whether its plug-ins have side effects that the caller may expect, or cannot be pickled."""
    if model.patterns is None or not (has_effects := model.patterns.plugins()):
        return False
    with suppress(SortalError):
        _pickled_plugins(model)
        return any(has_effects.values())
    return True


def _plugins(model: Model) -> dict[str, Function]:
    names = model.patterns.plugins() if model.patterns else ()
    return {name: REGISTERED[name] for name in names if name in REGISTERED}


def _pickled_plugins(model: Model) -> bytes:
    """A function from a script, a notebook or --plugin is pickled by value, with its globals."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(_plugins(model)))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        remedy = "Open files and connections inside the function, or use --jobs 1."
        raise SortalError(f"a plug-in cannot be sent to workers: {error}", remedy=remedy) from error


def _source_digest(function: Function) -> str:
    """The digest of the file that defines a function. Without a file, it differs each time."""
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if code is None or not Path(code.co_filename).is_file():
        return uuid4().hex
    return files_digest([Path(code.co_filename)])
