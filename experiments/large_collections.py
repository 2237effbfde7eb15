"""Memory, throughput, disk and learning as a collection grows. Linux only, on an idle machine.

    ./run python experiments/large_collections.py CORPUS [--parts memory speed cluster learning]

A collection is the tagged CORPUS over and over, with new names and numbers in each copy: no two
texts are equal, and the vocabulary keeps growing. The model is learned from half of CORPUS. Each
measure is of a whole `sortal` command, start-up included, with an empty cache of parses.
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
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import ilp
from case_frames.documents import Document
from case_frames.inline_tags import with_tags
from case_frames.languages import DEFAULT
from case_frames.readers import read_documents

WORD = re.compile(r"\b[A-Za-z]{4,}\b")
LETTERS = "bdfgklmnprstvz", "aeiou"
SORTAL = [sys.executable, "-c", "from ilp.cli import main; main()"]
SPACY = f"""
import pathlib, sys, spacy
texts = (path.read_text("utf-8") for path in sorted(pathlib.Path(sys.argv[1]).iterdir()))
for doc in spacy.load("{DEFAULT.default_pipeline}").pipe(texts):
    pass
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    main_mb: float
    worker_mb: float  # The highest peak of any other process.
    all_mb: float  # The sum of the peaks.
    main_cpu_seconds: float


def distinct(documents: Sequence[Document]) -> Iterator[Document]:
    """A name is a capitalised word that few texts have, and that none has in lower case.

    Its replacement is as long, so the tags stay where they are.
    """
    words = [set(WORD.findall(document.text)) for document in documents]
    spread = Counter(word for each in words for word in each)
    chance, seen = random.Random(0), set()
    for document, own in cycle(zip(documents, words, strict=True)):
        names = sorted(w for w in own if w.istitle() and spread[w] < 5 and not spread[w.lower()])
        new = {
            name: "".join(chance.choice(LETTERS[at % 2]) for at in range(len(name))).title()
            for name in names
        }
        new |= {name.upper(): other.upper() for name, other in new.items()}
        text = WORD.sub(lambda word, new=new: new.get(word[0], word[0]), document.text)
        text = re.sub(r"(?<=[\d.,])\d", lambda _: str(chance.randrange(10)), text)
        if text not in seen:
            seen.add(text)
            yield replace(document, text=text)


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
    process = subprocess.Popen(list(map(str, command)), env=settings, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        note_peaks(process.pid, peaks)
        status = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        sys.exit(f"a command failed with status {process.returncode}")
    seconds, cpu = time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime
    total, own = sum(peaks.values()), sum(map(int, status[11:13])) / os.sysconf("SC_CLK_TCK")
    return Cost(seconds, cpu, peaks.pop(process.pid), max(peaks.values(), default=0), total, own)


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


@dataclass
class Bench:
    """Commands run in the current folder, and each is measured once."""

    corpus: list[Document]
    given: argparse.Namespace
    costs: dict[str, Cost] = field(default_factory=dict)

    def collection(self, size: int, tagged: bool = False) -> Path:
        folder = Path(f"{'tagged' if tagged else 'texts'}-{size}")
        if not folder.exists():
            folder.mkdir()
            short = [each for each in self.corpus if len(each.text) <= self.given.longest]
            for number, each in enumerate(islice(distinct(short), size)):
                text = with_tags(each) if tagged else each.text
                (folder / f"{number:07}.txt").write_text(text, "utf-8")
        return folder

    def model(self) -> Path:
        model = self.given.model or Path("model.pl")
        if not model.exists():
            ilp.learn(self.corpus[::2]).save(model)
        return model

    def run(self, name: str, command: Sequence[object], cache: str = "") -> Cost:
        if name not in self.costs:
            self.costs[name] = cost = measure(command, Path(cache or f"cache-{len(self.costs)}"))
            print(row(name, *(f"{each:.1f}" for each in cost[:2]), *map(round, cost[2:4])))
        return self.costs[name]

    def extract(self, size: int, jobs: int, note: str = "") -> Cost:
        words = self.model(), self.collection(size), "--out", f"{size}-{jobs}.db", "--jobs", jobs
        name = f"`extract --jobs {jobs}`, {size:,} documents{note}"
        return self.run(name, [*SORTAL, "extract", *words], f"cache-{size}-{jobs}")


Figures = dict[str, object]


def memory(bench: Bench) -> Figures:
    few, many = bench.given.memory
    small, large = bench.extract(few, 2), bench.extract(many, 2)
    rerun = bench.extract(many, 2, ", again")
    store, million = Path(f"{many}-2.db"), 1e6 / many
    goal = "aggregate_all(count, extraction(_, _, _, _, _, _, _, _, _), N)"
    bench.run("`query` that counts their rows", [*SORTAL, "query", store, "--goal", goal])
    bench.run("`map` of them", [*SORTAL, "map", store, "--out", "map.svg"])
    frames = [*SORTAL, "frames", bench.collection(few), "--out", "facts.db", "--jobs", 2]
    bench.run(f"`frames --jobs 2`, {few:,} documents, parses cached", frames, f"cache-{few}-2")
    return {
        "Characters a document": round(megabytes(bench.collection(many)) * million),
        f"A worker's memory, {many:,} ÷ {few:,} documents": large.worker_mb / small.worker_mb,
        f"The main process's memory, {many:,} ÷ {few:,}": large.main_mb / small.main_mb,
        "Documents a second for each worker": many / large.seconds / 2,
        "A million documents: core-hours": 2 * large.seconds * million / 3600,
        "A million documents: hours on two cores": large.seconds * million / 3600,
        "A million documents: minutes of the main process": large.main_cpu_seconds * million / 60,
        "A million documents: minutes to rerun, unchanged": rerun.seconds * million / 60,
        "A million documents: GB of store": megabytes(store) * million / 1000,
        "A million documents: GB of stored facts": megabytes(Path("facts.db")) * 1000 / few,
        "A million documents: GB of parses": megabytes(Path(f"cache-{few}-2")) * 1000 / few,
    }


def speed(bench: Bench) -> Figures:
    size = bench.given.speed
    alone = [sys.executable, "-c", SPACY, bench.collection(size)]
    spacy = bench.run(f"spaCy's `pipe` alone, {size:,} documents", alone)
    one, two = bench.extract(size, 1), bench.extract(size, 2)
    return {
        "Time of one worker ÷ spaCy's": one.seconds / spacy.seconds,
        "The same in CPU time": one.cpu_seconds / spacy.cpu_seconds,
        "Throughput of two workers ÷ one": one.seconds / two.seconds,
        "CPU time of two workers ÷ one": two.cpu_seconds / one.cpu_seconds,
        "The same rows from both": same_rows(f"{size}-1.db", f"{size}-2.db"),
    }


def cluster(bench: Bench) -> Figures:
    """The cluster has a cache of its own. Its CPU time and memory are not in the table."""
    from distributed import LocalCluster

    size = bench.given.memory[0]
    local = bench.extract(size, 2)
    words = "extract", bench.model(), bench.collection(size), "--out", "dask.db", "--scheduler"
    settings = {"SORTAL_CACHE": str(Path("cache-dask").resolve())}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=settings
    ) as dask:
        name = f"`extract --scheduler`, two Dask workers, {size:,} documents"
        remote = bench.run(name, [*SORTAL, *words, dask.scheduler_address])
    return {
        "Time on Dask ÷ local": remote.seconds / local.seconds,
        "The same rows from Dask": same_rows(f"{size}-2.db", "dask.db"),
    }


