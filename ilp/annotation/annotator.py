"""Interactive annotation: a tagger proposes fills, a person corrects them, and it learns at once.

After Siefkes, "An incrementally trainable statistical approach to information extraction".
"""

import os
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from heapq import nlargest
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.convert import with_annotations, with_slots
from case_frames.corpus.alignment import normal_text
from case_frames.corpus.spacy_docs import for_slots
from case_frames.documents import Annotation, Document
from case_frames.knowledge import Knowledge
from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import Source, read_documents
from case_frames.semantics.structures import Analysis
from ilp.annotation.files import Corpus, ModelFile, receipt
from ilp.tagging.fills import Fill, Proposal
from ilp.tagging.tagger import Tagger
from prolog.errors import SortalError, check_choice, warn
from prolog.progress import listening
from prolog.support.digests import digest
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_guard import check_apart

if TYPE_CHECKING:
    from pandas import DataFrame

ORDERS = ("file", "uncertain")
STATES = ("reviewed", "skipped", "waiting")
LONGEST_SLOT = 100  # Characters of a name.

NEW, KEPT = 6, 6  # The documents to score: some in rotation, and the least certain so far.


@with_encoding
@with_pipeline
def annotator(
    documents: Source,
    out: FilePath,
    *,
    model: FilePath | None = None,
    slots: Iterable[str] = (),
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
) -> "Annotator":
    """Start or resume the annotation of `documents`, which are only read.

    Reviewed documents go to the folder `out`, as do those that are tagged already; with `slots`,
    only their tags for those. The tagger goes on from `model`, by default `out` + ".tagger".
    """
    whole = Path(out).resolve() if Path(out).name in ("", "..") else Path(out)
    model = Path(f"{whole}.tagger") if model is None else Path(model)
    for one, other in permutations((model, Path(out), documents), 2):
        if isinstance(one, str | os.PathLike):
            check_apart(one, other, remedy="Keep the documents, --out and --model apart.")
    asked = [checked_name(slot) for slot in slots]
    corpus, file = Corpus(Path(out)), ModelFile(model)
    tagger = _tagger(file, Knowledge().extended(sorts, valency))
    known = [*tagger.slots, *_slots_of(corpus.documents.values())]
    asked = [_spelt(slot, known) for slot in asked]
    read = read_documents(documents, format=format, slots=asked, only_slots=bool(asked))
    read = [with_slots(document, {*asked, *known}) for document in read] if asked else read
    tagger.add_slots([*asked, *known, *_slots_of(read)])
    return Annotator(list(_with_free_ids(read, corpus)), corpus, file, tagger)


