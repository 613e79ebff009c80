"""How a run is cut into jobs, and the rate and the seed of each."""

import functools
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordkiln._core.arithmetic import ceil_div
from wordkiln.method.config import Config
from wordkiln.method.weights import padded_width

# A job is what a thread trains between merges, and between looks at Ctrl-C.
MOST_JOB_TOKENS = 50_000
LEAST_JOB_TOKENS = 10_000
MOST_JOB_PRODUCTS = 200_000_000
TYPICAL_DEPTH = 12


class Job(NamedTuple):
    """Tokens start..stop, at a rate that falls from `first_rate` to `last_rate`."""

    seed: int
    start: int
    stop: int
    first_rate: float
    last_rate: float

    def parts(self, most: int) -> list["Job"]:
        """The same tokens and rates, in up to `most` jobs."""
        tokens = self.stop - self.start
        count = min(most, tokens)
        if count <= 1:
            return [self]
        whole, parts = Epoch(self.seed, self.first_rate, self.last_rate), []
        for start, stop in pairwise(tokens * number // count for number in range(count + 1)):
            _, first_rate, last_rate = whole.part(start / tokens, stop / tokens)
            parts.append(Job(self.seed, self.start + start, self.start + stop, first_rate, last_rate))
        return parts


class Epoch(NamedTuple):
    seed: int
    first_rate: float
    last_rate: float

    @classmethod
    def numbered(cls, number: int, config: Config, run: int) -> "Epoch":
        """`run` counts the model's earlier trainings, so that each makes draws of its own."""
        seed = derived_seed(config.seed, run, number)
        whole = cls(seed, config.alpha, config.min_alpha)
        return whole.part(number / config.epochs, (number + 1) / config.epochs)

    @property
    def mean_rate(self) -> float:
        return (self.first_rate + self.last_rate) / 2

    def part(self, start: float, stop: float) -> "Epoch":
        """The stretch between two fractions of this epoch."""
        fall = self.last_rate - self.first_rate
        return Epoch(self.seed, self.first_rate + fall * start, self.first_rate + fall * stop)


class Jobs:
    """The jobs of an epoch over `tokens` tokens. They do not depend on the number of threads."""

    def __init__(self, tokens: int, config: Config, reach: int, most_tokens: int | None = None) -> None:
        inputs = config.mean_context(reach)
        outputs = config.hs * TYPICAL_DEPTH + config.negative + 1
        products = padded_width(config.vector_size) * (inputs * outputs if config.sg else inputs + outputs)
        # Shuffling moves whole jobs, so smaller ones mix better.
        wanted = min(
            max(0 if config.shuffle else tokens // 64, LEAST_JOB_TOKENS), most_tokens or MOST_JOB_TOKENS
        )
        self.tokens, self._shuffle = tokens, config.shuffle
        self.size = max(1, min(wanted, MOST_JOB_PRODUCTS // products))

    def __len__(self) -> int:
        return ceil_div(self.tokens, self.size)

    def job(self, epoch: Epoch, step: int) -> Job:
        start, stop = self._stretch(step)
        _, first_rate, last_rate = epoch.part(start / self.tokens, stop / self.tokens)
        if self._shuffle:
            start, stop = self._stretch(int(_order(len(self), epoch.seed)[step]))
        return Job(epoch.seed, start, stop, first_rate, last_rate)

    def _stretch(self, number: int) -> tuple[int, int]:
        return number * self.size, min((number + 1) * self.size, self.tokens)


def derived_seed(*numbers: int) -> int:
    """63 bits, which the kernels take as an int64."""
    return int(np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0]) >> 1


@functools.lru_cache(maxsize=4)
def _order(jobs: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(jobs)
