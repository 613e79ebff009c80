"""`KeyedVectors` from a file that gensim saved."""

from typing import TYPE_CHECKING, TypeVar

from wordkiln._core.checks import StrPath
from wordkiln.formats import gensim_pickle

if TYPE_CHECKING:
    from wordkiln.vectors.keyed import KeyedVectors

Vectors = TypeVar("Vectors", bound="KeyedVectors")


def load(cls: type[Vectors], path: StrPath, *, mmap: bool = False) -> Vectors:
    """Open gensim's saved vectors, or those of its saved model."""
    return keyed_vectors(cls, gensim_pickle.read_vectors(path, mmap=mmap))


def keyed_vectors(cls: type[Vectors], saved: gensim_pickle.SavedVectors) -> Vectors:
    wv = cls(0)
    wv.replace(saved.keys, saved.vectors)
    wv.expandos = dict(saved.attributes)
    wv.vectors_lockf = saved.lockf
    wv.lifecycle_events = saved.lifecycle_events
    return wv
