"""Documents as a matrix of word ids, for an embedding layer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from wordkiln._core.checks import check_choice, optional_whole_number, whole_number
from wordkiln._core.lookups import rows_of
from wordkiln.corpus.tokenizers import Tokenizer
from wordkiln.documents.reading import Reading, encode_documents
from wordkiln.documents.rows import check_key_types, known_tokens
from wordkiln.errors import ParameterError, UsageError
from wordkiln.phrases import FrozenPhrases, Phrases

if TYPE_CHECKING:
    from wordkiln import KeyedVectors, Word2Vec

Side = Literal["start", "end"]


def id_matrix(
    documents: Iterable[Any],
    index: "Mapping[Any, int] | KeyedVectors | Word2Vec",
    length: int | None = None,
    *,
    padding: bool | None = None,
    unknown: int | Literal["drop"] | None = None,
    pad: Side = "end",
    truncate: Side = "end",
    phrases: FrozenPhrases | Phrases | None = None,
    lowercase: bool | None = None,
    tokenize: Tokenizer | None = None,
    checks: bool = True,
) -> np.ndarray:
    """An int32 matrix with one row of word ids for each document, filled up with zeros.

    Args:
        documents: Strings or token lists, in any iterable or column.
        index: The word index from `embedding_matrix()`. Or the model or vectors themselves, which gives the
            ids of `embedding_matrix(padding=padding)`.
        length: The number of columns; by default that of the longest document.
        padding: As in `embedding_matrix`: unknown words get id 1, not 0. An index shows this by itself.
        unknown: Another id for unknown words, or "drop" to leave them out.
        pad, truncate: The side at which a short document is filled and a long one is cut.
        phrases, lowercase, tokenize: By default, those with which the model's own text was read.
        checks: As in `Corpus`.
    """
    length = optional_whole_number("length", length, 1)
    if unknown not in (None, "drop"):
        unknown = whole_number("unknown", unknown)
    check_choice("pad", pad, ("start", "end"))
    check_choice("truncate", truncate, ("start", "end"))
    reading = Reading.carried_by(index)
    if phrases is not None:
        reading = replace(reading, phrases=phrases)
    if isinstance(index, Mapping):
        word_index, shift, padding = index, 0, _keeps_padding_apart(index, padding)
    elif (rows_by_key := getattr(getattr(index, "wv", index), "key_to_index", None)) is not None:
        word_index, shift = rows_by_key, 2 if padding else 1
    else:
        raise UsageError(f"index must be a word index, a model or its vectors, not {type(index).__name__}.")

    corpus = encode_documents(documents, reading, tokenize, lowercase, checks)
    words = corpus.words()
    rows = rows_of(words, word_index)
    if not (rows >= 0).any():
        check_key_types(words, word_index)
    id_of = np.where(rows >= 0, rows + shift, int(bool(padding)) if unknown in (None, "drop") else unknown)
    tokens, offsets = corpus.ids, corpus.offsets
    if unknown == "drop":
        tokens, offsets = known_tokens(corpus, np.where(rows >= 0, np.arange(len(rows), dtype=np.int32), -1))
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
