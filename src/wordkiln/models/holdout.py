"""Score a model on text that it has not seen."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.corpus.encoded import Source
from wordkiln.corpus.holding_out import hold_out
from wordkiln.documents.reading import Reading
from wordkiln.errors import CorpusError
from wordkiln.evaluation.held_out import HeldOutText
from wordkiln.vectors.matching import matching_rows

if TYPE_CHECKING:
    from wordkiln.vectors import KeyedVectors


@dataclass(frozen=True)
class TextReport:
    score: float
    """The held-out score: 0.1 by luck, and 1 at best."""
    tokens: int
    unseen_tokens: int
    """Those that are not in the vocabulary, even if subwords give them a vector."""

    @property
    def unseen(self) -> float:
        """The share of unseen tokens, from 0 to 1."""
        return self.unseen_tokens / self.tokens


def evaluate_text(model: "KeyedVectors", text: Source) -> TextReport:
    """The held-out score of a model, or its vectors, on text that it was not trained on.

    `text` is anything that a model trains on, and is read as the model read its own corpus.

    Example:
        >>> evaluate_text(model, Corpus("test_set.csv", column="word_seg")).score
    """
    wv = model.wv
    corpus = Reading.carried_by(model).encode(text)
    passages = HeldOutText(corpus.ids, corpus.offsets, corpus.counts)
    rows = matching_rows(corpus.words(), wv)
    if rows.max() < 0:
        raise CorpusError(
            f"The model knows no word of this text. The text starts with {corpus.words()[:3]}, "
            f"and the model with {wv.index_to_key[:3]}."
        )
    score = passages.score(_vectors(wv, corpus, passages.words, rows[passages.words]))
    return TextReport(score, len(corpus.ids), int(corpus.counts[rows < 0].sum()))


class TrainingPart(EncodedCorpus):
    """What `holdout` leaves of a corpus. It can score vectors on the rest, which is `held_out`."""

    def __init__(self, kept: EncodedCorpus, held_out: EncodedCorpus) -> None:
        arrays = kept.ids, kept.offsets, kept.counts
        super().__init__(*arrays, kept.packed_words, kept.empty_rows, kept.tokenization)
        self.held_out = held_out
        self._passages = HeldOutText(held_out.ids, held_out.offsets, held_out.counts)
        self._keys: list[object] = []
        self._rows = np.zeros(0, np.intp)

    def score(self, wv: "KeyedVectors") -> float:
        ids = self._passages.words
        # Looking the words up costs more than scoring them, and only a callback can change their rows.
        if wv.index_to_key != self._keys:
            self._keys, self._rows = list(wv.index_to_key), matching_rows(self.held_out.words(ids), wv)
        return self._passages.score(_vectors(wv, self.held_out, ids, self._rows))


def training_part(corpus: EncodedCorpus, share: float) -> EncodedCorpus:
    """`corpus` less `share` of its sentences; or all of it, if those would be too few to score."""
    if not len(corpus.ids):
        return corpus
    try:
        return TrainingPart(*hold_out(corpus, share))
    except CorpusError:
        warnings.warn(
            f"holdout={share:g} of this corpus is too little text to score, so all of it is trained on. "
            "A score takes a few hundred tokens at the least.",
            stacklevel=2,
        )
        return corpus


def _vectors(wv: "KeyedVectors", corpus: EncodedCorpus, ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The vectors of the words with these ids in `corpus`, and these rows, or -1, in `wv`."""
    vectors = wv.read_only_vectors[rows].astype(np.float32, copy=False)
    vectors[rows < 0], _ = wv.compose(corpus.words(ids[rows < 0]))
    return vectors
