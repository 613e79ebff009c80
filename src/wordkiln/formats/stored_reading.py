"""How a model's text was read, in the form that its files hold.

Vectors carry this from file to file without opening it, so a query never imports the readers.
`wordkiln.documents.Reading` is the form that can be applied.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

KEY = "reading"
_TENSOR_PREFIX = "phrases."


@dataclass(frozen=True, eq=False)
class StoredReading:
    """The entries to add to a file's metadata and to its tensors."""

    metadata: dict[str, Any]
    tensors: dict[str, np.ndarray]

    @classmethod
    def find(cls, metadata: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Self:
        """Those among all that a file holds. A file without any was read in the default way."""
        phrases = {name: tensor for name, tensor in tensors.items() if name.startswith(_TENSOR_PREFIX)}
        return cls({KEY: metadata[KEY]} if KEY in metadata else {}, phrases)

    def stored(self) -> Self:
        return self


class AnyReading(Protocol):
    """A `Reading` or a `StoredReading`."""

    def stored(self) -> StoredReading: ...
