"""The members that a program adds to its sorts, by clauses for `isa/2` and by typed facts."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.tasks.isa import isa_block
from ilp.tasks.program import PrologProgram
from prolog.errors import Place, SortalError, warn
from prolog.swi.session import LimitExceeded, PrologError
from prolog.terms import Clause, Compound, Term, compound, format_clause, format_term, subterms

if TYPE_CHECKING:
    from sorts import Hierarchy
    from sorts.statements import Constant, Members

Solve = Callable[..., list[Any]]
_CONCLUDED = "concluded(_N, _How, Member, Sort)"
_STRATIFY = "Do not let a sort depend on its own negation."
MOST_ROUNDS = 5000  # Of one rule giving new members. Each round may give any number of them.


@dataclass(frozen=True)
class _Rule:
    number: int
    sort: str | None
    file: Place
    line: int | None


def sorted_program(hierarchy: "Hierarchy | None") -> PrologProgram:
    """An empty program for a task, in which `isa/2` and sorted variables follow the hierarchy."""
    program = PrologProgram()
    if hierarchy is not None:
        program = program.with_sorts(hierarchy)
        expect_sort_rules(program)
    return program


def expect_sort_rules(program: PrologProgram) -> None:
    """The clauses for `isa/2` that are added from now on are the user's."""
    for module in "inspection", "sort_rules":
        program.support(Path(__file__).with_name(f"{module}.pl"))
    program.add_own(":- sortal_sort_rules:keep.\n")


def take_sort_rules(program: PrologProgram) -> None:
    """No more of the clauses for `isa/2` are the user's."""
    program.add_own(":- sortal_sort_rules:take.\n")


def add_members(
    program: PrologProgram, examples: Sequence[Compound] | None = None, solve: Solve | None = None
) -> "Hierarchy | None":
    """Give `isa/2` all that the user's clauses add to it. Return the hierarchy with those members.

    With a task's `examples`, the rules are also tried on each constant of the task. `solve` is for
    a program whose goals need more than `KnowledgeBase.solutions`, such as a store.
    """
    if (hierarchy := program.hierarchy) is None:
        return None
    from sorts.loading import build
    from sorts.statements import Subsorts

    take_sort_rules(program)
    found = _Members(program, hierarchy, solve or program.prolog.solutions)
    found.add_stated()
    found.add_typed()
    if rules := found.rules():
        above = [
            (own, sort)
            for own in {r.sort: None for r in rules}
            if own
            for sort in found.closure(own)
        ]
        program.add_own(f":- sortal_sort_rules:ask_for({format_term(tuple(above))}).\n")
        if examples is not None:
            parts = (part for example in examples for part in subterms(example.args))
            constants = (part for part in parts if isinstance(part, str | int | float))
            terms = (*constants, *(arg for example in examples for arg in example.args))
            program.add_own(
                f":- sortal_sort_rules:settle({format_term(tuple(dict.fromkeys(terms)))}).\n"
            )
        found.add_concluded(rules)
    named = [*(sort for each in found.statements for sort in each.sorts), *(r.sort for r in rules)]
    new = tuple({sort: None for sort in named if sort and sort not in hierarchy})
    if found.statements or new:
        program.hierarchy = build([*([Subsorts(new)] if new else []), *found.statements], hierarchy)
    return program.hierarchy


def isa_definition(program: PrologProgram) -> str:
    """Plain Prolog with which `isa/2` answers as it does here, in place of the user's clauses."""
    if program.hierarchy is None:
        return ""
    program.using("inspection")
    rows = program.using("sort_rules").solutions("sortal_sort_rules:question_facts(Fact)")
    facts = "".join(f"{format_clause(Clause(row['Fact']))}\n" for row in rows)
    questions = Path(__file__).with_name("sort_questions.pl").read_text()
    asking = f"\nisa(Member, Sort) :- isa_on_demand(Member, Sort).\n\n{questions}\n{facts}"
    return isa_block(program.hierarchy) + (asking if facts else "")


