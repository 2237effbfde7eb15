"""Sorted variables as plain Prolog: an argument `X:person` is `X`, with `isa(X, person)`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from prolog.calls import CONTROL, GOALS, NEGATIONS
from prolog.errors import Place, SortalError, warn
from prolog.reading import SourceTerm, read_program
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    Term,
    Var,
    compound,
    conjunction,
    conjuncts,
    format_term,
    fresh_variables,
    legible,
    name_variables,
    quote_atom,
    subterms,
    variables,
)
from sorts.binding import Binding
from sorts.hierarchy import Hierarchy
from sorts.signatures import ANY, BUILT_IN, TYPE_TESTS
from sorts.unification import sorted_parts, unify

_SKIPPED = r"""%.*|/\*[\s\S]*?\*/|\b0'(?:\\.|''|.)|(['"`])(?:\\[\s\S]|(?!\1)[^\\])*+\1"""
_SORTED_VARIABLE = re.compile(rf"{_SKIPPED}|(?P<found>\b(?![a-z0-9])\w++\s*+:\s*+(?=[^\W\d]|'))")
_SORT_OF_A_TEST = re.compile(
    rf"{_SKIPPED}|\bisa\((?:[\w ]++|'[^'\\\n]*+')+,\s*(?P<sort>[a-z]\w*|'[^'\\\n]+')(?=\s*\))"
)
# In their first argument, `M:name` is a predicate of a module.
TAKING_CLOSURES = {
    *("call", "maplist", "include", "exclude", "partition", "foldl", "catch"),
    *("clause", "retract", "retractall", "predicate_property", "current_predicate"),
}
_ASSERTS = {("assert", 1), ("asserta", 1), ("assertz", 1)}
# Calls whose first argument is to their goal as a head is to its body.
_WITH_TEMPLATE = {"findall", "bagof", "setof", "aggregate", "aggregate_all", "distinct"}


class Sorted(NamedTuple):
    variable: Var
    sort: str


def plain_goal(goal: Term, hierarchy: Hierarchy, rules: Iterable[Clause] = ()) -> Term:
    """The goal without sorted variables. `rules` are those that it may call."""
    hidden = (Var(f"_#sorted{var.name}") for var in fresh_variables(()))
    return _Expander(hierarchy, rules, hidden).goal(goal)


def plain_text(
    text: str,
    file: Place,
    hierarchy: Hierarchy | None,
    read: Callable[[str, Place], list[SourceTerm]] = read_program,
    others: Iterable[Clause] = (),
) -> str:
    """A program without sorted variables, and with its sorts spelt as answers spell them.

    Every clause stays on its lines. Without a hierarchy, any name after a variable is a sort.
    `others` are the clauses of the program's other files. They are read only if they are needed.
    """
    if hierarchy is not None and "isa(" in text:
        text = _SORT_OF_A_TEST.sub(lambda found: _respelt(found, hierarchy), text)
    if not may_have_sorted_variables(text):
        return text
    try:
        sources = read(text, file)
    except SortalError:  # Whatever loads the text reports its syntax errors.
        return text
    expander = _Expander(
        hierarchy, chain((s.clause for s in sources if s.clause), others), iter(())
    )
    pieces, done = [], 0
    for source in sources:
        for start, end, new in _edits(source, text, file, expander):
            pieces += [
                text[done:start],
                new,
                "\n" * (text.count("\n", start, end) - new.count("\n")),
            ]
            done = end
    return "".join([*pieces, text[done:]])


def may_have_sorted_variables(text: str) -> bool:
    return ":" in text and any(found["found"] for found in _SORTED_VARIABLE.finditer(text))


def _respelt(found: re.Match[str], hierarchy: Hierarchy) -> str:
    name = (found["sort"] or "").strip("'")
    if not name or (sort := hierarchy.canonical(name)) == name:
        return found[0]
    return found[0].removesuffix(found["sort"]) + legible(quote_atom(sort))


