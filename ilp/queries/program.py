"""The sources of a query in one Prolog. Built-in facts join it when a goal first reaches them."""

import math
from collections.abc import Collection, Iterator
from contextlib import ExitStack, nullcontext, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.queries import running, sort_relations
from ilp.queries.meanings import meanings
from ilp.queries.sources import Sources
from ilp.queries.task_source import (
    LoadedTask,
    add_examples,
    brings_assertions,
    load_task,
)
from ilp.tasks.isa import function_rules
from ilp.tasks.program import AS_PROLOG, Indicator, PrologProgram, facts_text, indicator
from ilp.tasks.sort_rules import add_members, expect_sort_rules, sorted_program, take_sort_rules
from prolog.errors import SortalError, warn
from prolog.reading import read_program
from prolog.support.files import FilePath, read_text
from prolog.support.grouping import grouped
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    String,
    Term,
    Var,
    compound,
    substitute,
    variables,
)
from sorts import Hierarchy, read_ontology, wordnet
from sorts.language import format_statement
from sorts.sources import load_with_counts, warn_of_missing

if TYPE_CHECKING:
    from ilp.queries.document_facts import DocumentFacts

_INSPECTION = Path(__file__).with_name("inspection.pl")
_ISA, _SUBSORT, _KIND_OF = ("isa", 2), ("subsort", 2), ("kind_of", 2)
# The parts of the runtime that need no model, with the names of their clauses.
_RUNTIME = {_KIND_OF: ("kind_of", "sortal_above", "sortal_below"), ("rule", 1): ("rule",)}


