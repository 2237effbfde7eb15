"""The format of a tagger's file: a heading that Prolog can read, then JSON. It holds no code."""

import json
import os
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from case_frames.languages import language_of
from case_frames.pipelines import adopted, label_to_record, language_in, preferring
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath
from prolog.support.output_guard import MODEL, seal
from sorts import WORDNET_VERSION

FORMAT_VERSION = 1  # Raise this with any change to the features or their hashes.
MOST_BYTES = 1 << 31  # Of all the arrays in a file, unpacked.
HEADING = re.compile(r"\A(?:%[^\n]*\n|\s)*+sortal_tagger\((\d{1,9})\)\.\s*+(?:end_of_file\.)?")
# What reading the data of a damaged file can raise.
_DAMAGE = ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error

Built = TypeVar("Built")


def is_tagger(text: str) -> bool:
    return bool(HEADING.match(text))


def holds_tagger(path: FilePath) -> bool:
    """Whether a path, which may be a folder or a binary file, is that of a tagger."""
    if not (Path(path).is_file() and os.access(path, os.R_OK)):
        return False
    with Path(path).open("rb") as file:
        opening = file.read(4096).replace(b"\0", b"")  # So that UTF-16 reads as ASCII.
    return is_tagger(opening.decode("ascii", "ignore"))


def file_text(saved: dict[str, Any], pipeline: str) -> str:
    label = label_to_record(pipeline)
    parser = {"language": language_in(label).code, "language_model": label}
    saved = {"made_with": {"wordnet": WORDNET_VERSION, **parser}, **saved}
    lines = (f'"{key}": {json.dumps(value, default=_packed)}' for key, value in saved.items())
    title = "% A tagger's weights, from Sortal.\n"
    rest = f"sortal_tagger({FORMAT_VERSION}).\nend_of_file.\n{{\n" + ",\n".join(lines) + "\n}\n"
    return title + seal((title + rest).split("\n"), MODEL) + rest


def parse_file(text: str, file: str, build: Callable[[dict[str, Any]], Built]) -> Built:
    """What `build` makes of the saved data. If it fails on them, the file is damaged."""
    if not (heading := HEADING.match(text)):
        raise SortalError("this is not a tagger", file, remedy="Make one with --learner winnow.")
    if int(heading[1]) != FORMAT_VERSION:
        cause = f"this tagger has format {heading[1]}, not {FORMAT_VERSION}"
        is_newer = int(heading[1]) > FORMAT_VERSION
        remedy = "Upgrade Sortal to read it." if is_newer else "Learn it again from its corpus."
        raise SortalError(cause, file, remedy=remedy)
    try:
        saved = json.loads(text[heading.end() :], object_hook=_Unpacker())
        made_with = saved["made_with"]
        if (then := made_with["wordnet"]) != WORDNET_VERSION:
            cause = f"learned with wordnet {then}, but {WORDNET_VERSION} is installed"
            warn(f"{cause}: fills may differ", file)
        if "language" in made_with:
            language_of(typed(made_with["language"], str))
        with preferring(adopted(typed(made_with["language_model"], str), file)):
            return build(saved)
    except SortalError as error:
        raise SortalError(error.cause, file, remedy=error.remedy) from error
    except _DAMAGE as error:
        cause = f"this tagger is damaged ({type(error).__name__}: {error!s:.100})"
        raise SortalError(cause, file, remedy="Copy it again, or learn it again.") from error


def typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < 1 << 48):
        raise TypeError(f"{value!r} is out of place")
    return value


def _packed(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise SortalError(f"a tagger cannot be saved with a {type(value).__name__} in its state")
    data = b64encode(zlib.compress(value.tobytes(), 3)).decode()
    return {"dtype": value.dtype.str, "shape": value.shape, "zlib": data}


class _Unpacker:
    """Turns each packed array back into one, up to `MOST_BYTES` in all."""

    def __init__(self) -> None:
        self.room = MOST_BYTES

    def __call__(self, entry: dict[str, Any]) -> Any:
        if entry.keys() != {"dtype", "shape", "zlib"} or not isinstance(entry["zlib"], str):
            return entry
        dtype, shape = np.dtype(entry["dtype"]), [typed(size, int) for size in entry["shape"]]
        self.room -= (size := prod(shape) * dtype.itemsize)
        if dtype.kind not in "biuf" or self.room < 0:
            raise ValueError("an array is too large, or not of numbers")
        stream = zlib.decompressobj()
        data = stream.decompress(b64decode(entry["zlib"]), size + 1)
        if not stream.eof:
            raise ValueError("an array has the wrong size")
        return np.frombuffer(data, dtype).reshape(shape).copy()
