"""The operators that change how a theory is run, and not what it means: reordering and tabling."""

from collections.abc import Iterator

from ilp.revision.elements import Change, Element
from ilp.revision.operators.small_edits import vocabulary_at
from ilp.revision.sites import Site
from ilp.revision.theory.rules import TheoryRules
from ilp.revision.theory.vocabulary import Vocabulary
from ilp.tasks.program import indicator
from prolog.terms import Clause, Compound, subterms

_PRUNING = (("!", 0), ("once", 1), ("->", 2))


def reorder(site: Site) -> Iterator[Change]:
    """Move a literal or a clause, where the order can matter.

    It can if an example loops or throws, if the predicate or a caller cuts, or if a literal comes
    before the one that binds its input.
    """
    element = site.element
    if (words := vocabulary_at(site)) is None or element.kind == "argument":
        return
    rules, clause = words.rules, element.clause.node.clause
    callers = (each for own in rules.above([indicator(clause.head)]) for each in rules.defined[own])
    parts = (part for each in callers for part in subterms(each.body))
    has_cut = any(isinstance(p, Compound | str) and indicator(p) in _PRUNING for p in parts)
    matters = has_cut or not {"l", "e"}.isdisjoint(rules.version.letters)
    if element.kind == "clause":
        yield from _earlier(element, words) if matters else ()
    elif matters or any(missing for _, missing in words.unbound(clause)):
        yield from _moved(element, clause, words)


def _moved(literal: Element, clause: Clause, words: Vocabulary) -> Iterator[Change]:
    source, positions = words.rules.source, literal.clause.node.literal_positions
    for place in range(len(clause.body) + 1):
        if not literal.number - 1 <= place <= literal.number:
            is_earlier = place < literal.number
            other = positions[place + is_earlier]
            beside = " ".join(source.text[other.start : other.end].split())
            title = f"move {literal.brief} {'before' if is_earlier else 'after'} {beside}"
            extra = abs(place - literal.number + 0.5) / 100
            yield Change(
                source.moved(literal, place), f"{title} in {literal.clause.name}", extra=extra
            )


def _earlier(clause: Element, words: Vocabulary) -> Iterator[Change]:
    source = words.rules.source
    for other in words.rules.groups[clause.predicate][: clause.number - 1]:
        edits = source.moved_before(clause, other)
        yield Change(edits, f"move {clause.name} before clause {other.number}")


def table(site: Site) -> Iterator[Change]:
    """Table a recursive predicate, if some example does not finish."""
    if (words := vocabulary_at(site)) is None or "l" not in words.rules.version.letters:
        return
    rules, name = words.rules, site.element.predicate
    own = indicator(site.element.clause.node.clause.head)
    if (
        site.element.kind == "clause"
        and own not in rules.version.tabled
        and words.is_recursive(own)
    ):
        yield tabling(rules, name)


def tabling(rules: TheoryRules, name: str) -> Change:
    """The directive goes before the predicate's first clause, or at the end if it has none."""
    first, text = rules.groups.get(name, [None])[0], f":- table {name}."
    if first is None or first.node is None:
        return Change((rules.source.following(None, text),), f"table {name}")
    return Change((rules.source.preceding(first, text),), f"table {name}")
