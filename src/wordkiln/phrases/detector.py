"""What learning and frozen phrase detectors share: applying the phrases to text."""

import itertools
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.corpus import Encodable, EncodedCorpus, Source, encode, is_read_once
from wordkiln.corpus.adapting import adapted, tokenization_of
from wordkiln.corpus.corpus import is_one_shot
from wordkiln.corpus.tokenizers import Tokenization
from wordkiln.errors import UsageError
from wordkiln.formats import container
from wordkiln.formats.keys import pack_keys
from wordkiln.phrases.scoring import Scorer, name_of
from wordkiln.progress import SILENT, Progress

if TYPE_CHECKING:
    from wordkiln.formats.gensim_pickle.phrases import SavedPhrases
    from wordkiln.phrases.candidates import Stretches
    from wordkiln.phrases.joining import Judge

VERSION = 1
COUNTED_KIND = "phrases"
FROZEN_KIND = "frozen phrases"
SETTINGS = "phrases.settings"
_STREAMED_SENTENCES = 1000


class Detector(ABC):
    _by_file_kind: ClassVar[dict[str, type["Detector"]]] = {}

    min_count: float
    threshold: float
    delimiter: str
    scoring: Scorer | None
    connector_words: frozenset[str]

    def __init_subclass__(cls, file_kind: str | None = None) -> None:
        if file_kind is not None:
            cls._by_file_kind[file_kind] = cls

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Any:
        """Open saved phrases, frozen or not, as what they were. `mmap` has no effect.

        gensim's files open too, and no code in them is run.
        """
        from wordkiln.formats import gensim_pickle

        if gensim_pickle.is_pickle(fname):
            stored = _as_ours(gensim_pickle.read_phrases(fname))
        else:
            stored = container.read(fname, dict.fromkeys(cls._by_file_kind, VERSION))
        kind = cls._by_file_kind[stored.kind]
        return (cls if issubclass(cls, kind) else kind)._from_file(stored, fname)

    @classmethod
    @abstractmethod
    def _from_file(cls, stored: container.Stored, path: StrPath) -> Self: ...

    @abstractmethod
    def export_phrases(self) -> dict[str, float]:
        """Every phrase that passes the threshold, with its score."""

    @abstractmethod
    def _sentence_scorer(self) -> tuple[Mapping[str, Any], Callable[[str, str, str], float]]:
        """The texts that may be phrases, and the score of one, given it, its first word and its last."""

    @abstractmethod
    def _judge(self, corpus: EncodedCorpus) -> "Judge": ...

    def __getitem__(self, text: Iterable[Any]) -> Any:
        """A sentence with its phrases joined or, given a corpus, a view that joins them as it is read."""
        if isinstance(text, Encodable):
            return JoinedCorpus(self, text)
        if type(text) is list and text and isinstance(text[0], str):
            return self._joined(text)
        _refuse_string(text)
        items = iter(text)
        first = list(itertools.islice(items, 1))
        if not first or isinstance(first[0], str):
            return self._joined([*first, *items])
        return JoinedCorpus(self, itertools.chain(first, items) if items is text else text)

    def join(
        self, sentences: Source, *, progress: Progress = SILENT, workers: int | None = None
    ) -> EncodedCorpus:
        """Encode a corpus, if it is not yet, with its phrases joined."""
        from wordkiln.phrases.joining import join

        corpus = encode(sentences, progress=progress, workers=workers)
        joined = join(self._stretches(corpus), self._judge(corpus), progress, workers)
        joined.tokenization = corpus.tokenization
        return joined

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token of the joined sentence, with its score if it is a phrase."""
        words, done = _as_list(sentence), 0
        for first, last, phrase, score in self._phrases_in(words):
            yield from zip(words[done:first], itertools.repeat(None))
            yield phrase, score
            done = last + 1
        yield from zip(words[done:], itertools.repeat(None))

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """The phrases that would be joined in these sentences, with their scores."""
        return {
            phrase: score for words in sentences for _, _, phrase, score in self._phrases_in(_as_list(words))
        }

    def score_candidate(
        self, word_a: str, word_b: str, in_between: list[str]
    ) -> tuple[str | None, float | None]:
        """The phrase and its score, or two Nones if it does not pass the threshold."""
        possible, score_of = self._sentence_scorer()
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        if phrase in possible and (score := score_of(phrase, word_a, word_b)) > self.threshold:
            return phrase, score
        return None, None

    def _phrases_in(self, words: list[str]) -> list[tuple[int, int, str, float]]:
        """The first and last position, the text and the score of each phrase, joining from the left."""
        possible, score_of = self._sentence_scorer()
        glue, connectors = self.delimiter.join, self.connector_words
        try:
            if connectors:
                places: Any = [place for place, word in enumerate(words) if word not in connectors]
                texts = [glue(words[first : last + 1]) for first, last in itertools.pairwise(places)]
            else:
                places, texts = range(len(words)), list(map(glue, itertools.pairwise(words)))
        except TypeError:
            from wordkiln.phrases.candidates import integer_tokens

            raise integer_tokens() from None
        found: list[tuple[int, int, str, float]] = []
        used = -1
        for pair in itertools.compress(itertools.count(), map(possible.__contains__, texts)):
            first, last = places[pair], places[pair + 1]
            if first > used and (score := score_of(texts[pair], words[first], words[last])) > self.threshold:
                found.append((first, last, texts[pair], score))
                used = last
        return found

    def _joined(self, words: list[str]) -> list[str]:
        joined: list[str] = []
        done = 0
        for first, last, phrase, _ in self._phrases_in(words):
            joined += words[done:first]
            joined.append(phrase)
            done = last + 1
        return joined + words[done:]

    def _stretches(self, corpus: EncodedCorpus) -> "Stretches":
        from wordkiln.phrases.candidates import Stretches

        return Stretches(corpus, self.delimiter, self.connector_words)

    def _settings_tensors(self, **more: Any) -> dict[str, np.ndarray]:
        settings = {
            "min_count": np.asarray(self.min_count).item(),
            "threshold": np.asarray(self.threshold).item(),
            "delimiter": self.delimiter,
            "scoring": name_of(self.scoring),
            "connector_words": sorted(self.connector_words),
        }
        return _packed_settings(settings | more)


def _packed_settings(settings: dict[str, Any]) -> dict[str, np.ndarray]:
    return {SETTINGS: np.frombuffer(json.dumps({"version": VERSION} | settings).encode(), np.uint8)}


def _as_ours(saved: "SavedPhrases") -> container.Stored:
    kind, name = (FROZEN_KIND, "scores") if saved.is_frozen else (COUNTED_KIND, "counts")
    kept = saved.is_frozen | (saved.values > 0)  # gensim 3 counts a word that was only asked for as 0.
    tensors = (
        _packed_settings(saved.settings | {"connector_words": sorted(saved.settings["connector_words"])})
        | pack_keys(list(itertools.compress(saved.keys, kept)), "phrases.keys")
        | {f"phrases.{name}": saved.values[kept]}
    )
    return container.Stored(kind, VERSION, tensors, {"corpus_word_count": saved.corpus_word_count})


def read_settings(tensors: Mapping[str, np.ndarray]) -> dict[str, Any]:
    settings = dict(json.loads(tensors[SETTINGS].tobytes()))
    if (version := settings.pop("version")) > VERSION:
        raise ValueError(f"they are of version {version}, and this wordkiln reads up to {VERSION}")
    return settings


def _refuse_string(sentence: object) -> None:
    if isinstance(sentence, str | bytes):
        raise UsageError(f"A sentence is a list of tokens, not the string {sentence[:40]!r}. Split it first.")


def _as_list(sentence: Iterable[str]) -> list[str]:
    _refuse_string(sentence)
    return list(sentence)


class JoinedCorpus(Encodable):
    """`phrases[corpus]`."""

    def __init__(self, detector: Detector, corpus: Any) -> None:
        self.obj = detector
        self.corpus = corpus

    def __iter__(self) -> Iterator[list[str]]:
        # A look at the first sentences needs no pass over the corpus; for the rest, that pass is far faster.
        repeatable = self.is_read_once() and not self.is_one_shot()
        for number, sentence in enumerate(self.corpus):
            if repeatable and number == _STREAMED_SENTENCES:
                joined = self.encoded()
                yield from joined.sentences(number, len(joined))
                return
            yield self.obj._joined(_as_list(sentence))

    def __len__(self) -> int:
        return len(self.corpus)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> Any:
        return self.obj[self.corpus[index]]

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
        return self.obj.join(self.corpus, progress=progress, workers=workers)

    def is_read_once(self) -> bool:
        return is_read_once(self.corpus)

    def is_one_shot(self) -> bool:
        return is_one_shot(self.corpus)

    @property
    def paths(self) -> list[str]:
        return self.corpus.paths if isinstance(self.corpus, Encodable) else []

    @property
    def tokenization(self) -> Tokenization:
        return tokenization_of(self.corpus)

    def adapted(self, tokenization: Tokenization, keep_empty: bool) -> "JoinedCorpus":
        return JoinedCorpus(self.obj, adapted(self.corpus, tokenization, keep_empty))
