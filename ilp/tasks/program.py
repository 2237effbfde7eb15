"""Background knowledge: Prolog source, and the knowledge base that runs it."""

from collections import defaultdict
from collections.abc import Iterable

from prolog.knowledge_base import KnowledgeBase
from prolog.terms import Clause, Compound, Term, subterms


class Program:
    """SWI-Prolog starts on the first use of `prolog`, and again after `close`."""

    def __init__(self) -> None:
        self.sources: list[tuple[str, str | None]] = []
        self._bodies: dict[str, list[Term]] = defaultdict(list)
        self._prolog: KnowledgeBase | None = None

    def add(self, text: str, file: str | None = None, clauses: Iterable[Clause] = ()) -> None:
        """Add source text. Its `clauses` are needed only for `reachable`."""
        self.sources.append((text, file))
        if self._prolog is not None:
            self._prolog.load_text(text, file)
        for clause in clauses:
            self._bodies[indicator(clause.head)[0]].extend(clause.body)

    @property
    def prolog(self) -> KnowledgeBase:
        if self._prolog is None:
            prolog = KnowledgeBase()
            for text, file in self.sources:
                prolog.load_text(text, file)
            self._prolog = prolog
        return self._prolog

    def close(self) -> None:
        if self._prolog is not None:
            self._prolog.close()
            self._prolog = None

    def reachable(self, goal: Term) -> set[str]:
        """Every name in `goal` and in the clauses that it may call. Atoms count, for `call/N`."""
        names: set[str] = set()
        pending = [goal]
        while pending:
            for part in subterms(pending.pop()):
                name = part.name if isinstance(part, Compound) else part
                if isinstance(name, str) and name not in names:
                    names.add(name)
                    pending.extend(self._bodies.get(name, ()))
        return names


def indicator(goal: Term) -> tuple[str, int]:
    return goal.indicator if isinstance(goal, Compound) else (str(goal), 0)
