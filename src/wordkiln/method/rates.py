"""Each row's learning rate, as a multiple of the schedule's."""

import numpy as np

from wordkiln.method.config import Config
from wordkiln.method.vocabulary import Vocabulary

# Every position trains the position weights, so they learn far more slowly than a word.
POSITION_RATE = 0.02
# A row that a run meets this often or more learns at the schedule's rate.
ENOUGH_UPDATES = {"cbow": 40_000, "skip-gram": 20_000}
MOST_RATE = {"cbow": 8, "skip-gram": 4}


def row_rates(config: Config, vocabulary: Vocabulary, passes: np.ndarray) -> dict[str, np.ndarray]:
    """By the name of the matrix. One value may stand for all rows, and a matrix that is not named has 1."""
    rates = {"positions": np.array([POSITION_RATE])}
    if config.adaptive:
        architecture = "skip-gram" if config.sg else "cbow"
        updates = np.maximum(vocabulary.counts * vocabulary.keep, 1) * (config.epochs + passes)
        factors = np.clip(np.sqrt(ENOUGH_UPDATES[architecture] / updates), 1, MOST_RATE[architecture])
        rates |= {"vectors": factors, "syn1neg": factors / 2}
    return rates


def start_scale(config: Config) -> float:
    """Input vectors start uniform in ±start_scale/size."""
    return 10 if config.adaptive else 1


def default_epochs(config: Config, tokens: int) -> int:
    """For a corpus of `tokens`, where the user has not chosen."""
    return Config.epochs
