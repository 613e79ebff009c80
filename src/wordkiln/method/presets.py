"""Named sets of parameters."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "quality": {
        "alpha": 0.06,
        "epochs": 20,
        "sample": 1e-4,
        "window": 8,
        "negative": 10,
        "shuffle": True,
        "add_outputs": True,
    },
}
