"""From a file of any format, with its imports, to a hierarchy.

Each file extends those that it imports. Files that import one another are read as one. So are
all RDF and OBO files, since they may describe the same classes. The reader of a format is imported
only when a file needs it.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from prolog.errors import Place, SortalError, warn
from prolog.sandbox import check_inside
from prolog.support.files import FilePath, note_read, read_bytes, read_text
from sorts.cache import SMALLEST_CACHED, cached, hierarchy_from_json, hierarchy_to_json
from sorts.grammars import refuse
from sorts.hierarchy import Hierarchy
from sorts.language import format_statement, read_statements, split_imports
from sorts.loading import build
from sorts.ontologies.ontology import MISSING, ONTOLOGY_SUFFIXES, Ontology
from sorts.statements import Import, Statement

DEEPEST_IMPORT = 60
_UNREAD_SUFFIXES = ".owx", ".ofn", ".omn", ".jsonld"  # These get a message that names the syntax.
_FORMATS = {
    **dict.fromkeys((*ONTOLOGY_SUFFIXES, *_UNREAD_SUFFIXES, ".xml"), "triples"),
    **dict.fromkeys((".csv", ".tsv"), "edges"),
    **dict.fromkeys((".pl", ".pro", ".prolog"), "prolog"),
}


class Loaded(NamedTuple):
    hierarchy: Hierarchy
    left_out: Counter[str]
    assertions: int  # Of properties. They are facts, and no part of the hierarchy.


def is_hierarchy_file(path: FilePath) -> bool:
    """By its suffix. A `.csv`, `.tsv`, `.pl` or `.xml` file may be other things, and is read."""
    suffix, kind = Path(path).suffix.lower(), _format(path)
    with suppress(SortalError, OSError):
        if kind == "prolog":
            from sorts.ontologies.prolog_facts import is_prolog_hierarchy

            return is_prolog_hierarchy(read_text(path), path)
        if kind == "edges":
            from sorts.ontologies.edges import is_table_of_edges

            return is_table_of_edges(_start(path))
        if suffix == ".xml":
            root = re.search(r"<[^?!][^>]*", re.sub(r"(?s)<!--.*?-->", "", _start(path)))
            return bool(root and re.match(r"(?s)<(\w+:)?(RDF|Ontology)\s.*w3\.org/", root[0]))
    return suffix in (".sorts", *ONTOLOGY_SUFFIXES, *_UNREAD_SUFFIXES)


def load_sorts(path: FilePath, base: Hierarchy | None = None) -> Hierarchy:
    """The hierarchy of a file, by itself or on top of `base`, which stays as it is."""
    hierarchy, left_out, _ = load_with_counts(path, base)
    warn_of_missing(left_out, path)
    return hierarchy


def load_with_counts(path: FilePath, base: Hierarchy | None = None) -> Loaded:
    start = Hierarchy() if base is None else base
    again = partial(_declarations, start.read_declarations, partial(_statements, path))

    def load() -> Loaded:
        hierarchy, left_out, assertions = start, Counter[str](), 0
        layers = _Layers(path).found
        for layer in layers:
            ontology, errors = layer.read(lines=False)
            try:
                hierarchy = build(ontology.statements, hierarchy, errors)
            except SortalError:
                if layer.format == "triples":
                    build(layer.read(lines=True)[0].statements, hierarchy)
                raise
            left_out.update(ontology.left_out)
            assertions += ontology.assertions
        if any(layer.format == "triples" for layer in layers):
            hierarchy.read_declarations = again
        return Loaded(hierarchy, left_out, assertions)

    def from_json(data: Any) -> Loaded:
        hierarchy = hierarchy_from_json(data[0], start)
        hierarchy.read_declarations = again
        return Loaded(hierarchy, Counter(data[1]), data[2])

    return cached(_bytes(path), Path(path), base, load, _loaded_to_json, from_json)


def parse_sorts(text: str, file: Place = None, base: Hierarchy | None = None) -> Hierarchy:
    """The hierarchy of a text in the `.sorts` language. One error lists all of its problems.

    The text cannot import: it may come from a model, which must not have a user's files read.
    """
    start = Hierarchy() if base is None else base

    def parse() -> Hierarchy:
        statements, errors = read_statements(text, file)
        return build(statements, start, errors)

    def from_json(data: Any) -> Hierarchy:
        hierarchy, own = hierarchy_from_json(data, start), partial(_statements_in, text, file)
        hierarchy.read_declarations = partial(_declarations, start.read_declarations, own)
        return hierarchy

    if len(text) < SMALLEST_CACHED:
        return parse()
    source = text.encode(errors="surrogatepass")
    return cached(source, None, base, parse, hierarchy_to_json, from_json)


def sorts_sources(path: FilePath, text: str | None = None) -> list[tuple[str, str]]:
    """`.sorts` texts without imports, each with its file, that give the hierarchy of `path`.

    Each extends those before it. A `text` in the `.sorts` language stands for the file's own.
    """
    folder = Path(path).parent

    def find() -> tuple[list[tuple[str, str]], list[str]]:
        sources, left_out = [], Counter[str]()
        for layer in _Layers(path, text).found:
            if layer.format == "sorts":
                source = "\n".join(layer.texts)
            else:
                ontology, _ = layer.read(lines=False)
                left_out.update(ontology.left_out)
                source = "".join(f"{format_statement(each)}\n" for each in ontology.statements)
            file = Path(layer.files[0])
            name = file.relative_to(folder) if file.is_relative_to(folder) else file
            sources.append((source, str(name)))
        return sources, list(left_out)

    if text is None:
        sources, left_out = cached(_bytes(path), Path(path), None, find, list, tuple)
    else:
        sources, left_out = find()
    warn_of_missing(left_out, path)
    return [(source, str(folder / name)) for source, name in sources]


def read_ontology(path: FilePath, lines: bool = True) -> Ontology:
    """The statements, facts and counts of a file of any format, with those of its imports.

    Without `lines`, the statements of RDF and OBO have no line, which saves some time.
    """
    whole = Ontology([])
    for layer in _Layers(path).found:
        part, errors = layer.read(lines)
        refuse(errors)
        whole.statements += part.statements
        whole.left_out.update(part.left_out)
        if layer.format == "triples":
            whole.names, whole.assertions = part.names, part.assertions
            whole.unmerged, whole.find_facts = part.unmerged, part.find_facts
    return whole


@dataclass
class _Layer:
    """Files that are read as one."""

    format: str
    files: list[FilePath] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # Of `.sorts` files, without their imports.

    def read(self, lines: bool) -> tuple[Ontology, list[SortalError]]:
        for file in self.files if self.format != "sorts" else ():
            if os.path.isfile(file) and not Path(file).stat().st_size:  # noqa: PTH113
                raise SortalError("this file is empty", file, remedy="Export or download it again.")
        if self.format == "triples":
            from sorts.ontologies.translation import translate

            return translate(self.files, lines), []
        if self.format == "edges":
            from sorts.ontologies.edges import read_edges

            return read_edges(self.files[0]), []
        if self.format == "prolog":
            from sorts.ontologies.prolog_facts import read_prolog_facts

            return read_prolog_facts(self.files[0]), []
        parts = list(map(read_statements, self.texts, self.files))
        statements = [statement for written, _ in parts for statement in written]
        return Ontology(statements), [error for _, errors in parts for error in errors]


class _Layers:
    """A file after all that it imports, by Tarjan's search for strongly connected components."""

    def __init__(self, path: FilePath, text: str | None = None) -> None:
        self.found: list[_Layer] = []
        self._triples = _Layer("triples")
        self._open: list[tuple[str, FilePath, str]] = []  # `.sorts` files that are in no layer yet.
        self._seen: set[str] = set()
        self._visit(path, text, 0)

    def _visit(self, path: FilePath, text: str | None, depth: int) -> float:
        """The first of the open files that this one leads back to."""
        real, kind = os.path.realpath(path), _format(path) if text is None else "sorts"
        if real in self._seen:
            return next((n for n, each in enumerate(self._open) if each[0] == real), float("inf"))
        self._seen.add(real)
        if kind == "triples":
            self.found += [] if self._triples.files else [self._triples]
            self._triples.files.append(path)
        elif kind != "sorts":
            self.found.append(_Layer(kind, [path]))
        else:
            rest, imports = split_imports(read_text(path) if text is None else text, path)
            own = len(self._open)
            self._open.append((real, path, rest))
            back = [self._visit(_imported(each, path, depth), None, depth + 1) for each in imports]
            if min(back, default=own) < own:
                return min(back)
            _, files, texts = map(list, zip(*self._open[own:], strict=True))
            self.found.append(_Layer("sorts", files, texts))
            del self._open[own:]
        return float("inf")


