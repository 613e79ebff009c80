"""Compiled loops that find tokens in UTF-8 and look them up in a hash table.

`eights[i]` is the 8 bytes of a text from position `i` on, as one number. A word's head is two such numbers:
its first 15 bytes, and its length. So nearly every word is hashed and compared without a loop.
"""

from typing import Any

import numpy as np
from numpy import uint64

from wordkiln._core.jit import entry, helper

HEAD_BYTES = 15
TILE = 512
PADDING = 16
"""How far past a token's start, or a text's end, the loops may read."""

_FIRST_MASKS = np.array([2 ** (8 * min(length, 8)) - 1 for length in range(256)], uint64)
_SECOND_MASKS = np.array([2 ** (8 * min(max(length - 8, 0), 7)) - 1 for length in range(256)], uint64)
_MIXER = uint64(0x9E3779B97F4A7C15)
_ONE = uint64(1)


def byte_kinds(separators: np.ndarray) -> np.ndarray:
    """For each byte: 0 separates, 1 is in a token, and 2 to 4 start so many bytes that may separate."""
    kinds = np.ones(256, np.uint8)
    kinds[:128] = ~separators[:128]
    for length, leads in ((2, range(0xC2, 0xE0)), (3, range(0xE0, 0xF0)), (4, range(0xF0, 0xF1))):
        span = 64 ** (length - 1)
        for lead in leads:
            first = (lead & 0x7F >> length) * span
            if separators[max(first, (0x80, 0x800, 0x10000)[length - 2]) : first + span].any():
                kinds[lead] = length
    return kinds


@entry
def find_tokens(text: Any, document_ends: Any, kinds: Any, separators: Any, edges: Any, ends: Any) -> None:
    """Fill `edges` with each token's start and end, and `ends` with the count after each document."""
    at = uint64(0)
    found = uint64(0)
    for document in range(len(document_ends)):
        stop = uint64(document_ends[document])
        inside = uint64(0)
        while at < stop:
            # Always stored and only sometimes kept: a branch here would be mispredicted at every token.
            edges[found] = at
            kind = uint64(kinds[text[at]])
            if kind > _ONE:
                code = uint64(text[at]) & (uint64(0x7F) >> kind)
                last = at + kind - _ONE
                while at < last:
                    at += _ONE
                    code = (code << uint64(6)) | (uint64(text[at]) & uint64(0x3F))
                kind = uint64(not separators[code])
            found += kind ^ inside
            inside = kind
            at += _ONE
        edges[found] = stop
        found += inside
        ends[document] = found >> _ONE


@helper
def _mix(state: Any, more: Any) -> Any:
    return ((state ^ (state >> uint64(32))) + more) * _MIXER


@helper
def _head(eights: Any, start: Any, length: Any) -> Any:
    capped = min(length, uint64(255))
    second = (eights[start + uint64(8)] & _SECOND_MASKS[capped]) | (capped << uint64(56))
    return eights[start] & _FIRST_MASKS[capped], second


@helper
def _hash(first: Any, second: Any, seed: int) -> Any:
    return _mix((first ^ uint64(seed)) * _MIXER, second)


@helper
def _find(eights: Any, start: Any, end: Any, table: Any, known: Any) -> Any:
    """The token's id or -1, and the slot at which the search ended.

    Words numbered `known` and up count as absent. A slot is written once and an older word never lies behind
    a newer one, so threads can search while one thread adds words, with no lock.
    """
    slots, heads, bounds, stored_eights, seed = table
    length = end - start
    first, second = _head(eights, start, length)
    state = _hash(first, second, seed)
    at = uint64(HEAD_BYTES)
    while at < length:
        state = _mix(state, eights[start + min(at, length - uint64(8))])
        at += uint64(8)
    slot = state >> uint64(32)
    while True:
        slot &= uint64(len(slots) - 1)
        word = uint64(slots[slot]) - _ONE
        if word >= uint64(known):
            return -1, slot
        if heads[word + word] == first and heads[word + word + _ONE] == second:
            if length <= uint64(HEAD_BYTES):
                return np.int64(word), slot
            stored = uint64(bounds[word])
            same = uint64(bounds[word + _ONE]) - stored == length
            at = uint64(HEAD_BYTES)
            while same and at < length:
                offset = min(at, length - uint64(8))
                same = eights[start + offset] == stored_eights[stored + offset]
                at += uint64(8)
            if same:
                return np.int64(word), slot
        slot += _ONE


@helper
def _edges_of(edges: Any, token: int) -> Any:
    return uint64(edges[uint64(2 * token)]), uint64(edges[uint64(2 * token + 1)])


@entry
def look_up(eights: Any, edges: Any, table: Any, known: int, ids: Any, scratch: Any) -> Any:
    """Fill `ids`, with -1 for tokens not among the `known` words. Returns their number and bytes.

    The time goes to cache misses. So each tile of tokens takes short loops without branches, whose misses
    overlap, and only tokens that are not in their first slot take the full search.
    """
    slots, heads, _, _, seed = table
    missing = 0
    missing_bytes = uint64(0)
    for tile in range(0, len(ids), TILE):
        size = min(TILE, len(ids) - tile)
        for i in range(size):
            start, end = _edges_of(edges, tile + i)
            first, second = _head(eights, start, end - start)
            scratch[0, i] = first
            # No stored head equals this, so a token longer than its head takes the full search.
            scratch[1, i] = second if end - start <= uint64(HEAD_BYTES) else _ONE
            scratch[2, i] = (_hash(first, second, seed) >> uint64(32)) & uint64(len(slots) - 1)
        for i in range(size):
            scratch[2, i] = min(uint64(slots[scratch[2, i]]) - _ONE, uint64(max(known - 1, 0)))
        for i in range(size):
            word = scratch[2, i]
            differs = (heads[word + word] ^ scratch[0, i]) | (heads[word + word + _ONE] ^ scratch[1, i])
            ids[uint64(tile + i)] = np.int64(word) | -np.int64((differs != 0) | (known == 0))
        for token in range(tile, tile + size):
            if ids[uint64(token)] < 0:
                start, end = _edges_of(edges, token)
                ids[token] = _find(eights, start, end, table, known)[0]
                if ids[token] < 0:
                    missing += 1
                    missing_bytes += end - start
    return missing, missing_bytes


@entry
def add_and_count(eights: Any, edges: Any, table: Any, known: int, ids: Any, counts: Any) -> int:
    """Replace each -1 in `ids`, adding new words in order, and count all. Returns the words now known."""
    slots, heads, bounds, stored_eights, _ = table
    for token in range(len(ids)):
        word: Any = np.int64(ids[token])
        if word < 0:
            start, end = edges[2 * token], edges[2 * token + 1]
            word, slot = _find(eights, uint64(start), uint64(end), table, known)
            if word < 0:
                word = known
                known += 1
                heads[2 * word], heads[2 * word + 1] = _head(eights, uint64(start), uint64(end - start))
                # Copies up to 7 bytes too many, which the next word overwrites.
                for offset in range(0, end - start, 8):
                    stored_eights[bounds[word] + offset] = eights[start + offset]
                bounds[word + 1] = bounds[word] + end - start
                slots[slot] = word + 1
            ids[token] = word
        counts[uint64(word)] += 1
    return known
