"""A model or a rule file as a spaCy pipeline component: `nlp.add_pipe("sortal", config=...)`.

spaCy imports this module, through an entry point, for every pipeline, so it must load quickly.
"""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup

import ilp
from case_frames.documents import Document
from prolog.errors import SortalError
from prolog.support.files import read_text
from prolog.support.output_files import write_text

FORMAT_VERSION = 1
NAME = "sortal"
_DEFAULTS = {"spans_key": NAME, "repeats": False, "pipeline": None, "use_parse": False}


@Language.factory(NAME, default_config=_DEFAULTS, assigns=["doc.spans"])
def make_extractor(
    nlp: Language,
    name: str,
    model: str,
    spans_key: str,
    repeats: bool,
    pipeline: str | None,
    use_parse: bool,
) -> "Extractor":
    Span.set_extension(NAME, getter=_fill, force=True)
    return Extractor(Path(model).absolute(), spans_key, repeats, pipeline, use_parse)


def _fill(span: Span) -> dict[str, Any] | None:
    """The row that made a span. spaCy's own storage would confuse two slots with one filler."""
    return span.doc.user_data.get(_key(span))


def _key(span: Span) -> str:
    return f"{NAME}:{span.start_char}:{span.end_char}:{span.label_}:{span.id_}"


class Extractor:
    """Without `use_parse`, Sortal parses the text itself, whatever the other components do."""

    def __init__(
        self, path: Path, spans_key: str, repeats: bool, pipeline: str | None, use_parse: bool
    ) -> None:
        self.path, self.spans_key, self.repeats = path, spans_key, repeats
        self.pipeline, self.use_parse = pipeline, use_parse
        self.source: str | None = None

    @cached_property
    def model(self) -> Any:
        """Loaded on first use: `spacy.load` makes the component before it gives it its data."""
        return ilp.load_model(self.path, pipeline=self.pipeline)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate([doc])[0]

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        stream = iter(docs)
        while batch := list(islice(stream, batch_size)):
            yield from self._annotate(batch)

    def _annotate(self, docs: Sequence[Doc]) -> Sequence[Doc]:
        documents = [Document(str(number), doc.text) for number, doc in enumerate(docs)]
        if self.use_parse:
            from case_frames.corpus.spacy_docs import DocReader

            parses = map(DocReader(docs).parse, docs)
            documents = [replace(d, parse=p) for d, p in zip(documents, parses, strict=True)]
        table = ilp.extract(self.model, documents, repeats=self.repeats, pipeline=self.pipeline)
        for doc in docs:
            doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, attrs={"scores": []})
        for row in table.to_dict("records"):
            doc = docs[int(row.pop("document"))]
            span = doc.char_span(
                row["start"], row["end"], row["slot"], alignment_mode="expand", span_id=row["rule"]
            )
            if span is not None:
                doc.spans[self.spans_key].append(span)
                doc.spans[self.spans_key].attrs["scores"].append(row["confidence"])
                doc.user_data[_key(span)] = row
        return docs

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The model's text, after checking that it loads without the files beside it."""
        if self.source is None:
            source = read_text(self.path)
            try:
                _loaded(self.path.name, source)
            except SortalError as error:
                cause = (
                    f"cannot be saved in a pipeline, as it does not load by itself: {error.cause}"
                )
                raise SortalError(cause, self.path, error.line, "Make it one file.") from error
            self.source = source
        saved = {"version": FORMAT_VERSION, "name": self.path.name, "model": self.source}
        return json.dumps(saved).encode()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Extractor":
        try:
            saved = json.loads(data)
            version, name, source = saved["version"], Path(saved["name"]).name, saved["model"]
        except (ValueError, LookupError, TypeError) as error:
            raise SortalError("the saved component is damaged", remedy="Save it again.") from error
        if version != FORMAT_VERSION:
            cause = f"the saved component has format version {version}"
            raise SortalError(cause, remedy="Upgrade Sortal.")
        self.path, self.source, self.model = Path(name), source, _loaded(name, source)
        return self

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        write_text(Path(path, "model.json"), self.to_bytes().decode())

    def from_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> "Extractor":
        return self.from_bytes(read_text(Path(path, "model.json")).encode())


def _loaded(name: str, source: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        write_text(Path(folder, name), source)
        return ilp.load_model(Path(folder, name))
