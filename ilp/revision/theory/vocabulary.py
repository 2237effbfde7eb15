"""What a new literal of a theory may call, and the types and directions of the arguments.

A task declares these for its targets and its background. Those of the theory's other predicates
are inferred from the clauses that call them.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ilp.revision.theory.rules import TheoryRules
from ilp.tasks.modes import Mode, flat_mode, mode
from ilp.tasks.program import Indicator, indicator
from ilp.tasks.task import Task
from prolog.calls import GOALS, NEGATIONS
from prolog.support.grouping import grouped
from prolog.terms import Clause, Compound, Term, Var, subterms, variables

MOST_HELPERS = 100  # A larger theory's own predicates are not tried as new literals.
Place = tuple[Indicator, int]  # An argument of a predicate, from 0.
TESTS = {(name, 2) for name in ("<", ">", "=<", ">=", "=:=", "=\\=", "\\=", "==", "\\==")}


class Vocabulary:
    def __init__(self, rules: TheoryRules, task: Task) -> None:
        self.rules, self.task = rules, task
        self.background = [m for m in task.modes if m.goal.indicator not in rules.defined]
        # Whether the background has relations and none has an input, so that any order will do.
        relations = [each for each in (*self.background, *task.heads) if each.outputs]
        self.is_undirected = bool(relations) and not any(each.inputs for each in relations)
        self._avoided: Collection[Indicator] = ()
        self._calls: dict[Indicator, list[Mode]] = {}

    def avoid(self, predicates: Collection[Indicator]) -> None:
        """No new literal will call these, because they have faults that are yet to be repaired."""
        self._avoided = predicates

    @cached_property
    def _declared(self) -> dict[Place, list[str]]:
        modes = (each for each in (*self.task.heads, *self.task.modes) if not each.is_threshold)
        return dict(
            grouped(
                ((each.goal.indicator, place), argument.type)
                for each in modes
                if each.goal.name != "="
                for argument, place in each.places.items()
            )
        )

    @cached_property
    def types(self) -> dict[Place, str]:
        """The type of each argument: the task's own, passed on through the theory's variables."""
        # The later of a column's inferred types is the one that has thresholds.
        types = {
            place: next((kind for kind in reversed(kinds) if kind.endswith("_value")), kinds[0])
            for place, kinds in self._declared.items()
        }
        clauses = [_places([c.head, *c.body]) for cs in self.rules.defined.values() for c in cs]
        count = -1
        while len(types) > count:
            count = len(types)
            for places in clauses:
                known = {var: types[place] for var, place in places if place in types}
                for var, place in places:
                    if var in known and place[0] in self.rules.defined:
                        types.setdefault(place, known[var])
        return types

    def variable_types(self, goals: Sequence[Term]) -> dict[Var, str]:
        places = reversed(_places(goals))
        types = {var: self.types[place] for var, place in places if place in self.types}
        return {var: types[var] for var in variables(tuple(goals)) if var in types}

    def types_at(self, *places: Place) -> set[str]:
        """Every type that these arguments may have. None is known if it is empty."""
        inferred = {self.types[place] for place in places if place in self.types}
        return inferred.union(*(self._declared.get(place, ()) for place in places))

    @cached_property
    def stored(self) -> set[Indicator]:
        """The predicates of the background's modes that have only facts."""
        kinds = self.task.background.predicate_kinds([m.goal.indicator for m in self.background])
        return {predicate for predicate, kind in kinds.items() if kind == "facts"}

    def values_at(self, place: Place) -> list[Term]:
        """Those in the facts of the background or in the examples, and then in the theory."""
        predicate, at = place
        rules = self.rules
        found = [rules.goals[number].args[at] for number in rules.numbers.get(predicate, ())]
        found += rules.column(predicate, at + 1) if predicate[1] else ()
        clauses = (clause.term for each in rules.defined.values() for clause in each)
        parts = (part for part in subterms(tuple(clauses)) if isinstance(part, Compound))
        return list(
            dict.fromkeys([*found, *(p.args[at] for p in parts if p.indicator == predicate)])
        )

    def namesakes(self, name: str) -> list[str]:
        """If an atom names a predicate, as one for `maplist/2` does, the others of its arity."""
        known = [*(each.goal.indicator for each in self.background), *self.rules.defined]
        arities = {arity for own, arity in known if own == name}
        return [other for other, arity in known if arity in arities]

    def agree(self, one: Iterable[str], other: Iterable[str]) -> bool:
        pairs = [(a, b) for a in one for b in other]
        return not pairs or any(self.task.comparable(*pair) for pair in pairs)

    @cached_property
    def _inputs(self) -> dict[Indicator, set[int]]:
        """A call may be faulty, so what a predicate's own clauses need counts as well."""
        inputs = dict(self._given)
        for helper, clauses in self.rules.defined.items():
            if helper not in self.task.targets:
                inputs[helper] = inputs.get(helper, set()) | _own_inputs(clauses, self._given)
        return inputs

    @cached_property
    def _given(self) -> dict[Indicator, set[int]]:
        """A predicate of the theory is given what its first call from a target binds."""
        inputs = {test: {0, 1} for test in TESTS} | {("is", 2): {1}}
        own = grouped((m.goal.indicator, m) for m in (*self.task.heads, *self.background))
        for predicate, modes in own.items():
            each = ({at for a, at in m.places.items() if a.direction == "+"} for m in modes)
            inputs[predicate] = set.intersection(*each)
        pending = list(self.task.targets)
        if self.task.infers_modes:  # Every argument of an example is then taken for an input.
            for target in pending:
                inputs[target] -= _computed(self.rules.defined[target])
        for caller in pending:
            for clause in self.rules.defined[caller]:
                bound = _at(clause.head, inputs[caller])
                for goal in clause.body:
                    for call in (part for part in subterms(goal) if isinstance(part, Compound)):
                        callee = call.indicator
                        if callee in self.rules.defined and callee not in inputs:
                            given = (set(variables(argument)) <= bound for argument in call.args)
                            inputs[callee] = {n for n, is_given in enumerate(given) if is_given}
                            pending.append(callee)
                    bound |= set(variables(goal))
        for helper in (p for p, own in self.rules.defined.items() if own and p not in inputs):
            first = set(range(helper[1])[:1])  # Nothing calls it, so this is a guess.
            inputs[helper] = _own_inputs(self.rules.defined[helper], inputs) or first
        return inputs

    def given(self, head: Term) -> set[Var]:
        """The variables of a clause's head that are bound when it is called."""
        predicate = indicator(head)
        return _at(head, self._given.get(predicate, range(predicate[1])))

    def needs(self, goal: Term) -> set[Var]:
        """The variables that should be bound before a literal is called."""
        if (predicate := indicator(goal)) in NEGATIONS or predicate == ("forall", 2):
            return set(variables(goal))
        if predicate in (("findall", 3), ("aggregate_all", 3)):
            return _at(goal, [1]) - _at(goal, [0])
        if predicate in self.rules.defined and self.is_undirected:
            return set()
        return _at(goal, self._inputs.get(predicate, ()))

    def unbound(self, clause: Clause) -> Iterator[tuple[int, set[Var]]]:
        """Each place in a body, with the variables that its literal needs and does not get."""
        bound = self.given(clause.head)
        for place, goal in enumerate(clause.body):
            missing = self.needs(goal) - bound
            if indicator(goal) in GOALS:  # Its other variables are its own.
                others = variables((clause.head, *clause.body[:place], *clause.body[place + 1 :]))
                missing &= set(others)
            yield place, missing
            bound |= set(variables(goal)) - missing

    def flaws(self, clause: Clause) -> int:
        """The variables that are unbound or have two types, and the calls that do not descend."""
        uses = Counter(part for part in subterms(clause.term) if isinstance(part, Var))
        unbound = {var for _, missing in self.unbound(clause) for var in missing}
        outputs = set(variables(clause.head)) - self.given(clause.head)
        unbound |= {var for var in outputs if uses[var] == 1 and clause.body}
        declared = (
            each for each in _places([clause.head, *clause.body]) if each[1] in self._declared
        )
        types = grouped((var, self._declared[place]) for var, place in declared)
        clashes = sum(not all(self.agree(own[0], each) for each in own) for own in types.values())
        own = indicator(clause.head)
        calls = (
            goal
            for goal in clause.body
            if indicator(goal) == own and own not in self.rules.version.tabled
        )
        stays = sum(self._input_terms(goal) == self._input_terms(clause.head) for goal in calls)
        return len(unbound) + clashes + stays

    def _input_terms(self, goal: Term) -> list[Term]:
        places = sorted(self._inputs.get(indicator(goal), ()))
        return [goal.args[place] for place in places] if isinstance(goal, Compound) else []

    def own_mode(self, predicate: Indicator) -> Mode | None:
        """The mode of a predicate of the theory, if the types of its arguments are known."""
        places = range(predicate[1])
        types = [self.types.get((predicate, n), "") for n in places]
        inputs = self._inputs.get(predicate, places)
        directions = ("+" if n in inputs else "-" for n in places)
        return flat_mode(predicate[0], directions, types) if types and all(types) else None

    def may_call(self, caller: Indicator, callee: Indicator) -> bool:
        """A call may make a cycle only if the task allows recursion, or there is one already."""
        rules = self.rules
        if callee not in rules.version.callers.reachable([caller]):
            return True
        return self.task.may_recur or callee in rules.version.tabled or self.is_recursive(callee)

    def is_recursive(self, predicate: Indicator) -> bool:
        version = self.rules.version
        callees = [callee for caller, callee in version.calls if caller == predicate]
        return predicate in version.callees.reachable(callees)

    def calls(self, caller: Indicator) -> list[Mode]:
        """The modes of the literals that a small edit may write in a clause of a predicate."""
        if caller not in self._calls:
            callees = (p for p in self._helpers if self.may_call(caller, p))
            own = [each for each in map(self.own_mode, callees) if each is not None]
            if self.is_undirected:
                own = [each.redirected(each.inputs, "-") for each in own]
            types = {a.type: None for each in self.background for a in each.arguments}
            tests = [
                mode("\\=", f"+{kind}", f"+{kind}") for kind in types if self.task.infers_modes
            ]
            self._calls[caller] = [*self.background, *own, *tests]
        return self._calls[caller]

    @cached_property
    def _helpers(self) -> list[Indicator]:
        defined = self.rules.defined
        usable = (each for each in defined if defined[each] and each not in self._avoided)
        return list(usable) if len(defined) <= MOST_HELPERS else []

    @cached_property
    def modes(self) -> list[Mode]:
        """For induction: the task's modes, a test for each of the theory's, and negated tests."""
        keys = {argument.type for head in self.task.heads for argument in head.inputs}
        modes = [_directed(each, keys) for each in self.background]
        own = (each for each in map(self.own_mode, self._helpers) if each is not None)
        modes += (each.redirected(each.outputs, "+") for each in own)
        unary = [m for m in modes if len(m.goal.args) == len(m.arguments) == 1 and not m.constants]
        negated = (mode(m.goal.name, f"+{m.arguments[0].type}") for m in unary)
        return list(dict.fromkeys([*modes, *(replace(each, negated=True) for each in negated)]))


