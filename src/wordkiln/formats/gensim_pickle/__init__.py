"""What gensim's `save()` wrote, as plain values, without gensim and without running anything.

`opcodes` turns the pickle into inert records, of the names in `names` only. `values` and `side_files` make
numbers, words and arrays of those. `vectors`, `model` and `phrases` know where gensim's classes keep what.
"""

import os
import re
from typing import TYPE_CHECKING

from wordkiln._core.checks import StrPath
from wordkiln._core.lazy import lazy_names
from wordkiln.formats.compression import open_read

if TYPE_CHECKING:
    from wordkiln.formats.gensim_pickle.model import SavedModel, read_model
    from wordkiln.formats.gensim_pickle.phrases import SavedPhrases, read_phrases
    from wordkiln.formats.gensim_pickle.vectors import SavedVectors, read_vectors

__all__ = [
    "SavedModel",
    "SavedPhrases",
    "SavedVectors",
    "is_model",
    "is_pickle",
    "read_model",
    "read_phrases",
    "read_vectors",
]

__getattr__ = lazy_names(
    __name__,
    {"SavedModel": "model", "read_model": "model"}
    | {"SavedPhrases": "phrases", "read_phrases": "phrases"}
    | {"SavedVectors": "vectors", "read_vectors": "vectors"},
)

# From protocol 2 a pickle starts with its number. In the older ones an object starts with two names.
_START = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n[\w.]+\n")
_MODEL = re.compile(rb"(?s).{1,40}gensim\.models\.word2vec.{1,3}Word2Vec")


def is_pickle(path: StrPath) -> bool:
    """Whether `path` is a file that starts like a pickled object."""
    return bool(_head_of_pickle(path))


def is_model(path: StrPath) -> bool:
    """Whether `path` starts like a whole Word2Vec model, which has more than vectors."""
    return bool(_MODEL.match(_head_of_pickle(path)))


def _head_of_pickle(path: StrPath) -> bytes:
    """Empty for any other file."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        return b""
    with open_read(path) as file:
        head = file.read(256)
    # Our own files start with a length of 8 bytes, which can have any low bytes, and then with JSON.
    return head if _START.match(head) and head[4:9] != b"\0\0\0\0{" else b""
