"""The one guard on what a run may replace.

1. No output replaces a file that the run reads, or lies inside a folder that it reads.
2. Unless it is forced, an output replaces only an empty file or an earlier output of its kind.

A seal is a comment with a digest of the rest of its file, so it shows that nothing was edited.
"""

import hashlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from prolog.errors import SortalError
from prolog.support.files import FilePath, cache_folder, decode, read_bytes, watching_reads

PLUGINS: set[Path] = set()  # Once loaded, they are inputs of every run in the process.
_SEAL = re.compile(r"^(?:%|//|<!--) Digest of this ([a-z ]+) as Sortal wrote it: (\w+).*\n?", re.M)
_GUARDS: ContextVar[tuple["Guard", ...]] = ContextVar("guards", default=())


class Kind(NamedTuple):
    """A kind of output, and the test for an earlier one.

    Some formats have no room for a mark, and so no test. For those, the cache keeps a digest of
    each file or folder that was written.
    """

    name: str
    recognises: Callable[[Path], bool] | None = None
    folder: bool = False
    remedy: str = "Write somewhere else."  # For an output that is an input.


def lines_of(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield from file


def seal(lines: Iterable[str], kind: Kind, comment: str = "% {}") -> str:
    """The line that seals these lines, wherever it is put among them."""
    words = f"Digest of this {kind.name} as Sortal wrote it: {_scan(lines)[0]}"
    return comment.format(words) + "\n"


def sealed(text: str, kind: Kind, comment: str = "% {}") -> str:
    text = unsealed(text)
    text += "" if text.endswith("\n") else "\n"
    return text + seal(io.StringIO(text, newline=None), kind, comment)


def unsealed(text: str) -> str:
    return _SEAL.sub("", text)


def is_sealed(lines: Iterable[str], name: str) -> bool:
    digest, seals = _scan(lines)
    return seals == [(name, digest)]


def _scan(lines: Iterable[str]) -> tuple[str, list[tuple[str, ...]]]:
    """The digest of the lines, whatever their ends, and the seals among them."""
    digest, seals, rest = hashlib.sha256(), [], filter(None, map(str.rstrip, lines))
    while block := "\n".join(islice(rest, 10_000)):
        block += "\n"
        if " as Sortal wrote it: " in block:
            seals += _SEAL.findall(block)
            block = unsealed(block)
        digest.update(block.encode(errors="replace"))
    return digest.hexdigest()[:16], seals


def sealed_kind(name: str) -> Kind:
    return Kind(name, lambda path: is_sealed(lines_of(path), name))


MODEL = sealed_kind("model")  # Learned rules, or a tagger.


class Guard:
    """Making one checks all that can be known before the work starts."""

    def __init__(self, out: FilePath, kind: Kind, *inputs: object, force: bool = False) -> None:
        self.out, self.kind, self.force = out, kind, force
        self.target = Path(os.path.realpath(out))
        self._refusal: SortalError | None = None
        check_writable(out, kind.folder)
        check_apart(out, *inputs, remedy=kind.remedy)
        self.existing = {identity: f for f in _files(self.target) if (identity := _identity(f))}
        if self.existing:
            for path in (*_paths(inputs), *PLUGINS, *self._modules()):
                for file in _files(path):
                    self.note_read(file)
        self._check_origin()
        self._seen = self._state()

    def note_read(self, path: Path) -> None:
        if self.existing and (identity := _identity(path)) in self.existing:
            cause = f"this output {'holds' if self.kind.folder else 'is also'} an input"
            if self.existing[identity] != path.absolute() or self.kind.folder:
                cause += f", {path}"
            self._refusal = SortalError(cause, self.out, remedy=self.kind.remedy)
            raise self._refusal

    def approve(self, draft: Path) -> None:
        """The last check, when the new file or folder is ready to take the output's place."""
        if self._refusal:  # A reader may have gone on without its file.
            raise self._refusal
        may_have_changed = self.kind.folder or self._state() != self._seen
        is_earlier = may_have_changed and self._check_origin()
        self.existing = {}
        if self.kind.recognises is None:
            if self.kind.folder and is_earlier:
                for file in _visible_files(self.target):  # This run may not write them all again.
                    file.unlink()
            with suppress(OSError):
                (record := self._record(draft)).parent.mkdir(0o700, parents=True, exist_ok=True)
                record.touch()

    def _record(self, path: Path) -> Path:
        """The empty file in the cache that says that Sortal wrote this content to the output."""
        whole = hashlib.sha256(self.kind.name.encode() + bytes(self.target))
        for file in _visible_files(path):
            with file.open("rb") as data:
                whole.update(bytes(file.relative_to(path)))
                whole.update(hashlib.file_digest(data, "sha256").digest())
        return cache_folder() / "outputs" / whole.hexdigest()

    def _check_origin(self) -> bool:
        """Whether an earlier output is there. Any other content is refused, unless forced."""
        if _is_empty(self.target) or (self.force and not self.kind.folder):
            return False
        recognises = self.kind.recognises or (lambda path: self._record(path).exists())
        with suppress(SortalError, OSError):
            if recognises(self.target):
                return True
        if self.force:
            return False
        cause = f"this exists already, and is not recognised as Sortal's unedited {self.kind.name}"
        remedy = "Write somewhere else, or give --force, which replaces any file but an input."
        raise SortalError(cause, self.out, remedy=remedy)

    def _state(self) -> tuple[int, int] | None:
        with suppress(OSError):
            return (status := self.target.stat()).st_size, status.st_mtime_ns
        return None

    def _modules(self) -> list[Path]:
        """A plug-in may import other files."""
        modules = list(sys.modules.values()) if self.target.suffix == ".py" else []
        return _paths(getattr(module, "__file__", None) for module in modules)


@contextmanager
def guarded(
    out: FilePath | None, kind: Kind, *inputs: object, force: bool = False
) -> Iterator[None]:
    """Guard `out` for a run, whose inputs are these paths and whatever it reads in the block."""
    if out is None:
        yield
        return
    guard = Guard(out, kind, *inputs, force=force)
    token = _GUARDS.set((*_GUARDS.get(), guard))
    try:
        with watching_reads(guard.note_read):
            yield
    finally:
        _GUARDS.reset(token)


def may_replace() -> bool:
    """Whether the output of this run exists already, so that it matters which files are read."""
    return any(guard.existing for guard in _GUARDS.get())


def approve(draft: Path, target: Path) -> None:
    for guard in _GUARDS.get():
        if guard.target == target:
            guard.approve(draft)


def check_writable(out: FilePath, folder: bool = False) -> None:
    target = Path(os.path.realpath(out))
    nearest = next(path for path in (target, *target.parents) if os.path.exists(path))  # noqa: PTH110 (Path.exists raises on a long name.)
    if nearest == target and not (target.is_dir() if folder else target.is_file()):
        wanted = "a folder" if folder else "a regular file"
        raise SortalError(f"cannot be written: it is not {wanted}", out)
    parent = target.parent if nearest == target and not folder else nearest
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise SortalError(f"cannot be written: {parent} is not a folder you can write in", out)


def check_apart(out: FilePath, *inputs: object, remedy: str = "Write somewhere else.") -> None:
    """The part of the first rule that the names alone decide."""
    target = Path(os.path.realpath(out))
    for path in _paths(inputs):
        if target == (whole := Path(os.path.realpath(path))):
            relation = "is also an input" if target.exists() else "would become an input"
        elif target.is_relative_to(whole):
            relation = f"is inside the input {path}"
        else:
            continue
        raise SortalError(f"this output {relation}", out, remedy=remedy)


def _paths(inputs: Iterable[object]) -> list[Path]:
    """An input may also be absent, or be documents or a model in memory."""
    return [
        Path(each)
        for each in inputs
        if isinstance(each, os.PathLike) or (isinstance(each, str) and os.path.exists(each))  # noqa: PTH110
    ]


def _files(path: Path) -> Iterator[Path]:
    if os.path.isfile(path):  # noqa: PTH113
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names)


def _visible_files(path: Path) -> list[Path]:
    """Not those that a file manager or version control adds."""
    names = ((file, file.relative_to(path).parts) for file in _files(path))
    return sorted(file for file, parts in names if not any(p.startswith(".") for p in parts))


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file: links of both kinds, and other letter cases."""
    with suppress(OSError):
        return (status := path.stat()).st_dev, status.st_ino
    return None


def _is_empty(path: Path) -> bool:
    return not any(file.stat().st_size for file in _files(path))


def _is_revision(path: Path) -> bool:
    """Revised rules keep the encoding of their source."""
    text = decode(read_bytes(path), path).text.removeprefix("\ufeff")
    return is_sealed(io.StringIO(text, newline=None), REVISION.name)


REVISION = Kind(
    "revision", _is_revision, remedy="Write somewhere else, or replace the rules with --in-place."
)
