"""How text becomes a model's words."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wordkiln.corpus import Corpus, Encodable, EncodedCorpus, LineSentence, encode
from wordkiln.corpus.adapting import adapted, tokenization_of
from wordkiln.corpus.encoded import Source
from wordkiln.corpus.encoding.batches import lowered
from wordkiln.corpus.readers.objects import single_column
from wordkiln.corpus.tokenizers import Tokenization, Tokenizer
from wordkiln.errors import CorpusError, FormatError, ParameterError, UsageError
from wordkiln.formats.stored_reading import KEY, StoredReading
from wordkiln.phrases import FrozenPhrases, Phrases
from wordkiln.progress import SILENT, Progress


@dataclass(frozen=True)
class Reading(Tokenization):
    """The tokenizer, the letter case and the phrases that gave a model its words: `model.reading`.

    The model applies them to all the text that it is given later. Strings are tokenized; token lists are
    only lowered and joined. A `Corpus` that names its own `tokenize` or `lowercase` keeps it.

    A file cannot hold a tokenizer that is a function, only its name. After loading, strings are refused
    until the function is given again with `tokenize=`.

    Example:
        >>> list(Reading("words", lowercase=True).encode(Corpus(["Anarchism, Philosophy."])))
        [['anarchism', 'philosophy']]
    """

    phrases: FrozenPhrases | Phrases | None = None

    def __str__(self) -> str:
        parts = [f"tokenize={self.tokenizer_name}", "lower case" if self.lowercase else "case kept"]
        if self.phrases is not None:
            parts.append(f"{len(self.phrases.export_phrases()):,} phrases")
        return ", ".join(parts)

    @classmethod
    def of(cls, source: Source) -> Self:
        """How a model's first corpus is read. This reads no text."""
        found = tokenization_of(source)
        return cls(found.tokenize, found.lowercase)

    @classmethod
    def carried_by(cls, holder: object) -> "Reading":
        """That of a model, its vectors or their word index. Those of other tools have the default."""
        found = getattr(holder, "reading", None)
        if isinstance(found, StoredReading):
            return cls.load(found.metadata, found.tensors)
        return found if isinstance(found, Reading) else cls(phrases=getattr(holder, "phrases", None))

    @classmethod
    def load(cls, metadata: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Self:
        """The reading among all that a file holds."""
        stored = StoredReading.find(metadata, tensors)
        try:
            found = Tokenization.from_metadata(stored.metadata.get(KEY))
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(f"The stored reading cannot be understood: {error}") from error
        phrases = FrozenPhrases.from_tensors(stored.tensors) if stored.tensors else None
        return cls(found.tokenize, found.lowercase, phrases)

    def stored(self) -> StoredReading:
        """The entries that a file needs for `load`."""
        phrases = self.phrases.freeze() if isinstance(self.phrases, Phrases) else self.phrases
        return StoredReading({KEY: self.to_metadata()}, {} if phrases is None else phrases.to_tensors())

    def apply(self, source: Source, *, keep_empty: bool = False) -> Source:
        """`source` with this tokenizer and letter case, still unread, and without the phrases."""
        return adapted(source, Tokenization(self.tokenize, self.lowercase), keep_empty)

    def join(
        self, corpus: EncodedCorpus, *, progress: Progress = SILENT, workers: int | None = None
    ) -> EncodedCorpus:
        """`corpus` with the phrases joined."""
        if self.phrases is None:
            return corpus
        return self.phrases.join(corpus, progress=progress, workers=workers)

    def encode(
        self,
        source: Source,
        *,
        progress: Progress = SILENT,
        workers: int | None = None,
        keep_empty: bool = False,
    ) -> EncodedCorpus:
        """Any source as the model's words. `keep_empty` gives a sentence for every row, or else raises."""
        corpus = encode(self.apply(source, keep_empty=keep_empty), progress=progress, workers=workers)
        # gensim's readers have no rows: their sentences are what iterating them gives.
        if keep_empty and not isinstance(source, LineSentence):
            _refuse_dropped_rows(corpus)
        return self.join(corpus, progress=progress, workers=workers)

    def tokens(self, tokens: Iterable[Any]) -> list[Any]:
        """One list of tokens as the model's words."""
        words = lowered(list(tokens)) if self.lowercase else list(tokens)
        if self.phrases is None or not all(isinstance(word, str) for word in words):
            return words
        return self.phrases[words]


def encode_documents(
    documents: Any, reading: Reading, tokenize: Tokenizer | None, lowercase: bool | None, checks: bool
) -> EncodedCorpus:
    """One sentence for each string or token list, empty ones too, so that rows stay in step with labels.

    `tokenize` and `lowercase` overrule `reading` unless they are None.
    """
    if isinstance(documents, str | bytes | os.PathLike | Mapping):
        raise UsageError(
            f"Expected a list of documents, not one {type(documents).__name__}. "
            "Give [text] for one document, or Corpus(path) for a file."
        )
    if not isinstance(documents, Encodable):
        documents = single_column(documents)
        if isinstance(documents, list | tuple):
            documents = iter(documents)  # Corpus would open a list of strings that look like paths.
        documents = Corpus(documents, lowercase=lowercase, tokenize=tokenize, checks=checks)
    elif tokenize not in (None, "whitespace") and not isinstance(documents, Corpus):
        raise ParameterError("These documents are split already, so there is nothing to tokenize.")
    corpus = reading.overridden(tokenize, lowercase).encode(documents, keep_empty=True)
    _refuse_dropped_rows(corpus)
    return corpus


def _refuse_dropped_rows(corpus: EncodedCorpus) -> None:
    if (dropped := corpus.empty_rows - np.count_nonzero(np.diff(corpus.offsets) == 0)) > 0:
        raise CorpusError(
            f"This corpus has left out its empty rows ({dropped:,}), so the result would not line up with "
            "the file. Give a Corpus of the file itself, or the column, such as frame['text']."
        )
