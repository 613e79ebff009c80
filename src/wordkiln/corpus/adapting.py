"""Ask any source how it is tokenized, and have any source tokenized as a model's first corpus was."""

import os
from collections.abc import Iterator
from typing import Any

from wordkiln.corpus.corpus import Corpus, encode, is_one_shot, is_paths, is_read_once, listed
from wordkiln.corpus.encoded import Encodable, EncodedCorpus, Source, iterates_as_it_encodes
from wordkiln.corpus.encoding.renumbering import lowercased
from wordkiln.corpus.readers.objects import library_of
from wordkiln.corpus.tokenizers import Tokenization
from wordkiln.progress import SILENT, Progress


def tokenization_of(source: Source) -> Tokenization:
    """The tokenizer and the letter case that `source` is read with. This reads no text."""
    source = Corpus(source) if is_paths(source) else source
    return source.tokenization if iterates_as_it_encodes(source) else Tokenization()


def name_of(source: Source) -> str | None:
    """The names of the source's files, without their folders, or None if it has no files."""
    source = Corpus(source) if is_paths(source) else source
    paths = source.paths if isinstance(source, Encodable) else []
    return listed(list(map(os.path.basename, paths))) or None


def adapted(source: Source, tokenization: Tokenization, keep_empty: bool = False) -> Source:
    """`source`, to be read with `tokenization` where it names none of its own. Tokens are not split again.

    With `keep_empty`, the empty rows of a `Corpus` of files stay as sentences.
    """
    if tokenization == Tokenization() and not keep_empty:
        return source
    if is_paths(source) or library_of(source):
        source = Corpus(source)
    if iterates_as_it_encodes(source) and (twin := source.adapted(tokenization, keep_empty)) is not None:
        return twin
    return _Lowercased(source) if tokenization.lowercase else source


class _Lowercased(Encodable):
    """Token lists in lower case, read as often as their source would be."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.encoded())

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
        return lowercased(encode(self._source, progress=progress, workers=workers))

    def is_read_once(self) -> bool:
        return is_read_once(self._source)

    def is_one_shot(self) -> bool:
        return is_one_shot(self._source)
