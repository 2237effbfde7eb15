"""Proofs and near-proofs of DIAL rules: a rule aligned with the tokens around some fillers.

The search starts at the fillers and goes outwards. A relaxed element takes a few tokens whatever
they are, and a relaxed skip goes further than it may. `engine.near_proofs` can only leave a
literal out, which does not say what tokens a repaired element would have to match.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

from ilp.models.dial.explanation import filled_slots
from ilp.revision.dial.elements import FlatRule, called
from ilp.revision.dial.matching import PatternMatches
from ilp.revision.elements import Element
from prolog.support.grouping import grouped

LONGEST_PHRASE = 3  # Tokens that a relaxed element takes, unless it is the fill itself.
FURTHER = 10  # Tokens by which a relaxed skip may pass its length.
MOST_NEAR_PROOFS = 200  # On one side of a fill, for each number of relaxed elements.
DEEPEST = 3  # Calls.

# A slot with the positions around its filler, for each filler. The slot None is the whole match.
Reading = tuple[tuple[str | None, int, int], ...]
_Anchored = tuple[tuple[int, int], Reading]  # The first and last atom of some fillers.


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


def hull(reading: Reading) -> tuple[int, int]:
    return min(start for _, start, _ in reading), max(end for _, _, end in reading)


class PatternNearProver:
    def __init__(self, layouts: Mapping[str, Sequence[FlatRule]], matches: PatternMatches) -> None:
        self.layouts, self.matches = layouts, matches
        self.inside = cache(self._inside)
        self._options = cache(self._find_options)

    def near_proofs(
        self, layout: FlatRule, reading: Reading, budget: int, depth: int = 0
    ) -> Iterator[PatternNearProof]:
        """The matches that put some fillers in their places, with up to `budget` relaxations."""
        if not (parts := _anchored(layout, reading)):
            return
        left, right = layout.atoms[: parts[0][0][0]][::-1], layout.atoms[parts[-1][0][1] + 1 :]
        for core in self._joined(layout, parts, budget, depth):
            spare = budget - len(core.relaxed)
            after = [self._side(right, core.end, True, used) for used in range(spare + 1)]
            for used in range(spare + 1) if any(after) else ():
                for first, before in self._side(left, core.start, False, used):
                    ends = (each for side in after[: spare - used + 1] for each in side)
                    for last, steps in islice(ends, 1 if used == spare else None):
                        yield PatternNearProof(first, last, before + core.steps + steps)

    def _joined(
        self, layout: FlatRule, parts: Sequence[_Anchored], budget: int, depth: int
    ) -> Iterator[PatternNearProof]:
        """The near-proofs of the atoms from the first filler to the last."""
        cores = self._cores(layout, *parts[0], budget, depth)
        if len(parts) == 1:
            yield from cores
            return
        between = layout.atoms[parts[0][0][1] + 1 : parts[1][0][0]]
        for core in cores:
            spare = budget - len(core.relaxed)
            for rest in self._joined(layout, parts[1:], spare, depth):
                for used in range(spare - len(rest.relaxed) + 1):
                    found = self._walk(between, core.end, True, used, rest.start)
                    for _, steps in islice(found, MOST_NEAR_PROOFS if used else 1):
                        yield PatternNearProof(
                            core.start, rest.end, core.steps + steps + rest.steps
                        )

    def _cores(
        self, layout: FlatRule, anchors: tuple[int, int], reading: Reading, budget: int, depth: int
    ) -> Iterator[PatternNearProof]:
        """The near-proofs of the atoms that make up one filler, or that bind several."""
        atoms, extent = layout.atoms[anchors[0] : anchors[1] + 1], hull(reading)
        sources = [
            layout.sources(slot) if slot and layout.rule.slots else [] for slot, *_ in reading
        ]
        passed = [layout.passed.get(names[0]) if len(names) == 1 else None for names in sources]
        callees = self.layouts.get(atoms[0].calls, ()) if depth < DEEPEST else ()
        if callees and None not in passed:
            for callee in callees:
                slots = (callee.rule.slots[place] for place in passed if place is not None)
                inner = tuple((slot, *at[1:]) for slot, at in zip(slots, reading, strict=True))
                found = self.near_proofs(callee, inner, budget, depth + 1)
                for proof in islice(found, MOST_NEAR_PROOFS):
                    own = Step(atoms[0], proof.start, proof.end, False)
                    yield proof._replace(steps=(own, *proof.steps))
            if budget:
                yield PatternNearProof(*extent, (Step(atoms[0], *extent, True),))
        elif len(atoms) == 1 and not layout.nested.isdisjoint(chain(*sources)):
            yield from self._around(atoms[0], *extent, budget)
        else:
            for used in range(budget + 1):
                walks = self._walk(atoms, extent[0], True, used, extent[1], is_filler=True)
                for _, steps in islice(walks, MOST_NEAR_PROOFS if used else 1):
                    yield PatternNearProof(*extent, steps)

    def _around(
        self, atom: Element, start: int, end: int, budget: int
    ) -> Iterator[PatternNearProof]:
        """An option or a choice has a filler somewhere inside, so it may take more tokens."""
        positions = self.matches.positions
        for first in range(start, max(start - FURTHER, int(positions.first[start])) - 1, -1):
            exact = [last for last in self._options(atom, first, True)[0] if last >= end]
            near = range(end, min(end + LONGEST_PHRASE, int(positions.last[end])) + 1)
            loose = near if budget and start - first <= LONGEST_PHRASE else ()
            for last in dict.fromkeys([*exact, *loose]):
                yield PatternNearProof(first, last, (Step(atom, first, last, last not in exact),))

    def _inside(self, name: str, start: int, end: int, budget: int) -> list[PatternNearProof]:
        """The near-proofs by which a predicate's own rules match exactly these tokens."""
        rules = self.layouts.get(name, ())
        return [
            proof
            for layout in rules
            for proof in self.near_proofs(layout, ((None, start, end),), budget)
        ]

    def _side(
        self, atoms: Sequence[Element], at: int, forward: bool, used: int
    ) -> list[tuple[int, tuple[Step, ...]]]:
        found = self._walk(atoms, at, forward, used, None)
        return list(islice(found, MOST_NEAR_PROOFS if used else 1))

    def _walk(
        self,
        atoms: Sequence[Element],
        at: int,
        forward: bool,
        used: int,
        goal: int | None,
        is_filler: bool = False,
    ) -> Iterator[tuple[int, tuple[Step, ...]]]:
        """Alignments with exactly `used` relaxations. With a `goal`, they must end there."""
        dead: set[tuple[int, int, int]] = set()

        def walk(index: int, at: int, left: int) -> Iterator[tuple[int, tuple[Step, ...]]]:
            if index == len(atoms):
                if not left and goal in (None, at):
                    yield at, ()
                return
            overshot = goal is not None and at > goal
            if overshot or left > len(atoms) - index or (index, at, left) in dead:
                return
            atom, succeeded = atoms[index], False
            exact, loose = self._options(atom, at, forward)
            if goal is not None and left and (is_filler or atom.node.kind == "repeat"):
                furthest = goal if is_filler else min(goal, max(exact, default=at) + FURTHER)
                loose = [to for to in range(at, furthest + 1) if to not in exact]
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


def _anchored(layout: FlatRule, reading: Reading) -> list[_Anchored]:
    """The fillers by their atoms, from left to right. It is empty if the rule cannot give them.

    A slot that an action fills with a constant has no atoms, and is left out.
    """
    slots = [slot for slot, _, _ in reading]
    if len(slots) > 1 and len(slots) > len(set(filled_slots(layout.rule)).intersection(slots)):
        return []
    found = ((layout.anchors(filler[0]), filler) for filler in reading)
    groups = grouped((anchors, filler) for anchors, filler in found if anchors is not None)
    parts = sorted((anchors, tuple(fillers)) for anchors, fillers in groups.items())
    in_order = (a[0][1] < b[0][0] and hull(a[1])[1] <= hull(b[1])[0] for a, b in pairwise(parts))
    return parts if all(in_order) else []
