"""The operators on word classes. A phrase costs less the more it is like the class's members."""

from collections.abc import Iterator
from os.path import commonprefix
from typing import TYPE_CHECKING, cast

from case_frames.facts.tokens import shape, split
from ilp.patterns import Node, delete, insert, quote
from ilp.revision.elements import Change, Example
from ilp.revision.sites import Site

if TYPE_CHECKING:
    from ilp.revision.dial.rules import PatternRules

LONGEST = 5  # Tokens.
ALIKE = 0.3  # A phrase that is less like the members needs two examples.
UNLIKENESS = 3  # The extra cost of a phrase that is not at all like them.
MOST_MEMBERS, MOST_PHRASES = 40, 30  # Members compared with, and phrases tried.
_MINOR = frozenset({"adp", "aux", "cconj", "det", "part", "pron", "punct", "sconj", "sym"})


def add_phrase(site: Site) -> Iterator[Change]:
    """Adding a phrase generalises a class, and specialises one that is negated."""
    if site.element.kind != "word_class" or site.generalise == site.element.negated:
        return
    rules, name = cast("PatternRules", site.rules), site.element.calls
    statements = [each.node for each in rules.base.scope.classes[name]]
    own = [node for node in statements if node.source is rules.base.tree.source]
    members = rules.base.phrases(name)
    known, changes = {member.words for member in members}, []
    for words, (extent, aims) in _phrases(rules, site).items() if own else ():
        if words not in known:
            alike = _likeness(rules, extent, [member.node for member in members[:MOST_MEMBERS]])
            text = " ".join(rules.matcher.positions.text(*extent).split())
            written = text if text.isascii() and text.isalpha() else quote(text)
            edit = insert(own[-1], len(own[-1].children), written)
            extra, support = UNLIKENESS * (1 - alike), 1 + (alike < ALIKE)
            if len(aims) >= support:
                title = f"add {quote(text)} to {name}"
                changes.append(Change((edit,), title, frozenset(aims), extra, support))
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


def _likeness(rules: "PatternRules", extent: tuple[int, int], members: list[Node]) -> float:
    """From 0 to 1. A phrase is as like a member as its words are on average."""
    positions, tokens = rules.matcher.positions, rules.matcher.facts.tokens
    numbers = [at - int(positions.document[at]) for at in range(*extent)]
    words = [tokens.words[tokens.word[number]] for number in numbers]
    best = 0.0 if members or all(word.pos.lower() in _MINOR for word in words) else ALIKE
    for member in members:
        parts, total = split(member.value), 0.0
        for number, word in zip(numbers, words, strict=True):
            text, minor = tokens.text[number], word.pos.lower() in _MINOR
            if text.lower() in map(str.lower, parts):
                total += 0.5
            elif not minor:
                total += max(_word_likeness(rules, text, word.lemma, part) for part in parts)
        best = max(best, total / max(len(words), len(parts)))
    return best


def _word_likeness(rules: "PatternRules", text: str, lemma: str, member: str) -> float:
    """Highest for a shared stem, then for a close sense, then for the same shape."""
    one, other, sorts = text.lower(), member.lower(), rules.sorts
    if len(commonprefix([one, other])) >= max(4, min(len(one), len(other)) // 2):  # noqa: RUF071
        return 0.9
    for pos in "nv":
        senses = sorts.senses(lemma, pos)[:2], sorts.senses(other, pos)[:2]
        if any(sorts.distance(a, b) <= 2 for a in senses[0] for b in senses[1]):
            return 0.7
    looks = shape(text) == shape(member) or (member.islower() and text.isalpha())
    return (ALIKE + 0.2 * (one[-2:] == other[-2:])) * looks
