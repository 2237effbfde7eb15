"""The Documents page, in Chromium."""

import json

from playwright.sync_api import expect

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
    assert page.locator(".text-view").text_content() == text.replace("\r\n", "\n")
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
    assert empty.process.returncode == 0
