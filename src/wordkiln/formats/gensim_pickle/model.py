"""gensim's `Word2Vec`, whose attributes gensim 3 spread over several objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.errors import FormatError
from wordkiln.formats.gensim_pickle.names import Name
from wordkiln.formats.gensim_pickle.side_files import Instance
from wordkiln.formats.gensim_pickle.values import Pickle, is_plain, open_pickle
from wordkiln.formats.gensim_pickle.vectors import Keys, SavedVectors, events_of, keys_of, rows_of, vectors_of

_PARAMETERS = (
    *("sg", "hs", "negative", "window", "min_count", "epochs", "alpha", "min_alpha", "sample", "ns_exponent"),
    *("cbow_mean", "shrink_windows", "max_final_vocab", "max_vocab_size", "sorted_vocab", "seed"),
    "compute_loss",
)
_FACTS = ("corpus_count", "corpus_total_words", "effective_min_count", "train_count", "total_train_time")


@dataclass(frozen=True, eq=False)
class SavedModel:
    wv: SavedVectors
    parameters: dict[str, int | float]
    """Under gensim 4's names and with its meanings. Those that were None or absent are left out."""
    facts: dict[str, int | float]
    comment: str | float | None
    lifecycle_events: list[dict[str, Any]]
    syn1neg: np.ndarray | None
    """It may end before the keys that were added to `wv` by hand. So may `codes` and `points`."""
    syn1: np.ndarray | None
    codes: list[np.ndarray]
    """For each key, the turns from the root of the tree down to it."""
    points: list[np.ndarray]
    """For each key, the rows of `syn1` at which those turns are taken."""


def read_model(path: StrPath, *, mmap: bool = False) -> SavedModel:
    """With `mmap`, matrices in uncompressed side files are read-only views of them."""
    with open_pickle(path) as pickle:
        root = Instance.root_of(pickle, pickle.require_root(Name.MODEL))
        trainables = root.part("trainables", Name.PART)
        attributes = root.part("vocabulary", Name.PART).attributes | trainables.attributes | root.attributes
        attributes.setdefault("epochs", attributes.get("iter"))
        parameters, facts = (
            {name: pickle.number(attributes[name]) for name in names if attributes.get(name) is not None}
            for names in (_PARAMETERS, _FACTS)
        )
        parameters.setdefault("sample", 0)
        keys = keys_of(root)
        wv = vectors_of(root, keys, mmap)

        def outputs(name: str, parameter: str) -> np.ndarray | None:
            if not parameters.get(parameter) or not wv.keys:
                return None
            matrix = trainables.floats(name, most_rows=keys.reserved_rows, mmap=mmap)
            if matrix is not None and matrix.shape[1:] != wv.vectors.shape[1:]:
                raise FormatError(f"{name} in {path} has the shape {matrix.shape}, unlike its vectors.")
            return matrix

        syn1neg, syn1 = outputs("syn1neg", "negative"), outputs("syn1", "hs")
        if syn1neg is not None:
            syn1neg = rows_of(syn1neg, keys.rows[keys.rows < len(syn1neg)])
        codes, points = (_paths(pickle, keys, name) if syn1 is not None else [] for name in ("code", "point"))
        comment = pickle.plain(attributes.get("comment")) if is_plain(attributes.get("comment")) else None
        events = events_of(pickle, root.attributes)
        return SavedModel(wv, parameters, facts, comment, events, syn1neg, syn1, codes, points)


def _paths(pickle: Pickle, keys: Keys, name: str) -> list[np.ndarray]:
    paths = []
    for record in keys.columns.get(name, np.zeros(0)).tolist():
        if is_plain(record) or type(record) is list:  # A key that came after the tree, or is the only one.
            break
        path = pickle.array(record)
        if path.ndim != 1 or path.dtype.kind not in "iu":
            raise TypeError("a path in the tree is not a list of whole numbers")
        paths.append(path)
    return paths
