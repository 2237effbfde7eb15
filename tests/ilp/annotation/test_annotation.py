import os
import warnings

import pytest

import ilp
from case_frames.documents import Annotation, Argument, Document, Element, Relation
from case_frames.readers import read_documents
from ilp.annotation import files as annotation_files
from ilp.annotation.annotator import KEPT, NEW
from prolog.errors import SortalError, SortalWarning

NAMES = ["Ada King", "Bo Chen", "Cy Young", "Di Moss"]
POSTS = [Document(f"p{n}", f"Who: {name}\nTime: {n + 1} pm\n") for n, name in enumerate(NAMES)]


def speaker(document, slot="speaker"):
    return [Annotation(5, document.text.index("\n"), slot)]


def reviewed(out, count=2, **options):
    session = ilp.annotator(POSTS, out, **options)
    for post in POSTS[:count]:
        session.save(post.id, speaker(post))
    return session


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_it_proposes_what_it_was_just_shown_and_resumes_where_it_stopped(out):
    assert ilp.annotator(POSTS, out).fills("p0") == ()
    fills = reviewed(out).fills("p2")
    assert [(fill.slot, fill.text) for fill in fills] == [("speaker", "Cy Young")]
    again = ilp.annotator(POSTS, out)
    assert (again.next(), again.fills("p2"), again.tagger.documents) == ("p2", fills, 2)
    assert again.documents()["state"].tolist() == ["reviewed"] * 2 + ["waiting"] * 2


def test_the_corpus_loses_nothing_and_serves_another_learner(out):
    odd = Document("../A/b", "<b>Ada</b> & \x1b Bo Chen", elements=(Element("p", 0, 10),))
    session = ilp.annotator([odd, Document("../a/b", "Nothing."), *POSTS], out)
    crossing = (Annotation(3, 17, "speaker"), Annotation(15, 22, "Host name"))
    session.save(odd.id, crossing)
    session.save("../a/b", [])
    saved = {document.id: document for document in read_documents(out)}
    assert saved[odd.id] == Document(odd.id, odd.text, crossing, elements=odd.elements)
    assert saved["../a/b"] == Document("../a/b", "Nothing.")
    for post in POSTS[:3]:
        session.save(post.id, speaker(post))
    found = ilp.extract(ilp.learn(out, slots=["speaker"]), POSTS[3:])
    assert found["text"].tolist() == ["Di Moss"]


def test_tagged_documents_are_learned_from_and_never_touched(tmp_path, out):
    (source := tmp_path / "in").mkdir()
    texts = [f"Who: <speaker>{name}</speaker>\nTime: <t>4 pm</t>\n" for name in NAMES[:3]]
    for number, text in enumerate([*texts, POSTS[3].text]):
        (source / f"p{number}").write_text(text)
    session = ilp.annotator(source, out, slots=["speaker"])
    assert [fill.text for fill in session.fills(session.next())] == ["Di Moss"]
    session.save("p0", [])
    assert (source / "p0").read_text() == texts[0]
    assert ilp.annotator(source, out, slots=["Speaker"]).slots == ("speaker",)
    assert [len(document.annotations) for document in read_documents(out)] == [0, 1, 1]


def test_a_redo_keeps_the_relations_and_attributes_of_fills_that_stay(out):
    who, when = Annotation(5, 13, "who", attributes=(("a", "1"),)), Annotation(20, 24, "when")
    links = tuple(Relation("r", (Argument("x", (each,)),)) for each in (who, when))
    session = ilp.annotator([Document("d", POSTS[0].text, (who, when), relations=links)], out)
    session.save("d", session.fills("d")[:1])
    [saved] = read_documents(out)
    assert (saved.annotations, saved.relations) == ((who,), links[:1])


@pytest.mark.parametrize("count", [0, 1])
def test_redoing_the_last_document_leaves_no_trace_of_the_mistake(tmp_path, out, count):
    session = reviewed(out, count)
    session.save("p1", speaker(POSTS[1], "oops"))
    assert session.previous() == "p1"
    session.save("p1", speaker(POSTS[1]))
    straight = reviewed(tmp_path / "straight", count)
    straight.save("p1", speaker(POSTS[1]))
    assert session.model.read_text() == straight.model.read_text()


def test_a_kill_between_corpus_and_model_is_caught_up_with(tmp_path, out, monkeypatch):
    session = reviewed(out)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(annotation_files, "write_text", lambda *_: exit())
        session.save("p2", speaker(POSTS[2]))
    assert ilp.annotator(POSTS, out).next() == "p3"
    assert session.model.read_text() == reviewed(tmp_path / "straight", 3).model.read_text()


def test_what_is_saved_reaches_the_disk_before_it_gets_its_name(out, monkeypatch):
    session, flushed = ilp.annotator(POSTS, out), []
    files = out / "p0.jsonl", session.model

    def note(descriptor):
        flushed.append((os.fstat(descriptor).st_ino, sum(file.exists() for file in files)))

    monkeypatch.setattr(os, "fsync", note)
    session.save("p0", speaker(POSTS[0]))
    steps = (files[0], 0), (out, 1), (out.parent, 1), (files[1], 1), (out.parent, 2)
    assert flushed == [(path.stat().st_ino, named) for path, named in steps]