class Annotator:
    """A session of annotating. Each change is on disk when its method returns."""

    def __init__(
        self, documents: Sequence[Document], corpus: Corpus, file: ModelFile, tagger: Tagger
    ) -> None:
        self.out, self.model, self.tagger = corpus.folder, file.path, tagger
        self._corpus, self._file, self._first_slots = corpus, file, self.slots
        for document in documents:
            if document.annotations and document.id not in corpus.documents:
                corpus.write(document)
        self._documents = {d.id: d for d in documents if d.text.strip()} | corpus.documents
        self._skipped = corpus.read_skipped()
        self._history = dict.fromkeys(corpus.documents)  # Saved or skipped, the latest last.
        self._sampler = UncertaintySampler(self._documents)
        self._chosen: str | None = None  # The least certain, until the tagger changes.
        self._before_last: tuple[str, str | None] | None = None  # An id, and the model before it.
        self._analysis = lru_cache(4 * (NEW + KEPT))(self._analyse)
        self._proposal = lru_cache(4 * (NEW + KEPT))(self._propose)
        self._catch_up()

    @property
    def slots(self) -> tuple[str, ...]:
        return tuple(self.tagger.slots)

    def add_slot(self, name: str) -> str:
        """Add a slot, and return its name as the session spells it. The next save stores it."""
        slot = _spelt(checked_name(name), self.slots)
        self.tagger.add_slots([slot])
        self._proposal.cache_clear()
        return slot

    def document(self, id: str) -> Document:
        """With its saved fills as annotations, if it has been reviewed."""
        if id not in self._documents:
            raise SortalError(f"there is no document called {id}")
        return self._documents[id]

    def state(self, id: str) -> str:
        if self.document(id).id in self._corpus.documents:
            return "reviewed"
        return "skipped" if id in self._skipped else "waiting"

    def counts(self) -> dict[str, int]:
        """The number of documents in each state."""
        return dict.fromkeys(STATES, 0) | Counter(map(self.state, self._documents))

    def documents(self) -> "DataFrame":
        from pandas import DataFrame

        rows = [(id, self.state(id), len(d.annotations)) for id, d in self._documents.items()]
        return DataFrame(rows, columns=["document", "state", "fills"])

    def next(self, order: str = "file") -> str | None:
        """A document to review. Those skipped in an earlier session come after all the others."""
        check_choice("order", order, ORDERS)
        left = [id for id in self._documents if id not in self._history]
        waiting = dict.fromkeys([id for id in left if id not in self._skipped] or left)
        if order == "file" or not self.tagger.has_fillers:
            return next(iter(waiting), None)
        if self._chosen not in waiting:
            self._chosen = self._sampler.least_certain(
                waiting, lambda id: self.propose(id).uncertainty
            )
        return self._chosen

    def previous(self, id: str | None = None) -> str | None:
        """The document that was saved or skipped before this one, or else last."""
        ids = list(self._history)
        earlier = ids[: ids.index(id)] if id is not None and id in self._history else ids
        return earlier[-1] if earlier else None

    def propose(self, id: str) -> Proposal:
        """What the tagger now makes of a document, whether or not it has been reviewed."""
        return self._proposal(id)

    def fills(self, id: str) -> tuple[Fill, ...]:
        """What to start correcting from: the saved fills, with confidence 1, or else proposals."""
        if self.state(id) != "reviewed":
            return self.propose(id).fills
        text, tags = self.document(id).text, self.document(id).annotations
        return tuple(Fill(a.slot, text[a.start : a.end], a.start, a.end, 1.0) for a in tags)

    def save(self, id: str, fills: Iterable[Fill | Annotation]) -> None:
        """Store these as all of a document's fills, even if there are none, and learn from them."""
        old, was_reviewed = self.document(id), self.state(id) == "reviewed"
        new = with_annotations(old, self._annotations(old, fills))
        if was_reviewed and set(new.annotations) == set(old.annotations):
            return
        self._corpus.write(new)
        self._documents[id], self._history[id], self._chosen = new, None, None
        if self._before_last and self._before_last[0] == id:
            self._unlearn(old, self._before_last[1], keep=_slots_of([new]))
        else:
            self._before_last = id, self._file.text
        self._proposal.cache_clear()
        self.tagger.update(replace(self._analysis(id), document=new))
        self.tagger.seen.add(receipt(new))
        self._file.write(self.tagger)

    def skip(self, id: str) -> None:
        """Leave a document out of the corpus for now. One that is reviewed stays as it is."""
        if self.state(id) != "reviewed":
            self._corpus.write_skipped(self._skipped | {id})
            self._skipped.add(id)
            self._history[id] = None

    def _unlearn(self, last: Document, before: str | None, keep: list[str]) -> None:
        """Restore the tagger from before the last document, and drop slots that only it had."""
        mistaken = set(_slots_of([last])).difference(keep, self._first_slots)
        slots = [slot for slot in self.slots if slot not in mistaken]
        knowledge = self.tagger.knowledge
        self.tagger = Tagger(knowledge=knowledge) if before is None else self._file.tagger(before)
        self.tagger.add_slots(slots)

    def _annotations(
        self, document: Document, fills: Iterable[Fill | Annotation]
    ) -> list[Annotation]:
        """The fills, trimmed of white space. One that is unchanged keeps its attributes."""
        old = {(a.start, a.end, a.slot): a for a in document.annotations}
        keys = []
        for fill in fills:
            text = document.text[fill.start : fill.end]
            if not 0 <= fill.start < fill.end <= len(document.text) or not text.strip():
                cause = f"{fill.start}-{fill.end} is not a span of its text"
                raise SortalError(cause, document.place)
            start, end = fill.end - len(text.lstrip()), fill.start + len(text.rstrip())
            slot = fill.slot if fill.slot in self.tagger.slots else self.add_slot(fill.slot)
            keys.append((start, end, slot))
        return sorted({old.get(key) or Annotation(*key) for key in keys})

    def _analyse(self, id: str) -> Analysis:
        with listening(lambda stage, done, total: None):
            return self.tagger.knowledge.analyse(for_slots([self.document(id)], self.tagger.slots))[
                0
            ]

    def _propose(self, id: str) -> Proposal:
        if not self.tagger.has_fillers:
            return Proposal((), 1.0)
        return self.tagger.propose(self._analysis(id))

    def _catch_up(self) -> None:
        """Train on the reviewed documents that the tagger lacks, as after a crash or an edit."""
        reviewed = (self._documents[id] for id in sorted(self._corpus.documents))
        unlearned = [d for d in reviewed if receipt(d) not in self.tagger.seen]
        if len(unlearned) == 1:
            self.tagger.update(unlearned[0])
        elif unlearned:
            self.tagger.fit(unlearned)
        for document in unlearned:
            self.tagger.seen.add(receipt(document))
        if unlearned:
            self._file.write(self.tagger)


