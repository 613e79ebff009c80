"""What a model predicts beside a context: `recommend` and `predict_output_word`.

Negative sampling trains input · output towards log p(item | context) − log(noise(item)), plus a constant. So
the product alone favours rare items, as cosines do, and adding the log of the noise chance undoes that.
Hierarchical softmax gives log p(item | context) as it is.
"""

import itertools
import numbers
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln._core.checks import whole_number
from wordkiln.errors import ParameterError, UsageError
from wordkiln.method.config import Config
from wordkiln.method.huffman import ROOT, Tree
from wordkiln.method.sampling import noise_probabilities
from wordkiln.method.search import best, unit
from wordkiln.method.vocabulary import Vocabulary, Word
from wordkiln.method.weights import INPUTS, Weights

Exclusion = bool | Iterable[Word] | Iterable[Iterable[Word]] | None

DECAY = 0.5
"""With equal weights, a whole session predicts the next item worse than its last item alone does."""
BLOCK_SCORES = 2**23
MOST_BLOCK_CONTEXTS = 512
LEAST_BLOCK_CONTEXTS = 16
"""With fewer, the time goes into fetching the outputs from memory."""


@dataclass(frozen=True)
class Predictor:
    """The parts of a trained model that predict. Row `i` belongs to `keys[i]`."""

    keys: Sequence[Any]
    rows: Mapping[Any, int]
    inputs: Callable[[np.ndarray], np.ndarray]
    """The input vectors of some rows, as training sees them."""
    outputs: np.ndarray
    """Of the tree's nodes if there is a tree, and else of the keys."""
    tree: Tree | None
    counts: np.ndarray | None
    """None where the outputs were not trained against noise."""
    ns_exponent: float
    is_mean: bool
    """Whether a context is the mean of its inputs, or their sum."""

    @classmethod
    def of(cls, config: Config, vocabulary: Vocabulary, weights: Weights) -> "Predictor":
        """For contexts in no order, in which every word gets the mean of the position weights."""
        scale = weights["positions"].mean(axis=0) if config.position_weights else 1
        return cls(
            keys=vocabulary.keys,
            rows=vocabulary.index,
            inputs=lambda rows: weights[INPUTS][rows] * scale,
            outputs=weights["syn1neg" if config.negative else "syn1"],
            tree=None if config.negative else vocabulary.tree,
            counts=vocabulary.counts,
            ns_exponent=config.ns_exponent,
            is_mean=bool(config.cbow_mean),
        )

    @classmethod
    def of_cosines(cls, keys: Sequence[Any], rows: Mapping[Any, int], vectors: np.ndarray) -> "Predictor":
        """For vectors without a model: a score is the weighted mean cosine to the context's keys."""
        units = unit(vectors.astype(np.float32, copy=False))
        return cls(keys, rows, units.__getitem__, units, tree=None, counts=None, ns_exponent=0, is_mean=True)

    def noise_logs(self) -> np.ndarray:
        if self.counts is None:
            return np.zeros(len(self.keys), np.float32)
        return np.log(noise_probabilities(self.counts, self.ns_exponent)).astype(np.float32)

    def known_rows(self, keys: Iterable[Word], what: str) -> list[int]:
        if isinstance(keys, str | bytes) or not isinstance(keys, Iterable):
            raise UsageError(f"{what} is a list of keys, not {keys!r:.60}. Write {[keys]!r:.62}.")
        try:
            return [row for row in map(self.rows.get, keys) if row is not None]
        except TypeError as error:
            raise UsageError(
                f"{what} is a flat list of keys, each a string or an integer: {error}."
            ) from error

    def scores(self, contexts: Sequence[Sequence[int]], outputs: np.ndarray, decay: float) -> np.ndarray:
        """A row for each context, none of them empty: its products with `outputs`, or the tree's logs."""
        sizes = np.fromiter(map(len, contexts), np.int64)
        members = self.inputs(np.fromiter(itertools.chain.from_iterable(contexts), np.int64))
        ends = np.cumsum(sizes)
        keys_after = np.repeat(ends, sizes) - 1 - np.arange(len(members))
        weights = (decay**keys_after).astype(np.float32)[:, None]
        hidden = np.add.reduceat(members * weights, ends - sizes, dtype=np.float32)
        if self.is_mean:
            hidden /= np.add.reduceat(weights, ends - sizes)
        return hidden @ outputs.T if self.tree is None else _tree_logs(outputs @ hidden.T, self.tree)


