"""The facts, examples and rules of a program that break their signatures or the sorts of modes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from ilp.tasks.examples import Examples
from ilp.tasks.modes import Mode
from ilp.tasks.program import Indicator, PrologProgram, format_indicators
from ilp.tasks.task import Task
from prolog.errors import SortalError, warn
from prolog.support.grouping import grouped
from prolog.terms import Clause, Compound, Term, format_indicator, variables

if TYPE_CHECKING:
    from sorts import Hierarchy
    from sorts.checking import SortChecker
    from sorts.hierarchy import Signatures

MAX_REPORTS = 10


def warn_of_sorts(task: Task) -> None:
    """Report the first ill-sorted members, facts and examples of a task that has just been read."""
    if task.hierarchy is None:
        return
    from sorts.clashes import member_clashes

    problems = data_problems(task.background, checker_for(task), task.read)
    problems = chain(member_clashes(task.hierarchy), problems)
    for problem in islice(problems, MAX_REPORTS):
        warn(problem.cause, problem.file, problem.line)
    if next(problems, None):
        cause = f"more than {MAX_REPORTS} facts and examples break their sorts"
        warn(f"{cause}. `sortal check` lists them all", task.source)


def checker_for(task: Task) -> "SortChecker":
    """The modes that a task declares stand for the signatures that its hierarchy lacks."""
    return program_checker(task.background, () if task.infers_modes else (*task.heads, *task.modes))


def program_checker(program: PrologProgram, modes: Iterable[Mode] = ()) -> "SortChecker":
    from sorts.checking import SortChecker

    def is_member(term: Term, sort: str) -> bool:
        asks = isinstance(term, Compound | int | float)
        return asks and program.prolog.holds("isa(Term, Sort)", Term=term, Sort=sort)

    assert program.hierarchy is not None
    return SortChecker(program.hierarchy, _signatures(modes, program.hierarchy), is_member)


def _signatures(modes: Iterable[Mode], hierarchy: "Hierarchy") -> "Signatures":
    from sorts.signatures import ANY
    from sorts.statements import Signature

    found: dict[Signature, None] = {}
    for mode in (
        each for each in modes if each.goal.name not in ("isa", "=", ",") and not each.is_threshold
    ):
        sorts = [ANY] * len(mode.goal.args)
        for argument, place in mode.places.items():
            sort = hierarchy.canonical(argument.type)
            if sort in hierarchy and not hierarchy.is_built_in(sort):
                sorts[place] = sort
        if hierarchy.is_built_in(ANY):
            found[Signature(mode.goal.name, tuple(sorts))] = None
    by_predicate = grouped((each.indicator, each) for each in found)
    return {
        p: tuple(own)
        for p, own in by_predicate.items()
        if all({*s.arguments} != {ANY} for s in own)
    }


def data_problems(
    program: PrologProgram, checker: "SortChecker", examples: Sequence[Examples] = ()
) -> Iterator[SortalError]:
    """Those of the examples, and then those of the program's ground facts."""
    for group in examples:
        for atom, line in zip(group.atoms, group.lines, strict=True):
            if atom.indicator in checker.signatures and (
                problem := checker.problem(Clause(atom), group.file, line)
            ):
                yield problem
    for predicate in checker.signatures:
        if not _columns_fit(program, checker, predicate):
            goal = "sortal_inspection:fact(_Name, _Arity, Fact, File, Line)"
            rows: Any = program.using("inspection").solutions(
                goal, _Name=predicate[0], _Arity=predicate[1]
            )
            for row in rows:
                if not checker.is_well_sorted(fact := Clause(row["Fact"])):
                    place = program.given_place(row["File"], row["Line"])
                    yield from filter(None, [checker.problem(fact, *place)])


def _columns_fit(program: PrologProgram, checker: "SortChecker", predicate: Indicator) -> bool:
    """Whether one signature fits all the facts. Their distinct values show that far sooner."""
    columns = [program.column(predicate, place + 1) for place in range(predicate[1])]
    return any(
        all(
            checker.fits(v, sort)
            for values, sort in zip(columns, each.arguments, strict=True)
            for v in values
        )
        for each in checker.signatures[predicate]
    )


def rule_problems(
    program: PrologProgram, checker: "SortChecker", targets: Iterable[Indicator] = ()
) -> Iterator[SortalError]:
    """Those of the clauses that are not ground facts, and signatures with a wrong arity."""
    defined = {*program.own_predicates(), *targets}
    for (name, arity), signatures in checker.hierarchy.signatures.items():
        others = sorted(each for each in defined if each[0] == name)
        if others and (name, arity) not in defined:
            at = next(each for each in checker.hierarchy.declarations if each == signatures[0])
            cause = f"this signature is for {format_indicator(name, arity)}, but the program has"
            yield SortalError(f"{cause} {format_indicators(others)}", at.file, at.line)
    for text, file in [
        *program.sources,
        *((text, file) for file, text in program.consulted.items()),
    ]:
        for source in program.read(text, file):
            if source.clause and (source.clause.body or variables(source.clause.head)):
                yield from filter(None, [checker.problem(source.clause, file, source.line)])
