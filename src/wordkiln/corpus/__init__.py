"""Readers and the encoder: text, tables and token lists in, word ids out."""

from wordkiln.corpus.encoded import Encodable, EncodedCorpus
from wordkiln.corpus.lines import LineSentence, PathLineSentences, Text8Corpus
from wordkiln.corpus.sources import Corpus, encode, is_read_once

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
