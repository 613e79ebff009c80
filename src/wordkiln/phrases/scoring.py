"""How strongly two words go together. The built-in scorers take numbers or arrays."""

import inspect
import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from wordkiln.errors import ParameterError

Scorer = Callable[..., Any]

ARGUMENTS = ("worda_count", "wordb_count", "bigram_count", "len_vocab", "min_count", "corpus_word_count")


def original_scorer(
    worda_count: Any,
    wordb_count: Any,
    bigram_count: Any,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> Any:
    """`(count(a b) − min_count) / (count(a) · count(b))`, times the number of distinct words and pairs.

    From Mikolov et al. 2013, "Distributed Representations of Words and Phrases and their Compositionality".
    """
    chance = 1.0 * worda_count * wordb_count
    if not isinstance(chance, np.ndarray) and chance == 0:
        return -math.inf
    return (bigram_count - min_count) / chance * len_vocab


def npmi_scorer(
    worda_count: Any,
    wordb_count: Any,
    bigram_count: Any,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> Any:
    """`ln(p(a b) / (p(a) · p(b))) / −ln p(a b)`, from −1 to 1; −∞ for a pair seen under `min_count` times.

    From Bouma 2009, "Normalized (Pointwise) Mutual Information in Collocation Extraction".
    """
    first, second, both = (count / corpus_word_count for count in (worda_count, wordb_count, bigram_count))
    if not isinstance(both, np.ndarray) and (bigram_count < min_count or first * second * both == 0):
        return -math.inf
    score = np.log(both / (first * second)) / -np.log(both)
    return (
        np.where(bigram_count < min_count, -math.inf, score) if isinstance(both, np.ndarray) else float(score)
    )


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}


def name_of(scorer: Scorer | None) -> str | None:
    """None for a user's function."""
    return next((name for name, known in SCORERS.items() if known is scorer), None)


def checked_scorer(scoring: str | Scorer, min_count: float, threshold: float) -> Scorer:
    for name, value in (("min_count", min_count), ("threshold", threshold)):
        if not isinstance(value, numbers.Real) or math.isnan(value):
            raise ParameterError(f"The phrase {name} must be a number, not {value!r}.")
    if min_count <= 0:
        raise ParameterError(f"The phrase min_count must be at least 1, not {min_count}.")
    if scoring == "default" and threshold <= 0:
        raise ParameterError(
            f"The phrase threshold must be positive with the default scoring, not {threshold}."
        )
    if scoring == "npmi" and not -1 <= threshold <= 1:
        raise ParameterError(
            f"The phrase threshold must be from -1 to 1 with npmi scoring, not {threshold}. Try 0.5."
        )
    if callable(scoring):
        try:
            inspect.signature(scoring).bind(**dict.fromkeys(ARGUMENTS))
        except TypeError:
            raise ParameterError(
                f"A scoring function must take the arguments {', '.join(ARGUMENTS)}."
            ) from None
        return scoring
    if not isinstance(scoring, str) or scoring not in SCORERS:
        raise ParameterError(f"scoring must be 'default', 'npmi' or a function, not {scoring!r}.")
    return SCORERS[scoring]
