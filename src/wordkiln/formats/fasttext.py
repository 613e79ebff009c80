"""fastText's .bin files.

In order, all little-endian: a signature, the `Arguments`, the dictionary's sizes, its entries, the input
matrix (a row for each word, then one for each bucket) and the output matrix. An entry is a word, a zero byte,
a 64-bit count and a byte that tells labels from words. A matrix starts with a byte that says whether it is
quantised, and its shape. Files from before 2017 lack the signature and all that serves quantisation.
"""

import mmap
import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from wordkiln._core.checks import check_codec
from wordkiln.errors import FormatError, LimitError, UnsupportedError
from wordkiln.formats.compression import Source, mappable, name_of, open_read
from wordkiln.formats.words import PackedWords

_MARK, _VERSION = (793712314).to_bytes(4, "little"), 12
START = re.escape(_MARK) + rb"|(?s:.{24})[\x01-\x04]\0\0\0[\x01-\x03]\0\0\0"
"""A pattern for a file's first bytes: the signature or, in an old file, a loss and an architecture."""
_SIGNATURE = struct.Struct("<4si")
_ARGUMENTS = struct.Struct("<12id")
_DICTIONARY_SIZES = struct.Struct("<3iq")  # Entries, words, labels and tokens.
_PRUNED_BUCKETS = struct.Struct("<q")
_NOT_PRUNED = -1
_IS_QUANTISED = struct.Struct("<?")
_SHAPE = struct.Struct("<2q")
_ENTRY_END = re.compile(rb"\0(.{8}).", re.DOTALL)
_LEAST_ENTRY_BYTES = 10
_DICTIONARY_BYTES_AT_ONCE = 1 << 20
_MOST_WORD_BYTES = 1 << 22
_MOST_ROWS = 2**31 - 1


class Loss(IntEnum):
    HIERARCHICAL_SOFTMAX = 1
    NEGATIVE_SAMPLING = 2
    SOFTMAX = 3
    ONE_VERSUS_ALL = 4


class Architecture(IntEnum):
    CBOW = 1
    SKIP_GRAM = 2
    SUPERVISED = 3


class Arguments(NamedTuple):
    """How a model was trained, in the file's order and with fastText's defaults."""

    vector_size: int = 100
    window: int = 5
    epochs: int = 5
    min_count: int = 5
    negative: int = 5
    word_ngrams: int = 1
    loss: int = Loss.NEGATIVE_SAMPLING
    architecture: int = Architecture.SKIP_GRAM
    bucket: int = 2_000_000
    min_n: int = 3
    max_n: int = 6
    lr_update_rate: int = 100
    sample: float = 1e-4

    def are_plausible(self) -> bool:
        is_known = self.loss in list(Loss) and self.architecture in list(Architecture)
        return is_known and self.vector_size > 0 and min(self.bucket, self.min_n, self.max_n) >= 0


PLAIN_ARGUMENTS = ("vector_size", "window", "epochs", "min_count", "sample", "min_n", "max_n", "bucket")
"""Those that are a model's parameters of the same name."""


@dataclass(frozen=True, eq=False)
class Contents:
    """A file's parts. The matrices are read-only views of it, and need not be aligned."""

    arguments: Arguments
    encoding: str
    spellings: PackedWords
    """The words as the file spells them."""
    keys: PackedWords
    """The same in UTF-8. Published files hold words cut mid-character, whose stray bytes become `\\xe6`."""
    counts: np.ndarray
    tokens: int
    word_rows: np.ndarray
    bucket_rows: np.ndarray
    outputs: np.ndarray

    def spellings_of(self, rows: np.ndarray) -> list[bytes]:
        text, bounds = self.spellings.text, self.spellings.bounds
        return [
            text[start:end]
            for start, end in zip(bounds[rows].tolist(), bounds[rows + 1].tolist(), strict=True)
        ]


