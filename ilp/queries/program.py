"""The sources of a query in one Prolog. Built-in facts join it when a goal first reaches them."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.queries import running
from ilp.queries.meanings import meanings
from ilp.queries.sources import Sources
from ilp.tasks.program import Indicator, PrologProgram
from prolog.errors import SortalError
from prolog.support.files import read_text
from prolog.terms import ANONYMOUS, String, Term, Var, compound, substitute, variables
from sorts import Hierarchy, load_sorts, wordnet

if TYPE_CHECKING:
    from ilp.queries.document_facts import DocumentFacts

_INSPECTION = Path(__file__).with_name("inspection.pl")
_RUNTIME = ("kind_of", 2), ("fill", 5), ("rule", 1)


class QueryProgram:
    def __init__(self, found: Sources) -> None:
        self.found, self.program = found, PrologProgram()
        self.documents: DocumentFacts | None = None
        self._provided: set[str] = set()
        with ExitStack() as stack:
            stack.callback(self.program.close)
            self.program.support(running.MODULE)
            self.program.support(_INSPECTION)
            if found.about_documents:
                from ilp.queries import document_facts

                self.documents = document_facts.DocumentFacts(found, self.program, stack)
            if found.files["sorts"]:
                _ = self.hierarchy  # Its errors belong to the opening.
            before = self.program.own_predicates()
            self._add_own_files()
            # The predicates that the user's files define.
            self.own = {key for key, _ in self.program.own_predicates().items() - before.items()}
            if self.documents:
                self.documents.finish(self.own)
            self.close = stack.pop_all().close

    def _add_own_files(self) -> None:
        for path in self.found.files["prolog"]:
            self.program.add(read_text(path), str(path))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        if self.documents:
            return self.documents.hierarchy
        hierarchy = wordnet()
        for path in self.found.files["sorts"]:
            hierarchy = load_sorts(path, hierarchy)
        return hierarchy

    def inspect(self, name: str, *arguments: Term) -> list[dict[str, Any]]:
        """The answers to a predicate of `inspection.pl`."""
        goal = compound(":", "sortal_query_inspection", compound(name, *arguments))
        return self.program.prolog.solutions(goal)

    def read(self, text: str) -> Term:
        """A goal, under the operators that the files and earlier goals have declared."""
        try:
            (read,) = self.inspect("read_goal", String(text), Var("Goal"), Var("Names"))
        except SortalError as error:
            raise SortalError(f"{error.cause} in {text!r:.80}", remedy=error.remedy) from None
        named = {pair.args[1]: Var(pair.args[0]) for pair in read["Names"]}
        return substitute(read["Goal"], dict.fromkeys(variables(read["Goal"]), ANONYMOUS) | named)

    def reached(self, goal: Term) -> set[str]:
        """Every name in the goal and in the rules that it may call."""
        hidden = dict.fromkeys(variables(goal), ANONYMOUS)
        return set(self.inspect("reached", substitute(goal, hidden), Var("Names"))[0]["Names"])

    def provide(self, goal: Term) -> set[str]:
        """Load all that the goal may need, and give the names that it reaches."""
        while new := (names := self.reached(goal)) - self._provided:
            if not self.documents:
                self._provide_without_documents(new)
            self._provided |= new
        if self.documents:
            self.documents.provide(names)
        return names

    def _provide_without_documents(self, names: Collection[str]) -> None:
        prolog = self.program.prolog
        wanted = {key for key in meanings() if key[0] in names}
        if ("isa", 2) in wanted:
            prolog.add_facts("isa", dict.fromkeys(self._memberships()), 2)
        if ("subsort", 2) in wanted:
            prolog.add_facts("subsort", self.hierarchy.edges(), 2)
        if wanted := wanted - self.own - {("isa", 2), ("subsort", 2)}:
            self._provide_empty_facts(wanted)

    def _memberships(self) -> Iterator[tuple[Term, str]]:
        for member, sorts in self.hierarchy.members.items() if self.found.files["sorts"] else ():
            yield from ((member, above) for sort in sorts for above in self.hierarchy.closure(sort))

    def _provide_empty_facts(self, wanted: set[Indicator]) -> None:
        """Rules about documents may be given without any, and then they fail."""
        from case_frames.facts.tables import Facts
        from case_frames.graphs import GRAPH_FACTS
        from ilp.models.model import add_runtime

        if wanted.intersection(_RUNTIME) and "sortal_ranked" not in self._provided:
            add_runtime(self.program)
            self._provided.add("sortal_ranked")
        tables = Facts([], Hierarchy()).tables
        for key in wanted:
            if key in tables or key[0] in GRAPH_FACTS:
                self.program.declare(*key)
