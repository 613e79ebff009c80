"""Find each word of a run its own row: what its n-grams leave unexplained.

fastText changes that row just as it changes an n-gram that no other word has. So wherever the two start out
equal, as most do in a large new model, the n-gram's row serves as both. The others get a spare row.
"""

from collections.abc import Callable

import numpy as np

from wordkiln._core.pages import in_slices
from wordkiln.kernels.subwords import Round, Words, subword_kernels
from wordkiln.method.ngram_links import Links
from wordkiln.method.subword_rates import SMALL_START
from wordkiln.method.subwords import NgramTable
from wordkiln.method.weights import NO_ROWS, ROWS_AT_ONCE, filled_rows


class OwnRows:
    """Makes the kernels' `words`, for the words at `rows` of `inputs`."""

    def __init__(
        self,
        inputs: np.ndarray,
        rows: np.ndarray,
        table: NgramTable,
        links: Links,
        ngram_share: float,
        is_new: bool,
    ) -> None:
        """`is_new` says that the table has never been trained."""
        is_listed = table.rows is not None
        # In full, a word that repeats an n-gram would move it further than the word itself has moved.
        ngram_rates = np.float32(ngram_share) / (links.gains + links.scales)
        self.words = Words(
            inputs=inputs,
            input_rows=rows,
            ngrams=table.vectors,
            buckets_in_row=table.buckets_in_row[: None if is_listed else 1].astype(np.float32),
            starts=links.starts,
            ngram_rows=links.rows,
            scales=links.scales,
            ngram_rates=ngram_rates,
            spares=NO_ROWS,
            own_rows=np.full(len(rows), -1, np.int64),
            own_rates=(1 - ngram_rates * links.gains) / links.scales,
        )
        self._private_rows = (
            _private_rows(links) if is_listed and ngram_share == 1 else np.full(len(rows), -1)
        )
        self._has_spare = np.ones(len(rows), bool)
        self._use_private_rows(_start_alike if is_new else _found_alike)
        spares = int(self._has_spare.sum())
        self.words.own_rows[self._has_spare] = len(table.vectors) + np.arange(spares)
        self.words = self.words._replace(spares=filled_rows(spares, inputs.shape[1], None))
        self._fill_spares()

    def settle(self) -> None:
        """Once all words are composed, take the very rows that a run would take which resumed here."""
        self._use_private_rows(_found_alike)
        self._fill_spares()

    def _use_private_rows(self, suited: Callable[[Words, np.ndarray], np.ndarray]) -> None:
        trial = self.words._replace(own_rows=self._private_rows)
        for part in in_slices(np.flatnonzero(self._has_spare & (self._private_rows >= 0)), ROWS_AT_ONCE):
            chosen = suited(trial, part)
            self._has_spare[chosen], self.words.own_rows[chosen] = False, self._private_rows[chosen]
            self.words.own_rates[chosen] = 0  # The link to that row changes it already.

    def _fill_spares(self) -> None:
        explain = subword_kernels(self.words.inputs.shape[1]).explain
        explain(self.words, Round.of(np.flatnonzero(self._has_spare)))


def _private_rows(links: Links) -> np.ndarray:
    """For each word, a row that no other link leads to, or -1."""
    private = np.flatnonzero((np.bincount(links.rows) == 1)[links.rows])
    owners, firsts = np.unique(links.starts.searchsorted(private, "right") - 1, return_index=True)
    rows = np.full(len(links.scales), -1, np.int64)
    rows[owners] = links.rows[private[firsts]]
    return rows


def _start_alike(words: Words, chosen: np.ndarray) -> np.ndarray:
    """Move the vectors of these words into their private rows, and return the words for which that was done.

    A vector that is not near zero stays out, since it would show in the unseen words that have that n-gram.
    """
    vectors = words.inputs[words.input_rows[chosen]]
    is_small = np.abs(vectors).max(axis=1) <= 1.001 * SMALL_START / vectors.shape[1]
    chosen, rows = chosen[is_small], words.own_rows[chosen[is_small]]
    weights = words.scales[chosen] * (words.buckets_in_row[rows] + 1)
    words.ngrams[rows] = vectors[is_small] / weights[:, None]
    return chosen


def _found_alike(words: Words, chosen: np.ndarray) -> np.ndarray:
    """Those of these words whose vectors were composed that way, to the bit, and have not changed since."""
    size = words.inputs.shape[1]
    composed = filled_rows(len(chosen), size, None)
    places = np.empty_like(words.input_rows)
    places[chosen] = np.arange(len(chosen))
    trial = words._replace(inputs=composed, input_rows=places)
    subword_kernels(size).compose(trial, Round.of(chosen), 0, 1)
    return chosen[(composed == words.inputs[words.input_rows[chosen]]).all(axis=1)]
