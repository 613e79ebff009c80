"""The model file."""

from collections.abc import Mapping
from typing import Any, BinaryIO, Self

from wordkiln.errors import DivergenceError, FormatError, UsageError
from wordkiln.formats import container
from wordkiln.formats.atomic import StrPath
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.method.weights import OUTPUTS
from wordkiln.models.state import FACTS, ModelState
from wordkiln.vectors import KeyedVectors

_ARRAYS = (*OUTPUTS, "outputs_added")


class NotAModelError(FormatError, AttributeError):
    """The file holds vectors or a corpus, not a model."""


class LoadOnModelError(UsageError, AttributeError):
    """`load` was called on a model, not on its class."""


def _refuse_load(*_: Any, **__: Any) -> Any:
    raise LoadOnModelError(
        "load() makes a new model and leaves this one as it is. Write Word2Vec.load(path)."
    )


class StoredModel(ModelState):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        vars(self)["load"] = _refuse_load

    def save(
        self,
        fname_or_handle: StrPath | BinaryIO,
        separately: Any = None,
        sep_limit: int = 0,
        ignore: Any = (),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one file, atomically, with everything needed to train on."""
        if ignore:
            raise UsageError("A model is saved whole. To keep only the vectors, call model.wv.save().")
        self._write(fname_or_handle, {})

    def _write(self, path: StrPath | BinaryIO, more_metadata: Mapping[str, Any]) -> None:
        if self._has_diverged:
            raise DivergenceError("This model's training diverged, so it is not saved.")
        self._follow_keys()
        tensors = self.wv.to_tensors() | (self.phrases.to_tensors() if self.phrases is not None else {})
        tensors |= {name: getattr(self, name) for name in _ARRAYS if getattr(self, name) is not None}
        if self.tree:
            tensors |= {"tree.words": self.tree.word_links, "tree.nodes": self.tree.node_links}
        metadata = {name: getattr(self, name) for name in FACTS}
        metadata |= {"parameters": self.parameters, **more_metadata}
        container.write(path, "model", container.MODEL_VERSION, tensors, metadata)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Read a saved model. With `mmap="r"` its matrices are views of the file, which is never changed."""
        if (kind := container.kind_of(fname)) not in (None, "model"):
            raise NotAModelError(f"{fname} is a wordkiln {kind} file. Only a model can be trained on.")
        kinds = {"model": container.MODEL_VERSION}
        _, _, tensors, metadata = container.read(fname, kinds, mmap=container.is_mapped(mmap))
        model = cls.__new__(cls)
        StoredModel.__init__(model, Config())
        vars(model).update(metadata["parameters"], **{name: tensors.get(name) for name in _ARRAYS})
        for name, initial in FACTS.items():
            setattr(model, name, tuple(metadata[name]) if initial == () else metadata[name])
        model.running_training_loss = float(sum(model.losses))
        model.wv = KeyedVectors.from_tensors(tensors)
        model._output_keys = list(model.wv.index_to_key)
        model._unfinished_run = metadata.get("checkpoint", {}).get("start")
        if "tree.words" in tensors:
            model.tree = Tree(tensors["tree.words"], tensors["tree.nodes"])
        if any(name.startswith("phrases.") for name in tensors):
            from wordkiln.phrases import FrozenPhrases

            model.phrases = FrozenPhrases.from_tensors(tensors)
        return model
