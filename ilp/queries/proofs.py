"""The proof of an answer, as a tree down to facts. `proofs.pl` finds its steps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

from ilp.queries.predicates import lettered
from ilp.queries.program import QueryProgram
from prolog.terms import Compound, Term, Var, compound, format_term, legible
from sorts.language import format_statement
from sorts.statements import Disjoint, Members, Signature, Statement, Subsorts

MODULE = Path(__file__).with_name("proofs.pl")
MOST_STEPS = 2000

_LONGEST_GOAL = 300  # Characters, in the printed tree.
_NOTE_COLUMN = 60  # Notes are aligned, unless a goal reaches past this.
_DEEPEST_INDENT = 30
_NOTES = {
    "built_in": "built in",
    "negation": "has no proof",
    "stored": "in the store",
    "table": "from its table",
    "wordnet": "WordNet",
    "omitted": "the rest is left out",
}
Solve: TypeAlias = Callable[[Term], list[Any]]  # The values of `Found` in the answers to a goal.
FOUND = Var("Found")


@dataclass
class Proof:
    """A goal as it was proved, and the steps that it rests on. Printing one gives the tree.

    `reason` is `rule`, `fact`, `stored`, `built_in`, `negation`, `solutions` (of `findall/3` and
    its like), `table`, `sort`, `declaration`, `wordnet` or `omitted`. It is `goal` for a whole
    goal that has several steps.
    """

    goal: Term
    reason: str
    file: str | None = None
    line: int | None = None
    steps: list["Proof"] = field(default_factory=list)

    def walk(self) -> Iterator[tuple[int, "Proof"]]:
        """Each step with its depth, this one first."""
        pending = [(0, self)]
        while pending:
            depth, step = pending.pop()
            yield depth, step
            pending += ((depth + 1, each) for each in reversed(step.steps))

    def __str__(self) -> str:
        rows = [(_indent(depth) + step._text(), step._note()) for depth, step in self.walk()]
        width = max((len(text) for text, _ in rows if len(text) <= _NOTE_COLUMN), default=0)
        return "\n".join(f"{text:{width}}  % {note}" if note else text for text, note in rows)

    def _text(self) -> str:
        if self.reason in ("omitted", "declaration") and isinstance(self.goal, str):
            return self.goal
        text = legible(format_term(lettered(self.goal)))
        return text if len(text) <= _LONGEST_GOAL else f"{text[:_LONGEST_GOAL]} ..."

    def _note(self) -> str:
        if self.file:
            return f"{self.file}:{self.line}" if self.line else self.file
        return _NOTES.get(self.reason, "")


def _indent(depth: int) -> str:
    """Past the deepest indentation, the depth is written as a number."""
    return "  " * depth if depth <= _DEEPEST_INDENT else f"{'  ' * _DEEPEST_INDENT}({depth}) "


def proof_goal(goal: Term, shown: Term, rows: Var) -> Term:
    return compound(":", "sortal_query_proofs", compound("proof", goal, shown, MOST_STEPS, rows))


class ProofBuilder:
    """Makes trees of the rows of `proofs.pl`, and adds the declarations behind each sort."""

    def __init__(self, program: QueryProgram, solve: Solve) -> None:
        self._program, self._solve = program, solve

    def tree(self, goal: Term, rows: Sequence[Any]) -> Proof:
        path = [root := Proof(goal, "goal")]
        for depth, proved, reason, file, line in rows:
            step = Proof(proved, reason, *self._program.place(file, line))
            path[depth].steps.append(step)
            path[depth + 1 :] = [step]
        for _, step in list(root.walk())[1:]:
            if not step.file and step.reason != "rule":
                self._explain(step)
        return root.steps[0] if len(root.steps) == 1 else root

    def _explain(self, step: Proof) -> None:
        match step.goal:
            case Compound("isa", (member, str(sort))):
                self._explain_membership(step, member, sort)
            case Compound("kind_of", (str(sort), str(general))):
                step.reason, step.steps = "sort", self._chain([sort], general)
            case Compound("subsort", (str(sort), str(parent))):
                link = self._link(sort, parent)
                step.reason, step.file, step.line = link.reason, link.file, link.line
            case Compound("disjoint", (str(a), str(b))) if step.reason == "built_in":
                step.reason, step.steps = "sort", self._clash(a, b)
            case Compound("least_common", (str(a), str(b), str(c))) if step.reason == "built_in":
                step.steps = self._chain([a], c) + self._chain([b], c)
            case Compound("greatest_common", (str(a), str(b), str(c))) if step.reason == "built_in":
                step.steps = self._chain([c], a) + self._chain([c], b)

    def _explain_membership(self, step: Proof, member: Term, sort: str) -> None:
        if step.steps:  # One of the user's rules gives the member a sort at or below this one.
            first = step.steps[0]
        elif not (found := self._lowest_membership(member, sort)):
            return
        else:
            first = found
        own = str(first.goal.args[1]) if isinstance(first.goal, Compound) else sort
        if own == sort:
            vars(step).update(vars(first))
        else:
            step.reason, step.steps = "sort", [first, *self._chain([own], sort)]

    def _lowest_membership(self, member: Term, sort: str) -> Proof | None:
        hierarchy = self._program.hierarchy
        made = hierarchy.functions.get(member.indicator, ()) if isinstance(member, Compound) else ()
        for signature in made:
            own = str(signature.result)
            if self._path([own], sort) and self._fits(member, signature):
                declared = self._declared(signature, self._places.get(signature))
                return Proof(compound("isa", member, own), "sort", steps=[declared])
        # A sort that a rule added may rest on this very fact.
        added = self._solve(
            compound(":", "sortal_query_proofs", compound("by_rule", member, FOUND))
        )
        if path := self._path([s for s in hierarchy.sorts_of(member) if s not in added], sort):
            return self._stated(compound("isa", member, path[0]), "fact")
        # A token, a mention or an event has facts for its own sorts and for all above them.
        sorts = [s for s in self._solve(compound("isa", member, FOUND)) if s not in added]
        above = {parent for each in sorts for parent in self._parents(each)}
        path = self._path([each for each in sorts if each not in above], sort)
        return Proof(compound("isa", member, path[0]), "fact") if path else None

    def _fits(self, term: Any, signature: Signature) -> bool:
        pairs = zip(term.args, signature.arguments, strict=True)
        declared = ((a, s) for a, s in pairs if not self._program.hierarchy.is_built_in(s))
        return all(sort in self._solve(compound("isa", part, FOUND)) for part, sort in declared)

    def _clash(self, one: str, other: str) -> list[Proof]:
        hierarchy = self._program.hierarchy
        pair = hierarchy.clash([one, other]) or ()
        groups = (each for each in self._places if isinstance(each, Disjoint))
        group = next((g for g in groups if {*pair} <= {*map(hierarchy.canonical, g.sorts)}), None)
        chains = [link for above in pair for link in self._chain([one, other], above)]
        return [*chains, self._declared(Disjoint(pair), group)]

    def _chain(self, sorts: Sequence[str], general: str) -> list[Proof]:
        path = self._path(sorts, general)
        return [self._link(sort, parent) for sort, parent in pairwise(path)]

    def _path(self, sorts: Sequence[str], general: str) -> list[str]:
        """The shortest way up from one of the sorts, which is empty if there is none."""
        paths = {sort: [sort] for sort in sorts}
        for sort in (queue := list(paths)):
            if sort == general:
                return paths[sort]
            for parent in self._parents(sort):
                if parent not in paths:
                    paths[parent] = [*paths[sort], parent]
                    queue.append(parent)
        return []

    def _parents(self, sort: str) -> Sequence[str]:
        """Stored facts and the user's own clauses may have links that the hierarchy lacks."""
        hierarchy = self._program.hierarchy
        if sort in hierarchy and ("subsort", 2) not in self._program.own:
            return hierarchy.parents(sort)
        return [s for s in self._solve(compound("subsort", sort, FOUND)) if isinstance(s, str)]

    def _link(self, sort: str, parent: str) -> Proof:
        hierarchy = self._program.hierarchy
        known = hierarchy.lexicon.pos(sort) and parent in hierarchy.links.get(sort, ())
        return self._stated(compound("subsort", sort, parent), "wordnet" if known else "fact")

    def _stated(self, fact: Compound, otherwise: str) -> Proof:
        if (statement := self._places.get(fact)) is None:
            return Proof(fact, otherwise)
        return Proof(fact, "declaration", _name(statement), statement.line)

    def _declared(self, shown: Statement, written: Statement | None) -> Proof:
        text = format_statement(shown).strip().removesuffix(".")
        return Proof(text, "declaration", _name(written), written.line if written else None)

    @cached_property
    def _places(self) -> dict[Any, Statement]:
        """The statement behind each `isa/2` and `subsort/2` fact. Any other is its own key."""
        hierarchy, places = self._program.hierarchy, dict[Any, Statement]()
        spelt = hierarchy.canonical
        for each in reversed(hierarchy.declarations):
            if isinstance(each, Subsorts):
                links = ((spelt(a), spelt(b)) for a in each.sorts for b in each.parents)
                places.update((Compound("subsort", link), each) for link in links)
            elif isinstance(each, Members):
                pairs = ((member, spelt(sort)) for member in each.members for sort in each.sorts)
                places.update((Compound("isa", pair), each) for pair in pairs)
            else:
                places[each] = each
        return places


def _name(statement: Statement | None) -> str | None:
    return str(statement.file) if statement and statement.file else None
