"""Sorted variables, as plain Prolog: an argument `X:person` is `X`, with the test `isa(X, person)`.

Where the test goes matters. After a goal that gives X its values it costs one lookup for each.
Before a goal that needs a value, such as a negation, it is what gives X its values.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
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
from sorts.hierarchy import Hierarchy
from sorts.signatures import ANY, BUILT_IN, TYPE_TESTS

_SKIPPED = r"""%.*|/\*[\s\S]*?\*/|\b0'(?:\\.|''|.)|(['"`])(?:\\[\s\S]|(?!\1)[^\\])*+\1"""
_SORTED_VARIABLE = re.compile(rf"{_SKIPPED}|(?P<found>\b(?![a-z0-9])\w++\s*+:\s*+(?=[^\W\d]|'))")
_SORT_OF_A_TEST = re.compile(
    rf"{_SKIPPED}|\bisa\([\w ]+,\s*(?P<sort>[a-z]\w*|'[^'\\\n]+')(?=\s*\))"
)
# The built-in predicates that need values, each with the number of first arguments that do.
_NEEDING_VALUES = {
    **dict.fromkeys(
        [
            *[
                r"<",
                r">",
                r"=<",
                r">=",
                r"=:=",
                r"=\=",
                r"==",
                r"\==",
                r"\=",
                r"@<",
                r"@>",
                r"@=<",
                r"@>=",
                r"=@=",
                r"\=@=",
            ]
        ],
        2,
    ),
    **dict.fromkeys([*TYPE_TESTS.values(), "atomic", "compound", "ground", "nonvar", "var"], 1),
    **dict.fromkeys(["atom_length", "atom_chars", "atom_codes", "sub_atom", "memberchk"], 1),
    **dict.fromkeys(["upcase_atom", "downcase_atom", "write", "writeln", "print", "writeq"], 1),
    **dict.fromkeys(["format", "between", "atom_concat"], 2),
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
    expanded = _Expander(hierarchy, rules, hidden).goals(goal)
    return goal if expanded == [goal] else conjunction(tuple(expanded))


def plain_text(
    text: str,
    file: Place,
    hierarchy: Hierarchy | None,
    read: Callable[[str, Place], list[SourceTerm]] = read_program,
) -> str:
    """A program without sorted variables, and with its sorts spelt as answers spell them.

    Every clause stays on its lines. Without a hierarchy, any name after a variable is a sort.
    """
    if hierarchy is not None and "isa(" in text:
        text = _SORT_OF_A_TEST.sub(lambda found: _respelt(found, hierarchy), text)
    if ":" not in text or not any(found["found"] for found in _SORTED_VARIABLE.finditer(text)):
        return text
    try:
        sources = read(text, file)
    except SortalError:  # Whatever loads the text reports its syntax errors.
        return text
    expander = _Expander(hierarchy, [each.clause for each in sources if each.clause], iter(()))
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


def sorted_parts(term: Term) -> tuple[Var, list[str]] | None:
    """The variable and the sorts of `X:a`, or of `X:a:b` for a variable that has both."""
    names = []
    if not (isinstance(term, Compound) and term.indicator == (":", 2)):
        return None
    variable, rest = term.args
    while isinstance(rest, Compound) and rest.indicator == (":", 2):
        name, rest = rest.args
        names.append(name)
    sorts = [name for name in (*names, rest) if isinstance(name, str)]
    return (variable, sorts) if isinstance(variable, Var) and len(sorts) > len(names) else None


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
        self.hierarchy, self.rules, self.fresh = hierarchy, rules, fresh
        self.place: tuple[Place, int | None] = None, None
        self._reported: set[str] = set()

    def clause(self, clause: Clause) -> tuple[Term, list[list[Term]]]:
        """The head, and the goals that stand for each literal of the body or for an empty body."""
        wanted: list[Sorted] = []
        head = self._stripped(clause.head, wanted, is_goal=True)
        groups = [self.goals(literal) for literal in clause.body] or [[]]
        for each in reversed(wanted):
            self._place_test(each, groups)
        return head, groups

    def goals(self, goal: Term) -> list[Term]:
        """One goal of a body, with the tests of its sorted variables around it."""
        if not isinstance(goal, Compound) or not any(map(sorted_parts, subterms(goal.args))):
            return [goal]
        if goal.indicator == (",", 2):
            return [each for part in conjuncts(goal) for each in self.goals(part)]
        if goal.indicator == (":", 2):
            return [compound(":", goal.args[0], conjunction(tuple(self.goals(goal.args[1]))))]
        if goal.indicator in _ASSERTS:
            return [compound(goal.name, self._whole(goal.args[0]).term)]
        args, inner = list(goal.args), GOALS.get(goal.indicator, ())
        if goal.name in _WITH_TEMPLATE and 1 in inner:
            args[:2] = self._with_template(args[0], args[1])
        wanted: list[Sorted] = []
        for place, arg in enumerate(args):
            args[place] = (
                conjunction(tuple(self.goals(arg)))
                if place in inner
                else self._stripped(arg, wanted)
            )
        groups: list[list[Term]] = [[Compound(goal.name, tuple(args))]]
        for each in reversed(wanted):
            self._place_test(each, groups)
        return groups[0]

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
        for group in groups:
            for place, goal in enumerate(group):
                if goal == test:
                    return
                if _cuts(goal) or variable in variables(goal):
                    unsafe = set() if self._is_infinite(sort) else self._needing_values
                    is_after = not _cuts(goal) and _binds(goal, variable, unsafe)
                    if not (is_after and test in group[place:]):
                        group.insert(place + is_after, test)
                    return
        groups[0].insert(0, test)

    def _is_infinite(self, sort: str) -> bool:
        """Whether a test could go on giving members for ever, or cannot give any."""
        if self._is_built_in(sort):
            return True
        sorts = self.hierarchy
        return sorts is not None and any(
            each.result and sorts.subsumes(sort, each.result) for each in sorts.axioms.signatures
        )

    @cached_property
    def _needing_values(self) -> set[tuple[tuple[str, int], int]]:
        """The arguments of the rules' predicates that would give other answers if left unbound."""
        rules = [each for each in self.rules if each.body and isinstance(each.head, Compound)]
        found: set[tuple[tuple[str, int], int]] = set()
        count = -1
        while len(found) > count:
            count = len(found)
            for rule in rules:
                assert isinstance(rule.head, Compound)
                body = conjunction(rule.body)
                for place, argument in enumerate(rule.head.args):
                    given = () if sorted_parts(argument) else variables(argument)
                    if _cuts(body) or not all(_binds(body, var, found) for var in given):
                        found.add((rule.head.indicator, place))
        return found


def _cuts(goal: Term) -> bool:
    if isinstance(goal, Compound) and goal.indicator in CONTROL:
        return goal.indicator not in NEGATIONS and any(map(_cuts, goal.args))
    return goal == "!"


def _binds(goal: Term, variable: Var, unsafe: set[tuple[tuple[str, int], int]]) -> bool:
    """Whether a goal has the same answers when the variable is given its value afterwards."""
    for part in conjuncts(goal):
        if not isinstance(part, Compound):
            if part == variable:
                return False
        elif places := [n for n, arg in enumerate(part.args) if variable in variables(arg)]:
            if part.indicator == (";", 2):
                return all(_binds(branch, variable, unsafe) for branch in part.args)
            if part.indicator in GOALS:
                return min(places) > max(GOALS[part.indicator])
            if part.indicator == ("is", 2):
                return places == [0]
            needed = _NEEDING_VALUES.get(part.name, 0)
            return all(n >= needed and (part.indicator, n) not in unsafe for n in places)
    return True
