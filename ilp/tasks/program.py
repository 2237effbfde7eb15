"""Background knowledge: Prolog source, and the knowledge base that runs it."""

from collections.abc import Iterable
from copy import copy
from pathlib import Path

from prolog.calls import CallGraph
from prolog.knowledge_base import KnowledgeBase
from prolog.terms import Clause, Compound, Term, subterms


class Program:
    """SWI-Prolog starts on the first use of `prolog`, and again after `close`."""

    def __init__(self) -> None:
        self.sources: list[tuple[str, str | None]] = []
        self._rules: list[Clause] = []
        self._calls: CallGraph[str] | None = None
        self._support: dict[str | Path, None] = {}
        self._declared: dict[tuple[str, int], None] = {}
        self._prolog: KnowledgeBase | None = None

    def __getstate__(self) -> dict[str, object]:
        """A copy, in this process or another, starts a Prolog of its own."""
        return {name: copy(value) for name, value in (vars(self) | {"_prolog": None}).items()}

    def add(self, text: str, file: str | None = None, clauses: Iterable[Clause] = ()) -> None:
        """Add source text. Its `clauses` are needed only for `reachable`."""
        if self._prolog is not None:
            self._prolog.load_text(text, file)
        self.sources.append((text, file))
        self._rules += (clause for clause in clauses if clause.body)
        self._calls = None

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
            for text, file in self.sources:
                prolog.load_text(text, file)
            for name, arity in self._declared:
                prolog.declare(name, arity)
            self._prolog = prolog
        return self._prolog

    def close(self) -> None:
        if self._prolog is not None:
            self._prolog.close()
            self._prolog = None

    def reachable(self, goal: Term) -> set[str]:
        """Every name in `goal` and in the clauses that it may call. Atoms count, for `call/N`."""
        if self._calls is None:
            calls = ((indicator(c.head)[0], name) for c in self._rules for name in _names(c.body))
            self._calls = CallGraph(calls)
        return set(self._calls.reachable(_names(goal)))


def _names(term: Term) -> list[str]:
    parts = (part.name if isinstance(part, Compound) else part for part in subterms(term))
    return [part for part in parts if isinstance(part, str)]


def _load_support(prolog: KnowledgeBase, code: str | Path) -> None:
    if isinstance(code, Path):
        prolog.support(code)
    else:
        prolog.load_text(code)


def indicator(goal: Term) -> tuple[str, int]:
    return goal.indicator if isinstance(goal, Compound) else (str(goal), 0)
