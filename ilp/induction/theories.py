"""A learned theory: its clauses, its counts in SWI-Prolog, and what the user should know of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ilp.tasks.isa import isa_block
from ilp.tasks.judging import Verdict
from ilp.tasks.task import Task
from prolog.printing import format_clause, format_indicator
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text
from prolog.support.output_guard import sealed, sealed_kind, unsealed
from prolog.terms import Clause, Compound, subterms

THEORY = sealed_kind("theory")


@dataclass(frozen=True)
class Theory:
    clauses: tuple[Clause, ...]
    verdict: Verdict = field(repr=False)  # On the training examples.
    text: str = field(repr=False)
    uncovered: tuple[Compound, ...] = field(default=(), repr=False)
    stopped: str | None = None  # "deadline" or "interrupt", if the search was cut short.
    notes: tuple[str, ...] = field(default=(), repr=False)

    def save(self, path: FilePath) -> None:
        write_text(path, sealed(self.text, THEORY))

    def __str__(self) -> str:
        return "\n".join(map(format_clause, self.clauses))


def summary(verdict: Verdict) -> str:
    counts = [f"{verdict.true_positives} of {len(verdict.positives)} positives"]
    if verdict.negatives:
        counts.append(f"{verdict.false_positives} of {len(verdict.negatives)} negatives")
    unfinished = (verdict.limits, "passed a limit"), (verdict.errors, "threw or halted")
    troubles = "".join(f" {count} examples {what}." for count, what in unfinished if count)
    return f"Proves {' and '.join(counts)}, with {verdict.literals} literals.{troubles}"


def starting_text(task: Task, file: FilePath | None) -> str:
    """A starting theory, without what `theory_text` wrote around its clauses and will again."""
    text = unsealed(read_text(file)) if file else ""
    if task.hierarchy is not None:
        text = text.replace(isa_block(task.hierarchy), "")
    target = re.escape(format_indicator(*task.target))
    written = rf"^(% A theory of .*\n% Proves .*|:- (dynamic|discontiguous) {target}\.)$"
    return re.sub(written, lambda found: "\n" * found[0].count("\n"), text, flags=re.MULTILINE)


def theory_text(task: Task, start: str, clauses: Sequence[Clause], verdict: Verdict | None) -> str:
    """Text that plain `swipl` runs beside the background knowledge."""
    target, lines = format_indicator(*task.target), []
    if verdict is not None:
        lines.append(f"% A theory of {target}, from Sortal.\n% {summary(verdict)}\n")
    if start.strip():
        lines.append(f":- discontiguous {target}.\n\n{start.strip()}\n")
    elif not clauses:
        lines.append(f":- dynamic {target}.")
    lines += map(format_clause, clauses)
    goals = (part for clause in clauses for part in subterms(clause.body))
    tests_sorts = any(isinstance(g, Compound) and g.indicator == ("isa", 2) for g in goals)
    if task.hierarchy is not None and (tests_sorts or "isa(" in start):
        lines.append("\n" + isa_block(task.hierarchy).rstrip("\n"))
    return "\n".join(lines) + "\n"
