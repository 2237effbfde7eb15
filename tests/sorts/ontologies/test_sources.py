"""Imports, the texts that models embed, and the cache."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from prolog.errors import SortalError, SortalWarning
from prolog.sandbox import sandbox
from prolog.support.files import files_read
from sorts import cache, load_sorts, parse_sorts, sorts_sources, sources
from sorts.clashes import clashes


@pytest.fixture
def zoo(write):
    write("parts/cats.ttl", ":Lion rdfs:subClassOf :Cat . [] owl:imports <http://x.org/base/> .")
    write("parts/base.obo", "[Term]\nid: http://example.org/zoo#Cat\nis_a: animal")
    write("parts/birds.csv", "child,parent\nowl,animal")
    write("parts/fish.pl", "subsort(cod, animal).")
    write("parts/a.sorts", 'import "../zoo.sorts". import "birds.csv".\nrex : dog.')
    imports = "".join(f'import "parts/{n}".\n' for n in ("cats.ttl", "a.sorts", "fish.pl"))
    text = 'import "parts/birds.csv". % import "no".\ndog < animal. disjoint dog, "Lion".'
    return write("zoo.sorts", imports + text)


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Everything is cached. The list gets an item whenever a hierarchy is made afresh."""
    monkeypatch.setenv("SORTAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "SMALLEST_CACHED", 0)
    monkeypatch.setattr(sources, "SMALLEST_CACHED", 0)
    calls, build = [], sources.build
    monkeypatch.setattr(sources, "build", lambda *given: calls.append(1) or build(*given))
    return calls


def state(hierarchy):
    return cache.hierarchy_to_json(hierarchy)


def test_imports_of_every_format_with_a_diamond_and_a_cycle(zoo):
    with files_read() as read:
        hierarchy = load_sorts(zoo)
    assert hierarchy.descendants("animal") == ("cat", "cod", "dog", "owl", "lion")
    assert hierarchy.members == {"rex": ("dog",)} and hierarchy.disjoint("dog", "lion")
    assert set(read) == {zoo, *(zoo.parent / "parts").iterdir()}


def test_the_sources_give_the_same_hierarchy_and_read_no_file(zoo):
    hierarchy, texts = None, sorts_sources(zoo)
    with files_read() as read:
        for text, file in texts:
            hierarchy = parse_sorts(text, file, hierarchy)
    assert state(hierarchy) == state(load_sorts(zoo)) and not read


def test_a_text_cannot_import(zoo):
    with files_read() as read, pytest.raises(SortalError, match=":1: only a file can import"):
        parse_sorts('import "parts/birds.csv".', zoo)
    assert not read


@pytest.mark.parametrize(
    ("name", "words"), [("http://localhost/a.owl", "nothing is fetched"), ("b.owl", "no file")]
)
def test_a_bad_import_is_named(write, name, words):
    with pytest.raises(SortalError, match=f"a.sorts:2: .*{words}"):
        load_sorts(write("a.sorts", f'a.\nimport "{name}".'))


def test_an_import_stays_in_the_sandbox_even_if_it_is_cached(zoo, builds):
    load_sorts(inner := zoo.parent / "parts/a.sorts")
    with sandbox(inner.parent), pytest.raises(SortalError, match="outside the folder"):
        load_sorts(inner)


def test_owl_imports_are_local_files_or_are_named(write, builds):
    path = write("a.ttl", "[] owl:imports <http://localhost/one>, <http://localhost/two.owl> .")
    write("lib/first.ttl", ":A a owl:Class .")
    write(
        "catalog-v001.xml",
        '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><group>'
        '<uri name="http://localhost/one" uri="lib/first.ttl"/></group></catalog>',
    )
    for _ in range(2):
        with pytest.warns(SortalWarning, match="no local file for http://localhost/two.owl$"):
            assert list(load_sorts(path)) == ["a"]
    write("two.ttl", ":B a owl:Class .")
    assert list(load_sorts(path)) == ["a", "b"] and len(builds) == 2


def test_the_cache_gives_the_same_hierarchy_until_an_input_changes(zoo, write, builds):
    first = load_sorts(zoo)
    builds.clear()
    with files_read() as read:
        second = load_sorts(zoo)
    assert state(second) == state(first) and not builds and len(set(read)) == 6
    assert pickle.loads(pickle.dumps(second)).declarations == first.declarations
    assert "x" in load_sorts(zoo, parse_sorts("x."))
    write("parts/base.obo", "[Term]\nid: http://example.org/zoo#Cat\nis_a: beast")
    assert load_sorts(zoo).parents("cat") == ("beast",)
    assert any("cat < beast." in text for text, _ in sorts_sources(zoo))


def test_a_cached_text_still_explains_its_clashes(builds):
    text = "a. b. disjoint a, b.\n1.5, 2 : a, b."
    first, second = parse_sorts(text, "f"), parse_sorts(text, "f")
    assert len(builds) == 1 and second.members == first.members
    assert list(map(str, clashes(second))) == list(map(str, clashes(first))) != []


@pytest.mark.parametrize("damage", [lambda d: d[:-9], lambda d: d.replace(b"cod", b"eel")])
def test_a_damaged_entry_is_made_again(zoo, builds, tmp_path, damage):
    expected = state(load_sorts(zoo))
    [entry] = (tmp_path / "cache/hierarchies").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert state(load_sorts(zoo)) == expected


def test_loading_needs_no_cache_and_may_share_one(zoo, builds, tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    expected = state(load_sorts(zoo))
    (tmp_path / "cache").unlink()
    with ThreadPoolExecutor(4) as pool:
        assert all(state(each) == expected for each in pool.map(load_sorts, [zoo] * 8))
    assert len(list((tmp_path / "cache/hierarchies").iterdir())) == 1


def test_the_cache_keeps_only_recent_entries(builds, tmp_path):
    for number in range(cache.MOST_ENTRIES + 3):
        parse_sorts(f"a{number}.")
    assert len(list((tmp_path / "cache/hierarchies").iterdir())) == cache.MOST_ENTRIES
