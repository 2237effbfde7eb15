"""Revision of the DIAL rule bases in `experiments/rules`, and the time that proposals take.

    ./run python experiments/revision_text.py DATA [seminars] [acquisitions] [scale]

DATA holds `corpora/` and `tools/`. Splits and scores come from those tools, which share no code
with Sortal. The rules are revised on the training half with the default settings, and
scored on the other.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ilp
from case_frames.documents import Annotation, Document
from ilp.extraction.outputs import write_extractions

RULES = Path(__file__).parent / "rules"


def tool(data: Path, name: str, *arguments: object) -> str:
    command = [sys.executable, data / "tools" / name, *arguments]
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def micro_f1(data: Path, rules: Path, work: Path) -> float:
    write_extractions(ilp.extract(rules, work / "test"), work / "found.jsonl")
    return float(tool(data, "score_templates.py", work / "gold", work / "found.jsonl").split()[-1])


def corpus(name: str, work: Path, options: argparse.Namespace) -> None:
    tool(options.data, "split_corpus.py", name, options.split, work)
    rules, began = RULES / f"{name}.dial", time.process_time()
    result = ilp.revise(rules, work / "train", timeout=options.timeout)
    seconds, revised = time.process_time() - began, (options.keep or work) / f"{name}-revised.dial"
    result.save(revised)
    if options.keep:
        result.table().to_csv(options.keep / f"{name}-edits.csv", index=False)
    before, after = (micro_f1(options.data, each, work) for each in (rules, revised))
    print(
        f"{name}: F1 {before} to {after}, {(after - before) / (100 - before):.0%} of the error, "
        f"{len(result.steps)} edits, {seconds:.0f} CPU seconds, stopped by {result.stopped}"
    )


def word(number: int) -> str:
    return "".join("bcdfghklmn"[int(digit)] + "a" for digit in f"{number:04}")


def scale() -> None:
    """2,100 rules for 70 event types and 1,000 tagged sentences, of which 20 use a new verb."""
    chance, lines, documents = random.Random(0), ['Firm :- @Capital "Inc";'], []
    for event in range(70):
        lines.append(f"Verb{event} = {word(event)}ted {word(event)}ts;")
        lines += (
            f"Event{event}(who{event}) :- Firm -> who{event} skip(Verb{event}, SkipFail, 2) "
            f'Verb{event} "{word(100 + 30 * event + rule)}";'
            for rule in range(30)
        )
    for number in range(1000):
        event, ending = chance.randrange(70), "ting" if number < 20 else "ted"
        name, noun = f"{word(number).title()} Inc", word(100 + 30 * event + chance.randrange(30))
        text = f"{name} today {word(event)}{ending} {noun} in the city."
        documents.append(Document(f"d{number}", text, (Annotation(0, len(name), f"who{event}"),)))
    with ilp.reviser("many.dial", documents, text="\n".join(lines) + "\n") as session:
        for example in session.wrong[:4]:
            began = time.process_time()
            best = session.proposals(example)[0]
            print(f"scale: {time.process_time() - began:.2f} CPU seconds for {best.title}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("which", nargs="*", default=["seminars", "acquisitions", "scale"])
    parser.add_argument("--split", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=600)
    parser.add_argument("--keep", type=Path, help="A folder for the revised rules and the edits.")
    options = parser.parse_args()
    for name in options.which:
        with tempfile.TemporaryDirectory() as folder:
            scale() if name == "scale" else corpus(name, Path(folder, "split"), options)


if __name__ == "__main__":
    main()
