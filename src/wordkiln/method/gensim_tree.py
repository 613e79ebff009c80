"""The tree of hierarchical softmax as gensim keeps it: each word's turns, and the nodes that they are at.

gensim numbers the nodes from the lightest, and `Tree` from the root. So node n of one is node
`words - 2 - n` of the other, and the rows of `syn1` are in reverse order.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from wordkiln.method.huffman import ROOT, Tree


class _Weight(int):
    """Ordered by its value alone, so that ties fall as they happen to lie in the heap."""

    place: int


def build(counts: np.ndarray) -> Tree:
    """The Huffman tree that gensim makes, which breaks ties otherwise than `Tree.build` does."""
    words = len(counts)
    heap = list(map(_Weight, counts.tolist()))
    for row, leaf in enumerate(heap):
        leaf.place = row
    heapq.heapify(heap)
    links = [ROOT] * (2 * words - 1)
    for node in reversed(range(words - 1)):
        lighter, heavier = heapq.heappop(heap), heapq.heappop(heap)
        links[lighter.place], links[heavier.place] = 2 * node + 1, 2 * node
        parent = _Weight(lighter + heavier)
        parent.place = words + node
        heapq.heappush(heap, parent)
    return Tree(np.array(links[:words], np.int32), np.array(links[words:], np.int32))


def tree_of(codes: Sequence[np.ndarray], points: Sequence[np.ndarray]) -> Tree:
    """Raises ValueError unless the paths are those of one binary tree, with these words as its leaves."""
    nodes = len(points) - 1
    depths = np.fromiter(map(len, points), np.int64)
    if nodes < 1 or not depths.all() or not np.array_equal(depths, np.fromiter(map(len, codes), np.int64)):
        raise ValueError("a word has no path")
    visited, turns = nodes - 1 - np.concatenate(points).astype(np.int64), np.concatenate(codes)
    if not (0 <= visited.min() <= visited.max() < nodes and 0 <= turns.min() <= turns.max() <= 1):
        raise ValueError("a path leaves the tree")
    steps, ends = 2 * visited + 1 - turns.astype(np.int64), np.cumsum(depths)
    links_above = np.roll(steps, 1)
    links_above[ends - depths] = ROOT
    node_links = np.full(nodes, ROOT, np.int32)
    node_links[visited] = links_above
    word_links = steps[ends - 1].astype(np.int32)
    # If every path agrees on what is above a node, climbing ends at a root. Each link must be taken once.
    links = np.sort(np.concatenate((word_links, node_links)))
    if (node_links[visited] != links_above).any() or not np.array_equal(links, np.arange(ROOT, 2 * nodes)):
        raise ValueError("the paths contradict each other")
    return Tree(word_links, node_links)


def paths_of(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """gensim's attributes "code" and "point": arrays of objects, with an array for each word."""
    starts, steps = tree.paths
    bounds = list(map(slice, starts[:-1].tolist(), starts[1:].tolist()))
    turns = (1 - (steps & 1)).astype(np.uint8)
    visited = (len(tree.node_links) - 1 - (steps >> 1)).astype(np.uint32)
    codes, points = (np.fromiter(map(each.__getitem__, bounds), object) for each in (turns, visited))
    return codes, points
