"""What every reader hands to the encoder: about a megabyte of documents, or of tokens."""

import array
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wordkiln.corpus.options import Options
from wordkiln.corpus.tokenizers import SCANNED, splitter
from wordkiln.errors import UsageError
from wordkiln.formats.words import INTEGER_MARK, bounds_of, to_bytes

BATCH_BYTES = 2**20
BATCH_TOKENS = 2**16
IN_MEMORY = "The corpus"


@dataclass
class Tokens:
    """Token `t` is `text[edges[2t] : edges[2t + 1]]`, and sentences end at the token numbers `ends`.

    Tokens after the last end belong to a sentence that goes on in the next batch.
    """

    text: bytes
    edges: np.ndarray
    ends: np.ndarray
    origin: str = IN_MEMORY
    is_terminated: bool = False
    """Whether the text is just the tokens, each followed by a zero byte, which none of them has."""

    @classmethod
    def between(cls, text: bytes, bounds: np.ndarray, ends: np.ndarray, origin: str, gap: int = 0) -> Self:
        """The tokens that start at `bounds`, each followed by `gap` bytes."""
        edges = np.empty(2 * (len(bounds) - 1), np.int32)
        edges[0::2] = bounds[:-1]
        edges[1::2] = bounds[1:] - gap
        return cls(text, edges, ends, origin)

    @classmethod
    def of(cls, tokens: list[Any], sentence_ends: list[int], origin: str) -> Self:
        """Pack Python tokens. All strings, or all integers, take no Python step for each token."""
        ends = np.array(sentence_ends, np.int64)
        try:
            if tokens and isinstance(tokens[0], str):
                text = ("\0".join(tokens) + "\0").encode("utf-8", "surrogatepass")
                bounds = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == 0) + 1)
                if len(bounds) == len(tokens) + 1:
                    return replace(cls.between(text, bounds, ends, origin, gap=1), is_terminated=True)
            else:
                records = np.empty(len(tokens), [("mark", "u1"), ("number", "<i8")])
                records["mark"] = INTEGER_MARK[0]
                records["number"] = np.frombuffer(array.array("q", tokens), np.int64)
                return cls.between(records.tobytes(), np.arange(len(tokens) + 1) * 9, ends, origin)
        except (TypeError, OverflowError):
            pass
        pieces = list(map(to_bytes, tokens))
        return cls.between(b"".join(pieces), bounds_of(pieces), ends, origin)

    def pieces(self) -> list[bytes]:
        if self.is_terminated:
            return self.text.split(b"\0")[:-1]
        text, edges = self.text, iter(self.edges.tolist())
        return [text[start:end] for start, end in zip(edges, edges, strict=True)]


@dataclass
class Documents:
    """UTF-8 documents that end at the bytes `ends`. If `unfinished`, the last goes on in the next batch."""

    text: bytes
    ends: np.ndarray
    origin: str = IN_MEMORY
    unfinished: bool = False
    tokenizer: Any = "whitespace"

    @classmethod
    def of(cls, documents: Iterable[str], origin: str) -> Self:
        pieces = [document.encode("utf-8", "surrogatepass") for document in documents]
        return cls(b"".join(pieces), bounds_of(pieces)[1:], origin)

    @staticmethod
    def joined(batches: list["Documents"]) -> "Documents":
        """Neighbouring batches of one corpus as one."""
        batches = [batch for batch in batches if len(batch.ends)] or batches
        *earlier, last = batches
        ends = [batch.ends[:-1] if batch.unfinished else batch.ends for batch in earlier] + [last.ends]
        starts = bounds_of(batch.text for batch in earlier)
        shifted = np.concatenate(ends) + starts.repeat(list(map(len, ends)))
        return replace(last, text=b"".join(batch.text for batch in batches), ends=shifted)

    def strings(self) -> Iterator[str]:
        for start, end in itertools.pairwise([0, *self.ends.tolist()]):
            yield self.text[start:end].decode("utf-8", "surrogatepass")

    def lowered(self) -> Self:
        if self.text.isascii():
            return replace(self, text=self.text.lower())
        lower = self.of(map(str.lower, self.strings()), self.origin)
        return replace(self, text=lower.text, ends=lower.ends)

    def split_in_python(self, lowercase: bool = False) -> Tokens:
        split = splitter(self.tokenizer)
        tokens: list[Any] = []
        ends = []
        for document in self.strings():
            found = split(document.rstrip("\r\n")) if document.strip() else ()
            if isinstance(found, str | bytes) or not isinstance(found, Iterable):
                raise UsageError(f"tokenize must return a list of tokens, but it returned {found!r:.60}.")
            tokens += found
            ends.append(len(tokens))
        return Tokens.of(
            lowered(tokens) if lowercase else tokens, ends[: len(ends) - self.unfinished], self.origin
        )

    def prepared(self, options: Options) -> "Batch":
        """Apply the options that the encoder does not."""
        tokenization = options.tokenization
        documents = replace(self, tokenizer=tokenization.tokenize)
        if tokenization.tokenize not in SCANNED:
            return documents.split_in_python(tokenization.lowercase)
        return documents.lowered() if tokenization.lowercase else documents


Batch = Tokens | Documents


def gathered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same text in fewer batches, where many small files have each given their own."""
    small: list[Documents] = []
    size = 0
    for batch in batches:
        is_small = isinstance(batch, Documents) and len(batch.text) < BATCH_BYTES // 16
        if small and (size >= BATCH_BYTES // 2 or not is_small):
            yield Documents.joined(small)
            small, size = [], 0
        if isinstance(batch, Documents) and is_small:
            small.append(batch)
            size += len(batch.text) + 256
        else:
            yield batch
    if small:
        yield Documents.joined(small)


def lowered(tokens: list[Any]) -> list[Any]:
    return [token.lower() if isinstance(token, str) else token for token in tokens]
