"""Prolog goals over documents, sorts, rules and extractions together."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain
from threading import Lock
from typing import TYPE_CHECKING, Any, Self, cast

from case_frames.documents import Document
from case_frames.graphs import GRAPH_FACTS, Graphs
from case_frames.knowledge import Knowledge
from ilp.engine.database import Database
from ilp.extraction.store.store import Store
from ilp.models.clausal.checks import imported_clauses
from ilp.models.model import add_runtime
from ilp.models.outside_annotations import Tagged
from ilp.queries.goal_names import GoalChecker
from ilp.queries.sources import Sources, facts_text, tables_of
from ilp.queries.stored_relations import MODULE, StoredRelations, clause_for
from ilp.tasks.program import Program, indicator
from prolog.errors import SortalError, warn
from prolog.interning import Indicator
from prolog.printing import format_term
from prolog.reading import Operator, read_program, read_term
from prolog.support.files import read_text, with_encoding
from prolog.tables import data_frame
from prolog.terms import Compound, Term, Var, compound, substitute, variables

if TYPE_CHECKING:
    from pandas import DataFrame

    from ilp.queries.sources import QuerySource

_EFFECTS = {
    *("assert", "asserta", "assertz", "retract", "retractall", "abolish"),
    *("flag", "set_flag", "nb_setval", "op", "set_prolog_flag"),
}
_WITHOUT_REPEATS = """
:- forall(( lists:member(Fact, [subsort(_, _), isa(_, _), slot(_, _, _, _)]),
            predicate_property(Fact, dynamic) ),
          ( findall(Fact, distinct(Fact), Facts), retractall(Fact), maplist(assertz, Facts) )).
