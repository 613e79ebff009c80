"""The results of reading one source, so that it is read no more often than it must be."""

import threading
from typing import Any

from wordkiln.corpus.encoded import EncodedCorpus
from wordkiln.corpus.encoding.renumbering import lowercased
from wordkiln.corpus.options import Options
from wordkiln.corpus.tokenizers import Tokenization
from wordkiln.errors import CorpusError


class Passes:
    """What reading a source has given, shared by the corpora that read it in different ways."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.results: list[tuple[Options, EncodedCorpus]] = []
        self.is_spent = False
        """Whether the source cannot be read again."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())

    def find(self, wanted: Options) -> EncodedCorpus | None:
        for options, corpus in self.results:
            same_rows = options.keep_empty == wanted.keep_empty or not corpus.empty_rows
            if same_rows and options.tokenization == wanted.tokenization:
                return corpus
        return None

    def make_do(self, wanted: Tokenization) -> EncodedCorpus:
        """The one result of a source that is spent, if the wanted tokens follow from it."""
        if not self.results:
            raise CorpusError("This corpus can be read only once, and that reading failed. Make a new one.")
        options, corpus = self.results[0]
        if wanted.tokenize not in (options.tokenization.tokenize, "whitespace"):
            raise CorpusError(
                "This corpus can be read only once, and was read with another tokenizer than the model's. "
                "Make a new one, and give it to the model before anything else reads it."
            )
        return lowercased(corpus) if wanted.lowercase else corpus
