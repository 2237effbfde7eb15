"""Finding a task's files, and reading them whichever system they were written for."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from ilp.tasks.examples import bare_examples, sibling, signed_examples
from ilp.tasks.program import Indicator, PrologProgram, format_indicators
from ilp.tasks.sort_check import warn_of_sorts
from ilp.tasks.sort_rules import sorted_program
from ilp.tasks.task import Task, with_aggregates_unbound
from prolog.deadline import DeadlinePassed, deadline
from prolog.errors import SortalError, suggestion, warn
from prolog.support.files import FilePath, read_text, with_encoding
from prolog.terms import Compound

if TYPE_CHECKING:
    from sorts import Hierarchy

METARULES_FILE = "metarules.pl"
POPPER_FILES = ("bk.pl", "exs.pl", "bias.pl")
IS_ALEPH = re.compile(r"^\s*:-\s*(use_module\(library\(aleph\)\)|begin_in_pos)", re.MULTILINE)
_IS_METAGOL = re.compile(
    r"^\s*(:-\s*(use_module|consult|ensure_loaded|\[).*\bmetagol\b|metarule\(|body_pred\(.*/)",
    re.MULTILINE,
)
_LAYOUTS = (
    "Give a folder with bk.pl and exs.pl, an Aleph .b file, a FOIL .d file, "
    "or one .pl file for Aleph or Metagol."
)

TestExamples = tuple[tuple[Compound, ...], tuple[Compound, ...]]


@with_encoding
def read_task(
    path: FilePath,
    *,
    wordnet: bool = False,
    target: str | None = None,
    encoding: str | None = None,
    timeout: float | None = None,
    helpers: Collection[Indicator] = (),
) -> Task:
    """The task in a folder or a file. `target`, as `name` or `name/arity`, picks one of several.

    The examples of `helpers` are kept too, though they are not targets.
    It is an error if reading takes over `timeout` seconds.
    Its Prolog is left running: use the task in a `with`, or call `task.background.close()`.
    """
    if timeout is not None and not timeout > 0:
        raise SortalError(f"the time limit must be above 0, not {timeout}")
    file = main_file(Path(path))
    program = PrologProgram()
    try:
        with deadline(timeout):
            program = sorted_program(_hierarchy(file.parent, wordnet))
            task = _reader(file)(program, file, program.hierarchy, target)
            if not (task.modes or helpers) and task.hierarchy is None:
                remedy = "Define the background predicates, and declare a mode for each."
                raise SortalError(
                    "no predicate can go in the body of a clause", file, remedy=remedy
                )
            task = _with_metarules(with_aggregates_unbound(task), file)
            warn_of_sorts(task)
            return _with_examples_of(helpers, task)
    except BaseException as error:
        program.close()
        if isinstance(error, DeadlinePassed):
            remedy = "Look for a loop in it, or raise the timeout."
            cause = "the time ran out in reading the task"
            raise DeadlinePassed(cause, error.file or file, error.line, remedy) from None
        raise


def _with_examples_of(helpers: Collection[Indicator], task: Task) -> Task:
    """Any other example that is not of a target is reported."""
    sides = [task.positives, task.negatives]
    for side, examples in enumerate(task.read):
        sides[side] += tuple(atom for atom, _ in examples.others if atom.indicator in helpers)
        if others := [row for row in examples.others if row[0].indicator not in helpers]:
            subject = "the target is" if len(task.targets) == 1 else "the targets are"
            cause = f"{subject} {format_indicators(task.targets)}, so {others[0][0]} is left out"
            more = f", with {len(others) - 1} more" if len(others) > 1 else ""
            warn(cause + more, examples.file, others[0][1])
    return replace(task, positives=sides[0], negatives=sides[1])


def read_test(task: Task | FilePath) -> TestExamples | None:
    """The positive and negative test examples of the task's targets, or None if there are none."""
    if not isinstance(task, Task):
        with read_task(task) as whole:
            return read_test(whole)
    if (file := task.source) is None or file.stem.lower() == "test":
        return None
    groups: Sequence[Sequence[Compound]] = ()
    if file.suffix.lower() == ".d":
        from ilp.tasks.formats.foil import foil_tests

        groups = foil_tests(task, file)
    elif file.name.lower() != "bk.pl":
        files = {"pos": sibling(file, "test.f"), "neg": sibling(file, "test.n")}
        groups = [bare_examples(task.background, one, sign).atoms for sign, one in files.items()]
    elif (signed := sibling(file, "test.pl")).exists():
        groups = [group.atoms for group in signed_examples(task.background, signed)]
    if not any(groups):
        return None
    targets = task.targets
    positives, negatives = (tuple(a for a in g if a.indicator in targets) for g in groups)
    if not positives and not negatives:
        raise SortalError(f"no test example is of {format_indicators(targets)}", file.parent)
    return positives, negatives


