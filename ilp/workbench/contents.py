"""What a folder holds: corpora, rules, stores and the rest, told by names and first bytes."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Literal

from case_frames.formats import FORMATS
from case_frames.readers import is_left_out
from ilp.extraction.database import APPLICATION_ID

Kind = Literal["corpus", "rules", "tagger", "store", "extractions", "sorts", "bias"]

DEEPEST = 6  # Levels of folders that are searched.
MOST_SNIFFED = 200  # In a folder with more files, those with no telling extension are documents.

_HEAD = 4096
_BY_SUFFIX: dict[str, Kind] = {".dial": "rules", ".sorts": "sorts", ".bias": "bias"}
_COLLECTIONS = {suffix for each in FORMATS.values() if each.many for suffix in each.suffixes}
_TELLING = {".pl", ".db", ".sqlite", ".model", *_COLLECTIONS}
_OTHER = re.compile(
    r"(readme|licen[cs]e|copying)(\.\w+)?|__pycache__|node_modules|.*\.("
    r"valency|toml|ya?ml|lock|py|ipynb|sh|log|b|f|n|d|graphml|png|jpe?g|svg|pdf|zip|gz|db-\w+)",
    re.IGNORECASE,
)
_SIGNS: list[tuple[Kind | None, re.Pattern[bytes]]] = [
    ("store", re.compile(rb"\ASQLite format 3\0.{52}" + APPLICATION_ID.to_bytes(4), re.DOTALL)),
    (None, re.compile(rb"\ASQLite format 3\0|^sortal_facts\(", re.MULTILINE)),
    ("rules", re.compile(rb"^sortal_model\(", re.MULTILINE)),
    ("tagger", re.compile(rb"\A.{0,200}sortal[_ -]tagger", re.DOTALL | re.IGNORECASE)),
    ("extractions", re.compile(rb"^extraction_format\(", re.MULTILINE)),
    ("extractions", re.compile(rb"\A\W*document\W.*\btemplate\W.*\brecord\W.*\bslot\W")),
]


def contents(root: Path) -> dict[Kind, list[str]]:
    """The names of each kind, relative to `root`, the nearest first."""
    found = defaultdict[Kind, list[str]](list)
    _search(root, root, found, {root})
    return {
        kind: sorted(names, key=lambda name: (name.count("/"), name))
        for kind, names in found.items()
    }


def kind_of(path: str, sniff: bool = True) -> Kind | None:
    """A file that is a corpus, or belongs in one, is of the kind "corpus"."""
    name = path.rpartition(os.sep)[2]
    suffix = name[name.rfind(".") :].lower()
    if suffix in _BY_SUFFIX or _OTHER.fullmatch(name):
        return _BY_SUFFIX.get(suffix)
    if sniff or suffix in _TELLING:
        try:
            with Path(path).open("rb") as file:
                head = file.read(_HEAD)
        except OSError:
            head = b""  # Whoever reads it will say why that fails.
        for kind, sign in _SIGNS:
            if sign.search(head):
                return kind
    return "rules" if suffix == ".pl" else "corpus"


def entries(folder: Path, root: Path) -> list[os.DirEntry[str]]:
    """The files and folders in a folder, but for litter and links that lead out of `root`."""
    try:
        with os.scandir(folder) as listed:
            return [
                entry
                for entry in listed
                if not is_left_out(entry.name)
                and (not entry.is_symlink() or Path(os.path.realpath(entry)).is_relative_to(root))
                and (entry.is_file() or entry.is_dir())
            ]
    except OSError:
        return []


def _search(folder: Path, root: Path, found: dict[Kind, list[str]], entered: set[Path]) -> bool:
    """Add what the folder holds. True if that is documents and nothing else."""
    listed = entries(folder, root)
    files = [entry for entry in listed if entry.is_file()]
    sniff = len(files) <= MOST_SNIFFED
    documents = others = 0
    for file in files:
        kind = kind_of(file.path, sniff)
        whole = folder == root and Path(file.name).suffix.lower() in _COLLECTIONS
        if kind == "corpus" and not (whole and sniff):
            documents += 1
        elif kind is not None:
            others += 1
            _add(found[kind], Path(file), root)
    inner = []
    for entry in listed:
        if entry.is_dir() and not _OTHER.fullmatch(entry.name):
            real = Path(entry).resolve()
            if real not in entered and len(Path(entry).relative_to(root).parts) <= DEEPEST:
                entered.add(real)
                inner.append(_search(Path(entry), root, found, entered))
    pure = not others and all(inner) and bool(documents or inner)
    if documents or (pure and len(inner) > 1 and folder != root):
        _add(found["corpus"], folder, root)
    return pure


def _add(names: list[str], path: Path, root: Path) -> None:
    name = path.relative_to(root).as_posix()
    if name == name.encode(errors="replace").decode():  # A page can carry only UTF-8.
        names.append(name)
