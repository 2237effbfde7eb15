"""A Prolog program and its facts, held by SWI-Prolog in a process of its own."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from prolog.errors import Place, SortalError
from prolog.reading import UNNAMED
from prolog.solving import Limits, Outcome, solve_rows
from prolog.support.files import FilePath, read_text
from prolog.swi.session import DEFAULT_MEMORY, Listener, Request, Session
from prolog.swi.wire import encode, encode_row
from prolog.tables import data_frame, fact_requests
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    String,
    Term,
    Var,
    compound,
    format_term,
    variables,
)

if TYPE_CHECKING:
    import pandas as pd


class KnowledgeBase:
    """Load, add, retract and query, under limits. A change happens whole or not at all.

    The limits are the defaults for each goal (see `Limits`); `memory` bounds the whole worker.
    """

    def __init__(
        self,
        *files: FilePath,
        seconds: float | None = None,
        inferences: float | None = None,
        stack: float | None = None,
        answers: float | None = None,
        memory: int = DEFAULT_MEMORY,
    ) -> None:
        self.limits = Limits().but(
            seconds=seconds, inferences=inferences, stack=stack, answers=answers
        )
        self._session = Session(memory)
        self._texts = count(1)
        self._session.change([self._file_request(file, self.limits) for file in files])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def load(self, path: FilePath, *, seconds: float | None = None) -> None:
        """Load a Prolog file. Loading it again replaces the clauses that it gave before."""
        self._session.change([self._file_request(path, self.limits.but(seconds=seconds))])

    def load_text(
        self,
        text: str,
        file: Place = None,
        *,
        seconds: float | None = None,
        rewrite: Callable[[str, str], str] | None = None,
    ) -> None:
        """Load source text. `file` names it in errors, and relative paths start beside it.

        `rewrite` is given the text and the path of each file that it consults, and returns the
        text to load instead.
        """
        request = self._text_request("load", text, file, self.limits.but(seconds=seconds))
        self._session.change([replace(request, rewrite=rewrite)])

    def support(self, module: Path) -> None:
        """Load a module of Sortal's own. The sandbox trusts it, so it is never a user's file."""
        self._session.change([self._request(encode(compound("support", str(module.resolve()))))])

    def add(self, *clauses: Term | Clause) -> None:
        """Add clauses at the end. A `str` is source text, and its last full stop is optional."""
        self._session.change(self._additions(clauses))

    def add_facts(
        self, name: str, rows: "Iterable[Sequence[Term]] | pd.DataFrame", arity: int | None = None
    ) -> None:
        """Add `name(...)` for each row. With `arity`, it is declared even if there are no rows."""
        self._session.change(self._request(text) for text in fact_requests(name, rows, arity))

    def declare(self, name: str, arity: int) -> None:
        """Make a predicate known, so that it fails while it has no clauses."""
        self.add_facts(name, (), arity)

    def retract(self, pattern: Term | Clause, /, **parameters: Term) -> int:
        """Remove every clause that unifies, and count them. A head alone matches any body."""
        request = compound("retract", _source(_term(pattern)), _equations(parameters))
        removed: int = self._session.change([self._request(encode(request))])
        return removed

    def query(self, goal: Term, /, **options: Any) -> "pd.DataFrame":
        """A row for each answer, and a column for each variable that does not start with `_`.

        An option that starts with a capital gives that variable a value, which is never parsed.
        `first=N` stops after N answers, `sandboxed=True` refuses goals with side effects, and
        `seconds`, `inferences`, `stack` and `answers` override the limits.
        """
        return data_frame(*self._solve(goal, **options))

    def solutions(self, goal: Term, /, **options: Any) -> list[dict[str, Term]]:
        """The same as `query`, with a dictionary for each answer."""
        names, rows = self._solve(goal, **options)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def holds(self, goal: Term, /, **options: Any) -> bool:
        """Whether the goal has a proof. It takes the options of `query`."""
        options["first"] = 1
        return bool(self._solve(goal, **options)[1])

    def solve_each(
        self,
        goal: Term,
        inputs: Sequence[Var],
        rows: Sequence[tuple[Term, ...]],
        outputs: Sequence[Var],
        recall: int | None = None,
        *,
        total_seconds: float = math.inf,
        **limits: float | None,
    ) -> list[Outcome]:
        """Call the goal once for each row of values for `inputs`, each time under the limits.

        `recall` stops a call after that many answers. Without outputs, one proof is enough.
        """
        for number, row in enumerate(rows, 1):
            if len(row) != len(inputs):
                raise SortalError(f"row {number} has {len(row)} values for {len(inputs)} inputs")
        call = compound("call", goal, tuple(inputs), tuple(outputs))
        encoded = [encode_row(row) for row in rows]
        first = recall if outputs else 1
        return solve_rows(
            self._session, call, encoded, self.limits.but(**limits), first, total_seconds
        )

    def defines(self, name: str, arity: int) -> bool:
        """Whether the predicate can be called: it is the user's, built in or autoloadable."""
        return self._says("defines", name, arity)

    def can_define(self, name: str, arity: int) -> bool:
        """False for the built-ins that no program may replace, such as `sort/2`."""
        return self._says("can_define", name, arity)

    def predicates(self) -> "pd.DataFrame":
        """The `name`, `arity` and number of `clauses` of the knowledge base's own predicates."""
        rows = self._session.ask(self._request("predicates"))
        return data_frame(["name", "arity", "clauses"], sorted(rows))

    def _says(self, question: str, name: str, arity: int) -> bool:
        answer: str = self._session.ask(self._request(encode(compound(question, name, arity))))
        return answer == "yes"

    def _solve(
        self,
        goal: Term,
        /,
        *,
        first: int | None = None,
        sandboxed: bool = False,
        listener: Listener | None = None,
        **options: Any,
    ) -> tuple[Sequence[str], Sequence[tuple[Term, ...]]]:
        overrides = {name: options.pop(name) for name in list(options) if name[0].islower()}
        limits = self.limits.but(**overrides)
        trust = "sandboxed" if sandboxed else "trusted"
        query = compound("query", _source(goal), _equations(options), trust, limits.for_goal(first))
        names, outcome = self._session.ask(
            Request(limits.around(encode(query)), limits.seconds), listener
        )
        rows, ending = outcome.args
        if ending != "done":
            raise limits.error(ending)
        return names, rows

    def _request(self, text: str) -> Request:
        return Request(self.limits.around(text), self.limits.seconds)

    def _file_request(self, path: FilePath, limits: Limits) -> Request:
        return _load_request("load", read_text(path), Path(path).resolve(), path, limits)

    def _text_request(self, how: str, text: str, file: Place, limits: Limits) -> Request:
        source = Path(f"{file or UNNAMED}#{next(self._texts)}").absolute()
        return _load_request(how, text.removeprefix("\ufeff"), source, file or UNNAMED, limits)

    def _additions(self, clauses: Iterable[Term | Clause]) -> Iterator[Request]:
        for text, group in groupby(clauses, _loadable_text):
            if text is None:
                yield self._request(f"add([{','.join(encode(_term(c)) for c in group)}])")
            else:
                yield from (self._text_request("add_text", text, None, self.limits) for _ in group)


def _load_request(how: str, text: str, source: Path, file: Place, limits: Limits) -> Request:
    request = encode(compound(how, str(source), String(text)))
    return Request(limits.around(request), limits.seconds, str(source), file)


def _term(clause: Term | Clause) -> Term:
    return clause.term if isinstance(clause, Clause) else clause


def _loadable_text(clause: Term | Clause) -> str | None:
    """Source text and directives go through the loader. Other clauses are asserted."""
    if isinstance(clause, str):
        return clause
    term = _term(clause)
    if not isinstance(term, Compound | str):
        raise SortalError(f"{term!r:.60} is not a clause", remedy="Pass clauses one by one.")
    if isinstance(term, Compound) and term.indicator in ((":-", 1), ("?-", 1)):
        return format_term(term)
    return None


def _source(goal: Term) -> Term:
    if isinstance(goal, str):
        return compound("text", String(goal))
    named = {var.name: var for var in variables(goal) if var != ANONYMOUS}
    return compound("term", goal, _equations(named))


def _equations(values: Mapping[str, Term]) -> Term:
    return tuple(compound("=", name, value) for name, value in values.items())
