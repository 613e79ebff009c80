"""The model classes, under gensim's import paths."""

from typing import TYPE_CHECKING

from wordkiln._core.lazy import lazy_names

if TYPE_CHECKING:
    from wordkiln.models import callbacks, fasttext, keyedvectors, phrases, word2vec
    from wordkiln.models.fasttext import FastText
    from wordkiln.models.keyedvectors import KeyedVectors
    from wordkiln.models.phrases import Phrases
    from wordkiln.models.word2vec import Word2Vec

__all__ = [
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "fasttext",
    "keyedvectors",
    "phrases",
    "word2vec",
]

__getattr__ = lazy_names(
    __name__,
    {"FastText": "fasttext", "KeyedVectors": "keyedvectors", "Phrases": "phrases", "Word2Vec": "word2vec"},
)
