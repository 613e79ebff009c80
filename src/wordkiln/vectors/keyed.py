"""The public class: stored vectors, their queries, and their files."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import container
from wordkiln.formats.atomic import StrPath
from wordkiln.formats.keys import pack_keys, unpack_keys
from wordkiln.vectors.store import VectorStore

NATIVE_KINDS = {"vectors": container.VECTORS_VERSION, "model": container.MODEL_VERSION}


class KeyedVectors(VectorStore):
    """Vectors looked up by key, with gensim's API."""

    def to_tensors(self) -> dict[str, np.ndarray]:
        """Everything that `from_tensors` needs, under names that start with "wv."."""
        tensors = pack_keys(self.index_to_key, "wv.keys")
        tensors["wv.vectors"] = self._matrix.array
        tensors["wv.lockf"] = np.asarray(self.vectors_lockf, np.float32)
        for name, column in self.expandos.items():
            if column.dtype.kind in "biuf":
                tensors[f"wv.numbers.{name}"] = column
            else:
                tensors |= pack_keys(column.tolist(), f"wv.labels.{name}")
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        wv = cls(0)
        wv.replace(unpack_keys(tensors, "wv.keys"), tensors["wv.vectors"])
        wv.vectors_lockf = np.array(tensors["wv.lockf"])
        for name, tensor in tensors.items():
            if name.startswith("wv.numbers."):
                wv.expandos[name.removeprefix("wv.numbers.")] = tensor
            elif name.startswith("wv.labels.") and name.endswith(".text"):
                prefix = name.removesuffix(".text")
                wv.expandos[prefix.removeprefix("wv.labels.")] = np.array(
                    unpack_keys(tensors, prefix), object
                )
        return wv

    def save(self, fname: StrPath) -> None:
        container.write(fname, "vectors", container.VECTORS_VERSION, self.to_tensors(), {})

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        stored = container.read(
            fname, NATIVE_KINDS, mmap=bool(mmap), only=lambda name: name.startswith("wv.")
        )
        return cls.from_tensors(stored.tensors)
