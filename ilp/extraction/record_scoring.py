"""Extracted records paired with labelled ones, and what is then right, wrong and missed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from case_frames.documents import Annotation, Argument, Document, Relation
from ilp.extraction.rows import Extraction

Label = tuple[Document, Annotation, str]  # One with no place in the text has offsets below 0.
Record = list[Extraction]


@dataclass
class Verdicts:
    answers: list[tuple[Extraction, bool]] = field(default_factory=list)
    missed: list[Label] = field(default_factory=list)


def judge_records(found: Iterable[Extraction], gold: Sequence[Document], whole: bool) -> Verdicts:
    """For each filler or, if `whole`, for each record, as one answer whose slot is its template."""
    records: dict[tuple[str, str], dict[int, Record]] = defaultdict(lambda: defaultdict(list))
    templates: dict[str, dict[str, None]] = defaultdict(dict)
    for row in found:
        records[row.document, row.template][row.record].append(row)
        templates[row.document][row.template] = None
    verdicts, judge = Verdicts(), _judge_whole if whole else _judge_fillers
    for document in gold:
        for name in templates[document.id] | {each.name: None for each in document.relations}:
            labelled = [each for each in document.relations if each.name == name]
            for pair in _paired(document, list(records[document.id, name].values()), labelled):
                judge(verdicts, document, *pair)
    return verdicts


def wordings(document: Document, argument: Argument) -> list[str]:
    texts = [*(document.text[m.start : m.end] for m in argument.mentions), *argument.unaligned]
    return [" ".join(text.split()) for text in texts]


def _claims(document: Document, record: Record, labelled: Relation | None) -> dict[int, int]:
    """For each right row, the argument that it gives. No argument is given twice."""
    arguments = labelled.arguments if labelled else ()
    texts = [(argument.role, wordings(document, argument)) for argument in arguments]
    fits = {
        (place, number): 1
        for place, row in enumerate(record)
        for number, (role, own) in enumerate(texts)
        if row.slot == role and " ".join(row.text.split()) in own
    }
    return _best_matching(fits, len(record), len(arguments))


def _paired(
    document: Document, records: Sequence[Record], labelled: Sequence[Relation]
) -> Iterator[tuple[Record, Relation | None]]:
    """One to one, for the most records that are wholly right, and then the most right fillers."""
    having = defaultdict(set)
    for number, relation in enumerate(labelled):
        for argument in relation.arguments:
            for text in wordings(document, argument):
                having[argument.role, text].add(number)
    worth, bonus = {}, sum(map(len, records))
    for place, record in enumerate(records):
        for number in sorted({n for r in record for n in having[r.slot, " ".join(r.text.split())]}):
            right = len(_claims(document, record, labelled[number]))
            whole = right == len(record) == len(labelled[number].arguments)
            worth[place, number] = right + bonus * whole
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
            tag = _extent(argument.mentions[:1], argument.role)
            verdicts.missed.append((document, tag, "".join(wordings(document, argument)[:1])))


def _judge_whole(
    verdicts: Verdicts, document: Document, record: Record, labelled: Relation | None
) -> None:
    claims = _claims(document, record, labelled)
    right = labelled is not None and 0 < len(claims) == len(record) == len(labelled.arguments)
    if record:
        span, text = _extent(record, ""), record_text((row.slot, row.text) for row in record)
        whole = record[0]._replace(slot=record[0].template, start=span.start, end=span.end)
        verdicts.answers.append((whole._replace(text=text), right))
    if labelled and not right:
        tag = _extent([m for each in labelled.arguments for m in each.mentions[:1]], labelled.name)
        fillers = ((a.role, "".join(wordings(document, a)[:1])) for a in labelled.arguments)
        verdicts.missed.append((document, tag, record_text(fillers)))


def record_text(fillers: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{slot}: {' '.join(text.split())}" for slot, text in fillers)


def _extent(spans: Sequence[Annotation | Extraction], slot: str) -> Annotation:
    start, end = min((s.start for s in spans), default=-1), max((s.end for s in spans), default=-1)
    return Annotation(start, end, slot)
