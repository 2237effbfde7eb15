"""The time of a tagger's update, and its memory as documents pass. Linux only.

    ./run python experiments/tagging.py CORPUS

An update is timed from a cached parse, so it includes case analysis. For memory, the corpus passes
again and again with its letters shuffled, so that every round brings new words.
"""

import argparse
import random
import resource
import string
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from case_frames.documents import Document
from case_frames.parsing import parse
from case_frames.pipelines import current_pipeline
from case_frames.readers import read_corpus
from case_frames.semantics.structures import Analysis
from ilp.tagging import Tagger
from ilp.tagging.tagger import tagger_text
from prolog.errors import SortalWarning

PARSED = 30  # Documents whose parse is timed, as a yardstick.


def milliseconds(work: Callable[[Document], object], documents: Sequence[Document]) -> list[float]:
    times = []
    for document in documents:
        start = time.process_time()
        work(document)
        times.append(1000 * (time.process_time() - start))
    return times


def disguised(analysis: Analysis, chance: random.Random) -> Analysis:
    letters = "".join(chance.sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    document = replace(analysis.document, text=analysis.document.text.translate(cipher))
    words = tuple(word._replace(lemma=word.lemma.translate(cipher)) for word in analysis.words)
    return replace(analysis, document=document, words=words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--rounds", type=int, default=6)
    args = parser.parse_args()
    warnings.simplefilter("ignore", SortalWarning)
    documents, slots = read_corpus(args.corpus)
    parse(documents)
    tagger, chance = Tagger(slots), random.Random(0)
    analyses = tagger.knowledge.analyse(documents)
    times = milliseconds(tagger.update, documents)
    median, most, longest = np.percentile(times, [50, 95, 100])
    print(f"update, CPU ms: median {median:.0f}, 95% under {most:.0f}, longest {longest:.0f}")
    sizes = [len(analysis.words) for analysis in analyses]
    print(f"words: median {np.median(sizes):.0f}, in the longest update {sizes[np.argmax(times)]}")
    print(f"updates under 100 ms: {np.mean(np.array(times) < 100):.1%}")
    print("documents  peak MB  file MB")
    for number in range(args.rounds):
        for analysis in analyses if number else ():
            tagger.update(disguised(analysis, chance))
        size = len(tagger_text(tagger)) / 2**20
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{tagger.documents:9}{peak:9.0f}{size:9.1f}", flush=True)
    spacy = current_pipeline().parser()
    parsing = milliseconds(lambda document: spacy.parse(document.text), documents[-PARSED:])
    print(f"update over parse: {sum(times[-PARSED:]) / sum(parsing):.2f}")


if __name__ == "__main__":
    main()
