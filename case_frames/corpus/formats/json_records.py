"""The records of a JSON file, one a line or all in an array, each with its first line."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from case_frames.corpus.reading import MAX_BYTES, MAX_COLLECTION_BYTES, File, Reading, unread
from case_frames.documents import Attributes, Document
from prolog.errors import SortalError, warn
from prolog.support.files import ASSUMED, decode
from prolog.support.grouping import grouped
from prolog.support.output_files import write_text

FORMAT_VERSION = 1
VERSION_KEY = "sortal"
TEXT_KEYS = ("text", "doctext", "content", "data", "body")
WORD_KEYS = ("tokens", "words")
METADATA_KEYS = ("meta", "metadata")  # The first is Prodigy's, and the one written.

_ID_KEY = re.compile(
    r"(?:doc(?:ument)?[_ ]?)?(?:id|key)|doc(?:ument)?|file[_ ]?(?:name)?|page", re.I
)
# These identify an annotator or a session, and not the document.
_OTHER_ID = re.compile(r"_.+_id|(?:annotat(?:or|ion)|session|view|user|author|project)_id")
_ARRAY = re.compile(r"\s*\[(?=\s*[\[{\]])")
_GAP = re.compile(r"[\s,]*")
_HEAD_CHARACTERS = 2_000_000
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def records(file: File, reading: Reading) -> Iterator[tuple[int, Any]]:
    """A bad line of JSON Lines is skipped. In other JSON, a syntax error ends the file."""
    if is_long_json_lines(file):
        with _opened(file) as stream:
            streamed = iter(lambda: stream.readline(MAX_COLLECTION_BYTES), "")
            yield from _line_records((line.removesuffix("\n") for line in streamed), file, reading)
        return
    text, decoder = file.text, json.JSONDecoder()
    array = _ARRAY.match(text)
    lines = text.split("\n")
    if not array and _are_json_lines(lines):
        yield from _line_records(lines, file, reading)
        return
    at, counted, line = array.end() if array else 0, 0, 1
    while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if array and text[at] == "]":
            array, at = None, at + 1
            continue
        line, counted = line + text.count("\n", counted, at), at
        with _parsing(file, 0):
            record, at = decoder.raw_decode(text, at)
        yield line, record
    if array:
        raise SortalError(
            "the file ends inside its array", file.path, len(lines), "Was it cut off?"
        )


def is_long_json_lines(file: File) -> bool:
    """Whether it is read a line at a time, and never as a whole."""
    if file.size <= MAX_BYTES:
        return False
    with _opened(file) as stream:
        head = stream.read(_HEAD_CHARACTERS)
    return not _ARRAY.match(head) and _are_json_lines(head.split("\n"))


def _are_json_lines(lines: list[str]) -> bool:
    several = sum(line.startswith(("{", "[")) for line in lines) > 1
    return several and not any(line.rstrip() in ("{", "[") for line in lines)


def _line_records(lines: Iterable[str], file: File, reading: Reading) -> Iterator[tuple[int, Any]]:
    warned = False
    for line, source in enumerate(lines, 1):
        if source.strip():
            with reading.skipping():
                with _parsing(file, line - 1):
                    if not source.isascii() and _SURROGATE.search(source):  # It is not UTF-8.
                        data = source.encode(errors="surrogateescape")
                        source, _, assumed = decode(data, f"{file.path}:{line}")
                        if assumed and not warned:
                            warned = True
                            warn(ASSUMED, file.path, line)
                    record = json.loads(source)
                yield line, record


@contextmanager
def _opened(file: File) -> Iterator[TextIO]:
    try:
        with file.path.open("rb") as data:
            encoding = json.detect_encoding(data.read(4))
        with file.path.open(encoding=encoding, errors="surrogateescape") as stream:
            yield stream
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", file.path) from error
    except UnicodeError as error:
        cause = "this text has damaged characters"
        raise SortalError(cause, file.path, remedy="Save it as UTF-8 text.") from error


@contextmanager
def _parsing(file: File, lines_before: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = f"this is not JSON: {error.msg}, at column {error.colno}"
        raise SortalError(cause, file.path, lines_before + error.lineno) from error
    except (RecursionError, ValueError) as error:
        cause = "this JSON is nested too deeply, or holds too long a number"
        raise SortalError(cause, file.path, lines_before + 1) from error


@contextmanager
def reporting_bad_record(file: File, line: int) -> Iterator[None]:
    """Report a record of the wrong shape at its line."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        remedy = 'A record is like {"text": "Ada talks", "spans": [[0, 3, "speaker"]]}.'
        cause = f"this record cannot be read: {detail}"
        raise SortalError(cause, file.path, line, remedy) from error