def _edits(
    source: SourceTerm, text: str, file: Place, expander: "_Expander"
) -> Iterator[tuple[int, int, str]]:
    """Only the literals that change are printed again, so comments and layout survive."""
    if source.clause is None or not any(map(sorted_parts, subterms(source.term))):
        return
    is_grammar = _indicator(source.term) == ("-->", 2)
    clause = name_variables(source.clause) if is_grammar else source.clause
    expander.fresh, expander.place = fresh_variables(variables(clause.term)), (file, source.line)
    head, groups = expander.clause(clause)
    body = tuple(goal for group in groups for goal in group)
    if Clause(head, body) == clause:
        return
    if _indicator(head) == ("=>", 2):
        cause = "a rule with => cannot have sorted variables"
        raise SortalError(cause, file, source.line, "Test them with isa/2 in its guard.")
    if is_grammar or not clause.body:
        tests = f" :- {', '.join(map(_printed, body))}" if body else ""
        yield source.start, source.end, f"{_printed(head)}{tests}."
        return
    for at, group in zip(source.literal_positions, [[head], *groups], strict=True):
        if group != [at.term]:
            written = _bracketed(at.term, text[at.start : at.end])
            yield (
                at.start,
                at.end,
                ", ".join(written if g == at.term else _printed(g) for g in group),
            )


def _printed(goal: Term) -> str:
    return _bracketed(goal, legible(format_term(goal)))


def _bracketed(goal: Term, text: str) -> str:
    is_control = isinstance(goal, Compound) and goal.indicator in CONTROL
    return f"({text})" if is_control and _indicator(goal) not in NEGATIONS else text


def _indicator(goal: Term) -> tuple[str, int]:
    return goal.indicator if isinstance(goal, Compound) else (str(goal), 0)


