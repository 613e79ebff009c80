"""gensim's `Phrases` and `FrozenPhrases`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.formats.gensim_pickle.names import Name
from wordkiln.formats.gensim_pickle.values import Pickle, open_pickle

_SCORERS = {Name.DEFAULT_SCORER: "default", Name.NPMI_SCORER: "npmi"}


@dataclass(frozen=True, eq=False)
class SavedPhrases:
    is_frozen: bool
    settings: dict[str, Any]
    """min_count, threshold, delimiter, scoring (by name), connector_words; unless frozen, max_vocab_size."""
    keys: list[str]
    """Distinct. If frozen, the phrases; otherwise all words and pairs that were counted."""
    values: np.ndarray
    """If frozen, each key's score as float64; otherwise its count as int64."""
    corpus_word_count: int


def read_phrases(path: StrPath) -> SavedPhrases:
    with open_pickle(path) as pickle:
        name = pickle.require_root(Name.PHRASES, Name.FROZEN_PHRASES)
        attributes = pickle.attributes(pickle.root, name)
        scoring = attributes.get("scoring", "default")
        scoring = _SCORERS[scoring] if type(scoring) is Name else pickle.text(scoring)
        if scoring not in _SCORERS.values():
            raise ValueError("its scoring is unknown")
        connectors = attributes.get("connector_words", attributes.get("common_terms", ()))
        settings = {
            "min_count": pickle.number(attributes["min_count"]),
            "threshold": pickle.number(attributes["threshold"]),
            "delimiter": pickle.text(attributes["delimiter"]),
            "scoring": scoring,
            "connector_words": sorted(set(map(pickle.text, pickle.members(connectors)))),
        }
        if name is Name.FROZEN_PHRASES:
            scores = _scores(pickle, attributes["phrasegrams"], settings["delimiter"])
            return SavedPhrases(True, settings, list(scores), np.fromiter(scores.values(), np.float64), 0)
        settings["max_vocab_size"] = int(pickle.number(attributes["max_vocab_size"]))
        words = int(pickle.number(attributes.get("corpus_word_count", 0)))
        return SavedPhrases(False, settings, *_counts(pickle, attributes["vocab"]), words)


def _counts(pickle: Pickle, vocab: Any) -> tuple[list[str], np.ndarray]:
    keys, values = pickle.items(vocab)
    if set(map(type, keys)) != {str}:
        keys = list(map(pickle.text, keys))
    if set(map(type, values)) != {int}:
        values = list(map(pickle.number, values))
    counts = np.array(values, np.int64)
    if len(set(keys)) < len(keys) or (counts < 0).any():
        raise ValueError("a word is there twice, or has a negative count")
    return keys, counts


def _scores(pickle: Pickle, phrasegrams: Any, delimiter: str) -> dict[str, float]:
    """gensim 3 kept a phrase as a tuple of words, and up to 3.6 its count with its score."""
    scores = {}
    for key, value in zip(*pickle.items(phrasegrams), strict=True):
        words = list(map(pickle.text, pickle.members(key) if type(key) is tuple else [key]))
        pickle.spend(sum(map(len, words)) + len(words) * len(delimiter))
        scores[delimiter.join(words)] = pickle.number(value[1] if type(value) is tuple else value)
    return scores
