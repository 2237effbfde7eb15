"""The Rules page, in Chromium."""

import pytest
from playwright.sync_api import expect

import ilp

RULE = 'Price(price) :- "for" ("$" @Number "million") -> price;\n'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def append(page, text):
    page.locator(".cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(text)
    expect(page.get_by_text("Not saved")).to_be_visible()


def test_errors_and_scores_stand_at_their_lines_and_edits_outlast_the_page(server, visit):
    (path := server.folder / "edited.dial").write_text(f"// 😀\n{RULE}")
    page = visit("/rules", rules="edited.dial", corpus="test")
    expect(page.locator(".cm-line").nth(1)).to_contain_text("6 of 6 right")
    append(page, 'Buyer(buyer) :- Nothing -> buyer "<img src=x onerror=alert(1)>";')
    expect(page.locator(".problem-line")).to_contain_text("Buyer(buyer)")
    expect(page.locator(".problems")).to_contain_text("Line 3: ")

    page = visit("/rules", rules="edited.dial")
    append(page, "\nNothing :- Mention(name);\n")
    expect(page.locator(".cm-line").nth(2)).to_contain_text("no answers")
    expect(page.locator(".problem-line")).to_have_count(0)
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Not saved")).to_be_hidden()
    assert path.read_text().endswith('alert(1)>";\nNothing :- Mention(name);\n')


def test_rules_run_in_the_sandbox(server, visit):
    made = server.folder / "made"
    rule = f"buyer(Doc, X) :-\n    mention(Doc, X), open('{made}', write, S), close(S).\n"
    (server.folder / "writing.pl").write_text(rule)
    page = visit("/rules", rules="writing.pl", corpus="test")
    expect(page.locator("main")).to_contain_text("the sandbox does not allow")
    assert not made.exists()


@pytest.mark.parametrize(
    ("answer", "kept", "copy"),
    [
        ("Overwrite", "mine", None),
        ("Discard mine", "theirs", None),
        ("Save mine as a copy", "theirs", "mine"),
    ],
)
def test_a_change_on_disk_is_the_users_to_settle(server, visit, answer, kept, copy):
    path = server.folder / f"{answer}.dial"
    path.write_text("// ")
    page = visit("/rules", rules=path.name, corpus="test")
    append(page, "mine")
    path.write_text("// theirs")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("-// theirs")
    assert path.read_text() == "// theirs"
    button(page, answer).click()
    expect(page.get_by_text("Not saved")).to_be_hidden()
    expect(page.locator(".cm-content")).to_contain_text(f"// {copy or kept}")
    other = path.with_stem(f"{answer}-2")
    assert path.read_text() == f"// {kept}"
    assert (other.read_text()[3:] if other.exists() else None) == copy


def test_learning_is_cancelled_then_compared_and_its_rules_taken(server, visit):
    (path := server.folder / "taken.pl").write_text("% Mine.\n")
    page = visit("/rules", rules="taken.pl", corpus="test", train="train")
    page.get_by_role("tab", name="Learn").click()
    learners = page.locator(".learners").get_by_role("checkbox")
    expect(learners.first).to_be_visible()
    for learner in learners.all()[1:]:
        learner.click()
    button(page, "Learn").click()
    expect(page.locator(".meter:visible")).to_contain_text("(then ")

    page = visit("/rules", rules="taken.pl")  # It goes on, and pages open meanwhile.
    page.locator(".meter:visible").get_by_role("button", name="Cancel").click()
    expect(button(page, "Learn")).to_be_enabled()
    expect(page.locator(".meter:visible")).to_have_count(0)

    page.get_by_label("Slots").fill("price")
    page.get_by_role("checkbox", name="whisk").click()
    button(page, "Learn").click()
    expect(page.locator(".results tbody tr")).to_contain_text(["foil", "whisk"])
    page.get_by_role("checkbox", name="price_1", exact=True).click()
    button(page, "Take into the open file").click()
    expect(page.locator(".cm-content")).to_contain_text("rule(price_1)")
    assert path.read_text().startswith("% Mine.\n")
    assert list(ilp.load_model(path).rules()["rule"]) == ["price_1"]


def choose(page, label, name):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=name, exact=True).click()


def test_each_file_has_its_own_history(server, visit):
    for name in "first", "second":
        (server.folder / f"1-{name}.dial").write_text(f"// {name}")
    page = visit("/rules", rules="1-first.dial")
    text = page.locator(".cm-content")
    append(page, " edited")
    choose(page, "Rules", "1-second.dial")
    expect(text).to_have_text("// second")
    text.click()
    page.keyboard.press("Control+z")
    append(page, "!")
    page.get_by_role("tab", name="Scores").click()  # Ctrl+S works outside the editor too.
    page.keyboard.press("Control+s")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Not saved")).to_be_hidden()
    assert (server.folder / "1-second.dial").read_text() == "// second!"
    choose(page, "Rules", "1-first.dial")
    expect(text).to_have_text("// first edited")
    text.click()
    page.keyboard.press("Control+z")
    expect(text).to_have_text("// first")


def test_scores_do_not_stand_under_another_corpus_or_link_to_unsaved_rules(server, visit):
    (server.folder / "1-scored.dial").write_text(RULE)
    page = visit("/rules", rules="1-scored.dial", corpus="test")
    expect(link := page.get_by_role("link", name="in their documents")).to_be_visible()
    append(page, "Broken :- ")
    expect(link).to_be_hidden()
    choose(page, "Score on", "train")
    expect(page.locator(".totals")).to_have_count(0)


def test_scoring_that_is_cancelled_does_not_hold_up_the_next(server, visit):
    (server.folder / "slow.pl").write_text("buyer(Doc, X) :- mention(Doc, X), sleep(50).\n")
    page = visit("/rules", rules="slow.pl", corpus="test")
    page.locator(".meter:visible").get_by_role("button", name="Cancel").click()
    expect(page.locator(".scores")).to_have_text("Scoring was cancelled.")
    expect(page.locator(".meter:visible")).to_have_count(0)
    page.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text("buyer(Doc, X) :- mention(Doc, X), role(_, n1, X).\n")
    expect(page.locator(".cm-line").first).to_contain_text(" right")