def _directed(declared: Mode, keys: set[str]) -> Mode:
    """Make an example's key an input of a mode, so that no literal leads to another example."""
    about = [argument for argument in declared.arguments if argument.type in keys]
    if declared.inputs or len(about) != 1 or about[0].direction != "-":
        return declared
    return declared.redirected(about, "+")


def _computed(clauses: Sequence[Clause]) -> set[int]:
    """The places in which a recursive call has a new variable that a later literal uses."""
    return {
        place
        for clause in clauses
        for at, goal in enumerate(clause.body)
        if isinstance(goal, Compound) and goal.indicator == indicator(clause.head)
        for place, argument in enumerate(goal.args)
        if argument in variables(clause.body[at + 1 :])
        and argument not in variables((clause.head, *clause.body[:at]))
    }


def _own_inputs(clauses: Sequence[Clause], inputs: Mapping[Indicator, set[int]]) -> set[int]:
    """The arguments that some clause needs before it has bound them."""
    found = set()
    for clause in clauses:
        bound, needed = set[Var](), set[Var]()
        for goal in clause.body:
            is_own = indicator(goal) == indicator(clause.head)
            needed |= _at(goal, () if is_own else inputs.get(indicator(goal), ())) - bound
            bound |= set(variables(goal))
        found |= {n for n in range(indicator(clause.head)[1]) if _at(clause.head, [n]) & needed}
    return found


def _at(goal: Term, places: Iterable[int]) -> set[Var]:
    return (
        set(variables(tuple(goal.args[n] for n in places))) if isinstance(goal, Compound) else set()
    )


def _places(goals: Sequence[Term]) -> list[tuple[Var, Place]]:
    calls = (part for part in subterms(tuple(goals)) if isinstance(part, Compound))
    return [
        (argument, (call.indicator, place))
        for call in calls
        for place, argument in enumerate(call.args)
        if isinstance(argument, Var)
    ]
