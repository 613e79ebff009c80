"""The names of gensim.models.fasttext. Those that train are imported on first use, since they need Numba."""

from typing import TYPE_CHECKING

from wordkiln._core.lazy import lazy_names
from wordkiln.vectors.subwords import FastTextKeyedVectors, load_facebook_vectors

if TYPE_CHECKING:
    from wordkiln.models.fasttext.files import load_facebook_model, save_facebook_model
    from wordkiln.models.fasttext.model import FastText

__all__ = [
    "FastText",
    "FastTextKeyedVectors",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]

__getattr__ = lazy_names(
    __name__, {"FastText": "model", "load_facebook_model": "files", "save_facebook_model": "files"}
)
