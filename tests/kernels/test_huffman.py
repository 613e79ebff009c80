import heapq

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkiln.method.huffman import Tree
from wordkiln.models.recommend import _tree_logs

COUNTS = st.lists(st.integers(0, 6) | st.integers(1, 10**12), min_size=1, max_size=60)
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def least_cost(counts):
    heap, cost = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        cost += joined
    return cost


def total_probability(tree):
    rng = np.random.default_rng(0)
    syn1, x = rng.normal(size=(len(tree.word_links), 5)), rng.normal(size=5)
    return np.exp(_tree_logs((syn1 @ x)[:, None], tree)[0]).sum()


@seeded
@given(COUNTS)
def test_codes_are_optimal_and_probabilities_sum_to_one(counts):
    tree = Tree.build(np.array(counts))
    starts, links = tree.paths
    assert np.diff(starts) @ counts == least_cost(counts)
    assert total_probability(tree) == pytest.approx(1)
    for word in range(len(counts)):
        assert [divmod(link, 2) for link in links[starts[word] : starts[word + 1]]] == reference.path_of(
            tree, word
        )


@seeded
@given(COUNTS, COUNTS, COUNTS)
def test_a_grown_tree_keeps_every_old_decision(first, second, third):
    tree, counts = Tree.build(np.array(first)), first
    for more in second, third:
        grown = tree.grown(np.array(counts + more))
        assert total_probability(grown) == pytest.approx(1)
        for word in range(len(counts)):
            old_steps = [step for step in reference.path_of(grown, word) if step[0] < len(counts) - 1]
            assert old_steps == reference.path_of(tree, word)
        for word in range(len(counts + more)):
            nodes = [node for node, _ in reference.path_of(grown, word)]
            assert grown.node_depths[nodes].tolist() == list(range(len(nodes)))
        tree, counts = grown, counts + more