class _Members:
    """Memberships as they are found. Each is added to the program's `isa/2` at once."""

    def __init__(self, program: PrologProgram, hierarchy: "Hierarchy", solve: Solve) -> None:
        self.program, self.hierarchy, self._solve = program, hierarchy, solve
        self.statements: list[Members] = []
        self._endless: set[_Rule] = set()
        self._sorts: dict[Constant, set[str]] = {}

    def closure(self, sort: str) -> tuple[str, ...]:
        return self.hierarchy.closure(sort) if sort in self.hierarchy else (sort,)

    def rules(self) -> list[_Rule]:
        rows = self._ask("taken(N, Sort, File, Line)")
        return [_Rule(row["N"], row["Sort"] or None, *self._place(row)) for row in rows]

    def add_stated(self) -> None:
        rows = self._ask("stated(Member, Sort, File, Line)")
        for row in rows:
            if not isinstance(row["Sort"], str):
                cause = f"{format_term(row['Sort'])} cannot be a sort"
                raise SortalError(cause, *self._place(row), "Write isa(Member, Sort).")
        self._add("fact", ((row["Member"], row["Sort"], *self._place(row)) for row in rows))

    def add_typed(self) -> None:
        """A sort with no member takes the constants of the facts whose signatures name it.

        A constant that this would put in disjoint sorts is left for the check of sorts to report.
        """
        hierarchy = self.hierarchy
        signatures = [each[0] for each in hierarchy.signatures.values() if len(each) == 1]
        if not signatures:
            return
        given = {
            *(s for own in hierarchy.members.values() for s in own),
            *(s for own in self._sorts.values() for s in own),
        }
        given |= {each.result for each in hierarchy.axioms.signatures if each.result}
        given |= {rule.sort for rule in self.rules() if rule.sort}
        inhabited = {above for sort in given for above in self.closure(sort)}
        for each in signatures:
            for place, sort in enumerate(each.arguments, 1):
                if sort not in inhabited and not hierarchy.is_built_in(sort):
                    goal = "typed(_Name, _Arity, _Place, Value, File, Line)"
                    rows = self._ask(
                        goal, _Name=each.name, _Arity=len(each.arguments), _Place=place
                    )
                    fitting = (row for row in rows if not self._clashes(row["Value"], sort))
                    self._add("fact", ((row["Value"], sort, *self._place(row)) for row in fitting))

    def add_concluded(self, rules: list[_Rule]) -> None:
        """With stratified negation the order of the rules makes no difference, which is checked."""
        before = {member: set(sorts) for member, sorts in self._sorts.items()}, len(self.statements)

        def start_again() -> None:
            self.program.add_own(":- sortal_sort_rules:forget.\n")
            self._sorts = {member: set(sorts) for member, sorts in before[0].items()}
            del self.statements[before[1] :]

        results = []
        for order in (rules[::-1], rules) if rules[1:] else (rules,):
            self._settle(list(order), start_again)
            results.append(self._sorts)
        for each in self.statements[before[1] :]:
            if each.sorts[0] not in results[0].get(each.members[0], ()):
                cause = "the members that this rule adds depend on the order of the rules"
                raise SortalError(cause, each.file, each.line, _STRATIFY)

    def _settle(self, order: list[_Rule], start_again: Callable[[], None]) -> None:
        """Apply the first rule that gives a new member, until none does.

        A later member may take away a rule's reason, through negation. That rule then goes last,
        and all start again. So negation is stratified without an analysis of the rules.
        """
        for _ in range(len(order) ** 2 + 1):
            start_again()
            concluded = self._apply(order)
            stale = next((rule for rule in order if not self._holds(rule, concluded[rule])), None)
            if stale is None:
                return
            order.append(order.pop(order.index(stale)))
        cause = "the members that this rule adds take away its own reason for adding them"
        raise SortalError(cause, order[-1].file, order[-1].line, _STRATIFY)

    def _apply(self, rules: list[_Rule]) -> dict[_Rule, list[Term]]:
        concluded: dict[_Rule, list[Term]] = {rule: [] for rule in rules}
        place = 0
        for _ in range(MOST_ROUNDS * len(rules)):
            rule = rules[place]
            rows = self._concluded(rule)
            pairs = list({(row["Member"], row["Sort"]): None for row in rows})
            concluded[rule] += pairs
            new = self._add("rule", ((*pair, rule.file, rule.line) for pair in pairs))
            place = 0 if new else place + 1
            if place == len(rules):
                return concluded
        last = self.statements[-1]
        cause = f"this rule still adds members after {MOST_ROUNDS:,} rounds"
        raise SortalError(cause, last.file, last.line, "Give it a bound.")

    def _concluded(self, rule: _Rule) -> list[Any]:
        """What the rule lists, and what it says of the settled terms."""
        try:
            return self._listed(rule) + self._ask(_CONCLUDED, _N=rule.number, _How="settled")
        except PrologError as error:
            cause = f"the members that this rule adds cannot be found: {error.cause}"
            raise SortalError(cause, rule.file, rule.line) from None

    def _listed(self, rule: _Rule) -> list[Any]:
        if rule not in self._endless:
            with suppress(LimitExceeded):
                rows = self._ask(_CONCLUDED, _N=rule.number, _How="listed")
                if all(row["Sort"] != () for row in rows):
                    return rows
            self._endless.add(rule)
            cause = "this rule has too many members to list, so it only tests given terms"
            warn(cause, rule.file, rule.line)
        return []

    def _holds(self, rule: _Rule, pairs: list[Term]) -> bool:
        goal = "forall('$member'([M, S], _Pairs), sortal_sort_rules:concludes(_N, M, S))"
        return bool(self._solve(goal, _N=rule.number, _Pairs=tuple(pairs)))

    def _add(self, reason: str, found: Iterable[tuple[Any, str, Place, int | None]]) -> bool:
        """Add memberships, each with its place, and say whether any is new."""
        from sorts.statements import Members

        facts: list[tuple[Term, str]] = []
        for member, sort, file, line in found:
            known = self._known(member)
            if above := [each for each in self.closure(sort) if each not in known]:
                self.statements.append(Members((member,), (sort,), file=file, line=line))
                known.update(above)
                facts += ((member, each) for each in above)
        if facts:
            new = self._ask("unlisted(_Pairs, New)", _Pairs=tuple(facts))[0]["New"]
            self.program.add_own(f":- sortal_sort_rules:{compound('add', reason, new)}.\n")
        return bool(facts)

    def _known(self, member: "Constant") -> set[str]:
        if member not in self._sorts:
            own = self.hierarchy.sorts_of(member)
            self._sorts[member] = {above for sort in own for above in self.closure(sort)}
        return self._sorts[member]

    def _clashes(self, member: "Constant", sort: str) -> bool:
        sorts = self.hierarchy
        return bool(sorts.clash([sort, *filter(sorts.__contains__, self._known(member))]))

    def _place(self, row: Any) -> tuple[Place, int | None]:
        return self.program.given_place(row["File"], row["Line"])

    def _ask(self, goal: str, **values: Term) -> list[Any]:
        return self._solve(f"sortal_sort_rules:{goal}", **values)
