"""The tagger: a context representation, a feature combination, a classifier and a strategy."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.semantics.structures import Analysis
from ilp.tagging.combinations import COMBINATIONS, Combination
from ilp.tagging.context import Context, TreeContext
from ilp.tagging.decoding import decode
from ilp.tagging.estimators import classifier_for
from ilp.tagging.features import Hashes, hashed
from ilp.tagging.fills import Fill, Proposal, proposal
from ilp.tagging.labels import labels, overlapping, tagged_spans, texts
from ilp.tagging.page import Page
from ilp.tagging.seen import Seen
from ilp.tagging.slots import Tally
from ilp.tagging.strategies import STRATEGIES, Strategy
from ilp.tagging.winnow import MOST_CLASSES, Classifier, Labels
from prolog.errors import SortalError, check_choice
from prolog.progress import track
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text

PASSES = 5
SLACK = 8  # A fill may be twice as long as any in training, or longer by this many tokens.
REHEARSALS = 3  # The most times that `update` goes over its document.


class Tagger:
    """Proposes fills, and learns from each corrected document at once.

    Wherever a method takes a document, it takes the document's `Analysis` too.
    """

    def __init__(
        self,
        slots: Iterable[str] = (),
        *,
        context: Context | None = None,
        combination: str | Combination = "osb",
        classifier: Any = "winnow",
        strategy: str | Strategy = "bie",
        knowledge: Knowledge | None = None,
        template: str = "main",
    ) -> None:
        """`classifier` is a `Classifier`, or one of scikit-learn's, or the name of either."""
        self.context: Context = context or TreeContext()
        self.combination: Combination = _chosen("combination", combination, COMBINATIONS)
        self.classifier: Classifier = classifier_for(classifier)
        self.strategy: Strategy = _chosen("strategy", strategy, STRATEGIES)
        self.knowledge, self.template = knowledge or Knowledge(), template
        self.slots: dict[str, Tally] = {}
        self.documents = 0  # How many it has learned from.
        self.seen = Seen()
        self.add_slots(slots)

    def untrained(self) -> "Tagger":
        """A new one with the same parts, and no slots."""
        return Tagger(
            context=self.context,
            combination=self.combination,
            classifier=self.classifier.untrained(),
            strategy=self.strategy,
            knowledge=self.knowledge,
            template=self.template,
        )

    def add_slots(self, slots: Iterable[str]) -> None:
        new = dict.fromkeys(slot for slot in slots if slot not in self.slots)
        if len(self.slots) + len(new) > (most := MOST_CLASSES // len(self.strategy.marks)):
            cause = f"a tagger with the strategy {self.strategy.name} has at most {most} slots"
            raise SortalError(cause, remedy="Choose some with --slots.")
        self.slots |= {slot: Tally() for slot in new}

    def propose(self, document: Document | Analysis) -> Proposal:
        """The likely fills of a document, whose own tags play no part."""
        return proposal(self.candidates(document), self.slots, self.documents)

    def update(self, document: Document | Analysis, slots: Iterable[str] | None = None) -> None:
        """Learn from a document in which every fill of `slots` is tagged.

        By default they are the tagger's slots, and any new one that the document has.
        """
        page = self.page(document)
        features, labelled = self._example(page, self._judged([page.document], slots))
        combined = self.combination(features)
        for _ in range(REHEARSALS):
            if not self.classifier.learn(combined, labelled):
                break

    def fit(
        self,
        documents: Sequence[Document | Analysis],
        slots: Iterable[str] | None = None,
        *,
        passes: int = PASSES,
        seed: int = 0,
    ) -> Self:
        """Learn from all the documents, several times over, in a new order each time."""
        judged = self._judged(
            [d.document if isinstance(d, Analysis) else d for d in documents], slots
        )
        pages = map(self.page, track(documents, "Finding features", len(documents)))
        examples = [self._example(page, judged) for page in pages]
        random = np.random.default_rng(abs(seed))
        for _ in track(range(passes), "Training", passes):
            shuffled = (examples[number] for number in random.permutation(len(examples)))
            if not sum(self.classifier.learn(self.combination(f), own) for f, own in shuffled):
                break
        return self

    def candidates(self, document: Document | Analysis) -> list[Fill]:
        """Every fill that has some chance. They may overlap."""
        names, tallies = list(self.slots), self.slots.values()
        if not any(tally.documents for tally in tallies) or not len(page := self.page(document)):
            return []
        marks, features = len(self.strategy.marks), self.combination(self.features(page))
        log_odds = self.classifier.log_odds(features, len(names) * marks)
        log_odds = log_odds.reshape(len(page), len(names), marks)
        log_odds[:, [not tally.documents for tally in tallies]] = -np.inf
        rivals = [[b != a and b not in self.slots[a].overlaps for b in names] for a in names]
        longest = np.array([tally.longest + max(tally.longest, SLACK) for tally in tallies])
        start, end, text = page.tokens.start.tolist(), page.tokens.end.tolist(), page.document.text
        return [
            Fill(names[slot], text[start[a] : end[b]], start[a], end[b], round(chance, 4))
            for slot, a, b, chance in decode(self.strategy, log_odds, np.array(rivals), longest)
        ]

    def page(self, document: Document | Analysis) -> Page:
        if isinstance(document, Document):
            [document] = self.knowledge.analyse([document])
        return Page(document, self.knowledge.hierarchy, self.slots)

    def features(self, page: Page) -> Hashes:
        return hashed(list(self.context(page)) if len(page) else [], len(page))

    def save(self, path: FilePath) -> None:
        from ilp.tagging.storage import tagger_text  # Which is built on this module.

        write_text(path, tagger_text(self))

    @staticmethod
    def load(path: FilePath, **parts: Any) -> "Tagger":
        """A file holds no code. So if a part was your own, give it again, as to `Tagger`."""
        from ilp.tagging.storage import parse_tagger

        return parse_tagger(read_text(path), str(path), **parts)

    def _judged(self, documents: Sequence[Document], slots: Iterable[str] | None) -> list[str]:
        tagged = sorted({tag.slot for document in documents for tag in document.annotations})
        judged = list(dict.fromkeys([*self.slots, *tagged] if slots is None else slots))
        self.add_slots(judged)
        return judged

    def _example(self, page: Page, slots: Sequence[str]) -> tuple[Hashes, Labels]:
        """The features and classes of a document's tokens. This counts it as learned."""
        features, spans = self.features(page), tagged_spans(page, slots)
        for slot, own in spans.items():
            if own:
                tally = self.slots[slot]
                tally.count(page.document, texts(page, own))
                tally.longest = max(tally.longest, *(last - first + 1 for first, last in own))
        for slot, other in overlapping(spans, len(page)):
            self.slots[slot].overlaps = sorted({other, *self.slots[slot].overlaps})
        self.documents += 1
        self.seen.add(page.document)
        return features, labels(spans, self.slots, self.strategy, len(page))


def _chosen(what: str, given: Any, known: dict[str, Any]) -> Any:
    if isinstance(given, str):
        check_choice(what, given.lower(), known)
        return known[given.lower()]
    return given
