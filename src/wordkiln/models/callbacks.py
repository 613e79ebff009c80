"""Hooks into a training run."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wordkiln.models.base import Model

EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """Override any of these, and pass an instance in `callbacks`.

    Each sees the model's current vectors, and may query, save or change the model.
    """

    def on_train_begin(self, model: "Model") -> None:
        """Called once, before the first epoch."""

    def on_epoch_begin(self, model: "Model") -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: "Model") -> None:
        """Called after each epoch. With `compute_loss`, `model.losses[-1]` is that epoch's loss."""

    def on_train_end(self, model: "Model") -> None:
        """Called once, after the last epoch."""


def notify(callbacks: Iterable[object], event: str, model: "Model") -> None:
    for callback in callbacks:
        if hasattr(callback, event):
            getattr(callback, event)(model)
