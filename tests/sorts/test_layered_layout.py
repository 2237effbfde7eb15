from itertools import combinations

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from sorts.layout import layered

NODE = st.sampled_from("abcdefghi")


@given(st.lists(st.tuples(NODE, NODE), max_size=16), st.booleans())
def test_nodes_lie_apart_with_parents_on_the_left(links, spare_rows):
    graph = nx.DiGraph(links)
    places, _ = layered(graph, {node: ord(node) for node in graph}, 1, spare_rows)
    assert places.keys() == set(graph)
    for a, b in combinations(places.values(), 2):
        assert abs(a.row - b.row) >= 1 or a.right < b.left or b.right < a.left
    for child, parent in links:
        assert places[parent].right < places[child].left or nx.has_path(graph, parent, child)
