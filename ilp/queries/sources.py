"""The sources of a query, by kind. Sorting them imports nothing that only documents need."""

import os
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text

if TYPE_CHECKING:
    from case_frames.readers import Source
    from ilp.extraction.store import Store
    from ilp.models.model import Model
    from ilp.models.outside_annotations import Tagged

QuerySource: TypeAlias = "FilePath | Model | Store | Source"

OWN_FORMATS = {
    "facts": re.compile(r"^sortal_facts\((\d+)\)", re.MULTILINE),
    "model": re.compile(
        r"^sortal_(model|relation|tagger)\(|^slot\(.*,\s*(one|many|distinct)\s*,", re.MULTILINE
    ),
    "extraction": re.compile(r"^extraction_format\(", re.MULTILINE),
}
_KINDS = {
    ".db": "store",
    ".sorts": "sorts",
    ".valency": "valency",
    ".pl": "prolog",
    ".dial": "model",
}
_ABOUT_DOCUMENTS = "store", "valency", "model", "facts", "extraction"


@dataclass
class Sources:
    """Only a .pl or .dial file is ever run, whatever a document contains."""

    facts: "Tagged | None" = None
    format: str | None = None
    files: dict[str, list[FilePath]] = field(default_factory=lambda: defaultdict(list))
    others: list["QuerySource"] = field(default_factory=list)  # For `DocumentFacts` to tell apart.
    seen: set[str] = field(default_factory=set)

    @property
    def about_documents(self) -> bool:
        return bool(self.others) or any(self.files[kind] for kind in _ABOUT_DOCUMENTS)

    def add(self, source: "QuerySource", kind: str | None = None) -> None:
        if (path := _path_of(source)) is None:
            self.others.append(source)
            if _is_a(source, "ilp.models.model", "Model"):
                self.seen.add(os.path.realpath(getattr(source, "file", "")))
        elif (real := os.path.realpath(path)) not in self.seen:
            self.seen.add(real)
            kind = kind or _kind(Path(path))
            (self.files[kind].append if kind else self.others.append)(path)


def _path_of(source: object) -> FilePath | None:
    """None for a text, and for anything else that is in memory."""
    if _is_a(source, "ilp.extraction.store", "Store"):
        source = getattr(source, "path", None)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and os.path.lexists(source)):
        return source
    from case_frames.readers import is_path

    return source if is_path(source) else None


def _is_a(source: object, module: str, name: str) -> bool:
    """`isinstance` without an import: a class that is not imported has no instances."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def _kind(path: Path) -> str | None:
    if path.suffix.lower() == ".b" and path.is_file():
        remedy = "Put its facts in a .pl file, and name that."
        raise SortalError("this is an Aleph task, not a document", path, remedy=remedy)
    kind = None if path.is_dir() else _KINDS.get(path.suffix.lower())
    text = read_text(path) if kind == "prolog" else ""
    return next((own for own, sign in OWN_FORMATS.items() if sign.search(text)), kind)
