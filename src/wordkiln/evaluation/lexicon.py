"""The part of a vocabulary that an evaluation may use."""

import itertools
from collections.abc import Hashable, Sequence

import numpy as np

from wordkiln._core.checks import optional_whole_number
from wordkiln._core.lookups import rows_of
from wordkiln.errors import ParameterError
from wordkiln.method.search import divisors, row_norms


class Lexicon:
    """The first `restrict_vocab` words. Of forms that differ only in case, the first stands for all."""

    def __init__(
        self,
        keys: Sequence[Hashable],
        vectors: np.ndarray,
        restrict_vocab: int | None,
        case_insensitive: bool,
    ) -> None:
        restrict_vocab = optional_whole_number("restrict_vocab", restrict_vocab, 1)
        if len(keys) != len(vectors):
            raise ParameterError(f"There are {len(keys)} keys for {len(vectors)} vectors.")
        self.case_insensitive = case_insensitive
        self.fold = str.upper if case_insensitive else str
        self.vectors = np.asarray(vectors[:restrict_vocab])
        self.rows: dict[str, int] = {}
        folded = map(self.fold, map(str, keys[:restrict_vocab]))
        self.first_form = np.fromiter(map(self.rows.setdefault, folded, itertools.count()), np.intp)

    def find(self, words: Sequence[Sequence[str]], width: int) -> np.ndarray:
        """The rows of groups of `width` folded words, with -1 for an unknown word."""
        return (
            rows_of(list(itertools.chain.from_iterable(words)), self.rows).astype(np.intp).reshape(-1, width)
        )

    def directions(self, rows: np.ndarray, dtype: type[np.floating] = np.float32) -> np.ndarray:
        """These rows at length 1; a zero vector stays zero."""
        vectors = self.vectors[rows].astype(dtype, copy=False)
        lengths = row_norms(vectors)
        if not np.isfinite(lengths).all():
            row = rows[np.argmin(np.isfinite(lengths))]
            raise ParameterError(f"The vector in row {row} holds NaN or overflows, so it cannot be scored.")
        vectors /= divisors(lengths)[:, None]
        return vectors
