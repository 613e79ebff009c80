"""Compiled loops that draw walks.

node2vec (Grover and Leskovec 2016) goes from `previous` through `node` on to a neighbour, with a chance in
proportion to the edge's weight times a bias: 1/p for `previous` itself, 1 for a neighbour of `previous`, and
1/q for any other. A table of those chances for each edge would take the square of the degrees in memory. So
a neighbour is proposed by weight alone, and accepted with a chance in proportion to its bias.
"""

from typing import NamedTuple

import numpy as np
from numba import float64, int64, uint64

from wordkiln._core.jit import entry, helper
from wordkiln._core.random_bits import below, random_bits
from wordkiln.corpus.walks.graph import Graph

LEAST_PROPOSALS = 16
"""After so many refusals, and one more for every four neighbours, a pass over the neighbours is cheaper."""


class Biases(NamedTuple):
    """node2vec's three biases, scaled so that the greatest is 1."""

    back: float
    near: float
    far: float

    @classmethod
    def of(cls, p: float, q: float) -> "Biases":
        least = min(p, 1.0, q)
        return cls(least / p, least, least / q)


@helper
def _fraction(bits: int) -> float:
    """Uniform from 0 up to 1, by the lower half of `bits`."""
    return float64(int64(bits & uint64(2**32 - 1))) / 2.0**32


@helper
def _last_at_most(ordered: np.ndarray, start: int, stop: int, value: float) -> int:
    """The last place in start..stop that holds no more than `value`, or `start`."""
    size = stop - start
    while size > 1:
        half = size >> 1
        start += half * (ordered[uint64(start + half)] <= value)
        size -= half
    return start


@helper
def _neighbour_by_weight(graph: Graph, start: int, stop: int, bits: int) -> int:
    if len(graph.shares_before):
        edge = _last_at_most(graph.shares_before, start, stop, _fraction(bits >> uint64(32)))
    else:
        edge = start + below(bits, stop - start)
    return int64(graph.neighbours[uint64(edge)])


@helper
def _bias(graph: Graph, biases: Biases, previous: int, candidate: int) -> float:
    if candidate == previous:
        return biases.back
    place = _last_at_most(graph.neighbours, graph.starts[previous], graph.starts[previous + 1], candidate)
    return biases.near if graph.neighbours[uint64(place)] == candidate else biases.far


@helper
def _neighbour_by_scan(graph: Graph, biases: Biases, previous: int, start: int, stop: int, seed: int) -> int:
    """One exact draw: each neighbour in turn takes over, by its share of the chances so far."""
    total, chosen = 0.0, start
    for edge in range(start, stop):
        chance = _bias(graph, biases, previous, int64(graph.neighbours[edge]))
        if len(graph.shares_before):
            chance *= (graph.shares_before[edge + 1] if edge + 1 < stop else 1.0) - graph.shares_before[edge]
        total += chance
        if _fraction(random_bits(seed, edge)) * total < chance:
            chosen = edge
    return int64(graph.neighbours[chosen])


@helper
def _neighbour_by_bias(graph: Graph, biases: Biases, previous: int, start: int, stop: int, seed: int) -> int:
    for proposal in range(LEAST_PROPOSALS + (stop - start) // 4):
        bits = random_bits(seed, proposal)
        candidate, bar = _neighbour_by_weight(graph, start, stop, bits), _fraction(bits)
        # Outside the range of `near` and `far`, the verdict needs no search among the neighbours.
        if candidate != previous and bar < min(biases.near, biases.far):
            return candidate
        if candidate != previous and bar >= max(biases.near, biases.far):
            continue
        if bar < _bias(graph, biases, previous, candidate):
            return candidate
    return _neighbour_by_scan(graph, biases, previous, start, stop, ~seed)


@entry
def draw_walks(
    graph: Graph,
    biases: Biases,
    origins: np.ndarray,
    length: int,
    seed: int,
    first_walk: int,
    nodes: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Fill `nodes` with a walk from each origin, and `ends` with where each ends.

    A walk depends on the seed and on its own number alone, so not on which thread draws it.
    """
    is_biased = min(biases.back, biases.near, biases.far) < 1
    filled = 0
    for walk in range(len(origins)):
        walk_seed = random_bits(seed, first_walk + walk)
        previous = node = int64(origins[walk])
        for step in range(length):
            nodes[uint64(filled)] = node
            filled += 1
            start, stop = graph.starts[uint64(node)], graph.starts[uint64(node + 1)]
            if start == stop:
                break
            bits = random_bits(walk_seed, step)
            if is_biased and step > 0 and stop - start > 1:
                previous, node = node, _neighbour_by_bias(graph, biases, previous, start, stop, bits)
            else:
                previous, node = node, _neighbour_by_weight(graph, start, stop, bits)
        ends[walk] = filled


@entry
def number_and_count(nodes: np.ndarray, ids: np.ndarray, counts: np.ndarray, known: int) -> int:
    """Replace nodes by ids in order of first appearance, of which `known` are given; returns how many are.

    `ids` and `counts` have a place for each node, and a node that has not appeared has the id -1.
    """
    for place in range(len(nodes)):
        node = uint64(nodes[place])
        if ids[node] < 0:
            ids[node] = known
            known += 1
        nodes[place] = ids[node]
        counts[node] += 1
    return known
