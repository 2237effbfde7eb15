"""The candidate tuples of relations and of merging, and the facts about their pairs of spans."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from case_frames.facts.tables import Facts
from prolog.errors import SortalError
from prolog.interning import Ids, number_rows, ranges
from prolog.terms import Term

MOST_SLOTS = 6  # Of a relation.
MOST_TUPLES = 1_000_000  # Of one relation in one batch of documents.
NEAREST_FILLS = 20  # The earlier fills whose record a fill may join.
LONGEST_GAP = 40  # Tokens. Of a longer gap or path, only the length is a fact.
LONGEST_WORDING = 4
LONGEST_PATH = 4
_CONTENT = "NOUN", "VERB"
_ABOUT_PAIRS = {
    1: "in_order same_wording",
    2: "gap sentence_gap fills_between label_between token_between wording_between "
    "path path_length path_step path_top path_lemma common_frame",
    3: "pair common_roles",
}
PAIR_FACTS = frozenset((n, arity) for arity, names in _ABOUT_PAIRS.items() for n in names.split())
CONTEXT_FACTS = frozenset((n, 2) for n in ("in_sentence", "has_lemma", "referent"))
_FILL_FACTS = {("filled", 2), ("merged_fill", 2), ("earlier_fill", 3), ("record_fill", 7)}
_TUPLE_FACTS = {("candidates", 2 + slots) for slots in range(2, MOST_SLOTS + 1)}
RECORD_FACTS = PAIR_FACTS | CONTEXT_FACTS | _FILL_FACTS | _TUPLE_FACTS


@dataclass(frozen=True)
class Pool:
    """The spans that a slot of a relation may take."""

    source: str  # The facts that label them: "annotation" or "filled".
    labels: tuple[str, ...]

    def spans(self, facts: Facts) -> Ids:
        spans, labels = facts.tables.rows[self.source, 2].astype(np.intp).T
        return in_text_order(facts, spans[np.isin(labels, facts.symbols.ids(self.labels))])


@dataclass(frozen=True)
class TupleShape:
    pools: tuple[Pool, ...]
    reach: int  # How many sentences apart a tuple's spans may start.


def in_text_order(facts: Facts, spans: Ids) -> Ids:
    spans = np.unique(spans)
    start, end, _ = facts.extents(spans)
    return spans[np.lexsort([end, start, facts.document_of(spans)])]


def add_filled(facts: Facts, fills: Mapping[str, Ids]) -> None:
    facts.tables.add_terms("filled", 2, ())
    for slot, spans in fills.items():
        facts.tables.add("filled", spans, np.full(len(spans), facts.symbols.id(slot)))


def add_tuples(
    facts: Facts, shapes: Mapping[str, TupleShape], merged: Sequence[str]
) -> tuple[dict[str, list[Ids]], list[Ids]]:
    """Add `candidates` for each relation, `merged_fill` and `earlier_fill` for the merged slots,
    and the facts about their pairs. Gives the columns of each."""
    tuples = {name: candidate_tuples(facts, name, shape) for name, shape in shapes.items()}
    for name, columns in tuples.items():
        document = facts.document_ids[facts.document_of(columns[0])]
        label = np.full(len(document), facts.symbols.id(name))
        facts.tables.add("candidates", document, label, *columns)
    fills = Pool("filled", tuple(merged)).spans(facts)
    facts.tables.add("merged_fill", facts.document_ids[facts.document_of(fills)], fills)
    links = _earlier_fills(facts, fills)
    facts.tables.add("earlier_fill", facts.document_ids[facts.document_of(links[0])], *links)
    pairs = [pair for columns in (*tuples.values(), links) for pair in combinations(columns, 2)]
    add_pair_facts(facts, *(np.concatenate(side) for side in zip(*pairs, strict=True)))
    return tuples, links


def candidate_tuples(facts: Facts, name: str, shape: TupleShape) -> list[Ids]:
    # Documents are set further apart than any reach.
    place = sentence_numbers(facts) + (facts.tokens.document << 32)
    columns = [shape.pools[0].spans(facts)]
    low = high = place[token_range(facts, columns[0])[0]]
    for pool in shape.pools[1:]:
        spans = pool.spans(facts)
        own = place[token_range(facts, spans)[0]]
        starts = np.searchsorted(own, high - shape.reach)
        counts = np.searchsorted(own, low + shape.reach, "right") - starts
        if counts.sum() > MOST_TUPLES:
            cause = f"the relation {name} has more than {MOST_TUPLES:,} candidate tuples"
            raise SortalError(cause, remedy="Split long lists and tables, or use fewer documents.")
        row, new = ranges(starts, counts)
        apart = np.all([column[row] != spans[new] for column in columns], axis=0)
        row, new = row[apart], new[apart]
        columns = [*(column[row] for column in columns), spans[new]]
        low, high = np.minimum(low[row], own[new]), np.maximum(high[row], own[new])
    return columns


def _earlier_fills(facts: Facts, spans: Ids) -> list[Ids]:
    document, place = facts.document_of(spans), np.arange(len(spans))
    low = np.maximum(place - NEAREST_FILLS, np.searchsorted(document, document))
    later, earlier = ranges(low, place - low)
    return [spans[earlier], spans[later]]


def token_range(facts: Facts, ids: Ids) -> tuple[Ids, Ids]:
    """The first and last token of each span."""
    start, end, _ = facts.extents(ids)
    return facts.tokens.covering(facts.document_of(ids), start, end)


def sentence_numbers(facts: Facts) -> Ids:
    """For each token, a number that runs through all the documents."""
    return np.cumsum(facts.tokens.starts_sentence) - 1


def add_context_facts(facts: Facts) -> None:
    """Add the sentence and the referent of every span that the facts have so far."""
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    spans = facts.tables.rows["first_token", 2][:, 0].astype(np.intp)
    first, _ = token_range(facts, spans)
    sentence, openers = sentence_numbers(facts), np.flatnonzero(tokens.starts_sentence)
    names = symbols.ids(f"{facts.names[tokens.document[t]]}#s{tokens.start[t]}" for t in openers)
    add("in_sentence", spans, names[sentence[first]])
    content = np.array([word.pos in _CONTENT for word in tokens.words], bool)[tokens.word]
    lemma = values_of(facts, "lemma", facts.token_ids)[content]
    _add_distinct(facts, "has_lemma", names[sentence[content]], lemma)
    add("referent", spans, _referents(facts, spans))


def referents(facts: Facts, document: Ids, start: Ids, end: Ids) -> Ids:
    """The referent of the span at each extent. A token that is no span is its own referent."""
    places = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
    spans = facts.symbols.ids(f"{facts.names[number]}#{a}-{b}" for number, a, b in places)
    known = values_of(facts, "referent", spans)
    return np.where(known >= 0, known, spans)


def values_of(facts: Facts, name: str, ids: Ids) -> Ids:
    """The second argument of each id's one fact of this name, or -1."""
    table = facts.tables.rows[name, 2]
    values = np.full(len(facts.symbols) + 1, -1)
    values[table[:, 0]] = table[:, 1]
    return values[ids]