def learning(bench: Bench) -> Figures:
    def learn(size: int) -> Cost:
        words = bench.collection(size, tagged=True), "--out", f"learned-{size}.pl"
        return bench.run(f"`learn`, {size:,} documents", [*SORTAL, "learn", *words])

    few, many = bench.given.learning
    small, large = learn(few), learn(many)
    return {
        f"Time to learn, {many:,} ÷ {few:,} documents": large.seconds / small.seconds,
        f"GB to learn from {many:,}, in all processes": large.all_mb / 1000,
    }


PARTS: dict[str, Callable[[Bench], Figures]] = {
    part.__name__: part for part in (memory, speed, cluster, learning)
}


def same_rows(one: str, other: str) -> bool:
    rows = ilp.read_extractions(one)
    return len(rows) > 0 and rows.equals(ilp.read_extractions(other))


def row(*cells: object) -> str:
    shown = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    return f"| {' | '.join(shown)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add, sizes = parser.add_argument, {"type": int, "nargs": 2, "metavar": ("FEW", "MANY")}
    add("corpus", type=Path)
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--model", type=lambda name: Path(name).resolve(strict=True), help="instead of learning")
    add("--longest", type=int, default=500, help="copy no document that has more characters")
    add("--memory", default=(1600, 16000), help="documents; `cluster` takes FEW", **sizes)
    add("--speed", type=int, default=4800, help="documents")
    add("--learning", default=(300, 3000), help="documents", **sizes)
    given = parser.parse_args()
    bench, figures = Bench(read_documents(given.corpus), given), Figures()
    sys.stdout.reconfigure(line_buffering=True)
    print("| Command | Seconds | CPU seconds | Main process, MB | Largest other, MB |")
    print("|---|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory(prefix="sortal-") as folder, chdir(folder):
        try:
            for part in given.parts:
                figures |= PARTS[part](bench)
        finally:  # An interrupted run still gives what it has.
            print("\n| Figure | Measured |\n|---|---:|")
            print(*(row(*each) for each in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
