"""The names that gensim keeps in `gensim.models.keyedvectors`."""

import numpy as np

from wordkiln._core import gensim_names
from wordkiln.vectors import KeyedVectors

__all__ = ["REAL", "KeyedVectors", "Word2VecKeyedVectors", "load_word2vec_format"]
__getattr__ = gensim_names.missing_names(__name__)

REAL = np.float32
Word2VecKeyedVectors = KeyedVectors
load_word2vec_format = KeyedVectors.load_word2vec_format
