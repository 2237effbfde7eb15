import os
import warnings

import pytest

from case_frames.corpus.reading import MAX_BYTES
from case_frames.documents import Annotation, Document
from case_frames.readers import read_corpus, read_documents
from prolog.errors import SkippedDocument, SortalError, SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

GOOD = "Talk by <speaker>Ada</speaker>\nin <room>Hall 2</room>.\n"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write


def ids(documents):
    return [document.id for document in documents]


def fillers(document):
    return [(a.slot, document.text[a.start : a.end]) for a in document.annotations]


def test_a_folder_is_read_in_order_of_id_without_its_litter(folder):
    litter = [".DS_Store", ".git/x", "._b", "Thumbs.db", "a/Desktop.ini", "__MACOSX/b", "~$b.doc"]
    root = folder({"b": GOOD, "a/z.1_0": GOOD, "a.txt": GOOD} | dict.fromkeys(litter, b"\0"))
    assert ids(read_documents(root)) == ["a.txt", "a/z.1_0", "b"]
    assert ids(read_documents(str(root / "a/z.1_0"))) == ["z.1_0"]


def test_linked_folders_are_read_once(folder):
    root = folder({"corpus/a": GOOD, "elsewhere/b": GOOD})
    (root / "corpus/more").symlink_to(root / "elsewhere")
    (root / "corpus/loop").symlink_to(root / "corpus")
    assert ids(read_documents(root / "corpus")) == ["a", "more/b"]


def test_only_names_both_opened_and_closed_are_slots(folder):
    [document] = read_documents(folder({"a": "<Title> On Sorts\n</title> <ed@cmu.edu> <br> 1<2"}))
    assert document.text == " On Sorts\n <ed@cmu.edu> <br> 1<2"
    assert fillers(document) == [("title", "On Sorts")]


def test_the_plain_format_keeps_tags_as_text(folder):
    assert read_documents(folder({"a": GOOD}), format="plain") == [Document("a", GOOD)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_document(folder, encoding, newline):
    text = 'A “naïve” <meta charset="koi8-r">\n<speaker>Zoë</speaker> – €5\n'
    root = folder({"1/a": text, "2/a": text.replace("\n", newline).encode(encoding)})
    found = read_documents(root / "2", encoding="cp1252")
    assert found == read_documents(root / "1")
    assert fillers(found[0]) == [("speaker", "Zoë")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bad", "One\n<speaker>Bo talks.", "bad:2: <speaker> is never closed. Add </speaker>"),
        ("bad", "\n\nBo</speaker> talks.", "bad:3: </speaker> closes a tag that is not open"),
        ("bad", "<speaker>Bo</speakr>", "Is </speakr> on line 1 a misspelt </speaker>"),
        ("bad", "<speakr>Bo</speaker>", "Is <speakr> on line 1 a misspelt <speaker>"),
        ("bad", b"\x89PNG\0\0", "bad: this is a binary file"),
        ("bad", "%PDF-1.4\n", "bad: this is PDF"),
        ("bad", '<?xml version="1.0"?><b>Bo', "bad:1: this is not XML.*--format inline"),
    ],
)
def test_a_bad_file_is_skipped_and_the_batch_goes_on(folder, name, content, message):
    with pytest.warns(SkippedDocument, match=message):
        assert ids(read_documents(folder({name: content, "good": GOOD}))) == ["good"]


def test_oversized_and_special_files_are_skipped_unread(folder):
    root = folder({"good": GOOD, "huge": "x"})
    os.truncate(root / "huge", MAX_BYTES + 1)
    os.mkfifo(root / "pipe")
    (root / "link").symlink_to(root / "gone")
    with pytest.warns(SkippedDocument) as caught:
        assert ids(read_documents(root)) == ["good"]
    causes = ["limit for a document", "No such file", "not a regular file"]
    assert all(cause in str(w.message) for cause, w in zip(causes, caught, strict=True))


def test_a_format_reads_markup_as_text(folder):
    [document] = read_documents(folder({"a.xml": GOOD}), format="inline")
    assert fillers(document) == [("speaker", "Ada"), ("room", "Hall 2")]


