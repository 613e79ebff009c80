"""Fast word2vec with gensim's API."""

import importlib
from typing import TYPE_CHECKING, Any

from wordkiln.errors import WordkilnError

if TYPE_CHECKING:
    from wordkiln import models, utils
    from wordkiln.corpus import Corpus, LineSentence
    from wordkiln.model import Word2Vec
    from wordkiln.vectors import KeyedVectors

__version__ = "0.1.0"
__all__ = ["Corpus", "KeyedVectors", "LineSentence", "Word2Vec", "WordkilnError", "models", "utils"]

_HOMES = {"Corpus": "corpus", "LineSentence": "corpus", "KeyedVectors": "vectors", "Word2Vec": "model"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a program that only queries never pays for the trainer.
    if name in _HOMES:
        return getattr(importlib.import_module(f"wordkiln.{_HOMES[name]}"), name)
    if name in __all__:
        return importlib.import_module(f"wordkiln.{name}")
    raise AttributeError(f"module 'wordkiln' has no attribute {name!r}")
