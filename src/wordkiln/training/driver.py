"""The one loop over epochs, whatever the back end."""

import contextlib
import logging
import math
import time
from typing import Protocol

from wordkiln.method.weights import Weights, check_bounded
from wordkiln.progress import Progress
from wordkiln.training import checkpoint as checkpoints
from wordkiln.training.backend import Backend, Session, Tally, Task, Text
from wordkiln.training.checkpoint import Checkpoint
from wordkiln.training.schedule import Epoch

logger = logging.getLogger(__name__)


class Run(Protocol):
    """The model's side of a training run."""

    number: int
    """How often the model has been trained before."""
    is_steady: bool
    """Whether the text and the task stay the same, and nobody looks at the weights between epochs."""

    def prepare(self) -> tuple[Text, Task, Weights]:
        """What to train now."""

    def identity(self, text: Text, task: Task, weights: Weights) -> tuple[str, str]:
        """What a checkpoint knows the corpus by, and the weights that the run started from."""

    def epoch_begins(self) -> None: ...

    def epoch_ended(self, epochs: list[Tally]) -> None: ...


def train(run: Run, backend: Backend, checkpoint: Checkpoint | None, progress: Progress) -> list[Tally]:
    """Train every epoch that is still to do; returns the tally of each, those of an earlier try included."""
    text, task, weights = run.prepare()
    epochs, steps = (
        checkpoint.resume(*run.identity(text, task, weights), task, weights) if checkpoint else ([], 0)
    )
    partial = epochs.pop() if epochs and epochs[-1].steps < steps else Tally()
    total = task.config.epochs
    remaining = int(text.counts.sum()) * total - sum(tally.tokens for tally in [*epochs, partial])
    progress.start("Training", max(remaining, 0), "words")

    def check() -> None:
        for matrix in weights.values():
            check_bounded(matrix, task.bound, task.config.alpha)

    with contextlib.ExitStack() as stack:
        session: Session | None = None
        while len(epochs) < total:
            run.epoch_begins()
            if not run.is_steady:
                text, task, weights = run.prepare()
            session = session or stack.enter_context(backend.open(text, task, weights, progress))
            if partial.steps and session.steps != steps:
                # Another back end, or a resampled corpus, cuts the epoch differently: keep the share.
                partial = partial._replace(steps=partial.steps * session.steps // steps)
            epoch, steps = Epoch.numbered(len(epochs), task.config, run.number), session.steps
            while partial.steps < steps:
                deadline = time.monotonic() + (checkpoints.INTERVAL_SECONDS if checkpoint else math.inf)
                partial = partial.plus(session.train(epoch, partial.steps, deadline))
                if checkpoint:
                    session.publish()
                    check()
                    checkpoint.save([*epochs, partial], steps)
            epochs.append(partial)
            logger.info("epoch %d of %d: %d words, %d kept", len(epochs), total, partial.tokens, partial.kept)
            partial = Tally()
            if not run.is_steady or len(epochs) == total:
                stack.close()
                session = None
                check()
            run.epoch_ended(epochs)
    return epochs
