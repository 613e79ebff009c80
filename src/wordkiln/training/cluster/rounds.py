"""When the workers merge which rows.

A step is a part of an epoch that ends in a merge of all rows. It has up to 16 rounds. The rows are sorted
into five bands by how often they are trained, and band b is merged after every 2**b rounds.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordkiln.method.config import Config
from wordkiln.training.schedule import Epoch, Job, Jobs

BANDS = 5
# Each band and those before it have a third of the rows that they have together with the next.
BAND_GROWTH = 3
LEAST_BAND = 1024
# A run has this many steps for each other worker whose changes a worker has not seen, up to a limit.
STEPS_PER_PEER = 5
ENOUGH_STEPS = 15
# A long run has more: a step ends once each thread has read this many tokens for each word of the vocabulary.
STEP_TOKENS_PER_WORD = 1000
LEAST_LONG_STEP = 10_000_000
# A small corpus has fewer rounds, so that each worker has this many tokens in one.
LEAST_ROUND_TOKENS = 2_500
# A thread is worth its own merges only with this many tokens a round.
THREAD_TOKENS = 10_000


@dataclass(frozen=True)
class Rounds:
    """How an epoch is cut. It stays the same when workers come and go, so each token keeps its round."""

    tokens: int
    steps: int
    per_step: int
    threads: int

    @classmethod
    def of(cls, tokens: int, words: int, config: Config, workers: int, threads: int) -> Self:
        least = min(STEPS_PER_PEER * max(1, workers - 1), ENOUGH_STEPS) / config.epochs
        longest = workers * threads * max(STEP_TOKENS_PER_WORD * words, LEAST_LONG_STEP)
        steps = math.ceil(max(least, tokens / longest))
        worthwhile = tokens // (steps * workers * LEAST_ROUND_TOKENS)
        per_step = max(1, min(2 ** (BANDS - 1), workers**2, worthwhile))
        threads = max(1, min(threads, tokens // (steps * per_step * workers * THREAD_TOKENS)))
        return cls(tokens, steps, per_step, threads)

    def __len__(self) -> int:
        return self.steps * self.per_step

    def of_step(self, step: int) -> range:
        return range(step * self.per_step, (step + 1) * self.per_step)

    def bands_due(self, number: int) -> int:
        """How many bands, from the hottest on, are merged after this round of an epoch."""
        place = number % self.per_step + 1
        return BANDS if place == self.per_step else (place & -place).bit_length()

    def fit(self, jobs: Jobs) -> None:
        """Shorten a piece's jobs until each thread has equally many in each round."""
        lot = len(self) * self.threads
        jobs.size = math.ceil(jobs.tokens / (math.ceil(len(jobs) / lot) * lot))

    def jobs(self, jobs: Jobs, epoch: Epoch, number: int) -> list[Job]:
        first, stop = (len(jobs) * edge // len(self) for edge in (number, number + 1))
        return [jobs.job(epoch, step) for step in range(first, stop)]

    def exposure(self, epoch: Epoch, number: int) -> float:
        """The rate, summed over all workers' tokens of a round."""
        _, first, last = epoch.part(number / len(self), (number + 1) / len(self))
        return (first + last) / 2 * self.tokens / len(self)


def reseeded(epoch: Epoch, piece: int) -> Epoch:
    """Draws depend on a token's place in its piece, so each piece needs a seed of its own."""
    seed = np.random.SeedSequence([epoch.seed, piece]).generate_state(1, np.uint64)[0] >> 1
    return epoch._replace(seed=int(seed))


def bands_of(heat: np.ndarray) -> list[np.ndarray]:
    """The rows of each band, from the hottest."""
    order = np.argsort(-heat, kind="stable").astype(np.int32)
    ends = [max(LEAST_BAND, len(heat) // BAND_GROWTH**below) for below in reversed(range(BANDS))]
    return [np.sort(order[start:stop]) for start, stop in itertools.pairwise([0, *ends])]