def first(record: Mapping[str, Any], *keys: str, default: Any = ...) -> Any:
    """The value of the first of these keys that has one."""
    for key in keys:
        if record.get(key) is not None:
            return record[key]
    if default is ...:
        raise KeyError(keys[0])
    return default


def integer(value: object) -> int:
    """An offset, which a DataFrame may have saved as 3.0 or "3"."""
    if not (found := re.fullmatch(r"(-?\d{1,18})(?:\.0)?", str(value))):
        raise ValueError(f"{value!r:.40} is not a whole number")
    return int(found[1])


def string(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r:.40} is not a string")
    if _SURROGATE.search(value) or "\0" in value:
        raise ValueError(f"{value!r:.40} holds NUL or half of a surrogate pair")
    return value


def is_id_key(key: str) -> bool:
    return bool(_ID_KEY.fullmatch(key))


def id_keys(keys: Iterable[str]) -> list[str]:
    """The keys that may hold an id, the likeliest first. Beside another, `page` is a number."""
    return sorted(filter(is_id_key, keys), key=lambda key: key.lower() == "page")


def id_of(record: Mapping[str, Any]) -> str | None:
    if record.get(VERSION_KEY, FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"it has format version {record[VERSION_KEY]}, which needs a newer Sortal")
    return None if (key := _id_key(record)) is None else string(str(record[key]))


def _id_key(record: Mapping[str, Any]) -> str | None:
    others = (key for key in record if key.endswith("_id") and not _OTHER_ID.fullmatch(key))
    keys = [*id_keys(record), *others]
    return next((key for key in keys if isinstance(record[key], str | int)), None)


def text_of(record: Mapping[str, Any]) -> str | None:
    return None if (key := _text_key(record)) is None else string(record[key])


def _text_key(record: Mapping[str, Any]) -> str | None:
    return next((key for key in TEXT_KEYS if isinstance(record.get(key), str)), None)


def metadata_of(record: Mapping[str, Any], read: Container[str], file: File) -> Attributes:
    """The fields that are not the id, the text or one of `read`, and those inside `meta`."""
    known = VERSION_KEY, _id_key(record), _text_key(record)
    return metadata_in({k: v for k, v in record.items() if k not in known and k not in read}, file)


def metadata_in(fields: Mapping[str, Any], file: File) -> Attributes:
    """A list gives a key several values. What is nested more deeply is recorded as unread."""
    pairs = []
    for name, given in fields.items():
        is_group = name in METADATA_KEYS and isinstance(given, dict)
        for key, value in given.items() if is_group else [(name, given)]:
            items = [
                v
                for v in (value if isinstance(value, list | tuple) else [value])
                if v not in (None, {})
            ]
            if isinstance(key, str) and all(isinstance(v, str | int | float) for v in items):
                pairs += [(key, v if isinstance(v, str) else json.dumps(v)) for v in items]
            else:
                unread(file.path, f"the field {key}")
    return tuple((_UNSTORABLE.sub("\ufffd", k), _UNSTORABLE.sub("\ufffd", v)) for k, v in pairs)


def metadata_field(document: Document) -> dict[str, Any]:
    """The field that holds a document's metadata, if it has any."""
    values = grouped(document.metadata)
    inner = {key: each if len(each) > 1 else each[0] for key, each in values.items()}
    return {METADATA_KEYS[0]: inner} if inner else {}


def write_records(written: Iterable[Mapping[str, Any]], path: Path) -> None:
    lines = [json.dumps({**r, VERSION_KEY: FORMAT_VERSION}, ensure_ascii=False) for r in written]
    if path.suffix.lower() == ".json":
        write_text(path, "[\n" + ",\n".join(lines) + "\n]\n")
    else:
        write_text(path, "".join(f"{line}\n" for line in lines))
