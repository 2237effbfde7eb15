"""The positive and negative examples that a tagged corpus gives for its slots and records."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice, product

import numpy as np

from case_frames.documents import Annotation, Argument, Document, Relation
from case_frames.facts.tables import LONGEST_SPAN, Facts
from ilp.extraction.judge import MOST_READINGS, wording
from ilp.models.features.candidates import (
    Candidates,
    Classes,
    Shapes,
    add_candidates,
    ends_phrase,
    usual_units,
)
from ilp.models.features.tuples import (
    MOST_SLOTS,
    Pool,
    TupleShape,
    sentence_numbers,
    token_range,
    values_of,
)
from ilp.models.rule_set import DOC, SPAN
from ilp.tagging.training_data import SEVERAL_FILLERS, has_several
from prolog.errors import warn
from prolog.interning import Ids, Mask, number_rows
from prolog.support.grouping import grouped
from prolog.terms import Term, Var, compound, variables

REGULAR = 0.9  # A template is a relation if this share of its records has the same slots.

MOSTLY = 0.8  # If this share of fillers are phrases, or annotated, all are assumed to be.
REACHED = 0.98  # The share of training records that a relation's limit in sentences admits.

Tag = tuple[int, Annotation]  # With its document's number.


@dataclass(frozen=True)
class SlotExamples:
    """A slot's candidates. Those that are neither positive nor negative are not examples."""

    name: str
    decoder: str
    shapes: Shapes
    repeats: bool
    candidates: Candidates
    positive: Mask
    negative: Mask
    group: Ids  # Candidates that compete for one answer.
    expected: int  # The number of right answers, whether or not a candidate gives them.
    recall: float  # The share of them that some candidate gives.

    @property
    def columns(self) -> dict[Var, Ids]:
        return {SPAN: self.candidates.ids}

    @property
    def types(self) -> dict[Var, str]:
        return {SPAN: "span"}


def slot_examples(
    facts: Facts, slots: Sequence[str], several: Collection[str] = (), units: bool = False
) -> list[SlotExamples]:
    """The examples of each slot. Those in `several` take many fillers, whatever the corpus shows.

    With `units`, each kind of phrase or line that a slot's fillers often are is a candidate too.
    """
    classes = Classes(facts.tokens)
    fillers = {slot: _fillers(facts, slot) for slot in slots}
    shapes = {}
    for slot, (first, last) in fillers.items():
        shapes[slot] = filler_shapes(classes, first, last)
        if units:
            shapes[slot] = replace(shapes[slot], units=usual_units(facts, first, last))
    candidates = add_candidates(facts, classes, shapes)
    return [
        _labelled(facts, slot, shapes[slot], candidates[slot], *fillers[slot], slot in several)
        for slot in slots
    ]


def filler_shapes(classes: Classes, first: Ids, last: Ids) -> Shapes:
    """The shapes of those fillers that are short enough to be candidates."""
    short = last - first < LONGEST_SPAN
    return classes.shapes(first[short], last[short])


def tagged_tokens(facts: Facts, slot: str) -> tuple[Ids, Ids]:
    """The first and last token of each annotation."""
    return facts.tokens.covering(*_extents(_tags(facts, slot)))


def _tags(facts: Facts, slot: str | None = None) -> list[Tag]:
    """The annotations that are not blank, of one slot or of all."""
    return [
        (number, tag)
        for number, document in enumerate(facts.tokens.documents)
        for tag in document.annotations
        if slot in (None, tag.slot) and document.text[tag.start : tag.end].strip()
    ]


def _extents(tags: Sequence[Tag]) -> Ids:
    """Three rows: the document, the start and the end."""
    return np.array([(n, tag.start, tag.end) for n, tag in tags], np.intp).reshape(-1, 3).T


def _fillers(facts: Facts, slot: str) -> tuple[Ids, Ids]:
    """Like `tagged_tokens`, with warnings for tags that split a token or are too long."""
    tokens, (number, start, end) = facts.tokens, _extents(_tags(facts, slot))
    first, last = tokens.covering(number, start, end)
    for row in np.flatnonzero((tokens.start[first] < start) | (tokens.end[last] > end)):
        document = tokens.documents[number[row]]
        wider = document.text[tokens.start[first[row]] : tokens.end[last[row]]]
        cause = f"a <{slot}> tag starts or ends inside a token, and is taken as {wider!r:.60}"
        warn(cause, document.place, document.line_of(start[row]))
    if len(long := np.flatnonzero(last - first >= LONGEST_SPAN)):
        document = tokens.documents[number[long[0]]]
        cause = f"this and {len(long) - 1} more <{slot}> fillers pass {LONGEST_SPAN} tokens"
        warn(f"{cause}, and cannot be learned", document.place, document.line_of(start[long[0]]))
    return first, last


