"""What a model holds, and how its parts are kept in step."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wordkiln.errors import DivergenceError, ParameterError, VocabularyError
from wordkiln.method.config import PARAMETERS, Config
from wordkiln.method.huffman import Tree
from wordkiln.method.vocabulary import TrimRule
from wordkiln.method.weights import check_fits, with_rows
from wordkiln.progress import SILENT, Progress
from wordkiln.vectors import KeyedVectors

if TYPE_CHECKING:
    from wordkiln.phrases import FrozenPhrases
    from wordkiln.training.backend import Backend

# Plain facts that the file keeps, with their values in a new model.
FACTS: dict[str, Any] = {
    "comment": None,
    "corpus_count": 0,
    "corpus_total_words": 0,
    "empty_rows": 0,
    "effective_min_count": 0,
    "train_count": 0,
    "total_train_time": 0.0,
    "built_with_sample": None,
    "losses": (),
    "lifecycle_events": (),
    "phrase_settings": None,
}


class ModelState:
    """Each parameter is a plain attribute, as in gensim; `config` checks them whenever they are used."""

    comment: Any
    corpus_count: int
    corpus_total_words: int
    empty_rows: int
    effective_min_count: int
    train_count: int
    total_train_time: float
    built_with_sample: float | None
    losses: tuple[float, ...]
    """The loss of each epoch of the latest training, if `compute_loss` was set."""
    lifecycle_events: tuple[dict[str, Any], ...]
    phrase_settings: dict[str, Any] | None

    def __init__(self, config: Config) -> None:
        vars(self).update(FACTS, **dataclasses.asdict(config))
        self.wv = KeyedVectors(config.vector_size)
        self.syn1: np.ndarray | None = None
        self.syn1neg: np.ndarray | None = None
        self.tree: Tree | None = None
        self.outputs_added: np.ndarray | None = None
        """Which words' vectors now hold their outputs too, through `add_outputs`."""
        self.phrases: FrozenPhrases | None = None
        self.raw_vocab: dict[Any, int] = {}
        self.running_training_loss = 0.0
        self.client: Any = None
        self.progress: Progress = SILENT
        self._output_keys: list[Any] = []
        self._has_diverged = False
        self._unfinished_run: str | None = None
        self._default_trim_rule: TrimRule | None = None
        self._default_callbacks: tuple[Any, ...] = ()

    if TYPE_CHECKING:

        def __getattr__(self, parameter: str) -> Any: ...

        def __setattr__(self, parameter: str, value: Any) -> None: ...

    @property
    def config(self) -> Config:
        return self._config_with()

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters as they stand, unchecked."""
        return {name: getattr(self, name) for name in PARAMETERS}

    def _config_with(self, **overrides: Any) -> Config:
        return Config(**self.parameters | {name: v for name, v in overrides.items() if v is not None})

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
        # Connections, progress bars and users' functions belong to this process.
        return vars(self) | {
            "client": None,
            "progress": SILENT,
            "_default_trim_rule": None,
            "_default_callbacks": (),
        }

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
        self._follow_keys()
        check_fits(words, size, 1 + config.hs + bool(config.negative))
        if config.hs:
            self.tree = self.tree.grown(self._counts()) if self.tree else Tree.build(self._counts())
            self.syn1 = with_rows(self.syn1, words, size)
        if config.negative:
            self.syn1neg = with_rows(self.syn1neg, words, size)

    def _follow_keys(self) -> None:
        """If the words of `wv` were reordered, reorder their outputs to match."""
        keys, known = self.wv.index_to_key, self._output_keys
        if keys == known:
            return
        if keys[: len(known)] != known and set(keys) >= set(known):
            order = np.concatenate((rows := self._rows_of(known), np.setdiff1d(np.arange(len(keys)), rows)))
            places = np.argsort(order)
            if self.syn1neg is not None:
                self.syn1neg = with_rows(self.syn1neg, len(keys), self.wv.vector_size)[places]
            if self.tree:
                tree = self.tree.grown(self._counts()[order])
                self.tree = Tree(tree.word_links[places], tree.node_links)
            if self.outputs_added is not None:
                self.outputs_added = np.pad(self.outputs_added, (0, len(keys) - len(self.outputs_added)))[
                    places
                ]
        self._output_keys = list(keys)

    def _input_vectors(self, rows: list[int] | slice = slice(None)) -> np.ndarray:
        """The vectors as training knows them, without what `add_outputs` added."""
        if self.outputs_added is None or self.syn1neg is None:
            return self.wv.vectors[rows]
        added = np.pad(self.outputs_added, (0, len(self.wv) - len(self.outputs_added)))
        return self.wv.vectors[rows] - self.syn1neg[rows] * added[rows, None]

    @contextlib.contextmanager
    def _training(self) -> Iterator[None]:
        """Within this, `wv` holds the input vectors alone."""
        if self.outputs_added is not None:
            self.wv.vectors, self.outputs_added = self._input_vectors(), None
        try:
            yield
        except DivergenceError:
            self._has_diverged = True
            raise
        finally:
            if self.add_outputs and self.syn1neg is not None and not self._has_diverged:
                self.outputs_added = np.resize(np.asarray(self.wv.vectors_lockf) != 0, len(self.wv))
                self.wv.vectors = self.wv.vectors + self.syn1neg * self.outputs_added[:, None]
        self._unfinished_run = None

    def add_lifecycle_event(self, event_name: str, log_level: int | None = None, **event: Any) -> None:
        """Keep a note, of JSON values, that is saved with the model."""
        self.lifecycle_events = (*self.lifecycle_events, {"event": event_name, **event})
