"""The rows' learning rates in a model with subwords."""

import numpy as np

from wordkiln.method.config import Config

ENOUGH_UPDATES = {"cbow": 40_000, "skip-gram": 20_000}
MOST_RATE = {"cbow": 8, "skip-gram": 4}
OUTPUT_SHARE = {"cbow": 0.5, "skip-gram": 0.25}
# N-grams of so few lengths, as for Chinese, pool less, and skip-gram's outputs make up for it.
FEW_LENGTHS, SHARE_WITH_FEW_LENGTHS = 2, 0.35
# Those figures hold up to this rate. A higher one is a boost of its own.
MOST_ALPHA = 0.05


def subword_rates(config: Config, updates: np.ndarray) -> dict[str, np.ndarray]:
    """For words that are trained `updates` times in all. The n-grams already pool what rare inputs learn."""
    kind = config.architecture
    boosts = np.clip(np.sqrt(ENOUGH_UPDATES[kind] / updates), 1, MOST_RATE[kind])
    boosts = np.maximum(boosts * min(1.0, MOST_ALPHA / config.alpha), 1)
    has_few = config.sg and config.ngram_lengths <= FEW_LENGTHS
    return {"syn1neg": boosts * (SHARE_WITH_FEW_LENGTHS if has_few else OUTPUT_SHARE[kind])}
