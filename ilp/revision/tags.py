"""The tags of a corpus as examples. Whatever else the rules extract is a negative one."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.revision.elements import Example
from prolog.errors import SortalError

Answer = tuple[int, int, int, float]  # A document's number, two offsets and a confidence.
FEW_DOCUMENTS = 20  # With fewer, there is no telling noise from evidence.


def read_tagged(source: Source | None, format: str | None, slots: Sequence[str]) -> list[Document]:
    if source is None:
        return []
    documents = read_documents(source, format=format, slots=slots)
    tagged = sorted({tag.slot for document in documents for tag in document.annotations})
    if not documents or (tagged and not set(tagged).intersection(slots)):
        place = source if isinstance(source, str | PathLike) else None
        cause = f"nothing here is tagged with a slot of the rules ({', '.join(slots[:12])})"
        remedy = f"Its tags are {', '.join(tagged)}." if tagged else "Give tagged documents."
        raise SortalError(cause, place, remedy=remedy)
    return documents


def false_alarm(positives: int, wrong: Collection[Example]) -> float:
    """A wrong fill costs F1 less than a missed one does, by the factor F1 / (2 - F1)."""
    right = positives - sum(example.positive for example in wrong)
    return max(0.5, round(right / max(1, right + len(wrong)), 2))


class Tags:
    """A `single` slot has one answer in a document, which is right if any tag has its text."""

    def __init__(self, documents: Sequence[Document], single: Collection[str]) -> None:
        self.documents, self.single = documents, single
        self.numbers = {document.id: number for number, document in enumerate(documents)}
        self.spans: dict[str, dict[int, list[tuple[int, int]]]] = {}
        self._wanted: dict[str, dict[object, Example]] = {}
        self._right: dict[str, dict[object, Example]] = {}
        for number, document in enumerate(documents):
            for tag in sorted(document.annotations):
                slot, place = tag.slot, (number, tag.start, tag.end)
                self.spans.setdefault(slot, {}).setdefault(number, []).append(place[1:])
                wanted = self._wanted.setdefault(slot, {})
                example = self.example(True, slot, *place)
                example = wanted.setdefault(number if slot in single else place, example)
                self._right.setdefault(slot, {})[self._key(slot, *place)] = example

    def counted(self, slots: Iterable[str]) -> list[str]:
        """A slot that no document tags is left alone, unless nothing at all is tagged."""
        return [slot for slot in slots if slot in self.spans or not self.spans]

    def example(self, positive: bool, slot: str, number: int, start: int, end: int) -> Example:
        document = self.documents[number]
        text = " ".join(document.text[start:end].split())
        return Example(positive, text, document.id, slot, start, end)

    def places(self, example: Example) -> list[tuple[int, int, int]]:
        """Where the rules would have to match, or have matched."""
        number = self.numbers[example.document]
        if example.positive and example.slot in self.single:
            return [(number, *span) for span in self.spans[example.slot][number]]
        return [(number, example.start, example.end)]

    def answered(self, slot: str, number: int, start: int, end: int) -> Example | None:
        """The positive example that a fill would put right."""
        if number not in self.spans.get(slot, ()):
            return None
        return self._right[slot].get(self._key(slot, number, start, end))

    def wrong(self, slot: str, answers: Iterable[Answer]) -> frozenset[Example]:
        if slot in self.single:
            best_first = sorted(answers, key=lambda answer: -answer[3])
            answers = {answer[0]: answer for answer in best_first[::-1]}.values()
        wrong = set(self._wanted.get(slot, {}).values())
        for number, start, end, _ in answers:
            if example := self.answered(slot, number, start, end):
                wrong.discard(example)
            else:
                wrong.add(self.example(False, slot, number, start, end))
        return frozenset(wrong)

    def positives(self, slots: Iterable[str]) -> int:
        return sum(len(self._wanted.get(slot, ())) for slot in slots)

    def _key(self, slot: str, number: int, start: int, end: int) -> object:
        if slot in self.single:
            return number, " ".join(self.documents[number].text[start:end].split())
        return number, start, end
