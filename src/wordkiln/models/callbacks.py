"""Hooks into a training run."""

from typing import Any


class CallbackAny2Vec:
    """Override any of these, and pass an instance in `callbacks`. Each sees the model's current weights."""

    def on_train_begin(self, model: Any) -> None:
        pass

    def on_epoch_begin(self, model: Any) -> None:
        pass

    def on_epoch_end(self, model: Any) -> None:
        pass

    def on_train_end(self, model: Any) -> None:
        pass
