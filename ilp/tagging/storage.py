"""A tagger as text: a heading that Prolog can read, then JSON. Nothing in it is code."""

import json
import os
import re
import zlib
from base64 import b64decode, b64encode
from dataclasses import asdict
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from case_frames.knowledge import Knowledge
from case_frames.parsing import model_version
from ilp.tagging.combinations import COMBINATIONS
from ilp.tagging.context import TreeContext
from ilp.tagging.estimators import Estimators
from ilp.tagging.slots import Tally
from ilp.tagging.strategies import Strategy
from ilp.tagging.tagger import Tagger
from ilp.tagging.winnow import Winnow
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath
from prolog.support.output_guard import MODEL, seal
from sorts import WORDNET_VERSION

FORMAT_VERSION = 1  # Raise this with any change to the features or their hashes.
MOST_BYTES = 1 << 31  # Of all the arrays in a file, unpacked.
HEADING = re.compile(r"\A(?:%[^\n]*\n|\s)*+sortal_tagger\((\d{1,9})\)\.\s*+(?:end_of_file\.)?")
_OWN = "own "  # Before the name of a part that only the user's code can make.


def is_tagger(text: str) -> bool:
    return bool(HEADING.match(text))


def holds_tagger(path: FilePath) -> bool:
    """Whether a path, which may be a folder or a binary file, is that of a tagger."""
    if not (Path(path).is_file() and os.access(path, os.R_OK)):
        return False
    with Path(path).open("rb") as file:
        opening = file.read(4096).replace(b"\0", b"")  # So that UTF-16 reads as ASCII.
    return is_tagger(opening.decode("ascii", "ignore"))


def tagger_text(tagger: Tagger) -> str:
    context, knowledge = tagger.context, tagger.knowledge
    saved = {
        "made_with": _resources(),
        "template": tagger.template,
        "documents": tagger.documents,
        "slots": {name: asdict(tally) for name, tally in tagger.slots.items()},
        "strategy": asdict(tagger.strategy),
        "context": asdict(context) if type(context) is TreeContext else _own(context),
        "combination": _combination_name(tagger),
        "classifier": _classifier_name(tagger),
        "sorts": [text for text, _ in knowledge.sorts],
        "valency": [text for text, _ in knowledge.valency],
        "seen": tagger.seen.bytes,
        "state": dict(tagger.classifier.state()),
    }
    lines = (f'"{key}": {json.dumps(value, default=_packed)}' for key, value in saved.items())
    title = "% A tagger's weights, from Sortal.\n"
    rest = f"sortal_tagger({FORMAT_VERSION}).\nend_of_file.\n{{\n" + ",\n".join(lines) + "\n}\n"
    return title + seal((title + rest).split("\n"), MODEL) + rest


def parse_tagger(text: str, file: str, **parts: Any) -> Tagger:
    """`parts` are the context, combination or classifier that the file can only name."""
    if not (heading := HEADING.match(text)):
        raise SortalError("this is not a tagger", file, remedy="Make one with --learner winnow.")
    if int(heading[1]) != FORMAT_VERSION:
        cause = f"this tagger has format {heading[1]}, not {FORMAT_VERSION}"
        is_newer = int(heading[1]) > FORMAT_VERSION
        remedy = "Upgrade Sortal to read it." if is_newer else "Learn it again from its corpus."
        raise SortalError(cause, file, remedy=remedy)
    try:
        saved = json.loads(text[heading.end() :], object_hook=_Unpacker())
        return _tagger(saved, file, parts)
    except SortalError as error:
        raise SortalError(error.cause, file, remedy=error.remedy) from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        zlib.error,
    ) as error:
        cause = f"this tagger is damaged ({type(error).__name__}: {error!s:.100})"
        raise SortalError(cause, file, remedy="Copy it again, or learn it again.") from error


def _tagger(saved: dict[str, Any], file: str, parts: dict[str, Any]) -> Tagger:
    for part, version in _resources().items():
        if (then := saved["made_with"][part]) != version:
            warn(f"learned with {part} {then}, but {version} is installed: fills may differ", file)
    named = {part: saved[part] for part in ("context", "combination", "classifier")}
    for part, name in named.items():
        if isinstance(name, str) and name.startswith(_OWN):
            if part not in parts:
                cause = f"this tagger needs its {part}, {name.removeprefix(_OWN)}"
                raise SortalError(cause, file, remedy=f"Use Tagger.load(path, {part}=...).")
            named[part] = parts[part]
        elif part == "context":
            named[part] = TreeContext(tuple(name["without"]))
    sorts, valency = (tuple((_typed(t, str), file) for t in saved[k]) for k in ("sorts", "valency"))
    strategy = Strategy(**{key: _typed(marks, str) for key, marks in saved["strategy"].items()})
    knowledge, template = Knowledge(sorts, valency), _typed(saved["template"], str)
    tagger = Tagger(
        saved["slots"], strategy=strategy, knowledge=knowledge, template=template, **named
    )
    tagger.slots = {name: _tally(counts) for name, counts in saved["slots"].items()}
    tagger.documents = max(
        [_typed(saved["documents"], int), *(t.documents for t in tagger.slots.values())]
    )
    tagger.seen.bytes[:] = saved["seen"]
    tagger.classifier.restore(saved["state"])
    return tagger


def _tally(counts: dict[str, Any]) -> Tally:
    return Tally(**{key: _typed(counts[key], type(own)) for key, own in vars(Tally()).items()})


def _typed(value: Any, kind: type) -> Any:
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < 1 << 48):
        raise TypeError(f"{value!r} is out of place")
    return value


def _resources() -> dict[str, str]:
    return {"wordnet": WORDNET_VERSION, "language_model": model_version()}


def _own(part: Any) -> str:
    return _OWN + getattr(part, "__name__", type(part).__name__)


def _combination_name(tagger: Tagger) -> str:
    names = (name for name, each in COMBINATIONS.items() if each is tagger.combination)
    return next(names, _own(tagger.combination))


def _classifier_name(tagger: Tagger) -> str:
    classifier = tagger.classifier
    if isinstance(classifier, Estimators):
        kind = type(classifier.estimator)
        return kind.__name__ if kind.__module__.startswith("sklearn.") else _own(kind)
    return "winnow" if type(classifier) is Winnow else _own(classifier)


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
        dtype, shape = np.dtype(entry["dtype"]), [_typed(size, int) for size in entry["shape"]]
        self.room -= (size := prod(shape) * dtype.itemsize)
        if dtype.kind not in "biuf" or self.room < 0:
            raise ValueError("an array is too large, or not of numbers")
        stream = zlib.decompressobj()
        data = stream.decompress(b64decode(entry["zlib"]), size + 1)
        if not stream.eof:
            raise ValueError("an array has the wrong size")
        return np.frombuffer(data, dtype).reshape(shape).copy()
