"""Digests of what a result depends on: data, learners and versions."""

import json
import platform
from collections.abc import Iterable
from functools import cache
from hashlib import file_digest, sha256
from importlib.metadata import distributions
from pathlib import Path

from prolog.errors import SortalError
from prolog.swipl import installation

_PACKAGES = ("prolog", "sorts", "case_frames", "ilp")


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


def files_digest(paths: Iterable[Path]) -> str:
    """Of the names and bytes of these files, and of those under these folders, wherever kept."""
    parts = []
    try:
        for path in paths:
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                names = file.relative_to(path.parent).parts
                if file.is_file() and not any(
                    n.startswith((".", "__pycache__")) for n in names[1:]
                ):
                    with file.open("rb") as data:
                        parts.append((names, file_digest(data, "sha256").hexdigest()))
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", error.filename) from error
    return digest(parts)


@cache
def software() -> dict[str, str]:
    """What decides an analysis. Sortal's source counts, since an edit leaves its number alone."""
    root = Path(__file__).parents[2]
    source = files_digest(root / package for package in _PACKAGES)
    return _installed("sortal", "spacy", "en_core_web_sm") | {"sortal source": source}


def versions() -> dict[str, str]:
    """What decides the outcome of learning."""
    programs = {"python": platform.python_version(), "swi-prolog": installation().version}
    return software() | _installed("numpy", "scipy", "clingo") | programs


def _installed(*names: str) -> dict[str, str]:
    return {name: each.version for name in names for each in distributions(name=name)}
