"""Fingerprints of all that stands behind a result: data, learners and versions."""

import json
import platform
from collections.abc import Iterable
from hashlib import file_digest, sha256
from importlib.metadata import distributions
from pathlib import Path

from prolog.errors import SortalError
from prolog.swipl import installation

_PACKAGES = ("prolog", "sorts", "case_frames", "ilp")
_DISTRIBUTIONS = ("sortal", "numpy", "scipy", "clingo", "spacy", "en_core_web_sm")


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


def versions() -> dict[str, str]:
    """Sortal's source counts as well as its number, which an edit does not change."""
    root = Path(__file__).parents[2]
    installed = {name: d.version for name in _DISTRIBUTIONS for d in distributions(name=name)}
    return installed | {
        "sortal source": files_digest(root / package for package in _PACKAGES),
        "python": platform.python_version(),
        "swi-prolog": installation().version,
    }
