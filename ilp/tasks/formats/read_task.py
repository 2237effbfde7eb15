"""Finding a task's files, and reading them whichever system they were written for."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from ilp.tasks.examples import bare_examples, sibling, signed_examples
from ilp.tasks.formats.hierarchy_files import (
    METARULES_FILE,
    POPPER_FILES,
    files_in,
    folder_hierarchy,
    hierarchy_files,
    several,
    split_files,
)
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

POSITIVES_FILE = "pos.txt"
ONTOLOGY_EXAMPLES = POSITIVES_FILE, "neg.txt"
IS_ALEPH = re.compile(r"^\s*:-\s*(use_module\(library\(aleph\)\)|begin_in_pos)", re.MULTILINE)
_IS_METAGOL = re.compile(
    r"^\s*(:-\s*(use_module|consult|ensure_loaded|\[).*\bmetagol\b|metarule\(|body_pred\(.*/)",
    re.MULTILINE,
)
_LAYOUTS = (
    "Give a folder with bk.pl and exs.pl, an Aleph .b file, a FOIL .d file, "
    "one .pl file for Aleph or Metagol, or a folder with an ontology and pos.txt."
)

Reader = Callable[[PrologProgram, Path, "Hierarchy | None", str | None], Task]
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
            reader, hierarchy = _reader_and_hierarchy(file, wordnet)
            program = sorted_program(hierarchy)
            task = reader(program, file, program.hierarchy, target)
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
    if (
        (file := task.source) is None
        or file.stem.lower() == "test"
        or file.name.lower() == POSITIVES_FILE
    ):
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
    if path.name.lower() in (*POPPER_FILES, *ONTOLOGY_EXAMPLES, METARULES_FILE, "test.pl"):
        return True
    if path.suffix.lower() in (".b", ".f", ".n", ".d", ".sorts"):
        return True
    return path.is_file() and path in hierarchy_files(path.parent)


def main_file(path: Path) -> Path:
    """The file that has the background knowledge of the task at `path`."""
    if not path.exists():
        near = [p.name for p in path.parent.iterdir()] if path.parent.is_dir() else []
        raise SortalError("there is no such task", path, remedy=suggestion(path.name, near))
    if not path.is_dir():
        if _is_of_ontology_task(path) and (positives := _ontology_task(path.parent)):
            return positives
        if path.name.lower() in POPPER_FILES:
            return sibling(path, "bk.pl")
        if path.suffix.lower() in (".f", ".n"):
            return sibling(path, f"{path.stem}.b")
        if path.suffix.lower() in (".b", ".d") or is_single_file(path):
            return path
        raise SortalError("this is not a task", path, remedy=_LAYOUTS)
    files = files_in(path, ".pl")
    found = [*files_in(path, ".b"), *files_in(path, ".d")]
    if any(file.name.lower() == "exs.pl" for file in files):
        return sibling(files[0], "bk.pl")
    found = found or [file for file in files if is_single_file(file)]
    if not found and (positives := _ontology_task(path)):
        return positives
    if not found and (examples := files_in(path, ".f")) and hierarchy_files(path):
        found = [file.with_suffix(".b") for file in examples]
    if not found:
        raise SortalError("there is no task in this folder", path, remedy=_LAYOUTS)
    if len(found) > 1:
        raise several(found, "tasks", "Name the file that you mean.")
    return found[0]


def _is_of_ontology_task(file: Path) -> bool:
    name = file.name.lower()
    if name in ONTOLOGY_EXAMPLES or not sibling(file, POSITIVES_FILE).exists():
        return name in ONTOLOGY_EXAMPLES
    if name == "bk.pl":
        return not sibling(file, "exs.pl").exists()
    return file.suffix.lower() != ".sorts" and file in hierarchy_files(file.parent)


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


def _reader(file: Path) -> Reader:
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


def _reader_and_hierarchy(file: Path, wordnet: bool) -> tuple[Reader, "Hierarchy | None"]:
    hierarchy = None
    if wordnet:
        from sorts import wordnet as read_wordnet

        hierarchy = read_wordnet()
    if file.name.lower() != POSITIVES_FILE:
        return _reader(file), folder_hierarchy(file, hierarchy)
    from ilp.tasks.formats.ontology import read_ontology_task
    from sorts import load_sorts

    own, ontologies = split_files(ontology_files(file))
    if len(ontologies) > 1:
        raise several(ontologies, "ontologies")
    for each in (files := [*ontologies, *own]):
        hierarchy = load_sorts(each, hierarchy)
    return partial(read_ontology_task, files[0]), hierarchy


def ontology_files(positives: Path) -> list[Path]:
    """The hierarchy files for a `pos.txt`: those beside it, and in SML-Bench's layout its data."""
    folder = positives.parent
    shared = folder.resolve().parent.parent / "data"
    is_problem = folder.resolve().parent.name == "lp" and shared.is_dir()
    return [*hierarchy_files(folder), *(hierarchy_files(shared) if is_problem else ())]


def _ontology_task(folder: Path) -> Path | None:
    """The `pos.txt` of a folder, or of its one learning problem in SML-Bench's layout."""
    problems = [*folder.glob("lp/*/pos.txt"), *folder.glob("owl/lp/*/pos.txt")]
    found = [file for file in files_in(folder, ".txt") if file.name.lower() == POSITIVES_FILE]
    if len(found := found or sorted(problems)) > 1:
        remedy = f"Name the folder that you mean, such as {found[0].parent}."
        raise several([file.parent for file in found], "learning problems", remedy)
    if found and not ontology_files(found[0]):
        remedy = "Put an OWL, Turtle, N-Triples or OBO file beside it."
        raise SortalError("there is no ontology for these examples", found[0], remedy=remedy)
    return found[0] if found else None


@contextmanager
def open_task(task: Task | FilePath, timeout: float | None = None) -> Iterator[Task]:
    """The task as it is given, or read from a path and closed afterwards."""
    if isinstance(task, Task):
        yield task
    else:
        with read_task(task, timeout=timeout) as read:
            yield read
