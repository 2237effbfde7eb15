"""Prolog goals over tasks, documents, sorts, rules and extractions together."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from threading import RLock
from typing import TYPE_CHECKING, Any, Self, cast

from ilp.queries.goal_names import GoalChecker
from ilp.queries.program import QueryProgram
from ilp.queries.running import Row, Supervisor, own_goal
from ilp.queries.sources import QuerySource, Sources
from prolog.errors import warn
from prolog.support.files import FilePath, chosen_encoding, decoding, files_read, with_encoding
from prolog.tables import data_frame
from prolog.terms import Compound, Term, Var, compound, conjunction, substitute, subterms, variables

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
_WITH_SORTS_OR_ROLES = {"isa", "subsort", "kind_of", "filler", "role", "frame"}


@with_encoding
def query(
    *sources: "QuerySource",
    goal: Term,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> "DataFrame":
    """The distinct answers to one goal. It takes the options of `KnowledgeBase.query`."""
    with Workspace(*sources, facts=facts, format=format) as workspace:
        return workspace.query(goal, **options)


class Workspace:
    """Sources opened for many goals: documents, a model, extractions, sorts and Prolog files.

    `model` is a file to take as the model, whatever it holds.
    """

    @with_encoding
    def __init__(
        self,
        *sources: "QuerySource",
        model: FilePath | None = None,
        facts: "Tagged | None" = None,
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self._sources = [list(each) if isinstance(each, Iterator) else each for each in sources]
        self._model, self._facts, self._format = model, facts, format
        self._encoding, self._lock = chosen_encoding(), RLock()
        self._open()

    def _open(self) -> None:
        found = Sources(self._facts, self._format)
        with decoding(self._encoding), files_read() as read:
            if self._model:
                found.add(self._model, "model")
            for source in self._sources:
                found.add(source)
            self.program = QueryProgram(found)
        self._inputs = [*found.seen, *read]
        self._changed = False  # Whether a goal may have asserted or retracted something.

    def reload(self) -> None:
        """Read the sources again. If one has an error, the workspace stays as it was."""
        with self._lock:
            old, changed = self.program, self._changed
            self._open()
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
        parsed, shown = self._checked(goal, options)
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
        called = {part.indicator for part in subterms(parsed) if isinstance(part, Compound)}
        only_rows = program.documents and program.documents.only_rows
        if only_rows and called & _ANALYSIS_FACTS - program.own:
            cause = "these sources hold extractions, but no tokens, mentions or frames"
            warn(f"{cause}. Add the documents, or store their facts with `sortal frames`")
        atoms = (part for part in subterms(parsed) if isinstance(part, str))
        if _WITH_SORTS_OR_ROLES.isdisjoint([*atoms, *(name for name, _ in called)]):
            return parsed, shown
        checker = GoalChecker(program.hierarchy, program.own, self._has_clause)
        given = [var for var in variables(parsed) if isinstance(options.get(var.name), str)]
        bindings = tuple(compound("=", var, options[var.name]) for var in given)
        parsed, *bound = cast("tuple[Any, ...]", checker.checked((parsed, *bindings)))
        options.update((each.args[0].name, each.args[1]) for each in bound)
        return parsed, shown

    def _has_clause(self, head: Term) -> bool:
        with self._lock:
            self.program.provide(head)
            goal = "clause(Head, _Body), _Body \\= sortal_stored:_"
            return self.program.program.prolog.holds(goal, Head=head)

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
                answer = documents.answer if documents else lambda _: "[]"
                supervisor = Supervisor(seconds, answer, take)
                whole = conjunction((*start, goal))
                return supervisor.run(partial(prolog.solutions, whole, **options))

    def _note_effects(self, names: set[str]) -> None:
        if self.program.inspect("same_worker", Var("Same"))[0]["Same"] == "no" and self._changed:
            warn("SWI-Prolog was restarted, so what earlier goals asserted or retracted is undone")
            self._changed = False
        self._changed |= not _EFFECTS.isdisjoint(names)
