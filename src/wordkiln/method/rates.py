"""Each row's learning rate, as a multiple of the schedule's. docs/method.md gives the reasons."""

import weakref
from typing import NamedTuple

import numpy as np

from wordkiln._core.arithmetic import ceil_div
from wordkiln.method.config import Config
from wordkiln.method.subword_rates import subword_rates
from wordkiln.method.vocabulary import Vocabulary

# A row that is trained this often in its life learns at the schedule's rate, and a rarer one faster.
ENOUGH_UPDATES = {"cbow": 40_000, "skip-gram": 20_000}
MOST_RATE = {"cbow": 12, "skip-gram": 8}
OUTPUT_SHARE = 0.5
CALLS_AT_FULL_RATE = 3
# Those figures hold up to this many words in a window.
USUAL_CONTEXT = 11
# Every position trains the position weights, so they learn far more slowly than a word.
POSITION_RATE = 0.03
# An output that is drawn many times for one target is pushed as hard as by this many draws.
MOST_DRAWS = 2
# From this unevenness on, the input vectors start at their full scale.
UNEVEN = 10
LEAST_WORDS = 100
# A corpus of fewer tokens gets as much training as one of this many.
SMALL_CORPUS = 5_000_000
MOST_EPOCHS = 20


class Lesson(NamedTuple):
    """What the corpus of one call has to teach."""

    rows: np.ndarray
    """Of its words."""
    shares: np.ndarray
    """For each of those: how much of the word's count is in this corpus, up to 1."""
    share: float
    """The same, of all words together."""
    passes: np.ndarray
    """For each of its words: the epochs that it was trained for before this run."""
    context: float
    """The words in a window, on average."""

    @property
    def typical_passes(self) -> float:
        """The history of the tree's nodes, which have none of their own."""
        return float(np.percentile(self.passes, 75, method="higher")) if len(self.rows) else 0.0


class Frequencies(NamedTuple):
    """How often an epoch over the vocabulary's whole text trains each row."""

    words: np.ndarray
    nodes: np.ndarray
    unevenness: float
    """1 if all words are equally frequent, 2 or 3 in walks on a graph, and 10 or more in text."""

    @property
    def variety(self) -> float:
        """The number of equally frequent words among which two tokens would be the same as often."""
        return len(self.words) / self.unevenness

    @property
    def need(self) -> float:
        """How far the rule may depart from the textbook's, which 1 stands for.

        One rate suits words that are about equally frequent, and a few dozen words have no rare tail.
        """
        return max(self.unevenness, 1.0) if len(self.words) >= LEAST_WORDS else 1.0


_FREQUENCIES: "weakref.WeakKeyDictionary[Vocabulary, Frequencies]" = weakref.WeakKeyDictionary()


def frequencies(vocabulary: Vocabulary) -> Frequencies:
    """Made once for a vocabulary, so that a small call stays cheap."""
    if vocabulary not in _FREQUENCIES:
        words, nodes = np.maximum(vocabulary.counts * vocabulary.keep, 1), np.zeros(0)
        if vocabulary.tree:
            starts, links = vocabulary.tree.paths
            rows = len(vocabulary.tree.node_links) + 1
            nodes = np.maximum(np.bincount(links >> 1, np.repeat(words, np.diff(starts)), rows), 1)
        unevenness = float(np.mean(words**2) / np.mean(words) ** 2) if len(words) else 1.0
        _FREQUENCIES[vocabulary] = Frequencies(words.astype(np.float32), nodes.astype(np.float32), unevenness)
    return _FREQUENCIES[vocabulary]


def row_rates(config: Config, vocabulary: Vocabulary, lesson: Lesson) -> dict[str, np.ndarray]:
    """By the name of the matrix. One value may stand for all rows, and a matrix that is not named has 1."""
    rates = {"positions": np.array([POSITION_RATE])}
    if config.adaptive and config.has_ngrams:
        # Absent words too: they are drawn as negatives, and must be pushed as hard as they are pulled.
        passes = _for_all_words(len(vocabulary), lesson, lesson.passes, lesson.typical_passes)
        rates |= subword_rates(
            config, frequencies(vocabulary).words * (passes + config.epochs), vocabulary.tokens
        )
    elif config.adaptive:
        rates |= _adaptive_rates(config, frequencies(vocabulary), lesson)
    # The draws for one target all see the output as it was before any of them, and so would overshoot.
    if config.negative and config.negative * vocabulary.noise(config.ns_exponent).likeliest > MOST_DRAWS:
        draws = config.negative * vocabulary.noise(config.ns_exponent).probabilities
        rates["syn1neg"] = np.minimum(rates.get("syn1neg", 1), MOST_DRAWS / np.maximum(draws, 1e-9))
    return rates


def _adaptive_rates(config: Config, counted: Frequencies, lesson: Lesson) -> dict[str, np.ndarray]:
    most = min(MOST_RATE[config.architecture], counted.need)
    input_pace, output_pace = _paces(config, lesson.context)

    def boosts(per_epoch: np.ndarray, earlier: np.ndarray | float) -> np.ndarray:
        life = earlier + config.epochs
        # A call that is a small part of a row's life is too short to calm it down from a high rate.
        ceiling = most**2 * np.minimum(CALLS_AT_FULL_RATE * config.epochs / life, 1)
        return np.sqrt(np.minimum(ENOUGH_UPDATES[config.architecture] / (per_epoch * life), ceiling))

    # A word that has been trained before must not forget a large text for a small one.
    freedom = np.where(lesson.passes == 0, 1, lesson.shares)
    words = boosts(counted.words[lesson.rows], lesson.passes) * freedom
    own = {"vectors": words / input_pace}
    if config.negative:
        own["syn1neg"] = words * (OUTPUT_SHARE / output_pace)
    rates = {name: _for_all_words(len(counted.words), lesson, np.maximum(own[name], 1)) for name in own}
    if config.hs:
        earlier = lesson.typical_passes
        scale = (lesson.share if earlier else 1) * (OUTPUT_SHARE / output_pace)
        if most * scale > 1:
            rates["syn1"] = np.maximum(boosts(counted.nodes, earlier) * scale, 1)
    return rates


def _for_all_words(words: int, lesson: Lesson, own: np.ndarray, usual: float = 1) -> np.ndarray:
    """Only the lesson's words have values of their `own`, so a small call computes few."""
    values = np.full(words, usual, np.float32)
    values[lesson.rows] = own
    return values


def _paces(config: Config, context: float) -> tuple[float, float]:
    """How many times as fast as by default the parameters already move the inputs, and the outputs."""
    pace = max(1.0, (config.alpha + config.min_alpha) / (Config.alpha + Config.min_alpha))
    if config.sg:
        pace *= max(1.0, context / USUAL_CONTEXT)
    elif not config.cbow_mean:
        return pace * (1 if config.average_error else context), pace * context
    return pace, pace


def start_scale(config: Config, vocabulary: Vocabulary) -> float:
    """Input vectors start uniform in ±start_scale/size, and so never beyond ±1/sqrt(size)."""
    if not config.adaptive or config.has_ngrams:
        return 1
    return max(1.0, config.vector_size**0.5 * min(1.0, frequencies(vocabulary).need / UNEVEN))


def default_epochs(config: Config, tokens: int, usual: int) -> int:
    """For a corpus of `tokens`, where the user has not chosen, and a large corpus would get `usual`."""
    if not config.adaptive:
        return usual
    return max(usual, min(ceil_div(usual * SMALL_CORPUS, max(tokens, 1)), MOST_EPOCHS))
