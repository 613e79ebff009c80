"""A run's state on disk, and the proof that it belongs to the run that wants to go on from it."""

import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from wordkiln._core.checks import StrPath
from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import ParameterError, StorageError
from wordkiln.formats.atomic import check_writable
from wordkiln.method.vocabulary import Word
from wordkiln.method.weights import Weights
from wordkiln.training.task import CountedCorpus, Tally, Task

FILE_NAME = "checkpoint.kiln"
INTERVAL_SECONDS = 180.0


class Position(NamedTuple):
    """Where a run stands."""

    epochs: list[Tally]
    """Of each finished epoch."""
    partial: Tally
    """Of the epoch under way."""
    steps: int
    """In all of that epoch."""


class SavedRun(NamedTuple):
    """What a checkpoint file holds."""

    keys: list[Word]
    weights: Weights
    state: dict[str, Any]
    """As it was given to `write`."""
    version: int


class Interruption(NamedTuple):
    """Two digests: of the weights that a run started from, and of those that it left when it broke off."""

    start: str
    left: str


def checkpoint_file(folder: StrPath) -> Path:
    """The checkpoint's path, once it is known that it can be written."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot make the checkpoint folder {folder}: {error.strerror}.") from error
    check_writable(Path(folder, FILE_NAME))
    return Path(folder, FILE_NAME)


@dataclasses.dataclass
class Checkpoint:
    saved: SavedRun | None
    """What an earlier try has left."""
    path: Path
    write: Callable[[dict[str, Any]], None]
    """Stores the present weights, with this state."""
    is_corpus_reread: bool = False
    interruption: Interruption | None = None
    """Of the weights' latest run, if that broke off."""
    _identity: dict[str, Any] = dataclasses.field(default_factory=dict, init=False)

    @property
    def start(self) -> str | None:
        """The digest of the weights that the run started from, once it has started."""
        return self._identity.get("start")

    def resume(self, corpus: CountedCorpus, task: Task, weights: Weights) -> Position | None:
        """Fill `weights` from an earlier try at this run, if there was one, and say where that stood."""
        start = weights_digest(task.vocabulary.counts, task.locks, weights.trained(task.config))
        # Weights from the middle of a run stand for its start, unless they have been changed since.
        if self.interruption and self.interruption.left == start:
            start = self.interruption.start
        identity = {
            "parameters": dataclasses.asdict(task.config),
            "corpus": self._corpus_digest(corpus, task),
            "start": start,
        }
        saved, self.saved = self.saved, None
        if saved and (difference := self._difference(saved, identity, corpus, task)):
            raise ParameterError(
                f"The checkpoint {self.path} belongs to another run: {difference}. "
                "Repeat that run's command, or choose another folder."
            )
        self._identity = identity
        if not saved:
            return None
        for name, matrix in weights.trained(task.config).items():
            matrix[:] = saved.weights[name]
        weights.passes[:] = saved.weights.passes
        weights.extras.update({name: np.array(array) for name, array in saved.weights.extras.items()})
        *epochs, last = (Tally(*tally) for tally in saved.state["epochs"])
        steps = saved.state["steps"]
        return (
            Position(epochs, last, steps) if last.steps < steps else Position([*epochs, last], Tally(), steps)
        )

    def next_due(self) -> float:
        return time.monotonic() + INTERVAL_SECONDS

    def save(self, position: Position) -> None:
        self.write(self._identity | {"epochs": [*position.epochs, position.partial], "steps": position.steps})

    def _corpus_digest(self, corpus: CountedCorpus, task: Task) -> str:
        if not self.is_corpus_reread:
            return corpus.fingerprint()
        # It may come in another order each time, so it is known by its counts.
        return digest(task.counts_in(corpus), np.array([corpus.counts.sum(), len(corpus)]))

    def _is_same_corpus(self, saved: SavedRun, present: str, corpus: CountedCorpus, task: Task) -> bool:
        if saved.version > 1:
            return saved.state["corpus"] == present
        if not self.is_corpus_reread:
            # In version 1 only a cluster had today's fingerprint.
            stored = saved.state["corpus"]
            return stored == present or (
                isinstance(corpus, EncodedCorpus) and stored == _plain_digest(corpus)
            )
        # Version 1 knows such a corpus by its set of words, and by its length if an epoch was finished.
        first = Tally(*saved.state["epochs"][0])
        is_whole = len(saved.state["epochs"]) > 1 or first.steps == saved.state["steps"]
        is_as_long = first.tokens == corpus.counts.sum() or not is_whole
        return is_as_long and saved.state["corpus"] == digest(np.sort(task.known_rows))

    def _difference(
        self, saved: SavedRun, identity: dict[str, Any], corpus: CountedCorpus, task: Task
    ) -> str | None:
        before, now = saved.state["parameters"], identity["parameters"]
        changed = [
            f"{name} was {before.get(name, 'not set')} and is now {now.get(name, 'not set')}"
            for name in now | before
            if name not in before or name not in now or before[name] != now[name]
        ]
        if changed:
            return ", ".join(changed)
        if not self._is_same_corpus(saved, identity["corpus"], corpus, task):
            return "it was trained on another corpus"
        if saved.keys != task.vocabulary.keys:
            return "it has other words, or has them in another order"
        if saved.state["start"] != identity["start"]:
            return "it started from other counts, other locks or other weights"
        return None


def _plain_digest(corpus: EncodedCorpus) -> str:
    sizes, words = f"{len(corpus.ids)} {len(corpus)} {len(corpus.counts)};", corpus.packed_words
    text = np.frombuffer(sizes.encode() + words.text, np.uint8)
    return digest(text, words.bounds, corpus.offsets, corpus.ids)


def weights_digest(counts: np.ndarray, locks: np.ndarray, matrices: dict[str, np.ndarray]) -> str:
    return digest(counts, np.asarray(locks, np.float32), *matrices.values())


def digest(*arrays: np.ndarray) -> str:
    hasher = xxhash.xxh3_128()
    for array in arrays:
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()
