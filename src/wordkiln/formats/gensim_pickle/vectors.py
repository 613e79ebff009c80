"""gensim's `KeyedVectors`, saved alone or in a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.errors import FormatError
from wordkiln.formats.gensim_pickle.names import Name
from wordkiln.formats.gensim_pickle.side_files import Instance
from wordkiln.formats.gensim_pickle.values import Attributes, Pickle, is_plain, open_pickle

_OF_THE_TREE = ("code", "point")
_MOST_ATTRIBUTES = 100


@dataclass(frozen=True, eq=False)
class SavedVectors:
    keys: list[str | int]
    vectors: np.ndarray
    attributes: dict[str, np.ndarray]
    """gensim's `expandos`, with a value for each key; "count" is among them if it was saved."""
    lockf: np.ndarray
    """One factor for all keys, or one for each."""
    lifecycle_events: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Keys:
    """The keys in the order of their rows."""

    keys: list[str | int]
    rows: np.ndarray
    reserved_rows: int
    columns: dict[str, np.ndarray]
    """What is known of each key: arrays of numbers, or of records that are yet to be checked."""


def read_vectors(path: StrPath, *, mmap: bool = False) -> SavedVectors:
    """With `mmap`, vectors in an uncompressed side file are a read-only view of it."""
    with open_pickle(path) as pickle:
        name = pickle.require_root(Name.VECTORS, Name.MODEL)
        root = Instance.root_of(pickle, name)
        return vectors_of(root, keys_of(root), mmap)


def keys_of(root: Instance) -> Keys:
    pickle, wv = root.pickle, root.part("wv", Name.VECTORS).attributes
    if "key_to_index" in wv:
        keys, rows = pickle.items(wv["key_to_index"])
        expandos = pickle.fields(wv["expandos"]) if "expandos" in wv else {}
    else:
        keys, entries = pickle.items(wv["vocab"])
        facts = [pickle.attributes(entry, Name.PART) for entry in entries]
        rows = [each.pop("index") for each in facts]
        expandos = dict.fromkeys(name for each in facts for name in each)
    if len(expandos) > _MOST_ATTRIBUTES:
        raise ValueError(f"its keys have over {_MOST_ATTRIBUTES} attributes")
    # As in gensim, a key's row is what the dictionary says. The list of keys may have gaps and repeats.
    reserved = len(pickle.members(wv.get("index_to_key", wv.get("index2word", ()))))
    unsorted = np.array(pickle.plain_list(rows) or np.zeros(0, np.int64))
    if unsorted.dtype.kind != "i" or (len(keys) and not 0 <= unsorted.min() <= unsorted.max() < reserved):
        raise ValueError("a key has no row")
    order = np.argsort(unsorted, kind="stable")
    if "key_to_index" in wv:
        columns = {name: _at(pickle.array(value), unsorted[order]) for name, value in expandos.items()}
    else:
        pickle.spend(len(expandos) * len(facts))
        columns = {
            name: np.fromiter((each.get(name, 0) for each in facts), object)[order] for name in expandos
        }
    keys = _checked_keys(pickle, keys)
    if len(keys) > 2 * reserved:
        raise ValueError("it has far more keys than rows")
    if not np.array_equal(order, np.arange(len(order))):
        keys = [keys[index] for index in order.tolist()]
    return Keys(keys, unsorted[order], reserved, columns)


def vectors_of(root: Instance, keys: Keys, mmap: bool) -> SavedVectors:
    pickle, wv = root.pickle, root.part("wv", Name.VECTORS)
    vectors = wv.floats("vectors", "syn0", most_rows=keys.reserved_rows, mmap=mmap)
    if vectors is None or vectors.ndim != 2:
        raise FormatError(f"{pickle.path} was saved without its vectors.")
    if len(keys.rows) and keys.rows[-1] >= len(vectors):
        raise FormatError(f"{pickle.path} has {len(vectors):,} vectors, which does not fit its keys.")
    attributes = {
        name: values
        for name, column in keys.columns.items()
        if name not in _OF_THE_TREE and (values := _plain_column(pickle, column)) is not None
    }
    return SavedVectors(
        keys.keys,
        rows_of(vectors, keys.rows),
        attributes,
        _locks(root, keys),
        events_of(pickle, wv.attributes),
    )


def rows_of(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`matrix[rows]`, without a copy if those are its first rows."""
    are_first = len(rows) <= len(matrix) and np.array_equal(rows, np.arange(len(rows)))
    return matrix[: len(rows)] if are_first else matrix[rows]


def events_of(pickle: Pickle, attributes: Attributes) -> list[dict[str, Any]]:
    """The strings and numbers of each lifecycle event."""
    events = map(pickle.fields, pickle.members(attributes.get("lifecycle_events") or ()))
    return [{name: pickle.plain(value) for name, value in each.items() if is_plain(value)} for each in events]


def _checked_keys(pickle: Pickle, records: list[Any]) -> list[str | int]:
    refusal = FormatError(f"{pickle.path} has keys that are neither strings nor integers.")
    keys = records
    if not set(map(type, records)) <= {str, int}:
        if not all(map(is_plain, records)):
            raise refusal
        keys = pickle.plain_list(records)
    kinds = set(map(type, keys))
    if not kinds <= {str, int}:
        raise refusal
    # Longer integers can be chosen to have one hash, and then take quadratic time in a dictionary.
    if int in kinds and any(type(key) is int and key.bit_length() > 64 for key in keys):
        raise FormatError(f"{pickle.path} has integer keys of more than 64 bits.")
    if len(set(keys)) < len(keys):
        raise ValueError("a key is there twice")
    return keys


def _at(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The values for these rows. gensim leaves a column short when vectors are added."""
    if column.ndim != 1:
        raise ValueError("an attribute of the keys is not a column")
    is_there = rows < len(column)
    values = np.zeros(len(rows), column.dtype.newbyteorder("=") if column.dtype.kind in "biuf" else object)
    values[is_there] = column[rows[is_there]]
    return values


def _plain_column(pickle: Pickle, column: np.ndarray) -> np.ndarray | None:
    """Numbers or labels; None for a column of other things, which our files cannot hold."""
    if not column.dtype.hasobject:
        return column
    records = column.tolist()
    if not all(map(is_plain, records)):
        return None
    values = pickle.plain_list(records)
    kinds = set(map(type, values))
    if kinds <= {int, float, bool}:
        return np.array(values, np.float64 if float in kinds else np.int64)
    return np.array(values, object) if kinds <= {str, int} else None


def _locks(root: Instance, keys: Keys) -> np.ndarray:
    for holder in (root.part("wv", Name.VECTORS), root.part("trainables", Name.PART)):
        locks = holder.floats("vectors_lockf", "syn0_lockf", most_rows=max(keys.reserved_rows, 1))
        if locks is not None and locks.ndim == 1 and len(locks) and (locks != 1).any():
            # gensim repeats a list of locks that is too short.
            return (locks if len(locks) == 1 else locks[keys.rows % len(locks)]).astype(np.float32)
    return np.ones(1, np.float32)
