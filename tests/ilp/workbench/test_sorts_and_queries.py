from pathlib import Path

from playwright.sync_api import expect


def test_sorts_are_found_by_a_word_and_the_tree_opens_level_by_level(server, visit):
    (server.folder / "own.sorts").write_text('raider < company.\n"<b>Acme</b>" : raider.\n')
    page = visit("/sorts", sorts="own.sorts")
    details, tree = page.locator(".sort-details"), page.locator(".q-tree")
    expect(details).to_contain_text("<b>Acme</b>")
    page.get_by_label("Find").fill("Automobi")
    page.locator(".found-sorts .item", has_text="car (automobile)").first.click()
    expect(details.get_by_role("heading")).to_have_text("car")
    expect(details).to_contain_text("auto, automobile, car, machine, motorcar")
    expect(tree).not_to_contain_text("panda_car")
    tree.locator(".q-tree__node-header", has_text="cruiser").locator(".q-tree__arrow").click()
    tree.get_by_text("panda_car").click()
    expect(details.get_by_role("heading")).to_have_text("panda_car")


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
