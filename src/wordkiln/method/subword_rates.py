"""The rows' learning rates and their start, in a model with subwords."""

import numpy as np

from wordkiln.method.config import Config

ENOUGH_UPDATES = {"cbow": 40_000, "skip-gram": 20_000}
MOST_RATE = {"cbow": 8, "skip-gram": 4}
# A small text says little about each word, so skip-gram leans more on spelling there. A pair of settings is
# for texts of up to the first size and from the second, and the texts between get a blend.
SMALL_AND_LARGE_TOKENS = 1_500_000, 3_000_000
OUTPUT_SHARE = {"cbow": (0.5, 0.5), "skip-gram": (0.25, 0.35)}
# Those figures hold up to this rate. A higher one is a boost of its own.
MOST_ALPHA = 0.05
# The first words start at the usual scale, which gets training going. The rest start at this share of it, so
# near zero that an n-gram can hold their start: see training/own_rows.py.
FULL_START_WORDS, SMALL_START = 10_000, 0.25


def for_text(tokens: int, small_and_large: tuple[float, float]) -> float:
    return float(np.interp(tokens, SMALL_AND_LARGE_TOKENS, small_and_large))


def subword_rates(config: Config, updates: np.ndarray, tokens: int) -> dict[str, np.ndarray]:
    """For words that are trained `updates` times in all. The n-grams already pool what rare inputs learn."""
    kind = config.architecture
    boosts = np.clip(np.sqrt(ENOUGH_UPDATES[kind] / updates), 1, MOST_RATE[kind])
    boosts = np.maximum(boosts * min(1.0, MOST_ALPHA / config.alpha), 1)
    return {"syn1neg": boosts * for_text(tokens, OUTPUT_SHARE[kind])}
