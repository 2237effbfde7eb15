"""Repair every raw seminar announcement, and check the result with a parser that is not Sortal's.

    ./run python experiments/repair.py DATA [--linguistic]

DATA holds `corpora/seminars`. The last table is the cost of hard inputs, as they grow fourfold.
"""

import argparse
import re
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import ilp
from case_frames.readers import read_documents
from case_frames.repair import repaired
from prolog.errors import SortalError, SortalWarning
from prolog.support.files import read_text

TAG = re.compile(r"</?(?:sentence|paragraph|speaker|location|stime|etime)>")
HARD = {
    "overlaps": "<a>x<b>y</a>z</b>",
    "missing ends": "<p>x",
    "missing starts": "x</p>",
    "open quotes": '<a b="',
    "open comments": "<!-- ",
    "stray characters": "<& ",
}


def check(folder: Path, linguistic: bool) -> bool:
    with tempfile.TemporaryDirectory() as out:
        started = time.process_time()
        faults = ilp.repair(folder, out, linguistic=linguistic)
        seconds = time.process_time() - started
        raw = sorted(folder.iterdir())
        same_text = sum(
            "".join(ElementTree.parse(Path(out, f"{file.name}.xml")).getroot().itertext())
            == TAG.sub("", read_text(file))
            for file in raw
        )
        after = {d.id.removesuffix(".xml"): (d.text, d.annotations) for d in read_documents(out)}
    same_fills = sum(after.get(d.id) == (d.text, d.annotations) for d in read_documents(folder))
    print(faults.groupby("fault")["document"].agg(faults="size", files="nunique"))
    print(f"{len(raw)} files in {seconds:.1f} CPU seconds")
    print(f"{same_text} are well-formed with the same text, {same_fills} read as the same fills")
    return same_text == same_fills == len(raw)


def cost(source: str) -> float:
    started = time.process_time()
    with suppress(SortalError):
        repaired(source)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--linguistic", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", SortalWarning)
    passed = check(arguments.data / "corpora/seminars", arguments.linguistic)
    for name, unit in HARD.items():
        print(f"{name}: {cost(unit * 20_000) / cost(unit * 5000):.1f} times the CPU")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
