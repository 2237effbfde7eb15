import math

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prolog.errors import SortalError
from sorts import parse_sorts

FIRMS = parse_sorts(
    """
    person, organization < agent.
    bank, insurer < organization, lender.
    thrift < bank.
    colour.
    acme, "Time Warner" : organization.
    "time warner" : lender.
    """
)

numbers = st.integers(0, 7)
links = st.lists(st.tuples(numbers, numbers).filter(lambda pair: pair[0] != pair[1]), min_size=1)


def test_levels():
    assert FIRMS.ancestors("thrift", 0) == ("thrift",)
    assert FIRMS.ancestors("thrift", 2) == ("organization", "lender")
    assert FIRMS.ancestors("thrift", 10**9) == ()
    assert FIRMS.descendants("agent", 2) == ("bank", "insurer")
    assert FIRMS.descendants("lender") == ("bank", "insurer", "thrift")


def test_there_may_be_several_least_common_sorts_or_none():
    assert FIRMS.least_common(["thrift", "insurer"]) == ("organization", "lender")
    assert FIRMS.least_common(["thrift", "person"]) == ("agent",)
    assert FIRMS.least_common(["thrift", "colour"]) == FIRMS.least_common([]) == ()


def test_distance_goes_through_a_common_ancestor():
    assert FIRMS.distance("thrift", "person") == 4
    assert FIRMS.distance("organization", "lender") == math.inf


def test_text_finds_members_in_any_case_and_spacing():
    assert FIRMS.declared(" TIME\n warner") == ("organization", "lender")
    assert FIRMS.members["Time Warner"] == ("organization",)
    assert FIRMS.declared("bank") == ()


def test_a_misspelt_sort_gets_a_suggestion():
    with pytest.raises(SortalError, match="Did you mean lender"):
        FIRMS.subsumes("lendr", "bank")


@given(links, st.data())
def test_answers_agree_with_networkx(pairs, data):
    graph = nx.DiGraph([(f"s{max(pair)}", f"s{min(pair)}") for pair in pairs])
    hierarchy = parse_sorts("".join(f"{a} < {b}." for a, b in graph.edges))
    a, b = (data.draw(st.sampled_from(sorted(graph))) for _ in range(2))
    up_a, up_b = (nx.single_source_shortest_path_length(graph, sort) for sort in (a, b))
    common = up_a.keys() & up_b.keys()
    closure = hierarchy.closure(a)

    assert sorted(hierarchy.edges()) == sorted(graph.edges)
    assert set(closure) == set(up_a)
    assert all(closure.index(x) < closure.index(y) for x, y in graph.subgraph(closure).edges)
    assert set(hierarchy.descendants(a)) == nx.ancestors(graph, a)
    assert hierarchy.subsumes(b, a) == nx.has_path(graph, a, b)
    assert hierarchy.depth(a) == nx.dag_longest_path_length(graph.subgraph(closure))
    assert hierarchy.distance(a, b) == min((up_a[s] + up_b[s] for s in common), default=math.inf)
    least = {sort for sort in common if not nx.ancestors(graph, sort) & common}
    assert set(hierarchy.least_common([a, b])) == least
    assert (b in hierarchy.ancestors(a, 2)) == (a in hierarchy.descendants(b, 2))