def recommend(
    model: Predictor,
    contexts: Iterable[Iterable[Word]],
    topn: int = 10,
    exclude: Exclusion = True,
    among: Iterable[Word] | None = None,
    decay: float = DECAY,
) -> list[list[tuple[Any, float]]]:
    """For each context, the `topn` likeliest keys and their scores. Unknown keys are skipped."""
    topn = whole_number("topn", topn)
    if not (isinstance(decay, numbers.Real) and 0 <= decay <= 1):
        raise ParameterError(f"decay must be a number from 0 to 1, not {decay!r}.")
    if isinstance(contexts, str | bytes) or not isinstance(contexts, Iterable):
        raise UsageError(
            f"recommend takes a list of contexts, each a list of keys. Write [[{contexts!r:.60}]]."
        )
    known = [model.known_rows(context, "Each context") for context in contexts]
    candidates = None if among is None else np.unique(np.array(model.known_rows(among, "among"), np.int64))
    found = best_rows(model, known, topn, _barred_rows(model, known, exclude), candidates, float(decay))
    return [
        list(zip(map(model.keys.__getitem__, rows.tolist()), scores.tolist(), strict=True))
        for rows, scores in found
    ]


def predict_output_word(model: Predictor, words: Iterable[Word], topn: int) -> list[tuple[Any, float]] | None:
    """As gensim has it: a softmax over the products, without the noise chances, and nothing left out."""
    if isinstance(words, str):
        raise UsageError(f"The context is a list of words: write {words.split()!r}.")
    if not (known := model.known_rows(words, "The context")):
        return None
    (scores,) = model.scores([known], model.outputs, decay=1.0).astype(np.float64)
    chances = np.exp(scores - scores.max())
    chances /= chances.sum()
    return [(model.keys[row], float(chances[row])) for row in best(scores, whole_number("topn", topn))]


def best_rows(
    model: Predictor,
    contexts: Iterable[Sequence[int]],
    topn: int,
    barred: Iterable[Sequence[int] | np.ndarray],
    candidates: np.ndarray | None = None,
    decay: float = DECAY,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each context, the best rows that are not `barred` to it, and their scores, in bounded memory."""
    chosen = slice(None) if candidates is None else candidates
    rows = np.arange(len(model.keys))[chosen]
    # Rows that are no candidates share a last place, beyond the scores.
    places = np.full(len(model.keys), len(rows))
    places[rows] = np.arange(len(rows))
    outputs = model.outputs if model.tree else model.outputs[chosen]
    noise = model.noise_logs()[chosen]
    scores = np.empty(len(rows) + 1, np.float32)
    pairs = zip(contexts, barred, strict=True)
    size = min(max(BLOCK_SCORES // max(len(outputs), 1), LEAST_BLOCK_CONTEXTS), MOST_BLOCK_CONTEXTS)
    while block := list(itertools.islice(pairs, size)):
        answerable = [context for context, _ in block if len(context)]
        table = iter(model.scores(answerable, outputs, decay) if answerable else ())
        for context, left_out in block:
            if not (len(context) and len(rows) and topn):
                yield rows[:0], scores[:0]
                continue
            if model.tree:
                scores[:-1] = next(table)[chosen]
            else:
                np.add(next(table), noise, out=scores[:-1])
            scores[places[left_out]] = np.nan  # Which never wins.
            winners = best(scores[:-1], topn)
            yield rows[winners], scores[winners]


def _barred_rows(model: Predictor, contexts: list[list[int]], exclude: Exclusion) -> Iterable[Any]:
    if exclude is None or isinstance(exclude, bool | np.bool_):
        return contexts if exclude is None or exclude else [[]] * len(contexts)
    given: Any = list(exclude) if isinstance(exclude, Iterable) and not isinstance(exclude, str) else exclude
    if not (isinstance(given, list) and given and all(map(_is_several, given))):
        shared = np.array(model.known_rows(given, "exclude"), np.int64)
        return (np.append(shared, own) if own else shared for own in contexts)
    if len(given) != len(contexts):
        raise ParameterError(f"exclude has {len(given):,} lists, but there are {len(contexts):,} contexts.")
    return (own + model.known_rows(keys, "exclude") for own, keys in zip(contexts, given, strict=True))


def _is_several(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _tree_logs(products: np.ndarray, tree: Tree) -> np.ndarray:
    """log p(key | context), a row for each context, from a row of `products` for each node of the tree."""
    if not len(tree.node_links):
        return np.zeros((products.shape[1], 1), np.float32)
    # Row 2n + t is the log of the chance of leaving node n by link t. Level by level, the way to n is added.
    by_link = np.empty((len(products), 2, products.shape[1]), np.float32)
    by_link[:, 1] = np.minimum(products, 0) - np.log1p(np.exp(-np.abs(products)))
    by_link[:, 0] = by_link[:, 1] - products
    flat = by_link.reshape(2 * len(products), -1)
    children = np.full(len(flat), ROOT)
    inner = np.flatnonzero(tree.node_links != ROOT)
    children[tree.node_links[inner]] = inner
    level = np.flatnonzero(tree.node_links == ROOT)
    while len(level):
        level = children.reshape(-1, 2)[level].ravel()
        level = level[level != ROOT]
        by_link[level] += flat[tree.node_links[level], None]
    return np.ascontiguousarray(flat[tree.word_links].T)
