"""A corpus as word ids, and its file."""

import contextlib
import functools
import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeGuard

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln._core.pages import in_slices
from wordkiln.corpus.tokenizers import Tokenization
from wordkiln.errors import FormatError
from wordkiln.formats import container
from wordkiln.formats.keys import pack_keys, unpack_words
from wordkiln.formats.words import PackedWords, Word
from wordkiln.progress import SILENT, Progress

KIND = "corpus"
VERSION = 2
"""Version 1 does not say how its text was tokenized."""
SLICE = 2**20
"""How many ids one step of a pass over the corpus takes, which bounds its memory and its time."""
_SOURCES_KEPT = 100

Source = StrPath | Iterable[Any]
"""What a model can be given as text: a corpus, a path, a column or any iterable of token lists."""


class Encodable(ABC):
    """A source of sentences that knows a faster way to word ids than being iterated."""

    @abstractmethod
    def __iter__(self) -> Iterator[list[Any]]: ...

    @abstractmethod
    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> "EncodedCorpus": ...

    def is_read_once(self) -> bool:
        """Whether training need not read it again each epoch."""
        return True

    def is_one_shot(self) -> bool:
        """Whether a second reading would miss sentences, or disturb a first."""
        return False

    @property
    def paths(self) -> list[str]:
        """The files that it reads."""
        return []

    @property
    def tokenization(self) -> Tokenization:
        """The tokenizer and the letter case that give it its tokens."""
        return Tokenization()

    def adapted(self, tokenization: Tokenization, keep_empty: bool) -> "Encodable | None":
        """A twin that reads its text as `adapting.adapted` describes, or None if it has only tokens."""
        return None


def iterates_as_it_encodes(source: object) -> TypeGuard[Encodable]:
    """True for an `Encodable`, but not for a user's subclass that changes the sentences in `__iter__`."""
    if not isinstance(source, Encodable):
        return False
    owner = next(kind for kind in type(source).__mro__ if {"__iter__", "encoded"} & vars(kind).keys())
    return "encoded" in vars(owner)


