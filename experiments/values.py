"""How many value mentions get a value, and what the values cost: `values.py CORPUS...`."""

import os
import random
import sys
import tempfile
from time import process_time

from case_frames.facts.values import SPAN_VALUES, VALUE_SPAN
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents

SAMPLE = 100


def measure(corpus: str) -> None:
    first, *documents = random.Random(0).sample(read_documents(corpus), SAMPLE + 1)
    knowledge = Knowledge()
    knowledge.facts([first]).provide(SPAN_VALUES)  # This loads the parser and the libraries.
    start = process_time()
    facts = knowledge.facts(documents)
    analysed = process_time()
    facts.provide([*SPAN_VALUES, ("document_date", 4)])
    seconds = process_time() - analysed
    mentions = {m for m, kind in facts.tables.facts(("mention_kind", 2)) if kind == "value"}
    read = mentions & {row[-1] for row in facts.tables.facts(VALUE_SPAN)}
    dated = len(facts.tables.rows["document_date", 4])
    print(f"| {corpus} | {len(mentions)} | {len(read)} | {dated} | ", end="")
    print(f"{analysed - start:.1f} | {seconds:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["SORTAL_CACHE"] = cache
        for each in sys.argv[1:]:
            measure(each)
