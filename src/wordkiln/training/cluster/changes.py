"""Compiled loops over changes to rows. A change travels as bfloat16, the upper half of a float32."""

import functools
import math

import numpy as np
from numba import float32, uint16, uint32, uint64

from wordkiln._core.jit import entry, helper


@helper
def _narrowed(value: float) -> int:
    return uint16((np.float32(value).view(np.uint32) + uint32(0x8000)) >> uint32(16))


@helper
def _widened(half: int) -> np.float32:
    return np.uint32(uint32(half) << uint32(16)).view(np.float32)


@entry
def find_changes(
    live: np.ndarray, rows: np.ndarray, base: np.ndarray, places: np.ndarray, changes: np.ndarray
) -> int:
    """List each place whose row of `live` differs from `base`, and the difference; returns how many."""
    found = uint64(0)
    for place in range(uint64(len(rows))):
        row, bits = uint64(rows[place]), uint16(0)
        for column in range(uint64(base.shape[1])):
            half = _narrowed(live[row, column] - base[place, column])
            changes[found, column] = half
            bits = uint16(bits | half)
        places[found] = place
        found += uint64(bits != 0)
    return found


@functools.partial(entry, reorder=True)
def add_changes(
    places: np.ndarray, changes: np.ndarray, sign: float, totals: np.ndarray, lengths: np.ndarray
) -> None:
    """Add one worker's changes to totals[0], and times `sign` to totals[1].

    Their lengths go to `lengths` in three forms: as they are, times `sign`, and squared.
    """
    for index in range(uint64(len(places))):
        place, square = uint64(places[index]), float32(0)
        for column in range(uint64(totals.shape[2])):
            value = _widened(changes[index, column])
            totals[0, place, column] += value
            totals[1, place, column] += value * float32(sign)
            square += value * value
        lengths[0, place] += math.sqrt(square)
        lengths[1, place] += math.sqrt(square) * sign
        lengths[2, place] += square


@entry
def blend_changes(totals: np.ndarray, factors: np.ndarray, changes: np.ndarray) -> None:
    """changes = totals[0] * factors[0] + totals[1] * factors[1] + totals[2], with factors for each row."""
    for row in range(uint64(len(changes))):
        first, second = factors[0, row], factors[1, row]
        for column in range(uint64(changes.shape[1])):
            blend = totals[0, row, column] * first + totals[1, row, column] * second
            changes[row, column] = _narrowed(blend + totals[2, row, column])


@entry
def apply_changes(
    live: np.ndarray, rows: np.ndarray, base: np.ndarray, places: np.ndarray, changes: np.ndarray
) -> None:
    """Add merged changes to `base`, and set those rows of `live` to the result."""
    for index in range(uint64(len(places))):
        place = uint64(places[index])
        row = uint64(rows[place])
        for column in range(uint64(base.shape[1])):
            value = base[place, column] + _widened(changes[index, column])
            base[place, column] = value
            live[row, column] = value
