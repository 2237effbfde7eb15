import re

import pytest

import ilp
from case_frames.documents import Annotation, Document

PETS = """
dog(rex). dog(fido). dog(spot). cat(tom). cat(kit). fish(nemo). fish(dory). snake(kaa).
calm(rex). calm(fido). calm(tom). calm(kit). calm(nemo). calm(kaa).
small(fido). small(spot). small(kit). small(nemo). small(dory).
age(rex, 9). age(fido, 4). age(spot, 1). age(tom, 7). age(kit, 2). age(nemo, 1). age(dory, 3).
age(kaa, 12).
kind(rex, collie). kind(fido, pug). kind(spot, pug). kind(tom, tabby). kind(kit, manx).
kind(nemo, carp). kind(dory, carp). kind(kaa, boa).
"""
NAMES = ("rex", "fido", "spot", "tom", "kit", "nemo", "dory", "kaa")
SORTS = """
canine, feline < mammal.  mammal, cold < animal.
collie, pug : canine.  tabby, manx : feline.  carp, boa : cold.
"""


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """A task whose examples a test replaces."""
    folder = tmp_path_factory.mktemp("pets")
    (folder / "bk.pl").write_text(PETS)
    (folder / "exs.pl").write_text("".join(f"pos(ok({name})).\n" for name in NAMES))
    (folder / "pets.sorts").write_text(SORTS)
    with ilp.read_task(folder) as task:
        yield task


@pytest.fixture
def theory(pets):
    """A reviser of a theory for which exactly the named pets should be ok."""
    from dataclasses import replace

    opened = []

    def open_(text, good, bias="", bad=None):
        goals = dict(zip(NAMES, pets.positives, strict=True))
        bad = [name for name in NAMES if name not in good.split()] if bad is None else bad.split()
        positives, negatives = (tuple(goals[n] for n in names) for names in (good.split(), bad))
        task = replace(pets, positives=positives, negatives=negatives)
        opened.append(ilp.reviser("rules.pl", task, text=text))
        opened[-1].set_bias(bias)
        return opened[-1]

    yield open_
    for session in opened:
        session.close()


def tagged(name, marked):
    text, tags = "", []
    for before, slot, filler in re.findall(r"(.*?)(?:<(\w+)>(.*?)</\2>|\Z)", marked, re.DOTALL):
        text += before
        if slot:
            tags.append(Annotation(len(text), len(text) + len(filler), slot))
            text += filler
    return Document(name, text, tuple(tags))


@pytest.fixture
def dial():
    def open_(text, *documents, bias=""):
        corpus = [tagged(f"d{number}", each) for number, each in enumerate(documents)]
        session = ilp.reviser("rules.dial", corpus, text=text)
        session.set_bias(bias)
        return session

    return open_
