"""Proofs and near-proofs of DIAL rules: a rule aligned with the tokens around a fill.

The search starts at the fill and goes outwards. A relaxed element takes a few tokens whatever
they are, and a relaxed skip goes further than it may. `engine.near_proofs` can only leave a
literal out, which does not say what tokens a repaired element would have to match.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from ilp.revision.dial.elements import FlatRule, called
from ilp.revision.dial.matching import PatternMatches
from ilp.revision.elements import Element

LONGEST_PHRASE = 3  # Tokens that a relaxed element takes, unless it is the fill itself.
FURTHER = 10  # Tokens by which a relaxed skip may pass its length.
MOST_NEAR_PROOFS = 200  # On one side of a fill, for each number of relaxed elements.
DEEPEST = 3  # Calls.


class Step(NamedTuple):
    atom: Element
    start: int
    end: int
    relaxed: bool


class PatternNearProof(NamedTuple):
    start: int
    end: int
    steps: tuple[Step, ...]

    @property
    def relaxed(self) -> list[Step]:
        return [step for step in self.steps if step.relaxed]


class PatternNearProver:
    def __init__(self, layouts: Mapping[str, Sequence[FlatRule]], matches: PatternMatches) -> None:
        self.layouts, self.matches = layouts, matches
        self.inside = cache(self._inside)
        self._options = cache(self._find_options)

    def near_proofs(
        self, layout: FlatRule, slot: str | None, start: int, end: int, budget: int, depth: int = 0
    ) -> Iterator[PatternNearProof]:
        """The matches that put a slot between two positions, with up to `budget` relaxations."""
        if (anchors := layout.anchors(slot)) is None:
            return
        left, right = layout.atoms[: anchors[0]][::-1], layout.atoms[anchors[1] + 1 :]
        for core in self._cores(layout, slot, anchors, (start, end), budget, depth):
            spare = budget - len(core.relaxed)
            after = [self._side(right, core.end, True, used) for used in range(spare + 1)]
            for used in range(spare + 1) if any(after) else ():
                for first, before in self._side(left, core.start, False, used):
                    ends = (each for side in after[: spare - used + 1] for each in side)
                    for last, steps in islice(ends, 1 if used == spare else None):
                        yield PatternNearProof(first, last, before + core.steps + steps)

    def _cores(
        self,
        layout: FlatRule,
        slot: str | None,
        anchors: tuple[int, int],
        extent: tuple[int, int],
        budget: int,
        depth: int,
    ) -> Iterator[PatternNearProof]:
        """The near-proofs of the atoms that make up the slot itself."""
        atoms = layout.atoms[anchors[0] : anchors[1] + 1]
        names = layout.sources(slot) if slot and layout.rule.slots else []
        callees = self.layouts.get(atoms[0].calls, ()) if depth < DEEPEST else ()
        if len(names) == 1 and names[0] in layout.passed and callees:
            for callee in callees:
                inner = callee.rule.slots[layout.passed[names[0]]]
                for proof in islice(
                    self.near_proofs(callee, inner, *extent, budget, depth + 1), MOST_NEAR_PROOFS
                ):
                    own = Step(atoms[0], proof.start, proof.end, False)
                    yield proof._replace(steps=(own, *proof.steps))
            if budget:
                yield PatternNearProof(*extent, (Step(atoms[0], *extent, True),))
            return
        for used in range(budget + 1):
            found = self._walk(atoms, extent[0], True, used, extent[1])
            yield from (
                PatternNearProof(*extent, steps)
                for _, steps in islice(found, MOST_NEAR_PROOFS if used else 1)
            )

    def _inside(self, name: str, start: int, end: int, budget: int) -> list[PatternNearProof]:
        """The near-proofs by which a predicate's own rules match exactly these tokens."""
        rules = self.layouts.get(name, ())
        return [
            proof
            for layout in rules
            for proof in self.near_proofs(layout, None, start, end, budget)
        ]

    def _side(
        self, atoms: Sequence[Element], at: int, forward: bool, used: int
    ) -> list[tuple[int, tuple[Step, ...]]]:
        found = self._walk(atoms, at, forward, used, None)
        return list(islice(found, MOST_NEAR_PROOFS if used else 1))

    def _walk(
        self, atoms: Sequence[Element], at: int, forward: bool, used: int, goal: int | None
    ) -> Iterator[tuple[int, tuple[Step, ...]]]:
        """Alignments with exactly `used` relaxations. With a `goal`, they must end there."""
        dead: set[tuple[int, int, int]] = set()

        def walk(index: int, at: int, left: int) -> Iterator[tuple[int, tuple[Step, ...]]]:
            if index == len(atoms):
                if not left and goal in (None, at):
                    yield at, ()
                return
            if left > len(atoms) - index or (index, at, left) in dead:
                return
            atom, succeeded = atoms[index], False
            exact, loose = self._options(atom, at, forward)
            if goal is not None and left:
                loose = [to for to in range(at, goal + 1) if to not in exact]
            for relaxed, options in (False, exact), (True, loose if left else ()):
                for to in options:
                    for last, steps in walk(index + 1, to, left - relaxed):
                        succeeded = True
                        yield last, (Step(atom, min(at, to), max(at, to), relaxed), *steps)
                        if not left:
                            return
            if not succeeded:
                dead.add((index, at, left))

        return walk(0, at, used)

    def _find_options(self, atom: Element, at: int, forward: bool) -> tuple[list[int], list[int]]:
        """Where an atom can end as it is written, and where else it could if it were relaxed."""
        positions, sign = self.matches.positions, 1 if forward else -1
        room = abs(int((positions.last if forward else positions.first)[at]) - at)
        if atom.kind == "skip" and called(atom.node) is atom.node:
            return self._skipped(atom, at, sign, room)
        near = [at + sign * length for length in range(min(LONGEST_PHRASE, room) + 1)]
        if (spans := self.matches[atom.text]) is None:
            return [at + sign * length for length in range(min(FURTHER, room) + 1)], []
        exact = spans.beyond(at, forward)
        return exact, [to for to in near if to not in exact]

    def _skipped(self, atom: Element, at: int, sign: int, room: int) -> tuple[list[int], list[int]]:
        target, fail = (self.matches[part.text] for part in atom.node.children[:2])
        length = next((a.value for a in atom.children[2:] if isinstance(a.value, int)), FURTHER)
        reached = [at]
        for _ in range(min(length + FURTHER, room)):
            token = min(reached[-1], reached[-1] + sign)
            starts = (spans.beyond(token, True) for spans in (target, fail) if spans is not None)
            if any(end > token for ends in starts for end in ends):
                break
            if fail is not None and fail.has(token + 1, token + 1):
                break
            reached.append(reached[-1] + sign)
        return reached[: length + 1], reached[length + 1 :]
