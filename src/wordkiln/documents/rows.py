"""From a corpus's words to the rows of a vocabulary."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import ParameterError


def known_tokens(corpus: EncodedCorpus, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row of each token that has one, and the sentences' offsets among those. `rows` has each word's."""
    tokens = rows[corpus.ids]
    is_known = tokens >= 0
    return tokens[is_known], corpus.offsets - np.searchsorted(np.flatnonzero(~is_known), corpus.offsets)


def check_key_types(words: Sequence[Any], index: Mapping[Any, int]) -> None:
    """Call this when no word is known: "7" is not the key 7, which is the likely cause."""
    if words and index and isinstance(words[0], str) != isinstance(key := next(iter(index)), str):
        raise ParameterError(
            f"The documents have words such as {words[0]!r}, but the vectors have keys such as {key!r}. "
            "Make both strings, or both integers."
        )
