"""Which spaCy pipeline parses the documents, found without loading it or importing spaCy.

It is the one that the user chose, or else the one that a model or a store records, or else the
default. Files record a label: `en_core_web_md-3.8.0`, and for a folder `#` and its digest too.
A label may come from a stranger, and loading a pipeline runs code. So a label leads only to a
package that is installed as a spaCy pipeline, or to a folder that the user has named before.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, wraps
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

from prolog.errors import Place, SortalError, suggestion, warn
from prolog.sandbox import check_inside, sandbox_folder
from prolog.support.digests import digest, files_digest
from prolog.support.extras import python_remedy
from prolog.support.files import FilePath, cache_folder

if TYPE_CHECKING:
    from case_frames.language import Language, Parser

Options = ParamSpec("Options")
Result = TypeVar("Result")

_ENTRY_POINTS = "spacy_models"  # The group in which `spacy package` registers a pipeline.
_NAME = re.compile(r"([a-z]{2,3})_\w{1,100}", re.ASCII)  # It starts with its language.
_DOWNLOADABLE = re.compile(r"[a-z]{2}_core_(web|news)_(sm|md|lg|trf)")
_FOLDER_LABEL = re.compile(r".*#([0-9a-f]{24})")


@dataclass(frozen=True)
class Pipeline:
    source: str  # The name of a package, or the absolute path of a folder.
    label: str
    key: str  # It differs for two pipelines that may parse differently.

    @property
    def language(self) -> "Language":
        return language_in(self.label)

    def parser(self) -> "Parser":
        return self.language.parser(self.source, self.key)

    def found_here(self) -> "Pipeline":
        """The same pipeline in a worker, which may be on another machine."""
        own = _folder(Path(self.source)) if "#" in self.label else _installed(self.source)
        if own.label != self.label:
            cause = f"a worker has the pipeline {own.label}, and not {self.label}"
            raise SortalError(cause, remedy="Install the same one on each machine.")
        return own


Choice: TypeAlias = FilePath | Pipeline | None

_CHOSEN: ContextVar[Pipeline | None] = ContextVar("pipeline", default=None)
_RECORDED = ContextVar("recorded pipeline", default="")
_named: dict[str, Pipeline] = {}  # The folders that the user has named to this process, by label.


@contextmanager
def using_pipeline(choice: Choice) -> Iterator[None]:
    """Within the block this pipeline parses, whatever a model or a store records."""
    token = _CHOSEN.set(_CHOSEN.get() if choice is None else find_pipeline(choice))
    try:
        yield
    finally:
        _CHOSEN.reset(token)


def with_pipeline(function: Callable[Options, Result]) -> Callable[Options, Result]:
    """Make the function's keyword `pipeline` hold for all that is parsed during the call."""

    @wraps(function)
    def parsing(*arguments: Options.args, **options: Options.kwargs) -> Result:
        choice: Any = options.get("pipeline")
        with using_pipeline(choice):
            return function(*arguments, **options)

    return parsing


@contextmanager
def preferring(label: str) -> Iterator[None]:
    """Within the block the pipeline with this label, if any, parses unless one is chosen."""
    token = _RECORDED.set(label or _RECORDED.get())
    try:
        yield
    finally:
        _RECORDED.reset(token)


def chosen_pipeline() -> Pipeline | None:
    """What to give `using_pipeline` in another thread or process."""
    return _CHOSEN.get()


@dataclass(frozen=True)
class CapturedPipeline:
    """The pipeline that parses for a model now, in a form that can be sent to a worker."""

    label: str = ""
    pipeline: Pipeline | None = None  # None if it is missing, which given parses may never show.

    @classmethod
    def of(cls, recorded: str = "") -> "CapturedPipeline":
        with suppress(SortalError):
            return cls(current_label(recorded), current_pipeline(recorded))
        return cls(current_label(recorded))

    @contextmanager
    def restored(self) -> Iterator[None]:
        with using_pipeline(self.pipeline and self.pipeline.found_here()), preferring(self.label):
            yield


def current_label(recorded: str = "") -> str:
    """The label of the pipeline that would parse now, or "" for the default. It may be missing."""
    chosen = _CHOSEN.get()
    return chosen.label if chosen else recorded or _RECORDED.get()


def current_pipeline(recorded: str = "") -> Pipeline:
    """The pipeline that parses now, for a model that records this label, if any."""
    if chosen := _CHOSEN.get():
        return chosen
    label = current_label(recorded) or _default_name()
    return _remembered(label) if "#" in label else _installed(name_in(label), recorded=True)


def adopted(recorded: str, file: Place, line: int | None = None) -> str:
    """The label for a model that is being read, with a warning if it is not the recorded one."""
    with suppress(SortalError):  # A missing pipeline is an error only once there is text to parse.
        used = current_pipeline(recorded).label
        if recorded not in ("", used, name_in(used)):
            verb = "chosen" if _CHOSEN.get() else "installed"
            cause = f"learned with the pipeline {recorded}, but {used} is {verb}: fills may differ"
            warn(cause, file, line)
    return current_label(recorded)


def label_to_record(label: str) -> str:
    """The label, with the version that is installed. A pipeline that is missing keeps its own."""
    with suppress(SortalError):
        return current_pipeline(label).label
    return current_label(label) or _default_name()


def same_pipeline(one: str, other: str) -> bool:
    """Whether two labels name one pipeline, in any of its versions."""
    return name_in(one or _default_name()) == name_in(other or _default_name())


