"""Tell the kinds of model apart by their content."""

from os import PathLike

from ilp.extraction.model import (
    Model,
)
from ilp.extraction.pattern_model import is_dial, parse_pattern_model
from ilp.extraction.rule_reading import parse_model
from prolog.files import FilePath, read_text


def load_model(model: FilePath | Model) -> Model:
    """The model in a file: one that `learn` made, Prolog rules `slot(Doc, Span)`, or DIAL rules."""
    if not isinstance(model, str | PathLike):
        return model
    return parse_any_model(read_text(model), str(model))


def parse_any_model(text: str, file: str) -> Model:
    return parse_pattern_model(text, file) if is_dial(text, file) else parse_model(text, file)