def read(source: Source, encoding: str = "utf-8") -> Contents:
    """Map a file, reading no more than its dictionary. A compressed one is unpacked to a temporary file."""
    encoding = check_codec(encoding)
    with open_read(source) as stream, mappable(stream) as file:
        start = file.tell()
        if not re.match(START, file.read(_ARGUMENTS.size)):
            raise FormatError(
                f"{name_of(source)} is not a fastText .bin file. A .vec file, or a .bin of word2vec, opens "
                "with KeyedVectors.load_word2vec_format(), and a wordkiln file with load()."
            )
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return _Reader(name_of(source), content, start).read(encoding)


class _Reader:
    def __init__(self, name: str, content: mmap.mmap, start: int) -> None:
        self._name, self._content, self._position = name, content, start
        self._is_signed = content[start : start + len(_MARK)] == _MARK

    def read(self, encoding: str) -> Contents:
        arguments = self._arguments()
        entries, words, labels, tokens = self._unpack(_DICTIONARY_SIZES, "header")
        if self._is_signed and self._unpack(_PRUNED_BUCKETS, "header")[0] != _NOT_PRUNED:
            raise self._quantised()
        if words < 1 or entries != words + labels or labels < 0:
            raise self._damaged(f"it claims {entries:,} entries, of {words:,} words and {labels:,} labels")
        spelt, counts = self._dictionary(words)
        self._dictionary(labels)  # Text with "__label__" in it leaves labels, which have no vectors.
        inputs = self._matrix("input matrix", words + arguments.bucket, arguments.vector_size)
        outputs = self._matrix("output matrix", words, arguments.vector_size)
        if extra := len(self._content) - self._position:
            raise self._damaged(f"{extra:,} more bytes follow its end")
        recoded = [piece.decode(encoding, "backslashreplace").encode() for piece in spelt]
        is_recoded = recoded != spelt
        spellings = _packed(spelt)
        keys = _packed(recoded) if is_recoded else spellings
        if len(keys) != words:
            raise FormatError(f"The words of {self._name} are not in {encoding}.")
        matrices = inputs[:words], inputs[words:], outputs
        return Contents(arguments, encoding, spellings, keys, counts, tokens, *matrices)

    def _arguments(self) -> Arguments:
        if self._is_signed and (version := self._unpack(_SIGNATURE, "header")[1]) > _VERSION:
            raise UnsupportedError(
                f"{self._name} has version {version} of fastText's format; wordkiln reads up to {_VERSION}."
            )
        arguments = Arguments._make(self._unpack(_ARGUMENTS, "header"))
        if not arguments.are_plausible():
            raise self._damaged("its header holds impossible settings")
        if arguments.architecture == Architecture.SUPERVISED:
            raise UnsupportedError(
                f"{self._name} is a supervised fastText model: a classifier, perhaps quantised (.ftz). "
                "wordkiln reads only the word vectors that `fasttext cbow` and `fasttext skipgram` train."
            )
        return arguments

    def _dictionary(self, entries: int) -> tuple[list[bytes], np.ndarray]:
        """The words, each ended by a zero byte, in pieces; and their counts."""
        self._require(entries * _LEAST_ENTRY_BYTES, "dictionary")
        words, counts, rest = [], bytearray(), b""
        while entries:
            self._require(1, "dictionary")
            piece = self._content[self._position : self._position + _DICTIONARY_BYTES_AT_ONCE]
            self._position += len(piece)
            *parts, rest = _ENTRY_END.split(rest + piece, entries)
            entries -= len(parts) // 2
            if entries and len(rest) > _MOST_WORD_BYTES:
                raise self._damaged(f"a word of its dictionary has more than {_MOST_WORD_BYTES:,} bytes")
            words.append(b"\0".join([*parts[::2], b""]))
            counts += b"".join(parts[1::2])
        self._position -= len(rest)
        return words, np.frombuffer(counts, "<i8")

    def _matrix(self, name: str, rows: int, size: int) -> np.ndarray:
        # fastText sets the output's flag for `-qout`, but heeds it only after a quantised input.
        if self._is_signed and self._unpack(_IS_QUANTISED, name)[0] and name == "input matrix":
            raise self._quantised()
        if (shape := self._unpack(_SHAPE, name)) != (rows, size):
            raise self._damaged(f"its {name} is {shape[0]:,} x {shape[1]:,}, not {rows:,} x {size:,}")
        self._require(4 * rows * size, name)
        matrix = np.frombuffer(self._content, "<f4", rows * size, self._position)
        self._position += matrix.nbytes
        return matrix.reshape(rows, size)

    def _unpack(self, layout: struct.Struct, part: str) -> tuple[Any, ...]:
        self._require(layout.size, part)
        self._position += layout.size
        return layout.unpack_from(self._content, self._position - layout.size)

    def _require(self, size: int, part: str) -> None:
        if self._position + size > len(self._content):
            raise self._damaged(f"it ends inside its {part}, after {len(self._content):,} bytes")

    def _damaged(self, cause: str) -> FormatError:
        return FormatError(f"{self._name} is a damaged fastText file: {cause}. Copy or download it again.")

    def _quantised(self) -> UnsupportedError:
        return UnsupportedError(
            f"{self._name} is a quantised fastText model (.ftz), which wordkiln does not read. "
            "Use the .bin that it was made from."
        )


