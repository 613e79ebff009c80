"""gensim's import paths."""

from wordkiln.model import Word2Vec
from wordkiln.models import callbacks, keyedvectors, phrases, word2vec
from wordkiln.models.keyedvectors import KeyedVectors
from wordkiln.models.phrases import Phrases

__all__ = ["KeyedVectors", "Phrases", "Word2Vec", "callbacks", "keyedvectors", "phrases", "word2vec"]