class EncodedCorpus(Encodable):
    """Sentence `s` is `ids[offsets[s] : offsets[s + 1]]`. Ids number the words in order of first appearance.

    The arrays are read-only, and may be memory maps.
    """

    def __init__(
        self,
        ids: np.ndarray,
        offsets: np.ndarray,
        counts: np.ndarray,
        words: PackedWords,
        empty_rows: int = 0,
        tokenization: Tokenization | None = None,
    ) -> None:
        self.ids = ids
        self.offsets = offsets
        self.counts = counts
        self.packed_words = words
        self.empty_rows = empty_rows
        self._tokenization = tokenization or Tokenization()
        self.sources: list[str] = []
        """The files that it was read from, which `save` notes so that both are not trained on at once."""
        for array in (ids, offsets, counts):
            array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self.ids, self.offsets, self.counts
        return type(self), (*arrays, self.packed_words, self.empty_rows, self.tokenization)

    def __repr__(self) -> str:
        words = f"{len(self.ids):,} words, {len(self.counts):,} distinct"
        return f"<EncodedCorpus: {len(self):,} sentences, {words}>"

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[Any]]:
        return self.sentences(0, len(self))

    @property
    def tokenization(self) -> Tokenization:
        return self._tokenization

    @tokenization.setter
    def tokenization(self, tokenization: Tokenization) -> None:
        self._tokenization = tokenization

    @functools.cached_property
    def longest_sentence(self) -> int:
        return max(int(np.diff(part).max(initial=0)) for part in in_slices(self.offsets, SLICE, overlap=1))

    def sentences(self, start: int, stop: int) -> Iterator[list[Any]]:
        """The token lists of a range of sentences."""
        words = np.array(self.words(), object)
        for first, end in itertools.pairwise(self.offsets[start : stop + 1]):
            yield words[self.ids[first:end]].tolist()

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> Self:
        return self

    def words(self, indices: Iterable[int] | np.ndarray | None = None) -> list[Word]:
        """The words with these ids, or all distinct words."""
        if indices is None:
            return self.packed_words.to_list()
        chosen = indices if isinstance(indices, np.ndarray) else np.fromiter(indices, np.int64)
        return self.packed_words.take(chosen)

    def fingerprint(self) -> str:
        """Equal for corpora of the same sentences, whatever they were read from."""
        from wordkiln.corpus.fingerprint import fingerprint, position_sums  # It needs Numba.

        sums = position_sums(self.ids, self.offsets, np.arange(len(self.counts)), first=0)
        return fingerprint(self.packed_words, len(self.ids), len(self), [sums])

    def save(self, path: StrPath) -> None:
        """Write a file that can be trained on without reading or counting again."""
        tensors = {"ids": self.ids, "offsets": self.offsets, "counts": self.counts}
        tensors |= pack_keys(self.packed_words, "words")
        metadata = {"empty_rows": self.empty_rows, "reading": self.tokenization.to_metadata()}
        metadata["sources"] = list(filter(None, map(name_and_size, self.sources[:_SOURCES_KEPT])))
        container.write(path, KIND, VERSION, tensors, metadata)

    @staticmethod
    def stored_tokenization(path: StrPath) -> Tokenization:
        """The `tokenization` of a saved corpus, without loading its words."""
        metadata = container.metadata_of(path)
        with _reported_as_damage(path):
            return Tokenization.from_metadata(metadata.get("reading"))

    @staticmethod
    def stored_sources(path: StrPath) -> list[str]:
        """The `name_and_size` of the first files that a saved corpus was read from, if it knows them."""
        return container.metadata_of(path).get("sources", [])

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Map a file that `save` or `wordkiln encode` wrote."""
        stored = container.read(path, {KIND: VERSION}, mmap=True)
        with _reported_as_damage(path):
            ids, offsets, counts = (stored.tensors[name] for name in ("ids", "offsets", "counts"))
            words = unpack_words(stored.tensors, "words")
            empty_rows = int(stored.metadata["empty_rows"])
            _check_arrays(ids, offsets, counts, words.to_list())
            tokenization = Tokenization.from_metadata(stored.metadata.get("reading"))
        return cls(ids, offsets, counts, words, empty_rows, tokenization)


def name_and_size(path: str) -> str | None:
    """What tells a file again after its folder has moved."""
    return f"{os.path.basename(path)}:{os.path.getsize(path)}" if os.path.isfile(path) else None


@contextlib.contextmanager
def _reported_as_damage(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise FormatError(f"{os.fspath(path)} is a damaged encoded corpus: {error}") from error


def _check_arrays(ids: np.ndarray, offsets: np.ndarray, counts: np.ndarray, words: list[Word]) -> None:
    """The kernels index with these arrays unchecked."""
    for array, dtype in ((ids, np.int32), (offsets, np.int64), (counts, np.int64)):
        if array.ndim != 1 or array.dtype != dtype:
            raise ValueError("an array has the wrong type or shape.")
    if not len(counts) == len(words) == len(set(words)):
        raise ValueError("its words repeat, or do not match their counts.")
    in_order = all((part[1:] >= part[:-1]).all() for part in in_slices(offsets, SLICE, overlap=1))
    if not (len(offsets) and offsets[0] == 0 and offsets[-1] == len(ids) and in_order):
        raise ValueError("its sentences do not cover its words in order.")
    recounted = np.zeros(len(counts), np.int64)
    for part in in_slices(ids, max(SLICE, len(counts))):
        if part.min() < 0 or part.max() >= len(counts):
            raise ValueError("an id has no word.")
        recounted += np.bincount(part, minlength=len(counts))
    if not (np.array_equal(recounted, counts) and counts.all()):
        raise ValueError("its counts are not those of its ids.")
