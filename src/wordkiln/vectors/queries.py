"""Means, similarities and distances of given keys."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wordkiln._core.extras import require
from wordkiln.errors import EmptyListError, ParameterError
from wordkiln.method import search
from wordkiln.vectors.key_index import Key, as_list
from wordkiln.vectors.neighbours import Among, NeighbourQueries

logger = logging.getLogger(__name__)


def _cosine(pair: np.ndarray) -> np.floating:
    """In double precision, so that a key's similarity to itself rounds to exactly 1."""
    first, second = search.unit(pair.astype(np.float64))
    return pair.dtype.type(first @ second)


class VectorQueries(NeighbourQueries):
    def get_mean_vector(
        self,
        keys: Iterable[Key | np.ndarray],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of keys' vectors and given vectors; zeros if every key is missing."""
        terms = as_list(keys, "get_mean_vector")
        if not terms:
            raise ParameterError("Cannot take the mean of no keys.")
        factors = np.ones(len(terms)) if weights is None else np.asarray(weights, np.float64)
        if factors.shape != (len(terms),):
            raise ParameterError(f"{len(terms)} keys need as many weights, not {factors.size}.")
        given = [place for place, term in enumerate(terms) if isinstance(term, np.ndarray)]
        words = [term for term in terms if not isinstance(term, np.ndarray)]
        vectors, found = self.lookup(words)
        if not ignore_missing and not found.all():
            raise self._unknown(words[int(np.argmin(found))])
        vectors, word_factors = (
            search.as_real(vectors),
            (np.delete(factors, given) if given else factors) * found,
        )
        mean = word_factors @ (search.unit(vectors) if pre_normalize else vectors)
        for place in given:
            mean += factors[place] * self._vector_of(terms[place])
        mean /= np.abs(word_factors).sum() + sum(abs(factors[place]) for place in given) or 1
        return (search.unit(mean) if post_normalize else mean).astype(vectors.dtype)

    def similarity(self, w1: Key, w2: Key) -> np.floating:
        """The cosine between two keys' vectors, from -1 to 1."""
        return _cosine(np.array([self._vector_of(w1), self._vector_of(w2)]))

    def distance(self, w1: Key, w2: Key) -> np.floating:
        """1 minus their `similarity`."""
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> np.floating:
        """The cosine between the means of two lists of keys; unknown keys are skipped."""
        lists = [as_list(ws, "n_similarity") for ws in (ws1, ws2)]
        if not all(lists):
            raise EmptyListError("n_similarity needs at least one key in each list.")
        return _cosine(np.array([self.get_mean_vector(ws, pre_normalize=False) for ws in lists]))

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> np.ndarray:
        """The cosine between a vector and each row of any matrix."""
        vectors = np.asarray(vectors_all)
        lengths = search.divisors(search.row_norms(vectors))
        return search.cosines(vectors, lengths, search.unit(np.asarray(vector_1)))

    def distances(self, word_or_vector: Key | ArrayLike, other_words: Among = ()) -> np.ndarray:
        """The cosine distance to each of `other_words`, or to every key if none is given."""
        others = [] if other_words is None else as_list(other_words, "other_words")
        scores = self.most_similar([self._vector_of(word_or_vector)], topn=None, among=others or None)
        return 1 - np.asarray(scores)

    def closer_than(self, key1: Key, key2: Key) -> list[Any]:
        """The keys that are closer to `key1` than `key2` is, in the order of the vocabulary."""
        distances, own_row, row = self.distances(key1), self._keys.find(key1), self._keys.find(key2)
        bar = distances[row] if row >= 0 else self.distance(key1, key2)
        rows = np.flatnonzero(distances < bar).tolist()
        keys = self.index_to_key
        return [keys[row] for row in rows if row != own_row]

    words_closer_than = closer_than

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        """The one of `keys_list` that is nearest to `key1`."""
        keys = as_list(keys_list, "keys_list")
        if not keys:
            raise ParameterError("keys_list is empty.")
        return keys[np.argmax(self.most_similar([key1], topn=None, among=keys))]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The similarity of two keys over the sum of the first one's `topn` highest."""
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise ParameterError(f"{wa!r} has no neighbours to compare with (topn={topn}).")
        return float(self.similarity(wa, wb)) / sum(score for _, score in neighbours)

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[np.floating, Key]]:
        """(score, key) pairs, from the nearest to the keys' mean to the farthest."""
        words = as_list(words, "words")
        vectors, found = self.lookup(words)
        known = list(itertools.compress(words, found))
        if not known:
            raise ParameterError(f"None of these keys is in the vocabulary: {words[:10]}.")
        if len(known) < len(words):
            logger.warning("Skipping keys that have no vector: %s", list(itertools.compress(words, ~found)))
        vectors = search.unit(vectors[found]) if use_norm else search.as_real(vectors[found])
        scores = vectors @ search.unit(vectors.mean(axis=0))
        pairs = zip(scores, known, strict=True)
        return sorted(pairs, key=lambda pair: (pair[0], isinstance(pair[1], str), pair[1]), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The key that is farthest from the mean of all."""
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """Word Mover's Distance between two token lists; infinite if one has no known token."""
        bags = [self._bag(as_list(tokens, "wmdistance")) for tokens in (document1, document2)]
        (first, first_counts), (second, second_counts) = bags
        transport = require("ot", "wmd")
        if not len(first) or not len(second):
            return float("inf")
        if norm:
            first, second = search.unit(first), search.unit(second)
        costs = np.array([search.row_norms(second - vector) for vector in first])
        masses = [counts / counts.sum() for counts in (first_counts, second_counts)]
        return float(transport.emd2(*masses, costs, numItermax=10_000_000))

    def _bag(self, tokens: list[Key]) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of the distinct tokens that have one, and how often each occurs."""
        counts = Counter(tokens)
        vectors, found = self.lookup(counts)
        return vectors[found].astype(np.float64), np.array(list(counts.values()))[found]
