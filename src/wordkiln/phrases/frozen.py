"""A finished list of phrases."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import FormatError
from wordkiln.formats import container
from wordkiln.formats.keys import pack_keys, unpack_keys
from wordkiln.formats.words import PackedWords, to_bytes
from wordkiln.phrases.detector import FROZEN_KIND, VERSION, Detector, read_settings
from wordkiln.phrases.scoring import SCORERS

if TYPE_CHECKING:
    from wordkiln.phrases.joining import Judge


class FrozenPhrases(Detector, file_kind=FROZEN_KIND):
    """The phrases of a `Phrases` without its counts: small, and it cannot learn.

    `phrasegrams` maps each phrase to its score. Edit it to force or forbid a phrase.
    """

    def __init__(self, phrases_model: Detector) -> None:
        self.phrasegrams = phrases_model.export_phrases()
        for name in ("min_count", "threshold", "delimiter", "scoring", "connector_words"):
            setattr(self, name, getattr(phrases_model, name))

    def __str__(self) -> str:
        settings = f"min_count={self.min_count}, threshold={self.threshold}"
        return f"FrozenPhrases<{len(self.phrasegrams)} phrases, {settings}>"

    def export_phrases(self) -> dict[str, float]:
        return dict(self.phrasegrams)

    def to_tensors(self) -> dict[str, np.ndarray]:
        """Everything that `from_tensors` needs, under names that start with "phrases."."""
        scores = np.fromiter(self.phrasegrams.values(), np.float64)
        return (
            self._settings_tensors()
            | pack_keys(list(self.phrasegrams), "phrases.keys")
            | {"phrases.scores": scores}
        )

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        frozen = cls.__new__(cls)
        try:
            settings = read_settings(tensors)
            frozen.min_count, frozen.threshold = settings["min_count"], settings["threshold"]
            frozen.delimiter = str(settings["delimiter"])
            frozen.connector_words = frozenset(settings["connector_words"])
            frozen.scoring = SCORERS.get(settings["scoring"])
            keys, scores = unpack_keys(tensors, "phrases.keys"), tensors["phrases.scores"].tolist()
            frozen.phrasegrams = dict(zip(keys, scores, strict=True))
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(f"The stored phrases cannot be read: {error}.") from error
        return frozen

    def save(self, fname: StrPath) -> None:
        """Write a file for `load`. It is not a pickle."""
        container.write(fname, FROZEN_KIND, VERSION, self.to_tensors(), {})

    @classmethod
    def _from_file(cls, stored: container.Stored, path: StrPath) -> Self:
        return cls.from_tensors(stored.tensors)

    def _sentence_scorer(self) -> tuple[Mapping[str, Any], Callable[[str, str, str], float]]:
        return self.phrasegrams, lambda phrase, first, last: self.phrasegrams[phrase]

    def _judge(self, corpus: EncodedCorpus) -> "Judge":
        from wordkiln.corpus.encoding.word_table import WordTable

        phrases = [to_bytes(phrase) for phrase, score in self.phrasegrams.items() if score > self.threshold]
        table = WordTable(4 * len(phrases))  # Sparse, since most searches fail.
        table.add_words(PackedWords.of(phrases), np.ones(len(phrases), np.int64))
        return lambda stretch: table.find(stretch.candidates) >= 0


Phraser = FrozenPhrases
