"""The partitions that a corpus is cut into, and how a worker reads one."""

import contextlib
import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wordkiln._core.pages import mapping_of
from wordkiln.corpus import Corpus, EncodedCorpus, LineSentence, PathLineSentences
from wordkiln.corpus.encoding.growing import GrowingArray
from wordkiln.corpus.sentences import MAX_SENTENCE_LENGTH
from wordkiln.errors import CorpusError, MissingFileError
from wordkiln.formats.words import PackedWords
from wordkiln.progress import Progress

# A worker may come to hold many partitions, so their tokens lie in files unless they are very few.
MOST_BYTES_IN_MEMORY = 2**20


@dataclass(frozen=True)
class Partition:
    number: int
    corpus: Corpus
    file_sizes: dict[str, int]
    """As the client sees them."""

    def check_files(self, worker: str) -> None:
        advice = "Workers read the corpus themselves, so it must be on shared storage, under the same path."
        for path, size in self.file_sizes.items():
            if not os.access(path, os.R_OK):
                raise MissingFileError(f"Worker {worker} cannot see {path}. {advice}")
            if (found := os.path.getsize(path)) != size:
                raise CorpusError(
                    f"{path} has {size:,} bytes on the client and {found:,} on {worker}. {advice}"
                )

    def read(self, threads: int, progress: Progress) -> EncodedCorpus:
        encoded = self.corpus.encoded(workers=threads, progress=progress)
        encoded.ids, encoded.offsets = _in_file(encoded.ids), _in_file(encoded.offsets)
        return encoded


@dataclass(frozen=True)
class Summary:
    """What a worker tells the client of a partition."""

    words: PackedWords
    counts: np.ndarray
    sentences: int
    longest_sentence: int
    empty_rows: int
    fingerprint: str

    @classmethod
    def of(cls, corpus: EncodedCorpus) -> Self:
        return cls(
            words=corpus.packed_words,
            counts=corpus.counts,
            sentences=len(corpus),
            longest_sentence=corpus.longest_sentence,
            empty_rows=corpus.empty_rows,
            fingerprint=corpus.fingerprint(),
        )


def partition(source: object, count: int) -> list[Partition]:
    """At most `count` partitions."""
    return [
        Partition(number, corpus, {path: os.path.getsize(path) for path in corpus.paths})
        for number, corpus in enumerate(_as_corpus(source).split(count))
    ]


def _as_corpus(source: Any) -> Corpus:
    is_by_lines = type(source) in (LineSentence, PathLineSentences)
    if is_by_lines and source.max_sentence_length == MAX_SENTENCE_LENGTH:
        return source.as_corpus()
    if isinstance(source, Corpus | LineSentence) and type(source) is not Corpus:
        raise CorpusError(
            f"Workers read each line of a file as one sentence, and this {type(source).__name__} may not. "
            "Give Corpus(path), or save its sentences with Corpus(sentences).encoded().save(path)."
        )
    return source if isinstance(source, Corpus) else Corpus(source)


def _in_file(array: np.ndarray) -> np.ndarray:
    if array.nbytes <= MOST_BYTES_IN_MEMORY or mapping_of(array) is not None:
        return array
    with contextlib.closing(GrowingArray(array.dtype, items_in_memory=0)) as stored:
        stored.extend(array)
        return stored.finish()