def _labelled(
    facts: Facts,
    slot: str,
    shapes: Shapes,
    candidates: Candidates,
    first: Ids,
    last: Ids,
    several: bool,
) -> SlotExamples:
    """Label all the candidates at once, as `Judge` would if the tags were widened to tokens."""
    tokens = facts.tokens

    def answers(firsts: Ids, lasts: Ids) -> list[tuple[int, str]]:
        columns = tokens.document[firsts], tokens.start[firsts], tokens.end[lasts]
        places = zip(*(column.tolist() for column in columns), strict=True)
        return [(n, wording(tokens.documents[n].text[a:b])) for n, a, b in places]

    right = dict.fromkeys(answers(first, last))
    tagged = np.isin(candidates.first << 32 | candidates.last, first << 32 | last)
    offered = answers(candidates.first, candidates.last)
    same_text = np.array([answer in right for answer in offered], bool)
    values = ((n, value) for n, d in enumerate(tokens.documents) for value in d.unaligned)
    negative = ~same_text
    if unplaced := {(n, wording(value.text)) for n, value in values if value.slot == slot}:
        negative &= np.array([answer not in unplaced for answer in offered], bool)
    if several or _has_several(list(right)):
        decoder, positive, group = "many", tagged, np.arange(len(tagged))
        expected = len(first)
    else:
        decoder, positive, group = "one", same_text, tokens.document[candidates.first]
        expected = len({number for number, _ in right})
    recall = len(np.unique(group[positive])) / max(expected, 1)
    repeats = bool(len(first) - len(right) > (same_text.sum() - len(right)) / 2 > 0)
    labels = positive, negative, group
    return SlotExamples(slot, decoder, shapes, repeats, candidates, *labels, expected, recall)


def _has_several(answers: Sequence[tuple[int, str]]) -> bool:
    by_document = grouped(answers)
    return sum(map(has_several, by_document.values())) > SEVERAL_FILLERS * len(by_document)


@dataclass(frozen=True)
class RecordSchema:
    relations: dict[str, tuple[str, ...]]  # Templates that always have the same slots, once each.
    merged: tuple[str, ...]  # The other templates, built by merging fills. The commonest is first.
    merged_slots: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.relations or self.merged)


def records_of(documents: Sequence[Document], *names: str) -> Iterator[tuple[int, Relation]]:
    """The records of some templates, each with its document's number."""
    for number, document in enumerate(documents):
        yield from ((number, each) for each in document.relations if each.name in names)


def record_schema(documents: Sequence[Document], slots: Collection[str]) -> RecordSchema:
    """The corpus's kinds of record, counting only the arguments that are tagged with `slots`.

    It is empty if slots alone describe the corpus, as when each document fills one template once.
    """
    if not _has_records(documents):
        return RecordSchema({}, (), ())
    forms: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    wanted: dict[str, dict[str, None]] = defaultdict(dict)
    for record in (record for document in documents for record in document.relations):
        forms[record.name].append(tuple(argument.role for argument in record.arguments))
        wanted[record.name] |= {a.role: None for a in record.arguments if _is_tagged(a, slots)}
    regular = {name: roles for name, seen in forms.items() if (roles := _usual_roles(seen))}
    loose = {role for name in forms.keys() - regular for role in wanted[name]}
    relations = {
        name: kept
        for name, roles in sorted(regular.items())
        if len(kept := tuple(role for role in roles if role in wanted[name])) > 1
        and loose.isdisjoint(roles)
    }
    merged = [name for name in forms if not loose.isdisjoint(wanted[name])]
    merged.sort(key=lambda name: (-len(forms[name]), name))
    return RecordSchema(
        relations, tuple(merged), tuple(sorted({r for n in merged for r in wanted[n]}))
    )


def _has_records(documents: Sequence[Document]) -> bool:
    records = [record for document in documents for record in document.relations]
    return (
        any(len(document.relations) > 1 for document in documents)
        or len({record.name for record in records}) > 1
        or any(m.slot != a.role for r in records for a in r.arguments for m in a.mentions)
    )


def _is_tagged(argument: Argument, slots: Collection[str]) -> bool:
    return any(mention.slot in slots for mention in argument.mentions)


