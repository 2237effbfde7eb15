"""`check`: list all the problems of DIAL rules, of sorts, of a task or of Prolog files at once."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from ilp.tasks.formats.read_task import is_task, read_task
from ilp.tasks.sort_check import checker_for, data_problems, program_checker, rule_problems
from ilp.tasks.sort_rules import add_members, sorted_program
from prolog.errors import SortalError
from prolog.reading import read_program
from prolog.support.files import FilePath, read_text, with_encoding
from prolog.support.grouping import grouped
from prolog.terms import Clause
from sorts import Hierarchy, is_hierarchy_file, load_sorts, read_ontology
from sorts import wordnet as princeton_wordnet
from sorts.checking import SortChecker
from sorts.clashes import SortClash, clashes
from sorts.grammars import Problems

if TYPE_CHECKING:
    from pandas import DataFrame

# Reading warns of the first few of these, and here they are all listed.
_LISTED_ANYWAY = ".*(must be of the sort|is a member of|break their sorts|is not a sort)"


@with_encoding
def check(
    rules: FilePath, *more: FilePath, wordnet: bool = False, encoding: str | None = None
) -> "DataFrame":
    """One row for each problem. No document is read.

    A DIAL file is checked with its imports, and a model with its own sorts. Prolog files are
    checked against the task or the hierarchies that are given with them. Those extend WordNet if
    `wordnet` is set, or if the files name a sort that only WordNet has.
    """
    from pandas import DataFrame

    rows = [
        (str(p.file), p.line, *column_and_source(p), p.cause, p.remedy or "", str(p))
        for p in problems([rules, *more], wordnet)
    ]
    columns = ["file", "line", "column", "source", "cause", "remedy", "message"]
    return DataFrame(rows, columns=columns).astype({"line": "Int64", "column": "Int64"})


def problems(paths: Sequence[FilePath], wordnet: bool) -> list[SortalError]:
    files = grouped((_kind(Path(path)), path) for path in paths)
    if files["hierarchy"]:  # A task's bk.pl may be checked against other sorts.
        files["prolog"] += [path for path in files["task"] if Path(path).suffix.lower() == ".pl"]
        files["task"] = [path for path in files["task"] if path not in files["prolog"]]
    if files["task"] and (others := files["task"][1:] + files["hierarchy"]):
        remedy = "Check it by itself. A task's sorts are those in its folder."
        raise SortalError("this cannot be checked together with a task", others[0], remedy=remedy)
    found: list[SortalError] = []
    for path in files["dial"]:
        from ilp.patterns.check import dial_problems

        found += dial_problems(path)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _LISTED_ANYWAY)
        try:
            for path in files["model"]:
                found += _of_model(path)
            if files["task"]:
                found += _of_task(files["task"][0], files["prolog"], wordnet)
            elif files["hierarchy"] or files["prolog"]:
                found += _of_program(
                    files["hierarchy"], files["prolog"], wordnet or not files["hierarchy"]
                )
        except Problems as several:
            found += several.errors
    return found


def _kind(path: Path) -> str:
    if path.is_dir() or is_task(path) or path.suffix.lower() in (".b", ".f", ".n", ".d"):
        return "task"
    if is_hierarchy_file(path):
        return "hierarchy"
    if path.suffix.lower() != ".pl":
        return "dial"
    return "model" if "\nsortal_model(" in read_text(path) else "prolog"


def column_and_source(problem: SortalError) -> tuple[int | None, str]:
    """The column and the text of the line, which only the problems of DIAL rules know."""
    source = getattr(problem, "source", None)
    return getattr(problem, "column", None), source.line_text(problem.line or 1) if source else ""


def _of_model(path: FilePath) -> Iterator[SortalError]:
    from ilp.models.load_model import load_model

    model = load_model(path)
    checker = SortChecker(model.knowledge.hierarchy)
    yield from clashes(checker.hierarchy)
    for source in read_program(model.text, path):
        if source.clause and source.clause.body:
            yield from filter(None, [checker.problem(source.clause, path, source.line)])


def _of_task(path: FilePath, theories: Iterable[FilePath], wordnet: bool) -> Iterator[SortalError]:
    with read_task(path, wordnet=wordnet) as task:
        program = task.background
        if task.hierarchy is None:
            for theory in theories:
                read_program(read_text(theory), theory)
            return
        checker = checker_for(task)
        yield from clashes(task.hierarchy)
        yield from data_problems(program, checker, task.read)
        yield from rule_problems(program, checker, task.targets)
        for theory in theories:
            for source in program.read(program.plain(read_text(theory), str(theory)), str(theory)):
                if source.clause:
                    yield from filter(None, [checker.problem(source.clause, theory, source.line)])


def _of_program(
    hierarchies: Sequence[FilePath], files: Sequence[FilePath], wordnet: bool
) -> list[SortalError]:
    """WordNet is brought in if the files name a sort that only it can give."""
    hierarchy = princeton_wordnet() if wordnet else Hierarchy()
    try:
        for path in hierarchies:
            hierarchy = load_sorts(path, hierarchy)
    except Problems:
        if wordnet:
            raise
        return _of_program(hierarchies, files, wordnet=True)
    found = [problem for path in hierarchies for problem in _of_assertions(path, hierarchy)]
    if not files:
        return clashes(hierarchy) + found
    with closing(sorted_program(hierarchy)) as program:
        for path in files:
            program.add(read_text(path), str(path))
        for name, arity, *_ in program.undefined_calls([("isa", 2)]):
            program.declare(name, arity)  # It may be a fact about documents.
        hierarchy = add_members(program, ()) or hierarchy
        checker = program_checker(program)
        found += [*data_problems(program, checker), *rule_problems(program, checker)]
    if not wordnet and any(name in princeton_wordnet() for name in checker.unknown_sorts):
        return _of_program(hierarchies, files, wordnet=True)
    return clashes(hierarchy) + found


def _of_assertions(path: FilePath, hierarchy: Hierarchy) -> Iterator[SortalError]:
    """The facts of an ontology, whose values may be outside the ranges of their properties."""
    checker = SortChecker(hierarchy)
    for fact in read_ontology(path, lines=False).facts if hierarchy.signatures else ():
        if problem := checker.problem(Clause(fact), path):
            yield SortClash(f"in {fact}, {problem.cause}", path, chain=problem.chain)
