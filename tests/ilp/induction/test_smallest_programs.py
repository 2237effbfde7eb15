"""Random programs within a bias label the examples, and brute force says which size is smallest.

The oracle shares no code with the search. A clause is a tuple of literals with the head first, a
literal is a predicate and a tuple of variable numbers, and a program means its least model.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product
from random import Random

import pytest

from ilp import induce

VALUES, VARIABLES, MAX_BODY, MAX_CLAUSES = range(7), range(3), 2, 2


@dataclass(frozen=True)
class Kind:
    arity: int
    recursive: bool
    directed: bool = (
        False  # The first argument of each predicate is an input, the second an output.
    )
    rules: bool = False  # The background is hidden behind rules.
    invent: bool = False


class World:
    def __init__(self, kind, random):
        self.kind, self.random = kind, random
        pairs = list(product(VALUES, repeat=2))
        self.facts = {
            "p": set(random.sample(pairs, 8)),
            "u": {(v,) for v in random.sample(VALUES, 2)},
        }
        if kind.arity == 1 or kind.directed:
            self.facts["q"] = set(random.sample(pairs, 6))
        self.arities = {name: len(next(iter(rows))) for name, rows in self.facts.items()}
        self.matches = cache(self._matches)

    def clauses(self, name, arity, callees):
        literals = [(p, vs) for p, n in callees.items() for vs in product(VARIABLES, repeat=n)]
        heads = [(name, vs) for vs in [(0,), (0, 1), (0, 0)] if len(vs) == arity]
        bodies = (body for n in range(MAX_BODY + 1) for body in combinations(literals, n))
        every = ((head, *body) for body in bodies for head in heads if head not in body)
        return [clause for clause in every if self._is_well_moded(*clause)]

    @cached_property
    def target_clauses(self):
        arity = self.kind.arity
        return self.clauses(
            "f", arity, self.arities | ({"f": arity} if self.kind.recursive else {})
        )

    def _is_well_moded(self, head, *body):
        if not self.kind.directed:
            return True
        if self.kind.rules and any((name, vs[0]) == (head[0], 0) for name, vs in body):
            return False
        bound = {0}
        for _, (_, variables) in product(body, body):
            if variables[0] in bound:
                bound.update(variables)
        return all(bound.issuperset(variables) for _, variables in (head, *body))

    def _matches(self, literals):
        """The values of all the variables for which these literals of the background hold."""
        rows = product(VALUES, repeat=len(VARIABLES))
        return [
            r for r in rows if all(tuple(r[v] for v in vs) in self.facts[p] for p, vs in literals)
        ]

    def model(self, program):
        atoms, before = set(), -1
        while len(atoms) > before:
            before = len(atoms)
            for (name, places), *body in program:
                calls = [literal for literal in body if literal[0] not in self.facts]
                for row in self.matches(tuple(literal for literal in body if literal not in calls)):
                    if all((p, tuple(row[v] for v in vs)) in atoms for p, vs in calls):
                        atoms.add((name, tuple(row[v] for v in places)))
        return {values for name, values in atoms if name == "f"}

    def draw(self):
        """A program that tells the examples apart, and needs each of its clauses."""
        while True:
            if self.kind.invent:
                caller = self.random.choice(
                    self.clauses("f", self.kind.arity, self.arities | {"g": 2})
                )
                helpers = [c for c in self.clauses("g", 2, self.arities) if len(c) == 2]
                program = [caller, *self.random.sample(helpers, 2)]
            else:
                program = self.random.sample(self.target_clauses, MAX_CLAUSES)
            model = self.model(program)
            if 2 <= len(model) <= len(VALUES) ** self.kind.arity - 2 and all(
                self.model(part) != model for part in combinations(program, len(program) - 1)
            ):
                return program, model

    def has_exact_program(self, most_literals, positives, negatives):
        sound = [c for c in self.target_clauses if not self.model([c]) & negatives]
        programs = (p for n in range(1, MAX_CLAUSES + 1) for p in combinations(sound, n))
        models = (self.model(p) for p in programs if sum(map(len, p)) <= most_literals)
        return any(positives <= model and not model & negatives for model in models)

    def write(self, folder, positives, negatives):
        def atom(name, values):
            return f"{name}({', '.join(f'v{value}' for value in values)})"

        kind, suffix = self.kind, "_fact" * self.kind.rules
        lines = [
            f"{atom(p + suffix, row)}." for p, rows in self.facts.items() for row in sorted(rows)
        ]
        for name, arity in self.arities.items() if kind.rules else ():
            arguments = ", ".join("XY"[:arity])
            lines.append(f"{name}({arguments}) :- {name}{suffix}({arguments}).")
        (folder / "bk.pl").write_text("\n".join(lines))
        signed = [("pos", positives), ("neg", negatives)]
        examples = (f"{sign}({atom('f', row)}).\n" for sign, rows in signed for row in sorted(rows))
        (folder / "exs.pl").write_text("".join(examples))
        bias = [f"max_vars({len(VARIABLES)}). max_body({MAX_BODY}). head_pred(f,{kind.arity})."]
        bias += ["enable_recursion."] * kind.recursive + ["enable_pi."] * kind.invent
        bias += [f"body_pred({name},{arity})." for name, arity in self.arities.items()]
        for name, arity in (self.arities | {"f": kind.arity}).items():
            bias.append(f"type({name},({'value,' * arity})).")
            bias += [f"direction({name},({'in,' + 'out' * (arity - 1)}))."] * kind.directed
        (folder / "bias.pl").write_text("\n".join(bias))


KINDS = {
    "unary": Kind(1, recursive=False),
    "binary": Kind(2, recursive=False),
    "recursive unary": Kind(1, recursive=True),
    "recursive binary": Kind(2, recursive=True),
    "directed": Kind(2, recursive=True, directed=True),
    "directed over rules": Kind(2, recursive=True, directed=True, rules=True),
}


def labelled(world, model):
    """Most of the atoms, so that some inner calls are no examples."""
    atoms = list(product(VALUES, repeat=world.kind.arity))
    while True:
        chosen = {atom for atom in atoms if world.random.random() < 0.85}
        if chosen & model and chosen - model:
            return chosen & model, chosen - model


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_the_program_is_as_small_as_brute_force_finds(kind, seed, tmp_path):
    world = World(KINDS[kind], Random(f"{kind} {seed}"))
    program, model = world.draw()
    positives, negatives = labelled(world, model)
    world.write(tmp_path, positives, negatives)
    quick = induce(tmp_path, max_clauses=MAX_CLAUSES)
    assert quick.verdict.accuracy == 1
    assert quick.verdict.literals <= sum(map(len, program))
    theory = induce(tmp_path, max_clauses=MAX_CLAUSES, prove=True)
    assert theory.conclusion.kind == "smallest"
    assert not world.has_exact_program(theory.verdict.literals - 1, positives, negatives)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_ruled_out_for_random_labels_brute_force_rules_out(kind, seed, tmp_path):
    world = World(KINDS[kind], Random(f"labels {kind} {seed}"))
    atoms = world.random.sample(list(product(VALUES, repeat=world.kind.arity)), 7)
    positives, negatives = set(atoms[:3]), set(atoms[3:])
    world.write(tmp_path, positives, negatives)
    theory = induce(tmp_path, max_clauses=MAX_CLAUSES, noise=0)
    assert theory.conclusion.searched > 0 or theory.verdict.literals == 1
    assert not world.has_exact_program(min(theory.conclusion.searched, 5), positives, negatives)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("arity", [1, 2])
def test_a_program_with_an_invented_predicate_is_matched(arity, seed, tmp_path):
    world = World(Kind(arity, recursive=False, invent=True), Random(f"invent {arity} {seed}"))
    program, model = world.draw()
    world.write(tmp_path, *labelled(world, model))
    theory = induce(tmp_path, max_clauses=3)
    assert theory.verdict.accuracy == 1
    assert theory.verdict.literals <= sum(map(len, program))