def test_a_lost_model_is_learned_again_and_a_learned_one_goes_on(tmp_path, out):
    reviewed(out).model.rename(tmp_path / "kept")
    for folder, model in (out, None), (tmp_path / "new", tmp_path / "kept"):
        fills = ilp.annotator(POSTS, folder, model=model).fills("p3")
        assert [fill.text for fill in fills] == ["Di Moss"]


def test_skipped_documents_come_last_in_the_next_session(out):
    session = ilp.annotator(POSTS[:2], out)
    session.skip("p0")
    session.skip("p1")
    assert (session.next(), session.previous("p1"), session.previous("p0")) == (None, "p0", None)
    session = ilp.annotator(POSTS[:3], out)
    assert session.counts() == {"reviewed": 0, "skipped": 2, "waiting": 1}
    session.save(session.next(), [])
    assert session.next() == "p0"


def test_the_least_certain_comes_first_and_few_are_scored(out, monkeypatch):
    reviewed(out, 3)
    strange = Document("strange", "nobody is named in this one")
    assert ilp.annotator([*POSTS, strange], out).next("uncertain") == "strange"
    session = ilp.annotator([Document(f"d{n}", POSTS[3].text) for n in range(3000)], out)
    scored, propose = [], session.tagger.propose
    monkeypatch.setattr(session.tagger, "propose", lambda d: scored.append(d) or propose(d))
    assert session.next("uncertain") == session.next("uncertain")
    assert len(scored) == NEW + KEPT


def test_what_another_program_wrote_is_never_replaced(out):
    session, other = reviewed(out, 1), ilp.annotator(POSTS, out)
    other.save("p0", [])
    other.save("p1", [])
    theirs = other.model.read_text()
    for post in POSTS[:2]:
        with pytest.raises(SortalError, match="another program"):
            session.save(post.id, speaker(post, "host"))
    with pytest.warns(SortalWarning, match="another program"):
        session.save("p2", speaker(POSTS[2]))
    assert other.model.read_text() == theirs
    assert [len(document.annotations) for document in read_documents(out)] == [0, 0, 1]


def test_a_changed_text_is_a_new_document_and_the_old_review_stays(out):
    reviewed(out, 1)
    changed = [Document("p0", "Who: Eve Ray\n")]
    with pytest.warns(SortalWarning, match="another text"):
        session = ilp.annotator(changed, out)
    session.save(session.next(), speaker(changed[0]))
    with warnings.catch_warnings(action="error", category=SortalWarning):
        assert ilp.annotator(changed, out).next() is None
    assert {document.text for document in read_documents(out)} == {POSTS[0].text, changed[0].text}


@pytest.mark.parametrize(
    ("out", "model", "cause"),
    [
        ("in", None, "Keep the documents"),
        ("in/out", "m", "Keep the documents"),
        ("out", "in/m", "Keep the documents"),
        ("out", "out/m", "Keep the documents"),
        ("other", None, "not a reviewed document"),
        ("other/d", "m", "not a folder"),
        ("out", "other/d", "not a tagger"),
    ],
)
def test_outputs_that_would_harm_other_files_are_refused(tmp_path, out, model, cause):
    for folder in "in", "other":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "d").write_text("<a>mine</a>")
    with pytest.raises(SortalError, match=cause):
        ilp.annotator(tmp_path / "in", tmp_path / out, model=model and tmp_path / model)
    assert [p.read_text() for p in tmp_path.rglob("*") if p.is_file()] == ["<a>mine</a>"] * 2


@pytest.mark.parametrize(
    "fill",
    [Annotation(4, 5, "a"), Annotation(-2, 3, "a"), Annotation(0, 99, "a"), Annotation(0, 3, "")],
)
def test_a_bad_fill_saves_nothing(out, fill):
    session = ilp.annotator(POSTS, out)
    with pytest.raises(SortalError):
        session.save("p0", [fill])
    assert session.state("p0") == "waiting"
    assert not out.exists()


def test_a_text_that_could_not_be_read_back_is_not_saved(out):
    with pytest.raises(SortalError, match="NUL"):
        ilp.annotator([Document("d", "a\0b")], out).save("d", [])
    assert not out.exists()


def test_rows_of_a_table_keep_their_places_and_reviews(tmp_path):
    row = '"Alder Systems agreed to buy\r\nBolt Labs.",wire\r\n'
    (tmp_path / "t.csv").write_bytes(f"text,source\r\n{row}{row}".encode())
    ilp.annotator(tmp_path / "t.csv", tmp_path / "out", slots=["buyer"]).save("t.csv#1", [])
    counts = ilp.annotator(tmp_path / "t.csv", tmp_path / "out", slots=["buyer"]).counts()
    assert (counts["reviewed"], counts["waiting"]) == (1, 1)
