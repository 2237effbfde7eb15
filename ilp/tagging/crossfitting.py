"""Proposals for training documents that are as good as those for new ones, and no better."""

from collections.abc import Sequence

from case_frames.documents import Document
from ilp.tagging.fills import Proposal
from ilp.tagging.seen import fingerprint
from ilp.tagging.tagger import Tagger
from prolog.errors import warn
from prolog.progress import track

FOLDS = 5


def cross_fitted(tagger: Tagger, documents: Sequence[Document]) -> dict[str, Proposal]:
    """By id. A document that the tagger has seen goes to a new one, trained on the other folds.

    Copies of one text are in one fold.
    """
    analyses = tagger.knowledge.analyse(documents)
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
