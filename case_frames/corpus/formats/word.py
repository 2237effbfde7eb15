"""Word documents, by way of HTML, which keeps their headings, lists, tables and notes."""

from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from case_frames.corpus.formats.html_pages import page_of
from case_frames.corpus.reading import MAX_COLLECTION_BYTES, File, Reading
from case_frames.documents import Document
from prolog.errors import SortalError
from prolog.support.extras import needing


def read(file: File, reading: Reading) -> Iterator[Document]:
    with needing("documents", f"{file.path}: reading Word"):
        import mammoth

    data = BytesIO(file.data())
    try:
        if sum(each.file_size for each in ZipFile(data).infolist()) > MAX_COLLECTION_BYTES:
            raise ValueError(f"it expands to over {MAX_COLLECTION_BYTES:,} bytes")
        html = mammoth.convert_to_html(data, convert_image=lambda *_: []).value
    except Exception as error:  # The library has no root for the errors of a damaged file.
        remedy = "Save it as .docx, without a password."
        cause = f"this cannot be read as a Word document: {error}"
        raise SortalError(cause, file.path, remedy=remedy) from error
    yield page_of(html, file)
