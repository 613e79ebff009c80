"""What a model remembers of its corpus and its training."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from wordkiln.training.checkpoint import Interruption


@dataclasses.dataclass(repr=False, eq=False)
class Record:
    """Plain facts, under gensim's names where it has them. Training depends only on `train_count`."""

    comment: Any = None
    """Any JSON value."""
    batch_words: int = 10_000
    """gensim's, without effect."""
    corpus_name: str | None = None
    corpus_count: int = 0
    """The sentences of the corpus that was counted last."""
    corpus_total_words: int = 0
    empty_rows: int = 0
    effective_min_count: int = 0
    phrase_settings: dict[str, Any] | None = None
    """Of phrases that are still to be learnt."""
    train_count: int = 0
    total_train_time: float = 0.0
    losses: tuple[float, ...] = ()
    """Of each epoch of the latest training, if `compute_loss` was set."""
    holdout_scores: tuple[float | None, ...] = ()
    """After each epoch of the latest training, if `holdout` was set. None for those of a checkpoint."""
    running_training_loss: float = 0.0
    resumed_words: int = 0
    """Of the words of the latest training, those that its checkpoint had trained already."""
    interruption: Interruption | None = None

    def get_latest_training_loss(self) -> float:
        """The loss summed over the epochs of the latest training so far; `losses` has each epoch's."""
        return self.running_training_loss

    def _facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SAVED}

    def _restore_facts(self, metadata: Mapping[str, Any]) -> None:
        for name in metadata.keys() & _SAVED:
            setattr(self, name, metadata[name])
        self.losses, self.holdout_scores = tuple(self.losses), tuple(self.holdout_scores)
        self.running_training_loss = float(sum(self.losses))


_UNSAVED = {"running_training_loss", "resumed_words", "interruption"}
_SAVED = [field.name for field in dataclasses.fields(Record) if field.name not in _UNSAVED]
