"""Read a whole vector file: tell its layout, and gather its rows into one matrix."""

import codecs
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO

import numpy as np

from wordkiln._core.checks import check_codec, optional_whole_number
from wordkiln.errors import FormatError, KeyDecodingError, LimitError, ParameterError, TruncatedError
from wordkiln.formats import container, fasttext
from wordkiln.formats.compression import Source, name_of, open_read, refuse_packed
from wordkiln.formats.text import raw_chunks, utf8_chunks
from wordkiln.formats.word2vec.binary import BinaryRecords
from wordkiln.formats.word2vec.parts import (
    HEADER,
    MAX_VECTOR_SIZE,
    NUMBER,
    Batch,
    extends_ascii,
)
from wordkiln.formats.word2vec.text import TextRows

logger = logging.getLogger(__name__)

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Reader:
    def __init__(self, source: Source, encoding: str, unicode_errors: str) -> None:
        self._source, self._name, self._errors = source, name_of(source), unicode_errors
        self._file_encoding = check_codec(encoding, unicode_errors)
        # Text in UTF-16 and its like is turned into UTF-8 before even its header is read.
        self._encoding = self._file_encoding if extends_ascii(self._file_encoding) else "utf-8"

    def read_vectors(
        self, binary: bool | None, no_header: bool | None, limit: int | None, dtype: np.dtype
    ) -> Batch:
        """The first `limit` keys and their matrix. Where an option is None, the content decides."""
        limit = optional_whole_number("limit", limit)
        if binary and no_header:
            raise ParameterError("A binary file cannot be read without its header: drop no_header or binary.")
        with self._opened() as (head, rest, file_bytes):
            header = None if no_header else HEADER.match(head)
            if header is None and (binary or no_header is False):
                raise FormatError(
                    f"{self._name} does not start with a word2vec header such as '71290 100' (keys and "
                    f"vector size), but with {head[:30]!r}. A GloVe file needs no_header=True."
                )
            skipped = header[0] if header else b""
            body = head[len(skipped) :]
            promised, size = (int(header[1]), int(header[2])) if header else (None, None)
            if size is not None and not 0 < size <= MAX_VECTOR_SIZE:
                raise LimitError(
                    f"{self._name}, line 1: a vector size is 1 to {MAX_VECTOR_SIZE:,}, not {size:,}."
                )
            # With a limit that the header reaches, whatever follows is of no concern.
            stop = limit if limit and (promised is None or limit <= promised) else None
            chunks, codec = chain([body], rest), (self._encoding, self._errors)
            if size and promised is not None and self._is_binary(body, size, binary):
                batches = BinaryRecords(self._name, chunks, len(skipped), *codec).batches(
                    size, promised, stop
                )
            else:
                rows = TextRows(self._name, chunks, 1 + skipped.count(b"\n"), *codec)
                batches = rows.batches(size, promised, stop, dtype)
            keys, vectors = self._collect(batches, stop or promised, size, file_bytes, dtype)
        if promised is not None and len(keys) < (stop or promised):
            raise TruncatedError(
                f"{self._name} ends after {len(keys):,} vectors, but line 1 promises {promised:,}. "
                "It is cut short, or its header is wrong."
            )
        return self._without_repeats(keys, vectors)

    def read_counts(self) -> dict[str, int]:
        with self._opened() as (head, rest, _):
            return TextRows(self._name, chain([head], rest), 1, self._encoding, self._errors).counts()

    @contextmanager
    def _opened(self) -> Iterator[tuple[bytes, Iterator[bytes], int]]:
        """The first block, without a byte order mark; the other blocks; the file's size, or 0 if unknown."""
        with open_read(self._source) as file:
            chunks = raw_chunks(file) if self._encoding == self._file_encoding else self._transcoded(file)
            head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            _refuse_other_kinds(head, self._name)
            if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise KeyDecodingError(f'{self._name} is UTF-16. Give encoding="utf-16" (--encoding utf-16).')
            yield head, chunks, os.fstat(file.fileno()).st_size if file.seekable() else 0

    def _transcoded(self, file: BinaryIO) -> Iterator[bytes]:
        try:
            yield from utf8_chunks(raw_chunks(file), self._file_encoding, self._errors)
        except UnicodeError as error:
            raise KeyDecodingError(f"{self._name} is not {self._file_encoding} text: {error}.") from None

    def _is_binary(self, body: bytes, size: int, told: bool | None) -> bool:
        rows = [line.split()[-size:] for line in body.lstrip(b"\r\n").split(b"\n", 3)[:3] if line.strip()]
        is_text = all(len(row) == size and all(map(NUMBER.fullmatch, row)) for row in rows)
        if told and is_text and rows and size > 1:
            raise FormatError(f"{self._name} is a text file: read it with binary=False.")
        floats = body.partition(b" ")[2][: max(4 * size, 400)]
        first_row = floats.partition(b"\n")[0]
        is_binary = not is_text and (_CONTROL.search(floats) is not None or not first_row.isascii())
        if told is False and is_binary and _CONTROL.search(floats):
            raise FormatError(f"{self._name}, line 2: this is not text. Read a binary file with binary=True.")
        return is_binary if told is None else told

    def _collect(
        self, batches: Iterator[Batch], most: int | None, size: int | None, file_bytes: int, dtype: np.dtype
    ) -> Batch:
        keys: list[str] = []
        vectors = np.empty((0, size or 0), dtype)
        for names, rows in batches:
            start, size = len(keys), rows.shape[1]
            keys += names
            if not start:
                # A header may lie, so the file's length bounds the first guess: a number takes two bytes.
                guess = min(most or 0, file_bytes // (2 * size))
                vectors = np.empty((max(guess, len(keys)), size), dtype)
            elif len(keys) > len(vectors):
                vectors.resize((max(len(keys), len(vectors) * 5 // 4), size), refcheck=False)
            vectors[start : len(keys)] = rows
        if size is None:
            raise TruncatedError(f"{self._name} is empty.")
        vectors.resize((len(keys), size), refcheck=False)
        return keys, vectors

    def _without_repeats(self, keys: list[str], vectors: np.ndarray) -> Batch:
        if len(set(keys)) == len(keys):
            return keys, vectors
        first_rows: dict[str, int] = {}
        repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
        logger.warning(
            "%s repeats %d keys, such as %r; the first counts.", self._name, len(repeats), repeats[0]
        )
        return list(first_rows), vectors[list(first_rows.values())]


def _refuse_other_kinds(head: bytes, name: str) -> None:
    """Raise if a file that was given as word2vec's, and starts with `head`, is known to be something else."""
    if HEADER.match(head):
        return
    if re.match(fasttext.START, head):
        raise FormatError(
            f"{name} is a fastText model, not a word2vec file. Open it with load_facebook_vectors()."
        )
    if container.starts_like_ours(head) and head[8:].startswith(b'{"'):
        raise FormatError(
            f"{name} is a safetensors file, as save() writes. Open it with KeyedVectors.load()."
        )
    container.refuse_pickle(head, name)
    if re.match(rb"\x93NUMPY|PAR1[\x00-\x1f]", head):
        raise FormatError(
            f"{name} is a NumPy or Parquet file. Read it with its own library, and give the keys and the "
            "matrix to KeyedVectors.add_vectors()."
        )
    refuse_packed(head, name)
