import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

import ilp

RULES = "Firm(C) :- CapitalWords -> head Suffix -> suffix { C = head + suffix };\nSuffix = Inc;\n"
NEWS = [
    "<C>Acme Inc</C> sold a plant.",
    "<script>alert(1)</script> and then <C>Bolt Corp</C> bought one.",
    "The buyer was <C>Crane Corp</C> again.",
]


def write(folder, name):
    (folder / name).mkdir()
    for number, text in enumerate(NEWS):
        text = text.replace("</script>", "")  # A name that is also closed would be a slot.
        (folder / name / f"{number}.txt").write_text(text)
    (folder / f"{name}.dial").write_text(RULES)
    return {"rules": f"{name}.dial", "examples": name}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_accepting_a_revision_raises_the_score_and_saving_respects_the_disk(server, visit):
    page = visit("/revision", **write(server.folder, "firms"))
    file, score = server.folder / "firms.dial", page.locator(".revision-score")
    expect(score).to_have_text("F1 0.500")
    page.locator(".examples .item", has_text="Bolt Corp").click()
    expect(page.locator(".excerpt")).to_contain_text("<script>alert(1) and then Bolt Corp")
    repair = page.locator(".proposal-card", has_text='add "Corp" to Suffix')
    expect(repair).to_contain_text("fixes 2")
    expect(repair.locator(".added")).to_have_text("+Suffix = Inc Corp;")

    button(repair, "Accept").click()
    expect(score).to_have_text("F1 1.000")
    button(page, "Undo").click()
    expect(score).to_have_text("F1 0.500")
    button(repair, "Reject").click()
    expect(repair).to_have_count(0)
    page.get_by_role("tab", name="Accepted").click()
    button(page, "Offer the 1 rejected proposal again").click()
    page.get_by_role("tab", name="Proposals").click()
    button(repair, "Accept").click()
    expect(score).to_have_text("F1 1.000")

    page.reload()  # Which keeps what was accepted.
    expect(score).to_have_text("F1 1.000")
    assert file.read_text() == RULES
    file.write_text(changed := RULES + "// Changed elsewhere.\n")
    button(page, "Save rules").click()
    expect(page.get_by_text("firms.dial has changed on disk")).to_be_visible()
    assert file.read_text() == changed
    button(page, "Overwrite").click()
    expect(page.get_by_text("Saved firms.dial")).to_be_visible()
    assert file.read_text() == RULES.replace("Inc;", "Inc Corp;")


def test_an_edited_bias_table_is_saved_and_steers_the_proposals(server, visit):
    page = visit("/revision", **write(server.folder, "biased"))
    repair = page.locator(".proposal-card", has_text='add "Corp" to Suffix')
    expect(repair).to_be_visible()
    page.get_by_role("tab", name="Rule graph").click()
    page.locator(".rule-graph").get_by_role("button", name="Firm").click()
    page.locator(".clause mark", has_text="Suffix").click()
    button(page, "Add a row").click()
    page.get_by_label("Operator").fill("delet")
    button(page, "Save bias").click()
    expect(page.locator(".bias .failure")).to_contain_text("Did you mean delete?")
    assert not (server.folder / "biased.bias").exists()

    page.get_by_label("Operator").fill("add_phrase")
    page.get_by_label("Preconditions").fill("size(O) > 5")
    page.get_by_label("Confidence").fill("0.2")
    button(page, "Save bias").click()
    expect(button(page, "Inherit")).to_be_visible()
    saved = " ".join((server.folder / "biased.bias").read_text().split())
    assert saved == "literal 2 in clause 1 in Firm : 0.2 { add_phrase / (size(O) > 5) }."
    page.get_by_role("tab", name="Proposals").click()
    expect(page.locator(".revising .stale")).to_have_count(0)
    expect(repair).to_have_count(0)


def test_a_theory_is_revised_on_a_task_and_an_unsafe_one_is_refused(server, visit):
    task, marker = server.folder / "ages", server.folder / "ages-marker"
    task.mkdir()
    (task / "bk.pl").write_text("age(a, 10). age(b, 19). age(c, 40).\n")
    (task / "exs.pl").write_text("neg(adult(a)). pos(adult(b)). pos(adult(c)).\n")
    (task / "theory.pl").write_text("adult(X) :- age(X, A), A > 30.\n")
    (task / "unsafe.pl").write_text(f"% One.\nadult(_) :- make_directory('{marker}').\n")
    page = visit("/revision", rules="ages/theory.pl", examples="ages")
    expect(page.locator(".revision-score")).to_have_text("F1 0.667")
    button(page, "Accept").first.click()
    expect(page.locator(".revision-score")).to_have_text("F1 1.000")

    page = visit("/revision", rules="ages/unsafe.pl", examples="ages")
    refusal = re.compile("ages/unsafe.pl:2: the sandbox does not allow make_directory/1")
    expect(page.get_by_role("alert")).to_contain_text(refusal)
    assert not marker.exists()