def _tagger(file: ModelFile, knowledge: Knowledge) -> Tagger:
    if file.text is None:
        return Tagger(knowledge=knowledge)
    tagger = file.tagger(file.text)
    held = {text for text, _ in (*tagger.knowledge.sorts, *tagger.knowledge.valency)}
    for text, name in (*knowledge.sorts, *knowledge.valency):
        if text not in held:
            remedy = "Name a new --model, which will learn from the reviewed documents."
            raise SortalError(f"this tagger has learned without {name}", file.path, remedy=remedy)
    return tagger


def _with_free_ids(documents: Iterable[Document], corpus: Corpus) -> Iterator[Document]:
    """A text that has changed since its review is a new document, and the review stays."""
    for document in documents:
        reviewed = corpus.documents.get(document.id)
        if reviewed and normal_text(reviewed.text) != normal_text(document.text):
            id = f"{document.id}#{digest(document.text)[:8]}"
            if id not in corpus.documents:
                warn(f"another text was reviewed under this name, so this is {id}", document.place)
            document = replace(document, id=id)
        yield document


def _slots_of(documents: Iterable[Document]) -> list[str]:
    return sorted({a.slot for document in documents for a in document.annotations})


def _spelt(name: str, slots: Sequence[str]) -> str:
    alike = (slot for slot in slots if slot.lower() == name.lower())
    return name if name in slots else next(alike, name)


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_SLOT or not name.isprintable() or "," in name:
        remedy = f"Use up to {LONGEST_SLOT} printable characters, with no comma."
        raise SortalError(f"{name!r:.40} cannot be the name of a slot", remedy=remedy)
    return name


class UncertaintySampler:
    """Chooses a waiting document by scoring a few, so its cost does not grow with their number."""

    def __init__(self, ids: Iterable[str]) -> None:
        # Shuffled, as similar files have similar names.
        self._turns = deque(sorted(ids, key=digest))
        self._known: dict[str, float] = {}  # The uncertainty of each when it was last scored.

    def least_certain(
        self, waiting: Container[str], uncertainty: Callable[[str], float]
    ) -> str | None:
        self._known = {id: known for id, known in self._known.items() if id in waiting}
        pool = nlargest(KEPT, self._known, key=self._known.__getitem__)
        for _ in range(len(self._turns)):
            if len(pool) == NEW + KEPT:
                break
            self._turns.rotate(-1)
            if (id := self._turns[-1]) in waiting and id not in pool:
                pool.append(id)
        self._known |= {id: uncertainty(id) for id in pool}
        return max(pool, key=self._known.__getitem__, default=None)
