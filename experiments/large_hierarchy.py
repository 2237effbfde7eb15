"""What a hierarchy of 100,000 classes adds to commands on text.

    ./run python experiments/large_hierarchy.py TRAIN TEST [--classes N]

Each class has a label of two words, and every fifth has an individual. The words are the corpus's
own, so that some labels occur in it. Parses and the hierarchy are cached by a first run, which is
not timed. Each command is a process of its own, with one job.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from case_frames.readers import read_documents

COMMANDS = {
    "`frames`, to a store": "frames {test} --jobs 1 --out {name}.db {sorts}",
    "`frames --only frames,sorts`": "frames {test} --jobs 1 --only frames,sorts"
    " --out {name}.facts.pl {sorts}",
    "`learn`": "learn {train} --out {name}.pl {sorts}",
    "`extract`": "extract {name}.pl {test} --jobs 1 --out {name}.jsonl",
}


def hierarchy(classes: int, words: list[str]) -> str:
    chosen, lines = random.Random(0), ["class_0."]
    for n in range(1, classes):
        label = " ".join(chosen.sample(words, 2))
        lines.append(f'class_{n} < class_{n // 8}. label class_{n} : "{label}".')
        lines += [f"thing_{n} : class_{n}."] * (n % 5 == 0)
    return "\n".join(lines)


def run(command: str, folder: str) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a command, with the processes that it starts."""
    program = [sys.executable, "-c", "from ilp.cli import main; main()", *command.split()]
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(program, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"sortal {command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--classes", type=int, default=100_000)
    given = parser.parse_args()
    paths = {"train": given.train.resolve(), "test": given.test.resolve()}
    text = " ".join(document.text for document in read_documents(given.train))
    words = sorted(set(re.findall(r"\b[a-z]{4,}\b", text)))
    print("| Command | CPU s without | With | Peak MB without | With | Output MB without | With |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    with TemporaryDirectory() as folder:
        Path(folder, "large.sorts").write_text(hierarchy(given.classes, words), encoding="utf-8")
        for path in paths.values():
            run(f"frames {path} --sorts large.sorts", folder)
        for title, template in COMMANDS.items():
            cells = []
            for name, sorts in ("without", ""), ("with", "--sorts large.sorts"):
                command = template.format(name=name, sorts=sorts, **paths)
                out = Path(folder, command.partition("--out ")[2].split()[0])
                cells.append((*run(command, folder), out.stat().st_size / 1e6))
            formats = zip(zip(*cells, strict=True), (".1f", ".0f", ".1f"), strict=True)
            row = " | ".join(format(value, how) for pair, how in formats for value in pair)
            print(f"| {title} | {row} |", flush=True)


if __name__ == "__main__":
    main()
