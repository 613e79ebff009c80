"""`Word2Vec`: a front on the vocabulary, the trainer and the model file."""

from wordkiln.model.word2vec import Word2Vec

__all__ = ["Word2Vec"]
