"""How far one clause gets with one span, by SWI-Prolog's own proof."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ilp.extraction.application import Application, anchored
from ilp.extraction.reasons import Place, Reason
from ilp.extraction.rule_set import SlotRule
from ilp.tasks.program import indicator
from prolog.legible import legible
from prolog.printing import format_clause, format_term
from prolog.terms import (
    Compound,
    String,
    Term,
    Var,
    compound,
    conjunction,
    conjuncts,
    substitute,
    variables,
)

PROOF_DEPTH = 8
Values = dict[Var, Term]


class Attempt(NamedTuple):
    rule: SlotRule
    proof: tuple[str, ...]  # The literals that hold, with what proves them indented.
    failed: str  # The first literal that does not, if any.
    held: int  # How many come before that one.


def with_attempts(reason: Reason, attempts: Sequence[Attempt]) -> list[Reason]:
    """A row for each clause that was tried, or the bare reason if none was."""
    rows = []
    for rule, proof, failed, _ in attempts:
        clause = legible(format_clause(rule.clause))
        named = replace(reason, rule=rule.label, strength=rule.strength, clause=clause)
        rows.append(replace(named, proof=proof, failed=failed))
    return rows or [reason]


class Prover:
    """Proofs about the one document of an application."""

    def __init__(self, application: Application) -> None:
        self._database, self._document = application.database, application.documents[0]
        self._rules = {indicator(c.head) for c in application.model.clauses if c.body}
        facts = application.facts
        ids = np.flatnonzero(facts.document_of(np.arange(len(facts.symbols))) >= 0)
        self.spans: dict[Place, list[Term]] = {}
        """The tokens and spans at each place."""
        self._readable: dict[Term, Term] = {}
        for number, start, end in zip(ids, *facts.extents(ids)[:2].tolist(), strict=True):
            name = facts.symbols.terms[number]
            self.spans.setdefault((start, end), []).insert(0, name)
            self._readable[name] = String(self.wording((start, end)))
        for event, verb in facts.tables.facts(("predicate", 2)):
            self._readable[event] = compound("event", verb)

    def wording(self, place: Place) -> str:
        return " ".join(self._document.text[slice(*place)].split())

    def is_candidate(self, slot: str, place: Place) -> bool:
        spans = self.spans[place]
        return self.holds_any(compound("candidate", self._document.id, slot, s) for s in spans)

    def holds_any(self, goals: Iterable[Term]) -> bool:
        return any(self._solve([goal]) is not None for goal in goals)

    def attempts(
        self,
        rules: Sequence[SlotRule],
        holds: Sequence[bool],
        places: Sequence[Place | None],
        filled: bool,
    ) -> list[Attempt]:
        """For a fill, the clauses that hold, the strongest first. For a miss, the clause that
        got furthest, then those that hold, the most adverse first, then the rest."""
        attempts = [
            self.attempt(rule, *places)
            for rule, covers in zip(rules, holds, strict=True)
            if covers or (not filled and rule.strength > 0)
        ]
        if filled:
            return sorted(attempts, key=lambda attempt: -attempt.rule.strength)
        failed = [attempt for attempt in attempts if attempt.failed]
        failed.sort(key=lambda attempt: (-attempt.held, -attempt.rule.strength))
        held = [attempt for attempt in attempts if not attempt.failed]
        # A clause with one condition, such as a boosted slot's prior, says the least.
        held.sort(key=lambda attempt: (len(attempt.rule.conditions) < 2, attempt.rule.strength))
        return failed[:1] + held + failed[1:]

    def attempt(self, rule: SlotRule, *places: Place | None) -> Attempt:
        """With no place, the clause may take any span."""
        choices = (
            self.spans.get(place, [String(self.wording(place))]) if place else [Var("_Span")]
            for place in places
        )
        bodies = (anchored(rule, self._document.id, *spans) for spans in product(*choices))
        held, goals = max(map(self._longest_start, bodies), key=lambda found: found[0])
        proof = tuple(line for goal in goals[:held] for line in self._proof(goal, 0))
        failed = self._shown(goals[held]) if held < len(goals) else ""
        return Attempt(rule, proof, failed, held)

    def _longest_start(self, body: Sequence[Term]) -> tuple[int, list[Term]]:
        """How many of the first goals hold together, and all the goals with those bindings."""
        for held in range(len(body), 0, -1):
            if (values := self._solve(body[:held])) is not None:
                return held, [substitute(goal, values) for goal in body]
        return 0, list(body)

    def _solve(self, goals: Sequence[Term]) -> Values | None:
        # An answer leaves out variables that start with an underscore, so all get new names.
        own = {f"V{number}": var for number, var in enumerate(variables(tuple(goals)))}
        renamed = substitute(conjunction(tuple(goals)), {var: Var(n) for n, var in own.items()})
        goal = compound("call", renamed)
        for answer in self._database.prolog_for(goal).solutions(goal, first=1):
            return {own[name]: term for name, term in answer.items() if not isinstance(term, Var)}
        return None

    def _proof(self, goal: Term, depth: int) -> Iterator[str]:
        """A goal that holds and, if it is one of the user's rules, the goals that prove it."""
        yield "  " * depth + self._shown(goal)
        if depth < PROOF_DEPTH and indicator(goal) in self._rules:
            body = Var("Body#")
            found = self._solve([compound("clause", goal, body), compound("call", body)])
            for inner in conjuncts(found[body]) if found and found[body] != "true" else ():
                yield from self._proof(inner, depth + 1)

    def _shown(self, goal: Term) -> str:
        """A goal with each span and token as its text in double quotes, and events as verbs."""

        def readable(term: Term) -> Term:
            match term:
                case Compound(name, arguments):
                    return Compound(name, tuple(map(readable, arguments)))
                case tuple():
                    return tuple(map(readable, term))
                case Var(name) if name.startswith("_"):
                    return Var("_")
            return self._readable.get(term, term)

        return legible(format_term(readable(goal)))
