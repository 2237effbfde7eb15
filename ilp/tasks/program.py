"""Background knowledge: its source text, the Prolog that runs it, and questions about both."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.tasks.isa import GENERATED, isa_block, without_isa_block
from prolog.calls import CallGraph
from prolog.errors import Place, SortalError
from prolog.knowledge_base import KnowledgeBase
from prolog.reading import Operator, SourceTerm, declared_operators, loaded_files, read_program
from prolog.support.files import read_text
from prolog.terms import Clause, Compound, Term, format_indicator, format_term, quote_atom, subterms

if TYPE_CHECKING:
    from sorts import Hierarchy

Indicator = tuple[str, int]
_NOT_ONLY_FACTS = re.compile(r":-|-->|\bisa\(")
_OP_DIRECTIVE = re.compile(r"^:-\s*op\(.*\)\.(?=\s)", re.MULTILINE)
AS_PROLOG = " as Prolog"  # After the name of a file that is translated, whose lines mean nothing.
ALEPH_OPERATORS = ":- op(500, fy, #), op(500, fy, *), op(900, xfy, because).\n"


@dataclass(frozen=True)
class Declaration:
    term: Compound
    file: str
    line: int


class PrologProgram:
    """SWI-Prolog starts on the first use of `prolog`, and again after `close`.

    With a hierarchy, the texts that are added may have sorted variables.
    """

    def __init__(self, hierarchy: "Hierarchy | None" = None) -> None:
        self.hierarchy = hierarchy
        self.sources: list[tuple[str, str | None]] = []  # The user's texts, as plain Prolog.
        self.expected: dict[str, str] = {}  # The user's texts as written, loaded yet or not.
        self.consulted: dict[str, str] = {}  # Those of the files that they load, by path.
        self._texts: list[tuple[str, str | None]] = []  # Those and Sortal's own, in order.
        self._rules: list[Clause] = []
        self._calls: CallGraph[str] | None = None
        self._support: dict[str | Path, None] = {}
        self._declared: dict[tuple[str, int], None] = {}
        self._prolog: KnowledgeBase | None = None

    def __getstate__(self) -> dict[str, object]:
        """A copy, in this process or another, starts a Prolog of its own."""
        state = {name: copy(value) for name, value in (vars(self) | {"_prolog": None}).items()}
        return state | {"hierarchy": self.hierarchy}

    def with_sorts(self, hierarchy: "Hierarchy") -> "PrologProgram":
        """A copy in which `isa/2` has the members of this hierarchy, in place of any other's."""
        program = copy(self)
        others = [(without_isa_block(text), file) for text, file in self._texts]
        program.hierarchy, program._texts = hierarchy, [(isa_block(hierarchy), None), *others]
        return program

    def plain(self, text: str, file: str | None = None) -> str:
        """A text as it is loaded: without sorted variables, and without an `isa/2` of Sortal's."""
        if self.hierarchy is None:
            return text
        from sorts.sorted_variables import plain_text

        others = self._clauses_around(text, file)
        return plain_text(without_isa_block(text), file, self.hierarchy, self.read, others)

    def read(self, text: str, file: Place = None) -> list[SourceTerm]:
        """The terms of a text, under the program's operators."""
        return read_program(text, file, operators=self._operators())

    def _clauses_around(self, text: str, file: str | None) -> Iterator[Clause]:
        """Those of the program's other files, and of the files that any of them loads."""
        pending = [(file or "", text), *self.expected.items()]
        seen = set()
        for name, content in pending:
            if (path := Path(name).resolve()) in seen or not _NOT_ONLY_FACTS.search(content):
                continue
            seen.add(path)
            with suppress(SortalError):  # It is reported when the file is loaded.
                sources = self.read(content, name)
                yield from (each.clause for each in sources if each.clause and content is not text)
                for loaded in (one for each in sources for one in loaded_files(each.directive)):
                    found = (Path(name).parent / f"{loaded}{suffix}" for suffix in (".pl", ""))
                    pending += [(str(each), read_text(each)) for each in found if each.is_file()][
                        :1
                    ]

    def _operators(self) -> list[Operator]:
        texts = [text for text, _ in self._texts] + [*self.consulted.values()]
        texts += (code for code in self._support if isinstance(code, str))
        directives = [
            each for text in texts if "op(" in text for each in _OP_DIRECTIVE.findall(text)
        ]
        return declared_operators(read_program("\n".join(directives))) if directives else []

    def _consult(self, text: str, file: str) -> str:
        self.consulted[file] = self.plain(text, file)
        return self.consulted[file]

    def add(self, text: str, file: str | None = None, clauses: Iterable[Clause] = ()) -> None:
        """Add source text. Its `clauses` are needed only for `reachable`."""
        if file and self.hierarchy is not None:
            self.expected[file] = text
        text = self.plain(text, file)
        self.add_own(text, file)
        self.sources.append((text, file))
        self._rules += (clause for clause in clauses if clause.body)
        self._calls = None

    def add_own(self, text: str, file: str | None = None) -> None:
        """Add a text in its place among the sources, without counting it as one of them."""
        if self._prolog is not None:
            self._prolog.load_text(text, file, rewrite=self._consult)
        self._texts.append((text, file))

    def support(self, code: str | Path) -> None:
        """Load, once, a text or a module of Sortal's own, which is no part of the background."""
        if code not in self._support and self._prolog is not None:
            _load_support(self._prolog, code)
        self._support[code] = None

    def using(self, module: str) -> KnowledgeBase:
        """The knowledge base, with this package's `module`.pl loaded as `sortal_<module>`."""
        self.support(Path(__file__).with_name(f"{module}.pl"))
        return self.prolog

    def declare(self, name: str, arity: int) -> None:
        """Make a predicate the program's own, so that it fails while it has no clauses."""
        if (name, arity) not in self._declared and self._prolog is not None:
            self._prolog.declare(name, arity)
        self._declared[name, arity] = None

    @property
    def prolog(self) -> KnowledgeBase:
        if self._prolog is None:
            prolog = KnowledgeBase()
            for code in self._support:
                _load_support(prolog, code)
            for text, file in self._texts:
                prolog.load_text(text, file, rewrite=self._consult)
            for name, arity in self._declared:
                prolog.declare(name, arity)
            self._prolog = prolog
        return self._prolog

    def close(self) -> None:
        if self._prolog is not None:
            self._prolog.close()
            self._prolog = None

    @property
    def tests_sorts(self) -> bool:
        """Whether a rule of the user's may call `isa/2`, which plain Prolog then needs."""
        goal = "sortal_inspection:mentioned_in_rules(isa(_, _), _Own)"
        own = tuple(self.own_predicates())
        return self.hierarchy is not None and self.using("inspection").holds(goal, _Own=own)

    def reachable(self, goal: Term) -> set[str]:
        """Every name in `goal` and in the clauses that it may call. Atoms count, for `call/N`."""
        if self._calls is None:
            calls = ((indicator(c.head)[0], name) for c in self._rules for name in _names(c.body))
            self._calls = CallGraph(calls)
        return set(self._calls.reachable(_names(goal)))

    def predicate_kinds(self, predicates: Sequence[Indicator]) -> dict[Indicator, str]:
        """For each predicate, `facts` (ground ones only), `rules` or `undefined`."""
        goal = "'$member'([_N, _A], _All), sortal_inspection:kind(_N, _A, Kind)"
        rows = self.using("inspection").solutions(goal, _All=tuple(predicates))
        return {
            predicate: str(row["Kind"]) for predicate, row in zip(predicates, rows, strict=True)
        }

    def undefined_calls(self, predicates: Iterable[Indicator]) -> Sequence[Any]:
        """The name, arity, file and line of each undefined goal that the predicates can reach."""
        goal = "sortal_inspection:undefined_calls(_All, Calls)"
        answers: Any = self.using("inspection").solutions(goal, _All=tuple(predicates))
        return tuple(answers[0]["Calls"])

    def own_predicates(self) -> dict[Indicator, int]:
        """The program's predicates, in order of name, with their numbers of clauses."""
        rows: Any = self.prolog.solutions("sortal_database:own_predicate(Name, Arity, Clauses)")
        found = sorted(((row["Name"], row["Arity"]), row["Clauses"]) for row in rows)
        return {p: count for p, count in found if self.hierarchy is None or p not in GENERATED}

    def column(self, predicate: Indicator, place: int) -> tuple[Term, ...]:
        """The distinct values of an argument, counted from 1, in the facts of a predicate."""
        goal = "sortal_inspection:column(_N, _A, _P, Values)"
        name, arity = predicate
        answers: Any = self.using("inspection").solutions(goal, _N=name, _A=arity, _P=place)
        return tuple(answers[0]["Values"])

    def record_directives(self, *, aleph: bool, lines: bool) -> None:
        """Record the directives that load files and, with `aleph`, Aleph's declarations. With
        `lines`, record the line of every fact too."""
        self.using("source")
        for option in ["aleph"] * aleph + ["lines"] * lines:
            self.support(f":- sortal_source:turn_on({option}).")
        if aleph:
            self.support(ALEPH_OPERATORS)

    def declarations(self) -> list[Declaration]:
        rows: Any = self.prolog.solutions("sortal_source:declaration(Term, File, Line)")
        rows = (row for row in rows if isinstance(row["Term"], Compound))
        return [Declaration(row["Term"], self.given_name(row["File"]), row["Line"]) for row in rows]

    def given_name(self, source: Term) -> str:
        """The name that the user gave to the file that Prolog knows as `source`."""
        path = re.sub(r"#\d+$", "", str(source or "the background knowledge"))
        given = (file for _, file in self.sources if file)
        return next((file for file in given if Path(file).resolve() == Path(path).resolve()), path)

    def given_place(self, source: Term, line: Term) -> tuple[str, int | None]:
        """The user's file for a clause, with its line unless that is unknown or translated."""
        name = self.given_name(source)
        if name.endswith(AS_PROLOG) or not isinstance(line, int):
            return name.removesuffix(AS_PROLOG), None
        return name, line

    def declare_targets(self, targets: Iterable[Indicator], file: Path | None) -> None:
        for name, arity in targets:
            if not self.prolog.can_define(name, arity):
                cause = f"the target {quote_atom(name)}/{arity} is built into Prolog"
                remedy = "Rename it in the examples and the declarations."
                raise SortalError(cause, file, remedy=remedy)
            self.declare(name, arity)


def _names(term: Term) -> list[str]:
    parts = (part.name if isinstance(part, Compound) else part for part in subterms(term))
    names = [part for part in parts if isinstance(part, str)]
    return [*names, "isa"] if ":" in names else names  # It may be a sorted variable.


def _load_support(prolog: KnowledgeBase, code: str | Path) -> None:
    if isinstance(code, Path):
        prolog.support(code)
    else:
        prolog.load_text(code)


def indicator(goal: Term) -> tuple[str, int]:
    return goal.indicator if isinstance(goal, Compound) else (str(goal), 0)


def format_indicators(predicates: Iterable[Indicator]) -> str:
    *others, last = (format_indicator(*predicate) for predicate in predicates)
    return f"{', '.join(others)} and {last}" if others else last


def facts_text(name: str, arity: int, rows: Iterable[Sequence[Term]]) -> str:
    """Source text that defines a predicate by its rows, even if there are none."""
    functor = quote_atom(name)
    facts = "".join(f"{functor}({', '.join(map(format_term, row))}).\n" for row in rows)
    return facts or f":- dynamic(({functor})/{arity}).\n"