def name_in(label: str) -> str:
    """What stays the same when a package is upgraded. A folder that changes is another pipeline."""
    return label if "#" in label else label.partition("-")[0]


def language_in(label: str) -> "Language":
    from case_frames.languages import DEFAULT, LANGUAGES  # Slow, and a task needs no language.

    return LANGUAGES.get(label.partition("_")[0], DEFAULT)


def _default_name() -> str:
    return language_in("").default_pipeline


def find_pipeline(choice: FilePath | Pipeline) -> Pipeline:
    """The pipeline that the user names. An installed one wins over a folder of the same name."""
    if isinstance(choice, Pipeline):
        found = choice
    elif not isinstance(choice, str | os.PathLike) or not choice:
        cause = f"a pipeline is given by its name or its folder, not as {choice!r:.60}"
        raise SortalError(cause, remedy="To use a parse that you have, give spaCy's Docs.")
    elif isinstance(choice, str) and (_package(choice) or not _may_be_path(choice)):
        found = _installed(choice)
    else:
        check_inside(choice)
        found = _folder(Path(choice).expanduser())
        _remember(found)
    if "#" in found.label:
        _named[found.label] = found
    return found


def _may_be_path(name: str) -> bool:
    return os.path.lexists(name) or not re.fullmatch(r"\w+", name)


def _package(name: str) -> metadata.Distribution | None:
    """The installed package of this name, if it is a spaCy pipeline. It is not imported."""
    with suppress(metadata.PackageNotFoundError):
        package = metadata.distribution(name) if _NAME.fullmatch(name) else None
        if package and package.entry_points.select(group=_ENTRY_POINTS, name=name):
            return package
    return None


def _installed(name: str, recorded: bool = False) -> Pipeline:
    package = _package(name)
    if (shaped := _NAME.fullmatch(name)) and (package or _DOWNLOADABLE.fullmatch(name)):
        _check_language(name, shaped[1])
    if package is None:
        raise _missing(name, recorded and name != _default_name())
    label = f"{name}-{package.version}"
    # A user's own package may be rebuilt under the same version.
    files = "" if _DOWNLOADABLE.fullmatch(name) else f"#{digest(package.read_text('RECORD'))}"
    return Pipeline(name, label, label + files)


def _missing(name: str, recorded: bool) -> SortalError:
    known = {entry.name for entry in metadata.entry_points(group=_ENTRY_POINTS)}
    if _DOWNLOADABLE.fullmatch(name):
        # Even under conda, whose package would bring its own spaCy and break the one from pip.
        remedy = python_remedy("spacy", "download", name)
    else:
        remedy = suggestion(name, known) or "Give --pipeline an installed pipeline, or a folder."
    whose = ", which a model, store or manifest records," if recorded else ""
    shown = name if _NAME.fullmatch(name) else repr(name[:100])
    return SortalError(f"the spaCy pipeline {shown}{whose} is not installed", remedy=remedy)


def _check_language(name: str, code: str) -> None:
    if language_in(code).code != code:
        cause = f"the pipeline {name} is for the language {code}, which Sortal does not analyse"
        raise SortalError(cause, remedy=f"Use one such as {_default_name()}.")


def _folder(given: Path) -> Pipeline:
    folder = given.resolve()
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        code, name, version = (re.sub(r"[^\w.]", "_", meta[k]) for k in ("lang", "name", "version"))
        (folder / "config.cfg").stat()
        states = ((file, file.stat()) for file in sorted(folder.rglob("*")) if file.is_file())
        content = _content(folder, tuple((f, s.st_size, s.st_ctime_ns) for f, s in states))
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = "this is not a spaCy pipeline" if given.exists() else "there is no such folder"
        remedy = "Give the folder that `nlp.to_disk` wrote, which has config.cfg and meta.json."
        raise SortalError(cause, given, remedy=remedy) from error
    _check_language(str(given), code)
    label = f"{code}_{name}-{version}#{content}"
    return Pipeline(str(folder), label, label)


@lru_cache(maxsize=8)
def _content(folder: Path, states: object) -> str:
    """The digest of a folder, which is read again only if the states of its files change."""
    return files_digest(sorted(folder.glob("[!.]*")))


def _note(label: str) -> Path | None:
    """The file in the cache that says where this user keeps the folder with this label."""
    found = _FOLDER_LABEL.fullmatch(label)
    return cache_folder() / "pipelines" / found[1] if found else None


def _remember(pipeline: Pipeline) -> None:
    if (note := _note(pipeline.label)) and not sandbox_folder():
        with suppress(OSError):  # The user will then be asked to name the folder again.
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            note.parent.mkdir(mode=0o700, exist_ok=True)
            note.write_bytes(os.fsencode(pipeline.source))


def _remembered(label: str) -> Pipeline:
    """The cache of a sandbox may have come with its folder, so its notes are not trusted."""
    with suppress(OSError, ValueError, SortalError):
        source = _named[label].source if label in _named else None
        if source is None and (note := _note(label)) and not sandbox_folder():
            source = os.fsdecode(note.read_bytes())
        if source and (found := _folder(Path(source))).label == label:
            return found
    cause = f"the pipeline {label!r:.160}, which a model, store or manifest records, is a folder"
    remedy = "Give --pipeline that folder, or another pipeline."
    raise SortalError(f"{cause} that has changed or has not been named here", remedy=remedy)
