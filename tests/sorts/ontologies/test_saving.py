"""What is written reads back to the same hierarchy."""

import subprocess
from itertools import combinations

import pytest
import rdflib
from hypothesis import assume, given
from hypothesis import strategies as st

from prolog.errors import SortalError
from prolog.swipl import installation
from sorts import load_sorts, parse_sorts, save_sorts, wordnet
from sorts.loading import build
from sorts.statements import Disjoint, Equivalent, Identifier, Labels, Members, Signature, Subsorts

FORMATS = pytest.mark.parametrize("suffix", [".sorts", ".ttl", ".pl"])
SORTS = "a", "b_c", "Big Cat", "é'\"\\", "label", "7", "q1", "atom"
IRIS = "http://x.org/#A", "http://x.org/Q1", "http://y.org/B.c", "Z:1", "no iri", "http://x.org/p"
FIRMS = """
person, organization < agent. bank < organization, lender. vehicle.n.01 < asset.n.01.
crate < container. container < shippable. wheels = car. acme, 3, france : bank. bob : professor.
disjoint person, container. predicate owns(agent, vehicle). function s(bank) : container.
label car : "motor". label france : "FR". iri person : "http://xmlns.com/foaf/0.1/Person".
iri car : "http://x.org/Car". iri france : "http://x.org/FR".
"""


def some(items, fewest=1):
    return st.lists(items, min_size=fewest, max_size=3).map(tuple)


sorts = st.sampled_from(SORTS)
arguments = sorts | st.sampled_from(["any", "integer", "float", "number", "list"])
names = sorts | st.sampled_from(["m", "M n"])
predicates = st.sampled_from(["p", "length", "a"])
statements = st.one_of(
    st.sampled_from([Subsorts((a,), (b,)) for a, b in combinations(SORTS, 2)]),
    st.builds(Members, some(names | st.sampled_from([3, -2.5])), some(sorts)),
    st.builds(Equivalent, st.tuples(sorts, st.sampled_from(["alias", "A b", "a"]))),
    st.builds(Disjoint, some(sorts, 2)),
    st.builds(Signature, predicates, st.tuples(arguments, arguments)),
    st.builds(Signature, predicates, some(arguments), st.none() | sorts),
    st.builds(Labels, names, some(st.sampled_from(["one", 'T"wo', "trois é", "4"]))),
    st.builds(Identifier, names | predicates | st.just("alias"), st.sampled_from(IRIS)),
)


def meaning(hierarchy):
    """All but the order of things."""
    tables = hierarchy.links, hierarchy.members, hierarchy.labels
    pairs = {frozenset(p) for group in hierarchy.disjoint_groups for p in combinations(group, 2)}
    return (
        [{(key, value) for key, values in each.items() for value in values} for each in tables],
        *(set(hierarchy.own_sorts), hierarchy.aliases, hierarchy.iris, hierarchy.lexicon.renamed),
        *(pairs, set(hierarchy.axioms.signatures), set(hierarchy.axioms.redefined)),
    )


@FORMATS
@given(st.lists(statements, min_size=4, max_size=14))
def test_any_hierarchy_reads_back(tmp_path_factory, suffix, written):
    try:
        hierarchy = build([Subsorts(SORTS), Members(("m", "M n"), ("a",)), *written])
    except SortalError:
        assume(False)
    save_sorts(hierarchy, path := tmp_path_factory.mktemp("saved") / f"h{suffix}")
    assert meaning(load_sorts(path)) == meaning(hierarchy)


@FORMATS
def test_a_hierarchy_on_wordnet_reads_back(tmp_path, suffix):
    hierarchy = parse_sorts(FIRMS, base=wordnet())
    save_sorts(hierarchy, path := tmp_path / f"h{suffix}")
    assert meaning(load_sorts(path, wordnet())) == meaning(hierarchy)


def test_turtle_has_the_original_iris(load, write, tmp_path):
    text = ":BigCat rdfs:subClassOf :Animal . :leo a :BigCat . :eats rdfs:range :Animal ."
    save_sorts(load(text)[0], tmp_path / "out.ttl")
    original = rdflib.Graph().parse(write("zoo.ttl", text))
    assert set(original) < set(rdflib.Graph().parse(tmp_path / "out.ttl"))


def test_prolog_runs_in_plain_swipl(tmp_path):
    save_sorts(parse_sorts(FIRMS, base=wordnet()), path := tmp_path / "h.pl")
    goal = "setof(X, isa(X, agent), Xs), print(Xs), \\+ isa(bob, bank)"
    command = [installation().path, "-q", "-g", goal, "-t", "halt", path]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (0, "[3,acme,bob,france]", "")


@FORMATS
def test_only_an_unedited_output_is_replaced(tmp_path, suffix):
    path = tmp_path / f"h{suffix}"
    save_sorts(parse_sorts("a."), path)
    save_sorts(parse_sorts("b."), path)
    path.write_text(path.read_text().replace("b", "c"))
    with pytest.raises(SortalError, match="exists already"):
        save_sorts(parse_sorts("a."), path)
    save_sorts(parse_sorts("a."), path, force=True)
    assert list(load_sorts(path)) == ["a"]
