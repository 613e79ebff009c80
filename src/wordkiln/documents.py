"""Documents as rows of a model's vocabulary."""

import os
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from wordkiln.corpus import Corpus, Encodable, EncodedCorpus, encode
from wordkiln.corpus.options import check_count
from wordkiln.corpus.tokenizers import Tokenizer
from wordkiln.errors import CorpusError, ParameterError, UsageError

Side = Literal["start", "end"]


def id_matrix(
    documents: Any,
    index: Any,
    length: int | None = None,
    *,
    padding: bool | None = None,
    unknown: int | Literal["drop"] | None = None,
    pad: Side = "end",
    truncate: Side = "end",
    phrases: Any = None,
    lowercase: bool = False,
    tokenize: Tokenizer = "whitespace",
    checks: bool = True,
) -> np.ndarray:
    """An int32 matrix with one row of word ids for each document, filled up with zeros.

    Args:
        documents: Strings or token lists, in any iterable or column.
        index: The word index from `embedding_matrix()`. Or the model or vectors themselves, which gives the
            ids of `embedding_matrix(padding=padding)` and applies a model's phrases.
        length: The number of columns; by default that of the longest document.
        padding: As in `embedding_matrix`: unknown words get id 1, not 0. An index shows this by itself.
        unknown: Another id for unknown words, or "drop" to leave them out.
        pad, truncate: The side at which a short document is filled and a long one is cut.
        phrases: Phrases to join first, such as `model.phrases`.
        lowercase, tokenize, checks: As in `Corpus`.
    """
    if length is not None:
        check_count("length", length, 1)
    if unknown not in (None, "drop"):
        check_count("unknown", unknown, 0)
    for name, side in (("pad", pad), ("truncate", truncate)):
        if side not in ("start", "end"):
            raise ParameterError(f"{name} must be 'start' or 'end', not {side!r}.")
    if isinstance(index, Mapping):
        shift, padding = 0, _keeps_padding_apart(index, padding)
    elif hasattr(vectors := getattr(index, "wv", index), "key_to_index"):
        phrases = getattr(index, "phrases", None) if phrases is None else phrases
        shift, index = 2 if padding else 1, vectors.key_to_index
    else:
        raise UsageError(f"index must be a word index, a model or its vectors, not {type(index).__name__}.")

    encoded = encode_documents(documents, lowercase=lowercase, tokenize=tokenize, checks=checks)
    encoded = encoded if phrases is None else phrases.join(encoded)
    rows = find_rows(encoded, index)
    id_of = np.where(rows >= 0, rows + shift, int(bool(padding)) if unknown in (None, "drop") else unknown)
    tokens, offsets = encoded.ids, encoded.offsets
    if unknown == "drop":
        known = (rows >= 0)[tokens]
        tokens, offsets = tokens[known], offsets - np.searchsorted(np.flatnonzero(~known), offsets)
    return _padded(id_of.astype(np.int32), tokens, offsets, length, pad, truncate)


def _keeps_padding_apart(index: Mapping[Any, int], padding: bool | None) -> bool:
    first = min(index.values(), default=1)
    if first < 1:
        raise ParameterError(
            f"Id 0 fills short documents, but this index gives {first} to a word. "
            "Use the index that embedding_matrix() returns, not key_to_index."
        )
    if padding and first == 1:
        raise ParameterError(
            "padding=True gives unknown words id 1, which this index gives to a word. "
            "Use the index of embedding_matrix(padding=True), or name an id with unknown=."
        )
    return first > 1 if padding is None else padding


def _padded(
    id_of: np.ndarray, tokens: np.ndarray, offsets: np.ndarray, length: int | None, pad: Side, truncate: Side
) -> np.ndarray:
    sizes = np.diff(offsets)
    length = int(sizes.max(initial=0)) if length is None else length
    sizes = np.minimum(sizes, length)
    starts = offsets[:-1] if truncate == "end" else offsets[1:] - sizes
    matrix = np.zeros((len(sizes), length), np.int32)
    for row, start, size in zip(matrix, starts.tolist(), sizes.tolist(), strict=True):
        first = 0 if pad == "end" else length - size
        id_of.take(tokens[start : start + size], out=row[first : first + size], mode="clip")
    return matrix


def encode_documents(documents: Any, *, lowercase: bool, tokenize: Tokenizer, checks: bool) -> EncodedCorpus:
    """One sentence for each document, empty ones too, so that rows stay in step with their labels."""
    if isinstance(documents, str | bytes | os.PathLike | Mapping):
        raise UsageError(
            f"Expected a list of documents, not one {type(documents).__name__}. "
            "Give [text] for one document, or Corpus(path) for a file."
        )
    if isinstance(documents, Encodable):
        if lowercase or tokenize != "whitespace":
            raise ParameterError("These documents are split already; give lowercase and tokenize to Corpus.")
        encoded = encode(documents)
        if (dropped := encoded.empty_rows - np.count_nonzero(np.diff(encoded.offsets) == 0)) > 0:
            raise CorpusError(
                f"A corpus of files leaves out its empty rows ({dropped:,} here), so the result would not "
                "line up with the file. Give the column itself, such as frame['text']."
            )
        return encoded
    if isinstance(documents, np.ndarray) and documents.shape[1:] == (1,) and documents.dtype.kind in "OUST":
        documents = documents[:, 0]  # A column, not documents of one token each.
    if isinstance(documents, list | tuple):
        documents = iter(documents)  # Corpus would open a list of strings that look like paths.
    return Corpus(documents, lowercase=lowercase, tokenize=tokenize, checks=checks).encoded()


def find_rows(encoded: EncodedCorpus, index: Mapping[Any, int]) -> np.ndarray:
    """What `index` gives each distinct word of the corpus, or -1."""
    words = encoded.words()
    rows = np.fromiter((index.get(word, -1) for word in words), np.int64, len(words))
    if (
        words
        and index
        and rows.max() < 0
        and isinstance(words[0], str) != isinstance(key := next(iter(index)), str)
    ):
        raise ParameterError(
            f"The documents have words such as {words[0]!r}, but the vectors have keys such as {key!r}. "
            "Make both strings, or both integers."
        )
    return rows