def _referents(facts: Facts, spans: Ids) -> Ids:
    """The head word of the entity's main mention, or else the span's own wording."""
    head = values_of(facts, "head_word", facts.entities(values_of(facts, "overlaps", spans)))
    return np.where(head >= 0, head, values_of(facts, "wording", spans))


def add_pair_facts(facts: Facts, one: Ids, other: Ids) -> None:
    """Name each of these ordered pairs of spans, and describe it. Call this once."""
    distinct, _ = number_rows([one, other], len(one))
    one, other = one[distinct], other[distinct]
    for name, arity in sorted(PAIR_FACTS):
        facts.tables.add_terms(name, arity, ())
    term = facts.symbols.terms
    ends = zip(one.tolist(), other.tolist(), strict=True)
    ids = facts.symbols.ids([f"{term[a]}~{str(term[b]).rpartition('#')[2]}" for a, b in ends])
    facts.tables.add("pair", one, other, ids)
    same = values_of(facts, "wording", one) == values_of(facts, "wording", other)
    facts.tables.add("same_wording", ids[same])
    _add_gaps(facts, ids, token_range(facts, one), token_range(facts, other))
    _add_paths(facts, ids, one, other)
    _add_common_frames(facts, ids, one, other)


def _add_gaps(facts: Facts, ids: Ids, one: tuple[Ids, Ids], other: tuple[Ids, Ids]) -> None:
    tokens, symbols, add = facts.tokens, facts.symbols, facts.tables.add
    start = np.minimum(one[1], other[1]) + 1
    size = np.maximum(np.maximum(one[0], other[0]) - start, 0)
    sentence = sentence_numbers(facts)
    add("in_order", ids[one[0] < other[0]])
    add("gap", ids, symbols.integers(size))
    add("sentence_gap", ids, symbols.integers(abs(sentence[one[0]] - sentence[other[0]])))
    pair, token = ranges(start, np.where(size <= LONGEST_GAP, size, 0))
    add("token_between", ids[pair], facts.token_ids[token])
    short = np.flatnonzero(size <= LONGEST_WORDING)
    words = (" ".join(tokens.lower[start[n] : start[n] + size[n]]) for n in short.tolist())
    add("wording_between", ids[short], symbols.ids(words))

    rows = facts.tables.rows
    spans, labels = np.concatenate([rows["annotation", 2], rows["filled", 2]]).astype(np.intp).T
    opening = token_range(facts, spans)[0]
    places = np.unique(opening)
    between = np.searchsorted(places, start + size) - np.searchsorted(places, start)
    add("fills_between", ids, symbols.integers(between))
    order = np.argsort(opening, kind="stable")
    low, high = (np.searchsorted(opening[order], edge) for edge in (start, start + size))
    pair, label = ranges(low, np.where(size <= LONGEST_GAP, high - low, 0))
    _add_distinct(facts, "label_between", ids[pair], labels[order[label]])


