"""The Documents page, in Chromium."""

import json

from playwright.sync_api import expect

import ilp
from case_frames.readers import read_documents

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(2)>{{7*7}}${7*7}`"
EDGES = """words => {
  const nodes = document.createTreeWalker(document.querySelector(".text-view"), 4);
  while (!nodes.nextNode().data.includes(words));
  const range = new Range(), at = nodes.currentNode.data.indexOf(words);
  range.setStart(nodes.currentNode, at);
  range.setEnd(nodes.currentNode, at + words.length);
  const boxes = [...range.getClientRects()], [first, last] = [boxes[0], boxes.at(-1)];
  return [[first.left + 1, first.top + 8], [last.right - 1, last.top + 8]];
}"""
AGAIN_WHEN_SHOWN = """words => new MutationObserver((_, observer) => {
  if (!document.querySelector(".text-view").textContent.includes(words)) return;
  observer.disconnect();
  document.body.dispatchEvent(
    new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
}).observe(document.body, { subtree: true, childList: true, characterData: true })"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def select(page, words):
    start, end = page.evaluate(EDGES, words)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()
    expect(page.get_by_text(f"Tag “{words}” as")).to_be_visible()


def write_records(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def test_a_fill_shows_its_proof_a_miss_its_reason_and_a_sentence_its_frames(visit):
    page = visit(source="test", rules="written.dial", document="41.txt")
    details = page.locator(".details")
    button(page, "right price: $19 million").click()
    expect(details.locator(".holds").last).to_contain_text("$19 million")
    expect(details).to_contain_text("Price_1")
    button(page, "missed buyer: Ashgrove Instruments").click()
    expect(details.locator(".fails").first).to_contain_text("skip(Buys, SkipFail, 1)")
    page.locator(".text-view").get_by_text("agreed to acquire").click()
    frame = details.locator(".frame", has=page.get_by_text("acquire", exact=True))
    expect(frame).to_contain_text("n2 objectBelcott Scales")
    expect(frame.get_by_role("link").last).to_be_visible()

    page.get_by_role("checkbox", name="With errors").click()
    expect(page.locator(".document-list")).to_contain_text("41.txt · 2 errors")
    expect(page.locator(".document-list")).not_to_contain_text("42.txt")


def test_an_address_highlights_a_span_of_a_stored_document(visit):
    page = visit(source="news.db", rules="rules.pl", document="58.txt", start=35, end=47)
    expect(page.locator(".text-view .focus")).to_have_text("will not buy")
    button(page, "extracted buyer: Lomary Software").click()
    expect(page.locator(".details .code").first).to_contain_text("buyer(Doc, X) :-")


def test_searching_and_paging_and_a_long_text(server, visit):
    records = [{"id": f"{n:03}", "text": f"Item {'odd' * (n % 2)}"} for n in range(120)]
    records[0]["text"] = "word " * 20_000 + "The end"
    write_records(server.folder / "many.jsonl", *records)
    page = visit(
        source="many.jsonl", rules="written.dial", document="000", start=100_000, end=100_007
    )
    expect(page.locator(".text-view .focus")).to_have_text("The end")
    button(page, "Earlier text").click()
    expect(page.locator(".text-view")).not_to_contain_text("The end")
    page.get_by_placeholder("Search").fill("ODD")
    expect(page.locator(".pager")).to_contain_text("1–50 of 60")
    button(page, "Next page").click()
    page.locator(".document-list .item").first.click()
    expect(page.locator(".text-view")).to_have_text("Item odd")
    assert "document=101" in page.url


def test_scripts_stay_text_and_crossing_tags_keep_their_places(server, visit):
    text = f"😀 One\r\n{SCRIPT} 𝔸cme Bolt Ltd"
    at = text.index("𝔸")
    spans = [
        {"start": at, "end": at + 9, "label": SCRIPT},
        {"start": at + 5, "end": at + 13, "label": "target"},
    ]
    name = "<img src=x onerror=alert(3)>"
    write_records(server.folder / f"{name}.jsonl", {"id": SCRIPT, "text": text, "spans": spans})
    (server.folder / f"{name}.dial").write_text(f'import "{name}.pl";')
    page = visit(source=f"{name}.jsonl", rules=f"{name}.dial")
    expect(page.locator(".text-view .mark")).to_have_text(["𝔸cme", "Bolt", "Ltd"])
    expect(page.locator(".text-view .overlap")).to_have_text("Bolt")
    assert page.locator(".text-view").text_content() == text
    expect(button(page, f"tagged {SCRIPT}: 𝔸cme Bolt")).to_be_visible()
    expect(page.locator(".document-list")).to_contain_text(SCRIPT)
    expect(page.get_by_role("alert")).to_contain_text(f"{name}.pl")
    expect(page.locator("#app img, #app script")).to_have_count(0)


def test_annotating_saves_the_selection_and_proposals_follow(server, visit):
    (folder := server.folder / "fresh").mkdir()
    sums = "$40 million", "$7 million", "$12 million"
    for number, price in enumerate(sums):
        text = f"😀 Deal {number}\r\n\r\nAcme bought Bolt for {price} today.\r\n"
        (folder / f"{number}.txt").write_bytes(text.encode())
    page = visit(source="fresh")
    button(page, "Annotate").click()
    button(page, "Start").click()
    expect(page.locator(".text-view")).to_contain_text("Deal 0")
    select(page, sums[0])
    page.get_by_label("New slot").fill("price")
    button(page, "Add").click()
    expect(button(page, f"tagged price: {sums[0]}")).to_be_visible()
    select(page, "today")
    page.keyboard.press("1")
    button(page, "Remove today").click()
    button(page, "Save and next").click()
    expect(button(page, f"proposed price: {sums[1]}")).to_be_visible()
    button(page, "Save and next").click()
    expect(page.get_by_text("2 of 3 reviewed")).to_be_visible()
    saved = read_documents(server.folder / "fresh-reviewed")
    assert [d.text[a.start : a.end] for d in saved for a in d.annotations] == list(sums[:2])
    assert b"price" not in (folder / "0.txt").read_bytes()

    first = min((server.folder / "fresh-reviewed").glob("*.jsonl"))
    first.write_text(changed := first.read_text() + "\n")
    page.locator(".document-list .item").first.click()
    button(page, f"Remove {sums[0]}").click()
    button(page, "Save and next").click()
    expect(page.get_by_role("alert")).to_contain_text("another program has written this file")
    assert first.read_text() == changed


def test_every_page_opens_on_an_empty_folder(serving, visit, tmp_path):
    with serving(tmp_path) as empty:
        page = visit(at=empty)
        expect(page.get_by_text("This folder has no documents")).to_be_visible()
        for path in "/rules", "/revision", "/maps", "/sorts", "/queries":
            visit(path, at=empty)
            expect(page.get_by_role("alert")).to_have_count(0)
        page.goto("about:blank")
    assert empty.process.returncode == 130  # It was stopped with Ctrl-C.


def start_annotating(server, visit, name):
    (folder := server.folder / name).mkdir()
    for number in range(5):
        (folder / f"{number}.txt").write_text(f"Deal {number}: Acme bought Bolt today")
    page = visit(source=name, mode="annotate")
    button(page, "Start").click()
    expect(page.locator(".text-view")).to_contain_text("Deal 0")
    return page, lambda: sorted(p.name[0] for p in server.folder.glob(f"{name}-reviewed/*.jsonl"))


def test_a_double_click_saves_one_document_and_there_is_a_way_back(server, visit):
    page, saved = start_annotating(server, visit, "doubled")
    text, save = page.locator(".text-view"), button(page, "Save and next")
    expect(button(page, "Previous")).to_be_disabled()
    save.click()
    expect(text).to_contain_text("Deal 1")
    expect(save).to_be_enabled()
    page.evaluate(AGAIN_WHEN_SHOWN, "Deal 2")
    page.keyboard.press("Control+Enter")
    expect(text).to_contain_text("Deal 2")
    expect(save).to_be_enabled()
    assert saved() == ["0", "1"]
    button(page, "Skip").dblclick()
    expect(text).to_contain_text("Deal 3")
    expect(save).to_be_enabled()
    expect(page.locator(".document-list").get_by_text("skipped")).to_have_count(1)
    for earlier in "Deal 2", "Deal 1":
        button(page, "Previous").press("Enter")
        expect(text).to_contain_text(earlier)


def test_a_folder_whose_name_ends_in_reviewed_is_part_of_its_corpus(server, visit):
    for name in "drafts", "peer-reviewed":
        (folder := server.folder / "papers" / name).mkdir(parents=True)
        (folder / "a.txt").write_text("A paper.")
    page = visit(source="papers")
    expect(page.locator(".document-list .item")).to_contain_text(["drafts/", "peer-reviewed/"])


def test_ctrl_enter_saves_whatever_has_the_focus(server, visit):
    page, saved = start_annotating(server, visit, "focused")
    button(page, "Skip").click()
    expect(page.locator(".text-view")).to_contain_text("Deal 1")
    expect(button(page, "Skip")).to_be_enabled()
    button(page, "Skip").focus()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".text-view")).to_contain_text("Deal 2")
    assert saved() == ["1"]


def test_a_selection_counts_wherever_it_is_released(server, visit):
    page, _ = start_annotating(server, visit, "dragged")
    select(page, "Acme")
    start, end = page.evaluate(EDGES, "Bolt today")
    area = page.locator(".text-view").bounding_box()
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(end[0] + 30, area["y"] + area["height"] + 4, steps=3)
    page.mouse.up()
    page.get_by_label("New slot").fill("target")
    button(page, "Save and next").click()  # Which adds the slot that was typed.
    expect(page.locator(".text-view")).to_contain_text("Deal 1")
    [saved] = read_documents(server.folder / "dragged-reviewed")
    assert [saved.text[tag.start : tag.end] for tag in saved.annotations] == ["Bolt today"]


def test_a_stored_fill_is_explained_only_by_rules_that_give_it(server, visit):
    (rules := server.folder / "maker.dial").write_text('Paid(paid) :- "for" ("$" @Number) -> paid;')
    (server.folder / "rival.dial").write_text('Other(paid) :- ("$" @Number) -> paid;')
    ilp.extract_to(rules, ["Acme bought Bolt for $19 million."], server.folder / "made.db", jobs=1)
    page = visit(source="made.db", rules="rival.dial")
    button(page, "extracted paid: $19").click()
    expect(page.locator(".details .rule")).to_contain_text("Paid_1")
    expect(page.locator(".details")).to_contain_text("from maker.dial")
    rules.write_text('Paid(paid) :- "at" ("$" @Number) -> paid;')
    button(page, "extracted paid: $19").click()
    expect(page.locator(".details")).to_contain_text("no proof to show")
    expect(page.locator(".details .rule")).to_have_count(0)


def test_the_legend_and_the_list_count_the_same_errors(server, visit):
    (folder := server.folder / "counted").mkdir()
    (folder / "0.txt").write_text("Acme met Acme, <buyer>Bolt</buyer> and <buyer>Bolt</buyer>.")
    (server.folder / "counted.dial").write_text('Deal(buyer) :- "Acme" -> buyer;')
    page = visit(source="counted", rules="counted.dial", show="errors")
    expect(page.locator(".legend .wrong")).to_have_text("2 wrong")
    expect(page.locator(".legend .missed")).to_have_text("1 missed")
    expect(page.locator(".document-list")).to_contain_text("0.txt · 3 errors")


def test_annotating_leaves_a_users_file_with_the_taggers_name_alone(server, visit):
    (folder := server.folder / "named").mkdir()
    (folder / "0.txt").write_text("Acme bought Bolt today")
    (notes := server.folder / "named-reviewed.tagger").write_text("My notes.")
    page = visit(source="named", mode="annotate")
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text(notes.name)
    assert notes.read_text() == "My notes."


def test_edited_rules_and_documents_are_read_again(server, visit):
    (rules := server.folder / "changing.dial").write_text('A(a) :- "one" -> a;')
    write_records(corpus := server.folder / "changing.jsonl", {"text": "one two"})
    page = visit(source=corpus.name, rules=rules.name)
    expect(button(page, "extracted a: one")).to_be_visible()
    rules.write_text('A(a) :- "three" -> a;')
    write_records(corpus, {"text": "one two three"})
    page.locator(".document-list .item").click()
    expect(button(page, "extracted a: three")).to_be_visible()
