"""Searches for the nearest neighbours of keys and vectors."""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordkiln.errors import ParameterError, UsageError
from wordkiln.method import search
from wordkiln.vectors.key_index import KEY_TYPES, Key, as_list
from wordkiln.vectors.store import VectorStore

Terms = Key | np.ndarray | Iterable[Any] | None
"""A key or a vector, or several, each perhaps as a (term, weight) pair."""
Among = Iterable[Key] | None
Neighbours = list[tuple[Any, float]] | Any
"""(key, score) pairs, best first. `Any` stands for the array that `topn=None` gives."""

_COSMUL_EPSILON = 1e-6  # As in Levy and Goldberg's 3CosMul, it keeps the quotient finite.


class _Candidates(NamedTuple):
    rows: range | np.ndarray
    """Keys that have no row are numbered on from the last row."""
    vectors: np.ndarray
    lengths: np.ndarray
    composed: Sequence[Any] = ()


class NeighbourQueries(VectorStore):
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        *,
        among: Among = None,
    ) -> Neighbours:
        """The `topn` (key, cosine) pairs nearest to the positive terms minus the negative ones.

        The query's own keys are left out. For example, `most_similar(["king", "woman"], ["man"], topn=1)`
        may give `[("queen", 0.71)]`.

        Args:
            positive: A key, a vector, or a list of them. A `(term, weight)` pair gives a term its own weight.
            negative: The same, to be subtracted.
            topn: How many to list. None gives an array of every candidate's cosine.
            clip_start: The first row to search.
            clip_end: The row before which to stop.
            restrict_vocab: Search only so many of the first, and so most frequent, keys.
            indexer: An approximate index, such as gensim's `AnnoyIndexer`, to ask instead.
            among: Search only these keys.
        """
        if _wants_nothing(topn):
            return []
        total, own = self._query(positive, negative)
        query = search.unit(total)
        if indexer is not None and topn is not None:
            if among is not None or restrict_vocab or clip_start or clip_end:
                raise ParameterError("An indexer searches all keys: it cannot be given candidates.")
            return indexer.most_similar(query, topn)
        candidates = self._candidates(restrict_vocab, among, topn, slice(clip_start, clip_end or None))
        scores = search.cosines(candidates.vectors, candidates.lengths, query)
        return self._top(candidates, scores, own, topn)

    def most_similar_batch(
        self,
        queries: Iterable[Terms],
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        negative: Iterable[Terms] | None = None,
        among: Among = None,
    ) -> list[Neighbours] | Any:
        """`most_similar` for each query, in one pass over the vectors. `negative` has an entry for each."""
        positives = as_list(queries, "queries")
        negatives = [None] * len(positives) if negative is None else as_list(negative, "negative")
        if len(negatives) != len(positives):
            raise ParameterError(f"negative has {len(negatives)} entries for {len(positives)} queries.")
        if _wants_nothing(topn):
            return [[] for _ in positives]
        parsed = list(map(self._query, positives, negatives))
        matrix = search.unit(np.array([total for total, _ in parsed]).reshape(len(parsed), self.vector_size))
        candidates = self._candidates(restrict_vocab, among, topn)
        if topn is None:
            return matrix @ search.as_real(candidates.vectors).T / candidates.lengths
        count = topn + self._keys.unfilled_rows() + max((len(own) for _, own in parsed), default=0)
        found = search.best_of_each(candidates.vectors, candidates.lengths, matrix, count)
        return [
            self._named(candidates, places, scores, own)[:topn]
            for (places, scores), (_, own) in zip(found, parsed, strict=True)
        ]

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        among: Among = None,
    ) -> Neighbours:
        """Like `most_similar`, but by the product of the terms' shifted cosines (3CosMul)."""
        if _wants_nothing(topn):
            return []
        above, below = _terms(positive), _terms(negative)
        if not above:
            raise ParameterError("most_similar_cosmul needs at least one positive key or vector.")
        candidates = self._candidates(restrict_vocab, among, topn)

        def product(terms: list[Any]) -> Any:
            vectors = (self._vector_of(term, norm=True) for term in terms)
            shifted = [(1 + search.cosines(candidates.vectors, candidates.lengths, v)) / 2 for v in vectors]
            return np.prod(shifted, axis=0)

        scores = product(above) / (product(below) + _COSMUL_EPSILON)
        own = self._own_keys(above + below)
        return self._top(candidates, scores, own, topn)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None, *, among: Among = None
    ) -> Neighbours:
        """`most_similar` for one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab, among=among)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None, *, among: Among = None
    ) -> Neighbours:
        """`most_similar` for one word."""
        return self.similar_by_key(word, topn, restrict_vocab, among=among)

    def similar_by_vector(
        self,
        vector: ArrayLike,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        among: Among = None,
    ) -> Neighbours:
        """`most_similar` for one vector. No key is left out."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab, among=among)

    def _vector_of(self, term: Any, norm: bool = False) -> np.ndarray:
        """A key's vector, or a given vector as it is."""
        if isinstance(term, KEY_TYPES):
            return search.as_real(self.get_vector(term, norm))
        vector = np.asarray(term)
        if vector.shape != (self.vector_size,) or vector.dtype.kind not in "iuf":
            found = f"an array of shape {vector.shape}" if isinstance(term, np.ndarray) else repr(term)
            raise ParameterError(f"Expected a key or a vector of {self.vector_size} numbers, not {found}.")
        if not np.isfinite(vector).all():
            raise ParameterError("The given vector holds NaN or infinity.")
        return search.as_real(vector)

    def _query(self, positive: Terms, negative: Terms) -> tuple[np.ndarray, set[Any]]:
        """The direction to search in, and the keys that went into it."""
        weighted = [_weighted(term, 1.0) for term in _terms(positive)]
        weighted += [_weighted(term, -1.0) for term in _terms(negative)]
        if not weighted:
            raise ParameterError("Give at least one positive or negative key or vector.")
        total = sum(weight * self._vector_of(term, norm=True) for term, weight in weighted)
        return np.asarray(total), self._own_keys(term for term, _ in weighted)

    def _own_keys(self, terms: Iterable[Any]) -> set[Any]:
        """The keys among the terms, with a row number replaced by its key."""
        return {
            term if isinstance(term, str) else self._keys[self._keys.find(term)]
            for term in terms
            if isinstance(term, str) or (isinstance(term, KEY_TYPES) and self.has_index_for(term))
        }

    def _candidates(
        self, restrict_vocab: int | None, among: Among, topn: int | None, clip: slice = slice(None)
    ) -> _Candidates:
        if restrict_vocab:
            if not isinstance(restrict_vocab, Integral) or restrict_vocab < 0:
                raise ParameterError(f"restrict_vocab must be a number of keys, not {restrict_vocab!r}.")
            clip = slice(restrict_vocab)
        span = range(len(self))[clip]
        if among is None:
            matrix = self._matrix
            return _Candidates(range(len(matrix.array))[clip], matrix.array[clip], matrix.divisors()[clip])
        keys = as_list(among, "among")
        rows = self._keys.find_all(keys)
        absent = [keys[place] for place in np.flatnonzero(rows < 0).tolist()]
        numbers = {key: len(self) + number for number, key in enumerate(dict.fromkeys(absent))}
        if absent:
            composed = self._vectors_of(numbers)
            rows[rows < 0] = [numbers[key] for key in absent]
        if len(span) < len(self):
            rows = rows[(rows >= span.start) & (rows < span.stop)]
        if topn is not None:
            rows = np.unique(rows)
        vectors = self._stored(np.minimum(rows, len(self) - 1))
        if absent:
            has_no_row = rows >= len(self)
            vectors[has_no_row] = composed[rows[has_no_row] - len(self)]
        return _Candidates(rows, vectors, search.divisors(search.row_norms(vectors)), list(numbers))

    def _top(
        self, candidates: _Candidates, scores: np.ndarray, own: set[Any], topn: int | None
    ) -> Neighbours:
        if topn is None:
            return scores
        places = search.best(scores, topn + len(own) + self._keys.unfilled_rows())
        return self._named(candidates, places, scores[places], own)[:topn]

    def _named(
        self, candidates: _Candidates, places: np.ndarray, scores: np.ndarray, own: set[Any]
    ) -> list[tuple[Any, float]]:
        rows = [int(candidates.rows[place]) for place in places.tolist()]
        size = len(self)
        keys = [self._keys[row] if row < size else candidates.composed[row - size] for row in rows]
        pairs = zip(keys, scores.tolist(), strict=True)
        return [(key, score) for key, score in pairs if key is not None and key not in own]


def _wants_nothing(topn: object) -> bool:
    if topn is not None and not isinstance(topn, Integral):
        raise UsageError(f"topn must be a whole number or None, not {topn!r}.")
    return topn is not None and int(topn) < 1


def _terms(terms: Terms) -> list[Any]:
    if terms is None:
        return []
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "iuf"
    return [terms] if is_vector or isinstance(terms, KEY_TYPES) else as_list(terms, "A query")


def _weighted(term: Any, sign: float) -> tuple[Any, float]:
    """As in gensim, a term's own weight replaces the sign of the list that it is in."""
    if isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[1], Real):
        return term[0], float(term[1])
    return term, sign
