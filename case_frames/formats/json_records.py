"""The records of a JSON file, one a line or all in an array, each with its first line."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from case_frames.formats.reading import File, Reading
from prolog.errors import SortalError
from prolog.files import write_text

FORMAT_VERSION = 1
VERSION_KEY = "sortal"
TEXT_KEYS = ("text", "doctext", "content", "data", "body")
WORD_KEYS = ("tokens", "words")

_ID_KEY = re.compile(
    r"(?:doc(?:ument)?[_ ]?)?(?:id|key)|doc(?:ument)?|file[_ ]?(?:name)?|page", re.I
)
_ARRAY = re.compile(r"\s*\[(?=\s*[\[{\]])")
_GAP = re.compile(r"[\s,]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def records(file: File, reading: Reading) -> Iterator[tuple[int, Any]]:
    """A bad line of JSON Lines costs that line. In other JSON, it costs the rest of the file."""
    text, decoder = file.text, json.JSONDecoder()
    array = _ARRAY.match(text)
    lines = text.split("\n")
    if not array and sum(line.startswith(("{", "[")) for line in lines) > 1 and _are_whole(lines):
        for line, source in enumerate(lines, 1):
            if source.strip():
                with reading.skipping():
                    with _decoding(file, line - 1):
                        record = json.loads(source)
                    yield line, record
        return
    at, counted, line = array.end() if array else 0, 0, 1
    while (at := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if array and text[at] == "]":
            array, at = None, at + 1
            continue
        line, counted = line + text.count("\n", counted, at), at
        with _decoding(file, 0):
            record, at = decoder.raw_decode(text, at)
        yield line, record
    if array:
        raise SortalError(
            "the file ends inside its array", file.path, len(lines), "Was it cut off?"
        )


def _are_whole(lines: list[str]) -> bool:
    return not any(line.rstrip() in ("{", "[") for line in lines)


@contextmanager
def _decoding(file: File, lines_before: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = f"this is not JSON: {error.msg}, at column {error.colno}"
        raise SortalError(cause, file.path, lines_before + error.lineno) from error
    except (RecursionError, ValueError) as error:
        cause = "this JSON is nested too deeply, or holds too long a number"
        raise SortalError(cause, file.path, lines_before + 1) from error


@contextmanager
def understanding(file: File, line: int) -> Iterator[None]:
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


def whole(value: object) -> int:
    """An offset, which a data frame may have saved as 3.0 or "3"."""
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


def id_of(record: Mapping[str, Any]) -> str | None:
    if record.get(VERSION_KEY, FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"it has format version {record[VERSION_KEY]}, which needs a newer Sortal")
    keys = [*filter(is_id_key, record), *(key for key in record if key.endswith("_id"))]
    return next((string(str(record[k])) for k in keys if isinstance(record[k], str | int)), None)


def text_of(record: Mapping[str, Any]) -> str | None:
    return next((string(record[k]) for k in TEXT_KEYS if isinstance(record.get(k), str)), None)


def write_records(written: Iterable[Mapping[str, Any]], path: Path) -> None:
    lines = [json.dumps({**r, VERSION_KEY: FORMAT_VERSION}, ensure_ascii=False) for r in written]
    if path.suffix.lower() == ".json":
        write_text(path, "[\n" + ",\n".join(lines) + "\n]\n")
    else:
        write_text(path, "".join(f"{line}\n" for line in lines))
