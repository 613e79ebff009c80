"""Questions about stored vectors: neighbours, similarities and distances."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordkiln._core.extras import require
from wordkiln.errors import ParameterError, UsageError, WordkilnError
from wordkiln.method import search
from wordkiln.vectors.store import KEY_TYPES, Key, VectorStore

logger = logging.getLogger(__name__)

Terms = Key | np.ndarray | Iterable[Any] | None
"""A key or a vector, or several, each perhaps as a (term, weight) pair."""
Among = Iterable[Key] | None

_COSMUL_EPSILON = 1e-6  # As in Levy and Goldberg's 3CosMul, it keeps the quotient finite.


class EmptyListError(WordkilnError, ZeroDivisionError, ValueError):
    """A list of keys that is to be averaged is empty."""


class _Candidates(NamedTuple):
    rows: range | np.ndarray
    vectors: np.ndarray
    lengths: np.ndarray


class VectorQueries(VectorStore):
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
    ) -> Any:
        """The `topn` (key, cosine) pairs nearest to the positive terms minus the negative ones.

        The query's own keys are left out. With `topn=None`, an array of every candidate's cosine.
        """
        if _wants_nothing(topn):
            return []
        query, own_rows = self._query(positive, negative)
        if indexer is not None and topn is not None:
            if among is not None or restrict_vocab or clip_start or clip_end:
                raise ParameterError("An indexer searches all keys: it cannot be given candidates.")
            return indexer.most_similar(query, topn)
        candidates = self._candidates(restrict_vocab, among, topn, slice(clip_start, clip_end or None))
        scores = search.cosines(candidates.vectors, candidates.lengths, query)
        return self._top(candidates, scores, own_rows, topn)

    def most_similar_batch(
        self,
        queries: Iterable[Terms],
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        negative: Iterable[Terms] | None = None,
        among: Among = None,
    ) -> Any:
        """`most_similar` for each query, in one pass over the vectors. `negative` has an entry for each."""
        positives = _several(queries, "queries")
        negatives = [None] * len(positives) if negative is None else _several(negative, "negative")
        if len(negatives) != len(positives):
            raise ParameterError(f"negative has {len(negatives)} entries for {len(positives)} queries.")
        if _wants_nothing(topn):
            return [[] for _ in positives]
        parsed = list(map(self._query, positives, negatives))
        matrix = np.array([query for query, _ in parsed]).reshape(len(parsed), self.vector_size)
        candidates = self._candidates(restrict_vocab, among, topn)
        if topn is None:
            return matrix @ search.as_real(candidates.vectors).T / candidates.lengths
        count = topn + self._unfilled_rows() + max((len(own_rows) for _, own_rows in parsed), default=0)
        found = search.best_of_each(candidates.vectors, candidates.lengths, matrix, count)
        return [
            self._named(candidates, places, scores, own_rows)[:topn]
            for (places, scores), (_, own_rows) in zip(found, parsed, strict=True)
        ]

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        among: Among = None,
    ) -> Any:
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
        own_rows = {self.get_index(term) for term in above + below if isinstance(term, KEY_TYPES)}
        return self._top(candidates, scores, own_rows, topn)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None, *, among: Among = None
    ) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab, among=among)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None, *, among: Among = None
    ) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab, among=among)

    def similar_by_vector(
        self,
        vector: ArrayLike,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
        *,
        among: Among = None,
    ) -> Any:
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

    def _query(self, positive: Terms, negative: Terms) -> tuple[np.ndarray, set[int]]:
        """The unit vector to search for, and the rows of the keys that went into it."""
        weighted = [_weighted(term, 1.0) for term in _terms(positive)]
        weighted += [_weighted(term, -1.0) for term in _terms(negative)]
        if not weighted:
            raise ParameterError("Give at least one positive or negative key or vector.")
        total, own_rows = 0.0, set()
        for term, weight in weighted:
            total += weight * self._vector_of(term, norm=True)
            if isinstance(term, KEY_TYPES):
                own_rows.add(self.get_index(term))
        return search.unit(np.asarray(total)), own_rows

    def _candidates(
        self, restrict_vocab: int | None, among: Among, topn: int | None, clip: slice = slice(None)
    ) -> _Candidates:
        if restrict_vocab:
            if not isinstance(restrict_vocab, Integral) or restrict_vocab < 0:
                raise ParameterError(f"restrict_vocab must be a number of keys, not {restrict_vocab!r}.")
            clip = slice(restrict_vocab)
        matrix = self._matrix
        span = range(len(matrix.array))[clip]
        if among is None:
            return _Candidates(span, matrix.array[clip], matrix.divisors()[clip])
        rows = self._rows(_several(among, "among"))
        rows = rows[(rows >= span.start) & (rows < span.stop)]
        if topn is not None:
            rows = np.unique(rows)
        vectors = matrix.array[rows]
        return _Candidates(rows, vectors, search.divisors(search.row_norms(vectors)))

    def _top(self, candidates: _Candidates, scores: np.ndarray, own_rows: set[int], topn: int | None) -> Any:
        if topn is None:
            return scores
        places = search.best(scores, topn + len(own_rows) + self._unfilled_rows())
        return self._named(candidates, places, scores[places], own_rows)[:topn]

    def _named(
        self, candidates: _Candidates, places: np.ndarray, scores: np.ndarray, own_rows: set[int]
    ) -> list[tuple[Any, float]]:
        rows = [int(candidates.rows[place]) for place in places.tolist()]
        return [
            (self._keys[row], score)
            for row, score in zip(rows, scores.tolist(), strict=True)
            if row not in own_rows and self._keys[row] is not None
        ]

    def get_mean_vector(
        self,
        keys: Iterable[Key | np.ndarray],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of keys' vectors and given vectors; zeros if every key is missing."""
        terms = list(keys)
        if not terms:
            raise ParameterError("Cannot take the mean of no keys.")
        factors = np.ones(len(terms)) if weights is None else np.asarray(weights, np.float64)
        if factors.shape != (len(terms),):
            raise ParameterError(f"{len(terms)} keys need as many weights, not {factors.size}.")
        find = self._find if ignore_missing else self.get_index
        given = [place for place, term in enumerate(terms) if isinstance(term, np.ndarray)]
        rows = np.array([-1 if isinstance(term, np.ndarray) else find(term) for term in terms])
        vectors = search.as_real(self._matrix.array[rows[rows >= 0]])
        mean = factors[rows >= 0] @ (search.unit(vectors) if pre_normalize else vectors)
        for place in given:
            mean += factors[place] * self._vector_of(terms[place])
        mean /= np.abs(factors[rows >= 0]).sum() + np.abs(factors[given]).sum() or 1
        return (search.unit(mean) if post_normalize else mean).astype(vectors.dtype)

    def similarity(self, w1: Key, w2: Key) -> Any:
        # In double precision, so that a key's similarity to itself rounds to exactly 1.
        pair = np.array([self._vector_of(w1), self._vector_of(w2)])
        first, second = search.unit(pair.astype(np.float64))
        return pair.dtype.type(first @ second)

    def distance(self, w1: Key, w2: Key) -> Any:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> Any:
        """The cosine between the means of two lists of keys; unknown keys are skipped."""
        if not len(ws1) or not len(ws2):
            raise EmptyListError("n_similarity needs at least one key in each list.")
        first, second = (self.get_mean_vector(ws, None, False, True) for ws in (ws1, ws2))
        return first @ second

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> np.ndarray:
        vectors = np.asarray(vectors_all)
        lengths = search.divisors(search.row_norms(vectors))
        return search.cosines(vectors, lengths, search.unit(np.asarray(vector_1)))

    def distances(self, word_or_vector: Key | ArrayLike, other_words: Among = ()) -> np.ndarray:
        """The cosine distance to each of `other_words`, or to every key if none is given."""
        others = [] if other_words is None else _several(other_words, "other_words")
        return 1 - self.most_similar([self._vector_of(word_or_vector)], topn=None, among=others or None)

    def closer_than(self, key1: Key, key2: Key) -> list[Any]:
        """The keys that are closer to `key1` than `key2` is, in the order of the vocabulary."""
        distances, own_row = self.distances(key1), self.get_index(key1)
        rows = np.flatnonzero(distances < distances[self.get_index(key2)]).tolist()
        keys = self.index_to_key
        return [keys[row] for row in rows if row != own_row]

    words_closer_than = closer_than

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        keys = _several(keys_list, "keys_list")
        if not keys:
            raise ParameterError("keys_list is empty.")
        return keys[np.argmax(self.most_similar([key1], topn=None, among=keys))]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The similarity of two keys over the sum of the first one's `topn` highest."""
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise ParameterError(f"{wa!r} has no neighbours to compare with (topn={topn}).")
        return float(self.similarity(wa, wb)) / sum(score for _, score in neighbours)

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[tuple[Any, Key]]:
        """(score, key) pairs, from the nearest to the keys' mean to the farthest."""
        words = _several(words, "words")
        known = [word for word in words if word in self]
        if not known:
            raise ParameterError(f"None of these keys is in the vocabulary: {words[:10]}.")
        if len(known) < len(words):
            logger.warning("Skipping keys that have no vector: %s", [w for w in words if w not in self])
        vectors = search.unit(self[known]) if use_norm else search.as_real(self[known])
        scores = vectors @ search.unit(vectors.mean(axis=0))
        pairs = zip(scores, known, strict=True)
        return sorted(pairs, key=lambda pair: (pair[0], isinstance(pair[1], str), pair[1]), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The key that is farthest from the mean of all."""
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """Word Mover's Distance between two token lists; infinite if one has no known token."""
        transport = require("ot", "wmd")
        bags = [Counter(token for token in tokens if token in self) for tokens in (document1, document2)]
        if not all(bags):
            return float("inf")
        first, second = (self[bag].astype(np.float64) for bag in bags)
        if norm:
            first, second = search.unit(first), search.unit(second)
        costs = np.array([search.row_norms(second - vector) for vector in first])
        masses = [np.array(list(bag.values())) / bag.total() for bag in bags]
        return float(transport.emd2(*masses, costs, numItermax=10_000_000))


def _wants_nothing(topn: object) -> bool:
    if topn is not None and not isinstance(topn, Integral):
        raise UsageError(f"topn must be a whole number or None, not {topn!r}.")
    return topn is not None and int(topn) < 1


def _several(items: Any, name: str) -> list[Any]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise UsageError(f"{name} takes a list, such as [{items!r}].")
    return list(items)


def _terms(terms: Terms) -> list[Any]:
    if terms is None:
        return []
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "iuf"
    return [terms] if is_vector or isinstance(terms, KEY_TYPES) else _several(terms, "A query")


def _weighted(term: Any, sign: float) -> tuple[Any, float]:
    """As in gensim, a term's own weight replaces the sign of the list that it is in."""
    if isinstance(term, tuple | list) and len(term) == 2 and isinstance(term[1], Real):
        return term[0], float(term[1])
    return term, sign