def test_nothing_to_read_is_an_error(folder, tmp_path):
    with pytest.raises(SortalError, match="holds no documents"):
        read_documents(tmp_path)
    with pytest.raises(SortalError, match="no such file or folder"):
        read_documents(tmp_path / "missing")
    with pytest.raises(SortalError, match="a: this is a binary file"):
        read_documents(folder({"a": b"\0"}))
    with pytest.warns(SkippedDocument), pytest.raises(SortalError, match="none of its 2 files"):
        read_documents(folder({"b": b"\0"}))
    with pytest.raises(SortalError, match="Did you mean inline"):
        read_documents(tmp_path, format="inlin")


def test_an_empty_file_is_only_a_warning(folder):
    with pytest.warns(SortalWarning, match="a: the document is empty") as caught:
        assert read_documents(folder({"a": ""})) == [Document("a", "")]
    assert [warning.category for warning in caught] == [SortalWarning]


@pytest.mark.parametrize("ending", ["<p>Last\nwords.\n", "Last words.<speaker>\n"])
def test_a_tag_cut_off_by_the_end_of_the_file_is_only_a_warning(folder, ending):
    text = f"<p><speaker>Ada</speaker> will\ntalk.</p>\n\n{ending}"
    with pytest.warns(SortalWarning, match="a:4: .* still open at the end") as caught:
        [document] = read_documents(folder({"a": text}))
    assert [warning.category for warning in caught] == [SortalWarning]
    assert "<" not in document.text
    assert len(document.annotations) == 2


def test_an_open_paragraph_before_the_last_is_an_error(folder):
    with pytest.raises(SortalError, match="a:4: <p> is never closed"):
        read_documents(folder({"a": "<p>One\ntwo.</p>\n\n<p>Three.\n\nFour."}))


def test_a_lone_unclosed_tag_is_named(folder):
    root = folder({"a": "Talk\nby <speaker>Ada today."})
    assert read_documents(root)[0].annotations == ()
    with pytest.raises(SortalError, match="a:2: <speaker> is never closed"):
        read_documents(root, slots=["speaker"])
    with pytest.raises(SortalError, match=r"no tagged text.*a:2 <speaker> is never closed"):
        read_corpus(root)


def test_a_corpus_gives_all_its_slots_or_those_asked_for(folder):
    root = folder({"a": GOOD, "b": "No talk."})
    assert read_corpus(root) == (read_documents(root), ("room", "speaker"))
    assert read_corpus(root, slots=["Speaker", " room"])[1] == ("speaker", "room")
    with pytest.raises(SortalError, match=r"no slot called speakr\. Did you mean speaker"):
        read_corpus(root, slots=["speakr"])
    with pytest.raises(SortalError, match="Its slots are room, speaker"):
        read_corpus(root, slots=["time"])


def test_an_untagged_corpus_is_an_error_that_names_it(folder):
    root = folder({"a": "No tags."})
    with pytest.raises(SortalError, match="no tagged text") as error:
        read_corpus(root)
    assert error.value.file == root


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<speakr>Bo</speakr>", "z:1: no other document has the slot speakr. Did you mean speaker"),
        ("At\n<time>noon.", "z:2: <time> is never closed in this corpus"),
    ],
)
def test_likely_slips_in_a_corpus_are_pointed_out(folder, text, message):
    with pytest.warns(SortalWarning, match=message):
        assert len(read_corpus(folder(dict.fromkeys("abcde", GOOD) | {"z": text}))[0]) == 6


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("z.jsonl", '{"text": "Bo <b>", "spans": [{"start": 0, "end": 2, "label": "speaker"}]}'),
        ("z.xml", "<post><speaker>Bo</speaker> &lt;b></post>"),
    ],
)
def test_a_lone_tag_is_no_slip_in_a_format_without_inline_tags(folder, name, text):
    with warnings.catch_warnings(action="error"):
        documents, _ = read_corpus(folder({"a": GOOD, name: text}))
    assert documents[1].text.endswith("<b>")


def test_documents_pass_through():
    documents = [Document("b", "<x>Ada</x>", (Annotation(3, 6, "who"),)), Document("a", "")]
    with warnings.catch_warnings(action="error"):
        assert read_corpus(iter(documents)) == (documents, ("who",))


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([1], "expected a Document"),
        ([Document("a", "x"), Document("a", "y")], "two documents have the id a"),
        ([Document("a", "x", (Annotation(0, 2, "who"),))], "not a span of the text"),
    ],
)
def test_malformed_documents_are_refused(documents, message):
    with pytest.raises(SortalError, match=message):
        read_documents(documents)
