"""Which fills are right, which are wrong and which labels are missed. Every command asks here.

A fill is right if its document labels the same words with its slot, anywhere. A label is missed if
no fill has its words. A single slot has one answer in a document, the most confident, and misses
nothing once that is right. A label that has no place in the text counts like any other.

Records are paired one to one with the labelled records of their template. A fill is then right only
in its record, and a whole record only if it has all of its partner's fillers and no others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Literal, NamedTuple, get_args

from case_frames.documents import Annotation, Argument, Document, Relation
from ilp.extraction.rows import Extraction

Count = Literal["one", "all", "record", "filler"]  # `scoring.score` describes each.
COUNTS = get_args(Count)
BY_RECORD = "record", "filler"
MOST_READINGS = 10_000  # Of one record: the ways to choose a mention of each filler.
Record = list[Extraction]


class Label(NamedTuple):
    """A labelled filler. If it has no place in the text, its offsets are negative."""

    document: str
    slot: str
    text: str
    start: int
    end: int


Span = Label | Extraction


@dataclass
class Verdicts:
    """The fills that count as answers, each right or wrong, and the labels that none found."""

    answers: list[tuple[Extraction, bool]] = field(default_factory=list)
    missed: list[Label] = field(default_factory=list)

    @property
    def right(self) -> list[Extraction]:
        return [row for row, correct in self.answers if correct]

    @property
    def wrong(self) -> list[Extraction]:
        return [row for row, correct in self.answers if not correct]


def wording(text: str) -> str:
    """What is compared: the text with its white space collapsed."""
    return " ".join(text.split())


def labelled_slots(documents: Iterable[Document]) -> set[str]:
    return {tag.slot for d in documents for tags in (d.annotations, d.unaligned) for tag in tags}


def label_summary(documents: Sequence[Document]) -> str:
    """What some documents label, for a message that says that it is not what the rules extract."""
    roles: dict[str, dict[str, None]] = defaultdict(dict)
    for record in (record for document in documents for record in document.relations):
        roles[record.name] |= {argument.role: None for argument in record.arguments}
    records = (f"{name}({', '.join(own)})" for name, own in sorted(roles.items()))
    lists = {"tags": ", ".join(sorted(labelled_slots(documents))), "records": ", ".join(records)}
    return " ".join(f"Its {kind} are {listed}." for kind, listed in lists.items() if listed)


def judged(
    found: Iterable[Extraction], gold: Sequence[Document], slots: Collection[str], count: Count
) -> Verdicts:
    """The verdicts that a score counts. Under "record", the slots are templates."""
    if count not in BY_RECORD:
        return Judge(gold, slots, slots if count == "one" else (), count == "all").verdicts(found)
    every = _judge_records(found, gold, whole=count == "record")
    answers = [answer for answer in every.answers if answer[0].slot in slots]
    return Verdicts(answers, [label for label in every.missed if label.slot in slots])


class Judge:
    """Judges fills against the labels of some slots. If `exact`, it compares offsets, not words."""

    def __init__(
        self,
        documents: Iterable[Document],
        slots: Iterable[str],
        single: Iterable[str] = (),
        exact: bool = False,
    ) -> None:
        self._slots, self._single, self._exact = set(slots), set(single), exact
        self._groups: dict[object, list[Label]] = {}  # The labels that one right fill settles.
        self._right: dict[object, Label] = {}  # For each right answer, the first of its group.
        for document in documents:
            for label in _labels(document, self._slots):
                group = self._groups.setdefault(self._group(label), [])
                group.append(label)
                self._right[self._answer(label)] = group[0]

    def answered(self, fill: Span) -> Label | None:
        """The label that would be missed but for this fill, or None if the fill is wrong."""
        return self._right.get(self._answer(fill))

    def alternatives(self, label: Span) -> list[Label]:
        """The labels whose fills would count as finding this one, itself included."""
        return self._groups.get(self._group(label), [])

    def verdicts(self, found: Iterable[Extraction]) -> Verdicts:
        best: dict[object, Extraction] = {}
        for row in found:
            if row.slot in self._slots:
                place = None if row.slot in self._single else (row.start, row.end)
                key = row.document, row.slot, place
                if key not in best or row.confidence > best[key].confidence:
                    best[key] = row
        labels = list(map(self.answered, best.values()))
        answers = [(row, bool(label)) for row, label in zip(best.values(), labels, strict=True)]
        settled = set(labels)
        return Verdicts(answers, [g[0] for g in self._groups.values() if g[0] not in settled])

    def _answer(self, span: Span) -> object:
        compared = (span.start, span.end) if self._exact else wording(span.text)
        return span.document, span.slot, compared

    def _group(self, label: Span) -> object:
        return (label.document, label.slot) if label.slot in self._single else self._answer(label)


def _labels(document: Document, slots: Collection[str]) -> Iterator[Label]:
    for tag in document.annotations:
        if tag.slot in slots:
            text = document.text[tag.start : tag.end]
            yield Label(document.id, tag.slot, text, tag.start, tag.end)
    for number, (slot, text) in enumerate(document.unaligned, 1):
        if slot in slots:
            yield Label(document.id, slot, text, -number, -number)


def _judge_records(found: Iterable[Extraction], gold: Sequence[Document], whole: bool) -> Verdicts:
    """Extracted records are paired with labelled ones, and a fill is right only in its record.

    There is a verdict for each filler or, if `whole`, for each record, whose slot is its template.
    """
    records: dict[tuple[str, str], dict[int, Record]] = defaultdict(lambda: defaultdict(list))
    templates: dict[str, dict[str, None]] = defaultdict(dict)
    for row in found:
        records[row.document, row.template][row.record].append(row)
        templates[row.document][row.template] = None
    verdicts, judge = Verdicts(), _judge_whole if whole else _judge_fillers
    for document in gold:
        for name in templates[document.id] | {each.name: None for each in document.relations}:
            labelled = [each for each in document.relations if each.name == name]
            for pair in _paired(document, _distinct(records[document.id, name].values()), labelled):
                judge(verdicts, document, *pair)
    return verdicts


def _distinct(records: Iterable[Record]) -> list[Record]:
    """Records with the same fills at the same places are one answer, as such fills are."""
    first: dict[object, Record] = {}
    for record in records:
        first.setdefault(frozenset((r.slot, r.text, r.start, r.end) for r in record), record)
    return list(first.values())


def _wordings(document: Document, argument: Argument) -> list[str]:
    texts = [*(document.text[m.start : m.end] for m in argument.mentions), *argument.unaligned]
    return list(map(wording, texts))


def _claims(
    document: Document, record: Sequence[Span], labelled: Relation | None
) -> dict[int, int]:
    """For each right row, the argument that it gives. No argument is given twice."""
    arguments = labelled.arguments if labelled else ()
    texts = [(argument.role, _wordings(document, argument)) for argument in arguments]
    fits = {
        (place, number): 1
        for place, row in enumerate(record)
        for number, (role, own) in enumerate(texts)
        if row.slot == role and wording(row.text) in own
    }
    return _best_matching(fits, len(record), len(arguments))


def _paired(
    document: Document, records: Sequence[Record], labelled: Sequence[Relation]
) -> Iterator[tuple[Record, Relation | None]]:
    """Pair records one to one, to maximise the wholly right records and then the right fillers.

    Of records with the same words, the one at the labelled place is preferred.
    """
    having = defaultdict(set)
    for number, relation in enumerate(labelled):
        for argument in relation.arguments:
            for text in _wordings(document, argument):
                having[argument.role, text].add(number)
    worth, bonus = {}, sum(map(len, records))
    for place, record in enumerate(records):
        for number in sorted({n for r in record for n in having[r.slot, wording(r.text)]}):
            right = len(_claims(document, record, labelled[number]))
            whole = right == len(record) == len(labelled[number].arguments)
            in_place = is_in_place(record, labelled[number])
            worth[place, number] = (right + bonus * whole) * (len(records) + 1) + in_place
    partner = _best_matching(worth, len(records), len(labelled))
    for place, record in enumerate(records):
        yield record, labelled[partner[place]] if place in partner else None
    taken = set(partner.values())
    yield from (([], each) for number, each in enumerate(labelled) if number not in taken)


def _best_matching(worth: dict[tuple[int, int], int], rows: int, columns: int) -> dict[int, int]:
    from scipy.sparse import csgraph, csr_array

    if len({row for row, _ in worth}) == len({column for _, column in worth}) == len(worth):
        return dict(list(worth))
    # Each row gets a column of its own, which stands for having no partner.
    edges = {key: n + 1 for key, n in worth.items()} | {(r, columns + r): 1 for r in range(rows)}
    places = tuple(zip(*edges, strict=True))
    matrix = csr_array((list(edges.values()), places), (rows, columns + rows), float)
    pairs = zip(*csgraph.min_weight_full_bipartite_matching(matrix, maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if column < columns}


def _judge_fillers(
    verdicts: Verdicts, document: Document, record: Record, labelled: Relation | None
) -> None:
    claims = _claims(document, record, labelled)
    verdicts.answers += [(row, place in claims) for place, row in enumerate(record)]
    for number, argument in enumerate(labelled.arguments if labelled else ()):
        if number not in claims.values():
            text, place = "".join(_wordings(document, argument)[:1]), _extent(argument.mentions[:1])
            verdicts.missed.append(Label(document.id, argument.role, text, *place))


def _judge_whole(
    verdicts: Verdicts, document: Document, record: Record, labelled: Relation | None
) -> None:
    right = labelled is not None and gives(document, record, labelled)
    if record:
        (start, end), text = _extent(record), record_text((row.slot, row.text) for row in record)
        whole = record[0]._replace(slot=record[0].template, start=start, end=end)
        verdicts.answers.append((whole._replace(text=text), right))
    if labelled and not right:
        verdicts.missed.append(record_label(document, labelled))


def gives(document: Document, record: Sequence[Span], labelled: Relation) -> bool:
    """Whether some fills are all the fillers of a labelled record, and no others."""
    size = len(labelled.arguments)
    return 0 < len(record) == size and len(_claims(document, record, labelled)) == size


def is_in_place(record: Sequence[Span], labelled: Relation) -> bool:
    """Whether each fill is at a mention of its role, and not only worded like one."""
    places = {(a.role, m.start, m.end) for a in labelled.arguments for m in a.mentions}
    return all((fill.slot, fill.start, fill.end) in places for fill in record)


def readings(labelled: Relation) -> Iterator[tuple[Annotation, ...]]:
    """The ways to choose a mention of each filler. Each mention has its role as its slot."""
    mentions = (
        [Annotation(m.start, m.end, a.role) for m in a.mentions] for a in labelled.arguments
    )
    return islice(product(*mentions), MOST_READINGS)


def record_label(document: Document, record: Relation) -> Label:
    place = _extent([mention for each in record.arguments for mention in each.mentions[:1]])
    fillers = ((each.role, "".join(_wordings(document, each)[:1])) for each in record.arguments)
    return Label(document.id, record.name, record_text(fillers), *place)


def record_text(fillers: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{slot}: {wording(text)}" for slot, text in fillers)


def _extent(spans: Sequence[Annotation | Extraction]) -> tuple[int, int]:
    return min((s.start for s in spans), default=-1), max((s.end for s in spans), default=-1)
