"""Encode a corpus into just the sentences and tokens that gensim would see in it."""

import contextlib
import gc
import itertools
import os
import sys
import weakref
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from wordkiln.accel.support import Unsupported
from wordkiln.corpus import EncodedCorpus
from wordkiln.corpus.encoding.batches import BATCH_BYTES, BATCH_TOKENS, IN_MEMORY, Batch, Documents, Tokens
from wordkiln.corpus.encoding.encoder import encode_batches
from wordkiln.corpus.readers.objects import is_settled
from wordkiln.errors import WordkilnError

STRETCH_TOKENS = 2**21
"""How much of a streamed corpus is encoded at a time."""

_seal: ContextVar[object] = ContextVar("seal", default=None)


class Text(NamedTuple):
    corpus: EncodedCorpus
    words: list[Any]
    """The token that each id stands for. Two may be equal, as 1 and 1.0 are."""


class _Files(NamedTuple):
    """What one of gensim's three readers of plain text reads."""

    paths: tuple[str, ...]
    longest: int
    most_lines: int | None
    keeps_lines: bool


class Reader:
    """Keeps the corpus that it last read whole, so that the count and all epochs share one reading.

    That corpus is known by its content, since programs shuffle and edit their lists. It is dropped with the
    last model that used it.
    """

    def __init__(self) -> None:
        self._kept: tuple[Hashable, Text, weakref.ref[Any]] | None = None

    def open(self, source: Any, model: Any, least_tokens: int) -> tuple[Any, Text | Iterator[Text] | None]:
        """What gensim can read in place of `source`, and the corpus: whole, as a stream, or None if small."""
        if files := _files_of(source):
            stats = tuple(
                (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, files.paths)
            )
            if sum(stat[1] for stat in stats) < least_tokens:
                return source, None
            text = self._whole((files, stats), lambda: _read_files(files, model.workers), model)
            return source, text if len(text.corpus.ids) >= least_tokens else None

        sentences = iter(source)
        head, is_enough = _head(sentences, least_tokens)
        again = itertools.chain(head, sentences)
        # gensim warns of strings in place of sentences.
        if not is_enough or isinstance(head[0], str):
            return again, None
        if is_settled(source) and not isinstance(source, Iterator):
            seal = _seal.get()
            content = (seal, id(source)) if seal else hash(tuple(map(hash, map(tuple, source))))
            with _without_collections():
                return source, self._whole(content, lambda: _read(again, model.workers), model)
        return again, _stretches(again, model.workers)

    def open_corpus_file(self, path: Any, model: Any, least_tokens: int, total_words: Any) -> Text | None:
        from gensim.models.word2vec import LineSentence

        _, text = self.open(LineSentence(path), model, least_tokens)
        if not isinstance(text, Text):
            return None
        if total_words != (words := len(text.corpus.ids)):
            # Each of gensim's threads stops at its share of that number.
            raise Unsupported(f"total_words is {total_words}, and the corpus_file has {words} words")
        return text

    @contextlib.contextmanager
    def unchanging(self) -> Iterator[None]:
        """Within this no list changes, which spares hashing it: that takes as long as encoding it."""
        token = _seal.set(object())
        try:
            yield
        finally:
            _seal.reset(token)

    def forget(self, _: object = None) -> None:
        self._kept = None

    def _whole(self, identity: Hashable, read: Callable[[], Text], model: Any) -> Text:
        kept = self._kept
        if not kept or kept[0] != identity:
            kept = self._kept = None
        text = kept[1] if kept else read()
        self._kept = identity, text, weakref.ref(model, self.forget)
        return text


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """Importing Numba sets off a full garbage collection, which visits every token of the program's lists."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # This pair files the new objects as old, so no collection is due.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


def _head(sentences: Iterator[Any], enough_tokens: int) -> tuple[list[Any], bool]:
    """The first sentences, and whether they have so many tokens."""
    head, tokens = [], 0
    for sentence in sentences:
        head.append(sentence)
        if (tokens := tokens + len(sentence)) >= enough_tokens:
            return head, True
    return head, False


def _stretches(sentences: Iterator[Any], workers: int) -> Iterator[Text]:
    while len((text := _read(sentences, workers, STRETCH_TOKENS)).corpus):
        yield text


def _read(sentences: Iterator[Any], workers: int, enough_tokens: int = sys.maxsize) -> Text:
    # gensim takes any hashable token. Those that the encoder does not take go through it under another name.
    names: dict[Any, str] = {}

    def packed(tokens: list[Any], ends: list[int]) -> Tokens:
        try:
            return Tokens.of(tokens, ends, IN_MEMORY)
        except WordkilnError:
            renamed = [
                token if isinstance(token, str) else names.setdefault(token, f"\ud800{len(names)}")
                for token in tokens
            ]
            return Tokens.of(renamed, ends, IN_MEMORY)

    def batches() -> Generator[Batch, None, None]:
        tokens: list[Any] = []
        ends: list[int] = []
        left = enough_tokens
        for sentence in sentences:
            tokens.extend(sentence)
            ends.append(len(tokens))
            if len(tokens) + len(ends) >= BATCH_TOKENS:
                yield packed(tokens, ends)
                if (left := left - len(tokens) - len(ends)) <= 0:
                    return
                tokens, ends = [], []
        if ends:
            yield packed(tokens, ends)

    corpus = encode_batches(batches(), workers, keep_empty=True, checks=False)
    words: list[Any] = corpus.words()
    if names:
        tokens = {name: token for token, name in names.items()}
        words = [tokens.get(word, word) for word in words]
    return Text(corpus, words)


def _files_of(source: Any) -> _Files | None:
    from gensim.models.word2vec import LineSentence, PathLineSentences, Text8Corpus

    if type(source) is LineSentence:
        paths, most_lines = [source.source], source.limit
    elif type(source) is PathLineSentences:
        paths, most_lines = source.input_files, source.limit
    elif type(source) is Text8Corpus:
        paths, most_lines = [source.fname], None
    else:
        return None
    longest = source.max_sentence_length
    if all(isinstance(path, str | os.PathLike) and os.path.isfile(path) for path in paths) and (
        isinstance(longest, int) and longest > 0 and (most_lines is None or most_lines > 0)
    ):
        return _Files(tuple(map(os.fspath, paths)), longest, most_lines, type(source) is not Text8Corpus)
    return None


def _read_files(files: _Files, workers: int) -> Text:
    batches = (batch for path in files.paths for batch in _documents(path, files))
    corpus = encode_batches(batches, workers, keep_empty=False, checks=False, longest=files.longest)
    return Text(corpus, corpus.words())


def _documents(path: str, files: _Files) -> Iterator[Documents]:
    """Unlike wordkiln's readers, gensim keeps a byte-order mark, and ends a line only at a line feed."""
    lines_left = files.most_lines or sys.maxsize
    for block in _blocks(path):
        if files.keeps_lines:
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))[:lines_left] + 1
        else:
            ends = np.zeros(0, np.int64)
        lines_left -= len(ends)
        text = block if lines_left else block[: ends[-1]]
        if not text.isascii():
            text.decode()  # Raises what gensim would.
        if not lines_left:
            yield Documents(text, ends, path)
            return
        yield Documents(text, np.append(ends, len(text)), path, unfinished=True)
    yield Documents.of([""], path)


def _blocks(path: str) -> Iterable[bytes]:
    """A file's bytes, cut between tokens."""
    from gensim.utils import open as open_any

    pending: list[bytes] = []
    with open_any(path, "rb") as file:
        while chunk := file.read(BATCH_BYTES):
            if cut := max(chunk.rfind(b"\n"), chunk.rfind(b" "), chunk.rfind(b"\t")) + 1:
                yield b"".join([*pending, chunk[:cut]])
                pending = []
            pending.append(chunk[cut:])
    yield b"".join(pending)
