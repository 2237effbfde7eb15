"""A model as it is sent to workers: its text, the files that it imports and its plug-ins."""

import pickle
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from ilp.models.model import Model
from ilp.patterns.run.plugins import REGISTERED, Function
from prolog.errors import SortalError
from prolog.parallel.file_bundle import FileBundle, whole_path
from prolog.support.digests import digest, files_digest
from prolog.support.files import chosen_encoding

_unpacked: dict[str, tuple[Model, Model | None]] = {}  # In a worker: the latest job's models.


@dataclass(frozen=True)
class SerializedModel:
    load: Callable[[str], Model]
    file: str
    plugins: bytes = b""
    tagger: Callable[[str], Model] | None = None  # One whose fills the model reads as annotations.
    bundle: FileBundle | None = None
    encoding: str | None = field(default_factory=chosen_encoding)  # Of the files that it imports.
    key: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, model: Model, tagger: Model | None, with_files: bool) -> "SerializedModel":
        bundle = FileBundle.of(model.prolog_files()) if with_files else None
        file = whole_path(model.file) if with_files else model.file
        load_tagger = tagger.loader() if tagger else None
        return cls(model.loader(), file, _pickled_plugins(model), load_tagger, bundle)

    def unpacked(self) -> tuple[Model, Model | None]:
        """The model and its tagger. A worker reads them once for all of a job's batches."""
        if self.key not in _unpacked:
            _unpacked.clear()
            root = self.bundle.unpack() if self.bundle else ""
            with warnings.catch_warnings(action="ignore"):  # The caller has had them.
                self._register()
                tagger = self.tagger("<tagger>") if self.tagger else None
                _unpacked[self.key] = self._model(root), tagger
        return _unpacked[self.key]

    def _register(self) -> None:
        try:
            REGISTERED.update(pickle.loads(self.plugins) if self.plugins else {})
        except Exception as error:
            cause = f"a worker cannot load the plug-ins: {type(error).__name__}: {error}"
            raise SortalError(cause, remedy="Install what they import on each machine.") from error

    def _model(self, root: str) -> Model:
        if root:  # Imports may start with `..`.
            Path(root + self.file).parent.mkdir(parents=True, exist_ok=True)
        return self.load(root + self.file)


def fingerprint(model: Model) -> str:
    """Equal for two models only if they, their imports and their plug-ins' sources are equal."""
    plugins = {name: _source_digest(function) for name, function in _plugins(model).items()}
    return digest([model.text, model.imports, files_digest(model.prolog_files()), plugins])


def is_bound_here(model: Model) -> bool:
    """Whether its plug-ins have effects, which the caller may wait to see, or cannot travel."""
    if not (has_effects := model.plugins()):
        return False
    with suppress(SortalError):
        _pickled_plugins(model)
        return any(has_effects.values())
    return True


def _plugins(model: Model) -> dict[str, Function]:
    return {name: REGISTERED[name] for name in model.plugins() if name in REGISTERED}


def _pickled_plugins(model: Model) -> bytes:
    """A function from a script, a notebook or --plugin goes whole, with the values that it uses."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(_plugins(model)))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        remedy = "Open files and connections inside the function, or use --jobs 1."
        raise SortalError(f"a plug-in cannot be sent to workers: {error}", remedy=remedy) from error


def _source_digest(function: Function) -> str:
    """Of the file that defines it. One typed at a prompt has no source to trust, and so is new."""
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    if code is None or not Path(code.co_filename).is_file():
        return uuid4().hex
    return files_digest([Path(code.co_filename)])
