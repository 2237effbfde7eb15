"""`demo`: learn, extract, evaluate and query on the package's small model-written corpus."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.pipelines import Choice, current_pipeline, with_pipeline
from ilp.evaluations.evaluate import evaluate
from ilp.extraction.outputs import write_extractions
from ilp.learners.learning import learn
from ilp.models.model import Model
from ilp.pipeline import extract
from ilp.pipeline.extract import extract_to
from ilp.queries.query import query
from prolog import installation
from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.support.output_guard import check_writable

if TYPE_CHECKING:
    from pandas import DataFrame

CORPUS = Path(__file__).parent / "data" / "demo"
GOAL = (
    "extraction(Doc, _, _, buyer, Buyer, _, _, _, _),\n"
    "extraction(Doc, _, _, target, Target, _, _, _, _)"
)


@dataclass(frozen=True)
class Demo:
    folder: Path
    model: Model
    scores: "DataFrame"
    answers: "DataFrame"


@with_pipeline
def demo(folder: FilePath, *, pipeline: Choice = None) -> Demo:
    """Write the corpus, a model, its extractions and a store to a folder that is new or empty."""
    folder = Path(folder)
    check_writable(folder, folder=True)
    if any(folder.glob("*")):
        raise SortalError("this is not an empty folder", folder, remedy="Name a new one.")
    installation(), current_pipeline()  # Fail on a missing one before anything is written.
    try:
        shutil.copytree(CORPUS, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    except OSError as error:
        raise SortalError(f"cannot be written: {error.strerror}", folder) from error
    model = learn(folder / "train")
    model.save(folder / "rules.pl")
    write_extractions(extract.extract(model, folder / "test"), folder / "found.jsonl")
    extract_to(model, folder / "news", folder / "news.db", jobs=1)
    scores = evaluate(model, folder / "test")
    return Demo(folder, model, scores, query(folder / "found.jsonl", goal=GOAL))
