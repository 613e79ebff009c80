"""The binary tree of hierarchical softmax."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

ROOT = -1
# The kernels read this many links at a time, also at the end of the last path.
PATH_PADDING = 16


@dataclass(frozen=True, eq=False)
class Tree:
    """Each word and each inner node has a link up: `2 * parent + t`, where t = 1 − code bit; or ROOT.

    Inner node n owns row n of `syn1`.
    """

    word_links: np.ndarray
    node_links: np.ndarray

    @classmethod
    def build(cls, counts: np.ndarray) -> "Tree":
        """Huffman's tree, its inner nodes numbered from the heaviest, which is the root."""
        words = len(counts)
        links = np.full(2 * words - 1, ROOT, np.int32)
        waiting = np.argsort(counts, kind="stable")
        weights = counts[waiting].astype(np.int64)
        unborn = words - 1
        while unborn:
            # No new node is lighter than the first, so all up to that weight can be paired in one go.
            paired = int(np.searchsorted(weights, weights[0] + weights[1], side="right")) // 2 * 2
            parents = unborn - 1 - np.arange(paired // 2)
            links[waiting[:paired:2]] = 2 * parents + 1
            links[waiting[1:paired:2]] = 2 * parents
            unborn -= len(parents)
            weights = np.concatenate((weights[paired:], weights[:paired:2] + weights[1:paired:2]))
            order = np.argsort(weights, kind="stable")
            weights, waiting = weights[order], np.concatenate((waiting[paired:], words + parents))[order]
        return cls(links[:words], links[words:])

    def grown(self, counts: np.ndarray) -> "Tree":
        """This tree with the words that `counts` has beyond it. Old nodes keep their numbers and sides.

        The new words' own Huffman tree becomes the sibling of the old word or node that is nearest in weight.
        """
        words, nodes = len(self.word_links), len(self.node_links)
        if len(counts) == words:
            return self
        starts, paths = self.paths
        node_weights = np.bincount(paths >> 1, np.repeat(counts[:words], np.diff(starts)), nodes)
        sibling = np.abs(np.concatenate((counts[:words], node_weights)) - counts[words:].sum()).argmin()
        old = np.concatenate((self.word_links, self.node_links))
        fork_link, old[sibling] = old[sibling], 2 * nodes + 1
        branch = Tree.build(counts[words:])
        new_words, new_nodes = (
            np.where(links == ROOT, 2 * nodes, links + 2 * (nodes + 1))
            for links in (branch.word_links, branch.node_links)
        )
        return Tree(
            np.concatenate((old[:words], new_words), dtype=np.int32),
            np.concatenate((old[words:], [fork_link], new_nodes), dtype=np.int32),
        )

    def take(self, rows: np.ndarray) -> "Tree":
        """This tree for the words of `rows`, in that order."""
        return Tree(self.word_links[rows], self.node_links)

    @cached_property
    def depth(self) -> int:
        return int(np.diff(self.paths[0]).max())

    @cached_property
    def node_depths(self) -> np.ndarray:
        """The root's is 0. Each turn doubles the distance to the ancestors that have been reached."""
        has_parent = self.node_links != ROOT
        ancestors = np.where(has_parent, self.node_links >> 1, np.arange(len(has_parent), dtype=np.int32))
        depths = has_parent.astype(np.int32)
        while (further := depths[ancestors]).any():
            depths, ancestors = depths + further, ancestors[ancestors]
        return depths

    @property
    def paths(self) -> tuple[np.ndarray, np.ndarray]:
        """(starts, links): word w's links from the root down are links[starts[w]:starts[w + 1]]."""
        starts, links = self.padded_paths
        return starts, links[:-PATH_PADDING]

    @cached_property
    def padded_paths(self) -> tuple[np.ndarray, np.ndarray]:
        levels = []
        words = np.flatnonzero(self.word_links != ROOT).astype(np.int32)
        links = self.word_links[words]
        depths = np.zeros(len(self.word_links), np.int64)
        while len(words):
            levels.append((words, links))
            depths[words] += 1
            links = self.node_links[links >> 1]
            if not (climbing := links != ROOT).all():
                words, links = words[climbing], links[climbing]
        starts = np.concatenate(([0], np.cumsum(depths)))
        paths = np.zeros(starts[-1] + PATH_PADDING, np.int32)
        for height, (words, links) in enumerate(levels, 1):
            paths[starts[1:][words] - height] = links
        return starts, paths

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, np.ndarray]]:
        # Without the paths, which are many times as large.
        return Tree, (self.word_links, self.node_links)
