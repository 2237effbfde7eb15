"""The default settings beside a CRF, on corpora that tag every occurrence of an entity.

    ./run python experiments/occurrences.py DATA

DATA holds `corpora/`. seqeval counts every occurrence, by exact boundaries and type. Each type of
each document is a sequence of its own, so a fill that overlaps another is still judged.
"""

import argparse
import time
import warnings
from collections import defaultdict
from pathlib import Path

import crf
import pandas as pd
from seqeval.metrics import f1_score, precision_score, recall_score

import ilp
from case_frames.documents import Annotation, Document
from case_frames.parsing import parse
from case_frames.readers import read_documents
from ilp.extraction.rows import Extraction

CORPORA = {
    "ncbi_disease": ("devel", "test"),
    "wnut17": ("wnut17train.conll", "emerging.dev.conll"),
}


def found_by(learner: str, train: list[Document], test: list[Document]) -> list:
    if learner == "crf":
        return crf.train_and_tag(train, test)
    untagged = [Document(document.id, document.text) for document in test]
    found = ilp.extract(ilp.learn(train, learner=learner), untagged, repeats=True, jobs=1)
    return list(map(Extraction._make, found.itertuples(index=False)))


def scores(test: list[Document], rows: list) -> dict[str, float]:
    fills = defaultdict(list)
    for row in rows:
        fills[row.document].append(Annotation(row.start, row.end, row.slot))
    gold, found = [], []
    for document, tokens in crf.tokenised(test):
        for slot in {span.slot for span in (*document.annotations, *fills[document.id])}:
            for spans, tags in (document.annotations, gold), (fills[document.id], found):
                tags.append(crf.labels([span for span in spans if span.slot == slot], tokens))
    measures = {"precision": precision_score, "recall": recall_score, "F1": f1_score}
    return {name: 100 * measure(gold, found) for name, measure in measures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=list(CORPORA))
    parser.add_argument("--learners", nargs="+", default=["crf", "foil", "boost"])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    table = {}
    for corpus in args.corpora:
        train, test = (read_documents(args.data / "corpora" / corpus / p) for p in CORPORA[corpus])
        parse([*train, *test])  # So that every learner finds the parse cached.
        for learner in args.learners:
            started = time.process_time()
            rows = found_by(learner, train, test)
            seconds = time.process_time() - started
            table[corpus, learner] = scores(test, rows) | {"CPU s": seconds}
    print(pd.DataFrame(table).T.round(1).to_string())


if __name__ == "__main__":
    main()
