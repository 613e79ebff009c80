"""What `Model` needs only for gensim's scripts: the lower steps of `build_vocab`, and old names."""

import dataclasses
from typing import TYPE_CHECKING, Any

from wordkiln._core.checks import StrPath
from wordkiln.corpus import Corpus
from wordkiln.corpus.encoded import Source
from wordkiln.method.census import TrimRule
from wordkiln.method.weights import matrix_bytes
from wordkiln.models.arguments import one_source
from wordkiln.models.building import census_of
from wordkiln.vectors import KeyedVectors

if TYPE_CHECKING:
    from wordkiln.models.base import Model

# What a Python string, its count and its place in two indexes take, roughly.
BYTES_PER_WORD = 150


def scan_vocab(
    self: "Model",
    corpus_iterable: Source | None = None,
    corpus_file: StrPath | Corpus | None = None,
    progress_per: int = 10000,
    workers: int | None = None,
    trim_rule: TrimRule | None = None,
) -> tuple[int, int]:
    """Count a corpus into `raw_vocab`; returns its numbers of words and sentences."""
    source = one_source(corpus_iterable, corpus_file)
    reader = self._reader()
    counted = reader.read(source, self.progress) if len(self.wv) else reader.read_first(source)
    self.raw_vocab = census_of(counted, self.config, trim_rule)[0].as_dict()
    return int(counted.counts.sum()), len(counted)


def prepare_vocab(
    self: "Model",
    update: bool = False,
    keep_raw_vocab: bool = False,
    trim_rule: TrimRule | None = None,
    min_count: int | None = None,
    sample: float | None = None,
    dry_run: bool = False,
) -> dict[str, int]:
    """Make the vocabulary and its weights from `raw_vocab`, or with `dry_run` only report on them."""
    builder = self._builder(update, trim_rule, min_count=min_count, sample=sample)
    if dry_run:
        return builder.select(self.raw_vocab).report(builder.config.sample)
    selection = builder.adopt(self.raw_vocab)
    self.raw_vocab = self.raw_vocab if keep_raw_vocab else {}
    return selection.report(builder.config.sample)


def prepare_weights(self: "Model", update: bool = False) -> None:
    """Start the weights afresh or, with `update`, give new words theirs."""
    if update:
        self._state.fitted(self.config)
    else:
        self._state.restart(self.config)


def init_weights(self: "Model") -> None:
    """Start the weights afresh."""
    self.prepare_weights()


def reset_from(self: "Model", other_model: "Model") -> None:
    """Take a copy of another model's vocabulary, and start the weights afresh."""
    vocabulary = dataclasses.replace(other_model.vocabulary, tree=None)
    self.wv, self.reading = self._new_vectors(), other_model.reading
    self._state.start(vocabulary, self.config)
    self.wv.expandos = {name: column.copy() for name, column in other_model.wv.expandos.items()}
    self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
    self._parameters.fit_epochs(self.corpus_total_words)


def estimate_memory(
    self: "Model", vocab_size: int | None = None, report: dict[str, int] | None = None
) -> dict[str, int]:
    """Bytes that each part of the model takes, roughly."""
    words = vocab_size or len(self.wv)
    parts = (report or {}) | {"vocab": BYTES_PER_WORD * words} | matrix_bytes(self.config, words)
    return parts | {"total": sum(parts.values())}


def init_sims(self: "Model", replace: bool = False) -> None:
    """gensim 3's name for `wv.fill_norms` and, with `replace`, `wv.unit_normalize_all`."""
    self.wv.init_sims(replace)


def layer1_size(self: "Model") -> int:
    """gensim's other name for `vector_size`."""
    return int(self.vector_size)


def iterations(self: "Model") -> int:
    """The name that `epochs` had in gensim 3."""
    return int(self.epochs)


def as_our_vectors(vectors: Any) -> KeyedVectors:
    """Scripts give a model the vectors that gensim has loaded. The matrix is shared, as it would be there."""
    if isinstance(vectors, KeyedVectors) or not hasattr(vectors, "key_to_index"):
        return vectors
    wv = KeyedVectors(vectors.vector_size)
    wv.replace(list(vectors.index_to_key), vectors.vectors)
    wv.expandos = {name: column.copy() for name, column in vectors.expandos.items()}
    wv.vectors_lockf = getattr(vectors, "vectors_lockf", wv.vectors_lockf)
    return wv
