"""Generalisation: by merging two rules, by relaxing one, and by its syntactic variants."""

from collections.abc import Iterator, Sequence

from ilp.learners.fex.rules import Bench, FexRule


def merge(one: FexRule, other: FexRule, bench: Bench) -> FexRule:
    """What both sentences satisfy stays. Where they differ, a more general element may stand."""
    common, both = one.common & other.common, one.pattern | other.pattern
    rows = (one.rows | other.rows) & bench.good
    kept = {e for e in both if e in common or not rows & ~bench.elements.rows([e])}
    general = bench.by_place(common)
    places = {bench.elements.place(e) for e in both - kept if e >= 0}
    kept |= {general[place] for place in places if place in general}
    return bench.rule(kept, common, (one, other))


def similar_pairs(rules: Sequence[FexRule], bench: Bench) -> Iterator[tuple[FexRule, FexRule]]:
    """Each rule with the unpaired one whose sentences satisfy most of its pattern."""

    def fit(rule: FexRule, other: FexRule) -> float:
        return sum(bench.contribution[e] for e in sorted(rule.pattern & other.common))

    waiting = list(rules)
    while len(waiting) > 1:
        one = waiting.pop(0)
        other = max(waiting, key=lambda other: fit(one, other) + fit(other, one))
        waiting.remove(other)
        yield one, other


def relax(rule: FexRule, bench: Bench, bar: float) -> FexRule | None:
    """Remove or replace the one element that costs the most right extractions for what it saves."""
    elements, before = bench.elements, bench.right(rule.rows)
    general: dict[int, list[int]] = {}
    for element in bench.ranked(rule.common - rule.pattern):
        general.setdefault(elements.place(element), []).append(element)
    best, most = None, 0.0
    for element in sorted(rule.pattern):
        rest = rule.pattern - {element}
        rows = elements.rows(rest)
        if bench.right(rows) <= before:
            continue
        others = general.get(elements.place(element), [])[:3] if element >= 0 else []
        for added in [(), *((other,) for other in others)]:
            wider = rows & elements.rows(added)
            gained = bench.right(wider) - before
            worth = gained * min(1, bench.precision(wider) / bar) ** 4
            if worth > most:
                best, most = rest.union(added), worth
    return None if best is None else bench.rule(best, rule.common, (rule,))


def trimmed(rule: FexRule, bench: Bench) -> FexRule:
    """Without the elements that keep out next to no wrong extraction, the least telling first."""
    pattern, allowed = set(rule.pattern), bench.precision(rule.rows) - 0.01
    for element in reversed(bench.ranked(pattern)):
        if bench.precision(bench.elements.rows(pattern - {element})) >= allowed:
            pattern.remove(element)
    return bench.rule(pattern, rule.common, rule.predecessors)
