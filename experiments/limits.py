"""What a command costs within each main limit, and how quickly it refuses just beyond it.

    ./run python experiments/limits.py [CASE[=SIZE]...]

Each row is one whole command in a new process, with an empty cache of parses.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from case_frames.readers import read_documents
from ilp.learners.demo import CORPUS

Files = dict[str, str]


class Case(NamedTuple):
    files: Callable[[int], Files]
    command: str
    sizes: tuple[int, ...]  # The last is beyond the limit.


def document(size: int) -> Files:
    stories = cycle(story.text for story in read_documents(CORPUS / "train"))
    text = "".join(f"Story {n}. {next(stories)}\n" for n in range(size // 50))
    return {"d.txt": text[:size], "r.pl": "who(D, X) :- mention(D, X), role(_, n1, X)."}


def markup(depth: int) -> Files:
    page = "<a>" * depth + "Acme bought Bolt." + "</a>" * depth
    return {"d.xml": page, "r.dial": 'Inner :- Element("a/a");'}


def term(depth: int) -> Files:
    deep = "s(" * depth + "0" + ")" * depth
    background = f":- modeh(1, p(+n)). :- modeb(1, q(+n)). q({deep}). q(0)."
    return {"t.b": background, "t.f": f"p({deep}). p(0).", "t.n": "p(1)."}


def links(count: int) -> Files:
    return {"h.sorts": "".join(f"s{n} < s{n // 10}.\n" for n in range(1, count + 1))}


def levels(count: int) -> Files:
    return {"h.sorts": "".join(f"s{n} < s{n - 1}.\n" for n in range(1, count))}


def brackets(depth: int) -> Files:
    return {"d.txt": "a a", "r.dial": "A :- " + "(" * depth + '"a"' + ")" * depth + ";"}


SORTS = "sorts h.sorts --no-wordnet --sort s1"
CASES = {
    "document": Case(document, "extract r.pl d.txt --out o.csv", (10**5, 10**6, 10**7 + 1)),
    "markup": Case(markup, "extract r.dial d.xml --out o.csv", (1000, 1001)),
    "term": Case(term, "induce t.b --out o.pl", (9_990, 10_001)),
    "links": Case(links, SORTS, (10**5, 10**6 + 1)),
    "levels": Case(levels, SORTS, (100, 101)),
    "brackets": Case(brackets, "extract r.dial d.txt --out o.csv", (28, 29)),
}


def measure(case: Case, size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in case.files(size).items():
            Path(folder, name).write_text(text)
        with Path(folder, "said").open("w+") as said:
            child = subprocess.Popen(
                ["sortal", *case.command.split()],
                cwd=folder,
                env=os.environ | {"SORTAL_CACHE": folder},
                stdout=subprocess.DEVNULL,
                stderr=said,
            )
            _, status, usage = os.wait4(child.pid, 0)
            said.seek(0)
            outcome = said.read().strip().split(": ")[-1].split(". ")[0] if status else "Done"
    return f"{usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss >> 10} | {outcome}"


if __name__ == "__main__":
    print("| Input | Size | CPU seconds | MB | Outcome |\n|---|---:|---:|---:|---|")
    for asked in sys.argv[1:] or CASES:
        name, _, size = asked.partition("=")
        for each in [int(size)] if size else CASES[name].sizes:
            print(f"| {name} | {each:,} | {measure(CASES[name], each)} |", flush=True)
