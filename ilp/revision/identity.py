"""Tracing each element's identity through edits.

An element's name, such as `literal 2 in clause 1 in p/1`, holds numbers that edits change. A bias
uses the names of the rules as they stood when it was given, so each element is traced back to
those rules. Whatever an edit writes in an element's place takes over its identity.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ilp.revision.elements import Edits, Element, all_elements, by_predicate
from prolog.support.grouping import grouped

NEW = -1  # The number of an element that the bias has no name for. No selector has it.


class Renaming(NamedTuple):
    """The names in the predicates that one step changed. An absent element has the empty name."""

    backward: dict[str, str]
    forward: dict[str, str]


class History:
    def __init__(self, clauses: Sequence[Element]) -> None:
        self._steps: list[Renaming] = []
        self.mark(clauses)

    def mark(self, clauses: Sequence[Element]) -> None:
        """Make these, the current clauses, the ones that `original` gives."""
        self._marked = by_predicate(clauses)
        self._to_mark: list[dict[str, str]] = []  # The renamings that lead there, the last first.
        self._named: dict[str, dict[str, Element]] = {}

    def push(self, before: Sequence[Element], after: Sequence[Element], edits: Edits) -> None:
        old, new, step = by_predicate(before), by_predicate(after), Renaming({}, {})
        for predicate in {*old, *new}:
            olds, news = ([c for c in each.get(predicate, ()) if c.number] for each in (old, new))
            if [clause.text for clause in olds] != [clause.text for clause in news]:
                step.forward.update((e.name, "") for e in all_elements(olds))
                step.backward.update((e.name, "") for e in all_elements(news))
                for element, successor in _successors(olds, news, edits):
                    step.backward[successor.name] = element.name
                    step.forward[element.name] = step.forward[element.name] or successor.name
        self._steps.append(step)
        self._to_mark.append(step.backward)

    def pop(self) -> None:
        step = self._steps.pop()
        if self._to_mark and self._to_mark[-1] is step.backward:
            self._to_mark.pop()
        else:
            self._to_mark.append(step.forward)

    def original(self, element: Element) -> Element:
        """A current element as it was in the marked clauses, or else a copy numbered `NEW`."""
        if not self._to_mark:
            return element
        name, predicate = element.name, element.predicate
        for renaming in reversed(self._to_mark):
            name = renaming.get(name, name)
        if predicate not in self._named:
            elements = all_elements(self._marked.get(predicate, ()))
            self._named[predicate] = {each.name: each for each in elements}
        if (found := self._named[predicate].get(name)) is None:
            found = replace(element, number=NEW, parent=None)
            found.parent = element.parent and self.original(element.parent)
        return found

    def first_name(self, element: Element) -> str:
        """A name that no later step changes: the element's first, with the step that gave it."""
        name, step = element.name, len(self._steps)
        while step and (earlier := self._steps[step - 1].backward.get(name, name)):
            name, step = earlier, step - 1
        return f"{name} of step {step}"


def _successors(
    olds: Sequence[Element], news: Sequence[Element], edits: Edits
) -> Iterator[tuple[Element, Element]]:
    """Old siblings, each with the new elements in its place, and then the same for their parts."""
    places = {old: _place(old, edits) for old in olds}
    successors, unclaimed = defaultdict[Element, list[Element]](list), dict.fromkeys(news)
    by_text, kept = grouped((new.text, new) for new in news), set[Element]()
    for old, (start, end) in places.items():
        same = (n for n in by_text[old.text] if n in unclaimed and n.start < end and start < n.end)
        if twin := next(same, None):
            del unclaimed[twin]
            kept.add(old)
            yield from zip(old.walk(), twin.walk(), strict=False)
    is_reordered = sorted(old.text for old in olds) == sorted(new.text for new in news)
    for old in (each for each in places if each not in kept):  # It may have been moved.
        is_removed = all(not e.text for e in edits if e.start < old.end and old.start < e.end)
        if (is_removed or is_reordered) and (
            twin := next((n for n in by_text[old.text] if n in unclaimed), None)
        ):
            del unclaimed[twin]
            kept.add(old)
            yield from zip(old.walk(), twin.walk(), strict=False)
    for new in unclaimed:
        around = (old for old, (start, end) in places.items() if start <= new.start < end)
        if nearest := min(around, key=lambda e: (len(range(*places[e])), e in kept), default=None):
            successors[nearest].append(new)
    for old, own in successors.items():
        yield from ((old, successor) for successor in own)
        yield from _successors(old.children, [part for new in own for part in new.children], edits)


def _place(element: Element, edits: Edits) -> tuple[int, int]:
    """Where an element is after some edits, with the whole of any edit that changes it."""
    start, end = element.start, element.end
    for edit in edits:
        if edit.start < element.end and element.start < edit.end:
            start, end = min(start, edit.start), max(end, edit.end)
    growth = [(edit, len(edit.text) - (edit.end - edit.start)) for edit in edits]
    return (
        start + sum(size for edit, size in growth if edit.end <= start),
        end + sum(size for edit, size in growth if edit.start < end),
    )
