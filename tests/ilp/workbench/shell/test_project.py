import json

import pytest

from ilp.extraction.outputs import write_rows
from ilp.extraction.rows import Extraction
from ilp.extraction.store import write_database
from ilp.workbench.documents.annotation_view import reviewed_folder
from ilp.workbench.documents.document_list import open_source
from ilp.workbench.shell.project import Conflict, Project
from prolog.errors import SortalError, SortalWarning

ROW = Extraction("a.txt", "main", 1, "buyer", "Émile", 0, 5, 1.0, "buyer_1")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "folder").mkdir()
    return Project(tmp_path / "folder")


def write(project, files):
    for name, text in files.items():
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text(text, encoding="utf-8")


def ids(project, corpus):
    return [document.id for document in project.documents(corpus)]


def test_an_empty_folder_holds_nothing(project):
    assert not any(project.contents().values())


def test_files_are_told_apart_by_name_and_content(project):
    notes = dict.fromkeys(["README.md", "plan.toml", ".git/config", "out/map.png"], "")
    write(project, notes | {"data/train/a.txt": "A", "data/test/cmu.cs-1_0": "B"})
    write(project, {"a.dial": "", "mine/B.PL": "", "model": "% Rules.\nsortal_model(1)."})
    write(project, {"facts.pl": "sortal_facts(1).", "weights": "sortal_tagger(1).", "a.sorts": ""})
    write(project, {"spans.jsonl": json.dumps({"text": "C"})})
    for name in "found.csv", "found.db", "found.jsonl", "found.pl":
        write_rows([ROW], project.root / name)
    assert project.contents() == {
        "corpus": ["data", "spans.jsonl", "data/test", "data/train"],
        "rules": ["a.dial", "model", "mine/B.PL"],
        "tagger": ["weights"],
        "store": ["found.db"],
        "extractions": ["found.csv", "found.jsonl", "found.pl"],
        "sorts": ["a.sorts"],
        "bias": [],
    }


def test_a_corpus_of_many_folders_and_files_is_one_entry(project):
    write(project, {f"mail/{n}/a.txt": "A" for n in range(30)})
    write(project, {f"{n}.json": "{}" for n in range(250)})
    write_rows([ROW], project.root / "found.jsonl")
    found = project.contents()
    assert (found["corpus"], found["extractions"]) == ([".", "mail"], ["found.jsonl"])


def test_documents_may_lie_beside_rules_and_reviews(project):
    review = json.dumps({"id": "a.txt", "text": "A"})
    write(project, {"a.txt": "A", "rules.pl": "a.", "README.md": "B", "reviewed/a.jsonl": review})
    write_rows([ROW], project.root / "found.db")
    assert project.contents()["corpus"] == [".", "reviewed"]
    assert ids(project, ".") == ids(project, "reviewed") == ["a.txt"]


def test_only_the_folders_that_annotating_wrote_are_left_out(project):
    review = json.dumps({"id": "a.txt", "text": "A"})
    kept = ["a/a.txt", "license/a.txt", "peer-reviewed/a.txt", "peer/a.txt", "v1.b/a.txt"]
    write(project, {f"all/{name}": "A" for name in kept} | {"all/a-reviewed/a.jsonl": review})
    write(project, {"all/un-reviewed/b.jsonl": json.dumps({"id": "b", "text": "B"})})
    assert sorted(ids(project, "all")) == sorted([*kept, "b"])
    sources = "all/a", "all/a-reviewed", "all/peer", "all/peer-reviewed", "."
    assert [reviewed_folder(project, source) for source in sources] == [
        "all/a-reviewed",
        "all/a-reviewed",
        "all/peer-2-reviewed",
        "all/peer-reviewed-reviewed",
        "reviewed",
    ]


def test_documents_are_read_again_once_they_change(project):
    write(project, {"news/a.txt": "A"})
    assert project.documents("news") is project.documents("news")
    write(project, {"news/a.txt": "Another"})
    assert project.documents("news")[0].text == "Another"
    write(project, {"news/more/b.txt": "B"})
    assert ids(project, "news") == ["a.txt", "more/b.txt"]


def test_nothing_outside_the_folder_is_listed_read_or_written(project, tmp_path):
    (tmp_path / "other").mkdir()
    (secret := tmp_path / "other" / "secret.pl").write_text("secret.")
    write(project, {"news/a.txt": "A"})
    links = {"link.pl": secret, "out": secret.parent, "news/b.txt": secret, "loop": "loop"}
    for name, target in (links | {"new.pl": tmp_path / "new.pl", "news/up": "."}).items():
        (project.root / name).symlink_to(target)
    assert (project.contents()["rules"], project.contents()["corpus"]) == ([], ["news"])
    with pytest.warns(SortalWarning, match="b.txt: this link leads out"):
        assert ids(project, "news") == ["a.txt"]
    for name in "link.pl", "new.pl", "out/secret.pl", "../other/secret.pl", str(secret), "out":
        for use in project.open, project.documents, project.new_name:
            with pytest.raises(SortalError, match="outside the workbench's folder"):
                use(name)


def test_a_file_that_became_a_link_is_not_written_through(project, tmp_path):
    opened = project.open("a.pl")
    (project.root / "a.pl").symlink_to(tmp_path / "a.pl")
    with pytest.raises(SortalError, match="outside"):
        project.save(opened, "a.")
    assert not (tmp_path / "a.pl").exists()


@pytest.mark.parametrize("name", ["a\0.pl", ".hidden.pl", "a.pl", ".", "x" * 300])
def test_a_bad_name_for_a_new_file_is_refused(project, name):
    write(project, {"a.pl": "a."})
    with pytest.raises(SortalError):
        project.open(project.new_name(name))


def test_a_save_keeps_the_encoding_and_line_ends(project):
    (project.root / "a.pl").write_bytes("é.\r\n".encode("utf-16"))
    opened = project.open("a.pl")
    opened = project.save(opened, opened.text + "b.\n")
    project.save(opened, opened.text + "c.\n")
    assert (project.root / "a.pl").read_bytes() == "é.\r\nb.\r\nc.\r\n".encode("utf-16")
    assert [path.name for path in project.root.iterdir()] == ["a.pl"]


@pytest.mark.parametrize(("before", "after"), [("a.", "b."), (None, ""), ("a.", None)])
def test_a_file_changed_made_or_removed_meanwhile_is_left_alone(project, before, after):
    path = project.root / "a.pl"
    write(project, {} if before is None else {"a.pl": before})
    opened = project.open("a.pl")
    path.unlink() if after is None else path.write_text(after)
    with pytest.raises(Conflict):
        project.save(opened, "mine.")
    assert (path.read_text() if path.exists() else None) == after


def test_search_wants_every_word_in_any_case_and_has_no_wildcards(project):
    write(project, {"news/a.txt": "Émile rose 5%", "news/b.txt": "Nobody rose"})
    write_database([ROW, ROW._replace(document="b.txt", text="Other")], project.root / "a.db")
    files, store = open_source(project, "news"), open_source(project, "a.db")
    assert files.find("ROSE éMILE") == files.find("%") == store.find("éMILE") == ["a.txt"]
    assert files.find("") == store.find(" ") == store.find(".txt") == ["a.txt", "b.txt"]
    assert store.find("%") == store.find("' OR 1 --") == []
    assert store.get("a.txt")[1] == [ROW]
