"""The names of gensim.models.word2vec."""

from wordkiln.corpus import LineSentence, PathLineSentences, Text8Corpus
from wordkiln.model import Word2Vec
from wordkiln.vectors import KeyedVectors

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
