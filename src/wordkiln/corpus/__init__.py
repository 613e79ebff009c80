"""Readers and the encoder: text, tables and token lists in, word ids out."""

from wordkiln.corpus.corpus import Corpus, encode, is_read_once
from wordkiln.corpus.encoded import Encodable, EncodedCorpus
from wordkiln.corpus.sentences import LineSentence, PathLineSentences, Text8Corpus

__all__ = [
    "Corpus",
    "Encodable",
    "EncodedCorpus",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "encode",
    "is_read_once",
]
