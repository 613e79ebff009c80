"""The pieces that a corpus is cut into, and what a worker tells the client of each."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wordkiln.corpus import Corpus, EncodedCorpus, LineSentence, PathLineSentences
from wordkiln.corpus.encoded import SLICE
from wordkiln.corpus.sentences import MAX_SENTENCE_LENGTH
from wordkiln.errors import CorpusError
from wordkiln.formats.words import PackedWords


@dataclass(frozen=True)
class Piece:
    number: int
    corpus: Corpus
    file_sizes: dict[str, int]
    """As the client sees them."""


@dataclass(frozen=True)
class Summary:
    words: PackedWords
    counts: np.ndarray
    sentences: int
    longest: int
    empty_rows: int
    fingerprint: str

    @classmethod
    def of(cls, piece: EncodedCorpus) -> Self:
        longest = int(np.diff(piece.offsets).max(initial=0))
        return cls(
            piece.packed_words, piece.counts, len(piece), longest, piece.empty_rows, piece.fingerprint()
        )


def cut(source: Any, count: int) -> list[Piece]:
    """At most `count` pieces."""
    return [
        Piece(number, corpus, {part.path: os.path.getsize(part.path) for part in corpus._parts or ()})
        for number, corpus in enumerate(_as_corpus(source).split(count))
    ]


def _as_corpus(source: Any) -> Corpus:
    if (
        type(source) in (LineSentence, PathLineSentences)
        and source.max_sentence_length == MAX_SENTENCE_LENGTH
    ):
        return source.as_corpus()
    if isinstance(source, Corpus | LineSentence) and type(source) is not Corpus:
        raise CorpusError(
            f"Workers read each line of a file as one sentence, and this {type(source).__name__} may not. "
            "Give Corpus(path), or save its sentences with Corpus(sentences).encoded().save(path)."
        )
    return source if isinstance(source, Corpus) else Corpus(source)


def position_sum(piece: EncodedCorpus, ids: np.ndarray, first: int) -> tuple[int, int]:
    """Checksums of the tokens and of the sentence ends, which add up to the same however a corpus is cut."""
    tokens = ends = 0
    for start in range(0, len(piece.ids), SLICE):
        words = ids[piece.ids[start : start + SLICE]].astype(np.uint64)
        tokens += int(words @ _scrambled(first + start + np.arange(len(words))))
    for start in range(1, len(piece.offsets), SLICE):
        ends += int(_scrambled(first + piece.offsets[start : start + SLICE]).sum())
    return tokens, ends


def _scrambled(positions: np.ndarray) -> np.ndarray:
    bits = (positions.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    return (bits ^ (bits >> 32)) * np.uint64(0xBF58476D1CE4E5B9)
