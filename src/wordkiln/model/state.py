"""What a model holds, and its file."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordkiln.config import PARAMETERS, Config
from wordkiln.errors import FormatError, ParameterError, UsageError, VocabularyError
from wordkiln.formats import container
from wordkiln.formats.atomic import StrPath
from wordkiln.huffman import Tree
from wordkiln.progress import SILENT, Progress
from wordkiln.vectors import KeyedVectors
from wordkiln.vocabulary import TrimRule
from wordkiln.weights import OUTPUTS, check_fits, with_rows

if TYPE_CHECKING:
    from wordkiln.phrases import FrozenPhrases
    from wordkiln.training.backend import Backend

# Plain facts that the file keeps, with their values in a new model.
_FACTS: dict[str, Any] = {
    "comment": None,
    "corpus_count": 0,
    "corpus_total_words": 0,
    "empty_rows": 0,
    "effective_min_count": 0,
    "train_count": 0,
    "total_train_time": 0.0,
    "has_outputs_added": False,
    "losses": (),
    "lifecycle_events": (),
    "phrase_settings": None,
}


class NotAModelError(FormatError, AttributeError):
    """The file holds vectors or a corpus, not a model."""


class _LoadOnModelError(UsageError, AttributeError):
    pass


def _refuse_load(*_: Any, **__: Any) -> Any:
    raise _LoadOnModelError(
        "load() makes a new model and leaves this one as it is. Write Word2Vec.load(path)."
    )


class ModelState:
    """Each parameter is a plain attribute, as in gensim; `config` checks them whenever they are used."""

    comment: Any
    corpus_count: int
    corpus_total_words: int
    empty_rows: int
    effective_min_count: int
    train_count: int
    total_train_time: float
    has_outputs_added: bool
    losses: tuple[float, ...]
    """The loss of each epoch of the latest training, if `compute_loss` was set."""
    lifecycle_events: tuple[dict[str, Any], ...]
    phrase_settings: dict[str, Any] | None

    def __init__(self, config: Config) -> None:
        vars(self).update(_FACTS, load=_refuse_load, **dataclasses.asdict(config))
        self.wv = KeyedVectors(config.vector_size)
        self.syn1: np.ndarray | None = None
        self.syn1neg: np.ndarray | None = None
        self.tree: Tree | None = None
        self.phrases: FrozenPhrases | None = None
        self.raw_vocab: dict[Any, int] = {}
        self.running_training_loss = 0.0
        self.client: Any = None
        self.progress: Progress = SILENT
        self._default_trim_rule: TrimRule | None = None
        self._default_callbacks: tuple[Any, ...] = ()

    if TYPE_CHECKING:

        def __getattr__(self, parameter: str) -> Any: ...

        def __setattr__(self, parameter: str, value: Any) -> None: ...

    @property
    def config(self) -> Config:
        return Config(**{name: getattr(self, name) for name in PARAMETERS})

    @property
    def layer1_size(self) -> int:
        return int(self.vector_size)

    @property
    def iter(self) -> int:
        """The name that `epochs` had in gensim 3."""
        return int(self.epochs)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        # A connection and a progress bar belong to this process.
        return vars(self) | {"client": None, "progress": SILENT}

    def _backend(self) -> "Backend":
        if self.client is not None:
            from wordkiln.training.cluster import ClusterBackend

            return ClusterBackend(self.client)
        from wordkiln.training.threads import ThreadBackend

        return ThreadBackend()

    def _counts(self) -> np.ndarray:
        self.wv.allocate_vecattrs(["count"], [np.int64])
        counts = self.wv.expandos["count"] = np.asarray(self.wv.expandos["count"], np.int64)
        return counts

    def _rows_of(self, words: list[Any]) -> np.ndarray:
        """Each word's row, or -1."""
        return np.fromiter(map(self.wv.key_to_index.get, words, itertools.repeat(-1)), np.int32, len(words))

    def _fit_outputs(self, config: Config) -> None:
        """Give each word of `wv` its outputs; they may have come through `add_vectors`."""
        words, size = self.wv.vectors.shape
        if not words:
            raise VocabularyError("The model has no vocabulary yet. Call build_vocab() first.")
        known = max(
            len(self.tree.word_links) if self.tree else 0, 0 if self.syn1neg is None else len(self.syn1neg)
        )
        sizes = {size, config.vector_size} | {m.shape[1] for m in (self.syn1, self.syn1neg) if m is not None}
        if len(sizes) > 1 or words != len(self.wv) or words < known:
            raise ParameterError(
                f"wv has {len(self.wv):,} keys and a {words:,} x {size} matrix, which does not fit a model "
                f"of {known:,} words with vector_size={config.vector_size}."
            )
        check_fits(words, size, 1 + config.hs + bool(config.negative))
        if config.hs:
            self.tree = self.tree.grown(self._counts()) if self.tree else Tree.build(self._counts())
            self.syn1 = with_rows(self.syn1, words, size)
        if config.negative:
            self.syn1neg = with_rows(self.syn1neg, words, size)

    def add_lifecycle_event(self, event_name: str, log_level: int | None = None, **event: Any) -> None:
        """Keep a note, of JSON values, that is saved with the model."""
        self.lifecycle_events = (*self.lifecycle_events, {"event": event_name, **event})

    def save(
        self,
        fname_or_handle: StrPath,
        separately: Any = None,
        sep_limit: int = 0,
        ignore: Any = (),
        pickle_protocol: int | None = None,
    ) -> None:
        """Write one file, atomically, with everything needed to train on."""
        if ignore:
            raise UsageError("A model is saved whole. To keep only the vectors, call model.wv.save().")
        self._write(fname_or_handle, {})

    def _write(self, path: StrPath, more_metadata: Mapping[str, Any]) -> None:
        tensors = self.wv.to_tensors() | (self.phrases.to_tensors() if self.phrases is not None else {})
        tensors |= {name: getattr(self, name) for name in OUTPUTS if getattr(self, name) is not None}
        if self.tree:
            tensors |= {"tree.words": self.tree.word_links, "tree.nodes": self.tree.node_links}
        metadata = {name: getattr(self, name) for name in _FACTS}
        metadata |= {"parameters": dataclasses.asdict(self.config), **more_metadata}
        container.write(path, "model", container.MODEL_VERSION, tensors, metadata)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Read a saved model. With `mmap="r"` its matrices are views of the file, which is never changed."""
        if mmap not in (None, "r"):
            raise ParameterError(f'mmap must be "r" or None, not {mmap!r}: a saved file is never changed.')
        if (kind := container.kind_of(fname)) not in (None, "model"):
            raise NotAModelError(f"{fname} is a wordkiln {kind} file. Only a model can be trained on.")
        _, _, tensors, metadata = container.read(fname, {"model": container.MODEL_VERSION}, mmap=bool(mmap))
        model = cls.__new__(cls)
        ModelState.__init__(model, Config(**metadata["parameters"]))
        for name, initial in _FACTS.items():
            setattr(model, name, tuple(metadata[name]) if initial == () else metadata[name])
        model.running_training_loss = float(sum(model.losses))
        model.wv = KeyedVectors.from_tensors(tensors)
        for name in OUTPUTS:
            setattr(model, name, tensors.get(name))
        if "tree.words" in tensors:
            model.tree = Tree(tensors["tree.words"], tensors["tree.nodes"])
        if any(name.startswith("phrases.") for name in tensors):
            from wordkiln.phrases import FrozenPhrases

            model.phrases = FrozenPhrases.from_tensors(tensors)
        return model
