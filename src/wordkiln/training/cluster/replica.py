"""A worker's copy of the weights, and its part in merging all copies.

Each worker merges one shard of each band. All then add the same rounded changes to the same base, so the
copies agree to the bit after a step, and any survivor holds the whole model.
"""

import functools
import itertools
from typing import Any

import numpy as np

from wordkiln.training.cluster.changes import add_changes, apply_changes, find_changes
from wordkiln.training.cluster.damping import Curvature, Damping
from wordkiln.training.cluster.exchange import Exchange, Message
from wordkiln.training.cluster.rounds import BANDS, bands_of
from wordkiln.training.threads.plan import read_only

# A shard is merged in parts that stay in the cache. Fresh memory for each would cost more than the merge.
PART_FLOATS = 2**16


class Shard:
    """Some rows of a matrix that one worker merges, and that all merge equally often.

    It keeps their values after the last merge (the base) and after the last whole step (the committed ones).
    A place is a row's number within the shard.
    """

    def __init__(self, name: str, band: int, live: np.ndarray, rows: np.ndarray, scratch: np.ndarray) -> None:
        self.name, self.band, self.rows = name, band, np.ascontiguousarray(rows)
        self._live, self._scratch = live, scratch
        self._base = np.ascontiguousarray(live[rows, : scratch.shape[2]])
        # The last band is merged only as a step ends, so its base is always the committed one.
        self._committed = self._base.copy() if band < BANDS - 1 else self._base
        # Free again by the next merge, which no worker joins until it has every reply to this one.
        self._outgoing, self._merged = np.empty((2, *self._base.shape), np.uint16)

    def commit(self) -> None:
        if self._committed is not self._base:
            self._committed[:] = self._base

    def roll_back(self) -> None:
        self._base[:] = self._committed
        self._live[self.rows, : self._base.shape[1]] = self._base

    def scale(self, factors: np.ndarray) -> None:
        """Follow the live matrix, which has been scaled between two steps."""
        self._base *= factors[self.rows]
        self.commit()

    def changes(self) -> list[np.ndarray]:
        """The places that this worker has changed since the last merge, and by how much."""
        places, changes = np.empty(len(self.rows), np.int32), self._outgoing
        found = find_changes(self._live, self.rows, self._base, places, changes)
        return [places[:found], changes[:found]]

    def merged(
        self, received: list[list[np.ndarray]], signs: np.ndarray, curvature: Curvature, exposures: np.ndarray
    ) -> list[np.ndarray]:
        """One change for each row that any worker changed."""
        count, size = self._base.shape
        is_changed = np.zeros(count, bool)
        for theirs, _ in received:
            is_changed[theirs] = True
        places = np.flatnonzero(is_changed).astype(np.int32)
        # Number the changed rows from 0, and have each worker's list refer to those numbers.
        slots = np.cumsum(is_changed, dtype=np.int32) - 1
        received = [[slots[theirs], values] for theirs, values in received]
        changes = self._merged[: len(places)]
        part = self._scratch.shape[1]
        for first in range(0, len(places), part):
            here = places[first : first + part]
            totals = self._scratch.ravel()[: 3 * len(here) * size].reshape(3, len(here), size)
            totals[:2] = 0
            lengths = np.zeros((3, len(here)), np.float32)
            for (theirs, values), sign in zip(received, signs, strict=True):
                start, stop = theirs.searchsorted(np.array([first, first + part], np.int32))
                add_changes(theirs[start:stop] - first, values[start:stop], sign, totals, lengths)
            curvature.merge(totals, lengths, exposures[here], changes[first : first + part])
        return [places, changes]

    def apply(self, places: np.ndarray, changes: np.ndarray) -> None:
        apply_changes(self._live, self.rows, self._base, places, changes)


class Replica:
    def __init__(
        self, weights: dict[str, np.ndarray], size: int, damping: Damping, exchange: Exchange
    ) -> None:
        self._damping, self._exchange = damping, exchange
        self._exposures = np.zeros(BANDS)
        scratch = np.empty((3, max(1, PART_FLOATS // size), size), np.float32)
        bands = {name: bands_of(heat) for name, heat in damping.heat.items()}
        self._shards = [
            [
                Shard(name, band, weights[name], bands[name][band][owner :: exchange.workers], scratch)
                for band, name in itertools.product(range(BANDS), bands)
                if len(bands[name][band])
            ]
            for owner in range(exchange.workers)
        ]

    def commit(self) -> None:
        for shard in itertools.chain(*self._shards):
            shard.commit()

    def roll_back(self) -> None:
        """Return to the end of the last whole step."""
        for shard in itertools.chain(*self._shards):
            shard.roll_back()

    def scale(self, name: str, factors: np.ndarray) -> None:
        for shard in itertools.chain(*self._shards):
            if shard.name == name:
                shard.scale(factors)

    def merge(self, bands: int, exposure: float, seed: list[int], note: Any) -> list[Any]:
        """Merge the first `bands` bands after a round. Returns every worker's `note`."""
        self._exposures += exposure
        due = [[shard for shard in shards if shard.band < bands] for shards in self._shards]
        messages = [Message([array for shard in shards for array in shard.changes()]) for shards in due]
        # A random half of the workers counts as +1 and the other as -1, to estimate the noise.
        signs = np.random.default_rng(seed).permutation(self._exchange.workers) % 2 * 2.0 - 1
        reduce = functools.partial(self._reduce, due[self._exchange.rank], signs, note)
        replies = self._exchange.all_reduce(messages, reduce)
        for shards, reply in zip(due, replies, strict=True):
            for index, shard in enumerate(shards):
                shard.apply(*_pair(reply, index))
        self._exposures[:bands] = 0
        return [reply.note for reply in replies]

    def _reduce(self, shards: list[Shard], signs: np.ndarray, note: Any, messages: list[Message]) -> Message:
        curvatures, arrays = self._damping.curvatures(), []
        with np.errstate(all="ignore"):  # A run that diverges is stopped with a message of its own.
            for index, shard in enumerate(shards):
                exposures = self._damping.heat[shard.name][shard.rows] * float(self._exposures[shard.band])
                received = [_pair(message, index) for message in messages]
                arrays += shard.merged(received, signs, curvatures[shard.name], exposures)
        return Message(arrays, note)


def _pair(message: Message, index: int) -> list[np.ndarray]:
    """A shard's places and changes, in the one form that the loops are compiled for."""
    return [
        read_only(np.require(array, requirements=["C", "A"]))
        for array in message.arrays[2 * index : 2 * index + 2]
    ]
