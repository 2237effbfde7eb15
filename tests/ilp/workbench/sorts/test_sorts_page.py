"""The Sorts page, in Chromium."""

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


def test_a_sort_is_sought_with_its_file_in_the_documents_last_seen(server, visit):
    (server.folder / "raids.sorts").write_text('raider < company.\n"Zorblat" : raider.\n')
    (server.folder / "raids.jsonl").write_text('{"text": "Zorblat bought a plant."}\n')
    visit(source="raids.jsonl", rules="written.dial")
    page = visit("/sorts", sorts="raids.sorts", sort="raider")
    page.get_by_role("link", name="Find it in the documents").click()
    expect(page.locator(".sources .q-chip__content")).to_have_text(["raids.jsonl", "raids.sorts"])
    page.wait_for_selector(".page[data-ready]", state="attached")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".answers")).to_contain_text("Zorblat")


def test_an_ontology_is_shown_with_what_it_declares(server, visit):
    ontology = server.folder / "pets.ttl"
    ontology.write_text(
        "@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        ':LapDog rdfs:subClassOf :HouseDog ; rdfs:label "toy dog" .\n'
        ":HouseDog owl:disjointWith :HouseCat .\n"
        ":chases a owl:ObjectProperty ; rdfs:domain :HouseDog ; rdfs:range :HouseCat .\n"
    )
    (server.folder / "pets.sorts").write_text('import "pets.ttl".\n')
    for file in "pets.ttl", "pets.sorts":
        page = visit("/sorts", sorts=file, sort="lap_dog")
        details = page.locator(".sort-details")
        for text in "toy dog", "http://example.org/LapDog", "Disjoint from (1)":
            expect(details).to_contain_text(text)
        expect(details).to_contain_text("predicate chases(house_dog, house_cat).")
