"""A learned rule, and its body as a person would write it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ilp.induction.search import Step
from prolog.interning import Ids
from prolog.terms import Term, Var, substitute


@dataclass(frozen=True)
class Rule:
    steps: tuple[Step, ...]
    covered: Ids
    strength: float  # A confidence from covering, or a weight from boosting.


def readable_body(steps: Sequence[Step], head: Mapping[Var, str]) -> tuple[Term, ...]:
    """The goals, with each determinate literal said once and variables named after their types."""
    names: dict[Var, Term] = {}
    taken = Counter(var.name for var in head)
    said: dict[Term, tuple[Term, ...]] = {}
    goals: list[Term] = []
    for step in sorted(steps, key=lambda step: step.negated):
        links = []
        for link in step.links:
            call = substitute(link.literal, names | dict.fromkeys(link.outputs, Var("_")))
            if link.mode.determinate and call in said and link is not step.links[-1]:
                names.update(zip(link.outputs, said[call], strict=True))
                continue
            for var, kind in link.outputs.items():
                names[var] = _named_after(kind, taken)
            if not step.negated:
                said[call] = tuple(names[var] for var in link.outputs)
            links.append(link)
        goals += [substitute(goal, names) for goal in Step(tuple(links), step.negated).goals]
    return tuple(goals)


def _named_after(kind: str, taken: Counter[str]) -> Var:
    name = "".join(filter(str.isalpha, kind.title().encode("ascii", "ignore").decode())) or "Value"
    taken[name] += 1
    return Var(name if taken[name] == 1 else f"{name}{taken[name]}")