def _packed(pieces: list[bytes]) -> PackedWords:
    """Pack words that each end with a zero byte."""
    ends = (np.flatnonzero(np.frombuffer(piece, np.uint8) == 0) for piece in pieces)
    bounds = np.concatenate([[0], *(np.diff(each, prepend=-1) - 1 for each in ends)])
    return PackedWords(b"".join(piece.replace(b"\0", b"") for piece in pieces), bounds.cumsum(out=bounds))


def spell_keys(keys: Sequence[Any], encoding: str) -> list[bytes]:
    """The keys as a file spells them; raises for any that it cannot hold."""
    try:
        spellings = [str(key).encode(encoding) for key in keys]
    except UnicodeEncodeError as error:
        raise FormatError(f"The key {error.object!r} cannot be written in {encoding}.") from None
    rows: dict[bytes, int] = {}
    for row, spelling in enumerate(spellings):
        if b"\0" in spelling:
            raise FormatError(
                f"The key {keys[row]!r} holds a zero byte, which ends a word in a fastText file."
            )
        if rows.setdefault(spelling, row) != row:
            raise FormatError(
                f"A fastText file would spell {keys[rows[spelling]]!r} and {keys[row]!r} alike."
            )
    return spellings


def write(
    file: BinaryIO,
    arguments: Arguments,
    spellings: Sequence[bytes],
    counts: np.ndarray,
    tokens: int,
    inputs: Iterable[np.ndarray],
    outputs: Iterable[np.ndarray],
) -> None:
    """Write a model. The two matrices come in pieces, so that neither need be in memory."""
    words = len(spellings)
    if words + arguments.bucket > _MOST_ROWS:
        raise LimitError(f"fastText's words and buckets together are limited to {_MOST_ROWS:,}.")
    file.write(_SIGNATURE.pack(_MARK, _VERSION) + _ARGUMENTS.pack(*arguments))
    file.write(_DICTIONARY_SIZES.pack(words, words, 0, tokens) + _PRUNED_BUCKETS.pack(_NOT_PRUNED))
    for spelling, count in zip(spellings, counts.tolist(), strict=True):
        file.write(b"%b\0%b\0" % (spelling, count.to_bytes(8, "little")))
    for rows, pieces in (words + arguments.bucket, inputs), (words, outputs):
        file.write(_IS_QUANTISED.pack(False) + _SHAPE.pack(rows, arguments.vector_size))
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, "<f4").data)
