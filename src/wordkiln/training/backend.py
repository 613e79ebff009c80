"""What the driver asks of a back end. tests/training/test_contract.py holds each back end to it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.method.weights import Weights
from wordkiln.progress import Progress
from wordkiln.training.schedule import Epoch


class Text(Protocol):
    """A corpus that a back end has read, wherever it keeps the tokens."""

    counts: np.ndarray
    """Of each distinct word, in order of first appearance."""
    empty_rows: int

    @property
    def longest_sentence(self) -> int: ...

    def __len__(self) -> int:
        """The number of sentences."""

    def words(self, indices: np.ndarray | None = None) -> list[Any]: ...

    def fingerprint(self) -> str: ...


@dataclass(frozen=True)
class Task:
    """All that a run needs besides the tokens and the weights."""

    config: Config
    rows: np.ndarray
    """The row of each distinct word of the text, or -1."""
    counts: np.ndarray
    keep: np.ndarray
    """The chance that subsampling keeps the word of each row."""
    locks: np.ndarray
    """The share of its error that each word takes; one value may stand for all."""
    tree: Tree | None
    bound: float
    """A weight beyond this means that training has diverged."""


class Tally(NamedTuple):
    steps: int = 0
    tokens: int = 0
    kept: int = 0
    """Tokens that were in the vocabulary and survived subsampling."""
    loss: float = 0.0

    def plus(self, other: "Tally") -> "Tally":
        return Tally._make(a + b for a, b in zip(self, other, strict=True))


class Session(Protocol):
    steps: int
    """Parts of an epoch. Training can pause between any two."""

    def train(self, epoch: Epoch, first_step: int, deadline: float) -> Tally:
        """Train one step, and on to the epoch's end or until time.monotonic() passes `deadline`."""

    def publish(self) -> None:
        """Bring the weights that the session was opened with up to date, for a checkpoint."""


class Backend(Protocol):
    def read(self, source: Any, workers: int, progress: Progress) -> Text: ...

    def open(
        self, text: Any, task: Task, weights: Weights, progress: Progress
    ) -> AbstractContextManager[Session]:
        """Take charge of `weights`. On leaving, they are trained, float32 and C-contiguous."""
