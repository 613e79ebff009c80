"""What the driver asks of a back end. tests/training/test_contract.py holds each back end to it."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

from wordkiln.method.weights import Weights
from wordkiln.progress import Progress
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import CountedCorpus, Tally, Task


class Session(Protocol):
    """A back end at work on one corpus and one set of weights."""

    steps: int
    """Parts of an epoch. Training can pause between any two."""

    def train(self, epoch: Epoch, steps: range, deadline: float) -> Tally:
        """Train the first of `steps`, and on to their end or until time.monotonic() has passed `deadline`."""

    def update_weights(self) -> None:
        """Bring the weights that the session was opened with up to date, for a checkpoint."""


class Backend(Protocol):
    def read(self, source: Any, workers: int | None, progress: Progress) -> CountedCorpus: ...

    def open(
        self, corpus: Any, task: Task, weights: Weights, progress: Progress
    ) -> AbstractContextManager[Session]:
        """`corpus` is what `read` gave. On leaving, even by Ctrl-C, `weights` holds what was trained."""
