"""A run's state on disk. A checkpoint is a model file that also says where its run stands."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from wordkiln.errors import FormatError, ParameterError, StorageError
from wordkiln.formats import container
from wordkiln.formats.atomic import check_writable
from wordkiln.method.weights import Weights
from wordkiln.training.backend import Tally, Task

FILE_NAME = "checkpoint.kiln"
INTERVAL_SECONDS = 180.0
TENSOR_NAMES = {"vectors": "wv.vectors"}


def checkpoint_file(folder: str | os.PathLike[str]) -> Path:
    """The checkpoint's path, once it is known that it can be written."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot make the checkpoint folder {folder}: {error.strerror}.") from error
    check_writable(Path(folder, FILE_NAME))
    return Path(folder, FILE_NAME)


class Checkpoint:
    def __init__(
        self, folder: str | os.PathLike[str], write_model: Callable[[Path, dict[str, Any]], None]
    ) -> None:
        self._path, self._write_model = checkpoint_file(folder), write_model
        self._run: dict[str, Any] = {}

    def resume(self, corpus: str, start: str, task: Task, weights: Weights) -> tuple[list[Tally], int]:
        """Load the weights of an earlier try at this run, if there was one.

        Returns each begun epoch's tally, and how many steps the last of them has in all.
        """
        parameters = dataclasses.asdict(task.config)
        del parameters["workers"]
        self._run = {"parameters": parameters, "corpus": corpus, "start": start}
        if not self._path.exists():
            return [], 0
        stored = container.read(self._path, {"model": container.MODEL_VERSION}, mmap=True)
        if "checkpoint" not in stored.metadata:
            raise FormatError(f"{self._path} is a model, not a checkpoint. Choose another folder.")
        state = stored.metadata["checkpoint"]
        if difference := self._difference(state):
            raise ParameterError(
                f"The checkpoint {self._path} belongs to another run: {difference}. "
                "Repeat that run's command, or choose another folder."
            )
        for name in list(weights):
            weights[name] = np.array(stored.tensors[TENSOR_NAMES.get(name, name)])
        return [Tally(*tally) for tally in state["epochs"]], state["steps"]

    def save(self, epochs: list[Tally], steps: int) -> None:
        self._write_model(self._path, {"checkpoint": self._run | {"epochs": epochs, "steps": steps}})

    def _difference(self, state: dict[str, Any]) -> str | None:
        changed = [
            f"{name} was {value} and is now {self._run['parameters'][name]}"
            for name, value in state["parameters"].items()
            if value != self._run["parameters"][name]
        ]
        if changed:
            return ", ".join(changed)
        if state["corpus"] != self._run["corpus"]:
            return "it was trained on another corpus"
        if state["start"] != self._run["start"]:
            return "it started from another corpus's vocabulary, or from other weights"
        return None


def digest(*arrays: np.ndarray) -> str:
    hasher = xxhash.xxh3_128()
    for array in arrays:
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()