def test_edited_files_are_read_again_and_unsaved_steps_are_not_lost_unasked(server, visit):
    page = visit("/revision", **write(server.folder, "moving"))
    file, score = server.folder / "moving.dial", page.locator(".revision-score")
    everything = page.locator(".examples .item", has_text="All examples")
    expect(score).to_have_text("F1 0.500")
    (server.folder / "moving" / "1.txt").write_text("<C>Dune Inc</C> bought one.")
    everything.click()
    expect(score).to_have_text("F1 0.800")
    file.write_text(RULES.replace("= Inc", "= Corp"))
    everything.click()
    expect(page.locator(".examples")).to_contain_text("Dune Inc")

    button(page.locator(".proposal-card", has_text='add "Inc" to Suffix'), "Accept").click()
    expect(score).to_have_text("F1 1.000")
    file.write_text(RULES)
    page.reload()
    expect(page.get_by_text("The rules have changed on disk")).to_be_visible()
    expect(score).to_have_text("F1 1.000")
    button(page, "Discard the steps").click()
    expect(score).to_have_text("F1 0.800")
    expect(page.get_by_text("The rules have changed on disk")).to_be_hidden()


def test_the_score_is_that_of_evaluate_when_a_slot_has_several_fills(server, visit):
    query = write(server.folder, "several")
    text = "<C>Acme Inc</C> sold <C>Dune Inc</C> and <C>Elm Inc</C> a plant."
    (server.folder / "several" / "0.txt").write_text(text)
    scores = ilp.evaluate(server.folder / "several.dial", server.folder / "several")
    score = visit("/revision", **query).locator(".revision-score")
    expect(score).to_have_text(f"F1 {scores['f'].iloc[-1]:.3f}")


def test_a_double_click_on_any_button_is_one_click(server, visit):
    page = visit("/revision", **write(server.folder, "twice"))
    button(page, "Bias").first.click()
    button(page, "Add a row").dblclick()
    page.get_by_role("tab", name="Accepted").click()
    expect(page.get_by_text("Nothing is accepted yet")).to_be_visible()
    expect(page.locator(".bias-row")).to_have_count(1)


def test_a_saved_bias_follows_its_clause_when_the_one_before_it_is_deleted(server, visit):
    (task := server.folder / "frozen").mkdir()
    (task / "bk.pl").write_text("young(a). age(a, 10). age(b, 19). age(c, 40).\n")
    (task / "exs.pl").write_text("neg(adult(a)). pos(adult(b)). pos(adult(c)).\n")
    (task / "theory.pl").write_text("adult(X) :- young(X).\nadult(X) :- age(X, A), A > 30.\n")
    (bias := task / "theory.bias").write_text("clause 2 in adult/1 : 1.\n")
    page = visit("/revision", rules="frozen/theory.pl", examples="frozen")
    button(page.locator(".proposal-card", has_text="delete clause 1"), "Accept").click()
    expect(page.locator(".revision-score")).to_have_text("F1 0.667")
    page.get_by_role("tab", name="Clauses").click()
    page.locator(".clause mark", has_text="age(X, A)").click()
    expect(page.get_by_label("Confidence")).to_have_value("1")
    page.get_by_label("Confidence").fill("0.2")
    button(page, "Save bias").click()
    expect(button(page, "Inherit")).to_be_visible()
    before = "clause 2 in adult/1 : 1.\nliteral 1 in clause 2 in adult/1 : 0.2.\n"
    assert bias.read_text() == before

    button(page, "Save rules").click()
    expect(page.get_by_text("Saved frozen/theory.pl")).to_be_visible()
    assert bias.read_text() == before.replace("clause 2", "clause 1")
    page.get_by_role("tab", name="Proposals").click()
    expect(page.locator(".revising .stale")).to_have_count(0)
    expect(page.locator(".proposal-card", has_text="change 30")).to_have_count(0)


def test_a_relation_is_revised_as_a_whole(server, visit):
    case = Path(__file__).parents[2] / "revision/relation"
    shutil.copyfile(case / "r.dial", server.folder / "buys.dial")
    shutil.copyfile(case / "c.jsonl", server.folder / "buys.jsonl")
    page = visit("/revision", rules="buys.dial", examples="buys.jsonl")
    expect(page.locator(".revision-score")).to_have_text("F1 0.500")
    page.locator(".examples .item", has_text="head: Orla; tail: Brenn").click()
    expect(page.locator(".excerpt")).to_contain_text("Orla acquired Brenn")
    button(page.locator(".proposal-card", has_text='add "acquired" to Verb'), "Accept").click()
    expect(page.locator(".revision-score")).to_have_text("F1 1.000")
