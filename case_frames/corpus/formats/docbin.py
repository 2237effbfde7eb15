"""spaCy's DocBin. Entities and the spans of every group are annotations, and a parse is kept."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from case_frames.corpus.formats.json_records import METADATA_KEYS, metadata_field, metadata_in
from case_frames.corpus.reading import MAX_COLLECTION_BYTES, File, Reading, unread
from case_frames.corpus.spacy_docs import DocReader, labelled_spans
from case_frames.corpus.token_tags import tokenised
from case_frames.documents import Document, with_metadata, without_overlaps
from prolog.errors import SortalError
from prolog.support.output_files import replacing

SPAN_GROUP = "sc"  # Where spaCy's span categoriser looks.


def read(file: File, reading: Reading) -> Iterator[Document]:
    docs = _docs(file)
    reader = DocReader(docs, file.path)
    for number, doc in enumerate(docs, 1):
        with reading.skipping():
            id = doc.user_data.get("id")
            document = file.member(None if id is None else str(id), number, doc.text)
            for what in _other_layers(doc, [span for _, span in labelled_spans(doc)]):
                unread(file.path, what)
            yield reader.read(doc, with_user_data(document, doc, file))


def with_user_data(document: Document, doc: Doc, file: File) -> Document:
    given = {key: doc.user_data[key] for key in METADATA_KEYS if key in doc.user_data}
    return with_metadata(document, metadata_in(given, file))


def _other_layers(doc: Doc, spans: list[Span]) -> Iterator[str]:
    layers = {
        "the analysis of tokens": any(map(doc.has_annotation, ("TAG", "POS", "LEMMA", "DEP"))),
        "the categories of texts": doc.cats,
        "user data": doc.user_data.keys() - {"id", *METADATA_KEYS},
        "the knowledge base ids of spans": any(span.kb_id for span in spans),
        "the names of span groups": doc.spans.keys() - {SPAN_GROUP},
    }
    return (name for name, present in layers.items() if present)


def _docs(file: File) -> list[Doc]:
    data, unpacker = file.data(), zlib.decompressobj()
    try:
        unpacker.decompress(data, MAX_COLLECTION_BYTES)
        if not unpacker.unconsumed_tail:
            return list(DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab()))
    except Exception as error:  # spaCy lets through whatever a damaged file causes.
        remedy = "Save it with spacy.tokens.DocBin.to_disk."
        cause = f"cannot be read as a DocBin: {error}"
        raise SortalError(cause, file.path, remedy=remedy) from error
    cause = f"unpacks to more than the limit of {MAX_COLLECTION_BYTES:,} bytes"
    raise SortalError(cause, file.path, remedy="Split it into several files.")


def write(documents: Sequence[Document], path: Path) -> None:
    docs = DocBin(attrs=["ENT_IOB", "ENT_TYPE"], store_user_data=True)
    for document in documents:
        doc = tokenised(document)
        doc.user_data |= {"id": document.id} | metadata_field(document)
        found = {a: doc.char_span(a.start, a.end, a.slot) for a in document.annotations}
        spans = {annotation: span for annotation, span in found.items() if span is not None}
        doc.spans[SPAN_GROUP] = list(spans.values())
        doc.set_ents([spans[annotation] for annotation in without_overlaps(spans)])
        docs.add(doc)
    with replacing(path) as scratch:
        docs.to_disk(scratch)
