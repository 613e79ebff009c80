"""The parameters of a model with subwords."""

from dataclasses import dataclass
from typing import Any, ClassVar

from wordkiln.errors import ParameterError
from wordkiln.method.config import Config, parameter
from wordkiln.method.presets import PRESETS
from wordkiln.method.subwords import MAX_BUCKET, MAX_NGRAM_LENGTH, Hashing

QUALITY = {
    "alpha": 0.05,
    "epochs": 8,
    "sample": 1e-4,
    "window": 8,
    "negative": 10,
    "shuffle": True,
    "position_weights": True,
    "shrink_windows": False,
    "add_outputs": True,
}


@dataclass(frozen=True)
class SubwordConfig(Config):
    presets: ClassVar[dict[str, dict[str, Any]]] = PRESETS | {"quality": QUALITY}

    min_n: int = parameter(3, int, "Fewest characters in an n-gram.", high=MAX_NGRAM_LENGTH)
    max_n: int = parameter(6, int, "Most characters in an n-gram; 0 for none.", high=MAX_NGRAM_LENGTH)
    bucket: int = parameter(2_000_000, int, "Buckets that n-grams are hashed into.", high=MAX_BUCKET)
    ngram_share: float = parameter(1.0, float, "The share of a word's change that its n-grams take, up to 1.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.ngram_share <= 1:
            raise ParameterError(f"ngram_share must be above 0 and at most 1, not {self.ngram_share:g}.")

    @property
    def hashing(self) -> Hashing:
        return Hashing(self.min_n, self.max_n, self.bucket)

    @property
    def has_ngrams(self) -> bool:
        return self.hashing.has_ngrams
