"""Learn phrases from counts."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordkiln._core.checks import StrPath, whole_number
from wordkiln.corpus import EncodedCorpus, Source, encode
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import container
from wordkiln.formats.keys import pack_keys, unpack_words
from wordkiln.phrases.detector import COUNTED_KIND, VERSION, Detector, read_settings
from wordkiln.phrases.frozen import FrozenPhrases
from wordkiln.phrases.scoring import ARGUMENTS, Scorer, checked_scorer, name_of, npmi_scorer, original_scorer
from wordkiln.progress import SILENT, Progress

if TYPE_CHECKING:
    from wordkiln.phrases.candidates import Stretch
    from wordkiln.phrases.joining import Judge


class Phrases(Detector, file_kind=COUNTED_KIND):
    """Counts words and neighbouring pairs, and joins the pairs that score over `threshold`.

    Args:
        sentences: Anything that `Word2Vec` trains on. `add_vocab` counts more.
        min_count: Pairs seen less often are never joined.
        threshold: Higher gives fewer phrases. With "npmi" it lies between -1 and 1.
        max_vocab_size: Past this many words and pairs, the rarest are forgotten.
        delimiter: What stands between the words of a phrase.
        progress_per: Has no effect; it sets how often gensim logs.
        scoring: "default", "npmi", or a function with the arguments of `original_scorer`.
        connector_words: Words that may stand inside a phrase but not at its ends, as in `bank_of_america`.
    """

    scoring: Scorer

    def __init__(
        self,
        sentences: Source | None = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
        *,
        progress: Progress = SILENT,
        workers: int | None = None,
    ) -> None:
        from wordkiln.phrases.counts import PhraseCounts

        self.scoring = checked_scorer(scoring, min_count, threshold)
        if not isinstance(delimiter, str):
            raise ParameterError(f"delimiter must be a string, not {delimiter!r}.")
        if isinstance(connector_words, str):
            raise ParameterError(
                f"connector_words must be a collection of words, not the string {connector_words!r}."
            )
        self.min_count = min_count
        self.threshold = threshold
        self.max_vocab_size = whole_number("max_vocab_size", max_vocab_size, 1)
        self.delimiter = delimiter
        self.progress_per = progress_per
        self.connector_words = frozenset(connector_words)
        self.vocab = PhraseCounts()
        self.corpus_word_count = 0
        self._frequent: tuple[float, dict[str, int]] | None = None
        if sentences is not None:
            self.add_vocab(sentences, progress=progress, workers=workers)

    def __str__(self) -> str:
        return (
            f"Phrases<{len(self.vocab)} vocab, min_count={self.min_count}, threshold={self.threshold}, "
            f"max_vocab_size={self.max_vocab_size}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_frequent": None}

    def add_vocab(
        self, sentences: Source, *, progress: Progress = SILENT, workers: int | None = None
    ) -> None:
        """Count more text."""
        corpus = encode(sentences, progress=progress, workers=workers)
        progress.start("Counting phrases", len(corpus.ids), "words")
        self._frequent = None
        self.vocab.add(self._stretches(corpus), self.max_vocab_size, progress, workers)
        self.corpus_word_count += len(corpus.ids)

    def freeze(self) -> FrozenPhrases:
        """The phrases without the counts: smaller and faster, but unable to learn more."""
        return FrozenPhrases(self)

    def export_phrases(self) -> dict[str, float]:
        """Every phrase that passes the threshold. As in gensim, `a_b_c` is scored as `a` with `c`."""
        delimiter = self.delimiter
        if not delimiter:
            raise ParameterError(
                "Phrases with an empty delimiter cannot be exported or frozen. Use them as they are."
            )
        counts = self.vocab.at_least(self._least_count())
        phrases = [phrase for phrase in counts if delimiter in phrase]
        scores = self._scores(
            self.vocab.of_words([phrase.partition(delimiter)[0] for phrase in phrases]),
            self.vocab.of_words([phrase.rpartition(delimiter)[2] for phrase in phrases]),
            np.fromiter(map(counts.__getitem__, phrases), np.int64),
        )
        return {
            phrases[index]: float(scores[index]) for index in np.flatnonzero(scores > self.threshold).tolist()
        }

    def save(self, fname: StrPath) -> None:
        """Write the counts and settings to a file for `load`. It is not a pickle."""
        if name_of(self.scoring) is None:
            raise FormatError(
                "A file cannot hold your scoring function. Save phrases.freeze(), which needs none."
            )
        counts = self.vocab.at_least(1)
        tensors = self._settings_tensors(max_vocab_size=self.max_vocab_size) | pack_keys(
            list(counts), "phrases.keys"
        )
        tensors["phrases.counts"] = np.fromiter(counts.values(), np.int64)
        container.write(fname, COUNTED_KIND, VERSION, tensors, {"corpus_word_count": self.corpus_word_count})

    @classmethod
    def _from_file(cls, stored: container.Stored, path: StrPath) -> Self:
        try:
            phrases = cls(**read_settings(stored.tensors))
            words = unpack_words(stored.tensors, "phrases.keys")
            phrases.vocab = type(phrases.vocab)(words, stored.tensors["phrases.counts"].reshape(len(words)))
            phrases.corpus_word_count = int(stored.metadata["corpus_word_count"])
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(f"The phrases in {os.fspath(path)} cannot be read: {error}.") from error
        return phrases

    def _least_count(self) -> float:
        """No pair seen less often can pass the threshold."""
        bounded = self.scoring is npmi_scorer or (self.scoring is original_scorer and self.threshold >= 0)
        return max(self.min_count, 1) if bounded else 1

    def _score(self, first: Any, last: Any, both: Any) -> Any:
        numbers = (first, last, both, len(self.vocab), self.min_count, self.corpus_word_count)
        if self.scoring is original_scorer or self.scoring is npmi_scorer:
            return self.scoring(*numbers)
        return self.scoring(**dict(zip(ARGUMENTS, numbers, strict=True)))

    def _scores(self, firsts: np.ndarray, lasts: np.ndarray, boths: np.ndarray) -> np.ndarray:
        scores = np.full(len(boths), -math.inf)
        seen = np.flatnonzero((firsts > 0) & (lasts > 0) & (boths >= self._least_count()))
        counts = firsts[seen], lasts[seen], boths[seen]
        if name_of(self.scoring):
            scores[seen] = self._score(*counts)
        else:
            scores[seen] = list(map(self._score, *(each.tolist() for each in counts)))
        return scores

    def _sentence_scorer(self) -> tuple[Mapping[str, Any], Callable[[str, str, str], float]]:
        # For one sentence a dict is faster than the compiled table, and it need only hold the frequent keys.
        if self._frequent is None or self._frequent[0] != self._least_count():
            self._frequent = self._least_count(), self.vocab.at_least(self._least_count())
        frequent = self._frequent[1]

        def score_of(phrase: str, first: str, last: str) -> float:
            first_count = frequent.get(first) or self.vocab.get(first)
            last_count = frequent.get(last) or self.vocab.get(last)
            return (
                self._score(first_count, last_count, frequent[phrase])
                if first_count and last_count
                else -math.inf
            )

        return frequent, score_of

    def _judge(self, corpus: EncodedCorpus) -> "Judge":
        word_counts = self.vocab.of_words(corpus.words())

        def judge(stretch: "Stretch") -> np.ndarray:
            counts = word_counts.take(stretch.ids)
            pairs = self.vocab.of(stretch.candidates)
            return self._scores(counts[stretch.firsts], counts[stretch.lasts], pairs) > self.threshold

        return judge
