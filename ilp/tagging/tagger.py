"""The tagger: a context representation, a feature combination, a classifier and a strategy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Self

import numpy as np

from case_frames.corpus.spacy_docs import for_slots
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.semantics.structures import Analysis
from ilp.tagging.context import Context, TreeContext
from ilp.tagging.estimators import Estimators, classifier_for
from ilp.tagging.features import COMBINATIONS, Combination, Hashes, Page, hashed
from ilp.tagging.fills import Fill, Proposal, proposal
from ilp.tagging.storage import file_text, parse_file, typed
from ilp.tagging.strategies import STRATEGIES, Strategy, decode
from ilp.tagging.training_data import (
    SeenTexts,
    Tally,
    fingerprint,
    labels,
    overlapping,
    tagged_spans,
)
from ilp.tagging.winnow import MOST_CLASSES, Classifier, Labels, Winnow
from prolog.errors import SortalError, check_choice, warn
from prolog.progress import track
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text

PASSES = 5
SLACK = 8  # A fill may be twice as long as any in training, or longer by this many tokens.
UPDATE_PASSES = 3  # The most times that `update` goes over its document.

FOLDS = 5  # For cross-fitting.
_OWN = "own "  # Before the name of a part that only the user's code can make.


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
        self.seen = SeenTexts()
        self.add_slots(slots)

    def untrained(self) -> "Tagger":
        """A new tagger with the same parts, and no slots."""
        return Tagger(
            context=self.context,
            combination=self.combination,
            classifier=self.classifier.untrained(),
            strategy=self.strategy,
            knowledge=self.knowledge,
            template=self.template,
        )

    @property
    def has_fillers(self) -> bool:
        """Whether any document that it has learned from filled a slot."""
        return any(tally.documents for tally in self.slots.values())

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
        features, labelled = self._example(page, self._labelled_slots([page.document], slots))
        combined = self.combination(features)
        for _ in range(UPDATE_PASSES):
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
        plain = [each.document if isinstance(each, Analysis) else each for each in documents]
        names = self._labelled_slots(plain, slots)
        pages = map(self.page, track(documents, "Finding features", len(documents)))
        examples = [self._example(page, names) for page in pages]
        random = np.random.default_rng(abs(seed))
        for _ in track(range(passes), "Training", passes):
            shuffled = (examples[number] for number in random.permutation(len(examples)))
            if not sum(self.classifier.learn(self.combination(f), own) for f, own in shuffled):
                break
        return self

    def candidates(self, document: Document | Analysis) -> list[Fill]:
        """Every fill with a probability of at least `LEAST_CHANCE`. They may overlap."""
        names, tallies = list(self.slots), self.slots.values()
        if not self.has_fillers or not len(page := self.page(document)):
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
            [document] = self.knowledge.analyse(for_slots([document], self.slots))
        return Page(document, self.knowledge.hierarchy, self.slots)

    def features(self, page: Page) -> Hashes:
        return hashed(list(self.context(page)) if len(page) else [], len(page))

    def save(self, path: FilePath) -> None:
        write_text(path, tagger_text(self))

    @staticmethod
    def load(path: FilePath, **parts: Any) -> "Tagger":
        """A file holds no code. So if a part was your own, give it again, as to `Tagger`."""
        return parse_tagger(read_text(path), str(path), **parts)

    def _labelled_slots(
        self, documents: Sequence[Document], slots: Iterable[str] | None
    ) -> list[str]:
        tagged = sorted({tag.slot for document in documents for tag in document.annotations})
        names = list(dict.fromkeys([*self.slots, *tagged] if slots is None else slots))
        self.add_slots(names)
        return names

    def _example(self, page: Page, slots: Sequence[str]) -> tuple[Hashes, Labels]:
        """The features and classes of a document's tokens. This updates the training counts."""
        features, spans = self.features(page), tagged_spans(page, slots)
        for slot, own in spans.items():
            if own:
                self.slots[slot].count(page, own)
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


def cross_fitted(tagger: Tagger, documents: Sequence[Document]) -> dict[str, Proposal]:
    """Out-of-fold proposals by document id, which are no better than those for new documents.

    A document that the tagger has seen is tagged by a new tagger, trained on the other folds.
    Copies of one text are in the same fold.
    """
    analyses = tagger.knowledge.analyse(for_slots(documents, tagger.slots))
    found = {a.document.id: tagger.propose(a) for a in analyses if a.document not in tagger.seen}
    if len(found) == len(documents):
        return found
    tagged = {tag.slot for document in documents for tag in document.annotations}
    if lacking := [slot for slot in tagger.slots if slot not in tagged]:
        cause = f"the tagger has seen these documents, but they have no tags of {lacking[0]}"
        warn(f"{cause} to cross-fit it with, so they get no facts about that slot")
    slots = [slot for slot in tagger.slots if slot in tagged]
    marks = [fingerprint(document) for document in documents]
    fold_of = {mark: number % FOLDS for number, mark in enumerate(sorted(set(marks)))}
    folds = [(fold_of[mark], analysis) for mark, analysis in zip(marks, analyses, strict=True)]
    for fold in track(range(FOLDS), "Cross-fitting", FOLDS):
        if held := [a for own, a in folds if own == fold and a.document.id not in found]:
            other = tagger.untrained().fit([a for own, a in folds if own != fold], slots)
            found |= {analysis.document.id: other.propose(analysis) for analysis in held}
    return found


