"""Smaller forms of a program, which may or may not be as exact."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from ilp.induction.limits import broken_limits, with_invented
from ilp.induction.programs.program import BestProgram, Program
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.terms import Clause, Compound, Term, Var, substitute, variables


def simplify(best: BestProgram, prefix: str) -> None:
    """Shorten the best program for as long as it stays exact. New predicates get this prefix."""
    task, program = best.task, None
    while program is not best.program and not task.bias.metarules:
        program = best.program
        factored = _factored(program, prefix) if task.bias.invent else ()
        for clauses in (*_without_one(program), *factored):
            extended = with_invented(task, clauses)
            if best.seconds_left <= 0 or _breaks_limits(extended, clauses, program):
                continue
            shorter = best.tested(clauses, may_table=bool(program.tabled))
            if shorter and shorter.is_exact and best.offer(shorter):
                break


def _breaks_limits(task: Task, clauses: Sequence[Clause], original: Program) -> bool:
    return any(broken_limits(task, clause) for clause in clauses if clause not in original.clauses)


def _without_one(program: Program) -> Iterator[list[Clause]]:
    """The program less one clause or literal. No predicate or binding that is needed goes."""
    clauses = list(program.clauses)
    heads = Counter(indicator(clause.head) for clause in clauses)
    for place, clause in enumerate(clauses):
        if heads[indicator(clause.head)] > 1:
            yield clauses[:place] + clauses[place + 1 :]
    for place, clause in enumerate(clauses):
        for number, goal in enumerate(clause.body):
            shorter = Clause(clause.head, clause.body[:number] + clause.body[number + 1 :])
            unbound = set(variables(goal)) - set(variables((clause.head, *clause.body[:number])))
            if indicator(goal) not in program.invented and unbound.isdisjoint(
                variables(shorter.term)
            ):
                yield [*clauses[:place], shorter, *clauses[place + 1 :]]


def _factored(program: Program, prefix: str) -> Iterator[list[Clause]]:
    """Muggleton's intra-construction: clauses that differ in one literal become one clause, which
    calls a new predicate with a clause for each of those literals."""
    taken = {name for name, _ in program.predicates}
    name = next(f"{prefix}{n}" for n in count(1) if f"{prefix}{n}" not in taken)
    alike: dict[Term, list[tuple[Clause, int, Compound]]] = defaultdict(list)
    for clause in program.clauses:
        for number, goal in enumerate(clause.body):
            rest = clause.head, *clause.body[:number], *clause.body[number + 1 :]
            call = Compound(name, tuple(var for var in variables(goal) if var in variables(rest)))
            numbered = {var: Var(f"V{n}") for n, var in enumerate(variables(rest))}
            alike[substitute((*rest, call), numbered)].append((clause, number, call))
    for group in sorted(alike.values(), key=len, reverse=True):
        first, number, call = group[0]
        if call.args and len(group) * len(first.body) > len(first.body) + 1 + len(group):
            caller = Clause(first.head, (*first.body[:number], call, *first.body[number + 1 :]))
            joined = [clause for clause, _, _ in group[1:]]
            kept = [
                caller if each is first else each for each in program.clauses if each not in joined
            ]
            yield [*kept, *(Clause(head, (clause.body[n],)) for clause, n, head in group)]
