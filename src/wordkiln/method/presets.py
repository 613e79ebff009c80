"""Named sets of parameters."""

from typing import Any

_BALANCED_SUM = {"add_outputs": True, "balance_outputs": True}
# The weights take the place of shrinking windows. They also leave the inputs alone poor at similarity.
WITH_POSITION_WEIGHTS = {"position_weights": True, "shrink_windows": False} | _BALANCED_SUM

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"alpha": 0.05, "epochs": 2, "sample": 1e-4, "window": 10, "shuffle": True} | _BALANCED_SUM,
    "quality": {"alpha": 0.05, "epochs": 13, "sample": 1e-4, "window": 10, "negative": 15, "shuffle": True}
    | WITH_POSITION_WEIGHTS,
    # A ranking of every item needs far more negatives than good vectors do, and a shop wants its rarest too.
    "items": {
        "sg": 1,
        "window": 10,
        "negative": 100,
        "ns_exponent": 0.85,
        "sample": 0,
        "min_count": 1,
        "shuffle": True,
    },
}
