"""A graph as sorted lists of neighbours, in memory that follows its edges."""

from typing import NamedTuple

import numpy as np

_NODE_BITS = 32


class Graph(NamedTuple):
    """The neighbours of node `n` are `neighbours[starts[n] : starts[n + 1]]`, in rising order."""

    starts: np.ndarray
    neighbours: np.ndarray
    shares_before: np.ndarray
    """For each edge, the share of its node's weight that the edges before it have. Empty without weights."""

    @classmethod
    def of(cls, pairs: np.ndarray, weights: np.ndarray | None, nodes: int, *, directed: bool) -> "Graph":
        """An edge that `pairs` has twice counts once, and its weights add up."""
        if weights is not None and not weights.all():
            pairs, weights = pairs[weights > 0], weights[weights > 0]
        edges = _packed(pairs[:, 0], pairs[:, 1])
        if not directed:
            is_two_way = pairs[:, 0] != pairs[:, 1]
            edges = np.concatenate((edges, _packed(pairs[:, 1], pairs[:, 0])[is_two_way]))
            weights = None if weights is None else np.concatenate((weights, weights[is_two_way]))
        if weights is not None:
            weights = weights[np.argsort(edges, kind="stable")]
        edges.sort()
        is_first = np.ones(len(edges), bool)
        is_first[1:] = edges[1:] != edges[:-1]
        edges = edges[is_first]
        starts = np.searchsorted(edges, np.arange(nodes + 1, dtype=np.int64) << _NODE_BITS)
        neighbours = edges.astype(np.int32)  # The cast keeps the lower half.
        del edges
        if weights is None or not len(weights):
            return cls(starts, neighbours, np.empty(0))
        weights = np.add.reduceat(weights, np.flatnonzero(is_first))
        return cls(starts, neighbours, _shares_before(weights, starts))


def _packed(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each edge as one number, which sorts by source and then by target."""
    edges = sources.astype(np.int64)
    edges <<= _NODE_BITS
    edges |= targets
    return edges


def _shares_before(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    degrees = np.diff(starts)
    firsts, degrees = starts[:-1][degrees > 0], degrees[degrees > 0]
    # Shares are summed, not weights, so that a node's light edges are not lost behind another's heavy ones.
    weights /= np.repeat(np.add.reduceat(weights, firsts), degrees)
    shares = np.zeros(len(weights))
    np.cumsum(weights[:-1], out=shares[1:])
    shares -= np.repeat(shares[firsts], degrees)
    return shares
