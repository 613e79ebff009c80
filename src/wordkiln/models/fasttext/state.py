"""A model's state, with an n-gram table that `wv` shows and training changes."""

import numpy as np

from wordkiln._core.parallel import uninterrupted
from wordkiln.errors import FormatError, UsageError
from wordkiln.method.config import Config
from wordkiln.method.subword_config import SubwordConfig
from wordkiln.method.subword_weights import keep_table, table_of
from wordkiln.method.subwords import NgramTable
from wordkiln.method.vocabulary import Vocabulary, Word
from wordkiln.models.state import ModelState, Values
from wordkiln.vectors.subwords import FastTextKeyedVectors

# The map from inputs to published vectors is fitted on the rarest words, which are most like unseen ones.
WORDS_FITTED = 20_000


class SubwordState(ModelState):
    wv: FastTextKeyedVectors

    def __init__(self, wv: FastTextKeyedVectors, values: Values | None = None) -> None:
        if not isinstance(wv, FastTextKeyedVectors):
            raise FormatError("This model was trained without subwords. Open it with Word2Vec.load().")
        super().__init__(wv, values)
        self._shown = wv.ngrams if self._values.weights.extras else None
        """The table that `wv` was last given. Any other has come with vectors that the user put there."""

    def current(self) -> Values:
        if not isinstance(self.wv, FastTextKeyedVectors):
            raise UsageError("The wv of a FastText model must be FastTextKeyedVectors, which have n-grams.")
        with self._lock:
            values = super().current()
            if self.wv.ngrams is not self._shown or not values.weights.extras:
                keep_table(values.weights, self.wv.ngrams)
                self._shown = self.wv.ngrams
            return values

    def start(self, vocabulary: Vocabulary, config: Config, keep_attributes: bool = False) -> None:
        assert isinstance(config, SubwordConfig)
        super().start(vocabulary, config, keep_attributes)
        self.wv.ngrams = NgramTable.empty(config.hashing, config.vector_size)

    def _first_vectors(self, config: Config, words: list[Word], known: Vocabulary) -> np.ndarray:
        """A new word starts where its n-grams put it."""
        table = table_of(self._values.weights)
        assert table
        own = super()._first_vectors(config, words, known)
        return own + table.compose(list(map(table.hashing.spell, words)))

    def _publish(self, config: Config) -> None:
        if self._values.publication:
            # Cut short, it would leave new vectors beside old n-grams.
            uninterrupted(lambda: self._publish_with_ngrams(config))
        else:
            self._publish_with_ngrams(config)

    def _publish_with_ngrams(self, config: Config) -> None:
        super()._publish(config)
        with self._lock:
            vocabulary, weights, publication = self._values
            table = table_of(weights)
            assert table
            if publication and not self.has_diverged:
                rows = np.argsort(vocabulary.counts, kind="stable")
                rows = rows[~publication.is_as_set[rows]][:WORDS_FITTED]
                spellings = [table.hashing.spell(vocabulary.keys[row]) for row in rows.tolist()]
                table = table.mapped_onto(spellings, self.wv.read_only_vectors[rows])
            self.wv.ngrams = self._shown = table
