"""Tell the kinds of model apart by their content."""

from os import PathLike

from ilp.extraction.model import Model
from ilp.extraction.pattern_model import is_dial, parse_pattern_model
from ilp.extraction.rule_reading import parse_model
from ilp.extraction.tagger_model import TaggerModel
from ilp.tagging import Tagger
from ilp.tagging.storing import is_tagger, parse_tagger
from prolog.files import FilePath, read_text


def load_model(model: FilePath | Model | Tagger) -> Model:
    """The model in a file: learned rules, a tagger, Prolog rules `slot(Doc, Span)`, or DIAL."""
    if isinstance(model, Tagger):
        return TaggerModel.of(model)
    if not isinstance(model, str | PathLike):
        return model
    return parse_any_model(read_text(model), str(model))


def parse_any_model(text: str, file: str) -> Model:
    if is_tagger(text):
        return TaggerModel.of(parse_tagger(text, file), file)
    return parse_pattern_model(text, file) if is_dial(text, file) else parse_model(text, file)
