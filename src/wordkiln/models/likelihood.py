"""The model as a language model: the probability of a word, given an input."""

import numpy as np

from wordkiln._core.parallel import map_in_order
from wordkiln.kernels.job import Matrices, Scratch
from wordkiln.kernels.likelihood import Passage, score_kernel
from wordkiln.kernels.objectives import Paths
from wordkiln.kernels.rows import Matrix
from wordkiln.kernels.variant import Variant
from wordkiln.method.config import Config
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import INPUTS, NO_ROWS, Weights
from wordkiln.training.threads.plan import read_only
from wordkiln.training.threads.staging import stand_in

# These bound the memory that one pass over a stretch of text takes.
PIECE_WORDS = 2**15
PIECE_VALUES = 2**22


def score_sentences(
    words: np.ndarray,
    offsets: np.ndarray,
    config: Config,
    vocabulary: Vocabulary,
    weights: Weights,
    workers: int | None,
) -> np.ndarray:
    """Each sentence's log-probability: the sum over all that training predicts, with full windows."""
    reach = config.reach(int(np.diff(offsets).max(initial=0)))
    scorer = _Scorer(config, vocabulary, weights, reach, len(words))
    length = PIECE_WORDS if config.hs else max(1, min(PIECE_WORDS, PIECE_VALUES // len(vocabulary)))

    def score_piece(start: int) -> tuple[int, np.ndarray]:
        centres = np.arange(start, min(start + length, len(words)))
        first, last = np.searchsorted(offsets, centres[[0, -1]], side="right") - 1
        lengths = np.diff(offsets[first : last + 2].clip(start, start + len(centres)))
        sentences = np.repeat(np.arange(first, last + 1), lengths)
        firsts = np.maximum(offsets[sentences], centres - reach)
        ends = np.minimum(offsets[sentences + 1], centres + reach + 1)
        spans = np.stack((firsts, ends), axis=1) - firsts[0]
        scores = scorer.score(words[firsts[0] : ends[-1]], spans, int(start - firsts[0]))
        return sentences[0], np.bincount(sentences - sentences[0], scores)

    totals = np.zeros(len(offsets) - 1)
    starts = ((start,) for start in range(0, len(words), length))
    # The flat softmax is a matrix product, which uses every core by itself.
    with map_in_order(score_piece, starts, workers if config.hs else 1) as pieces:
        for first, sums in pieces:
            totals[first : first + len(sums)] += sums
    return totals.astype(np.float32)


class _Scorer:
    def __init__(
        self, config: Config, vocabulary: Vocabulary, weights: Weights, reach: int, tokens: int
    ) -> None:
        self._config, self._reach = config, reach
        self._variant = Variant.of(config)._replace(negative=0, average_error=0, loss=0)
        self._tree = vocabulary.tree if config.hs else None
        self._weights = {
            name: read_only(np.require(matrix, np.float32, ["C", "A"]))
            for name, matrix in weights.trained(config).items()
        }
        staged_tokens, rates = tokens if self._tree else 0, np.ones(1, np.float32)
        self._matrices = Matrices(
            **{
                name: Matrix(rows, stand_in(rows, staged_tokens), NO_ROWS, NO_ROWS, rates)
                for name, rows in self._weights.items()
                if name != "syn1neg"
            }
        )

    def score(self, words: np.ndarray, spans: np.ndarray, start: int) -> np.ndarray:
        """The log-probability that goes with each window of `spans`. Their centres are from `start` on."""
        if self._tree:
            return self._run_kernel(words, spans, start, columns=1)[:, 0]
        centres = start + np.arange(len(spans))
        if not self._config.sg:
            inputs = self._run_kernel(words, spans, start, columns=self._config.vector_size)
            return _log_softmax(inputs @ self._weights["syn1neg"].T)[centres - start, words[centres]]
        # Each pair of a window is met from both sides, so a centre may as well predict its context.
        table = _log_softmax(self._weights[INPUTS][words[centres]] @ self._weights["syn1neg"].T)
        sizes = spans[:, 1] - spans[:, 0]
        owners = np.repeat(np.arange(len(spans)), sizes)
        others = np.arange(len(owners)) + (spans[:, 1] - np.cumsum(sizes))[owners]
        scores = table[owners, words[others]] * (others != centres[owners])
        return np.bincount(owners, scores, len(spans))

    def _run_kernel(self, words: np.ndarray, spans: np.ndarray, start: int, columns: int) -> np.ndarray:
        scratch = Scratch.allocate(
            self._variant, len(words), self._reach, self._tree.depth if self._tree else 0
        )
        paths = Paths(*self._tree.padded_paths) if self._tree else None
        scratch.words[: len(words)] = words
        passage = Passage(len(words), spans, start, start + len(spans), paths)
        results = np.zeros((len(spans), columns), np.float32)
        score_kernel(self._variant)(passage, self._matrices, scratch, results)
        return results


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=-1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=-1, keepdims=True))
    return scores
