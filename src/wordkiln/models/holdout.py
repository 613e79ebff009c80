"""Score a model on text that it has not seen."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.corpus.encoded import Source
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


def _vectors(wv: "KeyedVectors", corpus: EncodedCorpus, ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The vectors of the words with these ids in `corpus`, and these rows, or -1, in `wv`."""
    vectors = wv.read_only_vectors[rows].astype(np.float32, copy=False)
    vectors[rows < 0], _ = wv.compose(corpus.words(ids[rows < 0]))
    return vectors
