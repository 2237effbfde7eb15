from pathlib import Path

import spacy
from playwright.sync_api import expect


def run(page, goal):
    page.get_by_label("Goal").fill(goal)
    page.get_by_role("button", name="Run").click()
    return page.locator(".answers")


def test_answers_are_sorted_and_downloaded_as_text(visit):
    page = visit("/queries", sources="news.db")
    answers = run(page, "member(Text-N, ['=1+1'-9, '<img src=x onerror=alert(1)>'-10, f(a)-2])")
    expect(answers).to_contain_text("<img src=x onerror=alert(1)>")
    answers.get_by_role("columnheader", name="N").click()
    expect(answers.locator("tbody td:last-child")).to_have_text(["2", "9", "10"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    lines = Path(download.value.path()).read_text("utf-8-sig").splitlines()
    assert lines == ["Text,N", "f(a),2", "'=1+1,9", "<img src=x onerror=alert(1)>,10"]
    page.get_by_role("button", name="Fills by slot").click()
    page.get_by_role("button", name="Run").click()
    expect(answers).to_contain_text("buyer")


def test_an_unsafe_goal_and_an_endless_one_are_refused(visit, tmp_path):
    page = visit("/queries", sources="news.db")
    answers = run(page, f"make_directory('{tmp_path / 'marker'}')")
    expect(answers).to_contain_text("the sandbox does not allow make_directory/1")
    assert not (tmp_path / "marker").exists()
    expect(run(page, "repeat, fail")).to_contain_text("50,000,000 inferences was reached")
    expect(run(page, "X is 6 * 7")).to_contain_text("42")


def test_a_goal_sees_edited_files_and_nothing_of_earlier_goals(server, visit):
    (server.folder / "main.pl").write_text(":- dynamic(n/1).\n:- ensure_loaded(part).\nn(1).\n")
    (part := server.folder / "part.pl").write_text("word(old).\nadd :- assertz(n(3)).\n")
    page = visit("/queries", sources="main.pl")
    for goal in "assertz(n(2))", "add":
        expect(run(page, goal)).to_have_text("true")
        expect(run(page, "findall(_N, n(_N), L), word(W)").locator("td")).to_have_text(
            ["[1]", "old"]
        )
    part.write_text("word(new).\n")
    expect(run(page, "word(W)").locator("td")).to_have_text(["new"])


def test_answers_never_pass_for_those_of_another_goal(visit):
    page = visit("/queries", sources="news.db")
    expect(answers := run(page, "X is 6 * 7")).to_contain_text("42")
    page.get_by_role("button", name="Every fill").click()
    expect(page.get_by_text("have changed since it was run")).to_be_visible()
    page.keyboard.press("Control+Enter")  # With the focus on the example's button.
    expect(answers).to_contain_text("buyer")
    run(page, "sleep(25)")
    page.get_by_role("button", name="Cancel").click()
    expect(answers).to_have_text("The goal was cancelled")
    expect(visit("/queries").get_by_label("Goal")).to_have_value("sleep(25)")


def test_a_proof_and_the_predicates_are_shown(server, visit, tmp_path):
    (server.folder / "kin.pl").write_text("% Who is old.\nold(X) :- age(X, 90).\nage(ann, 90).\n")
    page = visit("/queries", sources="kin.pl")
    answers = page.locator(".answers")
    for goal, shown in (
        ("old(X)", "old(ann) % kin.pl:2 age(ann, 90) % kin.pl:3"),
        (f"findall(x, call(make_directory, '{tmp_path / 'marker'}'), _)", "does not allow"),
    ):
        page.get_by_label("Goal").fill(goal)
        page.get_by_role("button", name="Prove").click()
        expect(answers).to_contain_text(shown)
    assert not (tmp_path / "marker").exists()
    page.get_by_role("button", name="Predicates").click()
    first = answers.locator("tbody tr").first.locator("td")
    expect(first).to_have_text(["old/1", "Who is old.", "kin.pl", "1"])


def test_the_pipeline_that_the_workbench_was_given_parses(serving, visit, tmp_path):
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("entity_ruler", before="ner").add_patterns([{"label": "LAW", "pattern": "zorp"}])
    nlp.to_disk(tmp_path / "outside")
    (texts := tmp_path / "project" / "texts").mkdir(parents=True)
    (texts / "a.txt").write_text("Acme bought a zorp.")
    with serving(texts.parent, "--pipeline", tmp_path / "outside") as own:
        page = visit("/queries", at=own, sources="texts")
        expect(run(page, "entity_type(_T, law), text(_T, Text)")).to_contain_text("zorp")
        page.goto("about:blank")