class _Expander:
    def __init__(
        self, hierarchy: Hierarchy | None, rules: Iterable[Clause], fresh: Iterator[Var]
    ) -> None:
        self.hierarchy, self.fresh, self._binding = hierarchy, fresh, Binding(rules)
        self.place: tuple[Place, int | None] = None, None
        self._reported: set[str] = set()

    def clause(self, clause: Clause) -> tuple[Term, list[list[Term]]]:
        """The head, and the goals that stand for each literal of the body or for an empty body."""
        wanted: list[Sorted] = []
        head = self._stripped(clause.head, wanted, is_goal=True)
        literals = [self._literal(literal) for literal in clause.body]
        groups = [[goal] for goal, _ in literals] or [[]]
        tests = [(0, each) for each in wanted]
        tests += ((place, each) for place, (_, own) in enumerate(literals) for each in own)
        for start, each in reversed(tests):
            self._place_test(each, groups[start:])
        return head, groups

    def goal(self, goal: Term) -> Term:
        if not any(map(sorted_parts, subterms(goal))):
            return goal
        return conjunction(self._whole(Clause("goal", conjuncts(goal)).term).body)

    def _literal(self, goal: Term) -> tuple[Term, list[Sorted]]:
        """A literal without sorted variables, and those whose tests belong beside it."""
        wanted: list[Sorted] = []
        if not isinstance(goal, Compound) or not any(map(sorted_parts, subterms(goal.args))):
            return goal, wanted
        if goal.indicator in _ASSERTS:
            return compound(goal.name, self._whole(goal.args[0]).term), wanted
        args = list(goal.args)
        inner = [1] if goal.indicator == (":", 2) else GOALS.get(goal.indicator, ())
        if goal.name in _WITH_TEMPLATE and 1 in inner:
            args[:2] = self._with_template(args[0], args[1])
        for place, arg in enumerate(args):
            is_closure = place == 0 and goal.name in TAKING_CLOSURES
            args[place] = (
                self.goal(arg) if place in inner else self._stripped(arg, wanted, is_closure)
            )
        if goal.indicator == ("=", 2) and self._never_unify(goal, wanted):
            return "fail", []
        return Compound(goal.name, tuple(args)), wanted

    def _never_unify(self, equation: Compound, wanted: Sequence[Sorted]) -> bool:
        """Listing the members of an endless sort would never show this."""
        if self.hierarchy is None or not wanted or not all(map(variables, equation.args)):
            return False
        by_signatures = {sort for _, sort in wanted}.isdisjoint(self._defined_by_clauses)
        made = by_signatures and all(self._is_made(sort) for _, sort in wanted)
        return made and not unify(equation.args[0], equation.args[1], self.hierarchy)

    def _whole(self, term: Term) -> Clause:
        head, groups = self.clause(Clause.from_term(term))
        return Clause(head, tuple(goal for group in groups for goal in group))

    def _with_template(self, template: Term, goal: Term) -> tuple[Term, Term]:
        if isinstance(goal, Compound) and goal.indicator == ("^", 2):
            template, inner = self._with_template(template, goal.args[1])
            return template, compound("^", goal.args[0], inner)
        whole = self._whole(Clause((template,), conjuncts(goal)).term)
        assert isinstance(whole.head, tuple)
        return whole.head[0], conjunction(whole.body)

    def _stripped(self, term: Term, wanted: list[Sorted], is_goal: bool = False) -> Term:
        """The term with plain variables. Their sorts are added to `wanted`."""
        if not any(map(sorted_parts, subterms(term))):
            return term
        if not is_goal and (parts := sorted_parts(term)) and all(map(self._is_sort, parts[1])):
            variable, sorts = parts
            if variable == ANONYMOUS or variable.name.startswith("_#"):
                variable = next(self.fresh)
            wanted += (Sorted(variable, sort) for sort in sorts)
            return variable
        if isinstance(term, tuple):
            return tuple(self._stripped(item, wanted) for item in term)
        assert isinstance(term, Compound)
        if term.indicator == (">>", 2) and isinstance(term.args[0], tuple):  # A lambda.
            return Compound(">>", self._with_template(*term.args))
        return Compound(term.name, tuple(self._stripped(arg, wanted) for arg in term.args))

    def _is_sort(self, name: str) -> bool:
        if self.hierarchy is None or name in self.hierarchy or name in BUILT_IN:
            return True
        if name in self._defined_by_clauses:
            return True
        if name not in self._reported:
            self._reported.add(name)
            cause = f"{format_term(name)} is not a sort, so the variable before it is not sorted"
            close = self.hierarchy.suggest(name)
            warn(f"{cause}. {close}" if close else cause, *self.place)
        return False

    def _is_built_in(self, sort: str) -> bool:
        return sort in BUILT_IN if self.hierarchy is None else self.hierarchy.is_built_in(sort)

    def _place_test(self, wanted: Sorted, groups: Sequence[list[Term]]) -> None:
        """Put the test beside the first goal that has its variable, and before any cut."""
        variable, sort = wanted
        if self._is_built_in(sort):
            if sort == ANY:
                return
            test = compound(TYPE_TESTS[sort], variable)
        else:
            test = compound(
                "isa", variable, self.hierarchy.canonical(sort) if self.hierarchy else sort
            )
        goals = [goal for group in groups for goal in group]
        is_finite = not (self._is_built_in(sort) or self._is_made(sort))
        place = self._binding.place(goals, variable, is_finite)
        if test in goals[: place + 1]:
            return
        for group in groups:
            if place <= len(group):
                group.insert(place, test)
                return
            place -= len(group)

    def _is_made(self, sort: str) -> bool:
        """Whether a function or a clause makes terms of this sort, so that it may be endless."""
        sorts = self.hierarchy
        results = [each.result for each in sorts.axioms.signatures if each.result] if sorts else []
        results += (name for name, makes in self._defined_by_clauses.items() if makes)
        if sorts is None or sort not in sorts:
            return sort in results
        return any(each in sorts and sorts.subsumes(sort, each) for each in results)

    @cached_property
    def _defined_by_clauses(self) -> dict[str, bool]:
        """The sorts of the user's clauses for `isa/2`, and whether one makes terms of them."""
        found: dict[str, bool] = {}
        for clause in self._binding.clauses:
            match clause.head:
                case Compound("isa", (member, str(sort))):
                    makes = isinstance(member, Compound) and not sorted_parts(member)
                    found[sort] = found.get(sort, False) or (makes and bool(variables(member)))
        return found