def _add_paths(facts: Facts, ids: Ids, one: Ids, other: Ids) -> None:
    """Add the dependency path between the heads of each pair that lies in one sentence."""
    tokens = facts.tokens
    number = np.full(len(facts.symbols) + 1, -1)
    number[facts.token_ids] = np.arange(len(tokens))
    a, b = (number[values_of(facts, "head_token", side)] for side in (one, other))
    sentence = np.append(sentence_numbers(facts), -1)
    near = (sentence[a] == sentence[b]) & (a >= 0)
    rows: dict[str, list[tuple[int, int]]] = {}
    for pair, start, end in zip(*(c[near].tolist() for c in (ids, a, b)), strict=True):
        for name, value in _path(facts, _ancestors(facts, start), _ancestors(facts, end)):
            rows.setdefault(name, []).append((pair, facts.symbols.id(value)))
    for name, found in rows.items():
        _add_distinct(facts, name, *np.array(found, np.intp).T)


def _ancestors(facts: Facts, token: int) -> list[int]:
    line, word = [token], facts.tokens.word
    while len(line) <= LONGEST_GAP and word[up := int(facts.governor[line[-1]])] != word[line[-1]]:
        line.append(up)
    return line


def _path(facts: Facts, up: list[int], down: list[int]) -> Iterator[tuple[str, Term]]:
    word, words = facts.tokens.word, facts.tokens.words
    rising, falling = word[up].tolist(), word[down].tolist()
    if (top := next((n for n in rising if n in falling), None)) is None:
        return
    yield "path_top", facts.symbols.terms[facts.token_ids[up[rising.index(top)]]]
    rising, falling = rising[: rising.index(top)], falling[: falling.index(top)][::-1]
    steps = [f"{words[n].dep.lower()}<" for n in rising]
    steps += [f">{words[n].dep.lower()}" for n in falling]
    yield "path_length", len(steps)
    if len(steps) <= LONGEST_PATH:
        yield "path", " ".join(steps)
    yield from (("path_step", step) for step in steps)
    yield from (("path_lemma", words[n].lemma) for n in [*rising, top, *falling][1:-1])


def _add_common_frames(facts: Facts, ids: Ids, one: Ids, other: Ids) -> None:
    roles: dict[int, dict[int, list[int]]] = {}
    for event, role, mention in facts.tables.rows["role", 3].tolist():
        roles.setdefault(mention, {}).setdefault(event, []).append(role)
    mentions = (values_of(facts, "overlaps", side).tolist() for side in (one, other))
    rows = [
        (pair, event, first, second)
        for pair, a, b in zip(ids.tolist(), *mentions, strict=True)
        for event, own in roles.get(a, {}).items()
        for second in roles.get(b, {}).get(event, ())
        for first in own
    ]
    pair, event, first, second = np.array(rows, np.intp).reshape(-1, 4).T
    _add_distinct(facts, "common_frame", pair, event)
    _add_distinct(facts, "common_roles", pair, first, second)


def _add_distinct(facts: Facts, name: str, *columns: Ids) -> None:
    distinct, _ = number_rows(columns, len(columns[0]))
    facts.tables.add(name, *(column[distinct] for column in columns))
