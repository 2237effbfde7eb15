"""The operators on word classes. Only a phrase that is like the members can join a class."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from case_frames.facts.tokens import split
from ilp.patterns import delete, insert, quote
from ilp.revision.elements import Change, Example
from ilp.revision.sites import Site

if TYPE_CHECKING:
    from ilp.revision.dial.induction import PatternInducer
    from ilp.revision.dial.rules import PatternRules

LONGEST = 5  # Tokens.
UNLIKENESS = 3  # The extra cost of a phrase, for each degree that it is unlike the members.
MOST_MEMBERS, MOST_PHRASES = 40, 30  # Members compared with, and phrases tried.


def add_phrase(site: Site) -> Iterator[Change]:
    """Adding a phrase generalises a class, and specialises one that is negated."""
    if site.element.kind != "word_class" or site.generalise == site.element.negated:
        return
    rules, name = cast("PatternRules", site.rules), site.element.calls
    statements = [each.node for each in rules.base.scope.classes[name]]
    own = [node for node in statements if node.source is rules.base.tree.source]
    inducer, members = cast("PatternInducer", site.inducer), rules.base.phrases(name)
    known, changes = {member.words for member in members}, []
    # With added members as the standard, a class would drift one close sense at a time.
    original = rules.original.phrases(name) if name in rules.original.scope.classes else members
    compared = tuple(member.node.value for member in original[:MOST_MEMBERS])
    for words, (extent, aims) in _phrases(rules, site).items() if own else ():
        if words not in known and (alike := inducer.likeness.of(words, compared)):
            text = " ".join(rules.matcher.positions.text(*extent).split())
            written = text if text.isascii() and text.isalpha() else quote(text)
            edit = insert(own[-1], len(own[-1].children), written)
            title = f"add {quote(text)} to {name}"
            changes.append(Change((edit,), title, frozenset(aims), UNLIKENESS * (1 - alike)))
    yield from sorted(changes, key=lambda c: (-len(c.aims or ()), c.extra))[:MOST_PHRASES]


def remove_phrase(site: Site) -> Iterator[Change]:
    if site.element.kind != "word_class" or site.generalise != site.element.negated:
        return
    rules, name = cast("PatternRules", site.rules), site.element.calls
    met = _phrases(rules, site)
    for statement in (each.node for each in rules.base.scope.classes[name]):
        for member in statement.children if statement.source is rules.base.tree.source else ():
            words = tuple(split(member.value.lower()))
            frozen = member.bias is not None and member.bias.confidence == 1
            if member.kind == "phrase" and words in met and not frozen:
                title = f"remove {quote(member.value)} from {name}"
                yield Change((delete(statement, member),), title, frozenset(met[words][1]))


def _phrases(
    rules: "PatternRules", site: Site
) -> dict[tuple[str, ...], tuple[tuple[int, int], set[Example]]]:
    """The phrases at the class's place in the examples, each with one extent and its examples."""
    met: dict[tuple[str, ...], tuple[tuple[int, int], set[Example]]] = {}
    positions = rules.matcher.positions
    for fault in site.faults:
        if fault.extent and 0 < fault.extent[1] - fault.extent[0] <= LONGEST:
            start, end = fault.extent
            if end <= positions.last[start]:
                words = tuple(split(positions.text(start, end).lower()))
                met.setdefault(words, (fault.extent, set()))[1].add(fault.example)
    return met
