"""Memory, throughput and disk as a collection grows. Linux only, on a machine that is idle.

    ./run python experiments/large_collections.py CORPUS

A model is learned from half of CORPUS, which is tagged. The collection is CORPUS over and over,
with new names and numbers in each copy: no two texts are equal, and the vocabulary keeps growing.
Each measure is of a whole `sortal` command, start-up included, with an empty cache of parses.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import ilp
from case_frames.parsing import MODEL
from case_frames.readers import read_documents

SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
SORTAL = [sys.executable, "-c", "from ilp.cli import main; main()"]
SPACY = f"""
import pathlib, sys, spacy
texts = (path.read_text("utf-8") for path in sorted(pathlib.Path(sys.argv[1]).iterdir()))
for doc in spacy.load("{MODEL}").pipe(texts):
    pass
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    main_mb: float
    worker_mb: float  # The highest peak of any other process.


def distinct_texts(texts: Sequence[str]) -> Iterator[str]:
    """A name is a capitalised word that few texts have, and that none has in lower case."""
    words = [set(re.findall(r"\b[A-Za-z]{4,}\b", text)) for text in texts]
    spread = Counter(word for each in words for word in each)
    chance, seen = random.Random(0), set()
    for text, own in cycle(zip(texts, words, strict=True)):
        names = sorted(w for w in own if w.istitle() and spread[w] < 5 and not spread[w.lower()])
        new = {name: "".join(chance.choices(SYLLABLES, k=3)).title() for name in names}
        new |= {name.upper(): other.upper() for name, other in new.items()}
        text = re.sub(r"\b[A-Za-z]{4,}\b", lambda word, new=new: new.get(word[0], word[0]), text)
        text = re.sub(r"(?<=[\d.,])\d", lambda _: str(chance.randrange(10)), text)
        if text not in seen:
            seen.add(text)
            yield text


def write_collection(texts: Sequence[str], size: int, folder: Path) -> Path:
    folder.mkdir()
    for number, text in enumerate(islice(distinct_texts(texts), size)):
        (folder / f"{number:07}.txt").write_text(text, "utf-8")
    return folder


def note_peaks(pid: int, peaks: dict[int, float]) -> None:
    """The highest resident memory so far of a process and of each descendant, in MB."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(found[1]) * 1024 / 1e6
        for listed in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listed.read_text().split():
                note_peaks(int(child), peaks)


def measure(command: Sequence[object], cache: Path) -> Cost:
    settings = os.environ | {"SORTAL_CACHE": str(cache), "OPENBLAS_NUM_THREADS": "1"}
    started, peaks = time.monotonic(), dict[int, float]()
    process = subprocess.Popen(list(map(str, command)), env=settings)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        note_peaks(process.pid, peaks)
        time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"a command failed with status {process.returncode}")
    seconds, cpu = time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime
    return Cost(seconds, cpu, peaks.pop(process.pid), max(peaks.values(), default=0))


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


def costs(model: Path, small: Path, large: Path, scratch: Path) -> dict[str, Cost]:
    def sortal(name: str, jobs: int, *words: object, cache: str = "") -> Cost:
        options = "--out", scratch / f"{name}.db", "--jobs", jobs
        return measure([*SORTAL, *words, *options], scratch / (cache or name))

    return {
        "spaCy alone, small": measure([sys.executable, "-c", SPACY, small], scratch),
        "1 worker, small": sortal("one", 1, "extract", model, small),
        "2 workers, small": sortal("two", 2, "extract", model, small),
        "2 workers, large": sortal("large", 2, "extract", model, large),
        "rerun, large": sortal("large", 2, "extract", model, large),
        "frames, small, parses cached": sortal("facts", 2, "frames", small, cache="two"),
    }


def report(found: dict[str, Cost], small: int, large: int, scratch: Path) -> None:
    spacy, one, two, most, rerun, _ = found.values()
    rate, million = large / most.seconds / 2, 1e6 / large / 1000
    figures = {
        "time against spaCy's (at most 2)": one.seconds / spacy.seconds,
        "CPU time against spaCy's": one.cpu_seconds / spacy.cpu_seconds,
        "throughput of 2 workers against 1 (at least 1.7)": one.seconds / two.seconds,
        "a worker's memory, large against small": most.worker_mb / two.worker_mb,
        "the main process's memory, large against small": most.main_mb / two.main_mb,
        "characters a document": megabytes(scratch / "large-texts") * 1e6 / large,
        "documents a second for each worker": rate,
        "a million documents: core-hours": 1e6 / rate / 3600,
        "a million documents: minutes to rerun, unchanged": rerun.seconds * 1e6 / large / 60,
        "a million documents: GB of store": megabytes(scratch / "large.db") * million,
        "a million documents: GB of stored facts": megabytes(scratch / "facts.db") * 1000 / small,
        "a million documents: GB of parses, if all were kept": megabytes(scratch / "large")
        * million,
    }
    print(pd.DataFrame(found.values(), index=list(found)).round(1).to_string(), end="\n\n")
    print(pd.Series(figures).round(2).to_string())
    stores = (ilp.read_extractions(scratch / f"{name}.db") for name in ("one", "two"))
    print(f"\nThe same rows from 1 and 2 workers: {next(stores).equals(next(stores))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", type=Path, help="one to use instead of learning one")
    parser.add_argument("--small", type=int, default=1600)
    parser.add_argument("--large", type=int, default=16000)
    given = parser.parse_args()
    documents = read_documents(given.corpus)
    texts = [document.text for document in documents]
    with tempfile.TemporaryDirectory(prefix="sortal-") as folder:
        scratch = Path(folder)
        model = given.model or scratch / "model.pl"
        if given.model is None:
            ilp.learn(documents[::2]).save(model)
        small = write_collection(texts, given.small, scratch / "small-texts")
        large = write_collection(texts, given.large, scratch / "large-texts")
        report(costs(model, small, large, scratch), given.small, given.large, scratch)


if __name__ == "__main__":
    main()
