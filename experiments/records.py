"""Wrappers on book pages, relations on CoNLL04 and several templates a document on MUC-4.

    ./run python experiments/records.py DATA

DATA holds `corpora/`. Sortal runs through its command line with default settings, on test
documents that have lost their answers. The scoring here shares no code with it.

books    Trained on the first 10 pages. A field of the other 50 is right if the extracted values
         are exactly the listed ones, with white space collapsed and HTML entities decoded.
conll04  The entities are given. A relation is right if its type and both offsets are.
muc4     A role's fillers are pooled over a document's templates. An answer matches a filler if it
         equals any of its mentions, without punctuation or articles. Each filler can be matched
         once, so a second mention of it is wrong. "Head" compares only the last word before any
         "of". By record, templates of the same incident type are first paired one to one.
"""

import argparse
import html
import json
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

TRAINING_PAGES = 10
ROLES = "PerpInd", "PerpOrg", "Target", "Victim", "Weapon"


def extracted(work, learner, train, test, train_options=(), test_options=()):
    model, found = work / "model", work / "found.jsonl"
    for command in (
        ["learn", train, "--learner", learner, "--out", model, *train_options],
        ["extract", model, test, "--out", found, *test_options],
    ):
        subprocess.run(["sortal", *map(str, command)], check=True, stdout=subprocess.DEVNULL)
    return [row for row in lines(found) if "slot" in row]


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def records_of(rows):
    """By document: each record's template and rows."""
    records, by_document = defaultdict(list), defaultdict(list)
    for row in rows:
        records[row["document"], row["template"], row["record"]].append(row)
    for (document, template, _), own in records.items():
        by_document[document].append((template, own))
    return by_document


def report(name, right, answered, expected):
    precision, recall = right / max(1, answered), right / max(1, expected)
    f1 = 2 * right / max(1, answered + expected)
    print(f"{name:44} P {100 * precision:5.1f}  R {100 * recall:5.1f}  F1 {100 * f1:5.1f}")


def books(folder, work):
    pages = sorted((folder / "pages").iterdir())
    parts = {"train": pages[:TRAINING_PAGES], "test": pages[TRAINING_PAGES:]}
    for part, own in parts.items():
        (work / part).mkdir()
        for page in own:
            shutil.copyfile(page, work / part / page.name)
    listed = {}
    for path in sorted(folder.glob("*.txt")):
        rows = [row.split("\t") for row in path.read_text("utf-8-sig").splitlines()]
        listed[path.stem] = {row[0]: row[2 : 2 + int(row[1])] for row in rows[2:]}
        known = [row for row in rows[2:] if row[0] in {page.stem for page in parts["train"]}]
        text = "".join("\t".join(row) + "\n" for row in rows[:2] + known)
        (work / "train" / path.name).write_text(text, "utf-8")
    found = defaultdict(set)
    for row in extracted(work, "wien", work / "train", work / "test"):
        found[row["slot"], Path(row["document"]).stem].add(" ".join(row["text"].split()))
    single = []
    for field, values in listed.items():
        right = [
            found[field, page.stem]
            == {" ".join(html.unescape(v).split()) for v in values[page.stem]}
            for page in parts["test"]
        ]
        single += right if all(len(values[page.stem]) <= 1 for page in pages) else []
        print(f"books, wien, {field:31} {sum(right)} of {len(right)} pages")
    print(f"{'books, wien, single-valued fields':44} {100 * np.mean(single):.1f}%")


def entities(sentence):
    """The offsets and type of each entity, from BILOU tags over tokens joined by spaces."""
    offset = start = 0
    for token, tag in zip(sentence["tokens"], sentence["tags"], strict=True):
        start = offset if tag[0] in "BU" else start
        offset += len(token) + 1
        if tag[0] in "LU":
            yield start, offset - 1, tag[2:]


