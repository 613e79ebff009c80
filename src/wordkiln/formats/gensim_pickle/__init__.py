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


def is_pickle(path: StrPath) -> bool:
    """Whether `path` is a file that starts like a pickled object."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        return False
    with open_read(path) as file:
        head = file.read(256)
    # Our own files start with a length of 8 bytes, which can have any low bytes, and then with JSON.
    return bool(_START.match(head)) and head[4:9] != b"\0\0\0\0{"
