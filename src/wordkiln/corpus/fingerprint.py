"""What a checkpoint knows its corpus by.

Each token is multiplied by a hash of its position, and the products are added up. So the parts of a corpus
can be summed apart, on different machines, and give the same fingerprint wherever it was cut.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import xxhash
from numpy import uint64

from wordkiln._core.jit import entry, helper
from wordkiln._core.pages import in_slices
from wordkiln.formats.words import PackedWords

_SLICE = 2**20


class PositionSums(NamedTuple):
    tokens: int
    sentence_ends: int


def position_sums(ids: np.ndarray, offsets: np.ndarray, whole_ids: np.ndarray, first: int) -> PositionSums:
    """Of a part that starts at token number `first`. Its word i is word whole_ids[i] of the whole corpus."""
    whole_ids = np.array(whole_ids, np.int32)
    slices = enumerate(in_slices(ids, _SLICE))
    return PositionSums(
        tokens=sum(_sum_tokens(part, whole_ids, first + number * _SLICE) for number, part in slices),
        sentence_ends=sum(_sum_ends(part, first) for part in in_slices(offsets[1:], _SLICE)),
    )


def fingerprint(words: PackedWords, tokens: int, sentences: int, parts: Iterable[PositionSums]) -> str:
    sums = [sum(column) % 2**64 for column in zip(*parts, strict=True)]
    digest = xxhash.xxh3_128(f"{tokens} {sentences} {sums};".encode())
    digest.update(words.text)
    digest.update(words.bounds.data)
    return digest.hexdigest()


@helper
def _hash(position: int) -> np.uint64:
    bits = uint64(position + 1) * uint64(0x9E3779B97F4A7C15)
    return (bits ^ (bits >> uint64(32))) * uint64(0xBF58476D1CE4E5B9)


@entry
def _sum_tokens(ids: np.ndarray, whole_ids: np.ndarray, first: int) -> np.uint64:
    total = uint64(0)
    for index in range(len(ids)):
        total += uint64(whole_ids[uint64(ids[index])]) * _hash(first + index)
    return total


@entry
def _sum_ends(ends: np.ndarray, first: int) -> np.uint64:
    total = uint64(0)
    for index in range(len(ends)):
        total += _hash(first + ends[index])
    return total