def is_task(path: object) -> TypeGuard[FilePath]:
    """Whether this is a task and not documents. A broken task counts, so its error is reported."""
    if not isinstance(path, str | PathLike):
        return False
    try:
        return bool(main_file(Path(path)))
    except SortalError:
        names = (each.name.lower() for each in Path(path).glob("*"))
        return any(name == "bk.pl" or name.endswith((".b", ".f")) for name in names)


def named_like_a_task_file(path: Path) -> bool:
    """Test examples count too, though learning never reads them."""
    popper = path.name.lower() in (*POPPER_FILES, METARULES_FILE, "test.pl")
    return popper or path.suffix.lower() in (".b", ".f", ".n", ".d", ".sorts")


def main_file(path: Path) -> Path:
    """The file that has the background knowledge of the task at `path`."""
    if not path.exists():
        near = [p.name for p in path.parent.iterdir()] if path.parent.is_dir() else []
        raise SortalError("there is no such task", path, remedy=suggestion(path.name, near))
    if not path.is_dir():
        if path.name.lower() in POPPER_FILES:
            return sibling(path, "bk.pl")
        if path.suffix.lower() in (".f", ".n"):
            return sibling(path, f"{path.stem}.b")
        if path.suffix.lower() in (".b", ".d") or is_single_file(path):
            return path
        raise SortalError("this is not a task", path, remedy=_LAYOUTS)
    files = _files(path, ".pl")
    found = [*_files(path, ".b"), *_files(path, ".d")]
    if any(file.name.lower() == "exs.pl" for file in files):
        return sibling(files[0], "bk.pl")
    found = found or [file for file in files if is_single_file(file)]
    if not found and _files(path, ".sorts"):
        found = [file.with_suffix(".b") for file in _files(path, ".f")]
    if not found:
        raise SortalError("there is no task in this folder", path, remedy=_LAYOUTS)
    return _only(found, "tasks", "Name the file that you mean.")


def is_single_file(file: Path) -> bool:
    text = read_text(file)
    return bool(IS_ALEPH.search(text)) or _is_metagol(file, text)


def _is_metagol(file: Path, text: str) -> bool:
    return file.suffix.lower() == ".pl" and "learn" in text and bool(_IS_METAGOL.search(text))


def _with_metarules(task: Task, file: Path) -> Task:
    """A file of metarules beside a task that has none of its own is part of its bias."""
    if task.bias.metarules or not (beside := sibling(file, METARULES_FILE)).exists():
        return task
    from ilp.tasks.formats.metagol import read_metarules

    return replace(task, bias=replace(task.bias, metarules=read_metarules(beside)))


def _files(folder: Path, suffix: str) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", folder) from error
    return [
        path
        for path in paths
        if path.suffix.lower() == suffix
        and not path.name.lower().startswith((".", "test."))
        and path.is_file()
    ]


def _only(files: Sequence[Path], what: str, remedy: str) -> Path:
    if len(files) > 1:
        cause = f"there are several {what} here: {', '.join(file.name for file in files)}"
        raise SortalError(cause, files[0].parent, remedy=remedy)
    return files[0]


def _reader(file: Path) -> Callable[[PrologProgram, Path, "Hierarchy | None", str | None], Task]:
    if file.suffix.lower() == ".d":
        from ilp.tasks.formats.foil import read_foil

        return read_foil
    if file.name.lower() == "bk.pl":
        from ilp.tasks.formats.popper import read_popper

        return read_popper
    if file.suffix.lower() == ".b" or IS_ALEPH.search(read_text(file)):
        from ilp.tasks.formats.aleph import read_aleph

        return read_aleph
    from ilp.tasks.formats.metagol import read_metagol

    return read_metagol


def _hierarchy(folder: Path, wordnet: bool) -> "Hierarchy | None":
    files = _files(folder, ".sorts")
    if not files and not wordnet:
        return None
    import sorts

    base = sorts.wordnet() if wordnet else None
    if not files:
        return base
    return sorts.load_sorts(_only(files, ".sorts files", "Put their statements in one."), base)


@contextmanager
def open_task(task: Task | FilePath, timeout: float | None = None) -> Iterator[Task]:
    """The task as it is given, or read from a path and closed afterwards."""
    if isinstance(task, Task):
        yield task
    else:
        with read_task(task, timeout=timeout) as read:
            yield read
