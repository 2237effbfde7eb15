"""A folder with an ontology, `pos.txt` and `neg.txt` is a task. Any hierarchy file gives sorts."""

import random

import pytest

import ilp
from ilp.tasks.formats.read_task import is_task
from ilp.tasks.judging import judge
from prolog import SortalError, format_clause

SPACE = "http://example.org/town#"
PREFIXES = f"""\
@prefix : <{SPACE}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Dog rdfs:subClassOf :Pet . :Cat rdfs:subClassOf :Pet . :Fish rdfs:subClassOf :Pet .
:Bank rdfs:subClassOf :Firm . :Farm rdfs:subClassOf :Firm .
:ownsPet rdfs:domain :Person ; rdfs:range :Pet .
"""
CHANCE = random.Random(0)
PEOPLE = {
    f"Person{n}": {
        "pets": CHANCE.choices(["Dog", "Cat", "Fish"], k=CHANCE.randrange(4)),
        "age": CHANCE.randrange(18, 80),
        "height": CHANCE.choice([150.5, 160.5, 170.5, 180.5, "unknown"]),
        "born": f"{CHANCE.randrange(1950, 2000)}-0{CHANCE.randrange(1, 10)}-15",
        "smokes": CHANCE.random() < 0.4,
        "city": CHANCE.choice(["New York", "Oslo", "Lima"]),
        "firm": CHANCE.randrange(30),
        "friend": f"Person{CHANCE.randrange(70)}",
    }
    for n in range(70)
}


def turtle():
    lines = [f":Firm{n} a :{'Bank' if n % 3 else 'Farm'} ." for n in range(30)]
    for name, person in PEOPLE.items():
        height = person["height"] if person["height"] != "unknown" else '"unknown"'
        lines.append(
            f':{name} a :Person ; :hasAge {person["age"]} ; :born "{person["born"]}"^^xsd:date ;'
            f' :smokes {str(person["smokes"]).lower()} ; :city "{person["city"]}" ;'
            f" :height {height} ; :likes :{person['friend']} ."
            f" :Firm{person['firm']} :employs :{name} ."
        )
        for n, kind in enumerate(person["pets"]):
            lines.append(f":{name} :ownsPet :{name}Pet{n} . :{name}Pet{n} a :{kind} .")
    return PREFIXES + "\n".join(lines) + '\n:Person1 rdfs:label "Ann Lee" .\n'


TOWN = turtle()


def listed(holds):
    sides = ([n for n, person in PEOPLE.items() if bool(holds(person)) == s] for s in (True, False))
    positives, negatives = ("".join(f"{SPACE}{name}\n" for name in side) for side in sides)
    return {"town_ttl": TOWN, "pos_txt": positives, "neg_txt": negatives}


def body(theory):
    (clause,) = theory.clauses
    return " ".join(format_clause(clause).split()[2:])


@pytest.mark.parametrize(
    ("holds", "expected"),
    [
        (lambda p: "Dog" in p["pets"], "owns_pet(Person, Pet), isa(Pet, dog)."),
        (lambda p: not p["pets"], r"\+ owns_pet(Person, _)."),
        (lambda p: "Dog" not in p["pets"], r"\+ (owns_pet(Person, Pet), isa(Pet, dog))."),
        (lambda p: {*p["pets"]} <= {"Cat"}, r"\+ (owns_pet(Person, Pet), \+ isa(Pet, cat))."),
        (lambda p: p["firm"] % 3 == 0, "employs(Firm, Person), isa(Firm, farm)."),
        (lambda p: p["age"] >= 50, "has_age(Person, Age), Age >= 5"),
        (lambda p: p["born"] < "1970", "born(Person, Born), Born @=< '196"),
        (lambda p: p["height"] in (170.5, 180.5), "height(Person, Height), number_at_least("),
        (lambda p: len(p["pets"]) > 1, "owns_pet_count(Person, Count), Count >= 2."),
        (lambda p: p["firm"] == 7, "employs(firm7, Person)."),
        (lambda p: p["smokes"], "smokes(Person, true)."),
        (lambda p: p["city"] != "New York", r"\+ city(Person, 'New York')."),
        (
            lambda p: "Cat" in PEOPLE[p["friend"]]["pets"],
            "likes(Person, Person2), owns_pet(Person2, Pet), isa(Pet, cat).",
        ),
    ],
)
def test_a_known_concept_is_learned(read, said, holds, expected):
    theory = ilp.induce(read(**listed(holds)))
    assert body(theory).startswith(expected)
    assert theory.verdict.accuracy == 1 and not said


