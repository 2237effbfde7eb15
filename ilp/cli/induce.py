"""`sortal induce`: a theory from an ontology, or an Aleph, Popper, FOIL or Metagol task."""

import sys
import time
from collections.abc import Sequence
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ilp
from ilp.cli.options import Force, Seed, Target, WordNet, task_file
from ilp.cli.startup import defer_numpy_imports
from ilp.cli.tables import print_table
from prolog.support.output_guard import guarded
from prolog.terms import Clause, format_clause, format_term

if TYPE_CHECKING:
    from ilp.induction.induce import Theory
    from ilp.induction.programs.program import Candidate
    from ilp.tasks.task import Task

SECONDS_BETWEEN_THEORIES = 2
UNCOVERED_SHOWN = 5
_LIMIT: dict[str, Any] = {"help": "Overrides the task's own.", "rich_help_panel": "Limits"}
Count = Annotated[int | None, Option(**_LIMIT)]


def induce(
    task: Annotated[Path, Argument(help="A task's folder, or its .b, .d or .pl file.")],
    out: Annotated[Path | None, Option(help="Write the theory to this Prolog file.")] = None,
    timeout: Annotated[float, Option(help="Seconds, after which the best so far is taken.")] = 60,
    strategy: Annotated[str, Option(help="default, foil or bottom.")] = "default",
    prove: Annotated[
        bool, Option("--prove", help="Search until no exact program can be smaller.")
    ] = False,
    start: Annotated[Path | None, Option(help="A theory to keep and add to.")] = None,
    folds: Annotated[int | None, Option(help="Cross-validate with this many folds.")] = None,
    check: Annotated[
        str | None, Option(help="Give the coverage of these clauses, or of this file's, and stop.")
    ] = None,
    invent: Annotated[
        bool | None, Option(help="Allow or forbid invented predicates, whatever the task says.")
    ] = None,
    metarules: Annotated[
        Path | None, Option(help="A file of metarules, which every clause must fit.")
    ] = None,
    trace: Annotated[bool, Option(help="Print each candidate and its gain on stderr.")] = False,
    inferences: Annotated[
        int | None, Option(min=1, help="The limit for a call of the background knowledge.")
    ] = None,
    max_body: Count = None,
    max_variables: Count = None,
    max_clauses: Count = None,
    depth: Count = None,
    noise: Count = None,
    min_positives: Count = None,
    min_precision: Annotated[float | None, Option(**_LIMIT)] = None,
    target: Target = None,
    wordnet: WordNet = False,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn a Prolog theory from an ontology, or an Aleph, Popper, FOIL or Metagol task."""
    began = time.monotonic()
    defer_numpy_imports()
    from ilp.induction.induce import THEORY

    limits: dict[str, Any] = {
        "max_body": max_body, "max_variables": max_variables, "max_clauses": max_clauses,
        "depth": depth, "noise": noise, "min_positives": min_positives,
        "min_precision": min_precision, "invent": invent, "metarules": metarules,
    }  # fmt: skip
    options: dict[str, Any] = {"strategy": strategy, "start": start, "inferences": inferences}
    options |= {"prove": prove, **limits}
    with (
        guarded(out, THEORY, start, metarules, task_file(task, out), force=force),
        ilp.read_task(task, wordnet=wordnet, target=target, timeout=timeout) as read,
    ):
        if check is not None:
            return _print_check(
                read, check, limits | {"start": start, "timeout": _left(timeout, began)}
            )
        if folds is not None:
            _print_folds(read, folds, timeout=timeout, seed=seed, **options)
            if out is None:
                return None
            began = time.monotonic()
        options |= {"trace": _print_candidate if trace else None, "improved": _Progress(began).show}
        theory = ilp.induce(read, timeout=_left(timeout, began), seed=seed, **options)
        if out is not None:
            theory.save(out)
        _print_theory(theory)
        return _print_test(read, theory)


def _left(timeout: float, began: float) -> float:
    return max(timeout - (time.monotonic() - began), min(timeout, 0.01))


class _Progress:
    def __init__(self, began: float) -> None:
        self.began = self.shown = began

    def show(self, clauses: Sequence[Clause], missed: int, wrong: int) -> None:
        if (now := time.monotonic()) - self.shown > SECONDS_BETWEEN_THEORIES:
            self.shown = now
            errors = f"misses {missed} positives and covers {wrong} negatives"
            print(f"After {now - self.began:.0f} s, the best theory {errors}:", file=sys.stderr)
            print(
                "".join(f"    {_one_line(clause)}\n" for clause in clauses), end="", file=sys.stderr
            )


def _one_line(clause: Clause) -> str:
    return format_clause(clause).replace("\n    ", " ")


def _print_candidate(candidate: "Candidate") -> None:
    counts = (
        f"+{candidate.positives:<6.0f} -{candidate.negatives:<6.0f} gain {candidate.gain:<8.1f}"
    )
    print(f"search {candidate.search:<3} {counts} {_one_line(candidate.clause)}", file=sys.stderr)


def _print_theory(theory: "Theory") -> None:
    print(theory.text.partition("\n% Generated from the sort hierarchy")[0].rstrip())
    if theory.uncovered:
        shown = ", ".join(f"{format_term(e):.80}" for e in theory.uncovered[:UNCOVERED_SHOWN])
        more = len(theory.uncovered) - UNCOVERED_SHOWN
        print(f"Uncovered: {shown}{f' and {more} more' if more > 0 else ''}.", file=sys.stderr)
    for note in theory.notes:
        print(note, file=sys.stderr)


def _print_test(task: "Task", theory: "Theory") -> None:
    """A FOIL file's own test cases. Other tasks keep theirs apart, for `sortal evaluate`."""
    from ilp.induction.induce import summary
    from ilp.tasks.formats.read_task import read_test
    from ilp.tasks.judging import judge

    if task.source and task.source.suffix.lower() == ".d" and (cases := read_test(task)):
        verdict = judge(task, theory.text, *cases)
        print(f"\n% Test cases, accuracy {verdict.accuracy:.3f}. {summary(verdict)}")


def _print_check(task: "Task", clause: str, limits: dict[str, Any]) -> None:
    from ilp.induction.induce import summary

    is_file = "(" not in clause or isfile(clause)  # noqa: PTH113 (a long text is no error here)
    check = ilp.check_clause(task, Path(clause) if is_file else clause, **limits)
    print(summary(check.verdict))
    for reason in check.excluded_by:
        print(f"Excluded: {reason}.")
    if not check.excluded_by:
        print("No limit excludes it. If a theory lacks it, other clauses cover its examples more")
        print("cheaply, or the search missed it: --trace shows which, and --start keeps it.")


def _print_folds(task: "Task", folds: int, **options: Any) -> None:
    table = ilp.cross_validate(task, folds, **options)
    print_table(table, decimals=3)
    accuracy = table["accuracy"]
    print(f"Mean accuracy {accuracy.mean():.3f}, standard deviation {accuracy.std():.3f}.")