class QueryProgram:
    def __init__(self, found: Sources) -> None:
        self.found = found
        self.documents: DocumentFacts | None = None
        self.task = LoadedTask({})
        self._asserting: list[FilePath] = []  # The hierarchies that may have facts.
        self._reached: set[str] = set()
        self._supplied: set[Indicator] = set()
        self._names: dict[Term, str] = {}
        self._lines: dict[str, list[str]] = {}
        with ExitStack() as stack:
            if found.about_documents:
                if found.wordnet is False:
                    raise SortalError("the sorts of text need WordNet", remedy="Leave it on.")
                from ilp.queries import document_facts

                self.documents = document_facts.DocumentFacts(found, stack)
            self.program = self._empty_program()
            stack.callback(self.program.close)
            self.program.support(running.MODULE)
            self.program.support(_INSPECTION)
            if self.documents:
                self.documents.add_written_facts(self.program)
                self.program.hierarchy = self.documents.hierarchy_with_stored(self.program)
            before = self.program.own_predicates()
            self._add_own_files()
            # The predicates that the user's files define.
            self.own = {key for key, _ in self.program.own_predicates().items() - before.items()}
            isa = compound("isa", ANONYMOUS, ANONYMOUS)
            named = self.reached(isa) if self._has_sort_rules else set()
            if self.program.hierarchy:
                take_sort_rules(self.program)
            if self.documents:
                self.documents.finish(self.program, self.own)
                self.own |= self.program.own_predicates().keys() & sort_relations.PREDICATES
            self._add_members(named)
            for sign, examples in self.task.examples.items():
                if examples.atoms and (sign, 1) in self.own:
                    cause = f"{sign}/1 is defined already, so the task's examples are not added"
                    warn(cause, examples.file)
            self.close = stack.pop_all().close

    def _empty_program(self) -> PrologProgram:
        """It has the members of the hierarchy, unless they come with the facts of documents."""
        if self.documents:
            self._asserting = [path for path in self.found.files["sorts"] if _may_assert(path)]
            return sorted_program(self.documents.hierarchy if self.found.task else None)
        hierarchy = self._base if self.found.files["sorts"] or self.found.wordnet else None
        for path in self.found.files["sorts"]:
            hierarchy, left_out, assertions = load_with_counts(path, hierarchy)
            warn_of_missing(left_out, path)
            self._asserting += [path] if assertions else []
        return sorted_program(hierarchy)

    def _add_own_files(self) -> None:
        program = self.program
        if self.documents:
            expect_sort_rules(program)
        before = self._isa_clauses()
        if program.hierarchy:
            program.expected |= {str(path): read_text(path) for path in self.found.files["prolog"]}
        brought = self.found.task and brings_assertions(self.found.task)
        for path in self._asserting:
            if not (brought and path == self.found.files["sorts"][0]):
                self._add_assertions(path)
        if self.found.task:
            self.task = load_task(program, self.found.task)
        for path in self.found.files["prolog"]:
            program.add(read_text(path), str(path))
        self._has_sort_rules = self._isa_clauses() != before
        for key in program.hierarchy.signatures if program.hierarchy else ():
            if key not in meanings() and not program.prolog.defines(*key):
                program.declare(*key)

    def _add_members(self, named: Collection[str]) -> None:
        """`named` are the names that the user's clauses for `isa/2` reach, if there are any."""
        program, documents = self.program, self.documents
        if (hierarchy := program.hierarchy) is None:
            return
        stored = documents.stored if documents and documents.stored.stores else None

        def solve(goal: str, **values: Term) -> list[Any]:
            goal = f"sortal_stored:begin, {goal}" if stored else goal
            limit = math.inf if stored else None  # Inferences grow with the store.
            return program.prolog.solutions(goal, listener=self.answer, inferences=limit, **values)

        if named or hierarchy.signatures:
            atoms = [atom for examples in self.task.examples.values() for atom in examples.atoms]
            with stored.reading() if stored else nullcontext():
                self.provide(("isa", *named))
                add_members(program, None if documents else atoms, solve)
        if documents and not self.found.task:
            program.add_own(function_rules(hierarchy))

    def rules(self, goal: Term) -> Iterator[Clause]:
        """The user's rules that a goal may call."""
        names = self.reached(goal)
        for name, arity in self.own:
            if name in names and arity:
                head = Compound(name, tuple(Var(f"_A{place}") for place in range(arity)))
                found = "predicate_property(Head, number_of_rules(_N)), _N > 0, clause(Head, Body)"
                for row in self.program.prolog.solutions(
                    f"{found}, Rule = (Head :- Body)", Head=head
                ):
                    yield Clause.from_term(row["Rule"])

    def _add_assertions(self, path: FilePath) -> None:
        """The property assertions of an ontology are facts."""
        facts = grouped((fact.indicator, fact.args) for fact in read_ontology(path, False).facts)
        text = "".join(facts_text(*key, rows) for key, rows in facts.items())
        self.program.add(text, f"{path}{AS_PROLOG}")

    def _isa_clauses(self) -> int:
        counts = self.inspect("program_predicate", *_ISA, Var("Count"), ANONYMOUS, ANONYMOUS)
        return sum(row["Count"] for row in counts)

    @property
    def _base(self) -> Hierarchy:
        """A task's sorts stand alone, as they do in learning."""
        wanted = not self.found.task if self.found.wordnet is None else self.found.wordnet
        return wordnet() if wanted else Hierarchy()

    @property
    def hierarchy(self) -> Hierarchy:
        return self.program.hierarchy or self._base

    @property
    def targets(self) -> list[Indicator]:
        return self.task.targets

    def inspect(self, name: str, *arguments: Term) -> list[dict[str, Any]]:
        """The answers to a predicate of `inspection.pl`."""
        goal = compound(":", "sortal_query_inspection", compound(name, *arguments))
        return self.program.prolog.solutions(goal, inferences=math.inf)

    def read(self, text: str) -> Term:
        """A goal, under the operators that the files and earlier goals have declared."""
        try:
            (read,) = self.inspect("read_goal", String(text), Var("Goal"), Var("Names"))
        except SortalError as error:
            raise SortalError(f"{error.cause} in {text!r:.80}", remedy=error.remedy) from None
        named = {pair.args[1]: Var(pair.args[0]) for pair in read["Names"]}
        goal = read["Goal"]
        return substitute(goal, {var: named.get(var, ANONYMOUS) for var in variables(goal)})

    def reached(self, goal: Term) -> set[str]:
        """Every name in the goal and in the rules that it may call."""
        hidden = dict.fromkeys(variables(goal), ANONYMOUS)
        return set(self.inspect("reached", substitute(goal, hidden), Var("Names"))[0]["Names"])

    def provide(self, goal: Term) -> set[str]:
        """Load all that the goal may need, and give the names that it reaches."""
        while new := (names := self.reached(goal)) - self._reached:
            if wanted := [key for key in meanings() if key[0] in new and key not in self._supplied]:
                self._supply(wanted)
            self._reached |= new
        if self.documents:
            self.documents.provide(names)
            self.documents.check_places(chain([Clause("goal", (goal,))], self.rules(goal)))
        return names

    def _supply(self, wanted: Collection[Indicator]) -> None:
        program, defined = self.program, self.program.own_predicates()
        for key in wanted:
            # Links join the user's own, except in a task, whose background must keep its meaning.
            if key in defined and (key != _SUBSORT or self.found.task):
                continue
            if key in sort_relations.PREDICATES:
                program.support(sort_relations.MODULE)
                program.add_own(sort_relations.clause_for(*key))
            elif key[1] == 1 and key[0] in self.task.examples:
                add_examples(program, key[0], self.task.examples[key[0]])
            elif self.documents or not self._supply_without_documents(key):
                continue
            self._supplied.add(key)

    def _supply_without_documents(self, key: Indicator) -> bool:
        if key == _SUBSORT:
            prolog = self.program.prolog
            self.program.declare(*key)
            own = {(row["A"], row["B"]) for row in prolog.solutions("clause(subsort(A, B), true)")}
            prolog.add_facts("subsort", (e for e in self.hierarchy.edges() if e not in own), 2)
        elif key == _KIND_OF or (key in _RUNTIME and not self.found.task):
            from ilp.models.model import RUNTIME

            read = (each for each in read_program(RUNTIME) if each.clause)
            parts = (s for s in read if s.clause and indicator(s.clause.head)[0] in _RUNTIME[key])
            text = "".join(f"{RUNTIME[each.start : each.end]}\n" for each in parts)
            self.program.add_own(text, "runtime.pl")
        elif key == _ISA or (not self.found.task and _is_about_documents(key)):
            self.program.declare(*key)
        else:
            return False
        return True

    def answer(self, question: Any) -> str:
        """The reply to a goal that asks Python for facts."""
        if isinstance(question, Compound) and question.name == "sorts":
            return self._sort_relations.answer(*question.args)  # type: ignore[arg-type]
        return self.documents.answer(question) if self.documents else "[]"

    @cached_property
    def _sort_relations(self) -> sort_relations.SortRelations:
        return sort_relations.SortRelations(self.hierarchy)

    def defines(self, key: Indicator) -> bool:
        return key in self.program.own_predicates()

    def supplied(self) -> set[Indicator]:
        """The predicates whose clauses are Sortal's, and not the user's."""
        return self._supplied | (self.documents.predicates() if self.documents else set())

    def built_in(self) -> set[Indicator]:
        """The built-in predicates that have a use with these sources."""
        keys = {(sign, 1) for sign in self.task.examples}
        if self.program.hierarchy or not self.found.task:
            keys |= {_ISA, _SUBSORT, _KIND_OF, *sort_relations.PREDICATES}
        return keys | (self.documents.built_in() if self.documents else set())

    def usages(self, key: Indicator) -> list[str]:
        """The signatures of a predicate, or else its modes."""
        signatures = self.program.hierarchy.signatures.get(key) if self.program.hierarchy else None
        printed = (format_statement(each).strip() for each in signatures or ())
        usages = [text.removeprefix("predicate ").removesuffix(".") for text in printed]
        return usages or [*filter(None, dict.fromkeys(self._modes.get(key, ())))]

    @cached_property
    def _modes(self) -> dict[Indicator, list[str]]:
        return grouped(self.task.modes())

    def place(self, file: Term, line: Any) -> tuple[str | None, int | None]:
        """The user's name for a file that Prolog reports, and the line, if it is the file's own."""
        if not file or Path(str(file)).name.startswith("<text>#"):
            return None, None
        name = self._names.get(file) or self._names.setdefault(file, self._given_name(file))
        is_translated = name.endswith(AS_PROLOG) or name in self._ontologies
        return name.removesuffix(AS_PROLOG), None if is_translated else line or None

    @cached_property
    def _ontologies(self) -> set[str]:
        files = self.found.files
        return {self._given_name(str(f)) for f in files["sorts"] if f not in files["prolog"]}

    def _given_name(self, file: Term) -> str:
        path = Path(name := self.program.given_name(file))
        return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else name

    def lines(self, file: str | None) -> list[str]:
        """The lines of a user's file, as it was loaded."""
        if file and file not in self._lines:
            self._lines[file] = []
            loaded = {self.place(name or "", 1): text for text, name in self.program.sources}
            with suppress(SortalError):
                self._lines[file] = (loaded.get((file, 1)) or read_text(file)).split("\n")
        return self._lines.get(file or "", [])


def _may_assert(path: FilePath) -> bool:
    """For an ontology, the count of its assertions is cached, and its facts are not."""
    if Path(path).suffix.lower() == ".sorts":
        return "import" in read_text(path)
    return bool(load_with_counts(path, wordnet()).assertions)


def _is_about_documents(key: Indicator) -> bool:
    """Rules about documents may be given without any, and then they fail."""
    from case_frames.facts.optional import OPTIONAL
    from case_frames.facts.tables import Facts
    from case_frames.graphs import GRAPH_FACTS

    known = ("fill", 5), *OPTIONAL, *Facts([], Hierarchy()).tables.rows
    return key[0] in GRAPH_FACTS or key in known