def _usual_roles(seen: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    [(usual, times)] = Counter(tuple(sorted(roles)) for roles in seen).most_common(1)
    if times < REGULAR * len(seen) or not 2 <= len(set(usual)) == len(usual) <= MOST_SLOTS:
        return ()
    return next(roles for roles in seen if tuple(sorted(roles)) == usual)


@dataclass(frozen=True)
class TupleExamples:
    """Candidate tuples. Those that are neither positive nor negative are not examples."""

    name: str
    spans: Mapping[Var, Ids]
    pairs: Mapping[tuple[Var, Var], Var]
    columns: Mapping[Var, Ids]  # Of the spans and the pairs.
    opening: Term  # The goal that gives these tuples.
    positive: Mask
    negative: Mask
    group: Ids
    expected: int

    @property
    def types(self) -> dict[Var, str]:
        return {var: "span" if var in self.spans else "pair" for var in self.columns}

    def openings(self, conditions: Sequence[Term]) -> list[Term]:
        """The goals that bind the variables of some conditions."""
        used = variables(tuple(conditions))
        pairs = [compound("pair", *ends, var) for ends, var in self.pairs.items() if var in used]
        return [self.opening, *pairs]


class AnswerKey:
    """The spans of a corpus's tags and records."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.documents = facts, facts.tokens.documents
        tags = _tags(facts)
        places = _extents(tags)
        first, last = facts.tokens.covering(*places)
        ids = facts.spans(places[0], facts.tokens.start[first], facts.tokens.end[last])
        self.span: dict[Tag, int] = dict(zip(tags, ids.tolist(), strict=True))

    def tagged(self, slot: str) -> Ids:
        return np.array([span for (_, tag), span in self.span.items() if tag.slot == slot], np.intp)

    def fillers(self, number: int, record: Relation, role: str) -> list[list[int]]:
        """For each filler of a role, the spans of its mentions."""
        tags = ([(number, m) for m in a.mentions] for a in record.arguments if a.role == role)
        return [[self.span[tag] for tag in each if tag in self.span] for each in tags]

    def all_fillers(self, names: Sequence[str], role: str) -> list[list[int]]:
        records = records_of(self.documents, *names)
        return [spans for n, record in records for spans in self.fillers(n, record, role)]

    def readings(self, name: str, roles: Sequence[str]) -> list[list[tuple[int, ...]]]:
        """For each record of a relation, the tuples that are right."""
        choices = (
            [[span for spans in self.fillers(n, record, role) for span in spans] for role in roles]
            for n, record in records_of(self.documents, name)
        )
        return [list(islice(product(*spans), MOST_READINGS)) for spans in choices]


def phrase_shapes(facts: Facts, classes: Classes, fillers: Sequence[Sequence[int]]) -> Shapes:
    spans = np.unique(np.array([span for spans in fillers for span in spans], np.intp))
    first, last = token_range(facts, spans)
    phrases = set(spans[ends_phrase(facts, first, last)].tolist())
    mostly = sum(not phrases.isdisjoint(each) for each in fillers) >= MOSTLY * len(fillers)
    return replace(filler_shapes(classes, first, last), phrases=mostly)


def distinct_examples(
    facts: Facts, slot: str, shapes: Shapes, candidates: Candidates, fillers: Sequence[list[int]]
) -> SlotExamples:
    """A merged slot's examples: coreferent spans compete, and any worded as a filler is right."""
    answers = _answers(facts)
    expected = {frozenset(answers[spans].tolist()) for spans in fillers if spans}
    positive = np.isin(answers[candidates.ids], [each for own in expected for each in own])
    things = facts.document_of(candidates.ids), values_of(facts, "referent", candidates.ids)
    _, group = number_rows(things, len(positive))
    reached = set(answers[candidates.ids[positive]].tolist())
    recall = sum(not reached.isdisjoint(own) for own in expected) / max(1, len(expected))
    labels = positive, ~positive, group
    return SlotExamples(slot, "distinct", shapes, False, candidates, *labels, len(expected), recall)


def _answers(facts: Facts) -> Ids:
    """By span, a number that is shared by the spans with the same words in the same document."""
    ids = np.arange(len(facts.symbols))
    return facts.document_of(ids) << 32 | values_of(facts, "wording", ids)


def tuple_shape(
    key: AnswerKey, name: str, roles: Sequence[str], slots: Sequence[str]
) -> TupleShape:
    """Where a relation's candidates come from, and how many sentences apart they may be.

    A role uses outside annotations if they include most of its fillers, and otherwise slots' fills.
    """
    facts, pools = key.facts, []
    spans, labels = facts.tables.rows["annotation", 2].T
    for role in roles:
        fillers = key.all_fillers([name], role)
        own = {span for each in fillers for span in each}
        annotated = set(spans.tolist()) & own
        if sum(not annotated.isdisjoint(each) for each in fillers) >= MOSTLY * len(fillers):
            seen = {str(facts.symbols.terms[n]) for n in labels[np.isin(spans, list(annotated))]}
            pools.append(Pool("annotation", tuple(sorted(seen))))
        else:
            arguments = (a for _, r in records_of(key.documents, name) for a in r.arguments)
            seen = {m.slot for a in arguments if a.role == role for m in a.mentions}
            pools.append(Pool("filled", tuple(sorted(seen.intersection(slots)))))
    every = np.array(list(key.span.values()), np.intp)
    sentence = np.zeros(len(facts.symbols), np.intp)
    sentence[every] = sentence_numbers(facts)[token_range(facts, every)[0]]
    nearest = [np.ptp(sentence[np.array(r)], axis=1).min() for r in key.readings(name, roles) if r]
    return TupleShape(tuple(pools), int(np.quantile(nearest or [0], REACHED, method="higher")))


def relation_examples(
    key: AnswerKey, name: str, roles: Sequence[str], columns: Sequence[Ids]
) -> TupleExamples:
    """A tuple with the words of a record but in another place is neither positive nor negative."""
    readings = key.readings(name, roles)
    record = {spans: number for number, each in enumerate(readings) for spans in each}
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    own = np.array([record.get(row, -1) for row in rows], np.intp)
    answer = _answers(key.facts).tolist().__getitem__
    right = {tuple(map(answer, spans)) for spans in record}
    negative = np.array([tuple(map(answer, row)) not in right for row in rows], bool)
    spans = dict(zip(role_variables(roles), columns, strict=True))
    opening = compound("candidates", DOC, name, *spans)
    examples = _examples(key.facts, name, spans, opening, own >= 0, negative)
    group = np.where(own >= 0, own, len(readings) + examples.group)
    return replace(examples, group=group, expected=len(readings))


Memberships = Mapping[int, set[tuple[str, int]]]  # Each right span's templates and records.


def memberships(
    key: AnswerKey, names: Sequence[str], fills: Mapping[str, Ids]
) -> tuple[dict[str, Ids], Memberships]:
    """The fills, plus a mention of each filler that they miss, and each right span's records."""
    answers = _answers(key.facts).tolist()
    records: dict[int, set[tuple[str, int]]] = defaultdict(set)
    spans = {}
    for slot, found in fills.items():
        known = {answers[span]: span for span in found.tolist()}
        for place, (number, record) in enumerate(records_of(key.documents, *names)):
            for mentions in filter(None, key.fillers(number, record, slot)):
                if not any(answers[span] in known for span in mentions):
                    known[answers[mentions[0]]] = mentions[0]
                for span in (known[answers[m]] for m in mentions if answers[m] in known):
                    records[span].add((record.name, place))
        spans[slot] = np.union1d(found, np.array(list(known.values()), np.intp))
    return spans, dict(records)


def link_examples(
    facts: Facts, name: str, links: Sequence[Ids], records: Memberships
) -> TupleExamples:
    """Pairs of right fills, which are positive if they share a record."""
    pairs = [(records.get(a), records.get(b)) for a, b in zip(*links, strict=True)]
    known = np.array([bool(a and b) for a, b in pairs], bool)
    positive = np.array([bool(a and b and a & b) for a, b in pairs], bool)
    spans = dict(zip(role_variables(["earlier", "later"]), links, strict=True))
    opening = compound("earlier_fill", DOC, *spans)
    return _examples(facts, name, spans, opening, positive, known & ~positive)


def template_examples(facts: Facts, name: str, records: Memberships) -> TupleExamples:
    """Right fills, which are positive if they are in a record of this template."""
    positive = np.array([any(name == own for own, _ in each) for each in records.values()], bool)
    spans, opening = {SPAN: np.array(list(records), np.intp)}, compound("merged_fill", DOC, SPAN)
    return _examples(facts, name, spans, opening, positive, ~positive)


def _examples(
    facts: Facts, name: str, spans: dict[Var, Ids], opening: Term, positive: Mask, negative: Mask
) -> TupleExamples:
    one, other, ids = facts.tables.rows["pair", 3].astype(np.intp).T  # In sorted order.
    pairs = {
        (a, b): Var("Pair" if len(spans) == 2 else f"{a.name}_{b.name}")
        for a, b in combinations(spans, 2)
    }
    columns = spans | {
        var: ids[np.searchsorted(one << 32 | other, spans[a] << 32 | spans[b])]
        for (a, b), var in pairs.items()
    }
    group, expected = np.arange(len(positive)), int(positive.sum())
    return TupleExamples(name, spans, pairs, columns, opening, positive, negative, group, expected)


def role_variables(roles: Iterable[str]) -> list[Var]:
    """Variables named after the roles or, if those names would clash, numbered."""
    names = ["".join(c for c in role.title() if c.isascii() and c.isalpha()) for role in roles]
    if len({*names, "", DOC.name, "Pair"}) < len(names) + 3:
        names = [f"X{number + 1}" for number in range(len(names))]
    return list(map(Var, names))
