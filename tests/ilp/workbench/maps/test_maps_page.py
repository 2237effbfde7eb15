from playwright.sync_api import expect

from ilp.maps.events import event_map, evidence

RULES = """\
Deal(buyer, target) :- Name -> buyer "did not"? ("buy" | "bought") Name -> target;
Name :- @Capital ("<" "b" ">")? "Corp";
"""


def test_a_link_leads_to_its_sentence_and_on_to_the_document(server, visit):
    store = server.folder / "news.db"
    one, other, support, _ = event_map(store).links.iloc[0]
    first = evidence(store, one, other).iloc[0]
    page = visit("/maps", store="news.db")
    page.get_by_label("Find an entity").fill(one[:4])
    page.locator(".map-side .item", has_text="mention").filter(has_text=one).first.click()
    expect(page.get_by_text(f"Neighbours of {one}")).to_be_visible()
    page.get_by_label("Least support").fill(str(support))
    strongest = event_map(store, entity=one, support=int(support))
    expect(page.locator(".event-map .link")).to_have_count(len(strongest.links))

    page.locator(f'.event-map .link[aria-label="{one} – {other}"]').press("Enter")
    expect(page.locator(".sentence .marked").first).to_have_text(first["sentence"])
    expect(page.locator(".sentence").first.locator("mark")).to_have_count(2)
    page.get_by_role("link", name=first["title"]).first.click()
    expect(page.locator(".text-view")).to_contain_text(first["sentence"].split(" … ")[0])
    page.go_back()
    expect(page.locator(".sentence .marked").first).to_have_text(first["sentence"])


def test_a_store_is_filled_and_filtered_and_its_names_stay_text(server, visit):
    (server.folder / "wire").mkdir()
    (server.folder / "wire" / "1.txt").write_text("Acme <b> Corp bought Bolt Corp in May.")
    (server.folder / "wire" / "2.txt").write_text("Crane Corp did not buy Bolt Corp in June.")
    (server.folder / "wire.dial").write_text(RULES)
    page = visit("/maps", store="news.db", entity="Nobody at all")
    expect(page.get_by_role("alert")).to_contain_text("Nobody at all")
    page.get_by_role("button", name="Extract…").click()
    dialog = page.get_by_role("dialog")
    for label, name in ("Rules", "wire.dial"), ("Documents", "wire"):
        dialog.get_by_label(label, exact=True).click()
        page.get_by_role("option", name=name, exact=True).click()
    dialog.get_by_label("Store", exact=True).fill("wired")
    dialog.get_by_role("button", name="Extract").click()
    expect(page.locator(".event-map .entity text", has_text="Acme <b> Corp")).to_be_visible()
    expect(page.locator(".event-map .link")).to_have_count(2)

    page.get_by_role("button", name="Negative", exact=True).click()
    expect(page.locator(".event-map .link")).to_have_count(1)
    page.locator(".event-map .entity", has_text="Crane Corp").click()
    page.locator(".map-side .item", has_text="Bolt Corp").filter(has_not_text="Crane").click()
    expect(page.locator(".sentence .marked")).to_contain_text("Crane Corp did not buy Bolt Corp")
    assert (server.folder / "wired.db").is_file()


def test_extracting_does_not_replace_a_file_that_is_not_a_store(server, visit):
    (own := server.folder / "accounts.db").write_text("My accounts.")
    page = visit("/maps", store="news.db")
    page.get_by_role("button", name="Extract…").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Store", exact=True).fill("accounts")
    dialog.get_by_role("button", name="Extract").click()
    expect(page.get_by_role("alert")).to_contain_text("accounts.db: this exists already")
    assert own.read_text() == "My accounts."