@pytest.mark.parametrize("dialect", ["aleph", "popper", "prolog"])
def test_a_theory_runs_on_the_converted_task(folder, tmp_path_factory, swipl, dialect):
    task = folder(**listed(lambda p: p["born"] < "1975" and "Dog" in p["pets"]))
    theory = ilp.induce(task)
    written = ilp.export(task, None, dialect, tmp_path_factory.mktemp("out") / "task")
    if dialect == "prolog":
        goal = "setof(P, target(P), All), length(All, N), print(N)"
        assert int(swipl(goal, written.read_text(), theory.text)) == len(theory.verdict.positives)
    else:
        with ilp.read_task(written) as again:
            assert judge(again, theory.text).accuracy == 1


def test_every_way_to_name_an_individual(read, said):
    lines = [
        "\ufeff# People",
        f"<{SPACE}Person2>",
        f'"{SPACE}Person3",  # a comment',
        "",
        "  town:Person4 ",
        ":Person5 .",
        "'Person6'",
        "person7 % another",
        "Ann Lee",
        f"{SPACE}Person2",
    ]
    task = read(town_ttl=TOWN, pos_txt="\r\n".join(lines))
    assert list(map(str, task.positives)) == [
        *(f"target(person{n})" for n in range(2, 8)),
        "target(ann_lee)",
    ]
    assert not task.negatives and not said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Person1\nPersn2\n", r"pos.txt:2: .* no individual Persn2.* Did you mean Person2\?"),
        ("http://example.com/Person2", rf"pos.txt:1: .* Did you mean {SPACE}Person2\?"),
        ("Person1\nPerson2\nPerson3 Person4\n", "pos.txt:3: this line names 2 individuals"),
        ("# none\n", "there are no positive examples"),
    ],
)
def test_a_bad_line_is_an_error(read, text, message):
    with pytest.raises(SortalError, match=f"(?s){message}"):
        read(town_ttl=TOWN, pos_txt=text)


def test_a_local_name_in_two_namespaces_is_an_error(read):
    with pytest.raises(SortalError, match="Person1 names several individuals"):
        read(town_ttl=TOWN + "<http://other.org/Person1> a :Person .", pos_txt="Person1")


def test_an_individual_in_both_files_is_reported(read, said):
    read(town_ttl=TOWN, pos_txt="Person1\nPerson2\n", neg_txt="Person3\n:Person2\n")
    assert said[0].startswith("neg.txt:2: person2 is also a positive example, at line 2")


def test_without_negatives_the_other_individuals_stand_in(read):
    dogs = [f"{n}Pet{i}" for n, p in PEOPLE.items() for i, k in enumerate(p["pets"]) if k == "Dog"]
    assert body(ilp.induce(read(town_ttl=TOWN, pos_txt="\n".join(dogs)))) == "isa(Pet, dog)."


def test_two_names_make_a_binary_target(read):
    pairs = [(name, PEOPLE[person["friend"]]["friend"]) for name, person in PEOPLE.items()]
    others = [pair for name in PEOPLE if (pair := (name, "Person9")) not in pairs]
    positives, negatives = ("".join(f"{a}\t{b}\n" for a, b in side) for side in (pairs, others))
    task = read({"target": "second_hand"}, town_ttl=TOWN, pos_txt=positives, neg_txt=negatives)
    theory = ilp.induce(task)
    assert task.targets == (("second_hand", 2),) and theory.verdict.accuracy == 1
    assert [goal.name for goal in theory.clauses[0].body] == ["likes", "likes"]


def test_a_binary_target_may_compare_data_values(read):
    pairs = [(a, b, PEOPLE[a]["born"] < PEOPLE[b]["born"]) for a in PEOPLE for b in [*PEOPLE][2:6]]
    positives, negatives = ("".join(f"{a} {b}\n" for a, b, s in pairs if s == on) for on in (1, 0))
    theory = ilp.induce(read(town_ttl=TOWN, pos_txt=positives, neg_txt=negatives))
    assert theory.verdict.accuracy == 1 and body(theory).endswith("Born @< Born2.")


