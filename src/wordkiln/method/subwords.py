"""Character n-grams: fastText's way to cut and hash them, and the table of their vectors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from wordkiln._core.checks import whole_number
from wordkiln._core.parallel import map_in_order

MAX_NGRAM_LENGTH = 64
MAX_BUCKET = 2**31 - 1
END_OF_SENTENCE = b"</s>"
"""fastText's word for a line break, which it gives no n-grams."""

_FNV_OFFSET, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
# The sizes of the pieces that are worked on at once, chosen to stay in the processor's cache.
_WORDS_AT_ONCE = 4096
_FLOATS_AT_ONCE = 1 << 17
_PULL_TO_IDENTITY = 0.01


class Ngrams(NamedTuple):
    """The buckets of several words' n-grams, word after word, and how many each word has."""

    buckets: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True)
class Hashing:
    """Puts each run of `min_n` to `max_n` characters of "<word>" into one of `bucket` buckets."""

    min_n: int
    max_n: int
    bucket: int
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        for name, most in ("min_n", MAX_NGRAM_LENGTH), ("max_n", MAX_NGRAM_LENGTH), ("bucket", MAX_BUCKET):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), most=most))

    @property
    def has_ngrams(self) -> bool:
        return self.bucket > 0 and self.max_n >= max(self.min_n, 1)

    def spell(self, key: Any) -> bytes | None:
        """The bytes that a key's n-grams are cut from. An integer is no spelling, and has none."""
        if not isinstance(key, str):
            return None
        return key.encode(self.encoding, "surrogatepass" if self.encoding == "utf-8" else "replace")

    def ngrams(self, spellings: Sequence[bytes | None]) -> Ngrams:
        """Each word's n-grams in fastText's order: by their start, then by their length."""
        if not self.has_ngrams or not spellings:
            return Ngrams(np.zeros(0, np.uint32), np.zeros(len(spellings), np.intp))
        if len(spellings) <= _WORDS_AT_ONCE:
            return self._ngrams(spellings)
        firsts = range(0, len(spellings), _WORDS_AT_ONCE)
        pieces = [self._ngrams(spellings[first : first + _WORDS_AT_ONCE]) for first in firsts]
        return Ngrams._make(map(np.concatenate, zip(*pieces, strict=True)))

    def _ngrams(self, spellings: Sequence[bytes | None]) -> Ngrams:
        marked = [b"" if word is None or word == END_OF_SENTENCE else b"<%b>" % word for word in spellings]
        # The last "<" stands for the start of the character after the text.
        text = np.frombuffer(b"".join([*marked, b"<"]), np.uint8)
        edges = (text & 0xC0 != 0x80).nonzero()[0]  # In UTF-8, the other bytes continue a character.
        word_edges = edges.searchsorted(list(accumulate(map(len, marked), initial=0)))
        word_ends = word_edges[1:].repeat(word_edges[1:] - word_edges[:-1])

        lengths = np.arange(max(self.min_n, 1), self.max_n + 1)
        fits = np.arange(len(word_ends))[:, None] + lengths <= word_ends[:, None]
        if lengths[0] == 1:  # "<" and ">" alone are no n-grams.
            fits[word_ends - 1, 0] = fits[word_edges[word_edges < len(fits)], 0] = False
        starts, columns = fits.nonzero()
        hashes = fnv_hashes(text, edges[starts], edges[starts + lengths[columns]])
        firsts = starts.searchsorted(word_edges)
        return Ngrams(hashes % np.uint32(self.bucket), firsts[1:] - firsts[:-1])