"""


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
    """Sources opened for many goals: documents, a model, extractions, sorts and Prolog files."""

    @with_encoding
    def __init__(
        self,
        *sources: "QuerySource",
        facts: "Tagged | None" = None,
        format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        found = Sources()
        for source in sources:
            found.add(source)
        self._operators: list[Operator] = []
        self._lock = Lock()
        self._declared: set[Indicator] = set()
        self._own: set[Indicator] = set()
        with ExitStack() as stack:
            knowledge = found.knowledge()
            stores = [stack.enter_context(Store(path)) for path in found.files["store"]]
            stores = [stack.enter_context(found.reanalysed(each, knowledge)) for each in stores]
            self._stored = StoredRelations(stores, frozenset(found.extractions or ()))
            program = self._program(found)
            stack.callback(program.close)
            documents = found.read_documents(format)
            tables = tables_of(found, knowledge, documents, facts, self._stored)
            self._database = Database(tables, program)
            self._checker = GoalChecker(knowledge.hierarchy, self._own, self._has_clause)
            self._ungraphed: list[Document] | None = documents
            names = self._merge_facts() if found.files["facts"] else [d.id for d in documents]
            repeated = (name for name, times in Counter(names).items() if times > 1)
            for name in chain(repeated, self._stored.twice(names)):
                cause = f"two sources have the document {format_term(name)}"
                raise SortalError(cause, remedy="Give either the documents or their facts.")
            self._closing = stack.pop_all()

    def _program(self, found: Sources) -> Program:
        program, model = Program(), found.model
        program.support(MODULE)
        for path in found.files["facts"]:
            program.add(facts_text(path, model), str(path))
        for path in found.files["prolog"]:
            self._add_prolog(program, str(path))
        if found.files["facts"] and found.files["sorts"]:
            cause = "these facts keep the sorts that they were written with"
            warn(f"{cause}. To apply a sorts file, give the documents", found.files["facts"][0])
        if model is None:
            add_runtime(program)
        else:
            model.add_to(program)
        return program

    def _add_prolog(self, program: Program, path: str) -> None:
        text = read_text(path)
        sources = read_program(text, path)
        clauses = [source.clause for source in sources if source.clause]
        clauses += imported_clauses(sources, path)
        program.add(text, path, clauses)
        self._own.update(indicator(clause.head) for clause in clauses)
        for source in sources:
            match source.directive:
                case Compound("op", (int(priority), str(kind), str(name))):
                    self._operators.append((priority, kind, name))

    def _merge_facts(self) -> list[str]:
        """Files of facts may each say the same about sorts and slots. Give their documents."""
        prolog = self._database.prolog_for(("document", "subsort", "isa"))
        prolog.load_text(_WITHOUT_REPEATS)
        return [str(answer["D"]) for answer in prolog.solutions("document(D)")]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def query(self, goal: Term, **options: Any) -> "DataFrame":
        """A row for each distinct answer. It takes the options of `KnowledgeBase.query`."""
        parsed, shown = self._checked(goal, options)
        return self._solve(compound("distinct", shown, parsed), self._stored.answer, options)

    def has_effects(self, goal: Term) -> bool:
        """Whether a goal, or a clause that it may call, can change the answers to later goals."""
        return not _EFFECTS.isdisjoint(self._database.program.reachable(self._read(goal)[0]))

    def stream(self, goal: Term, take: Callable[["DataFrame"], None], **options: Any) -> int:
        """Hand the rows of `query` to `take`, some at a time, as they are found. Count them."""
        parsed, shown = self._checked(goal, options)
        names = [var.name for var in shown]
        # Hidden variables are not collected as well. No goal can have these names.
        hidden = {var: Var(f"_#{var.name}") for var in shown}
        options = {f"_#{name}" if name in names else name: each for name, each in options.items()}
        found: Term = compound("distinct", shown, parsed)
        if (first := options.get("first")) and first > 0:
            found, options["first"] = compound("limit", first, found), first + 1
        sent = compound(",", found, _own(compound("emit", shown)))
        streamed = substitute(compound(";", sent, compound(",", _own("flush"), "fail")), hidden)

        def listener(question: Term) -> str:
            if isinstance(question, Compound) and question.name == "answers":
                rows = cast("tuple[Term, ...]", question.args[0])
                whole = [row for row in rows if isinstance(row, tuple) and len(row) == len(names)]
                take(data_frame(names, whole))
            return self._stored.answer(question)

        return len(self._solve(streamed, listener, options))

    def _read(self, goal: Term) -> tuple[Term, tuple[Var, ...]]:
        parsed = read_term(goal, operators=self._operators) if isinstance(goal, str) else goal
        return parsed, tuple(var for var in variables(parsed) if not var.name.startswith("_"))

    def _checked(self, goal: Term, options: dict[str, Any]) -> tuple[Term, tuple[Var, ...]]:
        """The goal as it is to be run. Parameters among the `options` are respelt in place."""
        parsed, shown = self._read(goal)
        given = [var for var in variables(parsed) if isinstance(options.get(var.name), str)]
        bindings = tuple(compound("=", var, options[var.name]) for var in given)
        parsed, *bound = cast("tuple[Any, ...]", self._checker.checked((parsed, *bindings)))
        options.update((each.args[0].name, each.args[1]) for each in bound)
        return parsed, shown

    def _has_clause(self, head: Term) -> bool:
        with self._lock:
            prolog = self._database.prolog_for(head)
            return prolog.holds("clause(Head, _Body), _Body \\= sortal_stored:_", Head=head)

    def _solve(
        self, goal: Term, listener: Callable[[Term], str], options: dict[str, Any]
    ) -> "DataFrame":
        program = self._database.program
        if self._ungraphed is not None and GRAPH_FACTS & program.reachable(goal):
            Graphs(Knowledge().analyse(self._ungraphed)).add_facts(self._database.tables)
            self._ungraphed = None
        if self._stored.stores:  # Inferences grow with the store, so time is the limit.
            options = {"inferences": math.inf} | options
        with self._lock, self._stored.reading():
            prolog = self._database.prolog_for(goal)
            if new := sorted(self._stored.columns().keys() - self._declared):
                program.add("".join(map(clause_for, new)))
                self._declared.update(new)
            return prolog.query(compound(",", _own("begin"), goal), listener=listener, **options)


def _own(goal: Term) -> Term:
    return compound(":", "sortal_stored", goal)
