"""A model's parameters, which scripts set as plain attributes."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from wordkiln.method.config import Config, checked_workers, completed
from wordkiln.method.rates import default_epochs


class Parameters:
    """The values as they stand. They are checked when they are used, since scripts change one at a time."""

    def __init__(self, config_class: type[Config], given: Mapping[str, Any]) -> None:
        """`given` has the arguments that the user gave; a preset and the defaults supply the rest."""
        self.config_class = config_class
        names = [field.name for field in dataclasses.fields(config_class)]
        chosen = completed(dict(given), config_class.presets)
        config = config_class(**{name: chosen[name] for name in names if name in chosen})
        self.values: dict[str, Any] = dataclasses.asdict(config)
        self.values["workers"] = checked_workers(given.get("workers"))
        self.epochs_follow_corpus = "epochs" not in chosen
        self._given = set(given)

    def set(self, name: str, value: Any) -> None:
        self.values[name] = value
        self._given.add(name)
        self.epochs_follow_corpus &= name != "epochs"

    def fill_in(self, values: Mapping[str, Any]) -> None:
        """Take those of `values` that the user has not set."""
        for name in values.keys() - self._given:
            self.set(name, values[name])

    def stored(self) -> dict[str, Any]:
        return {"parameters": self.values, "epochs_follow_corpus": self.epochs_follow_corpus}

    def restore(self, metadata: Mapping[str, Any]) -> None:
        self.fill_in(metadata["parameters"])
        self.epochs_follow_corpus = metadata.get("epochs_follow_corpus", False)

    def fit_epochs(self, tokens: int) -> None:
        if self.epochs_follow_corpus:
            self.values["epochs"] = default_epochs(self.config(), tokens)

    def config(self, **overrides: Any) -> Config:
        """An override of None leaves that parameter as it stands."""
        values = self.values | {name: value for name, value in overrides.items() if value is not None}
        del values["workers"]
        return self.config_class(**values)

    def config_without_rates(self) -> Config:
        """For work in which they play no part. A script that lowers them by hand may have run them out."""
        return self.config(alpha=1, min_alpha=0)

    @property
    def workers(self) -> int | None:
        return checked_workers(self.values["workers"])