def fnv_hashes(text: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The 32-bit FNV-1a hash of each text[start:stop], with each byte's sign extended as in fastText."""
    signed = text.view(np.int8).astype(np.uint32)
    lengths = stops - starts
    # Row k holds the hash of the k bytes from each place on.
    hashes = np.empty((lengths.max(initial=0) + 1, len(text)), np.uint32)
    hashes[0] = _FNV_OFFSET
    for k in range(len(hashes) - 1):
        places = len(text) - k
        np.multiply(hashes[k, :places] ^ signed[k:], _FNV_PRIME, out=hashes[k + 1, :places])
    return hashes[lengths, starts]


@dataclass(frozen=True, eq=False)
class NgramTable:
    """The vector of each bucket.

    A table from a fastText file has a row for every bucket. One of ours lists only the buckets in use, and
    those that belong to exactly the same words share a row, since training changes them alike. Its row 0 is
    zeros, for all other buckets.
    """

    hashing: Hashing
    vectors: np.ndarray
    buckets: np.ndarray | None = None
    """The listed buckets in rising order, or None if row b is that of bucket b."""
    rows: np.ndarray | None = None
    """The row of each listed bucket."""

    @classmethod
    def empty(cls, hashing: Hashing, size: int) -> Self:
        return cls(hashing, np.zeros((1, size), np.float32), np.zeros(0, np.uint32), np.zeros(0, np.int32))

    @cached_property
    def buckets_in_row(self) -> np.ndarray:
        """How many listed buckets each row serves."""
        if self.rows is None:
            return np.broadcast_to(1, len(self.vectors))
        return np.bincount(self.rows, minlength=len(self.vectors))

    def rows_of(self, buckets: np.ndarray) -> np.ndarray:
        if self.buckets is None or self.rows is None:
            return buckets
        if not len(self.buckets):
            return np.zeros(len(buckets), np.int32)
        places = self.buckets[:-1].searchsorted(buckets)
        return self.rows[places] * (self.buckets[places] == buckets)

    def vectors_of(self, buckets: np.ndarray) -> np.ndarray:
        return self.vectors[self.rows_of(buckets)]

    def with_row_for_each_bucket(self) -> "NgramTable":
        if self.buckets is None or self.rows is None:
            return self
        vectors = np.zeros((self.hashing.bucket, self.vectors.shape[1]), np.float32)
        vectors[self.buckets] = self.vectors[self.rows]
        return NgramTable(self.hashing, vectors)

    def compose(self, spellings: Sequence[bytes | None], own: np.ndarray | None = None) -> np.ndarray:
        """Each word's vector by fastText's rule: the mean of its n-grams, and of its `own` row if given."""
        composed = np.empty((len(spellings), self.vectors.shape[1]), np.float32)
        for piece, sums, counts in self._sums(spellings):
            if own is not None:
                sums, counts = sums + own[piece], counts + 1
            np.divide(sums, np.maximum(counts, 1).astype(np.float32), out=composed[piece])
        return composed

    def own_rows(self, spellings: Sequence[bytes | None], vectors: np.ndarray) -> np.ndarray:
        """The `own` rows with which `compose` gives `vectors`."""
        own = np.empty(vectors.shape, np.float32)
        for piece, sums, counts in self._sums(spellings):
            own[piece] = vectors[piece] * (counts + 1.0) - sums
        return own

    def mapped_onto(self, spellings: Sequence[bytes | None], vectors: np.ndarray) -> "NgramTable":
        """This table under the linear map that takes these words' n-grams nearest to `vectors`.

        A slight pull towards the identity settles the directions about which the words say nothing.
        """
        composed = self.compose(spellings).astype(np.float64)
        products = composed.T @ composed
        pull = np.eye(len(products)) * (_PULL_TO_IDENTITY * products.trace() / len(products) or 1)
        linear_map = np.linalg.solve(products + pull, composed.T @ vectors + pull)
        return replace(self, vectors=self.vectors @ linear_map.astype(np.float32))

    def _sums(self, spellings: Sequence[bytes | None]) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For one piece of the words after another: each word's sum of n-grams, and their number."""

        def add_up(piece: slice) -> tuple[slice, np.ndarray, np.ndarray]:
            buckets, counts = self.hashing.ngrams(spellings[piece])
            return piece, _sum_runs(self.vectors, self.rows_of(buckets), counts), counts[:, None]

        if len(spellings) <= _WORDS_AT_ONCE:
            yield add_up(slice(None))
            return
        firsts = range(0, len(spellings), _WORDS_AT_ONCE)
        pieces = [(slice(first, first + _WORDS_AT_ONCE),) for first in firsts]
        with map_in_order(add_up, pieces) as results:
            yield from results

    def to_tensors(self, prefix: str) -> dict[str, np.ndarray]:
        hashing = self.hashing
        tensors: dict[str, np.ndarray | None] = {
            "sizes": np.array([hashing.min_n, hashing.max_n, hashing.bucket], np.int64),
            "encoding": np.frombuffer(hashing.encoding.encode(), np.uint8),
            "vectors": self.vectors,
            "buckets": self.buckets,
            "rows": self.rows,
        }
        return {f"{prefix}.{name}": tensor for name, tensor in tensors.items() if tensor is not None}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray], prefix: str) -> Self:
        min_n, max_n, bucket = tensors[f"{prefix}.sizes"].tolist()
        hashing = Hashing(min_n, max_n, bucket, tensors[f"{prefix}.encoding"].tobytes().decode())
        listing = tensors.get(f"{prefix}.buckets"), tensors.get(f"{prefix}.rows")
        return cls(hashing, tensors[f"{prefix}.vectors"], *listing)


def _sum_runs(matrix: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Sum the first counts[0] of `rows`, then the next counts[1], and so on.

    Runs of one length are summed together, which is many times faster than `np.add.reduceat`.
    """
    if len(counts) == 1 and len(rows) * matrix.shape[1] <= _FLOATS_AT_ONCE:
        return matrix[rows].sum(axis=0, keepdims=True)  # `wv[word]` need not pay for the rest.
    sums = np.zeros((len(counts), matrix.shape[1]), np.float32)
    starts = counts.cumsum() - counts
    rows_at_once = max(1, _FLOATS_AT_ONCE // matrix.shape[1])
    for count in set(counts.tolist()) - {0}:
        runs, runs_at_once = np.flatnonzero(counts == count), max(1, rows_at_once // count)
        for first in range(0, len(runs), runs_at_once):
            chosen = runs[first : first + runs_at_once]
            for place in range(0, count, rows_at_once):  # Only a word of absurd length needs several.
                places = np.arange(place, min(place + rows_at_once, count))
                sums[chosen] += matrix[rows[starts[chosen, None] + places]].sum(axis=1)
    return sums
