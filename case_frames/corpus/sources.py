"""What the functions take as documents: a path, or texts that are given in Python."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, Union

from case_frames.corpus.formats.csv_templates import Table
from case_frames.corpus.formats.json_records import is_id_key
from case_frames.corpus.inline_tags import corpus_tags, without_tags
from case_frames.corpus.reading import Reading, within_limit
from case_frames.corpus.registry import READERS
from case_frames.documents import Document
from prolog.errors import SortalError
from prolog.support.files import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = Union[FilePath, Iterable[Document | str], "DataFrame"]

_SUFFIXES = (".md", ".db", ".pl", *(end for each in READERS.values() for end in each.suffixes))
_SENTENCE = re.compile(r".*(?:\n|[。！？]|\w\s+\S*[.!?]\W*$|\S\s+\S+\s+\S)")
_PATH = re.compile(r"\S*[/\\]")


def is_path(source: object) -> TypeGuard[FilePath]:
    """A string is a text if it reads as one, names no file, and is no likely slip for a name."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if os.path.lexists(source) or not _SENTENCE.match(source[:1000]):
        return True
    if "\n" in source.strip() or len(source) > 255:
        return False
    if source.strip().lower().endswith(_SUFFIXES):
        return True
    if _PATH.match(source) and not re.search(r"[.!?>]\W*$", source):
        return True
    with suppress(OSError, ValueError):
        path = Path(source)
        near = get_close_matches(path.name, [each.name for each in path.parent.iterdir()], 1, 0.85)
        return bool(near) or len(path.parts) > 1
    return False


def given_documents(source: Any, reading: Reading, tagged: bool) -> list[Document]:
    """Strings are documents as they stand, unless they are `tagged` with inline tags."""
    pandas = sys.modules.get("pandas")  # If it was never imported, this is none of its objects.
    if pandas and isinstance(source, pandas.DataFrame):
        items: list[Any] = list(_rows(source, reading))
        texts = [] if any(each.annotations for each in items) else items
    else:
        if isinstance(source, bytes | dict) or not isinstance(source, Iterable):
            raise _unexpected(source)
        ids = _labels(source) if pandas and isinstance(source, pandas.Series) else []
        given = [source] if isinstance(source, str) else list(source)
        _check_no_paths(given)
        items = [_document(each, ids[n] if ids else None, n) for n, each in enumerate(given)]
        texts = [item for item, each in zip(items, given, strict=True) if item is not each]
    if not (tagged and texts):
        return _checked(items)
    names = corpus_tags(lambda: (each.text for each in texts), reading.slots, reading.only_slots)
    strings, documents = {each.id for each in texts}, []
    for each in items:
        with reading.skipping():
            documents.append(without_tags(each, *names) if each.id in strings else each)
    return _checked(documents)


def _document(given: object, id: str | None, number: int) -> Document:
    if isinstance(given, Document):
        return given
    if isinstance(given, str):
        return _member(id, number, str(given))
    if given is None or str(given) in ("nan", "<NA>"):
        return _member(id, number, "")
    raise _unexpected(given)


def _member(id: str | None, number: int, text: str) -> Document:
    return within_limit(Document(id or str(number), text, numbered=not id))


def _unexpected(given: object) -> SortalError:
    remedy = "Give one file or folder, or a text, or a list, Series or DataFrame of texts."
    cause = f"expected a Document or a string, not {type(given).__name__}"
    return SortalError(cause, remedy=remedy)


def _check_no_paths(given: list[object]) -> None:
    def names_file(each: object) -> bool:
        named = isinstance(each, str) and each.lower().endswith(_SUFFIXES) and " " not in each
        return named or (isinstance(each, str) and os.path.lexists(each))

    if given and all(map(names_file, given)):
        cause = f"a list holds texts, and {given[0]} is the name of a file"
        raise SortalError(cause, remedy="Give one file, or the folder that holds them.")


def _labels(table: Any) -> list[str]:
    """The index, if it names the rows. Plain numbers, which filtering leaves with gaps, do not."""
    index = table.index
    names = is_id_key(str(index.name)) or index.inferred_type == "string"
    return list(map(str, index)) if names else []


def _rows(frame: "DataFrame", reading: Reading) -> Iterator[Document]:
    header = ["text"] if len(frame.columns) == 1 else list(map(str, frame.columns))
    ids = [] if any(is_id_key(name.strip()) for name in header) else _labels(frame)
    table = Table([*header, "id"] if ids else header, Path("DataFrame"), reading)
    if table.text is None:
        cause = f"this DataFrame has no column called text: it has {', '.join(header) or 'none'}"
        raise SortalError(cause, remedy="Rename one, or give that column alone.")
    cells = frame.convert_dtypes().astype("string").fillna("")  # A 3.0 among missing values is 3.
    for number, row in enumerate(cells.itertuples(index=False, name=None)):
        with reading.skipping():
            table.add([*row, *ids[number : number + 1]], number, number)
    return table.documents(_member)


def _checked(documents: list[Document]) -> list[Document]:
    ids: set[str] = set()
    for document in documents:
        if document.id in ids:
            raise SortalError(f"two documents have the id {document.id}", remedy="Rename one.")
        ids.add(document.id)
        for annotation in document.annotations:
            if not 0 <= annotation.start < annotation.end <= len(document.text):
                raise SortalError(f"{annotation} is not a span of the text", document.place)
        linked = {m for r in document.relations for a in r.arguments for m in a.mentions}
        if strays := linked.difference(document.annotations):
            cause = f"{min(strays)} is in a relation, but not among the annotations"
            raise SortalError(cause, document.place)
    return documents
