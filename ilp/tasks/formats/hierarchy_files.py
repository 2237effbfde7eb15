"""Which of the files in a task's folder are its sort hierarchy."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import catch_warnings

from prolog.deadline import DeadlinePassed
from prolog.errors import SortalError, warn
from prolog.support.files import files_read, read_text

if TYPE_CHECKING:
    from sorts import Hierarchy

METARULES_FILE = "metarules.pl"
POPPER_FILES = ("bk.pl", "exs.pl", "bias.pl")
_PROGRAMS = (".pl", ".b")
_NEVER = (".b", ".f", ".n", ".d", ".txt", ".md", ".toml", "")
_AMBIGUOUS = (".csv", ".tsv", ".pl", ".pro", ".prolog", ".xml")
_LOADS = re.compile(
    r":-\s*(?:\[|(?:consult|include|ensure_loaded|use_module|load_files)\()(?:[^.]|\.\S)*+"
)
_IMPORT_THEM = "Write one .sorts file that imports those that you mean."


def files_in(folder: Path, suffix: str | None = None) -> list[Path]:
    """Those with a suffix, or all, but for hidden files and test examples."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", folder) from error
    return [
        path
        for path in paths
        if suffix in (None, path.suffix.lower())
        and not path.name.lower().startswith((".", "test."))
        and path.is_file()
    ]


def hierarchy_files(folder: Path, main: Path | None = None) -> list[Path]:
    """The `.sorts` files and ontologies. If there is no ontology, tables and facts of sorts too.

    A file that a program in the folder names is that program's own data, and no hierarchy.
    """
    files = [file for file in files_in(folder) if file != main]
    own = [file for file in files if file.suffix.lower() == ".sorts"]
    others = [
        file
        for file in files
        if file.suffix.lower() not in (*_NEVER, ".sorts")
        and file.name.lower() not in (*POPPER_FILES, METARULES_FILE)
    ]
    if not (others := _not_named(others)):
        return own
    import sorts

    sure = [f for f in others if f.suffix.lower() not in _AMBIGUOUS and sorts.is_hierarchy_file(f)]
    possible = (file for file in others if not own or file.suffix.lower() == ".xml")
    return own + (sure or list(filter(sorts.is_hierarchy_file, possible)))


def _not_named(files: list[Path]) -> list[Path]:
    for program in files_in(files[0].parent) if files else ():
        if program.suffix.lower() in _PROGRAMS and set(files) - {program}:
            with suppress(SortalError):
                text = read_text(program)
                files = [file for file in files if file == program or not _names(text, file)]
    return files


def _names(program: str, file: Path) -> bool:
    """Whether a program has the name of a file, or for Prolog a directive that loads its stem."""
    if file.stem not in program:
        return False
    program = re.sub(r"(?m)^[ \t]*%.*", "", program)
    loaded = " ".join(_LOADS.findall(program)) if file.suffix.lower() == ".pl" else ""
    return file.name in program or bool(re.search(rf"\b{re.escape(file.stem)}\b", loaded))


def with_imports(file: Path) -> list[Path]:
    """A hierarchy file and those that it imports, as far as they can be read."""
    from sorts import load_sorts

    with suppress(SortalError), catch_warnings(action="ignore"), files_read() as read:
        load_sorts(file)
    return list(dict.fromkeys(each.resolve() for each in (file, *read)))


def _not_imported(files: Sequence[Path]) -> list[Path]:
    """The files that no other of them imports. Of files that import one another, the first."""
    kept = list(files)
    for file in files:
        if len(kept) > 1 and file in kept:
            imported = with_imports(file)
            kept = [other for other in kept if other == file or other.resolve() not in imported]
    return kept


def split_files(files: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The one `.sorts` file that is not imported, if there is one, and the other such files."""
    roots = _not_imported(files)
    own = [file for file in roots if file.suffix.lower() == ".sorts"]
    if len(own) > 1:
        raise several(
            own, ".sorts files", "Put their statements in one, or have one import the rest."
        )
    return own, [file for file in roots if file not in own]


def several(files: Sequence[Path], what: str, remedy: str = _IMPORT_THEM) -> SortalError:
    cause = f"there are several {what} here: {', '.join(file.name for file in files)}"
    return SortalError(cause, files[0].parent, remedy=remedy)


def folder_hierarchy(main: Path, base: "Hierarchy | None") -> "Hierarchy | None":
    """The hierarchy beside a task in Prolog. Only a `.sorts` file is sure to be meant as one, so
    any other file that cannot serve is reported and left out."""
    if not (files := hierarchy_files(main.parent, main)):
        return base
    from sorts import load_sorts

    own, others = split_files(files)
    if own or len(others) > 1:
        for file in others:
            warn(f"this is not taken for the task's hierarchy. {_IMPORT_THEM}", file)
        return load_sorts(own[0], base) if own else base
    try:
        return load_sorts(others[0], base)
    except DeadlinePassed:
        raise
    except SortalError as error:
        cause = f"{others[0].name} is not taken for the task's hierarchy: {error.cause}"
        warn(cause, error.file or others[0], error.line)
        return base
