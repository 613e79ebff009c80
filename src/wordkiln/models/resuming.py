"""A checkpoint is a model file that also says where its run stands."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.errors import FormatError
from wordkiln.method.config import Config, completed
from wordkiln.method.weights import INPUTS, random_vectors
from wordkiln.models import storage
from wordkiln.models.parameters import Parameters
from wordkiln.models.state import ModelState
from wordkiln.training.checkpoint import Checkpoint, Interruption, SavedRun, checkpoint_file, weights_digest

# Where the defaults of version 1 differ from today's, and its presets.
_OLD_DEFAULTS = storage.VERSION_1_PARAMETERS | {"epochs": 5, "average_error": False}
_OLD_PRESETS = {
    "quality": {
        "alpha": 0.06,
        "epochs": 20,
        "sample": 1e-4,
        "window": 8,
        "negative": 10,
        "shuffle": True,
        "add_outputs": True,
    }
}


def open_checkpoint(
    folder: StrPath,
    parameters: Parameters,
    state: ModelState,
    write_model: Callable[[Path, dict[str, Any]], None],
    interruption: Interruption | None,
) -> Checkpoint:
    path, saved, kept = checkpoint_file(folder), None, {}
    if path.exists():
        contents = storage.read(path, mmap="r")
        if "checkpoint" not in contents.metadata:
            raise FormatError(f"{path} is a model, not a checkpoint. Choose another folder.")
        vocabulary, weights, _ = contents.values
        saved = SavedRun(vocabulary.keys, weights, contents.metadata["checkpoint"], contents.version)
        if saved.state.get("supplies_defaults"):
            kept = {"supplies_defaults": True}
            _take_defaults(contents.metadata["parameters"], parameters, state)
    return Checkpoint(saved, path, lambda run: write_model(path, run | kept), interruption=interruption)


def interruption_of(contents: storage.Contents, config_class: type[Config]) -> Interruption | None:
    """What lets a checkpoint that was loaded as a model go on with its own run."""
    if not (run := contents.metadata.get("checkpoint")):
        return None
    vocabulary, weights, _ = contents.values
    matrices = weights.trained(config_class(**run["parameters"]))
    return Interruption(run["start"], weights_digest(vocabulary.counts, contents.wv.vectors_lockf, matrices))


def _take_defaults(stored: dict[str, Any], parameters: Parameters, state: ModelState) -> None:
    """A run that began in version 1 goes on under the defaults and presets that it began with.

    What its user chose is not supplied, so that a command with other choices is still refused.
    """
    arguments = parameters.arguments
    if arguments.get("preset") not in (None, *_OLD_PRESETS):
        return
    vocabulary, weights, _ = state.current()
    passes = weights.passes
    if (np.isfinite(passes) & (passes > 0)).any():
        return  # This model has been trained under today's, and so cannot be where that run started.
    before = parameters.config_without_rates()
    defaults = dataclasses.asdict(Config(hs=before.hs)) | _OLD_DEFAULTS
    implied = defaults | completed(arguments, _OLD_PRESETS)
    parameters.fill_in({name: stored[name] for name in defaults if stored.get(name, ()) == implied[name]})
    after = parameters.config_without_rates()
    if len(passes) and before.adaptive != after.adaptive:
        # The two rules start their vectors at different scales.
        is_untouched = (weights[INPUTS] == random_vectors(before, vocabulary)).all(axis=1)
        state.wv.vectors = np.where(
            is_untouched[:, None], random_vectors(after, vocabulary), state.wv.vectors
        )
