"""Documents after the `Replace` and `Delete` actions of DIAL rules."""

from pathlib import Path

from pandas import DataFrame

from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import Collection, Source
from ilp.models.load_model import load_model, note_model_read
from ilp.models.model import Model
from ilp.models.outside_annotations import Tagged
from ilp.pipeline.extract import batches, labels_for
from prolog.errors import SortalError
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_files import replacing_files, write_text
from prolog.support.output_guard import Kind, guarded


@with_encoding
@with_pipeline
def rewrite(
    rules: FilePath | Model,
    documents: Source,
    *,
    out: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    force: bool = False,
) -> DataFrame:
    """A row for each document, with its new text. `out` is a folder to write them to."""
    with guarded(out, Kind("texts", folder=True), rules, documents, facts, force=force):
        model = load_model(rules)
        rewritten = model.rewriter()
        note_model_read(model)
        read = [document for document, _ in Collection(documents, format, model.slot_names)]
        labels, texts = labels_for(model, facts, read), []
        for batch in batches(read):
            texts += rewritten(batch, labels)
        names = [document.id for document in read]
        if out is not None:
            _write(dict(zip(names, texts, strict=True)), Path(out))
    return DataFrame({"document": names, "text": texts})


def _write(texts: dict[str, str], folder: Path) -> None:
    for name in texts:
        if "\0" in name or folder.resolve() not in (folder / name).resolve().parents:
            raise SortalError(f"the id {name!r} cannot be the name of a file here", folder)
    with replacing_files(folder) as draft:
        for name, text in texts.items():
            write_text(draft / name, text)
