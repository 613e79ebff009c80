"""Readers and the encoder: text, tables and token lists in, word ids out."""

from wordkiln._core.lazy import lazy_names
from wordkiln.corpus.adapting import name_of
from wordkiln.corpus.corpus import Corpus, encode, is_read_once
from wordkiln.corpus.encoded import Encodable, EncodedCorpus, Source
from wordkiln.corpus.sentences import LineSentence, PathLineSentences, Text8Corpus
from wordkiln.corpus.walks import Walks

__all__ = [
    "Corpus",
    "Encodable",
    "EncodedCorpus",
    "LineSentence",
    "PathLineSentences",
    "Source",
    "Text8Corpus",
    "Walks",
    "encode",
    "is_read_once",
    "name_of",
]

__getattr__ = lazy_names(__name__, {})
