"""The sources of a query, by kind. Sorting them imports nothing that only documents need."""

import os
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ilp.queries.task_source import task_file, task_hierarchies
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath, read_text
from sorts import is_hierarchy_file, load_sorts
from sorts.sorted_variables import may_have_sorted_variables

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
_LINKS = re.compile(r"^subsort\(", re.MULTILINE).search
_KINDS = {
    ".db": "store",
    ".sorts": "sorts",
    ".valency": "valency",
    ".pl": "prolog",
    ".dial": "model",
}
_TABLES_ISA = "\n:- table isa/2"  # As `sortal sorts --out` writes, with rules for plain swipl.
_ABOUT_DOCUMENTS = "store", "valency", "model", "facts", "extraction"


@dataclass
class Sources:
    """Only a task, or a .pl or .dial file, is ever run, whatever a document contains."""

    facts: "Tagged | None" = None
    format: str | None = None
    wordnet: bool | None = None  # By default it is under all sorts but a task's. Text needs it.
    task: Path | None = None  # Its main file.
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
            may_be_task = kind == "prolog" or not (kind or self.format)
            if may_be_task and (main := task_file(Path(path))):
                self._add_task(main)
            elif kind == "prolog":
                self._add_prolog(path)
            elif kind:
                self.files[kind].append(path)
            elif self._is_ontology(Path(path)):
                self.files["sorts"].append(path)
            else:
                self.others.append(path)

    def _is_ontology(self, path: Path) -> bool:
        if self.format and path.suffix.lower() in (".csv", ".tsv", ".xml"):
            return False
        return not path.is_dir() and is_hierarchy_file(path)

    def _add_prolog(self, path: FilePath) -> None:
        """A file of facts about sorts is a hierarchy, and its facts can still be called."""
        text = read_text(path)  # With sorted variables, it may have rules as well.
        is_hierarchy = is_hierarchy_file(path) or (
            bool(_LINKS(text)) and may_have_sorted_variables(text)
        )
        if is_hierarchy:
            try:
                load_sorts(path)
                self.files["sorts"].append(path)
            except SortalError as error:
                is_hierarchy = False
                warn(f"these facts are not taken as a hierarchy: {error.cause}", path, error.line)
        if not (is_hierarchy and _TABLES_ISA in text):
            self.files["prolog"].append(path)

    def _add_task(self, main: Path) -> None:
        if self.task and self.task.resolve() != main.resolve():
            cause = f"a query takes one task, and {self.task} is one"
            raise SortalError(cause, main, remedy="Query them one at a time.")
        self.task, own = main, [main, *task_hierarchies(main)]
        real = [os.path.realpath(path) for path in own]
        self.seen.update(real)
        for kind in "prolog", "sorts":  # The task's own files may be named as well.
            self.files[kind] = [f for f in self.files[kind] if os.path.realpath(f) not in real]
        self.files["sorts"][:0] = own[1:]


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
    kind = None if path.is_dir() else _KINDS.get(path.suffix.lower())
    text = read_text(path) if kind == "prolog" else ""
    return next((own for own, sign in OWN_FORMATS.items() if sign.search(text)), kind)