def conll04(folder, work, learner, part):
    sentences = json.loads((folder / f"conll04_{part}.json").read_text("utf-8"))
    texts = [{"id": f"s{n}", "text": " ".join(s["tokens"])} for n, s in enumerate(sentences)]
    gold, tagged = set(), []
    for text, sentence in zip(texts, sentences, strict=True):
        spans = list(entities(sentence))
        tagged.append(text | {"spans": [{"start": a, "end": b, "label": c} for a, b, c in spans]})
        for each in sentence["relations"]:
            gold.add((text["id"], each["type"], spans[each["head"]][:2], spans[each["tail"]][:2]))
    train, test = folder / "conll04_train.json", write_lines(work / "texts.jsonl", texts)
    given = write_lines(work / "entities.jsonl", tagged)
    rows = extracted(work, learner, train, test, ["--facts", train], ["--facts", given])
    found = set()
    for document, records in records_of(r for r in rows if r["slot"] in ("head", "tail")).items():
        for template, own in records:
            places = {row["slot"]: (row["start"], row["end"]) for row in own}
            found.add((document, template, places["head"], places["tail"]))
    report(f"conll04, {learner}, relations", len(found & gold), len(found), len(gold))


def exact(text):
    return " ".join(w for w in re.findall(r"\w+", text.lower()) if w not in ("a", "an", "the"))


def head(text):
    return exact(text).split(" of ")[0].rpartition(" ")[2]


def best_total(worth, rows, columns):
    """The greatest sum of a one-to-one pairing."""
    matrix = np.array([[worth(a, b) for b in columns] for a in rows], int)
    return int(matrix[linear_sum_assignment(matrix, maximize=True)].sum()) if matrix.size else 0


def matched(answers, fillers, form=exact):
    """An answer is a role and a text. A filler is a role and its mentions."""
    return best_total(lambda a, f: a[0] == f[0] and form(a[1]) in map(form, f[1]), answers, fillers)


def muc4_counts(found, gold):
    """Each of these is a list of templates: a type, and its answers or fillers."""

    def shared(a, b):
        return matched(a[1], b[1]) * (a[0] == b[0])

    def whole(a, b):
        return 0 < shared(a, b) == len(a[1]) == len(b[1])

    answers = sorted({(role, exact(text)) for _, own in found for role, text in own})
    fillers = list({filler for _, own in gold for filler in own})
    sizes = [sum(len(own) for _, own in side) for side in (found, gold)]
    return {
        "role fillers": (matched(answers, fillers), len(answers), len(fillers)),
        "role fillers, by head": (matched(answers, fillers, head), len(answers), len(fillers)),
        "fillers in paired records": (best_total(shared, found, gold), *sizes),
        "whole records": (best_total(whole, found, gold), len(found), len(gold)),
    }


def muc4(folder, work, learner, part):
    reports = lines(folder / f"{part}.json")
    texts = [{"id": each["docid"], "text": each["doctext"]} for each in reports]
    test = write_lines(work / "texts.jsonl", texts)
    records, totals = records_of(extracted(work, learner, folder / "train.json", test)), Counter()
    for each in reports:
        found = [(t, [(r["slot"], r["text"]) for r in own]) for t, own in records[each["docid"]]]
        gold = [
            (t["incident_type"], [(r, frozenset(m for m, _ in f)) for r in ROLES for f in t[r]])
            for t in each["templates"]
        ]
        totals.update({name: np.array(n) for name, n in muc4_counts(found, gold).items()})
    for name, counts in totals.items():
        report(f"muc4, {learner}, {name}", *counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["books", "conll04", "muc4"])
    parser.add_argument("--learners", nargs="+", default=["foil", "boost"])
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    args = parser.parse_args()
    for corpus in args.corpora:
        for learner in ["wien"] if corpus == "books" else args.learners:
            with tempfile.TemporaryDirectory() as work:
                places = args.data / "corpora" / corpus, Path(work)
                if corpus == "books":
                    books(*places)
                else:
                    {"conll04": conll04, "muc4": muc4}[corpus](*places, learner, args.part)


if __name__ == "__main__":
    main()
