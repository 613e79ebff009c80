"""Score vectors on text that they were not trained on, with no labels.

Passages are drawn from the text, and the distinct words of each are dealt into two halves. Good vectors see
that two halves belong together although they share no word. The score is the chance that the summed vectors
of a true pair of halves are nearer, by cosine, than those of nine mismatched pairs: 0.1 by luck, 1 at best.

The passages depend on the text alone and the score on the vectors alone, so any two models can be compared.
A training loss cannot do that, since the window and the mode change what it measures.
"""

import numpy as np

from wordkiln.errors import CorpusError
from wordkiln.method.search import unit

CANDIDATES = 10
PASSAGE_TOKENS = 32
FEWEST_PASSAGES, MOST_PASSAGES = 20, 4000
_TOKENS_PER_DRAW = 8
_COMMON = 1e-4
"""Words with a larger share of the text weigh less, as in word2vec's subsampling."""
_SHIFTS = range(1, 9)
"""A first half is mismatched with the second halves of the passages so many places before it."""
_MOST_OVERLAP = 0.05
"""A true pair shares no word, so a mismatched pair counts only if it shares next to none, by weight."""
_BLOCK = 64
"""So many halves are summed at once, which keeps their vectors in the cache."""


class HeldOutText:
    """The passages of one text, drawn once and scored as often as needed.

    Sentence `s` is `ids[offsets[s] : offsets[s + 1]]`, and `counts[i]` is how often id `i` occurs in `ids`.
    How the words are numbered makes no difference.

    Attributes:
        words: The ids whose vectors `score` takes.
    """

    def __init__(self, ids: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> None:
        random = np.random.default_rng(0)
        passages = _draw_passages(ids, offsets, random)
        halves = _deal(passages, random)
        is_word = halves >= 0
        self.words, places = np.unique(halves[is_word], return_inverse=True)
        self._places = np.zeros(halves.shape, np.intp)
        self._places[is_word] = places
        self._weights = np.zeros(halves.shape, np.float32)
        self._weights[is_word] = np.minimum(1, np.sqrt(_COMMON * len(ids) / counts[halves[is_word]]))
        self._is_fair = _overlaps(halves, self._weights) <= _MOST_OVERLAP
        if self._is_fair.any(axis=0).sum() < FEWEST_PASSAGES:
            raise CorpusError(
                f"{len(ids):,} tokens are too little text for a held-out score. It takes a few hundred at "
                "the least, in varied sentences of two or more different words."
            )

    def score(self, vectors: np.ndarray) -> float:
        """The score of a matrix with a row for each of `words`. A word that has no vector takes zeros."""
        first, second = (self._directions(vectors, side) for side in (0, 1))
        true = (first * second).sum(axis=-1)
        mismatched = np.array([(first * np.roll(second, shift, axis=0)).sum(axis=-1) for shift in _SHIFTS])
        mismatched = np.sort(mismatched[self._is_fair])
        beaten = np.searchsorted(mismatched, true, "left") / len(mismatched)
        beaten_or_tied = np.searchsorted(mismatched, true, "right") / len(mismatched)
        # Without ties this is beaten ** 9. With them, the true pair takes each place in the draw alike.
        wins = [beaten**place * beaten_or_tied ** (CANDIDATES - 1 - place) for place in range(CANDIDATES)]
        return float(np.mean(wins))

    def _directions(self, vectors: np.ndarray, side: int) -> np.ndarray:
        places, weights = self._places[side], self._weights[side]
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(places), _BLOCK))
        sums = [weights[block, None, :] @ vectors.take(places[block], axis=0) for block in blocks]
        return unit(np.concatenate(sums)[:, 0])


def _draw_passages(ids: np.ndarray, offsets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A row of ids around each of some random tokens, within its sentence. -1 fills a short row."""
    draws = min(MOST_PASSAGES, len(ids) // _TOKENS_PER_DRAW)
    centres = random.choice(len(ids), draws, replace=False)
    sentences = np.searchsorted(offsets, centres, "right") - 1
    first, end = offsets[sentences], offsets[sentences + 1]
    starts = np.maximum(first, np.minimum(centres - PASSAGE_TOKENS // 2, end - PASSAGE_TOKENS))
    positions = starts[:, None] + np.arange(PASSAGE_TOKENS)
    return np.where(positions < end[:, None], ids.take(positions, mode="clip"), -1)


def _deal(passages: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each passage's distinct ids in two random halves, of shape (2, passages, ids). -1 fills a half."""
    repeats = np.tril(passages[:, :, None] == passages[:, None, :], -1).any(axis=2)
    distinct = np.where(repeats, -1, passages)
    order = np.argsort(random.random(distinct.shape) + (distinct < 0), axis=1)
    shuffled = np.take_along_axis(distinct, order, axis=1)
    shuffled = shuffled[shuffled[:, 1] >= 0]
    return np.stack([shuffled[:, 0::2], shuffled[:, 1::2]])


def _overlaps(halves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each shift, the cosines between the mismatched halves as weighted bags of words."""
    first, second = unit(weights)
    overlaps = []
    for shift in _SHIFTS:
        same = halves[0][:, :, None] == np.roll(halves[1], shift, axis=0)[:, None, :]
        overlaps.append(np.einsum("pi,pij,pj->p", first, same, np.roll(second, shift, axis=0)))
    return np.array(overlaps)
