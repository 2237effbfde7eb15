"""Prolog goals over tasks, documents, sorts, rules and extractions together."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any, Self, cast

from case_frames.pipelines import Choice, chosen_pipeline, using_pipeline, with_pipeline
from ilp.queries import proofs
from ilp.queries.completion import Completer, Completion
from ilp.queries.goal_names import ROLE_PLACES, SORT_PLACES, GoalChecker
from ilp.queries.predicates import Predicate, clauses, named, predicates, printed_clause
from ilp.queries.program import QueryProgram
from ilp.queries.proofs import FOUND, Proof, ProofBuilder, proof_goal
from ilp.queries.running import Row, Supervisor, own_goal
from ilp.queries.sources import QuerySource, Sources
from ilp.tasks.program import indicator
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath, chosen_encoding, decoding, files_read, with_encoding
from prolog.tables import data_frame
from prolog.terms import (
    ANONYMOUS,
    Compound,
    Term,
    Var,
    compound,
    conjunction,
    conjuncts,
    format_indicator,
    format_term,
    substitute,
    subterms,
    variables,
)
from sorts.sorted_variables import plain_goal

if TYPE_CHECKING:
    from pandas import DataFrame

    from ilp.models.outside_annotations import Tagged

_EFFECTS = {
    *("assert", "asserta", "assertz", "retract", "retractall", "abolish"),
    *("flag", "set_flag", "nb_setval", "op", "set_prolog_flag"),
}
_ANALYSIS_FACTS = {
    *(("token", 2), ("mention", 2), ("predicate", 2)),
    *(("frame", 6), ("role", 3), ("filler", 3)),
}
# Only a goal with one of these names is checked, since checking may have to load WordNet.
_WITH_SORTS_OR_ROLES = {":", *(name for name, _ in SORT_PLACES | ROLE_PLACES)}


@with_encoding
@with_pipeline
def query(
    *sources: "QuerySource",
    goal: Term,
    facts: "Tagged | None" = None,
    format: str | None = None,
    wordnet: bool | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    **options: Any,
) -> "DataFrame":
    """The distinct answers to one goal. It takes the options of `KnowledgeBase.query`."""
    with Workspace(*sources, facts=facts, format=format, wordnet=wordnet) as workspace:
        return workspace.query(goal, **options)


class Workspace:
    """Sources opened for many goals: a task, documents, a model, extractions, sorts and Prolog.

    `model` is a file to take as the model, whatever it holds.
    """

    @with_encoding
    @with_pipeline
    def __init__(
        self,
        *sources: "QuerySource",
        model: FilePath | None = None,
        facts: "Tagged | None" = None,
        format: str | None = None,
        wordnet: bool | None = None,
        encoding: str | None = None,
        pipeline: Choice = None,
    ) -> None:
        self._model, self._facts, self._format, self._wordnet = model, facts, format, wordnet
        self._encoding, self._pipeline, self._lock = chosen_encoding(), chosen_pipeline(), RLock()
        self._open([list(each) if isinstance(each, Iterator) else each for each in sources])

    def _open(self, sources: list["QuerySource"]) -> None:
        found = Sources(self._facts, self._format, self._wordnet)
        with decoding(self._encoding), using_pipeline(self._pipeline), files_read() as read:
            if self._model:
                found.add(self._model, "model")
            for source in sources:
                found.add(source)
            self.program = QueryProgram(found)
        self._sources, self._inputs = sources, [*found.seen, *read]
        self._completer = Completer(self.program)
        self._builder = ProofBuilder(self.program, self._values)
        self._changed = False  # Whether a goal may have asserted or retracted something.

    def reload(self) -> None:
        """Read the sources again, and the files that goals have consulted.

        If one has an error, the workspace stays as it was.
        """
        with self._lock:
            old, changed = self.program, self._changed
            consulted = [row["File"] for row in old.inspect("consulted", Var("File"))]
            self._open([*self._sources, *consulted])
            old.close()
        if changed:
            warn("what earlier goals asserted or retracted is undone")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.program.close()

    def query(self, goal: Term, **options: Any) -> "DataFrame":
        """A row for each distinct answer. It takes the options of `KnowledgeBase.query`."""
        parsed, shown = self._checked(goal, options)
        rows = self._solve(compound(",", parsed, own_goal(compound("new_answer", shown))), options)
        return data_frame([var.name for var in shown], [tuple(row.values()) for row in rows])

    def has_effects(self, goal: Term) -> bool:
        """Whether a goal, or a clause that it may call, can change the answers to later goals."""
        return not _EFFECTS.isdisjoint(self.program.reached(self._read(goal)[0]))

    def stream(self, goal: Term, take: Callable[["DataFrame"], None], **options: Any) -> int:
        """Hand the rows of `query` to `take`, some at a time, as they are found. Count them."""
        return self.stream_rows(goal, lambda names, rows: take(data_frame(names, rows)), **options)

    def stream_rows(
        self, goal: Term, take: Callable[[Sequence[str], Sequence[Row]], None], **options: Any
    ) -> int:
        """Like `stream`, without pandas: `take` is given the variables' names and the rows."""
        return self._stream(*self._checked(goal, options), take, options)

    def write(self, goal: Term, out: FilePath, *, force: bool = False, **options: Any) -> int:
        """Write the rows of `query` to a .csv or .jsonl file, wholly or not at all. Count them."""
        from ilp.queries.answer_files import answer_file

        parsed, shown = self._checked(goal, options)
        if not shown:
            remedy = "Give it a variable that does not start with _."
            raise SortalError("this goal has no answers to write but true or false", remedy=remedy)
        with answer_file(out, [var.name for var in shown], self._inputs, force) as write:
            return self._stream(parsed, shown, lambda _, rows: write(rows), options)

    def why(self, goal: Term, first: int = 1, **options: Any) -> list[Proof]:
        """A proof of each of the first answers. It takes the options of `query`."""
        parsed, shown = self._checked(goal, options)
        with self._lock:
            self.program.program.support(proofs.MODULE)
            # An interpreter makes many inferences for each of Prolog's, so time is the limit.
            options = {"inferences": math.inf, "first": first if shown else 1} | options
            proved, steps = Var("#goal"), Var("#steps")
            asked = compound(",", proof_goal(parsed, shown, steps), compound("=", proved, parsed))
            rows: Any = self._solve(asked, options)
            return [self._builder.tree(row[proved.name], row[steps.name]) for row in rows]

    def predicates(self, word: str = "") -> "DataFrame":
        """The columns name, arity, source, usage, meaning and clauses. `word` keeps some rows."""
        from pandas import DataFrame

        rows = predicates(self.program, word)
        return DataFrame(rows, columns=list(Predicate._fields)).astype({"clauses": "Int64"})

    def listing(self, name: str | None = None) -> str:
        """The clauses of `name` or `name/arity`, or of all the user's predicates."""
        own = (each for each in predicates(self.program) if each.clauses is not None)
        chosen = named(self.program, name) if name else own
        return "\n".join("".join(f"{text}\n" for text in self._clauses(each)) for each in chosen)

    def complete(self, typed: str) -> list[Completion]:
        """The predicates, sorts or roles that may finish the last word of a goal."""
        return self._completer.complete(typed)

    def _clauses(self, predicate: Predicate) -> list[str]:
        """A built-in predicate is listed as the facts that hold."""
        if predicate.clauses is not None:
            return [*clauses(self.program, predicate)] or [f":- dynamic {predicate.indicator}."]
        head = Compound(predicate.name, tuple(Var(f"_{n}") for n in range(predicate.arity)))
        found = self._values(compound(",", head, compound("=", FOUND, head)))
        return [*map(printed_clause, found)] or [f"% {predicate.indicator} has no facts."]

    def _values(self, goal: Term) -> list[Term]:
        distinct = compound(",", goal, own_goal(compound("new_answer", FOUND)))
        return [row[FOUND.name] for row in self._solve(distinct, {})]

    def _stream(
        self,
        parsed: Term,
        shown: tuple[Var, ...],
        take: Callable[[Sequence[str], Sequence[Row]], None],
        options: dict[str, Any],
    ) -> int:
        names = [var.name for var in shown]
        # Hidden variables are not collected as well. No goal can have these names.
        hidden = {var: Var(f"_#{var.name}") for var in shown}
        options = {f"_#{name}" if name in names else name: each for name, each in options.items()}
        sent = compound(",", parsed, own_goal(compound("emit", shown)))
        streamed = substitute(compound("call_cleanup", sent, own_goal("flush")), hidden)
        limits = self.program.program.prolog.limits.but(answers=options.get("answers"))
        room = options.get("first") or limits.answers  # One answer more shows that it was passed.

        def take_whole(rows: Sequence[Row]) -> None:
            nonlocal room
            whole = [row for row in rows if isinstance(row, tuple) and len(row) == len(names)]
            if whole := whole[: math.ceil(min(room, len(whole)))]:
                room -= len(whole)
                take(names, whole)

        return len(self._solve(streamed, options, take_whole))

    def _read(self, goal: Term) -> tuple[Term, tuple[Var, ...]]:
        parsed = self.program.read(goal) if isinstance(goal, str) else goal
        return parsed, tuple(var for var in variables(parsed) if not var.name.startswith("_"))

    def _checked(self, goal: Term, options: dict[str, Any]) -> tuple[Term, tuple[Var, ...]]:
        """The goal as it is to be run. Parameters among the `options` are respelt in place."""
        parsed, shown = self._read(goal)
        program = self.program
        for part in conjuncts(parsed):
            if not isinstance(part, Compound | str | Var | tuple):
                raise SortalError(f"{format_term(part):.80} is not a goal")
            if part == "trace" and not program.defines(("trace", 0)):
                raise SortalError("there is no tracer", remedy="`why Goal` shows a proof.")
        called = {part.indicator for part in subterms(parsed) if isinstance(part, Compound)}
        only_rows = program.documents and program.documents.only_rows
        if only_rows and called & _ANALYSIS_FACTS - program.own:
            cause = "these sources hold extractions, but no tokens, mentions or frames"
            warn(f"{cause}. Add the documents, or store their facts with `sortal frames`")
        for name, arity in set(map(indicator, conjuncts(parsed))).intersection(program.targets):
            if not program.inspect("stated", Compound(name, (ANONYMOUS,) * arity)):
                cause = f"{format_indicator(name, arity)} is to be learned, and has no clauses"
                warn(f"{cause}. Give a theory too, or ask for pos/1 or neg/1")
        if not shown and not self.has_effects(parsed):  # A second proof would add nothing.
            options["first"] = options.get("first") or 1
        atoms = (part for part in subterms(parsed) if isinstance(part, str))
        if _WITH_SORTS_OR_ROLES.isdisjoint([*atoms, *(name for name, _ in called)]):
            return parsed, shown
        if program.program.hierarchy:
            parsed = plain_goal(parsed, program.hierarchy, program.rules(parsed))
        checker = GoalChecker(program.hierarchy, program.own, self._has_clause)
        given = [var for var in variables(parsed) if isinstance(options.get(var.name), str)]
        bindings = tuple(compound("=", var, options[var.name]) for var in given)
        parsed, *bound = cast("tuple[Any, ...]", checker.checked((parsed, *bindings)))
        options.update((each.args[0].name, each.args[1]) for each in bound)
        return parsed, shown

    def _has_clause(self, head: Term) -> bool:
        with self._lock:
            self.program.provide(head)
            return bool(self.program.inspect("stated", head))

    def _solve(
        self,
        goal: Term,
        options: dict[str, Any],
        take: Callable[[Sequence[Row]], None] | None = None,
    ) -> list[dict[str, Term]]:
        with self._lock:
            prolog, documents = self.program.program.prolog, self.program.documents
            stored = documents.stored if documents and documents.stored.stores else None
            seconds = prolog.limits.but(seconds=options.pop("seconds", None)).seconds
            start: list[Term] = [own_goal("begin")]
            if stored:  # Inferences grow with the store, so time is the limit.
                options = {"inferences": math.inf} | options
                start.append(compound(":", "sortal_stored", "begin"))
            with stored.reading() if stored else nullcontext():
                self._note_effects(self.program.provide(goal))
                supervisor = Supervisor(seconds, self.program.answer, take)
                whole = conjunction((*start, goal))
                return supervisor.run(partial(prolog.solutions, whole, **options))

    def _note_effects(self, names: set[str]) -> None:
        if self.program.inspect("same_worker", Var("Same"))[0]["Same"] == "no" and self._changed:
            warn("SWI-Prolog was restarted, so what earlier goals asserted or retracted is undone")
            self._changed = False
        self._changed |= not _EFFECTS.isdisjoint(names)
