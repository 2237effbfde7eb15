"""Large hierarchies, kept on disk as JSON so that they load quickly the next time.

An entry is found by the content of a file and of its base. It lists every other file that was
read or looked for, and holds only while those are as they were. An entry that is damaged, or a
folder that cannot be written, costs time and nothing else.
"""

import gc
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from prolog.errors import SortalError
from prolog.support.files import (
    cache_folder,
    chosen_encoding,
    note_read,
    read_bytes,
    watching_reads,
)
from prolog.support.output_files import replacing
from sorts.hierarchy import Axioms, Hierarchy
from sorts.princeton import DATA, wordnet
from sorts.statements import Signature

SMALLEST_CACHED = 200_000  # Bytes of source.
MOST_ENTRIES = 16

Value = TypeVar("Value")

_INPUTS: ContextVar["_Inputs | None"] = ContextVar("inputs", default=None)
_DIGESTS: WeakKeyDictionary[Hierarchy, str] = WeakKeyDictionary()


class _Inputs:
    """The digest of each file that is read, and None for each that is looked for in vain."""

    def __init__(self) -> None:
        self.digests: dict[Path, str | None] = {}
        self.size = 0

    def note(self, path: Path) -> None:
        data = read_bytes(path)
        self.digests[path] = _digest(data)
        self.size += len(data)

    def names(self, folder: Path) -> dict[str, str | None]:
        """By path from the folder, and by any absolute path too, which an import may have given."""
        names = {}
        for path, digest in self.digests.items():
            names[str(path.relative_to(folder) if path.is_relative_to(folder) else path)] = digest
            if path.is_absolute() and digest:
                names[str(path)] = digest
        return names


def exists(path: Path) -> bool:
    """Whether a file is there. If it is not, the entry being made holds only until it is."""
    with suppress(OSError, ValueError):
        if path.is_file():
            return True
    if inputs := _INPUTS.get():
        inputs.digests[path] = None
    return False


def cached(
    source: bytes,
    path: Path | None,
    base: Hierarchy | None,
    compute: Callable[[], Value],
    encode: Callable[[Value], Any],
    decode: Callable[[Any], Value],
) -> Value:
    """What `compute` makes of `source`, which is the content of `path` if there is one."""
    key = json.dumps([encode.__name__, path and path.name, chosen_encoding()]).encode()
    stem = _digest(key + source)
    folder = cache_folder() / "hierarchies"
    beside = path.parent if path else Path()

    def entry() -> Path:
        return folder / f"{stem}-{_digest((_code() + _digest_of(base)).encode())}.json"

    with _without_collection():
        with suppress(OSError, SortalError, ValueError, LookupError, TypeError):
            if any(folder.glob(f"{stem}-*")) and (found := _fetch(entry(), beside)) is not None:
                return decode(found)
        inputs = _Inputs()
        token = _INPUTS.set(inputs)
        try:
            with watching_reads(inputs.note):
                value = compute()
        finally:
            _INPUTS.reset(token)
        is_unchanged = path is None or inputs.digests.pop(path, None) == _digest(source)
        if is_unchanged and max(len(source), inputs.size) >= SMALLEST_CACHED:
            with suppress(OSError, SortalError):
                _store(entry(), inputs.names(beside), encode(value))
    return value


def _fetch(entry: Path, beside: Path) -> Any:
    checksum, _, body = entry.read_bytes().partition(b"\n")
    if checksum != _digest(body).encode():
        return None
    files, _, value = body.partition(b"\n")
    expected = {beside / name: digest for name, digest in json.loads(files).items()}
    for file, digest in expected.items():
        if digest != (_digest(read_bytes(file)) if file.is_file() else None):
            return None
    for file in filter(expected.get, expected):
        note_read(file)
    with suppress(OSError):
        entry.touch()
    return json.loads(value)


def _store(entry: Path, names: dict[str, str | None], value: Any) -> None:
    body = f"{json.dumps(names)}\n{json.dumps(value, separators=(',', ':'))}".encode()
    entry.parent.mkdir(0o700, parents=True, exist_ok=True)
    with replacing(entry) as scratch:
        scratch.write_bytes(_digest(body).encode() + b"\n" + body)
    entries = sorted(entry.parent.glob("*.json"), key=lambda each: -each.stat().st_mtime)
    for old in entries[MOST_ENTRIES:]:
        old.unlink(missing_ok=True)


def hierarchy_to_json(hierarchy: Hierarchy) -> dict[str, Any]:
    """All but WordNet's words and the declarations.

    Each name is there once, and each tuple of parents, since making objects is what takes time.
    """
    axioms, links = hierarchy.axioms, hierarchy.links
    names = _numbered(chain(links, axioms.labels, axioms.iris))
    tuples = _numbered(links.values())
    return {
        "names": list(names),
        "tuples": [[names[parent] for parent in parents] for parents in tuples],
        "parents": [tuples[parents] for parents in links.values()],
        "members": list(hierarchy.members.items()),
        "renamed": hierarchy.lexicon.renamed,
        "own": [names[sort] for sort in hierarchy.own_sorts],
        "disjoint": axioms.disjoint,
        "signatures": [(each.name, each.arguments, each.result) for each in axioms.signatures],
        "aliases": axioms.aliases,
        "labelled": [names[name] for name in axioms.labels],
        "labels": list(chain.from_iterable(axioms.labels.values())),
        "label counts": list(map(len, axioms.labels.values())),
        "identified": [names[name] for name in axioms.iris],
        "iris": list(axioms.iris.values()),
        "redefined": axioms.redefined,
    }


def hierarchy_from_json(data: dict[str, Any], base: Hierarchy) -> Hierarchy:
    name, texts = data["names"].__getitem__, iter(data["labels"])
    tuples = [tuple(map(name, parents)) for parents in data["tuples"]]
    labels = [tuple(islice(texts, number)) for number in data["label counts"]]
    axioms = Axioms(
        tuple(map(tuple, data["disjoint"])),
        tuple(Signature(head, tuple(sorts), result) for head, sorts, result in data["signatures"]),
        data["aliases"],
        dict(zip(map(name, data["labelled"]), labels, strict=True)),
        dict(zip(map(name, data["identified"]), data["iris"], strict=True)),
        tuple(data["redefined"]),
    )
    return Hierarchy(
        dict(zip(data["names"], map(tuples.__getitem__, data["parents"]), strict=False)),
        {member: tuple(sorts) for member, sorts in data["members"]},
        replace(base.lexicon, renamed=data["renamed"]),
        map(name, data["own"]),
        axioms,
    )


def _numbered(items: Iterable[Value]) -> dict[Value, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def _digest_of(base: Hierarchy | None) -> str:
    if base is None:
        return ""
    if base not in _DIGESTS:
        # WordNet's links are in the digest of the code, and listing them would take a while.
        is_wordnet = base.lexicon.words and base is wordnet()
        content = "WordNet" if is_wordnet else json.dumps(hierarchy_to_json(base))
        _DIGESTS[base] = _digest(content.encode())
    return _DIGESTS[base]


@cache
def _code() -> str:
    """An edit of Sortal's source may change what a file means."""
    files = [*sorted(Path(__file__).parent.rglob("*.py")), DATA]
    return _digest(b"".join(file.read_bytes() for file in files))


@contextmanager
def _without_collection() -> Iterator[None]:
    """Loading makes millions of objects and no garbage, so the collector would only cost time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
