"""A model's parameters, which scripts set as plain attributes."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from wordkiln.method.config import Config, checked_workers, completed
from wordkiln.method.rates import default_epochs


def parameter_names(config_class: type[Config]) -> tuple[str, ...]:
    return *(field.name for field in dataclasses.fields(config_class)), "workers"


@dataclasses.dataclass(frozen=True)
class Parameters:
    """A view of a model's `__dict__`, so that copies, subclasses and `vars` work as for any attribute.

    The values are checked when they are used, since scripts change one at a time.
    """

    config_class: type[Config]
    _attributes: dict[str, Any]

    def start(self, given: Mapping[str, Any]) -> None:
        """`given` has the constructor's arguments; a preset and the defaults supply the rest."""
        names = {*parameter_names(self.config_class)} - {"workers"}
        arguments = {name: given[name] for name in given.keys() & {*names, "preset"}}
        chosen = completed(arguments, self.config_class.presets)
        config = self.config_class(**{name: chosen[name] for name in chosen.keys() & names})
        self._attributes.update(
            dataclasses.asdict(config),
            workers=checked_workers(given.get("workers")),
            _arguments=arguments,
            _given=frozenset(arguments),
            # What a large corpus gets, or None once the user has chosen.
            _usual_epochs=None if "epochs" in given else config.epochs,
        )

    @property
    def values(self) -> dict[str, Any]:
        return {name: self._attributes[name] for name in parameter_names(self.config_class)}

    @property
    def arguments(self) -> dict[str, Any]:
        """The parameters and the preset that the constructor was given."""
        return dict(self._attributes["_arguments"])

    @property
    def workers(self) -> int | None:
        return checked_workers(self._attributes["workers"])

    def set(self, name: str, value: Any) -> None:
        given = self._attributes.get("_given", frozenset())  # A subclass may come before `start`.
        self._attributes.update({name: value}, _given=given | {name})
        if name == "epochs":
            self._attributes["_usual_epochs"] = None
        if name == "cbow_mean" and "average_error" not in given:
            self._attributes["average_error"] = not value

    def fill_in(self, values: Mapping[str, Any]) -> None:
        """Take those of `values` that the user has not set."""
        for name in values.keys() - self._attributes["_given"]:
            self.set(name, values[name])

    def stored(self) -> dict[str, Any]:
        return {"parameters": self.values, "usual_epochs": self._attributes["_usual_epochs"]}

    def restore(self, metadata: Mapping[str, Any]) -> None:
        stored = metadata["parameters"]
        # Any other name would be set as an attribute too.
        self.fill_in({name: stored[name] for name in stored.keys() & parameter_names(self.config_class)})
        self._attributes["_usual_epochs"] = metadata.get("usual_epochs")

    def fit_epochs(self, tokens: int) -> None:
        if usual := self._attributes["_usual_epochs"]:
            self._attributes["epochs"] = default_epochs(self.config(), tokens, usual)

    def config(self, **overrides: Any) -> Config:
        """An override of None leaves that parameter as it stands."""
        values = self.values | {name: value for name, value in overrides.items() if value is not None}
        del values["workers"]
        return self.config_class(**values)

    def config_without_rates(self) -> Config:
        """For work in which they play no part. A script that lowers them by hand may have run them out."""
        return self.config(alpha=1, min_alpha=0)