class Influence(NamedTuple):
    feature: str
    value: str
    log_odds: float  # What the fill loses if the feature is removed from its first and last tokens.


class Influences:
    """The evidence for and against a fill, found by removing one feature at a time."""

    def __init__(self, tagger: Tagger, page: Page) -> None:
        self.tagger, self.page = tagger, page
        self.features = list(tagger.context(page)) if len(page) else []
        self.hashes = hashed(self.features, len(page))

    def on(self, slot: str, first: int, last: int) -> list[Influence]:
        """The features of a fill, from the strongest for it to the strongest against it."""
        tagger, marks = self.tagger, len(self.tagger.strategy.marks)
        own, classes = list(tagger.slots).index(slot) * marks, len(tagger.slots) * marks
        marked = tagger.strategy.encode([(0, last - first)], last - first + 1)
        losses: dict[tuple[str, str], float] = defaultdict(float)
        for token in sorted({first, last}):
            row = self.hashes[token]
            distinct, columns = np.unique(row, return_index=True)
            variants = np.vstack([row, row * (row != distinct[:, None])])
            odds = tagger.classifier.log_odds(tagger.combination(variants), classes)
            odds = np.nan_to_num(odds[:, own : own + marks], neginf=0)
            whole, *parts = odds @ marked[token - first]
            for column, part in zip(columns.tolist(), parts, strict=True):
                name, values = self.features[column]
                if row[column]:
                    losses[name, values[token]] += whole - part
        found = (Influence(*feature, round(float(loss), 2)) for feature, loss in losses.items())
        return sorted(found, key=lambda each: (-each.log_odds, each))


def tagger_text(tagger: Tagger) -> str:
    context, knowledge = tagger.context, tagger.knowledge
    saved = {
        "template": tagger.template,
        "documents": tagger.documents,
        "slots": {name: asdict(tally) for name, tally in tagger.slots.items()},
        "strategy": asdict(tagger.strategy),
        "context": asdict(context) if type(context) is TreeContext else _own(context),
        "combination": _combination_name(tagger),
        "classifier": _classifier_name(tagger),
        "sorts": [text for text, _ in knowledge.sorts],
        "valency": [text for text, _ in knowledge.valency],
        "seen": tagger.seen.bytes,
        "state": dict(tagger.classifier.state()),
    }
    return file_text(saved, knowledge.pipeline)


def parse_tagger(text: str, file: str, **parts: Any) -> Tagger:
    """`parts` are the user's own context, combination or classifier, which the file only names."""
    return parse_file(text, file, lambda saved: _tagger(saved, file, parts))


def _tagger(saved: dict[str, Any], file: str, parts: dict[str, Any]) -> Tagger:
    named = {part: saved[part] for part in ("context", "combination", "classifier")}
    for part, name in named.items():
        if isinstance(name, str) and name.startswith(_OWN):
            if part not in parts:
                cause = f"this tagger needs its {part}, {name.removeprefix(_OWN)}"
                raise SortalError(cause, file, remedy=f"Use Tagger.load(path, {part}=...).")
            named[part] = parts[part]
        elif part == "context":
            named[part] = TreeContext(tuple(name["without"]))
    sorts, valency = (tuple((typed(t, str), file) for t in saved[k]) for k in ("sorts", "valency"))
    strategy = Strategy(**{key: typed(marks, str) for key, marks in saved["strategy"].items()})
    knowledge, template = Knowledge(sorts, valency), typed(saved["template"], str)
    tagger = Tagger(
        saved["slots"], strategy=strategy, knowledge=knowledge, template=template, **named
    )
    tagger.slots = {name: _tally(counts) for name, counts in saved["slots"].items()}
    tagger.documents = max(
        [typed(saved["documents"], int), *(t.documents for t in tagger.slots.values())]
    )
    tagger.seen.bytes[:] = saved["seen"]
    tagger.classifier.restore(saved["state"])
    return tagger


def _tally(counts: dict[str, Any]) -> Tally:
    return Tally(**{key: typed(counts[key], type(own)) for key, own in vars(Tally()).items()})


def _own(part: Any) -> str:
    return _OWN + getattr(part, "__name__", type(part).__name__)


def _combination_name(tagger: Tagger) -> str:
    names = (name for name, each in COMBINATIONS.items() if each is tagger.combination)
    return next(names, _own(tagger.combination))


def _classifier_name(tagger: Tagger) -> str:
    classifier = tagger.classifier
    if isinstance(classifier, Estimators):
        kind = type(classifier.estimator)
        return kind.__name__ if kind.__module__.startswith("sklearn.") else _own(kind)
    return "winnow" if type(classifier) is Winnow else _own(classifier)
