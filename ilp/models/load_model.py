"""Loading a model of any kind. The content of its file decides which kind it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

from case_frames.knowledge import Knowledge
from case_frames.pipelines import Choice, adopted, chosen_pipeline, current_label, with_pipeline
from ilp.models.clausal.model import RuleModel, parse_model
from ilp.models.dial.model import PatternModel, is_dial, parse_pattern_model
from ilp.models.model import Model
from ilp.models.tagger import TaggerModel
from ilp.patterns.syntax.imports import pipeline_comment
from ilp.tagging import Tagger
from ilp.tagging.storage import is_tagger
from prolog.errors import SortalError
from prolog.support.files import FilePath, note_read, read_text, with_encoding
from prolog.support.output_guard import MODEL, Kind, may_replace, sealed


@with_encoding
@with_pipeline
def load_model(
    model: FilePath | Model | Tagger, *, encoding: str | None = None, pipeline: Choice = None
) -> Model:
    """The model in a file: learned rules, a tagger, Prolog rules `slot(Doc, Span)`, or DIAL."""
    if isinstance(model, str | PathLike):
        return parse_any_model(read_text(model), str(model))
    model = TaggerModel.of(model) if isinstance(model, Tagger) else model
    if (chosen := chosen_pipeline()) and chosen.label != model.knowledge.pipeline:
        label = adopted(model.knowledge.pipeline, model.file)
        return model.with_pipeline(label)
    return model


def note_model_read(model: Model) -> None:
    """Tell the output guard of a model's files, which were read earlier or only by workers."""
    if not may_replace():  # Finding them may start Prolog.
        return
    for path in (Path(model.file), *(Path(model.file).parent / name for name in model.imports)):
        note_read(path)
    for _, file in model.knowledge.sorts:
        note_read(Path(file))
    model.prolog_files()


def sealed_model(text: str, file: str, pipeline: str = "") -> Model:
    """Parse a newly learned model, and add the digest by which later edits are detected.

    DIAL rules get the label of the `pipeline` here. The other kinds are written with it.
    """
    if pipeline and is_dial(text, file):
        text += f"\n{pipeline_comment(pipeline)}\n"
    return parse_any_model(sealed_rules(text, file, MODEL), file)


def sealed_rules(text: str, file: str, kind: Kind) -> str:
    return sealed(text, kind, "// {}" if is_dial(text, file) else "% {}")


def parse_any_model(text: str, file: str) -> Model:
    if is_tagger(text):
        return TaggerModel.parse(text, file)
    return parse_pattern_model(text, file) if is_dial(text, file) else parse_model(text, file)


def is_prolog(text: str, file: str) -> bool:
    """Whether a file is a Prolog program, which need not be a model."""
    return not (is_tagger(text) or is_dial(text, file))


def check_same_language(model: Model, text: str, file: str) -> None:
    """Refuse a file that is in another rule language than the model. A file with no rules yet
    accepts either language, unless its extension names one."""
    blank = all(line.lstrip().startswith("//") for line in text.split("\n") if line.strip())
    undecided = blank and Path(file).suffix.lower() not in (RuleModel.suffix, PatternModel.suffix)
    ours, theirs = model.language, (PatternModel if is_dial(text, file) else RuleModel).language
    if not undecided and ours != theirs:
        remedy = f"Keep them in a {ours} file, or choose a learner that writes {theirs}."
        raise SortalError(f"this file is {theirs}, and the rules are {ours}", file, None, remedy)


@dataclass(frozen=True)
class EmptyModel(Model):
    """The model with no slots, which only analyses documents."""

    knowledge: Knowledge
    file: str = "<no model>"
    text: str = ""

    def loader(self) -> Callable[[str], Model]:
        label = current_label(self.knowledge.pipeline)
        return partial(EmptyModel, replace(self.knowledge, pipeline=label))  # It caches nothing.

    @property
    def imports(self) -> dict[str, str]:
        parts = {"sorts": self.knowledge.sorts, "valency": self.knowledge.valency}
        return {name: "\0".join(text for text, _ in part) for name, part in parts.items()}


def model_or_empty(
    model: FilePath | Model | None, sorts: FilePath | None, valency: FilePath | None
) -> Model:
    if model is None:
        return EmptyModel(Knowledge().extended(sorts, valency))
    if sorts or valency:
        cause = "a model brings its own sorts and valency entries"
        raise SortalError(cause, remedy="Give them to `sortal learn`, or leave out --model.")
    return load_model(model)
