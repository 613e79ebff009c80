"""A model's words, and all that training derives from their counts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from wordkiln._core.lookups import rows_of
from wordkiln.errors import VocabularyError
from wordkiln.method.huffman import Tree
from wordkiln.method.sampling import Noise, keep_probabilities

Word = str | int
# A chance of being kept is stored as a whole number of these parts, as in gensim's "sample_int".
SAMPLE_PARTS = 2**32 - 1
NEW = -1
"""In place of a row: the word has none."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Word `keys[i]` owns row i of the weights.

    Nothing here is changed in place, so the tables that are derived from it are made once and kept.
    """

    keys: list[Word]
    counts: np.ndarray
    keep_parts: np.ndarray
    """The chance that subsampling keeps each word, or 0 where it is to follow from the counts."""
    sample: float | None = None
    """The setting under which `keep_parts` holds."""
    tree: Tree | None = None
    _noises: dict[float, Noise] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        # The kernels look words up in these tables unchecked.
        leaves = len(self.tree.word_links) if self.tree else len(self)
        if not len(self) == len(self.keep_parts) == leaves:
            raise VocabularyError(
                f"{len(self):,} counts need as many chances of being kept and places in the tree, "
                f"not {len(self.keep_parts):,} and {leaves:,}."
            )

    @classmethod
    def of(cls, keys: Sequence[Word], counts: np.ndarray, sample: float, tree: bool = False) -> "Vocabulary":
        """Of counted words. `tree` builds the Huffman tree that hierarchical softmax needs."""
        counts = np.array(counts, np.int64)
        return cls(
            list(keys), counts, keep_parts(counts, sample), sample, Tree.build(counts) if tree else None
        )

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls([], np.zeros(0, np.int64), np.zeros(0, np.uint32))

    def __len__(self) -> int:
        return len(self.counts)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Without the derived tables.
        return Vocabulary, tuple(getattr(self, part.name) for part in fields(self) if part.init)

    @functools.cached_property
    def index(self) -> dict[Word, int]:
        """Of equal keys the first counts, as in `KeyedVectors`."""
        return dict(zip(reversed(self.keys), reversed(range(len(self.keys))), strict=True))

    @functools.cached_property
    def tokens(self) -> int:
        """The sum of the counts."""
        return int(self.counts.sum())

    def rows_of(self, words: Sequence[Word]) -> np.ndarray:
        """Each word's row, or NEW."""
        return rows_of(words, self.index)

    @functools.cached_property
    def keep(self) -> np.ndarray:
        """The chance that subsampling keeps each word."""
        if self.keep_parts.all():
            return self.keep_parts / SAMPLE_PARTS
        from_counts = keep_probabilities(self.counts, self.sample or 0) if self.counts.any() else 1
        return np.where(self.keep_parts > 0, self.keep_parts / SAMPLE_PARTS, from_counts)

    def noise(self, exponent: float) -> Noise:
        if exponent not in self._noises:
            self._noises.clear()
            self._noises[exponent] = Noise.of(self.counts, exponent)
        return self._noises[exponent]

    def with_sample(self, sample: float) -> "Vocabulary":
        if sample == self.sample:
            return self
        return replace(self, keep_parts=keep_parts(self.counts, sample), sample=sample)

    def with_tree(self) -> "Vocabulary":
        return self if self.tree else replace(self, tree=Tree.build(self.counts))

    def trace(self, keys: Sequence[Word], counts: np.ndarray) -> np.ndarray:
        """The row here that each of `keys` descends from, or NEW.

        A key that stands where a vanished one stood is that word under a new name. Where words have also
        come or gone, it must have that word's count too.
        """
        sources = self.rows_of(keys)
        is_vanished = np.ones(len(self), bool)
        is_vanished[sources[sources != NEW]] = False
        unknown = np.flatnonzero(sources[: len(self)] == NEW)
        renamed = unknown[is_vanished[unknown]]
        if len(keys) != len(self):
            renamed = renamed[counts[renamed] == self.counts[renamed]]
        sources[renamed] = renamed
        return sources

    def rearranged(
        self, keys: Sequence[Word], sources: np.ndarray, counts: np.ndarray, keep_parts: np.ndarray
    ) -> "Vocabulary":
        """This vocabulary grown, reordered or cut down to `keys`, which descend from the rows `sources`.

        Each word keeps its place in the tree, and so the nodes' weights keep their meaning.
        """
        tree = None
        if self.tree:
            is_new = sources == NEW
            leaves = np.where(is_new, len(self) + np.cumsum(is_new) - 1, sources)
            leaf_counts = np.pad(self.counts, (0, int(is_new.sum())))
            leaf_counts[leaves] = counts
            tree = self.tree.grown(leaf_counts).take(leaves)
        return Vocabulary(
            list(keys), counts.astype(np.int64), keep_parts.astype(np.uint32), self.sample, tree
        )


def keep_parts(counts: np.ndarray, sample: float) -> np.ndarray:
    return np.ceil(keep_probabilities(counts, sample) * SAMPLE_PARTS).astype(np.uint32)


def taken(values: np.ndarray, sources: np.ndarray, fill: float, out: np.ndarray | None = None) -> np.ndarray:
    """What `values` has for each word, after the words were rearranged. New words get `fill`."""
    result = np.empty((len(sources), *values.shape[1:]), values.dtype) if out is None else out
    if len(values):
        np.take(values.astype(result.dtype, copy=False), sources, axis=0, out=result, mode="clip")
    result[(sources == NEW) | (sources >= len(values))] = fill
    return result
