"""A theory's score, from running it in SWI-Prolog beside the task's background knowledge."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ilp.tasks.program import Indicator, PrologProgram, indicator
from ilp.tasks.task import Task
from prolog.deadline import DeadlinePassed, deadline
from prolog.errors import Place, SortalError
from prolog.knowledge_base import KnowledgeBase
from prolog.reading import read_program
from prolog.solving import Limits
from prolog.support.files import FilePath, read_text
from prolog.terms import Clause, Compound, String, Term, Var, compound, conjuncts, format_indicator

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["proved", "failed", "limit", "error"]

INFERENCES = 10_000_000
MAX_RESTARTS = 20  # After examples have stopped Prolog this often, the rest are not tried.
_BATCH = 5000
_BATCH_SECONDS = 5.0
_GRACE_SECONDS = 0.25  # An example may overrun by this, since killing Prolog means reloading.
_STATUSES: dict[str, Status] = {"p": "proved", "f": "failed", "l": "limit", "e": "error"}


@dataclass(frozen=True)
class Verdict:
    """The status of each example. One that met a limit or an error is wrong, whatever its sign."""

    positives: tuple[Status, ...]
    negatives: tuple[Status, ...]
    literals: int
    messages: tuple[str, ...] = ()  # Each distinct reason for a `limit` or an `error`.

    @property
    def true_positives(self) -> int:
        return self.positives.count("proved")

    @property
    def false_negatives(self) -> int:
        return self.positives.count("failed")

    @property
    def false_positives(self) -> int:
        return self.negatives.count("proved")

    @property
    def true_negatives(self) -> int:
        return self.negatives.count("failed")

    @property
    def limits(self) -> int:
        return (self.positives + self.negatives).count("limit")

    @property
    def errors(self) -> int:
        return (self.positives + self.negatives).count("error")

    @property
    def accuracy(self) -> float:
        total = len(self.positives) + len(self.negatives)
        return (self.true_positives + self.true_negatives) / total if total else math.nan

    def row(self) -> dict[str, float]:
        counts = ("true_positives", "false_negatives", "true_negatives", "false_positives")
        names = ("accuracy", *counts, "limits", "errors", "literals")
        sizes = {"positives": len(self.positives), "negatives": len(self.negatives)}
        return sizes | {name: getattr(self, name) for name in names}


def judge(
    task: Task,
    theory: str | Sequence[Clause],
    positives: Sequence[Compound] | None = None,
    negatives: Sequence[Compound] | None = None,
    *,
    inferences: int = INFERENCES,
    seconds: float = math.inf,
    file: Place = None,
) -> Verdict:
    """Try each example, by default the task's own, and leave the background as it was.

    `inferences` is for each example. Those not reached in `seconds` get the status `limit`.
    `file` names the theory in errors.
    """
    end = time.monotonic() + seconds
    inferences = int(min(Limits(inferences=inferences).inferences, 1 << 60))
    positives = task.positives if positives is None else positives
    negatives = task.negatives if negatives is None else negatives
    examples = [*positives, *negatives]
    terms: Sequence[Term] | None = None
    if isinstance(theory, str):
        theory = task.background.plain(theory, str(file or "the theory"))
    try:
        with deadline(max(seconds, 0) + _GRACE_SECONDS):
            terms = _terms(task, theory, file)
            with _installed(task, theory, terms, file) as (prolog, temporary):
                statuses, messages = _run(prolog, temporary, examples, inferences, end)
    except DeadlinePassed:
        statuses = ["limit"] * len(examples)
        messages = {f"{len(examples):,} examples were not tried: the time ran out": None}
        if terms is None:  # The background was still being loaded.
            terms = [source.term for source in read_program(str(theory), file)]
    split = len(positives)
    literals = count_literals(terms, task.targets)
    return Verdict(tuple(statuses[:split]), tuple(statuses[split:]), literals, tuple(messages))


def count_literals(terms: Sequence[Term], targets: Collection[Indicator]) -> int:
    """The literals in the rules, and the facts of the targets and of predicates that have rules.

    Rules for `isa/2` do not count.
    """
    rules = (term for term in terms if isinstance(term, Compound) and term.indicator == (":-", 2))
    defined = {*targets, *(indicator(rule.args[0]) for rule in rules)} - {("isa", 2)}
    count = 0
    for term in terms:
        match term:
            case Compound(":-", (Compound("isa", (_, _)), _)):
                pass
            case Compound(":-", (_, body)):
                count += 1 + len(conjuncts(body))
            case Compound() if term.indicator in defined:
                count += 1
    return count


def _terms(task: Task, theory: str | Sequence[Clause], file: Place) -> Sequence[Term]:
    if isinstance(theory, str):
        return _read(task.background, theory, file)
    return [clause.term for clause in theory]


@contextmanager
def _installed(
    task: Task, theory: str | Sequence[Clause], terms: Sequence[Term], file: Place
) -> Iterator[tuple[KnowledgeBase, list[Term]]]:
    """A knowledge base, and the clauses to add to it temporarily."""
    program = task.background
    for target in task.targets:
        program.declare(*target)
    prolog = program.using("judging")
    temporary = [part for term in terms for part in _simplified(term)]
    loaded = isinstance(theory, str) and any(map(_needs_loader, temporary))
    if not loaded and not _hides_library(prolog, temporary, task, file):
        yield prolog, temporary
        return
    program = copy(program)  # Loading this theory cannot be undone, so it gets its own Prolog.
    try:
        if loaded:
            program.add(str(theory), str(file or "the theory"))
        yield program.prolog, [] if loaded else temporary
    finally:
        program.close()


def _read(program: PrologProgram, text: str, file: Place) -> Sequence[Term]:
    goal = "sortal_source:read_terms(_Text, Terms, Problems)"
    answer: Any = program.using("source").solutions(
        goal, _Text=String(text.removeprefix("\ufeff"))
    )[0]
    if not answer["Problems"]:
        return [pair.args[1] for pair in answer["Terms"]]
    if "op(" in text or "use_module(" in text:  # Its own directives may change the syntax.
        return [source.term for source in read_program(text, file)]
    line, message, _, _ = answer["Problems"][0]
    raise SortalError(message, file or "the theory", line)


def _simplified(term: Term) -> list[Term]:
    """The term, but with one `table` or `dynamic` directive for each predicate that it names."""
    match term:
        case Compound(":-", (Compound("discontiguous" | "style_check", _),)):
            return []
        case Compound(":-", (Compound("table" | "dynamic" as name, (specs,)),)):
            each = specs if isinstance(specs, tuple) else conjuncts(specs)
            return [compound(":-", compound(name, spec)) for spec in each]
    return [term]


def _declared(term: Term) -> Indicator | None:
    """The predicate of a directive that judging.pl can carry out and undo."""
    match term:
        case Compound(
            ":-", (Compound("table" | "dynamic", (Compound("/", (str(name), int(n))),)),)
        ):
            return name, n
    return None


def _needs_loader(term: Term) -> bool:
    special = ((":-", 1), ("?-", 1), ("-->", 2), ("=>", 2))
    return isinstance(term, Compound) and term.indicator in special and not _declared(term)


def _heads(terms: Sequence[Term]) -> list[Term]:
    return [Clause.from_term(term).head for term in terms if not _declared(term)]


def _hides_library(prolog: KnowledgeBase, terms: Sequence[Term], task: Task, file: Place) -> bool:
    """Whether the clauses take the place of a library predicate. Impossible heads are errors."""
    for head in _heads(terms):
        if not isinstance(head, Compound | str):
            raise SortalError(f"{head!r:.60} cannot be the head of a clause", file)
    defined = {*map(indicator, _heads(terms)), *filter(None, map(_declared, terms))}
    others = sorted(defined - set(task.targets))
    for predicate in others:
        if not prolog.can_define(*predicate):
            cause = f"the theory defines {format_indicator(*predicate)}, which is built into Prolog"
            raise SortalError(cause, file)
    own = {*task.background.own_predicates(), ("isa", 2)} if others else ()
    return any(predicate not in own and prolog.defines(*predicate) for predicate in others)


def _run(
    prolog: KnowledgeBase,
    clauses: Sequence[Term],
    examples: Sequence[Compound],
    inferences: int,
    end: float,
) -> tuple[list[Status], dict[str, None]]:
    """Examples go in batches, but one by one through a batch that stopped Prolog."""
    given, letters, texts = Var("#examples"), Var("#letters"), Var("#messages")
    statuses: list[Status] = []
    messages: dict[str, None] = {}
    singly_until = restarts = 0
    while (done := len(statuses)) < len(examples) and restarts < MAX_RESTARTS:
        if (left := end - time.monotonic()) <= 0:
            break
        batch = tuple(examples[done : done + (1 if done < singly_until else _BATCH)])
        settings = tuple(clauses), inferences, min(left, _BATCH_SECONDS)
        goal = compound(":", "sortal_judging", compound("judge", *settings, given, letters, texts))
        (outcome,) = prolog.solve_each(
            *(goal, [given], [(batch,)], [letters, texts], 1),
            total_seconds=left + _GRACE_SECONDS,
            inferences=math.inf,
        )
        if outcome.answers:
            answer: Any = outcome.answers[-1]  # Others are from a findall/3 that met the limit.
            statuses += map(_STATUSES.__getitem__, answer[0])
            messages |= dict.fromkeys(answer[1])
            if "l" in answer[0]:
                reason = f"the limit of {inferences:,} inferences, or the stack's, was reached"
                messages[reason] = None
        elif len(batch) > 1:
            singly_until = done + len(batch)
        else:
            restarts += 1
            statuses.append("limit" if outcome.status == "limit" else "error")
            messages[outcome.message] = None
    if untried := len(examples) - len(statuses):
        reason = "the time ran out" if restarts < MAX_RESTARTS else "others kept stopping Prolog"
        messages[f"{untried:,} examples were not tried: {reason}"] = None
        statuses += ["limit"] * untried
    return statuses, messages


def evaluate_theory(
    theory_path: FilePath, task_path: FilePath, *, wordnet: bool = False, target: str | None = None
) -> "pd.DataFrame":
    """A row for the training examples, and one for the test examples if there are any."""
    import pandas as pd

    from ilp.tasks.formats.read_task import read_task, read_test

    theory = read_text(theory_path)
    with read_task(task_path, wordnet=wordnet, target=target) as task:
        parts = {"train": (task.positives, task.negatives), "test": read_test(task)}
        rows = [
            {"examples": name, **judge(task, theory, *examples, file=theory_path).row()}
            for name, examples in parts.items()
            if examples is not None
        ]
    return pd.DataFrame(rows)
