"""A model from a file that gensim saved, ready to train on."""

from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.documents import Reading
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import container, gensim_pickle
from wordkiln.method.config import Config
from wordkiln.method.gensim_tree import tree_of
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import INPUTS, Weights
from wordkiln.models.state import Values
from wordkiln.models.storage import Contents
from wordkiln.vectors import KeyedVectors
from wordkiln.vectors.from_gensim import keyed_vectors

# Scripts leave these anywhere, and set them again before they train on.
_SET_AGAIN: dict[str, Any] = {"alpha": 1, "min_alpha": 0, "epochs": 1, "hs": 1}


def read(path: StrPath, mmap: str | None) -> Contents:
    """The model goes on by gensim's rule, as it was trained."""
    saved = gensim_pickle.read_model(path, mmap=container.is_mapped(mmap))
    wv = keyed_vectors(KeyedVectors, replace(saved.wv, vectors=_float32(saved.wv.vectors)))
    wv.lifecycle_events = saved.lifecycle_events
    parameters = _parameters(saved, path)
    vocabulary = _vocabulary(saved, parameters["sample"], path)
    wv.expandos |= {"count": vocabulary.counts.copy(), "sample_int": vocabulary.keep_parts.copy()}

    matrices = {INPUTS: wv.vectors}
    if saved.syn1neg is not None:
        matrices["syn1neg"] = _float32(saved.syn1neg)
    if vocabulary.tree and saved.syn1 is not None:
        nodes = saved.syn1[: len(saved.points) - 1][::-1]
        matrices["syn1"] = _float32(np.pad(nodes, ((0, len(wv) - len(nodes)), (0, 0))))
    # How long gensim trained is not on record.
    passes = np.full(len(wv), np.inf if saved.facts.get("train_count", 1) else 0, np.float32)
    facts = {name: value if name == "total_train_time" else int(value) for name, value in saved.facts.items()}
    metadata = facts | {"parameters": parameters, "comment": saved.comment}
    return Contents(wv, Values(vocabulary, Weights(matrices, passes)), Reading(), metadata)


def _parameters(saved: gensim_pickle.SavedModel, path: StrPath) -> dict[str, Any]:
    parameters: dict[str, Any] = saved.parameters | {
        "vector_size": saved.wv.vectors.shape[1],
        "average_error": not saved.parameters.get("cbow_mean", 1),
        "adaptive": False,
    }
    if not parameters.get("max_vocab_size"):
        parameters.pop("max_vocab_size", None)
    try:
        Config(**parameters | _SET_AGAIN)
    except ParameterError as error:
        raise FormatError(f"{path}: {error} KeyedVectors.load() opens its vectors alone.") from None
    return parameters


def _vocabulary(saved: gensim_pickle.SavedModel, sample: float, path: StrPath) -> Vocabulary:
    keys, attributes = saved.wv.keys, saved.wv.attributes
    try:
        counts = _whole_numbers(attributes.get("count", np.zeros(len(keys))), 2**62 / max(len(keys), 1))
        keep_parts = _whole_numbers(np.minimum(attributes.get("sample_int", 0 * counts), 2.0**32 - 1), 2**32)
        tree = None
        if saved.syn1 is not None and len(saved.points) > 1:
            tree = tree_of(saved.codes, saved.points).grown(counts)
            if len(saved.syn1) < len(saved.points) - 1:
                raise ValueError("syn1 has too few rows")
    except (TypeError, ValueError) as error:
        raise FormatError(f"The vocabulary in {path} is damaged: {error}.") from None
    return Vocabulary(list(keys), counts, keep_parts.astype(np.uint32), sample, tree)


def _whole_numbers(column: np.ndarray, limit: float) -> np.ndarray:
    if not ((column >= 0) & (column < limit)).all():
        raise ValueError("a count is out of range")
    return column.astype(np.int64)


def _float32(matrix: np.ndarray) -> np.ndarray:
    return matrix.astype(np.float32, copy=False)
