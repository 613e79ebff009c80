"""gensim's FastText. It keeps each word's own row, and the engine trains the words' composed vectors."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wordkiln.accel.reading import Text
from wordkiln.accel.support import Unsupported
from wordkiln.accel.values import Values, trainable_matrix
from wordkiln.method.subword_config import SubwordConfig
from wordkiln.method.subword_weights import keep_table
from wordkiln.method.subwords import NgramTable
from wordkiln.method.weights import INPUTS, Weights
from wordkiln.training.backend import Backend
from wordkiln.training.subwords import SubwordBackend
from wordkiln.training.task import Task


def values_of(model: Any) -> Values:
    wv = model.wv
    words = Values.of(model, inputs="vectors_vocab", locks=wv.vectors_vocab_lockf)
    # gensim's FastText measures no loss.
    words = dataclasses.replace(words, config=dataclasses.replace(words.config, compute_loss=False))
    if not wv.bucket:
        return words
    if (words.locks != 1).any() or (np.asarray(wv.vectors_ngrams_lockf) != 1).any():
        raise Unsupported("some of its words or n-grams are locked")
    if not (model.sg or model.cbow_mean):
        raise Unsupported("the engine's subwords need cbow_mean=1")
    if "</s>" in wv.key_to_index:
        raise Unsupported("it has the word '</s>', to which only gensim gives n-grams")
    config = SubwordConfig(
        **dataclasses.asdict(words.config), min_n=wv.min_n, max_n=wv.max_n, bucket=wv.bucket
    )
    table = NgramTable(config.hashing, trainable_matrix(wv, "vectors_ngrams", wv.bucket, config))
    words = dataclasses.replace(words, config=config)
    return SubwordValues(**vars(words), table=table, is_trained=np.zeros(len(wv), bool))


@dataclasses.dataclass(frozen=True)
class SubwordValues(Values):
    table: NgramTable
    is_trained: np.ndarray
    """Which words the epoch has had so far. As in gensim, the others' own rows stay as they are."""

    @property
    def backend(self) -> Backend:
        return SubwordBackend()

    def task(self, text: Text) -> Task:
        task = super().task(text)
        self.is_trained[task.known_rows] = True
        return task

    @contextmanager
    def training(self) -> Iterator[Weights]:
        own, spellings = self.weights[INPUTS], list(map(self.table.hashing.spell, self.vocabulary.keys))
        composed = self.table.compose(spellings, own)
        self.is_trained[:] = False
        with super().training() as weights:
            weights = weights.with_matrix(INPUTS, composed)
            keep_table(weights, self.table)
            try:
                yield weights
            finally:
                rows = np.flatnonzero(self.is_trained)
                own[rows] = self.table.own_rows([spellings[row] for row in rows.tolist()], composed[rows])
