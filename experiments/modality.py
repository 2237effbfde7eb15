"""How often `happened/1` agrees with the model-labelled sentences in `modality_sentences.txt`.

An event is marked `[+word]` if the text commits to it, and `[-word]` if not. A fixed shuffle
splits the sentences into a half for development and a held-out half, whose errors are not shown.

    python experiments/modality.py [--held-out]
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

import ilp
from case_frames.documents import Document

MARK = re.compile(r"\[([+-])(\w+)\]")
GOAL = "frame(_E, Doc, _, _, _, _), span(_E, Start, _), (happened(_E) -> H = 1 ; H = 0)"


def half(held_out: bool) -> list[str]:
    lines = Path(__file__).with_name("modality_sentences.txt").read_text("utf-8").splitlines()
    random.Random(0).shuffle(lines)
    return lines[held_out::2]


def main(held_out: bool) -> None:
    lines = half(held_out)
    documents = [Document(f"s{n}", MARK.sub(r"\2", line)) for n, line in enumerate(lines)]
    found = {(d, start): bool(h) for d, start, h in ilp.query(documents, goal=GOAL).values}
    counts, wrong = Counter[tuple[bool, bool | None]](), set[str]()
    for document, line in zip(documents, lines, strict=True):
        for before, mark in enumerate(MARK.finditer(line)):
            label, answer = mark[1] == "+", found.get((document.id, mark.start() - 3 * before))
            counts[label, answer] += 1
            if label != bool(answer):
                wrong.add(line)
                if not held_out:
                    print(f"{mark[0]}{' has no frame' if answer is None else ''}: {line}")
    total, agreed = counts.total(), counts[True, True] + counts[False, False]
    framed = total - counts[True, None] - counts[False, None]
    happened = sum(count for (label, _), count in counts.items() if label)
    print(f"{total} events, of which {happened} happened and {framed} have a frame")
    print(f"Right, of all events: {(agreed + counts[False, None]) / total:.1%}")
    print(f"Right, of those with a frame: {agreed / framed:.1%}")
    print(f"Precision: {counts[True, True] / (counts[True, True] + counts[False, True]):.1%}")
    print(f"Recall: {counts[True, True] / happened:.1%}")
    print(f"Sentences with every event right: {len(lines) - len(wrong)} of {len(lines)}")


if __name__ == "__main__":
    main("--held-out" in sys.argv)