def _imported(statement: Import, importer: FilePath, depth: int) -> Path:
    path, place = Path(importer).parent / statement.path, (statement.file, statement.line)
    if re.match(r"\w\w+://", statement.path):
        remedy = "Download it, and import the file."
        raise SortalError(f"{statement.path} is a URL, and nothing is fetched", *place, remedy)
    if depth >= DEEPEST_IMPORT:
        cause = f"imports are nested more than {DEEPEST_IMPORT} levels deep"
        raise SortalError(cause, *place, "Import the files from one of them.")
    if "\0" not in statement.path:
        check_inside(path, *place)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name.)
        remedy = "A path is relative to the file that imports it."
        raise SortalError(f"there is no file {path} to import", *place, remedy)
    return path


def _format(path: FilePath) -> str:
    return _FORMATS.get(Path(path).suffix.lower(), "sorts")


def _bytes(path: FilePath) -> bytes:
    data = read_bytes(path)
    note_read(path)
    return data


def _start(path: FilePath) -> str:
    """Enough of a file to tell its kind, however large it is."""
    check_inside(path)
    with Path(path).open("rb") as file:
        data = file.read(100_000)
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("\r", "\n")


def warn_of_missing(left_out: Iterable[str], path: FilePath) -> None:
    if iris := [kind.removeprefix(MISSING) for kind in left_out if kind.startswith(MISSING)]:
        named = ", ".join(iris[:3]) + (f" and {len(iris) - 3} more" if iris[3:] else "")
        warn(f"imports are never fetched, and there is no local file for {named}", path)


def _loaded_to_json(loaded: Loaded) -> list[Any]:
    return [hierarchy_to_json(loaded.hierarchy), loaded.left_out, loaded.assertions]


def _statements(path: FilePath) -> Sequence[Statement]:
    ontology = read_ontology(path)
    return [*ontology.unmerged, *ontology.statements]


def _statements_in(text: str, file: Place) -> Sequence[Statement]:
    return read_statements(text, file)[0]


def _declarations(*readers: Callable[[], Iterable[Statement]]) -> Iterator[Statement]:
    return (statement for read in readers for statement in read())
