"""Notice, without labels and at next to no cost, that training has not given usable vectors."""

import numpy as np

from wordkiln.method.config import Config
from wordkiln.method.search import best, unit

_FREQUENT_WORDS = 1000
_PARALLEL = 0.5
"""Usable vectors have a mean cosine well under this among their frequent words."""
_PARALLEL_IF_EXPECTED = 0.95
"""A small vocabulary may rightly have much in common. So may vectors that many negatives all push one way."""
_MANY_NEGATIVES = 25
_LITTLE_TEXT = 50_000
_LITTLE_FOR_EACH_WORD = 50


def why_unusable(vectors: np.ndarray, counts: np.ndarray, config: Config) -> str | None:
    """What is wrong with freshly trained vectors and what to change, or None. `counts` are their words'."""
    tokens = int(counts.sum())
    if tokens < min(_LITTLE_TEXT, _LITTLE_FOR_EACH_WORD * len(counts)):
        return (
            f"These vectors will not be usable: {tokens:,} tokens are far too little text for "
            f"{len(counts):,} words. Train on more (a million tokens is a start), or begin from published "
            "vectors with pretrained= (--pretrained)."
        )
    is_expected = len(counts) < _FREQUENT_WORDS or config.negative > _MANY_NEGATIVES
    limit = _PARALLEL_IF_EXPECTED if is_expected else _PARALLEL
    if (cosine := _mean_cosine(vectors[best(counts.astype(np.float64), _FREQUENT_WORDS)])) > limit:
        rule = "" if config.adaptive else "set adaptive=True (--adaptive), "
        return (
            f"These vectors are nearly parallel, and so hardly usable: any two frequent words have a "
            f"similarity of about {cosine:.2f}. They need more training: {rule}raise epochs from "
            f"{config.epochs} to {max(10, 4 * config.epochs)} or more, or add text."
        )
    return None


def _mean_cosine(vectors: np.ndarray) -> float:
    """Over all pairs of different rows, from the length of their sum."""
    total, rows = unit(vectors).sum(axis=0, dtype=np.float64), len(vectors)
    return float(total @ total - rows) / max(1, rows * (rows - 1))