def test_rules_beside_the_ontology(read):
    rules = "pets(P, N) :- isa(P, person), aggregate_all(count, owns_pet(P, _), N).\n"
    rules += "pair(P) :- pets(P, 2).\nlikes(person2, person2).\n"
    task = read(**listed(lambda p: len(p["pets"]) == 2), bk_pl=rules)
    assert body(ilp.induce(task)) == "pair(Person)."
    assert len(task.background.prolog.solutions("likes(_, X)")) == len(PEOPLE) + 1


def test_the_layout_of_sml_bench(tmp_path):
    files = listed(lambda p: p["smokes"])
    places = {"data/town.ttl": TOWN, **{f"lp/1/{s}.txt": files[f"{s}_txt"] for s in ("pos", "neg")}}
    for name, text in places.items():
        (tmp_path / "owl" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "owl" / name).write_text(text)
    for path in tmp_path, tmp_path / "owl/lp/1":
        assert ilp.cross_validate(path, 2)["accuracy"].mean() == 1


def test_the_terms_of_an_obo_file_may_be_the_examples(read):
    stanzas = (f"[Term]\nid: X:{n}\nname: part {n}\nis_a: X:{n // 10}\n" for n in range(10, 30))
    obo = "[Term]\nid: X:1\nname: organ\n\n[Term]\nid: X:2\nname: cell\n\n" + "\n".join(stanzas)
    positives, negatives = ("".join(f"X:{n + m}\n" for m in range(10)) for n in (10, 20))
    task = read(x_obo=obo, pos_txt=positives, neg_txt=negatives)
    assert body(ilp.induce(task)).endswith(", organ).")


def test_texts_called_pos_and_neg_are_no_task(folder):
    assert not is_task(folder(pos_txt="A fine film.", neg_txt="A dull film."))


PROLOG_TASK = {"bk_pl": "big(rex).\n", "exs_pl": "pos(t(rex)).\nneg(t(tom)).\n"}
PETS = PREFIXES + ":Rex a :Dog . :Tom a :Cat .\n"
EDGES = "child,parent\ndog,pet\ncat,pet\n"


@pytest.mark.parametrize(
    "files",
    [
        {"pets_ttl": PETS},
        {"pets_csv": EDGES},
        {"pets_pl": "subsort(dog, pet).\nsubsort(cat, pet).\n"},
        {"pets_ttl": PETS, "main_sorts": 'import "pets.ttl".'},
        {"a_sorts": "dog < pet.", "b_sorts": 'import "a.sorts". cat < pet.'},
        {"pets_sorts": "dog, cat < pet.", "family_csv": EDGES.replace("pet", "ann")},
        {"pets_ttl": PETS, "data_csv": "name,age\nrex,3\n", "helper_pl": "old(X) :- big(X).\n"},
    ],
)
def test_any_hierarchy_file_gives_a_task_its_sorts(read, said, files):
    assert read(**PROLOG_TASK, **files).hierarchy.children("pet")[:2] == ("cat", "dog")
    assert not said


@pytest.mark.parametrize(
    "files",
    [
        {"data_csv": "name,age\nrex,3\n", "notes_txt": "dog < pet."},
        {"family_csv": EDGES, "bk_pl": "big(rex).\nfile('family.csv').\n"},
        {"kinds_pl": "subsort(dog, pet).\n", "bk_pl": ":- consult(kinds).\nbig(rex).\n"},
    ],
)
def test_the_data_of_a_task_is_no_hierarchy(read, said, files):
    assert read(**PROLOG_TASK | files).hierarchy is None and not said


def test_a_saved_theory_is_no_hierarchy(read, said, tmp_path):
    zoo = "\n".join(f"d{n} : dog. c{n} : cat." for n in range(4)) + " dog, cat < pet."
    examples = "".join(f"pos(t(d{n})).\nneg(t(c{n})).\n" for n in range(4))
    ilp.induce(read(exs_pl=examples, zoo_sorts=zoo)).save(tmp_path / "theory.pl")
    (tmp_path / "zoo.sorts").unlink()
    assert read(**PROLOG_TASK).hierarchy is None


def test_a_file_that_cannot_serve_as_a_hierarchy_is_reported(read, said):
    assert read(**PROLOG_TASK, dump_ttl="this is not Turtle").hierarchy is None
    assert "dump.ttl is not taken for the task's hierarchy" in said[0]
