"""Facts about spans: their text, their tokens, their place on the page and their mention."""

from typing import TYPE_CHECKING

import numpy as np

from prolog.interning import Ids, number_rows, ranges

if TYPE_CHECKING:
    from case_frames.facts.tables import Facts

WINDOW = 3
LONGEST_SPAN = 60  # Tokens. A longer mention has no facts about what is inside it.


def add_span_facts(facts: "Facts", ids: Ids, document: Ids, start: Ids, end: Ids) -> None:
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    places = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
    texts = [tokens.documents[number].text[a:b] for number, a, b in places]
    add("text", ids, symbols.ids(texts))
    add("span", ids, symbols.integers(start), symbols.integers(end))
    add("wording", ids, symbols.ids(" ".join(text.lower().split()) for text in texts))
    first, last = tokens.covering(document, start, end)
    _add_context(facts, ids, first, last)
    _add_layout(facts, ids, first, last)
    short = last - first < LONGEST_SPAN
    _add_inside(facts, ids[short], first[short], last[short])
    _add_repeats(facts, ids[short], first[short], last[short])


def _add_context(facts: "Facts", ids: Ids, first: Ids, last: Ids) -> None:
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    document = tokens.document[first]
    add("first_token", ids, facts.token_ids[first])
    add("last_token", ids, facts.token_ids[last])
    add("token_count", ids, symbols.integers(last - first + 1))
    for distance in range(1, WINDOW + 1):
        for name, place in ("token_before", first - distance), ("token_after", last + distance):
            real = (place >= tokens.first_token[document]) & (
                place < tokens.first_token[document + 1]
            )
            label = np.full(real.sum(), symbols.id(distance))
            add(name, ids[real], label, facts.token_ids[place[real]])


def _add_layout(facts: "Facts", ids: Ids, first: Ids, last: Ids) -> None:
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    units = {
        "line": tokens.starts_line,
        "sentence": tokens.starts_sentence,
        "paragraph": tokens.starts_paragraph,
    }
    for unit, starts in units.items():
        number = tokens.ordinal(starts)
        add(f"{unit}_number", ids, symbols.integers(number[first]))
        add(f"starts_{unit}", ids[starts[first]])
        add(f"ends_{unit}", ids[np.roll(starts, -1)[last]])
        add(f"crosses_{unit}", ids[number[first] != number[last]])
    openers = tokens.opener(tokens.starts_line)
    opener = openers[first]
    add("line_opener", ids, facts.token_ids[opener])
    above = ~tokens.starts_document[opener]
    add("opener_above", ids[above], facts.token_ids[openers[opener[above] - 1]])
    following = np.append(np.flatnonzero(tokens.starts_line), 0)[
        np.cumsum(tokens.starts_line)[last]
    ]
    below = ~tokens.starts_document[following]
    add("opener_below", ids[below], facts.token_ids[following[below]])
    add("indented", ids[tokens.indented[opener]])


def _add_inside(facts: "Facts", ids: Ids, first: Ids, last: Ids) -> None:
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    span, token = ranges(first, last - first + 1)
    add("contains", ids[span], facts.token_ids[token])
    extents = zip(first.tolist(), last.tolist(), strict=True)
    shapes = (" ".join(tokens.shape[a : b + 1]) for a, b in extents)
    add("form", ids, symbols.ids(shapes))

    # The head is the last token that depends on nothing inside the span.
    governor = facts.governor[token]
    outward = (governor < first[span]) | (governor > last[span])
    outward |= tokens.word[governor] == tokens.word[token]
    head = last.copy()
    wordy = np.array([text[0].isalnum() for text in tokens.text], bool)[token]
    head[span[outward & wordy]] = token[outward & wordy]
    add("head_token", ids, facts.token_ids[head])
    add("governor", ids, facts.token_ids[facts.governor[head]])

    mention = _innermost_mentions(facts)[head]
    found = mention >= 0
    add("overlaps", ids[found], facts.mention_ids[mention[found]])
    for name, ends, own in zip(
        ("starts", "ends"), facts.mention_tokens, (first, last), strict=True
    ):
        for kind in ("name", "nominal", "value"):
            hit = np.isin(own, ends[facts.mention_kinds == kind])
            add(f"{name}_mention", ids[hit], np.full(hit.sum(), symbols.id(kind)))


def _innermost_mentions(facts: "Facts") -> Ids:
    """For each token, the shortest mention that holds it, or -1. Clauses do not count."""
    first, last = facts.mention_tokens
    usable = np.flatnonzero((facts.mention_kinds != "clause") & (last - first < LONGEST_SPAN))
    longest_first = usable[np.argsort((first - last)[usable], kind="stable")]
    mention, token = ranges(first[longest_first], (last - first + 1)[longest_first])
    innermost = np.full(len(facts.tokens), -1)
    innermost[token] = longest_first[mention]
    return innermost


def _add_repeats(facts: "Facts", ids: Ids, first: Ids, last: Ids) -> None:
    """How often the same words occur in the document, and which occurrence this is."""
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    occurrence, occurrences = np.ones(len(ids), np.intp), np.ones(len(ids), np.intp)
    alive, phrase = np.arange(len(tokens)), tokens.document
    for extra in range(LONGEST_SPAN):
        inside = alive + extra < tokens.first_token[tokens.document[alive] + 1]
        alive, phrase = alive[inside], phrase[inside]
        _, phrase = number_rows([phrase, facts.word_ids[alive + extra]], len(alive))
        total = np.bincount(phrase)
        alive, phrase = alive[total[phrase] > 1], phrase[total[phrase] > 1]
        if not len(alive):
            break
        order = np.argsort(phrase, kind="stable")
        rank = np.empty(len(alive), np.intp)
        rank[order] = np.arange(len(alive)) - np.searchsorted(phrase[order], phrase[order])
        asked = np.flatnonzero((last - first == extra) & np.isin(first, alive))
        place = np.searchsorted(alive, first[asked])
        occurrence[asked], occurrences[asked] = rank[place] + 1, total[phrase[place]]
    add("first_occurrence", ids[occurrence == 1])
    add("occurrences", ids, symbols.integers(occurrences))
