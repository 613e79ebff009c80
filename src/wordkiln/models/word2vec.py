"""The names of gensim.models.word2vec."""

from wordkiln.corpus import LineSentence, PathLineSentences, Text8Corpus
from wordkiln.model import Word2Vec
from wordkiln.vectors import KeyedVectors

# Scripts check that this is not -1, which means that gensim was built without its compiled code.
FAST_VERSION = 1
# A default for `batch_words` and `max_sentence_length`. Training has no such limit here.
MAX_WORDS_IN_BATCH = 10_000

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
