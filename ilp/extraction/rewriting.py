"""Documents after the `Replace` and `Delete` actions of DIAL rules."""

from typing import TYPE_CHECKING

from case_frames.readers import Source, read_documents
from ilp.extraction.annotating import Tagged
from ilp.extraction.extracting import batches, labels_for
from ilp.extraction.model import Model
from ilp.extraction.model_reading import load_model
from ilp.extraction.pattern_model import PatternModel
from ilp.patterns.results import rewritten
from prolog.errors import SortalError
from prolog.files import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame


def rewrite(
    rules: FilePath | Model,
    documents: Source,
    *,
    facts: "Tagged | None" = None,
    format: str | None = None,
) -> "DataFrame":
    """A row for each document, with its new text."""
    from pandas import DataFrame

    model = load_model(rules)
    if not isinstance(model, PatternModel):
        raise SortalError("only DIAL rules can rewrite text", model.file)
    read = read_documents(documents, format=format)
    labels, texts = labels_for(model, facts, read), []
    for batch in batches(read):
        with model.apply(batch, labels) as application:
            texts += rewritten(application.matcher)
    return DataFrame({"document": [document.id for document in read], "text": texts})
