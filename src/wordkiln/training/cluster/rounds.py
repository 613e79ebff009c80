"""When the workers merge which rows.

A step is a part of an epoch that ends in a merge of all rows. It has up to 16 rounds. The rows are sorted
into five bands by how often they are trained, and band b is merged after every 2**b rounds.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordkiln._core.arithmetic import ceil_div, round_up
from wordkiln.method.config import Config
from wordkiln.training.schedule import Epoch, Job, Jobs, derived_seed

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
    """Rounds."""
    threads: int
    """The most that a worker uses."""

    @classmethod
    def of(cls, tokens: int, words: int, config: Config, workers: int, threads: int) -> Self:
        steps_of_run = min(STEPS_PER_PEER * max(1, workers - 1), ENOUGH_STEPS)
        most_step_tokens = workers * threads * max(STEP_TOKENS_PER_WORD * words, LEAST_LONG_STEP)
        steps = math.ceil(max(steps_of_run / config.epochs, tokens / most_step_tokens))

        worker_tokens = tokens // (steps * workers)  # In one step.
        per_step = max(1, min(2 ** (BANDS - 1), workers**2, worker_tokens // LEAST_ROUND_TOKENS))
        threads = max(1, min(threads, worker_tokens // (per_step * THREAD_TOKENS)))
        return cls(tokens, steps, per_step, threads)

    def __len__(self) -> int:
        return self.steps * self.per_step

    def of_step(self, step: int) -> range:
        return range(step * self.per_step, (step + 1) * self.per_step)

    def bands_due(self, number: int) -> int:
        """How many bands, from the hottest on, are merged after this round of an epoch."""
        place = number % self.per_step + 1
        if place == self.per_step:
            return BANDS
        return sum(place % 2**band == 0 for band in range(BANDS))

    def fit(self, jobs: Jobs) -> None:
        """Shorten a partition's jobs until each thread has equally many in each round."""
        count = round_up(len(jobs), len(self) * self.threads)
        jobs.size = ceil_div(jobs.tokens, count)

    def jobs(self, jobs: Jobs, epoch: Epoch, number: int) -> list[Job]:
        first, stop = (len(jobs) * edge // len(self) for edge in (number, number + 1))
        return [jobs.job(epoch, step) for step in range(first, stop)]

    def exposure(self, epoch: Epoch, number: int) -> float:
        """The rate, summed over all workers' tokens of a round."""
        _, first, last = epoch.part(number / len(self), (number + 1) / len(self))
        return (first + last) / 2 * self.tokens / len(self)


def reseeded(epoch: Epoch, partition: int) -> Epoch:
    """Draws depend on a token's place in its partition, so each partition needs a seed of its own."""
    return epoch._replace(seed=derived_seed(epoch.seed, partition))


def bands_of(heat: np.ndarray) -> list[np.ndarray]:
    """The rows of each band, from the hottest."""
    order = np.argsort(-heat, kind="stable").astype(np.int32)
    ends = [max(LEAST_BAND, len(heat) // BAND_GROWTH**below) for below in reversed(range(BANDS))]
    return [np.sort(order[start:stop]) for start, stop in itertools.pairwise([0, *ends])]
