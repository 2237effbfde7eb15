"""Revision of relations on CoNLL04: the DIAL rules in `experiments/rules`, and a learned model.

    ./run python experiments/revision_relations.py DATA [dial] [learned] [--part held-out]

DATA holds `corpora/` and `tools/`, whose scorer shares no code with Sortal. No entities are given,
and a relation is right if its type and both offsets are. Settings are the defaults.

dial     The rules were written from the first 20 training sentences that have a relation. They are
         revised on the other training sentences.
learned  `foil` learns a model from half of the training sentences, which is revised on them all.

With `--part held-out`, the last quarter of the training file is scored instead of the test file,
and is not revised on. That is for tuning.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from records import entities, write_lines
from revision_text import RULES, tool

import ilp
from ilp.extraction.outputs import write_extractions

SEEN = 20  # The sentences that the rules were written from.


def doccano(sentences):
    for number, sentence in enumerate(sentences):
        spans = [
            {"id": n, "start_offset": start, "end_offset": end, "label": label}
            for n, (start, end, label) in enumerate(entities(sentence))
        ]
        relations = [
            {"id": n, "from_id": each["head"], "to_id": each["tail"], "type": each["type"]}
            for n, each in enumerate(sentence["relations"])
        ]
        text = " ".join(sentence["tokens"])
        yield {"id": f"s{number}", "text": text, "entities": spans, "relations": relations}


def relation_f1(data, rules, test, work):
    gold = write_lines(work / "gold.jsonl", test)
    texts = write_lines(work / "texts.jsonl", [{"id": s["id"], "text": s["text"]} for s in test])
    write_extractions(ilp.extract(rules, texts), found := work / "found.jsonl")
    return float(tool(data, "score_relations.py", gold, found).split()[-1])


def revised(name, options, work):
    folder = options.data / "corpora" / "conll04"

    def sentences(part):
        return list(doccano(json.loads((folder / f"conll04_{part}.json").read_text("utf-8"))))

    train = sentences("train")
    if options.part == "held-out":
        train, test = train[: -len(train) // 4], train[-len(train) // 4 :]
    else:
        test = sentences(options.part)
    if name == "dial":
        rules, seen = RULES / "conll04.dial", [s for s in train if s["relations"]][:SEEN]
        train = [each for each in train if each not in seen]
    else:
        rules = work / "learned.pl"
        ilp.learn(write_lines(work / "half.jsonl", train[::2])).save(rules)
    began = time.process_time()
    result = ilp.revise(rules, write_lines(work / "train.jsonl", train))
    seconds, out = time.process_time() - began, (options.keep or work) / f"revised-{rules.name}"
    result.save(out)
    before, after = (relation_f1(options.data, each, test, work) for each in (rules, out))
    print(
        f"{name}: relation F1 {before} to {after}, {len(result.steps)} edits, "
        f"{seconds:.0f} CPU seconds, stopped by {result.stopped}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("data", type=Path)
    parser.add_argument("which", nargs="*", default=["dial", "learned"])
    parser.add_argument("--part", choices=["held-out", "dev", "test"], default="test")
    parser.add_argument("--keep", type=Path, help="A folder for the revised rules.")
    options = parser.parse_args()
    for name in options.which:
        with tempfile.TemporaryDirectory() as work:
            revised(name, options, Path(work))


if __name__ == "__main__":
    main()
