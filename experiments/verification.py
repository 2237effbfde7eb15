"""FEx from a schema description alone, and as a simulated user verifies its extractions.

    ./run python experiments/verification.py DATA

DATA holds `corpora/` and `tools/`, from which splits and scores come. The learner gets the training
documents without their tags. Only the simulated user sees those, one question at a time.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

import ilp
from case_frames.documents import Document
from case_frames.readers import read_documents
from ilp.learners.fex import Question, simulated_user

SCHEMA = Path(__file__).with_name("acquisitions.schema.toml")


def tool(data: Path, name: str, *arguments: object) -> str:
    return subprocess.check_output([data / "tools" / name, *map(str, arguments)], text=True)


def trial(data: Path, split: Path, questions: int) -> dict[str, float]:
    tagged = read_documents(split / "train")
    user, asked = simulated_user(tagged), []

    def verify(question: Question) -> str:
        asked.append(question)
        return user(question)

    untagged = [Document(document.id, document.text) for document in tagged]
    model = ilp.learn(untagged, learner="fex", schema=SCHEMA, verify=verify, questions=questions)
    ilp.write_extractions(ilp.extract(model, split / "test"), split / "found.jsonl")
    scores = tool(data, "score_templates.py", split / "gold", split / "found.jsonl")
    row = {line.split()[0]: float(line.split()[-1]) for line in scores.splitlines()[1:]}
    return row | {"asked in all": len(asked)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("--questions", nargs="+", type=int, default=[0, 10, 30, 100, 300])
    args = parser.parse_args()
    rows = {}
    with tempfile.TemporaryDirectory() as work:
        for number in args.splits:
            split = Path(work, str(number))
            tool(args.data, "split_corpus.py", "acquisitions", number, split)
            rows |= {(most, number): trial(args.data, split, most) for most in args.questions}
    table = pd.DataFrame(rows).T.groupby(level=0).mean().rename_axis("questions a slot")
    print(f"acquisitions: F1, the mean of splits {args.splits}")
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
