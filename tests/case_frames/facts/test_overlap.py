import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from case_frames.facts.overlap import non_overlapping

GROUP = st.integers(0, 2)
SPANS = st.lists(st.tuples(st.integers(0, 12), st.integers(1, 5), GROUP, st.integers(0, 2)))


@given(SPANS, st.just(()) | st.tuples(*[st.lists(GROUP)] * 3))
def test_a_span_is_kept_unless_a_better_kept_one_blocks_it(spans, blocks):
    start, size, group, cost = np.array(spans, np.intp).reshape(-1, 4).T
    end, expected = start + size, []
    for new in sorted(range(len(spans)), key=lambda n: (cost[n], start[n], -size[n])):
        rivals = [n for n in expected if group[new] in (blocks[group[n]] if blocks else [group[n]])]
        if not any(start[n] < end[new] and start[new] < end[n] for n in rivals):
            expected.append(new)
    found = non_overlapping(start, end, (cost, "leftmost", "longest"), group, blocks)
    assert found.tolist() == expected
